#include "import/tracepoint-format.h"
#include "support/support.h"

static void test_fields(void) {
  const EmSpan format = em_span("name: x\nID: 1\nformat:\n"
                                "\tfield:char prev_comm[TASK_COMM_LEN];\toffset:8;\tsize:16;\tsigned:0;\n"
                                "\tfield:__data_loc char[] comm;\toffset:24;\tsize:4;\tsigned:0;\n"
                                "\tfield:__rel_loc char[] text;\toffset:28;\tsize:4;\n"
                                "\tfield:int huge;\toffset:-4;\tsize:4;\n");
  EmTraceField field;
  g_assert_true(em_format_find_field(format, "prev_comm", &field));
  g_assert_true(field.offset == 8 && field.size == 16 && !field.is_dynamic);
  g_assert_true(em_format_find_field(format, "comm", &field));
  g_assert_true(field.offset == 24 && field.size == 4 && field.is_dynamic && !field.is_relative);
  g_assert_true(em_format_find_field(format, "text", &field));
  g_assert_true(field.is_dynamic && field.is_relative);
  g_assert_false(em_format_find_field(format, "huge", &field));
  g_assert_false(em_format_find_field(format, "prev", &field));
}

#define SINCE_4_14                                                                                           \
  "__print_flags(REC->prev_state & 255, \"|\", { 0x00000001, \"S\" }, { 0x00000002, \"D\" }, { 0x00000080, \"I\" })"
#define OF_4_4                                                                                               \
  "__print_flags(REC->prev_state & (2048-1), \"|\", { 1, \"S\"} , { 2, \"D\" }, { 128, \"K\" }, { 1024, \"N\" })"

static void test_states(void) {
  static const struct {
    const char *format;
    guint64 bits;
    const char *state;
  } cases[] = {
      {SINCE_4_14, 0, "R"},   {SINCE_4_14, 256, "R+"},
      {SINCE_4_14, 128, "I"}, {OF_4_4, 130, "D|K"},
      {OF_4_4, 2048, "R+"},   {OF_4_4, 2049, "S+"},
      {"REC->a / 0", 1, "?"}, {"__print_flags(REC->a ? (, {", 1, "?"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *state = em_format_spell_state(em_span(cases[i].format), cases[i].bits);
    g_assert_cmpstr(state, ==, cases[i].state);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/tracepoint-format/fields", test_fields);
  g_test_add_func("/tracepoint-format/states", test_states);
  return g_test_run();
}
