#include "app/compare/results.h"

#include "app/compare/overlay-chart.h"
#include "base/error.h"
#include "widgets/flame-graph.h"
#include "widgets/parts.h"
#include "widgets/views/view-parts.h"

#define PAGE_WIDTH 1100
#define TABLE_HEIGHT 260

struct _EmCompareResults {
  AdwBin parent_instance;
  GtkStack *views;
  EmFlameGraph *flame;
  EmOverlayChart *chart;
  EmTableView *tables[EM_DIFF_SUMMARY];
  GtkWidget *sections[EM_DIFF_SUMMARY]; /* Of the tables of processes; otherwise NULL. */
  char *search;
};

G_DEFINE_FINAL_TYPE(EmCompareResults, em_compare_results, ADW_TYPE_BIN)

GtkStack *em_compare_results_views(EmCompareResults *self) {
  return self->views;
}

static void mark_matches(EmCompareResults *self) {
  const EmCallTree *tree = em_flame_graph_tree(self->flame);
  double weight = 0;
  em_flame_graph_set_matches(self->flame, tree && self->search && *self->search
                                              ? em_call_tree_search(tree, self->search, &weight)
                                              : NULL);
}

void em_compare_results_search(EmCompareResults *self, const char *text) {
  g_free(self->search);
  self->search = g_strdup(text);
  for (int i = 0; i < EM_DIFF_SUMMARY; i++)
    em_table_view_set_filter(self->tables[i], text);
  mark_matches(self);
}

static void offer(EmCompareResults *self, const char *name, gboolean has_data) {
  gtk_stack_page_set_visible(gtk_stack_get_page(self->views, gtk_stack_get_child_by_name(self->views, name)),
                             has_data);
}

static void show_table(EmTableView *view, EmTable *table) {
  gtk_column_view_column_set_visible(em_table_view_column(view, EM_DIFF_VERDICT),
                                     !em_table_is_blank(table, EM_DIFF_VERDICT));
  em_table_view_set_table(view, table);
}

void em_compare_results_show(EmCompareResults *self, const EmComparison *comparison, EmDigest *digest) {
  gboolean has_processes = FALSE;
  for (int i = 0; i < EM_DIFF_SUMMARY; i++) {
    if (comparison->tables[i])
      show_table(self->tables[i], comparison->tables[i]);
    if (self->sections[i])
      gtk_widget_set_visible(self->sections[i], comparison->tables[i] != NULL);
    has_processes |= self->sections[i] && comparison->tables[i];
  }
  if (comparison->tree)
    em_flame_graph_set_tree(self->flame, comparison->tree);
  if (comparison->chart)
    em_overlay_chart_show(self->chart, comparison, digest);
  mark_matches(self);
  offer(self, "functions", comparison->tree != NULL);
  offer(self, "processes", has_processes);
  offer(self, "charts", comparison->chart != NULL);
  offer(self, "slices", comparison->tables[EM_DIFF_SLICES] != NULL);
}

/* The frame of that function which changed the most. */
static void on_function_selected(EmCompareResults *self, guint row, EmTableView *view) {
  const char *name = em_table_link(em_table_view_table(view), row)->function;
  const EmCallTree *tree = em_flame_graph_tree(self->flame);
  guint32 best = 0;
  for (guint32 node = 1; node < tree->node_count; node++)
    if (em_call_tree_function(tree, node)->is_code &&
        g_str_equal(em_call_tree_function(tree, node)->name, name) &&
        (!best || fabs(em_change_size(&tree->changes[node])) > fabs(em_change_size(&tree->changes[best]))))
      best = node;
  em_flame_graph_mark(self->flame, best);
  em_flame_graph_reveal(self->flame, best);
}

static void on_node_chosen(EmCompareResults *self, guint node) {
  EmTableView *view = self->tables[EM_DIFF_FUNCTIONS];
  const EmTable *table = em_table_view_table(view);
  const char *name = em_call_tree_function(em_flame_graph_tree(self->flame), node)->name;
  guint32 row = 0;
  while (row < table->links->len && !g_str_equal(em_table_link(table, row)->function, name))
    row++;
  em_flame_graph_mark(self->flame, node);
  em_table_view_select(view, row < table->links->len ? row : EM_NO_ROW, TRUE);
}

static void set_up_verdict(GtkListItemFactory *factory, GtkListItem *item) {
  gtk_list_item_set_child(item, g_object_new(GTK_TYPE_LABEL, "halign", GTK_ALIGN_START, NULL));
}

