#include "app/task-dialog.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "tasks/nodes/processes.h"
#include "widgets/parts.h"

/* The entries of the target's menu. */
enum { CHOICE_SYSTEM, CHOICE_PROCESSES, CHOICE_PROGRAM };

struct _EmTaskDialog {
  AdwWindow parent_instance;
  GtkEditable *name, *command, *search;
  AdwComboRow *target;
  GtkWidget *process_group;
  GtkListBox *processes;
  GtkAdjustment *duration, *interval;
  GtkCheckButton *cpu, *memory, *io, *switches;
  GArray *pids; /* gint32, those that are ticked. */
};

G_DEFINE_FINAL_TYPE(EmTaskDialog, em_task_dialog, ADW_TYPE_WINDOW)

/* NULL while something is missing. */
static EmTaskSettings *read_settings(EmTaskDialog *self) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  const guint choice = adw_combo_row_get_selected(self->target);
  settings->name = *gtk_editable_get_text(self->name) ? g_strdup(gtk_editable_get_text(self->name)) : NULL;
  settings->duration = (gint64)gtk_adjustment_get_value(self->duration) * EM_SECOND;
  settings->interval = (gint64)(gtk_adjustment_get_value(self->interval) * 1000 + 0.5) * EM_MILLISECOND;
  settings->collect = (gtk_check_button_get_active(self->cpu) ? EM_COLLECT_CPU : 0) |
                      (gtk_check_button_get_active(self->memory) ? EM_COLLECT_MEMORY : 0) |
                      (gtk_check_button_get_active(self->io) ? EM_COLLECT_IO : 0) |
                      (gtk_check_button_get_active(self->switches) ? EM_COLLECT_SWITCHES : 0);
  settings->target = choice == CHOICE_PROCESSES ? EM_TARGET_PIDS
                     : choice == CHOICE_PROGRAM ? EM_TARGET_COMMAND
                                                : EM_TARGET_SYSTEM;
  if (choice == CHOICE_PROCESSES &&
      g_array_append_vals(settings->pids, self->pids->data, self->pids->len)->len == 0)
    return NULL;
  if (choice == CHOICE_PROGRAM &&
      !g_shell_parse_argv(gtk_editable_get_text(self->command), NULL, &settings->command, NULL))
    return NULL;
  return settings->collect ? g_steal_pointer(&settings) : NULL;
}

static void on_changed(EmTaskDialog *self) {
  if (!self->pids)
    return;
  g_autoptr(EmTaskSettings) settings = read_settings(self);
  gtk_widget_set_visible(self->process_group, adw_combo_row_get_selected(self->target) == CHOICE_PROCESSES);
  gtk_widget_set_visible(GTK_WIDGET(self->command),
                         adw_combo_row_get_selected(self->target) == CHOICE_PROGRAM);
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "task.start", settings != NULL);
}

static void start(GtkWidget *widget, const char *action, GVariant *unused) {
  gtk_window_set_focus(GTK_WINDOW(widget), NULL); /* Commits a number that is still being typed. */
  g_autoptr(EmTaskSettings) settings = read_settings(EM_TASK_DIALOG(widget));
  if (!settings)
    return;
  g_signal_emit_by_name(widget, "start", settings);
  gtk_window_destroy(GTK_WINDOW(widget));
}

static void on_entry_activated(GtkWidget *self) {
  gtk_widget_activate_action(self, "task.start", NULL);
}

static void on_process_toggled(GtkCheckButton *button, gpointer data) {
  EmTaskDialog *self = EM_TASK_DIALOG(gtk_widget_get_root(GTK_WIDGET(button)));
  const gint32 pid = GPOINTER_TO_INT(data);
  for (guint i = self->pids->len; i-- > 0;)
    if (g_array_index(self->pids, gint32, i) == pid)
      g_array_remove_index(self->pids, i);
  if (gtk_check_button_get_active(button))
    g_array_append_val(self->pids, pid);
  on_changed(self);
}

static gboolean matches_search(GtkListBoxRow *row, gpointer search) {
  return em_text_contains(gtk_widget_get_tooltip_text(GTK_WIDGET(row)), gtk_editable_get_text(search));
}

