/* The shown rows of a table as a list model, which makes an object only for a row that is asked for.
 * When the table is replaced, the objects stay in their places and stand for the new rows there, so that a
 * list keeps its scrolling and focus. Signal of an item: "changed". */
#pragma once

#include "analysis/views/sample-list.h"

#include <gtk/gtk.h>

#define EM_TYPE_ROW_ITEM (em_row_item_get_type())
G_DECLARE_FINAL_TYPE(EmRowItem, em_row_item, EM, ROW_ITEM, GObject)

struct _EmRowItem {
  GObject parent_instance;
  EmTable *table; /* NULL in an item that stands for no row. */
  EmShownRow shown;
  guint position;
  GHashTable *peers; /* The model's items that are alive. */
};

#define EM_TYPE_ROW_MODEL (em_row_model_get_type())
G_DECLARE_FINAL_TYPE(EmRowModel, em_row_model, EM, ROW_MODEL, GObject)

/* Takes `rows` (EmShownRow), and shows all cells anew. Of the same table, rows that stay at either end keep
 * their objects. */
void em_row_model_set(EmRowModel *self, EmTable *table, GArray *rows);

/* In place of em_row_model_set(): each item is the only row of its table. */
void em_row_model_set_long(EmRowModel *self, EmSampleList *list);
/* The rows at these positions as lines of text, to be freed. */
char *em_row_model_text(EmRowModel *self, const GtkBitset *positions);

/* Shows all cells anew. */
void em_row_model_touch(EmRowModel *self);
const GArray *em_row_model_rows(EmRowModel *self);

/* Has `show` called for each of the factory's cells when it is bound, and whenever its item changes. */
typedef void (*EmShowRow)(GtkWidget *cell, const EmRowItem *item, gpointer data);
void em_row_factory_follow(GtkListItemFactory *factory, EmShowRow show, gpointer data);
/* The item of the column view's row that `widget` is, or is in; or NULL. */
const EmRowItem *em_row_item_of_widget(GtkWidget *widget);