static void show_verdict(GtkWidget *cell, const EmRowItem *item, gpointer unused) {
  g_autofree char *text = em_table_format(item->table, item->shown.row, EM_DIFF_VERDICT);
  const char *verdict = em_table_cell(item->table, item->shown.row, EM_DIFF_VERDICT).text;
  const gboolean is_more = verdict == em_verdict_name(EM_VERDICT_GREW) ||
                           verdict == em_verdict_name(EM_VERDICT_APPEARED),
                 is_less = verdict == em_verdict_name(EM_VERDICT_SHRANK) ||
                           verdict == em_verdict_name(EM_VERDICT_VANISHED);
  gtk_label_set_text(GTK_LABEL(cell), text);
  gtk_widget_set_css_classes(cell, (const char *[]){is_more   ? "of-critical"
                                                    : is_less ? "of-info"
                                                              : "dim-label",
                                                    is_more || is_less ? "severity" : NULL, NULL});
}

static GtkWidget *make_table(EmCompareResults *self, EmDocument *document, EmDiffTable which) {
  GtkWidget *view = em_table_view_new(document, &em_diff_specs[which]);
  self->tables[which] = EM_TABLE_VIEW(view);
  em_view_set_cells(self->tables[which], EM_DIFF_VERDICT, G_CALLBACK(set_up_verdict), show_verdict, NULL);
  return view;
}

static GtkWidget *make_functions(EmCompareResults *self, EmDocument *document) {
  /* The change of the total says enough. */
  static const EmColumnLook looks[] = {
      {EM_DIFF_OF_TOTAL + 1}, {EM_DIFF_OF_TOTAL + 2}, {EM_DIFF_OF_TOTAL + 4, 10}};
  GtkWidget *table = make_table(self, document, EM_DIFF_FUNCTIONS);
  em_view_set_looks(EM_TABLE_VIEW(table), looks, G_N_ELEMENTS(looks));
  self->flame = EM_FLAME_GRAPH(em_flame_graph_new(_("Compare")));
  g_signal_connect_object(table, "row-selected", G_CALLBACK(on_function_selected), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->flame, "node-chosen", G_CALLBACK(on_node_chosen), self, G_CONNECT_SWAPPED);
  gtk_widget_set_size_request(table, -1, 4 * EM_FLAME_ROW);
  return g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "focusable", FALSE,
                      "start-child", em_canvas_with_scrollbar(EM_CANVAS(self->flame)), "end-child", table,
                      "shrink-start-child", FALSE, "shrink-end-child", FALSE, NULL);
}

static GtkWidget *make_processes(EmCompareResults *self, EmDocument *document) {
  GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 18);
  gtk_widget_add_css_class(page, "page");
  for (EmDiffTable which = EM_DIFF_PROCESSES; which < EM_DIFF_SLICES; which++) {
    GtkWidget *table = make_table(self, document, which), *section = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    em_table_view_fit_height(EM_TABLE_VIEW(table), TABLE_HEIGHT);
    gtk_widget_add_css_class(table, "card");
    gtk_widget_set_overflow(table, GTK_OVERFLOW_HIDDEN);
    gtk_box_append(GTK_BOX(section), em_label_new(_(em_diff_specs[which].title), "heading"));
    gtk_box_append(GTK_BOX(section), table);
    gtk_box_append(GTK_BOX(page), self->sections[which] = section);
  }
  return em_scrolled_page_new(page, PAGE_WIDTH);
}

GtkWidget *em_compare_results_new(EmDocument *document) {
  EmCompareResults *self = g_object_new(EM_TYPE_COMPARE_RESULTS, NULL);
  self->chart = g_object_new(EM_TYPE_OVERLAY_CHART, NULL);
  gtk_stack_add_titled(self->views, make_functions(self, document), "functions", _("Functions"));
  gtk_stack_add_titled(self->views, make_processes(self, document), "processes", _("Processes"));
  gtk_stack_add_titled(self->views,
                       g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->chart, "hscrollbar-policy",
                                    GTK_POLICY_NEVER, NULL),
                       "charts", _("Charts"));
  gtk_stack_add_titled(self->views, make_table(self, document, EM_DIFF_SLICES), "slices", _("Slices"));
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  g_free(EM_COMPARE_RESULTS(object)->search);
  G_OBJECT_CLASS(em_compare_results_parent_class)->finalize(object);
}

static void em_compare_results_class_init(EmCompareResultsClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void em_compare_results_init(EmCompareResults *self) {
  self->views = g_object_new(GTK_TYPE_STACK, "vexpand", TRUE, NULL);
  adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->views));
}
