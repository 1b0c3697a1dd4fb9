#include "ingest/metrics-private.h"

#include "base/error.h"
#include "base/units.h"
#include "ingest/system-load.h"
#include "ingest/threads.h"

#include <math.h>

/* CPU time comes in ticks, so in an interval shorter than this a rate can be more than is possible. */
#define SHORT_INTERVAL (50 * EM_MILLISECOND)
#define EXITED_CHILDREN "exited children"

static void free_process(gpointer data) {
  EmProcessLife *process = data;
  g_hash_table_unref(process->threads);
  g_ptr_array_unref(process->exited);
  g_free(process);
}

EmMetrics *em_metrics_new(EmIngest *ingest, const EmMetricsSetup *setup) {
  EmMetrics *metrics = g_new(EmMetrics, 1);
  *metrics = (EmMetrics){ingest, *setup, g_hash_table_new(NULL, NULL),
                         g_ptr_array_new_with_free_func(free_process), em_system_load_new()};
  return metrics;
}

void em_metrics_free(EmMetrics *metrics) {
  g_hash_table_unref(metrics->by_pid);
  g_ptr_array_unref(metrics->processes);
  em_system_load_free(metrics->load);
  g_free(metrics);
}

gboolean em_metrics_begin(EmMetrics *metrics, gint64 ts, gint64 boottime) {
  if (metrics->is_in_sweep || !em_time_is_valid(ts) || !em_time_is_valid(boottime))
    return FALSE;
  const gint64 rounded = (ts + EM_MILLISECOND / 2) / EM_MILLISECOND * EM_MILLISECOND;
  const gint64 next = metrics->sweep ? MAX(rounded, metrics->ts + EM_MILLISECOND) : rounded;
  if (!em_time_is_valid(next))
    return FALSE;
  metrics->last_ts = metrics->ts;
  metrics->earlier_boottime = metrics->sweep > 1 ? metrics->last_boottime : metrics->boottime;
  metrics->last_boottime = metrics->boottime;
  metrics->ts = next;
  metrics->boottime = boottime;
  metrics->sweep++;
  return metrics->is_in_sweep = TRUE;
}

static void note_reading(EmMetrics *metrics, EmLife *life, const EmReading *reading, EmSpan name) {
  /* A task that was born in this interval counts from zero. An older one has only now become a target. */
  if (!life->sweep)
    life->has_interval =
        metrics->sweep > 1 && reading->start >= metrics->last_boottime - 2 * metrics->setup.tick;
  /* A thread can outlive its exit: under the main thread's id after an exec, or if it was only uncounted. */
  if (life->exit_sweep < metrics->sweep && !isnan(reading->resident_kb))
    life->exit_sweep = 0;
  life->now = *reading;
  life->name = em_ingest_text(metrics->ingest, name);
  life->is_name_fresh = TRUE;
  life->sweep = metrics->sweep;
}

EmProcessLife *em_metrics_add_process(EmMetrics *metrics, gint32 pid) {
  EmProcessLife *process = g_new0(EmProcessLife, 1);
  process->life.now = (EmReading){.id = pid, .cpu = NAN};
  process->life.exit = (EmReading){.start = G_MAXINT64, .virtual_kb = NAN, .resident_kb = NAN};
  process->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  process->exited = g_ptr_array_new_with_free_func(g_free);
  g_hash_table_insert(metrics->by_pid, GINT_TO_POINTER(pid), process);
  g_ptr_array_add(metrics->processes, process);
  return process;
}

/* One that no sweep has held yet is known only from an exit. */
static gboolean is_same_life(const EmLife *life, const EmReading *reading) {
  return life->sweep ? life->now.start == reading->start
                     : !life->exit_sweep || reading->start <= life->exit.start;
}

gboolean em_metrics_process(EmMetrics *metrics, const EmReading *reading, EmSpan name) {
  EmProcessLife *process = g_hash_table_lookup(metrics->by_pid, GINT_TO_POINTER(reading->id));
  metrics->current = NULL;
  if (!metrics->is_in_sweep || reading->id <= 0 || (process && process->life.sweep == metrics->sweep))
    return FALSE;
  if (!process || !is_same_life(&process->life, reading))
    process = em_metrics_add_process(metrics, reading->id);
  note_reading(metrics, &process->life, reading, name);
  process->most_threads = g_hash_table_size(process->threads) + process->exited->len;
  metrics->current = process;
  return TRUE;
}

gboolean em_metrics_cmdline(EmMetrics *metrics, EmSpan cmdline) {
  if (metrics->current && !em_span_is_empty(cmdline))
    metrics->current->cmdline = em_ingest_text(metrics->ingest, cmdline);
  return metrics->current != NULL;
}

