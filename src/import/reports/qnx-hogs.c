/* hogs. It prints no times, but a row's milliseconds and its share of the interval give the interval. Older
 * versions print their header once, so an iteration also ends where a pid comes again. */
#include "import/reports/qnx.h"

#include "base/units.h"
#include "store/listing.h"

/* The least share whose rounding leaves the interval clear. */
#define TELLING_SHARE 10

typedef struct {
  gint32 id;
  EmSubject *process; /* NULL for a core. */
  double milliseconds, share, memory_kb, memory_share;
} Hog;

GArray *em_qnx_hogs_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(Hog));
}

static guint64 key_of(const Hog *hog) {
  return em_pair(hog->process != NULL, hog->id);
}

/* The interval is a whole number of seconds, and shares are rounded down. */
static gint64 find_interval(EmQnx *qnx, const Hog *hogs, guint count) {
  const Hog *busiest = hogs;
  for (const Hog *hog = hogs; hog < hogs + count; hog++)
    busiest = hog->share > busiest->share ? hog : busiest;
  const double seconds = round(busiest->milliseconds / 10 / (busiest->share + 0.5));
  const double known = (double)qnx->intervals[EM_QNX_HOGS] / EM_SECOND;
  if (busiest->share >= TELLING_SHARE && seconds >= 1 && seconds < 1e6 && fabs(seconds - known) > known / 10)
    qnx->intervals[EM_QNX_HOGS] = (gint64)seconds * EM_SECOND;
  return em_qnx_interval(qnx, EM_QNX_HOGS);
}

/* Closes the iteration of the first `count` rows. */
static void close_rows(EmQnx *qnx, guint count) {
  const Hog *hogs = (const Hog *)qnx->hogs->data;
  const gint64 dur = find_interval(qnx, hogs, count);
  EmIteration iteration = {qnx->date == EM_UNKNOWN ? EM_UNKNOWN : qnx->date + dur, dur};
  for (const Hog *hog = hogs; hog < hogs + count; hog++) {
    if (!hog->process) {
      em_readings_count(&qnx->readings, EM_COUNTER_CORE_LOAD, hog->id, fmax(100 - hog->share, 0));
      qnx->cores = MAX(qnx->cores, hog->id + 1);
      continue;
    }
    const double exact = hog->milliseconds * 100 * EM_MILLISECOND / (double)dur;
    em_readings_set(&qnx->readings, hog->process, EM_METRIC_CPU,
                    hog->share > 0 ? hog->share : fmin(exact, 1));
    em_readings_set(&qnx->readings, hog->process, EM_METRIC_RSS, hog->memory_kb);
    em_readings_set(&qnx->readings, hog->process, EM_METRIC_MEMORY, hog->memory_share);
    /* With such a row, no threshold was set, and only what has not run is missing. */
    if (hog->share == 0)
      iteration.omits_idle = EM_METRIC_BIT(EM_METRIC_CPU);
  }
  if (!iteration.omits_idle)
    em_readings_warn_of_part(&qnx->readings);
  em_readings_close(&qnx->readings, iteration);
  qnx->date = EM_UNKNOWN;
  qnx->after_blank = 0;
  g_array_remove_range(qnx->hogs, 0, count);
  em_id_map_clear(&qnx->hogs_places);
  for (guint i = 0; i < qnx->hogs->len; i++)
    em_id_map_set(&qnx->hogs_places, key_of(&g_array_index(qnx->hogs, Hog, i)), i + 1);
}

void em_qnx_hogs_close(EmQnx *qnx) {
  if (qnx->hogs->len)
    close_rows(qnx, qnx->hogs->len);
}

gboolean em_qnx_hogs_add(EmQnx *qnx, const EmRow *row) {
  EmSpan memory = em_row_cell(row, EM_METRIC_RSS);
  const gboolean is_core = em_span_is(em_row_cell(row, EM_FIELD_NAME), "[idle]");
  Hog hog = {em_value_id(em_row_cell(row, EM_FIELD_PID)), NULL,
             em_value_number(em_row_cell(row, EM_FIELD_RUN_TIME)),
             em_value_number(em_row_cell(row, EM_METRIC_CPU))};
  hog.memory_kb = em_value_kilobytes(em_span_take_word(&memory), 1);
  hog.memory_share = em_value_number(em_span_take_word(&memory));
  if (hog.id < 0 || (is_core && hog.id > G_MAXUINT16) || isnan(hog.milliseconds + hog.share))
    return FALSE;
  hog.process = is_core ? NULL : em_qnx_describe(qnx, row);
  const guint earlier = em_id_map_get(&qnx->hogs_places, key_of(&hog));
  if (earlier)
    close_rows(qnx, earlier <= qnx->after_blank ? qnx->after_blank : qnx->hogs->len);
  g_array_append_val(qnx->hogs, hog);
  em_id_map_set(&qnx->hogs_places, key_of(&hog), qnx->hogs->len);
  return TRUE;
}
