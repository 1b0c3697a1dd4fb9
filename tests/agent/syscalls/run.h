/* Runs the agent with one method of counting, and the workload, under a test's control. */
#pragma once

#include "base/units.h"
#include "import/agent-stream.h"
#include "tasks/background.h"

#include <unistd.h>

typedef struct {
  GSubprocess *agent;
  char *path;
  EmIngest *ingest;
  EmAgentStream *stream;
} Run;

static inline char *workload_path(void) {
  return em_test_build_path("tests/agent/syscalls/syscall-workload");
}

static inline int pid_of(GSubprocess *child) {
  return (int)g_ascii_strtoll(g_subprocess_get_identifier(child), NULL, 10);
}

/* Returns FALSE at the end of the stream. */
static inline gboolean run_read(Run *run) {
  char block[1 << 16];
  const gssize size =
      g_input_stream_read(g_subprocess_get_stdout_pipe(run->agent), block, sizeof block, NULL, NULL);
  g_assert_true(size >= 0 && em_agent_stream_feed(run->stream, block, size, NULL));
  return size > 0;
}

/* A whole sweep, and the report after it, that began after this was called. */
static inline void run_await_report(Run *run) {
  GPollableInputStream *output = G_POLLABLE_INPUT_STREAM(g_subprocess_get_stdout_pipe(run->agent));
  while (g_pollable_input_stream_is_readable(output) && run_read(run)) {
  }
  const guint64 wanted = em_agent_stream_count_sweeps(run->stream) + 3;
  while (em_agent_stream_count_sweeps(run->stream) < wanted)
    g_assert_true(run_read(run));
}

#define run_start(method, ...) run_start_with(NULL, method, (const char *[]){__VA_ARGS__, NULL})

/* `prefix`, unless NULL, is a command that runs the agent. */
static inline Run run_start_with(const char **prefix, EmSyscallMethod method, const char **arguments) {
  static guint runs;
  g_autofree char *agent = em_test_build_path("emberline-agent");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (prefix)
    g_strv_builder_addv(builder, prefix);
  g_strv_builder_add_many(builder, agent, "--interval=100000000",
                          em_label("--parts=%d", 1 << EM_PART_CPU | 1 << EM_PART_SYSCALLS).text,
                          em_label("--syscall-method=%d", method).text, NULL);
  g_strv_builder_addv(builder, arguments);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  Run run = {g_subprocess_newv((const char *const *)argv,
                               G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL),
             em_test_path(em_label("%u.emberline", ++runs).text)};
  run.ingest = em_ingest_new(run.path, EM_WRITE_ONCE, NULL);
  run.stream = em_agent_stream_new(run.ingest, &(EmAgentStreamSetup){.wanted = 1 << EM_METRIC_CPU});
  return run;
}

static inline void run_stop(Run *run) {
  g_assert_true(g_output_stream_close(g_subprocess_get_stdin_pipe(run->agent), NULL, NULL));
}

/* Waits for the agent to end, and frees the run. */
static inline EmRecording *run_finish(Run *run) {
  while (run_read(run)) {
  }
  g_assert_true(g_subprocess_wait(run->agent, NULL, NULL));
  g_assert_true(em_agent_stream_flush(run->stream, TRUE, NULL) && em_ingest_finish(run->ingest, NULL));
  em_agent_stream_free(run->stream);
  em_ingest_free(run->ingest);
  g_object_unref(run->agent);
  g_autofree char *path = run->path;
  return em_test_open(path);
}

/* Skips the test if this machine does not allow the method. */
static inline gboolean method_works(EmSyscallMethod method) {
  Run run = run_start(method, "true");
  g_autoptr(EmRecording) recording = run_finish(&run);
  const char *obstacle = em_catalog_get(em_recording_catalog(recording), EM_KEY_OBSTACLE_PREFIX "syscalls");
  g_assert_cmpstr(obstacle, !=, "syscalls_counter_ended");
  if (obstacle)
    g_test_skip_printf("The method cannot be used here: %s", obstacle);
  return !obstacle;
}

static inline void await_line(GSubprocess *workload) {
  char byte = 0;
  g_assert_cmpint(g_input_stream_read(g_subprocess_get_stdout_pipe(workload), &byte, 1, NULL, NULL), ==, 1);
}

/* Returns once it is ready. */
static inline GSubprocess *start_workload(const char *program, const char *mode) {
  g_autofree char *path = program ? g_strdup(program) : workload_path();
  GSubprocess *workload = g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, path, mode, NULL);
  await_line(workload);
  return workload;
}

static inline void ask(GSubprocess *workload) {
  g_assert_cmpint(kill(pid_of(workload), SIGUSR1), ==, 0);
  await_line(workload);
}

/* The first number in a file of /proc, after `label`. */
static inline int read_proc(int pid, const char *file, const char *label) {
  g_autofree char *text = em_test_read(em_label("/proc/%d/task/%d/%s", pid, pid, file).text, NULL);
  return (int)g_ascii_strtoll(strstr(text, label) + strlen(label), NULL, 10);
}

static inline gboolean has_state(int pid, const char *state) {
  g_autofree char *text = em_test_read(em_label("/proc/%d/status", pid).text, NULL);
  return strstr(text, em_label("State:\t%s", state).text) != NULL;
}

/* The agent's only child, where it launches no command. */
static inline int find_counter(Run *run) {
  g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
  for (const char *name; (name = g_dir_read_name(folder));) {
    g_autofree char *text = NULL;
    if (g_ascii_isdigit(*name) &&
        g_file_get_contents(em_label("/proc/%s/status", name).text, &text, NULL, NULL) &&
        strstr(text, em_label("\nPPid:\t%d\n", pid_of(run->agent)).text))
      return (int)g_ascii_strtoll(name, NULL, 10);
  }
  g_assert_not_reached();
}
