/* What Perfetto reads from /proc and /sys. */
#include "import/proto/counters.h"
#include "import/proto/perfetto.h"
#include "ingest/sched.h"
#include "ingest/threads.h"

#include <math.h>

enum {
  TREE_PROCESSES = 1,
  TREE_THREADS,
  TASK_ID = 1,
  TASK_PARENT,
  TASK_CMDLINE,
  THREAD_NAME = 2,
  THREAD_PID,
  N_TASK_FIELDS
};

typedef struct {
  gint64 ts;
  double busy, all;
} CpuTimes;

struct EmPerfettoSystem {
  EmPolls *polls;
  gint64 last_poll;
  EmIdMap process_names; /* By upid. */
  GArray *cpus;          /* CpuTimes */
};

struct EmPerfettoSystem *em_perfetto_system_new(EmIngest *ingest) {
  struct EmPerfettoSystem *system = g_new(struct EmPerfettoSystem, 1);
  *system =
      (struct EmPerfettoSystem){em_polls_new(ingest), .cpus = g_array_new(FALSE, TRUE, sizeof(CpuTimes))};
  return system;
}

void em_perfetto_system_finish(EmPerfetto *trace) {
  em_name_processes(trace->ingest, &trace->system->process_names);
}

void em_perfetto_system_free(struct EmPerfettoSystem *system) {
  em_polls_free(system->polls);
  em_id_map_clear(&system->process_names);
  g_array_unref(system->cpus);
  g_free(system);
}

void em_perfetto_read_system_info(EmPerfetto *trace, const EmPacket *packet) {
  enum { UNAME = 1, CPUS = 8, RELEASE = 3, MACHINE, N_FIELDS };
  EmCatalog *catalog = trace->ingest->catalog;
  EmProtoField uname[N_FIELDS];
  const guint32 cpus = em_proto_get(packet->data, CPUS).value;
  em_proto_read(em_proto_get(packet->data, UNAME).bytes, uname);
  em_ftrace_events_set_kernel(trace->ftrace, em_proto_text(&uname[RELEASE]));
  if (uname[RELEASE].bytes.at)
    em_catalog_set(catalog, EM_KEY_KERNEL, em_proto_text(&uname[RELEASE]));
  if (uname[MACHINE].bytes.at)
    em_catalog_set(catalog, EM_KEY_ARCHITECTURE, em_proto_text(&uname[MACHINE]));
  if (cpus && cpus <= EM_MAX_CPUS)
    em_catalog_set_int(catalog, EM_KEY_CPUS, cpus);
}

void em_perfetto_read_process_tree(EmPerfetto *trace, const EmPacket *packet) {
  EmCursor rest = packet->data;
  for (EmProtoField entry, fields[N_TASK_FIELDS];
       em_proto_next(&rest, &entry) && em_proto_read(entry.bytes, fields);)
    em_ftrace_events_hint_process(trace->ftrace, (gint32)fields[TASK_ID].value,
                                  (gint32)fields[entry.number == TREE_THREADS ? THREAD_PID : TASK_ID].value);
  em_queue_push(trace->queue, EM_ITEM_PROCESS_TREE, packet->stamp, NULL, 0, packet->data);
}

void em_perfetto_name_process(EmPerfetto *trace, EmUpid upid, EmSpan name, EmCursor message,
                              guint32 cmdline) {
  GString *words = g_string_truncate(trace->text, 0);
  for (EmProtoField word; em_proto_find(&message, cmdline, &word);) {
    EmSpan text = em_proto_text(&word);
    g_string_append_len(words->len ? g_string_append_c(words, ' ') : words, text.start,
                        (gssize)em_span_length(text));
    name = em_span_is_empty(name) ? text : name;
  }
  if (upid && words->len)
    em_catalog_process(trace->ingest->catalog, upid)->cmdline =
        em_ingest_text(trace->ingest, em_span(words->str));
  const EmStringId id = em_ingest_text(trace->ingest, name);
  if (upid && id)
    em_id_map_set(&trace->system->process_names, upid, id);
}

static void apply_process_tree(EmPerfetto *trace, EmCursor tree) {
  EmIngest *ingest = trace->ingest;
  for (EmProtoField entry, fields[N_TASK_FIELDS];
       em_proto_next(&tree, &entry) && em_proto_read(entry.bytes, fields);) {
    const gint32 id = (gint32)fields[TASK_ID].value;
    if (entry.number == TREE_THREADS && id > 0) {
      em_threads_set_name(ingest->threads,
                          em_threads_get(ingest->threads, id, (gint32)fields[THREAD_PID].value),
                          em_proto_text(&fields[THREAD_NAME]));
    } else if (entry.number == TREE_PROCESSES && id > 0) {
      const EmUpid upid = em_add_process(ingest, id, (gint32)fields[TASK_PARENT].value);
      em_perfetto_name_process(trace, upid, (EmSpan){0}, entry.bytes, TASK_CMDLINE);
    }
  }
}

static double number_or_nan(const EmProtoField *field) {
  return field->number ? (double)field->value : NAN;
}

