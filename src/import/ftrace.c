/* ftrace text, as the kernel, trace-cmd report, atrace, systrace, bytrace and hitrace write it:
 *
 *     NAME-TID [(TGID)] [CPU] [FLAGS] TIME: EVENT: TEXT
 *
 * Only a line's first header counts, so a marker's text cannot pass for an event. */
#include "base/error.h"
#include "import/formats.h"
#include "import/function-graph.h"
#include "import/trace-markers.h"
#include "ingest/sched.h"
#include "ingest/threads.h"

typedef struct {
  EmSpan thread_name;
  gint64 tid, pid;
  gboolean has_unit; /* Clocks such as "counter" and "x86-tsc" print whole ticks. */
  EmTraceEvent event;
} Line;

/* What stands before "[CPU]", read from the right because a name may hold anything. */
static gboolean parse_task(EmSpan text, Line *line) {
  while (text.end > text.start && text.end[-1] == ' ')
    text.end--;
  line->pid = -1;
  if (em_span_take_suffix(&text, ")")) {
    const char *open = em_span_find_last_char(text, '(');
    if (!open)
      return FALSE;
    if (!em_span_to_int(em_span_trim((EmSpan){open + 1, text.end}), &line->pid))
      line->pid = -1;
    text.end = open;
  }
  text = em_span_trim(text);
  const char *digits = text.end;
  while (digits > text.start && em_is_digit(digits[-1]))
    digits--;
  if (digits == text.start || digits[-1] != '-')
    return FALSE;
  line->thread_name = (EmSpan){text.start, digits - 1};
  return em_span_to_int((EmSpan){digits, text.end}, &line->tid);
}

static gboolean parse_time(EmSpan word, Line *line) {
  if (!em_span_take_suffix(&word, ":"))
    return FALSE;
  line->has_unit = em_span_find_char(word, '.') || em_span_find_char(word, ',');
  return em_span_take_fixed(&word, line->has_unit ? 9 : 0, &line->event.ts) && em_span_is_empty(word) &&
         em_time_is_valid(line->event.ts);
}

static void parse_event(EmSpan rest, EmTraceEvent *event) {
  em_span_skip_blanks(&rest);
  const char *name = rest.start;
  while (rest.start < rest.end && (g_ascii_isalnum(*rest.start) || *rest.start == '_'))
    rest.start++;
  event->name = (EmSpan){name, rest.start};
  em_span_take(&rest, ":");
  event->text = em_span_trim(rest);
}

/* The flags have h or H in a hard interrupt, s in a soft one, and z or Z in a non-maskable one. Their place
 * differs between kernels, but no other flag is one of these letters. */
static gboolean is_in_interrupt(EmSpan flags) {
  for (const char *flag = flags.start; flag < flags.end; flag++)
    if (*flag == 'h' || *flag == 'H' || *flag == 's' || *flag == 'z' || *flag == 'Z')
      return TRUE;
  return FALSE;
}

/* "12us+:", where the mark tells the delay to the next line and may be a space. */
static gboolean take_latency_time(EmSpan *text, Line *line) {
  em_span_skip_blanks(text);
  EmSpan rest = *text;
  if (!em_span_take_fixed(&rest, 3, &line->event.ts) || !em_span_take(&rest, "us") ||
      em_span_length(rest) < 2 || rest.start[1] != ':')
    return parse_time(em_span_take_word(text), line);
  text->start = rest.start + 2;
  line->has_unit = TRUE;
  return em_time_is_valid(line->event.ts);
}

/* The latency format: "NAME-TID CPUFLAGS TIME: EVENT: TEXT", where the name is at most a few words. */
static gboolean parse_latency_line(EmSpan text, Line *line) {
  EmSpan rest = text;
  for (int words = 0; words < 8; words++) {
    const EmSpan task = {text.start, em_span_take_word(&rest).end};
    EmSpan after = rest, place = em_span_take_word(&after);
    if (!em_span_take_int(&place, &line->event.cpu) || em_span_length(place) < 3 ||
        !strchr(".dDbX", *place.start) || !parse_task(task, line) || !take_latency_time(&after, line))
      continue;
    line->event.in_interrupt = is_in_interrupt(place);
    parse_event(after, &line->event);
    return TRUE;
  }
  return FALSE;
}

static gboolean parse_line(EmSpan text, Line *line) {
  for (EmSpan rest = text; (rest.start = em_span_find_char(rest, '['));) {
    const EmSpan task = {text.start, rest.start++};
    if (!em_span_take_int(&rest, &line->event.cpu) || !em_span_take(&rest, "]") || !parse_task(task, line))
      continue;
    const EmSpan flags_or_time = em_span_take_word(&rest);
    if (!parse_time(flags_or_time, line) && !parse_time(em_span_take_word(&rest), line))
      break;
    line->event.in_interrupt = is_in_interrupt(flags_or_time);
    parse_event(rest, &line->event);
    return TRUE;
  }
  return parse_latency_line(text, line);
}

static gboolean is_html(EmSpan head) {
  EmSpan line;
  if (!em_probe_line(&head, &line))
    return FALSE;
  line = em_span_trim(line);
  return (em_span_length(line) >= 14 && g_ascii_strncasecmp(line.start, "<!DOCTYPE html", 14) == 0) ||
         em_span_has_prefix(line, "<html");
}

static int probe(EmSpan head) {
  /* A systrace page may hold megabytes of viewer before its trace. */
  if (is_html(head))
    return EM_PROBE_CERTAIN;
  int score = 0;
  Line line;
  for (EmSpan text; em_probe_line(&head, &text);)
    score +=
        parse_line(text, &line) || em_span_has_prefix(text, "# tracer: ") || em_function_graph_is_line(text);
  return score * 2;
}

