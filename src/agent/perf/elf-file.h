/* The little that the agent needs to know of an ELF file, of either class. */
#pragma once

#include "agent/protocol-perf.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint8_t build_id[EM_PERF_BUILD_ID_MAX];
  uint8_t build_id_size;                   /* 0 without one, and for one that is too long. */
  char text[2 * EM_PERF_BUILD_ID_MAX + 1]; /* The same in hexadecimal. */
  bool has_symbol_table;
} EmElfFacts;

/* False if it is no ELF file. */
bool em_elf_read_facts(int fd, EmElfFacts *facts);
/* A file that holds the agent's own vDSO, or -1. */
int em_elf_open_vdso(void);
