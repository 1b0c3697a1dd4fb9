/* Where the lanes of a timeline are: what is folded, pinned and scrolled. */
#include "base/id-map.h"
#include "draw/lane-picture.h"

#include <math.h>

#define OPEN_AT_FIRST 28
#define SYSTEM_LANES_AT_FIRST 8
/* The most of the picture that pinned lanes take while others need the room. */
#define PINNED_SHARE 0.6
#define PINNED_RIM 3

static const EmLane *lane_at(const EmTimelinePicture *picture, guint32 index) {
  return &g_array_index(picture->lanes, EmLane, index);
}

static const EmLanePlace *place_at(const EmTimelinePicture *picture, guint index) {
  return &g_array_index(picture->places, EmLanePlace, index);
}

static double height_of(const EmLane *lane) {
  static const double heights[] = {
      [EM_FORM_HEAD] = 26, [EM_FORM_COUNTER] = 26, [EM_FORM_METRIC] = 26, [EM_FORM_SAMPLES] = 30};
  if (lane->form == EM_FORM_CHART)
    return lane->series->depth * EM_CHART_ROW + 4;
  if (lane->form == EM_FORM_INTERVALS)
    return lane->key.kind == EM_LANE_CPU ? 32 : lane->key.kind == EM_LANE_STATE ? 22 : 19;
  return heights[lane->form];
}

void em_timeline_clear(EmTimelinePicture *picture) {
  g_clear_pointer(&picture->lanes, g_array_unref);
  g_clear_pointer(&picture->places, g_array_unref);
  g_clear_pointer(&picture->is_open, g_free);
}

void em_timeline_set_lanes(EmTimelinePicture *picture, GArray *lanes) {
  em_timeline_clear(picture);
  picture->lanes = lanes;
  picture->places = g_array_new(FALSE, FALSE, sizeof(EmLanePlace));
  picture->is_open = g_new0(guint8, lanes->len + 1);
  for (guint32 index = 0, opened = 0; index < lanes->len; index++) {
    const EmLane *lane = lane_at(picture, index);
    if (!lane->members || !em_lane_has_owner(lane)) {
      picture->is_open[index] = lane->members <= SYSTEM_LANES_AT_FIRST;
      continue;
    }
    picture->is_open[index] = opened == 0 || (lane->members > 1 && opened + lane->members < OPEN_AT_FIRST);
    opened += lane->members + 1;
  }
  em_timeline_place_lanes(picture);
}

static void place_area(EmTimelinePicture *picture, gboolean is_pinned) {
  for (EmLanePlace place = {.is_pinned = is_pinned}; place.lane < picture->lanes->len; place.lane++) {
    const EmLane *lane = lane_at(picture, place.lane);
    const gboolean is_open = picture->is_open[place.lane];
    if (is_pinned ? lane->is_pinned : !lane->is_hidden) {
      place.height = height_of(lane);
      g_array_append_val(picture->places, place);
      place.top += place.height;
    }
    place.lane += is_open ? 0 : lane->levels + (is_pinned ? 0 : lane->members);
  }
}

void em_timeline_place_lanes(EmTimelinePicture *picture) {
  g_array_set_size(picture->places, 0);
  place_area(picture, TRUE);
  picture->pinned_count = picture->places->len;
  place_area(picture, FALSE);
}

const EmLanePlace *em_timeline_unfold(EmTimelinePicture *picture, guint32 lane) {
  for (guint32 index = 0; index < lane; index++)
    picture->is_open[index] |=
        index + lane_at(picture, index)->members + lane_at(picture, index)->levels >= lane;
  em_timeline_place_lanes(picture);
  for (guint index = picture->pinned_count; index < picture->places->len; index++)
    if (place_at(picture, index)->lane == lane)
      return place_at(picture, index);
  return NULL;
}

double em_timeline_area_content(const EmTimelinePicture *picture, gboolean is_pinned) {
  const guint after = is_pinned ? picture->pinned_count : picture->places->len;
  if (after == (is_pinned ? 0 : picture->pinned_count))
    return 0;
  return place_at(picture, after - 1)->top + place_at(picture, after - 1)->height;
}

double em_timeline_lanes_height(const EmTimelinePicture *picture) {
  return em_timeline_area_content(picture, TRUE) + (picture->pinned_count ? PINNED_RIM : 0) +
         em_timeline_area_content(picture, FALSE);
}

