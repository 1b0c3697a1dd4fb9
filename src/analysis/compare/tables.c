/* The columns of a comparison's tables. */
#include "analysis/compare/parts.h"
#include "analysis/timeline/tally.h"

// clang-format off
#define CHANGE_COLUMNS(before, after, verdict) \
  {"before", EM_COLUMN_WEIGHT, N_("Before"), before}, \
  {"after", EM_COLUMN_WEIGHT, N_("After"), after}, \
  {"change", EM_COLUMN_CHANGE, N_("Change"), N_("After less before. It sorts by size, whatever the sign.")}, \
  {"change_pct", EM_COLUMN_CHANGE_PERCENT, N_("Relative"), N_("The change as a share of its own earlier figure")}, \
  {"verdict", EM_COLUMN_WORD, N_("Verdict"), verdict}
#define TESTED N_("Whether the change is more than chance and the drift of the whole run explain")
#define OF_TOTAL_COLUMN \
  {"of_total_pct", EM_COLUMN_CHANGE_PERCENT, N_("Of Total"), N_("The change as a share of the earlier total of all samples")}
#define NAME_COLUMN {"name", EM_COLUMN_TEXT, N_("Process"), N_("All processes of this name")}
#define COUNT_COLUMNS \
  {"count_before", EM_COLUMN_COUNT, N_("Count Before"), N_("How many of this name there were before")}, \
  {"count_after", EM_COLUMN_COUNT, N_("Count After"), N_("How many of this name there were after")}
// clang-format on

static const EmColumn function_columns[] = {
    {"symbol", EM_COLUMN_TEXT, N_("Function"), N_("All functions of this name")},
    CHANGE_COLUMNS(N_("Its own earlier cost, without what it calls"), N_("Its own later cost, normalised"),
                   TESTED),
    OF_TOTAL_COLUMN,
    {"total_before", EM_COLUMN_WEIGHT, N_("Total Before"), N_("Its earlier cost with all that it calls")},
    {"total_after", EM_COLUMN_WEIGHT, N_("Total After"),
     N_("Its later cost with all that it calls, normalised")},
    {"total_change", EM_COLUMN_CHANGE, N_("Total Change"),
     N_("The later total, normalised, less the earlier one")},
    {"library", EM_COLUMN_TEXT, N_("Library"), N_("Where it was last seen")}};

static const EmColumn process_columns[] = {NAME_COLUMN,
                                           CHANGE_COLUMNS(N_("The weight of its earlier samples"),
                                                          N_("The weight of its later samples, normalised"),
                                                          TESTED),
                                           OF_TOTAL_COLUMN};

static const EmColumn measure_columns[] = {
    NAME_COLUMN,
    CHANGE_COLUMNS(
        N_("The earlier figure"), N_("The later figure; normalised, unless it is a peak"),
        N_("Whether it is on one side alone. These figures are measured, and have no sampling noise.")),
    COUNT_COLUMNS};

static const EmColumn slice_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("Name"), N_("The name of the call or marker")},
    CHANGE_COLUMNS(N_("Its average duration before"), N_("Its average duration after"),
                   N_("Whether the average changed by more than the scatter of the durations explains")),
    COUNT_COLUMNS,
    {"total_change", EM_COLUMN_CHANGE, N_("Total Change"),
     N_("The later total, normalised, less the earlier one")}};

/* For programs; people get sentences. */
static const EmColumn summary_columns[] = {{"event", EM_COLUMN_TEXT},
                                           {"unit", EM_COLUMN_TEXT},
                                           {"normalised", EM_COLUMN_TEXT},
                                           {"scale", EM_COLUMN_DECIMAL},
                                           {"before", EM_COLUMN_WEIGHT},
                                           {"after", EM_COLUMN_WEIGHT},
                                           {"before_ns", EM_COLUMN_NANOSECONDS},
                                           {"after_ns", EM_COLUMN_NANOSECONDS},
                                           {"samples_before", EM_COLUMN_COUNT},
                                           {"samples_after", EM_COLUMN_COUNT},
                                           {"drift", EM_COLUMN_DECIMAL},
                                           {"significant", EM_COLUMN_COUNT}};

G_STATIC_ASSERT(G_N_ELEMENTS(function_columns) <= EM_DIFF_MOST_COLUMNS);

const EmTableSpec em_diff_specs[EM_N_DIFF_TABLES] = {
    {"functions", N_("Functions"), EM_SPEC_COLUMNS(function_columns), EM_DIFF_CHANGE},
    {"processes", N_("Samples by Process"), EM_SPEC_COLUMNS(process_columns), EM_DIFF_CHANGE},
    {"cpu", N_("CPU Time"), EM_SPEC_COLUMNS(measure_columns), EM_DIFF_CHANGE},
    {"memory", N_("Peak RSS"), EM_SPEC_COLUMNS(measure_columns), EM_DIFF_CHANGE},
    {"reads", N_("Read"), EM_SPEC_COLUMNS(measure_columns), EM_DIFF_CHANGE},
    {"writes", N_("Written"), EM_SPEC_COLUMNS(measure_columns), EM_DIFF_CHANGE},
    {"slices", N_("Slices"), EM_SPEC_COLUMNS(slice_columns), G_N_ELEMENTS(slice_columns) - 1},
    {"summary", N_("Summary"), EM_SPEC_COLUMNS(summary_columns), 0}};

void em_diff_cells(EmTable *table, EmCell *cells, const char *name, const EmChange *change) {
  const double before = change->sides[EM_BEFORE].weight;
  cells[EM_DIFF_NAME].text = em_table_keep(table, name);
  cells[EM_DIFF_BEFORE].number = before;
  cells[EM_DIFF_AFTER].number = change->sides[EM_AFTER].weight;
  cells[EM_DIFF_CHANGE].number = em_change_size(change);
  cells[EM_DIFF_RELATIVE].number = before > 0 ? 100 * em_change_size(change) / before : NAN;
  cells[EM_DIFF_VERDICT].text = em_verdict_name(change->verdict);
}

static EmCell known_if(gboolean is_known, double number) {
  return (EmCell){is_known ? number : NAN};
}

EmTable *em_diff_summary_new(const EmComparison *comparison, EmRecording *recording) {
  EmTable *table = em_table_new(&em_diff_specs[EM_DIFF_SUMMARY], recording);
  const EmCallTree *tree = comparison->tree;
  const gint64 *durations = comparison->durations;
  table->unit = tree ? tree->unit : EM_UNIT_COUNT;
  const EmCell cells[] = {{.text = tree ? em_table_keep(table, tree->event) : NULL},
                          {.text = tree ? em_unit_name(tree->unit) : NULL},
                          {.text = em_basis_names[comparison->basis]},
                          {comparison->scale},
                          known_if(tree != NULL, comparison->totals[EM_BEFORE]),
                          known_if(tree != NULL, comparison->totals[EM_AFTER]),
                          known_if(durations[EM_BEFORE] > 0, (double)durations[EM_BEFORE]),
                          known_if(durations[EM_AFTER] > 0, (double)durations[EM_AFTER]),
                          known_if(tree != NULL, comparison->samples[EM_BEFORE]),
                          known_if(tree != NULL, comparison->samples[EM_AFTER]),
                          known_if(tree != NULL, comparison->drift),
                          known_if(tree != NULL, comparison->changed)};
  em_table_add(table, (EmRowLink){EM_NO_ROW}, cells);
  em_table_seal(table);
  return table;
}
