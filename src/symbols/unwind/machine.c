#include "symbols/unwind/machine.h"

#include <elf.h>

enum { PC = 0xfe, UNUSED = 0xff, PERF_ARM_PC = 15, PERF_ARM64_PC = 32 };

static const EmMachine x86_64 = {EM_MACHINE_X86_64, EM_X86_64, 8, 7, 6, 16, 17},
                       arm64 = {EM_MACHINE_ARM64, EM_AARCH64, 8, 31, 29, 30, 32},
                       arm = {EM_MACHINE_ARM, EM_ARM, 4, 13, 11, 14, 16};

static const EmMachine *find_machine(const char *architecture, gboolean is_32_bit) {
  if (g_str_equal(architecture, "x86_64"))
    return is_32_bit ? NULL : &x86_64;
  if (g_str_has_prefix(architecture, "arm") || g_str_equal(architecture, "aarch64"))
    return is_32_bit ? &arm : &arm64;
  return NULL;
}

/* A perf that was killed has not said, but it asks for all general registers, whose number tells. */
static const char *guess(guint64 mask) {
  return mask == 0xff0fff ? "x86_64" : mask == 0x1ffffffff ? "aarch64" : "";
}

/* See asm/perf_regs.h. An arm64 kernel gives a 32-bit thread's registers their ARM numbers, except that older
 * ones have the pc only in their own place, which comes later. */
static guint to_dwarf(const EmMachine *machine, guint bit) {
  static const guint8 of_x86[] = {0,      3,      2,      1,      4, 5, 6,  7,  PC, UNUSED, UNUSED, UNUSED,
                                  UNUSED, UNUSED, UNUSED, UNUSED, 8, 9, 10, 11, 12, 13,     14,     15};
  if (machine == &x86_64)
    return bit < G_N_ELEMENTS(of_x86) ? of_x86[bit] : UNUSED;
  if (bit == PERF_ARM64_PC || (machine == &arm && bit == PERF_ARM_PC))
    return PC;
  return bit < machine->register_count ? bit : UNUSED;
}

gboolean em_thread_state_init(EmThreadState *state, const char *architecture, gboolean is_32_bit,
                              guint64 mask, EmCursor words) {
  *state = (EmThreadState){
      .machine = find_machine(architecture && *architecture ? architecture : guess(mask), is_32_bit)};
  if (!state->machine)
    return FALSE;
  gboolean has_pc = FALSE;
  for (; mask; mask &= mask - 1) {
    const guint number = to_dwarf(state->machine, __builtin_ctzll(mask));
    const guint64 value = em_cursor_u64(&words) & (is_32_bit ? G_MAXUINT32 : G_MAXUINT64);
    has_pc |= number == PC;
    if (number == PC)
      state->registers.pc = value;
    else if (number != UNUSED)
      em_registers_set(&state->registers, number, value);
  }
  return has_pc && !words.failed &&
         em_registers_get(&state->registers, state->machine->stack_pointer, &state->stack_address);
}
