/* Comparisons of random profiles, traces and metrics against brute force. */
#include "analysis/compare/comparison.h"
#include "analysis/compare/suites.h"
#include "analysis/views/profile.h"

#define SAMPLES 400
#define NAMES 7

static const char *const names[NAMES] = {"main", "a", "b", "c", "d", "e", "f"};

/* Pids, libraries and addresses differ between the sides, and each has a function that the other lacks. */
static EmRecording *write_side(EmSideId id, Sample *samples) {
  g_auto(Profile) profile = profile_begin(id == EM_BEFORE ? "before.emberline" : "after.emberline");
  for (int i = 0; i < SAMPLES; i++) {
    samples[i] = (Sample){1000 + i * (id + 2LL), 0, 10 + 100 * id + g_test_rand_int_range(0, 3) * 10,
                          g_test_rand_int_range(1, 9)};
    for (int depth = g_test_rand_int_range(1, 6); depth-- > 0;)
      samples[i].frames[depth] =
          (Frame){names[depth ? g_test_rand_int_range(1, NAMES - 1) + (int)id : 0],
                  id ? "/new/lib.so.2" : "/old/lib.so.1", NULL, g_test_rand_int_range(1, 4) + 9 * (int)id};
    profile_add(&profile, &samples[i]);
  }
  return profile_open(&profile);
}

static int depth_of(const Sample *sample) {
  int depth = 0;
  while (sample->frames[depth].symbol)
    depth++;
  return depth;
}

static double cost_of(const Sample *samples, EmRange range, const char *name, gboolean is_own) {
  double cost = 0;
  for (const Sample *sample = samples; sample < samples + SAMPLES; sample++) {
    gboolean has = FALSE;
    for (int depth = is_own ? depth_of(sample) - 1 : 0; depth < depth_of(sample); depth++)
      has |= g_str_equal(sample->frames[depth].symbol, name);
    cost += has && sample->ts >= range.from && sample->ts < range.to ? sample->weight : 0;
  }
  return cost;
}

/* Of the samples whose stacks start, or if inverted end, with the node's path. */
static double weight_under(const Sample *samples, EmRange range, const EmCallTree *tree, guint32 node,
                           gboolean invert) {
  double weight = 0;
  for (const Sample *sample = samples; sample < samples + SAMPLES; sample++) {
    gboolean is_under =
        sample->ts >= range.from && sample->ts < range.to && (int)tree->nodes[node].depth <= depth_of(sample);
    for (guint32 up = node; up && is_under; up = tree->nodes[up].parent) {
      const int depth = (int)tree->nodes[up].depth;
      is_under = g_str_equal(sample->frames[invert ? depth_of(sample) - depth : depth - 1].symbol,
                             em_call_tree_function(tree, up)->name);
    }
    weight += is_under ? sample->weight : 0;
  }
  return weight;
}

static void check_side(const EmComparison *comparison, EmSideId id, const Sample *samples, EmRange range,
                       double scale, gboolean invert) {
  const EmTable *table = comparison->tables[EM_DIFF_FUNCTIONS];
  const EmCallTree *tree = comparison->tree;
  double sum = 0;
  for (guint32 row = 0; row < table->links->len; row++) {
    const char *name = em_table_cell(table, row, EM_DIFF_NAME).text;
    sum += em_table_cell(table, row, EM_DIFF_BEFORE + id).number;
    g_assert_cmpfloat_with_epsilon(em_table_cell(table, row, EM_DIFF_BEFORE + id).number,
                                   cost_of(samples, range, name, TRUE) * scale, 1e-6);
    g_assert_cmpfloat_with_epsilon(em_table_cell(table, row, EM_DIFF_OF_TOTAL + 1 + id).number,
                                   cost_of(samples, range, name, FALSE) * scale, 1e-6);
  }
  g_assert_cmpfloat_with_epsilon(sum, cost_of(samples, range, "main", FALSE) * scale, 1e-6);
  for (guint32 node = 0; node < tree->node_count; node++) {
    const double weight = tree->changes[node].sides[id].weight;
    g_assert_cmpfloat_with_epsilon(weight, weight_under(samples, range, tree, node, invert) * scale, 1e-6);
    g_assert_cmpfloat(tree->nodes[node].total + 1e-6, >=, weight);
  }
}

