#include "import/perf-script-lines.h"

#include "ingest/ingest.h"

#define PERIOD_WIDTH 10

static EmSpan take_last_word(EmSpan *text) {
  *text = em_span_trim(*text);
  const EmSpan whole = *text;
  while (text->end > text->start && !em_is_blank(text->end[-1]))
    text->end--;
  return (EmSpan){text->end, whole.end};
}

static gboolean parse_ids(EmSpan word, EmScriptHeader *header) {
  header->pid = -1;
  if (!em_span_take_int(&word, &header->tid))
    return FALSE;
  if (!em_span_take(&word, "/"))
    return em_span_is_empty(word);
  header->pid = header->tid;
  return em_span_to_int(word, &header->tid);
}

/* "NAME [PID/]TID [[CPU]]", read from the right because a name may hold spaces, digits and brackets. */
static gboolean parse_task(EmSpan text, EmScriptHeader *header) {
  EmSpan word = take_last_word(&text), inside = word;
  gint64 cpu = -1;
  const gboolean has_cpu =
      em_span_take(&inside, "[") && em_span_take_suffix(&inside, "]") && em_span_to_int(inside, &cpu);
  header->cpu = has_cpu ? cpu : -1;
  if (has_cpu)
    word = take_last_word(&text);
  header->name = em_span_trim(text);
  return parse_ids(word, header);
}

static gboolean parse_time(EmSpan word, gint64 *ts) {
  return (em_span_find_char(word, '.') || em_span_find_char(word, ',')) && em_span_take_fixed(&word, 9, ts) &&
         em_span_is(word, ":") && em_time_is_valid(*ts);
}

static void parse_after_time(EmSpan rest, EmScriptHeader *header) {
  EmSpan after_period = rest;
  gint64 period = -1;
  const gboolean has_number = em_span_to_int(em_span_take_word(&after_period), &period);
  EmSpan after_event = has_number ? after_period : rest, event = em_span_take_word(&after_event);
  if (em_span_take_suffix(&event, ":")) {
    header->event = event;
    header->period = has_number ? period : -1;
    rest = after_event;
  } else if (has_number) { /* With no event, a number is the period unless it is the frame's address. */
    guint64 address = 0;
    const gboolean is_period =
        em_span_is_empty(event) || (em_span_take_hex(&event, &address) && em_span_is_empty(event));
    header->period = is_period ? period : -1;
    rest = is_period ? after_period : rest;
  }
  header->rest = em_span_trim(rest);
}

/* Without a time, "Worker 3 812" could end in a tid or a period. perf pads a period wider than any tid. */
static gboolean parse_untimed_task(EmSpan text, EmScriptHeader *header) {
  EmSpan shorter = text;
  gint64 period = 0;
  const EmSpan last = take_last_word(&shorter);
  if (last.end - em_span_trim(shorter).end > PERIOD_WIDTH && em_span_to_int(last, &period) &&
      parse_task(shorter, header) && !em_span_is_empty(header->name)) {
    header->period = period;
    return TRUE;
  }
  return parse_task(text, header) && !em_span_is_empty(header->name);
}

gboolean em_script_parse_header(EmSpan line, gboolean bare, EmScriptHeader *header) {
  *header = (EmScriptHeader){.ts = -1, .period = -1};
  for (EmSpan rest = line, word; !em_span_is_empty(word = em_span_take_word(&rest));) {
    if (word.end[-1] != ':')
      continue;
    gint64 ts = 0;
    if (parse_time(word, &ts)) {
      header->ts = ts;
      parse_after_time(rest, header);
      EmSpan task = {line.start, word.start};
      /* With "-F +misc", letters such as "K" stand before the time. */
      return parse_task(task, header) || (g_ascii_isalpha(*take_last_word(&task).start) &&
                                          parse_task(task, header) && !em_span_is_empty(header->name));
    }
    if (g_ascii_isalpha(*word.start) && parse_untimed_task((EmSpan){line.start, word.start}, header)) {
      header->event = (EmSpan){word.start, word.end - 1};
      header->rest = em_span_trim(rest);
      return TRUE;
    }
  }
  return bare && (parse_untimed_task(line, header) || (em_is_blank(*line.start) && parse_task(line, header)));
}

/* Takes the "(…)" that ends the text and stands on its own; symbols and libraries may both hold brackets. */
static EmSpan take_library(EmSpan *text) {
  int depth = 0;
  for (const char *at = text->end; em_span_has_suffix(*text, ")") && at-- > text->start;) {
    depth += (*at == ')') - (*at == '(');
    if (depth > 0)
      continue;
    if (at > text->start && !em_is_blank(at[-1]))
      break;
    const EmSpan library = {at + 1, text->end - 1};
    *text = em_span_trim((EmSpan){text->start, at});
    return library;
  }
  return (EmSpan){0};
}

static EmSpan drop_offset(EmSpan text) {
  const char *plus = em_span_find_last_char(text, '+');
  EmSpan offset = {plus, text.end};
  guint64 value = 0;
  return plus && em_span_take(&offset, "+0x") && em_span_take_hex(&offset, &value) && em_span_is_empty(offset)
             ? (EmSpan){text.start, plus}
             : text;
}

static EmSpan known(EmSpan text) {
  return em_span_is(text, "[unknown]") ? (EmSpan){0} : text;
}

gboolean em_script_parse_frame(EmSpan line, EmScriptFrame *frame) {
  line = em_span_trim(line);
  if (!em_span_take_hex(&line, &frame->address) || !(em_span_is_empty(line) || em_is_blank(*line.start)))
    return FALSE;
  line = em_span_trim(line);
  const EmSpan library = take_library(&line);
  frame->is_inlined = em_span_is(library, "inlined");
  frame->library = frame->is_inlined ? (EmSpan){0} : known(drop_offset(library));
  frame->symbol = known(drop_offset(line));
  return TRUE;
}

EmSpan em_script_take_trailing_frame(EmScriptHeader *header) {
  /* A tracepoint's text or a data address may come first. The code address is the last one that is long, or
   * padded to look so. */
  const gboolean at_start = !em_span_is_empty(header->rest) && g_ascii_isxdigit(*header->rest.start);
  const gboolean has_library = em_span_has_suffix(header->rest, ")");
  EmSpan found = {header->rest.end, header->rest.end};
  for (EmSpan rest = header->rest, word;
       (at_start || has_library) && !em_span_is_empty(word = em_span_take_word(&rest));) {
    EmSpan digits = word;
    guint64 address = 0;
    if (!em_span_take_hex(&digits, &address) || !em_span_is_empty(digits))
      continue;
    if (word.start == header->rest.start ||
        (has_library &&
         (em_span_length(word) >= 12 || em_span_has_suffix((EmSpan){header->rest.start, word.start}, "  ")) &&
         !em_span_is_empty(rest)))
      found.start = word.start;
  }
  header->rest = em_span_trim((EmSpan){header->rest.start, found.start});
  return found;
}
