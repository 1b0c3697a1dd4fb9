/* Whatever the order of writing and wherever the rows are kept, queries agree with plain loops over them. */
#include "store/query.h"
#include "store/writer.h"
#include "support/support.h"

#include <math.h>

#define ROWS 20000
#define QUERIES 150
#define KEYS 3
#define BLANK 1

typedef struct {
  const char *name;
  gboolean is_shuffled, is_live;
  gsize budget;
} Way;

/* Times are distinct, so that no expectation depends on how ties are broken. */
typedef struct {
  GRand *random;
  EmSliceRow slices[ROWS];
  EmCounterRow counters[ROWS];
  EmMetricRow metrics[ROWS];
  EmRecording *recording;
} Fixture;

enum { SLICES = 1, COUNTERS, METRICS };

static void invent_rows(Fixture *fixture) {
  GRand *random = fixture->random;
  gint64 ts = 1000;
  for (guint i = 0; i < ROWS; i++) {
    const gint64 step = 1 + g_rand_int(random) % (i % 1000 ? 50 : 100000);
    fixture->slices[i] = (EmSliceRow){.ts = ts,
                                      .dur = i + 1 < ROWS ? g_rand_int(random) % (step + 1) : EM_UNFINISHED,
                                      .name = 1 + g_rand_int(random) % KEYS};
    fixture->counters[i] = (EmCounterRow){ts, g_rand_double_range(random, -100, 100)};
    fixture->metrics[i] = (EmMetricRow){.ts = ts, .dur = step};
    fixture->metrics[i].values[EM_METRIC_RSS] = i % 7 ? (double)g_rand_int_range(random, 1, 100000) : NAN;
    ts += step;
  }
}

static void set_up(Fixture *fixture, gconstpointer data) {
  const Way *way = data;
  g_autofree char *path = em_test_path("rows.emberline");
  g_autoptr(EmWriter) writer = em_writer_new(path, way->is_live ? EM_WRITE_LIVE : EM_WRITE_ONCE, NULL);
  fixture->random = g_rand_new_with_seed(7);
  invent_rows(fixture);
  for (const char *name = "abc"; *name; name++)
    em_strings_intern(em_writer_catalog(writer)->strings, (EmSpan){name, name + 1});
  em_writer_set_budget(writer, way->budget);
  em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_SPAN, .blank = BLANK});
  em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_COUNTER});
  em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_METRIC});
  for (guint i = 0; i < ROWS; i++) {
    const guint index = way->is_shuffled ? i * 7919 % ROWS : i;
    em_writer_append(writer, SLICES, &fixture->slices[index], sizeof(EmSliceRow));
    em_writer_append(writer, COUNTERS, &fixture->counters[index], sizeof(EmCounterRow));
    em_writer_append(writer, METRICS, &fixture->metrics[i], sizeof(EmMetricRow));
    if (way->is_live && i % 300 == 0)
      g_assert_true(em_writer_commit(writer, NULL));
  }
  g_assert_true(way->is_live ? em_writer_commit(writer, NULL) : em_writer_finish(writer, NULL));
  fixture->recording = em_recording_open(path, NULL);
}

static void tear_down(Fixture *fixture, gconstpointer data) {
  g_assert_true(em_recording_check(fixture->recording, NULL));
  em_recording_unref(fixture->recording);
  g_rand_free(fixture->random);
}

/* Of every size, and with edges on and beside those of rows. */
static EmRange pick_range(Fixture *fixture) {
  GRand *random = fixture->random;
  const guint first = g_rand_int(random) % ROWS,
              length = g_rand_int(random) % (1U << g_rand_int(random) % 17);
  const gint64 from = fixture->slices[first].ts + g_rand_int_range(random, -2, 3);
  const gint64 to = fixture->slices[MIN(first + length, ROWS - 1)].ts + g_rand_int_range(random, -2, 3);
  return (EmRange){from, MAX(to, from + 1)};
}

static void test_scan(Fixture *fixture, gconstpointer way) {
  for (int query = 0; query < QUERIES; query++) {
    const EmRange range = query ? pick_range(fixture) : EM_ALL_TIME;
    g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(EmSliceRow)),
                      found = g_array_copy(expected);
    for (const EmSliceRow *row = fixture->slices; row < fixture->slices + ROWS; row++)
      if (row->ts < range.to && (row->ts >= range.from || row->dur < 0 || row->ts + row->dur > range.from))
        g_array_append_vals(expected, row, 1);
    g_auto(EmScan) scan = em_scan(fixture->recording, SLICES, range);
    for (const EmSliceRow *row; (row = em_scan_next(&scan));)
      g_array_append_vals(found, row, 1);
    if (((const Way *)way)->is_shuffled)
      em_rows_sort(em_layout_of(EM_TRACK_SPAN), (void *)found->data, found->len);
    g_assert_cmpmem(found->data, found->len * sizeof(EmSliceRow), expected->data,
                    expected->len * sizeof(EmSliceRow));
  }
}

static EmSummary *bucket_at(GArray *buckets, gint64 ts, int shift) {
  if (!buckets->len || g_array_index(buckets, EmSummary, buckets->len - 1).ts >> shift != ts >> shift)
    g_array_set_size(buckets, buckets->len + 1);
  return &g_array_index(buckets, EmSummary, buckets->len - 1);
}

