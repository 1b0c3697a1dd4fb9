/* Painting a whole timeline. */
#include "analysis/timeline/flows.h"
#include "base/error.h"
#include "draw/lane-picture.h"
#include "draw/timeline/arrows.h"
#include "draw/timeline/names.h"

/* More would hide the lanes; they come as the view narrows. */
#define MOST_FLOWS 120

static void paint_lane(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place,
                       gconstpointer lanes) {
  const EmLane *lane = em_timeline_lane(picture, place);
  const EmBox box = em_timeline_box_of(picture, place);
  if (!lane->is_member && lane->key.kind != EM_LANE_CPU && !lane->depth)
    em_paint_box(painter, box, painter->theme->shade, 1);
  if (!lane->depth) {
    em_paint_box(painter, (EmBox){0, box.y - 1, box.width, 1}, painter->theme->grid,
                 lane->is_member ? 0.5 : 1);
    em_lane_name_paint(painter, picture, place);
  }
  if (lane->form != EM_FORM_HEAD || place->is_pinned || !picture->is_open[place->lane])
    em_lane_paint((EmLanePainter *)lanes, lane, box.y, box.height);
}

static void paint_flows(EmPainter *painter, const EmTimelinePicture *picture) {
  g_autoptr(GArray) flows = g_array_new(FALSE, FALSE, sizeof(EmFlowRow));
  em_flows_find(picture->digest->recording, picture->view, MOST_FLOWS, flows);
  em_timeline_paint_flows(painter, picture, flows, FALSE);
}

void em_timeline_paint(EmPainter *painter, const EmTimelinePicture *picture) {
  const EmTheme *theme = painter->theme;
  const EmAxis axis = em_timeline_axis(picture);
  const EmBox pinned = em_timeline_area(picture, TRUE), others = em_timeline_area(picture, FALSE);
  g_autoptr(EmLanePainter) lanes = em_lane_painter_new(painter, picture);
  g_autofree char *length =
      g_strdup_printf(_("%s in view"), em_format_duration((double)(axis.view.to - axis.view.from)).text);
  em_paint_box(painter, (EmBox){0, 0, picture->width, picture->height}, theme->background, 1);
  em_paint_ruler(painter, &axis, (EmBox){0, 0, picture->width, EM_TIMELINE_RULER}, 6, picture->height);
  em_paint_text(painter, (EmBox){12, 0, EM_TIMELINE_NAMES - 24, EM_TIMELINE_RULER}, length, EM_TEXT_SMALL,
                theme->dim_text);
  em_timeline_paint_places(painter, picture, 0, paint_lane, lanes);
  paint_flows(painter, picture);
  em_paint_box(painter, (EmBox){0, EM_TIMELINE_RULER - 1, picture->width, 1}, theme->grid, 1);
  em_paint_box(painter, (EmBox){EM_TIMELINE_NAMES - 1, 0, 1, picture->height}, theme->grid, 1);
  em_paint_box(painter,
               (EmBox){0, pinned.y + pinned.height, picture->width, others.y - pinned.y - pinned.height},
               theme->dim_text, 0.45);
}
