#include "reports.h"

#define FORMAT "top"

#define PROCPS(time, tasks)                                                                                  \
  "top - " time " up 12 min,  1 user,  load average: 0,70, 0,30, 0,10\n" tasks ":   2 total,   1 running\n"  \
  "%CPU(s):  0,0 us, 25,0 sy,  0,0 ni, 75,0 id,  0,0 wa\n"                                                   \
  "MiB Spch:  2000,0 total,  1000,0 free\n\n"
#define GERMAN "    PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     ZEIT+ BEFEHL\n"
#define IDLE_ROW                                                                                             \
  "      2 root      rt   0       0      0      0 I   0,0   0,0   0:00.00 [kworker/0:1-events]\n"

static const char procps[] = PROCPS("23:59:59", "Tasks") GERMAN
    "     30 www       20   0    1,5g  10240   1244 R 112,5   0,5  80:13.45 /usr/bin/web -p 80\n" IDLE_ROW
    "\n" PROCPS("00:00:01", "Tasks") GERMAN
    "     30 www       20   0    2,0m   1,0m   1244 S   1,0   0,1   0:00.02 order server\n" IDLE_ROW;

static void test_procps(void) {
  g_autoptr(EmRecording) recording = open_report(FORMAT, procps);
  em_assert_rows(recording, PROCESSES,
                 "2|kworker/0:1-events|NULL\n30|web|/usr/bin/web -p 80\n30|order server|NULL\n");
  em_assert_rows(recording, READINGS("cpu_pct"),
                 "0|2|2|NULL|0\n2|2|2|NULL|0\n0|2|30|NULL|112.5\n2|2|30|NULL|1\n");
  em_assert_rows(recording, "SELECT value FROM metric WHERE name = 'vsz_kb' AND value > 0 ORDER BY ts",
                 "1572864\n2048\n");
  em_assert_rows(recording, LOADS, "NULL|25\nNULL|25\n");
  em_assert_rows(recording, WARNINGS, "");
  assert_table(
      procps, "listed-processes",
      "order server,30,,www,S,20,,20000000,,\"NI 0, SHR 1244\"\nkworker/0:1-events,2,,root,I,rt,,0,,\"NI 0, SHR 0\"\n");
  assert_survives_logging(FORMAT, procps);
  assert_survives_damage(procps);
}

/* Threads under a translated summary, a blank title, a command in the middle, and two readings a second. */
static void test_columns(void) {
#define THREADS(time, cpu)                                                                                   \
  PROCPS(time, "Hilos")                                                                                      \
  " 进程号    SHR    %CPU COMMAND           TGID  P\n"                                                    \
  "     31   1244 R  " cpu " 写盘 7 8            30  1\n"                                                  \
  "     30   1244 S   0.0 sleep 9             30  0\n"
  g_autoptr(EmRecording) recording = open_report(
      FORMAT, THREADS("10:00:00", "10.0") THREADS("10:00:00", "20.0") THREADS("10:00:01", "30.0"));
  em_assert_rows(recording, "SELECT pid, tid, thread.name FROM thread JOIN process USING (upid) ORDER BY 2",
                 "30|30|sleep 9\n30|31|写盘 7 8\n");
  em_assert_rows(recording,
                 "SELECT dur / 1e9, value FROM metric WHERE name = 'cpu_pct' AND utid IS NULL ORDER BY ts",
                 "0.5|10\n0.5|20\n0.5|30\n");
  em_assert_rows(recording, WARNINGS, "");
}

static void test_clock_set_back(void) {
  g_autoptr(EmRecording) recording = open_report(
      FORMAT, PROCPS("02:59:57", "Tasks") GERMAN IDLE_ROW PROCPS("02:00:00", "Tasks") GERMAN IDLE_ROW);
  em_assert_rows(recording, READINGS("cpu_pct"), "0|3|2|NULL|0\n3|3|2|NULL|0\n");
  em_assert_rows(recording, WARNINGS, "clock_set_back\n");
}

