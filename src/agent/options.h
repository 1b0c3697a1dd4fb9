/* What the agent is asked to do. Strings point into its arguments. */
#pragma once

#include "agent/protocol.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
  EM_MODE_RECORD,
  EM_MODE_LIST,
  EM_MODE_PROBE,
  EM_MODE_LIVE,
  EM_MODE_THREAD,
  EM_MODE_THREADS
} EmAgentMode;

typedef struct {
  EmAgentMode mode;
  int32_t subject; /* The thread or process of a snapshot. */
  int64_t interval, duration;
  uint32_t parts; /* A bit for each EmAgentPart. */

  /* At most one of these three is set; with none, the target is the whole system. */
  const char *pids; /* Separated by commas. */
  const char *name;
  char *const *command;
  const char *folder; /* The command's, or NULL. */
  char **environment; /* NAME=VALUE, added to the command's; NULL, or ends with NULL. */

  size_t buffer_size; /* Bytes of each CPU's buffer for the kernel's events; 0 leaves it to the collector. */
  uint32_t frequency;
  const char *event; /* What to sample, as perf names it; NULL for cycles, or else cpu-clock. */
  bool wants_dwarf;
  EmSyscallMethod syscall_method;
} EmAgentOptions;

/* Takes them from standard input where protocol-start.h says so. Prints the usage and exits if they make no
 * sense. */
void em_agent_options_parse(EmAgentOptions *options, int argc, char **argv);

static inline bool em_agent_wants(const EmAgentOptions *options, EmAgentPart part) {
  return options->parts >> part & 1;
}
