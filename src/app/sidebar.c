#include "app/sidebar.h"

#include "app/sidebar-row.h"
#include "app/task-item.h"
#include "base/error.h"

struct _EmSidebar {
  GtkBox parent_instance;
  GtkWidget *file_section;
  GtkListBox *files, *tasks, *nodes;
  GtkEditable *search;
  GtkSearchBar *search_bar;
  GtkLabel *placeholder;
  GtkTreeListModel *tree; /* Held by `tasks`, like the filter. */
  GtkFilter *filter;
};

G_DEFINE_FINAL_TYPE(EmSidebar, em_sidebar, GTK_TYPE_BOX)

static void on_row_activated(EmSidebar *self, GtkListBoxRow *row) {
  g_signal_emit_by_name(self, "chosen", em_sidebar_row_item(row));
}

static gboolean matches_search(gpointer item, gpointer search) {
  return em_task_matches(EM_TASK_ITEM(item)->task, gtk_editable_get_text(search));
}

static void on_search_changed(EmSidebar *self) {
  gtk_label_set_text(self->placeholder, *gtk_editable_get_text(self->search)
                                            ? _("No task matches")
                                            : _("No tasks yet. Choose New to record one."));
  gtk_filter_changed(self->filter, GTK_FILTER_CHANGE_DIFFERENT);
}

static GListModel *get_runs(gpointer item, gpointer unused) {
  return EM_IS_TASK_ITEM(item) ? G_LIST_MODEL(g_object_ref(EM_TASK_ITEM(item)->sources)) : NULL;
}

static void on_files_changed(GListModel *files, guint position, guint removed, guint added, EmSidebar *self) {
  GtkWidget *scrolled = gtk_widget_get_ancestor(GTK_WIDGET(self->files), GTK_TYPE_SCROLLED_WINDOW);
  gtk_widget_set_visible(self->file_section, g_list_model_get_n_items(files) > 0);
  if (added && position == 0)
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(scrolled)), 0);
}

void em_sidebar_set_models(EmSidebar *self, GListModel *files, GListModel *tasks, GListModel *nodes) {
  self->filter = GTK_FILTER(gtk_custom_filter_new(matches_search, self->search, NULL));
  g_autoptr(GtkTreeListModel) tree = self->tree =
      gtk_tree_list_model_new(G_LIST_MODEL(gtk_filter_list_model_new(g_object_ref(tasks), self->filter)),
                              FALSE, FALSE, get_runs, NULL, NULL);
  gtk_list_box_bind_model(self->files, files, em_sidebar_row_new, NULL, NULL);
  gtk_list_box_bind_model(self->tasks, G_LIST_MODEL(tree), em_sidebar_row_new, NULL, NULL);
  gtk_list_box_bind_model(self->nodes, nodes, em_sidebar_row_new, NULL, NULL);
  g_signal_connect_object(files, "items-changed", G_CALLBACK(on_files_changed), self, 0);
}

static GtkListBoxRow *find_row(GtkListBox *list, const GObject *item) {
  GtkListBoxRow *row = NULL;
  for (int i = 0; (row = gtk_list_box_get_row_at_index(list, i)) && em_sidebar_row_item(row) != item;)
    i++;
  return row;
}

void em_sidebar_select(EmSidebar *self, GObject *item, GObject *task) {
  GtkListBox *const lists[] = {self->files, self->tasks, self->nodes};
  GtkListBoxRow *parent = find_row(self->tasks, task);
  if (parent) {
    g_autoptr(GtkTreeListRow) branch =
        gtk_tree_list_model_get_row(self->tree, gtk_list_box_row_get_index(parent));
    gtk_tree_list_row_set_expanded(branch, TRUE);
  }
  /* Only the chosen row can be selected, or each that the focus passes would look chosen. */
  for (guint i = 0; i < G_N_ELEMENTS(lists); i++) {
    GtkListBoxRow *old = gtk_list_box_get_selected_row(lists[i]), *row = find_row(lists[i], item);
    if (old && old != row) {
      gtk_list_box_unselect_all(lists[i]);
      gtk_list_box_row_set_selectable(old, FALSE);
    }
    if (row)
      gtk_list_box_row_set_selectable(row, TRUE);
    gtk_list_box_select_row(lists[i], row);
  }
}

static void em_sidebar_class_init(EmSidebarClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  g_signal_new("chosen", EM_TYPE_SIDEBAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_OBJECT);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/sidebar.ui");
  gtk_widget_class_bind_template_child(widget_class, EmSidebar, file_section);
  gtk_widget_class_bind_template_child(widget_class, EmSidebar, files);
  gtk_widget_class_bind_template_child(widget_class, EmSidebar, tasks);
  gtk_widget_class_bind_template_child(widget_class, EmSidebar, nodes);
  gtk_widget_class_bind_template_child(widget_class, EmSidebar, search);
  gtk_widget_class_bind_template_child(widget_class, EmSidebar, search_bar);
  gtk_widget_class_bind_template_child(widget_class, EmSidebar, placeholder);
  gtk_widget_class_bind_template_callback(widget_class, on_row_activated);
  gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
}

static void em_sidebar_init(EmSidebar *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_search_bar_connect_entry(self->search_bar, self->search);
}
