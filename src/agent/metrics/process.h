/* One followed process and its threads: takes their readings and sends them.
 *
 * A thread that has not run costs one read, of its schedstat. A process costs one more, of its stat. */
#pragma once

#include "agent/metrics/procfs.h"
#include "agent/protocol.h"

/* The files that are read only on request. */
typedef struct {
  bool io, switches, gpu;
  bool threads; /* Without it, threads are read only when their number changes, for their names. */
} EmAgentCollect;

#define EM_GPU_FILES_MAX 32

/* The DRM descriptors of a process, as of the last search for them. */
typedef struct {
  int fds[EM_GPU_FILES_MAX];
  size_t count;
  bool is_searched;
  unsigned age;         /* Sweeps since then. */
  unsigned descriptors; /* Of all kinds. */
  uint64_t activity;    /* Grows when the process runs. */
} EmGpuFiles;

typedef struct {
  pid_t pid;
  EmStat stat;
  uint64_t fields[EM_N_FIELDS];
  int stat_fd, io_fd;
  bool is_reaper;
  bool needs_cmdline;
  struct EmAgentThread *threads; /* By id. */
  size_t thread_count;
  EmGpuFiles gpu_files;
  uint64_t last_ticks, quiet_sweeps; /* Its cgroups are read only while it runs. */
} EmAgentProcess;

/* With its first reading taken; NULL if there is no such process. */
EmAgentProcess *em_agent_process_new(pid_t pid, EmAgentCollect collect);
void em_agent_process_free(EmAgentProcess *process);

/* Takes a reading. Returns false if the process has gone. */
bool em_agent_process_read(EmAgentProcess *process, EmAgentCollect collect);
/* Adds to EM_FIELD_GPU_USE or EM_FIELD_GPU_BYTES, which each reading makes unknown. */
void em_agent_process_add_gpu(EmAgentProcess *process, EmAgentField field, uint64_t amount);
/* Sends the last reading. `command`, unless NULL, stands in for the process's own arguments. */
void em_agent_process_send(EmAgentProcess *process, char *const *command);

/* Adds a reading to the frame that is being built. */
void em_frame_reading(const uint64_t *fields, const char *name);
