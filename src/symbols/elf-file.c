#include "symbols/elf-file.h"

#include "base/cursor.h"
#include "symbols/symbol-table.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <unistd.h>

/* libelf takes a file that is cut off before its section headers for one that has none. */
static gboolean is_whole(Elf *elf) {
  GElf_Ehdr file_header;
  GElf_Shdr header;
  size_t size = 0, sections = 0;
  if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &file_header) || !elf_rawfile(elf, &size) ||
      elf_getshdrnum(elf, &sections) != 0 || (file_header.e_shoff && !sections))
    return FALSE;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_NOBITS &&
         (header.sh_offset > size || header.sh_size > size - header.sh_offset)))
      return FALSE;
  return TRUE;
}

Elf *em_elf_open(int fd) {
  if (fd < 0)
    return NULL;
  static gsize is_ready;
  if (g_once_init_enter(&is_ready))
    g_once_init_leave(&is_ready, elf_version(EV_CURRENT) + 1);
  g_autoptr(Elf) elf = dwelf_elf_begin(fd);
  const gboolean is_usable = elf && is_whole(elf); /* That has mapped or read all of it. */
  elf_cntl(elf, ELF_C_FDDONE);
  close(fd);
  return is_usable ? g_steal_pointer(&elf) : NULL;
}

Elf *em_elf_open_mini_debug_info(Elf *elf) {
  const Elf_Data *data = elf_rawdata(em_elf_section(elf, ".gnu_debugdata"), NULL);
  const int fd = data ? memfd_create("symbols", MFD_CLOEXEC) : -1;
  if (fd < 0 || pwrite(fd, data->d_buf, data->d_size, 0) == (ssize_t)data->d_size)
    return em_elf_open(fd);
  close(fd);
  return NULL;
}

const char *em_elf_section_name(Elf *elf, const GElf_Shdr *header) {
  size_t names = 0;
  const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
  return name ? name : "";
}

Elf_Scn *em_elf_section(Elf *elf, const char *name) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
        g_str_equal(em_elf_section_name(elf, &header), name))
      return section;
  return NULL;
}

Elf_Scn *em_elf_section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, header) && header->sh_type == type)
      return section;
  return NULL;
}

gboolean em_elf_relocation(Elf_Data *data, int index, GElf_Rela *relocation) {
  GElf_Rel plain;
  if (!data || data->d_type != ELF_T_REL)
    return gelf_getrela(data, index, relocation) != NULL;
  if (!gelf_getrel(data, index, &plain))
    return FALSE;
  *relocation = (GElf_Rela){plain.r_offset, plain.r_info};
  return TRUE;
}

char *em_elf_build_id(Elf *elf) {
  const void *bytes = NULL;
  const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
  return size > 1 ? em_build_id_to_text(bytes, size) : NULL;
}

EmElfDetail em_elf_detail(Elf *elf) {
  GElf_Shdr header;
  if (em_elf_section(elf, ".debug_info") || em_elf_section(elf, ".zdebug_info"))
    return EM_DETAIL_LINES;
  return em_elf_section_of_type(elf, SHT_SYMTAB, &header) ? EM_DETAIL_NAMES : EM_DETAIL_EXPORTS;
}

gboolean em_elf_has_code(Elf *elf) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR && header.sh_type != SHT_NOBITS)
      return TRUE;
  return !elf_nextscn(elf, NULL);
}

char *em_elf_supplement(Elf *elf, const char **path) {
  const Elf_Data *data = elf_rawdata(em_elf_section(elf, ".gnu_debugaltlink"), NULL);
  EmCursor link = data ? em_cursor(data->d_buf, data->d_size) : em_cursor(NULL, 0);
  const EmSpan name = em_cursor_string(&link);
  if (!em_cursor_left(&link))
    return NULL;
  if (path)
    *path = name.start;
  return em_build_id_to_text(link.at, em_cursor_left(&link));
}
