#include "tests/live/subject.h"

static char *read_line(const Subject *subject) {
  char *line = g_data_input_stream_read_line(subject->output, NULL, NULL, NULL);
  g_assert_nonnull(line);
  return line;
}

static gint64 await_rest(const Subject *subject) {
  g_autofree char *line = read_line(subject);
  for (;; g_usleep(1000)) {
    g_auto(EmTestRun) ps =
        em_test_spawn(NULL, (const char *const[]){"ps", "-Lo", "s=", "-q", subject->id, NULL});
    g_assert_cmpint(ps.status, ==, 0);
    if (g_str_equal(ps.out, "S\nS\nS\n"))
      return g_ascii_strtoll(line, NULL, 10);
  }
}

Subject subject_start(const char *argument) {
  static guint count;
  g_autofree char *path = em_test_build_path("tests/live/live-workload");
  Subject subject = {NULL};
  g_snprintf(subject.name, sizeof subject.name, "w%d-%u", getpid(), count++);
  subject.process = g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL,
                                     path, subject.name, argument, NULL);
  g_assert_nonnull(subject.process);
  g_strlcpy(subject.id, g_subprocess_get_identifier(subject.process), sizeof subject.id);
  subject.pid = (gint32)g_ascii_strtoll(subject.id, NULL, 10);
  subject.output = g_data_input_stream_new(g_subprocess_get_stdout_pipe(subject.process));
  await_rest(&subject);
  return subject;
}

void subject_clear(Subject *subject) {
  if (!subject->process)
    return;
  g_subprocess_force_exit(subject->process);
  g_assert_true(g_subprocess_wait(subject->process, NULL, NULL));
  g_clear_object(&subject->output);
  g_clear_object(&subject->process);
}

gint64 subject_burn(const Subject *subject) {
  g_assert_cmpint(g_output_stream_write(g_subprocess_get_stdin_pipe(subject->process), "\n", 1, NULL, NULL),
                  ==, 1);
  return await_rest(subject);
}

void subject_expect(const Subject *subject, const char *line) {
  g_autofree char *printed = read_line(subject);
  g_assert_cmpstr(printed, ==, line);
}
