/* What every picture is painted with: a cairo context, a theme, and text whose layouts are cached. */
#pragma once

#include "analysis/items.h"
#include "draw/theme.h"

#include <pango/pangocairo.h>

typedef struct {
  cairo_t *cr; /* Set by the caller for each painting. */
  const EmTheme *theme;
  PangoContext *context;
  GHashTable *layouts;
  GQueue keys; /* Owns the keys of `layouts`, with their ages; the oldest first. */
} EmPainter;

typedef struct {
  double x, y, width, height;
} EmBox;

typedef enum {
  EM_TEXT_LEFT = 0,
  EM_TEXT_RIGHT = 1,
  EM_TEXT_CENTER = 2,
  EM_TEXT_BOLD = 4,
  EM_TEXT_SMALL = 8
} EmTextStyle;

/* Maps time to the horizontal. Labels count from `origin`. */
typedef struct {
  EmRange view;
  gint64 origin;
  double x, width;
} EmAxis;

static inline double em_axis_x(const EmAxis *axis, gint64 ts) {
  return axis->x + (double)(CLAMP(ts, -EM_TIME_MAX, EM_TIME_MAX) - axis->view.from) /
                       (double)(axis->view.to - axis->view.from) * axis->width;
}

static inline gint64 em_axis_time(const EmAxis *axis, double x) {
  return axis->view.from +
         (gint64)(CLAMP((x - axis->x) / axis->width, 0, 1) * (double)(axis->view.to - axis->view.from));
}

static inline gboolean em_box_contains(EmBox box, double x, double y) {
  return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

/* For the calling thread. `family` may be NULL. */
EmPainter *em_painter_new(const EmTheme *theme, const char *family);
void em_painter_free(EmPainter *painter);

void em_paint_color(EmPainter *painter, EmColor color, double alpha);
void em_paint_box(EmPainter *painter, EmBox box, EmColor color, double alpha);
void em_paint_outline(EmPainter *painter, EmBox box, EmColor color);
void em_paint_rounded(EmPainter *painter, EmBox box, double radius, EmColor color, double alpha);
/* Limits painting to the box until cairo_restore(). */
void em_paint_clip(EmPainter *painter, EmBox box);
/* One line, centred vertically, and ellipsised to the box. */
void em_paint_text(EmPainter *painter, EmBox box, const char *text, EmTextStyle style, EmColor color);
double em_text_measure(EmPainter *painter, const char *text, EmTextStyle style);

/* The least of 1, 2 and 5 times a power of ten that is no smaller than `least`. */
double em_round_step(double least);
/* The same for nanoseconds, with whole minutes, hours or days where the step is that long; and a tick's
 * label. */
gint64 em_time_step(double least);
EmLabel em_format_tick(gint64 time, gint64 step);
/* Labels in `labels`, and under each a grid line from `top` to `bottom`. */
void em_paint_ruler(EmPainter *painter, const EmAxis *axis, EmBox labels, double top, double bottom);
/* Marks a range of time from `top` to `bottom`. */
void em_paint_range(EmPainter *painter, const EmAxis *axis, EmRange range, double top, double bottom);

typedef struct {
  const char *name, *value;
  gboolean has_color;
  EmColor color;
} EmCardLine;

/* A floating card beside the pointer, kept inside `area`. */
void em_paint_card(EmPainter *painter, EmBox area, double x, double y, const char *title,
                   const EmCardLine *lines, guint count);
/* The same for the first `most` facts, of which the first is the title. */
void em_paint_facts(EmPainter *painter, EmBox area, double x, double y, const GArray *facts, guint most);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmPainter, em_painter_free)
