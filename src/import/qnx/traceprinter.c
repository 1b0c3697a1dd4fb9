/* traceprinter's text: a header of "TRACE_KEY:: value" lines, and events of the form
 *
 *     t:0x1310f052 CPU:00 THREAD  :THRUNNING     pid:1 tid:1
 *
 * whose arguments may go on in indented lines. */
#include "base/units.h"
#include "import/formats.h"
#include "import/qnx/events.h"

#define SHORT_STAMP_DIGITS 8
#define CONTINUED_MAX 4096

typedef struct {
  guint64 stamp;
  gboolean is_whole_stamp;
  gint64 cpu;
  EmSpan class, name, arguments;
} Line;

typedef struct {
  EmIngest *ingest;
  EmQnxEvents *events;
} Printer;

/* The events that are known by their class, or by their class and name. Each number comes from the argument
 * of that key; "" is the number that stands in place of a name. */
static const struct {
  const char *class, *name;
  EmQnxKind kind;
  const char *pid, *tid, *value;
} forms[] = {
    {"THREAD", NULL, EM_QNX_STATE, "pid:", "tid:"},
    {"KER_CALL", NULL, EM_QNX_CALL},
    {"KER_EXIT", NULL, EM_QNX_CALL_EXIT},
    {"INT_CALL", NULL, EM_QNX_CALL_INTERRUPTED},
    {"KER_INT", NULL, EM_QNX_CALL_INTERRUPTED},
    {"COMM", "SND_MESSAGE", EM_QNX_SEND, "pid:", NULL, "rcvid:"},
    {"COMM", "REC_MESSAGE", EM_QNX_RECEIVE, "pid:", NULL, "rcvid:"},
    {"COMM", "REPLY_MESSAGE", EM_QNX_REPLY, "pid:", "tid:"},
    {"COMM", "MSG_ERROR", EM_QNX_REPLY, "pid:", "tid:"},
    {"COMM", "SND_PULSE", EM_QNX_PULSE, "pid:"},
    {"COMM", "REC_PULSE", EM_QNX_PULSE, "pid:"},
    {"INT_ENTR", NULL, EM_QNX_INTERRUPT, NULL, NULL, ""},
    {"INT_EXIT", NULL, EM_QNX_INTERRUPT_EXIT, NULL, NULL, ""},
    {"INT_HANDLER_ENTR", NULL, EM_QNX_HANDLER, "PID:", NULL, ""},
    {"INT_HANDLER_EXIT", NULL, EM_QNX_HANDLER_EXIT, NULL, NULL, ""},
    {"INTERRUPT", "INT_DELIVER", EM_QNX_INTERRUPT_DELIVER, NULL, NULL, "intr_id:"},
    {"PROCESS", "PROCCREATE", EM_QNX_PROCESS, "pid:", NULL, "ppid:"},
    {"PROCESS", "PROCCREATE_NAME", EM_QNX_PROCESS, "pid:", NULL, "ppid:"},
    {"PROCESS", "PROCDESTROY", EM_QNX_PROCESS_END, "pid:"},
    {"PROCESS", "PROCDESTROY_NAME", EM_QNX_PROCESS_END, "pid:"},
    {"PROCESS", "PROCTHREAD_NAME", EM_QNX_THREAD_NAME, "pid:", "tid:"},
    {"USREVENT", NULL, EM_QNX_USER},
    {"CONTROL", "DROPPED", EM_QNX_LOSS, NULL, NULL, "dropped_events = "},
};

static gboolean parse_line(EmSpan text, Line *line) {
  em_span_skip_blanks(&text);
  if (!em_span_take(&text, "t:0x") && !em_span_take(&text, "c:0x"))
    return FALSE;
  const char *digits = text.start;
  if (!em_span_take_hex(&text, &line->stamp))
    return FALSE;
  line->is_whole_stamp = text.start - digits > SHORT_STAMP_DIGITS;
  em_span_skip_blanks(&text);
  if (!em_span_take(&text, "CPU:") || !em_span_take_int(&text, &line->cpu) || line->cpu < 0 ||
      line->cpu >= EM_QNX_CPUS)
    return FALSE;
  line->class = em_span_trim(em_span_take_until(&text, ':'));
  line->name = em_span_take_word(&text);
  line->arguments = text;
  return TRUE;
}

/* What follows `key`, where that starts a word; empty if it is absent. */
static EmSpan find_argument(EmSpan text, const char *key) {
  for (EmSpan rest = text; (rest.start = em_span_find(rest, key)); rest.start++)
    if (rest.start == text.start || em_is_blank(rest.start[-1]))
      return (EmSpan){rest.start + strlen(key), rest.end};
  return (EmSpan){0};
}

/* True without a key. */
static gboolean read_number(const Line *line, const char *key, gint64 *value) {
  if (!key)
    return TRUE;
  EmSpan text = *key ? find_argument(line->arguments, key) : line->name;
  gint64 number = 0;
  if (!(em_span_take(&text, "0x") ? em_span_take_hex(&text, (guint64 *)&number)
                                  : em_span_take_int(&text, &number)))
    return FALSE;
  *value = (guint32)number;
  return TRUE;
}

static EmStringId intern(const Printer *printer, EmSpan text) {
  return em_span_is_empty(text) ? 0 : em_ingest_text(printer->ingest, text);
}