/* A poll leaves out what has not changed. */
static void apply_process_stats(EmPerfetto *trace, gint64 ts, EmCursor stats) {
  enum { PROCESSES = 1, PID = 1, STATUS, PROPORTIONAL = 17, USER = 21, SYSTEM, N_FIELDS };
  struct EmPerfettoSystem *system = trace->system;
  for (EmProtoField entry, fields[N_FIELDS];
       em_proto_find(&stats, PROCESSES, &entry) && em_proto_read(entry.bytes, fields);) {
    const EmUpid upid = em_threads_get_process(trace->ingest->threads, (gint32)fields[PID].value);
    EmPollReading reading = em_poll_reading_empty();
    if (!upid)
      continue;
    em_counters_add_status(trace->ingest, ts, upid, &fields[STATUS]);
    if (fields[PROPORTIONAL].number)
      em_counters_add(trace->ingest, EM_COUNTER_PSS, upid, ts,
                      (double)fields[PROPORTIONAL].value * EM_KILOBYTE);
    reading.totals[EM_TOTAL_USER] = number_or_nan(&fields[USER]);
    reading.totals[EM_TOTAL_SYSTEM] = number_or_nan(&fields[SYSTEM]);
    reading.virtual_kb = number_or_nan(&fields[STATUS + EM_STATUS_VIRTUAL]);
    reading.resident_kb = number_or_nan(&fields[STATUS + EM_STATUS_RESIDENT]);
    em_polls_add(system->polls, upid, 0, ts, &reading, system->last_poll);
  }
  em_polls_end(system->polls);
  system->last_poll = ts;
}

static void apply_cpu_times(EmPerfetto *trace, gint64 ts, EmCursor message) {
  enum { CPU = 1, USER, IDLE = 5, IO_WAIT, N_FIELDS = 10 };
  EmProtoField fields[N_FIELDS];
  GArray *cpus = trace->system->cpus;
  if (!em_proto_read(message, fields) || fields[CPU].value >= EM_MAX_CPUS)
    return;
  CpuTimes now = {ts};
  for (guint i = USER; i < N_FIELDS; i++) {
    now.all += (double)fields[i].value;
    now.busy += i == IDLE || i == IO_WAIT ? 0 : (double)fields[i].value;
  }
  const guint cpu = fields[CPU].value;
  CpuTimes *last = (CpuTimes *)g_array_set_size(cpus, MAX(cpus->len, cpu + 1))->data + cpu;
  if (last->all > 0)
    em_counters_add_load(trace->ingest, last->ts, (gint32)cpu, now.busy - last->busy, now.all - last->all);
  *last = now;
}

static void apply_system_stats(EmPerfetto *trace, gint64 ts, EmCursor stats) {
  enum {
    MEMINFO = 1,
    VMSTAT,
    CPU_TIMES,
    DEVICE_FREQUENCY = 10,
    CPU_FREQUENCY,
    THERMAL = 15,
    GPU_FREQUENCY = 17
  };
  enum { KEY = 1, VALUE, ZONE_TYPE, N_FIELDS };
  EmIngest *ingest = trace->ingest;
  EmProtoNumbers cpus = {stats, CPU_FREQUENCY}, gpus = {stats, GPU_FREQUENCY};
  for (EmProtoField entry, fields[N_FIELDS]; em_proto_next(&stats, &entry);) {
    em_proto_read(entry.bytes, fields);
    const double value = (double)fields[VALUE].value;
    if (entry.number == MEMINFO)
      em_counters_add_meminfo(ingest, ts, entry.bytes, G_MAXUINT);
    else if (entry.number == VMSTAT && em_perfetto_vmstat_name(fields[KEY].value))
      em_counters_add(ingest, em_perfetto_vmstat_name(fields[KEY].value), 0, ts, value);
    else if (entry.number == CPU_TIMES)
      apply_cpu_times(trace, ts, entry.bytes);
    else if (entry.number == DEVICE_FREQUENCY)
      em_counters_add_named(ingest, em_proto_text(&fields[KEY]), " Frequency", ts, value);
    else if (entry.number == THERMAL)
      em_counters_add_named(ingest, em_proto_text(&fields[ZONE_TYPE]), " Temperature", ts, value);
    else if (entry.bytes.at && entry.number != CPU_FREQUENCY && entry.number != GPU_FREQUENCY)
      em_warn_of_number(ingest, "sys_stats", entry.number);
  }
  guint64 value = 0;
  for (gint32 cpu = 0; cpu < EM_MAX_CPUS && em_proto_numbers_next(&cpus, &value); cpu++)
    if (value)
      em_counters_add_frequency(ingest, ts, cpu, (double)value);
  for (guint gpu = 0; em_proto_numbers_next(&gpus, &value); gpu++)
    em_counters_add(ingest, em_gpu_label("gpufreq", gpu).text, 0, ts, (double)value * 1000);
}

void em_perfetto_apply_system(EmPerfetto *trace, const EmItem *item) {
  EmProtoField fields[4];
  if (!em_proto_read(item->body, fields))
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  else if (item->kind == EM_ITEM_PROCESS_TREE)
    apply_process_tree(trace, item->body);
  else if (item->kind == EM_ITEM_PROCESS_STATS)
    apply_process_stats(trace, item->ts, item->body);
  else if (item->kind == EM_ITEM_SYSTEM_STATS)
    apply_system_stats(trace, item->ts, item->body);
  else
    em_counters_add_gpu_memory(trace->ingest, item->ts, fields);
}
