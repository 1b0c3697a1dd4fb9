/* What the user puts on top of a timeline. Each costs little, so it is painted on the layer that follows the
 * pointer. */
#pragma once

#include "analysis/timeline/lanes/flags.h"
#include "draw/timeline-picture.h"

/* The selected range: on the ticked lanes if there is a box, and otherwise on all. */
void em_timeline_paint_selection(EmPainter *painter, const EmTimelinePicture *picture);
void em_timeline_paint_outline(EmPainter *painter, const EmTimelinePicture *picture, const EmItem *item);
/* A line over each part of the selected range in which the counter has the value. */
void em_timeline_paint_value(EmPainter *painter, const EmTimelinePicture *picture, EmTrackId track,
                             double value);
/* A ruler with the length of the range. */
void em_timeline_paint_measure(EmPainter *painter, const EmTimelinePicture *picture, EmRange range);

/* `flags` has EmFlag in time order. */
void em_timeline_paint_flags(EmPainter *painter, const EmTimelinePicture *picture, const GArray *flags);
/* Where a click would put a new one. */
void em_timeline_paint_new_flag(EmPainter *painter, double x);
/* The flag whose pennant is at `x` on the ruler, or -1. */
int em_timeline_flag_at(const EmTimelinePicture *picture, const GArray *flags, double x);
