/* A folder of the pages of a long OpenHarmony trace, as one input. */
#pragma once

#include "import/input.h"

/* The paths of its pages, in order; none for anything but such a folder. */
GPtrArray *em_long_trace_list(const char *path);
/* Takes `input`, which was opened from `path`, and returns it unless that is a folder. */
EmInput *em_long_trace_open(EmInput *input, const char *path);
