/* Code that is no plain file of this machine: kernels and their modules, generated code, containers. Also
 * whole recordings, by perf and by the agent. */
#include "symbols/builds.h"

#include "import/queries.h"
#include "ingest/module-job.h"

#include <gio/gio.h>

#define KERNEL_MOVE G_GUINT64_CONSTANT(0xffffffff8a000000)
#define MODULE_BASE G_GUINT64_CONSTANT(0xffffffffc0a00000)
#define NAMES "SELECT DISTINCT replace(symbol, '.cold', '') FROM frame ORDER BY 1"
#define ALL_NAMES "kitchen_bake\nkitchen_private\nkitchen_serve\n"
/* Writes the lines of a JIT map for "kitchen.so". */
#define JIT_MAP "nm -S kitchen.so | sed -n 's/ [tT] / /p'"
#define PROGRAM                                                                                                  \
  "echo 'long kitchen_bake(long); long outside(long v) { return v; } void give_up(long v) { __builtin_trap(); }" \
  " int main(void) { return kitchen_bake(9000000) == 1; }' >main.c\n"                                            \
  "gcc -O2 -g -fno-omit-frame-pointer main.c \"$1/kitchen.c\" -o oven -Wl,--build-id"
#define INLINED_SAMPLES                                                                                      \
  WITH_PATHS                                                                                                 \
  "SELECT count(*) > 0 FROM sample JOIN path ON id = stack_id WHERE text GLOB '*;kitchen_private;knead;grind'"

static Subject build_kernel(void) {
  g_autofree char *base = ask_shell("gcc" KITCHEN "; nm kitchen.so | sed -n 's/ T kitchen_bake//p'");
  return (Subject){
      "kitchen.so", EM_KERNEL_PATH, .move = KERNEL_MOVE,
      .module = {(gint64)(KERNEL_MOVE + g_ascii_strtoull(base, NULL, 16)), .flags = EM_FRAME_KERNEL}};
}

static void test_kernel_image(void) {
  const Subject kernel = build_kernel();
  g_autofree char *path = record_subject(&kernel);
  g_assert_cmpint(state_of(path), ==, EM_SYMBOL_STATE_OTHER_BUILD);
  assert_query(path, NAMES, "NULL\n");
  g_assert_cmpuint(import_symbols(path, "kitchen.so", NULL), ==, 1);
  assert_as_addr2line(path, &kernel);
}

/* perf's copy is from a boot in which the kernel lay elsewhere. */
static void test_cached_kallsyms(void) {
  const Subject kernel = build_kernel();
  g_autofree char *build_id = build_id_of("kitchen.so");
  g_autofree char *script = g_strdup_printf(
      "entry=~/.debug/.build-id/%.2s/%s; mkdir -p $entry; nm -n kitchen.so | sed 's/^0000000000/ffffffff81/' >$entry/kallsyms",
      build_id, build_id + 2);
  shell(script);
  g_autofree char *path = record_subject(&kernel);
  shell("rm -r ~/.debug");
  assert_query(path, NAMES, ALL_NAMES);
}

/* The linker stands in for the kernel: it puts the sections of code one after another. */
static void test_kernel_module(gconstpointer tools) {
  g_autofree char *programs = g_strconcat(tools, "gcc xz", NULL);
  if (!needs(programs))
    return;
  g_autofree char *script = g_strdup_printf(
      "tools=%s; id=--build-id=0x0123456789abcdef\n"
      "${tools}gcc -O2 -g -gz -fno-pic -ffunction-sections -fno-asynchronous-unwind-tables -c \"$1/kitchen.c\"\n"
      "${tools}ld -r $id kitchen.o -o kitchen.ko\n"
      "echo 'SECTIONS { .text 0x8000 : { *(.text*) } } outside = 0x100; give_up = 0x200;' >layout\n"
      "${tools}ld $id -T layout kitchen.ko -o linked; xz kitchen.ko",
      (const char *)tools);
  shell(script);
  const Subject module = {"linked", "kitchen.ko.xz", tools, .move = MODULE_BASE - 0x8000,
                          .module = {(gint64)MODULE_BASE, .flags = EM_FRAME_KERNEL}};
  g_autofree char *path = record_subject(&module);
  assert_as_addr2line(path, &module);
}

static void test_given_jit_map(void) {
  shell("gcc" KITCHEN "; mkdir maps; " JIT_MAP " >maps/perf-77.map; echo '0 ffff other' >maps/perf-78.map");
  g_autofree char *path = record_subject(
      &(Subject){"kitchen.so", "//anon", .lacks_build_id = TRUE, .module = {77, .flags = EM_FRAME_JIT}});
  g_assert_cmpint(state_of(path), ==, EM_SYMBOL_STATE_NO_JIT_MAP);
  g_assert_cmpuint(import_symbols(path, "maps", NULL), ==, 1);
  assert_query(path, NAMES, ALL_NAMES);
}

