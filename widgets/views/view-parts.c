#include "widgets/views/view-parts.h"

#include "base/error.h"
#include "base/text.h"

#define STATE "em-view-state"
#define UPDATER "em-view-updater"
#define MENU "em-view-menu"

GtkWidget *em_profile_view_new(GtkWidget *child, gpointer state, GDestroyNotify free_state,
                               EmDocument *document, const EmUpdaterClass *updates,
                               const EmStackOptions *options) {
  GtkWidget *view = g_object_new(ADW_TYPE_BIN, "child", child, "hexpand", TRUE, "vexpand", TRUE, NULL);
  gtk_widget_add_css_class(view, "view");
  g_object_set_data_full(G_OBJECT(view), STATE, state, free_state);
  g_object_set_data(G_OBJECT(view), UPDATER, em_updater_attach(view, document, updates, NULL, options));
  return view;
}

gpointer em_profile_view_state(GtkWidget *view) {
  return g_object_get_data(G_OBJECT(view), STATE);
}

void em_profile_view_invalidate(GtkWidget *view) {
  em_updater_invalidate(g_object_get_data(G_OBJECT(view), UPDATER));
}

GtkWidget *em_view_split_new(GtkWidget *start, GtkWidget *end, int end_width) {
  gtk_widget_set_size_request(start, 2 * end_width, -1);
  gtk_widget_set_size_request(end, end_width, -1);
  return g_object_new(GTK_TYPE_PANED, "start-child", start, "end-child", end, "shrink-start-child", FALSE,
                      "shrink-end-child", FALSE, NULL);
}

GtkWidget *em_view_bar_new(void) {
  return g_object_new(GTK_TYPE_BOX, "spacing", 6, "margin-start", 8, "margin-end", 6, "margin-top", 3,
                      "margin-bottom", 3, NULL);
}

GtkWidget *em_view_with_note(GtkWidget *table, GtkWidget **label) {
  GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child", table, "vexpand", TRUE, NULL);
  *label = g_object_new(GTK_TYPE_LABEL, "label", _("No samples in the selection"), "visible", FALSE, "wrap",
                        TRUE, "justify", GTK_JUSTIFY_CENTER, "margin-top", 24, "can-target", FALSE, NULL);
  gtk_widget_add_css_class(*label, "dim-label");
  gtk_overlay_add_overlay(GTK_OVERLAY(overlay), *label);
  return overlay;
}

static gboolean tell_text(GtkInscription *cell, int x, int y, gboolean by_key, GtkTooltip *tooltip) {
  const char *text = gtk_inscription_get_text(cell);
  gtk_tooltip_set_text(tooltip, text);
  return text && g_utf8_strlen(text, -1) > gtk_inscription_get_min_chars(cell);
}

