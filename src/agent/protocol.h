/* The stream that the agent writes to its standard output.
 *
 * It opens with EM_AGENT_MAGIC and the version. Then come frames: a type, the size of the payload, and the
 * payload. Those three numbers are 32 bits, little-endian. In a payload, numbers are unsigned LEB128 and text
 * ends with a NUL. A reader skips frames of unknown type and whatever follows the fields that it knows, so
 * additions need no new version. Counters are the kernel's own, from the start of the task. Times are
 * nanoseconds of CLOCK_MONOTONIC.
 *
 * Requests go the other way, to its standard input, as frames of the same shape. When that closes, the agent
 * ends without waiting for more. */
#pragma once

#define EM_AGENT_MAGIC "EMBERAGT"
#define EM_AGENT_MAGIC_SIZE 8
#define EM_AGENT_VERSION 1
#define EM_AGENT_PAYLOAD_MAX (1 << 20)
/* The kernel's own limit, PID_MAX_LIMIT. */
#define EM_AGENT_PID_MAX (1 << 22)

typedef enum {
  /* Ticks per second, page size, CPUs, memory in kB, whether delays are accounted; host, kernel, machine;
   * whether the agent is root. */
  EM_AGENT_HELLO = 1,
  /* The monotonic, boot-time and real-time clocks, read together. */
  EM_AGENT_CLOCKS,
  /* The monotonic and boot-time clocks. A sweep holds every living target: what it lacks has gone. */
  EM_AGENT_SWEEP_BEGIN,
  /* The EmAgentField values; the name. A parent comes before its children. */
  EM_AGENT_PROCESS,
  /* The last process's arguments, joined by spaces; sent at first, and when it runs another program. */
  EM_AGENT_CMDLINE,
  /* As EM_AGENT_PROCESS, for a thread of the last process. */
  EM_AGENT_THREAD,
  /* The id of a thread of the last process that has not run since its last reading. */
  EM_AGENT_IDLE_THREAD,
  EM_AGENT_SWEEP_END,
  /* The descriptor, 1 or 2; then the bytes that the launched command wrote to it. */
  EM_AGENT_OUTPUT,
  /* Whether a signal ended the launched command; that signal, or the exit status. */
  EM_AGENT_EXIT,
  /* An EmAgentEnd. The last frame. */
  EM_AGENT_END,
  /* An EmAgentFailure; what it is about; the system's message. The last frame. */
  EM_AGENT_FAILURE,
  /* A pid; its name; its arguments. The answer to --list. */
  EM_AGENT_LISTED,
  /* An EmAgentPart; an EmAgentVerdict; an obstacle, as the part's own header numbers them, or 0; a detail.
   * --probe is answered by a hello and these. A task sends one for each part that it cannot collect whole. */
  EM_AGENT_VERDICT,

  /* Each of these starts a range of EM_AGENT_RANGE types, for frames and requests, with a header of its own.
   */
  EM_AGENT_PERF_FRAMES = 0x100,     /* protocol-perf.h */
  EM_AGENT_SYSCALL_FRAMES = 0x200,  /* protocol-syscalls.h */
  EM_AGENT_METRIC_FRAMES = 0x300,   /* protocol-metrics.h */
  EM_AGENT_LIVE_FRAMES = 0x400,     /* protocol-live.h */
  EM_AGENT_SNAPSHOT_FRAMES = 0x500, /* protocol-snapshot.h */
} EmAgentFrame;

#define EM_AGENT_RANGE 0x100
#define EM_AGENT_REQUEST_MAX (16 << 10)

typedef enum {
  /* Take a last reading and end. */
  EM_REQUEST_STOP = 1,
} EmAgentRequest;

/* What can be collected. Tasks are stored with these as bits, so new ones go at the end. */
typedef enum {
  EM_PART_CPU,
  EM_PART_MEMORY,
  EM_PART_IO,
  EM_PART_SWITCHES,
  EM_PART_GPU,
  EM_PART_SYSCALLS,
  EM_PART_SAMPLES,
  EM_PART_OFF_CPU,
  EM_PART_SCHED,
  EM_N_PARTS
} EmAgentPart;

