/* The lanes of the document. A click folds a group or chooses an item. Signal: "item-changed". */
#pragma once

#include "widgets/time-canvas.h"

#define EM_TYPE_TIMELINE (em_timeline_get_type())
G_DECLARE_FINAL_TYPE(EmTimeline, em_timeline, EM, TIMELINE, EmTimeCanvas)

GtkWidget *em_timeline_new(EmDocument *document);
/* Its `track` is 0 if none is chosen. */
const EmItem *em_timeline_item(EmTimeline *self);
