#include "cli/print-table.h"

#include "base/error.h"
#include "base/text.h"
#include "export/table-text.h"

void em_cli_print_table(const EmTable *table, EmTableOrder order, const char *subject, EmPrintStyle style,
                        gboolean is_first) {
  g_autoptr(GArray) rows = em_table_order(table, &order);
  guint count = 0;
  em_table_children(table, EM_NO_ROW, &count);
  if (style == EM_PRINT_JSON) {
    printf("%s\"%s\": ", is_first ? "{" : ",\n", table->spec->name);
    em_write_table_json(stdout, table, rows);
    return;
  }
  if (!is_first)
    putchar('\n');
  if (style == EM_PRINT_CSV) {
    em_write_table_csv(stdout, table, rows);
    return;
  }
  if (order.top && count > order.top)
    printf(_("%s (top %u of %u)\n"), _(table->spec->title), order.top, count);
  else
    puts(_(table->spec->title));
  g_autofree char *printable = subject ? em_text_printable(subject) : NULL;
  if (printable)
    puts(printable);
  g_autofree char *description = table->spec->describe ? table->spec->describe(table->recording) : NULL;
  if (count || !description)
    em_write_table_text(stdout, table, rows);
  if (description)
    puts(description);
}
