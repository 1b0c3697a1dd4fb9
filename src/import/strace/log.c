#include "import/strace/log.h"

#include "base/error.h"
#include "base/units.h"
#include "ingest/merge/clocks.h"
#include "ingest/slices.h"

/* Bytes of a call's arguments, and of its result, that are kept. */
#define TEXT_MAX 160
/* In place of a duration. */
enum { INSTANT = -1, ENDLESS = -2 };

typedef struct {
  EmTrackId track;
  gboolean has_lines;
  gboolean is_alive, is_new; /* It is new until the call that made it has returned. */
  gint64 free_from;          /* The end of its last slice. */
  EmStringId call;           /* The one that has yet to return. */
  gint64 since;
  gboolean makes_thread; /* That call has CLONE_THREAD. */
  gsize length;
  char arguments[TEXT_MAX];
} Thread;

struct EmStraceLog {
  EmIngest *ingest;
  GArray *threads; /* Thread by utid. */
  EmIdMap by_tid;
  EmUtid alone;    /* On standard error, lines have no pid while only one thread is traced. */
  EmUtid broken;   /* Other output broke into its line. */
  EmUpid attached; /* The process whose threads -p attached; G_MAXUINT32 if there are several. */
  EmStraceClock clock;
  gint64 now, days;
  gint64 named_tid; /* The number at the end of the file's name, or 0. */
  gboolean has_calls, has_durations, is_coarse;
};

EmStraceLog *em_strace_log_new(EmIngest *ingest, const char *path) {
  EmStraceLog *log = g_new0(EmStraceLog, 1);
  const char *point = strrchr(path, '.');
  if (!point || !em_span_to_int(em_span(point + 1), &log->named_tid))
    log->named_tid = 0;
  log->ingest = ingest;
  log->threads = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Thread)), 1);
  return log;
}

void em_strace_log_free(EmStraceLog *log) {
  g_array_unref(log->threads);
  em_id_map_clear(&log->by_tid);
  g_free(log);
}

static Thread *thread_of(const EmStraceLog *log, EmUtid utid) {
  return &g_array_index(log->threads, Thread, utid);
}

static EmThread *entry_of(const EmStraceLog *log, EmUtid utid) {
  return em_catalog_thread(log->ingest->catalog, utid);
}

static EmProcess *process_of(const EmStraceLog *log, EmUtid utid) {
  EmThread *entry = entry_of(log, utid);
  if (!entry->upid)
    entry->upid = em_catalog_add(log->ingest->catalog, EM_PROCESSES);
  return em_catalog_process(log->ingest->catalog, entry->upid);
}

static void set_tid(EmStraceLog *log, EmUtid utid, gint64 tid) {
  entry_of(log, utid)->tid = tid;
  em_id_map_set(&log->by_tid, tid, utid);
}

/* `tid` is 0 if it is not known yet. */
static EmUtid add_thread(EmStraceLog *log, gint64 tid) {
  const EmUtid utid = em_catalog_add(log->ingest->catalog, EM_THREADS);
  g_array_set_size(log->threads, utid + 1);
  *thread_of(log, utid) = (Thread){.is_alive = TRUE, .is_new = TRUE};
  if (tid)
    set_tid(log, utid, tid);
  return utid;
}

static EmUtid find_living(const EmStraceLog *log, gint64 tid) {
  const EmUtid utid = em_id_map_get(&log->by_tid, tid);
  return thread_of(log, utid)->is_alive ? utid : 0;
}

static EmUtid get_thread(EmStraceLog *log, gint64 tid) {
  const EmUtid utid = find_living(log, tid);
  return utid ? utid : add_thread(log, tid);
}

/* The first thread shows its pid once there is a second. Any other is announced, or is the result of a call,
 * or appears while the first is still in the call that makes it. */
static EmUtid identify(EmStraceLog *log, const EmStraceLine *line) {
  const Thread *first = thread_of(log, log->alone);
  if (line->tid && !find_living(log, line->tid) && first->is_alive && entry_of(log, log->alone)->tid < 0 &&
      (!first->call || line->kind == EM_STRACE_RESUMED))
    set_tid(log, log->alone, line->tid);
  if (line->tid)
    return get_thread(log, line->tid);
  for (EmUtid utid = 1; !thread_of(log, log->alone)->is_alive && utid < log->threads->len; utid++)
    log->alone = utid;
  if (!thread_of(log, log->alone)->is_alive)
    log->alone = add_thread(log, 0);
  return log->alone;
}

