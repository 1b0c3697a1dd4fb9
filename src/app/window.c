#include "app/window.h"

#include "app/actions.h"
#include "app/live/node-view.h"
#include "app/node-summary.h"
#include "app/prompts.h"
#include "app/run-bar.h"
#include "app/sidebar.h"
#include "app/state.h"
#include "app/symbol-jobs.h"
#include "app/task-page.h"
#include "base/error.h"

#define PROGRESS_PERIOD_MS 100
#define SNAPSHOT_PERIOD G_TIME_SPAN_SECOND

struct _EmWindow {
  AdwApplicationWindow parent_instance;
  GtkPaned *paned;
  EmSidebar *sidebar;
  GtkStack *content;
  AdwBin *run_bar, *page_bin;
  GtkStackSwitcher *switcher;
  GtkWidget *export_button, *cancel_button;
  AdwStatusPage *busy_page, *failure_page;
  GtkProgressBar *progress;

  GListStore *files, *nodes;
  EmTaskList *tasks;
  GObject *chosen;   /* Or NULL. */
  GHashTable *views; /* From each source that has been shown, which it holds, to its EmDocumentView. */
  guint timer;       /* While a source that is chosen loads or records. */
  gboolean is_closing;
};

G_DEFINE_FINAL_TYPE(EmWindow, em_window, ADW_TYPE_APPLICATION_WINDOW)

static void describe(AdwStatusPage *page, const char *text) {
  g_autofree char *markup = g_markup_escape_text(text ? text : "", -1);
  adw_status_page_set_description(page, markup);
}

EmDocumentView *em_window_view(EmWindow *self) {
  GtkWidget *page = adw_bin_get_child(self->page_bin);
  return EM_IS_DOCUMENT_VIEW(page) ? EM_DOCUMENT_VIEW(page) : NULL;
}

EmSource *em_window_source(EmWindow *self) {
  return EM_IS_SOURCE(self->chosen) ? EM_SOURCE(self->chosen) : NULL;
}

/* The task that is chosen, itself or through one of its runs; or NULL. */
static EmTaskItem *chosen_task(EmWindow *self) {
  if (EM_IS_TASK_ITEM(self->chosen))
    return EM_TASK_ITEM(self->chosen);
  return em_window_source(self) ? em_task_list_find(self->tasks, em_window_source(self)->task_id) : NULL;
}

static gboolean follow_source(gpointer data) {
  EmWindow *self = data;
  EmSource *source = em_window_source(self);
  const gint64 passed = g_get_monotonic_time() - source->started;
  const EmTaskItem *task = chosen_task(self);
  double fraction = em_progress_get(&source->progress);
  g_autofree char *elapsed = em_format_elapsed(passed / G_USEC_PER_SEC);
  if (task && em_source_is_running(source)) {
    adw_status_page_set_title(self->busy_page, em_task_item_describe_run(task, source, &fraction));
    if (!source->document || passed >= SNAPSHOT_PERIOD)
      em_source_open(source);
  } else {
    adw_status_page_set_title(self->busy_page, _("Opening"));
    em_progress_bar_show(self->progress, fraction);
    gtk_progress_bar_set_text(self->progress, elapsed);
  }
  return G_SOURCE_CONTINUE;
}

static GtkWidget *get_view(EmWindow *self, EmSource *source, EmTaskItem *task) {
  GtkWidget *view = g_hash_table_lookup(self->views, source);
  if (view)
    return view;
  view = g_object_ref_sink(em_document_view_new(source->document, source->path));
  if (task && task->task->runs->len > 1)
    em_document_view_set_nodes(EM_DOCUMENT_VIEW(view), em_node_summary_new(task, source));
  g_hash_table_insert(self->views, g_object_ref(source), view);
  return view;
}

