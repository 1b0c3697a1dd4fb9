#include "symbols/unwind/idioms.h"

#include "symbols/unwind/exidx.h"

/* Where the kernel's signal frames keep the registers; see asm/sigcontext.h and asm/ucontext.h. */
enum {
  SIGINFO_SIZE = 128,
  X86_64_REGISTERS = 40,
  ARM_REGISTERS = 32,
  ARM64_REGISTERS = SIGINFO_SIZE + 184,
  ARM64_EXTENSIONS = ARM64_REGISTERS + 280,
};

/* The magic number and size of the floating-point state, which is the first extension. */
#define ARM64_FPSIMD_HEADER G_GUINT64_CONSTANT(0x21046508001)

static void begin(const EmMachine *machine, EmRuleKind kind, EmRule *rule) {
  *rule = (EmRule){.kind = kind, .return_register = machine->link, .cfa.base = machine->stack_pointer};
}

void em_idiom_entry(const EmMachine *machine, EmRule *rule) {
  begin(machine, EM_RULE_CALL, rule);
  if (machine->kind == EM_MACHINE_X86_64) {
    rule->cfa.offset = machine->word_size;
    em_rule_add_stored(rule, machine->link, machine->stack_pointer, 0);
  }
}

gboolean em_idiom_frame_record(const EmMachine *machine, guint variant, EmRule *rule) {
  const gint32 word = machine->word_size;
  begin(machine, EM_RULE_CALL, rule);
  /* On ARM, GCC points at the record's second word and Clang at its first. */
  rule->cfa = (EmPlace){.base = machine->frame_pointer, .offset = variant ? word : 2 * word};
  em_rule_add_stored(rule, machine->frame_pointer, EM_BASE_CFA, -2 * word);
  em_rule_add_stored(rule, machine->link, EM_BASE_CFA, -word);
  return variant <= (machine->kind == EM_MACHINE_ARM);
}

static void restore_context(const EmMachine *machine, gint32 offset, EmRule *rule) {
  static const guint8 x86_64_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};
  const guint count = machine->register_count - (machine->kind != EM_MACHINE_ARM64);
  begin(machine, EM_RULE_SIGNAL, rule);
  rule->return_register = EM_TARGET_PC;
  for (guint i = 0; i <= count; i++, offset += machine->word_size)
    em_rule_add_stored(rule,
                       i == count                           ? EM_TARGET_PC
                       : machine->kind == EM_MACHINE_X86_64 ? x86_64_order[i]
                                                            : i,
                       EM_BASE_CFA, offset);
}

#define starts_with(code, bytes)                                                                             \
  (em_cursor_left(&(code)) >= sizeof(bytes) - 1 && memcmp((code).at, bytes, sizeof(bytes) - 1) == 0)

/* The number of the system call that ARM or Thumb code makes at once, or 0. */
static guint find_arm_system_call(EmCursor code) {
  const guint64 bytes = em_cursor_u64(&code);
  if ((bytes & ~(guint64)0xff) == G_GUINT64_CONSTANT(0xef000000e3a07000) || /* mov r7, #N; svc 0 */
      (bytes & 0xffffff00) == 0xdf002700)                                   /* movs r7, #N; svc 0 */
    return bytes & 0xff;
  const gboolean is_wide = (bytes & G_GUINT64_CONSTANT(0xffffff00ffff)) == G_GUINT64_CONSTANT(0xdf000700f04f);
  return is_wide ? bytes >> 16 & 0xff : 0;
}

/* A sample does not say whether it is of Thumb code, but nearly all ARM code has the condition "always". */
static gboolean is_at_edge_of_frame(guint32 word, EmRule *rule) {
  const guint16 first = word, second = word >> 16;
  const gboolean is_thumb = word >> 28 != 0xe;
  guint16 popped = 0;
  if (second == 0xe8bd)
    popped = first;
  else if (is_thumb && first == 0xe8bd)
    popped = second;
  else if (is_thumb && first >> 8 == 0xbd)
    popped = (first & 0xff) | 1 << EM_ARM_PC;
  if (popped >> EM_ARM_PC) {
    em_exidx_pop(rule, popped);
    return TRUE;
  }
  /* "push {…, lr}" and "bx lr" */
  return is_thumb ? first >> 8 == 0xb5 || (word & 0xc000ffff) == 0x4000e92d || first == 0x4770
                  : (word & 0xffffc000) == 0xe92d4000 || word == 0xe52de004 || word == 0xe12fff1e;
}

static gboolean find_in_arm_code(const EmMachine *machine, EmCursor code, gboolean is_return, EmRule *rule) {
  enum { EXIT = 1, SIGRETURN = 119, RT_SIGRETURN = 173 };
  const guint call = find_arm_system_call(code);
  if (call == SIGRETURN || call == RT_SIGRETURN) {
    restore_context(machine, ARM_REGISTERS + (call == RT_SIGRETURN ? SIGINFO_SIZE : 0), rule);
    return TRUE;
  }
  begin(machine, is_return ? EM_RULE_OUTERMOST : EM_RULE_CALL, rule);
  return is_return ? call == EXIT : is_at_edge_of_frame(em_cursor_u32(&code), rule);
}

/* glibc's table for clone() ends before the system call, since two threads come out of it. Here is the way
 * back: "test %rax, %rax; jl …; jz …; ret". */
static gboolean is_after_clone(EmCursor code) {
  return (em_cursor_u64(&code) & G_GUINT64_CONSTANT(0xff00ff00ffffffff)) ==
         G_GUINT64_CONSTANT(0xc30074007cc08548);
}

gboolean em_idiom_in_code(const EmMachine *machine, EmCursor code, gboolean is_return, EmRule *rule) {
  if (machine->kind == EM_MACHINE_ARM)
    return find_in_arm_code(machine, code, is_return, rule);
  if (machine->kind == EM_MACHINE_X86_64 && !is_return && is_after_clone(code)) {
    em_idiom_entry(machine, rule);
    return TRUE;
  }
  /* rt_sigreturn: "mov $15, %rax" or "%eax", and "syscall". */
  if (machine->kind != EM_MACHINE_X86_64 ||
      !(starts_with(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") || starts_with(code, "\xb8\x0f\0\0\0\x0f\x05")))
    return FALSE;
  restore_context(machine, X86_64_REGISTERS, rule);
  return TRUE;
}

gboolean em_idiom_on_stack(const EmThreadState *state, const EmRegisters *registers, EmRule *rule) {
  const EmMachine *machine = state->machine;
  guint64 header = 0;
  if (machine->kind != EM_MACHINE_ARM64 ||
      !em_thread_state_read(state, registers->values[machine->stack_pointer] + ARM64_EXTENSIONS,
                            sizeof header, &header) ||
      header != ARM64_FPSIMD_HEADER)
    return FALSE;
  restore_context(machine, ARM64_REGISTERS, rule);
  return TRUE;
}
