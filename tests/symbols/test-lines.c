/* Inlined frames, files and lines, however the code was built and wherever its DWARF is. */
#include "symbols/builds.h"

#include "base/text.h"
#include "base/units.h"
#include "ingest/samples.h"
#include "store/stacks.h"
#include "symbols/elf-file.h"
#include "symbols/elf-symbols.h"
#include "symbols/resolver.h"

#define LINK " objcopy --add-gnu-debuglink=symbols/kitchen.debug kitchen.so "
#define IN_PERF_CACHE                                                                                        \
  " id=$(readelf -n full.so | sed -n 's/.*Build ID: //p'); rest=${id#??};"                                   \
  " entry=$HOME/.debug/.build-id/${id%$rest}/$rest; mkdir -p $entry; "
/* Two files that share part of their DWARF, which dwz then moves out. */
#define DWZ                                                                                                  \
  " cp kitchen.so full.so && cp kitchen.so twin.so && dwz -m shared.debug -r kitchen.so twin.so &&"          \
  " readelf -S kitchen.so | grep -q altlink "
#define COMPRESS(how)                                                                                        \
  "gcc" KITCHEN "&& cp kitchen.so full.so && objcopy --compress-debug-sections=" how " kitchen.so"
#define CLASSES                                                                                              \
  "cat >kitchen.cc <<END\n"                                                                                  \
  "extern \"C\" long outside(long);\n"                                                                       \
  "namespace oven {\n"                                                                                       \
  "template <class T> struct Tray { T sum; void add(T value) { sum += outside(value) * sum; } };\n"          \
  "inline long fill(long count) {\n"                                                                         \
  "  struct Local { __attribute__((noinline)) static long top(long n) {\n"                                   \
  "    Tray<long> tray{n}; tray.add(n); tray.add(n + 1); return tray.sum; } };\n"                            \
  "  Tray<int> tray{1};\n"                                                                                   \
  "  for (long i = 0; i < count; i++) tray.add(Local::top(i));\n"                                            \
  "  return tray.sum; }\n"                                                                                   \
  "long bake(long count) { return fill(count) + 1; } }\n"                                                    \
  "END\n"                                                                                                    \
  "g++ -O2 -g -fPIC -shared -nostdlib -Wl,--build-id kitchen.cc -o kitchen.so"

typedef struct {
  const char *name, *programs, *script;
  Subject subject;
} Case;

static const Case cases[] = {
    {"plain", "gcc", "gcc" KITCHEN, {"kitchen.so"}},
    {"callers", "gcc", "gcc" KITCHEN, {"kitchen.so", .has_callers = TRUE}},
    {"dwarf-4", "gcc", "gcc -gdwarf-4" KITCHEN, {"kitchen.so"}},
    {"relative-paths",
     "gcc",
     "mkdir build && cp \"$1\"/kitchen.? . && cd build && gcc -O2 -g -gdwarf-4 -fPIC -shared -nostdlib -Wl,--build-id"
     " ../kitchen.c -o ../kitchen.so",
     {"kitchen.so"}},
    {"split-dwarf",
     "gcc",
     "gcc" KITCHEN "&& mv kitchen.so full.so && gcc -gsplit-dwarf" KITCHEN
     "-Wl,--build-id=0x$(readelf -n full.so | sed -n 's/.*Build ID: //p')",
     {"full.so"}},
    {"link-time-optimised", "gcc", "gcc -flto -gdwarf-4" KITCHEN, {"kitchen.so"}},
    {"clang", "clang", "clang" KITCHEN, {"kitchen.so"}},
    {"classes", "g++", CLASSES, {"kitchen.so"}},
    {"arm64",
     "aarch64-linux-gnu-gcc",
     "aarch64-linux-gnu-gcc" KITCHEN,
     {"kitchen.so", .tools = "aarch64-linux-gnu-"}},
    {"thumb",
     "arm-linux-gnueabihf-gcc",
     "arm-linux-gnueabihf-gcc -mthumb" KITCHEN,
     {"kitchen.so", .tools = "arm-linux-gnueabihf-"}},
    {"zlib", "gcc", COMPRESS("zlib"), {"full.so"}},
    {"zlib-gnu", "gcc", COMPRESS("zlib-gnu"), {"full.so"}},
    {"zstd", "gcc", COMPRESS("zstd"), {"full.so"}},
    {"dwz", "gcc dwz", "gcc" KITCHEN "&&" DWZ, {"full.so"}},
    {"debug-link", "gcc", "gcc" KITCHEN "&&" SPLIT "&&" LINK "&& mv symbols/* .", {"full.so"}},
    {"debug-link-by-checksum",
     "gcc",
     "gcc" KITCHEN "-Wl,--build-id=none &&" SPLIT "&&" LINK "&& mv symbols .debug",
     {"full.so", .lacks_build_id = TRUE, .is_vouched_for = TRUE}},
    {"perf-cache",
     "gcc",
     "gcc" KITCHEN "&&" SPLIT ";" IN_PERF_CACHE "mv kitchen.so $entry/elf; mv symbols/* $entry/debug",
     {"full.so"}},
    {"debug-file-alone",
     "gcc ld.lld",
     "gcc -fuse-ld=lld" KITCHEN "&&" SPLIT ";" IN_PERF_CACHE "rm kitchen.so; mv symbols/* $entry/debug",
     {"full.so"}},
};

