#include "app/profile/tree-views.h"

#include "analysis/call-table.h"
#include "app/state.h"
#include "base/error.h"
#include "widgets/views/view-parts.h"

/* The table opens along the heaviest stack while that has this share, and no deeper than this. */
#define OPEN_PERCENT 10
#define OPEN_DEPTH 8

struct _EmTreeViews {
  AdwBin parent_instance;
  GtkStack *stack;
  EmFlameGraph *flame;
  EmTableView *calls, *heaviest;
  EmUpdater *updater, *sketcher;
  EmCallTree *tree;
  EmTable *unshown; /* The tree's table, until `calls` is on the screen: its rows take long to make. */
  guint32 chosen;
  GArray *path; /* The nodes in `heaviest`. */
};

G_DEFINE_FINAL_TYPE(EmTreeViews, em_tree_views, ADW_TYPE_BIN)

static void mark(EmTreeViews *self, guint32 node) {
  self->chosen = node;
  em_flame_graph_mark(self->flame, node);
  g_signal_emit_by_name(self, "node-chosen");
}

static void show_stack(EmTreeViews *self, guint32 node) {
  g_clear_pointer(&self->path, g_array_unref);
  self->path = em_call_tree_heaviest(self->tree, node);
  g_autoptr(EmTable) stack = em_stack_table_new(self->tree, self->path);
  em_table_view_set_table(self->heaviest, stack);
  mark(self, node);
}

static void choose(EmTreeViews *self, guint node) {
  show_stack(self, node);
  em_table_view_select(self->heaviest, node ? self->tree->nodes[node].depth - 1 : EM_NO_ROW, TRUE);
}

static void reveal_chosen(EmTreeViews *self) {
  if (!gtk_widget_get_mapped(GTK_WIDGET(self->calls)))
    return;
  if (self->chosen)
    em_table_view_reveal(self->calls, self->chosen - 1, FALSE);
  em_table_view_select(self->calls, self->chosen ? self->chosen - 1 : EM_NO_ROW, TRUE);
}

void em_tree_views_go_to(EmTreeViews *self, guint32 node) {
  if (!self->tree)
    return;
  choose(self, node);
  reveal_chosen(self);
  em_flame_graph_zoom_to(self->flame, node);
}

static void on_call_selected(EmTreeViews *self, guint row) {
  if (row + 1 != self->chosen)
    choose(self, row + 1);
}

static void on_call_activated(EmTreeViews *self, guint row) {
  on_call_selected(self, row);
  gtk_widget_activate_action(GTK_WIDGET(self), "profile.frame-source", NULL);
}

/* The listed stack stays, so that one can walk up and down in it. */
static void on_stack_selected(EmTreeViews *self, guint row) {
  const guint32 node = g_array_index(self->path, guint32, row);
  if (node == self->chosen)
    return;
  mark(self, node);
  reveal_chosen(self);
  em_flame_graph_reveal(self->flame, node);
}

static void show_calls(EmTreeViews *self) {
  if (!self->unshown || !gtk_widget_get_mapped(GTK_WIDGET(self->calls)))
    return;
  g_autoptr(EmTable) table = g_steal_pointer(&self->unshown);
  em_table_view_set_table(self->calls, table);
}

static void on_calls_shown(EmTreeViews *self) {
  show_calls(self);
  if (!self->tree || self->unshown || self->path->len == 0)
    return;
  const guint32 *path = (const void *)self->path->data;
  guint depth = 0;
  while (depth + 1 < MIN(self->path->len, OPEN_DEPTH) &&
         em_call_tree_percent(self->tree, self->tree->nodes[path[depth]].total) > OPEN_PERCENT)
    depth++;
  em_table_view_reveal(self->calls, path[depth] - 1, FALSE);
  reveal_chosen(self);
}

static void request_menu(EmTreeViews *self, double x, double y, GtkWidget *view) {
  gtk_widget_translate_coordinates(view, GTK_WIDGET(self), x, y, &x, &y);
  g_signal_emit_by_name(self, "menu-requested", x, y);
}

static void on_flame_menu(EmTreeViews *self, double x, double y) {
  request_menu(self, x, y, GTK_WIDGET(self->flame));
}

static void on_row_menu(EmTreeViews *self, guint row, double x, double y, GtkWidget *table) {
  request_menu(self, x, y, table);
}

static EmTableView *table_new(EmTreeViews *self, EmDocument *document, const EmTableSpec *spec) {
  GtkWidget *table = em_table_view_new(document, spec);
  g_signal_connect_object(table, "row-menu", G_CALLBACK(on_row_menu), self, G_CONNECT_SWAPPED);
  return EM_TABLE_VIEW(table);
}

static gpointer compute(const EmRequest *request) {
  g_autoptr(EmCallTree) tree =
      em_call_tree_build(request->digest->recording, request->selection, request->stacks);
  return em_call_table_new(tree);
}

