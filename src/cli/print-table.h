/* One of the tables that a command prints in a row. */
#pragma once

#include "analysis/table-order.h"

typedef enum { EM_PRINT_TEXT, EM_PRINT_CSV, EM_PRINT_JSON } EmPrintStyle;

/* JSON is a member of an object, which the first opens and the caller closes. `subject` is a line for people
 * under the title, or NULL. */
void em_cli_print_table(const EmTable *table, EmTableOrder order, const char *subject, EmPrintStyle style,
                        gboolean is_first);
