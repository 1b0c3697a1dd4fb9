#include "app/window.h"

#include "app/export-dialog.h"
#include "app/sidebar.h"
#include "app/state.h"
#include "app/task-dialog.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "widgets/parts.h"

#define PROGRESS_PERIOD_MS 100
#define QUICK_LOOK_SECONDS 10

struct _EmWindow {
  AdwApplicationWindow parent_instance;
  AdwToastOverlay *toasts;
  GtkPaned *paned;
  EmSidebar *sidebar;
  GtkStack *content;
  AdwBin *document_bin;
  GtkStackSwitcher *switcher;
  GtkWidget *export_button;
  AdwStatusPage *busy_page, *failure_page;
  GtkProgressBar *progress;
  GtkButton *stop_button;

  EmSource *source;  /* The chosen one, or NULL. */
  GHashTable *views; /* From each open source to its EmDocumentView. */
  guint progress_timer;
  gboolean is_closing;
};

G_DEFINE_FINAL_TYPE(EmWindow, em_window, ADW_TYPE_APPLICATION_WINDOW)

static void say(EmWindow *self, const char *text) {
  g_autofree char *printable = em_text_printable(text), *markup = g_markup_escape_text(printable, -1);
  adw_toast_overlay_add_toast(self->toasts, adw_toast_new(markup));
}

static void describe(AdwStatusPage *page, const char *text) {
  g_autofree char *markup = g_markup_escape_text(text ? text : "", -1);
  adw_status_page_set_description(page, markup);
}

static EmDocumentView *shown_view(EmWindow *self) {
  return EM_DOCUMENT_VIEW(adw_bin_get_child(self->document_bin));
}

static gboolean show_progress(gpointer data) {
  EmWindow *self = data;
  const double fraction = em_progress_get(&self->source->progress);
  const gint64 seconds = (g_get_monotonic_time() - self->source->started) / G_USEC_PER_SEC;
  if (fraction < 0)
    gtk_progress_bar_pulse(self->progress);
  else
    gtk_progress_bar_set_fraction(self->progress, fraction);
  gtk_progress_bar_set_text(self->progress,
                            em_label("%d:%02d", (int)(seconds / 60), (int)(seconds % 60)).text);
  return G_SOURCE_CONTINUE;
}

static EmDocumentView *get_view(EmWindow *self, EmSource *source) {
  if (!g_hash_table_contains(self->views, source))
    g_hash_table_insert(self->views, source,
                        g_object_ref_sink(em_document_view_new(source->document, source->path)));
  return g_hash_table_lookup(self->views, source);
}

static void show_source(EmWindow *self) {
  EmSource *source = self->source;
  const EmSourceState state = source ? source->state : EM_SOURCE_CLOSED;
  const gboolean is_working = source && em_source_is_working(source),
                 is_recording = state == EM_SOURCE_RECORDING;
  EmDocumentView *view = state == EM_SOURCE_OPEN ? get_view(self, source) : NULL;
  gtk_stack_set_visible_child_name(self->content, view         ? "document"
                                                  : is_working ? "busy"
                                                  : source     ? "failure"
                                                               : "welcome");
  gtk_stack_switcher_set_stack(self->switcher, view ? em_document_view_pages(view) : NULL);
  if (view != shown_view(self))
    adw_bin_set_child(self->document_bin, GTK_WIDGET(view));
  gtk_widget_set_visible(self->export_button, view != NULL);
  g_autofree char *title = source ? g_strdup_printf("%s – Emberline", source->title) : g_strdup("Emberline");
  gtk_window_set_title(GTK_WINDOW(self), title);
  g_clear_handle_id(&self->progress_timer, g_source_remove);
  if (is_working) {
    adw_status_page_set_title(self->busy_page, is_recording ? _("Recording") : _("Opening"));
    describe(self->busy_page, source->title);
    gtk_button_set_label(self->stop_button, is_recording ? _("_Stop and Show") : _("_Cancel"));
    gtk_progress_bar_set_fraction(self->progress, 0);
    show_progress(self);
    self->progress_timer = g_timeout_add(PROGRESS_PERIOD_MS, show_progress, self);
  } else if (state == EM_SOURCE_FAILED) {
    adw_status_page_set_title(self->failure_page,
                              source->task_id ? _("The Task Failed") : _("Cannot Open the File"));
    describe(self->failure_page, source->failure);
  }
}

static void choose(EmWindow *self, EmSource *source) {
  g_set_object(&self->source, source);
  em_sidebar_select(self->sidebar, source);
  if (source)
    em_source_open(source);
  if (source && source->task_id && source->task_id != em_state_get("last-task", 0)) {
    em_state_set("last-task", (int)source->task_id);
    em_state_save();
  }
  show_source(self);
}

static void forget(EmWindow *self, EmSource *source) {
  em_source_stop(source);
  g_signal_handlers_disconnect_by_data(source, self);
  if (source == self->source)
    choose(self, NULL);
  g_hash_table_remove(self->views, source);
  em_sidebar_remove(self->sidebar, source);
}

