#include "analysis/timeline/cpu-tables.h"

#include "analysis/names.h"
#include "analysis/timeline/flows.h"
#include "analysis/timeline/tables.h"
#include "analysis/timeline/tally.h"
#include "store/query.h"

#define TOP_FREQUENCIES 3
#define KHZ_PER_MHZ 1000

static guint64 key_of(double value) {
  guint64 key = 0;
  memcpy(&key, &value, sizeof key);
  return key;
}

static double value_of(const EmTally *tally) {
  double value = 0;
  memcpy(&value, &tally->key, sizeof value);
  return value;
}

static EmTrackId find_counter(const EmCatalog *catalog, const char *name, gint64 cpu) {
  const EmStringId wanted = em_strings_find(catalog->strings, em_span(name));
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind == EM_TRACK_COUNTER && track->name == wanted && track->cpu == cpu && !track->upid)
      return id;
  }
  return 0;
}

/* The reading that holds as the range starts; its value is NaN if there is none. */
static EmCounterRow reading_before(EmRecording *recording, EmTrackId track, gint64 ts) {
  EmCounterRow reading = {ts, NAN};
  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  em_query_zoom(recording, track, (EmRange){ts, ts + 1}, 0, buckets);
  for (guint i = 0; i < buckets->len && g_array_index(buckets, EmSummary, i).ts < ts; i++)
    reading.value = g_array_index(buckets, EmSummary, i).last;
  return reading;
}

/* Those of a counter's CPU, which are passed in time order. */
typedef struct {
  const EmGap *next, *end;
} Gaps;

static Gaps gaps_of_cpu(const GArray *all, gint64 cpu) {
  Gaps gaps = {NULL, NULL};
  for (guint i = 0; i < all->len; i++) {
    const EmGap *gap = &g_array_index(all, EmGap, i);
    if (gap->cpu == cpu)
      gaps = (Gaps){gaps.next ? gaps.next : gap, gap + 1};
  }
  return gaps;
}

/* What falls in a gap is unknown, and does not count. */
static void count_hold(EmTallies *tallies, Gaps *gaps, EmCounterRow reading, gint64 end) {
  gint64 time = em_range_overlap(tallies->range, reading.ts, end);
  const EmRange held = {MAX(reading.ts, tallies->range.from), MIN(end, tallies->range.to)};
  while (gaps->next != gaps->end && gaps->next->range.to <= held.from)
    gaps->next++;
  for (const EmGap *gap = gaps->next; gap != gaps->end && gap->range.from < held.to; gap++)
    em_add_up(&time, -em_range_overlap(held, gap->range.from, gap->range.to));
  if (!isnan(reading.value) && time > 0)
    em_tallies_count(tallies, key_of(reading.value), held.from, time);
}

/* For how long a counter had each value. A reading that repeats the value does not count again. */
static EmTallies count_values(EmRecording *recording, EmTrackId track, EmRange span, double *last) {
  EmTallies tallies = em_tallies_new(recording, span);
  EmCounterRow held = track ? reading_before(recording, track, span.from) : (EmCounterRow){0, NAN};
  const gint64 cpu = track ? em_catalog_track(em_recording_catalog(recording), track)->cpu : EM_NO_CPU;
  g_autoptr(GArray) all_gaps = g_array_new(FALSE, FALSE, sizeof(EmGap));
  if (cpu != EM_NO_CPU)
    em_gaps_find(recording, span, 0, all_gaps);
  Gaps gaps = gaps_of_cpu(all_gaps, cpu);
  g_auto(EmScan) scan = track ? em_scan(recording, track, span) : (EmScan){0};
  for (const EmCounterRow *row; (row = em_scan_next(&scan));) {
    if (row->value == held.value || row->ts < held.ts)
      continue;
    count_hold(&tallies, &gaps, held, row->ts);
    held = *row;
  }
  count_hold(&tallies, &gaps, held, span.to);
  if (last)
    *last = held.value;
  return tallies;
}

/* The selected part of the recording, which may be empty. */
static EmRange span_of(const EmTable *table, const EmSelection *selection) {
  const EmRange all = em_recording_span(table->recording);
  const gint64 from = CLAMP(selection->range.from, all.from, all.to);
  return (EmRange){from, CLAMP(selection->range.to, from, all.to)};
}

static EmCell cpu_cell(EmTable *table, gint64 cpu) {
  return (EmCell){.text = em_table_keep(table, em_label("CPU %" G_GINT64_FORMAT, cpu).text)};
}

