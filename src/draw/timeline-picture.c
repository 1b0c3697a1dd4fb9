#include "draw/timeline-picture.h"

#include "draw/lane-picture.h"

#include <math.h>

#define OPEN_AT_FIRST 28
#define HIT_PIXELS 1.5

static const EmLane *lane_at(const EmTimelinePicture *picture, guint32 index) {
  return &g_array_index(picture->lanes, EmLane, index);
}

static double height_of(const EmTimelinePicture *picture, const EmLane *lane) {
  switch (em_catalog_track(picture->digest->catalog, lane->track)->kind) {
  case EM_TRACK_SPAN:
  case EM_TRACK_ASYNC:
  case EM_TRACK_INSTANT:
    return 19;
  case EM_TRACK_COUNTER:
  case EM_TRACK_STATE:
    return 22;
  case EM_TRACK_SAMPLE:
    return 32;
  default:
    return 26;
  }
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
    const guint32 members = lane_at(picture, index)->members;
    picture->is_open[index] = members && (opened == 0 || (members > 1 && opened + members < OPEN_AT_FIRST));
    opened += members + (members > 0);
  }
  em_timeline_place_lanes(picture);
}

void em_timeline_place_lanes(EmTimelinePicture *picture) {
  EmLanePlace place = {0};
  g_array_set_size(picture->places, 0);
  for (; place.lane < picture->lanes->len; place.top += place.height) {
    place.height = height_of(picture, lane_at(picture, place.lane));
    g_array_append_val(picture->places, place);
    place.lane += 1 + (picture->is_open[place.lane] ? 0 : lane_at(picture, place.lane)->members);
  }
}

double em_timeline_lanes_height(const EmTimelinePicture *picture) {
  const EmLanePlace *last =
      picture->places->len ? &g_array_index(picture->places, EmLanePlace, picture->places->len - 1) : NULL;
  return last ? last->top + last->height : 0;
}

EmAxis em_timeline_axis(const EmTimelinePicture *picture) {
  return (EmAxis){picture->view, em_recording_span(picture->digest->recording).from, EM_TIMELINE_NAMES,
                  MAX(floor(picture->width) - EM_TIMELINE_NAMES, 1)};
}

