#include "reports.h"

#define FORMAT "pidstat"
#define BANNER(date) "Linux 6.1.0 (node) \t" date " \t_x86_64_\t(4 CPU)\n\n"
#define CPU_TITLES "    %usr %system  %guest   %wait    %CPU   CPU  Command\n"

/* It crosses midnight between a header and its rows. */
static const char threads[] = BANNER(
    "12/24/2026") "11:59:59 PM   UID      TGID       TID" CPU_TITLES
                  "12:00:01 AM     0        40         -   30.00   10.00    0.00    1.00   40.00     1  order server\n"
                  "12:00:01 AM     0         -        41   30.00   10.00    0.00    1.00   40.00     1  |__timer (fast)\n"
                  "12:00:01 AM     0        50        51    1.00    0.00    0.00    0.00    1.00     0  (log d)__writer\n\n"
                  "11:59:59 PM   UID      TGID       TID  minflt/s  majflt/s     VSZ     RSS   %MEM  Command\n"
                  "12:00:01 AM     0        40         -      5.00      0.00 1190000000 2048   0.10  order server\n\n"
                  "12:00:01 AM   UID      TGID       TID" CPU_TITLES
                  "12:00:03 AM     0        40         -   20.00    0.00    0.00    0.00   20.00     2  order server\n\n"
                  "12:00:01 AM   UID      TGID       TID  minflt/s  majflt/s     VSZ     RSS   %MEM  Command\n\n"
                  "Average:      UID      TGID       TID" CPU_TITLES
                  "Average:        0        40         -   25.00    5.00    0.00    0.50   30.00     -  order server\n";

static const char json[] =
    "{\"sysstat\": {\"hosts\": [{\"nodename\": \"node\", \"number-of-cpus\": 4, \"date\": \"2026-12-24\", \"statistics\": [\n"
    "{\"timestamp\": \"10:00:02\", \"task-cpu-load\": [\n"
    " {\"UID\": \"0\", \"TGID\": \"40\", \"TID\": \"\", \"usr\": 3.00, \"system\": 1.00, \"guest\": 0.00, \"wait\": 0.00,"
    " \"cpu\": 4.00, \"cpu_nr\": 2, \"leader\": \"\", \"cmd\": \"order server\"},\n"
    " {\"UID\": \"0\", \"TGID\": \"50\", \"TID\": \"51\", \"usr\": 1.00, \"system\": 0.00, \"guest\": 0.00, \"wait\": 0.00,"
    " \"cpu\": 1.00, \"cpu_nr\": 0, \"leader\": \"logd\", \"cmd\": \"writer\"}]},\n"
    "{\"timestamp\": \"10:00:04\", \"task-cpu-load\": []}]}]}}\n";

static void test_threads(void) {
  g_autoptr(EmRecording) recording = open_report(FORMAT, threads);
  em_assert_rows(recording, PROCESSES, "40|order server|NULL\n50|log d|NULL\n");
  em_assert_rows(recording, "SELECT tid, name FROM thread ORDER BY 1", "41|timer (fast)\n51|writer\n");
  em_assert_rows(recording, READINGS("cpu_pct"),
                 "0|2|40|NULL|40\n2|2|40|NULL|20\n0|2|40|41|40\n2|2|40|41|0\n"
                 "0|2|50|51|1\n2|2|50|51|0\n");
  em_assert_rows(recording, READINGS("vsz_kb"), "0|2|40|NULL|1190000000\n2|2|40|NULL|1190000000\n");
  em_assert_rows(recording, "SELECT datetime(" START " / 1000000000, 'unixepoch')", "2026-12-24 23:59:59\n");
  em_assert_rows(recording, WARNINGS, "");
  assert_survives_logging(FORMAT, threads);
  assert_survives_damage(threads);
}

static void test_locales(void) {
  static const char *const locales[][4] = {
      {"24.12.2026", "16:00:01", "16:00:03", "Durchschn.:"},
      {"2026年12月24日", "16时00分01秒", "16时00分03秒", "平均时间:"},
      {"2026\xc4\xea"
       "12\xd4\xc2"
       "24\xc8\xd5",
       "16\xca\xb1"
       "00\xb7\xd6"
       "01\xc3\xeb",
       "16\xca\xb1"
       "00\xb7\xd6"
       "03\xc3\xeb",
       "\xc6\xbd:"},
      {"2026년 12월 24일", "16시 00분 01초", "16시 00분 03초", "평균값:"},
      {"24/12/26", "04:00:01 PM IST", "04:00:03 PM IST", "Average:"},
      {"2026/12/24", "下午 04時00分01秒", "下午 04時00分03秒", "平均 時間:"},
      {"24.12.2026", "16.00.01", "16.00.03", "Keskiarvo:"}};
  for (guint i = 0; i < G_N_ELEMENTS(locales); i++) {
    g_autofree char *text = g_strdup_printf(
        BANNER(
            "%s") "%s   USER PID  %%usr %%system %%CPU CPU  Command\n%s   www 7  1,25 1,25 2,50 0  /bin/web -p 80\n"
                  "%s www 7 9,00 0,00 9,00 - web\n",
        locales[i][0], locales[i][1], locales[i][2], locales[i][3]);
    g_autoptr(EmRecording) recording = open_report(FORMAT, text);
    em_assert_rows(
        recording,
        "SELECT datetime(ts / 1000000000, 'unixepoch'), dur, value FROM metric WHERE name = 'cpu_pct'",
        "2026-12-24 16:00:03|2000000000|2.5\n");
    em_assert_rows(recording, PROCESSES, "7|web|/bin/web -p 80\n");
    em_assert_rows(recording, WARNINGS, "");
  }
}