static void test_case(gconstpointer data) {
  const Case *test = data;
  if (!needs(test->programs))
    return;
  Subject subject = test->subject;
  subject.path = "kitchen.so";
  shell("rm -rf ~/.debug");
  shell(test->script);
  g_autofree char *path = record_subject(&subject);
  assert_as_addr2line(path, &subject);
  g_assert_cmpint(state_of(path), ==, EM_SYMBOL_STATE_LINES);
  assert_query(path, "SELECT kind FROM warning WHERE kind != 'unverified_symbols'", "");
  shell("rm -rf ~/.debug");
}

/* Each script spoils what a case above finds, with a file that would give the same lines. */
static const struct Spoilt {
  Case test;
  EmSymbolState state;
} spoilt[] = {
    {{"other-binary",
      "gcc",
      "gcc" KITCHEN "&& cp kitchen.so full.so && gcc" KITCHEN "-Wl,--build-id=uuid",
      {"full.so"}},
     EM_SYMBOL_STATE_OTHER_BUILD},
    {{"other-debug-file",
      "gcc",
      "gcc" KITCHEN "-Wl,--build-id=uuid && mv kitchen.so kitchen.debug && gcc" KITCHEN "&&" SPLIT
      "&& objcopy --add-gnu-debuglink=kitchen.debug kitchen.so",
      {"full.so"}},
     EM_SYMBOL_STATE_STRIPPED},
    {{"other-checksum",
      "gcc",
      "gcc" KITCHEN "-Wl,--build-id=none &&" SPLIT "&&" LINK "&& mv symbols/* . && echo >>kitchen.debug",
      {"full.so", .lacks_build_id = TRUE, .is_vouched_for = TRUE}},
     EM_SYMBOL_STATE_STRIPPED},
    {{"other-dwz-file", "gcc dwz", "gcc" KITCHEN "&&" DWZ "&& cp full.so shared.debug", {"full.so"}},
     EM_SYMBOL_STATE_NO_SUPPLEMENT},
    {{"no-build-id", "gcc", "gcc" KITCHEN, {"kitchen.so", .lacks_build_id = TRUE}},
     EM_SYMBOL_STATE_NO_BUILD_ID},
    {{"cut-off", "gcc", "gcc" KITCHEN "&& cp kitchen.so full.so && truncate -s -900 kitchen.so", {"full.so"}},
     EM_SYMBOL_STATE_DAMAGED},
};

static void test_spoilt(gconstpointer data) {
  const struct Spoilt *test = data;
  if (!needs(test->test.programs))
    return;
  Subject subject = test->test.subject;
  subject.path = "kitchen.so";
  shell(test->test.script);
  g_autofree char *path = record_subject(&subject);
  g_assert_cmpint(state_of(path), ==, test->state);
  assert_query(path, "SELECT count(file), count(symbol) > 0 FROM frame",
               test->state < EM_SYMBOL_STATE_STRIPPED ? "0|0\n" : "0|1\n");
  assert_query(
      path, "SELECT count(*) FROM warning WHERE message LIKE '%kitchen.so%' AND kind != 'unverified_symbols'",
      test->state < EM_SYMBOL_STATE_STRIPPED ? "1\n" : "0\n");
}

