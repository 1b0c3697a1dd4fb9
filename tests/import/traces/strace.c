#include "traces.h"

#define CALLS                                                                                                \
  "select tid, syscall.name, calls, errors, seconds, clock from syscall "                                    \
  "left join thread using (utid) order by tid, syscall.name"
#define TOTALS "select name, sum(calls), sum(errors) from syscall group by name order by name"
#define THREADS "select tid, thread.name, pid from thread left join process using (upid) order by tid"
#define SLEEP "select sum(seconds) from syscall where name like '%nanosleep%'"

static const char mixed_log[] =
    "$ strace -f -tt -T ./tool\n"
    "23:59:59.900000 execve(\"/opt/tool\", [\"tool\"], 0x7ffe /* 9 vars */) = 0 <0.000400>\n"
    "23:59:59.910000 write(1, \"a) = 1\\n\", 7hello\n"
    "f(x)\n"
    ") = 7 <0.000020>\n"
    "23:59:59.920000 clone(flags=CLONE_VM|CLONE_THREADstrace: Process 8 attached\n"
    ", tls=0x7f) = 8 <0.000100>\n"
    "[pid     8] 23:59:59.930000 prctl(PR_SET_NAME, \"\\345\\206\\231\") = 0 <0.000010>\n"
    "[pid     7] 23:59:59.940000 read(3<pipe:[12]>,  <unfinished ...>\n"
    "output[pid     8] 23:59:59.950000 open(\"/x\", O_RDONLY) = -1 ENOENT (No such file) <0.000030>\n"
    " > /lib/libc.so.6(open+0x12) [0xf8]\n"
    "[pid     7] 00:00:00.140000 <... read resumed>0x7f, 1) = ? ERESTARTSYS (To be restarted) <0.200000>\n"
    "[pid     7] 00:00:00.150000 --- SIGTERM {si_signo=SIGTERM} ---\n"
    "[pid     7] 00:00:00.160000 exit(0) = ?\n"
    "[pid     7] 00:00:00.170000 +++ exited with 0 +++\n"
    "00:00:00.180000 close(3) = 0 <0.000005>\n"
    "00:00:00.190000 pause( <detached ...>\n";

static void test_log(void) {
  g_autoptr(EmRecording) recording = em_test_open_text(mixed_log);
  em_assert_rows(recording, THREADS, "7|tool|7\n8|写|7\n");
  em_assert_rows(
      recording, CALLS,
      "7|clone|1|0|0.0001|wall\n7|execve|1|0|0.0004|wall\n7|read|1|1|0.2|wall\n7|write|1|0|2e-05|wall\n"
      "8|close|1|0|5e-06|wall\n8|open|1|1|3e-05|wall\n8|prctl|1|0|1e-05|wall\n");
  em_assert_rows(
      recording,
      "select ts / 1000000 - 86399900, dur, name, kind from slice where ts > 86399935e6 order by ts",
      "40|200000000|read|span\n50|30000|open|span\n250|0|SIGTERM|instant\n260|0|exit|instant\n"
      "280|5000|close|span\n290|-1|pause|span\n");
  em_assert_rows(recording, "select arguments from slice where name = 'read'",
                 "arguments=3<pipe:[12]>, 0x7f, 1\nresult=? ERESTARTSYS (To be restarted)\n");
  em_assert_rows(recording, "select kind from warning", "unmatched_begin\n");
}

static void test_children(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text("10<sh> vfork( <unfinished ...>\n"
                        "11<sh> execve(\"/bin/one\", [\"one\"], 0x0) = 0\n"
                        "10<sh> <... vfork resumed>) = 11\n"
                        "11 clone3({flags=CLONE_VM|CLONE_THREAD} => {parent_tid=[12]}, 88) = 12\n"
                        "12 execve(\"/bin/two\", [\"two\"], 0x0 <pid changed to 11 ...>\n"
                        "11 +++ superseded by execve in pid 12 +++\n"
                        "11 <... execve resumed>) = 0\n"
                        "11 +++ killed by SIGKILL +++\n"
                        "10<sh> fork() = 11\n");
  em_assert_rows(recording, THREADS ", utid", "10|sh|10\n11|two|11\n11|NULL|11\n12|one|11\n");
  em_assert_rows(
      recording, CALLS,
      "10|fork|1|0|NULL|NULL\n10|vfork|1|0|NULL|NULL\n11|clone3|1|0|NULL|NULL\n11|execve|2|0|NULL|NULL\n");
  em_assert_rows(recording, "select count(*) from slice", "0\n");
}

static void test_file_of_a_child(void) {
  g_autofree char *child = em_test_write("log.12", "set_robust_list(0x7f, 24) = 0\n", -1),
                  *other = em_test_write("log.2", "close(3) = 0\n", -1);
  g_autoptr(EmRecording) named = em_test_open(child), nameless = em_test_open(other);
  em_assert_rows(named, "select tid from thread", "12\n");
  em_assert_rows(nameless, "select tid from thread", "NULL\n");
}