/* The process has its own pids and its own /tmp, which holds the library, its debug file and a JIT map. */
static void test_container(void) {
  g_autofree char *allowed = ask_shell("unshare -mpf mount -t tmpfs none /tmp || echo no"),
                  *folder = em_test_path(".");
  if (*allowed) {
    g_test_skip("needs mount and PID namespaces");
    return;
  }
  shell("gcc" KITCHEN ";" JIT_MAP " >map;" SPLIT
        "; objcopy --add-gnu-debuglink=symbols/kitchen.debug kitchen.so");
  const char *script =
      "mount -t tmpfs none /tmp && cp kitchen.so symbols/* /tmp && cp map /tmp/perf-$$.map &&"
      " read -r pid rest </proc/self/stat && echo $pid && read -r end";
  g_autoptr(GSubprocess) process =
      g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, "env", "-C",
                       folder, "unshare", "-mpf", "sh", "-c", script, NULL);
  char line[32] = {0};
  g_assert_cmpint(
      g_input_stream_read(g_subprocess_get_stdout_pipe(process), line, sizeof line - 1, NULL, NULL), >, 0);
  const gint64 pid = g_ascii_strtoll(line, NULL, 10);

  const Subject library = {"full.so", "/tmp/kitchen.so", .pid = pid};
  g_autofree char *path = record_subject(&library);
  assert_as_addr2line(path, &library);
  g_free(record_subject(&(Subject){"full.so", "//anon", .lacks_build_id = TRUE,
                                   .module = {pid, .flags = EM_FRAME_JIT}, .pid = pid}));
  assert_query(path, NAMES, ALL_NAMES);
  g_output_stream_close(g_subprocess_get_stdin_pipe(process), NULL, NULL);
  g_subprocess_wait(process, NULL, NULL);
}

static gboolean record_with_perf(const char *options) {
  g_autofree char *script =
      g_strconcat("perf record -N -e cpu-clock:u -F 997 -o perf.data ", options, " ./oven || echo no", NULL);
  g_autofree char *failure = ask_shell(script);
  if (*failure)
    g_test_skip("perf cannot record here");
  return !*failure;
}

/* The program has gone by the time that the file is opened. */
static void test_perf_data(gconstpointer options) {
  shell(PROGRAM);
  if (!record_with_perf(options))
    return;
  shell("mkdir saved; mv oven saved/renamed; cp perf.data copy");
  g_autofree char *path = em_test_path("perf.data"), *converted = em_test_path("out.emberline");
  static const char threads[] = "SELECT * FROM thread JOIN process USING (upid)";
  g_autofree char *before = query(path, threads);
  assert_query(path, INLINED_SAMPLES, "0\n");
  g_assert_cmpuint(import_symbols(path, "saved", NULL), ==, 1);
  assert_query(path, INLINED_SAMPLES, "1\n");
  assert_query(path, threads, before);
  assert_query(
      path, WITH_PATHS "SELECT count(*) > 0 FROM path WHERE text GLOB '*main;kitchen_bake;kitchen_private*'",
      "1\n");

  shell("cmp perf.data copy; rm -r \"$XDG_CACHE_HOME/emberline\"");
  assert_query(path, INLINED_SAMPLES, "1\n");
  g_auto(EmTestRun) run = em_test_run("import", path, "-o", converted);
  shell("rm -r saved");
  assert_query(converted, INLINED_SAMPLES, "1\n");
}

/* Two processes run a copy of one function at one address, each under a name of its own. */
static void test_perf_jit_map(void) {
  shell(
      "cat >main.c <<END\n"
      "#include <stdio.h>\n#include <string.h>\n#include <sys/mman.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
      "static void spin(void) { for (volatile long i = 0; i < 60000000; i++); }\n"
      "int main(void) { fork();\n"
      "  char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), name[40];\n"
      "  memcpy(code, spin, 256); __builtin___clear_cache(code, code + 256);\n"
      "  sprintf(name, \"perf-%d.map\", getpid());\n"
      "  fprintf(fopen(name, \"w\"), \"%p 100 code of %d\\n\", code, getpid());\n"
      "  ((void (*)(void))code)(); wait(0); }\n"
      "END\n"
      "gcc -O1 -fno-stack-protector main.c -o oven");
  if (!record_with_perf(""))
    return;
  g_autofree char *path = em_test_path("perf.data");
  g_assert_cmpuint(import_symbols(path, ".", NULL), ==, 2);
  assert_query(
      path,
      "SELECT count(DISTINCT pid), min(symbol IS 'code of ' || pid) FROM sample JOIN thread USING (utid)"
      " JOIN process USING (upid) JOIN stack ON stack.id = stack_id JOIN frame ON frame.id = frame_id WHERE library = '//anon'",
      "2|1\n");
}

static void test_agent(gconstpointer script) {
  shell(script);
  if (!record_with_perf(""))
    return;
  g_autofree char *path = em_test_path("out.emberline"), *program = em_test_path("oven");
  g_auto(EmTestRun) run =
      em_test_run("record", "-o", path, "--collect=samples", "--event=cpu-clock", "--", program);
  g_assert_cmpint(run.status, ==, 0);
  assert_query(path, INLINED_SAMPLES, "1\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/places/kernel-image", test_kernel_image);
  g_test_add_func("/places/cached-kallsyms", test_cached_kallsyms);
  g_test_add_data_func("/places/kernel-module/x86-64", "x86_64-linux-gnu-", test_kernel_module);
  g_test_add_data_func("/places/kernel-module/arm64", "aarch64-linux-gnu-", test_kernel_module);
  g_test_add_data_func("/places/kernel-module/arm", "arm-linux-gnueabihf-", test_kernel_module);
  g_test_add_func("/places/given-jit-map", test_given_jit_map);
  g_test_add_func("/places/container", test_container);
  g_test_add_data_func("/places/perf-data", "-g", test_perf_data);
  g_test_add_data_func("/places/perf-data-unwound-again", "--call-graph dwarf,2048", test_perf_data);
  g_test_add_func("/places/perf-jit-map", test_perf_jit_map);
  g_test_add_data_func("/places/agent", PROGRAM, test_agent);
  g_test_add_data_func("/places/agent-without-build-id", PROGRAM "=none", test_agent);
  return g_test_run();
}
