/* A stub jumps through a slot of the global offset table, and the slot's relocation names the function.
 * Following the jump works for every linker, whereas the order of stubs and relocations differs. */
#include "symbols/plt.h"

#include "base/cursor.h"

#define JUMP_THROUGH_SLOT "\xff\x25"
#define USUAL_STUB_SIZE 16

static const char *name_target(const EmSymbolTable *table, Elf *elf, const GElf_Shdr *relocations,
                               const GElf_Rela *relocation) {
  if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
    const EmSymbol *resolver = em_symbol_table_find(table, relocation->r_addend);
    return resolver ? resolver->name : NULL;
  }
  Elf_Scn *symbols = elf_getscn(elf, relocations->sh_link);
  GElf_Shdr header;
  GElf_Sym symbol;
  if (!GELF_R_SYM(relocation->r_info) || !gelf_getshdr(symbols, &header) ||
      !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
    return NULL;
  return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* From a slot's address to the name of its function, borrowed from the table or the file. */
static GHashTable *name_slots(const EmSymbolTable *table, Elf *elf) {
  GHashTable *names = g_hash_table_new(NULL, NULL);
  GElf_Shdr header;
  GElf_Rela relocation;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
      continue;
    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
      const char *name = name_target(table, elf, &header, &relocation);
      if (name)
        g_hash_table_insert(names, GSIZE_TO_POINTER(relocation.r_offset), (gpointer)name);
    }
  }
  return names;
}

static void add_stubs(EmSymbolTable *table, const GElf_Shdr *header, const Elf_Data *data,
                      GHashTable *names) {
  const gsize size = header->sh_entsize ? header->sh_entsize : USUAL_STUB_SIZE;
  EmCursor code = em_cursor(data->d_buf, data->d_size);
  for (guint64 start = header->sh_addr; em_cursor_left(&code) >= size; start += size) {
    const EmCursor stub = em_cursor_take(&code, size);
    const guint8 *jump = memmem(stub.at, size, JUMP_THROUGH_SLOT, strlen(JUMP_THROUGH_SLOT));
    if (!jump)
      continue;
    EmCursor operand = {jump + strlen(JUMP_THROUGH_SLOT), stub.end, FALSE};
    const gint32 distance = (gint32)em_cursor_u32(&operand);
    const char *target =
        g_hash_table_lookup(names, GSIZE_TO_POINTER(start + (operand.at - stub.at) + distance));
    if (!target || operand.failed)
      continue;
    g_autofree char *name = g_strconcat(target, "@plt", NULL);
    em_symbol_table_add(table, &(EmSymbol){.start = start,
                                           .end = start + size,
                                           .name = em_symbol_table_keep(table, em_span(name)),
                                           .has_size = TRUE});
  }
}

void em_plt_add_symbols(EmSymbolTable *table, Elf *elf) {
  GElf_Ehdr file_header;
  GElf_Shdr header;
  size_t section_names = 0;
  if (!gelf_getehdr(elf, &file_header) || file_header.e_machine != EM_X86_64 ||
      elf_getshdrstrndx(elf, &section_names) != 0)
    return;
  g_autoptr(GHashTable) names = name_slots(table, elf);
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, section_names, header.sh_name) : NULL;
    const Elf_Data *data = name && g_str_has_prefix(name, ".plt") ? elf_getdata(section, NULL) : NULL;
    if (data)
      add_stubs(table, &header, data, names);
  }
  em_symbol_table_seal(table);
}