/* The distribution keeps the C library's DWARF under /usr/lib/debug, compressed. Its functions have aliases,
 * so only the places are compared. */
static void test_installed_debug_file(void) {
  g_autofree char *expected =
      ask_shell("cp $(ldd /bin/sh | sed -n 's/.*libc.so.6 => \\([^ ]*\\).*/\\1/p') libc.so.6\n"
                "set -- $(nm -D libc.so.6 | grep ' qsort_r@'); echo $((0x$1 + 40)) >address\n"
                "printf %x $(cat address) | addr2line -is -e libc.so.6 | sed 's/ (.*//'");
  if (g_str_has_prefix(expected, "??")) {
    g_test_skip("needs the C library's debug package");
    return;
  }
  g_autofree char *address = ask_shell("cat address"), *path = em_test_path("libc.so.6"),
                  *build_id = build_id_of(path);
  g_autoptr(EmFinder) finder = em_finder_new(&em_local_files);
  g_autoptr(EmModuleFiles) files = em_finder_find(finder, &(EmWantedFile){path, build_id});
  g_autoptr(EmResolution) resolution = em_resolution_new();
  g_array_append_vals(resolution->places, &(EmPlace){g_ascii_strtoull(address, NULL, 10)}, 1);
  g_assert_cmpint(em_resolve_lines(resolution, files, NULL), ==, EM_LINES_FOUND);
  g_autoptr(GString) found = g_string_new(NULL);
  const EmPlace *place = em_resolution_place(resolution, 0);
  for (guint i = place->frame_count; i-- > 0;) {
    const EmPlaceFrame *frame = &em_resolution_frames(resolution, place)[i];
    g_string_append_printf(found, "%s:%u\n", em_text_basename(em_strings_get(resolution->texts, frame->file)),
                           frame->line);
  }
  g_assert_cmpstr(found->str, ==, expected);
}

static void test_aliases(void) {
  g_autofree char *path = em_test_path("aliases.so");
  shell("echo '.globl older, new; .symver older, older@OLD, remove; .weak soft; older: new: .skip 8'"
        " '; __GI_soft: soft: .skip 8' | as -o aliases.o; echo 'OLD {};' >versions\n"
        "ld -shared -Ttext=0x5000 --version-script versions aliases.o -o aliases.so");
  g_autoptr(Elf) elf = em_elf_open(em_local_files.open_file(&em_local_files, path));
  g_autoptr(EmSymbolTable) table = em_elf_symbols_from(elf, NULL);
  g_assert_cmpstr(em_symbol_table_find(table, 0x5000)->name, ==, "new");
  g_assert_cmpstr(em_symbol_table_find(table, 0x5008)->name, ==, "soft");
}

static void test_mini_debug_info(void) {
  if (!needs("gcc xz"))
    return;
  shell("gcc" KITCHEN "&&" SPLIT
        "&& objcopy -S -K kitchen_private -K kitchen_bake.cold symbols/kitchen.debug mini && xz mini &&"
        " objcopy --add-section .gnu_debugdata=mini.xz kitchen.so");
  g_autofree char *path = record_subject(&(Subject){"full.so", "kitchen.so"});
  assert_query(path, "SELECT DISTINCT replace(symbol, '.cold', '') FROM frame ORDER BY 1",
               "kitchen_bake\nkitchen_private\nkitchen_serve\n");
}