/* As `record --collect` spells them. */
#define EM_PART_NAMES                                                                                        \
  { "cpu", "memory", "io", "switches", "gpu", "syscalls", "samples", "off-cpu", "sched" }

typedef enum { EM_PART_AVAILABLE, EM_PART_LIMITED, EM_PART_UNAVAILABLE } EmAgentVerdict;

typedef enum { EM_SYSCALLS_AUTO, EM_SYSCALLS_TRACEPOINTS, EM_SYSCALLS_PTRACE } EmSyscallMethod;

/* A reading is the number of its fields, and these. Those that do not apply are 0. */
typedef enum {
  EM_FIELD_ID,
  EM_FIELD_FLAGS, /* EmAgentFlags */
  EM_FIELD_START, /* Ticks of the boot-time clock. */
  EM_FIELD_PARENT,
  EM_FIELD_USER, /* Ticks, like the next three. Includes guest time. */
  EM_FIELD_SYSTEM,
  EM_FIELD_GUEST,
  EM_FIELD_IO_DELAY,
  EM_FIELD_WAIT, /* Nanoseconds. */
  EM_FIELD_CPU,
  EM_FIELD_MINOR_FAULTS,
  EM_FIELD_MAJOR_FAULTS,
  EM_FIELD_VIRTUAL_BYTES,
  EM_FIELD_RESIDENT_PAGES,
  EM_FIELD_READ_BYTES, /* A process's include those of the children that it has reaped. */
  EM_FIELD_WRITE_BYTES,
  EM_FIELD_VOLUNTARY,
  EM_FIELD_INVOLUNTARY,
  EM_FIELD_CHILD_USER,
  EM_FIELD_CHILD_SYSTEM,
  EM_FIELD_CHILD_MINOR_FAULTS,
  EM_FIELD_CHILD_MAJOR_FAULTS,
  EM_FIELD_GPU_USE, /* Since the sweep before; see EM_AGENT_WHOLE_GPU. */
  EM_FIELD_GPU_BYTES,
  EM_N_FIELDS
} EmAgentField;

typedef enum {
  EM_AGENT_HAS_MEMORY = 1 << 0,
  EM_AGENT_HAS_IO = 1 << 1,
  EM_AGENT_HAS_WAIT = 1 << 2,
  EM_AGENT_HAS_SWITCHES = 1 << 3,
  EM_AGENT_IO_DENIED = 1 << 4,
  /* The agent itself, as the parent of a launched command and its orphans. Only its children count. */
  EM_AGENT_IS_REAPER = 1 << 5,
  EM_AGENT_HAS_GPU_USE = 1 << 6,
  EM_AGENT_HAS_GPU_BYTES = 1 << 7,
  /* Of an exited thread: its process ends with it. */
  EM_AGENT_IS_LAST = 1 << 8,
  /* Of an exited thread: from perf counters. All CPU time is given as user time and can drift from that of
   * /proc, and faults are those of user space. */
  EM_AGENT_IS_COUNTED = 1 << 9,
  EM_AGENT_LACKS_FAULTS = 1 << 10,
} EmAgentFlags;

typedef enum { EM_AGENT_END_DURATION, EM_AGENT_END_EXITED, EM_AGENT_END_STOPPED } EmAgentEnd;

typedef enum {
  EM_AGENT_FAILED_SYSTEM,
  EM_AGENT_FAILED_LAUNCH,
  EM_AGENT_FAILED_PID,
  EM_AGENT_FAILED_NAME,
  EM_AGENT_FAILED_NO_PROGRAM,
  EM_AGENT_FAILED_PROGRAM_DENIED,
  EM_AGENT_FAILED_FOLDER,
  EM_AGENT_FAILED_USER,
  EM_AGENT_FAILED_PID_DENIED,
} EmAgentFailure;
