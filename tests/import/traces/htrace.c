/* htrace's sections, and its plugins but the native hook. */
#include "../queries.h"
#include "analysis/digest.h"
#include "analysis/timeline/cpu-tables.h"
#include "base/units.h"
#include "support/htrace-file.h"
#include "traces.h"

#include <linux/perf_event.h>

#define EVENT(ts, tid, pid, fields)                                                                          \
  "event.2{timestamp.1:" #ts " tgid.2:" #pid " common_fields.50{pid.4:" #tid "} " fields "}"
#define COUNTERS "SELECT ts, counter.name, value, cpu, pid FROM counter LEFT JOIN process USING (upid) "

/* CPU 1 comes first, though it is woken from CPU 0. */
static GString *make_scheduling(void) {
  static const char *const cpus[] = {
      "comm_dict.8{tid.1:11 comm.2'worker'} symbols_detail.5{symbol_addr.1:0xf00 symbol_name.2'io_schedule'}"
      "ftrace_cpu_detail.2{cpu.1:1 " EVENT(
          300, 0, 0,
          "sched_switch_format.2417{prev_comm.1'swapper/1' next_comm.5'worker' next_pid.6:11 next_prio.7:110}")
          EVENT(350, 11, 10, "print_format.1109{buf.2'B|10|H:draw\n'}")
              EVENT(450, 11, 10, "print_format.1109{buf.2'E|10|\n'}") EVENT(
                  500, 11, 10, "sched_switch_format.2417{prev_comm.1'worker' prev_pid.2:11 prev_state.4:2}")
                  EVENT(501, 0, 0,
                        "sched_blocked_reason_format.4002{pid.1:11 caller.2:0xf00 io_wait.3:1}") "}",
      "ftrace_cpu_detail.2{" EVENT(100, 0, 0,
                                   "sched_switch_format.2417{next_comm.5'app' next_pid.6:10 next_prio.7:120}")
          EVENT(200, 10, 10, "sched_waking_format.2422{comm.1'worker' pid.2:11 prio.3:110 target_cpu.5:1}")
              EVENT(210, 10, 10, "cpu_frequency_format.2003{state.1:1800000 cpu_id.2:1}")
                  EVENT(220, 10, 10, "cpu_idle_format.2005{state.1:0xffffffff}")
                      EVENT(230, 10, 10, "rss_stat_format.4004{mm_id.1:7 curr.2:1 member.3:1 size.4:8192}")
                          EVENT(240, 10, 10, "softirq_entry_format.1502{vec.1:1}")
                              EVENT(250, 10, 10, "future.9999{}") "}",
      "ftrace_cpu_detail.2{" EVENT(
          600, 10, 10, "sched_switch_format.2417{prev_comm.1'app' prev_pid.2:10 prev_state.4:256}") "}"};
  GString *body = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(cpus); i++)
    em_test_htrace_record(body, "ftrace-plugin", 0, cpus[i]);
  return body;
}

static void test_ftrace(void) {
  g_autoptr(GString) body = make_scheduling();
  em_test_htrace_record(body, "future-plugin", 0, "anything.1:1");
  g_autoptr(EmRecording) recording = em_test_htrace_open(body);
  em_assert_rows(recording,
                 "SELECT ts, dur, cpu, tid, end_state FROM sched JOIN thread USING (utid) ORDER BY ts",
                 "100|500|0|10|R+\n300|200|1|11|D\n500|-1|1|0|NULL\n600|-1|0|0|NULL\n");
  em_assert_rows(
      recording,
      "SELECT ts, dur, state, waker.tid, io_wait, blocked_function FROM thread_state JOIN thread"
      " USING (utid) LEFT JOIN thread waker ON waker.utid = waker_utid WHERE thread.tid = 11 ORDER BY ts",
      "200|100|R|10|NULL|NULL\n300|200|Running|NULL|NULL|NULL\n500|-1|D|NULL|1|io_schedule\n");
  em_assert_rows(recording,
                 "SELECT tid, thread.name, pid FROM thread JOIN process USING (upid) WHERE tid ORDER BY 1",
                 "10|app|10\n11|worker|10\n");
  em_assert_rows(recording, "SELECT ts, dur, name FROM slice", "350|100|draw\n");
  em_assert_rows(recording, COUNTERS "ORDER BY ts",
                 "210|cpu_frequency|1800000|1|NULL\n220|cpu_idle|-1|0|NULL\n230|mem.rss.anon|8192|NULL|10\n");
  em_assert_rows(recording, WARNINGS, "ignored_event|3\n");
  g_autofree char *message = em_test_sql(recording, "SELECT message FROM warning");
  em_assert_contains(message, "softirq_entry, ftrace #9999, future-plugin");
}

