/* For tests that act on a program while it runs. */
#pragma once

#include "support/support.h"

#include <gio/gio.h>

#define WAIT_LIMIT (60 * G_TIME_SPAN_SECOND)

#define wait_for(condition)                                                                                  \
  for (const gint64 deadline = g_get_monotonic_time() + WAIT_LIMIT; !(condition); g_usleep(20000))           \
  g_assert_cmpint(g_get_monotonic_time(), <, deadline)

/* Starts `program`, a path in the build tree, with the arguments that follow it. */
#define start(...) start_with((const char *[]){__VA_ARGS__, NULL})

static inline GSubprocess *start_with(const char **argv) {
  g_autoptr(GError) error = NULL;
  g_autofree char *program = g_path_is_absolute(argv[0]) ? g_strdup(argv[0]) : em_test_build_path(argv[0]);
  argv[0] = program;
  GSubprocess *child =
      g_subprocess_newv(argv, G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, &error);
  g_assert_no_error(error);
  return child;
}

/* Returns its exit status, or -1 if the signal ended it. */
static inline int end_with(GSubprocess *child, int signal) {
  g_subprocess_send_signal(child, signal);
  g_assert_true(g_subprocess_wait(child, NULL, NULL));
  return g_subprocess_get_if_exited(child) ? g_subprocess_get_exit_status(child) : -1;
}

static inline gboolean has_rows(const char *path) {
  g_autoptr(EmRecording) recording = em_recording_open(path, NULL);
  return recording && em_catalog_count_rows(em_recording_catalog(recording), EM_TRACK_METRIC) > 0;
}

/* A zombie counts as gone, since nobody may reap orphans in a container. */
static inline gboolean is_gone(int pid) {
  g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
  g_autofree char *stat = NULL;
  return !g_file_get_contents(path, &stat, NULL, NULL) || strstr(stat, ") Z ");
}

#define assert_property(recording, key, expected)                                                            \
  g_assert_cmpstr(em_catalog_get(em_recording_catalog(recording), key), ==, expected)