/* Markers are "tracing_mark_write: TEXT", "0: TEXT", or trace-cmd's "print: CALLER: TEXT". */
static gboolean take_marker(EmTraceEvent *event) {
  if (!em_span_is(event->name, "print"))
    return em_span_is(event->name, "tracing_mark_write") || em_span_is(event->name, "0");
  EmSpan rest = event->text;
  const EmSpan caller = em_span_take_word(&rest);
  if (em_span_has_suffix(caller, ":") && !em_span_find_char(caller, '|'))
    event->text = rest;
  return TRUE;
}

static gboolean decode_event(EmIngest *ingest, Line *line) {
  EmTraceEvent *event = &line->event;
  event->utid = em_threads_get(ingest->threads, line->tid, line->pid);
  /* The name in the header is a cached one, and "<...>" or "<1234>" where the kernel had none. */
  if (!em_catalog_thread(ingest->catalog, event->utid)->name &&
      !(em_span_has_prefix(line->thread_name, "<") && em_span_has_suffix(line->thread_name, ">")))
    em_threads_set_name(ingest->threads, event->utid, line->thread_name);
  if (take_marker(event)) {
    em_trace_marker_decode(ingest, event);
    return TRUE;
  }
  EmEventResult result = em_trace_event_decode(ingest, event);
  if (result == EM_EVENT_UNKNOWN)
    result = em_function_graph_decode_event(ingest, event);
  if (result == EM_EVENT_UNKNOWN)
    em_warn_about(&ingest->warnings, EM_WARN_IGNORED_EVENT, 1, event->name);
  if (result != EM_EVENT_MALFORMED)
    em_ingest_note_time(ingest, event->ts);
  return result != EM_EVENT_MALFORMED;
}

/* `latest` has the time of each CPU's last event. */
static void lose_events(EmIngest *ingest, const gint64 *latest, EmSpan cpu_text, gint64 lost) {
  gint64 cpu = 0;
  if (em_span_take_int(&cpu_text, &cpu) && cpu >= 0 && cpu < EM_MAX_CPUS)
    em_sched_lose(ingest->sched, cpu, latest[cpu], lost);
}

/* Whether it is a line that tracers write between events. Notes what they say of losses. */
static gboolean decode_remark(EmIngest *ingest, const gint64 *latest, EmSpan text) {
  gint64 kept = 0, written = 0, lost = 0;
  if (em_span_take(&text, "# entries-in-buffer/entries-written: ")) {
    if (em_span_take_int(&text, &kept) && em_span_take(&text, "/") && em_span_take_int(&text, &written) &&
        kept >= 0 && written > kept)
      em_warn(&ingest->warnings, EM_WARN_OVERWRITTEN, written - kept);
    return TRUE;
  }
  if (em_span_has_prefix(text, "CPU:") &&
      em_span_find(text, "EVENTS")) { /* "[LOST 12 EVENTS]", "[12 EVENTS DROPPED]" */
    em_span_take(&text, "CPU:");
    const EmSpan cpu = em_span_take_until(&text, '[');
    em_span_take(&text, "LOST ");
    em_warn(&ingest->warnings, EM_WARN_LOST_EVENTS, em_span_take_int(&text, &lost) ? lost : 1);
    lose_events(ingest, latest, cpu, lost);
    return TRUE;
  }
  /* Its earlier events were overwritten, while those of another CPU go back further. */
  if (em_span_has_suffix(text, " buffer started ####") && em_span_take(&text, "##### CPU ")) {
    lose_events(ingest, latest, text, 0);
    return TRUE;
  }
  return em_span_is_empty(text) || *text.start == '#' || em_span_has_prefix(text, "=> ") ||
         em_span_has_prefix(text, "-----");
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  const gboolean in_html = is_html(input->waiting);
  g_autoptr(EmFunctionGraph) graph = em_function_graph_new(ingest);
  g_autofree gint64 *latest = g_new0(gint64, EM_MAX_CPUS);
  gboolean has_begun = FALSE, has_header = FALSE, has_ticks = FALSE, is_closed = FALSE;
  em_catalog_set(ingest->catalog, EM_KEY_CLOCK, em_span("ftrace"));

  for (EmSpan text; em_input_line(input, &text);) {
    Line line;
    if (in_html && !em_span_take_suffix(&text, "\\n\\"))
      em_span_take_suffix(&text, "\\n\";");
    if (parse_line(text, &line)) {
      has_begun = TRUE;
      is_closed = FALSE;
      has_ticks |= !line.has_unit;
      if (line.event.cpu >= 0 && line.event.cpu < EM_MAX_CPUS)
        latest[line.event.cpu] = line.event.ts;
      if (!decode_event(ingest, &line))
        em_skip_bad_line(input, ingest);
    } else if (em_function_graph_decode_line(graph, text)) {
      has_begun = TRUE;
    } else if (!decode_remark(ingest, latest, em_span_trim(text)) && has_begun && !in_html) {
      em_skip_bad_line(input, ingest);
    } else if (in_html) {
      has_header |= em_span_has_prefix(text, "# tracer: ");
      is_closed |= em_span_find(text, "</script>") != NULL;
    }
  }
  em_warn(&ingest->warnings, EM_WARN_CLOCK_UNIT, has_ticks);
  if (!in_html)
    return TRUE;
  input->lacks_line_end = FALSE;
  input->is_cut |= !is_closed;
  return has_begun || has_header ||
         em_fail(error, EM_ERROR_INPUT, _("it is a web page without a systrace in it"));
}

const EmFormat em_format_ftrace = {"ftrace", probe, decode};
