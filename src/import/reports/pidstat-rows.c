#include "import/reports/pidstat.h"

#include "base/error.h"
#include "store/listing.h"

/* Rates beyond these come from subtracting the counters of an earlier task with the same id. */
#define HIGHEST_PERCENTAGE 1e7
#define HIGHEST_RATE 1e9
/* What rounding to whole percents can put between %CPU and its parts. */
#define ROUNDING 2

const EmTitle em_pidstat_titles[] = {
    {"UID", EM_FIELD_USER, EM_CELL_INTEGER},
    {"USER", EM_FIELD_USER, EM_CELL_WORD},
    {"PID|TGID", EM_FIELD_PID, EM_CELL_INTEGER},
    {"TID", EM_FIELD_TID, EM_CELL_INTEGER},
    {"%usr|%user|usr", EM_METRIC_USER, EM_CELL_FIGURE},
    {"%system|system", EM_METRIC_SYSTEM, EM_CELL_FIGURE},
    {"%guest|guest", EM_FIELD_GUEST, EM_CELL_FIGURE},
    {"%wait|wait", EM_METRIC_WAIT, EM_CELL_FIGURE},
    {"%CPU|cpu", EM_METRIC_CPU, EM_CELL_FIGURE},
    {"CPU|cpu_nr", EM_METRIC_CPU_ID, EM_CELL_INTEGER},
    {"minflt/s", EM_METRIC_MINOR_FAULTS, EM_CELL_FIGURE},
    {"majflt/s", EM_METRIC_MAJOR_FAULTS, EM_CELL_FIGURE},
    {"VSZ", EM_METRIC_VSZ, EM_CELL_FIGURE},
    {"RSS", EM_METRIC_RSS, EM_CELL_FIGURE},
    {"%MEM|MEM", EM_METRIC_MEMORY, EM_CELL_FIGURE},
    {"kB_rd/s", EM_METRIC_READ, EM_CELL_FIGURE},
    {"kB_wr/s", EM_METRIC_WRITE, EM_CELL_FIGURE},
    {"kB_ccwr/s", EM_FIELD_OTHER, EM_CELL_FIGURE},
    {"iodelay", EM_METRIC_IO_DELAY, EM_CELL_FIGURE},
    {"cswch/s", EM_METRIC_VOLUNTARY, EM_CELL_FIGURE},
    {"nvcswch/s", EM_METRIC_INVOLUNTARY, EM_CELL_FIGURE},
    {"StkSize|StkRef|threads|fd-nr", EM_FIELD_OTHER, EM_CELL_FIGURE, ""},
    {"usr-ms|system-ms|guest-ms|minflt-nr|majflt-nr", EM_FIELD_OTHER, EM_CELL_FIGURE, ""},
    {"prio", EM_FIELD_OTHER, EM_CELL_FIGURE, EM_DETAIL_PRIORITY},
    {"policy", EM_FIELD_OTHER, EM_CELL_WORD, ""},
    {"leader", EM_FIELD_LEADER, EM_CELL_WORD},
    {"Command|cmd", EM_FIELD_COMMAND, EM_CELL_TEXT},
    {NULL}};

guint32 em_pidstat_metrics(const EmHeader *header) {
  guint32 metrics = 0;
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
    metrics |= em_header_has(header, metric) ? EM_METRIC_BIT(metric) : 0;
  return metrics;
}

/* A thread is "|__name" or "(leader)__name". */
static void set_names(EmSubjects *subjects, EmSubject *subject, const EmRow *row) {
  EmSpan command = em_row_cell(row, EM_FIELD_COMMAND), leader = em_row_cell(row, EM_FIELD_LEADER);
  if (subject->tid < 0) {
    em_subjects_set_command(subjects, subject, command, FALSE);
    return;
  }
  const char *joint = em_span_has_prefix(command, "(") ? em_span_find(command, ")__") : NULL;
  if (joint) {
    leader = (EmSpan){command.start + 1, joint};
    command.start = joint + strlen(")__");
  }
  em_span_take(&command, "|__");
  subject->name = em_ingest_text(subjects->ingest, command);
  if (subject->process && !subject->process->name)
    subject->process->name = em_ingest_text(subjects->ingest, leader);
}

