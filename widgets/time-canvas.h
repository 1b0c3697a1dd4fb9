/* A canvas with the document's time across it. W/S, Ctrl+wheel and pinching zoom at the pointer; A/D, a
 * sideways wheel and dragging with Shift or the middle button pan; dragging selects; F zooms to the
 * selection. The arrow keys move a pointer of their own, which clicks with Enter and drags with Shift. */
#pragma once

#include "widgets/canvas.h"
#include "widgets/document.h"

#define EM_TYPE_TIME_CANVAS (em_time_canvas_get_type())
G_DECLARE_DERIVABLE_TYPE(EmTimeCanvas, em_time_canvas, EM, TIME_CANVAS, EmCanvas)

struct _EmTimeCanvasClass {
  EmCanvasClass parent_class;
  EmAxis (*get_axis)(EmTimeCanvas *self);
  void (*clicked)(EmTimeCanvas *self, double x, double y);
  /* Optional: selects what was dragged over, in place of the range alone. */
  void (*boxed)(EmTimeCanvas *self, EmRange range, double top, double bottom);
  gboolean zooms_to_drag; /* Whether the view follows a range that is selected here. */
  double pan_height;      /* A drag that starts this near the top pans. */
};

/* Once, right after construction. */
void em_time_canvas_set_document(EmTimeCanvas *self, EmDocument *document);
EmDocument *em_time_canvas_document(EmTimeCanvas *self);
gboolean em_time_canvas_is_dragging(EmTimeCanvas *self);
/* Whether a range is being dragged, and if so between which heights. */
gboolean em_time_canvas_get_box(EmTimeCanvas *self, double *top, double *bottom);
/* The range that is being dragged, or else the selected one. */
EmRange em_time_canvas_range(EmTimeCanvas *self);
