#include "symbols/debug-sections.h"

#include "symbols/elf-file.h"
#include "symbols/kernel-module.h"

#include <zstd.h>

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which libelf knows from 0.189 on. */

static gboolean unpack_zstd(Elf *elf, Elf_Scn *section, GElf_Shdr *header, GPtrArray *buffers) {
  GElf_Chdr packing;
  Elf_Data *data = elf_getdata(section, NULL);
  const gsize start = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
  if (!data || !gelf_getchdr(section, &packing) || packing.ch_type != COMPRESSED_WITH_ZSTD)
    return FALSE;
  void *bytes = g_try_malloc(packing.ch_size);
  g_ptr_array_add(buffers, bytes);
  if (!bytes || ZSTD_decompress(bytes, packing.ch_size, (char *)data->d_buf + start, data->d_size - start) !=
                    packing.ch_size)
    return FALSE;
  data->d_buf = bytes;
  data->d_size = header->sh_size = packing.ch_size;
  data->d_type = ELF_T_BYTE;
  header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
  return gelf_update_shdr(section, header);
}

/* libdw would unpack these too, and they are a third of all. */
static gboolean is_needless(const char *name) {
  return g_str_has_prefix(name, ".debug_loc") || g_str_has_prefix(name, ".debug_mac") ||
         g_str_has_prefix(name, ".debug_pub") || g_str_equal(name, ".debug_frame");
}

Dwarf *em_debug_sections_open(Elf *elf, GPtrArray *buffers) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    const char *name = gelf_getshdr(section, &header) ? em_elf_section_name(elf, &header) : "";
    if (!g_str_has_prefix(name, ".debug_") || header.sh_type == SHT_NOBITS)
      continue;
    if (is_needless(name)) {
      header.sh_type = SHT_NOBITS;
      gelf_update_shdr(section, &header);
    } else if (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0 &&
               !unpack_zstd(elf, section, &header, buffers)) {
      return NULL;
    }
  }
  return !em_elf_is_kernel_module(elf) || em_kernel_module_relocate(elf)
             ? dwarf_begin_elf(elf, DWARF_C_READ, NULL)
             : NULL;
}
