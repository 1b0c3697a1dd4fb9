#include "app/export-dialog.h"

#include "app/document-view.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "widgets/canvas.h"
#include "widgets/table-view.h"

typedef struct {
  GtkWidget *subject;
  char *extension;
} Request;

static EmDocumentView *view_of(GtkWidget *subject) {
  return EM_DOCUMENT_VIEW(gtk_widget_get_ancestor(subject, EM_TYPE_DOCUMENT_VIEW));
}

static gboolean export(GtkWidget *subject, const char *path, GError **error) {
  if (em_path_is_same_file(path, em_document_view_path(view_of(subject))))
    return em_fail(error, EM_ERROR_USAGE, _("“%s” is the input; choose another name for the output."), path);
  return EM_IS_TABLE_VIEW(subject) ? em_table_view_export(EM_TABLE_VIEW(subject), path, error)
                                   : EM_CANVAS_GET_CLASS(subject)->export(EM_CANVAS(subject), path, error);
}

static void on_response(GtkFileChooserNative *chooser, int response, gpointer data) {
  g_autofree Request *request = data;
  g_autoptr(GtkWidget) subject = request->subject;
  g_autofree char *extension = request->extension;
  g_autoptr(GFile) file =
      response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(GTK_FILE_CHOOSER(chooser)) : NULL;
  g_object_unref(chooser);
  if (!file || !g_file_peek_path(file) || !gtk_widget_get_root(subject))
    return;
  /* The dialog has asked about replacing only the name as it was typed. */
  g_autofree char *completed = g_strconcat(g_file_peek_path(file), ".", extension, NULL);
  const char *path =
      strchr(em_text_basename(g_file_peek_path(file)), '.') || g_file_test(completed, G_FILE_TEST_EXISTS)
          ? g_file_peek_path(file)
          : completed;
  g_autoptr(GError) error = NULL;
  g_autofree char *name = g_filename_display_basename(path),
                  *done = g_strdup_printf(_("Exported “%s”"), name);
  g_autofree char *message = em_text_printable(export(subject, path, &error) ? done : error->message);
  gtk_widget_activate_action(subject, "win.say", "s", message);
}

void em_export_dialog_show(GtkWidget *subject, const char *extension) {
  EmDocumentView *view = view_of(subject);
  const EmTable *table = EM_IS_TABLE_VIEW(subject) ? em_table_view_table(EM_TABLE_VIEW(subject)) : NULL;
  GtkFileChooserNative *chooser =
      gtk_file_chooser_native_new(_("Export"), GTK_WINDOW(gtk_widget_get_root(subject)),
                                  GTK_FILE_CHOOSER_ACTION_SAVE, _("_Export"), NULL);
  g_autofree char *name = g_strdup_printf(
      "%s-%s.%s", em_document_title(em_document_view_document(view)),
      table ? table->spec->name : gtk_stack_get_visible_child_name(em_document_view_pages(view)), extension);
  Request *request = g_new(Request, 1);
  *request = (Request){g_object_ref(subject), g_strdup(extension)};
  gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), g_strdelimit(name, "/", '-'));
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect(chooser, "response", G_CALLBACK(on_response), request);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}
