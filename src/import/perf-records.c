#include "import/perf-records.h"

#include "base/error.h"
#include "ingest/sched.h"
#include "ingest/threads.h"
#include "symbols/provider.h"
#include "symbols/symbol-table.h"

#include <linux/perf_event.h>
#include <sys/sysmacros.h>
#include <time.h>

#define SORT_BUDGET (128 << 20)
/* Reading and applying take turns of this much. What is ready is not applied any faster, so that some is left
 * for while a long round is read. */
#define TURN_BYTES (1 << 20)
/* simpleperf maps a file of symbols, which have their true addresses, over the code that a runtime has made.
 */
#define PROTECTION_JIT_SYMBOLS 0x4000

EmPerfRecords *em_perf_records_new(EmIngest *ingest, gint64 recorded) {
  EmPerfRecords *records = g_new0(EmPerfRecords, 1);
  records->ingest = ingest;
  records->events.list = g_array_new(FALSE, FALSE, sizeof(EmPerfEvent));
  records->maps = em_perf_maps_new(ingest, recorded);
  records->tables = em_perf_tables_new(ingest, records->maps);
  records->stacks = em_perf_stacks_new(ingest, &records->events, records->maps, records->tables);
  records->embedded = em_embedded_new(ingest);
  records->tracepoints = em_tracepoints_new(ingest);
  records->sorter = em_sorter_new(SORT_BUDGET);
  records->held = g_byte_array_new();
  return records;
}

void em_perf_records_free(EmPerfRecords *records) {
  g_clear_pointer(&records->relay, em_relay_free);
  g_array_unref(records->events.list);
  em_id_map_clear(&records->events.by_id);
  em_embedded_free(records->embedded);
  em_perf_stacks_free(records->stacks);
  em_perf_tables_free(records->tables);
  em_perf_maps_free(records->maps);
  em_tracepoints_free(records->tracepoints);
  g_clear_pointer(&records->off_cpu, em_off_cpu_free);
  em_sorter_free(records->sorter);
  g_byte_array_unref(records->held);
  g_free(records);
}

EmStringId em_perf_intern_build_id(EmIngest *ingest, EmCursor bytes, gsize size) {
  g_autofree char *text = em_build_id_to_text(bytes.at, MIN(size, em_cursor_left(&bytes)));
  return text[strspn(text, "0")] ? em_ingest_text(ingest, em_span(text)) : 0;
}

