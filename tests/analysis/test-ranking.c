/* Which processes and threads get a line, against sums taken second by second. */
#include "analysis/series.h"
#include "store/writer.h"
#include "tests/support/support.h"

enum { PROCESSES = 9, MOST_TRACKS = 64, SECONDS = 40, ROUNDS = 40 };

typedef struct {
  EmPick owner;
  EmUpid parent; /* Of a thread. */
  int born, died;
  double values[SECONDS][EM_N_METRICS];
} Life;

static Life lives[MOST_TRACKS];
static guint life_count;

static void add_life(EmWriter *writer, GRand *random, EmPick owner, EmUpid parent) {
  const gboolean is_thread = owner.kind == EM_PICK_THREAD;
  const EmTrackId track = em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_METRIC,
                                                                 .cpu = EM_NO_CPU,
                                                                 .upid = is_thread ? 0 : owner.id,
                                                                 .utid = is_thread ? owner.id : 0});
  Life *life = &lives[life_count++];
  *life = (Life){owner, parent, 0, SECONDS};
  if (is_thread || owner.id == 1) { /* The first process has no threads, so it may be brief too. */
    life->born = g_rand_int_range(random, 0, SECONDS / 2);
    life->died = g_rand_int_range(random, life->born + 1, SECONDS + 1);
  }
  for (int second = life->born; second < life->died; second++) {
    EmMetricRow row = {second * EM_SECOND, EM_SECOND, {0}};
    for (int metric = 0; metric < EM_N_METRICS; metric++)
      row.values[metric] = life->values[second][metric] = g_rand_int_range(random, 0, 1000000);
    em_writer_append(writer, track, &row, sizeof row);
  }
}

/* Process n, "job", has the pid 100 n and (n - 1) % 4 threads, "part". */
static EmRecording *make_recording(GRand *random) {
  g_autofree char *path = em_test_path("ranked.emberline");
  g_autoptr(EmWriter) writer = em_writer_new(path, EM_WRITE_ONCE, NULL);
  EmCatalog *catalog = em_writer_catalog(writer);
  life_count = 0;
  em_catalog_set_int(catalog, EM_KEY_START, 0);
  em_catalog_set_int(catalog, EM_KEY_END, SECONDS * EM_SECOND);
  for (gint64 n = 1; n <= PROCESSES; n++) {
    const EmUpid upid = em_catalog_add(catalog, EM_PROCESSES);
    *em_catalog_process(catalog, upid) =
        (EmProcess){100 * n, em_strings_intern(catalog->strings, em_span("job"))};
    add_life(writer, random, (EmPick){EM_PICK_PROCESS, upid}, 0);
    for (guint i = 0; i < (n - 1) % 4; i++) {
      const EmUtid utid = em_catalog_add(catalog, EM_THREADS);
      *em_catalog_thread(catalog, utid) =
          (EmThread){100 * n + i, 0, upid, em_strings_intern(catalog->strings, em_span("part"))};
      add_life(writer, random, (EmPick){EM_PICK_THREAD, utid}, upid);
    }
  }
  g_assert_true(em_writer_finish(writer, NULL));
  return em_test_open(path);
}

typedef struct {
  guint page;
  const char *key; /* NULL for the page's own. */
  EmMetric metric;
  enum { MEAN, SUM, PEAK } fold;
  gboolean has_threads;
} Case;

/* NaN for one that cannot have a line. */
static double expect(const Life *life, const Case *by, int from, int to) {
  double sum = 0, peak = NAN;
  guint siblings = 0;
  for (const Life *other = lives; other < lives + life_count; other++)
    siblings += other->parent == life->parent && other->born < to && other->died > from;
  if (life->parent && (siblings < 2 || !by->has_threads))
    return NAN;
  for (int second = MAX(from, life->born); second < MIN(to, life->died); second++) {
    sum += life->values[second][by->metric];
    peak = fmax(peak, life->values[second][by->metric]);
  }
  return isnan(peak) || by->fold == PEAK ? peak : by->fold == SUM ? sum : sum / (to - from);
}

