/* A process's memory map, from smaps. The kernel walks its page tables for that, so it is costly. */
#pragma once

#include "agent/protocol-live.h"

#include <stdbool.h>
#include <sys/types.h>

/* Reads it through the living thread `tid`, and sums the resident kB by kind. Fails if it may not be read. */
bool em_mappings_read(pid_t pid, pid_t tid, uint64_t sums[EM_N_MAPPING_KINDS]);
/* Sends those that were read last. */
void em_mappings_send(void);
