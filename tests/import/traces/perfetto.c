/* Perfetto's packets, but for track events. */
#include "../queries.h"
#include "import/import.h"
#include "support/proto-text.h"
#include "traces.h"

#include <gio/gio.h>
#include <zstd.h>

#define PACKET(fields) "packet.1{trusted_packet_sequence_id.10:1 " fields "}"
#define AT(ts, fields) PACKET("timestamp.8:" #ts " " fields)
#define RUNS "SELECT ts, dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid) ORDER BY ts"
#define STATES                                                                                               \
  "SELECT ts, dur, thread.tid, state, waker.tid FROM thread_state JOIN thread USING (utid)"                  \
  " LEFT JOIN thread waker ON waker.utid = waker_utid ORDER BY 1, 3"
#define COUNTERS                                                                                             \
  "SELECT counter.name, ts, value, cpu, pid FROM counter LEFT JOIN process USING (upid) ORDER BY 1, 2"

static void test_compact_scheduling(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      PACKET("ftrace_events.1{cpu.1:2 compact_sched.4{intern_table.5'app' intern_table.5'worker'"
             " switch_timestamp.1[100 200] switch_prev_state.2[0 2] switch_next_pid.3[10 11]"
             " switch_next_prio.4[120 110] switch_next_comm_index.6[0 1] waking_timestamp.7[250]"
             " waking_pid.8[11] waking_target_cpu.9[2] waking_prio.10[110] waking_comm_index.11[1]}}")
          PACKET(
              "ftrace_events.1{cpu.1:2 compact_sched.4{intern_table.5'swapper/2' switch_timestamp.1[700]"
              " switch_prev_state.2[1] switch_next_pid.3[0] switch_next_prio.4[120] switch_next_comm_index.6[0]}}")
              AT(800,
                 "process_tree.2{processes.1{pid.1:10 ppid.2:1 cmdline.3'/bin/app' cmdline.3'-v'} threads.2{tid.1:11 tgid.3:10}}"));
  em_assert_rows(recording, RUNS, "100|200|2|10|D|120\n300|400|2|11|S|110\n700|-1|2|0|NULL|120\n");
  em_assert_rows(
      recording, STATES,
      "100|200|10|Running|NULL\n250|50|11|R|10\n300|-1|10|D|NULL\n300|400|11|Running|NULL\n700|-1|11|S|NULL\n");
  em_assert_rows(
      recording,
      "SELECT tid, thread.name, process.name, process.cmdline, parent.pid FROM thread JOIN process USING"
      " (upid) JOIN process parent ON parent.upid = process.parent_upid ORDER BY 1",
      "10|app|/bin/app|/bin/app -v|1\n11|worker|/bin/app|/bin/app -v|1\n");
  em_assert_rows(recording, WARNINGS, "");
}

/* One random schedule gives the same rows as whole events and as columns, in bundles out of time order. */
static void test_compact_like_plain(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(GString) plain = g_string_new(NULL), compact = g_string_new(NULL), expected = g_string_new(NULL);
  for (int cpu = 3; cpu >= 0; cpu--) {
    int ts = 0, tid = 0;
    for (int i = 0; i < 50; i++) {
      const int next = tid ? 0 : 100 * (cpu + 1) + g_rand_int_range(random, 0, 5),
                step = g_rand_int_range(random, 1, 1000), state = g_rand_int_range(random, 0, 3);
      if (tid)
        g_string_append_printf(expected, "%d|%d|%d|%c\n", ts, step, tid, "RSD"[state]);
      ts += step;
      em_test_proto(
          plain,
          PACKET("ftrace_events.1{cpu.1:%d event.2{timestamp.1:%d pid.2:%d sched_switch.4{prev_pid.2:%d"
                 " prev_state.4:%d next_comm.5't' next_pid.6:%d}}}"),
          cpu, ts, tid, tid, state, next);
      em_test_proto(
          compact,
          PACKET(
              "ftrace_events.1{cpu.1:%d compact_sched.4{intern_table.5't' switch_timestamp.1[%d]"
              " switch_prev_state.2[%d] switch_next_pid.3[%d] switch_next_prio.4[0] switch_next_comm_index.6[0]}}"),
          cpu, ts, state, next);
      tid = next;
    }
  }
  const GString *files[] = {plain, compact};
  for (guint i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autoptr(EmRecording) recording = em_test_open_bytes(files[i]->str, files[i]->len);
    em_assert_rows(
        recording,
        "SELECT ts, dur, tid, end_state FROM sched JOIN thread USING (utid) WHERE tid ORDER BY cpu DESC, ts",
        expected->str);
  }
}

