/* Zooming in or scrolling on needs blocks that are not in the recording's cache yet, and unpacking them would
 * hold up that frame. This fetches them beforehand, on any thread. */
#pragma once

#include "draw/timeline-picture.h"

typedef struct EmReadAhead EmReadAhead;

/* Notes what the picture may need next; it does not refer to the picture afterwards. */
EmReadAhead *em_read_ahead_new(const EmTimelinePicture *picture);
/* Reads it, and frees `plan`. */
void em_read_ahead_run(EmReadAhead *plan);
/* Reads what the first picture of a trace will need. Profiles and metrics open on other pages. */
void em_read_ahead_first(EmDigest *digest);