static gboolean is_in_kernel(guint16 misc) {
  return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

EmStringId em_perf_records_name_event(EmPerfRecords *records, EmPerfEvent *event) {
  if (!event->name) {
    g_autofree char *name =
        event->type == PERF_TYPE_TRACEPOINT ? em_tracepoints_name(records->tracepoints, event->config) : NULL;
    if (!name)
      name = em_perf_event_make_name(event);
    event->name = em_ingest_text(records->ingest, em_span(name));
  }
  return event->name;
}

static gboolean tells_scheduling(const EmPerfRecords *records) {
  return !records->events.container || !records->events.container->has_scheduling;
}

/* Returns 0, or the module whose file it has to wait for. */
static EmModuleId apply_sample(EmPerfRecords *records, const EmPerfSample *sample, guint16 misc,
                               gint64 overdue) {
  EmIngest *ingest = records->ingest;
  const EmSampleUses uses = sample->event->uses;
  EmStackId stack = 0;
  const EmModuleId awaited =
      uses == EM_SAMPLES_AS_TRACE
          ? 0
          : em_perf_stacks_intern(records->stacks, sample, misc, sample->ts > overdue, &stack);
  if (awaited)
    return awaited;
  const EmUtid utid = em_threads_get(ingest->event_threads, sample->tid, sample->pid);
  if (sample->ts >= 0)
    em_ingest_note_time(ingest, sample->ts);
  const EmSampleRow row = {MAX(sample->ts, 0), MAX(sample->cpu, EM_NO_CPU), stack, (double)sample->period};
  if (records->guesses_returns)
    em_off_cpu_return(records->off_cpu, utid, row.ts);
  if (uses & EM_SAMPLES_AS_PROFILE)
    em_samples_add(ingest->samples, utid, em_perf_records_name_event(records, sample->event), row);
  if (uses & EM_SAMPLES_AS_OFF_CPU)
    em_off_cpu_sample(records->off_cpu, utid, row);
  if (uses & EM_SAMPLES_AS_TRACE && sample->event->type == PERF_TYPE_TRACEPOINT && tells_scheduling(records))
    em_tracepoints_decode(records->tracepoints, sample, utid);
  if (sample->event->sample_type & PERF_SAMPLE_READ && sample->event->read_format & PERF_FORMAT_GROUP)
    em_warn(&ingest->warnings, EM_WARN_GROUP_COUNTS, 1);
  return 0;
}

static void apply_mapping(EmPerfRecords *records, EmCursor *body, guint32 type, guint16 misc) {
  EmPerfMapping mapping = {.pid = (gint32)em_cursor_u64(body), .in_kernel = is_in_kernel(misc)};
  mapping.start = em_cursor_u64(body);
  mapping.size = em_cursor_u64(body);
  mapping.offset = em_cursor_u64(body);
  if (type == PERF_RECORD_MMAP2) {
    EmCursor identity = em_cursor_take(body, 32); /* With the protection and flags at its end. */
    EmCursor protection = identity;
    em_cursor_take(&protection, 24);
    mapping.is_generated = (em_cursor_u32(&protection) & PROTECTION_JIT_SYMBOLS) != 0;
    mapping.offset = mapping.is_generated ? mapping.start : mapping.offset;
    const guint32 major_or_size = em_cursor_u32(&identity);
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
      mapping.build_id =
          em_perf_intern_build_id(records->ingest, em_cursor_take(&identity, 20), major_or_size & 0xff);
    } else {
      mapping.device = makedev(major_or_size, em_cursor_u32(&identity));
      mapping.inode = em_cursor_u64(&identity);
      mapping.generation = em_cursor_u64(&identity);
    }
  }
  mapping.path = em_cursor_string(body);
  if (em_span_is(mapping.path, EM_VDSO_PATH) && mapping.start <= G_MAXUINT32)
    mapping.path = em_span(EM_VDSO_32_PATH);
  const gboolean is_guest = (misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_GUEST_KERNEL;
  if (!body->failed && !is_guest && !(misc & PERF_RECORD_MISC_MMAP_DATA))
    em_perf_maps_add(records->maps, &mapping);
}

static void apply_name(EmPerfRecords *records, EmCursor *body, guint16 misc) {
  const gint32 pid = (gint32)em_cursor_u32(body), tid = (gint32)em_cursor_u32(body);
  if (body->failed)
    return;
  const EmUtid utid = em_threads_get(records->ingest->event_threads, tid, pid);
  if (misc & PERF_RECORD_MISC_COMM_EXEC)
    em_perf_maps_reset(records->maps, pid, -1);
  /* A thread that runs another program takes over the id of the main thread, which has exited for that. */
  if (misc & PERF_RECORD_MISC_COMM_EXEC && records->off_cpu)
    em_off_cpu_set_exited(records->off_cpu, utid, FALSE);
  em_threads_set_name(records->ingest->event_threads, utid, em_cursor_string(body));
}

/* perf also makes up forks, without a time, for the threads that it found running. */
static void apply_fork(EmPerfRecords *records, EmCursor *body, guint16 misc) {
  EmIngest *ingest = records->ingest;
  const gint32 pid = (gint32)em_cursor_u32(body), parent_pid = (gint32)em_cursor_u32(body);
  const gint32 tid = (gint32)em_cursor_u32(body), parent_tid = (gint32)em_cursor_u32(body);
  const gboolean is_real = em_cursor_u64(body) != 0 && !(misc & PERF_RECORD_MISC_FORK_EXEC);
  if (body->failed || tid <= 0)
    return;
  if (is_real)
    em_threads_retire(ingest->event_threads, tid);
  else
    em_threads_catch_up(ingest->event_threads, tid);
  const EmUtid utid = em_threads_get(ingest->event_threads, tid, pid);
  const EmUpid parent = pid == tid && parent_pid > 0 && parent_pid != pid
                            ? em_threads_get_process(ingest->event_threads, parent_pid)
                            : 0;
  if (parent)
    em_catalog_process(ingest->catalog, em_catalog_thread(ingest->catalog, utid)->upid)->parent = parent;
  if (!is_real)
    return;
  const EmUtid creator = em_threads_get(ingest->event_threads, parent_tid, parent_pid);
  const char *name = em_catalog_text(ingest->catalog, em_catalog_thread(ingest->catalog, creator)->name);
  if (name && parent_tid > 0)
    em_threads_set_name(ingest->event_threads, utid, em_span(name));
  if (pid != parent_pid)
    em_perf_maps_reset(records->maps, pid, parent_pid);
}

static void apply_exit(EmPerfRecords *records, EmCursor *body) {
  const gint32 pid = (gint32)em_cursor_u64(body), tid = (gint32)em_cursor_u64(body);
  const gint64 ts = em_perf_convert_time(&records->events, (gint64)em_cursor_u64(body));
  if (body->failed)
    return;
  const EmUtid utid = em_threads_get(records->ingest->event_threads, tid, pid);
  if (records->guesses_returns && em_time_is_valid(ts))
    em_off_cpu_return(records->off_cpu, utid, ts);
  em_off_cpu_set_exited(records->off_cpu, utid, TRUE);
}

static void apply_switch(EmPerfRecords *records, EmCursor *body, guint16 misc) {
  EmPerfSample origin;
  body->failed = !em_perf_parse_trailer(&records->events, *body, &origin) || !em_time_is_valid(origin.ts);
  if (body->failed)
    return;
  em_cursor_take(body, em_cursor_left(body) - sizeof(guint64));
  const gboolean is_made_up = origin.event->sample_type & PERF_SAMPLE_IDENTIFIER && em_cursor_u64(body) == 0;
  const EmUtid utid = em_threads_get(records->ingest->event_threads, origin.tid, origin.pid);
  if (misc & PERF_RECORD_MISC_SWITCH_OUT)
    em_off_cpu_leave(records->off_cpu, utid, origin.ts, MAX(origin.cpu, EM_NO_CPU), is_made_up);
  else
    em_off_cpu_return(records->off_cpu, utid, origin.ts);
}

static void add_count(gint64 *total, guint64 count) {
  *total += (gint64)MIN(count, (guint64)(G_MAXINT64 - *total));
}

static void apply_loss(EmPerfRecords *records, EmCursor *body) {
  EmPerfSample origin;
  const gboolean has_origin = em_perf_parse_trailer(&records->events, *body, &origin);
  em_cursor_u64(body);
  const guint64 count = em_cursor_u64(body);
  add_count(&records->lost, count);
  if (has_origin && tells_scheduling(records))
    em_sched_lose(records->ingest->sched, origin.cpu, 0, (gint64)MIN(count, G_MAXINT64));
}

/* Returns what apply_sample() does. */
static EmModuleId apply(EmPerfRecords *records, EmCursor body, gint64 overdue) {
  const guint32 type = em_cursor_u32(&body);
  const guint16 misc = em_cursor_u32(&body);
  EmPerfSample sample;
  switch (type) {
  case PERF_RECORD_SAMPLE:
    body.failed = !em_perf_parse_sample(&records->events, body, &sample) || sample.ts >= EM_TIME_MAX;
    if (!body.failed)
      return apply_sample(records, &sample, misc, overdue);
    break;
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    apply_mapping(records, &body, type, misc);
    break;
  case PERF_RECORD_COMM:
    apply_name(records, &body, misc);
    break;
  case PERF_RECORD_FORK:
    apply_fork(records, &body, misc);
    break;
  case PERF_RECORD_EXIT:
    if (records->off_cpu)
      apply_exit(records, &body);
    break;
  case PERF_RECORD_LOST:
    apply_loss(records, &body);
    break;
  case PERF_RECORD_LOST_SAMPLES:
    add_count(&records->lost_samples, em_cursor_u64(&body));
    break;
  case PERF_RECORD_THROTTLE:
    em_warn(&records->ingest->warnings, EM_WARN_THROTTLED, 1);
    break;
  case PERF_RECORD_SWITCH:
  case PERF_RECORD_SWITCH_CPU_WIDE:
    if (records->off_cpu)
      apply_switch(records, &body, misc);
    else
      em_warn_about(&records->ingest->warnings, EM_WARN_IGNORED_EVENT, 1, em_span("PERF_RECORD_SWITCH"));
    break;
  default:
    break;
  }
  if (body.failed)
    em_warn(&records->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  return 0;
}

static void take_record(gpointer records, EmCursor record) {
  apply(records, record, G_MAXINT64);
}

void em_perf_records_use_thread(EmPerfRecords *records) {
  records->relay = em_relay_new(take_record, records);
}

static void hand_on(EmPerfRecords *records, EmCursor record) {
  if (records->relay)
    memcpy(em_relay_add(records->relay, em_cursor_left(&record)), record.at, em_cursor_left(&record));
  else
    take_record(records, record);
}

static void hand_on_ready(EmPerfRecords *records, gsize most) {
  gsize bytes = 0;
  for (EmCursor record; records->ready && bytes < most; bytes += em_cursor_left(&record)) {
    if (!em_sorter_pop(records->sorter, records->ready, &record)) {
      records->ready = 0;
      break;
    }
    hand_on(records, record);
  }
  records->pushed_bytes = 0;
}

void em_perf_records_settle(EmPerfRecords *records) {
  hand_on_ready(records, G_MAXSIZE);
  if (records->relay)
    em_relay_drain(records->relay);
}

void em_perf_records_push(EmPerfRecords *records, EmCursor record) {
  EmCursor body = record;
  const guint32 type = em_cursor_u64(&body);
  const gint64 ts = type == PERF_RECORD_SAMPLE ? em_perf_parse_sample_time(&records->events, body)
                                               : em_perf_parse_time(&records->events, body);
  if (ts <= 0 || ts >= EM_TIME_MAX) {
    hand_on_ready(records, G_MAXSIZE);
    hand_on(records, record);
    return;
  }
  records->latest = MAX(records->latest, ts);
  em_sorter_push(records->sorter, ts, record.at, em_cursor_left(&record));
  if ((records->pushed_bytes += em_cursor_left(&record)) >= TURN_BYTES)
    hand_on_ready(records, records->pushed_bytes);
}

EmModuleId em_perf_records_apply_until(EmPerfRecords *records, gint64 limit, gint64 overdue) {
  GByteArray *held = records->held;
  EmModuleId awaited = held->len ? apply(records, em_cursor(held->data, held->len), overdue) : 0;
  if (!awaited)
    g_byte_array_set_size(held, 0);
  for (EmCursor record; !awaited && em_sorter_pop(records->sorter, limit, &record);)
    if ((awaited = apply(records, record, overdue)))
      g_byte_array_append(held, record.at, em_cursor_left(&record));
  em_perf_stacks_warn(records->stacks);
  return awaited;
}

void em_perf_records_end_round(EmPerfRecords *records) {
  records->ready = records->round_limit;
  records->round_limit = records->latest;
}

static const char *name_clock(const EmPerfEvents *events) {
  switch (events->list->len ? g_array_index(events->list, EmPerfEvent, 0).clock : -1) {
  case CLOCK_REALTIME:
    return "realtime";
  case CLOCK_MONOTONIC:
    return "monotonic";
  case CLOCK_MONOTONIC_RAW:
    return "monotonic_raw";
  case CLOCK_BOOTTIME:
    return "boottime";
  case CLOCK_TAI:
    return "tai";
  default:
    return "perf";
  }
}

gboolean em_perf_records_finish(EmPerfRecords *records, GError **error) {
  if (records->relay) {
    records->ready = G_MAXINT64;
    em_perf_records_settle(records);
  }
  em_perf_records_apply_until(records, G_MAXINT64, G_MAXINT64);
  if (records->off_cpu)
    em_off_cpu_finish(records->off_cpu, records->ingest->last_ts);
  em_perf_maps_finish(records->maps);
  em_embedded_apply(records->embedded, records->maps);
  em_catalog_set(records->ingest->catalog, EM_KEY_CLOCK, em_span(name_clock(&records->events)));
  /* Newer perf sums up the same losses once more at the end, as lost samples. */
  em_warn(&records->ingest->warnings, EM_WARN_LOST_EVENTS, MAX(records->lost, records->lost_samples));
  return em_sorter_check(records->sorter, error);
}
