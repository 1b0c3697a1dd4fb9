#include "app/actions.h"
#include "app/background.h"
#include "app/prompts.h"
#include "app/task-dialog.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

static EmTaskItem *find_task(GtkWidget *window, gint64 id) {
  return em_task_list_find(em_window_tasks(EM_WINDOW(window)), id);
}

/* After a change to the library. Returns whether it succeeded. */
static gboolean settle(GtkWidget *window, const GError *error) {
  if (error)
    em_say(window, error->message);
  em_task_list_load(em_window_tasks(EM_WINDOW(window)));
  return !error;
}

static void start_task(EmWindow *window, const EmTaskSettings *settings) {
  EmTaskItem *item = em_task_list_start(em_window_tasks(window), settings);
  if (item)
    em_window_choose(window, G_OBJECT(item));
}

void em_ask_for_task(EmWindow *window, const EmTaskSettings *settings) {
  GtkWindow *dialog = em_task_dialog_new(GTK_WINDOW(window), em_window_load_nodes(window), settings);
  g_signal_connect_object(dialog, "start", G_CALLBACK(start_task), window, G_CONNECT_SWAPPED);
  gtk_window_present(dialog);
}

static void new_task(GtkWidget *window, const char *action, GVariant *unused) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->target = g_str_equal(action, "task.new-program") ? EM_TARGET_COMMAND : EM_TARGET_SYSTEM;
  em_ask_for_task(EM_WINDOW(window), settings);
}

static void quick_look(GtkWidget *window, const char *action, GVariant *unused) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->duration = 10 * EM_SECOND;
  settings->interval = EM_SECOND / 2;
  start_task(EM_WINDOW(window), settings);
}

/* `subject` is a node's name, an id, and whether all threads of its process are meant. */
static void take_snapshot(GtkWidget *window, const char *action, GVariant *subject) {
  const char *node = NULL;
  gint64 id = 0;
  gboolean is_whole_process = FALSE;
  g_variant_get(subject, "(&sxb)", &node, &id, &is_whole_process);
  g_autoptr(EmTaskSettings) settings = em_task_settings_new_snapshot(node, id, is_whole_process);
  start_task(EM_WINDOW(window), settings);
}

void em_repeat_task(EmWindow *window, const EmTask *task, const EmTaskSettings *settings) {
  if (task->is_imported || (settings->target == EM_TARGET_PIDS && !settings->snapshot))
    em_ask_for_task(window, settings);
  else
    start_task(window, settings);
}

static void rerun(GtkWidget *window, const char *action, GVariant *id) {
  const EmTaskItem *item = find_task(window, g_variant_get_int64(id));
  if (!item)
    return;
  g_autoptr(EmTaskSettings) settings = em_task_repeat_settings(item->task);
  if (g_str_equal(action, "task.edit"))
    em_ask_for_task(EM_WINDOW(window), settings);
  else
    em_repeat_task(EM_WINDOW(window), item->task, settings);
}

static void stop(GtkWidget *window, const char *action, GVariant *id) {
  EmTaskItem *item = find_task(window, g_variant_get_int64(id));
  if (item)
    em_task_item_stop(item);
}

static void show_run(GtkWidget *window, const char *action, GVariant *target) {
  gint64 id = 0;
  guint32 position = 0;
  g_variant_get(target, "(xu)", &id, &position);
  const EmTaskItem *item = find_task(window, id);
  if (item)
    em_window_choose(EM_WINDOW(window), G_OBJECT(em_task_item_source(item, position)));
}

static void ask_name(GtkWidget *window, const char *action, GVariant *id) {
  const EmTaskItem *item = find_task(window, g_variant_get_int64(id));
  if (item)
    em_prompt_for_name(window, _("Rename Task"), _("_Rename"), item->task->name, "task.rename",
                       item->task->id);
}

static void rename_task(GtkWidget *window, const char *action, GVariant *answer) {
  g_autoptr(GError) error = NULL;
  const char *name = NULL;
  gint64 id = 0;
  g_variant_get(answer, "(x^&ay)", &id, &name);
  em_library_rename(id, name, &error);
  settle(window, error);
}