static void advance(EmStraceLog *log, const EmStraceLine *line) {
  if (!line->clock)
    return;
  log->clock = line->clock;
  log->is_coarse = line->is_coarse;
  if (line->clock == EM_STRACE_TIME_OF_DAY && line->time + log->days < log->now - EM_DAY / 2)
    log->days += EM_DAY;
  log->now = MIN(line->time + (line->clock == EM_STRACE_RELATIVE ? log->now : log->days), EM_TIME_MAX / 2);
  em_ingest_note_time(log->ingest, log->now);
}

static EmNest nest_of(const EmStraceLog *log, EmUtid utid, const char *category) {
  return (EmNest){utid, EM_NO_CPU, em_ingest_text(log->ingest, em_span(category))};
}

static EmSpan arguments_of(const Thread *thread) {
  return (EmSpan){thread->arguments, thread->arguments + thread->length};
}

static void add_arguments(Thread *thread, EmSpan text) {
  const gsize length = MIN(em_span_length(text), TEXT_MAX - thread->length);
  thread->makes_thread |= em_span_find(text, "CLONE_THREAD") != NULL;
  if (thread->length && length && length < TEXT_MAX - thread->length &&
      thread->arguments[thread->length - 1] == ',')
    thread->arguments[thread->length++] = ' ';
  if (length)
    memcpy(thread->arguments + thread->length, text.start, length);
  thread->length += length;
}

/* Rounded times may overlap, which slices must not. */
static void add_slice(EmStraceLog *log, EmUtid utid, EmSpan result, gint64 dur) {
  Thread *thread = thread_of(log, utid);
  EmSlices *slices = log->ingest->slices;
  const EmNest nest = nest_of(log, utid, "syscall");
  thread->since = MAX(thread->since, thread->free_from);
  thread->free_from = MIN(thread->since + MAX(dur, 0), EM_TIME_MAX / 2);
  if (thread->length)
    em_slices_add_argument(slices, em_span("arguments"), arguments_of(thread));
  if (!em_span_is_empty(result))
    em_slices_add_argument(slices, em_span("result"),
                           (EmSpan){result.start, result.start + MIN(em_span_length(result), TEXT_MAX)});
  if (dur == INSTANT)
    em_slices_instant(slices, nest, thread->since, thread->call);
  else
    em_slices_begin(slices, nest, thread->since, thread->call);
  if (dur >= 0)
    em_slices_end(slices, nest, thread->free_from, 0, dur);
}

static void adopt(EmStraceLog *log, EmUtid parent, gint64 tid) {
  const EmUtid seen = em_id_map_get(&log->by_tid, tid);
  const EmUtid child = thread_of(log, seen)->is_new ? seen : get_thread(log, tid);
  const EmProcess model = *process_of(log, parent);
  EmThread *entry = entry_of(log, child);
  thread_of(log, child)->is_new = FALSE;
  entry->name = entry->name ? entry->name : entry_of(log, parent)->name;
  if (thread_of(log, parent)->makes_thread) {
    entry->upid = entry_of(log, parent)->upid;
    return;
  }
  EmProcess *process = process_of(log, child);
  *process = (EmProcess){tid, process->name ? process->name : model.name, process->cmdline,
                         entry_of(log, parent)->upid};
}

/* strace writes bytes beyond ASCII as "\346", or with -x as "\xe6". A path loses its folders. */
static void set_name(EmStraceLog *log, EmUtid utid, EmSpan text, gboolean is_path) {
  char name[TEXT_MAX];
  gsize length = 0;
  while (!em_span_is_empty(text) && length < sizeof name) {
    const int base = em_span_take(&text, "\\x") ? 16 : em_span_take(&text, "\\") ? 8 : 0;
    int byte = 0, digits = 0;
    for (; base && digits < (base == 8 ? 3 : 2) && !em_span_is_empty(text) &&
           (guint)g_ascii_xdigit_value(*text.start) < (guint)base;
         digits++)
      byte = byte * base + g_ascii_xdigit_value(*text.start++);
    if (!digits && !em_span_is_empty(text))
      byte = (guchar)*text.start++;
    name[length++] = (char)byte;
    length = is_path && byte == '/' ? 0 : length;
  }
  if (length)
    entry_of(log, utid)->name = em_ingest_text(log->ingest, (EmSpan){name, name + length});
}

