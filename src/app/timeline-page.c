/* The lanes, with the details of what is selected below them. */
#include "app/details/details.h"
#include "app/document-view.h"
#include "app/pages.h"
#include "app/state.h"

static void on_realize(GtkWidget *timeline) {
  GtkWidget *view = gtk_widget_get_ancestor(timeline, EM_TYPE_DOCUMENT_VIEW);
  if (view)
    em_timeline_keep_flags(EM_TIMELINE(timeline), em_document_view_path(EM_DOCUMENT_VIEW(view)));
}

/* After a click on a row, the letters that a tab has no use for still zoom, pan and measure. */
static gboolean forward_key(GtkEventControllerKey *controller, guint key, guint code,
                            GdkModifierType modifiers, GtkWidget *timeline) {
  const guint letter = gdk_keyval_to_lower(key);
  return letter >= GDK_KEY_a && letter <= GDK_KEY_z && gtk_event_controller_key_forward(controller, timeline);
}

GtkWidget *em_timeline_page_new(EmDocument *document) {
  EmTimeline *timeline = EM_TIMELINE(em_timeline_new(document));
  GtkPaned *paned =
      g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child",
                   em_timeline_with_tools(timeline), "end-child", em_details_new(document, timeline), NULL);
  GtkEventController *keys = gtk_event_controller_key_new();
  g_signal_connect_object(keys, "key-pressed", G_CALLBACK(forward_key), timeline, 0);
  gtk_widget_add_controller(gtk_paned_get_end_child(paned), keys);
  g_signal_connect(timeline, "realize", G_CALLBACK(on_realize), NULL);
  em_state_keep_end_pane(paned, "details-height", 200);
  return GTK_WIDGET(paned);
}