gboolean em_metrics_thread(EmMetrics *metrics, const EmReading *reading, EmSpan name) {
  if (!metrics->current || reading->id <= 0)
    return FALSE;
  EmLife *thread = g_hash_table_lookup(metrics->current->threads, GINT_TO_POINTER(reading->id));
  if (thread && !is_same_life(thread, reading) && reading->id != metrics->current->life.now.id) {
    g_hash_table_steal(metrics->current->threads, GINT_TO_POINTER(reading->id));
    g_ptr_array_add(metrics->current->exited, thread);
    thread = NULL;
  }
  if (!thread)
    g_hash_table_insert(metrics->current->threads, GINT_TO_POINTER(reading->id), thread = g_new0(EmLife, 1));
  note_reading(metrics, thread, reading, name);
  return TRUE;
}

gboolean em_metrics_idle_thread(EmMetrics *metrics, gint32 tid) {
  EmLife *thread =
      metrics->current ? g_hash_table_lookup(metrics->current->threads, GINT_TO_POINTER(tid)) : NULL;
  if (thread)
    thread->sweep = metrics->sweep;
  return thread != NULL;
}

static void measure(EmLife *life) {
  for (EmCount count = 0; count < EM_N_COUNTS; count++) {
    const double growth = life->now.counts[count] - life->last[count];
    life->growth[count] = growth < 0 ? 0 : growth;
    /* A thread that has not run yet has no waiting time to read, and still counts from zero. */
    if (count != EM_COUNT_WAIT || !isnan(life->now.counts[count]))
      life->last[count] = life->now.counts[count];
  }
}

/* `cores` is how many the task could have used. `task` and `memory`, the reading of its process, may be NULL.
 * Returns the row's %CPU. */
static double write_row(EmMetrics *metrics, EmTrackId track, const double *growth, const EmReading *task,
                        gint64 cores, const EmReading *memory) {
  const gint64 dur = metrics->ts - metrics->last_ts;
  const double seconds = (double)dur / EM_SECOND, used = growth[EM_COUNT_USER] + growth[EM_COUNT_SYSTEM];
  const double possible = (double)dur * MIN(cores, metrics->setup.cpus);
  const double percent = 100 / (dur < SHORT_INTERVAL && used > possible ? dur * used / possible : dur);
  const double split = task && task->is_counted ? NAN : percent;
  EmMetricRow row = {metrics->last_ts,
                     dur,
                     {
                         [EM_METRIC_USER] = fmax(growth[EM_COUNT_USER] - growth[EM_COUNT_GUEST], 0) * split,
                         [EM_METRIC_SYSTEM] = growth[EM_COUNT_SYSTEM] * split,
                         [EM_METRIC_WAIT] = growth[EM_COUNT_WAIT] * 100 / dur,
                         [EM_METRIC_CPU] = used * percent,
                         [EM_METRIC_CPU_ID] = task ? task->cpu : NAN,
                         [EM_METRIC_MINOR_FAULTS] = growth[EM_COUNT_MINOR_FAULTS] / seconds,
                         [EM_METRIC_MAJOR_FAULTS] = growth[EM_COUNT_MAJOR_FAULTS] / seconds,
                         [EM_METRIC_VSZ] = memory ? memory->virtual_kb : NAN,
                         [EM_METRIC_RSS] = memory ? memory->resident_kb : NAN,
                         [EM_METRIC_MEMORY] = memory && metrics->setup.memory_kb
                                                  ? memory->resident_kb * 100 / metrics->setup.memory_kb
                                                  : NAN,
                         [EM_METRIC_READ] = growth[EM_COUNT_READ] / 1024 / seconds,
                         [EM_METRIC_WRITE] = growth[EM_COUNT_WRITE] / 1024 / seconds,
                         [EM_METRIC_IO_DELAY] = growth[EM_COUNT_IO_DELAY],
                         [EM_METRIC_VOLUNTARY] = growth[EM_COUNT_VOLUNTARY] / seconds,
                         [EM_METRIC_INVOLUNTARY] = growth[EM_COUNT_INVOLUNTARY] / seconds,
                         [EM_METRIC_GPU] = task ? task->gpu_pct : NAN,
                         [EM_METRIC_GPU_MEMORY] = task ? task->gpu_kb : NAN,
                     }};
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
    if (!(metrics->setup.wanted & 1u << metric))
      row.values[metric] = NAN;
  em_writer_append(metrics->ingest->writer, track, &row, sizeof row);
  return row.values[EM_METRIC_CPU];
}

static EmTrackId add_track(EmMetrics *metrics, EmUpid upid, EmUtid utid) {
  return em_writer_add_track(
      metrics->ingest->writer,
      &(EmTrack){.kind = EM_TRACK_METRIC, .cpu = EM_NO_CPU, .upid = upid, .utid = utid});
}

