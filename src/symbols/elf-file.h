/* Opening an ELF file that may be damaged or packed, and finding its parts. */
#pragma once

#include <gelf.h>
#include <glib.h>

/* Each has what those before it have. */
typedef enum { EM_DETAIL_EXPORTS, EM_DETAIL_NAMES, EM_DETAIL_LINES } EmElfDetail;

/* Takes `fd`, and keeps no descriptor. The file may be packed with gzip, xz or zstd, as kernel modules are.
 * NULL unless it is an ELF file whose sections are all there. Changes to the result stay in memory. */
Elf *em_elf_open(int fd);
/* The symbols that a stripped file keeps in .gnu_debugdata, as a file of their own; or NULL. */
Elf *em_elf_open_mini_debug_info(Elf *elf);

/* These take NULL for `elf`. A section without bytes in the file counts as absent. */
Elf_Scn *em_elf_section(Elf *elf, const char *name);
Elf_Scn *em_elf_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header);
/* Never NULL. */
const char *em_elf_section_name(Elf *elf, const GElf_Shdr *header);
/* An entry of either kind of relocation section; the addend is 0 where it has none. */
gboolean em_elf_relocation(Elf_Data *data, int index, GElf_Rela *relocation);

/* To be freed; NULL if it has none. */
char *em_elf_build_id(Elf *elf);
EmElfDetail em_elf_detail(Elf *elf);
/* FALSE for a separate debug file. */
gboolean em_elf_has_code(Elf *elf);
/* The build id of the file into which dwz has moved part of the DWARF, to be freed; or NULL. `path`, which
 * may be NULL, is borrowed from `elf`. */
char *em_elf_supplement(Elf *elf, const char **path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)