static gint compare_totals(gconstpointer a, gconstpointer b) {
  const EmTally *first = a, *second = b;
  if (first->total != second->total)
    return first->total < second->total ? 1 : -1;
  return (value_of(first) < value_of(second)) - (value_of(first) > value_of(second));
}

static void add_usage(EmTable *table, EmTrackId id, EmRange span) {
  const gint64 cpu = em_catalog_track(table->catalog, id)->cpu;
  gint64 busy = 0, known = 0;
  g_auto(EmScan) scan = em_scan(table->recording, id, span);
  for (const EmSchedRow *row; (row = em_scan_next(&scan));) {
    const gint64 time = em_range_overlap(span, row->ts, em_interval_end(row->ts, row->dur));
    em_add_up(&known, time);
    em_add_up(&busy, em_catalog_is_idle(table->catalog, row->utid) ? 0 : time);
  }
  g_auto(EmTallies) frequencies =
      count_values(table->recording, find_counter(table->catalog, EM_COUNTER_FREQUENCY, cpu), span, NULL);
  g_array_sort(frequencies.list, compare_totals);
  EmCell cells[4 + 2 * TOP_FREQUENCIES] = {cpu_cell(table, cpu), em_share_cell(busy, span)},
                       *next = cells + 2;
  for (guint rank = 0; rank < TOP_FREQUENCIES; rank++) {
    const EmTally *tally = rank < frequencies.list->len ? em_tallies_at(&frequencies, rank) : NULL;
    *next++ = (EmCell){tally ? value_of(tally) / KHZ_PER_MHZ : NAN};
    *next++ = tally ? em_share_cell(tally->total, span) : (EmCell){NAN};
  }
  *next++ = em_number_cell(MAX(span.to - span.from - known, 0));
  *next = em_id_cell(cpu);
  em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
}

static void fill_usage(EmTable *table, const EmSelection *selection) {
  const EmRange span = span_of(table, selection);
  for (EmTrackId id = 1; span.from < span.to && id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(table->catalog, id);
    if (track->kind == EM_TRACK_SCHED && em_selection_covers_track(selection, table->catalog, track))
      add_usage(table, id, span);
  }
}

static gboolean is_wanted(const EmTable *table, const EmSelection *selection, const EmTrack *track,
                          EmLaneKind kind) {
  return track->kind == EM_TRACK_COUNTER && em_lane_key_of_track(table->catalog, track).kind == kind &&
         g_strcmp0(em_catalog_text(table->catalog, track->name), EM_COUNTER_LOAD) != 0 &&
         em_selection_covers_track(selection, table->catalog, track);
}

static void fill_values(EmTable *table, const EmSelection *selection, EmLaneKind kind, double unit) {
  const EmRange span = span_of(table, selection);
  for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(table->catalog, id);
    if (!is_wanted(table, selection, track, kind))
      continue;
    g_auto(EmTallies) tallies = count_values(table->recording, id, span, NULL);
    g_array_sort(tallies.list, compare_totals);
    for (guint i = 0; i < tallies.list->len; i++) {
      const EmTally *tally = em_tallies_at(&tallies, i);
      const EmCell cells[] = {cpu_cell(table, track->cpu),  {value_of(tally) / unit},
                              em_number_cell(tally->total), em_share_cell(tally->total, span),
                              em_tally_mean(tally),         em_number_cell(tally->count),
                              em_id_cell(track->cpu)};
      em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
    }
  }
}

static void fill_frequencies(EmTable *table, const EmSelection *selection) {
  fill_values(table, selection, EM_LANE_FREQUENCY, KHZ_PER_MHZ);
}

static void fill_idle_states(EmTable *table, const EmSelection *selection) {
  fill_values(table, selection, EM_LANE_IDLE, 1);
}

EmTrackId em_reading_of_row(const EmTable *table, guint32 row, double *value) {
  const gboolean is_frequency = table->spec == &em_table_frequencies;
  *value = round(em_table_cell(table, row, 1).number * (is_frequency ? KHZ_PER_MHZ : 1));
  return find_counter(table->catalog, is_frequency ? EM_COUNTER_FREQUENCY : EM_COUNTER_IDLE,
                      (gint64)em_table_cell_by_key(table, row, "cpu").number);
}

