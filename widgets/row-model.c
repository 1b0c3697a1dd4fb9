#include "widgets/row-model.h"

#include "export/table-text.h"

#define FOLLOWER "em-follower"
#define ITEM "em-item"
#define MANY_ROWS 1000

G_DEFINE_FINAL_TYPE(EmRowItem, em_row_item, G_TYPE_OBJECT)

static void finalize_item(GObject *object) {
  EmRowItem *self = EM_ROW_ITEM(object);
  if (self->peers)
    g_hash_table_remove(self->peers, self);
  g_clear_pointer(&self->peers, g_hash_table_unref);
  g_clear_pointer(&self->table, em_table_unref);
  G_OBJECT_CLASS(em_row_item_parent_class)->finalize(object);
}

static void em_row_item_class_init(EmRowItemClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize_item;
  g_signal_new("changed", EM_TYPE_ROW_ITEM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_row_item_init(EmRowItem *self) {}

struct _EmRowModel {
  GObject parent_instance;
  EmTable *table;
  GArray *rows;
  GHashTable *items;  /* A set of borrowed EmRowItem. */
  EmSampleList *list; /* If set, it leaves `rows` empty. */
};

static GType get_item_type(GListModel *model) {
  return EM_TYPE_ROW_ITEM;
}

static guint get_n_items(GListModel *model) {
  const EmRowModel *self = EM_ROW_MODEL(model);
  return self->list ? self->list->samples->len : self->rows->len;
}

static gpointer get_item(GListModel *model, guint position) {
  const EmRowModel *self = EM_ROW_MODEL(model);
  if (position >= get_n_items(model))
    return NULL;
  EmRowItem *item = g_object_new(EM_TYPE_ROW_ITEM, NULL);
  item->table = self->list ? em_sample_list_slice(self->list, position, 1) : em_table_ref(self->table);
  item->shown = self->list ? (EmShownRow){0} : g_array_index(self->rows, EmShownRow, position);
  item->position = position;
  item->peers = g_hash_table_ref(self->items);
  g_hash_table_add(self->items, item);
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

void em_row_model_touch(EmRowModel *self) {
  g_autoptr(GList) items = g_hash_table_get_keys(self->items);
  for (const GList *link = items; link; link = link->next)
    g_signal_emit_by_name(link->data, "changed");
}

/* Of `length` rows, all but the first `head` and the last `tail` have been replaced. */
static void move_items(EmRowModel *self, guint length, guint head, guint tail) {
  GHashTableIter items;
  g_hash_table_iter_init(&items, self->items);
  for (gpointer key; g_hash_table_iter_next(&items, &key, NULL);) {
    EmRowItem *item = key;
    if (item->position >= length - tail) {
      item->position += self->rows->len - length;
    } else if (item->position >= head) {
      g_hash_table_iter_remove(&items);
      continue;
    }
    em_table_unref(item->table);
    item->table = em_table_ref(self->table);
    item->shown = g_array_index(self->rows, EmShownRow, item->position);
  }
}

/* GTK searches all new rows for those that it has lost, unless they go before the others come. */
static GArray *remove_middle(EmRowModel *self, GArray *old, guint head, guint tail) {
  self->rows = g_array_new(FALSE, FALSE, sizeof(EmShownRow));
  g_array_append_vals(self->rows, old->data, head);
  g_array_append_vals(self->rows, &g_array_index(old, EmShownRow, old->len - tail), tail);
  move_items(self, old->len, head, tail);
  g_list_model_items_changed(G_LIST_MODEL(self), head, old->len - head - tail, 0);
  g_array_unref(old);
  return self->rows;
}

void em_row_model_set(EmRowModel *self, EmTable *table, GArray *rows) {
  g_autoptr(EmTable) old_table = self->table;
  g_autoptr(GArray) old = self->rows;
  const guint common = MIN(old->len, rows->len);
  guint head = table == old_table ? 0 : common, tail = 0;
  while (head < common && row_at(old, head) == row_at(rows, head))
    head++;
  while (head + tail < common && row_at(old, old->len - 1 - tail) == row_at(rows, rows->len - 1 - tail))
    tail++;
  if (table == old_table && common - head - tail > MANY_ROWS)
    old = remove_middle(self, old, head, tail);
  self->table = em_table_ref(table);
  self->rows = rows;
  move_items(self, old->len, head, tail);
  g_list_model_items_changed(G_LIST_MODEL(self), head, old->len - head - tail, rows->len - head - tail);
  em_row_model_touch(self);
}

void em_row_model_set_long(EmRowModel *self, EmSampleList *list) {
  const guint32 old_count = get_n_items(G_LIST_MODEL(self)), count = list->samples->len,
                common = MIN(old_count, count);
  g_clear_pointer(&self->list, em_sample_list_unref);
  self->list = em_sample_list_ref(list);
  g_autoptr(GList) items = g_hash_table_get_keys(self->items);
  for (const GList *link = items; link; link = link->next) {
    EmRowItem *item = link->data;
    if (item->position >= count) {
      g_hash_table_remove(self->items, item);
      continue;
    }
    em_table_unref(item->table);
    item->table = em_sample_list_slice(list, item->position, 1);
  }
  g_list_model_items_changed(G_LIST_MODEL(self), common, old_count - common, count - common);
  em_row_model_touch(self);
}

char *em_row_model_text(EmRowModel *self, const GtkBitset *positions) {
  GString *text = g_string_new(NULL);
  GtkBitsetIter rows;
  guint position = 0;
  for (gboolean more = gtk_bitset_iter_init_first(&rows, positions, &position); more;
       more = gtk_bitset_iter_next(&rows, &position)) {
    g_autoptr(EmRowItem) item = get_item(G_LIST_MODEL(self), position);
    g_autofree char *line = em_table_row_text(item->table, item->shown.row);
    g_string_append_printf(text, "%s\n", line);
  }
  return g_string_free(text, FALSE);
}

const GArray *em_row_model_rows(EmRowModel *self) {
  return self->rows;
}

static void finalize(GObject *object) {
  g_clear_pointer(&EM_ROW_MODEL(object)->table, em_table_unref);
  g_clear_pointer(&EM_ROW_MODEL(object)->list, em_sample_list_unref);
  g_array_unref(EM_ROW_MODEL(object)->rows);
  g_hash_table_unref(EM_ROW_MODEL(object)->items);
  G_OBJECT_CLASS(em_row_model_parent_class)->finalize(object);
}

static void em_row_model_class_init(EmRowModelClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void em_row_model_init(EmRowModel *self) {
  self->rows = g_array_new(FALSE, FALSE, sizeof(EmShownRow));
  self->items = g_hash_table_new(NULL, NULL);
}

typedef struct {
  EmShowRow show;
  gpointer data;
} Follower;

static void show_cell(GtkListItem *cell) {
  const Follower *follower = g_object_get_data(G_OBJECT(cell), FOLLOWER);
  follower->show(gtk_list_item_get_child(cell), gtk_list_item_get_item(cell), follower->data);
}

static void bind(GtkListItemFactory *factory, GtkListItem *cell) {
  g_object_set_data(G_OBJECT(cell), FOLLOWER, g_object_get_data(G_OBJECT(factory), FOLLOWER));
  g_signal_connect_object(gtk_list_item_get_item(cell), "changed", G_CALLBACK(show_cell), cell,
                          G_CONNECT_SWAPPED);
  g_object_set_data(G_OBJECT(gtk_list_item_get_child(cell)), ITEM, gtk_list_item_get_item(cell));
  show_cell(cell);
}

static void unbind(GtkListItemFactory *factory, GtkListItem *cell) {
  g_signal_handlers_disconnect_by_data(gtk_list_item_get_item(cell), cell);
  if (gtk_list_item_get_child(cell))
    g_object_set_data(G_OBJECT(gtk_list_item_get_child(cell)), ITEM, NULL);
}

const EmRowItem *em_row_item_of_widget(GtkWidget *widget) {
  while (widget && !GTK_IS_LIST_VIEW(gtk_widget_get_parent(widget)))
    widget = gtk_widget_get_parent(widget);
  for (GtkWidget *cell = widget ? gtk_widget_get_first_child(widget) : NULL; cell;
       cell = gtk_widget_get_next_sibling(cell)) {
    GtkWidget *child = gtk_widget_get_first_child(cell);
    if (child && g_object_get_data(G_OBJECT(child), ITEM))
      return g_object_get_data(G_OBJECT(child), ITEM);
  }
  return NULL;
}

void em_row_factory_follow(GtkListItemFactory *factory, EmShowRow show, gpointer data) {
  const Follower follower = {show, data};
  g_object_set_data_full(G_OBJECT(factory), FOLLOWER, g_memdup2(&follower, sizeof follower), g_free);
  g_signal_connect(factory, "bind", G_CALLBACK(bind), NULL);
  g_signal_connect(factory, "unbind", G_CALLBACK(unbind), NULL);
}
