/* A stub jumps through a slot of the global offset table, and the slot's relocation names the function.
 * Following the jump works for every linker, whereas the order of stubs and relocations differs. */
#include "symbols/plt.h"

#include "base/cursor.h"
#include "symbols/elf-file.h"

/* Takes at least one byte of `code`, which is at `address`. Returns the slot if it has taken a stub, or 0. */
typedef guint64 (*TakeStub)(EmCursor *code, guint64 address, const GElf_Shdr *section);

static guint64 take_x86_64(EmCursor *code, guint64 address, const GElf_Shdr *section) {
  static const guint8 jump_through_slot[] = {0xff, 0x25};
  enum { USUAL_STUB_SIZE = 16 };
  const EmCursor stub = em_cursor_take(code, section->sh_entsize ? section->sh_entsize : USUAL_STUB_SIZE);
  const guint8 *jump = memmem(stub.at, em_cursor_left(&stub), jump_through_slot, sizeof jump_through_slot);
  if (!jump)
    return 0;
  EmCursor operand = {jump + sizeof jump_through_slot, stub.end, FALSE};
  const gint32 distance = (gint32)em_cursor_u32(&operand);
  return operand.failed ? 0 : address + (operand.at - stub.at) + distance;
}

/* Takes the next instruction if its bits under `mask` are `pattern`. `word` may be NULL. */
static gboolean take_if(EmCursor *code, guint32 mask, guint32 pattern, guint32 *word) {
  EmCursor rest = *code;
  const guint32 next = em_cursor_u32(&rest);
  if (rest.failed || (next & mask) != pattern)
    return FALSE;
  *code = rest;
  if (word)
    *word = next;
  return TRUE;
}

static guint64 skip_instruction(EmCursor *code, const guint8 *start) {
  code->at = start;
  em_cursor_u32(code);
  return 0;
}

/* [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716]; br x17 */
static guint64 take_arm64(EmCursor *code, guint64 address, const GElf_Shdr *section) {
  const guint8 *start = code->at;
  guint32 page = 0, load = 0;
  address += take_if(code, G_MAXUINT32, 0xd503245f, NULL) ? 4 : 0;
  if (!take_if(code, 0x9f00001f, 0x90000010, &page) || !take_if(code, 0xffc003ff, 0xf9400211, &load) ||
      !take_if(code, 0xffc003ff, 0x91000210, NULL))
    return skip_instruction(code, start);
  take_if(code, G_MAXUINT32, 0xd503219f, NULL);
  take_if(code, G_MAXUINT32, 0xd61f0220, NULL);
  const gint64 pages =
      (gint64)((page >> 5 & 0x3ffff) << 2 | (page >> 29 & 3)) - (page >> 23 & 1 ? 1 << 20 : 0);
  return (address & ~(guint64)0xfff) + pages * 0x1000 + (load >> 10 & 0xfff) * 8;
}

static guint32 rotated_constant(guint32 word) {
  const guint32 value = word & 0xff, rotation = (word >> 8 & 0xf) * 2;
  return rotation ? value >> rotation | value << (32 - rotation) : value;
}

/* [bx pc; nop, for Thumb callers]; add ip, pc, A; add ip, ip, B…; ldr pc, [ip, C]! */
static guint64 take_arm(EmCursor *code, guint64 address, const GElf_Shdr *section) {
  const guint8 *start = code->at;
  guint32 word = 0;
  address += take_if(code, 0xffff, 0x4778, NULL) ? 4 : 0;
  if (!take_if(code, 0xfffff000, 0xe28fc000, &word))
    return skip_instruction(code, start);
  guint32 slot = (guint32)address + 8 + rotated_constant(word);
  while (take_if(code, 0xfffff000, 0xe28cc000, &word))
    slot += rotated_constant(word);
  return take_if(code, 0xfffff000, 0xe5bcf000, &word) ? slot + (word & 0xfff) : 0;
}

typedef struct {
  GElf_Half machine;
  TakeStub take_stub;
  GElf_Word indirect_relocation; /* Its addend is the function that chooses the target. */
} Machine;

static const Machine machines[] = {
    {EM_X86_64, take_x86_64, R_X86_64_IRELATIVE},
    {EM_AARCH64, take_arm64, R_AARCH64_IRELATIVE},
    {EM_ARM, take_arm, R_ARM_IRELATIVE},
};

static const char *name_target(const EmSymbolTable *table, Elf *elf, const Machine *machine,
                               const GElf_Shdr *relocations, const GElf_Rela *relocation) {
  if (GELF_R_TYPE(relocation->r_info) == machine->indirect_relocation) {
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
static GHashTable *name_slots(const EmSymbolTable *table, Elf *elf, const Machine *machine) {
  GHashTable *names = g_hash_table_new(NULL, NULL);
  GElf_Shdr header;
  GElf_Rela relocation;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) ||
        !(header.sh_flags & SHF_ALLOC))
      continue;
    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; em_elf_relocation(data, i, &relocation); i++) {
      const char *name = name_target(table, elf, machine, &header, &relocation);
      if (name)
        g_hash_table_insert(names, GSIZE_TO_POINTER(relocation.r_offset), (gpointer)name);
    }
  }
  return names;
}

static void add_stubs(EmSymbolTable *table, const Machine *machine, const GElf_Shdr *header,
                      const Elf_Data *data, GHashTable *names) {
  for (EmCursor code = em_cursor(data->d_buf, data->d_size); em_cursor_left(&code);) {
    const guint64 end_of_all = header->sh_addr + data->d_size, start = end_of_all - em_cursor_left(&code);
    const guint64 slot = machine->take_stub(&code, start, header);
    const char *target = slot ? g_hash_table_lookup(names, GSIZE_TO_POINTER(slot)) : NULL;
    if (!target)
      continue;
    g_autofree char *name = g_strconcat(target, "@plt", NULL);
    em_symbol_table_add(table, &(EmSymbol){.start = start,
                                           .end = end_of_all - em_cursor_left(&code),
                                           .name = em_symbol_table_keep(table, em_span(name)),
                                           .has_size = TRUE});
  }
}

void em_plt_add_symbols(EmSymbolTable *table, Elf *elf) {
  GElf_Ehdr file_header;
  GElf_Shdr header;
  const Machine *machine = NULL;
  for (guint i = 0; i < G_N_ELEMENTS(machines) && gelf_getehdr(elf, &file_header); i++)
    machine = machines[i].machine == file_header.e_machine ? &machines[i] : machine;
  if (!machine)
    return;
  g_autoptr(GHashTable) names = name_slots(table, elf, machine);
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    const char *name = gelf_getshdr(section, &header) ? em_elf_section_name(elf, &header) : "";
    const Elf_Data *data =
        g_str_has_prefix(name, ".plt") || g_str_equal(name, ".iplt") ? elf_getdata(section, NULL) : NULL;
    if (data)
      add_stubs(table, machine, &header, data, names);
  }
  em_symbol_table_seal(table);
}
