/* The metric tables and the ranking of charts, against sums taken second by second. */
#include "analysis/metric-tables.h"
#include "analysis/series.h"
#include "store/writer.h"
#include "tests/support/support.h"

/* Long enough for several chunks, so that both rollups and single readings are used. */
enum { PROCESSES = 12, SECONDS = 9000, ROUNDS = 12 };

/* By process and second: one number from which all metrics follow, or NaN outside its life. */
static double levels[PROCESSES + 1][SECONDS];

static EmRecording *make_recording(GRand *random) {
  g_autofree char *path = em_test_path("metrics.emberline");
  g_autoptr(EmWriter) writer = em_writer_new(path, EM_WRITE_ONCE, NULL);
  EmCatalog *catalog = em_writer_catalog(writer);
  for (EmUpid upid = 1; upid <= PROCESSES; upid++) {
    g_assert_cmpuint(em_catalog_add(catalog, EM_PROCESSES), ==, upid);
    em_catalog_process(catalog, upid)->pid = 100 + upid;
    const EmTrackId track =
        em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_METRIC, .cpu = EM_NO_CPU, .upid = upid});
    const int born = upid % 2 ? 0 : g_rand_int_range(random, 0, SECONDS / 2),
              died = upid % 3 ? SECONDS : born + 300;
    for (int second = 0; second < SECONDS; second++) {
      EmMetricRow row = {second * EM_SECOND, EM_SECOND, {0}};
      levels[upid][second] =
          second >= born && second < died ? g_rand_int_range(random, 0, 40 * (int)upid) : NAN;
      for (int metric = 0; metric < EM_N_METRICS; metric++)
        row.values[metric] = metric == EM_METRIC_IO_DELAY ? NAN : levels[upid][second] * (metric + 1);
      if (!isnan(levels[upid][second]))
        em_writer_append(writer, track, &row, sizeof row);
    }
  }
  g_assert_true(em_writer_finish(writer, NULL));
  return em_test_open(path);
}

typedef struct {
  double sum, seconds, peak, last;
} Expected;

static Expected expect(EmUpid upid, double from, double to) {
  Expected expected = {0};
  for (int second = 0; second < SECONDS; second++) {
    const double part = MIN(second + 1, to) - MAX(second, from), level = levels[upid][second];
    if (part > 0 && !isnan(level))
      expected =
          (Expected){expected.sum + level * part, expected.seconds + part, MAX(expected.peak, level), level};
  }
  return expected;
}

static double cell(const EmTable *table, guint32 row, const char *key) {
  guint column = 0;
  while (!g_str_equal(table->spec->columns[column].key, key))
    column++;
  return em_table_cell(table, row, column).number;
}

static void check_range(EmRecording *recording, double from, double to) {
  g_autoptr(EmSelection) selection = em_selection_new();
  selection->range = (EmRange){(gint64)(from * 1e9), (gint64)(to * 1e9)};
  g_autoptr(EmTable) cpu = em_table_build(&em_table_cpu, recording, selection);
  g_autoptr(EmTable) memory = em_table_build(&em_table_memory, recording, selection);
  g_autoptr(EmTable) io = em_table_build(&em_table_io, recording, selection);
  guint32 row = 0;
  for (EmUpid upid = 1; upid <= PROCESSES; upid++) {
    const Expected expected = expect(upid, from, to);
    if (expected.seconds == 0)
      continue;
    g_assert_cmpfloat(cell(cpu, row, "pid"), ==, 100 + upid);
    g_assert_cmpfloat_with_epsilon(cell(cpu, row, "wait_pct"),
                                   expected.sum / expected.seconds * (EM_METRIC_WAIT + 1), 1e-6);
    g_assert_cmpfloat_with_epsilon(cell(cpu, row, "cpu_ns"), expected.sum * (EM_METRIC_CPU + 1) * 1e7, 100);
    g_assert_cmpfloat(cell(cpu, row, "cpu_id"), ==, expected.last * (EM_METRIC_CPU_ID + 1));
    g_assert_cmpfloat(cell(memory, row, "peak_rss_kb"), ==, expected.peak * (EM_METRIC_RSS + 1));
    g_assert_cmpfloat_with_epsilon(cell(io, row, "write_kb"), expected.sum * (EM_METRIC_WRITE + 1), 1e-3);
    g_assert_true(isnan(cell(io, row++, "iodelay")));
  }
  g_assert_cmpuint(cpu->links->len, ==, row);

  g_autoptr(EmChart) chart = em_chart_build(&em_chart_specs[0], recording, selection);
  g_assert_cmpuint(chart->count, ==, MIN(row, EM_CHART_LINES));
  for (guint line = 0; line < chart->count; line++) {
    guint heavier = 0;
    for (EmUpid upid = 1; upid <= PROCESSES; upid++)
      heavier += expect(upid, from, to).sum > expect(chart->lines[line].owner.id, from, to).sum;
    g_assert_cmpuint(heavier, ==, line);
  }
}

static void test_random_ranges(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  g_autoptr(EmRecording) recording = make_recording(random);
  check_range(recording, 0, SECONDS);
  for (int round = 0; round < ROUNDS; round++) {
    const double from = g_rand_int_range(random, 0, 2 * SECONDS) / 4.0;
    check_range(recording, from, from + g_rand_int_range(random, 100, 4 * SECONDS) / 4.0);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/metrics/random-ranges", test_random_ranges);
  return g_test_run();
}