/* NULL where one of the window's own status pages stands for it. */
static GtkWidget *get_page(EmWindow *self) {
  EmSource *source = em_window_source(self);
  EmTaskItem *task = chosen_task(self);
  if (EM_IS_NODE_ITEM(self->chosen))
    return em_node_view_for(EM_NODE_ITEM(self->chosen), adw_bin_get_child(self->page_bin));
  if (source && source->state == EM_SOURCE_OPEN)
    return get_view(self, source, task);
  return task && (!source || source->state == EM_SOURCE_FAILED) ? em_task_page_new(task, source) : NULL;
}

static void show_title(EmWindow *self) {
  const char *name = em_window_source(self) ? em_window_source(self)->title
                     : chosen_task(self)    ? chosen_task(self)->task->name
                                            : NULL;
  g_autofree char *title = name ? g_strdup_printf("%s – Emberline", name) : g_strdup("Emberline");
  gtk_window_set_title(GTK_WINDOW(self), title);
}

static void show_chosen(EmWindow *self) {
  const EmSource *source = em_window_source(self);
  GtkWidget *page = get_page(self);
  const gboolean is_running = source && em_source_is_running(source);
  gtk_stack_set_visible_child_name(self->content, page                                ? "page"
                                                  : !source                           ? "welcome"
                                                  : source->state == EM_SOURCE_FAILED ? "failure"
                                                                                      : "busy");
  if (page != adw_bin_get_child(self->page_bin))
    adw_bin_set_child(self->page_bin, page);
  gtk_stack_switcher_set_stack(self->switcher,
                               em_window_view(self)    ? em_document_view_pages(em_window_view(self))
                               : EM_IS_NODE_VIEW(page) ? em_node_view_pages(EM_NODE_VIEW(page))
                                                       : NULL);
  gtk_widget_set_visible(self->export_button, em_window_view(self) != NULL);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "win.import-symbols", em_window_view(self) && !is_running);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "win.save-as", em_window_view(self) && !is_running);
  gtk_widget_set_visible(GTK_WIDGET(self->progress), !is_running);
  gtk_widget_set_visible(self->cancel_button, source && !source->task_id);
  show_title(self);
  g_clear_handle_id(&self->timer, g_source_remove);
  if (!source)
    return;
  describe(self->busy_page, is_running ? _("The charts appear with the first reading.") : source->title);
  adw_status_page_set_title(self->failure_page,
                            source->is_unwritten ? _("Cannot Save the File") : _("Cannot Open the File"));
  describe(self->failure_page, source->failure);
  if (source->state == EM_SOURCE_OPEN)
    em_download_symbols(GTK_WIDGET(self), em_window_source(self));
  if (is_running || source->state == EM_SOURCE_LOADING) {
    self->timer = g_timeout_add(PROGRESS_PERIOD_MS, follow_source, self);
    follow_source(self);
  }
}

static void on_chosen_changed(EmWindow *self) {
  if (em_window_source(self))
    em_source_open(em_window_source(self));
  show_chosen(self);
}

void em_window_choose(EmWindow *self, GObject *item) {
  /* A task with one node is that node's run. */
  if (EM_IS_TASK_ITEM(item) && EM_TASK_ITEM(item)->task->runs->len == 1)
    item = G_OBJECT(em_task_item_source(EM_TASK_ITEM(item), 0));
  if (self->chosen)
    g_signal_handlers_disconnect_by_func(self->chosen, on_chosen_changed, self);
  g_set_object(&self->chosen, item);
  EmTaskItem *task = chosen_task(self);
  if (task && task->task->id != em_state_get("last-task", 0)) {
    em_state_set("last-task", (int)task->task->id);
    em_state_save();
  }
  em_sidebar_select(self->sidebar, item, G_OBJECT(task));
  adw_bin_set_child(self->run_bar, task ? em_run_bar_new(task, em_window_source(self)) : NULL);
  on_chosen_changed(self);
  if (item && !EM_IS_TASK_ITEM(item))
    g_signal_connect_object(item, "changed", G_CALLBACK(on_chosen_changed), self, G_CONNECT_SWAPPED);
}

