/* Debug annotations are trees, in two generations of messages. A leaf's key is its path: "frame.sizes[0]". */
#include "import/proto/perfetto.h"

#include "base/units.h"

#define MAX_DEPTH 16

enum { NAME_ID = 1, OLD_TREE = 8, NAME = 10, ENTRIES, ELEMENTS, STRING_ID = 17, N_FIELDS };
enum { OLD_KEYS = 2, OLD_ENTRIES, OLD_ELEMENTS };

typedef enum { NO_VALUE, BOOLEAN, UNSIGNED, SIGNED, REAL, POINTER, TEXT, INTERNED_TEXT } ValueKind;

/* A node whose fields are being gone through. */
typedef struct {
  EmCursor rest, keys;
  gboolean is_old;
  guint elements;
  gsize path_length;
} Node;

static ValueKind kind_of(guint32 number, gboolean is_old) {
  static const ValueKind kinds[][N_FIELDS] = {
      {[2] = BOOLEAN, UNSIGNED, SIGNED, REAL, TEXT, POINTER, [9] = TEXT, [STRING_ID] = INTERNED_TEXT},
      {[5] = SIGNED, REAL, BOOLEAN, TEXT}};
  return number < N_FIELDS ? kinds[is_old][number] : NO_VALUE;
}

static void append_text(GString *out, EmSpan text) {
  const char *nul = em_span_find_char(text, '\0');
  g_string_append_len(out, text.start, (nul ? nul : text.end) - text.start);
}

static void append_value(EmPerfetto *trace, const EmSequence *sequence, ValueKind kind,
                         const EmProtoField *field) {
  if (kind == TEXT)
    append_text(trace->text, em_proto_text(field));
  else if (kind == INTERNED_TEXT)
    append_text(trace->text, em_sequence_text(trace, sequence, EM_INTERNED_ARGUMENT_VALUE, field->value));
  else if (kind == BOOLEAN)
    g_string_append(trace->text, field->value ? "true" : "false");
  else if (kind == REAL)
    g_string_append(trace->text, em_format_exact(em_proto_real(field->value)).text);
  else
    g_string_append(trace->text, em_label(kind == POINTER  ? "0x%" G_GINT64_MODIFIER "x"
                                          : kind == SIGNED ? "%" G_GINT64_FORMAT
                                                           : "%" G_GUINT64_FORMAT,
                                          field->value)
                                     .text);
  g_string_append_c(trace->text, '\0');
}

static EmSpan name_of(const EmPerfetto *trace, const EmSequence *sequence, EmCursor annotation) {
  const EmProtoField name = em_proto_get(annotation, NAME);
  return name.number ? em_proto_text(&name)
                     : em_sequence_text(trace, sequence, EM_INTERNED_ARGUMENT_NAME,
                                        em_proto_get(annotation, NAME_ID).value);
}

/* Extends `path` to the child that `field` holds. FALSE if it holds none. */
static gboolean enter(const EmPerfetto *trace, const EmSequence *sequence, Node *node,
                      const EmProtoField *field, GString *path) {
  EmProtoField key = {0};
  if (field->number == (node->is_old ? OLD_ELEMENTS : ELEMENTS)) {
    g_string_append(path, em_label("[%u]", node->elements++).text);
  } else if (node->is_old && field->number == OLD_ENTRIES) {
    if (em_proto_find(&node->keys, OLD_KEYS, &key))
      append_text(g_string_append_c(path, '.'), em_proto_text(&key));
  } else if (!node->is_old && field->number == ENTRIES) {
    append_text(g_string_append_c(path, '.'), name_of(trace, sequence, field->bytes));
  } else {
    return !node->is_old && field->number == OLD_TREE;
  }
  return TRUE;
}

void em_perfetto_flatten_annotation(EmPerfetto *trace, const EmSequence *sequence, EmCursor annotation) {
  GString *path = g_string_truncate(trace->path, 0);
  append_text(path, name_of(trace, sequence, annotation));
  Node nodes[MAX_DEPTH];
  nodes[0] = (Node){annotation, .path_length = path->len};
  for (int depth = 0; depth >= 0 && trace->text->len < EM_PERFETTO_ARGUMENTS_MAX;) {
    Node *node = &nodes[depth];
    EmProtoField field;
    g_string_truncate(path, node->path_length);
    if (!em_proto_next(&node->rest, &field)) {
      depth--;
    } else if (kind_of(field.number, node->is_old)) {
      g_string_append_len(trace->text, path->str, (gssize)path->len + 1);
      append_value(trace, sequence, kind_of(field.number, node->is_old), &field);
    } else if (depth + 1 < MAX_DEPTH && enter(trace, sequence, node, &field, path)) {
      nodes[++depth] =
          (Node){field.bytes, field.bytes, node->is_old || field.number == OLD_TREE, 0, path->len};
    }
  }
}
