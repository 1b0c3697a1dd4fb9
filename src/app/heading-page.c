#include "app/heading-page.h"

#include "widgets/parts.h"

GtkWidget *em_heading_page_new(const char *title, const char *text) {
  GtkWidget *page = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 18,
                                 "margin-top", 12, "css-classes", (const char *[]){"page", NULL}, NULL);
  GtkWidget *head = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), *label = em_label_new(title, "title-2");
  gtk_widget_set_hexpand(label, TRUE);
  gtk_box_append(GTK_BOX(head), label);
  gtk_box_append(GTK_BOX(page), head);
  if (text)
    gtk_box_append(GTK_BOX(page),
                   g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                                PANGO_WRAP_WORD_CHAR, "selectable", TRUE, "can-focus", FALSE, NULL));
  return page;
}

void em_heading_page_add_button(GtkWidget *page, const char *label, const char *action, GVariant *target) {
  gtk_box_append(GTK_BOX(gtk_widget_get_first_child(page)),
                 g_object_new(GTK_TYPE_BUTTON, "label", label, "use-underline", TRUE, "action-target", target,
                              "action-name", action, NULL));
}
