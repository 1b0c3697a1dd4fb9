#include "symbols/unwind/image.h"

void em_image_init(EmImage *image, Elf *elf) {
  *image = (EmImage){.elf = elf, .segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr))};
  size_t count = 0;
  GElf_Phdr header, index = {0};
  elf_getphdrnum(elf, &count);
  for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++)
    if (header.p_type == PT_LOAD)
      g_array_append_val(image->segments, header);
    else if (header.p_type == PT_ARM_EXIDX)
      index = header;
  image->index = em_image_read(image, index.p_vaddr, index.p_filesz);
  image->index_address = index.p_vaddr;
}

void em_image_clear(EmImage *image) {
  g_array_unref(image->segments);
}

gboolean em_image_address(const EmImage *image, guint64 offset, guint64 *address) {
  for (guint i = 0; i < image->segments->len; i++) {
    const GElf_Phdr *segment = &g_array_index(image->segments, GElf_Phdr, i);
    *address = offset - segment->p_offset + segment->p_vaddr;
    if (offset - segment->p_offset < segment->p_filesz)
      return TRUE;
  }
  return FALSE;
}

EmCursor em_image_read(const EmImage *image, guint64 address, guint64 size) {
  for (guint i = 0; size && i < image->segments->len; i++) {
    const GElf_Phdr *segment = &g_array_index(image->segments, GElf_Phdr, i);
    const guint64 within = address - segment->p_vaddr;
    const Elf_Data *data = within < segment->p_filesz
                               ? elf_getdata_rawchunk(image->elf, (gint64)(segment->p_offset + within),
                                                      MIN(size, segment->p_filesz - within), ELF_T_BYTE)
                               : NULL;
    if (data)
      return em_cursor(data->d_buf, data->d_size);
  }
  return em_cursor(NULL, 0);
}
