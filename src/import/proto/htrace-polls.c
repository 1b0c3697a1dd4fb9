/* The plugins that poll /proc. Their messages leave out every number that is 0. */
#include "import/proto/counters.h"
#include "import/proto/htrace-plugins.h"
#include "ingest/sched.h"
#include "ingest/threads.h"

/* The keys of meminfo that mean the same as Perfetto's. */
#define LAST_MEMINFO_KEY 33
/* Older versions give megahertz in the field for kilohertz. */
#define MAX_MEGAHERTZ 20000

enum { PROCESSES = 1, PROCESS_PID = 1, PROCESS_NAME };

static EmUpid add_process(EmHtrace *trace, const EmProtoField *fields, gint32 parent) {
  const gint32 pid = (gint32)fields[PROCESS_PID].value;
  const EmUpid upid = pid > 0 ? em_add_process(trace->ingest, pid, parent) : 0;
  const EmStringId name = em_ingest_text(trace->ingest, em_proto_text(&fields[PROCESS_NAME]));
  if (upid && name)
    em_id_map_set(&trace->process_names, upid, name);
  return upid;
}

static void apply_processes(EmHtrace *trace, gint64 ts, EmCursor data) {
  enum {
    PARENT = 3,
    CPU = 5,
    PROPORTIONAL,
    DISK,
    N_FIELDS,
    MILLISECONDS = 3,
    READ = 5,
    WRITTEN,
    KILOBYTES = 1
  };
  for (EmProtoField entry, fields[N_FIELDS];
       em_proto_find(&data, PROCESSES, &entry) && em_proto_read(entry.bytes, fields);) {
    const EmUpid upid = add_process(trace, fields, (gint32)fields[PARENT].value);
    const gint32 proportional = (gint32)em_proto_get(fields[PROPORTIONAL].bytes, KILOBYTES).value;
    EmPollReading reading = em_poll_reading_empty();
    if (!upid)
      continue;
    if (fields[CPU].number)
      reading.totals[EM_TOTAL_CPU] =
          (double)em_proto_get(fields[CPU].bytes, MILLISECONDS).value * EM_MILLISECOND;
    /* An empty message may mean that the file could not be read. */
    if (em_cursor_left(&fields[DISK].bytes)) {
      reading.totals[EM_TOTAL_READ] = (double)em_proto_get(fields[DISK].bytes, READ).value;
      reading.totals[EM_TOTAL_WRITE] = (double)em_proto_get(fields[DISK].bytes, WRITTEN).value;
    }
    if (proportional > 0)
      em_counters_add(trace->ingest, EM_COUNTER_PSS, upid, ts, (double)proportional * EM_KILOBYTE);
    em_polls_add(trace->polls, upid, 0, ts, &reading, 0);
  }
}

static void apply_memory(EmHtrace *trace, gint64 ts, EmCursor data) {
  enum { MEMINFO = 2, STATUS = 3, N_FIELDS = STATUS + EM_N_STATUS_FIELDS };
  EmCursor rest = data;
  for (EmProtoField entry; em_proto_next(&rest, &entry);) {
    if (entry.number == MEMINFO)
      em_counters_add_meminfo(trace->ingest, ts, entry.bytes, LAST_MEMINFO_KEY);
    else if (entry.number != PROCESSES && entry.bytes.at)
      em_warn_of_number(trace->ingest, "memory-plugin", entry.number);
  }
  for (EmProtoField entry, fields[N_FIELDS];
       em_proto_find(&data, PROCESSES, &entry) && em_proto_read(entry.bytes, fields);) {
    const EmUpid upid = add_process(trace, fields, 0);
    EmPollReading reading = em_poll_reading_empty();
    if (!upid || !fields[STATUS + EM_STATUS_VIRTUAL].number)
      continue;
    /* A counter that has had a value must be able to return to 0. */
    for (guint i = STATUS; i < N_FIELDS; i++) {
      const guint64 key = em_pair(upid, i);
      if (fields[i].number)
        em_id_map_set(&trace->seen_counters, key, TRUE);
      fields[i].number = em_id_map_get(&trace->seen_counters, key);
    }
    em_counters_add_status(trace->ingest, ts, upid, &fields[STATUS]);
    reading.virtual_kb = (double)fields[STATUS + EM_STATUS_VIRTUAL].value;
    reading.resident_kb = (double)fields[STATUS + EM_STATUS_RESIDENT].value;
    em_polls_add(trace->polls, upid, 0, ts, &reading, 0);
  }
}

static double growth(const EmProtoField *before, const EmProtoField *now) {
  return (double)now->value - (double)before->value;
}

