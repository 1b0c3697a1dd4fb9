/* What an installation gives the desktop and the shell. */
#include "config.h"
#include "support/support.h"

/* Runs it with bash, which has the build tree as $0, the source tree as $1, and a folder of its own. */
static char *run_script(const char *script) {
  g_autofree char *build = em_test_build_path(""), *source = em_test_source_path(""),
                  *folder = em_test_path(""),
                  *whole = g_strdup_printf("set -e; cd '%s'; PATH=$0:$PATH; %s", folder, script);
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"bash", "-c", whole, build, source, NULL});
  if (run.status)
    g_error("%s: %s %s", script, run.out, run.err);
  return g_steal_pointer(&run.out);
}

static void assert_prints(const char *script, const char *expected) {
  g_autofree char *output = run_script(script);
  g_assert_cmpstr(output, ==, expected);
}

static void test_desktop_files(void) {
  assert_prints("desktop-file-validate $0/data/*.desktop", "");
  assert_prints("grep -c '^Comment\\[zh_CN\\]' $0/data/*.desktop", "1\n");
  assert_prints("appstreamcli validate --no-net $0/data/*.metainfo.xml >&2", "");
  assert_prints("grep -c 'release version=\"" EM_VERSION "\"' $0/data/*.metainfo.xml", "1\n");
}

static void test_mime_types(void) {
  assert_prints(
      "export XDG_DATA_HOME=$PWD; mkdir -p mime/packages; cp $0/data/*.mime.xml mime/packages\n"
      "update-mime-database mime; cp $1/tests/fixtures/format-1.emberline one\n"
      "printf 'PERFILE2\\0' >perf.data; cp perf.data two; printf '\\0' | tee a.htrace >a.kev\n"
      "gio info -a standard::content-type one perf.data two a.htrace a.kev | sed -n 's/.*content-type: //p'",
      "application/x-emberline\napplication/x-perf-data\napplication/x-perf-data\napplication/x-htrace\n"
      "application/x-qnx-kev\n");
}

static void test_manual_page(void) {
  assert_prints(
      "groff -man -Tascii -P-cbou -ww $1/data/emberline.1 2>&1 >page\n"
      "for command in $(emberline --help | sed -n '/^Commands:/,/^$/s/^  \\([a-z-]*\\) .*/\\1/p'); do\n"
      "  grep -q \"^ *$command\\b\" page; count=$((count + 1)); done; echo $count",
      "14\n");
}

static void test_completion(void) {
  assert_prints(
      "source $1/data/emberline.bash\n"
      "try() { COMP_WORDS=(emberline \"$@\"); COMP_CWORD=$#; _emberline; echo \"${COMPREPLY[*]}\"; }\n"
      "try re; try flame --prune; try task ren; try export a --format = p; try a.data --; try flame ''",
      "record report\n--prune-symbol --prune-library\nrename\npprof\n\n\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/installed/desktop-files", test_desktop_files);
  g_test_add_func("/installed/mime-types", test_mime_types);
  g_test_add_func("/installed/manual-page", test_manual_page);
  g_test_add_func("/installed/completion", test_completion);
  return g_test_run();
}