static void fill_counters(EmTable *table, const EmSelection *selection) {
  for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(table->catalog, id);
    if (!is_wanted(table, selection, track, EM_LANE_COUNTER))
      continue;
    double last = NAN, low = INFINITY, high = -INFINITY, sum = 0, time = 0;
    g_auto(EmTallies) tallies = count_values(table->recording, id, span_of(table, selection), &last);
    for (guint i = 0; i < tallies.list->len; i++) {
      const EmTally *tally = em_tallies_at(&tallies, i);
      low = MIN(low, value_of(tally));
      high = MAX(high, value_of(tally));
      sum += value_of(tally) * (double)tally->total;
      time += (double)tally->total;
    }
    if (tallies.list->len == 0)
      continue;
    const EmCell cells[] = {{.text = em_catalog_text(table->catalog, track->name)},
                            {low},
                            {sum / time},
                            {high},
                            {last},
                            em_id_cell(em_catalog_process(table->catalog, track->upid)->pid),
                            {.text = em_process_name(table->catalog, track->upid)},
                            {track->cpu >= 0 ? (double)track->cpu : NAN}};
    em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
  }
}

// clang-format off
#define CPU_NAME {"name", EM_COLUMN_TEXT, N_("CPU"), N_("The number of the CPU")}
#define SHARE(key) {key, EM_COLUMN_PERCENT, N_("Share"), N_("The total as a share of the selected time")}
#define HOLD_COLUMNS EM_TOTAL_COLUMN, SHARE("share_pct"), EM_AVERAGE_COLUMN, EM_COUNT_COLUMN, EM_CPU_COLUMN
// clang-format on

static const EmColumn usage_columns[] = {
    CPU_NAME,
    {"load_pct", EM_COLUMN_PERCENT, N_("Load"), N_("The share of the selected time in which a thread ran")},
    {"top1_mhz", EM_COLUMN_COUNT, N_("1st (MHz)"), N_("The most used frequency")},
    SHARE("top1_pct"),
    {"top2_mhz", EM_COLUMN_COUNT, N_("2nd (MHz)"), N_("The second most used frequency")},
    SHARE("top2_pct"),
    {"top3_mhz", EM_COLUMN_COUNT, N_("3rd (MHz)"), N_("The third most used frequency")},
    SHARE("top3_pct"),
    {"unknown_ns", EM_COLUMN_NANOSECONDS, N_("Unknown"), N_("Time for which the recording has no events")},
    EM_CPU_COLUMN};
static const EmColumn frequency_columns[] = {
    CPU_NAME, {"mhz", EM_COLUMN_COUNT, N_("Frequency (MHz)"), N_("The frequency of the CPU")}, HOLD_COLUMNS};
static const EmColumn idle_columns[] = {
    CPU_NAME,
    {"state", EM_COLUMN_ID, N_("Idle State"), N_("Higher states sleep more deeply; -1 is not idle")},
    HOLD_COLUMNS};
static const EmColumn counter_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("Counter"), N_("The name of the counter")},
    {"min", EM_COLUMN_COUNT, N_("Lowest"), N_("The lowest value in the selection")},
    {"average", EM_COLUMN_DECIMAL, N_("Average"), N_("Each value is weighed by how long it held")},
    {"max", EM_COLUMN_COUNT, N_("Highest"), N_("The highest value in the selection")},
    {"last", EM_COLUMN_COUNT, N_("Last"), N_("The value at the end of the selection")},
    EM_PID_COLUMN,
    EM_PROCESS_COLUMN,
    EM_CPU_COLUMN};

const EmTableSpec em_table_cpu_usage = {
    "cpu-usage", N_("CPU Usage"), EM_SPEC_COLUMNS(usage_columns), 9, 1 << EM_TRACK_SCHED, NULL, fill_usage};
const EmTableSpec em_table_frequencies = {
    "cpu-frequency", N_("CPU Frequency"), EM_SPEC_COLUMNS(frequency_columns), 6, 1 << EM_TRACK_COUNTER, NULL,
    fill_frequencies};
const EmTableSpec em_table_idle_states = {
    "cpu-state", N_("CPU State"), EM_SPEC_COLUMNS(idle_columns), 6, 1 << EM_TRACK_COUNTER,
    NULL,        fill_idle_states};
const EmTableSpec em_table_counters = {
    "counters", N_("Counters"), EM_SPEC_COLUMNS(counter_columns), 5, 1 << EM_TRACK_COUNTER,
    NULL,       fill_counters};
