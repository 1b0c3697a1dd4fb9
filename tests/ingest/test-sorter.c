/* Records come out in time order, and equal times in order of arrival, in memory and through the file. */
#include "ingest/sorter.h"
#include "support/support.h"

#define RECORDS 60000
#define ROUND 5000

typedef struct {
  gint64 ts, arrival;
  char padding[40];
} Record;

static gsize size_of(const Record *record) {
  return offsetof(Record, padding) + record->arrival % sizeof record->padding;
}

static int compare(const void *a, const void *b) {
  const Record *first = a, *second = b;
  return (int)(first->ts != second->ts ? first->ts - second->ts : first->arrival - second->arrival);
}

static void test_order(gconstpointer budget) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autoptr(EmSorter) sorter = em_sorter_new(GPOINTER_TO_SIZE(budget));
  g_autofree Record *records = g_new0(Record, RECORDS), *expected = g_new(Record, RECORDS);
  for (gint64 i = 0; i < RECORDS; i++) /* First one long sorted stretch, then disorder within a round. */
    records[i] = (Record){.ts = (i < RECORDS / 3 ? i : i + g_rand_int(random) % ROUND) / 4, .arrival = i};
  qsort(memcpy(expected, records, RECORDS * sizeof *records), RECORDS, sizeof *records, compare);

  const Record *next = expected;
  for (gint64 i = 0; i < RECORDS; i++) {
    em_sorter_push(sorter, records[i].ts, &records[i], size_of(&records[i]));
    if (i < RECORDS / 3 || (i + 1) % ROUND)
      continue;
    const gint64 limit = i + 1 == RECORDS ? G_MAXINT64 : i / 4 - 1;
    for (EmCursor record; em_sorter_pop(sorter, limit, &record); next++)
      g_assert_cmpmem(record.at, em_cursor_left(&record), next, size_of(next));
    g_assert_true(next == expected + RECORDS || next->ts > limit);
  }
  g_assert_true(em_sorter_check(sorter, NULL));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_data_func("/sorter/in-memory", GSIZE_TO_POINTER(1 << 30), test_order);
  g_test_add_data_func("/sorter/partly-spilled", GSIZE_TO_POINTER(20000), test_order);
  g_test_add_data_func("/sorter/all-spilled", GSIZE_TO_POINTER(0), test_order);
  return g_test_run();
}
