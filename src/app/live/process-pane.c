#include "app/live/process-pane.h"

#include "app/live/task-view.h"
#include "base/error.h"
#include "base/text.h"
#include "live/signals.h"

#define THREAD_COLUMNS                                                                                       \
  (1 << EM_TOP_TID | 1 << EM_TOP_CPU | 1 << EM_TOP_HISTORY | 1 << EM_TOP_CPU_TIME | 1 << EM_TOP_PRIORITY |   \
   1 << EM_TOP_STATE | 1 << EM_TOP_BLOCKER)
#define ADDRESS_WIDTH 160
#define WORD_WIDTH 100

struct _EmProcessPane {
  GtkBox parent_instance;
  GtkLabel *title, *notice;
  GtkStack *tabs;
  GtkMenuButton *signal_button;
  EmTableView *threads, *libraries, *map;
};

G_DEFINE_FINAL_TYPE(EmProcessPane, em_process_pane, GTK_TYPE_BOX)

guint32 em_process_pane_wants(EmProcessPane *self) {
  return gtk_stack_get_visible_child(self->tabs) == GTK_WIDGET(self->threads)
             ? EM_LIVE_WANTS_THREADS | EM_LIVE_WANTS_BLOCKER
             : EM_LIVE_WANTS_MAPPINGS;
}

GMenuModel *em_process_pane_signal_menu(EmProcessPane *self) {
  return gtk_menu_button_get_menu_model(self->signal_button);
}

/* Why the visible tab has no rows; NULL if it has. */
static const char *find_obstacle(EmProcessPane *self, const EmLiveReading *reading,
                                 const EmLiveTask *process) {
  if (!process)
    return _("This process has exited.");
  const guint32 wants = em_process_pane_wants(self),
                had = reading->request.wants |
                      (reading->request.focus == (guint32)process->pid ? reading->request.focus_wants : 0);
  if (wants & ~had & ~EM_LIVE_WANTS_BLOCKER)
    return _("Reading…");
  if (!(wants & EM_LIVE_WANTS_MAPPINGS) || reading->mappings->len)
    return NULL;
  return isnan(process->kinds[0]) ? _("This user may not read its memory map. Give the node elevation.")
                                  : _("It has no memory of its own.");
}

void em_process_pane_show(EmProcessPane *self, EmLiveReading *reading, const EmLiveTask *process,
                          gboolean is_of_all_cores) {
  const char *obstacle = find_obstacle(self, reading, process);
  EmTableView *tab = EM_TABLE_VIEW(gtk_stack_get_visible_child(self->tabs));
  gtk_label_set_text(self->notice, obstacle ? obstacle : "");
  gtk_widget_set_visible(GTK_WIDGET(self->notice), obstacle != NULL);
  gtk_widget_set_visible(GTK_WIDGET(self->tabs), !obstacle);
  gtk_widget_set_sensitive(GTK_WIDGET(self->signal_button), process != NULL);
  if (!process)
    return;
  g_autofree char *name = g_strdup_printf("%s %d", process->name ? process->name : "", process->pid),
                  *title = em_text_printable(name);
  gtk_label_set_text(self->title, title);
  if (tab == self->threads) {
    em_task_view_show(
        tab, reading,
        &(EmLiveView){THREAD_COLUMNS, TRUE, .is_of_all_cores = is_of_all_cores, .pid = process->pid});
  } else {
    g_autoptr(EmTable) table = (tab == self->map ? em_live_map_table : em_live_library_table)(reading);
    em_table_view_set_table(tab, table);
  }
}

static void on_tab_changed(EmProcessPane *self) {
  g_signal_emit_by_name(self, "changed");
}

static void on_thread_menu(EmProcessPane *self, guint row, double x, double y) {
  gtk_widget_translate_coordinates(GTK_WIDGET(self->threads), GTK_WIDGET(self), x, y, &x, &y);
  g_signal_emit_by_name(self, "thread-menu", em_task_view_task(self->threads, row)->tid, x, y);
}

static void em_process_pane_class_init(EmProcessPaneClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  g_signal_new("changed", EM_TYPE_PROCESS_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new("thread-menu", EM_TYPE_PROCESS_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 3,
               G_TYPE_INT, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/live/process-pane.ui");
  gtk_widget_class_bind_template_child(widget_class, EmProcessPane, title);
  gtk_widget_class_bind_template_child(widget_class, EmProcessPane, notice);
  gtk_widget_class_bind_template_child(widget_class, EmProcessPane, tabs);
  gtk_widget_class_bind_template_child(widget_class, EmProcessPane, signal_button);
}

/* The last column is a path, which gets the room that is left. */
static EmTableView *add_memory_tab(EmProcessPane *self, const EmTableSpec *spec) {
  EmTableView *tab = EM_TABLE_VIEW(em_table_view_new(NULL, spec));
  gtk_stack_add_titled(self->tabs, GTK_WIDGET(tab), spec->name, _(spec->title));
  em_table_view_sort(tab, 0, TRUE);
  for (guint i = 0; i < spec->column_count; i++) {
    GtkColumnViewColumn *column = em_table_view_column(tab, i);
    const gboolean is_last = i + 1 == spec->column_count,
                   is_long = i == 0 || g_str_equal(spec->columns[i].key, "address");
    gtk_column_view_column_set_expand(column, is_last);
    if (!is_last && em_column_is_text(&spec->columns[i]))
      gtk_column_view_column_set_fixed_width(column, is_long ? ADDRESS_WIDTH : WORD_WIDTH);
  }
  return tab;
}

static void em_process_pane_init(EmProcessPane *self) {
  g_autoptr(GMenu) signals = g_menu_new();
  gtk_widget_init_template(GTK_WIDGET(self));
  for (const EmSignalKind *kind = em_signal_kinds; kind->name; kind++)
    g_menu_append(signals, em_label("%s (SIG%s)…", _(kind->title), kind->name).text,
                  em_label("live.ask-signal(uint32 %u)", kind->number).text);
  gtk_menu_button_set_menu_model(self->signal_button, G_MENU_MODEL(signals));
  self->threads = EM_TABLE_VIEW(em_task_view_new());
  gtk_stack_add_titled(self->tabs, GTK_WIDGET(self->threads), "threads", _("Threads"));
  self->libraries = add_memory_tab(self, &em_table_live_libraries);
  self->map = add_memory_tab(self, &em_table_live_map);
  g_signal_connect_swapped(self->threads, "row-menu", G_CALLBACK(on_thread_menu), self);
  g_signal_connect_object(self->tabs, "notify::visible-child", G_CALLBACK(on_tab_changed), self,
                          G_CONNECT_SWAPPED);
}
