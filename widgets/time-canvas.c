#include "widgets/time-canvas.h"

#include <math.h>

#define KEY_STEP 10

typedef enum { IDLE, PRESSED, SELECTING, PANNING } Drag;

typedef struct {
  EmDocument *document;
  Drag drag;
  EmRange dragged;
  double top, bottom; /* Of the drag. */
  EmRange start_view; /* When a drag or pinch began. */
  double start_scroll;
  double key_x, key_y; /* Where a drag with the keys began. */
} EmTimeCanvasPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(EmTimeCanvas, em_time_canvas, EM_TYPE_CANVAS)

static EmTimeCanvasPrivate *state_of(EmTimeCanvas *self) {
  return em_time_canvas_get_instance_private(self);
}

EmDocument *em_time_canvas_document(EmTimeCanvas *self) {
  return state_of(self)->document;
}

gboolean em_time_canvas_is_dragging(EmTimeCanvas *self) {
  return state_of(self)->drag > PRESSED;
}

gboolean em_time_canvas_get_box(EmTimeCanvas *self, double *top, double *bottom) {
  *top = state_of(self)->top;
  *bottom = state_of(self)->bottom;
  return state_of(self)->drag == SELECTING;
}

EmRange em_time_canvas_range(EmTimeCanvas *self) {
  return state_of(self)->drag == SELECTING ? state_of(self)->dragged
                                           : em_document_selection(state_of(self)->document)->range;
}

static void pan(EmTimeCanvas *self, EmRange view, double widths) {
  const gint64 distance = (gint64)CLAMP((double)(view.to - view.from) * widths, -1e18, 1e18);
  em_document_set_view(state_of(self)->document, (EmRange){view.from + distance, view.to + distance});
}

static void zoom(EmTimeCanvas *self, EmRange view, double factor) {
  const EmAxis axis = EM_TIME_CANVAS_GET_CLASS(self)->get_axis(self);
  double x = 0, y = 0;
  const gboolean has_pointer = em_canvas_get_pointer(EM_CANVAS(self), &x, &y) && x >= axis.x;
  const gint64 fixed =
      has_pointer ? CLAMP(em_axis_time(&axis, x), view.from, view.to) : view.from / 2 + view.to / 2;
  if (factor < 1 && view.to - view.from <= 100)
    return;
  em_document_set_view(state_of(self)->document,
                       (EmRange){fixed - (gint64)MIN((double)(fixed - view.from) * factor, 2e18),
                                 fixed + (gint64)MIN((double)(view.to - fixed) * factor, 2e18)});
}

