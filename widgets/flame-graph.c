#include "widgets/flame-graph.h"

#include "base/error.h"

#include <math.h>

#define MARGIN 8
#define LEAST_MARKED_WIDTH 4

struct _EmFlameGraph {
  EmCanvas parent_instance;
  char *title;
  EmCallTree *tree, *sketch;
  guint8 *matches;
  guint32 zoomed, marked;
  double from, to;
  double drag_from, drag_scroll;
  gboolean is_dragging, is_icicle;
  gboolean follows_keys; /* The tooltip is that of the marked frame, until the pointer moves. */
  double pointer_x, pointer_y;
};

G_DEFINE_FINAL_TYPE(EmFlameGraph, em_flame_graph, EM_TYPE_CANVAS)

/* How far it is scrolled away from the root. */
static double scroll_of(EmFlameGraph *self) {
  GtkAdjustment *adjustment = em_canvas_adjustment(EM_CANVAS(self));
  if (self->is_icicle)
    return round(gtk_adjustment_get_value(adjustment));
  return round(gtk_adjustment_get_upper(adjustment) - gtk_adjustment_get_page_size(adjustment) -
               gtk_adjustment_get_value(adjustment));
}

static EmFlamePicture picture_of(EmFlameGraph *self) {
  const EmBox box = em_canvas_box(EM_CANVAS(self));
  return (EmFlamePicture){
      self->tree,
      self->from,
      self->to,
      self->matches,
      {MARGIN, self->is_icicle ? MARGIN : 0, MAX(box.width - MARGIN, 1), MAX(box.height - MARGIN, 1)},
      scroll_of(self),
      self->is_icicle};
}

static void scroll_to(EmFlameGraph *self, double scroll) {
  const EmFlamePicture picture = picture_of(self);
  const double page = picture.area.height, height = self->tree ? MAX(em_flame_height(&picture), page) : page;
  gtk_adjustment_configure(em_canvas_adjustment(EM_CANVAS(self)),
                           self->is_icicle ? scroll : MAX(height - page - scroll, 0), 0, height, EM_FLAME_ROW,
                           page, page);
  em_canvas_invalidate(EM_CANVAS(self));
}

static void resized(EmCanvas *canvas) {
  scroll_to(EM_FLAME_GRAPH(canvas), scroll_of(EM_FLAME_GRAPH(canvas)));
}

static void set_view(EmFlameGraph *self, double from, double width) {
  const double total = self->tree->nodes[0].total;
  width = CLAMP(width, total * 1e-9, total);
  self->from = CLAMP(from, 0, total - width);
  self->to = self->from + width;
  resized(EM_CANVAS(self));
}

void em_flame_graph_zoom_to(EmFlameGraph *self, guint32 node) {
  if (!self->tree)
    return;
  const double bottom = self->tree->nodes[node].depth * (double)EM_FLAME_ROW,
               page = picture_of(self).area.height;
  self->zoomed = node;
  set_view(self, self->tree->nodes[node].start, self->tree->nodes[node].total);
  if (bottom < scroll_of(self) || bottom > scroll_of(self) + page * 0.75)
    scroll_to(self, MAX(bottom - page / 3, 0));
}

void em_flame_graph_set_sketch(EmFlameGraph *self, EmCallTree *sketch) {
  g_clear_pointer(&self->sketch, em_call_tree_unref);
  if (!self->tree || self->to - self->from >= self->tree->nodes[0].total)
    self->sketch = em_call_tree_ref(sketch);
  em_canvas_invalidate(EM_CANVAS(self));
}

const EmCallTree *em_flame_graph_shown(EmFlameGraph *self) {
  return self->sketch ? self->sketch : self->tree;
}

