#include "app/export-dialog.h"

#include "app/document-view.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/sandbox.h"
#include "base/text.h"
#include "widgets/canvas.h"
#include "widgets/table-view.h"

#define ANONYMOUS "anonymous"

typedef struct {
  GtkWidget *subject;
  char *extension;
} Request;

static EmDocumentView *view_of(GtkWidget *subject) {
  return EM_DOCUMENT_VIEW(gtk_widget_get_ancestor(subject, EM_TYPE_DOCUMENT_VIEW));
}

typedef struct {
  EmExportJob *job;
  char *path;
} Writing;

static void free_writing(gpointer data) {
  g_autofree Writing *writing = data;
  em_export_job_free(writing->job);
  g_free(writing->path);
}

static void write_file(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  const Writing *writing = data;
  GError *error = NULL;
  if (em_export_job_run(writing->job, writing->path, &error))
    g_task_return_boolean(task, TRUE);
  else
    g_task_return_error(task, error);
}

static void say(GtkWidget *subject, const char *text) {
  g_autofree char *printable = em_text_printable(text);
  gtk_widget_activate_action(subject, "win.say", "s", printable);
}

static void on_written(GObject *source, GAsyncResult *result, gpointer data) {
  g_autoptr(EmDocumentView) view = data;
  const Writing *writing = g_task_get_task_data(G_TASK(result));
  g_autoptr(GError) error = NULL;
  const char *caveat = em_export_job_caveat(writing->job);
  g_autofree char *name = g_filename_display_basename(writing->path),
                  *done = caveat ? g_strdup_printf(_("Exported “%s”. %s"), name, caveat)
                                 : g_strdup_printf(_("Exported “%s”"), name);
  const char *outcome = g_task_propagate_boolean(G_TASK(result), &error) ? done : error->message;
  GtkWindow *window = gtk_application_get_active_window(GTK_APPLICATION(g_application_get_default()));
  if (window)
    say(GTK_WIDGET(window), outcome);
  em_document_add_work(em_document_view_document(view), -1);
  g_application_release(g_application_get_default());
}

/* NULL while the subject has nothing to show. */
static EmExportJob *make_job(GtkWidget *subject, const char *extension, gboolean is_anonymous) {
  EmDocument *document = em_document_view_document(view_of(subject));
  if (g_str_equal(extension, "json"))
    return em_export_job_for_trace(em_document_digest(document), em_document_selection(document));
  if (EM_IS_DOCUMENT_VIEW(subject))
    return em_export_job_for_report(em_document_digest(document), em_document_selection(document),
                                    em_document_title(document), is_anonymous);
  return EM_IS_TABLE_VIEW(subject) ? em_table_view_export(EM_TABLE_VIEW(subject))
                                   : EM_CANVAS_GET_CLASS(subject)->export(EM_CANVAS(subject));
}

/* The application is held, so that closing the window does not leave half a file. */
static void export(GtkWidget *subject, const char *path, const char *extension, gboolean is_anonymous) {
  EmDocumentView *view = view_of(subject);
  if (em_path_is_same_file(path, em_document_view_path(view))) {
    g_autofree char *refusal =
        g_strdup_printf(_("“%s” is the input; choose another name for the output."), path);
    say(subject, refusal);
    return;
  }
  EmExportJob *job = make_job(subject, extension, is_anonymous);
  if (!job) {
    say(subject, _("The view is not ready yet."));
    return;
  }
  Writing *writing = g_new(Writing, 1);
  *writing = (Writing){job, g_strdup(path)};
  g_autoptr(GTask) task = g_task_new(NULL, NULL, on_written, g_object_ref(view));
  g_application_hold(g_application_get_default());
  em_document_add_work(em_document_view_document(view), 1);
  g_task_set_task_data(task, writing, free_writing);
  g_task_run_in_thread(task, write_file);
}

/* The dialog has asked about replacing only the name as it was typed, and a portal grants only that name. */
static char *complete_name(const char *typed, const char *extension) {
  g_autofree char *completed = g_strconcat(typed, ".", extension, NULL);
  return strchr(em_text_basename(typed), '.') || em_path_is_lent(typed) ||
                 g_file_test(completed, G_FILE_TEST_EXISTS)
             ? g_strdup(typed)
             : g_steal_pointer(&completed);
}

static void on_response(GtkFileChooserNative *chooser, int response, gpointer data) {
  g_autofree Request *request = data;
  g_autoptr(GtkWidget) subject = request->subject;
  g_autofree char *extension = request->extension;
  g_autoptr(GFile) file =
      response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(GTK_FILE_CHOOSER(chooser)) : NULL;
  const gboolean is_anonymous =
      g_str_equal(extension, "html") &&
      g_strcmp0(gtk_file_chooser_get_choice(GTK_FILE_CHOOSER(chooser), ANONYMOUS), "true") == 0;
  g_object_unref(chooser);
  if (!file || !g_file_peek_path(file) || !gtk_widget_get_root(subject))
    return;
  g_autofree char *path = complete_name(g_file_peek_path(file), extension);
  export(subject, path, extension, is_anonymous);
}

void em_export_dialog_show(GtkWidget *subject, const char *extension) {
  EmDocumentView *view = view_of(subject);
  const EmTable *table = EM_IS_TABLE_VIEW(subject) ? em_table_view_table(EM_TABLE_VIEW(subject)) : NULL;
  GtkFileChooserNative *chooser =
      gtk_file_chooser_native_new(_("Export"), GTK_WINDOW(gtk_widget_get_root(subject)),
                                  GTK_FILE_CHOOSER_ACTION_SAVE, _("_Export"), NULL);
  const gboolean is_report = g_str_equal(extension, "html");
  g_autofree char *name =
      g_strdup_printf("%s-%s.%s", em_document_title(em_document_view_document(view)),
                      is_report                      ? "report"
                      : EM_IS_DOCUMENT_VIEW(subject) ? "trace"
                      : table                        ? table->spec->name
                              : gtk_stack_get_visible_child_name(em_document_view_pages(view)),
                      extension);
  if (is_report)
    gtk_file_chooser_add_choice(GTK_FILE_CHOOSER(chooser), ANONYMOUS,
                                _("Leave out command lines and host names"), NULL, NULL);
  Request *request = g_new(Request, 1);
  *request = (Request){g_object_ref(subject), g_strdup(extension)};
  gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), g_strdelimit(name, "/", '-'));
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect(chooser, "response", G_CALLBACK(on_response), request);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}
