#include "import/agent-stream.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "import/agent-decoder.h"
#include "import/agent-metrics.h"

struct EmAgentStream {
  EmIngest *ingest;
  EmAgentStreamSetup setup;
  EmAgentMetrics metrics;          /* Its tracker is NULL before the hello. */
  EmAgentDecoder *perf, *syscalls; /* NULL before their first frame. */
  GByteArray *pending;
  gboolean has_header, has_ended;
  EmAgentEnd reason;
};

EmAgentStream *em_agent_stream_new(EmIngest *ingest, const EmAgentStreamSetup *setup) {
  EmAgentStream *stream = g_new(EmAgentStream, 1);
  *stream = (EmAgentStream){.ingest = ingest, .setup = *setup, .pending = g_byte_array_new()};
  return stream;
}

void em_agent_stream_free(EmAgentStream *stream) {
  g_clear_pointer(&stream->metrics.tracker, em_metrics_free);
  if (stream->perf)
    stream->perf->free(stream->perf);
  if (stream->syscalls)
    stream->syscalls->free(stream->syscalls);
  g_byte_array_unref(stream->pending);
  g_free(stream);
}

gboolean em_agent_stream_flush(EmAgentStream *stream, gboolean is_last, GError **error) {
  return (!stream->perf || stream->perf->flush(stream->perf, is_last, error)) &&
         (!stream->syscalls || stream->syscalls->flush(stream->syscalls, is_last, error));
}

guint64 em_agent_stream_count_sweeps(const EmAgentStream *stream) {
  return stream->metrics.sweeps;
}

gboolean em_agent_stream_has_ended(const EmAgentStream *stream, EmAgentEnd *reason) {
  if (reason)
    *reason = stream->reason;
  return stream->has_ended;
}

static gboolean read_hello(EmAgentStream *stream, EmCursor *payload) {
  const gint64 ticks = em_agent_take_number(payload, EM_SECOND),
               page_size = em_agent_take_number(payload, G_MAXINT32);
  const gint64 cpus = em_agent_take_number(payload, G_MAXINT32),
               memory = em_agent_take_number(payload, G_MAXINT64);
  const gboolean has_delays = em_agent_take_number(payload, 1);
  EmAgentHello hello = {.cpus = cpus, .memory_kb = memory};
  hello.host = em_cursor_string(payload);
  hello.kernel = em_cursor_string(payload);
  hello.architecture = em_cursor_string(payload);
  if (payload->failed || !ticks || !cpus || stream->metrics.tracker)
    return FALSE;
  if (stream->setup.on_hello)
    stream->setup.on_hello(&hello, stream->setup.user_data);
  if (!stream->ingest)
    return TRUE;
  EmCatalog *catalog = stream->ingest->catalog;
  em_catalog_set(catalog, EM_KEY_FORMAT, em_span("emberline"));
  em_catalog_set(catalog, EM_KEY_CLOCK, em_span("monotonic"));
  em_catalog_set(catalog, EM_KEY_HOST, hello.host);
  em_catalog_set(catalog, EM_KEY_KERNEL, hello.kernel);
  em_catalog_set(catalog, EM_KEY_ARCHITECTURE, hello.architecture);
  em_catalog_set_int(catalog, EM_KEY_CPUS, cpus);
  em_catalog_set_int(catalog, EM_KEY_MEMORY, memory);
  EmMetricsSetup setup = {stream->setup.wanted, stream->setup.sees_children, EM_SECOND / ticks, cpus, memory};
  setup.is_root = em_cursor_left(payload) && em_cursor_varint(payload);
  if (!has_delays && setup.wanted & 1u << EM_METRIC_IO_DELAY) {
    em_warn(&stream->ingest->warnings, EM_WARN_NO_DELAY_ACCOUNTING, 1);
    setup.wanted &= ~(1u << EM_METRIC_IO_DELAY);
  }
  stream->metrics = (EmAgentMetrics){stream->ingest, em_metrics_new(stream->ingest, &setup), setup.tick,
                                     page_size / 1024.0};
  return TRUE;
}

static gboolean read_clocks(EmAgentStream *stream, EmCursor *payload) {
  const gint64 ts = em_agent_take_number(payload, EM_TIME_MAX - 1),
               boottime = em_agent_take_number(payload, G_MAXINT64);
  const gint64 realtime = em_agent_take_number(payload, G_MAXINT64);
  if (payload->failed)
    return FALSE;
  em_ingest_clock(stream->ingest, "boottime", ts, boottime);
  em_ingest_clock(stream->ingest, "realtime", ts, realtime);
  return TRUE;
}

