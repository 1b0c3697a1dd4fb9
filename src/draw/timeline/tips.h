/* What a timeline says about the point under the pointer. */
#pragma once

#include "draw/timeline-picture.h"

/* EmFact, of which the first is the title; NULL if nothing is there. */
GArray *em_timeline_facts_at(const EmTimelinePicture *picture, double x, double y);