static void add_slice(GArray *buckets, const EmSliceRow *row, int shift) {
  EmSummary *bucket = bucket_at(buckets, row->ts, shift);
  if (bucket->count++ == 0 || row->dur == EM_UNFINISHED || row->dur > bucket->dur) {
    bucket->ts = row->ts;
    bucket->dur = row->dur;
    bucket->key = row->name;
  }
  bucket->busy += MAX(row->dur, 0);
}

static void add_counter(GArray *buckets, const EmCounterRow *row, int shift) {
  EmSummary *bucket = bucket_at(buckets, row->ts, shift);
  bucket->min = bucket->count ? fmin(bucket->min, row->value) : row->value;
  bucket->max = bucket->count ? fmax(bucket->max, row->value) : row->value;
  bucket->ts = row->ts;
  bucket->last = row->value;
  bucket->count++;
}

/* Returns the last bucket that the query gave before the range. */
static EmSummary check_zoom(Fixture *fixture, EmTrackId track, EmRange range, int shift) {
  g_autoptr(GArray) expected = g_array_new(FALSE, TRUE, sizeof(EmSummary)), found = g_array_copy(expected);
  for (guint i = 0; i < ROWS; i++) {
    const gint64 bucket = fixture->slices[i].ts >> shift;
    if (bucket < range.from >> shift || bucket > (range.to - 1) >> shift)
      continue;
    if (track == COUNTERS)
      add_counter(expected, &fixture->counters[i], shift);
    else if (fixture->slices[i].name != BLANK)
      add_slice(expected, &fixture->slices[i], shift);
  }
  em_query_zoom(fixture->recording, track, range, shift, found);
  EmSummary before = {0};
  while (found->len && g_array_index(found, EmSummary, 0).ts >> shift < range.from >> shift) {
    before = g_array_index(found, EmSummary, 0);
    g_array_remove_index(found, 0);
  }
  g_assert_cmpmem(found->data, found->len * sizeof(EmSummary), expected->data,
                  expected->len * sizeof(EmSummary));
  return before;
}

static void test_zoom(Fixture *fixture, gconstpointer way) {
  for (int query = 0; query < QUERIES; query++) {
    const EmRange range = pick_range(fixture);
    const int shift = query % 24;
    const gint64 edge = range.from >> shift << shift;
    const EmSummary slice = check_zoom(fixture, SLICES, range, shift),
                    counter = check_zoom(fixture, COUNTERS, range, shift);
    int last = ROWS - 1;
    while (last >= 0 && fixture->slices[last].ts >= edge)
      last--;
    if (last < 0)
      continue;
    g_assert_cmpfloat(counter.last, ==, fixture->counters[last].value);
    const EmSliceRow *row = &fixture->slices[last];
    if (row->name != BLANK && row->ts + row->dur > edge) {
      g_assert_cmpint(slice.ts >> shift, ==, row->ts >> shift);
      g_assert_cmpint(slice.dur, >=, row->dur);
    }
  }
}

static void test_rollup(Fixture *fixture, gconstpointer way) {
  for (int query = 0; query < QUERIES; query++) {
    const EmRange range = query ? pick_range(fixture) : EM_ALL_TIME;
    double sum = 0, known = 0, peak = 0, last = 0;
    for (const EmMetricRow *row = fixture->metrics; row < fixture->metrics + ROWS; row++) {
      const double value = row->values[EM_METRIC_RSS],
                   inside = (double)(MIN(row->ts + row->dur, range.to) - MAX(row->ts, range.from));
      if (inside <= 0 || isnan(value))
        continue;
      sum += value * inside;
      known += inside;
      peak = fmax(peak, value);
      last = value;
    }
    EmRollup rollup;
    em_query_rollup(fixture->recording, METRICS, range, &rollup);
    g_assert_cmpfloat(rollup.sum.values[EM_METRIC_RSS], ==, sum);
    g_assert_cmpfloat(rollup.known.values[EM_METRIC_RSS], ==, known);
    g_assert_cmpfloat(rollup.peak.values[EM_METRIC_RSS], ==, peak);
    g_assert_cmpfloat(rollup.last.values[EM_METRIC_RSS], ==, last);
  }
}

int main(int argc, char **argv) {
  static const Way ways[] = {{"sorted", FALSE, FALSE, G_MAXSIZE},
                             {"shuffled", TRUE, FALSE, G_MAXSIZE},
                             {"tiny-budget", TRUE, FALSE, 4000},
                             {"live", FALSE, TRUE, G_MAXSIZE},
                             {"live-shuffled", TRUE, TRUE, 50000}};
  static const struct {
    const char *name;
    void (*run)(Fixture *fixture, gconstpointer way);
  } tests[] = {{"scan", test_scan}, {"zoom", test_zoom}, {"rollup", test_rollup}};
  em_test_init(&argc, &argv);
  for (guint test = 0; test < G_N_ELEMENTS(tests); test++) {
    for (guint way = 0; way < G_N_ELEMENTS(ways); way++) {
      g_autofree char *path = g_strdup_printf("/query/%s/%s", tests[test].name, ways[way].name);
      g_test_add(path, Fixture, &ways[way], set_up, tests[test].run, tear_down);
    }
  }
  return g_test_run();
}