/* The frames that need the hello before them. */
static gboolean read_measurement(EmAgentStream *stream, guint32 type, EmCursor *payload) {
  switch (type) {
  case EM_AGENT_CLOCKS:
    return read_clocks(stream, payload);
  case EM_AGENT_EXIT: {
    const gboolean is_signal = em_agent_take_number(payload, 1);
    const gint64 value = em_agent_take_number(payload, G_MAXUINT8);
    if (!payload->failed)
      em_catalog_set_int(stream->ingest->catalog, is_signal ? EM_KEY_EXIT_SIGNAL : EM_KEY_EXIT_STATUS, value);
    return !payload->failed;
  }
  default:
    return em_agent_metrics_read(&stream->metrics, type, payload);
  }
}

static gboolean read_verdict(EmAgentStream *stream, EmCursor *payload) {
  static const char *const names[EM_N_PARTS] = EM_PART_NAMES;
  EmPartVerdict verdict = {.part = em_agent_take_number(payload, EM_N_PARTS - 1)};
  verdict.verdict = em_agent_take_number(payload, EM_PART_UNAVAILABLE);
  const guint64 number = em_cursor_varint(payload);
  verdict.detail = em_cursor_string(payload);
  verdict.obstacle = verdict.part < EM_PART_SYSCALLS    ? em_agent_metrics_obstacle(number)
                     : verdict.part == EM_PART_SYSCALLS ? em_agent_syscalls_obstacle(number)
                                                        : em_agent_perf_obstacle(number);
  if (payload->failed)
    return FALSE;
  if (stream->setup.on_verdict)
    stream->setup.on_verdict(&verdict, stream->setup.user_data);
  if (!stream->ingest || !verdict.obstacle)
    return TRUE;
  g_autofree char *key = g_strconcat(EM_KEY_OBSTACLE_PREFIX, names[verdict.part], NULL);
  em_catalog_set(stream->ingest->catalog, key, em_span(verdict.obstacle->kind));
  em_warn_as(&stream->ingest->warnings, verdict.obstacle->kind, verdict.obstacle->message, 0, verdict.detail);
  return TRUE;
}

static gboolean read_other_range(EmAgentStream *stream, guint32 type, EmCursor *payload) {
  const gboolean is_perf = type < EM_AGENT_SYSCALL_FRAMES || type >= EM_AGENT_SNAPSHOT_FRAMES;
  EmAgentDecoder **decoder = is_perf ? &stream->perf : &stream->syscalls;
  if (!*decoder)
    *decoder = (is_perf ? em_agent_perf_new : em_agent_syscalls_new)(stream->ingest, &stream->setup);
  return (*decoder)->read(*decoder, type, payload);
}

/* Returns whether the frame made sense. */
static gboolean read_frame(EmAgentStream *stream, guint32 type, EmCursor *payload) {
  if (type >= EM_AGENT_LIVE_FRAMES && stream->setup.on_frame) {
    stream->setup.on_frame(type, payload, stream->setup.user_data);
    return TRUE;
  }
  if ((type >= EM_AGENT_PERF_FRAMES && type < EM_AGENT_METRIC_FRAMES) ||
      type / EM_AGENT_RANGE == EM_AGENT_SNAPSHOT_FRAMES / EM_AGENT_RANGE)
    return stream->metrics.tracker && read_other_range(stream, type, payload);
  switch (type) {
  case EM_AGENT_VERDICT:
    return read_verdict(stream, payload);
  case EM_AGENT_HELLO:
    return read_hello(stream, payload);
  case EM_AGENT_OUTPUT: {
    const int fd = em_agent_take_number(payload, 2);
    if (fd && stream->setup.on_output)
      stream->setup.on_output(fd, payload->at, em_cursor_left(payload));
    return fd != 0;
  }
  case EM_AGENT_LISTED: {
    const gint32 pid = em_agent_take_number(payload, EM_AGENT_PID_MAX);
    const EmSpan name = em_cursor_string(payload), cmdline = em_cursor_string(payload);
    if (pid && stream->setup.on_listed)
      stream->setup.on_listed(pid, name, cmdline, stream->setup.user_data);
    return pid != 0;
  }
  case EM_AGENT_END:
    stream->reason = em_agent_take_number(payload, EM_AGENT_END_STOPPED);
    return stream->has_ended = !payload->failed;
  default:
    return stream->metrics.tracker && read_measurement(stream, type, payload);
  }
}

