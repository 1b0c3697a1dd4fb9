/* A timeline: lane names at the left, lanes at the right, a ruler on top, and pinned lanes under it. Only
 * lanes in view are painted. */
#pragma once

#include "analysis/lanes.h"
#include "analysis/timeline/lanes/search.h"
#include "draw/painter.h"

#define EM_TIMELINE_NAMES 236
#define EM_TIMELINE_RULER 24

typedef struct {
  guint32 lane;
  gboolean is_pinned; /* A pinned lane has two places. */
  double top, height; /* Within its area, unscrolled. */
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
  GArray *places; /* EmLanePlace of the lanes that are not folded away, the pinned ones first. */
  guint pinned_count;
  guint8 *is_open; /* By lane. */
  EmRange view;
  double width, height, scroll, pinned_scroll;
  EmUtid lit;             /* If set, CPU lanes grey all but this thread's process. */
  const EmSearch *search; /* If set, what it has not found is greyed. */
} EmTimelinePicture;

static inline const EmLane *em_timeline_lane(const EmTimelinePicture *picture, const EmLanePlace *place) {
  return &g_array_index(picture->lanes, EmLane, place->lane);
}

/* Takes `lanes`. Opens the first groups, as many as make a screenful. */
void em_timeline_set_lanes(EmTimelinePicture *picture, GArray *lanes);
/* The same, but groups that were there stay open or folded, and the lane at the top stays there. */
void em_timeline_renew_lanes(EmTimelinePicture *picture, GArray *lanes);
void em_timeline_clear(EmTimelinePicture *picture);
/* Call after changing `is_open`. */
void em_timeline_place_lanes(EmTimelinePicture *picture);
/* Opens what hides the lane, and returns its place among those that scroll; NULL if it is only pinned. */
const EmLanePlace *em_timeline_unfold(EmTimelinePicture *picture, guint32 lane);
/* Of all lanes, without the ruler. */
double em_timeline_lanes_height(const EmTimelinePicture *picture);
/* Where the pinned lanes, or the others, are seen; and how tall they are together. */
EmBox em_timeline_area(const EmTimelinePicture *picture, gboolean is_pinned);
double em_timeline_area_content(const EmTimelinePicture *picture, gboolean is_pinned);
/* Across the whole picture; it may lie outside its area. */
EmBox em_timeline_box_of(const EmTimelinePicture *picture, const EmLanePlace *place);

EmAxis em_timeline_axis(const EmTimelinePicture *picture);
/* NULL if no lane is there. */
const EmLanePlace *em_timeline_place_at(const EmTimelinePicture *picture, double y);
EmItem em_timeline_item_at(const EmTimelinePicture *picture, double x, double y);

/* Calls `paint` for each place in view, with painting limited to its area from `left` on. */
typedef void (*EmPlacePaint)(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place,
                             gconstpointer data);
void em_timeline_paint_places(EmPainter *painter, const EmTimelinePicture *picture, double left,
                              EmPlacePaint paint, gconstpointer data);
void em_timeline_paint(EmPainter *painter, const EmTimelinePicture *picture);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmTimelinePicture, em_timeline_clear)
