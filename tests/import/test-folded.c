/* Folded stacks. */
#include "import/queries.h"
#include "support/support.h"

static void test_stacks(void) {
  g_autoptr(EmRecording) recording = em_test_open_text("# a comment 7\n"
                                                       "main;operator new(unsigned long) 3\n"
                                                       "main;read_[k] 0.25\n"
                                                       "\n"
                                                       "main;operator new(unsigned long) 4  \n"
                                                       "main\t1,5\n");
  em_assert_rows(recording, FOLDED, "main|1.5\nmain;operator new(unsigned long)|7\nmain;read|0.25\n");
  em_assert_rows(recording, "SELECT DISTINCT ts, cpu, utid, event FROM sample", "NULL|NULL|NULL|samples\n");
  em_assert_rows(recording, WARNINGS, "");
  g_assert_false(em_recording_has_time(recording));
}

static void test_bad_lines(void) {
  g_autoptr(EmRecording) recording = em_test_open_text("a;b 1\na;c\na;d -2\na;e 1,000\na;b 2\na;f 1\n");
  em_assert_rows(recording, FOLDED, "a;b|3\na;f|1\n");
  em_assert_rows(recording, "SELECT message FROM warning",
                 "Lines that could not be read were skipped (#2, #3, #4)\n");
}

static void test_cut(void) {
  g_autoptr(EmRecording) in_name = em_test_open_text("a;b 1\na;c"),
                         in_count = em_test_open_text("a;b 1\na;c 1");
  em_assert_rows(in_name, FOLDED, "a;b|1\n");
  em_assert_rows(in_name, WARNINGS, "cut_off|1\n");
  em_assert_rows(in_count, WARNINGS, "last_line|1\n");
}

static void test_deep_stack(void) {
  g_autoptr(GString) text = g_string_new("root");
  for (int depth = 1; depth < 100000; depth++)
    g_string_append(text, ";again");
  g_autoptr(EmRecording) recording = em_test_open_text(g_string_append(text, " 5\n")->str);
  em_assert_rows(recording, "SELECT stack_id, weight FROM sample", "100000|5\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/folded/stacks", test_stacks);
  g_test_add_func("/folded/bad-lines", test_bad_lines);
  g_test_add_func("/folded/cut", test_cut);
  g_test_add_func("/folded/deep-stack", test_deep_stack);
  return g_test_run();
}
