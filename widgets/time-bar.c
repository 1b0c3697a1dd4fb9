#include "widgets/time-bar.h"

#include "analysis/timeline/flows.h"
#include "base/error.h"

#include <math.h>

#define MARGIN 12
#define LABELS 20
#define HEIGHT 56
#define BOTTOM (HEIGHT - 5)

struct _EmTimeBar {
  EmTimeCanvas parent_instance;
};

G_DEFINE_FINAL_TYPE(EmTimeBar, em_time_bar, EM_TYPE_TIME_CANVAS)

static EmAxis get_axis(EmTimeCanvas *canvas) {
  const EmRange span = em_recording_span(em_document_digest(em_time_canvas_document(canvas))->recording);
  return (EmAxis){span, span.from, MARGIN, MAX(em_canvas_box(EM_CANVAS(canvas)).width - 2 * MARGIN, 1)};
}

/* Where a CPU's events are missing, the load is at least what the bar shows. */
static void paint_gaps(EmPainter *painter, EmRecording *recording, const EmAxis *axis) {
  g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(EmGap));
  em_gaps_find(recording, axis->view, (gint64)((double)(axis->view.to - axis->view.from) / axis->width),
               gaps);
  for (guint i = 0; i < gaps->len; i++) {
    const EmRange gap = g_array_index(gaps, EmGap, i).range;
    const double left = em_axis_x(axis, MAX(gap.from, axis->view.from));
    em_paint_box(painter,
                 (EmBox){left, LABELS, em_axis_x(axis, MIN(gap.to, axis->view.to)) - left, BOTTOM - LABELS},
                 painter->theme->text, 0.12);
  }
}

static void paint(EmCanvas *canvas, EmPainter *painter) {
  EmDocument *document = em_time_canvas_document(EM_TIME_CANVAS(canvas));
  const EmTheme *theme = painter->theme;
  const double *heat = em_document_digest(document)->heat;
  const EmAxis axis = get_axis(EM_TIME_CANVAS(canvas));
  const EmRange view = em_document_view(document);
  em_paint_box(painter, em_canvas_box(canvas), theme->background, 1);
  em_paint_ruler(painter, &axis, (EmBox){0, 1, axis.width + MARGIN, LABELS - 2}, 4, BOTTOM);
  for (int x = 0; x < axis.width; x++) {
    const int first = (int)(x * EM_HEAT_BINS / axis.width),
              after = (int)((x + 1) * EM_HEAT_BINS / axis.width);
    double level = heat[first];
    for (int bin = first; bin < after; bin++)
      level = MAX(level, heat[bin]);
    const double height = MAX(round(level * (BOTTOM - LABELS)), 1);
    em_paint_box(painter, (EmBox){axis.x + x, BOTTOM - height, 1, height},
                 em_color_mix(theme->background, theme->heat, 0.3 + 0.45 * level), 1);
  }
  paint_gaps(painter, em_document_digest(document)->recording, &axis);
  if (view.to - view.from < axis.view.to - axis.view.from) {
    const double left = floor(em_axis_x(&axis, view.from)),
                 width = fmax(round(em_axis_x(&axis, view.to) - left), 3);
    em_paint_box(painter, (EmBox){left, LABELS, width, BOTTOM - LABELS}, theme->accent, 0.2);
    em_paint_box(painter, (EmBox){left, BOTTOM, width, 3}, theme->accent, 1);
  }
}

static void paint_overlay(EmCanvas *canvas, EmPainter *painter) {
  const EmAxis axis = get_axis(EM_TIME_CANVAS(canvas));
  const EmRange range = em_time_canvas_range(EM_TIME_CANVAS(canvas));
  const double left = round(MAX(em_axis_x(&axis, range.from), axis.x)),
               right = round(MIN(em_axis_x(&axis, range.to), axis.x + axis.width));
  em_paint_box(painter, (EmBox){axis.x, LABELS, left - axis.x, BOTTOM - LABELS}, painter->theme->background,
               0.65);
  em_paint_box(painter, (EmBox){right, LABELS, axis.x + axis.width - right, BOTTOM - LABELS},
               painter->theme->background, 0.65);
  em_paint_range(painter, &axis, range, 0, BOTTOM);
  g_autofree char *total =
      g_strdup_printf(_("Total %s"), em_format_duration((double)(axis.view.to - axis.view.from)).text);
  const EmBox label = {axis.x + 3, BOTTOM - 19, em_text_measure(painter, total, EM_TEXT_SMALL) + 12, 16};
  em_paint_rounded(painter, label, 5, painter->theme->background, 0.85);
  em_paint_text(painter, label, total, EM_TEXT_SMALL | EM_TEXT_CENTER, painter->theme->text);
}

static void clicked(EmTimeCanvas *canvas, double x, double y) {
  em_document_select_range(em_time_canvas_document(canvas), EM_ALL_TIME, TRUE);
}

static void em_time_bar_class_init(EmTimeBarClass *class) {
  EM_CANVAS_CLASS(class)->paint = paint;
  EM_CANVAS_CLASS(class)->paint_overlay = paint_overlay;
  EM_TIME_CANVAS_CLASS(class)->get_axis = get_axis;
  EM_TIME_CANVAS_CLASS(class)->clicked = clicked;
  EM_TIME_CANVAS_CLASS(class)->zooms_to_drag = TRUE;
}

static void em_time_bar_init(EmTimeBar *self) {
  gtk_widget_set_size_request(GTK_WIDGET(self), -1, HEIGHT);
  gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "text");
  em_canvas_set_label(EM_CANVAS(self), _("Time bar: load over the recording"));
}

GtkWidget *em_time_bar_new(EmDocument *document) {
  GtkWidget *self = g_object_new(EM_TYPE_TIME_BAR, NULL);
  em_time_canvas_set_document(EM_TIME_CANVAS(self), document);
  return self;
}