/* What a call that succeeded tells of names, ids and new threads. */
static void learn(EmStraceLog *log, EmUtid utid, EmSpan call, gint64 result) {
  EmSpan arguments = arguments_of(thread_of(log, utid));
  const gboolean is_exec = em_span_is(call, "execve");
  if (is_exec || (em_span_is(call, "prctl") && em_span_has_prefix(arguments, "PR_SET_NAME"))) {
    em_span_take_until(&arguments, '"');
    set_name(log, utid, em_span_take_until(&arguments, '"'), is_exec);
    if (is_exec)
      process_of(log, utid)->name = entry_of(log, utid)->name;
  } else if (result > 0 && (em_span_has_prefix(call, "clone") || em_span_has_suffix(call, "fork"))) {
    adopt(log, utid, result);
  } else if (result > 0 && entry_of(log, utid)->tid < 0 && !find_living(log, result) &&
             (em_span_is(call, "set_tid_address") || em_span_is(call, "gettid"))) {
    set_tid(log, utid, result);
  }
}

/* As in strace's own counts, a call that never returns is none, and one that a signal restarts has failed. */
static void end_call(EmStraceLog *log, EmUtid utid, EmSpan result, gint64 dur) {
  Thread *thread = thread_of(log, utid);
  const EmStringId call = thread->call;
  const gboolean has_failed = em_span_has_prefix(result, "-1 E") || em_span_has_prefix(result, "-1 (errno") ||
                              em_span_has_prefix(result, "? E");
  if (call && log->clock)
    add_slice(log, utid, result, dur);
  thread->call = 0;
  if (!call || em_span_is_empty(result) || (*result.start == '?' && !has_failed))
    return;
  if (!thread->track)
    thread->track = em_writer_add_track(log->ingest->writer,
                                        &(EmTrack){.kind = EM_TRACK_SYSCALL, .cpu = EM_NO_CPU, .utid = utid});
  const EmSyscallRow row = {thread->since, log->clock ? MAX(dur, 0) : 0, call, 1,
                            has_failed,    dur < 0 ? EM_UNKNOWN : dur};
  em_writer_append(log->ingest->writer, thread->track, &row, sizeof row);
  log->has_calls = TRUE;
  log->has_durations |= dur >= 0;
  gint64 value = 0;
  if (!has_failed && em_span_take_int(&result, &value))
    learn(log, utid, em_span(em_catalog_text(log->ingest->catalog, call)), value);
}

static void begin_call(EmStraceLog *log, EmUtid utid, EmStringId call, gint64 since) {
  end_call(log, utid, (EmSpan){0}, INSTANT);
  Thread *thread = thread_of(log, utid);
  thread->call = call;
  thread->since = MAX(since, 0);
  thread->length = 0;
  thread->makes_thread = FALSE;
}

static void continue_call(EmStraceLog *log, EmUtid utid, const EmStraceLine *line) {
  add_arguments(thread_of(log, utid), line->arguments);
  log->broken = em_span_is_empty(line->result) && !line->is_unfinished ? utid : 0;
  if (!em_span_is_empty(line->result))
    end_call(log, utid, line->result, line->dur);
}

/* A thread's execve() returns under the id of its process. */
static void end_thread(EmStraceLog *log, EmUtid utid, gint64 successor) {
  const EmUtid other = successor ? find_living(log, successor) : 0;
  end_call(log, utid, (EmSpan){0}, INSTANT);
  if (other && other != utid) {
    Thread moved = *thread_of(log, other);
    moved.track = thread_of(log, utid)->track;
    moved.free_from = thread_of(log, utid)->free_from;
    *thread_of(log, utid) = moved;
    thread_of(log, other)->call = 0;
  }
  thread_of(log, successor ? other : utid)->is_alive = FALSE;
}