static void list_processes(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  GError *error = NULL;
  GPtrArray *processes = em_list_running_processes(&(EmNode){0}, NULL, &error);
  if (processes)
    g_task_return_pointer(task, processes, (GDestroyNotify)g_ptr_array_unref);
  else
    g_task_return_error(task, error);
}

/* The newest first, since that is mostly the one. */
static void on_processes_listed(GObject *source, GAsyncResult *result, gpointer data) {
  g_autoptr(GtkListBox) list = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) processes = g_task_propagate_pointer(G_TASK(result), &error);
  if (!gtk_widget_get_root(GTK_WIDGET(list)))
    return;
  gtk_list_box_set_placeholder(list, gtk_label_new(processes ? _("No process matches") : error->message));
  for (guint i = 0; processes && i < processes->len; i++) {
    const EmRunningProcess *process = g_ptr_array_index(processes, i);
    g_autofree char *text = g_strdup_printf("%s %d", process->name, process->pid),
                    *whole = g_strdup_printf("%s  %.300s", text, process->cmdline),
                    *tooltip = em_text_printable(whole);
    GtkWidget *labels = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12), *name = em_label_new(text, NULL);
    gtk_label_set_ellipsize(GTK_LABEL(name), PANGO_ELLIPSIZE_NONE);
    gtk_box_append(GTK_BOX(labels), name);
    gtk_box_append(GTK_BOX(labels), em_label_new(process->cmdline, "dim-label"));
    GtkWidget *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "child", labels, NULL);
    g_signal_connect(check, "toggled", G_CALLBACK(on_process_toggled), GINT_TO_POINTER(process->pid));
    gtk_list_box_prepend(list, g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", check, "activatable", FALSE,
                                            "focusable", FALSE, "tooltip-text", tooltip, NULL));
  }
}

static void on_first_shown(GtkListBox *list) {
  g_signal_handlers_disconnect_by_func(list, on_first_shown, NULL);
  g_autoptr(GTask) task = g_task_new(NULL, NULL, on_processes_listed, g_object_ref(list));
  g_task_run_in_thread(task, list_processes);
}

static void finalize(GObject *object) {
  g_array_unref(EM_TASK_DIALOG(object)->pids);
  G_OBJECT_CLASS(em_task_dialog_parent_class)->finalize(object);
}

static void em_task_dialog_class_init(EmTaskDialogClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("start", EM_TYPE_TASK_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_POINTER);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/task-dialog.ui");
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, name);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, command);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, search);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, target);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, process_group);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, processes);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, duration);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, interval);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, cpu);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, memory);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, io);
  gtk_widget_class_bind_template_child(widget_class, EmTaskDialog, switches);
  gtk_widget_class_bind_template_callback(widget_class, on_changed);
  gtk_widget_class_bind_template_callback(widget_class, on_entry_activated);
  gtk_widget_class_install_action(widget_class, "task.start", NULL, start);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void em_task_dialog_init(EmTaskDialog *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  self->pids = g_array_new(FALSE, FALSE, sizeof(gint32));
  gtk_list_box_set_filter_func(self->processes, matches_search, self->search, NULL);
  g_signal_connect_object(self->search, "search-changed", G_CALLBACK(gtk_list_box_invalidate_filter),
                          self->processes, G_CONNECT_SWAPPED);
  g_signal_connect(self->processes, "map", G_CALLBACK(on_first_shown), NULL);
}

GtkWindow *em_task_dialog_new(GtkWindow *parent, EmTarget target) {
  EmTaskDialog *self = g_object_new(EM_TYPE_TASK_DIALOG, "transient-for", parent, NULL);
  adw_combo_row_set_selected(self->target, target == EM_TARGET_COMMAND ? CHOICE_PROGRAM : CHOICE_SYSTEM);
  on_changed(self);
  if (target == EM_TARGET_COMMAND)
    gtk_widget_grab_focus(GTK_WIDGET(self->command));
  return GTK_WINDOW(self);
}
