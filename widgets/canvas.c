#include "widgets/canvas.h"

#include <adwaita.h>

#define PIXELS_PER_STEP 60
#define CROSS_ARM 9

typedef struct {
  EmPainter *painter;
  cairo_surface_t *picture;
  GdkTexture *texture; /* Of the picture, for renderers other than cairo's. */
  GtkAdjustment *adjustment;
  gboolean has_pointer, is_of_keys;
  double x, y, mouse_x, mouse_y;
} EmCanvasPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(EmCanvas, em_canvas, GTK_TYPE_WIDGET)

const EmTheme *em_current_theme(void) {
  static const EmTheme *const themes[][2] = {{&em_theme_light, &em_theme_light_contrast},
                                             {&em_theme_dark, &em_theme_dark_contrast}};
  AdwStyleManager *style = adw_style_manager_get_default();
  return themes[adw_style_manager_get_dark(style)][adw_style_manager_get_high_contrast(style)];
}

void em_follow_theme(GtkWidget *widget, GCallback on_change) {
  AdwStyleManager *style = adw_style_manager_get_default();
  g_signal_connect_object(style, "notify::dark", on_change, widget, G_CONNECT_SWAPPED);
  g_signal_connect_object(style, "notify::high-contrast", on_change, widget, G_CONNECT_SWAPPED);
}

EmBox em_canvas_box(EmCanvas *self) {
  return (EmBox){0, 0, gtk_widget_get_width(GTK_WIDGET(self)), gtk_widget_get_height(GTK_WIDGET(self))};
}

static cairo_surface_t *render(EmCanvas *self, EmPainter *painter) {
  const int scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
  cairo_surface_t *surface =
      cairo_image_surface_create(CAIRO_FORMAT_ARGB32, gtk_widget_get_width(GTK_WIDGET(self)) * scale,
                                 gtk_widget_get_height(GTK_WIDGET(self)) * scale);
  cairo_surface_set_device_scale(surface, scale, scale);
  painter->cr = cairo_create(surface);
  EM_CANVAS_GET_CLASS(self)->paint(self, painter);
  g_clear_pointer(&painter->cr, cairo_destroy);
  cairo_surface_flush(surface);
  return surface;
}

static GdkTexture *make_texture(cairo_surface_t *surface) {
  const gsize stride = cairo_image_surface_get_stride(surface);
  const int height = cairo_image_surface_get_height(surface);
  g_autoptr(GBytes) pixels =
      g_bytes_new_with_free_func(cairo_image_surface_get_data(surface), stride * height,
                                 (GDestroyNotify)cairo_surface_destroy, cairo_surface_reference(surface));
  return gdk_memory_texture_new(cairo_image_surface_get_width(surface), height, GDK_MEMORY_DEFAULT, pixels,
                                stride);
}

static void paint_cross(EmPainter *painter, double x, double y) {
  const EmColor colors[] = {painter->theme->background, painter->theme->text};
  for (int i = 0; i < 2; i++) {
    const double arm = CROSS_ARM - i, half = 2 - i;
    em_paint_box(painter, (EmBox){x - arm, y - half, 2 * arm, 2 * half}, colors[i], 1);
    em_paint_box(painter, (EmBox){x - half, y - arm, 2 * half, 2 * arm}, colors[i], 1);
  }
}

static void snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
  EmCanvas *self = EM_CANVAS(widget);
  EmCanvasPrivate *state = em_canvas_get_instance_private(self);
  const graphene_rect_t bounds =
      GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget), (float)gtk_widget_get_height(widget));
  if (!state->painter)
    state->painter =
        em_painter_new(NULL, pango_font_description_get_family(
                                 pango_context_get_font_description(gtk_widget_get_pango_context(widget))));
  state->painter->theme = em_current_theme();
  if (!state->picture)
    state->picture = render(self, state->painter);
  if (!cairo_image_surface_get_data(state->picture)) /* The widget is empty, or too large for an image. */
    return;
  /* GTK's cairo renderer converts a texture anew for each frame, which takes longer than painting it. */
  const gboolean takes_surface =
      GSK_IS_CAIRO_RENDERER(gtk_native_get_renderer(gtk_widget_get_native(widget)));
  if (!takes_surface && !state->texture)
    state->texture = make_texture(state->picture);
  if (!takes_surface)
    gtk_snapshot_append_texture(snapshot, state->texture, &bounds);
  state->painter->cr = gtk_snapshot_append_cairo(snapshot, &bounds);
  if (takes_surface) {
    cairo_set_source_surface(state->painter->cr, state->picture, 0, 0);
    cairo_paint(state->painter->cr);
  }
  EM_CANVAS_GET_CLASS(self)->paint_overlay(self, state->painter);
  if (state->is_of_keys)
    paint_cross(state->painter, state->x, state->y);
  g_clear_pointer(&state->painter->cr, cairo_destroy);
}

void em_canvas_invalidate(EmCanvas *self) {
  EmCanvasPrivate *state = em_canvas_get_instance_private(self);
  g_clear_pointer(&state->picture, cairo_surface_destroy);
  g_clear_object(&state->texture);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline) {
  if (EM_CANVAS_GET_CLASS(widget)->resized)
    EM_CANVAS_GET_CLASS(widget)->resized(EM_CANVAS(widget));
  em_canvas_invalidate(EM_CANVAS(widget));
}

