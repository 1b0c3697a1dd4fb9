#include "app/live/task-view.h"

#include "app/live/history-graph.h"
#include "base/error.h"

#define READING "em-reading"
#define TREE_WIDTH 260

/* Fixed, so that columns stay in place whatever the rows hold. */
static const guint16 widths[EM_N_TOP_COLUMNS] = {[EM_TOP_NAME] = 170,
                                                 [EM_TOP_PID] = 76,
                                                 [EM_TOP_TID] = 76,
                                                 [EM_TOP_PARENT] = 76,
                                                 [EM_TOP_USER] = 84,
                                                 [EM_TOP_CPU] = 116,
                                                 [EM_TOP_CPU_OF_ALL] = 130,
                                                 [EM_TOP_HISTORY] = 76,
                                                 [EM_TOP_RUN] = 96,
                                                 [EM_TOP_RUN_SHARE] = 110,
                                                 [EM_TOP_INTERVAL_SHARE] = 110,
                                                 [EM_TOP_MEMORY] = 92,
                                                 [EM_TOP_MEMORY_SHARE] = 110,
                                                 [EM_TOP_CPU_TIME] = 100,
                                                 [EM_TOP_THREADS] = 88,
                                                 [EM_TOP_PRIORITY] = 84,
                                                 [EM_TOP_NICE] = 64,
                                                 [EM_TOP_LAST_CPU] = 92,
                                                 [EM_TOP_STATE] = 90,
                                                 [EM_TOP_BLOCKER] = 150,
                                                 [EM_TOP_TERMINAL] = 90,
                                                 [EM_TOP_STARTED] = 160,
                                                 [EM_TOP_COMMAND] = 120};

static const EmLiveReading *get_reading(EmTableView *self) {
  return g_object_get_data(G_OBJECT(self), READING);
}

const EmLiveTask *em_task_view_task(EmTableView *self, guint32 row) {
  return em_live_row_task(get_reading(self), em_table_view_table(self), row);
}

static void set_up_history(GtkListItemFactory *factory, GtkListItem *item) {
  gtk_list_item_set_child(
      item, g_object_new(EM_TYPE_HISTORY_GRAPH, "height-request", 14, "valign", GTK_ALIGN_CENTER, NULL));
}

static void show_history(GtkWidget *cell, const EmRowItem *item, gpointer self) {
  const EmLiveTask *task = em_live_row_task(get_reading(self), item->table, item->shown.row);
  em_history_graph_show(EM_HISTORY_GRAPH(cell), task ? &task->history : &(EmHistory){0});
}

/* Unlike a label, an inscription does not have the list measured again when its text changes. */
static void set_up_value(GtkListItemFactory *factory, GtkListItem *item, gpointer column) {
  GtkWidget *cell =
      g_object_new(GTK_TYPE_INSCRIPTION, "xalign", em_column_is_text(column) ? 0.0 : 1.0, "wrap-mode",
                   PANGO_WRAP_CHAR, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, NULL);
  gtk_widget_add_css_class(cell, "numeric");
  gtk_list_item_set_child(item, cell);
}

static void show_value(GtkWidget *cell, const EmRowItem *item, gpointer data) {
  const guint column = GPOINTER_TO_UINT(data);
  g_autofree char *text = em_table_format(item->table, item->shown.row, column);
  if (g_strcmp0(text, gtk_inscription_get_text(GTK_INSCRIPTION(cell))) == 0)
    return;
  gtk_inscription_set_text(GTK_INSCRIPTION(cell), text);
  if (em_table_live.columns[column].type <= EM_COLUMN_WORD)
    gtk_widget_set_tooltip_text(cell, text);
}

static void set_up_column(EmTableView *self, guint index) {
  GtkColumnViewColumn *column = em_table_view_column(self, index);
  gtk_column_view_column_set_fixed_width(column, widths[index]);
  gtk_column_view_column_set_expand(column, index == EM_TOP_COMMAND);
  if (index == EM_TOP_NAME)
    return;
  g_autoptr(GtkListItemFactory) factory = gtk_signal_list_item_factory_new();
  if (index == EM_TOP_HISTORY) {
    g_signal_connect(factory, "setup", G_CALLBACK(set_up_history), NULL);
    em_row_factory_follow(factory, show_history, self);
    gtk_column_view_column_set_sorter(column, NULL);
  } else {
    g_signal_connect(factory, "setup", G_CALLBACK(set_up_value), (gpointer)&em_table_live.columns[index]);
    em_row_factory_follow(factory, show_value, GUINT_TO_POINTER(index));
  }
  gtk_column_view_column_set_factory(column, factory);
}

static void show_columns(EmTableView *self, const EmLiveView *view) {
  const guint32 columns = em_live_view_columns(view) | 1U << EM_TOP_NAME;
  const guint sorted = em_table_view_order(self)->column,
              cpu = view->is_of_all_cores ? EM_TOP_CPU_OF_ALL : EM_TOP_CPU;
  GtkColumnViewColumn *name = em_table_view_column(self, EM_TOP_NAME);
  for (guint i = 0; i < EM_N_TOP_COLUMNS; i++)
    gtk_column_view_column_set_visible(em_table_view_column(self, i), columns >> i & 1);
  gtk_column_view_column_set_expand(name, !(columns >> EM_TOP_COMMAND & 1));
  if (gtk_column_view_column_get_fixed_width(name) == (view->is_tree ? widths[EM_TOP_NAME] : TREE_WIDTH))
    gtk_column_view_column_set_fixed_width(name, view->is_tree ? TREE_WIDTH : widths[EM_TOP_NAME]);
  if (sorted != cpu && (sorted == EM_TOP_CPU || sorted == EM_TOP_CPU_OF_ALL))
    em_table_view_sort(self, cpu, em_table_view_order(self)->ascending);
}

void em_task_view_show(EmTableView *self, EmLiveReading *reading, const EmLiveView *view) {
  show_columns(self, view);
  EmLiveView sorted = *view;
  sorted.sort = em_table_view_order(self)->column;
  sorted.ascending = em_table_view_order(self)->ascending;
  g_autoptr(EmTable) table = em_live_task_table(reading, &sorted);
  g_object_set_data_full(G_OBJECT(self), READING, em_live_reading_ref(reading),
                         (GDestroyNotify)em_live_reading_unref);
  em_table_view_open_new_rows(self, view->is_tree);
  em_table_view_set_table(self, table);
}

GtkWidget *em_task_view_new(void) {
  GtkWidget *self = em_table_view_new(NULL, &em_table_live);
  for (guint i = 0; i < EM_N_TOP_COLUMNS; i++)
    set_up_column(EM_TABLE_VIEW(self), i);
  return self;
}
