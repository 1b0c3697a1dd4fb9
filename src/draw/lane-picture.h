/* The inside of one lane. A lane asks for about one summary a pixel, reduces those to a colour or a height
 * for each pixel column, and paints all columns at once. */
#pragma once

#include "draw/timeline-picture.h"

/* The height of a frame in a flame chart. */
#define EM_CHART_ROW 16
/* A folded group shows where its busiest lanes are active: this many of them. */
#define EM_LANES_IN_SUMMARY 16

typedef struct EmLanePainter EmLanePainter;

/* For one painting; it borrows both. */
EmLanePainter *em_lane_painter_new(EmPainter *painter, const EmTimelinePicture *picture);
void em_lane_painter_free(EmLanePainter *self);
/* A group's head must be followed in memory by its members. */
void em_lane_paint(EmLanePainter *self, const EmLane *lane, double top, double height);

/* Whether the view is narrow enough for the lane to mark each sample; otherwise it has bars. */
gboolean em_lane_has_markers(const EmLane *lane, const EmAxis *axis);
/* The time of the bar that holds `ts`. */
EmRange em_lane_bar_at(const EmLane *lane, const EmAxis *axis, gint64 ts);
/* The sample whose marker or column of the flame chart is at `x`, or NULL. */
const EmLaneSample *em_lane_sample_at(const EmLane *lane, const EmAxis *axis, double x);
/* The frame of a stack that lies `level` below its root; NULL if it is not that deep. */
const EmFrameRow *em_lane_frame_at(const EmLane *lane, const EmLaneSample *sample, guint level);
/* How far up its lane a counter's or metric's value reaches, from 0 to 1. */
double em_lane_level(const EmLane *lane, double value);
EmColor em_lane_color(const EmTheme *theme, const EmDigest *digest, const EmLane *lane);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmLanePainter, em_lane_painter_free)