static gboolean wants_threads(const EmMetrics *metrics) {
  return (metrics->setup.wanted & ~(1u << EM_METRIC_GPU | 1u << EM_METRIC_GPU_MEMORY)) != 0;
}

/* Since an older reading, system calls or perf events may have told of a later name. */
static void pass_name_on(EmLife *life, EmStringId *name) {
  if (life->is_name_fresh || !*name)
    *name = life->name;
  life->is_name_fresh = FALSE;
}

/* Adds its growth to `sums`. */
static void write_thread(EmMetrics *metrics, const EmProcessLife *process, EmLife *thread, double *sums) {
  if (!thread->utid)
    thread->utid = em_threads_get(metrics->ingest->threads, thread->now.id, process->life.now.id);
  pass_name_on(thread, &em_catalog_thread(metrics->ingest->catalog, thread->utid)->name);
  measure(thread);
  if (thread->has_interval && process->life.has_interval && wants_threads(metrics)) {
    if (!thread->track)
      thread->track = add_track(metrics, 0, thread->utid);
    write_row(metrics, thread->track, thread->growth, &thread->now, 1, &process->life.now);
    for (EmCount count = 0; count < EM_N_COUNTS; count++)
      if (!isnan(thread->growth[count]))
        sums[count] = fmax(sums[count], 0) + thread->growth[count];
  }
  thread->has_interval = TRUE;
}

/* Writes the threads' rows, and sums their growth. Lives that have ended give up their ids first. */
static void write_threads(EmMetrics *metrics, EmProcessLife *process, double *sums) {
  GHashTableIter threads;
  g_hash_table_iter_init(&threads, process->threads);
  for (EmLife *thread; g_hash_table_iter_next(&threads, NULL, (gpointer *)&thread);) {
    if (thread->sweep != metrics->sweep) {
      g_hash_table_iter_steal(&threads);
      g_ptr_array_add(process->exited, thread);
    }
  }
  for (guint i = 0; i < process->exited->len; i++) {
    EmLife *thread = g_ptr_array_index(process->exited, i);
    if (em_exits_end_thread(metrics, process, thread))
      write_thread(metrics, process, thread, sums);
    if (thread->now.id != process->life.now.id)
      em_threads_retire(metrics->ingest->threads, thread->now.id);
  }
  g_hash_table_iter_init(&threads, process->threads);
  for (EmLife *thread; g_hash_table_iter_next(&threads, NULL, (gpointer *)&thread);)
    write_thread(metrics, process, thread, sums);
}

static void describe(EmMetrics *metrics, EmProcessLife *process) {
  EmIngest *ingest = metrics->ingest;
  if (!process->upid)
    process->upid = em_threads_get_process(ingest->threads, process->life.now.id);
  if (!metrics->first_target && process->life.sweep)
    metrics->first_target = process->upid;
  pass_name_on(&process->life, &em_catalog_process(ingest->catalog, process->upid)->name);
  em_catalog_process(ingest->catalog, process->upid)->cmdline = process->cmdline;
  if (!process->life.now.is_io_denied || process->has_warned)
    return;
  process->has_warned = TRUE;
  if (metrics->setup.is_root)
    em_warn_as(
        &ingest->warnings, "io_denied",
        N_("Storage IO is not available for processes that have privileges which this root lacks; in a container, add CAP_SYS_PTRACE"),
        1, (EmSpan){0});
  else
    em_warn(&ingest->warnings, EM_WARN_IO_DENIED, 1);
}

static gboolean has_row(const EmMetrics *metrics, const EmLife *life) {
  const gboolean uses_gpu = !isnan(life->now.gpu_pct) || !isnan(life->now.gpu_kb);
  return life->has_interval && !life->now.is_reaper && (wants_threads(metrics) || uses_gpu);
}

/* Also for one that has gone in this sweep. Returns its %CPU. */
static double write_process(EmMetrics *metrics, EmProcessLife *process) {
  EmLife *life = &process->life;
  const gboolean has_gone = life->sweep != metrics->sweep;
  double sums[EM_N_COUNTS], load = 0;
  for (EmCount count = 0; count < EM_N_COUNTS; count++)
    sums[count] = NAN;
  em_exits_set_memory(process, has_gone);
  if (!life->now.is_reaper) {
    describe(metrics, process);
    write_threads(metrics, process, sums);
  }
  if (has_gone && !em_exits_end_process(metrics, process, sums))
    return 0;
  if (!has_gone)
    measure(life);
  for (EmCount count = EM_COUNT_WAIT; count < EM_N_COUNTS; count++)
    life->growth[count] = sums[count];
  if (life->has_interval && !has_gone)
    em_children_separate(process, sums);
  if (has_row(metrics, life)) {
    const guint threads =
        MAX(process->most_threads, g_hash_table_size(process->threads) + process->exited->len);
    if (!life->track)
      life->track = add_track(metrics, process->upid, 0);
    load = write_row(metrics, life->track, life->growth, &life->now, MAX(threads, 1), &life->now);
  }
  g_ptr_array_set_size(process->exited, 0);
  memcpy(process->last_reaped, life->now.reaped, sizeof process->last_reaped);
  life->has_interval = TRUE;
  return load;
}

