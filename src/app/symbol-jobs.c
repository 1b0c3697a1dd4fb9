#include "app/symbol-jobs.h"

#include "app/background.h"
#include "app/prompts.h"
#include "base/error.h"
#include "import/symbols.h"

#define SKIPPED_SHOWN 6

/* A source's jobs take turns, and an import cancels the download that it would wait for. */
typedef struct {
  GMutex turn;
  EmProgress download;
  gboolean has_downloaded;
} Queue;

typedef struct {
  GtkWidget *window;
  EmSource *source;
  Queue *queue;
  char **paths;     /* NULL for a download. */
  EmDigest *digest; /* For a download. */
  EmSymbolsOutcome outcome;
  GError *error;
} Job;

static Queue *queue_of(EmSource *source) {
  if (!g_object_get_data(G_OBJECT(source), "symbol-queue"))
    g_object_set_data_full(G_OBJECT(source), "symbol-queue", g_new0(Queue, 1), g_free);
  return g_object_get_data(G_OBJECT(source), "symbol-queue");
}

static Job *make_job(GtkWidget *window, EmSource *source) {
  Job *job = g_new(Job, 1);
  *job = (Job){g_object_ref(window), g_object_ref(source), queue_of(source)};
  return job;
}

static void free_job(Job *job) {
  g_object_unref(job->window);
  g_object_unref(job->source);
  g_strfreev(job->paths);
  g_clear_pointer(&job->digest, em_digest_unref);
  em_symbols_outcome_clear(&job->outcome);
  g_clear_error(&job->error);
  g_free(job);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, free_job)

static void work(gpointer data) {
  Job *job = data;
  g_mutex_lock(&job->queue->turn);
  if (job->paths)
    em_symbols_import(job->source->path, (const char *const *)job->paths, NULL, &job->outcome, &job->error);
  else if (em_symbols_can_download(job->digest->recording))
    em_symbols_download(job->source->path, &job->queue->download, &job->outcome, &job->error);
  g_mutex_unlock(&job->queue->turn);
}

static void show_skipped(GtkWidget *window, const char *heading, char **skipped) {
  g_autoptr(GString) body = g_string_new(NULL);
  for (guint i = 0; skipped[i] && i <= SKIPPED_SHOWN; i++)
    g_string_append_printf(body, "%s%s", i ? "\n" : "", i < SKIPPED_SHOWN ? skipped[i] : "…");
  GtkWidget *dialog = adw_message_dialog_new(GTK_WINDOW(window), heading, body->str);
  adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", _("_Close"));
  gtk_window_present(GTK_WINDOW(dialog));
}

static void on_done(gpointer data) {
  g_autoptr(Job) job = data;
  const guint count = job->outcome.libraries;
  g_autofree char *gain =
      count ? g_strdup_printf(ngettext("%u library gained symbols", "%u libraries gained symbols", count),
                              count)
            : g_strdup(_("No library gained symbols"));
  if (job->paths) {
    em_document_add_work(job->source->document, -1);
    g_application_release(g_application_get_default());
  }
  if (!gtk_widget_get_visible(job->window) || g_error_matches(job->error, EM_ERROR, EM_ERROR_CANCELLED))
    return;
  if (count)
    em_source_reload(job->source);
  if (job->error)
    em_say(job->window, job->error->message);
  else if (job->paths && job->outcome.skipped && *job->outcome.skipped)
    show_skipped(job->window, gain, job->outcome.skipped);
  else if (job->paths || count)
    em_say(job->window, gain);
}

void em_download_symbols(GtkWidget *window, EmSource *source) {
  Queue *queue = queue_of(source);
  if (queue->has_downloaded || em_document_digest(source->document)->is_growing)
    return;
  Job *job = make_job(window, source);
  job->digest = em_digest_ref(em_document_digest(source->document));
  queue->has_downloaded = TRUE;
  em_in_background(work, on_done, job);
}

static void on_paths_chosen(GtkFileChooser *chooser, int response, gpointer data) {
  g_autoptr(Job) job = data;
  g_autoptr(GListModel) files = gtk_file_chooser_get_files(chooser);
  g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
  for (guint i = 0; response == GTK_RESPONSE_ACCEPT && i < g_list_model_get_n_items(files); i++) {
    g_autoptr(GFile) file = g_list_model_get_item(files, i);
    if (g_file_peek_path(file))
      g_strv_builder_add(paths, g_file_peek_path(file));
  }
  g_object_unref(chooser);
  job->paths = g_strv_builder_end(paths);
  if (!*job->paths)
    return;
  em_progress_cancel(&job->queue->download);
  em_document_add_work(job->source->document, 1);
  g_application_hold(g_application_get_default());
  em_in_background(work, on_done, g_steal_pointer(&job));
}

/* No file dialog of GTK takes both files and folders. */
static void on_kind_chosen(GtkWindow *dialog, const char *response, EmSource *source) {
  GtkWindow *window = gtk_window_get_transient_for(dialog);
  if (g_str_equal(response, "close"))
    return;
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
      _("Import Symbols"), window,
      g_str_equal(response, "folder") ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER : GTK_FILE_CHOOSER_ACTION_OPEN,
      NULL, NULL);
  gtk_file_chooser_set_select_multiple(GTK_FILE_CHOOSER(chooser), g_str_equal(response, "files"));
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect(chooser, "response", G_CALLBACK(on_paths_chosen), make_job(GTK_WIDGET(window), source));
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

void em_ask_for_symbols(GtkWidget *window, EmSource *source) {
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
      GTK_WINDOW(window), _("Import Symbols"),
      _("Choose programs, libraries or debug files, or a folder to search for them. The recording keeps the names and lines that it gains.")));
  adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "folder", _("F_older…"), "files",
                                   _("_Files…"), NULL);
  adw_message_dialog_set_default_response(dialog, "files");
  g_signal_connect_object(dialog, "response", G_CALLBACK(on_kind_chosen), source, 0);
  gtk_window_present(GTK_WINDOW(dialog));
}
