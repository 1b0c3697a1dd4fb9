#include "app/live/history-graph.h"

#include "widgets/canvas.h"

#include <adwaita.h>
#include <math.h>

struct _EmHistoryGraph {
  GtkWidget parent_instance;
  guint8 percents[EM_HISTORY_LENGTH];
};

G_DEFINE_FINAL_TYPE(EmHistoryGraph, em_history_graph, GTK_TYPE_WIDGET)

/* Most rows are idle, and are not painted again. */
void em_history_graph_show(EmHistoryGraph *self, const EmHistory *history) {
  guint8 percents[EM_HISTORY_LENGTH] = {0};
  for (guint i = 0; i < history->count; i++)
    percents[EM_HISTORY_LENGTH - history->count + i] = (guint8)lroundf(CLAMP(history->values[i], 0, 100));
  if (memcmp(percents, self->percents, sizeof percents) == 0)
    return;
  memcpy(self->percents, percents, sizeof percents);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void fill(GtkSnapshot *snapshot, float alpha, int x, int y, int width, int height) {
  const EmColor color = em_current_theme()->accent;
  gtk_snapshot_append_color(snapshot,
                            &(GdkRGBA){(float)(color >> 16) / 255, (float)(color >> 8 & 0xff) / 255,
                                       (float)(color & 0xff) / 255, alpha},
                            &GRAPHENE_RECT_INIT((float)x, (float)y, (float)width, (float)height));
}

static void paint(GtkWidget *widget, GtkSnapshot *snapshot) {
  const int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
  const int gap = width >= 4 * EM_HISTORY_LENGTH;
  fill(snapshot, 0.08F, 0, 0, width, height);
  for (int i = 0; i < EM_HISTORY_LENGTH; i++) {
    const int bar = (EM_HISTORY_GRAPH(widget)->percents[i] * height + 99) / 100,
              x = i * width / EM_HISTORY_LENGTH;
    if (bar)
      fill(snapshot, 0.85F, x + gap, height - bar, (i + 1) * width / EM_HISTORY_LENGTH - x - gap, bar);
  }
}

static void em_history_graph_class_init(EmHistoryGraphClass *class) {
  GTK_WIDGET_CLASS(class)->snapshot = paint;
  gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_PRESENTATION);
}

static void em_history_graph_init(EmHistoryGraph *self) {
  em_follow_theme(GTK_WIDGET(self), G_CALLBACK(gtk_widget_queue_draw));
}
