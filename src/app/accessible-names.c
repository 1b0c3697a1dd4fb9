#include "app/accessible-names.h"

#include "widgets/parts.h"

static void name_by_text(GtkWidget *widget, const char *text) {
  if (!text)
    return;
  gtk_accessible_reset_relation(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
  gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, text, -1);
}

/* The name follows the label when that changes. */
static void name_by_content(GtkWidget *widget, GtkWidget *tooltip_owner) {
  GtkWidget *label = em_find_mapped(widget, GTK_TYPE_LABEL);
  if (!label) {
    name_by_text(widget, gtk_widget_get_tooltip_text(tooltip_owner));
    return;
  }
  gtk_accessible_reset_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL);
  gtk_accessible_update_relation(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_RELATION_LABELLED_BY, label, NULL,
                                 -1);
}

static gboolean on_map(GSignalInvocationHint *hint, guint count, const GValue *values, gpointer unused) {
  GtkWidget *widget = g_value_get_object(values), *parent = gtk_widget_get_parent(widget);
  if (GTK_IS_SEARCH_ENTRY(widget)) {
    g_autofree char *placeholder = NULL;
    g_object_get(widget, "placeholder-text", &placeholder, NULL);
    name_by_text(widget, placeholder);
  } else if (GTK_IS_BUTTON(widget) && (GTK_IS_MENU_BUTTON(parent) || GTK_IS_DROP_DOWN(parent))) {
    name_by_content(widget, parent);
    if (GTK_IS_MENU_BUTTON(parent))
      name_by_content(parent, parent);
    else
      name_by_text(parent, gtk_widget_get_tooltip_text(parent));
  } else if (GTK_IS_BUTTON(widget) && gtk_button_get_icon_name(GTK_BUTTON(widget))) {
    name_by_text(widget, gtk_widget_get_tooltip_text(widget));
  } else if (GTK_IS_EXPANDER(widget) ||
             (!GTK_IS_BUTTON(widget) &&
              gtk_accessible_get_accessible_role(GTK_ACCESSIBLE(widget)) == GTK_ACCESSIBLE_ROLE_TAB)) {
    name_by_content(widget, widget);
  }
  return TRUE;
}

void em_accessible_names_start(void) {
  GTypeClass *class = g_type_class_ref(GTK_TYPE_WIDGET);
  g_signal_add_emission_hook(g_signal_lookup("map", GTK_TYPE_WIDGET), 0, on_map, class, g_type_class_unref);
}