static void test_profiles(void) {
  static Sample samples[EM_N_SIDES][SAMPLES];
  g_autoptr(EmRecording) before = write_side(EM_BEFORE, samples[0]), after = write_side(EM_AFTER, samples[1]);
  g_autoptr(EmSelection) first = em_selection_new(), second = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  for (int round = 0; round < 16; round++) {
    const EmBasis basis = round % EM_N_BASES;
    const EmRange early = {g_test_rand_int_range(1000, 1300), g_test_rand_int_range(1500, 1790)},
                  late = {g_test_rand_int_range(1000, 1500), g_test_rand_int_range(1800, 2190)};
    first->range = early;
    second->range = late;
    options->invert = round / EM_N_BASES % 2;
    g_autoptr(EmComparison) comparison =
        em_comparison_new((EmSide[]){{before, first}, {after, second}}, options, basis, NULL);
    const double scale =
        basis == EM_BASIS_NONE ? 1
        : basis == EM_BASIS_TOTAL
            ? cost_of(samples[0], early, "main", FALSE) / cost_of(samples[1], late, "main", FALSE)
            : (double)(early.to - early.from) / (double)(late.to - late.from);
    check_side(comparison, EM_BEFORE, samples[0], early, 1, options->invert);
    check_side(comparison, EM_AFTER, samples[1], late, scale, options->invert);
  }
}

/* pidstat's report of two processes, whose %CPU are in `values` by turns. */
static EmRecording *write_metrics(const char *name, int seconds, int *values) {
  g_autoptr(GString) text =
      g_string_new("Linux 6.1.0 (node) \t01/02/24 \t_x86_64_\t(4 CPU)\n\n"
                   "10:00:00      UID       PID    %usr %system  %guest   %wait    %CPU   CPU  Command\n");
  for (int i = 0; i < 2 * seconds; i++) {
    values[i] = g_test_rand_int_range(1, 100);
    g_string_append_printf(text, "10:00:%02d 0 %d %d.00 0.00 0.00 0.00 %d.00 1 %s\n", i / 2 + 1,
                           seconds * 100 + i % 2, values[i], values[i], i % 2 ? name : "db");
  }
  return em_test_open_text(text->str);
}

static void test_metrics(void) {
  static const int seconds[EM_N_SIDES] = {10, 20};
  int values[EM_N_SIDES][40];
  g_autoptr(EmRecording) before = write_metrics("old", seconds[0], values[0]),
                         after = write_metrics("new", seconds[1], values[1]);
  g_autoptr(EmSelection) all = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  g_autoptr(EmComparison) comparison =
      em_comparison_new((EmSide[]){{before, all}, {after, all}}, options, EM_BASIS_AUTO, NULL);
  const EmTable *table = comparison->tables[EM_DIFF_CPU];
  g_assert_null(comparison->tree);
  g_assert_cmpuint(comparison->chart->spec.metric_count, ==, 1);
  g_assert_cmpuint(table->links->len, ==, 3);
  g_assert_cmpstr(em_table_cell(table, 0, EM_DIFF_NAME).text, ==, "db");
  for (EmSideId id = 0; id < EM_N_SIDES; id++) {
    const GArray *points = comparison->chart->lines[id].points;
    double db = 0;
    g_assert_cmpint(points->len, ==, seconds[id]);
    for (gsize i = 0; i < points->len; i++) {
      const EmPoint *point = &g_array_index(points, EmPoint, i);
      g_assert_cmpint(point->from, ==, comparison->chart_span.from + i * EM_SECOND);
      g_assert_cmpfloat_with_epsilon(point->values[0], values[id][2 * i] + values[id][2 * i + 1], 1e-6);
      db += values[id][2 * i] * 1e7;
    }
    g_assert_cmpfloat_with_epsilon(em_table_cell(table, 0, EM_DIFF_BEFORE + id).number,
                                   db * seconds[0] / seconds[id], 100);
    g_assert_cmpstr(em_table_cell(table, 1 + id, EM_DIFF_VERDICT).text, ==, id ? "appeared" : "vanished");
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/compare/profiles", test_profiles);
  g_test_add_func("/compare/metrics", test_metrics);
  add_noise_tests();
  add_diff_tests();
  return g_test_run();
}