static void check(EmRecording *recording, const Case *by, int from, int to, guint top) {
  g_autoptr(EmSelection) selection = em_selection_new();
  EmChartSpec spec = em_chart_specs[by->page];
  spec.rank = by->key ? by->key : spec.rank;
  spec.top = top;
  selection->range = (EmRange){from * EM_SECOND, to * EM_SECOND};
  g_autoptr(EmChart) chart = em_chart_build(&spec, recording, selection);
  guint candidates = 0;
  for (const Life *life = lives; life < lives + life_count; life++) {
    const double figure = expect(life, by, from, to);
    guint greater = 0;
    for (const Life *other = lives; other < lives + life_count; other++)
      greater += expect(other, by, from, to) > figure;
    candidates += !isnan(figure);
    g_assert_cmpint(em_chart_find(chart, life->owner), ==,
                    isnan(figure) || greater >= top ? -1 : (int)greater);
    for (guint32 row = 0; row < chart->ranking->links->len && !isnan(figure); row++)
      if (em_pick_equal(em_ranking_owner(chart->ranking, row), life->owner))
        g_assert_cmpfloat_with_epsilon(em_table_cell(chart->ranking, row, EM_RANKING_FIGURE).number, figure,
                                       1e-3);
  }
  g_assert_cmpuint(chart->count, ==, MIN(candidates, top));
}

static void test_random_questions(void) {
  static const Case cases[] = {
      {0, NULL, EM_METRIC_CPU, MEAN, TRUE},           {1, NULL, EM_METRIC_MEMORY, MEAN, FALSE},
      {2, NULL, EM_METRIC_WRITE, MEAN, TRUE},         {3, NULL, EM_METRIC_VOLUNTARY, MEAN, TRUE},
      {0, "wait_pct", EM_METRIC_WAIT, MEAN, TRUE},    {1, "majflt_s", EM_METRIC_MAJOR_FAULTS, MEAN, TRUE},
      {1, "peak_rss_kb", EM_METRIC_RSS, PEAK, FALSE}, {2, "read_kb", EM_METRIC_READ, SUM, TRUE}};
  g_autoptr(GRand) random = g_rand_new_with_seed(11);
  g_autoptr(EmRecording) recording = make_recording(random);
  for (int round = 0; round < ROUNDS; round++) {
    const int from = g_rand_int_range(random, 0, SECONDS),
              to = g_rand_int_range(random, from + 1, SECONDS + 1);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
      check(recording, &cases[i], from, to, g_rand_int_range(random, 1, 25));
  }
}

static void assert_listed(const EmTable *ranking, const GArray *open, const char *search,
                          const char *expected) {
  g_autoptr(GArray) rows = em_ranking_list(ranking, open, search);
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < rows->len; i++)
    g_string_append_printf(
        text, "%s;", em_table_cell(ranking, g_array_index(rows, EmShownRow, i).row, EM_RANKING_LABEL).text);
  g_assert_cmpstr(text->str, ==, expected);
}

static void test_search_and_picks(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(12);
  g_autoptr(EmRecording) recording = make_recording(random);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmTable) ranking = em_ranking_build(&em_chart_specs[0], recording, selection);
  g_autoptr(GArray) open = em_picks_new();
  assert_listed(ranking, open, "402", "job 400;part (TID 402);");
  assert_listed(ranking, open, "JOB 2", "job 200;");
  assert_listed(ranking, open, "absent", "");
  em_picks_set(open, (EmPick){EM_PICK_PROCESS, 2}, TRUE);
  assert_listed(ranking, open, "job 2", "job 200;part (TID 200);");

  /* An only thread has a line once it is picked. */
  em_selection_add(selection, (EmPick){EM_PICK_THREAD, 1});
  g_autoptr(EmChart) chart = em_chart_build(&em_chart_specs[1], recording, selection);
  g_assert_cmpuint(chart->count, ==, 1);
  g_assert_cmpstr(chart->lines[0].label, ==, "part (TID 200)");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/ranking/random-questions", test_random_questions);
  g_test_add_func("/ranking/search-and-picks", test_search_and_picks);
  return g_test_run();
}
