/* The layouts are those of the tools' manuals and of their published sources. */
#include "reports.h"

#define FORMAT "qnx-report"

static const char hogs[] = "# hogs -msp\n"
                           "      PID           NAME  MSEC PIDS  SYS       MEMORY\n"
                           "   401433     map render  1010  25%  50%  17288k   2%\n"
                           "        1                   10   0%   0%     N/A  N/A\n"
                           "        0         [idle]   990  24%  49%      0k   0%\n"
                           "        1         [idle]  1990  49%  99%      0k   0%\n"
                           "\n"
                           "      PID           NAME  MSEC PIDS  SYS       MEMORY\n"
                           "        1                   10   0%   0%     N/A  N/A\n"
                           "        0         [idle]  2001  50% 100%      0k   0%\n"
                           "        1         [idle]  1800  49%  90%      0k   0%\n"
                           "\n"
                           "      PID           NAME  MSEC PIDS  SYS       MEMORY\n"
                           "   401433     map render  3000  75% 150%     20M   3%\n"
                           "        1                    2   0%   0%     N/A  N/A\n"
                           "        0         [idle]   500  12%  25%      0k   0%\n"
                           "        1         [idle]   500  12%  25%      0k   0%\n";

static const char listings[] =
    "root@board:~# pidin info\n"
    "CPU:AARCH64 Release:7.1.0  FreeMem:900MB/2048MB BootTime:Mar 19 17:35:42 UTC 2023\n"
    "Processes: 3, Threads: 4\n"
    "Processor1: 1091555459 Cortex-A72 1500MHz FPU\n"
    "root@board:~# pidin\n"
    "     pid tid name               prio STATE       Blocked\n"
    "    4103   1 roc/boot/devb-disk  21r RECEIVE     1\n"
    "    4103   2 roc/boot/devb-disk  21f MUTEX       (0x8a0) 4103-01 #1\n"
    "   12301   1 ry-long-name-of-it  10r REPLY       4103\n"
    "   12302     (Zombie)\n"
    "root@board:~# pidin -F \"%a %b %h %J %l\"\n"
    "     pid tid thread name          STATE       cpu\n"
    "    4103   1 1                    RECEIVE       0\n"
    "    4103   2 Cache Flush          MUTEX         1\n"
    "root@board:~# pidin arguments\n"
    "     pid Arguments\n"
    "   12301 /apps/a-very-long-name-of-it -v 3\n"
    "root@board:~# pidin -p 4103 mem\n"
    "     pid tid name               prio STATE            code  data        stack\n"
    "    4103   1 roc/boot/devb-disk  21r RECEIVE           64K 1984K  8192(516K)*\n"
    "            libc.so.3          @ 1000000             536K   12K\n"
    "            /dev/mem           @28000000 (7000f000)        4096\n"
    "root@board:~# pidin -P 12301 libs\n"
    "     pid name\n"
    "   12301 ry-long-name-of-it\n"
    "         0x0000001a2b000000 /lib/libm.so.3\n"
    "root@board:~# pidin -p 12301 fds\n"
    "     pid name\n"
    "   12301 ry-long-name-of-it\n"
    "           0    4103 rw 0 /dev/con1\n"
    "           1    4103 rw 0 /dev/con2\n"
    "root@board:~# ps -f\n"
    "     UID        PID       PPID  C STIME TTY          TIME CMD\n"
    "     100      12301       4103  - Oct 04 ?        01:02:03 /apps/a-very-long-name-of-it -v 3\n"
    "root@board:~# wc -l notes\n"
    "77 notes\n";

#define TOP_ITERATION(idle, share)                                                                           \
  "2 processes; 3 threads;\n"                                                                                \
  "CPU states: 30.0% user, 1.0% kernel\n"                                                                    \
  "CPU  0 Idle: " idle "% \n"                                                                                \
  "CPU  1 Idle: 98.0% \n"                                                                                    \
  "Memory: 0 total, 204M avail, page size 4K\n"                                                              \
  "\n"                                                                                                       \
  "      PID   TID PRI STATE    HH:MM:SS    CPU  COMMAND\n"                                                  \
  "     4103     2  21 Rcv       0:01:05  " share "% io-pkt\n"                                               \
  "     4103     1  10 NSlp      0:00:01   0.50% io-pkt\n"                                                   \
  "        1     1  10 Run       0:00:02   1.00% kernel\n"                                                   \
  "\n"                                                                                                       \
  "             Min        Max       Average \n"                                                             \
  "CPU 0 idle:   40%        60%        50% \n"                                                               \
  "Mem Avail:   204MB      204MB      204MB  \n"                                                             \
  "Processes:     2          2          2    \n"                                                             \
  "Threads:       3          3          3    \n\n"

static const char top[] = "Computing times..." TOP_ITERATION("40.0", "29.50") TOP_ITERATION("60.0", "19.50");

