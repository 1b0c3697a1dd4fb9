/* Real machine code of each processor, run by qemu where need be. The callers are known from workload.c. */
#include "import/queries.h"
#include "support/support.h"

#define ARM64 "aarch64-linux-gnu", "qemu-aarch64"
#define ARM "arm-linux-gnueabihf", "qemu-arm"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CUTS "SELECT kind, count FROM warning WHERE kind GLOB 'truncated*'"

typedef struct {
  const char *name, *flags, *triplet, *emulator;
} Build;

static const Build builds[] = {
    {"eh-frame", ""},
    {"debug-frame", "-g -gz -fno-asynchronous-unwind-tables"},
    {"arm64", "", ARM64},
    {"arm64-signed", "-mbranch-protection=pac-ret+leaf", ARM64},
    {"thumb-exidx", "-mthumb -funwind-tables", ARM},
    {"arm-extab", "-marm -fexceptions -funwind-tables", ARM},
    {"thumb-debug-frame", "-mthumb -g", ARM},
};

/* NULL, and the test is skipped, without the tools. */
static char *compile(const Build *build) {
  g_autofree char *compiler = build->triplet ? g_strconcat(build->triplet, "-gcc", NULL) : g_strdup("gcc");
  g_autofree char *found = g_find_program_in_path(compiler);
  g_autofree char *emulator = g_find_program_in_path(build->emulator ? build->emulator : "env");
  if (!found || !emulator) {
    g_test_skip("needs the compiler and qemu-user");
    return NULL;
  }
  g_autofree char *source = em_test_source_path("tests/symbols/unwind/workload.c");
  char *program = em_test_path("workload");
  g_auto(EmTestRun) run = em_test_spawn(
      NULL, WORDS("sh", "-c", "\"$0\" -D_GNU_SOURCE -O2 -pthread -Wl,--build-id=sha1 $1 \"$2\" -o \"$3\"",
                  compiler, build->flags, source, program));
  if (run.status != 0)
    g_error("%s", run.err);
  return program;
}

static char *run_workload(const Build *build, const char *program, const char *mode) {
  char *path = em_test_path(mode);
  g_autofree char *prefix =
      build->emulator ? g_strdup_printf("%s -L /usr/%s", build->emulator, build->triplet) : g_strdup("");
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, WORDS("sh", "-c", "$0 \"$1\" \"$2\" >\"$3\"", prefix, program, mode, path));
  g_assert_cmpint(run.status, ==, 0);
  return path;
}

/* The recording's stacks, a line for each sample, have to match a regular expression. */
static void assert_stacks(const char *path, const char *pattern, const char *cuts) {
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_autofree char *stacks = em_test_sql(
      recording, WITH_PATHS "SELECT text FROM sample JOIN path ON id = stack_id ORDER BY stack_id");
  if (!g_regex_match_simple(pattern, stacks, G_REGEX_ANCHORED, 0))
    g_error("“%s” does not match:\n%s", pattern, stacks);
  if (cuts)
    em_assert_rows(recording, CUTS, cuts);
}

static void check(const Build *build, const char *program, const char *mode, const char *pattern,
                  const char *cuts) {
  g_autofree char *path = run_workload(build, program, mode);
  assert_stacks(path, pattern, cuts);
}

/* The C library's own functions have names only with its debug package. */
#define ANY "[^;\n]+;"
#define MAIN "_start;(" ANY "){1,2}main;"
#define CHAIN "outer;middle;inner;notify\n"

static void test_build(gconstpointer data) {
  const Build *build = data;
  g_autofree char *program = compile(build);
  if (!program)
    return;
  /* ARM's C library has tables for only some of its code; for start_thread, only in its debug package. */
  const gboolean is_arm = g_strcmp0(build->emulator, "qemu-arm") == 0;
  check(build, program, "calls", MAIN CHAIN ANY ANY "work;" CHAIN "$", is_arm ? NULL : "");
  check(build, program, "signals",
        MAIN "interrupted;notify;" ANY "handle;" CHAIN MAIN "interrupted;notify;" ANY
             "handle_with_info;handle;" CHAIN "$",
        "");
  check(build, program, "large", "\\[truncated\\];(main;)?large_frame;inner;notify\n$",
        "truncated_stack_copy|1\n");
  check(build, program, "generated", MAIN "\\?;handle;" CHAIN "$", "");
  if (!is_arm)
    check(build, program, "timed", "(" MAIN "spin[^\n]*\n){40}$", "");
}

static void test_no_tables(void) {
  const Build build = {"", "-mthumb -fno-unwind-tables", ARM};
  g_autofree char *program = compile(&build);
  if (program)
    check(&build, program, "large", "\\[truncated\\];notify\n$", "truncated_no_unwind_info|1\n");
}

/* The same code under another build id is not used; the recorded file is, from wherever it is given. */
static void test_other_build(void) {
  const Build *build = &builds[4];
  g_autofree char *program = compile(build), *moved = em_test_path("moved");
  if (!program)
    return;
  g_autofree char *path = run_workload(build, program, "signals");
  gsize size = 0;
  g_autofree char *bytes = em_test_read(program, &size);
  g_free(em_test_write("moved", bytes, (gssize)size));
  ((char *)memmem(bytes, size, "\3\0\0\0GNU", 8))[8] ^= 1;
  g_free(em_test_write("workload", bytes, (gssize)size));
  assert_stacks(path, "(\\[truncated\\];\\?\n){2}$", "truncated_no_file|2\n");
  g_auto(EmTestRun) run = em_test_run("export", path, "--symbols", moved, "--format", "folded", "-o", "-");
  em_assert_contains(run.out, "handle_with_info;handle;outer;middle;inner");
}

/* Damage to the code and tables of the program, or to the samples, loses no sample. */
static void test_damage(gconstpointer data) {
  const Build *build = data;
  g_autofree char *program = compile(build);
  if (!program)
    return;
  g_autofree char *path = run_workload(build, program, "signals");
  gsize size = 0, recorded_size = 0;
  g_autofree char *original = em_test_read(program, &size), *recorded = em_test_read(path, &recorded_size);
  for (guint round = 0; round < 12; round++) {
    g_autofree char *bytes = g_memdup2(original, size), *samples = g_memdup2(recorded, recorded_size);
    for (guint i = 0; i < 300; i++)
      bytes[g_test_rand_int_range(1024, (gint32)MIN(size - 4096, 16384))] = (char)g_test_rand_int();
    for (guint i = 0; i < round % 2 * 200; i++) /* In the last sample's stack. */
      samples[recorded_size - g_test_rand_int_range(9, 8192)] = (char)g_test_rand_int();
    g_free(em_test_write("workload", bytes, (gssize)size));
    g_autoptr(EmRecording) recording = em_test_open_bytes(samples, recorded_size);
    em_assert_rows(recording, "SELECT count(*) FROM sample WHERE stack_id", "2\n");
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS(builds); i++) {
    g_autofree char *name = g_strconcat("/unwind/", builds[i].name, NULL);
    g_test_add_data_func(name, &builds[i], test_build);
  }
  g_test_add_func("/unwind/no-tables", test_no_tables);
  g_test_add_func("/unwind/other-build", test_other_build);
  g_test_add_data_func("/unwind/damage/arm64", &builds[2], test_damage);
  g_test_add_data_func("/unwind/damage/arm", &builds[5], test_damage);
  return g_test_run();
}
