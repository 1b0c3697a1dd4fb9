#include "draw/timeline/names.h"

#include "base/error.h"

#include <math.h>

#define BUTTON 20
#define EVENT_WIDTH 112

void em_lane_add_keys(const EmLane *lane, GArray *keys) {
  const gboolean is_head = lane->form == EM_FORM_HEAD;
  for (const EmLane *each = lane + is_head; each <= lane + (is_head ? lane->members : 0); each++)
    if (each == lane || (!each->is_hidden && !each->depth))
      g_array_append_val(keys, each->key);
}

EmTick em_lane_tick(const EmSelection *selection, const EmLane *lane) {
  if (!em_selection_has_box(selection))
    return EM_TICK_ABSENT;
  g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(EmLaneKey));
  em_lane_add_keys(lane, keys);
  guint boxed = 0, ticked = 0;
  for (guint i = 0; i < keys->len; i++) {
    const EmBoxLane *found = em_selection_find_lane(selection, g_array_index(keys, EmLaneKey, i));
    boxed += found != NULL;
    ticked += found && found->is_ticked;
  }
  return !boxed ? EM_TICK_ABSENT : !ticked ? EM_TICK_OFF : ticked < keys->len ? EM_TICK_MIXED : EM_TICK_ON;
}

static gboolean has_button(const EmTimelinePicture *picture, const EmLanePlace *place, EmLaneButton button) {
  const EmLane *lane = em_timeline_lane(picture, place);
  const gboolean is_system_head = !lane->is_member && !em_lane_has_owner(lane);
  switch (lane->depth ? EM_BUTTON_NONE : button) {
  case EM_BUTTON_FOLD:
    return lane->levels || (lane->members && !place->is_pinned);
  case EM_BUTTON_PIN:
    return !is_system_head;
  case EM_BUTTON_GEAR:
    return lane->form == EM_FORM_SAMPLES && !is_system_head;
  case EM_BUTTON_EVENT:
    return lane->form == EM_FORM_SAMPLES && is_system_head;
  case EM_BUTTON_CHECK:
    return em_lane_tick(picture->selection, lane) != EM_TICK_ABSENT;
  default:
    return FALSE;
  }
}

/* From the right: the check box, while there is a box; the gear or the event; the pin. */
EmBox em_lane_button_box(const EmTimelinePicture *picture, const EmLanePlace *place, EmLaneButton button) {
  EmBox box = em_timeline_box_of(picture, place);
  if (button == EM_BUTTON_FOLD)
    return (EmBox){em_timeline_lane(picture, place)->is_member ? 12 : 4, box.y, BUTTON, box.height - 1};
  double right = EM_TIMELINE_NAMES - 4;
  right -= button != EM_BUTTON_CHECK && em_selection_has_box(picture->selection) ? BUTTON : 0;
  right -= button == EM_BUTTON_PIN && has_button(picture, place, EM_BUTTON_GEAR) ? BUTTON : 0;
  box.width = button == EM_BUTTON_EVENT ? EVENT_WIDTH : BUTTON;
  return (EmBox){right - box.width, box.y, box.width, box.height - 1};
}

EmLaneButton em_lane_button_at(const EmTimelinePicture *picture, const EmLanePlace *place, double x) {
  if (x >= EM_TIMELINE_NAMES)
    return EM_BUTTON_NONE;
  for (EmLaneButton button = EM_BUTTON_PIN; button <= EM_BUTTON_CHECK; button++) {
    const EmBox box = em_lane_button_box(picture, place, button);
    if (em_box_contains(box, x, box.y) && has_button(picture, place, button))
      return button;
  }
  return has_button(picture, place, EM_BUTTON_FOLD) ? EM_BUTTON_FOLD : EM_BUTTON_NONE;
}

static void stroke(EmPainter *painter, double width, EmColor color) {
  cairo_set_line_width(painter->cr, width);
  em_paint_color(painter, color, 1);
  cairo_stroke(painter->cr);
}

static void paint_chevron(EmPainter *painter, double x, double y, gboolean is_down, EmColor color) {
  cairo_move_to(painter->cr, x - (is_down ? 4 : 2), y - (is_down ? 2 : 4));
  cairo_rel_line_to(painter->cr, 4, 4);
  cairo_rel_line_to(painter->cr, is_down ? 4 : -4, is_down ? -4 : 4);
  stroke(painter, 1.6, color);
}

static void paint_star(EmPainter *painter, EmBox box, gboolean is_filled, EmColor color) {
  for (int corner = 0; corner < 10; corner++) {
    const double radius = corner % 2 ? 2.7 : 6;
    cairo_line_to(painter->cr, box.x + box.width / 2 + radius * sin(corner * G_PI / 5),
                  box.y + box.height / 2 + 0.5 - radius * cos(corner * G_PI / 5));
  }
  cairo_close_path(painter->cr);
  em_paint_color(painter, color, is_filled);
  cairo_fill_preserve(painter->cr);
  stroke(painter, 1.1, color);
}

static void paint_gear(EmPainter *painter, EmBox box, EmColor color) {
  const double x = box.x + box.width / 2, y = box.y + box.height / 2;
  cairo_arc(painter->cr, x, y, 3.3, 0, 2 * G_PI);
  for (int tooth = 0; tooth < 8; tooth++) {
    cairo_move_to(painter->cr, x + 3.5 * cos(tooth * G_PI_4), y + 3.5 * sin(tooth * G_PI_4));
    cairo_line_to(painter->cr, x + 6.2 * cos(tooth * G_PI_4), y + 6.2 * sin(tooth * G_PI_4));
  }
  stroke(painter, 2.2, color);
}