/* A zone must not pass for the user, which moves every cell of a row without a dash. */
static void test_zones(void) {
  static const char *const times[] = {"04:00:0%d PM IST", "04:00:0%d PM +0545", "16:00:0%d -03",
                                      "+03 04:00:0%d م",  "EET 04:00:0%d PM",   "16:00:0%d अपराह्न IST"};
  static const char *const users[][2] = {{"UID", "0"}, {"USER", "ADMIN"}, {"USER", "a-long-name"}};
  for (guint i = 0; i < G_N_ELEMENTS(times) * G_N_ELEMENTS(users); i++) {
    g_auto(GStrv) time = g_strsplit(times[i / G_N_ELEMENTS(users)], "%d", 2);
    const char *const *user = users[i % G_N_ELEMENTS(users)];
    g_autofree char *text =
        g_strdup_printf(BANNER("24/12/26") "%s1%s %8s  TGID  TID  VSZ  RSS  %%MEM  Command\n"
                                           "%s3%s %8s     7    -  900  300     1  web 2\n",
                        time[0], time[1], user[0], time[0], time[1], user[1]);
    g_autoptr(EmRecording) recording = open_report(FORMAT, text);
    em_assert_rows(recording, READINGS("rss_kb"), "0|2|7|NULL|300\n");
    em_assert_rows(recording, "SELECT DISTINCT time(ts / 1000000000, 'unixepoch') FROM metric", "16:00:03\n");
    em_assert_rows(recording, WARNINGS, "");
  }
}

static void test_without_times(void) {
  static const char *const starts[] = {"Average:", "۱۶:۰۰:۰۱"};
  for (guint i = 0; i < G_N_ELEMENTS(starts); i++) {
    g_autofree char *text = g_strconcat(starts[i], " UID PID" CPU_TITLES, starts[i],
                                        " 0 1 0.01 0.02 0.00 0.00 0.03 0 init\n", NULL);
    g_autoptr(EmRecording) recording = open_report(FORMAT, text);
    em_assert_rows(recording, WARNINGS, "no_readings\nno_rows\n");
  }
}

/* --human with -I, and a date that could be either way round. */
static void test_human(void) {
  g_autoptr(EmRecording) recording = open_report(
      FORMAT, BANNER("06/01/20") "# Time UID PID %usr %system %guest %CPU VSZ RSS kB_rd/s kB_wr/s  Command\n"
                                 "10:00:02 1 7 150.0% 50.0% 0.0% 50.0% 1.5G 2.0M 512.0B 4.0k  big\n"
                                 "10:00:02 2 8   0.1%  0.0% 0.0%  0.0% 1.0M 1.0M  -1.00 -1.00  small\n");
  em_assert_rows(recording,
                 "SELECT pid, metric.name, value FROM metric JOIN process USING (upid) WHERE metric.name"
                 " IN ('cpu_pct', 'vsz_kb', 'read_kb_s') ORDER BY 1, 2",
                 "7|cpu_pct|200\n7|read_kb_s|0.5\n7|vsz_kb|1572864\n8|cpu_pct|0.1\n8|vsz_kb|1024\n");
  em_assert_rows(recording, "SELECT count(*) FROM clock", "0\n");
  em_assert_rows(recording, WARNINGS, "assumed_interval\nio_denied\n");
}

static void test_reused_pid(void) {
#define ONE_LINE "#      Time       PID    %usr %system    %CPU     RSS  Command\n"
  g_autoptr(EmRecording) recording =
      open_report(FORMAT, ONE_LINE
                  " 1798215418 9 5.00 0.00 5.00 100 first\n" ONE_LINE
                  " 1798215419 9 0.00 18446744073709551616.00 18446744073709551616.00 7 second\n" ONE_LINE
                  " 1798215420 9 2.00 0.00 2.00 8 second\n");
  em_assert_rows(recording,
                 "SELECT process.name, metric.name, value FROM metric JOIN process USING (upid)"
                 " WHERE metric.name IN ('cpu_pct', 'rss_kb') ORDER BY ts, 2",
                 "first|cpu_pct|5\nfirst|rss_kb|100\nsecond|rss_kb|7\nsecond|cpu_pct|2\nsecond|rss_kb|8\n");
  em_assert_rows(recording, WARNINGS, "reused_id\n");
}

