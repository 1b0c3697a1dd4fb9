/* A timeline: lane names at the left, lanes at the right, and a ruler on top. Only lanes in view are painted.
 */
#pragma once

#include "analysis/lanes.h"
#include "draw/painter.h"

#define EM_TIMELINE_NAMES 220
#define EM_TIMELINE_RULER 24

typedef struct {
  guint32 lane;
  double top, height; /* Below the ruler, unscrolled. */
} EmLanePlace;

/* From a time on one track's lane to a time on another's. */
typedef struct {
  EmTrackId from_track;
  gint64 from_ts;
  EmTrackId to_track;
  gint64 to_ts;
  gboolean is_red;
} EmArrow;

typedef struct {
  const EmDigest *digest;
  const EmSelection *selection; /* Runs of threads outside it are greyed. */
  GArray *lanes;                /* EmLane */
  GArray *places;               /* EmLanePlace of the lanes that are not folded away. */
  guint8 *is_open;              /* By lane. */
  EmRange view;
  double width, height, scroll;
} EmTimelinePicture;

/* Takes `lanes`. Opens the first groups, as many as make a screenful. */
void em_timeline_set_lanes(EmTimelinePicture *picture, GArray *lanes);
/* The same, but groups that were there stay open or folded, and the lane at the top stays there. */
void em_timeline_renew_lanes(EmTimelinePicture *picture, GArray *lanes);
void em_timeline_clear(EmTimelinePicture *picture);
/* Call after changing `is_open`. */
void em_timeline_place_lanes(EmTimelinePicture *picture);
/* Of all lanes, without the ruler. */
double em_timeline_lanes_height(const EmTimelinePicture *picture);

EmAxis em_timeline_axis(const EmTimelinePicture *picture);
/* NULL if no lane is there. */
const EmLanePlace *em_timeline_place_at(const EmTimelinePicture *picture, double y);
EmItem em_timeline_item_at(const EmTimelinePicture *picture, double x, double y);

void em_timeline_paint(EmPainter *painter, const EmTimelinePicture *picture);
void em_timeline_paint_outline(EmPainter *painter, const EmTimelinePicture *picture, const EmItem *item,
                               EmColor color);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmTimelinePicture, em_timeline_clear)
