/* The reports of Alibaba's diagnose-tools, and of `emberline task-info --report`.
 *
 * "##CGROUP:[x] TID [SEQUENCE] …" opens a record and "##" closes it. Between them, frames come leaf first,
 * among headings and the tool's complaints. The lines before a record say when and why it was made. Marks
 * are sought anywhere in a line, so the prefixes of a log do not matter. The reports of locks lack the
 * opening line. */
#include "base/error.h"
#include "base/units.h"
#include "import/formats.h"
#include "ingest/module-job.h"
#include "ingest/snapshot.h"
#include "ingest/symbolise.h"
#include "ingest/threads.h"

#define HEADER "##" EM_CGROUP_PREFIX
/* Other pairs in brackets are not times: this is in 1973. */
#define EARLIEST_SECOND 100000000

typedef enum { KERNEL = '@', USER = '~', LABEL = '*', PROCESS = '^' } Mark;

typedef struct {
  Mark mark;
  EmFrameRow row;
} Frame;

typedef struct {
  EmIngest *ingest;
  EmLook look, last; /* What has been said of the coming record, and the one before. */
  gint64 pid, pid_of_tid, tid;
  gboolean is_of_lock, is_open, has_stack, has_outer_part, is_reversed;
  int name;       /* The index of the thread's frame, or -1. */
  GArray *frames; /* Frame */
  GArray *locations;
  gint64 timed, untimed;
} Decoder;

static gboolean take_id(EmSpan *line, gint64 *id) {
  em_span_skip_blanks(line);
  return em_span_take_int(line, id) && *id >= 0 && *id <= G_MAXINT32;
}

/* "4935 / 4959" */
static gboolean take_ids(EmSpan line, gint64 *pid, gint64 *tid) {
  return take_id(&line, pid) && em_span_take(&line, " /") && take_id(&line, tid);
}

/* Leaves `line` behind the sequence number. A cgroup's name may hold brackets. */
static gboolean take_header(EmSpan *line, EmSpan *cgroup, gint64 *tid) {
  EmSpan rest = *line;
  if (!em_span_skip_past(&rest, HEADER))
    return FALSE;
  for (const char *start = rest.start; em_span_skip_past(&rest, "] ");) {
    EmSpan ahead = rest;
    if (take_id(&ahead, tid) && em_span_has_prefix(em_span_take_word(&ahead), "[")) {
      *cgroup = (EmSpan){start, rest.start - strlen("] ")};
      *line = ahead;
      return TRUE;
    }
  }
  return FALSE;
}

/* Leaves `line` at what follows the address. */
static gboolean take_frame(EmSpan *line, Mark *mark, guint64 *address) {
  for (EmSpan rest = *line; em_span_skip_past(&rest, "#") && !em_span_is_empty(rest);) {
    EmSpan ahead = {rest.start + 1, rest.end};
    em_span_skip_blanks(&ahead);
    if (*rest.start && strchr("@~*^", *rest.start) && em_span_take(&ahead, "0x") &&
        em_span_take_hex(&ahead, address)) {
      *mark = (Mark)*rest.start;
      *line = ahead;
      return TRUE;
    }
  }
  return FALSE;
}

/* "**CGROUP:[/]; bash;top; 1200". Returns the event that it counts, or NULL. */
static const char *take_folded(EmSpan *line) {
  static const char *const kinds[][2] = {{"**" EM_CGROUP_PREFIX, "utilization"},
                                         {"*#" EM_CGROUP_PREFIX, "pages"},
                                         {"*^" EM_CGROUP_PREFIX, "wild"},
                                         {"**CPU ", "syscall-count"},
                                         {"*#CPU ", "syscall-cost"},
                                         {"**step ", "run-trace"}};
  const char *star = em_span_find_char(*line, '*');
  for (guint i = 0; star && i < G_N_ELEMENTS(kinds); i++) {
    const char *found = em_span_find((EmSpan){star, line->end}, kinds[i][0]);
    if (found && em_span_find_char((EmSpan){found, line->end}, ';')) {
      line->start = found + strlen("**");
      return kinds[i][1];
    }
  }
  return NULL;
}

/* The first line of a record of mutex-monitor or rw-sem. */
static gboolean tells_of_lock(EmSpan line) {
  return em_span_find(line, "MUTEX延迟：") || em_span_find(line, "RW_SEM延迟：");
}