/* A source, or NULL. Borrowed. */
static EmSource *source_at(EmWindow *self, guint position) {
  g_autoptr(EmSource) source = g_list_model_get_item(em_sidebar_sources(self->sidebar), position);
  return source;
}

static void on_source_changed(EmWindow *self, EmSource *source) {
  if (self->is_closing)
    gtk_window_close(GTK_WINDOW(self));
  else if (!source->task_id && source->state == EM_SOURCE_FAILED &&
           em_progress_is_cancelled(&source->progress))
    forget(self, source);
  else if (source == self->source)
    choose(self, source);
}

/* Takes `source`. */
static EmSource *add_source(EmWindow *self, EmSource *source) {
  em_sidebar_add(self->sidebar, source);
  g_signal_connect_object(source, "changed", G_CALLBACK(on_source_changed), self, G_CONNECT_SWAPPED);
  g_object_unref(source);
  return source;
}

/* A file that is opened again may have changed, so it is read anew. */
void em_window_open_file(EmWindow *self, const char *path) {
  EmSource *source = NULL;
  for (guint i = 0;
       (source = source_at(self, i)) && (source->task_id || !em_path_is_same_file(source->path, path));)
    i++;
  if (source)
    forget(self, source);
  choose(self, add_source(self, em_source_new_for_file(path)));
}

void em_window_restore_task(EmWindow *self) {
  EmSource *source = NULL;
  for (guint i = 0; (source = source_at(self, i)) && source->task_id != em_state_get("last-task", -1);)
    i++;
  choose(self, source);
}

static void open_files(EmWindow *self, const GSList *files) {
  for (; files; files = files->next) {
    if (g_file_peek_path(files->data))
      em_window_open_file(self, g_file_peek_path(files->data));
    else
      say(self, _("Only files on this machine can be opened."));
  }
}

static gboolean on_drop(EmWindow *self, const GValue *value) {
  open_files(self, g_value_get_boxed(value));
  return TRUE;
}

static void on_open_response(GtkFileChooserNative *chooser, int response, EmWindow *self) {
  g_autoptr(GListModel) files = gtk_file_chooser_get_files(GTK_FILE_CHOOSER(chooser));
  for (guint i = 0; response == GTK_RESPONSE_ACCEPT && i < g_list_model_get_n_items(files); i++) {
    g_autoptr(GFile) file = g_list_model_get_item(files, i);
    open_files(self, &(GSList){file, NULL});
  }
  g_object_unref(chooser);
}

static void ask_for_files(GtkWidget *widget, const char *action, GVariant *unused) {
  GtkFileChooserNative *chooser =
      gtk_file_chooser_native_new(_("Open"), GTK_WINDOW(widget), GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);
  gtk_file_chooser_set_select_multiple(GTK_FILE_CHOOSER(chooser), TRUE);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect_object(chooser, "response", G_CALLBACK(on_open_response), widget, 0);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

static void start_task(EmWindow *self, const EmTaskSettings *settings) {
  g_autoptr(GError) error = NULL;
  EmTask *task = em_library_add(settings, &error);
  if (task)
    choose(self, add_source(self, em_source_start_task(task)));
  else
    say(self, error->message);
}

static void quick_look(GtkWidget *widget, const char *action, GVariant *unused) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->duration = QUICK_LOOK_SECONDS * EM_SECOND;
  settings->interval = EM_SECOND / 2;
  start_task(EM_WINDOW(widget), settings);
}

static void ask_for_task(GtkWidget *widget, const char *action, GVariant *unused) {
  GtkWindow *dialog = em_task_dialog_new(
      GTK_WINDOW(widget), g_str_equal(action, "win.record-program") ? EM_TARGET_COMMAND : EM_TARGET_SYSTEM);
  g_signal_connect_object(dialog, "start", G_CALLBACK(start_task), widget, G_CONNECT_SWAPPED);
  gtk_window_present(dialog);
}

static void on_delete_confirmed(GtkWindow *dialog, const char *response, EmSource *source) {
  EmWindow *self = EM_WINDOW(gtk_window_get_transient_for(dialog));
  g_autoptr(GError) error = NULL;
  if (em_library_delete(source->task_id, &error))
    forget(self, source);
  else
    say(self, error->message);
}

static void on_remove_requested(EmWindow *self, EmSource *source) {
  if (!source->task_id) {
    forget(self, source);
    return;
  }
  AdwMessageDialog *dialog =
      ADW_MESSAGE_DIALOG(adw_message_dialog_new(GTK_WINDOW(self), _("Delete Task?"), NULL));
  adw_message_dialog_format_body(dialog, _("“%s” and its recording will be deleted for good."),
                                 source->title);
  adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "delete", _("_Delete"), NULL);
  adw_message_dialog_set_response_appearance(dialog, "delete", ADW_RESPONSE_DESTRUCTIVE);
  g_signal_connect_object(dialog, "response::delete", G_CALLBACK(on_delete_confirmed), source, 0);
  gtk_window_present(GTK_WINDOW(dialog));
}

static void stop(GtkWidget *widget, const char *action, GVariant *unused) {
  if (EM_WINDOW(widget)->source)
    em_source_stop(EM_WINDOW(widget)->source);
}

