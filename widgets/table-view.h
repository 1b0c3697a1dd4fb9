/* Any table: it sorts by any column, opens rows that have children, and copies with Ctrl+C. Activating a row
 * that names a process or thread picks it in the document.
 * Signals: "row-selected" and "row-activated" (guint row), "table-changed", "order-changed", and
 * "row-menu" (guint row, double x, double y), which a right click or the Menu key emits after selecting the
 * row. */
#pragma once

#include "analysis/table.h"
#include "widgets/document.h"
#include "widgets/export-job.h"
#include "widgets/row-model.h"

#include <adwaita.h>

#define EM_TYPE_TABLE_VIEW (em_table_view_get_type())
G_DECLARE_FINAL_TYPE(EmTableView, em_table_view, EM, TABLE_VIEW, AdwBin)

/* If the spec can fill a table, the view follows the document's selection by itself. `document` is NULL for
 * tables that have no recording. */
GtkWidget *em_table_view_new(EmDocument *document, const EmTableSpec *spec);
void em_table_view_set_table(EmTableView *self, EmTable *table);
/* In place of a table, a list that is too long to be one, and that its owner sorts. Its rows are numbered as
 * they are shown. */
void em_table_view_set_long(EmTableView *self, EmSampleList *list);
/* NULL until there is one. */
const EmTable *em_table_view_table(EmTableView *self);

/* How many rows to show at the top level; 0 for all. */
void em_table_view_set_top(EmTableView *self, guint top);
void em_table_view_set_filter(EmTableView *self, const char *text);
/* Whether rows that the table before did not have start open. */
void em_table_view_open_new_rows(EmTableView *self, gboolean opens);
/* Asks for the height of its rows, up to `most` pixels. */
void em_table_view_fit_height(EmTableView *self, int most);
/* Opens the rows above `row`, and with `select` also selects it and scrolls there. */
void em_table_view_reveal(EmTableView *self, guint32 row, gboolean select);
/* Selects a shown row and emits nothing; EM_NO_ROW selects none. With `center`, scrolls it to the middle, or
 * else to the top. */
void em_table_view_select(EmTableView *self, guint32 row, gboolean center);
/* The first selected row, or EM_NO_ROW. */
guint32 em_table_view_selected(EmTableView *self);
/* For a look of its own: another factory, width or title. */
GtkColumnViewColumn *em_table_view_column(EmTableView *self, guint column);
void em_table_view_sort(EmTableView *self, guint column, gboolean ascending);
const EmTableOrder *em_table_view_order(EmTableView *self);
/* NULL while there is no table. */
EmExportJob *em_table_view_export(EmTableView *self);
/* Where the columns do not fit, it scrolls rather than shorten their text. */
void em_table_view_keep_widths(EmTableView *self);