static int probe(EmSpan head) {
  if (em_span_find_char(head, '\0'))
    return 0;
  gboolean has_header = FALSE;
  int lines = 0, folded = 0;
  for (EmSpan line, cgroup; em_probe_line(&head, &line); lines++) {
    gint64 tid = 0;
    guint64 address = 0;
    Mark mark = USER;
    if (take_header(&line, &cgroup, &tid) || tells_of_lock(line))
      has_header = TRUE;
    else if (has_header && (take_frame(&line, &mark, &address) || em_span_find(line, "态堆栈：")))
      return EM_PROBE_CERTAIN - 1;
    else
      folded += take_folded(&line) != NULL;
  }
  /* Its folded lines would pass for folded stacks, with their marks as part of a name. */
  return folded ? lines + 1 : has_header;
}

/* "[1584776688:293341]" */
static void find_time(EmSpan line, gint64 *ts) {
  for (gint64 seconds = 0, microseconds = 0; em_span_skip_past(&line, "[");)
    if (em_span_take_int(&line, &seconds) && em_span_take(&line, ":") &&
        em_span_take_int(&line, &microseconds) && em_span_take(&line, "]") && seconds >= EARLIEST_SECOND &&
        seconds < EM_TIME_MAX / EM_SECOND && microseconds >= 0 && microseconds < G_USEC_PER_SEC)
      *ts = seconds * EM_SECOND + microseconds * EM_MICROSECOND;
}

/* The tool's own words are Chinese, and what a log puts before them is not. */
static EmSpan find_title(EmSpan line) {
  const char *word = line.start;
  for (const char *at = line.start; at < line.end; at++) {
    if (em_is_blank(*at))
      word = at + 1;
    else if ((guchar)*at > G_MAXINT8)
      return (EmSpan){word, line.end};
  }
  return (EmSpan){0};
}

static void read_gap(EmLook *look, EmSpan line) {
  const EmSpan kind = em_span_take_until(&line, ']');
  for (EmStackGap gap = 0; gap < EM_N_GAPS; gap++)
    look->gaps |= (guint32)em_span_is(kind, em_gap_words[gap].kind) << gap;
}

/* " [/batch / pool worker]， PID： 70 / 71" */
static void read_process(Decoder *decoder, EmSpan line) {
  const char *start = em_span_skip_past(&line, "[") ? line.start : NULL, *end = em_span_find(line, " / ");
  if (!em_span_skip_past(&line, "]， PID：") || !take_ids(line, &decoder->pid, &decoder->pid_of_tid))
    decoder->pid_of_tid = -1;
  else if (start && end && end > start)
    decoder->look.cgroup = em_ingest_text(decoder->ingest, (EmSpan){start, end});
}

static void read_preface(Decoder *decoder, EmSpan line) {
  EmLook *look = &decoder->look;
  const EmSpan title = find_title(line);
  if (em_span_is_empty(title))
    return;
  find_time(title, &look->ts);
  if (em_span_skip_past(&line, "进程信息：")) {
    read_process(decoder, line);
  } else if (em_span_skip_past(&line, "容器内 PID：")) {
    if (!take_ids(line, &look->inner_pid, &look->inner_tid))
      look->inner_pid = look->inner_tid = 0;
  } else if (em_span_skip_past(&line, "线程状态： ")) {
    look->state = (char)(em_span_length(line) == 1 && g_ascii_isalpha(*line.start) ? *line.start : 0);
  } else if (em_span_skip_past(&line, "堆栈不完整： [")) {
    read_gap(look, line);
  } else if (!em_span_has_prefix(title, "时间：") && !em_span_has_suffix(title, "：")) {
    decoder->is_of_lock = tells_of_lock(title);
    look->title = em_span_has_prefix(title, "线程详细信息") ? 0 : em_ingest_text(decoder->ingest, title);
  }
}

static void drop_record(Decoder *decoder) {
  em_warn_as(&decoder->ingest->warnings, "unclosed_record",
             N_("Records that lack their closing “##” line were left out"), 1, (EmSpan){0});
  decoder->look = (EmLook){.ts = EM_UNKNOWN};
  decoder->pid_of_tid = -1;
  decoder->is_open = FALSE;
}

static void begin_frames(Decoder *decoder, gint64 tid) {
  decoder->tid = tid;
  decoder->name = -1;
  decoder->is_open = TRUE;
  decoder->is_of_lock = decoder->has_stack = decoder->has_outer_part = decoder->is_reversed = FALSE;
  g_array_set_size(decoder->frames, 0);
}

