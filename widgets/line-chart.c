#include "widgets/line-chart.h"

#include "base/error.h"
#include "widgets/updater.h"

struct _EmLineChart {
  EmTimeCanvas parent_instance;
  EmChart *chart;
  guint hidden;
};

G_DEFINE_FINAL_TYPE(EmLineChart, em_line_chart, EM_TYPE_TIME_CANVAS)

static EmChartPicture picture_of(EmLineChart *self) {
  EmDocument *document = em_time_canvas_document(EM_TIME_CANVAS(self));
  const EmBox box = em_canvas_box(EM_CANVAS(self));
  return (EmChartPicture){em_document_digest(document),
                          self->chart,
                          em_document_view(document),
                          self->hidden,
                          box.width,
                          box.height};
}

static EmAxis get_axis(EmTimeCanvas *canvas) {
  const EmChartPicture picture = picture_of(EM_LINE_CHART(canvas));
  return em_chart_axis(&picture);
}

static void paint(EmCanvas *canvas, EmPainter *painter) {
  const EmChartPicture picture = picture_of(EM_LINE_CHART(canvas));
  em_chart_paint(painter, &picture);
}

static void paint_overlay(EmCanvas *canvas, EmPainter *painter) {
  const EmChartPicture picture = picture_of(EM_LINE_CHART(canvas));
  const EmAxis axis = em_chart_axis(&picture);
  const EmBox plot = em_chart_plot(&picture);
  double x = 0, y = 0;
  em_paint_range(painter, &axis, em_time_canvas_range(EM_TIME_CANVAS(canvas)), plot.y, plot.y + plot.height);
  if (em_canvas_get_pointer(canvas, &x, &y) && !em_time_canvas_is_dragging(EM_TIME_CANVAS(canvas)))
    em_chart_paint_hover(painter, &picture, x, y);
}

static void clicked(EmTimeCanvas *canvas, double x, double y) {
  EmLineChart *self = EM_LINE_CHART(canvas);
  const EmChartPicture picture = picture_of(self);
  const int line = em_chart_legend_at(&picture, x, y);
  if (line >= 0)
    self->hidden ^= 1U << line;
  em_canvas_invalidate(EM_CANVAS(self));
}

static EmExportJob *export(EmCanvas *canvas) {
  const EmChartPicture picture = picture_of(EM_LINE_CHART(canvas));
  return em_export_job_for_chart(&picture);
}

static gpointer compute(const EmRequest *request) {
  return em_chart_build(request->spec, request->digest->recording, request->selection);
}

/* A line that was hidden stays so, wherever it now ranks. */
static void show(GtkWidget *widget, gpointer result) {
  EmLineChart *self = EM_LINE_CHART(widget);
  g_autoptr(EmChart) old = self->chart;
  const guint was_hidden = self->hidden;
  self->chart = result;
  self->hidden = 0;
  for (guint before = 0; before < old->count; before++)
    for (guint line = 0; was_hidden >> before & 1 && line < self->chart->count; line++)
      self->hidden |= (guint)g_str_equal(old->lines[before].label, self->chart->lines[line].label) << line;
  em_canvas_invalidate(EM_CANVAS(self));
}

static void finalize(GObject *object) {
  em_chart_free(EM_LINE_CHART(object)->chart);
  G_OBJECT_CLASS(em_line_chart_parent_class)->finalize(object);
}

static void em_line_chart_class_init(EmLineChartClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  EM_CANVAS_CLASS(class)->paint = paint;
  EM_CANVAS_CLASS(class)->paint_overlay = paint_overlay;
  EM_CANVAS_CLASS(class)->export = export;
  EM_TIME_CANVAS_CLASS(class)->get_axis = get_axis;
  EM_TIME_CANVAS_CLASS(class)->clicked = clicked;
  EM_TIME_CANVAS_CLASS(class)->zooms_to_drag = TRUE;
}

static void em_line_chart_init(EmLineChart *self) {
  self->chart = g_new0(EmChart, 1);
}

GtkWidget *em_line_chart_new(EmDocument *document, const EmChartSpec *spec) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_chart_free};
  GtkWidget *self = g_object_new(EM_TYPE_LINE_CHART, NULL);
  EM_LINE_CHART(self)->chart->spec = spec;
  em_time_canvas_set_document(EM_TIME_CANVAS(self), document);
  em_canvas_set_label(EM_CANVAS(self), _(spec->table->title));
  gtk_widget_set_size_request(self, -1, (int)em_chart_least_height(spec));
  em_updater_attach(self, document, &updates, spec, NULL);
  return self;
}
