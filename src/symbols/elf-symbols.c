#include "symbols/elf-symbols.h"

#include "symbols/elf-file.h"
#include "symbols/kernel-module.h"
#include "symbols/plt.h"

#include <fcntl.h>

/* A debug file no longer says where its segments lay in the binary. Linkers put each at the first offset
 * after the one before that equals its address, modulo the alignment. */
static void add_segments(EmSymbolTable *table, Elf *elf, gboolean is_debug_file) {
  size_t count = 0;
  GElf_Phdr header;
  guint64 end = 0;
  elf_getphdrnum(elf, &count);
  for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &header); i++) {
    if (header.p_type != PT_LOAD)
      continue;
    if (is_debug_file) {
      header.p_offset = end + (header.p_vaddr - end) % MAX(header.p_align, 1);
      header.p_filesz = header.p_memsz;
      end = header.p_offset + header.p_filesz;
    }
    em_symbol_table_add_segment(table, header.p_offset, header.p_filesz, header.p_vaddr);
  }
}

/* Old versions, such as "cfree@GLIBC_2.2.5" for free(), and glibc's internal aliases yield to any other name.
 */
static EmBinding binding_of(const GElf_Sym *symbol, const char *name) {
  const int binding = GELF_ST_BIND(symbol->st_info);
  if (binding == STB_WEAK || g_str_has_prefix(name, "__GI_") || (strchr(name, '@') && !strstr(name, "@@")))
    return EM_BIND_WEAK;
  return binding == STB_LOCAL ? EM_BIND_LOCAL : EM_BIND_GLOBAL;
}

static void add_symbol(EmSymbolTable *table, Elf *elf, const GElf_Sym *symbol, const char *name,
                       const GElf_Ehdr *file_header) {
  const int type = GELF_ST_TYPE(symbol->st_info);
  GElf_Shdr section;
  if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !name || !*name || *name == '$' ||
      !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) || !(section.sh_flags & SHF_EXECINSTR))
    return;
  /* On ARM, the lowest bit marks Thumb code. */
  const guint64 start = (symbol->st_value & (file_header->e_machine == EM_ARM ? ~(guint64)1 : G_MAXUINT64)) +
                        (file_header->e_type == ET_REL ? section.sh_addr : 0);
  EmSpan versioned = em_span(name);
  em_symbol_table_add(
      table, &(EmSymbol){
                 .start = start,
                 .end = symbol->st_size ? start + symbol->st_size : section.sh_addr + section.sh_size,
                 .name = em_symbol_table_keep(table, em_span_take_until(&versioned, '@')),
                 .binding = binding_of(symbol, name),
                 .has_size = symbol->st_size != 0,
             });
}

/* Whether the file, which may be NULL, has a section of this type. */
static gboolean add_symbols(EmSymbolTable *table, Elf *elf, GElf_Word type) {
  GElf_Ehdr file_header;
  GElf_Shdr header;
  GElf_Sym symbol;
  Elf_Data *data = elf_getdata(em_elf_section_of_type(elf, type, &header), NULL);
  if (!data || !gelf_getehdr(elf, &file_header))
    return FALSE;
  for (int i = 0; gelf_getsym(data, i, &symbol); i++)
    add_symbol(table, elf, &symbol, elf_strptr(elf, header.sh_link, symbol.st_name), &file_header);
  return TRUE;
}

EmSymbolTable *em_elf_symbols_from(Elf *binary, Elf *debug) {
  EmSymbolTable *table = em_symbol_table_new();
  em_kernel_module_lay_out(binary);
  em_kernel_module_lay_out(debug);
  add_segments(table, binary ? binary : debug, !binary);
  if (!add_symbols(table, debug, SHT_SYMTAB) && !add_symbols(table, binary, SHT_SYMTAB)) {
    g_autoptr(Elf) others = em_elf_open_mini_debug_info(binary);
    add_symbols(table, binary, SHT_DYNSYM);
    add_symbols(table, others, SHT_SYMTAB);
  }
  em_symbol_table_seal(table);
  em_plt_add_symbols(table, binary);
  return table;
}

guint64 em_elf_symbol_address(Elf *elf, const char *name) {
  GElf_Shdr header;
  GElf_Sym symbol;
  Elf_Data *data = elf_getdata(em_elf_section_of_type(elf, SHT_SYMTAB, &header), NULL);
  for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
    if (g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) == 0)
      return symbol.st_value;
  return 0;
}

static Elf *open_copy(int fd) {
  return fd < 0 ? NULL : em_elf_open(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

EmElfKind em_elf_inspect(int fd, const char *build_id) {
  g_autoptr(Elf) elf = open_copy(fd);
  g_autofree char *actual = em_elf_build_id(elf);
  if (!elf || (build_id && !em_build_id_matches(build_id, actual)))
    return EM_ELF_OTHER;
  return em_elf_detail(elf) == EM_DETAIL_EXPORTS ? EM_ELF_STRIPPED : EM_ELF_WITH_SYMBOLS;
}

EmSymbolTable *em_elf_symbols_read(int fd, int debug_fd) {
  g_autoptr(Elf) binary = open_copy(fd);
  g_autoptr(Elf) debug = open_copy(debug_fd);
  g_autofree char *build_id = em_elf_build_id(binary);
  EmSymbolTable *table = binary ? em_elf_symbols_from(binary, debug) : NULL;
  if (!build_id && em_elf_detail(binary) == EM_DETAIL_LINES)
    em_symbol_table_hold_file(table, g_steal_pointer(&binary));
  return table;
}