static void open_record(Decoder *decoder, EmSpan cgroup, gint64 tid, EmSpan rest) {
  EmLook *look = &decoder->look;
  if (decoder->is_open)
    drop_record(decoder);
  look->cgroup = em_span_is_empty(cgroup) ? 0 : em_ingest_text(decoder->ingest, cgroup);
  find_time(rest, &look->ts);
  if (em_span_has_suffix(rest, "[R]") || em_span_has_suffix(rest, "[D]")) {
    look->state = rest.end[-2];
    /* load-monitor says the time once, for all the threads that follow. */
    if (look->ts == EM_UNKNOWN && decoder->last.state) {
      look->ts = decoder->last.ts;
      look->title = look->title ? look->title : decoder->last.title;
    }
  }
  begin_frames(decoder, tid);
}

/* `perf --report reverse=1` prints the kernel's part last, and each part from its root. */
static void enter_part(Decoder *decoder, Mark mark) {
  decoder->is_reversed |= mark == KERNEL && decoder->has_outer_part;
  decoder->has_outer_part |= mark != KERNEL;
  decoder->has_stack = TRUE;
}

static EmFrameRow parse_code(EmIngest *ingest, Mark mark, guint64 address, EmSpan name) {
  EmFrameRow row = {.address = address ? (gint64)address : EM_UNKNOWN};
  const char *module = em_span_has_suffix(name, "]") ? em_span_find_last_char(name, '[') : NULL;
  if (mark == KERNEL) {
    const gboolean has_module = module && module > name.start && em_is_blank(module[-1]);
    row.flags = EM_FRAME_KERNEL;
    row.library = em_ingest_text(ingest, has_module ? (EmSpan){module, name.end} : em_span(EM_KERNEL_PATH));
    name = has_module ? em_span_trim((EmSpan){name.start, module}) : name;
  } else {
    row.flags = em_span_take_suffix(&name, "_[i]")   ? EM_FRAME_INLINED
                : em_span_take_suffix(&name, "_[j]") ? EM_FRAME_JIT
                                                     : 0;
  }
  if (!em_span_is_empty(name) && !em_span_is(name, "UNKNOWN") && !em_span_has_prefix(name, "(unknown)"))
    row.symbol = em_ingest_symbol(ingest, name);
  return row;
}

/* Besides the thread's name, "#*" marks a file, a size or a signal, before the stacks or after the name. */
static void add_frame(Decoder *decoder, Mark mark, guint64 address, EmSpan text) {
  const int index = (int)decoder->frames->len;
  Frame frame = {mark};
  if (!em_span_take_suffix(&text, "(UNKNOWN)") && !em_span_take_suffix(&text, "([symbol])"))
    em_span_take_suffix(&text, "(" EM_KERNEL_PATH ")");
  text = em_span_trim(text);
  if (mark == KERNEL || mark == USER)
    frame.row = parse_code(decoder->ingest, mark, address, text);
  else if (!em_span_is_empty(text))
    frame.row.symbol = em_ingest_text(decoder->ingest, text);
  if (mark != LABEL)
    enter_part(decoder, mark);
  else if (decoder->name < 0 && decoder->has_stack)
    decoder->name = index;
  g_array_append_val(decoder->frames, frame);
}

static void locate(Decoder *decoder, int index) {
  EmIngest *ingest = decoder->ingest;
  const Frame *frame = &g_array_index(decoder->frames, Frame, index);
  const EmLocationId location = frame->mark == KERNEL || frame->mark == USER
                                    ? em_samples_name(ingest->samples, &frame->row)
                                    : em_snapshot_context(ingest,
                                                          frame->mark == PROCESS   ? EM_CONTEXT_PROCESS
                                                          : index == decoder->name ? EM_CONTEXT_THREAD
                                                                                   : EM_CONTEXT_NOTE,
                                                          (EmStringId)frame->row.symbol);
  g_array_append_val(decoder->locations, location);
}

static void locate_all(Decoder *decoder) {
  static const Mark order[] = {KERNEL, USER, LABEL, PROCESS};
  const Frame *frames = (const Frame *)decoder->frames->data;
  const int count = (int)decoder->frames->len;
  const gboolean is_name_first =
      count > 0 && frames[0].mark == LABEL && (decoder->has_outer_part || !decoder->has_stack);
  if (decoder->name < 0 && is_name_first)
    decoder->name = 0;
  g_array_set_size(decoder->locations, 0);
  for (int i = 0; !decoder->is_reversed && i < count; i++)
    locate(decoder, i);
  for (guint part = 0; decoder->is_reversed && part < G_N_ELEMENTS(order); part++)
    for (int i = count; i-- > 0;)
      if (frames[i].mark == order[part])
        locate(decoder, i);
}