static void show(GtkWidget *widget, gpointer result) {
  EmTreeViews *self = EM_TREE_VIEWS(widget);
  g_autoptr(EmTable) table = result;
  g_autoptr(EmCallTree) old = self->tree;
  self->tree = em_call_tree_ref(table->tree);
  em_flame_graph_set_tree(self->flame, self->tree);
  g_clear_pointer(&self->unshown, em_table_unref);
  self->unshown = em_table_ref(table);
  show_calls(self);
  const guint32 chosen = old ? em_call_tree_find_like(self->tree, old, self->chosen) : 0;
  /* When only the recording has grown, nothing is opened or scrolled to. */
  if (old && old->recording != self->tree->recording) {
    show_stack(self, chosen);
  } else {
    choose(self, chosen);
    on_calls_shown(self);
  }
  g_signal_emit_by_name(self, "tree-changed");
}

/* Frames of less than half a pixel are not painted. */
static gpointer ask_for_share(GtkWidget *flame) {
  return g_memdup2(&(double){0.4 / MAX(gtk_widget_get_width(GTK_WIDGET(gtk_widget_get_root(flame))), 1000)},
                   sizeof(double));
}

/* NULL where the whole tree comes as soon. */
static gpointer compute_sketch(const EmRequest *request) {
  if (request->digest->is_growing ||
      em_catalog_count_rows(request->digest->catalog, EM_TRACK_STACK) < EM_SKETCH_NODES)
    return NULL;
  request->stacks->sketch_share = *(const double *)request->question;
  return em_call_tree_build(request->digest->recording, request->selection, request->stacks);
}

static void free_sketch(gpointer sketch) {
  if (sketch)
    em_call_tree_unref(sketch);
}

static void show_sketch(GtkWidget *flame, gpointer result) {
  g_autoptr(EmCallTree) sketch = result;
  if (sketch &&
      em_updater_is_pending(EM_TREE_VIEWS(gtk_widget_get_ancestor(flame, EM_TYPE_TREE_VIEWS))->updater))
    em_flame_graph_set_sketch(EM_FLAME_GRAPH(flame), sketch);
}

GtkWidget *em_tree_views_new(EmDocument *document, const EmStackOptions *options) {
  static const EmUpdaterClass sketches = {compute_sketch, show_sketch, free_sketch, ask_for_share, g_free};
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_table_unref};
  static const EmColumnLook library = {EM_CALL_LIBRARY, 11};
  EmTreeViews *self = g_object_new(EM_TYPE_TREE_VIEWS, NULL);
  self->flame = EM_FLAME_GRAPH(em_flame_graph_new(em_document_title(document)));
  self->calls = table_new(self, document, &em_table_call_tree);
  em_view_set_looks(self->calls, &library, 1);
  self->heaviest = table_new(self, document, &em_table_stack);
  gtk_stack_add_titled(self->stack, em_canvas_with_scrollbar(EM_CANVAS(self->flame)), "flame",
                       _("Flame Graph"));
  gtk_stack_add_titled(self->stack, GTK_WIDGET(self->calls), "tree", _("Call Tree"));
  GtkPaned *paned =
      g_object_new(GTK_TYPE_PANED, "start-child", self->stack, "end-child", self->heaviest, NULL);
  adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(paned));
  em_state_keep_end_pane(paned, "stack-width", 250);
  g_signal_connect_object(self->flame, "node-chosen", G_CALLBACK(choose), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->flame, "menu-requested", G_CALLBACK(on_flame_menu), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->calls, "row-selected", G_CALLBACK(on_call_selected), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->calls, "row-activated", G_CALLBACK(on_call_activated), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(self->calls, "map", G_CALLBACK(on_calls_shown), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->heaviest, "row-selected", G_CALLBACK(on_stack_selected), self,
                          G_CONNECT_SWAPPED);
  self->sketcher = em_updater_attach(GTK_WIDGET(self->flame), document, &sketches, NULL, options);
  self->updater = em_updater_attach(GTK_WIDGET(self), document, &updates, NULL, options);
  em_updater_follow(self->updater, self->sketcher);
  return GTK_WIDGET(self);
}

void em_tree_views_invalidate(EmTreeViews *self) {
  em_updater_invalidate(self->sketcher);
  em_updater_invalidate(self->updater);
}

GtkStack *em_tree_views_stack(EmTreeViews *self) {
  return self->stack;
}

EmFlameGraph *em_tree_views_flame(EmTreeViews *self) {
  return self->flame;
}

GtkWidget *em_tree_views_heaviest(EmTreeViews *self) {
  return GTK_WIDGET(self->heaviest);
}

const EmCallTree *em_tree_views_tree(EmTreeViews *self) {
  return self->tree;
}

guint32 em_tree_views_chosen(EmTreeViews *self) {
  return self->chosen;
}

static void finalize(GObject *object) {
  EmTreeViews *self = EM_TREE_VIEWS(object);
  g_clear_pointer(&self->tree, em_call_tree_unref);
  g_clear_pointer(&self->unshown, em_table_unref);
  g_clear_pointer(&self->path, g_array_unref);
  G_OBJECT_CLASS(em_tree_views_parent_class)->finalize(object);
}

static void em_tree_views_class_init(EmTreeViewsClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("tree-changed", EM_TYPE_TREE_VIEWS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new("node-chosen", EM_TYPE_TREE_VIEWS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new("menu-requested", EM_TYPE_TREE_VIEWS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
               G_TYPE_DOUBLE, G_TYPE_DOUBLE);
}

static void em_tree_views_init(EmTreeViews *self) {
  self->stack = g_object_new(GTK_TYPE_STACK, "hhomogeneous", FALSE, "vhomogeneous", FALSE, NULL);
}