static void stretch_drag(EmTimeCanvas *self, double x, double y, double to_x, double to_y) {
  EmTimeCanvasPrivate *state = state_of(self);
  const EmAxis axis = EM_TIME_CANVAS_GET_CLASS(self)->get_axis(self);
  state->dragged = (EmRange){em_axis_time(&axis, MIN(x, to_x)), em_axis_time(&axis, MAX(x, to_x))};
  state->top = MIN(y, to_y);
  state->bottom = MAX(y, to_y);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void end_drag(EmTimeCanvas *self) {
  EmTimeCanvasPrivate *state = state_of(self);
  const EmTimeCanvasClass *class = EM_TIME_CANVAS_GET_CLASS(self);
  const gboolean selects = state->drag == SELECTING && state->dragged.to > state->dragged.from;
  state->drag = IDLE;
  if (selects && class->boxed)
    class->boxed(self, state->dragged, state->top, state->bottom);
  else if (selects)
    em_document_select_range(state->document, state->dragged, class->zooms_to_drag);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* Up and Down scroll until another key has brought the pointer out, and again where it meets an edge. */
static gboolean steer(EmTimeCanvas *self, guint key, GdkModifierType modifiers) {
  EmCanvas *canvas = EM_CANVAS(self);
  EmTimeCanvasPrivate *state = state_of(self);
  const EmAxis axis = EM_TIME_CANVAS_GET_CLASS(self)->get_axis(self);
  const double height = em_canvas_box(canvas).height, step = modifiers & GDK_CONTROL_MASK ? 1 : KEY_STEP;
  double x = 0, y = 0;
  if (!em_canvas_get_pointer(canvas, &x, &y)) {
    x = floor(axis.x + axis.width / 2);
    y = floor(height / 2);
  }
  const gboolean is_out = em_canvas_has_key_pointer(canvas);
  const double to_x = key == GDK_KEY_Home  ? (x > axis.x ? axis.x : 0)
                      : key == GDK_KEY_End ? axis.x + axis.width
                                           : x + step * ((key == GDK_KEY_Right) - (key == GDK_KEY_Left)),
               to_y = y + step * is_out * ((key == GDK_KEY_Down) - (key == GDK_KEY_Up));
  if (is_out && (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space)) {
    EM_TIME_CANVAS_GET_CLASS(self)->clicked(self, x, y);
    return TRUE;
  }
  if ((to_x == x && to_y == y) || to_y < 0 || to_y >= height)
    return FALSE;
  em_canvas_place_key_pointer(canvas, to_x, to_y);
  if (modifiers & GDK_SHIFT_MASK && state->drag == IDLE) {
    state->drag = SELECTING;
    state->key_x = x;
    state->key_y = y;
  }
  if (state->drag == SELECTING)
    stretch_drag(self, state->key_x, state->key_y, to_x, to_y);
  return TRUE;
}

static void on_key_released(EmTimeCanvas *self, guint key) {
  if ((key == GDK_KEY_Shift_L || key == GDK_KEY_Shift_R) && em_canvas_has_key_pointer(EM_CANVAS(self)))
    end_drag(self);
}

static gboolean on_key(EmTimeCanvas *self, guint key, guint code, GdkModifierType modifiers) {
  EmDocument *document = state_of(self)->document;
  GtkAdjustment *adjustment = em_canvas_adjustment(EM_CANVAS(self));
  if (!(modifiers & GDK_ALT_MASK) && steer(self, key, modifiers))
    return TRUE;
  if (modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK))
    return FALSE;
  key = gdk_keyval_to_lower(key);
  const double pages = key == GDK_KEY_Page_Down ? 1
                       : key == GDK_KEY_Page_Up ? -1
                       : key == GDK_KEY_Down    ? 0.1
                       : key == GDK_KEY_Up      ? -0.1
                                                : 0;
  if (key == GDK_KEY_w || key == GDK_KEY_s)
    zoom(self, em_document_view(document), key == GDK_KEY_w ? 1 / EM_ZOOM_STEP : EM_ZOOM_STEP);
  else if (key == GDK_KEY_a || key == GDK_KEY_d)
    pan(self, em_document_view(document), key == GDK_KEY_a ? -EM_PAN_STEP : EM_PAN_STEP);
  else if (key == GDK_KEY_f)
    em_document_set_view(document, em_selection_span(em_document_selection(document),
                                                     em_document_digest(document)->recording));
  else if (pages != 0 && gtk_adjustment_get_upper(adjustment) > 0)
    gtk_adjustment_set_value(adjustment, gtk_adjustment_get_value(adjustment) +
                                             pages * gtk_adjustment_get_page_size(adjustment));
  else
    return FALSE;
  return TRUE;
}

static gboolean on_scroll(GtkEventControllerScroll *controller, double dx, double dy, EmTimeCanvas *self) {
  const GdkModifierType modifiers =
      gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
  const EmRange view = em_document_view(state_of(self)->document);
  if (modifiers & GDK_CONTROL_MASK)
    zoom(self, view, pow(EM_ZOOM_STEP, em_scroll_steps(controller, dy)));
  else if (modifiers & GDK_SHIFT_MASK || fabs(dx) > fabs(dy))
    pan(self, view, EM_PAN_STEP * em_scroll_steps(controller, dx + dy));
  else
    return em_canvas_scroll(EM_CANVAS(self), controller, dy);
  return TRUE;
}

static void remember_start(EmTimeCanvas *self) {
  state_of(self)->start_view = em_document_view(state_of(self)->document);
  state_of(self)->start_scroll = gtk_adjustment_get_value(em_canvas_adjustment(EM_CANVAS(self)));
}

static void on_pinch(EmTimeCanvas *self, double scale) {
  zoom(self, state_of(self)->start_view, 1 / MAX(scale, 0.01));
}

static void on_drag_begin(EmTimeCanvas *self) {
  remember_start(self);
  state_of(self)->drag = PRESSED;
  gtk_widget_grab_focus(GTK_WIDGET(self));
}

static void on_drag_update(GtkGestureDrag *gesture, double dx, double dy, EmTimeCanvas *self) {
  EmTimeCanvasPrivate *state = state_of(self);
  const EmAxis axis = EM_TIME_CANVAS_GET_CLASS(self)->get_axis(self);
  double x = 0, y = 0;
  gtk_gesture_drag_get_start_point(gesture, &x, &y);
  if (state->drag == PRESSED && hypot(dx, dy) > EM_DRAG_THRESHOLD) {
    const gboolean pans =
        y < EM_TIME_CANVAS_GET_CLASS(self)->pan_height ||
        gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(gesture)) != GDK_BUTTON_PRIMARY ||
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture)) & GDK_SHIFT_MASK;
    state->drag = pans ? PANNING : SELECTING;
  }
  if (state->drag == PANNING) {
    pan(self, state->start_view, -dx / axis.width);
    gtk_adjustment_set_value(em_canvas_adjustment(EM_CANVAS(self)), state->start_scroll - dy);
  }
  stretch_drag(self, x, y, x + dx, y + dy);
}

