#include "import/json/layout.h"

#define MOST_TITLE_LINES 20

/* Whether the present object, or the first in the present array, has one of two members. */
static gboolean has_member(EmJson *json, const char *one, const char *other) {
  const guint depth = json->depth;
  gboolean has = FALSE;
  if ((!em_json_enter(json, EM_JSON_ARRAY) || em_json_next(json)) && em_json_enter(json, EM_JSON_OBJECT))
    while (!has && em_json_next(json))
      has = em_json_has_key(json, one) || em_json_has_key(json, other);
  while (json->depth > depth && !json->status)
    em_json_leave(json);
  return has;
}

/* What a member of the outermost object gives away. Any one may be all that the head of a file holds. */
static EmJsonLayout judge_member(EmJson *json) {
  if (em_json_has_key(json, "traceEvents") || em_json_has_key(json, "systemTraceEvents") ||
      em_json_has_key(json, "displayTimeUnit") || em_json_has_key(json, "stackFrames") ||
      (em_json_has_key(json, "metadata") && has_member(json, "dataOrigin", "clock-domain")))
    return EM_JSON_TRACE;
  if (em_json_has_key(json, "ph") && json->kind == EM_JSON_STRING && em_span_length(json->text) == 1)
    return EM_JSON_TRACE_LINES;
  if ((em_json_has_key(json, "$schema") && em_span_find(json->text, "speedscope")) ||
      (em_json_has_key(json, "shared") && has_member(json, "frames", "frames")) ||
      (em_json_has_key(json, "profiles") && has_member(json, "events", "samples")))
    return EM_JSON_SPEEDSCOPE;
  if (((em_json_has_key(json, "nodes") || em_json_has_key(json, "head")) &&
       has_member(json, "callFrame", "functionName")) ||
      (em_json_has_key(json, "profile") && has_member(json, "nodes", "head")))
    return EM_JSON_V8_PROFILE;
  return EM_JSON_OTHER;
}

static EmJsonLayout judge(EmSpan text) {
  g_auto(EmJson) json = em_json_of(text);
  EmJsonLayout layout = EM_JSON_OTHER;
  if (em_json_next(&json) && em_json_enter(&json, EM_JSON_ARRAY)) {
    for (int tries = 0; tries < 2 && em_json_next(&json); tries++) /* Some start with an empty event. */
      if (json.kind == EM_JSON_OBJECT && has_member(&json, "ph", "ph"))
        return EM_JSON_TRACE;
  } else if (em_json_enter(&json, EM_JSON_OBJECT)) {
    while (!layout && em_json_next(&json))
      layout = judge_member(&json);
  }
  return layout;
}

EmJsonLayout em_json_find_layout(EmSpan *head) {
  EmSpan rest = *head, line;
  for (int i = 0; i < MOST_TITLE_LINES && em_probe_line(&rest, &line); i++) {
    em_span_skip_blanks(&line);
    const EmSpan text = {line.start, head->end};
    const EmJsonLayout layout = *line.start == '{' || *line.start == '[' ? judge(text) : EM_JSON_OTHER;
    if (layout) {
      *head = text;
      return layout;
    }
  }
  return EM_JSON_OTHER;
}

EmJson em_json_open(EmInput *input, EmJsonLayout *layout) {
  const EmSpan head = em_input_peek(input, 1);
  EmSpan text = head;
  const EmJsonLayout found = em_json_find_layout(&text);
  if (layout)
    *layout = found;
  em_input_skip(input, text.start - head.start);
  return em_json(input);
}
