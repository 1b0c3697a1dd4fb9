#include "analysis/timeline/lanes/flags.h"
#include "app/actions.h"
#include "app/merge-dialog.h"
#include "app/prompts.h"
#include "app/state.h"
#include "base/error.h"
#include "base/output.h"
#include "base/paths.h"
#include "base/sandbox.h"

#define RECENT_KEY "recent-files"
#define RECENT_FILES 10

static void close_file(EmWindow *self, const char *path) {
  GListModel *files = G_LIST_MODEL(em_window_files(self));
  for (guint i = 0; i < g_list_model_get_n_items(files); i++) {
    g_autoptr(EmSource) source = g_list_model_get_item(files, i);
    if (g_str_equal(source->path, path) || em_path_is_same_file(source->path, path)) {
      em_source_cancel(source);
      g_list_store_remove(em_window_files(self), i);
      return;
    }
  }
}

/* Takes `taken`. A file that is opened again may have changed, so it is read anew. */
static void show_file(EmWindow *self, EmSource *taken) {
  g_autoptr(EmSource) source = taken;
  close_file(self, source->path);
  g_list_store_insert(em_window_files(self), 0, source);
  em_window_choose(self, G_OBJECT(source));
}

void em_window_open_file(EmWindow *self, const char *path) {
  if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && em_is_task_archive(path)) {
    gtk_widget_activate_action(GTK_WIDGET(self), "task.import", "(x^ay)", (gint64)0, path);
    return;
  }
  show_file(self, em_source_new_for_file(path));
}

void em_window_make_file(EmWindow *self, const char *path, EmMaker maker) {
  show_file(self, em_source_new_to_make(path, maker));
}

/* As URIs, since a path need not be text. Names under /dev stand for something else the next time. */
static void remember_files(GListModel *files) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (guint i = 0; i < MIN(g_list_model_get_n_items(files), RECENT_FILES); i++) {
    g_autoptr(EmSource) source = g_list_model_get_item(files, i);
    g_autofree char *path = g_canonicalize_filename(source->path, NULL),
                    *uri = g_filename_to_uri(path, NULL, NULL);
    if (uri && !g_str_equal(source->path, "-") && !g_str_has_prefix(path, "/dev/fd/") &&
        !g_str_equal(path, "/dev/stdin"))
      g_strv_builder_add(builder, uri);
  }
  g_auto(GStrv) uris = g_strv_builder_end(builder);
  em_state_set_list(RECENT_KEY, uris);
  em_state_save();
}

void em_window_keep_recent_files(EmWindow *self) {
  g_auto(GStrv) uris = em_state_get_list(RECENT_KEY);
  for (char **uri = uris; *uri; uri++) {
    g_autofree char *path = g_filename_from_uri(*uri, NULL, NULL);
    g_autoptr(EmSource) source =
        path && g_file_test(path, G_FILE_TEST_EXISTS) ? em_source_new_for_file(path) : NULL;
    if (source)
      g_list_store_append(em_window_files(self), source);
  }
  g_signal_connect(em_window_files(self), "items-changed", G_CALLBACK(remember_files), NULL);
}

typedef struct {
  EmRecording *recording;
  char *origin;
} Saving;

static void free_saving(gpointer job) {
  g_autofree Saving *saving = job;
  em_recording_unref(saving->recording);
  g_free(saving->origin);
}

static gboolean write_copy(gpointer job, const char *path, EmProgress *progress, GError **error) {
  const Saving *saving = job;
  g_autoptr(GArray) flags = em_flags_load(saving->origin, FALSE, error);
  g_autoptr(EmOutput) output = flags ? em_output_open_named(path, error) : NULL;
  g_autoptr(GError) cause = NULL;
  if (output && !em_recording_copy(saving->recording, output->temporary, &cause))
    return em_fail(error, EM_ERROR_OUTPUT, _("Cannot write “%s”: %s."), path, cause->message);
  return output && em_output_commit(output, error) &&
         (!flags->len || em_flags_save(flags, path, FALSE, error));
}

