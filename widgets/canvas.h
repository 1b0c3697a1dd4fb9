/* The base of widgets that are painted with cairo. The picture is kept as a texture, and what follows the
 * pointer is a layer of its own, so hovering never paints the picture again. */
#pragma once

#include "draw/painter.h"
#include "widgets/export-job.h"

#include <gtk/gtk.h>

/* All canvases move alike: by this factor, and this share of the view, for each key or wheel step. */
#define EM_ZOOM_STEP 1.25
#define EM_PAN_STEP 0.08
/* Pixels that the pointer may move within a click. */
#define EM_DRAG_THRESHOLD 4

#define EM_TYPE_CANVAS (em_canvas_get_type())
G_DECLARE_DERIVABLE_TYPE(EmCanvas, em_canvas, EM, CANVAS, GtkWidget)

struct _EmCanvasClass {
  GtkWidgetClass parent_class;
  void (*paint)(EmCanvas *self, EmPainter *painter);
  void (*paint_overlay)(EmCanvas *self, EmPainter *painter);
  /* Optional: the size has changed. */
  void (*resized)(EmCanvas *self);
  /* Optional: the picture as it is now; NULL while there is none. */
  EmExportJob *(*export)(EmCanvas *self);
};

/* Paints the picture again. gtk_widget_queue_draw() repaints only the overlay. */
void em_canvas_invalidate(EmCanvas *self);
/* FALSE while the pointer is elsewhere. */
gboolean em_canvas_get_pointer(EmCanvas *self, double *x, double *y);
/* A cross that stands for the pointer, within the canvas, until the mouse moves or the focus leaves. */
void em_canvas_place_key_pointer(EmCanvas *self, double x, double y);
gboolean em_canvas_has_key_pointer(EmCanvas *self);
EmBox em_canvas_box(EmCanvas *self);
/* Its vertical scrolling, in pixels; a change repaints. */
GtkAdjustment *em_canvas_adjustment(EmCanvas *self);
/* Scrolls by a wheel's or touchpad's step; FALSE if there is nothing to scroll. */
gboolean em_canvas_scroll(EmCanvas *self, GtkEventControllerScroll *controller, double delta);
/* A scroll event's distance in wheel steps. */
double em_scroll_steps(GtkEventControllerScroll *controller, double delta);
/* A new widget with the canvas and a scrollbar that shows when it is needed. */
GtkWidget *em_canvas_with_scrollbar(EmCanvas *self);
void em_canvas_set_label(EmCanvas *self, const char *label);

const EmTheme *em_current_theme(void);
/* Calls `on_change` with the widget whenever that changes. */
void em_follow_theme(GtkWidget *widget, GCallback on_change);