/* The machine and each core give their busy and their whole time: before, in fields 2 and 3, and now. */
static void add_load(EmHtrace *trace, gint32 cpu, const EmProtoField *before, const EmProtoField *now) {
  if (trace->last_cpu && before[1].value)
    em_counters_add_load(trace->ingest, trace->last_cpu, cpu, growth(before, now),
                         growth(before + 1, now + 1));
}

static void apply_cores(EmHtrace *trace, gint64 ts, EmCursor usage) {
  enum { CORES = 7, CORE = 1, BEFORE, NOW = 4, FREQUENCY = 6, N_FIELDS, CURRENT = 3 };
  gint64 count = 0;
  for (EmProtoField entry, fields[N_FIELDS];
       em_proto_find(&usage, CORES, &entry) && em_proto_read(entry.bytes, fields) &&
       fields[CORE].value < EM_MAX_CPUS;
       count++) {
    const double frequency = (gint32)em_proto_get(fields[FREQUENCY].bytes, CURRENT).value;
    add_load(trace, (gint32)fields[CORE].value, &fields[BEFORE], &fields[NOW]);
    if (frequency > 0 && !em_ftrace_events_has_frequency(trace->ftrace))
      em_counters_add_frequency(trace->ingest, ts, (gint32)fields[CORE].value,
                                frequency * (frequency < MAX_MEGAHERTZ ? 1000 : 1));
  }
  if (count && !trace->last_cpu)
    em_catalog_set_int(trace->ingest->catalog, EM_KEY_CPUS, count);
}

static void add_cpu_time(EmHtrace *trace, gint64 ts, EmUpid upid, EmUtid utid, guint64 milliseconds) {
  EmPollReading reading = em_poll_reading_empty();
  reading.totals[EM_TOTAL_CPU] = (double)milliseconds * EM_MILLISECOND;
  if (upid || utid)
    em_polls_add(trace->polls, upid, utid, ts, &reading, 0);
}

static void apply_cpu(EmHtrace *trace, gint64 ts, EmCursor data) {
  enum {
    USAGE = 1,
    THREADS,
    BEFORE = 2,
    PROCESS_TIME = 4,
    NOW,
    N_FIELDS = 7,
    TID = 1,
    NAME,
    THREAD_TIME = 5
  };
  EmThreads *threads = trace->ingest->threads;
  const EmCursor usage = em_proto_get(data, USAGE).bytes;
  const gint32 pid = trace->watched_pid > 0 ? trace->watched_pid : -1;
  EmProtoField fields[N_FIELDS];
  em_proto_read(usage, fields);
  add_load(trace, EM_NO_CPU, &fields[BEFORE], &fields[NOW]);
  apply_cores(trace, ts, usage);
  if (!trace->has_process_plugin && fields[PROCESS_TIME].number)
    add_cpu_time(trace, ts, em_threads_get_process(threads, pid), 0, fields[PROCESS_TIME].value);
  for (EmProtoField entry; em_proto_find(&data, THREADS, &entry) && em_proto_read(entry.bytes, fields);) {
    const EmUtid utid = fields[TID].value ? em_threads_get(threads, (gint32)fields[TID].value, pid) : 0;
    em_threads_set_name(threads, utid, em_proto_text(&fields[NAME]));
    add_cpu_time(trace, ts, 0, utid, fields[THREAD_TIME].value);
  }
  trace->last_cpu = ts;
}

static void apply_disk(EmHtrace *trace, gint64 ts, EmCursor data) {
  enum { READ_BEFORE = 1, WRITTEN_BEFORE, READ = 4, WRITTEN, N_FIELDS };
  EmProtoField fields[N_FIELDS];
  em_proto_read(data, fields);
  const double seconds = (double)(ts - trace->last_disk) / EM_SECOND,
               read = growth(&fields[READ_BEFORE], &fields[READ]),
               written = growth(&fields[WRITTEN_BEFORE], &fields[WRITTEN]);
  if (trace->last_disk && seconds > 0 && read >= 0 && written >= 0) {
    em_counters_add(trace->ingest, "disk_read_kb_s", 0, trace->last_disk, read / seconds);
    em_counters_add(trace->ingest, "disk_write_kb_s", 0, trace->last_disk, written / seconds);
  }
  trace->last_disk = ts;
}

void em_htrace_apply_poll(EmHtrace *trace, const EmItem *item) {
  EmProtoField none[1];
  if (!em_proto_read(item->body, none)) {
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  em_ingest_note_time(trace->ingest, item->ts);
  (item->kind == EM_ITEM_PROCESS_PLUGIN  ? apply_processes
   : item->kind == EM_ITEM_MEMORY_PLUGIN ? apply_memory
   : item->kind == EM_ITEM_CPU_PLUGIN    ? apply_cpu
                                         : apply_disk)(trace, item->ts, item->body);
  em_polls_end(trace->polls);
}
