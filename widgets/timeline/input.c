/* What clicks, hovering and the timeline's own keys do. */
#include "analysis/events.h"
#include "base/error.h"
#include "base/text.h"
#include "draw/timeline/names.h"
#include "widgets/timeline/private.h"

#include <math.h>

/* A pointer that only passes over the CPU lanes does not make them flicker. */
#define HOVER_MS 180
#define EVENT_KEY "em-event"

static void on_event_chosen(GtkCheckButton *button, EmTimeline *self) {
  if (!gtk_check_button_get_active(button))
    return;
  EmSelection *selection = em_selection_copy(em_timeline_picture(self)->selection);
  selection->event = GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(button), EVENT_KEY));
  gtk_popover_popdown(GTK_POPOVER(gtk_widget_get_ancestor(GTK_WIDGET(button), GTK_TYPE_POPOVER)));
  em_document_select(em_time_canvas_document(EM_TIME_CANVAS(self)), selection);
}

static void add_event(EmTimeline *self, GtkWidget *list, const char *name, EmStringId event,
                      gboolean is_active) {
  g_autofree char *printable = em_text_printable(name);
  GtkWidget *button = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", printable, "group",
                                   gtk_widget_get_first_child(list), "active", is_active, NULL);
  g_object_set_data(G_OBJECT(button), EVENT_KEY, GUINT_TO_POINTER(event));
  g_signal_connect_object(button, "toggled", G_CALLBACK(on_event_chosen), self, 0);
  gtk_box_append(GTK_BOX(list), button);
}

static void offer_events(EmTimeline *self, const EmLane *lane, EmBox box) {
  const EmCatalog *catalog = self->picture.digest->catalog;
  g_autoptr(GArray) events = em_events_list(catalog);
  GtkWidget *list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
  if (em_event_gives_usage(em_catalog_text(catalog, g_array_index(events, EmEventCount, 0).name)))
    add_event(self, list, _("CPU usage"), 0, lane->shows_usage);
  for (guint i = 0; i < events->len; i++) {
    const EmStringId event = g_array_index(events, EmEventCount, i).name;
    add_event(self, list, em_catalog_text(catalog, event), event,
              !lane->shows_usage && event == lane->series->index->event);
  }
  em_timeline_pop_up(self, box,
                     g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", list, "hscrollbar-policy",
                                  GTK_POLICY_NEVER, "propagate-natural-height", TRUE, "max-content-height",
                                  360, NULL));
}

static void press_button(EmTimeline *self, const EmLanePlace *place, EmLaneButton button) {
  const EmLane *lane = em_timeline_lane(&self->picture, place);
  if (button == EM_BUTTON_FOLD) {
    self->picture.is_open[place->lane] ^= TRUE;
    em_timeline_place_lanes(&self->picture);
    em_timeline_relayout(self);
  } else if (button == EM_BUTTON_PIN || button == EM_BUTTON_GEAR) {
    GArray **keys = button == EM_BUTTON_PIN ? &self->options.pins : &self->options.charts;
    em_lane_keys_set(keys, lane->key, !em_lane_keys_have(*keys, lane->key));
    em_timeline_rebuild(self);
  } else if (button == EM_BUTTON_EVENT) {
    offer_events(self, lane, em_lane_button_box(&self->picture, place, button));
  } else if (button == EM_BUTTON_CHECK) {
    em_timeline_toggle_tick(self, lane);
  }
}

void em_timeline_on_click(EmTimeCanvas *canvas, double x, double y) {
  EmTimeline *self = EM_TIMELINE(canvas);
  const EmTimelinePicture *picture = em_timeline_picture(self);
  const EmLanePlace *place = em_timeline_place_at(picture, y);
  const EmAxis axis = em_timeline_axis(picture);
  if (y < EM_TIMELINE_RULER && x >= axis.x) {
    em_timeline_read_flags(self);
    const int flag = em_timeline_flag_at(picture, self->flags, x);
    if (flag < 0)
      em_timeline_add_flag(self, em_axis_time(&axis, x));
    else
      em_timeline_edit_flag(self, flag);
  } else if (place && x < axis.x) {
    press_button(self, place, em_lane_button_at(picture, place, x));
  } else if (place && em_timeline_lane(picture, place)->form == EM_FORM_HEAD && !place->is_pinned) {
    press_button(self, place, EM_BUTTON_FOLD);
  } else {
    g_array_set_size(self->arrows, 0);
    em_timeline_choose(self, em_timeline_item_at(picture, x, y));
  }
}

static void light_hovered(gpointer data) {
  EmTimeline *self = data;
  self->hover_source = 0;
  self->picture.lit = self->hovered;
  em_canvas_invalidate(EM_CANVAS(self));
}

