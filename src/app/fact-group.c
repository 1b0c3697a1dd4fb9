#include "app/fact-group.h"

GtkWidget *em_fact_group_new(const char *title, const GArray *facts, gboolean is_prose) {
  AdwPreferencesGroup *group =
      g_object_new(ADW_TYPE_PREFERENCES_GROUP, "title", title, "visible", facts->len > 0, NULL);
  for (guint i = 0; i < facts->len; i++) {
    const EmFact *fact = &g_array_index(facts, EmFact, i);
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 24);
    gtk_widget_add_css_class(row, "fact-row");
    gtk_box_append(GTK_BOX(row),
                   g_object_new(GTK_TYPE_LABEL, "label", fact->name, "xalign", 0.0, "yalign", 0.0,
                                "width-chars", 15, "css-classes", (const char *[]){"dim-label", NULL}, NULL));
    gtk_box_append(GTK_BOX(row),
                   g_object_new(GTK_TYPE_LABEL, "label", fact->value, "xalign", is_prose ? 0.0 : 1.0,
                                "hexpand", TRUE, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                "selectable", TRUE, "can-focus", FALSE, NULL));
    adw_preferences_group_add(
        group, g_object_new(ADW_TYPE_PREFERENCES_ROW, "child", row, "activatable", FALSE, NULL));
  }
  return GTK_WIDGET(group);
}
