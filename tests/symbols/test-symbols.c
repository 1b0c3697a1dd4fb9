/* Names for addresses. The dynamic loader, which has placed this very program, is the reference. */
#include "support/support.h"
#include "symbols/demangle.h"
#include "symbols/elf-symbols.h"
#include "symbols/kernel-symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

static void test_demangling(void) {
  static const char *const cases[][2] = {
      {"__dl__ZN6soinfo4linkEv", "soinfo::link()"},
      {"_ZN3app3BoxIdE4spinEi", "app::Box<double>::spin(int)"},
      {"_Znwm@plt", "operator new(unsigned long)@plt"},
      {"_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place"},
      {"_RNvNtCs1234_4oven6engine4spin", "oven::engine::spin"},
      {"main", NULL},
      {"_Z", NULL},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *name = em_demangle(em_span(cases[i][0]));
    g_assert_cmpstr(name, ==, cases[i][1]);
  }
}

static guint64 link_address_of(const void *function) {
  Dl_info info;
  struct link_map *map = NULL;
  g_assert_true(dladdr1(function, &info, (void **)&map, RTLD_DL_LINKMAP));
  return GPOINTER_TO_SIZE(function) - map->l_addr;
}

static const char *name_at(const EmSymbolTable *table, guint64 address) {
  const EmSymbol *symbol = em_symbol_table_find(table, address);
  return symbol ? symbol->name : NULL;
}

static EmSymbolTable *load(const char *path, const char *build_id, EmSymbolStatus *status) {
  g_autoptr(EmFinder) finder = em_finder_new(&em_local_files);
  g_autoptr(EmModuleFiles) files = em_finder_find(finder, &(EmWantedFile){path, build_id, !build_id});
  *status = files->status;
  return files->binary ? em_elf_symbols_from(files->binary, files->debug) : NULL;
}

static void test_own_program(void) {
  EmSymbolStatus status = EM_SYMBOLS_NO_FILE;
  g_autoptr(EmSymbolTable) table = load("/proc/self/exe", NULL, &status);
  g_assert_cmpint(status, ==, EM_SYMBOLS_FOUND);
  g_assert_cmpstr(name_at(table, link_address_of(test_demangling) + 1), ==, "test_demangling");
  g_assert_cmpstr(name_at(table, link_address_of(em_demangle)), ==, "em_demangle");
  g_assert_null(name_at(table, 1));
}

static void test_stubs(void) {
#ifdef __x86_64__
  EmSymbolStatus status = EM_SYMBOLS_NO_FILE;
  g_autoptr(EmSymbolTable) table = load("/proc/self/exe", NULL, &status);
  const void *stub = NULL;
  __asm__("lea dladdr1@PLT(%%rip), %0" : "=r"(stub));
  g_assert_cmpstr(name_at(table, link_address_of(stub)), ==, "dladdr1@plt");
#else
  g_test_skip("Stubs are named on x86-64 only");
#endif
}

static void test_vdso(void) {
  void *library = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const void *function = library ? dlsym(library, "__vdso_clock_gettime") : NULL;
  if (!function) {
    g_test_skip("This machine's vDSO has no __vdso_clock_gettime");
    return;
  }
  EmSymbolStatus status = EM_SYMBOLS_NO_FILE;
  g_autoptr(EmSymbolTable) table = load(EM_VDSO_PATH, NULL, &status);
  g_assert_cmpstr(name_at(table, link_address_of(function)), ==, "__vdso_clock_gettime");
}

static void test_wrong_files(void) {
  g_autofree char *text = em_test_write("text", "no program", -1);
  EmSymbolStatus status = EM_SYMBOLS_FOUND;
  g_assert_null(load("/proc/self/exe", "00112233", &status));
  g_assert_cmpint(status, ==, EM_SYMBOLS_OTHER_BUILD);
  g_assert_null(load("/dev/zero", NULL, &status));
  g_assert_cmpint(status, ==, EM_SYMBOLS_NO_FILE);
  g_assert_null(load(text, NULL, &status));
}

static int open_invented_file(const EmFileProvider *provider, const char *path) {
  g_autofree char *local = em_test_path(strrchr(path, '/') + 1);
  return open(local, O_RDONLY | O_CLOEXEC);
}

static void test_kernel(void) {
  static const EmFileProvider provider = {open_invented_file};
  static const guint32 note[] = {4, 4, NT_GNU_BUILD_ID, 0x554e47 /* GNU */, 0xefbeadde};
  g_free(em_test_write("notes", note, sizeof note));
  g_free(em_test_write(
      "kallsyms",
      "ffffffff81000000 T _text\n"
      "ffffffff81000100 t __do_sys_getpid\nffffffff81000100 T __ia32_sys_getpid\nffffffff81000100 T __x64_sys_getpid\n"
      "ffffffff81000180 D some_data\n"
      "ffffffffc0000000 t play\t[snd_pcm]\n",
      -1));
  EmSymbolStatus status = EM_SYMBOLS_NO_FILE;
  guint64 base = 0;
  g_autoptr(EmSymbolTable) table = em_kernel_symbols_load(&provider, "deadbeef0000", "_text", &base, &status);
  g_assert_cmphex(base, ==, 0xffffffff81000000);
  g_assert_cmpstr(name_at(table, 0xffffffff81000190), ==, "__x64_sys_getpid");
  g_assert_null(name_at(table, 0xffffffff90000000));
  g_assert_cmpstr(em_symbol_table_find(table, 0xffffffffc0000004)->module, ==, "snd_pcm");

  g_assert_null(em_kernel_symbols_load(&provider, "deadbeef0001", "_text", &base, &status));
  g_assert_cmpint(status, ==, EM_SYMBOLS_OTHER_BUILD);
  g_free(em_test_write("kallsyms", "0000000000000000 T _text\n", -1));
  g_assert_null(em_kernel_symbols_load(&provider, "deadbeef", "_text", &base, &status));
  g_assert_cmpint(status, ==, EM_SYMBOLS_HIDDEN);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/symbols/demangling", test_demangling);
  g_test_add_func("/symbols/own-program", test_own_program);
  g_test_add_func("/symbols/stubs", test_stubs);
  g_test_add_func("/symbols/vdso", test_vdso);
  g_test_add_func("/symbols/wrong-files", test_wrong_files);
  g_test_add_func("/symbols/kernel", test_kernel);
  return g_test_run();
}
