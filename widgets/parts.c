#include "widgets/parts.h"

#include "base/error.h"
#include "base/text.h"

#include <adwaita.h>

GtkWidget *em_label_new(const char *text, const char *css_class) {
  g_autofree char *printable = em_text_printable(text);
  GtkWidget *label =
      g_object_new(GTK_TYPE_LABEL, "label", printable, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  if (css_class)
    gtk_widget_add_css_class(label, css_class);
  return label;
}

GtkWidget *em_chip_new(const char *text, const char *action, guint target) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4), *label = em_label_new(text, "numeric");
  gtk_label_set_max_width_chars(GTK_LABEL(label), 40);
  gtk_box_append(GTK_BOX(box), label);
  gtk_box_append(GTK_BOX(box), gtk_image_new_from_icon_name("window-close-symbolic"));
  GtkWidget *chip =
      g_object_new(GTK_TYPE_BUTTON, "child", box, "valign", GTK_ALIGN_CENTER, "tooltip-text", _("Remove"),
                   "action-target", g_variant_new_uint32(target), "action-name", action, NULL);
  gtk_widget_add_css_class(chip, "chip");
  return chip;
}

GtkWidget *em_icon_button_new(const char *icon, const char *tooltip, const char *action) {
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", tooltip, "has-frame",
                                   FALSE, "valign", GTK_ALIGN_CENTER, NULL);
  if (action)
    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), action);
  return button;
}

GtkWidget *em_scrolled_page_new(GtkWidget *child, int width) {
  GtkWidget *clamp = g_object_new(ADW_TYPE_CLAMP, "child", child, "maximum-size", width,
                                  "tightening-threshold", width, NULL);
  GtkWidget *viewport = g_object_new(GTK_TYPE_VIEWPORT, "child", clamp, "vscroll-policy", GTK_SCROLL_NATURAL,
                                     "scroll-to-focus", FALSE, NULL);
  return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", viewport, "hscrollbar-policy", GTK_POLICY_NEVER,
                      "vexpand", TRUE, NULL);
}

void em_box_clear(GtkBox *box) {
  for (GtkWidget *child; (child = gtk_widget_get_first_child(GTK_WIDGET(box)));)
    gtk_box_remove(box, child);
}

GtkWidget *em_find_mapped(GtkWidget *root, GType type) {
  for (GtkWidget *widget = root; widget;) {
    const gboolean is_mapped = gtk_widget_get_mapped(widget);
    if (is_mapped && G_TYPE_CHECK_INSTANCE_TYPE(widget, type))
      return widget;
    GtkWidget *next = is_mapped ? gtk_widget_get_first_child(widget) : NULL;
    for (; !next && widget != root; widget = gtk_widget_get_parent(widget))
      next = gtk_widget_get_next_sibling(widget);
    widget = next;
  }
  return NULL;
}