static void test_busybox(void) {
#define BUSYBOX(time)                                                                                        \
  "2024-05-18 " time "\n"                                                                                    \
  "Mem: 1000K used, 2000K free, 10K shrd, 20K buff, 30K cached\n"                                            \
  "CPU:  9.1% usr  0.0% sys  0.0% nic 90.9% idle  0.0% io  0.0% irq  0.0% sirq\n"                            \
  "Load average: 0.79 0.52 0.29 2/48 10\n"                                                                   \
  "  PID  PPID USER     STAT   VSZ %VSZ CPU %CPU COMMAND\n"                                                  \
  "  437     1 root     S    95164259.0   0 12.0 {order server} /bin/work 12\n"                              \
  "    1     0 root     S <   100m  8.4   1  0.0 /sbin/init\n"
  const char *text = BUSYBOX("10:00:00") BUSYBOX("10:00:07");
  g_autoptr(EmRecording) recording = open_report(FORMAT, text);
  em_assert_rows(recording, PROCESSES, "1|init|/sbin/init\n437|order server|/bin/work 12\n");
  em_assert_rows(recording, READINGS("vsz_kb"),
                 "0|7|1|NULL|102400\n7|7|1|NULL|102400\n0|7|437|NULL|95164\n7|7|437|NULL|95164\n");
  em_assert_rows(recording,
                 "SELECT max(value), count(DISTINCT parent_upid) FROM metric JOIN process USING (upid)"
                 " WHERE metric.name = 'cpu_pct'",
                 "12|1\n");
  em_assert_rows(recording, LOADS, "NULL|9.1\nNULL|9.1\n");
  em_assert_rows(recording, WARNINGS, "share_of_all_cores\n");
  assert_survives_logging(FORMAT, text);
}

/* Its %MEM is the resident share, and its state may hold a blank. */
static void test_oldest_busybox(void) {
  g_autoptr(EmRecording) recording =
      open_report(FORMAT, "Mem: 1000K used, 3000K free, 0K shrd, 0K buff, 30K cached\n"
                          "  PID USER     STATUS   RSS  PPID %CPU %MEM COMMAND\n"
                          "   55 root     S N      400     1 13.7 10.0 sensor\n");
  em_assert_rows(recording, "SELECT name, value FROM metric ORDER BY 1",
                 "cpu_pct|13.7\nmem_pct|10\nrss_kb|400\n");
}

/* Rows that are redrawn on a terminal have no header, and must not be lost without a word. */
static void test_screen(void) {
  g_autoptr(EmRecording) recording = open_report(
      FORMAT, "\033[H\033[2J" PROCPS("10:00:00", "Tasks") GERMAN
      "      3 www       20   0    2000   1000   1244 S   1,0   0,1   0:00.02 web -v\033[K\033[H" PROCPS(
          "10:00:03", "Tasks") IDLE_ROW);
  em_assert_rows(recording, PROCESSES, "3|web|web -v\n");
  em_assert_rows(recording, "SELECT count FROM warning WHERE kind = 'bad_line'", "1\n");
}

static void test_toybox(void) {
  const char *text =
      "phone:/ $ top -H -b -d 2\n"
      "Threads: 90 total,   1 running,  89 sleeping,   0 stopped,   0 zombie\n"
      "  Mem:      3.6G total,      3.0G used,      672M free,       25M buffers\n"
      "400%cpu 100%user   0%nice   0%sys 300%idle   0%iow   0%irq   0%sirq   0%host\n"
      "  TID USER         PR  NI VIRT  RES  SHR S[%CPU] %MEM     TIME+ THREAD          PROCESS\n"
      " 1441 u0_a1        RT  -8 7.5G 258M 186M R  104   6.8   0:02.35 Jit thread pool com.example\n";
  g_autoptr(EmRecording) recording = open_report(FORMAT, text);
  em_assert_rows(recording, READINGS("cpu_pct"), "0|2|NULL|1441|104\n");
  em_assert_rows(recording, LOADS, "NULL|25\n");
  em_assert_rows(recording, WARNINGS, "partial_list\n");
  assert_table(
      text, "listed-threads",
      "Jit thread pool,,1441,R,,RT,2350000000,\"user u0_a1, NI -8, SHR 186M, process com.example\"\n");
}

static void test_real(gconstpointer command) {
  const Watched watched = watch(command);
  g_autofree char *out = watched.out, *expected = g_strdup_printf("sh|0\nsh|%.0f\n", watched.vsz_kb),
                  *query = g_strdup_printf(
                      "SELECT DISTINCT process.name, value FROM metric JOIN process USING (upid)"
                      " WHERE pid = %d AND metric.name IN ('cpu_pct', 'vsz_kb') ORDER BY 2",
                      watched.pid);
  g_autoptr(EmRecording) recording = open_report(FORMAT, out);
  em_assert_rows(recording, query, expected);
  em_assert_rows(recording, "SELECT count(*) FROM warning WHERE kind = 'bad_line'", "0\n");
}

void add_top_tests(void) {
  g_test_add_func("/top/procps", test_procps);
  g_test_add_func("/top/columns", test_columns);
  g_test_add_func("/top/clock-set-back", test_clock_set_back);
  g_test_add_func("/top/busybox", test_busybox);
  g_test_add_func("/top/oldest-busybox", test_oldest_busybox);
  g_test_add_func("/top/screen", test_screen);
  g_test_add_func("/top/toybox", test_toybox);
  g_test_add_data_func("/top/real-procps", "top -b -n 2 -d 0.2 -p $pid", test_real);
  g_test_add_data_func("/top/real-busybox", "busybox top -b -n 1", test_real);
}
