#include "widgets/views/pie-chart.h"

#include "base/error.h"
#include "draw/views/pie-picture.h"

struct _EmPieChart {
  EmCanvas parent_instance;
  EmBreakdown *breakdown;
  char *title;
  guint marked;
};

G_DEFINE_FINAL_TYPE(EmPieChart, em_pie_chart, EM_TYPE_CANVAS)

static EmPiePicture picture_of(EmPieChart *self) {
  return (EmPiePicture){self->breakdown, em_canvas_box(EM_CANVAS(self))};
}

static void paint(EmCanvas *canvas, EmPainter *painter) {
  const EmPiePicture picture = picture_of(EM_PIE_CHART(canvas));
  if (picture.breakdown && picture.breakdown->parts->len > 0)
    em_pie_paint(painter, &picture);
}

static void paint_overlay(EmCanvas *canvas, EmPainter *painter) {
  EmPieChart *self = EM_PIE_CHART(canvas);
  const EmPiePicture picture = picture_of(self);
  double x = 0, y = 0;
  guint slice = 0;
  if (!self->breakdown)
    return;
  if (gtk_widget_has_visible_focus(GTK_WIDGET(self)))
    em_paint_outline(painter, picture.area, painter->theme->accent);
  if (self->marked < self->breakdown->parts->len)
    em_pie_paint_mark(painter, &picture, self->marked);
  if (em_canvas_get_pointer(canvas, &x, &y) && em_pie_slice_at(&picture, x, y, &slice)) {
    g_autoptr(GArray) facts = em_pie_facts(self->breakdown, slice);
    em_pie_paint_mark(painter, &picture, slice);
    em_paint_facts(painter, picture.area, x, y, facts, facts->len);
  }
}

static EmExportJob *export(EmCanvas *canvas) {
  EmPieChart *self = EM_PIE_CHART(canvas);
  return self->breakdown ? em_export_job_for_pie(self->breakdown, self->title) : NULL;
}

void em_pie_chart_set(EmPieChart *self, EmBreakdown *breakdown, const char *title) {
  g_autoptr(EmBreakdown) old = self->breakdown;
  self->breakdown = em_breakdown_ref(breakdown);
  g_free(self->title);
  self->title = g_strdup(title);
  em_canvas_invalidate(EM_CANVAS(self));
}

void em_pie_chart_mark(EmPieChart *self, guint part) {
  self->marked = part;
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* The second click of a double click would land on the next level. */
static void on_click(EmPieChart *self, int presses, double x, double y, GtkGestureSingle *gesture) {
  const EmPiePicture picture = picture_of(self);
  const guint button = gtk_gesture_single_get_current_button(gesture);
  guint slice = 0;
  gtk_widget_grab_focus(GTK_WIDGET(self));
  if (!self->breakdown || presses > 1 || !em_pie_slice_at(&picture, x, y, &slice))
    return;
  if (slice >= em_pie_own_slices(self->breakdown))
    g_signal_emit_by_name(self, "part-chosen", slice);
  else if (button == GDK_BUTTON_PRIMARY || button == GDK_BUTTON_SECONDARY)
    g_signal_emit_by_name(self, button == GDK_BUTTON_PRIMARY ? "part-activated" : "part-menu", slice);
}

static gboolean on_key(EmPieChart *self, guint key, guint code, GdkModifierType modifiers) {
  const guint count = self->breakdown ? self->breakdown->parts->len : 0;
  const gboolean has_mark = self->marked < count;
  if (count == 0 || modifiers & (GDK_CONTROL_MASK | GDK_ALT_MASK))
    return FALSE;
  if (key == GDK_KEY_Right || key == GDK_KEY_Down)
    g_signal_emit_by_name(self, "part-chosen", has_mark ? (self->marked + 1) % count : 0);
  else if (key == GDK_KEY_Left || key == GDK_KEY_Up)
    g_signal_emit_by_name(self, "part-chosen", has_mark ? (self->marked + count - 1) % count : 0);
  else if (has_mark && (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter))
    g_signal_emit_by_name(self, "part-activated", self->marked);
  else if (has_mark && (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && modifiers & GDK_SHIFT_MASK)))
    g_signal_emit_by_name(self, "part-menu", self->marked);
  else
    return FALSE;
  return TRUE;
}

GtkWidget *em_pie_chart_new(void) {
  return g_object_new(EM_TYPE_PIE_CHART, NULL);
}

static void finalize(GObject *object) {
  g_clear_pointer(&EM_PIE_CHART(object)->breakdown, em_breakdown_unref);
  g_free(EM_PIE_CHART(object)->title);
  G_OBJECT_CLASS(em_pie_chart_parent_class)->finalize(object);
}

static void em_pie_chart_class_init(EmPieChartClass *class) {
  static const char *const signals[] = {"part-chosen", "part-activated", "part-menu"};
  G_OBJECT_CLASS(class)->finalize = finalize;
  EM_CANVAS_CLASS(class)->paint = paint;
  EM_CANVAS_CLASS(class)->paint_overlay = paint_overlay;
  EM_CANVAS_CLASS(class)->export = export;
  for (guint i = 0; i < G_N_ELEMENTS(signals); i++)
    g_signal_new(signals[i], EM_TYPE_PIE_CHART, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_UINT);
}

static void em_pie_chart_init(EmPieChart *self) {
  GtkEventController *click = g_object_new(GTK_TYPE_GESTURE_CLICK, "button", 0, NULL),
                     *keys = gtk_event_controller_key_new();
  self->marked = EM_NO_ROW;
  g_signal_connect_swapped(click, "pressed", G_CALLBACK(on_click), self);
  g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
  g_signal_connect(self, "state-flags-changed", G_CALLBACK(gtk_widget_queue_draw), NULL);
  gtk_widget_add_controller(GTK_WIDGET(self), click);
  gtk_widget_add_controller(GTK_WIDGET(self), keys);
  em_canvas_set_label(EM_CANVAS(self), _("Pie chart of the table beside it"));
}
