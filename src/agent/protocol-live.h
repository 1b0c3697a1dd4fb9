/* The frames and requests of --live; see protocol.h.
 *
 * After its hello the agent does nothing but answer. A reading is whole by itself: EM_LIVE_BEGIN, the CPUs,
 * each process with its threads and mappings, and EM_LIVE_END. */
#pragma once

#include "agent/protocol.h"

#include <stdint.h>

typedef enum {
  /* The number of EmLiveSystemField values, and those. */
  EM_LIVE_BEGIN = EM_AGENT_LIVE_FRAMES,
  /* Its number; the number of EmLiveCpuField values, and those. */
  EM_LIVE_CPU,
  /* The number of EmLiveField values, and those; its name; what it is blocked on; its user's name; its
   * arguments, joined by spaces. Text that is unknown, or was not asked for, is empty. */
  EM_LIVE_PROCESS,
  /* As EM_LIVE_PROCESS without the last two, for a thread of the last process. */
  EM_LIVE_THREAD,
  /* Of the last process: start; end; offset; resident kB; an EmMappingKind; permissions; path. */
  EM_LIVE_MAPPING,
  EM_LIVE_END,
  /* An EmSignalOutcome. */
  EM_LIVE_SIGNALLED,
} EmLiveFrame;

typedef enum {
  EM_LIVE_REQUEST_READING = EM_AGENT_LIVE_FRAMES, /* An EmLiveRequest. */
  EM_LIVE_REQUEST_SIGNAL,                         /* An EmSignalRequest. */
} EmLiveRequestType;

typedef enum {
  EM_LIVE_WANTS_THREADS = 1 << 0,
  EM_LIVE_WANTS_BLOCKER = 1 << 1,
  EM_LIVE_WANTS_USER = 1 << 2,
  EM_LIVE_WANTS_COMMAND = 1 << 3,
  EM_LIVE_WANTS_KINDS = 1 << 4,    /* Memory by kind of mapping, which is costly. */
  EM_LIVE_WANTS_MAPPINGS = 1 << 5, /* Of the focus only. */
} EmLiveWants;

/* Little-endian, like the next. */
typedef struct {
  uint32_t wants;
  uint32_t focus;       /* A pid, or 0. */
  uint32_t focus_wants; /* What is wanted of that process besides. */
} EmLiveRequest;

typedef struct {
  uint64_t start; /* EM_LIVE_START of the process that is meant. */
  uint32_t pid, signal;
} EmSignalRequest;

typedef enum { EM_SIGNAL_SENT, EM_SIGNAL_GONE, EM_SIGNAL_DENIED, EM_SIGNAL_FAILED } EmSignalOutcome;

typedef enum {
  EM_MAPPING_ELF,
  EM_MAPPING_STACK,
  EM_MAPPING_SHARED,
  EM_MAPPING_PRIVATE,
  EM_N_MAPPING_KINDS
} EmMappingKind;

typedef enum {
  EM_LIVE_MONOTONIC,
  EM_LIVE_BOOTTIME,
  EM_LIVE_REALTIME,
  EM_LIVE_TICK,   /* Nanoseconds. */
  EM_LIVE_MEMORY, /* kB, like the next three. */
  EM_LIVE_AVAILABLE,
  EM_LIVE_SWAP,
  EM_LIVE_SWAP_FREE,
  EM_LIVE_LOAD, /* Three load averages, in hundredths. */
  EM_N_LIVE_SYSTEM_FIELDS = EM_LIVE_LOAD + 3
} EmLiveSystemField;

/* Ticks, in the order of /proc/stat. */
typedef enum {
  EM_LIVE_CPU_USER,
  EM_LIVE_CPU_NICE,
  EM_LIVE_CPU_SYSTEM,
  EM_LIVE_CPU_IDLE,
  EM_LIVE_CPU_IO_WAIT,
  EM_LIVE_CPU_IRQ,
  EM_LIVE_CPU_SOFT_IRQ,
  EM_LIVE_CPU_STEAL,
  EM_N_LIVE_CPU_FIELDS
} EmLiveCpuField;

/* Added to priorities and nice values, which may be negative. */
#define EM_LIVE_BIAS 101

typedef enum {
  EM_LIVE_ID,
  EM_LIVE_START, /* Ticks of the boot-time clock. */
  EM_LIVE_DELAY, /* Nanoseconds from the reading's beginning to that of the next field. */
  EM_LIVE_RUN,   /* Nanoseconds on a CPU. */
  EM_LIVE_STATE, /* The kernel's letter. */
  EM_LIVE_PRIORITY,
  EM_LIVE_NICE,
  EM_LIVE_LAST_CPU,
  EM_N_LIVE_THREAD_FIELDS,
  EM_LIVE_FLAGS = EM_N_LIVE_THREAD_FIELDS, /* EmLiveFlags */
  EM_LIVE_PARENT,
  EM_LIVE_TERMINAL, /* A device number, or 0. */
  EM_LIVE_THREADS,
  EM_LIVE_RESIDENT, /* kB, like one more for each EmMappingKind. */
  EM_LIVE_KINDS,
  EM_N_LIVE_FIELDS = EM_LIVE_KINDS + EM_N_MAPPING_KINDS
} EmLiveField;

typedef enum { EM_LIVE_HAS_KINDS = 1 << 0 } EmLiveFlags;
