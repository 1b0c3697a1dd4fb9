#include "app/live/node-view.h"

#include "app/live/live-page.h"
#include "app/node-page.h"
#include "base/error.h"

struct _EmNodeView {
  AdwBin parent_instance;
  EmNodeItem *item;
  AdwBin *test;
};

G_DEFINE_FINAL_TYPE(EmNodeView, em_node_view, ADW_TYPE_BIN)

GtkStack *em_node_view_pages(EmNodeView *self) {
  return GTK_STACK(adw_bin_get_child(ADW_BIN(self)));
}

/* A test that the user starts is one that they want to see. */
static void show_test(EmNodeView *self) {
  adw_bin_set_child(self->test, em_node_page_new(self->item));
  if (self->item->is_testing)
    gtk_stack_set_visible_child(em_node_view_pages(self), GTK_WIDGET(self->test));
}

static void on_test_shown(EmNodeView *self) {
  if (!self->item->probe && !self->item->failure)
    em_node_item_test(self->item);
}

static void finalize(GObject *object) {
  g_object_unref(EM_NODE_VIEW(object)->item);
  G_OBJECT_CLASS(em_node_view_parent_class)->finalize(object);
}

static void em_node_view_class_init(EmNodeViewClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
}

static void em_node_view_init(EmNodeView *self) {
  adw_bin_set_child(ADW_BIN(self),
                    g_object_new(GTK_TYPE_STACK, "hhomogeneous", FALSE, "vhomogeneous", FALSE, NULL));
  self->test = ADW_BIN(adw_bin_new());
  g_signal_connect_swapped(self->test, "map", G_CALLBACK(on_test_shown), self);
}

GtkWidget *em_node_view_for(EmNodeItem *item, GtkWidget *shown) {
  if (EM_IS_NODE_VIEW(shown) && EM_NODE_VIEW(shown)->item == item)
    return shown;
  EmNodeView *self = g_object_new(EM_TYPE_NODE_VIEW, NULL);
  self->item = g_object_ref(item);
  if (!em_node_is_device(item->node))
    gtk_stack_add_titled(em_node_view_pages(self), em_live_page_new(item->node), "live", _("Live"));
  gtk_stack_add_titled(em_node_view_pages(self), GTK_WIDGET(self->test), "test", _("Node Test"));
  g_signal_connect_object(item, "changed", G_CALLBACK(show_test), self, G_CONNECT_SWAPPED);
  show_test(self);
  return GTK_WIDGET(self);
}