static gboolean is_listed(EmWindow *self, GObject *item) {
  const gint64 task_id = EM_IS_TASK_ITEM(item) ? EM_TASK_ITEM(item)->task->id
                         : EM_IS_SOURCE(item)  ? EM_SOURCE(item)->task_id
                                               : 0;
  if (task_id)
    return em_task_list_find(self->tasks, task_id) != NULL;
  return g_list_store_find(EM_IS_SOURCE(item) ? self->files : self->nodes, item, NULL);
}

static gboolean is_view_stale(gpointer source, gpointer view, gpointer self) {
  return !is_listed(self, source);
}

static void on_items_changed(EmWindow *self) {
  if (self->chosen && !is_listed(self, self->chosen))
    em_window_choose(self, NULL);
  g_hash_table_foreach_remove(self->views, is_view_stale, self);
  em_sidebar_select(self->sidebar, self->chosen, NULL);
}

static void on_task_changed(EmWindow *self, EmTaskItem *task) {
  g_autofree char *before = g_strdup(gtk_window_get_title(GTK_WINDOW(self)));
  if (self->is_closing) {
    gtk_window_close(GTK_WINDOW(self));
    return;
  }
  show_title(self);
  if (g_strcmp0(before, gtk_window_get_title(GTK_WINDOW(self))) != 0)
    show_chosen(self);
}

/* Borrowed; NULL past the last. */
static EmSource *file_at(EmWindow *self, guint position) {
  g_autoptr(EmSource) source = g_list_model_get_item(G_LIST_MODEL(self->files), position);
  return source;
}

void em_window_restore_task(EmWindow *self) {
  em_window_choose(self, G_OBJECT(em_task_list_find(self->tasks, em_state_get("last-task", 0))));
}

GListStore *em_window_files(EmWindow *self) {
  return self->files;
}

EmTaskList *em_window_tasks(EmWindow *self) {
  return self->tasks;
}

GListModel *em_window_load_nodes(EmWindow *self) {
  g_autoptr(GError) error = NULL;
  if (!em_node_items_load(self->nodes, &error))
    em_say(GTK_WIDGET(self), error->message);
  return G_LIST_MODEL(self->nodes);
}

/* Nodes may have been added in a terminal meanwhile. */
static void on_activity_changed(EmWindow *self) {
  if (self->nodes && gtk_window_is_active(GTK_WINDOW(self)))
    em_node_items_load(self->nodes, NULL);
}

static void close_again(EmWindow *self) {
  gtk_window_close(GTK_WINDOW(self));
}

/* Work is stopped first, so that recordings are complete and no half import is left. */
static gboolean close_request(GtkWindow *window) {
  EmWindow *self = EM_WINDOW(window);
  EmSource *source = NULL;
  EmTaskItem *task = NULL;
  int width = 0, height = 0;
  self->is_closing = FALSE;
  for (guint i = 0; (source = file_at(self, i)); i++) {
    em_source_cancel(source);
    self->is_closing |= source->state == EM_SOURCE_LOADING;
    g_signal_connect_object(source, "changed", G_CALLBACK(close_again), self,
                            G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  }
  for (guint i = 0; (task = em_task_list_at(self->tasks, i)); i++) {
    em_task_item_stop(task);
    self->is_closing |= task->running != NULL;
  }
  if (self->is_closing)
    return TRUE;
  gtk_window_get_default_size(window, &width, &height);
  em_state_set("width", width);
  em_state_set("height", height);
  em_state_set("maximized", gtk_window_is_maximized(window));
  em_state_set("sidebar-width", gtk_paned_get_position(self->paned));
  return GTK_WINDOW_CLASS(em_window_parent_class)->close_request(window);
}

static void dispose(GObject *object) {
  EmWindow *self = EM_WINDOW(object);
  g_clear_handle_id(&self->timer, g_source_remove);
  if (self->chosen)
    g_signal_handlers_disconnect_by_data(self->chosen, self);
  if (self->tasks) {
    g_signal_handlers_disconnect_by_data(self->tasks, self);
    g_signal_handlers_disconnect_by_data(em_task_list_model(self->tasks), self);
  }
  g_clear_object(&self->chosen);
  g_clear_object(&self->tasks);
  g_clear_object(&self->files);
  g_clear_object(&self->nodes);
  g_clear_pointer(&self->views, g_hash_table_unref);
  G_OBJECT_CLASS(em_window_parent_class)->dispose(object);
}

static void em_window_class_init(EmWindowClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  GTK_WINDOW_CLASS(class)->close_request = close_request;
  g_type_ensure(EM_TYPE_SIDEBAR);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/window.ui");
  gtk_widget_class_bind_template_child(widget_class, EmWindow, run_bar);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, paned);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, sidebar);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, content);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, page_bin);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, switcher);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, export_button);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, busy_page);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, failure_page);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, progress);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, cancel_button);
  gtk_widget_class_bind_template_callback(widget_class, em_window_choose);
  em_file_actions_install(widget_class);
  em_view_actions_install(widget_class);
  em_task_actions_install(widget_class);
  em_node_actions_install(widget_class);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_n, GDK_CONTROL_MASK, "task.new", NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_q, GDK_CONTROL_MASK, "window.close", NULL);
}

