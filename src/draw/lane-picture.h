/* The inside of one lane. A lane asks the store for about one summary a pixel, reduces those to a colour or a
 * height for each pixel column, and paints all columns at once. */
#pragma once

#include "analysis/lanes.h"
#include "draw/painter.h"

typedef struct EmLanePainter EmLanePainter;

/* For one painting; it borrows all four. */
EmLanePainter *em_lane_painter_new(EmPainter *painter, const EmDigest *digest, const EmSelection *selection,
                                   const EmAxis *axis);
void em_lane_painter_free(EmLanePainter *self);
/* A group's head must be followed in memory by its members. */
void em_lane_paint(EmLanePainter *self, const EmLane *lane, double top, double height);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmLanePainter, em_lane_painter_free)