/* Whatever bytes are wrong, the recording is written and opens. */
static void test_random_damage(void) {
  if (!needs("gcc"))
    return;
  shell("gcc" KITCHEN);
  g_autofree char *good_path = em_test_path("kitchen.so"), *build_id = build_id_of("kitchen.so");
  gsize size = 0;
  g_autofree char *good = em_test_read(good_path, &size);
  guint with_lines = 0, damaged = 0;
  for (int round = 0; round < (g_test_thorough() ? 30000 : 400); round++) {
    g_autofree char *bytes = g_memdup2(good, size);
    /* The DWARF, the symbols and the section headers are the last third. */
    for (int i = g_test_rand_int_range(1, 30); i > 0; i--)
      bytes[g_test_rand_int_range(round % 4 ? (int)size * 2 / 3 : 0, (int)size)] = (char)g_test_rand_int();
    g_autofree char *path = em_test_write("damaged.so", bytes, (gssize)size),
                    *output = em_test_write("out", "", 0);
    g_autoptr(EmIngest) ingest = em_ingest_new(output, EM_WRITE_ONCE, NULL);
    const EmModuleId id = em_samples_add_module(ingest->samples, em_ingest_text(ingest, em_span(path)), 0);
    em_catalog_module(ingest->catalog, id)->build_id = em_ingest_text(ingest, em_span(build_id));
    for (guint64 offset = 0x1000; offset < 0x1300; offset += 5)
      em_samples_locate(ingest->samples, id, offset, FALSE);
    g_assert_true(em_ingest_finish(ingest, NULL));
    g_autoptr(EmRecording) recording = em_test_open(output);
    em_recording_stacks(recording);
    g_assert_true(em_recording_check(recording, NULL));
    with_lines += em_catalog_module(ingest->catalog, id)->symbols == EM_SYMBOL_STATE_LINES;
    damaged += em_catalog_find_warning(ingest->catalog, "damaged_symbol_file") != NULL;
  }
  g_assert_cmpuint(with_lines, >, 0);
  g_assert_cmpuint(damaged, >, 0);
}

/* objdump names the stubs too. */
static void test_stubs(gconstpointer data) {
  const char *const *tools_and_options = data, *tools = tools_and_options[0];
  g_autofree char *compiler = g_strconcat(tools, "gcc", NULL);
  if (!needs(compiler))
    return;
  g_autofree char *script = g_strdup_printf(
      "%s %s" KITCHEN
      "; %sobjdump -d kitchen.so | sed -n 's/^\\([0-9a-f]*\\) <\\([a-z_]*@plt\\)>:/\\1 \\2/p'",
      compiler, tools_and_options[1], tools);
  g_autofree char *stubs = ask_shell(script), *path = em_test_path("kitchen.so");
  g_autoptr(Elf) elf = em_elf_open(em_local_files.open_file(&em_local_files, path));
  g_autoptr(EmSymbolTable) table = em_elf_symbols_from(elf, NULL);
  guint64 address = 0, count = 0;
  for (EmSpan rest = em_span(stubs); em_span_take_hex(&rest, &address); count++) {
    g_autofree char *name = em_span_dup(em_span_trim(em_span_take_until(&rest, '\n')));
    const EmSymbol *symbol = em_symbol_table_find(table, address + 8);
    g_assert_cmpstr(symbol ? symbol->name : NULL, ==, name);
    g_assert_cmphex(symbol ? symbol->start : 0, ==, address);
  }
  g_assert_cmpuint(count, ==, 2);
}

int main(int argc, char **argv) {
  static const char *const stubs[][3] = {
      {"x86_64-linux-gnu-", "", "/lines/stubs/x86-64"},
      {"x86_64-linux-gnu-", "-fcf-protection -Wl,-z,ibtplt", "/lines/stubs/x86-64-ibt"},
      {"aarch64-linux-gnu-", "", "/lines/stubs/arm64"},
      {"aarch64-linux-gnu-", "-Wl,-z,pac-plt", "/lines/stubs/arm64-pac"},
      {"arm-linux-gnueabihf-", "", "/lines/stubs/arm"},
      {"arm-linux-gnueabihf-", "-Wl,--long-plt", "/lines/stubs/arm-long"},
  };
  em_test_init(&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
    g_test_add_data_func(em_label("/lines/%s", cases[i].name).text, &cases[i], test_case);
  for (guint i = 0; i < G_N_ELEMENTS(spoilt); i++)
    g_test_add_data_func(em_label("/lines/%s", spoilt[i].test.name).text, &spoilt[i], test_spoilt);
  for (guint i = 0; i < G_N_ELEMENTS(stubs); i++)
    g_test_add_data_func(stubs[i][2], stubs[i], test_stubs);
  g_test_add_func("/lines/installed-debug-file", test_installed_debug_file);
  g_test_add_func("/lines/aliases", test_aliases);
  g_test_add_func("/lines/mini-debug-info", test_mini_debug_info);
  g_test_add_func("/lines/random-damage", test_random_damage);
  return g_test_run();
}