/* -I divides %CPU alone by the number of CPUs. One row that shows this clearly settles it for the rest. */
static double find_cpu(EmPidstat *pidstat, const EmRow *row, const double *values) {
  const double parts = values[EM_METRIC_USER] + values[EM_METRIC_SYSTEM] +
                       fmax(em_value_number(em_row_cell(row, EM_FIELD_GUEST)), 0);
  const double printed = values[EM_METRIC_CPU];
  const double tolerance = !em_span_find_char(em_row_cell(row, EM_METRIC_CPU), '.') &&
                                   !em_span_find_char(em_row_cell(row, EM_METRIC_CPU), ',')
                               ? ROUNDING
                           : em_span_has_suffix(em_row_cell(row, EM_METRIC_CPU), "%") ? 0.21
                                                                                      : 0.021;
  /* Old versions cap %CPU at 100, and count guest time twice in their parts. */
  pidstat->has_divided_cpu |= pidstat->cpus != 1 && parts > printed * 1.9 + tolerance &&
                              !(em_value_number(em_row_cell(row, EM_FIELD_GUEST)) > 0) && printed != 100;
  return pidstat->has_divided_cpu && parts >= 0 ? round(parts * 100) / 100 : printed;
}

static void set_metrics(EmPidstat *pidstat, EmSubject *subject, const EmRow *row) {
  double values[EM_N_METRICS];
  gboolean has_wrapped = FALSE;
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++) {
    const EmSpan cell = em_row_cell(row, metric);
    const gboolean is_storage = EM_METRIC_BIT(metric) & EM_STORAGE_METRICS;
    const gboolean is_size = metric == EM_METRIC_VSZ || metric == EM_METRIC_RSS;
    values[metric] = is_size || is_storage ? em_value_kilobytes(cell, 1) : em_value_number(cell);
    has_wrapped |= !is_size && values[metric] > (metric <= EM_METRIC_CPU ? HIGHEST_PERCENTAGE : HIGHEST_RATE);
  }
  EmWarnings *warnings = &pidstat->readings.subjects.ingest->warnings;
  if (has_wrapped)
    em_warn_as(warnings, "reused_id",
               N_("Rates of tasks that took over another’s id are left out for that reading"), 0,
               (EmSpan){0});
  if (has_wrapped)
    em_readings_set_reborn(&pidstat->readings, subject, TRUE);
  else
    values[EM_METRIC_CPU] = find_cpu(pidstat, row, values);
  if (values[EM_METRIC_READ] < 0 && !em_catalog_find_warning(warnings->catalog, "io_denied"))
    em_warn(warnings, EM_WARN_IO_DENIED, 1);
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
    if (em_header_has(row->header, metric))
      em_readings_set(&pidstat->readings, subject, metric, values[metric]);
}

gboolean em_pidstat_add(EmPidstat *pidstat, const EmRow *row) {
  EmSubjects *subjects = &pidstat->readings.subjects;
  /* The id that a row is not about is a dash or, in old versions, 0. */
  const gint32 pid = em_value_id(em_row_cell(row, EM_FIELD_PID)),
               tid = em_value_id(em_row_cell(row, EM_FIELD_TID));
  if (pid <= 0 && tid <= 0)
    return FALSE;
  pidstat->leader = pid > 0 ? pid : pidstat->leader;
  EmSubject *subject =
      em_subjects_get(subjects, pidstat->leader > 0 ? pidstat->leader : -1, tid > 0 ? tid : -1);
  set_names(subjects, subject, row);
  em_subjects_describe(subjects, subject, subject, row);
  set_metrics(pidstat, subject, row);
  return TRUE;
}

void em_pidstat_close(EmPidstat *pidstat, gint64 to, gint64 dur) {
  em_readings_close(&pidstat->readings, (EmIteration){to, dur, pidstat->tables});
}

void em_pidstat_warn_of_boot(EmPidstat *pidstat) {
  em_warn_as(&pidstat->readings.subjects.ingest->warnings, "since_boot",
             N_("pidstat was given no interval, so its rates are averages since the machine started"), 0,
             (EmSpan){0});
}
