#include "analysis/table-order.h"

#include "base/text.h"

typedef struct {
  const EmTable *table;
  const EmTableOrder *order;
} Sorting;

static int compare_cells(const EmColumn *column, EmCell x, EmCell y) {
  if (em_column_aligns_left(column))
    return g_ascii_strcasecmp(x.text, y.text);
  if (column->type == EM_COLUMN_CHANGE || column->type == EM_COLUMN_CHANGE_PERCENT)
    return (fabs(x.number) > fabs(y.number)) - (fabs(x.number) < fabs(y.number));
  if (column->type != EM_COLUMN_LITERAL)
    return (x.number > y.number) - (x.number < y.number);
  gint64 a = 0, b = 0;
  if (em_span_to_int(em_span(x.text), &a) && em_span_to_int(em_span(y.text), &b))
    return (a > b) - (a < b);
  const double first = g_ascii_strtod(x.text, NULL), second = g_ascii_strtod(y.text, NULL);
  return (first > second) - (first < second);
}

/* Reversed, because the rows are taken off a stack. */
static gint compare_rows(gconstpointer a, gconstpointer b, gpointer data) {
  const Sorting *sorting = data;
  const guint column = sorting->order->column;
  const guint32 first = ((const EmShownRow *)b)->row, second = ((const EmShownRow *)a)->row;
  if (column == EM_UNSORTED)
    return (first > second) - (first < second);
  const EmCell x = em_table_cell(sorting->table, first, column),
               y = em_table_cell(sorting->table, second, column);
  const gboolean is_text = em_column_is_text(&sorting->table->spec->columns[column]);
  const int x_unknown = is_text ? !x.text : !!isnan(x.number),
            y_unknown = is_text ? !y.text : !!isnan(y.number);
  int result = x_unknown - y_unknown;
  if (!x_unknown && !y_unknown)
    result =
        compare_cells(&sorting->table->spec->columns[column], x, y) * (sorting->order->ascending ? 1 : -1);
  return result ? result : (first > second) - (first < second);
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

static void push_children(Sorting *sorting, GArray *stack, guint32 parent, guint32 depth) {
  const char *filter = depth == 0 ? sorting->order->filter : NULL;
  const guint start = stack->len;
  guint count = 0;
  const guint32 *children = em_table_children(sorting->table, parent, &count);
  for (guint i = 0; i < count; i++) {
    const EmShownRow shown = {children[i], depth};
    if (!filter || !*filter || family_matches(sorting->table, shown.row, filter))
      g_array_append_val(stack, shown);
  }
  if (stack->len > start)
    g_qsort_with_data(&g_array_index(stack, EmShownRow, start), (gint)(stack->len - start),
                      sizeof(EmShownRow), compare_rows, sorting);
}

GArray *em_table_order(const EmTable *table, const EmTableOrder *order) {
  Sorting sorting = {table, order};
  GArray *shown = g_array_new(FALSE, FALSE, sizeof(EmShownRow));
  g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(EmShownRow));
  push_children(&sorting, stack, EM_NO_ROW, 0);
  if (order->top && stack->len > order->top)
    g_array_remove_range(stack, 0, stack->len - order->top);
  while (stack->len) {
    const EmShownRow next = g_array_index(stack, EmShownRow, stack->len - 1);
    g_array_set_size(stack, stack->len - 1);
    g_array_append_val(shown, next);
    if (order->open_all || (order->open && order->open[next.row]))
      push_children(&sorting, stack, next.row, next.depth + 1);
  }
  return shown;
}
