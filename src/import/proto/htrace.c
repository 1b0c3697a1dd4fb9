/* A file is a run of sections, each after a header. A section holds records of plugins, or a perf.data file.
 */
#include "import/proto/htrace.h"

#include "base/error.h"
#include "import/perf-data.h"
#include "import/proto/htrace-plugins.h"
#include "import/wrappers.h"
#include "ingest/threads.h"

#include <time.h>

#define SIGNATURE "OHOSPROF"
#define HEADER_SIZE 1024
#define VERSION_END 20
#define HEADER_CLOCKS 6
#define PLUGIN_NAME_SIZE 128

enum { SECTION_RECORDS, SECTION_PERF };

static int probe(EmSpan head) {
  return em_span_has_prefix(head, SIGNATURE) ? EM_PROBE_CERTAIN : 0;
}

static EmCursor peek(EmInput *input, gsize size) {
  const EmSpan bytes = em_input_peek(input, size);
  return em_cursor(bytes.start, MIN(size, em_span_length(bytes)));
}

/* The first signature that has a version after it, or NULL. */
static const guint8 *find_header(EmCursor bytes) {
  for (const guint8 *at = bytes.at; at && (at = memmem(at, bytes.end - at, SIGNATURE, strlen(SIGNATURE)));
       at++)
    if (bytes.end - at >= VERSION_END && memcmp(at + VERSION_END - 4, "\0\0\1\0", 4) == 0)
      return at;
  return NULL;
}

static void skip_to_header(EmInput *input) {
  for (;;) {
    const EmCursor bytes = peek(input, 64 << 10);
    const guint8 *header = find_header(bytes);
    const gsize size = em_cursor_left(&bytes);
    em_input_skip(input, header               ? (gsize)(header - bytes.at)
                         : size > VERSION_END ? size - VERSION_END
                                              : size);
    if (header || size == 0)
      return;
  }
}

/* Takes a clockid_t. */
static EmClockId clock_of(gint64 id) {
  switch (id) {
  case CLOCK_REALTIME:
  case CLOCK_REALTIME_COARSE:
    return EM_CLOCK_REALTIME;
  case CLOCK_BOOTTIME:
    return EM_CLOCK_BOOTTIME;
  case CLOCK_MONOTONIC_RAW:
    return EM_CLOCK_MONOTONIC_RAW;
  default:
    return EM_CLOCK_MONOTONIC;
  }
}

static void read_config(EmHtrace *trace, EmSpan plugin, EmCursor config) {
  enum { CPU_PID = 1, FFRT_CLOCK = 4 };
  if (em_span_is(plugin, "cpu-plugin"))
    trace->watched_pid = (gint32)em_proto_get(config, CPU_PID).value;
  else if (em_span_is(plugin, "ffrt-profiler"))
    trace->ffrt_clock = em_htrace_clock(em_proto_get(config, FFRT_CLOCK).value);
  else if (em_span_is(plugin, "nativehook"))
    em_native_hook_read_config(trace->hook, config);
}

