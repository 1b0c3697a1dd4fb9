/* From the agent's frames to the table: names, lives, selections, lower bounds and bad frames. */
#include "agent/protocol-syscalls.h"
#include "analysis/syscall-table.h"
#include "import/agent-decoder.h"
#include "import/syscall-names.h"
#include "support/support.h"

#define FEED(decoder, type, ...)                                                                             \
  feed(decoder, type, (const guint64[]){__VA_ARGS__},                                                        \
       sizeof((const guint64[]){__VA_ARGS__}) / sizeof(guint64))

enum { NEW = EM_SYSCALL_THREAD_IS_NEW, ENDED = EM_SYSCALL_THREAD_HAS_ENDED };

/* A last number of 0 is an empty text. */
static gboolean feed(EmAgentDecoder *decoder, guint32 type, const guint64 *numbers, guint count) {
  guint8 bytes[8 * EM_VARINT_MAX], *end = bytes;
  for (guint i = 0; i < count; i++)
    end = em_put_varint(end, numbers[i]);
  EmCursor payload = em_cursor(bytes, end - bytes);
  return decoder->read(decoder, type, &payload);
}

static EmRecording *decode(void (*write)(EmAgentDecoder *decoder)) {
  g_autofree char *path = em_test_path("calls.emberline");
  g_autoptr(EmIngest) ingest = em_ingest_new(path, EM_WRITE_ONCE, NULL);
  EmAgentDecoder *decoder = em_agent_syscalls_new(ingest, &(EmAgentStreamSetup){0});
  em_ingest_note_time(ingest, 1000);
  em_ingest_note_time(ingest, 9000);
  write(decoder);
  decoder->free(decoder);
  g_assert_true(em_ingest_finish(ingest, NULL));
  return em_test_open(path);
}

static void write_reused_pid(EmAgentDecoder *decoder) {
  for (guint64 life = 1; life <= 4; life++) {
    FEED(decoder, EM_AGENT_SYSCALL_REPORT, life * 1000, 0);
    FEED(decoder, EM_AGENT_SYSCALL_THREAD, 50, 50, 0, life % 2 ? NEW : NEW | ENDED, 0);
    FEED(decoder, EM_AGENT_SYSCALL_COUNT, EM_ABI_ARM64, 63, life, 0, 10);
  }
  FEED(decoder, EM_AGENT_SYSCALL_COUNT, 99, 7, 1, 1, 10);
}

static void test_reused_pid(void) {
  g_autoptr(EmRecording) recording = decode(write_reused_pid);
  em_assert_rows(recording, "SELECT upid, utid, name, calls, exact FROM syscall ORDER BY 1, 3",
                 "1|1|read|1|1\n2|2|read|2|1\n3|3|read|3|1\n4|4|read|4|1\n4|4|syscall_7|1|1\n");
}

static void write_nonsense(EmAgentDecoder *decoder) {
  static const guint64 values[] = {0, 0, 1, 2, 3, 5000, EM_AGENT_PID_MAX, EM_TIME_MAX - 1, G_MAXUINT64};
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_assert_false(FEED(decoder, EM_AGENT_SYSCALL_COUNT, EM_ABI_ARM, 3, 1, 0, 10));
  for (guint round = 0; round < 20000; round++) {
    guint64 numbers[6];
    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++)
      numbers[i] = values[g_rand_int(random) % G_N_ELEMENTS(values)];
    feed(decoder, EM_AGENT_SYSCALL_FRAMES + g_rand_int(random) % 5, numbers, g_rand_int(random) % 7);
  }
}

static void test_nonsense(void) {
  g_autoptr(EmRecording) recording = decode(write_nonsense);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmTable) table = em_table_build(&em_table_syscalls, recording, selection);
  g_assert_true(table->is_lower_bound);
  em_assert_rows(recording,
                 "SELECT count(*) > 10, min(calls >= errors AND errors >= 0 AND seconds >= 0) FROM syscall",
                 "1|1\n");
  g_assert_true(em_recording_check(recording, NULL));
}