static void test_hogs(void) {
  g_autoptr(EmRecording) recording = open_report(FORMAT, hogs);
  em_assert_rows(recording, PROCESSES, "1|NULL|NULL\n401433|map render|NULL\n");
  em_assert_rows(recording, READINGS("cpu_pct"),
                 "0|2|1|NULL|0.5\n2|2|1|NULL|0.5\n4|2|1|NULL|0.1\n"
                 "0|2|401433|NULL|50\n2|2|401433|NULL|0\n4|2|401433|NULL|150\n");
  em_assert_rows(recording, READINGS("rss_kb"), "0|2|401433|NULL|17288\n4|2|401433|NULL|20480\n");
  em_assert_rows(recording, LOADS, "0|51\n1|1\n0|0\n1|10\n0|75\n1|75\n");
  em_assert_rows(recording, WARNINGS, "");
  assert_table(hogs, "cores", "CPU 0,42,75,58\nCPU 1,28.666666666666668,75,71.33333333333333\n");
  assert_table(hogs, "io", "");
}

/* The header comes once, and a newcomer at the top belongs to the iteration after the blank line. */
static void test_old_hogs(void) {
  g_autoptr(EmRecording) recording = open_report(FORMAT, "# hogs -s 4\n"
                                                         "PID             NAME  MSEC  PIDS SYSTEM\n"
                                                         "7              audio    80    60%     2%\n\n"
                                                         "9              video   200    70%     5%\n"
                                                         "7              audio    40    10%     1%\n");
  em_assert_rows(recording, READINGS("cpu_pct"), "0|4|7|NULL|2\n4|4|7|NULL|1\n4|4|9|NULL|5\n");
  em_assert_rows(recording, WARNINGS, "partial_list\n");
}

static void test_without_header(void) {
  g_autoptr(EmRecording) hog = open_report(FORMAT, "Sat May 18 12:00:00 GMT 2024\n"
                                                   "279539827    a.out  1465   6%  48%  41312k   4%\n"
                                                   "279539827    a.out   300   1%  10%  41312k   4%\n");
  em_assert_rows(hog, "SELECT ts / 1000000000, value FROM metric WHERE name = 'cpu_pct' ORDER BY 1",
                 "1716033603|48\n1716033606|10\n");
  g_autoptr(EmRecording) threads = open_report(FORMAT, "  4103     2  21 Rcv       0:01:05  12.50% io-pkt\n");
  em_assert_rows(threads, READINGS("cpu_pct"), "0|5|4103|NULL|12.5\n0|5|4103|2|12.5\n");
  em_assert_rows(threads, WARNINGS, "assumed_interval\npartial_list\nshare_of_all_cores\n");
}

static void test_listings(void) {
  g_autoptr(EmRecording) recording = open_report(FORMAT, listings);
  em_assert_rows(
      recording, PROCESSES,
      "4103|devb-disk|NULL\n12301|a-very-long-name-of-it|/apps/a-very-long-name-of-it -v 3\n12302|NULL|NULL\n");
  em_assert_rows(recording, READINGS("rss_kb"), "0|1|4103|NULL|2048\n");
  em_assert_rows(recording, WARNINGS, "assumed_interval\n");
  assert_table(listings, "listed-threads",
               "devb-disk,4103,1,RECEIVE,1,21r,,\"cpu 0, stack 8192(516K)*\"\n"
               "Cache Flush,4103,2,MUTEX,(0x8a0) 4103-01 #1 (devb-disk),21f,,cpu 1\n"
               "a-very-long-name-of-it,12301,1,REPLY,4103 (devb-disk),10r,,\n");
  assert_table(
      listings, "listed-processes",
      "a-very-long-name-of-it,12301,4103,100,,,Oct 04,3723000000000,/apps/a-very-long-name-of-it -v 3,"
      "\"more 0 4103 rw 0 /dev/con1; 1 4103 rw 0 /dev/con2, C -, TTY ?\"\n"
      "devb-disk,4103,,,,,,,,\"path roc/boot/devb-disk, code 64K, data 1984K\"\n"
      ",12302,,,Zombie,,,,,\n");
  assert_table(
      listings, "mappings",
      "a-very-long-name-of-it,12301,/lib/libm.so.3,0x0000001a2b000000,\n"
      "devb-disk,4103,libc.so.3,1000000,536K 12K\ndevb-disk,4103,/dev/mem,28000000,(7000f000) 4096\n");
  assert_table(listings, "system",
               "BootTime,Mar 19 17:35:42 UTC 2023\nCPU,AARCH64\nFreeMem,900MB/2048MB\nProcesses,3\n"
               "Processor1,1091555459 Cortex-A72 1500MHz FPU\nRelease,7.1.0\nThreads,4\n");
}

