/* Readies a file's DWARF for libdw, in memory. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

/* Unpacks the sections that tell names and lines, hides the others, and relocates those of a kernel module,
 * which has to be laid out first. What it allocates goes to `buffers`, which must outlast the use of `elf`.
 * NULL if there is no DWARF, or if it is damaged. */
Dwarf *em_debug_sections_open(Elf *elf, GPtrArray *buffers);
