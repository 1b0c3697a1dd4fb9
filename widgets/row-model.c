#include "widgets/row-model.h"

G_DEFINE_FINAL_TYPE(EmRowItem, em_row_item, G_TYPE_OBJECT)

static void finalize_item(GObject *object) {
  g_clear_pointer(&EM_ROW_ITEM(object)->table, em_table_unref);
  G_OBJECT_CLASS(em_row_item_parent_class)->finalize(object);
}

static void em_row_item_class_init(EmRowItemClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize_item;
}

static void em_row_item_init(EmRowItem *self) {}

struct _EmRowModel {
  GObject parent_instance;
  EmTable *table;
  GArray *rows;
};

static GType get_item_type(GListModel *model) {
  return EM_TYPE_ROW_ITEM;
}

static guint get_n_items(GListModel *model) {
  return EM_ROW_MODEL(model)->rows->len;
}

static gpointer get_item(GListModel *model, guint position) {
  const EmRowModel *self = EM_ROW_MODEL(model);
  if (position >= self->rows->len)
    return NULL;
  EmRowItem *item = g_object_new(EM_TYPE_ROW_ITEM, NULL);
  item->table = em_table_ref(self->table);
  item->shown = g_array_index(self->rows, EmShownRow, position);
  return item;
}

static void init_list_model(GListModelInterface *interface) {
  interface->get_item_type = get_item_type;
  interface->get_n_items = get_n_items;
  interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(EmRowModel, em_row_model, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, init_list_model))

static guint32 row_at(const GArray *rows, guint position) {
  return g_array_index(rows, EmShownRow, position).row;
}

void em_row_model_set(EmRowModel *self, EmTable *table, GArray *rows) {
  g_autoptr(EmTable) old_table = self->table;
  g_autoptr(GArray) old = self->rows;
  const guint common = table == old_table ? MIN(old->len, rows->len) : 0;
  guint head = 0, tail = 0;
  while (head < common && row_at(old, head) == row_at(rows, head))
    head++;
  while (head + tail < common && row_at(old, old->len - 1 - tail) == row_at(rows, rows->len - 1 - tail))
    tail++;
  self->table = em_table_ref(table);
  self->rows = rows;
  g_list_model_items_changed(G_LIST_MODEL(self), head, old->len - head - tail, rows->len - head - tail);
}

const GArray *em_row_model_rows(EmRowModel *self) {
  return self->rows;
}

static void finalize(GObject *object) {
  g_clear_pointer(&EM_ROW_MODEL(object)->table, em_table_unref);
  g_array_unref(EM_ROW_MODEL(object)->rows);
  G_OBJECT_CLASS(em_row_model_parent_class)->finalize(object);
}

static void em_row_model_class_init(EmRowModelClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void em_row_model_init(EmRowModel *self) {
  self->rows = g_array_new(FALSE, FALSE, sizeof(EmShownRow));
}
