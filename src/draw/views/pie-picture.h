/* A breakdown as a pie with a hole, clockwise from the top. The heaviest parts have a slice each, and the
 * rest share a grey one. Slices are numbered like the parts; the grey one comes last. */
#pragma once

#include "analysis/views/breakdown.h"
#include "draw/painter.h"

typedef struct {
  const EmBreakdown *breakdown;
  EmBox area;
} EmPiePicture;

/* How many parts have a slice of their own. */
guint em_pie_own_slices(const EmBreakdown *breakdown);
EmColor em_pie_color(const EmTheme *theme, const EmBreakdown *breakdown, guint part);
gboolean em_pie_slice_at(const EmPiePicture *picture, double x, double y, guint *slice);

void em_pie_paint(EmPainter *painter, const EmPiePicture *picture);
/* A rim on the slice that holds `part`. */
void em_pie_paint_mark(EmPainter *painter, const EmPiePicture *picture, guint part);
/* A line for each slice, centred vertically in `area`. */
void em_pie_paint_legend(EmPainter *painter, const EmBreakdown *breakdown, EmBox area);
/* A slice's name and weights. */
GArray *em_pie_facts(const EmBreakdown *breakdown, guint index);
