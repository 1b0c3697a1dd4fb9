#include "analysis/metric-tables.h"

#include "analysis/names.h"
#include "base/error.h"
#include "store/query.h"

#define WHO                                                                                                  \
  {"name", EM_COLUMN_TEXT, N_("Command"), N_("The name of the process or thread")},                          \
      {"pid", EM_COLUMN_ID, N_("PID"), N_("Process id")}, {                                                  \
    "tid", EM_COLUMN_ID, N_("TID"), N_("Thread id")                                                          \
  }

enum { WHO_COLUMNS = 3, MOST_COLUMNS = 10 };

static const EmColumn cpu_columns[] = {
    WHO,
    /* xgettext:no-c-format */
    {"user_pct", EM_COLUMN_DECIMAL, N_("%user"), N_("Time running in user space. 100 is one core.")},
    /* xgettext:no-c-format */
    {"system_pct", EM_COLUMN_DECIMAL, N_("%system"), N_("Time running in the kernel. 100 is one core.")},
    {"wait_pct", EM_COLUMN_DECIMAL, N_("%wait"),
     N_("Time ready to run but waiting for a CPU, summed over threads. It is not IO wait.")},
    /* xgettext:no-c-format */
    {"cpu_pct", EM_COLUMN_DECIMAL, N_("%CPU"),
     N_("Time running, in user space and the kernel together. 100 is one core.")},
    {"cpu_ns", EM_COLUMN_NANOSECONDS, N_("CPU Time"), N_("All the time that it ran within the selection")},
    {"cpu_id", EM_COLUMN_ID, N_("CPU ID"), N_("The core that it last ran on")},
};

static const EmColumn memory_columns[] = {
    WHO,
    {"minflt_s", EM_COLUMN_DECIMAL, N_("minflt/s"),
     N_("Minor page faults a second: those that needed no reading from storage")},
    {"majflt_s", EM_COLUMN_DECIMAL, N_("majflt/s"),
     N_("Major page faults a second: those that had to read a page from storage")},
    {"vsz_kb", EM_COLUMN_KILOBYTES, N_("VSZ"), N_("Virtual memory. Threads share their process’s.")},
    {"rss_kb", EM_COLUMN_KILOBYTES, N_("RSS"), N_("Physical memory in use. Threads share their process’s.")},
    {"peak_rss_kb", EM_COLUMN_KILOBYTES, N_("Peak RSS"), N_("The highest reading of RSS")},
    {"mem_pct", EM_COLUMN_DECIMAL, N_("%MEM"), N_("RSS as a share of the machine’s memory")},
};

static const EmColumn io_columns[] = {
    WHO,
    {"read_kb_s", EM_COLUMN_DECIMAL, N_("kB_rd/s"),
     N_("Kilobytes a second that it caused to be read from storage")},
    {"write_kb_s", EM_COLUMN_DECIMAL, N_("kB_wr/s"),
     N_("Kilobytes a second that it caused to be written to storage")},
    {"read_kb", EM_COLUMN_KILOBYTES, N_("Read"), N_("All that it read within the selection")},
    {"write_kb", EM_COLUMN_KILOBYTES, N_("Written"), N_("All that it wrote within the selection")},
    {"iodelay", EM_COLUMN_DECIMAL, N_("iodelay"),
     N_("Clock ticks an interval spent waiting for block IO. Not available unless kernel.task_delayacct is 1.")},
};

static const EmColumn switch_columns[] = {
    WHO,
    {"cswch_s", EM_COLUMN_DECIMAL, N_("cswch/s"),
     N_("Voluntary context switches a second: it blocked, on IO, a lock or a timer. Summed over threads.")},
    {"nvcswch_s", EM_COLUMN_DECIMAL, N_("nvcswch/s"),
     N_("Involuntary context switches a second: it was preempted. Summed over threads.")},
};

static const EmColumn gpu_columns[] = {
    WHO,
    /* xgettext:no-c-format */
    {"gpu_pct", EM_COLUMN_DECIMAL, N_("%GPU"),
     N_("Time that it kept a GPU’s busiest engine working, summed over GPUs. 100 is one GPU.")},
    {"gpu_mem_kb", EM_COLUMN_KILOBYTES, N_("GPU Memory"), N_("Memory that GPUs hold for it")},
};

typedef enum { MEAN, PEAK, LAST, TOTAL, TIME } Fold;

typedef struct {
  EmMetric metric;
  Fold fold;
} Source;

/* A column shows the mean of the metric of its own key, unless it is listed here. */
static Source source_of(const EmColumn *column) {
  static const struct {
    const char *key;
    Source source;
  } derived[] = {{"cpu_ns", {EM_METRIC_CPU, TIME}},
                 {"cpu_id", {EM_METRIC_CPU_ID, LAST}},
                 {"peak_rss_kb", {EM_METRIC_RSS, PEAK}},
                 {"read_kb", {EM_METRIC_READ, TOTAL}},
                 {"write_kb", {EM_METRIC_WRITE, TOTAL}}};
  for (guint i = 0; i < G_N_ELEMENTS(derived); i++)
    if (g_str_equal(column->key, derived[i].key))
      return derived[i].source;
  EmMetric metric = 0;
  while (!g_str_equal(column->key, em_metric_name(metric)))
    metric++;
  return (Source){metric, MEAN};
}

static double fold(const EmRollup *rollup, Source source) {
  const double sum = rollup->sum.values[source.metric], known = rollup->known.values[source.metric];
  const double results[] = {[MEAN] = sum / known,
                            [PEAK] = rollup->peak.values[source.metric],
                            [LAST] = rollup->last.values[source.metric],
                            [TOTAL] = sum / EM_SECOND,
                            [TIME] = round(sum / 100)};
  return known > 0 ? results[source.fold] : NAN;
}

