/* The Libraries table. Its figures are checked against SQL over random stacks. */
#include "symbols/builds.h"

#include "analysis/library-table.h"
#include "ingest/samples.h"
#include "ingest/threads.h"

#define LIBRARIES 5

static char *build_rows(const char *path, const EmSelection *selection, const char *const *keys) {
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_autoptr(EmTable) table = em_table_build(&em_table_libraries, recording, selection);
  g_autoptr(GPtrArray) rows = g_ptr_array_new_null_terminated(1, g_free, TRUE);
  for (guint row = 0; row < table->links->len; row++) {
    GString *text = g_string_new(NULL);
    for (const char *const *key = keys; *key; key++) {
      guint column = 0;
      while (!g_str_equal(table->spec->columns[column].key, *key))
        column++;
      const EmCell cell = em_table_cell(table, row, column);
      if (em_column_is_text(&table->spec->columns[column]))
        g_string_append(text, cell.text ? cell.text : "NULL");
      else
        g_string_append_printf(text, "%.0f",
                               floor(cell.number * (g_str_has_suffix(*key, "_pct") ? 1000 : 1) + 1e-6));
      g_string_append_c(text, key[1] ? '|' : '\n');
    }
    guint place = 0;
    while (place < rows->len && strcmp(g_ptr_array_index(rows, place), text->str) < 0)
      place++;
    g_ptr_array_insert(rows, (gint)place, g_string_free(text, FALSE));
  }
  return g_strjoinv("", (char **)rows->pdata);
}

static char *record_random_stacks(void) {
  char *path = em_test_write("random.emberline", "", 0);
  g_autoptr(EmIngest) ingest = em_ingest_new(path, EM_WRITE_ONCE, NULL);
  for (gint64 ts = 0; ts < 400; ts++) {
    EmStackId stack = 0;
    for (int depth = g_test_rand_int_range(0, 7); depth > 0; depth--) {
      const int library = g_test_rand_int_range(0, LIBRARIES + 1);
      const EmFrameRow frame = {
          .symbol = em_ingest_text(ingest, em_span(g_test_rand_int_range(0, 4) ? "f" : "")),
          .library = library ? em_ingest_text(ingest, em_span(em_label("/lib/%d.so", library).text)) : 0,
          .address = g_test_rand_int_range(0, 3)};
      stack = em_samples_push(ingest->samples, stack, em_samples_name(ingest->samples, &frame));
    }
    em_ingest_note_time(ingest, ts);
    em_samples_add(ingest->samples, em_threads_get(ingest->threads, g_test_rand_int_range(1, 3), 1),
                   em_ingest_text(ingest, em_span(ts % 5 ? "cycles" : "faults")),
                   (EmSampleRow){ts, g_test_rand_int_range(0, 2), stack, g_test_rand_int_range(1, 100)});
  }
  g_assert_true(em_ingest_finish(ingest, NULL));
  return path;
}

/* As in every other view, samples with neither a function nor an address are left out. */
static void test_figures(void) {
  static const char *const keys[] = {"path",     "self_samples", "samples", "unnamed_samples",
                                     "self_pct", "total_pct",    NULL};
  for (int round = 0; round < 20; round++) {
    g_autofree char *path = record_random_stacks();
    g_autoptr(EmSelection) selection = em_selection_new();
    selection->range = (EmRange){g_test_rand_int_range(0, 150), g_test_rand_int_range(250, 400)};
    if (round & 1)
      em_selection_add(selection, (EmPick){EM_PICK_CPU, 1});
    if (round & 2)
      em_selection_add(selection, (EmPick){EM_PICK_THREAD, 1});
    g_autofree char *sql = g_strdup_printf(
        "WITH shown(id) AS (SELECT stack.id FROM stack JOIN frame ON frame.id = frame_id"
        "  WHERE symbol NOT NULL OR library NOT NULL OR address UNION SELECT stack.id FROM shown JOIN stack ON parent_id = shown.id),"
        " chosen AS MATERIALIZED (SELECT * FROM sample WHERE stack_id IN shown AND event = 'cycles' AND ts >= %d AND ts < %d AND %s AND %s),"
        " up(ts, weight, id, depth) AS (SELECT ts, weight, stack_id, 0 FROM chosen UNION ALL"
        "  SELECT ts, weight, parent_id, depth + 1 FROM up JOIN stack USING (id)),"
        " visit AS (SELECT library, weight, min(depth) = 0 AS own, max(symbol IS NULL) AS unnamed"
        "  FROM up JOIN stack USING (id) JOIN frame ON frame.id = frame_id WHERE library NOT NULL GROUP BY ts, library)"
        " SELECT library, sum(own), count(*), sum(unnamed),"
        "  CAST(sum(own * weight) * 100000 AS INT) / (SELECT CAST(sum(weight) AS INT) FROM chosen),"
        "  CAST(sum(weight) * 100000 AS INT) / (SELECT CAST(sum(weight) AS INT) FROM chosen) FROM visit GROUP BY 1 ORDER BY 1",
        (int)selection->range.from, (int)selection->range.to, round & 1 ? "cpu = 1" : "1",
        round & 2 ? "utid = 1" : "1");
    g_autofree char *found = build_rows(path, selection, keys);
    g_assert_cmpstr(found, !=, "");
    assert_query(path, sql, found);
  }
}

static void test_reasons(void) {
  static const char *const keys[] = {"library", "build_id", "symbols", "reason", "fix", NULL};
  static const char *const steps[][2] = {
      {NULL, "none|The file was not found|Import the file or its debug file"},
      {"kitchen.so", "names|The file is stripped|Import its debug file or an unstripped copy"},
      {"named.so", "names|No debug information was found|Import its debug file, or build it with -g"},
      {"symbols", "names and lines|NULL|NULL"},
  };
  shell("gcc" KITCHEN "&&" SPLIT "&& objcopy -g full.so named.so");
  g_autofree char *path = record_subject(&(Subject){"full.so", "/nowhere/kitchen.so"}),
                  *build_id = build_id_of("full.so");
  g_autoptr(EmSelection) all = em_selection_new();
  for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
    if (steps[i][0])
      g_assert_cmpuint(import_symbols(path, steps[i][0], NULL), ==, 1);
    g_autofree char *found = build_rows(path, all, keys);
    g_autofree char *expected = g_strdup_printf("kitchen.so|%s|%s\n", build_id, steps[i][1]);
    g_assert_cmpstr(found, ==, expected);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/libraries/figures", test_figures);
  g_test_add_func("/libraries/reasons", test_reasons);
  return g_test_run();
}
