/* Open Long Trace: a folder of htrace pages. */
#include "../queries.h"
#include "support/htrace-file.h"
#include "traces.h"

#define RUNS "SELECT ts, dur, tid FROM sched JOIN thread USING (utid) ORDER BY ts"

/* Page N switches CPU 0 to thread N1 at N100 ns, and in a second record to thread N2 at N200 ns. */
static GString *make_page(int number) {
  g_autoptr(GString) body = g_string_new(NULL);
  GString *page = g_string_new(NULL);
  for (int i = 1; i <= 2; i++) {
    g_autofree char *data = g_strdup_printf(
        "ftrace_cpu_detail.2{event.2{timestamp.1:%d sched_switch_format.2417{prev_pid.2:%d next_pid.6:%d}}}",
        number * 1000 + i * 100, number * 10 + (i == 1 ? -8 : 1), number * 10 + i);
    em_test_htrace_record(body, "ftrace-plugin", 0, data);
  }
  em_test_htrace_section(page, EM_TEST_RECORDS, "", body);
  return page;
}

/* Returns the folder. */
static char *write_page(const char *run, int number, gsize missing_bytes) {
  g_autoptr(GString) page = make_page(number);
  g_autofree char *name = g_strdup_printf("%s_20240131_235959_%d.htrace", run, number),
                  *path = em_test_write(name, page->str, (gssize)(page->len - missing_bytes));
  return g_path_get_dirname(path);
}

static void test_pages(void) {
  g_autofree char *folder = write_page("trace", 9, 0);
  g_free(write_page("trace", 10, 0));
  g_free(em_test_write("notes.txt", "main 1\n", -1));
  g_auto(EmTestRun) run = em_test_run("sql", folder, RUNS);
  g_assert_cmpstr(run.out, ==, "ts,dur,tid\n9100,100,91\n9200,900,92\n10100,100,101\n10200,-1,102\n");
  g_assert_cmpstr(run.err, ==, "");

  g_free(write_page("trace", 11, 0));
  g_autoptr(GString) file = g_string_new(NULL), body = g_string_new("data");
  em_test_htrace_section(file, EM_TEST_STANDALONE, "hiebpf-plugin", body);
  g_free(em_test_write("trace_ebpf.htrace", file->str, (gssize)file->len));
  g_autoptr(EmRecording) grown = em_test_open(folder);
  em_assert_rows(grown, "SELECT count(*) FROM sched", "6\n");
  em_assert_rows(grown, WARNINGS, "ignored_event|1\n");
}

/* Wherever the middle page ends, the next is read, and no run is stretched over what is missing. */
static void test_cut_page(void) {
  g_autoptr(GString) page = make_page(2);
  const gsize record = (page->len - 1024) / 2;
  g_autofree char *folder = write_page("trace", 1, 0);
  g_free(write_page("trace", 3, 0));
  const gsize sizes[] = {
      0, 5, 8, 19, 500, 1023, 1024, 1026, 1040, 1024 + record, 1027 + record, page->len - 1};
  for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
    const gboolean has_first = sizes[i] >= 1024 + record;
    g_free(write_page("trace", 2, page->len - sizes[i]));
    g_autoptr(EmRecording) recording = em_test_open(folder);
    em_assert_rows(recording, RUNS,
                   has_first ? "1100|100|11\n1200|900|12\n2100|-1|21\n3100|100|31\n3200|-1|32\n"
                             : "1100|100|11\n1200|-1|12\n3100|100|31\n3200|-1|32\n");
    em_assert_rows(recording, "SELECT ts, dur FROM gap", has_first ? "2100|1000\n" : "1200|1900\n");
    em_assert_rows(recording, WARNINGS, "missing_pages|1\n");
  }
}

static void test_missing_page(void) {
  g_autofree char *folder = write_page("trace", 1, 0);
  g_free(write_page("trace", 3, 1));
  g_autoptr(EmRecording) recording = em_test_open(folder);
  em_assert_rows(recording, RUNS, "1100|100|11\n1200|-1|12\n3100|-1|31\n");
  em_assert_rows(recording, WARNINGS, "cut_off|1\nmissing_pages|1\n");

  g_free(write_page("other", 1, 0));
  g_auto(EmTestRun) run = em_test_run("info", folder);
  g_assert_cmpint(run.status, ==, 1);
  em_assert_contains(run.err, "several long traces");
}

void em_test_add_long_trace(void) {
  g_test_add_func("/long-trace/pages", test_pages);
  g_test_add_func("/long-trace/cut-page", test_cut_page);
  g_test_add_func("/long-trace/missing-page", test_missing_page);
}
