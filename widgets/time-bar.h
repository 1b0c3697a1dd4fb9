/* The whole recording as a strip of its load. Dragging on it selects a range; a click clears it. */
#pragma once

#include "widgets/time-canvas.h"

#define EM_TYPE_TIME_BAR (em_time_bar_get_type())
G_DECLARE_FINAL_TYPE(EmTimeBar, em_time_bar, EM, TIME_BAR, EmTimeCanvas)

GtkWidget *em_time_bar_new(EmDocument *document);