EmBox em_timeline_area(const EmTimelinePicture *picture, gboolean is_pinned) {
  const double room = picture->height - EM_TIMELINE_RULER, rim = picture->pinned_count ? PINNED_RIM : 0,
               most = fmax(round(room * PINNED_SHARE), room - rim - em_timeline_area_content(picture, FALSE)),
               pinned = fmin(em_timeline_area_content(picture, TRUE), fmax(most, 0));
  return is_pinned ? (EmBox){0, EM_TIMELINE_RULER, picture->width, pinned}
                   : (EmBox){0, EM_TIMELINE_RULER + pinned + rim, picture->width, room - pinned - rim};
}

/* Where the top of an area's first lane is. */
static double origin_of(const EmTimelinePicture *picture, gboolean is_pinned) {
  const EmBox area = em_timeline_area(picture, is_pinned);
  return area.y -
         round(is_pinned ? fmin(picture->pinned_scroll, em_timeline_area_content(picture, TRUE) - area.height)
                         : picture->scroll);
}

EmBox em_timeline_box_of(const EmTimelinePicture *picture, const EmLanePlace *place) {
  return (EmBox){0, origin_of(picture, place->is_pinned) + place->top, picture->width, place->height};
}

EmAxis em_timeline_axis(const EmTimelinePicture *picture) {
  return (EmAxis){picture->view, em_recording_span(picture->digest->recording).from, EM_TIMELINE_NAMES,
                  MAX(floor(picture->width) - EM_TIMELINE_NAMES, 1)};
}

/* The area's first place that ends below `top`, or NULL. */
static const EmLanePlace *find_place(const EmTimelinePicture *picture, gboolean is_pinned, double top) {
  const guint after = is_pinned ? picture->pinned_count : picture->places->len;
  guint low = is_pinned ? 0 : picture->pinned_count, high = after;
  while (low < high) {
    const guint middle = (low + high) / 2;
    if (place_at(picture, middle)->top + place_at(picture, middle)->height <= top)
      low = middle + 1;
    else
      high = middle;
  }
  return low < after ? place_at(picture, low) : NULL;
}

const EmLanePlace *em_timeline_place_at(const EmTimelinePicture *picture, double y) {
  const EmBox pinned = em_timeline_area(picture, TRUE);
  const gboolean is_pinned = y < pinned.y + pinned.height;
  return y < em_timeline_area(picture, is_pinned).y
             ? NULL
             : find_place(picture, is_pinned, y - origin_of(picture, is_pinned));
}

void em_timeline_paint_places(EmPainter *painter, const EmTimelinePicture *picture, double left,
                              EmPlacePaint paint, gconstpointer data) {
  for (gboolean is_pinned = FALSE; is_pinned <= TRUE; is_pinned++) {
    const EmBox area = em_timeline_area(picture, is_pinned);
    const double origin = origin_of(picture, is_pinned);
    const EmLanePlace *place = find_place(picture, is_pinned, area.y - origin),
                      *after = place_at(picture, is_pinned ? picture->pinned_count : picture->places->len);
    em_paint_clip(painter, (EmBox){left, area.y, area.width - left, area.height});
    for (; place && place < after && origin + place->top < area.y + area.height; place++)
      paint(painter, picture, place, data);
    cairo_restore(painter->cr);
  }
}

/* The same for a lane in any build. */
static guint64 identify(const EmLane *lane) {
  const guint32 sort = ((lane->form * 8 + lane->key.kind) * 4 + lane->key.owner.kind) * 32 +
                       (lane->form == EM_FORM_METRIC ? lane->key.detail : 0);
  return em_pair(sort, lane->track ? lane->track : lane->key.owner.id);
}

void em_timeline_renew_lanes(EmTimelinePicture *picture, GArray *lanes) {
  g_auto(EmIdMap) was_open = {0};
  for (guint32 index = 0; index < picture->lanes->len; index++)
    if (lane_at(picture, index)->members || lane_at(picture, index)->levels)
      em_id_map_set(&was_open, identify(lane_at(picture, index)), 1 + picture->is_open[index]);
  const EmLanePlace *top = picture->scroll > 0 ? find_place(picture, FALSE, picture->scroll) : NULL;
  const guint64 anchor = top ? identify(em_timeline_lane(picture, top)) : 0;
  const double offset = top ? picture->scroll - top->top : -1;

  em_timeline_set_lanes(picture, lanes);
  for (guint32 index = 0; index < lanes->len; index++) {
    const guint32 state = em_id_map_get(&was_open, identify(lane_at(picture, index)));
    picture->is_open[index] = state ? state - 1 : picture->is_open[index];
  }
  em_timeline_place_lanes(picture);
  for (guint index = picture->pinned_count; offset >= 0 && index < picture->places->len; index++)
    if (identify(em_timeline_lane(picture, place_at(picture, index))) == anchor)
      picture->scroll = place_at(picture, index)->top + offset;
}