/* The first place that ends below `top`. */
static guint find_place(const EmTimelinePicture *picture, double top) {
  guint low = 0, high = picture->places->len;
  while (low < high) {
    const guint middle = (low + high) / 2;
    const EmLanePlace *place = &g_array_index(picture->places, EmLanePlace, middle);
    if (place->top + place->height <= top)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static gpointer key_of(EmPick owner) {
  return GUINT_TO_POINTER(owner.id * 2 + (owner.kind == EM_PICK_THREAD));
}

void em_timeline_renew_lanes(EmTimelinePicture *picture, GArray *lanes) {
  g_autoptr(GArray) old = g_array_ref(picture->lanes);
  g_autofree guint8 *was_open = g_steal_pointer(&picture->is_open);
  g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
  for (guint32 index = 0; index < old->len; index++)
    if (lane_at(picture, index)->members)
      g_hash_table_insert(groups, key_of(lane_at(picture, index)->owner), &was_open[index]);
  const guint top = find_place(picture, picture->scroll);
  const gboolean is_scrolled = picture->scroll > 0 && top < picture->places->len;
  const EmLanePlace anchor =
      is_scrolled ? g_array_index(picture->places, EmLanePlace, top) : (EmLanePlace){0};

  em_timeline_set_lanes(picture, lanes);
  for (guint32 index = 0; index < lanes->len; index++) {
    const EmLane *lane = lane_at(picture, index);
    const guint8 *is_open = lane->members ? g_hash_table_lookup(groups, key_of(lane->owner)) : NULL;
    if (is_open)
      picture->is_open[index] = *is_open;
  }
  em_timeline_place_lanes(picture);
  for (guint index = 0; is_scrolled && index < picture->places->len; index++) {
    const EmLanePlace *place = &g_array_index(picture->places, EmLanePlace, index);
    const EmLane *lane = lane_at(picture, place->lane), *before = &g_array_index(old, EmLane, anchor.lane);
    if (lane->track == before->track && em_pick_equal(lane->owner, before->owner))
      picture->scroll += place->top - anchor.top;
  }
}

const EmLanePlace *em_timeline_place_at(const EmTimelinePicture *picture, double y) {
  const guint index = find_place(picture, y - EM_TIMELINE_RULER + round(picture->scroll));
  return y >= EM_TIMELINE_RULER && index < picture->places->len
             ? &g_array_index(picture->places, EmLanePlace, index)
             : NULL;
}

EmItem em_timeline_item_at(const EmTimelinePicture *picture, double x, double y) {
  const EmLanePlace *place = em_timeline_place_at(picture, y);
  const EmAxis axis = em_timeline_axis(picture);
  if (!place || x < axis.x || !lane_at(picture, place->lane)->track)
    return (EmItem){0};
  return em_item_find(
      picture->digest->recording, lane_at(picture, place->lane)->track,
      (EmRange){em_axis_time(&axis, x - HIT_PIXELS), em_axis_time(&axis, x + HIT_PIXELS) + 1});
}

static EmBox box_of(const EmTimelinePicture *picture, const EmLanePlace *place) {
  return (EmBox){0, EM_TIMELINE_RULER + place->top - round(picture->scroll), picture->width, place->height};
}

static void paint_name(EmPainter *painter, const EmTimelinePicture *picture, guint32 index, EmBox box) {
  const EmTheme *theme = painter->theme;
  const EmLane *lane = lane_at(picture, index);
  const double indent = lane->members ? 42 : lane->is_member ? 28 : 12, middle = box.y + box.height / 2;
  g_autofree char *label = em_lane_label(picture->digest->catalog, lane);
  const gboolean is_main =
      !lane->is_member || em_catalog_track(picture->digest->catalog, lane->track)->kind == EM_TRACK_STATE;
  em_paint_text(painter, (EmBox){indent, box.y, EM_TIMELINE_NAMES - indent - 6, box.height}, label,
                lane->members ? EM_TEXT_BOLD : EM_TEXT_SMALL, is_main ? theme->text : theme->dim_text);
  if (!lane->members)
    return;
  em_paint_rounded(painter, (EmBox){27, middle - 5, 10, 10}, 5,
                   em_color_of_owner(theme, picture->digest, lane->owner), 1);
  const gboolean is_open = picture->is_open[index];
  cairo_move_to(painter->cr, is_open ? 10 : 13, middle - (is_open ? 2 : 4));
  cairo_rel_line_to(painter->cr, 4, 4);
  cairo_rel_line_to(painter->cr, is_open ? 4 : -4, is_open ? -4 : 4);
  cairo_set_line_width(painter->cr, 1.6);
  em_paint_color(painter, theme->text, 1);
  cairo_stroke(painter->cr);
}

void em_timeline_paint(EmPainter *painter, const EmTimelinePicture *picture) {
  const EmTheme *theme = painter->theme;
  const EmAxis axis = em_timeline_axis(picture);
  g_autoptr(EmLanePainter) lanes = em_lane_painter_new(painter, picture->digest, picture->selection, &axis);
  em_paint_box(painter, (EmBox){0, 0, picture->width, picture->height}, theme->background, 1);
  em_paint_ruler(painter, &axis, (EmBox){0, 0, picture->width, EM_TIMELINE_RULER}, 6, picture->height);
  em_paint_text(painter, (EmBox){12, 0, EM_TIMELINE_NAMES - 24, EM_TIMELINE_RULER},
                em_format_duration((double)(axis.view.to - axis.view.from)).text, EM_TEXT_SMALL,
                theme->dim_text);
  em_paint_clip(painter,
                (EmBox){0, EM_TIMELINE_RULER - 1, picture->width, picture->height - EM_TIMELINE_RULER + 1});
  for (guint index = find_place(picture, picture->scroll); index < picture->places->len; index++) {
    const EmLanePlace *place = &g_array_index(picture->places, EmLanePlace, index);
    const EmLane *lane = lane_at(picture, place->lane);
    const EmBox box = box_of(picture, place);
    if (box.y >= picture->height)
      break;
    if (lane->members)
      em_paint_box(painter, box, theme->shade, 1);
    if (!lane->is_continued) {
      em_paint_box(painter, (EmBox){0, box.y - 1, box.width, 1}, theme->grid, lane->is_member ? 0.5 : 1);
      paint_name(painter, picture, place->lane, box);
    }
    if (!picture->is_open[place->lane])
      em_lane_paint(lanes, lane, box.y, box.height);
  }
  cairo_restore(painter->cr);
  em_paint_box(painter, (EmBox){0, EM_TIMELINE_RULER - 1, picture->width, 1}, theme->grid, 1);
  em_paint_box(painter, (EmBox){EM_TIMELINE_NAMES - 1, 0, 1, picture->height}, theme->grid, 1);
}

void em_timeline_paint_outline(EmPainter *painter, const EmTimelinePicture *picture, const EmItem *item,
                               EmColor color) {
  const EmAxis axis = em_timeline_axis(picture);
  const double left = MAX(em_axis_x(&axis, item->ts), axis.x - 4),
               right = MIN(em_axis_x(&axis, em_interval_end(item->ts, item->dur)), picture->width + 4);
  em_paint_clip(painter, (EmBox){axis.x, EM_TIMELINE_RULER, axis.width, picture->height - EM_TIMELINE_RULER});
  for (guint index = find_place(picture, picture->scroll);
       item->track && right >= left && index < picture->places->len; index++) {
    const EmLanePlace *place = &g_array_index(picture->places, EmLanePlace, index);
    const EmBox box = box_of(picture, place);
    if (box.y >= picture->height)
      break;
    if (lane_at(picture, place->lane)->track == item->track)
      em_paint_outline(painter, (EmBox){left, box.y + 1, right - left, box.height - 3}, color);
  }
  cairo_restore(painter->cr);
}
