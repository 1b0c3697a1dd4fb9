/* Tells the JSON formats apart by their keys, below any prompt or title that was copied along. */
#pragma once

#include "import/formats.h"
#include "import/json/reader.h"

typedef enum {
  EM_JSON_OTHER,
  EM_JSON_TRACE,       /* An array of events, or an object with one. */
  EM_JSON_TRACE_LINES, /* Events one after another. */
  EM_JSON_SPEEDSCOPE,
  EM_JSON_V8_PROFILE,
} EmJsonLayout;

/* Moves `head` to where the JSON starts. */
EmJsonLayout em_json_find_layout(EmSpan *head);
/* A reader at that place of an input that has been probed. `layout` may be NULL. */
EmJson em_json_open(EmInput *input, EmJsonLayout *layout);
