/* The tabs below a timeline: the chosen item, and tables of whatever the selection holds. */
#pragma once

#include "widgets/timeline.h"

GtkWidget *em_details_new(EmDocument *document, EmTimeline *timeline);