static void close_record(Decoder *decoder) {
  EmIngest *ingest = decoder->ingest;
  EmLook *look = &decoder->look;
  locate_all(decoder);
  look->utid =
      em_threads_get(ingest->threads, decoder->tid, decoder->pid_of_tid == decoder->tid ? decoder->pid : -1);
  const EmStringId name =
      decoder->name < 0 ? 0 : (EmStringId)g_array_index(decoder->frames, Frame, decoder->name).row.symbol;
  if (name)
    em_threads_set_name(ingest->threads, look->utid, em_span(em_catalog_text(ingest->catalog, name)));
  em_snapshot_add(ingest, look, decoder->locations);
  *(look->ts == EM_UNKNOWN ? &decoder->untimed : &decoder->timed) += 1;
  decoder->last = *look;
  *look = (EmLook){.ts = EM_UNKNOWN};
  decoder->pid_of_tid = -1;
  decoder->is_open = FALSE;
}

/* run-trace pads its stacks with blank frames, to make its picture taller. */
static gboolean add_folded(Decoder *decoder, const char *event, EmSpan line) {
  EmIngest *ingest = decoder->ingest;
  EmSampleRow row = {MAX(ingest->last_ts, 0), EM_NO_CPU};
  em_span_take_suffix(&line, ";"); /* After the figure of "wild". */
  const char *split = em_span_find_last_char(line, ' ');
  if (!split || !em_span_to_double((EmSpan){split + 1, line.end}, &row.weight) || row.weight < 0)
    return FALSE;
  for (line.end = split; !em_span_is_empty(line);) {
    const EmSpan name = em_span_trim(em_span_take_until(&line, ';'));
    if (!em_span_is_empty(name))
      row.stack = em_samples_push(
          ingest->samples, row.stack,
          em_samples_name(ingest->samples,
                          &(EmFrameRow){.symbol = em_ingest_symbol(ingest, name), .address = EM_UNKNOWN}));
  }
  em_samples_add(ingest->samples, 0, em_ingest_text(ingest, em_span(event)), row);
  return TRUE;
}

/* Returns whether it made sense. */
static gboolean read_line(Decoder *decoder, EmSpan line) {
  EmSpan cgroup;
  gint64 tid = 0;
  guint64 address = 0;
  Mark mark = USER;
  const char *event = NULL;
  if (take_frame(&line, &mark, &address)) {
    if (decoder->is_open)
      add_frame(decoder, mark, address, line);
  } else if (take_header(&line, &cgroup, &tid)) {
    open_record(decoder, cgroup, tid, line);
  } else if (em_span_find(line, HEADER)) {
    if (decoder->is_open)
      drop_record(decoder);
    return FALSE;
  } else if (!decoder->is_open && (event = take_folded(&line))) {
    return add_folded(decoder, event, line);
  } else if (!decoder->is_open) {
    read_preface(decoder, line);
    if (decoder->is_of_lock && decoder->pid_of_tid >= 0)
      begin_frames(decoder, decoder->pid_of_tid);
  } else if (em_span_has_suffix(line, "##")) {
    close_record(decoder);
  } else if (em_span_has_suffix(line, "态堆栈：")) {
    enter_part(decoder, em_span_has_suffix(line, "内核态堆栈：") ? KERNEL : USER);
  } else if (em_span_find(line, "时间：[")) { /* It belongs to the next record. */
    drop_record(decoder);
    read_preface(decoder, line);
  }
  return TRUE;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(Frame)),
                    locations = g_array_new(FALSE, FALSE, sizeof(EmLocationId));
  Decoder decoder = {ingest, {EM_UNKNOWN}, .pid_of_tid = -1, .frames = frames, .locations = locations};
  for (EmSpan line; em_input_line(input, &line);)
    if (!read_line(&decoder, em_span_trim(line)))
      em_skip_bad_line(input, ingest);
  if (decoder.is_open)
    drop_record(&decoder);
  if (decoder.timed)
    em_catalog_set(ingest->catalog, EM_KEY_CLOCK, em_span("realtime"));
  if (decoder.timed && decoder.untimed)
    em_warn_as(&ingest->warnings, "untimed_record",
               N_("Records that have no time were placed at the latest time before them"), decoder.untimed,
               (EmSpan){0});
  return TRUE;
}

const EmFormat em_format_diagnose_tools = {"diagnose-tools", probe, decode};