void em_flame_graph_set_tree(EmFlameGraph *self, EmCallTree *tree) {
  g_clear_pointer(&self->sketch, em_call_tree_unref);
  g_autoptr(EmCallTree) old = self->tree;
  self->tree = em_call_tree_ref(tree);
  self->marked = 0;
  g_clear_pointer(&self->matches, g_free);
  const guint32 zoomed = old ? em_call_tree_find_like(tree, old, self->zoomed) : 0;
  if (!old || old->recording == tree->recording || old->nodes[0].total <= 0) {
    em_flame_graph_zoom_to(self, zoomed);
    return;
  }
  /* The recording has grown: the scrolling stays, and so does a zoom that is not to a frame. */
  const double growth = tree->nodes[0].total / old->nodes[0].total;
  if (self->zoomed)
    set_view(self, tree->nodes[zoomed].start, tree->nodes[zoomed].total);
  else if (self->to - self->from < old->nodes[0].total)
    set_view(self, self->from * growth, (self->to - self->from) * growth);
  else
    set_view(self, 0, tree->nodes[0].total);
  self->zoomed = zoomed;
}

void em_flame_graph_set_matches(EmFlameGraph *self, guint8 *matches) {
  g_free(self->matches);
  self->matches = matches;
  em_canvas_invalidate(EM_CANVAS(self));
}

void em_flame_graph_set_icicle(EmFlameGraph *self, gboolean is_icicle) {
  const double scroll = scroll_of(self);
  self->is_icicle = is_icicle;
  scroll_to(self, scroll);
}

EmBox em_flame_graph_box(EmFlameGraph *self, guint32 node) {
  const EmFlamePicture picture = picture_of(self);
  return em_flame_box(&picture, node);
}

const EmCallTree *em_flame_graph_tree(EmFlameGraph *self) {
  return self->tree;
}

void em_flame_graph_mark(EmFlameGraph *self, guint32 node) {
  g_autofree char *description =
      g_strdup_printf("%s, %.2f%%", em_call_tree_function(self->tree, node)->name,
                      em_call_tree_percent(self->tree, self->tree->nodes[node].total));
  gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, description, -1);
  self->marked = node;
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void paint(EmCanvas *canvas, EmPainter *painter) {
  const EmCallTree *sketch = EM_FLAME_GRAPH(canvas)->sketch;
  EmFlamePicture picture = picture_of(EM_FLAME_GRAPH(canvas));
  if (sketch)
    picture = (EmFlamePicture){
        sketch, 0, sketch->nodes[0].total, NULL, picture.area, picture.scroll, picture.is_icicle};
  em_paint_box(painter, em_canvas_box(canvas), painter->theme->background, 1);
  if (picture.tree)
    em_flame_paint(painter, &picture);
}

static void paint_overlay(EmCanvas *canvas, EmPainter *painter) {
  EmFlameGraph *self = EM_FLAME_GRAPH(canvas);
  const EmFlamePicture picture = picture_of(self);
  double x = 0, y = 0;
  guint32 node = 0;
  if (!self->tree || self->sketch)
    return;
  const gboolean has_pointer = em_canvas_get_pointer(canvas, &x, &y);
  const EmBox marked = em_flame_box(&picture, self->marked);
  self->follows_keys &= x == self->pointer_x && y == self->pointer_y && gtk_widget_is_focus(GTK_WIDGET(self));
  if ((self->marked || gtk_widget_has_visible_focus(GTK_WIDGET(self))) && marked.width > 0)
    em_paint_outline(painter, marked, painter->theme->text);
  if (self->follows_keys && marked.width > 0) {
    node = self->marked;
    x = marked.x + marked.width / 2;
    y = marked.y + marked.height / 2;
  } else if (self->is_dragging || !has_pointer || !em_flame_node_at(&picture, x, y, &node)) {
    return;
  }
  g_autoptr(GArray) facts = em_flame_facts(self->tree, node);
  em_paint_box(painter, em_flame_box(&picture, node), 0xffffff, 0.3);
  em_paint_facts(painter, em_canvas_box(canvas), x, y, facts, facts->len);
}