static void on_drag_end(GtkGestureDrag *gesture, double dx, double dy, EmTimeCanvas *self) {
  const gboolean is_click = state_of(self)->drag == PRESSED;
  double x = 0, y = 0;
  gtk_gesture_drag_get_start_point(gesture, &x, &y);
  end_drag(self);
  if (is_click)
    EM_TIME_CANVAS_GET_CLASS(self)->clicked(self, x, y);
}

/* The keys act at the pointer, so they go to the canvas that it is over, unless someone is typing. */
static void on_enter(GtkWidget *widget) {
  GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(widget));
  if (!focus || !GTK_IS_EDITABLE(focus))
    gtk_widget_grab_focus(widget);
}

void em_time_canvas_set_document(EmTimeCanvas *self, EmDocument *document) {
  state_of(self)->document = g_object_ref(document);
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(em_canvas_invalidate), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "view-changed", G_CALLBACK(em_canvas_invalidate), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(em_canvas_invalidate), self,
                          G_CONNECT_SWAPPED);
}

static void finalize(GObject *object) {
  g_clear_object(&state_of(EM_TIME_CANVAS(object))->document);
  G_OBJECT_CLASS(em_time_canvas_parent_class)->finalize(object);
}

static void em_time_canvas_class_init(EmTimeCanvasClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void em_time_canvas_init(EmTimeCanvas *self) {
  GtkEventController *keys = gtk_event_controller_key_new(), *motion = gtk_event_controller_motion_new(),
                     *scroll = gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
  GtkGesture *drag = gtk_gesture_drag_new(), *pinch = gtk_gesture_zoom_new();
  gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(drag), 0);
  g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
  g_signal_connect_swapped(keys, "key-released", G_CALLBACK(on_key_released), self);
  g_signal_connect_swapped(motion, "enter", G_CALLBACK(on_enter), self);
  g_signal_connect(scroll, "scroll", G_CALLBACK(on_scroll), self);
  g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
  g_signal_connect(drag, "drag-update", G_CALLBACK(on_drag_update), self);
  g_signal_connect(drag, "drag-end", G_CALLBACK(on_drag_end), self);
  g_signal_connect_swapped(pinch, "begin", G_CALLBACK(remember_start), self);
  g_signal_connect_swapped(pinch, "scale-changed", G_CALLBACK(on_pinch), self);
  GtkEventController *const controllers[] = {keys, motion, scroll, GTK_EVENT_CONTROLLER(drag),
                                             GTK_EVENT_CONTROLLER(pinch)};
  for (guint i = 0; i < G_N_ELEMENTS(controllers); i++)
    gtk_widget_add_controller(GTK_WIDGET(self), controllers[i]);
}