static void test_children_and_boot(void) {
  const char *text =
      BANNER("12/24/26") "10:00:00 UID PID" CPU_TITLES "10:00:00 0 1 0.01 0.02 0.00 0.00 0.03 0 init\n\n"
                         "10:00:00 UID PID usr-ms system-ms guest-ms  Command\n"
                         "10:00:00 0 1 2890 4260 0 init\n10:00:00 0 1 broken\n";
  g_autoptr(EmRecording) recording = open_report(FORMAT, text);
  em_assert_rows(recording, READINGS("cpu_pct"), "0|1|1|NULL|0.03\n");
  em_assert_rows(recording, WARNINGS, "assumed_interval\nbad_line\nsince_boot\n");
  assert_table(text, "listed-processes", "init,1,,,,,,,,\"usr-ms 2890, system-ms 4260, guest-ms 0\"\n");
}

static void test_json(void) {
  g_autofree char *text = g_strconcat("$ pidstat -t -o JSON 2 2\n", json, NULL);
  g_autoptr(EmRecording) recording = open_report(FORMAT, text);
  em_assert_rows(recording, PROCESSES, "40|order server|NULL\n50|logd|NULL\n");
  em_assert_rows(recording, READINGS("cpu_pct"), "0|2|40|NULL|4\n2|2|40|NULL|0\n0|2|50|51|1\n2|2|50|51|0\n");
  em_assert_rows(recording, WARNINGS, "");
  assert_survives_damage(json);
}

/* Idle tasks are left out at random, as pidstat does, and the averages still cover the whole run. */
static void test_averages(void) {
  enum { TASKS = 4, ROUNDS = 12 };
  for (int round = 0; round < 10; round++) {
    const int interval = g_test_rand_int_range(1, 100), start = 86400 - g_test_rand_int_range(1, 300);
    g_autoptr(GString) text = g_string_new(BANNER("12/24/26"));
    g_autoptr(GString) expected = g_string_new(NULL);
    int sums[TASKS] = {0};
    for (int reading = 0; reading < ROUNDS; reading++) {
      const int from = (start + reading * interval) % 86400, to = (from + interval) % 86400;
      g_string_append_printf(text, "\n%02d:%02d:%02d UID PID cswch/s nvcswch/s  Command\n", from / 3600,
                             from / 60 % 60, from % 60);
      for (int task = 0; task < TASKS; task++) {
        const int rate =
            reading == task + 3 || g_test_rand_int_range(0, 6) == 0 ? g_test_rand_int_range(1, 999) : 0;
        sums[task] += rate * interval;
        if (rate)
          g_string_append_printf(text, "%02d:%02d:%02d 0 %d %d.00 0.00 job\n", to / 3600, to / 60 % 60,
                                 to % 60, task + 1, rate);
      }
    }
    for (int task = 0; task < TASKS; task++)
      g_string_append_printf(expected, "%d|%d\n", sums[task], ROUNDS * interval);
    g_autoptr(EmRecording) recording = open_report(FORMAT, text->str);
    em_assert_rows(
        recording,
        "SELECT round(sum(value * dur / 1e9)), sum(dur) / 1e9 FROM metric JOIN process USING (upid)"
        " WHERE metric.name = 'cswch_s' GROUP BY pid ORDER BY pid",
        expected->str);
  }
}

static void test_real(void) {
  const Watched watched = watch("pidstat -urdwt -p $pid 1 1");
  g_autofree char *out = watched.out,
                  *expected = g_strdup_printf("%d|sh|0|%.0f\n", watched.pid, watched.vsz_kb);
  g_autoptr(EmRecording) recording = open_report(FORMAT, out);
  em_assert_rows(recording,
                 "SELECT pid, process.name, max(iif(metric.name = 'cpu_pct', value, NULL)),"
                 " max(iif(metric.name = 'vsz_kb', value, NULL)) FROM metric JOIN process USING (upid)",
                 expected);
  em_assert_rows(recording, "SELECT count(DISTINCT name) FROM metric WHERE utid IS NOT NULL", "15\n");
}

void add_pidstat_tests(void) {
  g_test_add_func("/pidstat/threads", test_threads);
  g_test_add_func("/pidstat/locales", test_locales);
  g_test_add_func("/pidstat/zones", test_zones);
  g_test_add_func("/pidstat/without-times", test_without_times);
  g_test_add_func("/pidstat/human", test_human);
  g_test_add_func("/pidstat/reused-pid", test_reused_pid);
  g_test_add_func("/pidstat/children-and-boot", test_children_and_boot);
  g_test_add_func("/pidstat/json", test_json);
  g_test_add_func("/pidstat/averages", test_averages);
  g_test_add_func("/pidstat/real", test_real);
}
