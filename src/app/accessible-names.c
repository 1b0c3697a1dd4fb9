#include "app/accessible-names.h"

#include "base/error.h"
#include "widgets/parts.h"

#include <adwaita.h>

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

/* The title of the row, group or dialog of a form that it is in; or NULL. */
static const char *find_heading(GtkWidget *widget) {
  gboolean is_in_form = FALSE;
  for (; widget; widget = gtk_widget_get_parent(widget)) {
    const char *title =
        ADW_IS_PREFERENCES_ROW(widget)        ? adw_preferences_row_get_title(ADW_PREFERENCES_ROW(widget))
        : ADW_IS_PREFERENCES_GROUP(widget)    ? adw_preferences_group_get_title(ADW_PREFERENCES_GROUP(widget))
        : GTK_IS_WINDOW(widget) && is_in_form ? gtk_window_get_title(GTK_WINDOW(widget))
                                              : NULL;
    if (title && *title)
      return title;
    is_in_form |= ADW_IS_PREFERENCES_GROUP(widget);
  }
  return NULL;
}

static gboolean on_map(GSignalInvocationHint *hint, guint count, const GValue *values, gpointer unused) {
  GtkWidget *widget = g_value_get_object(values);
  /* A menu button that gets a new text gets a new label. */
  if (GTK_IS_LABEL(widget) && gtk_widget_get_ancestor(widget, GTK_TYPE_TOGGLE_BUTTON) &&
      gtk_widget_get_ancestor(widget, GTK_TYPE_MENU_BUTTON))
    widget = gtk_widget_get_ancestor(widget, GTK_TYPE_TOGGLE_BUTTON);
  GtkWidget *parent = gtk_widget_get_parent(widget);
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
  } else if (GTK_IS_TOGGLE_BUTTON(widget) && gtk_widget_get_ancestor(widget, GTK_TYPE_SHORTCUTS_WINDOW)) {
    name_by_text(widget, _("Search"));
  } else if (GTK_IS_BUTTON(widget) || GTK_IS_EXPANDER(widget) || GTK_IS_CHECK_BUTTON(widget) ||
             gtk_accessible_get_accessible_role(GTK_ACCESSIBLE(widget)) == GTK_ACCESSIBLE_ROLE_TAB) {
    name_by_content(widget, widget);
  } else if ((GTK_IS_LIST_BOX(widget) || GTK_IS_FLOW_BOX(widget) || GTK_IS_LIST_VIEW(widget) ||
              GTK_IS_SPIN_BUTTON(widget) || GTK_IS_SWITCH(widget)) &&
             find_heading(widget)) {
    name_by_text(widget, find_heading(widget));
  }
  return TRUE;
}

void em_accessible_names_start(void) {
  GTypeClass *class = g_type_class_ref(GTK_TYPE_WIDGET);
  g_signal_add_emission_hook(g_signal_lookup("map", GTK_TYPE_WIDGET), 0, on_map, class, g_type_class_unref);
}
