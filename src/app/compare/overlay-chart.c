#include "app/compare/overlay-chart.h"

#include "base/error.h"

struct _EmOverlayChart {
  EmCanvas parent_instance;
  EmDigest *digest;
  EmChart *chart;
  GArray *looks;
  EmRange span;
};

G_DEFINE_FINAL_TYPE(EmOverlayChart, em_overlay_chart, EM_TYPE_CANVAS)

/* What lies below the legend. */
static EmChartPicture picture_of(EmCanvas *canvas) {
  const EmOverlayChart *self = EM_OVERLAY_CHART(canvas);
  const EmBox box = em_canvas_box(canvas);
  return (EmChartPicture){self->digest,       self->chart,
                          self->looks,        self->span,
                          .width = box.width, .height = box.height - em_legend_height(self->looks)};
}

static void paint(EmCanvas *canvas, EmPainter *painter) {
  em_paint_box(painter, em_canvas_box(canvas), painter->theme->background, 1);
  if (!EM_OVERLAY_CHART(canvas)->chart)
    return;
  const EmChartPicture picture = picture_of(canvas);
  em_legend_paint(painter, picture.chart, picture.looks, picture.width);
  cairo_translate(painter->cr, 0, em_legend_height(picture.looks));
  em_chart_paint(painter, &picture);
}

static void paint_overlay(EmCanvas *canvas, EmPainter *painter) {
  double x = 0, y = 0;
  if (!EM_OVERLAY_CHART(canvas)->chart || !em_canvas_get_pointer(canvas, &x, &y))
    return;
  const EmChartPicture picture = picture_of(canvas);
  cairo_translate(painter->cr, 0, em_legend_height(picture.looks));
  em_chart_paint_hover(painter, &picture, x, y - em_legend_height(picture.looks));
}

static EmExportJob *export(EmCanvas *canvas) {
  const EmChartPicture picture = picture_of(canvas);
  return em_export_job_for_chart(&picture);
}

static void forget(EmOverlayChart *self) {
  g_clear_pointer(&self->digest, em_digest_unref);
  g_clear_pointer(&self->chart, em_chart_unref);
  g_clear_pointer(&self->looks, g_array_unref);
}

void em_overlay_chart_show(EmOverlayChart *self, const EmComparison *comparison, EmDigest *digest) {
  forget(self);
  self->digest = em_digest_ref(digest);
  self->chart = em_chart_ref(comparison->chart);
  self->looks = em_looks_choose(digest, self->chart, NULL);
  self->span = comparison->chart_span;
  gtk_widget_set_size_request(
      GTK_WIDGET(self), -1, (int)(em_legend_height(self->looks) + em_chart_least_height(&self->chart->spec)));
  em_canvas_invalidate(EM_CANVAS(self));
}

static void finalize(GObject *object) {
  forget(EM_OVERLAY_CHART(object));
  G_OBJECT_CLASS(em_overlay_chart_parent_class)->finalize(object);
}

static void em_overlay_chart_class_init(EmOverlayChartClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  EM_CANVAS_CLASS(class)->paint = paint;
  EM_CANVAS_CLASS(class)->paint_overlay = paint_overlay;
  EM_CANVAS_CLASS(class)->export = export;
}

static void em_overlay_chart_init(EmOverlayChart *self) {
  em_canvas_set_label(EM_CANVAS(self), _("Metrics before and after"));
}
