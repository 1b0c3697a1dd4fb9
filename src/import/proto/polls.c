#include "import/proto/polls.h"

#include "import/proto/counters.h"
#include "ingest/threads.h"

#include <math.h>

typedef struct {
  EmTrack model;
  EmTrackId track;
  gint64 since; /* Where its next row starts; EM_UNKNOWN before a reading. */
  gboolean has_totals;
  EmPollReading last;
} Task;

struct EmPolls {
  EmIngest *ingest;
  GArray *tasks;
  EmIdMap indexes; /* From a upid and a utid to an index of `tasks`, and one more. */
  gint64 memory_kb;
  EmCounterRow load; /* Of the present poll; its value is NaN while no row has had %CPU. */
};

EmPolls *em_polls_new(EmIngest *ingest) {
  EmPolls *polls = g_new(EmPolls, 1);
  *polls = (EmPolls){ingest, g_array_new(FALSE, FALSE, sizeof(Task)), .load.value = NAN};
  return polls;
}

void em_polls_free(EmPolls *polls) {
  g_array_unref(polls->tasks);
  em_id_map_clear(&polls->indexes);
  g_free(polls);
}

EmPollReading em_poll_reading_empty(void) {
  return (EmPollReading){{NAN, NAN, NAN, NAN, NAN}, NAN, NAN};
}

static Task *get_task(EmPolls *polls, EmUpid upid, EmUtid utid) {
  guint32 number = em_id_map_get(&polls->indexes, em_pair(upid, utid));
  if (!number) {
    const Task task = {{.kind = EM_TRACK_METRIC, .cpu = EM_NO_CPU, .upid = upid, .utid = utid},
                       .since = EM_UNKNOWN,
                       .last = em_poll_reading_empty()};
    number = g_array_append_val(polls->tasks, task)->len;
    em_id_map_set(&polls->indexes, em_pair(upid, utid), number);
  }
  return &g_array_index(polls->tasks, Task, number - 1);
}

static void write_row(EmPolls *polls, Task *task, gint64 until, const EmPollReading *now) {
  if (task->since == EM_UNKNOWN || until <= task->since)
    return;
  EmMetricRow row = {task->since, until - task->since};
  double rates[EM_N_TOTALS]; /* In a nanosecond. */
  for (EmTotal total = 0; total < EM_N_TOTALS; total++) {
    const double growth = now->totals[total] - task->last.totals[total];
    rates[total] = growth < 0 ? NAN : growth / (double)row.dur;
  }
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
    row.values[metric] = NAN;
  row.values[EM_METRIC_USER] = 100 * rates[EM_TOTAL_USER];
  row.values[EM_METRIC_SYSTEM] = 100 * rates[EM_TOTAL_SYSTEM];
  row.values[EM_METRIC_CPU] = 100 * fmax(rates[EM_TOTAL_CPU], rates[EM_TOTAL_USER] + rates[EM_TOTAL_SYSTEM]);
  row.values[EM_METRIC_READ] = rates[EM_TOTAL_READ] * EM_SECOND / EM_KILOBYTE;
  row.values[EM_METRIC_WRITE] = rates[EM_TOTAL_WRITE] * EM_SECOND / EM_KILOBYTE;
  row.values[EM_METRIC_VSZ] = now->virtual_kb;
  row.values[EM_METRIC_RSS] = now->resident_kb;
  if (polls->memory_kb <= 0)
    polls->memory_kb = em_catalog_get_int(polls->ingest->catalog, EM_KEY_MEMORY);
  if (polls->memory_kb > 0)
    row.values[EM_METRIC_MEMORY] = 100 * now->resident_kb / (double)polls->memory_kb;
  if (!task->track)
    task->track = em_writer_add_track(polls->ingest->writer, &task->model);
  em_writer_append(polls->ingest->writer, task->track, &row, sizeof row);
  em_ingest_note_time(polls->ingest, task->since);
  em_ingest_note_time(polls->ingest, until);
  if (task->model.upid && !isnan(row.values[EM_METRIC_CPU]))
    polls->load =
        (EmCounterRow){MAX(polls->load.ts, row.ts), fmax(polls->load.value, 0) + row.values[EM_METRIC_CPU]};
  task->since = until;
}

void em_polls_add(EmPolls *polls, EmUpid upid, EmUtid utid, gint64 ts, const EmPollReading *reading,
                  gint64 steady_until) {
  Task *task = get_task(polls, upid, utid);
  EmPollReading now = task->last;
  gboolean has_totals = FALSE;
  for (EmTotal total = 0; total < EM_N_TOTALS; total++) {
    has_totals |= !isnan(reading->totals[total]);
    if (!isnan(reading->totals[total]))
      now.totals[total] = reading->totals[total];
  }
  now.virtual_kb = isnan(reading->virtual_kb) ? now.virtual_kb : reading->virtual_kb;
  now.resident_kb = isnan(reading->resident_kb) ? now.resident_kb : reading->resident_kb;
  if (!has_totals && isnan(now.virtual_kb) && isnan(now.resident_kb))
    return;
  if (has_totals || !task->has_totals || steady_until) {
    write_row(polls, task, steady_until, &task->last);
    write_row(polls, task, ts, &now);
    task->since = ts;
  }
  task->has_totals |= has_totals;
  task->last = now;
}

void em_polls_end(EmPolls *polls) {
  if (!isnan(polls->load.value))
    em_counters_add(polls->ingest, EM_COUNTER_LOAD, 0, polls->load.ts, polls->load.value);
  polls->load = (EmCounterRow){0, NAN};
}

EmUpid em_add_process(EmIngest *ingest, gint32 pid, gint32 parent) {
  const EmUpid upid = em_catalog_thread(ingest->catalog, em_threads_get(ingest->threads, pid, pid))->upid,
               parent_upid =
                   parent > 0 && parent != pid ? em_threads_get_process(ingest->threads, parent) : 0;
  if (upid && !em_catalog_process(ingest->catalog, upid)->parent)
    em_catalog_process(ingest->catalog, upid)->parent = parent_upid;
  return upid;
}

void em_name_processes(EmIngest *ingest, const EmIdMap *names) {
  for (EmUpid upid = 1; upid < em_catalog_count(ingest->catalog, EM_PROCESSES); upid++)
    if (em_id_map_get(names, upid))
      em_catalog_process(ingest->catalog, upid)->name = em_id_map_get(names, upid);
}