static void zoom(EmFlameGraph *self, double factor) {
  const EmBox area = picture_of(self).area;
  double x = 0, y = 0;
  const double share = em_canvas_get_pointer(EM_CANVAS(self), &x, &y) ? CLAMP((x - area.x) / area.width, 0, 1)
                                                                      : 0.5,
               width = self->to - self->from;
  self->zoomed = 0;
  set_view(self, self->from + width * share * (1 - factor), width * factor);
}

static void pan(EmFlameGraph *self, double from, double widths) {
  set_view(self, from + (self->to - self->from) * widths, self->to - self->from);
}

/* The nearest node on the same level, to the left or the right; the node itself at the edge. */
static guint32 beside(const EmCallTree *tree, guint32 node, int step) {
  const guint32 other = node + step;
  return node && other < tree->node_count && tree->nodes[other].depth == tree->nodes[node].depth ? other
                                                                                                 : node;
}

void em_flame_graph_reveal(EmFlameGraph *self, guint32 node) {
  const EmCallNode *target = &self->tree->nodes[node];
  const double near = target->depth * (double)EM_FLAME_ROW, page = picture_of(self).area.height;
  if (em_flame_graph_box(self, node).width < LEAST_MARKED_WIDTH) {
    const gboolean fits_parent = target->total * picture_of(self).area.width >=
                                 LEAST_MARKED_WIDTH * self->tree->nodes[target->parent].total;
    em_flame_graph_zoom_to(self, fits_parent ? target->parent : node);
  }
  scroll_to(self, MIN(MAX(scroll_of(self), near + EM_FLAME_ROW - page), near));
}

static void move_to(EmFlameGraph *self, guint32 node) {
  em_flame_graph_reveal(self, node);
  self->follows_keys = TRUE;
  em_canvas_get_pointer(EM_CANVAS(self), &self->pointer_x, &self->pointer_y);
  g_signal_emit_by_name(self, "node-chosen", node);
}

static gboolean on_frame_key(EmFlameGraph *self, guint key, GdkModifierType modifiers) {
  const EmCallNode *node = &self->tree->nodes[self->marked];
  const EmBox box = em_flame_graph_box(self, self->marked);
  if (key == (self->is_icicle ? GDK_KEY_Down : GDK_KEY_Up))
    move_to(self, node->child_count ? node->first_child : self->marked);
  else if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    move_to(self, node->parent);
  else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    move_to(self, beside(self->tree, self->marked, key == GDK_KEY_Left ? -1 : 1));
  else if (key == GDK_KEY_Home)
    move_to(self, 0);
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_f)
    em_flame_graph_zoom_to(self, self->marked);
  else if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && modifiers & GDK_SHIFT_MASK))
    g_signal_emit_by_name(self, "menu-requested", box.x + MAX(box.width, 0) / 2, box.y + box.height);
  else
    return FALSE;
  return TRUE;
}

static gboolean on_key(EmFlameGraph *self, guint key, guint code, GdkModifierType modifiers) {
  key = gdk_keyval_to_lower(key);
  if (!self->tree || modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK))
    return FALSE;
  if (key == GDK_KEY_w || key == GDK_KEY_s)
    zoom(self, key == GDK_KEY_w ? 1 / EM_ZOOM_STEP : EM_ZOOM_STEP);
  else if (key == GDK_KEY_a || key == GDK_KEY_d)
    pan(self, self->from, key == GDK_KEY_a ? -EM_PAN_STEP : EM_PAN_STEP);
  else if (key == GDK_KEY_Escape && self->to - self->from < self->tree->nodes[0].total)
    em_flame_graph_zoom_to(self, 0);
  else
    return on_frame_key(self, key, modifiers);
  return TRUE;
}

static gboolean on_scroll(GtkEventControllerScroll *controller, double dx, double dy, EmFlameGraph *self) {
  const GdkModifierType modifiers =
      gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
  if (!self->tree)
    return FALSE;
  if (modifiers & GDK_CONTROL_MASK)
    zoom(self, pow(EM_ZOOM_STEP, em_scroll_steps(controller, dy)));
  else if (modifiers & GDK_SHIFT_MASK || fabs(dx) > fabs(dy))
    pan(self, self->from, EM_PAN_STEP * em_scroll_steps(controller, dx + dy));
  else
    return em_canvas_scroll(EM_CANVAS(self), controller, dy);
  return TRUE;
}