static gboolean has_used_gpu(const EmRollup *rollup) {
  return rollup->known.values[EM_METRIC_GPU] > 0 || rollup->known.values[EM_METRIC_GPU_MEMORY] > 0;
}

static guint32 add_row(EmTable *table, const Source *sources, EmTrackId id, EmRange range, guint32 parent) {
  const EmTrack *track = em_catalog_track(table->catalog, id);
  const EmUpid upid = em_catalog_track_process(table->catalog, track);
  EmCell cells[MOST_COLUMNS] = {{.text = track->utid ? em_thread_name(table->catalog, track->utid)
                                                     : em_process_name(table->catalog, upid)},
                                em_id_cell(em_catalog_process(table->catalog, upid)->pid),
                                em_id_cell(em_catalog_thread(table->catalog, track->utid)->tid)};
  EmRollup rollup;
  em_query_rollup(table->recording, id, range, &rollup);
  gboolean has_lived = FALSE;
  for (int metric = 0; metric < EM_N_METRICS; metric++)
    has_lived |= rollup.known.values[metric] > 0;
  if (table->spec == &em_table_gpu)
    has_lived = has_used_gpu(&rollup);
  for (guint column = WHO_COLUMNS; column < table->spec->column_count; column++)
    cells[column].number = fold(&rollup, sources[column]);
  return has_lived ? em_table_add(table, (EmRowLink){parent, upid, track->utid, NULL}, cells) : EM_NO_ROW;
}

static void fill(EmTable *table, const EmSelection *selection) {
  Source sources[MOST_COLUMNS] = {0};
  for (guint column = WHO_COLUMNS; column < table->spec->column_count; column++)
    sources[column] = source_of(&table->spec->columns[column]);
  g_autofree guint32 *rows =
      g_new0(guint32, em_catalog_count(table->catalog, EM_PROCESSES)); /* By upid, and one more. */
  for (int threads = FALSE; threads <= TRUE; threads++) {
    for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
      const EmTrack *track = em_catalog_track(table->catalog, id);
      if (track->kind != EM_TRACK_METRIC || (track->utid != 0) != threads ||
          !em_selection_has_track(selection, table->catalog, track))
        continue;
      if (threads)
        add_row(table, sources, id, selection->range,
                rows[em_catalog_track_process(table->catalog, track)] - 1);
      else
        rows[track->upid] = add_row(table, sources, id, selection->range, EM_NO_ROW) + 1;
    }
  }
}

static gboolean has_gpu_data(EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_METRIC || track->utid)
      continue;
    EmRollup rollup;
    em_query_rollup(recording, id, (EmRange){0, EM_TIME_MAX}, &rollup);
    if (has_used_gpu(&rollup))
      return TRUE;
  }
  return FALSE;
}

/* What kept the task from collecting it whole; NULL if nothing did. */
static char *describe_gpu_obstacle(const EmCatalog *catalog) {
  const char *kind = em_catalog_get(catalog, EM_KEY_OBSTACLE_PREFIX "gpu");
  for (guint32 id = 1; kind && id < em_catalog_count(catalog, EM_WARNINGS); id++) {
    const EmWarning *warning = em_catalog_warning(catalog, id);
    if (g_strcmp0(em_catalog_text(catalog, warning->kind), kind) == 0)
      return em_catalog_describe_warning(catalog, warning, TRUE);
  }
  return NULL;
}

static char *describe_gpu(EmRecording *recording) {
  g_autofree char *obstacle = describe_gpu_obstacle(em_recording_catalog(recording));
  if (has_gpu_data(recording))
    return obstacle ? g_strdup_printf(_("Some GPU data is missing. %s."), obstacle) : NULL;
  return obstacle
             ? g_strdup_printf(_("There is no GPU data. %s."), obstacle)
             : g_strdup(_("There is no GPU data: none of the recorded processes was seen to use a GPU."));
}

#define METRIC_TABLE(name, title, columns, sort, describe)                                                   \
  {                                                                                                          \
    name, title, columns, G_N_ELEMENTS(columns), WHO_COLUMNS + (sort), 1 << EM_TRACK_METRIC, name, fill,     \
        describe                                                                                             \
  }

const EmTableSpec em_table_cpu = METRIC_TABLE("cpu", N_("CPU"), cpu_columns, 4, NULL);
const EmTableSpec em_table_memory = METRIC_TABLE("memory", N_("Memory"), memory_columns, 5, NULL);
const EmTableSpec em_table_io = METRIC_TABLE("io", N_("Storage IO"), io_columns, 3, NULL);
const EmTableSpec em_table_switches =
    METRIC_TABLE("switches", N_("Context Switches"), switch_columns, 0, NULL);
const EmTableSpec em_table_gpu = METRIC_TABLE("gpu", N_("GPU"), gpu_columns, 0, describe_gpu);

const EmColumn *em_metric_column(EmMetric metric) {
  const EmTableSpec *const specs[] = {&em_table_cpu, &em_table_memory, &em_table_io, &em_table_switches,
                                      &em_table_gpu};
  for (guint i = 0; i < G_N_ELEMENTS(specs); i++)
    for (guint column = 0; column < specs[i]->column_count; column++)
      if (g_str_equal(specs[i]->columns[column].key, em_metric_name(metric)))
        return &specs[i]->columns[column];
  return NULL;
}