static void test_ftrace_clock_and_losses(void) {
  g_autoptr(GString) body = g_string_new(NULL);
  em_test_htrace_record(
      body, "ftrace-plugin", 0,
      "ftrace_cpu_stats.1{trace_clock.3'mono' per_cpu_stats.2{overrun.3:4}}"
      "ftrace_cpu_detail.2{" EVENT(100, 0, 0, "sched_switch_format.2417{next_pid.6:10}")
          EVENT(150, 10, 10, "cpu_idle_format.2005{}") "}"
                                                       "ftrace_cpu_detail.2{overwrite.3:1 " EVENT(
                                                           900, 12, 12,
                                                           "sched_switch_format.2417{prev_pid.2:12}") "}");
  em_test_htrace_record(body, "ftrace-plugin", 0,
                        "ftrace_cpu_stats.1{status.1:1 per_cpu_stats.2{overrun.3:9 dropped_events.8:2}}");
  g_autoptr(EmRecording) recording = em_test_htrace_open(body);
  em_assert_rows(recording, "SELECT ts, dur FROM sched ORDER BY ts", "1000000100|50\n1000000900|-1\n");
  em_assert_rows(recording, "SELECT ts, dur FROM gap", "1000000150|750\n");
  em_assert_rows(recording, WARNINGS, "lost_events|7\nlost_stretches|1\n");
}

static GString *make_polls(void) {
  static const struct {
    const char *plugin;
    int second;
    const char *data;
  } records[] = {
      {"cpu-plugin_config", 0, "pid.1:10"},
      {"memory-plugin", 1010,
       "meminfo.2{key.1:1 value.2:4000} processesinfo.1{pid.1:10 name.2'app' vm_size_kb.3:900 vm_rss_kb.4:400"
       " vm_swap_kb.8:8}"},
      {"process-plugin", 1010,
       "processesinfo.1{pid.1:10 name.2'com.example.app' ppid.3:1 cpuinfo.5{cpu_time_ms.3:5000}"
       " pssinfo.6{pss_info.1:300} diskinfo.7{rchar.1:9 rbytes.5:1024}}"},
      {"cpu-plugin", 1010,
       "cpu_usage_info.1{system_cpu_time_ms.5:1000 system_boot_time_ms.6:8000 cores.7{system_cpu_time_ms.4:500"
       " system_boot_time_ms.5:4000}} thread_info.2{tid.1:11 thread_name.2'worker' thread_cpu_time_ms.5:100}"},
      {"diskio-plugin", 1010, "rd_sectors_kb.4:100 wr_sectors_kb.5:50"},
      {"memory-plugin", 1011, "processesinfo.1{pid.1:10 vm_size_kb.3:900 vm_rss_kb.4:1000} future.99{}"},
      {"process-plugin", 1012,
       "processesinfo.1{pid.1:10 name.2'com.example.app' cpuinfo.5{cpu_time_ms.3:8000}"
       " diskinfo.7{rbytes.5:5120 wbytes.6:20480}}"},
      {"cpu-plugin", 1012,
       "cpu_usage_info.1{prev_system_cpu_time_ms.2:1000 prev_system_boot_time_ms.3:8000 system_cpu_time_ms.5:4000"
       " system_boot_time_ms.6:12000 cores.7{prev_system_cpu_time_ms.2:500 prev_system_boot_time_ms.3:4000"
       " system_cpu_time_ms.4:1500 system_boot_time_ms.5:6000 frequency.6{cur_frequency_khz.3:1800}}}"
       " thread_info.2{tid.1:11 thread_name.2'worker' thread_cpu_time_ms.5:600}"},
      {"diskio-plugin", 1012,
       "prev_rd_sectors_kb.1:100 prev_wr_sectors_kb.2:50 rd_sectors_kb.4:160 wr_sectors_kb.5:250"}};
  GString *body = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(records); i++)
    em_test_htrace_record(body, records[i].plugin, records[i].second, records[i].data);
  return body;
}