static void test_long_ps(void) {
  g_autoptr(EmRecording) recording = open_report(
      FORMAT,
      "       F S   UID        PID       PPID  C PRI  NI ADDR    SZ WCHAN TTY          TIME CMD\n"
      "00000200 -     0       4099          1  -  10   0    -  148K -     ?        00:00:00 slogger2 -s 2\n"
      "00000200 S   100       8197       4099  -  10   0    -  148K -     ?        00:00:01 pipe\n");
  em_assert_rows(recording, PROCESSES, "4099|slogger2|slogger2 -s 2\n8197|pipe|pipe\n");
}

static void test_times(void) {
#define TIMES(second, first_row, second_row)                                                                 \
  "Sat May 18 12:00:" second " GMT 2024\n"                                                                   \
  "     pid name                   sid  start time   utime  stime cutime cstime\n"                           \
  "      20 bin/decoder              1 May 18 11:00 " first_row "  0.000  0.000\n"                           \
  "      21 bin/veteran              1 Jan 02  2020 " second_row "  0.000  0.000\n"
  g_autoptr(EmRecording) recording = open_report(
      FORMAT, TIMES("00", "24.500  1.000", " 9m10s  0.000") TIMES("02", "25.500  1.500", " 9m11s  0.000")
                  TIMES("22", "35.500  1.500", " 9m16s  0.000"));
  em_assert_rows(recording, READINGS("cpu_pct"), "0|2|20|NULL|75\n2|20|20|NULL|50\n2|20|21|NULL|25\n");
  em_assert_rows(recording, READINGS("system_pct"), "0|2|20|NULL|25\n2|20|20|NULL|0\n2|20|21|NULL|0\n");
  em_assert_rows(recording, WARNINGS, "coarse_times\n");
}

static void test_top(void) {
  g_autoptr(EmRecording) recording = open_report(FORMAT, top);
  em_assert_rows(recording, READINGS("cpu_pct"),
                 "0|5|1|NULL|2\n5|5|1|NULL|2\n0|5|1|1|2\n5|5|1|1|2\n"
                 "0|5|4103|NULL|60\n5|5|4103|NULL|40\n0|5|4103|1|1\n5|5|4103|1|1\n"
                 "0|5|4103|2|59\n5|5|4103|2|39\n");
  em_assert_rows(recording, LOADS, "0|60\n1|2\n0|40\n1|2\n");
  em_assert_rows(recording, WARNINGS, "assumed_interval\n");
  assert_table(
      top, "listed-threads",
      "io-pkt,4103,2,Rcv,,21,65000000000,\nkernel,1,1,Run,,10,2000000000,\nio-pkt,4103,1,NSlp,,10,1000000000,\n");
}

static void test_top_names(void) {
  g_autoptr(EmRecording) recording =
      open_report(FORMAT, "  7  2  21 Rcv  0:01:05  12.50% planner (path search)\n"
                          "  7  1  21 Rcv  0:01:05   2.50% planner (main)\n"
                          "  8  1  21 Rcv  0:01:05   1.50% map render\n"
                          "  8  2  21 Rcv  0:01:05   0.50% map render\n");
  em_assert_rows(recording, PROCESSES, "7|planner|NULL\n8|map render|NULL\n");
  em_assert_rows(recording, "SELECT name FROM thread ORDER BY upid, tid",
                 "planner (main)\nplanner (path search)\nmap render\nmap render\n");
}

/* Its layout is not known, so this only shows that the header decides, and that 100 stays one core. */
static void test_ttop(void) {
  g_autoptr(EmRecording) recording = open_report(FORMAT, "# ./ttop -l 200 -r 2\n"
                                                         "  CPU%      PID  TID  Process     Thread\n"
                                                         " 80.25 36434092    3  planner     path search\n"
                                                         " 40.00 36434092    1  planner     main\n");
  em_assert_rows(recording, READINGS("cpu_pct"),
                 "0|2|36434092|NULL|120.25\n0|2|36434092|1|40\n0|2|36434092|3|80.25\n");
  em_assert_rows(recording, "SELECT name FROM thread ORDER BY tid", "main\npath search\n");
}

static void test_one_log(void) {
  g_autofree char *log = g_strconcat(hogs, listings, "# top\n", top, NULL);
  g_autoptr(EmRecording) recording = open_report(FORMAT, log);
  em_assert_rows(recording, "SELECT count(*), (SELECT max(ts) / 1e9 FROM metric) FROM process", "5|16\n");
  assert_survives_logging(FORMAT, log);
  assert_survives_damage(log);
}

void add_qnx_tests(void) {
  g_test_add_func("/qnx/hogs", test_hogs);
  g_test_add_func("/qnx/old-hogs", test_old_hogs);
  g_test_add_func("/qnx/without-header", test_without_header);
  g_test_add_func("/qnx/listings", test_listings);
  g_test_add_func("/qnx/long-ps", test_long_ps);
  g_test_add_func("/qnx/times", test_times);
  g_test_add_func("/qnx/top", test_top);
  g_test_add_func("/qnx/top-names", test_top_names);
  g_test_add_func("/qnx/ttop", test_ttop);
  g_test_add_func("/qnx/one-log", test_one_log);
}
