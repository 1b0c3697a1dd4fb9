#include "app/findings/parts.h"

#include "base/error.h"
#include "widgets/parts.h"

#define TOP_CARDS 3

struct _EmFindingsView {
  GtkBox parent_instance;
  EmDocument *document; /* Held by the updater. */
  EmFindings *findings;
  GtkWidget *all, *verdict;
  GPtrArray *cards;
  GPtrArray *tables; /* EmTableView; they live as long as the page. */
};

G_DEFINE_FINAL_TYPE(EmFindingsView, em_findings_view, GTK_TYPE_BOX)

const EmFindings *em_findings_view_findings(EmFindingsView *self) {
  return self->findings;
}

void em_findings_view_add_table(EmFindingsView *self, EmTableView *table, const EmTableSpec *spec) {
  g_ptr_array_add(self->tables, table);
  em_findings_mark_cells(self, table, spec);
}

static void show_cards(EmFindingsView *self) {
  const guint count = self->findings->list->len,
              shown =
                  gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->all)) ? count : MIN(count, TOP_CARDS);
  const gboolean can_rerun = em_findings_task(GTK_WIDGET(self)) != NULL;
  g_autofree char *label = g_strdup_printf(_("Show All %s"), em_format_count(count).text);
  gtk_button_set_label(GTK_BUTTON(self->all), label);
  gtk_widget_set_visible(self->all, count > TOP_CARDS);
  gtk_label_set_text(GTK_LABEL(self->verdict), count ? "" : _("Nothing stands out."));
  for (guint i = 0; i < MAX(shown, self->cards->len); i++) {
    if (i == self->cards->len) {
      g_ptr_array_add(self->cards, em_finding_card_new(i));
      gtk_box_append(GTK_BOX(self), g_ptr_array_index(self->cards, i));
    }
    gtk_widget_set_visible(g_ptr_array_index(self->cards, i), i < shown);
    if (i < shown)
      em_finding_card_show(g_ptr_array_index(self->cards, i), em_findings_at(self->findings, i), can_rerun);
  }
}

gpointer em_findings_compute(const EmRequest *request) {
  return em_findings_new(request->digest->recording, request->selection, EM_WORDING_FOR_PEOPLE);
}

static void show(GtkWidget *widget, gpointer result) {
  EmFindingsView *self = EM_FINDINGS_VIEW(widget);
  g_clear_pointer(&self->findings, em_findings_unref);
  self->findings = result;
  show_cards(self);
  for (guint i = 0; i < self->tables->len; i++) {
    EmTableView *table = g_ptr_array_index(self->tables, i);
    em_table_view_set_top(table, em_table_view_order(table)->top); /* Shows all cells anew. */
  }
}

/* The tables above it have emptied, since they follow the new selection, so this waits for their layout. */
static gboolean scroll_to(GtkWidget *table, GdkFrameClock *clock, gpointer document) {
  GtkWidget *section = gtk_widget_get_parent(table);
  GtkScrolledWindow *page = GTK_SCROLLED_WINDOW(gtk_widget_get_ancestor(section, GTK_TYPE_SCROLLED_WINDOW));
  GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(page);
  const gboolean was_idle = g_object_steal_data(G_OBJECT(table), "em-idle") != NULL;
  double x = 0, y = 0;
  gtk_widget_translate_coordinates(section, GTK_WIDGET(page), 0, 0, &x, &y);
  if (was_idle)
    gtk_adjustment_set_value(scroll, gtk_adjustment_get_value(scroll) + y);
  else if (!em_document_is_busy(document))
    g_object_set_data(G_OBJECT(table), "em-idle", table);
  return !was_idle;
}

/* Only its top rows are shown, so it is sorted by the column in question. */
static void reveal(EmFindingsView *self, EmTableView *table, const EmTableSpec *spec, const char *key) {
  for (guint column = 0; column < spec->column_count; column++)
    if (g_str_equal(spec->columns[column].key, key))
      em_table_view_sort(table, column, FALSE);
  gtk_widget_add_tick_callback(GTK_WIDGET(table), scroll_to, self->document, NULL);
}

static void act(GtkWidget *widget, const char *action, GVariant *index) {
  EmFindingsView *self = EM_FINDINGS_VIEW(widget);
  g_autoptr(EmFindings) findings = em_findings_ref(self->findings);
  g_autoptr(GtkWidget) kept = g_object_ref(widget);
  const EmFinding *finding = em_findings_at(findings, g_variant_get_uint32(index));
  if (g_str_equal(action, "findings.prove")) {
    em_finding_prove(kept, finding);
    return;
  }
  em_finding_show(kept, finding);
  for (guint i = 0; g_str_equal(finding->place.page, "overview") && i < self->tables->len; i++) {
    const EmTable *table = em_table_view_table(g_ptr_array_index(self->tables, i));
    if (table && g_str_equal(table->spec->name, finding->place.table))
      reveal(self, g_ptr_array_index(self->tables, i), table->spec, finding->place.column);
  }
}

GtkWidget *em_findings_view_new(EmDocument *document) {
  static const EmUpdaterClass updates = {em_findings_compute, show, (GDestroyNotify)em_findings_unref};
  EmFindingsView *self = g_object_new(EM_TYPE_FINDINGS_VIEW, "orientation", GTK_ORIENTATION_VERTICAL,
                                      "spacing", 6, "margin-bottom", 12, NULL);
  self->document = document;
  em_updater_attach(GTK_WIDGET(self), document, &updates, NULL, NULL);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  EmFindingsView *self = EM_FINDINGS_VIEW(object);
  g_clear_pointer(&self->findings, em_findings_unref);
  g_ptr_array_unref(self->cards);
  g_ptr_array_unref(self->tables);
  G_OBJECT_CLASS(em_findings_view_parent_class)->finalize(object);
}

static void em_findings_view_class_init(EmFindingsViewClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "findings.show", "u", act);
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "findings.prove", "u", act);
}

static void em_findings_view_init(EmFindingsView *self) {
  GtkWidget *head = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
  self->cards = g_ptr_array_new();
  self->tables = g_ptr_array_new();
  self->verdict = em_label_new("", "dim-label");
  self->all = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "has-frame", FALSE, "visible", FALSE, NULL);
  g_signal_connect_swapped(self->all, "toggled", G_CALLBACK(show_cards), self);
  gtk_widget_set_hexpand(self->verdict, TRUE);
  gtk_box_append(GTK_BOX(head), em_label_new(_("Findings"), "title-4"));
  gtk_box_append(GTK_BOX(head), self->verdict);
  gtk_box_append(GTK_BOX(head), self->all);
  gtk_box_append(GTK_BOX(self), head);
}
