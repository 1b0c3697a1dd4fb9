/* The allocations of htrace's native hook, in each way that it writes stacks. */
#include "../queries.h"
#include "support/htrace-file.h"
#include "traces.h"

#define AT(second, fields) "events.1{tv_sec.1:" #second " " fields "}"
#define TABLE(fields) "events.1{" fields "}"
#define PROFILES                                                                                             \
  WITH_PATHS "SELECT event, text, sum(weight) FROM sample JOIN path ON id = stack_id GROUP BY 1, 2"
#define HEAP "SELECT ts / 1000000000, name, value FROM counter ORDER BY 1, 2"

/* Frames 1 and 2 of process 10. */
#define FRAMES                                                                                               \
  TABLE("file_path.8{id.1:1 name.2'/system/lib64/libapp.so' pid.3:10}")                                      \
  TABLE("symbol_name.9{id.1:1 name.2'main' pid.3:10}")                                                       \
  TABLE("symbol_name.9{id.1:2 name.2'_Z4loadv' pid.3:10}")                                                   \
  TABLE("frame_map.13{id.1:1 pid.3:10 frame.2{ip.1:16 symbol_name_id.7:1 file_path_id.8:1}}")                \
  TABLE("frame_map.13{id.1:2 pid.3:10 frame.2{ip.1:32 symbol_name_id.7:2 file_path_id.8:1}}")

static EmRecording *open_events(const char *config, const char *events) {
  g_autoptr(GString) body = g_string_new(NULL), file = g_string_new(NULL);
  em_test_htrace_record(body, "nativehook_config", 0, config);
  em_test_htrace_record(body, "nativehook", 0, events);
  em_test_htrace_section(file, EM_TEST_RECORDS, "", body);
  em_test_damage(file->str, file->len, 10);
  return em_test_htrace_open(body);
}

static void test_own_frames(void) {
  g_autoptr(EmRecording) recording = open_events(
      "pid.1:10",
      AT(1012, "free_event.4{pid.1:10 tid.2:12 addr.3:0x100}") AT(
          1010,
          "alloc_event.3{pid.1:10 tid.2:11 addr.3:0x100 size.4:64 frame_info.5{symbol_name.3'grow'} frame_info.5{symbol_name.3'main'}}")
          AT(1011, "alloc_event.3{pid.1:10 tid.2:11 addr.3:0x200 size.4:8 frame_info.5{symbol_name.3'main'}}")
              AT(1013, "free_event.4{pid.1:10 tid.2:11 addr.3:0x999}") AT(
                  1014,
                  "mmap_event.5{pid.1:10 tid.2:11 addr.3:0x4000 size.5:0x3000 frame_info.6{symbol_name.3'map'}}")
                  AT(1015, "munmap_event.6{pid.1:10 tid.2:11 addr.3:0x4000 size.4:0x1000}")
                      AT(1016, "future.77{pid.1:10}"));
  em_assert_rows(
      recording, HEAP,
      "10|heap.malloc|64\n11|heap.malloc|72\n12|heap.malloc|8\n14|heap.mmap|12288\n15|heap.mmap|8192\n");
  em_assert_rows(
      recording, PROFILES,
      "malloc|main|8\nmalloc|main;grow|64\nmalloc-unfreed|main|8\nmmap|map|12288\nmmap-unfreed|map|8192\n");
  em_assert_rows(recording, WARNINGS, "ignored_event|1\n");
}

/* Tables may follow their use, and each process has its own. */
static void test_stack_ids(void) {
  g_autoptr(EmRecording) recording =
      open_events("clock.23'boot'",
                  AT(7, "alloc_event.3{pid.1:10 tid.2:11 addr.3:1 size.4:5 thread_name_id.6:11 stack_id.7:1}")
                      AT(8, "alloc_event.3{pid.1:20 tid.2:20 addr.3:1 size.4:6 stack_id.7:1}")
                          FRAMES TABLE("thread_name_map.10{id.1:11 name.2'loader' pid.3:10}")
                              TABLE("stack_map.14{id.1:1 frame_map_id.2[2 1] pid.4:10}")
                                  TABLE("frame_map.13{id.1:1 pid.3:20 frame.2{symbol_name.3'other'}}")
                                      TABLE("stack_map.14{id.1:1 frame_map_id.2:1 pid.4:20}"));
  em_assert_rows(recording,
                 WITH_PATHS
                 "SELECT ts / 1000000000, name, text, weight FROM sample JOIN path ON id = stack_id"
                 " JOIN thread USING (utid) WHERE event = 'malloc-unfreed' ORDER BY 1",
                 "7|loader|main;load()|5\n8|NULL|other|6\n");
  em_assert_rows(recording, "SELECT library FROM frame WHERE symbol = 'main'", "/system/lib64/libapp.so\n");
}

