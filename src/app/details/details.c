#include "app/details/details.h"

#include "analysis/call-table.h"
#include "analysis/trace-tables.h"
#include "base/error.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"

#define FACT_COLUMNS 2

static GtkWidget *make_value(const EmFact *fact) {
  GtkWidget *label = em_label_new(fact->value, "numeric");
  gtk_widget_set_hexpand(label, TRUE);
  gtk_label_set_selectable(GTK_LABEL(label), !fact->has_link);
  if (!fact->has_link)
    return label;
  GtkWidget *link = g_object_new(GTK_TYPE_BUTTON, "child", label, "has-frame", FALSE, "halign",
                                 GTK_ALIGN_START, "tooltip-text", _("Select it on all pages"),
                                 "action-target", g_variant_new("(uu)", fact->link.kind, fact->link.id),
                                 "action-name", "document.pick", NULL);
  gtk_widget_add_css_class(link, "fact-link");
  return link;
}

static void show_details(EmTimeline *timeline, GtkBox *details) {
  em_box_clear(details);
  if (!em_timeline_item(timeline)->track) {
    gtk_box_append(
        details,
        em_label_new(_("Click an item for its details. Drag to select a range. W and S zoom; A and D pan."),
                     "dim-label"));
    return;
  }
  g_autoptr(GArray) facts =
      em_facts_of_item(em_document_digest(em_time_canvas_document(EM_TIME_CANVAS(timeline)))->recording,
                       em_timeline_item(timeline));
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 18, NULL);
  const int count = (int)facts->len - 1, rows = (count + FACT_COLUMNS - 1) / FACT_COLUMNS;
  for (int i = 0; i < count; i++) {
    const EmFact *fact = &g_array_index(facts, EmFact, i + 1);
    GtkWidget *name = em_label_new(fact->name, "dim-label");
    gtk_label_set_ellipsize(GTK_LABEL(name), PANGO_ELLIPSIZE_NONE);
    gtk_grid_attach(grid, name, i / rows * 2, i % rows, 1, 1);
    gtk_grid_attach(grid, make_value(fact), i / rows * 2 + 1, i % rows, 1, 1);
  }
  gtk_box_append(details, em_label_new(g_array_index(facts, EmFact, 0).value, "heading"));
  gtk_box_append(details, GTK_WIDGET(grid));
  GtkWidget *tabs = gtk_widget_get_ancestor(GTK_WIDGET(details), GTK_TYPE_NOTEBOOK);
  gtk_notebook_set_current_page(GTK_NOTEBOOK(tabs), 0);
}

/* Those that have data and no tab yet. */
static void add_tables(EmDocument *document, GtkNotebook *tabs) {
  const EmTableSpec *const specs[] = {&em_table_cpu_by_thread, &em_table_cpu_by_process,
                                      &em_table_thread_states, &em_table_slices, &em_table_functions};
  int position = 1;
  for (guint i = 0; i < G_N_ELEMENTS(specs); i++) {
    if (!em_table_spec_is_available(specs[i], em_document_digest(document)->recording))
      continue;
    GtkWidget *there = gtk_notebook_get_nth_page(tabs, position);
    if (!there || !g_str_equal(gtk_widget_get_name(there), specs[i]->name)) {
      GtkWidget *view = em_table_view_new(document, specs[i]);
      gtk_widget_set_name(view, specs[i]->name);
      gtk_notebook_insert_page(tabs, view, gtk_label_new(_(specs[i]->title)), position);
    }
    position++;
  }
}

GtkWidget *em_details_new(EmDocument *document, EmTimeline *timeline) {
  GtkWidget *details = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
  GtkNotebook *tabs =
      g_object_new(GTK_TYPE_NOTEBOOK, "show-border", FALSE, "scrollable", TRUE, "height-request", 120, NULL);
  gtk_widget_add_css_class(details, "details");
  gtk_notebook_append_page(
      tabs,
      g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", details, "hscrollbar-policy", GTK_POLICY_NEVER, NULL),
      gtk_label_new(_("Details")));
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(add_tables), tabs, 0);
  add_tables(document, tabs);
  g_signal_connect_object(timeline, "item-changed", G_CALLBACK(show_details), details, 0);
  show_details(timeline, GTK_BOX(details));
  return GTK_WIDGET(tabs);
}
