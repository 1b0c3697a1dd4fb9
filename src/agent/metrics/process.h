/* One followed process and its threads: takes their readings and sends them.
 *
 * A thread that has not run costs one read, of its schedstat. A process costs one more, of its stat. */
#pragma once

#include "agent/metrics/procfs.h"
#include "agent/protocol.h"

/* The files that are read only on request. */
typedef struct {
  bool io, switches;
} EmAgentCollect;

typedef struct {
  pid_t pid;
  EmStat stat;
  uint64_t fields[EM_N_FIELDS];
  int stat_fd, io_fd;
  bool is_reaper;
  bool needs_cmdline;
  struct EmAgentThread *threads; /* By id. */
  size_t thread_count;
} EmAgentProcess;

/* With its first reading taken; NULL if there is no such process. */
EmAgentProcess *em_agent_process_new(pid_t pid, EmAgentCollect collect);
void em_agent_process_free(EmAgentProcess *process);

/* Takes a reading. Returns false if the process has gone. */
bool em_agent_process_read(EmAgentProcess *process, EmAgentCollect collect);
/* Sends the last reading. `command`, unless NULL, stands in for the process's own arguments. */
void em_agent_process_send(EmAgentProcess *process, char *const *command);