static char *take_printable(EmCursor *payload) {
  g_autofree char *text = em_span_dup(em_cursor_string(payload));
  return em_text_printable(text ? text : "");
}

static gboolean explain_failure(EmCursor *payload, GError **error) {
  const guint64 failure = em_cursor_varint(payload);
  g_autofree char *subject = take_printable(payload);
  g_autofree char *cause = take_printable(payload);
  switch (failure) {
  case EM_AGENT_FAILED_LAUNCH:
    return em_fail(error, EM_ERROR_TASK,
                   _("Cannot run “%s”: %s. Check that it runs from a shell on that node."), subject, cause);
  case EM_AGENT_FAILED_NO_PROGRAM:
    return em_fail(error, EM_ERROR_TASK,
                   _("Cannot run “%s”: %s. Check that it is installed on that node, or give its full path."),
                   subject, cause);
  case EM_AGENT_FAILED_PROGRAM_DENIED:
    return em_fail(
        error, EM_ERROR_TASK,
        _("Cannot run “%s”: %s. Check that it is a program that this user may run; “chmod +x” makes a file executable."),
        subject, cause);
  case EM_AGENT_FAILED_FOLDER:
    return em_fail(
        error, EM_ERROR_TASK,
        _("Cannot start in the folder “%s”: %s. Choose a folder on that node that this user may enter."),
        subject, cause);
  case EM_AGENT_FAILED_USER:
    return em_fail(
        error, EM_ERROR_TASK,
        _("Cannot run “%s” as the user who elevated: %s. Record without elevation, or start it yourself and record its pid."),
        subject, cause);
  case EM_AGENT_FAILED_PID:
    return em_fail(error, EM_ERROR_TASK,
                   _("No process has the pid %s. It may have exited; choose one that is running."), subject);
  case EM_AGENT_FAILED_PID_DENIED:
    return em_fail(error, EM_ERROR_TASK,
                   _("This user may not see the process with the pid %s. Record as its owner or as root."),
                   subject);
  case EM_AGENT_FAILED_NAME:
    return em_fail(error, EM_ERROR_TASK,
                   _("No running process is named “%s”. Start it first, or check the name."), subject);
  default:
    return em_fail(
        error, EM_ERROR_TASK,
        _("The agent cannot use “%s”: %s. Check that the node has /proc mounted and memory to spare."),
        subject, cause);
  }
}

/* Leaves `rest` at the first frame that is not whole yet. */
static gboolean read_frames(EmAgentStream *stream, EmCursor *rest, GError **error) {
  if (!stream->has_header) {
    if (em_cursor_left(rest) < EM_AGENT_MAGIC_SIZE + sizeof(guint32))
      return TRUE;
    if (memcmp(em_cursor_take(rest, EM_AGENT_MAGIC_SIZE).at, EM_AGENT_MAGIC, EM_AGENT_MAGIC_SIZE) != 0)
      return em_fail(error, EM_ERROR_TASK, _("What the agent sent is not an Emberline stream."));
    if (em_cursor_u32(rest) != EM_AGENT_VERSION)
      return em_fail(error, EM_ERROR_TASK, _("The agent belongs to another version of Emberline."));
    stream->has_header = TRUE;
  }
  while (!stream->has_ended) {
    EmCursor ahead = *rest;
    const guint32 type = em_cursor_u32(&ahead), size = em_cursor_u32(&ahead);
    if (size > EM_AGENT_PAYLOAD_MAX)
      return em_fail(error, EM_ERROR_TASK, _("What the agent sent is damaged."));
    EmCursor payload = em_cursor_take(&ahead, size);
    if (ahead.failed)
      return TRUE;
    *rest = ahead;
    if (type == EM_AGENT_FAILURE)
      return explain_failure(&payload, error);
    if (!read_frame(stream, type, &payload) && stream->ingest)
      em_warn(&stream->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  }
  rest->at = rest->end;
  return TRUE;
}

gboolean em_agent_stream_feed(EmAgentStream *stream, const void *data, gsize size, GError **error) {
  g_byte_array_append(stream->pending, data, size);
  EmCursor rest = em_cursor(stream->pending->data, stream->pending->len);
  const gboolean ok = read_frames(stream, &rest, error);
  g_byte_array_remove_range(stream->pending, 0, stream->pending->len - em_cursor_left(&rest));
  return ok;
}