/* Ends a life that the sweep lacks, before a new one takes its id. Returns its %CPU. */
static double retire(EmMetrics *metrics, EmProcessLife *process) {
  const gint32 pid = process->life.now.id;
  const gboolean is_known = process->life.sweep || (process->life.exit_sweep && process->life.has_interval);
  const double load = is_known ? write_process(metrics, process) : 0;
  if (is_known)
    em_threads_retire(metrics->ingest->threads, pid);
  if (g_hash_table_lookup(metrics->by_pid, GINT_TO_POINTER(pid)) == process)
    g_hash_table_remove(metrics->by_pid, GINT_TO_POINTER(pid));
  return load;
}

/* Returns their %CPU. */
static double write_exited_children(EmMetrics *metrics, EmProcessLife *process) {
  double growth[EM_N_COUNTS] = {[EM_COUNT_WAIT] = NAN,
                                [EM_COUNT_IO_DELAY] = NAN,
                                [EM_COUNT_VOLUNTARY] = NAN,
                                [EM_COUNT_INVOLUNTARY] = NAN};
  const gboolean has_any = em_children_take_unseen(process, metrics->setup.tick, growth);
  if (!metrics->setup.sees_children || !wants_threads(metrics) || !(has_any || process->children_track))
    return 0;
  if (!process->children_track) {
    EmCatalog *catalog = metrics->ingest->catalog;
    const EmUpid upid = em_catalog_add(catalog, EM_PROCESSES);
    *em_catalog_process(catalog, upid) =
        (EmProcess){.pid = EM_UNKNOWN,
                    .name = em_ingest_text(metrics->ingest, em_span(EXITED_CHILDREN)),
                    .parent = process->upid ? process->upid : metrics->first_target};
    process->children_track = add_track(metrics, upid, 0);
    em_warn_as(
        &metrics->ingest->warnings, "exited_children",
        N_("What the kernel did not report of single processes as they exited is shown as “exited children”; it reports most to root outside a container"),
        0, (EmSpan){0});
  }
  return write_row(metrics, process->children_track, growth, NULL, metrics->setup.cpus, NULL);
}

/* The catalog keeps the first parent that is seen, which says more than the one that adopts an orphan. */
static void link_to_parent(EmMetrics *metrics, EmProcessLife *process) {
  EmProcess *entry = em_catalog_process(metrics->ingest->catalog, process->upid);
  if (process->life.sweep == metrics->sweep) {
    EmProcessLife *parent = g_hash_table_lookup(metrics->by_pid, GINT_TO_POINTER(process->life.now.parent));
    const gboolean is_possible =
        parent && parent != process && parent->life.now.start <= process->life.now.start;
    process->parent = is_possible ? parent : NULL;
  }
  if (process->upid && process->parent && !entry->parent)
    entry->parent = process->parent->upid;
}

gboolean em_metrics_end(EmMetrics *metrics) {
  if (!metrics->is_in_sweep)
    return FALSE;
  EmProcessLife **processes = (EmProcessLife **)metrics->processes->pdata;
  const guint count = metrics->processes->len;
  double load = 0;
  for (guint i = 0; i < count; i++)
    if (processes[i]->life.sweep != metrics->sweep)
      load += retire(metrics, processes[i]);
  for (guint i = 0; i < count; i++)
    if (processes[i]->life.sweep == metrics->sweep)
      load += write_process(metrics, processes[i]);
  for (guint i = 0; i < count; i++)
    link_to_parent(metrics, processes[i]);
  for (guint i = 0; i < count; i++)
    if (processes[i]->life.sweep != metrics->sweep)
      em_children_discount(processes[i], metrics->sweep);
  for (guint i = 0; i < metrics->processes->len;) {
    EmProcessLife *process = g_ptr_array_index(metrics->processes, i);
    if (process->life.sweep != metrics->sweep) {
      g_ptr_array_remove_index_fast(metrics->processes, i);
    } else {
      load += write_exited_children(metrics, process);
      i++;
    }
  }
  if (metrics->sweep > 1 && metrics->setup.wanted & 1u << EM_METRIC_CPU)
    em_ingest_counter(metrics->ingest, em_ingest_text(metrics->ingest, em_span(EM_COUNTER_LOAD)), EM_NO_CPU,
                      0, (EmCounterRow){metrics->last_ts, load});
  em_ingest_note_time(metrics->ingest, metrics->ts);
  metrics->current = NULL;
  metrics->is_in_sweep = FALSE;
  return TRUE;
}