static void test_times(void) {
  static const char *const cases[][2] = {
      {"     0.000000 read(0, \"\", 1) = 0 <0.000010>\n     0.500000 read(0, \"\", 1) = 0 <0.000010>\n",
       "0|10000\n500000000|10000\n"},
      {"5 1700000000.000000001 (+     0.000000) [   0] [00007f00] read(0, \"\", 1) = 0 <0.000000002>\n",
       "1700000000000000001|2\n"},
      {"00:00:01 read(0, \"\", 1) = 0 <0.1>\n00:00:01 read(0, \"\", 1) = 0 <0.1>\n",
       "1000000000|100000000\n1100000000|100000000\n"},
      {"1700000000 read(0, \"\", 1) = 0\n", "1700000000000000000|0\n"},
      {"5 00:00:03.000000 <... read resumed>\"\", 1) = 0 <1.000000>\n", "2000000000|1000000000\n"}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(EmRecording) recording = em_test_open_text(cases[i][0]);
    em_assert_rows(recording, "select ts, dur from slice order by ts", cases[i][1]);
  }
}

static void test_summaries(void) {
  static const char *const cases[][2] = {
      {"% time     seconds  usecs/call     calls    errors syscall\n"
       "------ ----------- ----------- --------- --------- ----------------\n"
       " 75,00    0,750000           0 12345678901           futex\n"
       " 25,00    0,250000       83333         3         2 read\n"
       "------ ----------- ----------- --------- --------- ----------------\n"
       "100,00    1,000000             12345678904         2 total\n"
       "System call usage summary for 32 bit mode:\n"
       "% time     seconds  usecs/call     calls    errors syscall\n"
       "  0.00    0.000000           0         1         1 read\n"
       "100.00    0.000000           0         1         1 total\n",
       "NULL|futex|12345678901|0|0.75|cpu\nNULL|read|4|3|0.25|cpu\n"},
      {"syscall    errors     calls     seconds\nnanosleep           2    3.000000\ntotal  2 3.000000\n",
       "NULL|nanosleep|2|0|3|wall\n"},
      {"    calls syscall\n        2 read\n        2 total\n", "NULL|read|2|NULL|NULL|NULL\n"},
      {"read(0, \"\", 1) = 0\n  seconds  calls syscall\n 0.500000      1 read\n 0.500000      1 total\n",
       "NULL|read|1|0|NULL|NULL\nNULL|read|NULL|NULL|0.5|cpu\n"}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(EmRecording) recording = em_test_open_text(cases[i][0]);
    em_assert_rows(recording, CALLS, cases[i][1]);
    em_assert_rows(recording, "select kind from warning where kind != 'syscall_clock_guessed'", "");
  }
}

static void test_library_calls_are_refused(void) {
  g_autofree char *path =
      em_test_write("ltrace.txt", "malloc(5) = 0x55\nstrlen(\"a\") = 0x1\nread(0) = 0x0\n", -1);
  g_auto(EmTestRun) run = em_test_run("info", path);
  g_assert_cmpint(run.status, ==, 1);
}

/* NULL where tracing is not allowed. */
static char *run_strace(const char *options) {
  g_autofree char *command =
      g_strconcat("strace -f ", options, " sh -c 'sleep 0.2 & cat /no/file 2>&- | cat; wait'", NULL);
  g_auto(EmTestRun) run = em_test_spawn(NULL, (const char *const[]){"sh", "-c", command, NULL});
  return run.status == 0 ? g_steal_pointer(&run.err) : NULL;
}

/* With -C, strace counts the calls of the very log that it prints. */
static void test_against_strace(void) {
  static const char *const options[] = {"-C",
                                        "-C -q -t -T -y",
                                        "-C -r -T -i -n",
                                        "-C -ttt -r -T -yy -Y -v -s 300",
                                        "-C -tt -T -xx -o /dev/stderr",
                                        "-C -tt -T -k -e read=all -e trace=%file,%clock,read"};
  for (guint i = 0; i < G_N_ELEMENTS(options); i++) {
    g_autofree char *text = run_strace(options[i]);
    if (!text && i == 0) {
      g_test_skip("strace cannot trace here");
      return;
    }
    g_assert(text);
    char *table = strstr(text, "% time");
    g_autoptr(EmRecording) summary = em_test_open_text(table);
    g_autofree char *counted = em_test_sql(summary, TOTALS);
    g_autoptr(EmRecording) both = em_test_open_text(text);
    em_assert_rows(both, TOTALS, counted);
    *table = '\0';
    g_autoptr(EmRecording) log = em_test_open_text(text);
    em_assert_rows(log, TOTALS, counted);
    em_assert_rows(log, "select kind from warning where kind != 'whole_seconds'", "");
    em_assert_rows(log, "select name from thread where tid > 0 order by 1", "cat\ncat\nsh\nsleep\n");
    if (i > 0 && !strstr(options[i], "-k"))
      g_assert_cmpfloat(em_test_sql_number(log, SLEEP), >, 0.1);
  }
  g_autofree char *wall_text = run_strace("-c -w"), *cpu_text = run_strace("-c");
  g_autoptr(EmRecording) wall = em_test_open_text(wall_text), cpu = em_test_open_text(cpu_text);
  em_assert_rows(wall, "select distinct clock from syscall", "wall\n");
  em_assert_rows(cpu, "select distinct clock from syscall", "cpu\n");
}

static void test_damage(void) {
  em_test_damage(mixed_log, strlen(mixed_log), g_test_quick() ? 40 : 3000);
}

void em_test_add_strace(void) {
  g_test_add_func("/strace/log", test_log);
  g_test_add_func("/strace/children", test_children);
  g_test_add_func("/strace/file-of-a-child", test_file_of_a_child);
  g_test_add_func("/strace/times", test_times);
  g_test_add_func("/strace/summaries", test_summaries);
  g_test_add_func("/strace/library-calls-are-refused", test_library_calls_are_refused);
  g_test_add_func("/strace/against-strace", test_against_strace);
  g_test_add_func("/strace/damage", test_damage);
}
