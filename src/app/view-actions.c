#include "app/actions.h"
#include "app/export-dialog.h"
#include "app/live/live-page.h"
#include "app/prompts.h"
#include "app/symbol-jobs.h"
#include "widgets/parts.h"

static void import_symbols(GtkWidget *widget, const char *action, GVariant *unused) {
  em_ask_for_symbols(widget, em_window_source(EM_WINDOW(widget)));
}

static void export(GtkWidget *widget, const char *action, GVariant *target) {
  EmDocumentView *view = em_window_view(EM_WINDOW(widget));
  if (!view)
    return;
  GtkWidget *picture = em_document_view_picture(view), *table = em_document_view_table(view);
  const char *extension = target ? g_variant_get_string(target, NULL) : picture ? "svg" : "csv";
  GtkWidget *subject = g_str_equal(extension, "csv") ? table : picture;
  if (subject)
    em_export_dialog_show(subject, extension);
}

static void export_report(GtkWidget *widget, const char *action, GVariant *unused) {
  if (em_window_view(EM_WINDOW(widget)))
    em_export_dialog_show(GTK_WIDGET(em_window_view(EM_WINDOW(widget))), "html");
}

static void export_trace(GtkWidget *widget, const char *action, GVariant *unused) {
  if (em_window_view(EM_WINDOW(widget)))
    em_export_dialog_show(GTK_WIDGET(em_window_view(EM_WINDOW(widget))), "json");
}

void em_enable_exports(EmWindow *self) {
  EmDocumentView *view = em_window_view(self);
  gtk_widget_action_set_enabled(
      GTK_WIDGET(self), "win.export-trace",
      view && em_recording_has_time(em_document_digest(em_document_view_document(view))->recording));
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "win.export-picture",
                                view && em_document_view_picture(view));
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "win.export-table", view && em_document_view_table(view));
}

static void focus_search(GtkWidget *widget, const char *action, GVariant *unused) {
  EmDocumentView *view = em_window_view(EM_WINDOW(widget));
  GtkWidget *entry = em_find_mapped(view ? GTK_WIDGET(view) : em_find_mapped(widget, EM_TYPE_LIVE_PAGE),
                                    GTK_TYPE_SEARCH_ENTRY);
  if (entry)
    gtk_widget_grab_focus(entry);
}

static void say_text(GtkWidget *widget, const char *action, GVariant *text) {
  em_say(widget, g_variant_get_string(text, NULL));
}

void em_view_actions_install(GtkWidgetClass *window_class) {
  gtk_widget_class_install_action(window_class, "win.import-symbols", NULL, import_symbols);
  gtk_widget_class_install_action(window_class, "win.export", NULL, export);
  gtk_widget_class_install_action(window_class, "win.export-picture", "s", export);
  gtk_widget_class_install_action(window_class, "win.export-table", "s", export);
  gtk_widget_class_install_action(window_class, "win.export-report", NULL, export_report);
  gtk_widget_class_install_action(window_class, "win.export-trace", NULL, export_trace);
  gtk_widget_class_install_action(window_class, "win.search", NULL, focus_search);
  gtk_widget_class_install_action(window_class, "win.say", "s", say_text);
  gtk_widget_class_add_binding_action(window_class, GDK_KEY_e, GDK_CONTROL_MASK, "win.export", NULL);
  gtk_widget_class_add_binding_action(window_class, GDK_KEY_f, GDK_CONTROL_MASK, "win.search", NULL);
}
