/* The shown rows of a table as a list model, which makes an object only for a row that is asked for. */
#pragma once

#include "analysis/table-order.h"

#include <gio/gio.h>

#define EM_TYPE_ROW_ITEM (em_row_item_get_type())
G_DECLARE_FINAL_TYPE(EmRowItem, em_row_item, EM, ROW_ITEM, GObject)

struct _EmRowItem {
  GObject parent_instance;
  EmTable *table; /* NULL in an item that stands for no row. */
  EmShownRow shown;
};

#define EM_TYPE_ROW_MODEL (em_row_model_get_type())
G_DECLARE_FINAL_TYPE(EmRowModel, em_row_model, EM, ROW_MODEL, GObject)

/* Takes `rows` (EmShownRow). Rows that stay at either end are left alone, so focus and scrolling survive. */
void em_row_model_set(EmRowModel *self, EmTable *table, GArray *rows);
const GArray *em_row_model_rows(EmRowModel *self);
