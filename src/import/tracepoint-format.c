#include "import/tracepoint-format.h"

#define FLAGS_MAX 64

static gboolean take_number(EmSpan *line, const char *key, guint16 *number) {
  gint64 value = 0;
  if (!em_span_skip_past(line, key) || !em_span_take_int(line, &value) || value < 0 || value > G_MAXUINT16)
    return FALSE;
  *number = (guint16)value;
  return TRUE;
}

/* Of "char comm[16]" or "__data_loc char[] comm". */
static EmSpan find_name(EmSpan declaration) {
  if (em_span_has_suffix(declaration, "]") && em_span_find_last_char(declaration, '['))
    declaration.end = em_span_find_last_char(declaration, '[');
  const char *start = declaration.end;
  while (start > declaration.start && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
    start--;
  return (EmSpan){start, declaration.end};
}

/* "field:int prev_prio; offset:28; size:4; signed:1;" */
gboolean em_format_find_field(EmSpan format, const char *name, EmTraceField *field) {
  while (!em_span_is_empty(format)) {
    EmSpan line = em_span_trim(em_span_take_until(&format, '\n'));
    if (!em_span_take(&line, "field:"))
      continue;
    const EmSpan declaration = em_span_trim(em_span_take_until(&line, ';'));
    if (!em_span_is(find_name(declaration), name))
      continue;
    field->is_relative = em_span_has_prefix(declaration, "__rel_loc");
    field->is_dynamic = field->is_relative || em_span_has_prefix(declaration, "__data_loc");
    return take_number(&line, "offset:", &field->offset) && take_number(&line, "size:", &field->size);
  }
  return FALSE;
}

/* `{ 0x00000002, "D" }` */
static gboolean take_flag(EmSpan *table, guint64 *bits, EmSpan *letters) {
  if (!em_span_skip_past(table, "{"))
    return FALSE;
  em_span_skip_blanks(table);
  gint64 decimal = 0;
  if (em_span_take(table, "0x") ? !em_span_take_hex(table, bits) : !em_span_take_int(table, &decimal))
    return FALSE;
  *bits = decimal ? (guint64)decimal : *bits;
  if (!em_span_skip_past(table, "\""))
    return FALSE;
  *letters = em_span_take_until(table, '"');
  return TRUE;
}

/* In every kernel, a bit above those of the table says that the thread was preempted. */
char *em_format_spell_state(EmSpan format, guint64 bits) {
  g_autoptr(GString) state = g_string_new(NULL);
  guint64 known = 0, flag = 0;
  EmSpan letters;
  em_span_skip_past(&format, "__print_flags(");
  for (int i = 0; i < FLAGS_MAX && take_flag(&format, &flag, &letters); i++, flag = 0) {
    known |= flag;
    if (flag && (bits & flag) == flag)
      g_string_append_printf(state, "%s%.*s", state->len ? "|" : "", (int)MIN(em_span_length(letters), 8),
                             letters.start);
  }
  if (!known)
    return g_strdup("?");
  return g_strconcat(state->len ? state->str : "R", bits >> (g_bit_storage(known) - 1) > 1 ? "+" : "", NULL);
}
