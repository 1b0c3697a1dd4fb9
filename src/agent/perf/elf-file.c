#include "agent/perf/elf-file.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOTES_MAX 4096
#define HEADERS_MAX 256

/* A field of a union of the two classes' structs. */
#define FIELD(both, name) (is_wide ? (uint64_t)(both).wide.name : (uint64_t)(both).narrow.name)

static bool read_at(int fd, void *data, size_t size, uint64_t offset) {
  return pread64(fd, data, size, (off64_t)offset) == (ssize_t)size;
}

static void read_notes(int fd, uint64_t offset, uint64_t size, EmElfFacts *facts) {
  uint32_t notes[NOTES_MAX / sizeof(uint32_t)];
  size = size < sizeof notes ? size : sizeof notes;
  if (!read_at(fd, notes, size, offset))
    return;
  for (uint64_t at = 0; at + sizeof(Elf32_Nhdr) <= size;) {
    const Elf32_Nhdr *note = (const void *)((const uint8_t *)notes + at);
    const uint64_t content = at + sizeof *note + ((uint64_t)note->n_namesz + 3) / 4 * 4;
    at = content + ((uint64_t)note->n_descsz + 3) / 4 * 4;
    if (at > size || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" ||
        memcmp(note + 1, "GNU", sizeof "GNU") != 0 || note->n_descsz > EM_PERF_BUILD_ID_MAX)
      continue;
    memcpy(facts->build_id, (const uint8_t *)notes + content, facts->build_id_size = note->n_descsz);
    for (size_t i = 0; i < facts->build_id_size; i++)
      snprintf(facts->text + 2 * i, 3, "%02x", facts->build_id[i]);
  }
}

bool em_elf_read_facts(int fd, EmElfFacts *facts) {
  union {
    Elf64_Ehdr wide;
    Elf32_Ehdr narrow;
  } file;
  union {
    Elf64_Phdr wide;
    Elf32_Phdr narrow;
  } segment;
  union {
    Elf64_Shdr wide;
    Elf32_Shdr narrow;
  } section;
  *facts = (EmElfFacts){0};
  if (!read_at(fd, &file, sizeof file, 0) || memcmp(file.wide.e_ident, ELFMAG, SELFMAG) != 0)
    return false;
  const bool is_wide = file.wide.e_ident[EI_CLASS] == ELFCLASS64;
  const size_t section_size = is_wide ? sizeof section.wide : sizeof section.narrow;
  const size_t segment_size = is_wide ? sizeof segment.wide : sizeof segment.narrow;
  /* Sections first: the segments of a separate debug file may describe the file that it was split from. */
  for (uint64_t i = 0; i < FIELD(file, e_shnum) && i < HEADERS_MAX &&
                       read_at(fd, &section, section_size, FIELD(file, e_shoff) + i * section_size);
       i++) {
    facts->has_symbol_table |= FIELD(section, sh_type) == SHT_SYMTAB;
    if (FIELD(section, sh_type) == SHT_NOTE && !facts->build_id_size)
      read_notes(fd, FIELD(section, sh_offset), FIELD(section, sh_size), facts);
  }
  for (uint64_t i = 0; i < FIELD(file, e_phnum) && i < HEADERS_MAX && !facts->build_id_size &&
                       read_at(fd, &segment, segment_size, FIELD(file, e_phoff) + i * segment_size);
       i++)
    if (FIELD(segment, p_type) == PT_NOTE)
      read_notes(fd, FIELD(segment, p_offset), FIELD(segment, p_filesz), facts);
  return true;
}

/* Its section headers end it. */
int em_elf_open_vdso(void) {
  const union {
    unsigned long address;
    const ElfW(Ehdr) * header;
  } image = {getauxval(AT_SYSINFO_EHDR)};
  const int fd = image.header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
  if (fd < 0 || write(fd, image.header,
                      image.header->e_shoff + (size_t)image.header->e_shnum * image.header->e_shentsize) > 0)
    return fd;
  close(fd);
  return -1;
}
