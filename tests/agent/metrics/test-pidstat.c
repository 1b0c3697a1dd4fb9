/* The agent and pidstat watch one workload together. It rests when either starts and ends, so their totals
 * have to agree however the readings fall in between. */
#include "scene.h"

#include "base/units.h"

#include <math.h>

typedef enum { RATE, RATE_OF_THREADS, COUNT_OF_THREADS, LEVEL } Kind;

/* pidstat gives a process its main thread's figures where Emberline sums its threads. */
static const struct {
  const char *title, *metric;
  Kind kind;
  double slack, least; /* In units of the total; `least` is what the workload is sure to reach. */
} figures[] = {
    {"%usr", "user_pct", RATE, 1, 20},
    {"%system", "system_pct", RATE, 1, 5},
    {"%CPU", "cpu_pct", RATE, 1, 40},
    {"%wait", "wait_pct", RATE_OF_THREADS, 5, 10}, /* pidstat rounds each thread down to a tick. */
    {"CPU", "cpu_id", LEVEL},
    {"minflt/s", "minflt_s", RATE, 2, 1000},
    {"majflt/s", "majflt_s", RATE, 1},
    {"VSZ", "vsz_kb", LEVEL, 0, 98304},
    {"RSS", "rss_kb", LEVEL, 0, 98304},
    {"%MEM", "mem_pct", LEVEL, 0.006},
    {"kB_rd/s", "read_kb_s", RATE, 1},
    {"kB_wr/s", "write_kb_s", RATE, 1},
    {"iodelay", "iodelay", COUNT_OF_THREADS, 1},
    {"cswch/s", "cswch_s", RATE_OF_THREADS, 1, 150},
    {"nvcswch/s", "nvcswch_s", RATE_OF_THREADS, 1, 5},
};

/* pidstat prints rates but not how long an interval took, and a busy machine delays it. So it gets one long
 * interval, which an early SIGALRM ends; the length follows from the page faults that the kernel counted. */
static const char script[] =
    "mkfifo orders; ./workload on-demand \"$disk\" <>orders >said & pid=$!; await test -s said\n"
    "rests() { ! grep -q ') [^S]' /proc/$pid/task/*/stat; }; await rests\n"
    "faults() { cut -d ' ' -f 10 /proc/$pid/stat; }; before=$(faults)\n"
    "./record " ALL_METRICS " --pids=$pid & agent=$!\n"
    "LC_ALL=C pidstat -urdwt -h -H -p $pid 1000 1 >table & pidstat=$!\n"
    "await grep -q 'pause\\|sigsuspend' /proc/$pidstat/wchan; sweeps; echo >orders\n"
    "await grep -q done said; await rests; sweeps; echo faults $(($(faults) - before))\n"
    "kill -ALRM $pidstat; kill $agent; wait $pidstat $agent; kill $pid; cat table";

static GStrv split(const char *line) {
  return g_regex_split_simple(" +", line + strspn(line, "# "), 0, 0);
}

static double cell(GStrv titles, GStrv row, const char *title) {
  guint column = 0;
  while (titles[column] && !g_str_equal(titles[column], title))
    column++;
  g_assert_cmpuint(column, <, g_strv_length(row));
  return g_ascii_strtod(row[column], NULL);
}

static void compare(const Scene *scene, guint figure, const char *rows, double theirs, double seconds) {
  const Kind kind = figures[figure].kind;
  const char *metric = figures[figure].metric;
  g_autofree char *last = g_strconcat(rows, " ORDER BY ts DESC LIMIT 1", NULL);
  const double ours =
      kind == LEVEL ? scene_ask(scene, "value", metric, last)
                    : scene_ask(scene, kind == COUNT_OF_THREADS ? "total(value)" : "total(value * dur / 1e9)",
                                metric, rows);
  const gboolean is_rate = kind == RATE || kind == RATE_OF_THREADS;
  const double expected = is_rate ? theirs * seconds : theirs;
  g_test_message("%s of %s: %.2f, and %.2f by pidstat", metric, rows, ours, expected);
  g_assert_cmpfloat(fabs(ours - expected), <=,
                    figures[figure].slack + (is_rate ? expected * 0.002 + seconds * 0.025 : 0));
  if (strstr(rows, "IS NULL"))
    g_assert_cmpfloat(ours, >=, figures[figure].least);
}

static void test_every_metric(void) {
  g_autofree char *program = g_find_program_in_path("pidstat");
  if (!program) {
    g_test_skip("pidstat is not installed");
    return;
  }
  g_auto(Scene) scene = {0};
  scene_play(&scene, "", script);
  em_assert_contains(scene.out, "# Time");
  g_auto(GStrv) lines = g_strsplit(g_strchomp(strstr(scene.out, "# Time")), "\n", -1);
  g_assert_cmpuint(g_strv_length(lines), ==, 1 + 1 + 5);
  g_auto(GStrv) titles = split(lines[0]), process = split(lines[1]);
  const double seconds = scene_reported(&scene, "faults") / cell(titles, process, "minflt/s");
  /* Both watched for about as long, so neither has its rates in another unit. */
  const double watched = scene_ask(&scene, "total(dur) / 1e9", "cpu_pct", "utid IS NULL");
  g_assert_cmpfloat(fabs(log(seconds / watched)), <, 1);
  for (guint figure = 0; figure < G_N_ELEMENTS(figures); figure++) {
    double sum = 0;
    for (char **line = lines + 2; *line; line++) {
      g_auto(GStrv) thread = split(*line);
      const double value = cell(titles, thread, figures[figure].title);
      compare(&scene, figure, em_label("t.tid = %.0f", cell(titles, thread, "TID")).text, value, seconds);
      sum += value;
    }
    const gboolean is_summed =
        figures[figure].kind == RATE_OF_THREADS || figures[figure].kind == COUNT_OF_THREADS;
    compare(&scene, figure, "utid IS NULL", is_summed ? sum : cell(titles, process, figures[figure].title),
            seconds);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/pidstat/every-metric", test_every_metric);
  return g_test_run();
}
