#include "app/sidebar.h"

#include "base/error.h"
#include "base/text.h"
#include "widgets/parts.h"

struct _EmSidebar {
  AdwBin parent_instance;
  GListStore *sources;
  GtkListBox *list;
};

G_DEFINE_FINAL_TYPE(EmSidebar, em_sidebar, ADW_TYPE_BIN)

static EmSource *source_of(GtkListBoxRow *row) {
  return g_object_get_data(G_OBJECT(row), "source");
}

static char *describe(const EmSource *source) {
  g_autoptr(GDateTime) created = g_date_time_new_from_unix_local(source->created);
  if (source->state == EM_SOURCE_LOADING)
    return g_strdup(_("Opening…"));
  if (source->state == EM_SOURCE_FAILED || (source->task_id && source->task_state == EM_TASK_FAILED))
    return g_strdup(_("Failed"));
  if (source->task_id && source->task_state != EM_TASK_FINISHED)
    return g_strdup(source->task_state == EM_TASK_RUNNING ? _("Recording…") : _("Interrupted"));
  if (source->task_id && created)
    return g_date_time_format(created, "%F %R");
  const char *format =
      source->document ? em_catalog_get(em_document_digest(source->document)->catalog, EM_KEY_FORMAT) : NULL;
  return em_text_printable(format ? format : "");
}

static void show_state(EmSource *source, GtkLabel *label) {
  g_autofree char *text = describe(source);
  gtk_label_set_text(label, text);
  gtk_widget_set_css_classes(
      GTK_WIDGET(label),
      (const char *[]){"caption", source->state == EM_SOURCE_FAILED ? "error" : "dim-label", NULL});
}

static void on_remove(GtkWidget *button) {
  g_signal_emit_by_name(gtk_widget_get_ancestor(button, EM_TYPE_SIDEBAR), "remove-requested",
                        source_of(GTK_LIST_BOX_ROW(gtk_widget_get_ancestor(button, GTK_TYPE_LIST_BOX_ROW))));
}

static GtkWidget *make_row(gpointer item, gpointer unused) {
  EmSource *source = item;
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4),
            *labels = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0), *state = em_label_new("", NULL);
  GtkWidget *remove = em_icon_button_new(source->task_id ? "user-trash-symbolic" : "window-close-symbolic",
                                         source->task_id ? _("Delete Task") : _("Close File"), NULL);
  gtk_widget_set_hexpand(labels, TRUE);
  gtk_widget_set_tooltip_text(labels, source->title);
  gtk_box_append(GTK_BOX(labels), em_label_new(source->title, NULL));
  gtk_box_append(GTK_BOX(labels), state);
  gtk_box_append(GTK_BOX(box), labels);
  gtk_box_append(GTK_BOX(box), remove);
  g_signal_connect(remove, "clicked", G_CALLBACK(on_remove), NULL);
  g_signal_connect_object(source, "changed", G_CALLBACK(show_state), state, 0);
  show_state(source, GTK_LABEL(state));
  GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
  g_object_set_data_full(G_OBJECT(row), "source", g_object_ref(source), g_object_unref);
  return row;
}

static void set_header(GtkListBoxRow *row, GtkListBoxRow *before, gpointer unused) {
  const gboolean is_task = source_of(row)->task_id != 0;
  gtk_list_box_row_set_header(row, before && (source_of(before)->task_id != 0) == is_task
                                       ? NULL
                                       : em_label_new(is_task ? _("Tasks") : _("Files"), "section"));
}

static void on_row_activated(EmSidebar *self, GtkListBoxRow *row) {
  g_signal_emit_by_name(self, "chosen", source_of(row));
}

/* Files first, since there are few; then tasks, the newest first. */
static gint compare_sources(gconstpointer a, gconstpointer b, gpointer unused) {
  const guint64 first = ((const EmSource *)a)->task_id - 1, second = ((const EmSource *)b)->task_id - 1;
  return (first < second) - (first > second);
}

void em_sidebar_add(EmSidebar *self, EmSource *source) {
  g_list_store_insert_sorted(self->sources, source, compare_sources, NULL);
}

void em_sidebar_remove(EmSidebar *self, EmSource *source) {
  guint position = 0;
  if (g_list_store_find(self->sources, source, &position))
    g_list_store_remove(self->sources, position);
}

void em_sidebar_select(EmSidebar *self, EmSource *source) {
  guint position = 0;
  gtk_list_box_select_row(self->list, source && g_list_store_find(self->sources, source, &position)
                                          ? gtk_list_box_get_row_at_index(self->list, (int)position)
                                          : NULL);
}

GListModel *em_sidebar_sources(EmSidebar *self) {
  return G_LIST_MODEL(self->sources);
}

static void finalize(GObject *object) {
  g_object_unref(EM_SIDEBAR(object)->sources);
  G_OBJECT_CLASS(em_sidebar_parent_class)->finalize(object);
}

static void em_sidebar_class_init(EmSidebarClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("chosen", EM_TYPE_SIDEBAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               EM_TYPE_SOURCE);
  g_signal_new("remove-requested", EM_TYPE_SIDEBAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               EM_TYPE_SOURCE);
}

static void em_sidebar_init(EmSidebar *self) {
  GtkWidget *placeholder = g_object_new(GTK_TYPE_LABEL, "label", _("Tasks and files appear here"), "wrap",
                                        TRUE, "justify", GTK_JUSTIFY_CENTER, "margin-top", 18, NULL);
  gtk_widget_add_css_class(placeholder, "dim-label");
  self->sources = g_list_store_new(EM_TYPE_SOURCE);
  self->list = GTK_LIST_BOX(gtk_list_box_new());
  gtk_widget_set_css_classes(GTK_WIDGET(self->list), (const char *[]){"navigation-sidebar", "sources", NULL});
  gtk_list_box_set_placeholder(self->list, placeholder);
  gtk_list_box_set_header_func(self->list, set_header, NULL, NULL);
  gtk_list_box_bind_model(self->list, G_LIST_MODEL(self->sources), make_row, NULL, NULL);
  g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(on_row_activated), self);
  adw_bin_set_child(ADW_BIN(self),
                    g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->list, "hscrollbar-policy",
                                 GTK_POLICY_NEVER, "vexpand", TRUE, NULL));
}
