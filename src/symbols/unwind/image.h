/* The bytes of an ELF file by the addresses at which they are linked. The file may be damaged in any way. */
#pragma once

#include "base/cursor.h"

#include <gelf.h>

typedef struct {
  Elf *elf;
  GArray *segments; /* GElf_Phdr of what is loaded. */
  EmCursor index;   /* ARM's .ARM.exidx. */
  guint64 index_address;
} EmImage;

void em_image_init(EmImage *image, Elf *elf);
void em_image_clear(EmImage *image);

/* FALSE if that part of the file is not loaded. */
gboolean em_image_address(const EmImage *image, guint64 offset, guint64 *address);
/* `size` bytes, or fewer at the end of a segment. They last as long as the file. */
EmCursor em_image_read(const EmImage *image, guint64 address, guint64 size);