static void test_polls(void) {
  g_autoptr(GString) body = make_polls();
  g_autoptr(EmRecording) recording = em_test_htrace_open(body);
  em_assert_rows(recording, "SELECT DISTINCT ts, dur FROM metric", "12000000000|2000000000\n");
  em_assert_rows(recording,
                 "SELECT tid, metric.name, value FROM metric LEFT JOIN thread USING (utid) ORDER BY 1, 2",
                 "NULL|cpu_pct|150\nNULL|mem_pct|25\nNULL|read_kb_s|2\nNULL|rss_kb|1000\nNULL|vsz_kb|900\n"
                 "NULL|write_kb_s|10\n11|cpu_pct|25\n");
  em_assert_rows(
      recording,
      "SELECT child.name, parent.pid FROM process child JOIN process parent ON parent.upid = child.parent_upid",
      "com.example.app|1\n");
  em_assert_rows(recording, "SELECT pid FROM thread JOIN process USING (upid) WHERE thread.name = 'worker'",
                 "10\n");
  em_assert_rows(recording, COUNTERS "WHERE counter.name NOT IN ('mem.virt', 'mem.rss') ORDER BY 2, 1, 4",
                 "10000000000|MemTotal|4096000|NULL|NULL\n"
                 "12000000000|cpu_frequency|1800000|0|NULL\n"
                 "10000000000|cpu_load_pct|75|NULL|NULL\n10000000000|cpu_load_pct|50|0|NULL\n"
                 "10000000000|disk_read_kb_s|30|NULL|NULL\n10000000000|disk_write_kb_s|100|NULL|NULL\n"
                 "10000000000|mem.smaps.pss|307200|NULL|10\n"
                 "10000000000|mem.swap|8192|NULL|10\n11000000000|mem.swap|0|NULL|10\n"
                 "10000000000|recorded_cpu_pct|150|NULL|NULL\n");
  em_assert_rows(recording, WARNINGS, "ignored_event|1\n");

  g_autoptr(EmDigest) digest = em_digest_new(recording);
  g_assert_true(em_digest_offers(digest, em_table_spec_find("cpu")));
  g_assert_true(em_digest_offers(digest, em_table_spec_find("io")));
  g_assert_false(em_digest_offers(digest, em_table_spec_find("switches")));
  g_assert_false(em_digest_offers(digest, em_table_spec_find("gpu")));

  g_autoptr(EmSelection) all = em_selection_new();
  g_autoptr(EmTable) counters = em_table_build(&em_table_counters, recording, all);
  guint of_a_cpu = 0;
  for (guint32 row = 0; row < counters->links->len; row++) {
    if (em_table_cell(counters, row, counters->spec->column_count - 1).number != 0)
      continue;
    g_assert_cmpfloat(em_table_cell(counters, row, 1).number, ==, 50);
    of_a_cpu++;
  }
  g_assert_cmpuint(of_a_cpu, ==, 1);
}

static void test_ffrt(void) {
  g_autoptr(GString) body = g_string_new(NULL);
  em_test_htrace_record(body, "ffrt-profiler", 0,
                        "ffrt_event.1{tv_sec.1:2 pid.4:10 tid.5:11 process_name.6'app' thread_name.7'pool'"
                        " trace.8{trace_type.2'B' label.3'task'}}"
                        "ffrt_event.1{tv_sec.1:2 tv_nsec.2:70 pid.4:10 tid.5:11 trace.8{trace_type.2'E'}}"
                        "ffrt_event.1{tv_sec.1:3 pid.4:10 tid.5:11 raw.9{type.1:1}}");
  g_autoptr(EmRecording) recording = em_test_htrace_open(body);
  em_assert_rows(recording,
                 "SELECT ts, dur, slice.name, thread.name, process.name FROM slice JOIN thread USING (utid)"
                 " JOIN process ON process.upid = thread.upid",
                 "2000000000|70|task|pool|app\n");
  em_assert_rows(recording, WARNINGS, "ignored_event|1\n");
}

