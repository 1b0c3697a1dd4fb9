/* Recording workload.c, and asking about its stacks. */
#pragma once

#include "import/queries.h"
#include "tasks/background.h"

#include <unistd.h>

#define WORKLOAD "tests/agent/perf/stacks-workload"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_WORDS ((const char *const[]){NULL})

/* Runs `emberline record` after the words of `prefix`. `out`, unless NULL, gets what it printed. */
static inline EmRecording *record_under(const char *const *prefix, const char *const *arguments, char **out) {
  g_autofree char *program = em_test_build_path("emberline"), *path = em_test_path("out.emberline");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)prefix);
  g_strv_builder_add_many(builder, program, "record", "-o", path, NULL);
  g_strv_builder_addv(builder, (const char **)arguments);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  g_auto(EmTestRun) run = em_test_spawn(NULL, (const char *const *)argv);
  if (run.status != 0)
    g_error("record failed: %s", run.err);
  if (out)
    *out = g_strconcat(run.out, run.err, NULL);
  return em_test_open(path);
}

#define record(...) record_under(NO_WORDS, WORDS(__VA_ARGS__), NULL)

/* The weight of the event's samples whose stack, as "outer;inner", matches a GLOB pattern. */
static inline double weigh(EmRecording *recording, const char *event, const char *thread,
                           const char *pattern) {
  g_autofree char *query = g_strdup_printf(
      WITH_PATHS "SELECT total(weight) FROM sample JOIN path ON id = stack_id JOIN thread USING (utid)"
                 " WHERE event = '%s' AND name GLOB '%s' AND text GLOB '%s'",
      event, thread, pattern);
  return em_test_sql_number(recording, query);
}

static inline gboolean succeeds(const char *const *argv) {
  g_auto(EmTestRun) run = em_test_spawn(NULL, argv);
  return run.status == 0;
}

/* Skips the test, and returns FALSE, unless perf itself can trace this machine. */
static inline gboolean needs_root(void) {
  if (geteuid() == 0 && succeeds(WORDS("perf", "stat", "-a", "-e", "sched:sched_switch", "true")))
    return TRUE;
  g_test_skip("needs root, perf and tracepoints");
  return FALSE;
}
