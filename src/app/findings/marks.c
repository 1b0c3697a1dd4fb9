/* Markers on the cells and settings that findings concern, with the advice as their tooltip. */
#include "app/findings/parts.h"

#include "base/error.h"

#define VIEW "em-findings-view"
#define COLUMN "em-findings-column"
#define SETTINGS "em-findings-settings"

static void set_class(GtkWidget *widget, const char *name, gboolean has_it) {
  (has_it ? gtk_widget_add_css_class : gtk_widget_remove_css_class)(widget, name);
}

void em_style_by_severity(GtkWidget *widget, const EmFinding *finding) {
  static const char *const classes[] = {"of-info", "of-warning", "of-critical"};
  for (EmSeverity severity = 0; severity < G_N_ELEMENTS(classes); severity++)
    set_class(widget, classes[severity], finding && finding->severity == severity);
}

/* `finding` may be NULL. */
static void mark(GtkWidget *widget, const EmFinding *finding) {
  if (!finding && !gtk_widget_has_css_class(widget, "marked"))
    return;
  g_autofree char *proof = finding ? em_proof_describe(&finding->proof) : NULL,
                  *tip = finding ? g_strjoin("\n\n", finding->title, finding->advice, proof, NULL) : NULL;
  set_class(widget, "marked", finding != NULL);
  em_style_by_severity(widget, finding);
  if (g_strcmp0(gtk_widget_get_tooltip_text(widget), tip) != 0)
    gtk_widget_set_tooltip_text(widget, tip);
}

static void mark_cell(GtkListItem *cell) {
  const EmFindings *findings = em_findings_view_findings(g_object_get_data(G_OBJECT(cell), VIEW));
  const EmRowItem *item = gtk_list_item_get_item(cell);
  const guint column = GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(cell), COLUMN));
  mark(gtk_list_item_get_child(cell),
       findings && item->table ? em_findings_of_cell(findings, item->table, item->shown.row, column) : NULL);
}

/* Unbinding disconnects whatever follows the item for this cell; see em_row_factory_follow(). */
static void bind_cell(GtkListItemFactory *factory, GtkListItem *cell, EmFindingsView *view) {
  g_object_set_data(G_OBJECT(cell), VIEW, view);
  g_object_set_data(G_OBJECT(cell), COLUMN, g_object_get_data(G_OBJECT(factory), COLUMN));
  g_signal_connect_object(gtk_list_item_get_item(cell), "changed", G_CALLBACK(mark_cell), cell,
                          G_CONNECT_SWAPPED);
  mark_cell(cell);
}

void em_findings_mark_cells(EmFindingsView *view, EmTableView *table, const EmTableSpec *spec) {
  for (guint column = 1; column < spec->column_count; column++) {
    GtkListItemFactory *factory = gtk_column_view_column_get_factory(em_table_view_column(table, column));
    g_object_set_data(G_OBJECT(factory), COLUMN, GUINT_TO_POINTER(column));
    g_signal_connect_object(factory, "bind", G_CALLBACK(bind_cell), view, 0);
  }
}

/* What was collected concerns every finding that lacks its proof. */
static const EmFinding *find_for_setting(const EmFindings *findings, const char *name) {
  for (guint i = 0; i < findings->list->len; i++) {
    const EmFinding *finding = em_findings_at(findings, i);
    if ((finding->place.setting && g_str_equal(name, _(finding->place.setting))) ||
        (finding->proof.collect && g_str_equal(name, _("Collected"))))
      return finding;
  }
  return NULL;
}

static void show_settings(GtkWidget *page, gpointer result) {
  g_autoptr(EmFindings) findings = result;
  const GPtrArray *rows = g_object_get_data(G_OBJECT(page), SETTINGS);
  for (guint i = 0; i < rows->len; i++) {
    GtkWidget *row = g_ptr_array_index(rows, i);
    mark(gtk_widget_get_last_child(row),
         find_for_setting(findings, gtk_label_get_text(GTK_LABEL(gtk_widget_get_first_child(row)))));
  }
}

void em_findings_mark_settings(GtkWidget *page, EmDocument *document, GtkWidget *const *groups) {
  static const EmUpdaterClass updates = {em_findings_compute, show_settings,
                                         (GDestroyNotify)em_findings_unref};
  g_autoptr(GPtrArray) unseen = g_ptr_array_new();
  GPtrArray *rows = g_ptr_array_new();
  for (; *groups; groups++)
    g_ptr_array_add(unseen, *groups);
  while (unseen->len) {
    GtkWidget *widget = g_ptr_array_steal_index(unseen, unseen->len - 1);
    if (gtk_widget_has_css_class(widget, "fact-row"))
      g_ptr_array_add(rows, widget);
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
      g_ptr_array_add(unseen, child);
  }
  g_object_set_data_full(G_OBJECT(page), SETTINGS, rows, (GDestroyNotify)g_ptr_array_unref);
  em_updater_attach(page, document, &updates, NULL, NULL);
}
