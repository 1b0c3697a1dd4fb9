/* The tables of what is measured rather than sampled: the metrics of processes, and the durations of slices.
 */
#include "analysis/compare/parts.h"
#include "analysis/metric-tables.h"
#include "analysis/trace-tables.h"
#include "base/id-map.h"
#include "store/query.h"

/* A column of a table of processes. Of those for one result, the first that both sides have is taken. */
typedef struct {
  const EmTableSpec *source;
  const char *key;
  EmDiffTable result;
  gboolean is_peak; /* Namesakes do not add up, and time does not scale it. */
} Measure;

static const Measure measures[] = {{&em_table_cpu, "cpu_ns", EM_DIFF_CPU},
                                   {&em_table_cpu_by_process, "total_ns", EM_DIFF_CPU},
                                   {&em_table_memory, "peak_rss_kb", EM_DIFF_MEMORY, TRUE},
                                   {&em_table_io, "read_kb", EM_DIFF_READS},
                                   {&em_table_io, "write_kb", EM_DIFF_WRITES}};

/* The count, the mean and the squared deviations of some values. */
typedef struct {
  double count, mean, deviations, peak;
} Moments;

typedef struct {
  Moments sides[EM_N_SIDES];
} Entry;

typedef struct {
  EmStrings *names;
  GArray *entries; /* Entry by name. */
} Ledger;

static Ledger ledger_new(void) {
  return (Ledger){em_strings_new(), g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Entry)), 1)};
}

static void ledger_clear(Ledger *ledger) {
  em_strings_free(ledger->names);
  g_array_unref(ledger->entries);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ledger, ledger_clear)

static EmStringId ledger_open(Ledger *ledger, const char *name) {
  const EmStringId id = em_strings_intern(ledger->names, em_span(name && *name ? name : "?"));
  g_array_set_size(ledger->entries, em_strings_count(ledger->names));
  return id;
}

static Moments *moments_of(const Ledger *ledger, EmStringId name) {
  return g_array_index(ledger->entries, Entry, name).sides;
}

static void add_value(Moments *moments, double value) {
  const double distance = value - moments->mean;
  moments->mean += distance / ++moments->count;
  moments->deviations += distance * (value - moments->mean);
  moments->peak = MAX(moments->peak, value);
}

static double sum_of(const Moments *moments) {
  return round(moments->count * moments->mean);
}

static EmVerdict presence_of(const Moments *sides) {
  return sides[EM_BEFORE].count == 0  ? EM_VERDICT_APPEARED
         : sides[EM_AFTER].count == 0 ? EM_VERDICT_VANISHED
                                      : EM_VERDICT_NONE;
}

/* FALSE if the side has no such figure. */
static gboolean enter_processes(Ledger *ledger, const Measure *measure, const EmSide *side, EmSideId id) {
  g_autoptr(EmTable) table = em_table_build(measure->source, side->recording, side->selection);
  guint column = 0, count = 0, known = 0;
  while (!g_str_equal(measure->source->columns[column].key, measure->key))
    column++;
  const double factor = measure->source->columns[column].type == EM_COLUMN_KILOBYTES ? 1024 : 1;
  const guint32 *rows = em_table_children(table, EM_NO_ROW, &count);
  for (guint i = 0; i < count; i++) {
    const double value = em_table_cell(table, rows[i], column).number;
    if (isnan(value))
      continue;
    const EmStringId name = ledger_open(ledger, em_table_cell(table, rows[i], 0).text);
    add_value(&moments_of(ledger, name)[id], value * factor);
    known++;
  }
  return known > 0;
}

static EmTable *finish(EmTable *table) {
  em_table_seal(table);
  if (table->links->len == 0)
    g_clear_pointer(&table, em_table_unref);
  return table;
}

static EmTable *compare_processes(const Measure *measure, const EmSide *sides, double scale) {
  g_auto(Ledger) ledger = ledger_new();
  for (EmSideId id = 0; id < EM_N_SIDES; id++)
    if (!enter_processes(&ledger, measure, &sides[id], id))
      return NULL;
  EmTable *table = em_table_new(&em_diff_specs[measure->result], sides[EM_BEFORE].recording);
  table->unit = measure->result == EM_DIFF_CPU ? EM_UNIT_NANOSECONDS : EM_UNIT_BYTES;
  for (EmStringId name = 1; name < ledger.entries->len; name++) {
    const Moments *both = moments_of(&ledger, name), *before = &both[EM_BEFORE], *after = &both[EM_AFTER];
    const EmChange change = {{{measure->is_peak ? before->peak : sum_of(before)},
                              {measure->is_peak ? after->peak : round(sum_of(after) * scale)}},
                             .verdict = presence_of(both)};
    EmCell cells[EM_DIFF_MOST_COLUMNS] = {[EM_DIFF_VERDICT + 1] = {before->count}, {after->count}};
    if (before->peak == 0 && after->peak == 0)
      continue;
    em_diff_cells(table, cells, em_strings_get(ledger.names, name), &change);
    em_table_add(table, (EmRowLink){EM_NO_ROW}, cells);
  }
  return finish(table);
}