static void on_motion(EmCanvas *self, double x, double y) {
  EmCanvasPrivate *state = em_canvas_get_instance_private(self);
  if (state->has_pointer && state->mouse_x == x && state->mouse_y == y)
    return;
  state->has_pointer = TRUE;
  state->is_of_keys = FALSE;
  state->x = state->mouse_x = x;
  state->y = state->mouse_y = y;
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_leave(EmCanvas *self) {
  EmCanvasPrivate *state = em_canvas_get_instance_private(self);
  state->has_pointer = state->is_of_keys = FALSE;
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_focus_changed(EmCanvas *self) {
  if (em_canvas_has_key_pointer(self) && !gtk_widget_has_focus(GTK_WIDGET(self)))
    on_leave(self);
}

void em_canvas_place_key_pointer(EmCanvas *self, double x, double y) {
  EmCanvasPrivate *state = em_canvas_get_instance_private(self);
  const EmBox box = em_canvas_box(self);
  state->has_pointer = state->is_of_keys = TRUE;
  state->x = CLAMP(x, 0, box.width - 1);
  state->y = CLAMP(y, 0, box.height - 1);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

gboolean em_canvas_has_key_pointer(EmCanvas *self) {
  return ((const EmCanvasPrivate *)em_canvas_get_instance_private(self))->is_of_keys;
}

gboolean em_canvas_get_pointer(EmCanvas *self, double *x, double *y) {
  const EmCanvasPrivate *state = em_canvas_get_instance_private(self);
  *x = state->x;
  *y = state->y;
  return state->has_pointer;
}

GtkAdjustment *em_canvas_adjustment(EmCanvas *self) {
  return ((EmCanvasPrivate *)em_canvas_get_instance_private(self))->adjustment;
}

double em_scroll_steps(GtkEventControllerScroll *controller, double delta) {
  return gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_WHEEL
             ? delta
             : delta / PIXELS_PER_STEP * 2;
}

static gboolean can_scroll(GtkAdjustment *adjustment) {
  return gtk_adjustment_get_upper(adjustment) > gtk_adjustment_get_page_size(adjustment);
}

gboolean em_canvas_scroll(EmCanvas *self, GtkEventControllerScroll *controller, double delta) {
  GtkAdjustment *adjustment = em_canvas_adjustment(self);
  gtk_adjustment_set_value(adjustment, gtk_adjustment_get_value(adjustment) +
                                           em_scroll_steps(controller, delta) * PIXELS_PER_STEP);
  return can_scroll(adjustment);
}

static void show_if_needed(GtkWidget *scrollbar, GtkAdjustment *adjustment) {
  gtk_widget_set_opacity(scrollbar, can_scroll(adjustment));
}

GtkWidget *em_canvas_with_scrollbar(EmCanvas *self) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0),
            *scrollbar = gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, em_canvas_adjustment(self));
  gtk_widget_set_hexpand(GTK_WIDGET(self), TRUE);
  gtk_widget_set_vexpand(GTK_WIDGET(self), TRUE);
  gtk_box_append(GTK_BOX(box), GTK_WIDGET(self));
  gtk_box_append(GTK_BOX(box), scrollbar);
  gtk_widget_add_css_class(box, "view");
  gtk_widget_set_opacity(scrollbar, 0);
  g_signal_connect_object(em_canvas_adjustment(self), "changed", G_CALLBACK(show_if_needed), scrollbar,
                          G_CONNECT_SWAPPED);
  return box;
}

void em_canvas_set_label(EmCanvas *self, const char *label) {
  gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

static void finalize(GObject *object) {
  EmCanvasPrivate *state = em_canvas_get_instance_private(EM_CANVAS(object));
  g_clear_pointer(&state->painter, em_painter_free);
  g_clear_pointer(&state->picture, cairo_surface_destroy);
  g_clear_object(&state->texture);
  g_clear_object(&state->adjustment);
  G_OBJECT_CLASS(em_canvas_parent_class)->finalize(object);
}

static void em_canvas_class_init(EmCanvasClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  GTK_WIDGET_CLASS(class)->snapshot = snapshot;
  GTK_WIDGET_CLASS(class)->size_allocate = size_allocate;
  gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void em_canvas_init(EmCanvas *self) {
  EmCanvasPrivate *state = em_canvas_get_instance_private(self);
  GtkEventController *motion = gtk_event_controller_motion_new();
  state->adjustment = g_object_ref_sink(gtk_adjustment_new(0, 0, 0, 0, 0, 0));
  g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
  g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
  gtk_widget_add_controller(GTK_WIDGET(self), motion);
  gtk_widget_set_focusable(GTK_WIDGET(self), TRUE);
  g_signal_connect_object(state->adjustment, "value-changed", G_CALLBACK(em_canvas_invalidate), self,
                          G_CONNECT_SWAPPED);
  gtk_widget_add_css_class(GTK_WIDGET(self), "canvas");
  em_follow_theme(GTK_WIDGET(self), G_CALLBACK(em_canvas_invalidate));
  g_signal_connect(self, "notify::has-focus", G_CALLBACK(on_focus_changed), NULL);
  g_signal_connect(self, "notify::scale-factor", G_CALLBACK(em_canvas_invalidate), NULL);
}
