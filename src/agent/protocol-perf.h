/* The frames and requests of stack samples, off-CPU stacks and scheduling. See protocol.h.
 *
 * Records are the kernel's, as perf_event_open(2) describes them, with two exceptions: a mapping carries its
 * file's build id in place of the inode where the agent could read one, and the agent makes up records, with
 * the id 0, for the threads and mappings that it finds when it starts to watch a process.
 *
 * Files are pulled, one at a time and a burst at a time, so they never hold up measurements for long. */
#pragma once

#include "agent/protocol.h"

typedef enum {
  /* The bytes of each CPU's ring; the frequency of samples, or 0; the size of a `long`. The first frame. */
  EM_PERF_SETUP = EM_AGENT_PERF_FRAMES,
  /* An EmPerfUse; the event's name; its format if it is a tracepoint; its perf_event_attr, whose register
   * mask is that of the hello's machine. Events are numbered from 0. */
  EM_PERF_EVENT,
  /* The number of an event; then ids that its records carry. */
  EM_PERF_IDS,
  /* Whole records, in the order of their ring. */
  EM_PERF_RECORDS,
  /* A time up to which all records have been sent; whether that is the end. After the end, the agent answers
   * requests until EM_PERF_REQUEST_DONE. */
  EM_PERF_ROUND,
  /* A time; a CPU; its frequency in kHz. */
  EM_PERF_FREQUENCY,
  /* The next bytes of the file that was asked for. */
  EM_PERF_FILE_DATA,
  /* An EmPerfFileState. It ends the answer to each request for a file or for more. */
  EM_PERF_FILE_STATE,
} EmPerfFrame;

typedef enum {
  /* An EmPerfFileRequest, whose numbers are little-endian; then the path, with a NUL. */
  EM_PERF_REQUEST_FILE = EM_AGENT_PERF_FRAMES,
  EM_PERF_REQUEST_MORE,
  EM_PERF_REQUEST_DONE,
} EmPerfRequest;

typedef enum { EM_PERF_USE_PROFILE = 1, EM_PERF_USE_OFF_CPU, EM_PERF_USE_SCHED } EmPerfUse;

typedef enum {
  EM_PERF_FILE_MAPPED,  /* Known by its build id or, without one, by its path and inode. */
  EM_PERF_FILE_SYMBOLS, /* A file with the same build id that has a full symbol table. */
  EM_PERF_FILE_KALLSYMS,
  EM_PERF_FILE_JIT_MAP, /* The perf-PID.map of a process. */
} EmPerfFileKind;

typedef enum { EM_PERF_FILE_GOES_ON, EM_PERF_FILE_ENDED, EM_PERF_FILE_MISSING } EmPerfFileState;

#define EM_PERF_BUILD_ID_MAX 20

typedef struct {
  unsigned long long inode_or_pid;
  unsigned int kind;                           /* EmPerfFileKind */
  char build_id[2 * EM_PERF_BUILD_ID_MAX + 4]; /* Hexadecimal, padded with NULs. */
} EmPerfFileRequest;

typedef enum {
  EM_PERF_MISSING = 1,
  EM_PERF_DENIED,
  EM_PERF_USER_ONLY,
  EM_PERF_OWN_ONLY,
  EM_PERF_TARGET_DENIED,
  EM_PERF_UNKNOWN_EVENT,
  EM_PERF_UNSUPPORTED_EVENT,
  EM_PERF_EVENT_DENIED,
  EM_PERF_RATE_LOWERED,
  EM_PERF_NO_OFF_CPU_STACKS,
  EM_PERF_NO_SWITCH_RECORDS,
  EM_PERF_SCHED_DENIED,
  EM_PERF_NO_TRACEFS,
  EM_PERF_SCHED_IN_NAMESPACE,
  EM_PERF_SYSTEM_IN_NAMESPACE,
  EM_PERF_NO_DESCRIPTORS,
  EM_PERF_NO_MEMORY,
  EM_PERF_SMALL_BUFFER,
  EM_PERF_FAILED,
  EM_PERF_NEW_CPU,
  EM_N_PERF_OBSTACLES
} EmPerfObstacle;