static void paint_check(EmPainter *painter, EmBox area, EmTick tick) {
  const EmTheme *theme = painter->theme;
  const EmBox box = {area.x + 3, area.y + round(area.height / 2) - 7, 14, 14};
  em_paint_rounded(painter, box, 4, tick == EM_TICK_OFF ? theme->dim_text : theme->accent, 1);
  if (tick == EM_TICK_OFF) {
    em_paint_rounded(painter, (EmBox){box.x + 1.5, box.y + 1.5, 11, 11}, 2.5, theme->background, 1);
    return;
  }
  cairo_move_to(painter->cr, box.x + 3.5, box.y + 7);
  if (tick == EM_TICK_ON)
    cairo_rel_line_to(painter->cr, 2.5, 2.8);
  cairo_line_to(painter->cr, box.x + 10.5, box.y + (tick == EM_TICK_ON ? 4 : 7));
  stroke(painter, 1.8, theme->background);
}

static void paint_event(EmPainter *painter, EmBox box, const EmCatalog *catalog, const EmLane *lane) {
  const EmTheme *theme = painter->theme;
  em_paint_rounded(painter, (EmBox){box.x, box.y + 4, box.width, box.height - 8}, 5, theme->text, 0.1);
  em_paint_text(painter, (EmBox){box.x + 7, box.y, box.width - 25, box.height},
                lane->shows_usage ? _("CPU usage") : em_catalog_text(catalog, lane->series->index->event),
                EM_TEXT_SMALL, theme->text);
  paint_chevron(painter, box.x + box.width - 11, box.y + box.height / 2, TRUE, theme->text);
}

/* Returns where the leftmost of them starts. */
static double paint_buttons(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place) {
  const EmTheme *theme = painter->theme;
  const EmLane *lane = em_timeline_lane(picture, place);
  double left = EM_TIMELINE_NAMES - 6;
  for (EmLaneButton button = EM_BUTTON_FOLD; button <= EM_BUTTON_CHECK; button++) {
    if (!has_button(picture, place, button) || (button == EM_BUTTON_PIN && !lane->is_pinned))
      continue;
    const EmBox box = em_lane_button_box(picture, place, button);
    left = button == EM_BUTTON_FOLD ? left : MIN(left, box.x - 2);
    if (button == EM_BUTTON_FOLD)
      paint_chevron(painter, box.x + box.width / 2, box.y + box.height / 2, picture->is_open[place->lane],
                    lane->members ? theme->text : theme->dim_text);
    else if (button == EM_BUTTON_PIN)
      paint_star(painter, box, TRUE, theme->accent);
    else if (button == EM_BUTTON_GEAR)
      paint_gear(painter, box,
                 lane->has_chart ? theme->accent : em_color_mix(theme->dim_text, theme->background, 0.25));
    else if (button == EM_BUTTON_EVENT)
      paint_event(painter, box, picture->digest->catalog, lane);
    else
      paint_check(painter, box, em_lane_tick(picture->selection, lane));
  }
  return left;
}

void em_lane_name_paint(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place) {
  const EmTheme *theme = painter->theme;
  const EmCatalog *catalog = picture->digest->catalog;
  const EmLane *lane = em_timeline_lane(picture, place);
  const gboolean is_head = !lane->is_member && lane->key.kind != EM_LANE_CPU,
                 has_dot = is_head && em_lane_has_owner(lane);
  EmBox box = em_timeline_box_of(picture, place);
  if (picture->search && em_search_has_owner(picture->search, lane->key.owner))
    em_paint_box(painter, (EmBox){0, box.y, EM_TIMELINE_NAMES, box.height - 1}, theme->match, 0.22);
  if (has_dot)
    em_paint_rounded(painter, (EmBox){25, box.y + box.height / 2 - 5.5, 10, 10}, 5,
                     em_color_of_owner(theme, picture->digest, lane->key.owner), 1);
  box.x = has_dot ? 40 : is_head ? 25 : lane->is_member ? 32 : 12;
  box.width = paint_buttons(painter, picture, place) - box.x;
  box.height--;

  g_autofree char *label = em_lane_label(catalog, lane);
  /* Away from its group, a process's lane has to say whose it is. */
  const char *role = place->is_pinned && lane->track && lane->key.owner.kind == EM_PICK_PROCESS
                         ? em_process_name(catalog, lane->key.owner.id)
                         : em_lane_role(catalog, lane);
  const double role_width = role ? MIN(em_text_measure(painter, role, EM_TEXT_SMALL) + 6, box.width / 2) : 0;
  const EmTextStyle style = is_head ? EM_TEXT_BOLD : EM_TEXT_SMALL;
  box.width = MIN(box.width - role_width, em_text_measure(painter, label, style));
  em_paint_text(painter, box, label, style, theme->text);
  em_paint_text(painter, (EmBox){box.x + box.width + 6, box.y, role_width - 6, box.height}, role,
                EM_TEXT_SMALL, theme->dim_text);
}

void em_lane_name_paint_hover(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place,
                              EmLaneButton button) {
  const EmTheme *theme = painter->theme;
  const EmLane *lane = em_timeline_lane(picture, place);
  if (has_button(picture, place, EM_BUTTON_PIN) && !lane->is_pinned) {
    const EmBox box = em_lane_button_box(picture, place, EM_BUTTON_PIN);
    em_paint_box(painter, box, lane->form == EM_FORM_HEAD ? theme->shade : theme->background, 1);
    paint_star(painter, box, FALSE, theme->dim_text);
  }
  const EmBox box = em_lane_button_box(picture, place, button);
  if (button > EM_BUTTON_FOLD)
    em_paint_rounded(painter, (EmBox){box.x, box.y + box.height / 2 - 10, box.width, 20}, 5, theme->text,
                     0.1);
}