static void test_kernel_events(void) {
  g_autoptr(EmRecording) recording =
      em_test_proto_open(PACKET("system_info.45{utsname.1{release.3'4.9.112'}}") PACKET(
          "interned_data.12{kernel_symbols.26{iid.1:1 str.2'vfs_read'}} ftrace_events.1{"
          "event.2{timestamp.1:10 sched_switch.4{next_pid.6:10 next_prio.7:120}}"
          "event.2{timestamp.1:11 pid.2:10 print.3{buf.2'B|10|call\n'}}"
          "event.2{timestamp.1:12 pid.2:10 task_newtask.235{pid.1:12 comm.2'child' clone_flags.3:0x10000}}"
          "event.2{timestamp.1:13 pid.2:10 task_rename.236{pid.1:12 newcomm.3'renamed'}}"
          "event.2{timestamp.1:14 pid.2:10 funcgraph_entry.437{func.2:1}}"
          "event.2{timestamp.1:16 pid.2:10 funcgraph_exit.438{func.3:1}}"
          "event.2{timestamp.1:20 pid.2:10 print.3{buf.2'E|10\n'}}"
          "event.2{timestamp.1:21 pid.2:10 cpu_frequency.11{state.1:900000 cpu_id.2:3}}"
          "event.2{timestamp.1:22 pid.2:10 gpu_frequency.332{state.2:400000}}"
          "event.2{timestamp.1:23 pid.2:10 gpu_mem_total.340{pid.2:10 size.3:4096}}"
          "event.2{timestamp.1:24 pid.2:10 rss_stat.313{member.1:0 size.2:8192 curr.3:1 mm_id.4:5}}"
          "event.2{timestamp.1:30 pid.2:10 sched_switch.4{prev_pid.2:10 prev_state.4:0x402 next_prio.7:120}}}"));
  em_assert_rows(recording, RUNS, "10|20|0|10|I|120\n30|-1|0|0|NULL|120\n");
  em_assert_rows(recording, "SELECT ts, dur, name, category FROM slice ORDER BY ts",
                 "11|9|call|marker\n14|2|vfs_read|function\n");
  em_assert_rows(recording, "SELECT thread.name, pid FROM thread JOIN process USING (upid) WHERE tid = 12",
                 "renamed|10\n");
  em_assert_rows(recording, COUNTERS,
                 "GPU Memory|23|4096|NULL|10\ncpu_frequency|21|900000|3|NULL\ngpufreq|22|400000|NULL|NULL\n"
                 "mem.rss.file|24|8192|NULL|10\n");
}

static void test_lost_events(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      PACKET("ftrace_events.1{event.2{timestamp.1:10 sched_switch.4{next_pid.6:10}}"
             " event.2{timestamp.1:15 pid.2:10 cpu_idle.13{}}}")
          PACKET(
              "ftrace_events.1{lost_events.3:1 event.2{timestamp.1:90 pid.2:11 sched_switch.4{prev_pid.2:11}}}")
              PACKET("ftrace_stats.34{phase.1:2 cpu_stats.2{overrun.3:6}}"));
  em_assert_rows(recording, "SELECT ts, dur FROM sched ORDER BY ts", "10|5\n90|-1\n");
  em_assert_rows(recording, "SELECT ts, dur FROM gap", "15|75\n");
  em_assert_rows(recording, WARNINGS, "lost_events|6\nlost_stretches|1\n");
}

