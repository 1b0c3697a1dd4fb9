/* A kernel module's file has no addresses: the kernel links it as it loads it. These do the same in memory,
 * as if the module's code began at EM_KERNEL_MODULE_START. */
#pragma once

#include <gelf.h>
#include <glib.h>

/* Not 0, which in DWARF marks code that was discarded. */
#define EM_KERNEL_MODULE_START 0x10000

/* These two take NULL. Laying out gives sections their addresses, and leaves any other kind of file alone. */
gboolean em_elf_is_kernel_module(Elf *elf);
void em_kernel_module_lay_out(Elf *elf);
/* Completes the unpacked DWARF of a module that is laid out. FALSE for an unknown machine. */
gboolean em_kernel_module_relocate(Elf *elf);