/* The expected rows follow from the formulas in tests/fixtures/make-recording.c. */
static void test_report(void) {
  g_autofree char *path = em_test_fixture("format-2.emberline");
  g_auto(EmTestRun) csv = em_test_run("report", path, "--table", "syscalls", "--threads", "--csv");
  g_assert_cmpstr(csv.out, ==,
                  "syscall,time_pct,seconds,usecs_per_call,calls,errors,name,pid,tid,clock,counts\n"
                  "read,75,0.003,10,300,50,oven,100,,wall,lower bound\n"
                  "read,50,0.002,10,200,50,fan,100,101,wall,lower bound\n"
                  "read,25,0.001,10,100,0,oven,100,100,wall,lower bound\n"
                  "write,25,0.001,20,50,0,oven,100,,wall,lower bound\n"
                  "write,25,0.001,20,50,0,fan,100,101,wall,lower bound\n");
  g_auto(EmTestRun) text = em_test_run("report", path, "--table", "syscalls");
  em_assert_contains(text.out, "0.003000       10.00  ≥ 300    ≥ 50");
  em_assert_contains(text.out, "Counted with tracepoints");
  em_assert_contains(text.out, "Calls were lost.");
}

static double count_reads(EmRecording *recording, const EmSelection *selection) {
  enum { CALLS_COLUMN = 4 };
  g_autoptr(EmTable) table = em_table_build(&em_table_syscalls, recording, selection);
  g_assert_cmpstr(em_table_cell(table, 0, 0).text, ==, "read");
  return em_table_cell(table, 0, CALLS_COLUMN).number;
}

/* Each interval of 100,000 ns has 2 reads of one thread and 4 of another. */
static void test_selection(void) {
  static const gint64 cases[][3] = {
      {0, 1000000, 60}, {90000, 310000, 12}, {40000, 360000, 24}, {110000, 110010, 6}};
  g_autofree char *path = em_test_fixture("format-2.emberline");
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_autoptr(EmSelection) selection = em_selection_new();
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    selection->range = (EmRange){cases[i][0], cases[i][1]};
    g_assert_cmpfloat(count_reads(recording, selection), ==, cases[i][2]);
  }
  em_selection_add(selection, (EmPick){EM_PICK_THREAD, 2});
  g_assert_cmpfloat(count_reads(recording, selection), ==, 4);
}

/* The compiler checks each name against the kernel's headers. Those may be older than the list. */
static void test_names(gconstpointer data) {
  static const char *const sources[EM_N_ABIS][2] = {[EM_ABI_X86_64] = {"x86_64-linux-gnu-gcc", "unistd_64"},
                                                    [EM_ABI_I386] = {"x86_64-linux-gnu-gcc", "unistd_32"},
                                                    [EM_ABI_ARM64] = {"aarch64-linux-gnu-gcc", "unistd"},
                                                    [EM_ABI_ARM] = {"arm-linux-gnueabihf-gcc", "unistd"}};
  const EmSyscallAbi abi = GPOINTER_TO_INT(data);
  g_autofree char *compiler = g_find_program_in_path(sources[abi][0]);
  if (!compiler) {
    g_test_skip_printf("%s is missing", sources[abi][0]);
    return;
  }
  g_autoptr(GString) code = g_string_new(NULL);
  g_string_printf(code, "#include <asm/%s.h>\nenum { FOUND = 0\n", sources[abi][1]);
  for (guint32 number = 0; number < 500; number++) {
    g_autofree char *name = em_syscall_name(abi, number);
    g_string_append_printf(code, "#ifdef __NR_%s\n+ (__NR_%s == %u ? 1 : -1000)\n#endif\n", name, name,
                           number);
  }
  g_string_append(code, "};\n_Static_assert(FOUND > 290, \"\");\n");
  g_autofree char *path = em_test_write("names.c", code->str, -1);
  g_auto(EmTestRun) run = em_test_spawn(NULL, (const char *[]){compiler, "-fsyntax-only", path, NULL});
  g_assert_cmpstr(run.err, ==, "");
  g_assert_cmpint(run.status, ==, 0);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/syscalls/reused-pid", test_reused_pid);
  g_test_add_func("/syscalls/nonsense", test_nonsense);
  g_test_add_func("/syscalls/report", test_report);
  g_test_add_func("/syscalls/selection", test_selection);
  for (EmSyscallAbi abi = EM_ABI_X86_64; abi < EM_N_ABIS; abi++)
    g_test_add_data_func(em_label("/syscalls/names/%d", abi).text, GINT_TO_POINTER(abi), test_names);
  return g_test_run();
}
