/* A running program of workload.c, and what /proc says of it. */
#pragma once

#include "base/units.h"
#include "support/support.h"

#include <gio/gio.h>

typedef struct {
  GSubprocess *process;
  GDataInputStream *output;
  int pid;
} Subject;

#define await(condition)                                                                                     \
  for (const gint64 deadline = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND; !(condition);               \
       g_usleep(2000))                                                                                       \
  g_assert_cmpint(g_get_monotonic_time(), <, deadline)

/* How many of its threads have `text` in their status. */
static inline int count_threads(int pid, const char *text) {
  g_autoptr(GDir) threads = g_dir_open(em_label("/proc/%d/task", pid).text, 0, NULL);
  int count = 0;
  for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
    g_autofree char *status = NULL;
    count += g_file_get_contents(em_label("/proc/%d/task/%s/status", pid, tid).text, &status, NULL, NULL) &&
             strstr(status, text);
  }
  return count;
}

static inline gboolean are_all_threads(int pid, const char *text) {
  return count_threads(pid, text) == count_threads(pid, "");
}

/* Whether no thread runs, and none has since a moment ago. */
static inline gboolean is_at_rest(int pid) {
  for (int i = 0; i < 3; i++, g_usleep(2000))
    if (count_threads(pid, "State:\tR") > 0)
      return FALSE;
  return TRUE;
}

/* `prefix` is a command to run it under, or "". */
static inline Subject subject_start(const char *prefix, const char *program) {
  g_autofree char *path = em_test_build_path("tests/snapshot/snapshot-workload"),
                  *script = g_strconcat("exec ", prefix, " \"$0\" \"$1\"", NULL);
  Subject subject = {g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL,
                                      "sh", "-c", script, path, program, NULL)};
  subject.output = g_data_input_stream_new(g_subprocess_get_stdout_pipe(subject.process));
  subject.pid = (int)g_ascii_strtoll(g_subprocess_get_identifier(subject.process), NULL, 10);
  g_autofree char *line = g_data_input_stream_read_line(subject.output, NULL, NULL, NULL);
  g_assert_cmpstr(line, ==, "ready");
  return subject;
}

/* It has to be alive, and none of its calls may have returned. */
static inline void subject_finish(Subject *subject) {
  g_output_stream_close(g_subprocess_get_stdin_pipe(subject->process), NULL, NULL);
  g_autofree char *complaint = g_data_input_stream_read_line(subject->output, NULL, NULL, NULL);
  g_assert_cmpstr(complaint, ==, NULL);
  g_assert_true(g_subprocess_wait_check(subject->process, NULL, NULL));
  g_object_unref(subject->output);
  g_object_unref(subject->process);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_finish)
