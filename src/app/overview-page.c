#include "analysis/library-table.h"
#include "app/export-dialog.h"
#include "app/findings/view.h"
#include "app/pages.h"
#include "base/error.h"
#include "base/text.h"
#include "store/snapshot.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"

#define KEY "em-section"
#define TOP_ROWS 8
#define TALLEST_TABLE 560
#define WIDEST_PAGE 1400

/* A table that has the page to itself shows all its rows from the start. */
static guint count_tables(const EmDigest *digest) {
  guint count = 0;
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++)
    count += em_digest_offers(digest, *spec);
  return count;
}

typedef struct {
  EmDocument *document;
  const EmTableSpec *spec;
  GtkWidget *filter, *findings, *head, *all, *export, *description, *view;
} Section;

static Section *section_of(gpointer box) {
  return g_object_get_data(box, KEY);
}

/* Those of text and ids that no row fills, and those that Profile spells out. Unknown figures stay, as
 * dashes. */
static void hide_columns(EmTableView *view) {
  const EmTable *table = em_table_view_table(view);
  const guint end = table->spec == &em_table_libraries ? EM_LIBRARY_FIX : table->spec->column_count;
  for (guint column = 1; column < table->spec->column_count; column++)
    if (table->spec->columns[column].type <= EM_COLUMN_ID)
      gtk_column_view_column_set_visible(em_table_view_column(view, column),
                                         column < end && !em_table_is_blank(table, column));
}

/* An empty table gives way to its description. Only its child is hidden, since it updates while on the
 * screen. */
static void on_table_changed(GtkWidget *box) {
  const Section *section = section_of(box);
  const EmTable *table = em_table_view_table(EM_TABLE_VIEW(section->view));
  guint count = 0;
  em_table_children(table, EM_NO_ROW, &count);
  g_autofree char *label = g_strdup_printf(_("Show All %s"), em_format_count(count).text),
                  *description = table->spec->describe ? table->spec->describe(table->recording) : NULL,
                  *printable = em_text_printable(description ? description : "");
  hide_columns(EM_TABLE_VIEW(section->view));
  const gboolean shows_table = count > 0 || !description;
  gtk_button_set_label(GTK_BUTTON(section->all), label);
  gtk_widget_set_visible(section->all, count > TOP_ROWS);
  gtk_label_set_text(GTK_LABEL(section->description), printable);
  gtk_widget_set_visible(section->description, description != NULL);
  gtk_widget_set_visible(adw_bin_get_child(ADW_BIN(section->view)), shows_table);
  gtk_widget_set_opacity(section->view, shows_table);
  gtk_widget_set_visible(section->export, shows_table);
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

static void fill_section(GtkBox *box, Section *section) {
  GtkWidget *view = em_table_view_new(section->document, section->spec),
            *title = em_label_new(_(section->spec->title), "title-4");
  section->view = view;
  em_findings_view_add_table(EM_FINDINGS_VIEW(section->findings), EM_TABLE_VIEW(view), section->spec);
  section->head = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  section->all = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "has-frame", FALSE, "visible", FALSE, NULL);
  section->export = em_icon_button_new("document-save-symbolic", _("Export as CSV"), NULL);
  section->description = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                                      PANGO_WRAP_WORD_CHAR, "visible", FALSE, NULL);
  em_table_view_set_top(EM_TABLE_VIEW(view), TOP_ROWS);
  em_table_view_set_filter(EM_TABLE_VIEW(view), gtk_editable_get_text(GTK_EDITABLE(section->filter)));
  em_table_view_fit_height(EM_TABLE_VIEW(view), TALLEST_TABLE);
  gtk_widget_add_css_class(section->description, "dim-label");
  gtk_widget_add_css_class(view, "card");
  gtk_widget_set_overflow(view, GTK_OVERFLOW_HIDDEN);
  gtk_widget_set_margin_bottom(view, 12);
  gtk_widget_set_hexpand(title, TRUE);
  g_signal_connect_object(view, "table-changed", G_CALLBACK(on_table_changed), box, G_CONNECT_SWAPPED);
  g_signal_connect_object(section->all, "toggled", G_CALLBACK(on_show_all), view, 0);
  g_signal_connect_object(section->export, "clicked", G_CALLBACK(on_export), view, G_CONNECT_SWAPPED);
  g_signal_connect_object(section->filter, "search-changed", G_CALLBACK(on_filter_changed), view, 0);
  const EmDigest *digest = em_document_digest(section->document);
  gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(section->all),
                               !digest->is_growing && count_tables(digest) == 1);
  gtk_box_append(GTK_BOX(section->head), title);
  gtk_box_append(GTK_BOX(section->head), section->all);
  gtk_box_append(GTK_BOX(section->head), section->export);
  gtk_box_append(box, section->head);
  gtk_box_append(box, section->description);
  gtk_box_append(box, view);
  gtk_widget_show(GTK_WIDGET(box));
}

/* Fills the sections that have gained their first data. The filter goes beside the first title. */
static void follow_digest(GtkWidget *sections) {
  gboolean is_first = TRUE;
  for (GtkWidget *box = gtk_widget_get_first_child(sections); box; box = gtk_widget_get_next_sibling(box)) {
    Section *section = section_of(box);
    gtk_widget_set_visible(section->findings,
                           !em_catalog_is_snapshot(em_document_digest(section->document)->catalog));
    if (!section->view && em_digest_offers(em_document_digest(section->document), section->spec))
      fill_section(GTK_BOX(box), section);
    GtkWidget *holder = gtk_widget_get_parent(section->filter);
    if (section->view && is_first && holder != section->head) {
      if (holder)
        gtk_box_remove(GTK_BOX(holder), section->filter);
      gtk_box_insert_child_after(GTK_BOX(section->head), section->filter,
                                 gtk_widget_get_first_child(section->head));
    }
    is_first &= !section->view;
  }
  gtk_widget_set_visible(gtk_widget_get_next_sibling(sections), !is_first);
}

GtkWidget *em_overview_page_new(EmDocument *document, GtkWidget *lead) {
  GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6),
            *sections = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6), *findings = em_findings_view_new(document);
  GtkWidget *filter = g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _("Filter all tables"), NULL);
  g_object_set_data_full(G_OBJECT(sections), "em-filter", g_object_ref_sink(filter), g_object_unref);
  for (const EmTableSpec *const *spec = em_table_specs; *spec; spec++) {
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 6,
                                  "visible", FALSE, NULL);
    const Section section = {document, *spec, filter, findings};
    g_object_set_data_full(G_OBJECT(box), KEY, g_memdup2(&section, sizeof section), g_free);
    gtk_box_append(GTK_BOX(sections), box);
  }
  gtk_widget_add_css_class(page, "page");
  gtk_box_append(GTK_BOX(page), lead);
  gtk_box_append(GTK_BOX(page), findings);
  gtk_box_append(GTK_BOX(page), sections);
  gtk_box_append(GTK_BOX(page),
                 em_label_new(_("Double-click a row to follow it on the other pages."), "dim-label"));
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(follow_digest), sections, G_CONNECT_SWAPPED);
  follow_digest(sections);
  return em_scrolled_page_new(page, WIDEST_PAGE);
}