static void delete_task(GtkWidget *window, const char *action, GVariant *id) {
  const EmTaskItem *item = find_task(window, g_variant_get_int64(id));
  if (!item)
    return;
  g_autoptr(GError) error = NULL;
  g_autoptr(GVariant) kept = g_variant_ref(id); /* Its menu goes with the task's row. */
  g_autofree char *done = g_strdup_printf(_("Deleted “%s”"), item->task->name);
  em_library_delete(item->task->id, &error);
  if (settle(window, error))
    em_offer_undo(window, done, "task.restore", kept);
}

static void restore(GtkWidget *window, const char *action, GVariant *target) {
  const gint64 id = g_variant_get_int64(target);
  g_autoptr(GError) error = NULL;
  em_library_restore(id, &error);
  if (settle(window, error))
    em_window_choose(EM_WINDOW(window), G_OBJECT(find_task(window, id)));
}

static void ask_output(GtkWidget *window, const char *action, GVariant *id) {
  const EmTaskItem *item = find_task(window, g_variant_get_int64(id));
  g_autofree char *name = item ? g_strconcat(item->task->name, ".emberline-task", NULL) : NULL;
  if (item)
    em_prompt_for_output(window, _("Export Task"), name, "task.export", item->task->id);
}

static void ask_inputs(GtkWidget *window, const char *action, GVariant *unused) {
  em_prompt_for_inputs(window, _("Import Task"), "task.import");
}

typedef struct {
  GtkWidget *window;
  gboolean is_import;
  gint64 id;
  char *path;
  GError *error;
} Transfer;

static void transfer(gpointer data) {
  Transfer *job = data;
  g_autoptr(EmTask) imported = job->is_import ? em_library_import(job->path, &job->error) : NULL;
  if (imported)
    job->id = imported->id;
  if (!job->is_import)
    em_library_export(job->id, job->path, &job->error);
}

static void on_transferred(gpointer data) {
  g_autofree Transfer *job = data;
  g_autoptr(GtkWidget) window = job->window;
  g_autoptr(GError) error = job->error;
  g_autofree char *path = job->path, *done = g_strdup_printf(_("Exported “%s”"), em_text_basename(path));
  g_application_release(g_application_get_default());
  if (!gtk_widget_get_visible(window) || !settle(window, error))
    return;
  if (job->is_import)
    em_window_choose(EM_WINDOW(window), G_OBJECT(find_task(window, job->id)));
  else
    em_say(window, done);
}

/* The application is held, so that closing the window does not cut it short. */
static void start_transfer(GtkWidget *window, const char *action, GVariant *answer) {
  Transfer *job = g_new(Transfer, 1);
  *job = (Transfer){g_object_ref(window), g_str_equal(action, "task.import")};
  g_variant_get(answer, "(x^ay)", &job->id, &job->path);
  g_application_hold(g_application_get_default());
  em_in_background(transfer, on_transferred, job);
}

void em_task_actions_install(GtkWidgetClass *window_class) {
  static const struct {
    const char *name, *type;
    GtkWidgetActionActivateFunc activate;
  } actions[] = {
      {"task.new", NULL, new_task},
      {"task.new-program", NULL, new_task},
      {"task.quick-look", NULL, quick_look},
      {"win.snapshot", "(sxb)", take_snapshot},
      {"task.rerun", "x", rerun},
      {"task.edit", "x", rerun},
      {"task.stop", "x", stop},
      {"task.show-run", "(xu)", show_run},
      {"task.ask-name", "x", ask_name},
      {"task.rename", "(xay)", rename_task},
      {"task.delete", "x", delete_task},
      {"task.restore", "x", restore},
      {"task.ask-output", "x", ask_output},
      {"task.ask-inputs", NULL, ask_inputs},
      {"task.export", "(xay)", start_transfer},
      {"task.import", "(xay)", start_transfer},
  };
  for (guint i = 0; i < G_N_ELEMENTS(actions); i++)
    gtk_widget_class_install_action(window_class, actions[i].name, actions[i].type, actions[i].activate);
}
