/* Runs the agent from a shell script that sets the scene, and decodes what it sent.
 *
 * The script runs in a folder of its own that anyone may use, with these:
 *   ./record ARGUMENT…   the agent, at an interval of 0.1 s, writing to ./stream
 *   ./agent, ./workload  the programs themselves
 *   await CONDITION…     waits until the command succeeds
 *   sweeps               waits until the agent has taken a whole new sweep
 *   $nobody COMMAND…     runs it without privileges
 *   $disk                the name for a file on a disk */
#pragma once

#include "support/support.h"

#include "import/agent-stream.h"

#define ALL_METRICS "--parts=15"
#define ONLY_GPU "--parts=16"
/* Four ticks: user and system time are each rounded down, for a process and for its children. */
#define TICKS 0.045

typedef struct {
  EmRecording *recording;
  GError *error;
  char *out;         /* The script's, then the launched command's. */
  GString *verdicts; /* Lines of "PART VERDICT OBSTACLE" for the metrics, with the verdict as a number. */
} Scene;

/* `wrapper` is a command, such as unshare, that runs the script; it may be empty. Returns FALSE, having
 * skipped the test, if the wrapper is not allowed here. */
gboolean scene_play(Scene *scene, const char *wrapper, const char *script);
void scene_clear(Scene *scene);
/* Skips the test and returns FALSE unless this is root. */
gboolean scene_is_root(void);

/* The number that follows `name` in the output. */
double scene_reported(const Scene *scene, const char *name);
/* `what` of the rows of a metric that meet `rows`, which may name the process as p and the thread as t. */
double scene_ask(const Scene *scene, const char *what, const char *metric, const char *rows);
/* A rate, summed over time; percentages give seconds. */
double scene_total(const Scene *scene, const char *metric, const char *rows);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)
