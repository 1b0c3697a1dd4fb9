#include "symbols/elf-symbols.h"

#include "symbols/plt.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

typedef struct {
  int fd;
  Elf *elf;
  char *build_id;
} ElfFile;

static void elf_file_free(ElfFile *file) {
  elf_end(file->elf);
  close(file->fd);
  g_free(file->build_id);
  g_free(file);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* Takes `fd`, which may be -1. */
static ElfFile *open_matching(int fd, const char *build_id, EmSymbolStatus *status) {
  if (fd < 0)
    return NULL;
  elf_version(EV_CURRENT);
  g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
  file->fd = fd;
  file->elf = elf_begin(fd, ELF_C_READ, NULL);
  const void *bytes = NULL;
  const ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
  file->build_id = size > 1 ? em_build_id_to_text(bytes, size) : NULL;
  if (elf_kind(file->elf) == ELF_K_ELF && (!build_id || em_build_id_matches(build_id, file->build_id)))
    return g_steal_pointer(&file);
  *status = EM_SYMBOLS_OTHER_BUILD;
  return NULL;
}

/* Opens FOLDER/.build-id/ab/cdef…SUFFIX. */
static ElfFile *open_by_build_id(const EmFileProvider *provider, const char *folder, const char *build_id,
                                 const char *suffix) {
  if (!build_id || strlen(build_id) < 4)
    return NULL;
  g_autofree char *path = g_strdup_printf("%s/.build-id/%.2s/%s%s", folder, build_id, build_id + 2, suffix);
  EmSymbolStatus ignored = EM_SYMBOLS_FOUND;
  return open_matching(provider->open_file(provider, path), build_id, &ignored);
}

static void add_segments(EmSymbolTable *table, Elf *elf) {
  size_t count = 0;
  GElf_Phdr header;
  elf_getphdrnum(elf, &count);
  for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++)
    if (header.p_type == PT_LOAD)
      em_symbol_table_add_segment(table, header.p_offset, header.p_filesz, header.p_vaddr);
}

static void add_symbol(EmSymbolTable *table, Elf *elf, const GElf_Sym *symbol, const char *name,
                       gboolean has_thumb) {
  const int type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
  GElf_Shdr section;
  if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !name || !*name || *name == '$' ||
      !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) || !(section.sh_flags & SHF_EXECINSTR))
    return;
  const guint64 start = symbol->st_value & ~(guint64)has_thumb;
  EmSpan versioned = em_span(name);
  em_symbol_table_add(
      table, &(EmSymbol){
                 .start = start,
                 .end = symbol->st_size ? start + symbol->st_size : section.sh_addr + section.sh_size,
                 .name = em_symbol_table_keep(table, em_span_take_until(&versioned, '@')),
                 .binding = binding == STB_WEAK    ? EM_BIND_WEAK
                            : binding == STB_LOCAL ? EM_BIND_LOCAL
                                                   : EM_BIND_GLOBAL,
                 .has_size = symbol->st_size != 0,
             });
}

static Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header) {
  Elf_Scn *section = NULL;
  while ((section = elf_nextscn(elf, section)) &&
         (!gelf_getshdr(section, header) || header->sh_type != type)) {
  }
  return section;
}

/* Whether the file has a section of this type. */
static gboolean add_symbols(EmSymbolTable *table, Elf *elf, GElf_Word type) {
  GElf_Ehdr file_header;
  GElf_Shdr header;
  GElf_Sym symbol;
  const gboolean has_thumb = gelf_getehdr(elf, &file_header) && file_header.e_machine == EM_ARM;
  Elf_Scn *section = find_section(elf, type, &header);
  Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
  for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
    add_symbol(table, elf, &symbol, elf_strptr(elf, header.sh_link, symbol.st_name), has_thumb);
  return section != NULL;
}

static gboolean is_stripped(const ElfFile *file) {
  GElf_Shdr header;
  return !find_section(file->elf, SHT_SYMTAB, &header);
}

/* `debug` may be NULL. */
static EmSymbolTable *make_table(const ElfFile *file, const ElfFile *debug) {
  EmSymbolTable *table = em_symbol_table_new();
  add_segments(table, file->elf);
  if (!add_symbols(table, file->elf, SHT_SYMTAB) && (!debug || !add_symbols(table, debug->elf, SHT_SYMTAB)))
    add_symbols(table, file->elf, SHT_DYNSYM);
  em_symbol_table_seal(table);
  em_plt_add_symbols(table, file->elf);
  return table;
}

EmSymbolTable *em_elf_symbols_load(const EmFileProvider *provider, const char *path, const char *build_id,
                                   EmSymbolStatus *status) {
  *status = EM_SYMBOLS_NO_FILE;
  g_autofree char *perf_cache = g_build_filename(g_get_home_dir(), ".debug", NULL);
  g_autoptr(ElfFile) file = open_matching(provider->open_file(provider, path), build_id, status);
  if (!file && !(file = open_by_build_id(&em_local_files, perf_cache, build_id, "/elf")))
    return NULL;
  g_autoptr(ElfFile) debug =
      is_stripped(file) ? open_by_build_id(provider, EM_DEBUG_FOLDER, file->build_id, ".debug") : NULL;
  *status = EM_SYMBOLS_FOUND;
  return make_table(file, debug);
}

static ElfFile *open_copy(int fd, const char *build_id) {
  EmSymbolStatus ignored = EM_SYMBOLS_FOUND;
  return open_matching(fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0), build_id, &ignored);
}

EmElfKind em_elf_inspect(int fd, const char *build_id) {
  g_autoptr(ElfFile) file = open_copy(fd, build_id);
  return !file ? EM_ELF_OTHER : is_stripped(file) ? EM_ELF_STRIPPED : EM_ELF_WITH_SYMBOLS;
}

EmSymbolTable *em_elf_symbols_read(int fd, int debug_fd) {
  g_autoptr(ElfFile) file = open_copy(fd, NULL);
  g_autoptr(ElfFile) debug = open_copy(debug_fd, NULL);
  return file ? make_table(file, debug) : NULL;
}
