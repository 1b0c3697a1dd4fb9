/* The parts of the tables' languages that compilers seldom use, against the examples of their standards. */
#include "support/support.h"
#include "symbols/unwind/exidx.h"
#include "symbols/unwind/expression.h"
#include "symbols/unwind/idioms.h"

#include <dwarf.h>

#define BYTES(text) em_cursor(text, sizeof(text) - 1)

/* Each register and each word of the stack holds 0x1000 and four times its number. */
static EmThreadState make_arm_state(void) {
  static guint32 stack[256];
  guint64 registers[16];
  for (guint i = 0; i < G_N_ELEMENTS(stack); i++)
    stack[i] = 0x1000 + i * 4;
  for (guint i = 0; i < G_N_ELEMENTS(registers); i++)
    registers[i] = stack[i];
  registers[EM_ARM_SP] = 0x1000;
  EmThreadState state;
  g_assert_true(em_thread_state_init(&state, "armv7l", TRUE, 0xffff, em_cursor(registers, sizeof registers)));
  state.stack = em_cursor(stack, sizeof stack);
  return state;
}

static void assert_step(const EmRule *rule, guint64 pc, guint64 stack_pointer) {
  const EmThreadState state = make_arm_state();
  EmRegisters caller;
  g_assert_cmpint(em_rule_apply(rule, NULL, &state, &state.registers, &caller), ==, EM_STEP_DONE);
  g_assert_cmphex(caller.pc, ==, pc);
  g_assert_cmphex(caller.values[EM_ARM_SP], ==, stack_pointer);
}

static void test_exidx(void) {
  const struct {
    EmCursor instructions;
    guint64 pc, stack_pointer;
  } cases[] = {
      {BYTES("\xb0\x01"), 0x1038, 0x1000},         {BYTES("\x02\xa9"), 0x1014, 0x1018},
      {BYTES("\x97\x41\x84\x08"), 0x1018, 0x101c}, {BYTES("\xb2\x01\x88\x00"), 0x1208, 0x120c},
      {BYTES("\xc9\x81\xa8"), 0x1014, 0x1018},     {BYTES("\xb9\xd0\xb1\x09"), 0x1038, 0x1024},
  };
  EmRule rule;
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_assert_true(em_exidx_translate(cases[i].instructions, &rule));
    assert_step(&rule, cases[i].pc, cases[i].stack_pointer);
  }
  const EmCursor refused[] = {BYTES("\x80\x00"), BYTES("\x9d"), BYTES("\xb1\x10"), BYTES("\xff"),
                              BYTES("\x84")};
  for (guint i = 0; i < G_N_ELEMENTS(refused); i++)
    g_assert_false(em_exidx_translate(refused[i], &rule));
}

static void test_arm_idioms(void) {
  const EmMachine *arm = make_arm_state().machine;
  EmRule rule;
  g_assert_true(em_idiom_in_code(arm, BYTES("\x10\xb5\x82\xb0"), FALSE, &rule)); /* push {r4, lr} */
  assert_step(&rule, 0x1038, 0x1000);
  g_assert_true(em_idiom_in_code(arm, BYTES("\x30\x80\xbd\xe8"), FALSE, &rule)); /* pop {r4, r5, pc} */
  assert_step(&rule, 0x1008, 0x100c);
  g_assert_true(em_idiom_in_code(arm, BYTES("\x4f\xf0\x01\x07\x00\xdf\x00\xbf"), TRUE, &rule)); /* exit */
  g_assert_cmpint(rule.kind, ==, EM_RULE_OUTERMOST);
  g_assert_false(em_idiom_in_code(arm, BYTES("\x00\xb5\xa0\xe1"), FALSE, &rule)); /* ARM's lsl fp, r0, #10 */
}

static void test_after_clone(void) {
  const guint64 registers[] = {0x1000, 0x5000}, stack[] = {0x7777}; /* The stack pointer and the pc. */
  EmThreadState state;
  EmRegisters caller;
  EmRule rule;
  g_assert_true(
      em_thread_state_init(&state, "x86_64", FALSE, 3 << 7, em_cursor(registers, sizeof registers)));
  state.stack = em_cursor(stack, sizeof stack);
  g_assert_false(
      em_idiom_in_code(state.machine, BYTES("\x48\x85\xc0\x7c\x18\x74\x01\x5d"), FALSE, &rule)); /* …; pop */
  g_assert_true(em_idiom_in_code(state.machine, BYTES("\x48\x85\xc0\x7c\x18\x74\x01\xc3"), FALSE, &rule));
  g_assert_cmpint(em_rule_apply(&rule, NULL, &state, &state.registers, &caller), ==, EM_STEP_DONE);
  g_assert_cmphex(caller.pc, ==, 0x7777);
}

#define evaluate(value, ...)                                                                                 \
  em_expression_evaluate((Dwarf_Op[]){__VA_ARGS__}, G_N_ELEMENTS(((Dwarf_Op[]){__VA_ARGS__})), &frame, value)

static void test_expressions(void) {
  const EmThreadState state = make_arm_state();
  const EmFrameView frame = {&state, &state.registers, 0};
  guint64 value = 0;
  g_assert_cmpint(evaluate(&value, {DW_OP_breg13, 8}, {DW_OP_deref}, {DW_OP_lit4}, {DW_OP_shr}), ==,
                  EM_STEP_DONE);
  g_assert_cmphex(value, ==, 0x100);
  g_assert_cmpint(evaluate(&value, {DW_OP_lit9}, {DW_OP_lit2}, {DW_OP_lit1}, {DW_OP_rot}, {DW_OP_minus}), ==,
                  EM_STEP_DONE);
  g_assert_cmpuint(value, ==, 7);
  g_assert_cmpint(evaluate(&value, {DW_OP_lit0}, {DW_OP_deref}), ==, EM_STEP_BEYOND_COPY);
  g_assert_cmpint(evaluate(&value, {DW_OP_lit1}, {DW_OP_lit0}, {DW_OP_div}), ==, EM_STEP_FAILED);
  g_assert_cmpint(evaluate(&value, {DW_OP_plus}), ==, EM_STEP_FAILED);
  g_assert_cmpint(evaluate(&value, {DW_OP_skip, (guint64)-3}), ==, EM_STEP_FAILED); /* An endless loop. */
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/rules/exidx", test_exidx);
  g_test_add_func("/rules/arm-idioms", test_arm_idioms);
  g_test_add_func("/rules/after-clone", test_after_clone);
  g_test_add_func("/rules/expressions", test_expressions);
  return g_test_run();
}