/* Those that start in the range, at their whole length. */
static gboolean enter_slices(Ledger *ledger, const EmSide *side, EmSideId id) {
  const EmCatalog *catalog = em_recording_catalog(side->recording);
  g_autofree EmStringId *names = g_new0(EmStringId, em_strings_count(catalog->strings));
  for (EmTrackId track_id = 1; track_id < em_catalog_count(catalog, EM_TRACKS); track_id++) {
    const EmTrack *track = em_catalog_track(catalog, track_id);
    if ((track->kind != EM_TRACK_SPAN && track->kind != EM_TRACK_ASYNC) ||
        !em_selection_has_track(side->selection, catalog, track))
      continue;
    g_auto(EmScan) scan = em_scan(side->recording, track_id, side->selection->range);
    for (const EmSliceRow *row; (row = em_scan_next(&scan));) {
      const EmStringId own = (guint64)row->name < em_strings_count(catalog->strings) ? row->name : 0;
      if (row->dur < 0 || row->ts < side->selection->range.from)
        continue;
      if (!names[own])
        names[own] = ledger_open(ledger, em_catalog_text(catalog, own));
      add_value(&moments_of(ledger, names[own])[id], (double)row->dur);
    }
  }
  return em_catalog_count_rows(catalog, EM_TRACK_SPAN) + em_catalog_count_rows(catalog, EM_TRACK_ASYNC) > 0;
}

/* Welch's test of whether the longer mean exceeds the shorter by more than the tolerance. */
static double test_means(const Moments *sides) {
  const Moments *longer = &sides[sides[EM_AFTER].mean > sides[EM_BEFORE].mean],
                *shorter = &sides[sides[EM_AFTER].mean <= sides[EM_BEFORE].mean];
  if (longer->count < 2 || shorter->count < 2)
    return NAN;
  const double excess = longer->mean - shorter->mean * EM_WIDE_TOLERANCE,
               first = longer->deviations / (longer->count - 1) / longer->count,
               second =
                   shorter->deviations / (shorter->count - 1) / shorter->count * pow(EM_WIDE_TOLERANCE, 2);
  if (excess <= 0 || first + second == 0)
    return excess <= 0;
  return 2 * em_student_tail(excess / sqrt(first + second),
                             pow(first + second, 2) / (first * first / (longer->count - 1) +
                                                       second * second / (shorter->count - 1)));
}

static EmTable *compare_slices(const EmSide *sides, double scale) {
  g_auto(Ledger) ledger = ledger_new();
  if (!enter_slices(&ledger, &sides[EM_BEFORE], EM_BEFORE) ||
      !enter_slices(&ledger, &sides[EM_AFTER], EM_AFTER))
    return NULL;
  g_autofree EmChange *changes = g_new0(EmChange, ledger.entries->len);
  for (EmStringId name = 0; name < ledger.entries->len; name++) {
    const Moments *both = moments_of(&ledger, name);
    for (EmSideId id = 0; id < EM_N_SIDES; id++)
      changes[name].sides[id].weight = both[id].count > 0 ? both[id].mean : NAN;
    changes[name].chance = test_means(both);
  }
  em_changes_judge(changes, ledger.entries->len);
  EmTable *table = em_table_new(&em_diff_specs[EM_DIFF_SLICES], sides[EM_BEFORE].recording);
  table->unit = EM_UNIT_NANOSECONDS;
  for (EmStringId name = 1; name < ledger.entries->len; name++) {
    const Moments *both = moments_of(&ledger, name);
    EmCell cells[EM_DIFF_MOST_COLUMNS] = {
        [EM_DIFF_VERDICT + 1] = {both[EM_BEFORE].count},
        {both[EM_AFTER].count},
        {round(sum_of(&both[EM_AFTER]) * scale) - sum_of(&both[EM_BEFORE])}};
    if (isnan(changes[name].chance))
      changes[name].verdict = presence_of(both);
    em_diff_cells(table, cells, em_strings_get(ledger.names, name), &changes[name]);
    em_table_add(table, (EmRowLink){EM_NO_ROW}, cells);
  }
  return finish(table);
}

void em_compare_measured(EmComparison *comparison, const EmSide *sides, double scale) {
  for (const Measure *measure = measures; measure < measures + G_N_ELEMENTS(measures); measure++)
    if (!comparison->tables[measure->result])
      comparison->tables[measure->result] = compare_processes(measure, sides, scale);
  comparison->tables[EM_DIFF_SLICES] = compare_slices(sides, scale);
}
