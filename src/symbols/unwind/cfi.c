#include "symbols/unwind/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

static gboolean set_sum(EmPlace *place, guint64 base, guint64 offset) {
  place->base = base;
  place->offset = (gint32)offset;
  return (gint64)offset == place->offset;
}

/* Nearly all places are a sum, which needs no stack machine. */
static gboolean translate(const Dwarf_Op *source, gsize count, GArray *operations, EmPlace *place) {
  if (count == 1 && (source->atom == DW_OP_bregx || source->atom == DW_OP_regx)) {
    place->is_stored &= source->atom == DW_OP_bregx;
    return source->number < EM_REGISTER_COUNT &&
           set_sum(place, source->number, source->atom == DW_OP_bregx ? source->number2 : 0);
  }
  if (count && source->atom == DW_OP_call_frame_cfa &&
      (count == 1 || (count == 2 && source[1].atom == DW_OP_plus_uconst)))
    return set_sum(place, EM_BASE_CFA, count == 2 ? source[1].number : 0);
  if (count == 0 || count > G_MAXUINT8)
    return FALSE;
  place->length = count;
  set_sum(place, EM_BASE_EXPRESSION, operations->len);
  g_array_append_vals(operations, source, count);
  return TRUE;
}

static gboolean add_register(Dwarf_Frame *frame, guint number, GArray *operations, EmRule *rule) {
  Dwarf_Op space[3], *source = NULL;
  size_t count = 0;
  if (dwarf_frame_register(frame, (int)number, space, &source, &count) != 0)
    return FALSE;
  if (count == 0) {
    /* libdw also calls registers undefined that a table does not mention, and that keep their values. */
    if (source && number == rule->return_register)
      rule->kind = EM_RULE_OUTERMOST;
    return TRUE;
  }
  const gboolean is_value = source[count - 1].atom == DW_OP_stack_value;
  EmPlace *place = &rule->places[rule->count++];
  *place = (EmPlace){.target = number, .is_stored = !is_value};
  return translate(source, count - is_value, operations, place);
}

static gboolean read_row(Dwarf_Frame *frame, const EmMachine *machine, GArray *operations, EmRule *rule) {
  bool is_signal = false;
  const int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
  Dwarf_Op *source = NULL;
  size_t count = 0;
  *rule = (EmRule){.kind = is_signal ? EM_RULE_SIGNAL : EM_RULE_CALL, .return_register = return_register};
  if (return_register < 0 || return_register >= machine->register_count ||
      dwarf_frame_cfa(frame, &source, &count) != 0 || !translate(source, count, operations, &rule->cfa))
    return FALSE;
  for (guint number = 0; number < machine->register_count; number++)
    if (!add_register(frame, number, operations, rule))
      return FALSE;
  return TRUE;
}

gboolean em_cfi_find_rule(Dwarf_CFI *cfi, const EmMachine *machine, guint64 address, GArray *operations,
                          EmRule *rule) {
  Dwarf_Frame *frame = NULL;
  if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
    return FALSE;
  const gboolean is_usable = read_row(frame, machine, operations, rule);
  free(frame);
  return is_usable;
}