/* `EVENT:7, d0:0x1 d1:0x2` or `EVENT:7 STR:"text"`, which QNX 8 follows with the words. */
static gboolean read_user_event(const Printer *printer, const Line *line, EmQnxEvent *event) {
  EmSpan number = line->name, text = find_argument(line->arguments, "STR:");
  gint64 first = 0, second = 0;
  if (em_span_take(&text, "\""))
    text.end = MAX(em_span_find_last_char((EmSpan){text.start - 1, text.end}, '"'), text.start);
  event->name = intern(printer, text);
  read_number(line, "d0:", &first);
  read_number(line, "d1:", &second);
  event->pid = first;
  event->tid = second;
  return em_span_take(&number, "EVENT:") && em_span_take_int(&number, &event->value);
}

static gboolean read_rest(Printer *printer, const Line *line, EmQnxEvent *event) {
  EmSpan name = line->name;
  switch (event->kind) {
  case EM_QNX_STATE:
    em_span_take(&name, "TH");
    read_number(line, "priority:", &event->value);
    return (event->name = intern(printer, name)) != 0;
  case EM_QNX_CALL:
  case EM_QNX_CALL_EXIT:
    if (em_span_has_prefix(em_span_trim(line->arguments), "ret_val:-1,"))
      read_number(line, "errno:", &event->value);
    name = em_span_take_until(&name, '/');
    /* The exit alone has this short name. */
    event->name =
        intern(printer, em_span_is(name, "SYNC_CONDVAR_SIG") ? em_span("SYNC_CONDVAR_SIGNAL") : name);
    return event->name != 0;
  case EM_QNX_PROCESS:
  case EM_QNX_THREAD_NAME:
    event->name = intern(printer, em_span_trim(find_argument(line->arguments, "name:")));
    return TRUE;
  case EM_QNX_PULSE:
    event->name = intern(printer, name);
    return TRUE;
  case EM_QNX_USER:
    return read_user_event(printer, line, event);
  default:
    return TRUE;
  }
}

static gboolean read_control(Printer *printer, const Line *line) {
  gint64 first = 0, second = 0;
  if (em_span_is(line->name, "BUFFER") && read_number(line, "sequence = ", &first))
    em_qnx_events_begin_buffer(printer->events, line->cpu, first);
  if (!em_span_is(line->name, "TIME") || line->is_whole_stamp)
    return TRUE;
  if (!read_number(line, "msb:", &first) || !read_number(line, "lsb(offset):", &second))
    return FALSE;
  em_qnx_events_set_time(printer->events, line->cpu, em_pair(first, second));
  em_qnx_events_tick(printer->events, line->cpu, line->stamp);
  return TRUE;
}

static gboolean read_event(Printer *printer, const Line *line) {
  if (line->is_whole_stamp)
    em_qnx_events_set_time(printer->events, line->cpu, line->stamp);
  else
    em_qnx_events_tick(printer->events, line->cpu, line->stamp);
  for (guint i = 0; i < G_N_ELEMENTS(forms); i++) {
    if (!em_span_is(line->class, forms[i].class) || (forms[i].name && !em_span_is(line->name, forms[i].name)))
      continue;
    EmQnxEvent event = {.kind = forms[i].kind, .cpu = line->cpu, .value = -1};
    gint64 pid = 0, tid = 0;
    if (!read_number(line, forms[i].pid, &pid) || !read_number(line, forms[i].tid, &tid) ||
        !read_number(line, forms[i].value, &event.value))
      return FALSE;
    event.pid = pid;
    event.tid = tid;
    if (!read_rest(printer, line, &event))
      return FALSE;
    em_qnx_events_add(printer->events, em_qnx_events_now(printer->events), event);
    return TRUE;
  }
  if (em_span_is(line->class, "CONTROL"))
    return read_control(printer, line);
  em_warn_about(&printer->ingest->warnings, EM_WARN_IGNORED_EVENT, 1, line->class);
  return TRUE;
}

/* `text` is an event's lines, joined. */
static void read_joined(Printer *printer, GString *text, gint64 line_number) {
  Line line;
  if (parse_line((EmSpan){text->str, text->str + text->len}, &line) && !read_event(printer, &line))
    em_warn_about(&printer->ingest->warnings, EM_WARN_BAD_LINE, 1,
                  em_span(em_label("#%" G_GINT64_FORMAT, line_number).text));
  g_string_truncate(text, 0);
}

static void read_header_line(Printer *printer, EmSpan text) {
  EmSpan key = em_span_trim(em_span_take_until(&text, ':'));
  em_span_take(&key, "TRACE_");
  if (em_span_take(&text, ":"))
    em_qnx_events_set_header(printer->events, key, em_span_trim(text));
}

static int probe(EmSpan head) {
  int score = 0;
  Line line;
  for (EmSpan text; em_probe_line(&head, &text);)
    score += parse_line(text, &line) || em_span_has_prefix(text, "TRACEPRINTER version");
  return score * 100; /* Many lines of arguments may stand between two events. */
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autoptr(EmQnxEvents) events = em_qnx_events_new(ingest);
  g_autoptr(GString) joined = g_string_new(NULL);
  Printer printer = {ingest, events};
  gint64 first_line = 0;
  for (EmSpan text; em_input_line(input, &text);) {
    Line line;
    const gboolean is_event = parse_line(text, &line);
    if (is_event) {
      read_joined(&printer, joined, first_line);
      first_line = input->line_number;
    }
    if (!first_line)
      read_header_line(&printer, text);
    else if (!is_event && !em_span_is_empty(text) && !em_is_blank(*text.start))
      em_skip_bad_line(input, ingest);
    else if (joined->len < CONTINUED_MAX)
      g_string_append_len(joined, text.start, (gssize)em_span_length(text));
  }
  read_joined(&printer, joined, first_line);
  return em_qnx_events_finish(events, error);
}

const EmFormat em_format_qnx_traceprinter = {"qnx-traceprinter", probe, decode};
