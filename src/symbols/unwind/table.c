#include "symbols/unwind/table.h"

#include "base/id-map.h"
#include "symbols/elf-file.h"
#include "symbols/unwind/cfi.h"
#include "symbols/unwind/exidx.h"
#include "symbols/unwind/idioms.h"

/* The code at a program's entry point makes its last call within so many bytes. */
#define ENTRY_CODE_SIZE 96

static const char *const stub_sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};

struct EmUnwindTable {
  EmImage image;
  GElf_Ehdr header;
  GElf_Shdr stubs[G_N_ELEMENTS(stub_sections)];
  Dwarf_CFI *eh_frame;
  Elf *with_debug_frame; /* Until it is first needed: opening it may unpack all of its DWARF. */
  Dwarf *dwarf;

  EmIdMap known[2];   /* From an offset to one more than its rule's place; return addresses apart. */
  GByteArray *rules;  /* Each cut off after its last place. */
  GArray *operations; /* Dwarf_Op */
};

static gboolean has_debug_frame(Elf *elf) {
  return em_elf_section(elf, ".debug_frame") || em_elf_section(elf, ".zdebug_frame");
}

EmUnwindTable *em_unwind_table_new(Elf *binary, Elf *debug) {
  EmUnwindTable *table = g_new0(EmUnwindTable, 1);
  em_image_init(&table->image, binary);
  gelf_getehdr(binary, &table->header);
  for (guint i = 0; i < G_N_ELEMENTS(stub_sections); i++)
    gelf_getshdr(em_elf_section(binary, stub_sections[i]), &table->stubs[i]);
  table->eh_frame = dwarf_getcfi_elf(binary);
  table->with_debug_frame = has_debug_frame(binary) ? binary : has_debug_frame(debug) ? debug : NULL;
  table->rules = g_byte_array_new();
  table->operations = g_array_new(FALSE, FALSE, sizeof(Dwarf_Op));
  return table;
}

void em_unwind_table_free(EmUnwindTable *table) {
  dwarf_cfi_end(table->eh_frame);
  dwarf_end(table->dwarf);
  em_image_clear(&table->image);
  em_id_map_clear(&table->known[FALSE]);
  em_id_map_clear(&table->known[TRUE]);
  g_byte_array_unref(table->rules);
  g_array_unref(table->operations);
  g_free(table);
}

static Dwarf_CFI *get_debug_frame(EmUnwindTable *table) {
  if (table->with_debug_frame)
    table->dwarf = dwarf_begin_elf(g_steal_pointer(&table->with_debug_frame), DWARF_C_READ, NULL);
  return dwarf_getcfi(table->dwarf);
}

static gboolean is_in_stub(const EmUnwindTable *table, guint64 address) {
  for (guint i = 0; i < G_N_ELEMENTS(table->stubs); i++)
    if (address - table->stubs[i].sh_addr < table->stubs[i].sh_size)
      return TRUE;
  return FALSE;
}

static gboolean work_out(EmUnwindTable *table, const EmMachine *machine, guint64 address, gboolean is_return,
                         EmRule *rule) {
  /* After a call that never returns, the return address already lies in the next function. */
  const guint64 inside = address - is_return;
  EmRule idiom;
  const gboolean is_arm = machine->kind == EM_MACHINE_ARM;
  const gboolean has_row = em_cfi_find_rule(table->eh_frame, machine, inside, table->operations, rule) ||
                           em_cfi_find_rule(get_debug_frame(table), machine, inside, table->operations, rule);
  /* ARM's C libraries give their ways out of a handler and of a thread no row, or that of any function. */
  if ((!has_row || is_arm) &&
      em_idiom_in_code(machine, em_image_read(&table->image, address, EM_IDIOM_SIZE), is_return, &idiom) &&
      (!has_row || idiom.kind != EM_RULE_CALL)) {
    *rule = idiom;
    return TRUE;
  }
  if (has_row)
    return TRUE;
  if (is_in_stub(table, inside)) {
    em_idiom_entry(machine, rule);
    return TRUE;
  }
  if (is_arm && em_exidx_find_rule(&table->image, inside, rule))
    return TRUE;
  *rule = (EmRule){.kind = EM_RULE_OUTERMOST};
  return table->header.e_entry && inside - (table->header.e_entry & ~(guint64)is_arm) < ENTRY_CODE_SIZE;
}

static guint32 add_rule(EmUnwindTable *table, const EmMachine *machine, guint64 offset, gboolean is_return) {
  EmRule rule;
  guint64 address = 0;
  if (!em_image_address(&table->image, offset - is_return, &address) ||
      !work_out(table, machine, address + is_return, is_return, &rule))
    rule = (EmRule){.kind = EM_RULE_NONE};
  const guint32 id = table->rules->len + 1;
  /* The array always has room for a whole rule after the start of the last. */
  g_byte_array_append(table->rules, (const guint8 *)&rule, sizeof rule);
  g_byte_array_set_size(table->rules, id - 1 + offsetof(EmRule, places) + rule.count * sizeof(EmPlace));
  em_id_map_set(&table->known[is_return], offset, id);
  return id;
}

const EmRule *em_unwind_table_find(EmUnwindTable *table, const EmMachine *machine, guint64 offset,
                                   gboolean is_return, const Dwarf_Op **operations) {
  static const EmRule none = {.kind = EM_RULE_NONE};
  if (table->header.e_machine != machine->elf_machine)
    return &none;
  guint32 id = em_id_map_get(&table->known[is_return], offset);
  if (!id)
    id = add_rule(table, machine, offset, is_return);
  *operations = (const Dwarf_Op *)table->operations->data;
  return (const EmRule *)(table->rules->data + id - 1);
}