/* perf.data in pipe mode, with one sample of thread 11 at 3 s of the monotonic clock. */
static GString *make_profile(gboolean names_clock) {
  const struct __attribute__((packed)) {
    char signature[8];
    guint64 size;
    struct perf_event_header attributes_header;
    struct perf_event_attr attributes;
    struct perf_event_header sample_header;
    guint64 address;
    guint32 pid, tid;
    guint64 time, period;
  } profile = {"PERFILE2",
               16,
               {64, 0, sizeof profile.attributes_header + sizeof profile.attributes},
               {.type = PERF_TYPE_SOFTWARE,
                .size = sizeof profile.attributes,
                .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
                .use_clockid = names_clock,
                .clockid = names_clock ? CLOCK_MONOTONIC : 0},
               {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 40},
               0x1000,
               10,
               11,
               3 * EM_SECOND,
               250};
  return g_string_new_len((const char *)&profile, sizeof profile);
}

static void test_hiperf(void) {
  for (gboolean names_clock = FALSE; names_clock <= TRUE; names_clock++) {
    g_autoptr(GString) file = g_string_new(NULL), body = make_scheduling(),
                       profile = make_profile(names_clock);
    em_test_htrace_section(file, EM_TEST_HIPERF, "hiperf-plugin", profile);
    em_test_htrace_section(file, EM_TEST_RECORDS, "", body);
    g_autoptr(EmRecording) recording = em_test_open_bytes(file->str, file->len);
    em_assert_rows(recording, "SELECT ts, event, weight, name FROM sample JOIN thread USING (utid)",
                   "4000000000|cpu-clock|250|worker\n");
    em_assert_rows(recording, "SELECT count(*) FROM sched", "4\n");
    em_assert_rows(recording, "SELECT count(*) FROM warning WHERE kind = 'sample_clock'",
                   names_clock ? "0\n" : "1\n");
  }
}

/* Every whole record before the cut counts, and nothing else. */
static void test_cut_anywhere(void) {
  g_autoptr(GString) file = g_string_new(NULL), body = g_string_new(NULL);
  for (int second = 1010; second < 1013; second++)
    em_test_htrace_record(body, "memory-plugin", second, "meminfo.2{key.1:2 value.2:1}");
  em_test_htrace_section(file, EM_TEST_RECORDS, "", body);
  for (gsize size = 8; size <= file->len; size += size < 1008 ? 200 : 1) {
    g_autoptr(EmRecording) recording = em_test_open_bytes(file->str, size);
    g_assert_cmpfloat(em_test_sql_number(recording, "SELECT count(*) FROM counter"), ==,
                      (int)((MAX(size, 1024) - 1024) / (body->len / 3)));
    em_assert_rows(recording, "SELECT kind FROM warning WHERE kind != 'no_rows'",
                   size < file->len ? "cut_off\n" : "");
  }
}

/* The header is as it was at the start, and zeros fill the room that was made for more. */
static void test_killed_writer(void) {
  g_autoptr(GString) file = g_string_new(NULL), none = g_string_new(NULL), body = make_scheduling();
  static const char zeros[4096];
  em_test_htrace_section(file, EM_TEST_RECORDS, "", none);
  g_string_append_len(g_string_append_len(file, body->str, (gssize)body->len), zeros, sizeof zeros);
  g_autoptr(EmRecording) recording = em_test_open_bytes(file->str, file->len);
  em_assert_rows(recording, "SELECT count(*) FROM sched", "4\n");
  em_assert_rows(recording, WARNINGS, "cut_off|1\nignored_event|2\n");
}

static void test_damage(void) {
  g_autoptr(GString) file = g_string_new(NULL), body = make_scheduling(), polls = make_polls();
  em_test_htrace_section(file, EM_TEST_RECORDS, "",
                         g_string_append_len(body, polls->str, (gssize)polls->len));
  em_test_damage(file->str, file->len, 40);
}

void em_test_add_htrace(void) {
  g_test_add_func("/htrace/ftrace", test_ftrace);
  g_test_add_func("/htrace/ftrace-clock-and-losses", test_ftrace_clock_and_losses);
  g_test_add_func("/htrace/polls", test_polls);
  g_test_add_func("/htrace/ffrt", test_ffrt);
  g_test_add_func("/htrace/hiperf", test_hiperf);
  g_test_add_func("/htrace/cut-anywhere", test_cut_anywhere);
  g_test_add_func("/htrace/killed-writer", test_killed_writer);
  g_test_add_func("/htrace/damage", test_damage);
}