static void ask_where_to_save(GtkWidget *widget, const char *action, GVariant *unused) {
  const EmSource *source = em_window_source(EM_WINDOW(widget));
  g_autofree char *name =
      g_strconcat(source->title, g_str_has_suffix(source->title, ".emberline") ? "" : ".emberline", NULL);
  em_prompt_for_output(widget, _("Save As"), name, "win.save-file", 0);
}

static void save_file(GtkWidget *widget, const char *action, GVariant *answer) {
  const EmSource *source = em_window_source(EM_WINDOW(widget));
  const char *path = NULL;
  g_variant_get(answer, "(x^&ay)", NULL, &path);
  if (!source || !source->document || em_refuse_input(widget, source->path, path))
    return;
  Saving *saving = g_new(Saving, 1);
  *saving =
      (Saving){em_recording_ref(em_document_digest(source->document)->recording), g_strdup(source->path)};
  em_window_make_file(EM_WINDOW(widget), path, (EmMaker){write_copy, saving, free_saving});
}

static void ask_what_to_merge(GtkWidget *widget, const char *action, GVariant *unused) {
  gtk_window_present(em_merge_dialog_new(EM_WINDOW(widget)));
}

static void ask_for_folder(GtkWidget *widget, const char *action, GVariant *unused) {
  em_prompt_for_folder(widget, _("Open Long Trace"), "win.open-file");
}

static gboolean on_drop(EmWindow *self, const GValue *value) {
  for (const GSList *files = g_value_get_boxed(value); files; files = files->next) {
    const char *path = g_file_peek_path(files->data);
    if (!path)
      em_say(GTK_WIDGET(self), _("Only files on this machine can be opened."));
    else if (em_is_sandboxed() && !g_file_test(path, G_FILE_TEST_EXISTS))
      em_say(GTK_WIDGET(self), _("The sandbox hides that file’s folder. Choose the file with Open instead."));
    else
      em_window_open_file(self, path);
  }
  return TRUE;
}

static void ask_for_files(GtkWidget *widget, const char *action, GVariant *unused) {
  em_prompt_for_inputs(widget, _("Open"), "win.open-file");
}

static void open_file(GtkWidget *widget, const char *action, GVariant *answer) {
  const char *path = NULL;
  g_variant_get(answer, "(x^&ay)", NULL, &path);
  em_window_open_file(EM_WINDOW(widget), path);
}

/* Without a path, the file that is chosen. */
static void close_named_file(GtkWidget *widget, const char *action, GVariant *path) {
  const EmSource *chosen = em_window_source(EM_WINDOW(widget));
  if (path || chosen)
    close_file(EM_WINDOW(widget), path ? g_variant_get_bytestring(path) : chosen->path);
}

void em_accept_dropped_files(EmWindow *window) {
  GtkDropTarget *drop = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
  g_signal_connect_swapped(drop, "drop", G_CALLBACK(on_drop), window);
  gtk_widget_add_controller(GTK_WIDGET(window), GTK_EVENT_CONTROLLER(drop));
}

void em_file_actions_install(GtkWidgetClass *window_class) {
  gtk_widget_class_install_action(window_class, "win.open", NULL, ask_for_files);
  gtk_widget_class_install_action(window_class, "win.open-file", "(xay)", open_file);
  gtk_widget_class_install_action(window_class, "win.open-folder", NULL, ask_for_folder);
  gtk_widget_class_install_action(window_class, "win.merge", NULL, ask_what_to_merge);
  gtk_widget_class_install_action(window_class, "win.save-as", NULL, ask_where_to_save);
  gtk_widget_class_install_action(window_class, "win.save-file", "(xay)", save_file);
  gtk_widget_class_add_binding_action(window_class, GDK_KEY_s, GDK_CONTROL_MASK, "win.save-as", NULL);
  gtk_widget_class_install_action(window_class, "win.close-file", "ay", close_named_file);
  gtk_widget_class_install_action(window_class, "win.cancel", NULL, close_named_file);
  gtk_widget_class_add_binding_action(window_class, GDK_KEY_o, GDK_CONTROL_MASK, "win.open", NULL);
}
