#include "analysis/table-order.h"

#include "base/sort.h"
#include "base/text.h"
#include "base/vector.h"

typedef struct {
  const EmTable *table;
  const EmTableOrder *order;
} Sorting;

/* Rows whose texts agree in their first `offset` bytes. */
typedef struct {
  gsize first, count, offset;
} Tie;

static EmCell cell_of(const Sorting *sorting, guint32 row) {
  return em_table_cell(sorting->table, row, sorting->order->column);
}

static guint64 direct(const Sorting *sorting, guint64 key) {
  return sorting->order->ascending ? key : ~key;
}

/* Eight bytes at a time. */
static void sort_texts(const Sorting *sorting, EmKeyed *rows, gsize count) {
  EM_VECTOR(Tie) ties = {0};
  *em_vector_add(&ties) = (Tie){0, count, 0};
  while (ties.count) {
    const Tie tie = ties.at[--ties.count];
    EmKeyed *const first = rows + tie.first, *const end = first + tie.count;
    for (EmKeyed *row = first; row < end; row++) {
      const char *text = cell_of(sorting, row->index).text + tie.offset;
      guint64 key = 0;
      for (gsize i = 0; i < sizeof key; i++, text += *text != '\0')
        key = key << 8 | (guint8)(*text >= 'A' && *text <= 'Z' ? *text | ' ' : *text);
      row->key = direct(sorting, key);
    }
    em_sort_keyed(first, tie.count);
    for (const EmKeyed *row = first, *next = first; row < end; row = next) {
      while (next < end && next->key == row->key)
        next++;
      if (next - row > 1 && direct(sorting, row->key) & 0xff)
        *em_vector_add(&ties) = (Tie){row - rows, next - row, tie.offset + sizeof row->key};
    }
  }
  g_free(ties.at);
}

/* Integers that one double stands for are told apart by a sort before that by doubles. */
static void sort_literals(const Sorting *sorting, EmKeyed *rows, gsize count) {
  gboolean are_integers = TRUE;
  for (gsize i = 0; i < count; i++) {
    gint64 value = 0;
    are_integers &= em_span_to_int(em_span(cell_of(sorting, rows[i].index).text), &value);
    rows[i].key = direct(sorting, em_key_of_int(value));
  }
  em_sort_keyed(rows, count);
  if (are_integers)
    return;
  for (gsize i = 0; i < count; i++)
    rows[i].key =
        direct(sorting, em_key_of_double(g_ascii_strtod(cell_of(sorting, rows[i].index).text, NULL)));
  em_sort_keyed(rows, count);
}

static void sort_rows(const Sorting *sorting, EmKeyed *rows, gsize count) {
  const EmColumn *column = &sorting->table->spec->columns[sorting->order->column];
  const gboolean by_size = column->type == EM_COLUMN_CHANGE || column->type == EM_COLUMN_CHANGE_PERCENT;
  gsize known = 0;
  for (gsize i = 0; i < count; i++) {
    const EmCell cell = cell_of(sorting, rows[i].index);
    const gboolean is_known = em_column_is_text(column) ? cell.text != NULL : !isnan(cell.number);
    known += is_known;
    rows[i].key = !is_known ? G_MAXUINT64
                  : em_column_is_text(column)
                      ? 0
                      : direct(sorting, em_key_of_double(by_size ? fabs(cell.number) : cell.number));
  }
  em_sort_keyed(rows, count);
  if (em_column_is_text(column))
    (column->type == EM_COLUMN_LITERAL ? sort_literals : sort_texts)(sorting, rows, known);
}

static gboolean row_matches(const EmTable *table, guint32 row, const char *filter) {
  for (guint column = 0; column < table->spec->column_count; column++) {
    if (table->spec->columns[column].type > EM_COLUMN_ID)
      continue;
    g_autofree char *text = em_table_format(table, row, column);
    if (em_text_contains(text, filter))
      return TRUE;
  }
  return FALSE;
}

static gboolean family_matches(const EmTable *table, guint32 row, const char *filter) {
  guint count = 0;
  const guint32 *children = em_table_children(table, row, &count);
  for (guint i = 0; i < count; i++)
    if (row_matches(table, children[i], filter))
      return TRUE;
  return row_matches(table, row, filter);
}

/* The first comes last, to be taken off first. */
static void push_children(const Sorting *sorting, GArray *stack, guint32 parent, guint32 depth) {
  const char *filter = depth == 0 ? sorting->order->filter : NULL;
  guint count = 0, kept = 0;
  const guint32 *children = em_table_children(sorting->table, parent, &count);
  if (!count)
    return;
  g_autofree EmKeyed *rows = g_new(EmKeyed, count);
  for (guint i = 0; i < count; i++)
    if (!filter || !*filter || family_matches(sorting->table, children[i], filter))
      rows[kept++].index = children[i];
  if (sorting->order->column != EM_UNSORTED)
    sort_rows(sorting, rows, kept);
  kept = depth == 0 && sorting->order->top ? MIN(kept, sorting->order->top) : kept;
  g_array_set_size(stack, stack->len + kept);
  for (guint i = 0; i < kept; i++)
    g_array_index(stack, EmShownRow, stack->len - 1 - i) = (EmShownRow){rows[i].index, depth};
}

GArray *em_table_order(const EmTable *table, const EmTableOrder *order) {
  const Sorting sorting = {table, order};
  GArray *shown = g_array_new(FALSE, FALSE, sizeof(EmShownRow));
  g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(EmShownRow));
  push_children(&sorting, stack, EM_NO_ROW, 0);
  while (stack->len) {
    const EmShownRow next = g_array_index(stack, EmShownRow, stack->len - 1);
    g_array_set_size(stack, stack->len - 1);
    g_array_append_val(shown, next);
    if (order->open_all || (order->open && order->open[next.row]))
      push_children(&sorting, stack, next.row, next.depth + 1);
  }
  return shown;
}