static void attach(EmStraceLog *log, const EmStraceLine *line) {
  const EmUtid utid = get_thread(log, line->other);
  if (line->kind == EM_STRACE_ATTACHED && em_span_has_prefix(line->arguments, " with ")) {
    process_of(log, utid)->pid = line->other;
    log->attached = log->attached ? G_MAXUINT32 : entry_of(log, utid)->upid;
  }
}

static void read_event(EmStraceLog *log, const EmStraceLine *line) {
  const EmUtid utid = identify(log, line);
  const EmStringId name = line->kind == EM_STRACE_EXIT ? 0 : em_ingest_text(log->ingest, line->name);
  /* The C library starts each child and thread with one of these. */
  if (!thread_of(log, utid)->has_lines && entry_of(log, utid)->tid < 0 && log->named_tid > 0 &&
      (em_span_is(line->name, "set_robust_list") || em_span_is(line->name, "rseq")))
    set_tid(log, utid, log->named_tid);
  thread_of(log, utid)->has_lines = TRUE;
  advance(log, line);
  if (!em_span_is_empty(line->command))
    set_name(log, utid, line->command, FALSE);
  if (line->kind == EM_STRACE_EXIT) {
    end_thread(log, utid, line->other);
  } else if (line->kind == EM_STRACE_SIGNAL) {
    if (log->clock)
      em_slices_instant(log->ingest->slices, nest_of(log, utid, "signal"), log->now, name);
  } else {
    if (line->kind == EM_STRACE_CALL || thread_of(log, utid)->call != name)
      begin_call(log, utid, name, log->now - (line->kind == EM_STRACE_CALL ? 0 : MAX(line->dur, 0)));
    continue_call(log, utid, line);
  }
}

gboolean em_strace_log_read(EmStraceLog *log, const EmStraceLine *line) {
  /* The program's own output may look like a call, but lacks the time or the result. */
  const gboolean is_output = line->kind == EM_STRACE_OTHER || (line->kind == EM_STRACE_CALL && !line->clock &&
                                                               (log->clock || (log->broken && !line->tid)));
  if (is_output && !log->broken)
    return FALSE;
  if (is_output)
    continue_call(log, log->broken, line);
  else if (line->kind != EM_STRACE_ATTACHED && line->kind != EM_STRACE_REMARK)
    read_event(log, line);
  if (line->other > 0 && line->kind != EM_STRACE_EXIT)
    attach(log, line);
  return TRUE;
}

gboolean em_strace_log_has_calls(const EmStraceLog *log) {
  return log->has_calls;
}

gboolean em_strace_log_has_durations(const EmStraceLog *log) {
  return log->has_durations;
}

/* A process that was not seen to be made has the id of its first thread. */
static void complete_thread(EmStraceLog *log, EmUtid utid) {
  EmThread *entry = entry_of(log, utid);
  if (!entry->upid && log->attached != G_MAXUINT32)
    entry->upid = log->attached;
  EmProcess *process = entry->upid ? process_of(log, utid) : NULL;
  if (!thread_of(log, utid)->has_lines) { /* It may have taken another name. */
    entry->name = 0;
    if (process && process->pid == entry->tid)
      process->name = 0;
  }
  if (process && process->pid == EM_UNKNOWN)
    process->pid = entry->tid;
  if (process && !process->name && process->pid == entry->tid)
    process->name = entry->name;
  if (thread_of(log, utid)->call && log->clock)
    add_slice(log, utid, (EmSpan){0}, log->has_durations ? ENDLESS : INSTANT);
}

void em_strace_log_finish(EmStraceLog *log) {
  for (EmUtid utid = 1; utid < log->threads->len; utid++)
    complete_thread(log, utid);
  if (log->clock == EM_STRACE_EPOCH || log->clock == EM_STRACE_TIME_OF_DAY)
    em_catalog_set(log->ingest->catalog, EM_KEY_CLOCK,
                   em_span(log->clock == EM_STRACE_EPOCH ? "realtime" : EM_CLOCK_TIME_OF_DAY));
  if (log->is_coarse)
    em_warn_as(
        &log->ingest->warnings, "whole_seconds",
        N_("Times are given in whole seconds, so the calls of each second are laid end to end; record with -tt"),
        0, (EmSpan){0});
}