static void hover(EmTimeline *self, EmUtid utid) {
  if (utid == self->hovered)
    return;
  self->hovered = utid;
  g_clear_handle_id(&self->hover_source, g_source_remove);
  if (utid != self->picture.lit)
    self->hover_source = g_timeout_add_once(HOVER_MS, light_hovered, self);
}

static void on_motion(EmTimeline *self, double x, double y) {
  const EmTimelinePicture *picture = em_timeline_picture(self);
  const EmLanePlace *place = em_timeline_place_at(picture, y);
  const gboolean is_cpu = place && em_timeline_lane(picture, place)->key.kind == EM_LANE_CPU &&
                          !em_time_canvas_is_dragging(EM_TIME_CANVAS(self));
  const EmItem item = is_cpu ? em_timeline_item_at(picture, x, y) : (EmItem){0};
  const gboolean is_button = place ? em_lane_button_at(picture, place, x) != EM_BUTTON_NONE
                                   : y < EM_TIMELINE_RULER && x >= EM_TIMELINE_NAMES;
  hover(self, item.track ? (EmUtid)item.sched.utid : 0);
  if (is_button != (gtk_widget_get_cursor(GTK_WIDGET(self)) != NULL))
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), is_button ? "pointer" : NULL);
}

static void on_leave(EmTimeline *self) {
  hover(self, 0);
}

/* That of the chosen item if its length is known, or else the selected range; or an empty one. */
static EmRange find_subject(EmTimeline *self) {
  const EmTimelinePicture *picture = em_timeline_picture(self);
  if (self->item.track && self->item.dur > 0)
    return (EmRange){self->item.ts, self->item.ts + self->item.dur};
  return em_selection_has_range(picture->selection)
             ? em_selection_span(picture->selection, picture->digest->recording)
             : (EmRange){0, 0};
}

/* Escape first takes away what is only on the timeline; the selection goes with the next one. */
static gboolean on_key(EmTimeline *self, guint key, guint code, GdkModifierType modifiers) {
  const EmRange subject = find_subject(self);
  const gint64 margin = (subject.to - subject.from) / 8;
  key = modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK) ? 0 : gdk_keyval_to_lower(key);
  if (key == GDK_KEY_m) {
    self->measured = memcmp(&subject, &self->measured, sizeof subject) == 0 ? (EmRange){0, 0} : subject;
  } else if (key == GDK_KEY_f && self->item.track && self->item.dur > 0) {
    em_document_set_view(em_time_canvas_document(EM_TIME_CANVAS(self)),
                         (EmRange){subject.from - margin, subject.to + margin});
  } else if (key == GDK_KEY_Escape &&
             (self->item.track || self->arrows->len || self->measured.to > self->measured.from)) {
    self->measured = (EmRange){0, 0};
    g_array_set_size(self->arrows, 0);
    em_timeline_choose(self, (EmItem){0});
  } else {
    return FALSE;
  }
  em_canvas_invalidate(EM_CANVAS(self));
  return TRUE;
}

/* Pinned lanes that do not all fit scroll by themselves. */
static gboolean on_scroll(GtkEventControllerScroll *controller, double dx, double dy, EmTimeline *self) {
  EmTimelinePicture *picture = em_timeline_update_picture(self);
  const EmBox area = em_timeline_area(picture, TRUE);
  const double hidden = em_timeline_area_content(picture, TRUE) - area.height;
  double x = 0, y = 0;
  if (hidden <= 0 || !em_canvas_get_pointer(EM_CANVAS(self), &x, &y) || !em_box_contains(area, x, y) ||
      fabs(dx) > fabs(dy) ||
      gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller)) &
          (GDK_CONTROL_MASK | GDK_SHIFT_MASK))
    return FALSE;
  picture->pinned_scroll =
      fmin(fmax(picture->pinned_scroll + em_scroll_steps(controller, dy) * area.height / 4, 0), hidden);
  em_canvas_invalidate(EM_CANVAS(self));
  return TRUE;
}

void em_timeline_attach_input(EmTimeline *self) {
  GtkEventController *const controllers[] = {
      gtk_event_controller_key_new(), gtk_event_controller_motion_new(),
      gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES)};
  g_signal_connect_swapped(controllers[0], "key-pressed", G_CALLBACK(on_key), self);
  g_signal_connect_swapped(controllers[1], "motion", G_CALLBACK(on_motion), self);
  g_signal_connect_swapped(controllers[1], "leave", G_CALLBACK(on_leave), self);
  g_signal_connect(controllers[2], "scroll", G_CALLBACK(on_scroll), self);
  for (guint i = 0; i < G_N_ELEMENTS(controllers); i++) {
    gtk_event_controller_set_propagation_phase(controllers[i], GTK_PHASE_CAPTURE);
    gtk_widget_add_controller(GTK_WIDGET(self), controllers[i]);
  }
}
