/* pidin and ps, which list what is so at one moment. Listings make one iteration until a kind of figure comes
 * again: memory is a metric as it stands, and CPU time by what it has grown since the listing before. */
#include "import/reports/qnx.h"

#include "base/error.h"
#include "base/units.h"
#include "store/listing.h"

#define MORE_LINES "more"
/* An interval has to be this many of the steps in which a time is printed. */
#define LEAST_STEPS 10

typedef struct {
  EmSubject *subject;
  double seconds[2], step; /* User and system time; NaN for the second if they are not told apart. */
} Growth;

GArray *em_qnx_growths_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(Growth));
}

static gint64 set_rates(EmQnx *qnx) {
  const gboolean is_dated = qnx->date != EM_UNKNOWN && qnx->times_date != EM_UNKNOWN;
  const gint64 dur = is_dated && qnx->date > qnx->times_date ? qnx->date - qnx->times_date
                                                             : em_qnx_interval(qnx, EM_QNX_LISTING);
  const double seconds = (double)dur / EM_SECOND;
  for (guint i = 0; i < qnx->growths->len; i++) {
    const Growth *growth = &g_array_index(qnx->growths, Growth, i);
    const double user = growth->seconds[0] * 100 / seconds, system = growth->seconds[1] * 100 / seconds;
    if (growth->step * LEAST_STEPS > seconds) {
      em_warn_as(&qnx->ingest->warnings, "coarse_times",
                 N_("CPU times that are printed too coarsely for the interval give no rates"), 1,
                 (EmSpan){0});
      continue;
    }
    em_readings_set(&qnx->readings, growth->subject, EM_METRIC_CPU, user + fmax(system, 0));
    em_readings_set(&qnx->readings, growth->subject, EM_METRIC_USER, isnan(system) ? NAN : user);
    em_readings_set(&qnx->readings, growth->subject, EM_METRIC_SYSTEM, system);
  }
  return dur;
}

void em_qnx_listing_close(EmQnx *qnx) {
  if (qnx->growths->len || qnx->has_listed_memory) {
    const gint64 dur = qnx->growths->len         ? set_rates(qnx)
                       : qnx->date == EM_UNKNOWN ? em_qnx_interval(qnx, EM_QNX_LISTING)
                                                 : 0;
    em_readings_close(&qnx->readings, (EmIteration){qnx->date, dur});
  }
  if (qnx->has_listed_times)
    qnx->times_date = qnx->date;
  if (qnx->has_listed_times || qnx->has_listed_memory)
    qnx->date = EM_UNKNOWN;
  g_array_set_size(qnx->growths, 0);
  qnx->listed_fields = 0;
  qnx->has_listed_memory = qnx->has_listed_times = FALSE;
}

static guint figures_of(const EmHeader *header) {
  return em_header_has(header, EM_FIELD_USER_TIME) | em_header_has(header, EM_FIELD_THREAD_TIME) << 1 |
         em_header_has(header, EM_FIELD_DATA) << 2;
}

void em_qnx_listing_begin(EmQnx *qnx, const EmHeader *header) {
  if (qnx->listed_fields & figures_of(header))
    em_qnx_listing_close(qnx);
  qnx->listed_fields |= figures_of(header);
  qnx->listed = qnx->mapped = NULL;
}

static void add_times(EmQnx *qnx, EmSubject *subject, EmSpan first, EmSpan second) {
  double steps[2] = {0};
  const double now[2] = {em_value_seconds(first, &steps[0]), em_value_seconds(second, &steps[1])};
  const Growth growth = {subject,
                         {now[0] - subject->times[0], now[1] - subject->times[1]},
                         isnan(now[1]) ? steps[0] : fmax(steps[0], steps[1])};
  const gboolean includes_idle = subject->pid == 1; /* The idle threads are the kernel's. */
  if (isnan(now[0]))
    return;
  em_subject_set_cpu_time(subject, now[0] + fmax(now[1], 0));
  if (qnx->has_rates)
    return;
  if (growth.seconds[0] >= 0 && !(growth.seconds[1] < 0) && !includes_idle)
    g_array_append_val(qnx->growths, growth);
  memcpy(subject->times, now, sizeof now);
  qnx->has_listed_times = TRUE;
}

gboolean em_qnx_listing_add(EmQnx *qnx, const EmRow *row) {
  EmSubject *subject = em_qnx_describe(qnx, row);
  if (!subject)
    return FALSE;
  EmSubject *process = subject->process ? subject->process : subject;
  const gboolean is_first_row = !qnx->listed || qnx->listed->pid != subject->pid;
  qnx->listed = subject;
  qnx->mapped = is_first_row ? NULL : qnx->mapped;
  qnx->has_more_lines = FALSE;
  if (is_first_row && em_header_has(row->header, EM_FIELD_USER_TIME))
    add_times(qnx, process, em_row_cell(row, EM_FIELD_USER_TIME), em_row_cell(row, EM_FIELD_SYSTEM_TIME));
  if (subject != process && em_header_has(row->header, EM_FIELD_THREAD_TIME))
    add_times(qnx, subject, em_row_cell(row, EM_FIELD_THREAD_TIME), em_span(""));
  const double memory = em_value_kilobytes(em_row_cell(row, EM_FIELD_DATA), 1.0 / 1024) +
                        fmax(em_value_kilobytes(em_row_cell(row, EM_FIELD_CODE), 1.0 / 1024), 0);
  if (!isnan(memory) && !qnx->has_rates) {
    em_readings_set(&qnx->readings, process, EM_METRIC_RSS, memory);
    qnx->has_listed_memory = TRUE;
  }
  return TRUE;
}

static gboolean is_address(EmSpan word) {
  guint64 address = 0;
  return (em_span_take(&word, "0x") || em_span_length(word) >= 8) && em_span_take_hex(&word, &address) &&
         em_span_is_empty(word);
}

gboolean em_qnx_listing_add_mapping(EmQnx *qnx, EmSpan line) {
  const char *at = em_span_find(line, " @");
  EmSpan name = {line.start, at ? at : line.start}, address = name, rest = line;
  guint64 number = 0;
  if (!qnx->listed)
    return FALSE;
  if (at) {
    rest.start = at + 2;
    EmSpan digits = address = em_span_take_word(&rest);
    em_span_take(&digits, "0x");
    if (!em_span_take_hex(&digits, &number) || !em_span_is_empty(digits))
      return FALSE;
  } else {
    name = em_span_take_word(&rest);
    if (is_address(name)) {
      address = name;
      name = em_span_take_word(&rest);
    } else if (is_address(em_span_take_word(&(EmSpan){rest.start, rest.end}))) {
      address = em_span_take_word(&rest);
    }
    if (!em_span_find(name, ".so") && (em_span_is_empty(address) || !em_span_find_char(name, '/')))
      return FALSE;
  }
  EmSubject *process = qnx->listed->process ? qnx->listed->process : qnx->listed;
  if (qnx->mapped != process)
    em_subject_forget_mappings(qnx->mapped = process);
  em_subject_add_mapping(process, name, address, rest);
  return TRUE;
}

void em_qnx_listing_add_line(EmQnx *qnx, EmSpan line) {
  GString *lines = em_subject_detail(qnx->listed, em_span(MORE_LINES));
  if (qnx->has_more_lines)
    g_string_append_c(lines, ';');
  else
    g_string_truncate(lines, 0);
  em_append_words(lines, line);
  qnx->has_more_lines = TRUE;
}