static void on_drag_begin(EmFlameGraph *self) {
  self->drag_from = self->from;
  self->drag_scroll = scroll_of(self);
  gtk_widget_grab_focus(GTK_WIDGET(self));
}

static void on_drag_update(EmFlameGraph *self, double dx, double dy) {
  self->is_dragging |= self->tree && hypot(dx, dy) > EM_DRAG_THRESHOLD;
  if (!self->is_dragging)
    return;
  pan(self, self->drag_from, -dx / picture_of(self).area.width);
  scroll_to(self, MAX(self->drag_scroll + (self->is_icicle ? -dy : dy), 0));
}

static void on_drag_end(GtkGestureDrag *gesture, double dx, double dy, EmFlameGraph *self) {
  const EmFlamePicture picture = picture_of(self);
  const gboolean was_click = !self->is_dragging && self->tree && !self->sketch;
  double x = 0, y = 0;
  guint32 node = 0;
  self->is_dragging = FALSE;
  gtk_gesture_drag_get_start_point(gesture, &x, &y);
  if (!was_click || !em_flame_node_at(&picture, x, y, &node))
    return;
  g_signal_emit_by_name(self, "node-chosen", node);
  if (gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(gesture)) == GDK_BUTTON_SECONDARY)
    g_signal_emit_by_name(self, "menu-requested", x, y);
  else
    em_flame_graph_zoom_to(self, node);
}

static EmExportJob *export(EmCanvas *canvas) {
  const EmFlamePicture picture = picture_of(EM_FLAME_GRAPH(canvas));
  if (!picture.tree)
    return NULL;
  g_autofree char *title = g_strjoin(" · ", EM_FLAME_GRAPH(canvas)->title, picture.tree->event, NULL);
  return em_export_job_for_flame(&picture, title);
}

static void finalize(GObject *object) {
  EmFlameGraph *self = EM_FLAME_GRAPH(object);
  g_clear_pointer(&self->tree, em_call_tree_unref);
  g_clear_pointer(&self->sketch, em_call_tree_unref);
  g_free(self->matches);
  g_free(self->title);
  G_OBJECT_CLASS(em_flame_graph_parent_class)->finalize(object);
}

static void em_flame_graph_class_init(EmFlameGraphClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  EM_CANVAS_CLASS(class)->paint = paint;
  EM_CANVAS_CLASS(class)->paint_overlay = paint_overlay;
  EM_CANVAS_CLASS(class)->resized = resized;
  EM_CANVAS_CLASS(class)->export = export;
  g_signal_new("node-chosen", EM_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_UINT);
  g_signal_new("menu-requested", EM_TYPE_FLAME_GRAPH, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
               G_TYPE_DOUBLE, G_TYPE_DOUBLE);
}

static void em_flame_graph_init(EmFlameGraph *self) {
  GtkEventController *keys = gtk_event_controller_key_new(),
                     *scroll = gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
  GtkGesture *drag = gtk_gesture_drag_new();
  gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(drag), 0);
  g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
  g_signal_connect(scroll, "scroll", G_CALLBACK(on_scroll), self);
  g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
  g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
  g_signal_connect(drag, "drag-end", G_CALLBACK(on_drag_end), self);
  gtk_widget_add_controller(GTK_WIDGET(self), keys);
  gtk_widget_add_controller(GTK_WIDGET(self), scroll);
  gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
  gtk_widget_set_size_request(GTK_WIDGET(self), 300, 4 * EM_FLAME_ROW);
  em_canvas_set_label(EM_CANVAS(self), _("Flame Graph"));
}

GtkWidget *em_flame_graph_new(const char *title) {
  GtkWidget *self = g_object_new(EM_TYPE_FLAME_GRAPH, NULL);
  EM_FLAME_GRAPH(self)->title = g_strdup(title);
  return self;
}
