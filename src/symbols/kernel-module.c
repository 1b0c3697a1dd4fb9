#include "symbols/kernel-module.h"

#include "base/cursor.h"
#include "symbols/elf-file.h"

/* Where code goes whose place is not known: beyond any module's end. */
#define ELSEWHERE 0x40000000

static const struct {
  GElf_Half machine;
  GElf_Word type;
  gsize size;
} absolute_relocations[] = {
    {EM_X86_64, R_X86_64_64, 8},      {EM_X86_64, R_X86_64_32, 4},      {EM_X86_64, R_X86_64_32S, 4},
    {EM_AARCH64, R_AARCH64_ABS64, 8}, {EM_AARCH64, R_AARCH64_ABS32, 4}, {EM_ARM, R_ARM_ABS32, 4},
};

gboolean em_elf_is_kernel_module(Elf *elf) {
  GElf_Ehdr header;
  return gelf_getehdr(elf, &header) && header.e_type == ET_REL;
}

/* The kernel puts the sections of code one after another in the file's order, and those of initialisation
 * apart. It resizes a .plt, so the file does not tell where the sections after that one go. */
void em_kernel_module_lay_out(Elf *elf) {
  guint64 next = EM_KERNEL_MODULE_START, next_elsewhere = ELSEWHERE;
  gboolean is_past_stubs = FALSE;
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; em_elf_is_kernel_module(elf) && (section = elf_nextscn(elf, section));) {
    if (!gelf_getshdr(section, &header))
      continue;
    const char *name = em_elf_section_name(elf, &header);
    is_past_stubs |= g_str_equal(name, ".plt");
    if (!(header.sh_flags & SHF_EXECINSTR))
      continue;
    guint64 *place = is_past_stubs || g_str_has_prefix(name, ".init") ? &next_elsewhere : &next;
    const guint64 alignment = MAX(header.sh_addralign, 1);
    header.sh_addr = (*place + alignment - 1) / alignment * alignment;
    *place = header.sh_addr + header.sh_size;
    gelf_update_shdr(section, &header);
  }
}

/* 0 for other relocations; with `type` NULL, for a machine that has none here. */
static gsize size_of(GElf_Half machine, const GElf_Word *type) {
  for (guint i = 0; i < G_N_ELEMENTS(absolute_relocations); i++)
    if (absolute_relocations[i].machine == machine && (!type || absolute_relocations[i].type == *type))
      return absolute_relocations[i].size;
  return 0;
}

static void apply(Elf *elf, GElf_Half machine, Elf_Scn *section, const GElf_Shdr *header) {
  Elf_Data *relocations = elf_getdata(section, NULL),
           *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
  const Elf_Data *target = elf_getdata(elf_getscn(elf, header->sh_info), NULL);
  GElf_Rela relocation;
  for (int i = 0; target && em_elf_relocation(relocations, i, &relocation); i++) {
    const gsize size = size_of(machine, &(GElf_Word){GELF_R_TYPE(relocation.r_info)});
    EmCursor bytes = em_cursor(target->d_buf, target->d_size);
    em_cursor_take(&bytes, relocation.r_offset);
    GElf_Sym symbol;
    GElf_Shdr home;
    if (!size || !bytes.at || em_cursor_left(&bytes) < size ||
        !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) ||
        !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home))
      continue;
    const guint64 value = GUINT64_TO_LE(
        home.sh_addr + symbol.st_value +
        (header->sh_type == SHT_REL ? em_cursor_uint(&bytes, size) : (guint64)relocation.r_addend));
    memcpy((char *)target->d_buf + relocation.r_offset, &value, size);
  }
}

gboolean em_kernel_module_relocate(Elf *elf) {
  GElf_Ehdr file_header;
  GElf_Shdr header, target;
  if (!gelf_getehdr(elf, &file_header) || !size_of(file_header.e_machine, NULL))
    return FALSE;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, &header) && (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
        gelf_getshdr(elf_getscn(elf, header.sh_info), &target) && target.sh_type == SHT_PROGBITS &&
        g_str_has_prefix(em_elf_section_name(elf, &target), ".debug_"))
      apply(elf, file_header.e_machine, section, &header);
  return TRUE;
}
