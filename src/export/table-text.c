#include "export/table-text.h"

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"

#include <unistd.h>

/* A longer name pushes its own row out of line, rather than making every row wide. */
#define WIDEST_TEXT 60
#define SLICE_ROWS 4096

static char *cell_text(const EmTable *table, const GArray *rows, guint line, guint column) {
  if (line == 0)
    return g_strdup(_(table->spec->columns[column].title));
  const EmShownRow *shown = &g_array_index(rows, EmShownRow, line - 1);
  g_autofree char *text = em_table_format(table, shown->row, column);
  return g_strdup_printf("%*s%s", column == 0 ? (int)shown->depth * 2 : 0, "", text);
}

void em_write_table_text(FILE *stream, const EmTable *table, const GArray *rows) {
  const guint columns = table->spec->column_count;
  g_autofree guint *widths = g_new0(guint, columns);
  g_autofree gboolean *is_used = g_new0(gboolean, columns);
  for (guint line = 0; line <= rows->len; line++) {
    for (guint column = 0; column < columns; column++) {
      g_autofree char *text = cell_text(table, rows, line, column);
      widths[column] = CLAMP(em_text_width(text), widths[column], WIDEST_TEXT);
      is_used[column] |= rows->len == 0 || (line && *text);
    }
  }
  g_autoptr(GString) out = g_string_new(NULL);
  for (guint line = 0; line <= rows->len; line++) {
    for (guint column = 0; column < columns; column++) {
      g_autofree char *text = cell_text(table, rows, line, column);
      const int padding = MAX((int)widths[column] - (int)em_text_width(text), 0);
      const gboolean is_left = em_column_is_text(&table->spec->columns[column]);
      if (is_used[column])
        g_string_append_printf(out, "%*s%s%*s  ", is_left ? 0 : padding, "", text, is_left ? padding : 0, "");
    }
    g_string_truncate(out, strlen(g_strchomp(out->str)));
    em_write_text(stream, g_string_append_c(out, '\n'));
  }
}

/* Line 0 is the head. Without `rows`, they are all in the table's own order. */
static void write_csv(FILE *stream, const EmTable *table, const GArray *rows, guint first_line) {
  const gboolean to_terminal = isatty(fileno(stream));
  g_autoptr(GString) out = g_string_new(NULL);
  for (guint line = first_line; line <= (rows ? rows : table->links)->len; line++) {
    const guint32 row = line && rows ? g_array_index(rows, EmShownRow, line - 1).row : line - 1;
    for (guint column = 0; column < table->spec->column_count; column++) {
      const EmColumn *described = &table->spec->columns[column];
      const EmCell cell = line ? em_table_cell(table, row, column) : (EmCell){.text = described->key};
      if (column)
        g_string_append_c(out, ',');
      if (line && !em_column_is_text(described)) {
        if (isfinite(cell.number))
          g_string_append(out, em_format_exact(cell.number).text);
      } else if (cell.text) {
        const gboolean is_number = line && described->type == EM_COLUMN_LITERAL;
        g_autofree char *text = g_strconcat(
            *cell.text && strchr("=+-@\t\r", *cell.text) && !is_number ? "'" : "", cell.text, NULL);
        g_autofree char *printable = to_terminal ? em_text_printable(text) : NULL;
        em_text_append_csv(out, printable ? printable : text);
      }
    }
    em_write_text(stream, g_string_append_c(out, '\n'));
  }
}

void em_write_table_csv(FILE *stream, const EmTable *table, const GArray *rows) {
  write_csv(stream, table, rows, 0);
}

void em_write_samples_csv(FILE *stream, const EmSampleList *list) {
  for (guint32 first = 0; first == 0 || first < list->samples->len; first += SLICE_ROWS) {
    g_autoptr(EmTable) slice = em_sample_list_slice(list, first, SLICE_ROWS);
    write_csv(stream, slice, NULL, first > 0);
  }
}

void em_write_table_json(FILE *stream, const EmTable *table, const GArray *rows) {
  g_autoptr(GString) out = g_string_new("[");
  for (guint line = 0; line < rows->len; line++) {
    for (guint column = 0; column < table->spec->column_count; column++) {
      const EmColumn *described = &table->spec->columns[column];
      const EmCell cell = em_table_cell(table, g_array_index(rows, EmShownRow, line).row, column);
      g_string_append_printf(out, "%s\"%s\": ", column ? ", " : line ? ",\n  {" : "\n  {", described->key);
      if (em_column_is_text(described))
        em_text_append_json(out, cell.text);
      else
        g_string_append(out, isfinite(cell.number) ? em_format_exact(cell.number).text : "null");
    }
    em_write_text(stream, g_string_append_c(out, '}'));
  }
  em_write_text(stream, g_string_append(out, rows->len ? "\n]" : "]"));
}

char *em_table_row_text(const EmTable *table, guint32 row) {
  GString *out = g_string_new(NULL);
  for (guint column = 0; column < table->spec->column_count; column++) {
    g_autofree char *text = em_table_format(table, row, column);
    g_string_append_printf(out, "%s%s", column ? "\t" : "", text);
  }
  return g_string_free(out, FALSE);
}