static void test_system_counters(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      AT(100, "sys_stats.7{meminfo.1{key.1:2 value.2:3} vmstat.2{key.1:1 value.2:77} cpufreq_khz.11:0"
              " cpufreq_khz.11:600000 cpu_stat.3{cpu_id.1:1 user_ns.2:10 idle_ns.5:10}}")
          AT(200,
             "sys_stats.7{cpu_stat.3{cpu_id.1:1 user_ns.2:30 system_mode_ns.4:20 idle_ns.5:60 io_wait_ns.6:10}}")
              AT(300, "gpu_mem_total_event.71{gpu_id.1:1 size.3:512}") AT(
                  400,
                  "gpu_counter_event.52{counter_descriptor.1{specs.1{counter_id.1:4 name.2'Busy'}} counters.2{counter_id.1:4 int_value.2:0}}")
                  AT(500, "gpu_counter_event.52{counters.2{counter_id.1:4 double_value.3~37.5}}"));
  em_assert_rows(
      recording, COUNTERS,
      "Busy|400|37.5|NULL|NULL\nGPU Memory (GPU 1)|300|512|NULL|NULL\nMemFree|100|3072|NULL|NULL\n"
      "cpu_frequency|100|600000|1|NULL\ncpu_load_pct|100|40|1|NULL\nnr_free_pages|100|77|NULL|NULL\n");
}

/* The second poll leaves the process out, since nothing has changed. */
static void test_process_counters(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      AT(1000,
         "process_stats.9{processes.1{pid.1:10 vm_rss_kb.3:4 oom_score_adj.10:-900 runtime_user_mode.21:100 runtime_kernel_mode.22:50}}")
          AT(2000, "process_stats.9{}")
              AT(3000, "process_stats.9{processes.1{pid.1:10 vm_rss_kb.3:6 runtime_user_mode.21:600}}"));
  em_assert_rows(recording,
                 "SELECT ts, dur, name, value FROM metric WHERE name IN ('cpu_pct', 'rss_kb') ORDER BY 1, 3",
                 "2000|1000|cpu_pct|0\n2000|1000|rss_kb|4\n3000|1000|cpu_pct|50\n3000|1000|rss_kb|6\n");
  em_assert_rows(recording, "SELECT ts, name, value FROM counter WHERE upid ORDER BY 1, 2",
                 "1000|mem.rss|4096\n1000|oom_score_adj|-900\n3000|mem.rss|6144\n");
}

static void test_samples(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      PACKET("clock_snapshot.6{clocks.1{clock_id.1:6 timestamp.2:5000} clocks.1{clock_id.1:5 timestamp.2:1000}}") PACKET(
          "sequence_flags.13:1 trace_packet_defaults.59{timestamp_clock_id.58:5 perf_sample_defaults.12{timebase.1{frequency.2:100 counter.4:1}}}")
          AT(1100,
             "interned_data.12{callstacks.7{iid.1:1 frame_ids.2:1 frame_ids.2:2}"
             " frames.6{iid.1:1 function_name_id.2:1 mapping_id.3:1 rel_pc.4:0x10} frames.6{iid.1:2 mapping_id.3:1 rel_pc.4:0x1020}"
             " mappings.19{iid.1:1 build_id.2:1 load_bias.6:0x1000 path_string_ids.7:1 path_string_ids.7:2} build_ids.16{iid.1:1 str.2<abcd>}"
             " mapping_paths.17{iid.1:1 str.2'vendor'} mapping_paths.17{iid.1:2 str.2'libapp.so'} function_names.5{iid.1:1 str.2'_Z3runv'}}"
             " perf_sample.66{cpu.1:1 pid.2:10 tid.3:11 callstack_iid.4:1}")
              AT(1200, "perf_sample.66{cpu.1:0 pid.2:10 tid.3:10 sample_skipped_reason.18:2}")
                  AT(1300, "perf_sample.66{cpu.1:0 kernel_records_lost.17:3}") PACKET(
                      "module_symbols.61{path.1'/vendor/libapp.so' build_id.2<abcd> address_symbols.3{address.1:0x1020 lines.2{function_name.1'leaf'}}}"));
  em_assert_rows(recording,
                 WITH_PATHS "SELECT ts, cpu, tid, event, weight, text FROM sample JOIN thread USING (utid)"
                            " LEFT JOIN path ON id = stack_id ORDER BY ts",
                 "5100|1|11|cpu-clock|10000000|run();leaf\n5200|0|10|cpu-clock|10000000|NULL\n");
  em_assert_rows(recording, "SELECT DISTINCT library FROM frame", "/vendor/libapp.so\n");
  em_assert_rows(recording, WARNINGS, "lost_events|3\nnot_unwound_on_device|1\n");
}

