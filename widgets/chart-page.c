#include "widgets/chart-page.h"

#include "base/error.h"
#include "widgets/chart-drawer.h"
#include "widgets/chart-legend.h"
#include "widgets/line-chart.h"

GtkWidget *em_chart_page_new(EmDocument *document, const EmChartSpec *spec, GtkToggleButton *drawer_button) {
  GtkWidget *page = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0),
            *charts = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
            *head = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  EmChartState *state = em_chart_state_attach(page, document, spec);
  GtkWidget *drawer = em_chart_drawer_new(state);
  g_object_set(drawer_button, "label", _("Filter"), "valign", GTK_ALIGN_CENTER, "tooltip-text",
               _("Choose the processes and threads that have a line"), NULL);
  g_object_bind_property(drawer_button, "active", drawer, "visible", G_BINDING_SYNC_CREATE);
  gtk_widget_add_css_class(head, "chart-head");
  gtk_widget_add_css_class(charts, "view");
  gtk_box_append(GTK_BOX(head), em_chart_legend_new(state));
  gtk_box_append(GTK_BOX(head), GTK_WIDGET(drawer_button));
  gtk_box_append(GTK_BOX(charts), head);
  gtk_box_append(GTK_BOX(charts), em_canvas_with_scrollbar(EM_CANVAS(em_line_chart_new(state))));
  gtk_box_append(GTK_BOX(page), charts);
  gtk_box_append(GTK_BOX(page), drawer);
  return page;
}
