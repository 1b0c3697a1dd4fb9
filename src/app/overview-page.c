#include "app/export-dialog.h"
#include "app/pages.h"
#include "base/error.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"

#define TOP_ROWS 8
#define TALLEST_TABLE 560
#define WIDEST_PAGE 1400

/* A table that has the page to itself shows all its rows from the start. */
static guint count_tables(const EmRecording *recording) {
  guint count = 0;
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
    count += em_table_spec_is_available(*spec, recording);
  return count;
}

static void on_table_changed(EmTableView *view, GtkWidget *button) {
  guint count = 0;
  em_table_children(em_table_view_table(view), EM_NO_ROW, &count);
  g_autofree char *label = g_strdup_printf(_("Show All %s"), em_format_count(count).text);
  gtk_button_set_label(GTK_BUTTON(button), label);
  gtk_widget_set_visible(button, count > TOP_ROWS);
}

static void on_show_all(GtkToggleButton *button, EmTableView *view) {
  em_table_view_set_top(view, gtk_toggle_button_get_active(button) ? 0 : TOP_ROWS);
}

static void on_filter_changed(GtkEditable *entry, EmTableView *view) {
  em_table_view_set_filter(view, gtk_editable_get_text(entry));
}

static void on_export(GtkWidget *view) {
  em_export_dialog_show(view, "csv");
}

static void add_section(GtkBox *page, EmDocument *document, const EmTableSpec *spec, GtkWidget *filter) {
  GtkWidget *view = em_table_view_new(document, spec), *head = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6),
            *title = em_label_new(_(spec->title), "title-4");
  GtkWidget *all = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "has-frame", FALSE, "visible", FALSE, NULL);
  GtkWidget *export = em_icon_button_new("document-save-symbolic", _("Export as CSV"), NULL);
  em_table_view_set_top(EM_TABLE_VIEW(view), TOP_ROWS);
  em_table_view_fit_height(EM_TABLE_VIEW(view), TALLEST_TABLE);
  gtk_widget_add_css_class(view, "card");
  gtk_widget_set_overflow(view, GTK_OVERFLOW_HIDDEN);
  gtk_widget_set_margin_bottom(view, 12);
  gtk_widget_set_hexpand(title, TRUE);
  g_signal_connect_object(view, "table-changed", G_CALLBACK(on_table_changed), all, 0);
  g_signal_connect_object(all, "toggled", G_CALLBACK(on_show_all), view, 0);
  g_signal_connect_object(export, "clicked", G_CALLBACK(on_export), view, G_CONNECT_SWAPPED);
  g_signal_connect_object(filter, "search-changed", G_CALLBACK(on_filter_changed), view, 0);
  gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(all),
                               count_tables(em_document_digest(document)->recording) == 1);
  gtk_box_append(GTK_BOX(head), title);
  if (!gtk_widget_get_parent(filter))
    gtk_box_append(GTK_BOX(head), filter);
  gtk_box_append(GTK_BOX(head), all);
  gtk_box_append(GTK_BOX(head), export);
  gtk_box_append(page, head);
  gtk_box_append(page, view);
}

GtkWidget *em_overview_page_new(EmDocument *document, GtkWidget *lead) {
  GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
  g_autoptr(GtkWidget) filter = g_object_ref_sink(
      g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _("Filter all tables"), NULL));
  gtk_widget_add_css_class(page, "page");
  gtk_box_append(GTK_BOX(page), lead);
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
    if (em_table_spec_is_available(*spec, em_document_digest(document)->recording))
      add_section(GTK_BOX(page), document, *spec, filter);
  gtk_box_append(GTK_BOX(page),
                 em_label_new(_("Double-click a row to follow it on the other pages."), "dim-label"));
  return em_scrolled_page_new(page, WIDEST_PAGE);
}