#define READING AT(100, "sys_stats.7{meminfo.1{key.1:2 value.2:3}}")

/* Each unpacks to more than one step of the decoder. */
static void test_compressed_packets(void) {
  g_autoptr(GString) packets = g_string_new(NULL), file = g_string_new(NULL);
  g_autofree char *filler = g_strnfill(300000, 'x'), *packed = g_malloc(65536);
  em_test_proto(packets, PACKET("synchronization_marker.36'%s'") READING, filler);
  g_autoptr(GConverter) zlib = G_CONVERTER(g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB, -1));
  gsize taken = 0, size = 0;
  g_converter_convert(zlib, packets->str, packets->len, packed, 65536, G_CONVERTER_INPUT_AT_END, &taken,
                      &size, NULL);
  for (int i = 0; i < 3; i++) {
    g_autoptr(GString) packet = g_string_new(NULL);
    size = i == 0 ? size : ZSTD_compress(packed, 65536, packets->str, packets->len, 1) / i;
    em_test_proto_bytes(packet, i == 0 ? 50 : 133, packed, size);
    em_test_proto_bytes(file, 1, packet->str, packet->len);
  }
  g_autoptr(EmRecording) recording = em_test_open_bytes(file->str, file->len);
  em_assert_rows(recording, "SELECT count(*) FROM counter", "2\n");
  em_assert_rows(recording, WARNINGS, "bad_record|1\n");
}

static void test_unknown_kinds(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      PACKET("trace_config.33{duration_ms.3:1}") AT(1, "android_log.39{}") AT(2, "future.999{}")
          PACKET("ftrace_events.1{event.2{timestamp.1:3 future.9999{}}}")
              PACKET("chrome_events.5{metadata.2{} legacy_ftrace_output.4'text'}")
                  AT(4, "timestamp_clock_id.58:3 sys_stats.7{meminfo.1{key.1:2 value.2:1}}") READING);
  em_assert_rows(recording, COUNTERS, "MemFree|100|3072|NULL|NULL\n");
  em_assert_rows(recording, WARNINGS, "ignored_event|4\nunrelated_clock|1\n");
  g_autofree char *message = em_test_sql(recording, "SELECT message FROM warning");
  em_assert_contains(message, "Android log, packet #999, ftrace #9999, chrome_events #4");
}

/* The format has no signature, so it takes one whole packet to know it. */
static void test_cut_anywhere(void) {
  g_autoptr(GString) file = em_test_proto(g_string_new(NULL), READING READING READING);
  const gsize packet = file->len / 3;
  for (gsize size = 1; size <= file->len; size++) {
    g_autofree char *name = g_strdup_printf("cut-%zu", size),
                    *path = em_test_write(name, file->str, (gssize)size);
    g_autoptr(EmRecording) recording = em_open(path, NULL, NULL);
    g_assert_cmpint(recording != NULL, ==, size >= packet);
    if (!recording)
      continue;
    g_assert_cmpfloat(em_test_sql_number(recording, "SELECT count(*) FROM counter"), ==,
                      (int)(size / packet));
    em_assert_rows(recording, WARNINGS, size % packet ? "cut_off|1\n" : "");
  }
}

void em_test_add_perfetto(void) {
  g_test_add_func("/perfetto/compact-scheduling", test_compact_scheduling);
  g_test_add_func("/perfetto/compact-like-plain", test_compact_like_plain);
  g_test_add_func("/perfetto/kernel-events", test_kernel_events);
  g_test_add_func("/perfetto/lost-events", test_lost_events);
  g_test_add_func("/perfetto/system-counters", test_system_counters);
  g_test_add_func("/perfetto/process-counters", test_process_counters);
  g_test_add_func("/perfetto/samples", test_samples);
  g_test_add_func("/perfetto/compressed-packets", test_compressed_packets);
  g_test_add_func("/perfetto/unknown-kinds", test_unknown_kinds);
  g_test_add_func("/perfetto/cut-anywhere", test_cut_anywhere);
}