/* All the pages' names fit into 1,024 pixels only if they stand close. */
static void fit_switcher(EmWindow *self) {
  const gboolean is_narrow = gdk_surface_get_width(gtk_native_get_surface(GTK_NATIVE(self))) < 1200;
  (is_narrow ? gtk_widget_remove_css_class : gtk_widget_add_css_class)(GTK_WIDGET(self->switcher), "roomy");
}

static void on_realize(EmWindow *self) {
  g_signal_connect_object(gtk_native_get_surface(GTK_NATIVE(self)), "notify::width", G_CALLBACK(fit_switcher),
                          self, G_CONNECT_SWAPPED);
}

static void em_window_init(EmWindow *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  self->views = g_hash_table_new_full(NULL, NULL, g_object_unref, g_object_unref);
  self->files = g_list_store_new(EM_TYPE_SOURCE);
  self->nodes = g_list_store_new(EM_TYPE_NODE_ITEM);
  self->tasks = em_task_list_new();
  GListModel *const models[] = {G_LIST_MODEL(self->files), em_task_list_model(self->tasks),
                                G_LIST_MODEL(self->nodes)};
  em_sidebar_set_models(self->sidebar, models[0], models[1], models[2]);
  for (guint i = 0; i < G_N_ELEMENTS(models); i++)
    g_signal_connect_object(models[i], "items-changed", G_CALLBACK(on_items_changed), self,
                            G_CONNECT_SWAPPED);
  g_signal_connect_swapped(self->tasks, "task-changed", G_CALLBACK(on_task_changed), self);
  g_signal_connect_swapped(self->tasks, "failed", G_CALLBACK(em_say), self);
  g_signal_connect(self, "notify::is-active", G_CALLBACK(on_activity_changed), NULL);
  g_signal_connect(self, "realize", G_CALLBACK(on_realize), NULL);
  em_accept_dropped_files(self);
  g_signal_connect_swapped(gtk_menu_button_get_popover(GTK_MENU_BUTTON(self->export_button)), "show",
                           G_CALLBACK(em_enable_exports), self);
  gtk_window_set_default_size(GTK_WINDOW(self), em_state_get("width", 1280), em_state_get("height", 820));
  gtk_paned_set_position(self->paned, em_state_get("sidebar-width", 200));
  if (em_state_get("maximized", FALSE))
    gtk_window_maximize(GTK_WINDOW(self));
}

EmWindow *em_window_new(GtkApplication *application) {
  EmWindow *self = g_object_new(EM_TYPE_WINDOW, "application", application, NULL);
  em_task_list_load(self->tasks);
  em_window_load_nodes(self);
  show_chosen(self);
  return self;
}
