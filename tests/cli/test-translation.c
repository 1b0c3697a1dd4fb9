/* The catalogues: what they are made from, that they are found, and what they must not change. */
#include "cli/checks.h"

static void check_folder(const char *folder, const char *listed) {
  g_autofree char *path = em_test_source_path(folder);
  g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
  for (const char *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree char *child = g_build_filename(folder, name, NULL);
    if (!g_regex_match_simple("\\.(c|h|ui)$", name, 0, 0)) {
      check_folder(child, listed);
      continue;
    }
    g_autofree char *file = em_test_source_path(child), *text = em_test_read(file, NULL),
                    *line = g_strconcat("\n", child, "\n", NULL);
    if (g_regex_match_simple("\\b(N?C?_|ngettext)\\(\\s*\"|translatable=\"yes\"", text, 0, 0) &&
        !strstr(listed, line))
      g_test_fail_printf("po/POTFILES lacks %s", child);
  }
}

static void test_potfiles(void) {
  g_autofree char *path = em_test_source_path("po/POTFILES"), *listed = em_test_read(path, NULL);
  g_auto(GStrv) lines = g_strsplit(listed, "\n", -1);
  check_folder("src", listed);
  check_folder("widgets", listed);
  for (char **line = lines; *line; line++) {
    g_autofree char *file = em_test_source_path(*line);
    if (**line != '#' && !g_file_test(file, G_FILE_TEST_EXISTS))
      g_test_fail_printf("po/POTFILES lists %s, which is gone", *line);
  }
}

/* msgcmp fails for a string that is missing, empty or fuzzy. */
static void test_complete(void) {
  g_autofree char *source = em_test_source_path(""), *list = em_test_source_path("po/POTFILES"),
                  *chinese = em_test_source_path("po/zh_CN.po"), *strings = em_test_path("strings.pot");
  g_auto(EmTestRun) found =
      em_test_spawn(NULL, (const char *const[]){"xgettext", "--from-code=UTF-8", "-k_", "-kN_", "-kC_:1c,2",
                                                "-kNC_:1c,2", "-D", source, "-f", list, "-o", strings, NULL});
  g_assert_cmpint(found.status, ==, 0);
  g_auto(EmTestRun) compared = em_test_spawn(NULL, (const char *const[]){"msgcmp", chinese, strings, NULL});
  g_assert_cmpstr(compared.err, ==, "");
  g_assert_cmpint(compared.status, ==, 0);
}

/* Chinese messages with German numbers, so that both would show where they do not belong. */
static void test_locale(void) {
  g_autofree char *folder = em_test_path(""), *locale = em_test_path("de_DE.UTF-8"),
                  *folded = write_input(FOLDED);
  g_autofree char *unnamed =
      em_test_write("unnamed", "oven 10/11 5.0: 1 cycles:\n\t10 bake (/opt/oven)\n\n", -1);
  const char *const commands[][5] = {{"report", folded, "--json"},
                                     {"report", folded, "--csv"},
                                     {"info", folded, "--json"},
                                     {"tree", folded, "--json"},
                                     {"tree", unnamed, "--json"},
                                     {"export", folded, "--format=folded"},
                                     {"export", unnamed, "--format=folded", "--hide-threads"},
                                     {"sql", folded, "SELECT weight FROM sample"}};
  g_auto(EmTestRun) made =
      em_test_spawn(NULL, (const char *const[]){"localedef", "-i", "de_DE", "-f", "UTF-8", locale, NULL});
  g_assert_cmpint(made.status, ==, 0);
  g_setenv("LOCPATH", folder, TRUE);
  g_setenv("LANGUAGE", "zh_CN", TRUE);
  for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_setenv("LC_ALL", "C", TRUE);
    g_autofree char *plain = output_of(commands[i]);
    g_setenv("LC_ALL", "de_DE.UTF-8", TRUE);
    assert_text(output_of(commands[i]), plain);
  }
  g_autofree char *report = OUTPUT("report", folded);
  em_assert_contains(report, "函数");
  em_assert_contains(report, "60,0%");
}

/* A Chinese character takes two cells of a terminal. */
static void test_wide_characters(void) {
  g_autofree char *folded = em_test_write("wide", "主程序;读取配置文件 30\n主程序;write_log 10\n", -1);
  g_setenv("LC_ALL", "C.UTF-8", TRUE);
  g_setenv("LANGUAGE", "zh_CN", TRUE);
  g_autofree char *report = OUTPUT("report", folded);
  em_assert_contains(report, "函数            占比  总计  自身  采样次数\n"
                             "读取配置文件   75.0%    30    30         1\n"
                             "write_log      25.0%    10    10         1\n"
                             "主程序        100.0%    40     0         2\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/translation/potfiles", test_potfiles);
  g_test_add_func("/translation/locale", test_locale);
  g_test_add_func("/translation/complete", test_complete);
  g_test_add_func("/translation/wide-characters", test_wide_characters);
  return g_test_run();
}
