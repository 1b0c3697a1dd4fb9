#include "app/node-item.h"

#include "app/background.h"
#include "base/error.h"
#include "base/text.h"

G_DEFINE_FINAL_TYPE(EmNodeItem, em_node_item, G_TYPE_OBJECT)

static void forget_test(EmNodeItem *self) {
  g_clear_pointer(&self->probe, em_probe_free);
  g_clear_pointer(&self->failure, g_free);
}

static void finalize(GObject *object) {
  forget_test(EM_NODE_ITEM(object));
  em_node_free(EM_NODE_ITEM(object)->node);
  G_OBJECT_CLASS(em_node_item_parent_class)->finalize(object);
}

static void em_node_item_class_init(EmNodeItemClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("changed", EM_TYPE_NODE_ITEM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_node_item_init(EmNodeItem *self) {}

char *em_node_title(const char *name) {
  return em_text_printable(g_str_equal(name, EM_LOCAL_NODE) ? _("This machine") : name);
}

EmNodeItem *em_node_items_find(GListModel *items, const char *name) {
  for (guint i = 0; i < g_list_model_get_n_items(items); i++) {
    g_autoptr(EmNodeItem) item = g_list_model_get_item(items, i);
    if (g_str_equal(item->node->name, name))
      return item;
  }
  return NULL;
}

static gboolean is_same(const EmNode *a, const EmNode *b) {
  g_autofree char *first = em_node_route(a), *second = em_node_route(b);
  return g_str_equal(a->name, b->name) && g_str_equal(first, second);
}

gboolean em_node_items_load(GListStore *items, GError **error) {
  g_autoptr(GPtrArray) nodes = em_nodes_list(error);
  if (!nodes)
    return FALSE;
  const guint count = g_list_model_get_n_items(G_LIST_MODEL(items));
  g_autoptr(GPtrArray) fresh = g_ptr_array_new_with_free_func(g_object_unref);
  guint kept = 0;
  for (guint i = 0; i < nodes->len; i++) {
    const EmNode *node = nodes->pdata[i];
    EmNodeItem *item = em_node_items_find(G_LIST_MODEL(items), node->name);
    if (item && is_same(item->node, node)) {
      g_object_ref(item);
      kept++;
    } else {
      item = g_object_new(EM_TYPE_NODE_ITEM, NULL);
      item->node = em_node_copy(node);
    }
    g_ptr_array_add(fresh, item);
  }
  if (kept != count || kept != fresh->len)
    g_list_store_splice(items, 0, count, fresh->pdata, fresh->len);
  return TRUE;
}

typedef struct {
  EmNodeItem *item;
  EmProbe *probe;
  GError *error;
} Testing;

static void test(gpointer job) {
  Testing *testing = job;
  testing->probe = em_probe_node(testing->item->node, &testing->item->progress, &testing->error);
}

static void on_tested(gpointer job) {
  g_autofree Testing *testing = job;
  g_autoptr(EmNodeItem) self = testing->item;
  g_autoptr(GError) error = testing->error;
  self->probe = testing->probe;
  self->failure = error ? em_text_printable(error->message) : NULL;
  self->is_testing = FALSE;
  g_signal_emit_by_name(self, "changed");
}

void em_node_item_test(EmNodeItem *self) {
  if (self->is_testing)
    return;
  Testing *testing = g_new(Testing, 1);
  *testing = (Testing){g_object_ref(self)};
  forget_test(self);
  self->is_testing = TRUE;
  self->progress = (EmProgress){-1};
  em_in_background(test, on_tested, testing);
  g_signal_emit_by_name(self, "changed");
}

void em_node_item_cancel(EmNodeItem *self) {
  em_progress_cancel(&self->progress);
}
