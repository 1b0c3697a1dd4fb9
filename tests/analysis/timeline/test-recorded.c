/* Traces of pipeline.c that are recorded while the test runs, by the agent and by perf. */
#include "agent/perf/recordings.h"
#include "analysis/timeline/stays.h"
#include "analysis/timeline/story.h"
#include "analysis/timeline/tables.h"
#include "analysis/timeline/wakeups.h"
#include "analysis/trace-tables.h"
#include "store/query.h"

#include <sched.h>

#define PIPELINE "tests/analysis/timeline/pipeline"
/* Of twenty. In the others, a thread may have waited for memory or a lock too. */
#define LEAST_CLEAN_ROUNDS 15

static EmUtid find_thread(EmRecording *recording, const char *name) {
  g_autofree char *query = g_strdup_printf(
      "SELECT utid FROM thread WHERE name = '%s' AND upid IN (SELECT upid FROM thread WHERE name = 'sink')",
      name);
  return (EmUtid)em_test_sql_number(recording, query);
}

static gboolean is_known_chain(EmRecording *recording, const EmItem *run, const EmUtid threads[3]) {
  g_autoptr(GArray) chain = em_wakeups_find(recording, run);
  const EmWakeup *links = (const EmWakeup *)chain->data;
  return chain->len == 3 && links[0].utid == threads[0] && links[1].utid == threads[1] &&
         links[2].utid == threads[2] &&
         em_stay_is_from_interrupt(em_recording_catalog(recording), &links[2].wait.state);
}

static gboolean has_blocked_in(EmRecording *recording, const EmItem *stay, const char *function) {
  g_autoptr(EmStory) story = em_story_new(recording, stay);
  return g_ptr_array_find_with_equal_func(story->stack, function, g_str_equal, NULL);
}

static void check_command_line(const char *path, EmRecording *recording, EmUtid sink, gint64 ts) {
  const EmLabel tid = em_label("--tid=%" G_GINT64_FORMAT,
                               em_catalog_thread(em_recording_catalog(recording), sink)->tid),
                from = em_label("--from=%" G_GINT64_FORMAT "ns", ts - em_recording_span(recording).from);
  g_auto(EmTestRun) run =
      em_test_run("report", path, "--table=wakeups", "--table=waited-for", "--csv", tid.text, from.text);
  g_assert_cmpint(run.status, ==, 0);
  if (!g_regex_match_simple(
          "\nsink,.*,filter \\d+,.*\nfilter,.*,source \\d+,.*\nsource,.*,Interrupt,.*\n\nname,.*\n(.*\n)?filter \\d+,",
          run.out, 0, 0))
    g_error("not the chain: %s", run.out);
}

static void check_pipeline(const char *path, EmRecording *recording) {
  const EmUtid threads[] = {find_thread(recording, "sink"), find_thread(recording, "filter"),
                            find_thread(recording, "source")};
  const EmTrackId track = em_state_track(em_recording_catalog(recording), threads[0]);
  int chains = 0, stacks = 0;
  g_auto(EmScan) scan = em_scan(recording, track, EM_ALL_TIME);
  for (const EmStateRow *row; (row = em_scan_next(&scan));) {
    const EmItem stay = em_stay_item(track, row);
    stacks += has_blocked_in(recording, &stay, "run_stage");
    if (row->waker && is_known_chain(recording, &stay, threads) && ++chains == 1)
      check_command_line(path, recording, threads[0], row->ts);
  }
  g_test_message("%d chains, %d stacks", chains, stacks);
  g_assert_cmpint(chains, >=, LEAST_CLEAN_ROUNDS);
  g_assert_cmpint(stacks, >=, LEAST_CLEAN_ROUNDS);
}

static void test_agent(void) {
  if (!needs_root())
    return;
  g_autofree char *program = em_test_build_path(PIPELINE), *path = em_test_path("out.emberline");
  g_autoptr(EmRecording) recording = record("--collect=sched,off-cpu", "--", program);
  check_pipeline(path, recording);
}

/* Late in a thread's exit its samples have the id -1, under which perf lists those runs. Returns when the
 * first of them began. */
static gint64 find_exit(EmRecording *recording, const char *script, EmUtid utid) {
  const EmLabel pattern = em_label("^ *-1 .* prev_pid=%" G_GINT64_FORMAT " ",
                                   em_catalog_thread(em_recording_catalog(recording), utid)->tid);
  g_auto(GStrv) between = g_regex_split_simple(pattern.text, script, G_REGEX_MULTILINE, 0);
  g_autofree char *query =
      g_strdup_printf("SELECT min(ts) FROM (SELECT ts FROM sched WHERE utid = %u ORDER BY ts DESC LIMIT %u)",
                      utid, g_strv_length(between) - 1);
  return g_strv_length(between) > 1 ? (gint64)em_test_sql_number(recording, query) : G_MAXINT64;
}