static void read_record(EmHtrace *trace, EmCursor record) {
  enum { NAME = 1, DATA = 3, CLOCK, SECONDS, N_FIELDS = 7 };
  static const struct {
    const char *name;
    EmItemKind kind;
  } polled[] = {{"cpu-plugin", EM_ITEM_CPU_PLUGIN},
                {"memory-plugin", EM_ITEM_MEMORY_PLUGIN},
                {"diskio-plugin", EM_ITEM_DISK_PLUGIN},
                {"process-plugin", EM_ITEM_PROCESS_PLUGIN}};
  EmProtoField fields[N_FIELDS];
  if (!em_proto_read(record, fields) || !fields[NAME].bytes.at) {
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  EmSpan name = em_proto_text(&fields[NAME]);
  const EmCursor data = fields[DATA].bytes;
  /* The first versions named a plugin by its file. */
  name = em_span_has_suffix(name, "/libftrace_plugin.z.so") ? em_span("ftrace-plugin") : name;
  guint row = 0;
  while (row < G_N_ELEMENTS(polled) && !em_span_is(name, polled[row].name))
    row++;
  if (em_span_take_suffix(&name, "_config"))
    read_config(trace, name, data);
  else if (em_span_is(name, "ftrace-plugin"))
    em_htrace_read_ftrace(trace, data);
  else if (em_span_is(name, "nativehook") || em_span_is(name, "hookdaemon"))
    em_native_hook_read(trace->hook, data);
  else if (em_span_is(name, "ffrt-profiler"))
    em_htrace_read_ffrt(trace, data);
  else if (row < G_N_ELEMENTS(polled))
    em_queue_push(trace->queue, polled[row].kind,
                  (EmStamp){clock_of((gint64)fields[CLOCK].value), em_htrace_time(&fields[SECONDS])}, NULL, 0,
                  data);
  else if (em_cursor_left(&data))
    em_warn_about(&trace->ingest->warnings, EM_WARN_IGNORED_EVENT, 1, name);
  trace->has_process_plugin |= row < G_N_ELEMENTS(polled) && polled[row].kind == EM_ITEM_PROCESS_PLUGIN;
}

/* Up to the next header, since a writer that was killed has not filled in the length, and may have left zeros
 * where it made room. FALSE if a record is cut: in a long trace, the next page then starts inside it. */
static gboolean read_records(EmHtrace *trace, EmInput *input) {
  for (EmSpan next; !em_span_is_empty(next = em_input_peek(input, sizeof SIGNATURE)) && !probe(next);) {
    EmCursor head = em_cursor(next.start, em_span_length(next));
    const gsize size = sizeof(guint32) + em_cursor_u32(&head);
    if (size == sizeof(guint32) || size > EM_INPUT_ITEM_MAX - VERSION_END)
      return FALSE;
    EmCursor bytes = peek(input, size + VERSION_END - 1);
    if (em_cursor_left(&bytes) < size || find_header(bytes))
      return FALSE;
    const guint32 length = em_cursor_u32(&bytes);
    read_record(trace, em_cursor_take(&bytes, length));
    em_input_skip(input, size);
  }
  return TRUE;
}

/* Sections of perf.data wait in `profiles` until all clocks and threads are known. FALSE unless it is whole.
 */
static gboolean read_section(EmHtrace *trace, EmInput *input, GPtrArray *profiles) {
  enum { TYPE_OFFSET = 56 };
  const gint64 start = em_input_position(input);
  EmCursor ahead = peek(input, HEADER_SIZE + VERSION_END - 1), rest = ahead;
  EmCursor header = em_cursor_take(&ahead, HEADER_SIZE);
  if (ahead.failed || find_header(em_cursor(rest.at + 1, em_cursor_left(&rest) - 1))) {
    em_input_skip(input, 1);
    return FALSE;
  }
  em_cursor_u64(&header);
  const guint64 length = em_cursor_u64(&header);
  em_cursor_take(&rest, TYPE_OFFSET);
  const guint32 type = em_cursor_u32(&rest);
  EmStamp clocks[HEADER_CLOCKS];
  guint count = 0;
  for (guint i = 1; i <= HEADER_CLOCKS; i++)
    count += (clocks[count] = (EmStamp){em_htrace_clock(i), (gint64)em_cursor_u64(&rest)}).ts != 0;
  em_queue_relate(trace->queue, clocks, count);
  const EmSpan plugin = em_cursor_padded_string(&rest, PLUGIN_NAME_SIZE);
  if (type != SECTION_RECORDS && type != SECTION_PERF)
    em_warn_about(&trace->ingest->warnings, EM_WARN_IGNORED_EVENT, 1, plugin);
  em_input_skip(input, HEADER_SIZE);

  const guint64 size = length > HEADER_SIZE ? length - HEADER_SIZE : 0;
  EmInput *profile = type == SECTION_PERF ? em_input_split_off(input, size ? size : G_MAXUINT64) : NULL;
  if (profile)
    g_ptr_array_add(profiles, em_input_unwrap(profile));
  else if (type != SECTION_RECORDS)
    em_input_skip(input, size);
  else if (!read_records(trace, input))
    return FALSE;
  return (guint64)(em_input_position(input) - start) >= length;
}

static void read_sections(EmHtrace *trace, EmInput *input, GPtrArray *profiles) {
  while (!input->error && probe(em_input_peek(input, sizeof SIGNATURE))) {
    const gboolean is_whole = read_section(trace, input, profiles);
    const gint64 end = em_input_position(input);
    if (!probe(em_input_peek(input, sizeof SIGNATURE)))
      skip_to_header(input);
    if (is_whole && em_input_position(input) == end)
      continue;
    if (em_span_is_empty(em_input_peek(input, 1))) {
      input->is_cut = TRUE;
      continue;
    }
    em_warn_as(&trace->ingest->warnings, "missing_pages",
               N_("Pages of the trace are cut off or missing, so its events have gaps"), 1, (EmSpan){0});
    em_ftrace_events_interrupt(trace->ftrace);
  }
}

typedef struct {
  EmPerfContainer container;
  EmHtrace *trace;
  gboolean has_events; /* Other than those of perf.data. */
  gboolean is_unrelated;
} Profiles;

/* perf's own clock stops in suspend, as the monotonic one does. */
static gint64 convert_time(EmPerfContainer *container, gint32 clock, gint64 ts) {
  Profiles *profiles = (Profiles *)container;
  const EmStamp stamp = {clock_of(clock), ts};
  if (!profiles->has_events && !em_queue_convert(profiles->trace->queue, stamp, &ts))
    em_queue_choose_clock(profiles->trace->queue, stamp.clock);
  profiles->is_unrelated |=
      !em_queue_convert(profiles->trace->queue, stamp, &ts) || (profiles->has_events && clock < 0);
  return ts;
}

static void decode_profiles(EmHtrace *trace, EmInput *input, const GPtrArray *sections) {
  EmIngest *ingest = trace->ingest;
  Profiles profiles = {{convert_time, em_catalog_count_rows(ingest->catalog, EM_TRACK_SCHED) > 0},
                       trace,
                       ingest->first_ts <= ingest->last_ts};
  if (sections->len && ingest->event_threads == ingest->threads)
    ingest->event_threads = em_threads_new_peer(ingest->threads);
  for (guint i = 0; i < sections->len && !input->error; i++) {
    EmInput *section = g_ptr_array_index(sections, i);
    g_autoptr(GError) error = NULL;
    const gboolean is_read = em_format_perf_data.probe(em_input_peek(section, HEADER_SIZE)) &&
                             em_perf_data_decode_part(section, ingest, &profiles.container, &error);
    if (!em_input_check(section, &error) || (error && error->code != EM_ERROR_INPUT))
      input->error = g_steal_pointer(&error);
    em_warn_about(&ingest->warnings, EM_WARN_BAD_RECORD, !is_read, em_span("hiperf"));
    input->is_cut |= section->is_cut;
  }
  if (profiles.is_unrelated)
    em_warn_as(
        &ingest->warnings, "sample_clock",
        N_("The file does not relate the clock of hiperf's samples to that of the other events, so they may be shifted; record with “--clockid monotonic”"),
        0, (EmSpan){0});
}

static void apply(EmHtrace *trace, EmItem *item) {
  if (item->kind == EM_ITEM_FTRACE)
    em_ftrace_events_apply(trace->ftrace, item);
  else if (item->kind == EM_ITEM_NATIVE_HOOK)
    em_native_hook_apply(trace->hook, item);
  else if (item->kind == EM_ITEM_FFRT)
    em_htrace_apply_ffrt(trace, item);
  else
    em_htrace_apply_poll(trace, item);
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autoptr(EmQueue) queue = em_queue_new(ingest, input);
  g_autoptr(EmFtraceEvents) ftrace = em_ftrace_events_new(ingest, queue, EM_DIALECT_HTRACE);
  g_autoptr(EmNativeHook) hook = em_native_hook_new(ingest, queue);
  g_autoptr(EmPolls) polls = em_polls_new(ingest);
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)em_input_free);
  EmHtrace trace = {ingest, queue, ftrace, hook, polls, .text = text, EM_CLOCK_BOOTTIME, EM_CLOCK_BOOTTIME};
  read_sections(&trace, input, profiles);
  for (EmItem item; em_queue_pop(queue, &item);)
    apply(&trace, &item);
  em_native_hook_finish(hook);
  decode_profiles(&trace, input, profiles);
  em_name_processes(ingest, &trace.process_names);
  em_id_map_clear(&trace.kernel_symbols);
  em_id_map_clear(&trace.thread_names);
  em_id_map_clear(&trace.process_names);
  em_id_map_clear(&trace.seen_counters);
  return em_queue_finish(queue, error);
}

const EmFormat em_format_htrace = {"htrace", probe, decode};
