#include "app/profile/tree-search.h"

#include "base/error.h"
#include "widgets/parts.h"

struct _EmTreeSearch {
  GtkBox parent_instance;
  EmTreeViews *views;
  GtkEditable *entry;
  GtkLabel *matched;
};

G_DEFINE_FINAL_TYPE(EmTreeSearch, em_tree_search, GTK_TYPE_BOX)

static void highlight(EmTreeSearch *self) {
  const EmCallTree *tree = em_tree_views_tree(self->views);
  const char *text = gtk_editable_get_text(self->entry);
  double weight = 0;
  if (!tree)
    return;
  em_flame_graph_set_matches(em_tree_views_flame(self->views),
                             *text ? em_call_tree_search(tree, text, &weight) : NULL);
  g_autofree char *summary =
      *text ? g_strdup_printf(_("%.2f%% matched"), em_call_tree_percent(tree, weight)) : NULL;
  gtk_label_set_text(self->matched, summary ? summary : "");
}

static void step(EmTreeSearch *self, gboolean backwards) {
  const EmCallTree *tree = em_tree_views_tree(self->views);
  const char *text = gtk_editable_get_text(self->entry);
  double weight = 0;
  if (!tree || !*text)
    return;
  g_autofree guint8 *matches = em_call_tree_search(tree, text, &weight);
  const guint32 count = tree->node_count;
  for (guint32 distance = 1; distance <= count; distance++) {
    const guint32 node =
        (em_tree_views_chosen(self->views) + (backwards ? count - distance : distance)) % count;
    if (matches[tree->nodes[node].function]) {
      em_tree_views_go_to(self->views, node);
      return;
    }
  }
}

static void step_forwards(EmTreeSearch *self) {
  step(self, FALSE);
}

static void step_backwards(EmTreeSearch *self) {
  step(self, TRUE);
}

static gboolean on_shift_enter(GtkWidget *entry, GVariant *arguments, gpointer self) {
  step_backwards(self);
  return TRUE;
}

static void stop(EmTreeSearch *self) {
  gtk_editable_set_text(self->entry, "");
  gtk_widget_child_focus(GTK_WIDGET(em_tree_views_stack(self->views)), GTK_DIR_TAB_FORWARD);
}

void em_tree_search_set_text(EmTreeSearch *self, const char *text) {
  gtk_editable_set_text(self->entry, text);
}

GtkWidget *em_tree_search_new(EmTreeViews *views) {
  EmTreeSearch *self = g_object_new(EM_TYPE_TREE_SEARCH, "spacing", 6, NULL);
  self->views = views;
  g_signal_connect_object(views, "tree-changed", G_CALLBACK(highlight), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void em_tree_search_class_init(EmTreeSearchClass *class) {}

static void em_tree_search_init(EmTreeSearch *self) {
  GtkEventController *shortcuts = gtk_shortcut_controller_new();
  self->matched = GTK_LABEL(em_label_new("", "numeric"));
  self->entry = g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _("Search functions"), "width-chars",
                             6, "max-width-chars", 18, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(self->matched), "dim-label");
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->matched));
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->entry));
  g_signal_connect_swapped(self->entry, "search-changed", G_CALLBACK(highlight), self);
  g_signal_connect_swapped(self->entry, "activate", G_CALLBACK(step_forwards), self);
  g_signal_connect_swapped(self->entry, "next-match", G_CALLBACK(step_forwards), self);
  g_signal_connect_swapped(self->entry, "previous-match", G_CALLBACK(step_backwards), self);
  g_signal_connect_swapped(self->entry, "stop-search", G_CALLBACK(stop), self);
  gtk_event_controller_set_propagation_phase(shortcuts, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut(
      GTK_SHORTCUT_CONTROLLER(shortcuts),
      gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Return, GDK_SHIFT_MASK),
                       gtk_callback_action_new(on_shift_enter, self, NULL)));
  gtk_widget_add_controller(GTK_WIDGET(self->entry), shortcuts);
}
