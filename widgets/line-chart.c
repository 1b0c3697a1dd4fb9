#include "widgets/line-chart.h"

#include "base/error.h"

struct _EmLineChart {
  EmTimeCanvas parent_instance;
  EmChartState *state;
};

G_DEFINE_FINAL_TYPE(EmLineChart, em_line_chart, EM_TYPE_TIME_CANVAS)

EmChartPicture em_line_chart_picture(EmLineChart *self) {
  const EmChartState *state = self->state;
  const EmBox box = em_canvas_box(EM_CANVAS(self));
  return (EmChartPicture){.digest = em_document_digest(state->document),
                          .chart = state->chart,
                          .looks = state->looks,
                          .view = em_document_view(state->document),
                          .highlighted = state->highlighted,
                          .width = box.width,
                          .height = box.height,
                          .scroll = gtk_adjustment_get_value(em_canvas_adjustment(EM_CANVAS(self)))};
}

static EmAxis get_axis(EmTimeCanvas *canvas) {
  const EmChartPicture picture = em_line_chart_picture(EM_LINE_CHART(canvas));
  return em_chart_axis(&picture);
}

static void paint(EmCanvas *canvas, EmPainter *painter) {
  const EmChartPicture picture = em_line_chart_picture(EM_LINE_CHART(canvas));
  if (picture.chart)
    em_chart_paint(painter, &picture);
}

static void paint_overlay(EmCanvas *canvas, EmPainter *painter) {
  const EmChartPicture picture = em_line_chart_picture(EM_LINE_CHART(canvas));
  const EmAxis axis = em_chart_axis(&picture);
  double x = 0, y = 0;
  em_paint_range(painter, &axis, em_time_canvas_range(EM_TIME_CANVAS(canvas)), 0,
                 em_chart_plot(&picture).height);
  if (picture.chart && em_canvas_get_pointer(canvas, &x, &y) &&
      !em_time_canvas_is_dragging(EM_TIME_CANVAS(canvas)))
    em_chart_paint_hover(painter, &picture, x, y);
}

static void resized(EmCanvas *canvas) {
  GtkAdjustment *adjustment = em_canvas_adjustment(canvas);
  const double page = em_canvas_box(canvas).height,
               height = em_chart_least_height(&EM_LINE_CHART(canvas)->state->spec);
  gtk_adjustment_configure(adjustment, gtk_adjustment_get_value(adjustment), 0, MAX(height, page), page / 10,
                           page, page);
}

static void clicked(EmTimeCanvas *canvas, double x, double y) {
  const EmChartPicture picture = em_line_chart_picture(EM_LINE_CHART(canvas));
  const int line = picture.chart ? em_chart_line_at(&picture, x, y) : -1;
  if (line >= 0)
    em_document_pick(em_time_canvas_document(canvas), picture.chart->lines[line].owner);
}

static EmExportJob *export(EmCanvas *canvas) {
  const EmChartPicture picture = em_line_chart_picture(EM_LINE_CHART(canvas));
  return picture.chart ? em_export_job_for_chart(&picture) : NULL;
}

static void finalize(GObject *object) {
  g_object_unref(EM_LINE_CHART(object)->state);
  G_OBJECT_CLASS(em_line_chart_parent_class)->finalize(object);
}

static void em_line_chart_class_init(EmLineChartClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  EM_CANVAS_CLASS(class)->paint = paint;
  EM_CANVAS_CLASS(class)->paint_overlay = paint_overlay;
  EM_CANVAS_CLASS(class)->resized = resized;
  EM_CANVAS_CLASS(class)->export = export;
  EM_TIME_CANVAS_CLASS(class)->get_axis = get_axis;
  EM_TIME_CANVAS_CLASS(class)->clicked = clicked;
  EM_TIME_CANVAS_CLASS(class)->zooms_to_drag = TRUE;
}

static void em_line_chart_init(EmLineChart *self) {
  gtk_widget_set_size_request(GTK_WIDGET(self), 240, 140);
}

GtkWidget *em_line_chart_new(EmChartState *state) {
  GtkWidget *self = g_object_new(EM_TYPE_LINE_CHART, NULL);
  EM_LINE_CHART(self)->state = g_object_ref(state);
  em_time_canvas_set_document(EM_TIME_CANVAS(self), state->document);
  em_canvas_set_label(EM_CANVAS(self), _(state->spec.table->title));
  g_signal_connect_object(state, "changed", G_CALLBACK(em_canvas_invalidate), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(state, "highlight-changed", G_CALLBACK(em_canvas_invalidate), self,
                          G_CONNECT_SWAPPED);
  return self;
}