static void export(GtkWidget *widget, const char *action, GVariant *target) {
  EmDocumentView *view = shown_view(EM_WINDOW(widget));
  if (!view)
    return;
  GtkWidget *picture = em_document_view_picture(view), *table = em_document_view_table(view);
  const char *extension = target ? g_variant_get_string(target, NULL) : picture ? "svg" : "csv";
  GtkWidget *subject = g_str_equal(extension, "csv") ? table : picture;
  if (subject)
    em_export_dialog_show(subject, extension);
}

static void on_export_menu_toggled(EmWindow *self) {
  EmDocumentView *view = shown_view(self);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "win.export-picture",
                                view && em_document_view_picture(view));
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "win.export-table", view && em_document_view_table(view));
}

static void focus_search(GtkWidget *widget, const char *action, GVariant *unused) {
  GtkWidget *entry = em_find_mapped(GTK_WIDGET(EM_WINDOW(widget)->document_bin), GTK_TYPE_SEARCH_ENTRY);
  if (entry)
    gtk_widget_grab_focus(entry);
}

static void say_text(GtkWidget *widget, const char *action, GVariant *text) {
  say(EM_WINDOW(widget), g_variant_get_string(text, NULL));
}

/* Work is stopped first, so that recordings are complete and no half import is left. */
static gboolean close_request(GtkWindow *window) {
  EmWindow *self = EM_WINDOW(window);
  EmSource *source = NULL;
  int width = 0, height = 0;
  self->is_closing = FALSE;
  for (guint i = 0; (source = source_at(self, i)); i++) {
    em_source_stop(source);
    self->is_closing |= em_source_is_working(source);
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
  g_clear_handle_id(&self->progress_timer, g_source_remove);
  g_clear_object(&self->source);
  g_clear_pointer(&self->views, g_hash_table_unref);
  G_OBJECT_CLASS(em_window_parent_class)->dispose(object);
}

static void em_window_class_init(EmWindowClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  GTK_WINDOW_CLASS(class)->close_request = close_request;
  g_type_ensure(EM_TYPE_SIDEBAR);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/window.ui");
  gtk_widget_class_bind_template_child(widget_class, EmWindow, toasts);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, paned);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, sidebar);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, content);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, document_bin);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, switcher);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, export_button);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, busy_page);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, failure_page);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, progress);
  gtk_widget_class_bind_template_child(widget_class, EmWindow, stop_button);
  gtk_widget_class_bind_template_callback(widget_class, choose);
  gtk_widget_class_bind_template_callback(widget_class, on_remove_requested);
  gtk_widget_class_install_action(widget_class, "win.open", NULL, ask_for_files);
  gtk_widget_class_install_action(widget_class, "win.new-task", NULL, ask_for_task);
  gtk_widget_class_install_action(widget_class, "win.record-program", NULL, ask_for_task);
  gtk_widget_class_install_action(widget_class, "win.quick-look", NULL, quick_look);
  gtk_widget_class_install_action(widget_class, "win.stop", NULL, stop);
  gtk_widget_class_install_action(widget_class, "win.export", NULL, export);
  gtk_widget_class_install_action(widget_class, "win.export-picture", "s", export);
  gtk_widget_class_install_action(widget_class, "win.export-table", "s", export);
  gtk_widget_class_install_action(widget_class, "win.search", NULL, focus_search);
  gtk_widget_class_install_action(widget_class, "win.say", "s", say_text);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_o, GDK_CONTROL_MASK, "win.open", NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_n, GDK_CONTROL_MASK, "win.new-task", NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_e, GDK_CONTROL_MASK, "win.export", NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_f, GDK_CONTROL_MASK, "win.search", NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_q, GDK_CONTROL_MASK, "window.close", NULL);
}

static void em_window_init(EmWindow *self) {
  GtkDropTarget *drop = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
  gtk_widget_init_template(GTK_WIDGET(self));
  self->views = g_hash_table_new_full(NULL, NULL, NULL, g_object_unref);
  g_signal_connect_swapped(drop, "drop", G_CALLBACK(on_drop), self);
  gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drop));
  g_signal_connect_swapped(gtk_menu_button_get_popover(GTK_MENU_BUTTON(self->export_button)), "show",
                           G_CALLBACK(on_export_menu_toggled), self);
  gtk_window_set_default_size(GTK_WINDOW(self), em_state_get("width", 1280), em_state_get("height", 820));
  gtk_paned_set_position(self->paned, em_state_get("sidebar-width", 200));
  if (em_state_get("maximized", FALSE))
    gtk_window_maximize(GTK_WINDOW(self));
}

EmWindow *em_window_new(GtkApplication *application) {
  EmWindow *self = g_object_new(EM_TYPE_WINDOW, "application", application, NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) tasks = em_library_list(&error);
  for (guint i = 0; tasks && i < tasks->len; i++)
    add_source(self, em_source_new_for_task(g_ptr_array_index(tasks, i)));
  if (!tasks)
    say(self, error->message);
  show_source(self);
  return self;
}