/* "NAME[TID/PID]  PARENT  COUNT  MILLISECONDS …". Where a switch is missing, perf gives the time since the
 * one before to the thread that leaves; that time is a gap. */
static void check_run_time(EmRecording *recording, const char *script, const char *summary,
                           const char *name) {
  const EmUtid utid = find_thread(recording, name);
  g_autoptr(EmSelection) selection = em_selection_new();
  selection->range.to = find_exit(recording, script, utid);
  em_selection_add(selection, (EmPick){EM_PICK_THREAD, utid});
  g_autoptr(EmTable) table = em_table_build(&em_table_cpu_by_thread, recording, selection);
  g_autofree char *pattern = g_strdup_printf("\\[%" G_GINT64_FORMAT "[]/]\\S* +-?\\d+ +(\\d+) +([\\d.]+) ",
                                             em_catalog_thread(table->catalog, utid)->tid);
  g_auto(GStrv) parts = g_regex_split_simple(pattern, summary, 0, 0);
  g_autofree char *query = g_strdup_printf(
      "SELECT total(dur) FROM gap WHERE EXISTS (SELECT 1 FROM thread_state s WHERE state IS NULL AND utid = %u AND s.ts <= gap.ts + gap.dur AND s.ts + s.dur >= gap.ts)",
      utid);
  const double unknown = em_test_sql_number(recording, query),
               total = em_table_cell_by_key(table, 0, "total_ns").number;
  g_assert_cmpuint(g_strv_length(parts), ==, 4);
  g_test_message("%s: perf %s ms, %.0f ns, %.0f ns unknown", name, parts[2], total, unknown);
  g_assert_cmpfloat_with_epsilon(total, g_ascii_strtod(parts[2], NULL) * EM_MILLISECOND,
                                 EM_MICROSECOND + unknown);
  if (unknown == 0)
    g_assert_cmpfloat(em_table_cell_by_key(table, 0, "count").number, ==, g_ascii_strtod(parts[1], NULL));
}

static void test_perf(void) {
  if (!needs_root())
    return;
  g_autofree char *program = em_test_build_path(PIPELINE), *path = em_test_path("perf.data");
  g_assert_true(
      succeeds(WORDS("perf", "record", "-N", "-a", "-g", "-m", "8M", "-e", "sched:sched_switch", "-e",
                     "sched:sched_waking", "-o", path, "--", "sh", "-c", "\"$0\"; sleep 0.1", program)));
  g_autoptr(EmRecording) recording = em_test_open(path);
  check_pipeline(path, recording);

  g_auto(EmTestRun) summary = em_test_spawn(NULL, WORDS("perf", "sched", "timehist", "-s", "-i", path));
  g_auto(EmTestRun) script = em_test_spawn(NULL, WORDS("perf", "script", "-F", "tid,trace", "-i", path));
  g_assert_true(summary.status == 0 && script.status == 0);
  check_run_time(recording, script.out, summary.out, "filter");
  check_run_time(recording, script.out, summary.out, "sink");
  check_run_time(recording, script.out, summary.out, "source");
}

/* perf is stopped while the pipeline runs, so the small buffer of its CPU overflows. */
static void test_perf_loses(void) {
  if (!needs_root())
    return;
  g_autofree char *program = em_test_build_path(PIPELINE), *path = em_test_path("lossy.data");
  const EmLabel cpu = em_label("%d", sched_getcpu());
  g_assert_true(
      succeeds(WORDS("perf", "record", "-N", "-a", "-m", "1", "-e", "sched:sched_switch", "-o", path, "--",
                     "taskset", "-c", cpu.text, "sh", "-c",
                     "sleep 0.1; kill -STOP $PPID; \"$0\"; kill -CONT $PPID; sleep 0.1; \"$0\"", program)));
  g_auto(EmTestRun) script =
      em_test_spawn(NULL, WORDS("perf", "script", "--show-lost-events", "-F", "cpu,time", "-i", path));
  g_auto(GStrv) parts = g_regex_split_simple("PERF_RECORD_LOST lost (\\d+)", script.out, 0, 0);
  double lost = 0;
  for (guint i = 1; i < g_strv_length(parts); i += 2)
    lost += g_ascii_strtod(parts[i], NULL);
  g_assert_cmpfloat(lost, >, 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_assert_cmpfloat(em_test_sql_number(recording, "SELECT total(lost) FROM gap"), ==, lost);
  g_assert_cmpfloat(em_test_sql_number(recording,
                                       "SELECT count(*) FROM gap g JOIN sched s USING (cpu)"
                                       " WHERE s.dur > 0 AND s.ts < g.ts + g.dur AND s.ts + s.dur > g.ts"),
                    ==, 0);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/recorded/agent", test_agent);
  g_test_add_func("/recorded/perf", test_perf);
  g_test_add_func("/recorded/perf-loses", test_perf_loses);
  return g_test_run();
}
