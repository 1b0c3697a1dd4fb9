#include "analysis/compare/parts.h"
#include "base/error.h"
#include "base/text.h"

/* The same work does not take more than twice as long on one machine by chance. */
#define MOST_DRIFT_OF_SAME_WORK 2
#define NOTABLE_DRIFT 1.1
#define FEW_SAMPLES 2000

const char *const em_basis_names[EM_N_BASES] = {"auto", "duration", "total", "none"};

static void clear(gpointer data) {
  EmComparison *comparison = data;
  for (int i = 0; i < EM_N_DIFF_TABLES; i++)
    g_clear_pointer(&comparison->tables[i], em_table_unref);
  g_clear_pointer(&comparison->chart, em_chart_unref);
  g_clear_pointer(&comparison->tree, em_call_tree_unref);
  g_free(comparison->obstacle);
}

void em_comparison_unref(EmComparison *comparison) {
  g_atomic_rc_box_release_full(comparison, clear);
}

static gboolean measure_sides(EmComparison *comparison, const EmSide *sides, GError **error) {
  for (EmSideId id = 0; id < EM_N_SIDES; id++) {
    const EmRange all = em_recording_span(sides[id].recording), range = sides[id].selection->range;
    if (!em_recording_has_time(sides[id].recording))
      continue;
    comparison->durations[id] = em_range_overlap(range, all.from, all.to);
    if (comparison->durations[id] <= 0)
      return em_fail(error, EM_ERROR_INPUT, "%s",
                     id == EM_BEFORE ? _("The earlier range lies outside its recording.")
                                     : _("The later range lies outside its recording."));
  }
  return TRUE;
}

static gboolean has_tables(const EmComparison *comparison) {
  for (int i = 0; i < EM_N_DIFF_TABLES; i++)
    if (comparison->tables[i])
      return TRUE;
  return FALSE;
}

EmComparison *em_comparison_new(const EmSide *sides, const EmStackOptions *options, EmBasis basis,
                                GError **error) {
  g_autoptr(EmComparison) comparison = g_atomic_rc_box_new0(EmComparison);
  g_autofree char *earlier = em_side_arguments(&sides[EM_BEFORE]),
                  *later = em_side_arguments(&sides[EM_AFTER]);
  g_autoptr(GError) obstacle = NULL;
  if (!measure_sides(comparison, sides, error))
    return NULL;
  const gboolean has_time = comparison->durations[EM_BEFORE] && comparison->durations[EM_AFTER];
  if (basis == EM_BASIS_DURATION && !has_time) {
    em_fail(error, EM_ERROR_INPUT, _("A file without time stamps cannot be normalised for duration."));
    return NULL;
  }
  comparison->is_of_whole_runs = earlier && later;
  const gboolean is_same_work =
      basis == EM_BASIS_NONE || (basis == EM_BASIS_AUTO && earlier && later && g_str_equal(earlier, later));
  const gboolean by_duration =
      basis == EM_BASIS_DURATION || (basis != EM_BASIS_NONE && has_time && !comparison->is_of_whole_runs);
  const double time_scale =
      by_duration ? (double)comparison->durations[EM_BEFORE] / (double)comparison->durations[EM_AFTER] : 1;
  comparison->basis = basis != EM_BASIS_AUTO ? basis : by_duration ? EM_BASIS_DURATION : EM_BASIS_NONE;
  comparison->scale = time_scale;
  if (!em_compare_samples(comparison, sides, options, is_same_work ? MOST_DRIFT_OF_SAME_WORK : INFINITY,
                          &obstacle)) {
    comparison->obstacle = em_text_printable(obstacle->message);
    comparison->basis = by_duration ? EM_BASIS_DURATION : EM_BASIS_NONE;
    comparison->scale = time_scale;
  }
  em_compare_measured(comparison, sides, time_scale);
  comparison->chart = em_overlay_new(sides);
  const gint64 origin = em_recording_span(sides[EM_BEFORE].recording).from;
  comparison->chart_span =
      (EmRange){origin, origin + MAX(comparison->durations[EM_BEFORE], comparison->durations[EM_AFTER])};
  if (!em_recording_check(sides[EM_BEFORE].recording, error) ||
      !em_recording_check(sides[EM_AFTER].recording, error))
    return NULL;
  if (!has_tables(comparison)) {
    em_fail(error, EM_ERROR_INPUT, _("There is nothing to compare. %s"), comparison->obstacle);
    return NULL;
  }
  comparison->tables[EM_DIFF_SUMMARY] = em_diff_summary_new(comparison, sides[EM_BEFORE].recording);
  return g_steal_pointer(&comparison);
}

