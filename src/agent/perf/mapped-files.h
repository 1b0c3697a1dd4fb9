/* The files behind the mappings that were sent. These and kallsyms are all that the agent ever serves.
 *
 * A file is opened when its mapping is first seen, and stays open, so it may be deleted, or its process and
 * container may go. Processes are not trusted: what a path leads to must be the ELF file with the mapping's
 * inode, a debug file must have its build id, and a JIT map must belong to the owner of the process. */
#pragma once

#include "agent/protocol-perf.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  uint32_t major, minor;
  uint64_t inode, generation;
} EmFileIdentity;

/* PERF_RECORD_MMAP2. */
typedef struct {
  struct perf_event_header header;
  uint32_t pid, tid;
  uint64_t start, size, offset;
  union {
    EmFileIdentity file;
    struct {
      uint32_t size;
      uint8_t bytes[EM_PERF_BUILD_ID_MAX];
    } build_id;
  };
  uint32_t protection, flags;
  char path[];
} EmMappingRecord;

/* Notes the file of a mapping that was made at `time`, and puts its build id into the record. */
void em_mapped_files_add(EmMappingRecord *mapping, int64_t time);
/* The files of a process that has already exited may still be reached through its parent's root. */
void em_mapped_files_note_parent(pid_t pid, pid_t parent);
/* Looks for JIT maps, which are written some time after their process has mapped memory for code. */
void em_mapped_files_find_jit_maps(void);
/* A new descriptor, or -1. */
int em_mapped_files_open(const EmPerfFileRequest *request, const char *path);