GtkWidget *em_view_text_new(guint characters) {
  GtkWidget *text =
      g_object_new(GTK_TYPE_INSCRIPTION, "hexpand", TRUE, "min-chars", characters, "nat-chars", characters,
                   "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, "has-tooltip", TRUE, NULL);
  g_signal_connect(text, "query-tooltip", G_CALLBACK(tell_text), NULL);
  return text;
}

void em_view_set_cells(EmTableView *table, guint column, GCallback set_up, EmShowRow show, gpointer data) {
  g_autoptr(GtkListItemFactory) factory = gtk_signal_list_item_factory_new();
  g_signal_connect(factory, "setup", set_up, data);
  em_row_factory_follow(factory, show, data);
  gtk_column_view_column_set_factory(em_table_view_column(table, column), factory);
}

static void set_up_text(GtkListItemFactory *factory, GtkListItem *item, const EmColumnLook *look) {
  GtkWidget *text = em_view_text_new(look->characters);
  gtk_widget_add_css_class(text, "numeric");
  if (look->expands)
    gtk_inscription_set_min_chars(GTK_INSCRIPTION(text), look->characters * 2 / 3);
  if (look->keeps_end)
    gtk_inscription_set_text_overflow(GTK_INSCRIPTION(text), GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_MIDDLE);
  gtk_list_item_set_child(item, text);
}

static void show_text(GtkWidget *cell, const EmRowItem *item, gpointer data) {
  const EmColumnLook *look = data;
  g_autofree char *text =
      (look->text ? look->text : em_table_format)(item->table, item->shown.row, look->column);
  gtk_inscription_set_xalign(GTK_INSCRIPTION(cell),
                             em_column_is_text(&item->table->spec->columns[look->column]) ? 0 : 1);
  gtk_inscription_set_text(GTK_INSCRIPTION(cell), text);
}

void em_view_set_looks(EmTableView *table, const EmColumnLook *looks, guint count) {
  for (const EmColumnLook *look = looks; look < looks + count; look++) {
    GtkColumnViewColumn *column = em_table_view_column(table, look->column);
    em_view_set_cells(table, look->column, G_CALLBACK(set_up_text), show_text, (gpointer)look);
    gtk_column_view_column_set_visible(column, look->characters > 0);
    gtk_column_view_column_set_expand(column, look->expands);
  }
}

static GVariant *flame_target(const char *title, const EmStackScope *scope) {
  g_autofree char *printable = em_text_printable(title);
  return g_variant_new(EM_SCOPE_VARIANT, printable, scope->upid, scope->utid, scope->library, scope->function,
                       scope->is_own);
}

static GVariant *source_target(const char *symbol, const char *library) {
  return g_variant_new("(ss)", symbol, library ? library : "");
}

/* An action's parameter has to be UTF-8, which a recording's names need not be. */
static gboolean can_name(GtkWidget *from, const char *symbol, const char *library) {
  if (g_utf8_validate(symbol ? symbol : "", -1, NULL) && g_utf8_validate(library ? library : "", -1, NULL))
    return TRUE;
  gtk_widget_activate_action(from, "win.say", "s",
                             _("This name is not valid UTF-8, so it cannot be opened in another view."));
  return FALSE;
}

void em_view_show_flame(GtkWidget *from, const char *title, const EmStackScope *scope) {
  if (!can_name(from, scope->function, scope->library))
    return;
  g_autoptr(GVariant) target = g_variant_ref_sink(flame_target(title, scope));
  gtk_widget_activate_action_variant(from, "profile.show-flame", target);
}

void em_view_show_source(GtkWidget *from, const char *symbol, const char *library) {
  if (!symbol || !can_name(from, symbol, library))
    return;
  g_autoptr(GVariant) target = g_variant_ref_sink(source_target(symbol, library));
  gtk_widget_activate_action_variant(from, "profile.show-source", target);
}

static void add_item(GMenu *menu, const char *label, const char *action, GVariant *target) {
  g_autoptr(GMenuItem) item = g_menu_item_new(label, NULL);
  g_menu_item_set_action_and_target_value(item, action, target);
  g_menu_append_item(menu, item);
}

void em_view_offer_function(GtkWidget *table, double x, double y, const char *symbol, const char *library) {
  if (!symbol || !can_name(table, symbol, library))
    return;
  g_autoptr(GMenu) menu = g_menu_new();
  const EmStackScope scope = {.library = (char *)(library ? library : ""), .function = (char *)symbol};
  g_autofree char *title = g_strdup_printf(_("%s: %s"), _("Function"), symbol);
  add_item(menu, _("Show _Source"), "profile.show-source", source_target(symbol, library));
  add_item(menu, _("Show _Flame Graph"), "profile.show-flame", flame_target(title, &scope));
  GtkWidget *popover = g_object_get_data(G_OBJECT(table), MENU);
  if (!popover) {
    popover = g_object_new(GTK_TYPE_POPOVER_MENU, "has-arrow", FALSE, "halign", GTK_ALIGN_START, NULL);
    gtk_widget_set_parent(popover, table);
    g_object_set_data(G_OBJECT(table), MENU, popover);
    g_signal_connect_object(table, "destroy", G_CALLBACK(gtk_widget_unparent), popover, G_CONNECT_SWAPPED);
  }
  gtk_popover_menu_set_menu_model(GTK_POPOVER_MENU(popover), G_MENU_MODEL(menu));
  gtk_popover_set_pointing_to(GTK_POPOVER(popover), &(GdkRectangle){(int)x, (int)y, 1, 1});
  gtk_popover_popup(GTK_POPOVER(popover));
}
