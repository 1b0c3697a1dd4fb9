#include "app/live/task-view.h"

#include "app/live/history-graph.h"
#include "base/error.h"
#include "widgets/table-cell.h"

#define READING "em-reading"
#define TREE_WIDTH 260
#define FILLER_CHARACTERS 12

/* Fixed, so that columns stay in place whatever the rows hold. */
static const guint16 widths[EM_N_TOP_COLUMNS] = {[EM_TOP_NAME] = 150,
                                                 [EM_TOP_PID] = 76,
                                                 [EM_TOP_TID] = 76,
                                                 [EM_TOP_PARENT] = 76,
                                                 [EM_TOP_USER] = 76,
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
  gtk_list_item_set_child(item, g_object_new(EM_TYPE_HISTORY_GRAPH, "width-request", 60, "height-request", 14,
                                             "valign", GTK_ALIGN_CENTER, NULL));
}

static void show_history(GtkWidget *cell, const EmRowItem *item, gpointer self) {
  const EmLiveTask *task = em_live_row_task(get_reading(self), item->table, item->shown.row);
  em_history_graph_show(EM_HISTORY_GRAPH(cell), task ? &task->history : &(EmHistory){0});
}

/* Unlike a label, an inscription does not have the list measured again when its text changes. */
static void set_up_value(GtkListItemFactory *factory, GtkListItem *item, gpointer column) {
  GtkWidget *cell = em_text_cell_new(column == &em_table_live.columns[EM_TOP_COMMAND] ||
                                             column == &em_table_live.columns[EM_TOP_BLOCKER]
                                         ? FILLER_CHARACTERS
                                         : 1);
  g_object_set(cell, "xalign", em_column_is_text(column) ? 0.0 : 1.0, "wrap-mode", PANGO_WRAP_CHAR,
               "has-tooltip", em_column_is_text(column), NULL);
  gtk_widget_add_css_class(cell, "numeric");
  gtk_list_item_set_child(item, cell);
}

static void show_value(GtkWidget *cell, const EmRowItem *item, gpointer data) {
  g_autofree char *text = em_table_format(item->table, item->shown.row, GPOINTER_TO_UINT(data));
  gtk_inscription_set_text(GTK_INSCRIPTION(cell), text);
}

static GtkListItemFactory *new_factory(EmTableView *self, guint index) {
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
  if (index == EM_TOP_HISTORY) {
    g_signal_connect(factory, "setup", G_CALLBACK(set_up_history), NULL);
    em_row_factory_follow(factory, show_history, self);
  } else {
    g_signal_connect(factory, "setup", G_CALLBACK(set_up_value), (gpointer)&em_table_live.columns[index]);
    em_row_factory_follow(factory, show_value, GUINT_TO_POINTER(index));
  }
  return factory;
}

/* GTK makes the cells of hidden columns too, so a column gets its factory when it is first shown. The last
 * takes the room that is left, which one of a fixed width does not. */
static void show_column(EmTableView *self, guint index, guint32 columns) {
  GtkColumnViewColumn *column = em_table_view_column(self, index);
  const gboolean is_shown = (columns >> index & 1) != 0, is_last = columns >> index == 1;
  if (is_shown && !gtk_column_view_column_get_factory(column)) {
    g_autoptr(GtkListItemFactory) factory = new_factory(self, index);
    gtk_column_view_column_set_factory(column, factory);
  }
  gtk_column_view_column_set_visible(column, is_shown);
  if (gtk_column_view_column_get_expand(column) != is_last)
    g_object_set(column, "expand", is_last, "fixed-width", is_last ? -1 : widths[index], NULL);
}

static void show_columns(EmTableView *self, const EmLiveView *view) {
  const guint32 columns = em_live_view_columns(view) | 1U << EM_TOP_NAME;
  const guint sorted = em_table_view_order(self)->column,
              cpu = view->is_of_all_cores ? EM_TOP_CPU_OF_ALL : EM_TOP_CPU;
  GtkColumnViewColumn *name = em_table_view_column(self, EM_TOP_NAME);
  for (guint i = 0; i < EM_N_TOP_COLUMNS; i++)
    show_column(self, i, columns);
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
  for (guint i = 0; i < EM_N_TOP_COLUMNS; i++) {
    GtkColumnViewColumn *column = em_table_view_column(EM_TABLE_VIEW(self), i);
    g_object_set(column, "fixed-width", widths[i], "expand", FALSE, NULL);
    if (i != EM_TOP_NAME)
      gtk_column_view_column_set_factory(column, NULL);
  }
  gtk_column_view_column_set_sorter(em_table_view_column(EM_TABLE_VIEW(self), EM_TOP_HISTORY), NULL);
  return self;
}