/* The library is mapped from its offset 0x1000, which is its address 0x2000. Its one Elf64_Sym is a function
 * of 0x40 bytes at 0x2100. */
static void test_raw_addresses(void) {
  g_autoptr(EmRecording) recording = open_events(
      "offline_symbolization.20:1",
      FRAMES TABLE("maps_info.11{pid.1:10 start.2:0x70000 end.3:0x71000 offset.4:0x1000 file_path_id.5:1}")
          TABLE("symbol_tab.12{file_path_id.1:1 text_exec_vaddr.2:0x2000 text_exec_vaddr_file_offset.3:0x1000"
                " sym_entry_size.4:24 sym_table.5<010000001200010000210000000000004000000000000000>"
                " str_table.6<0067726f7700> pid.7:10}")
              TABLE(
                  "stack_map.14{id.1:1 ip.3[0xffffff0000000002 0x70120 0x70140 0xfffffe0000000001] pid.4:10}")
                  AT(1010, "alloc_event.3{pid.1:10 tid.2:10 addr.3:1 size.4:2 stack_id.7:1}"));
  em_assert_rows(recording, PROFILES, "malloc|main;?;grow|2\nmalloc-unfreed|main;?;grow|2\n");
}

/* The first entry of the stack is the size, 2, and not the frame of that id. */
static void test_statistics(void) {
  g_autoptr(EmRecording) recording = open_events(
      "statistics_interval.22:1",
      FRAMES TABLE("stack_map.14{id.1:1 frame_map_id.2[0xffffff0000000002 1] pid.4:10}") AT(
          1010, "statistics_event.15{pid.1:10 callstack_id.2:1 apply_size.6:100 release_size.7:20}")
          AT(1011, "statistics_event.15{pid.1:10 callstack_id.2:1 apply_size.6:150 release_size.7:140}") AT(
              1012,
              "statistics_event.15{pid.1:10 callstack_id.2:1 type.3:2 apply_size.6:4096 release_size.7:4096}")
              AT(1012, "statistics_event.15{pid.1:10 callstack_id.2:1 type.3:4 apply_size.6:1}"));
  em_assert_rows(recording, HEAP, "10|heap.malloc|80\n11|heap.malloc|10\n");
  em_assert_rows(recording, PROFILES, "malloc|main|150\nmalloc-unfreed|main|10\nmmap|main|4096\n");
  em_assert_rows(recording, WARNINGS, "ignored_event|1\n");
}

static void test_random_heap(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GString) events = g_string_new(NULL), expected = g_string_new(NULL);
  int sizes[32] = {0}, held = 0, allocated = 0;
  for (int second = 1; second <= 300; second++) {
    const int address = g_rand_int_range(random, 0, G_N_ELEMENTS(sizes)),
              size = sizes[address] ? 0 : g_rand_int_range(random, 1, 5000);
    g_string_append_printf(events, "events.1{tv_sec.1:%d %s{pid.1:10 tid.2:10 addr.3:%d", second,
                           size ? "alloc_event.3" : "free_event.4", address);
    g_string_append_printf(events, size ? " size.4:%d}}" : "}}", size);
    held += size - sizes[address];
    allocated += sizes[address] = size;
    g_string_append_printf(expected, "%d|heap.malloc|%d\n", second, held);
  }
  g_autoptr(EmRecording) recording = open_events("clock.23'boot'", events->str);
  em_assert_rows(recording, HEAP, expected->str);
  g_string_printf(expected, "%d\n%d\n", allocated, held);
  em_assert_rows(recording, "SELECT sum(weight) FROM sample GROUP BY event", expected->str);
}

void em_test_add_native_hook(void) {
  g_test_add_func("/native-hook/own-frames", test_own_frames);
  g_test_add_func("/native-hook/stack-ids", test_stack_ids);
  g_test_add_func("/native-hook/raw-addresses", test_raw_addresses);
  g_test_add_func("/native-hook/statistics", test_statistics);
  g_test_add_func("/native-hook/random-heap", test_random_heap);
}