/* The rows (guint32) of the functions that changed beyond noise, the largest change first. */
static GArray *list_changed(const EmTable *table) {
  g_autoptr(GArray) shown = em_table_order(table, &(EmTableOrder){EM_DIFF_CHANGE});
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(guint32));
  for (guint i = 0; i < shown->len; i++) {
    const guint32 row = g_array_index(shown, EmShownRow, i).row;
    const char *verdict = em_table_cell(table, row, EM_DIFF_VERDICT).text;
    if (verdict && verdict != em_verdict_name(EM_VERDICT_NOISE))
      g_array_append_val(rows, row);
  }
  return rows;
}

GArray *em_comparison_regressions(const EmComparison *comparison, double percent) {
  const EmTable *table = comparison->tables[EM_DIFF_FUNCTIONS];
  GArray *rows = list_changed(table);
  guint kept = 0;
  for (guint i = 0; i < rows->len; i++)
    if (em_table_cell(table, g_array_index(rows, guint32, i), EM_DIFF_OF_TOTAL).number > percent)
      g_array_index(rows, guint32, kept++) = g_array_index(rows, guint32, i);
  return g_array_set_size(rows, kept);
}

char *em_comparison_headline(const EmComparison *comparison) {
  const EmTable *table = comparison->tables[EM_DIFF_FUNCTIONS];
  if (!table)
    return NULL;
  if (comparison->changed == 0)
    return g_strdup(_("No significant change in any function."));
  g_autoptr(GArray) rows = list_changed(table);
  const guint32 row = g_array_index(rows, guint32, 0);
  g_autofree char *name = em_table_format(table, row, EM_DIFF_NAME),
                  *before = em_table_format(table, row, EM_DIFF_BEFORE),
                  *after = em_table_format(table, row, EM_DIFF_AFTER);
  if (comparison->changed == 1)
    return g_strdup_printf(_("One function changed beyond noise: %s, from %s to %s."), name, before, after);
  return g_strdup_printf(ngettext("%u function changed beyond noise, and %s the most: from %s to %s.",
                                  "%u functions changed beyond noise, and %s the most: from %s to %s.",
                                  comparison->changed),
                         comparison->changed, name, before, after);
}

static void G_GNUC_PRINTF(2, 3) add_line(GString *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments), *printable = em_text_printable(line);
  va_end(arguments);
  g_string_append_printf(text, "%s%s", text->len ? "\n" : "", printable);
}

static void describe_basis(const EmComparison *comparison, GString *text) {
  const EmLabel before = em_format_duration((double)comparison->durations[EM_BEFORE]),
                after = em_format_duration((double)comparison->durations[EM_AFTER]);
  if (comparison->basis == EM_BASIS_TOTAL)
    add_line(text, _("The later samples are scaled by %.3g, to the earlier total."), comparison->scale);
  else if (comparison->basis == EM_BASIS_DURATION)
    add_line(text, _("The later figures are scaled from %s to the earlier duration of %s."), after.text,
             before.text);
  else if (comparison->is_of_whole_runs)
    add_line(text, _("Both commands ran to their end, in %s and in %s, so the figures are not scaled."),
             before.text, after.text);
  else
    add_line(text, _("The figures are not scaled."));
}

char *em_comparison_describe(const EmComparison *comparison) {
  GString *text = g_string_new(NULL);
  const EmCallTree *tree = comparison->tree;
  const double *totals = comparison->totals, *samples = comparison->samples;
  if (tree)
    add_line(text, _("Total of %s: %s before, %s after (%+.1f%%)."),
             tree->event ? tree->event : comparison->events[EM_BEFORE],
             em_call_tree_format(tree, totals[EM_BEFORE]).text,
             em_call_tree_format(tree, totals[EM_AFTER]).text,
             100 * (totals[EM_AFTER] / totals[EM_BEFORE] - 1));
  else
    add_line(text, _("Functions are not compared. %s"), comparison->obstacle);
  describe_basis(comparison, text);
  if (!tree)
    return g_string_free(text, FALSE);
  if (!g_str_equal(comparison->events[EM_BEFORE], comparison->events[EM_AFTER]))
    add_line(text, _("The events are alike but not the same: %s before, and %s after."),
             comparison->events[EM_BEFORE], comparison->events[EM_AFTER]);
  if (comparison->changed == 0 && MAX(comparison->drift, 1 / comparison->drift) > NOTABLE_DRIFT)
    add_line(text,
             _("The functions changed together, by about %+.0f%%, which counts as drift of the whole run."),
             100 * (comparison->drift - 1));
  if (comparison->changed == 0 && MIN(samples[EM_BEFORE], samples[EM_AFTER]) < FEW_SAMPLES)
    add_line(
        text,
        _("With %s and %s samples, only large changes stand out. Record for longer to see smaller ones."),
        em_format_count(samples[EM_BEFORE]).text, em_format_count(samples[EM_AFTER]).text);
  return g_string_free(text, FALSE);
}
