#include "app/sidebar-row.h"

#include "app/node-item.h"
#include "app/task-item.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "widgets/parts.h"

typedef struct {
  GObject *item;
  EmTaskItem *task; /* Of a run's row. */
  GtkLabel *title, *subtitle;
  GtkImage *icon;
} Row;

static Row *row_of(GtkWidget *widget) {
  return g_object_get_data(G_OBJECT(widget), "row");
}

GObject *em_sidebar_row_item(GtkListBoxRow *row) {
  return row_of(GTK_WIDGET(row))->item;
}

static void free_row(gpointer data) {
  g_autofree Row *row = data;
  g_object_unref(row->item);
  g_clear_object(&row->task);
}

static void set_texts(const Row *row, const char *title, const char *subtitle, gboolean is_bad) {
  g_autofree char *first = em_text_printable(title), *second = em_text_printable(subtitle ? subtitle : "");
  gtk_label_set_text(row->title, first);
  gtk_label_set_text(row->subtitle, second);
  gtk_widget_set_visible(GTK_WIDGET(row->subtitle), *second != '\0');
  gtk_widget_set_css_classes(GTK_WIDGET(row->subtitle),
                             (const char *[]){"caption", "numeric", is_bad ? "error" : "dim-label", NULL});
  if (g_strcmp0(first, gtk_widget_get_tooltip_text(GTK_WIDGET(row->title))) != 0)
    gtk_widget_set_tooltip_text(GTK_WIDGET(row->title), first);
}

static void show_file(const Row *row, const EmSource *source) {
  const char *format =
      source->document ? em_catalog_get(em_document_digest(source->document)->catalog, EM_KEY_FORMAT) : NULL;
  const gboolean has_failed = source->state == EM_SOURCE_FAILED;
  g_autofree char *path = g_filename_display_name(source->path);
  set_texts(row, source->title,
            has_failed                           ? _("Failed")
            : source->state == EM_SOURCE_LOADING ? _("Opening…")
            : source->state == EM_SOURCE_CLOSED  ? _("Recent")
                                                 : format,
            has_failed);
  gtk_widget_set_tooltip_text(GTK_WIDGET(row->title), path);
}

static void show_run(const Row *row, const EmSource *source) {
  g_autofree char *title = em_node_title(source->node);
  double fraction = -1;
  const char *state = em_task_item_describe_run(row->task, source, &fraction);
  const gboolean is_running = em_source_is_running(source), is_good = source->run_state == EM_TASK_FINISHED;
  g_autofree char *progress =
      fraction < 0 ? g_strdup(state) : g_strdup_printf("%s %.0f%%", state, fraction * 100);
  set_texts(row, title, is_good ? NULL : progress, !is_running);
  gtk_image_set_from_icon_name(row->icon, is_good      ? "object-select-symbolic"
                                          : is_running ? "media-record-symbolic"
                                                       : "dialog-warning-symbolic");
  gtk_widget_set_css_classes(GTK_WIDGET(row->icon), (const char *[]){is_good      ? "success"
                                                                     : is_running ? "accent"
                                                                                  : "error",
                                                                     NULL});
  gtk_accessible_update_property(GTK_ACCESSIBLE(row->icon), GTK_ACCESSIBLE_PROPERTY_LABEL, state, -1);
  gtk_widget_show(GTK_WIDGET(row->icon));
}

static void show_task(const Row *row, const EmTask *task) {
  guint bad = 0;
  for (guint i = 0; i < task->runs->len; i++)
    bad += ((const EmRun *)task->runs->pdata[i])->state != EM_TASK_FINISHED;
  g_autoptr(GDateTime) created = g_date_time_new_from_unix_local(task->created);
  g_autofree char *subtitle = task->state == EM_TASK_RUNNING || bad == task->runs->len
                                  ? g_strdup(em_task_state_title(task->state))
                              : bad     ? g_strdup_printf(_("Failed on %u of %u nodes"), bad, task->runs->len)
                              : created ? g_date_time_format(created, "%F %R")
                                        : NULL;
  set_texts(row, task->name, subtitle, bad && task->state != EM_TASK_RUNNING);
}

static void show_node(const Row *row, const EmNodeItem *item) {
  g_autofree char *title = em_node_title(item->node->name);
  set_texts(row, title,
            item->is_testing ? _("Testing…")
            : item->failure  ? _("Test failed")
                             : NULL,
            item->failure != NULL);
}

static void show(GtkWidget *widget) {
  const Row *row = row_of(widget);
  if (EM_IS_TASK_ITEM(row->item))
    show_task(row, EM_TASK_ITEM(row->item)->task);
  else if (EM_IS_NODE_ITEM(row->item))
    show_node(row, EM_NODE_ITEM(row->item));
  else
    (row->task ? show_run : show_file)(row, EM_SOURCE(row->item));
}

static void add_entry(GMenu *menu, const char *label, const char *action, GVariant *target) {
  g_autoptr(GMenuItem) entry = g_menu_item_new(label, NULL);
  g_menu_item_set_action_and_target_value(entry, action, target);
  g_menu_append_item(menu, entry);
}

static void fill_task_menu(GMenu *menu, const EmTaskItem *item) {
  g_autoptr(GVariant) id = g_variant_ref_sink(g_variant_new_int64(item->task->id));
  const gboolean is_running = item->task->state == EM_TASK_RUNNING;
  if (item->running)
    add_entry(menu, _("_Stop"), "task.stop", id);
  if (!item->task->settings->snapshot || !item->task->is_imported)
    add_entry(menu, _("Run _Again"), "task.rerun", id);
  if (!item->task->settings->snapshot)
    add_entry(menu, _("_Change and Run…"), "task.edit", id);
  add_entry(menu, _("_Rename…"), "task.ask-name", id);
  if (!is_running) {
    add_entry(menu, _("_Export…"), "task.ask-output", id);
    add_entry(menu, _("_Delete"), "task.delete", id);
  }
}

static void fill_node_menu(GMenu *menu, const EmNode *node) {
  g_autoptr(GVariant) name = g_variant_ref_sink(g_variant_new_string(node->name));
  add_entry(menu, _("_New Task…"), "node.new-task", name);
  add_entry(menu, _("_Edit…"), "node.edit", name);
  if (node->kind != EM_NODE_LOCAL)
    add_entry(menu, _("_Remove…"), "node.ask-removal", name);
}

/* A menu is made when it opens: there may be hundreds of rows, and its entries depend on the moment. */
static void make_menu(GtkMenuButton *button, gpointer data) {
  const Row *row = data;
  g_autoptr(GMenu) menu = g_menu_new();
  if (EM_IS_TASK_ITEM(row->item))
    fill_task_menu(menu, EM_TASK_ITEM(row->item));
  else
    fill_node_menu(menu, EM_NODE_ITEM(row->item)->node);
  gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static GtkWidget *make_button(GtkWidget *widget, Row *row) {
  if (EM_IS_SOURCE(row->item)) {
    GtkWidget *close = em_icon_button_new("window-close-symbolic", _("Close File"), NULL);
    gtk_actionable_set_action_target(GTK_ACTIONABLE(close), "^ay", EM_SOURCE(row->item)->path);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(close), "win.close-file");
    return close;
  }
  GtkWidget *button = g_object_new(GTK_TYPE_MENU_BUTTON, "icon-name", "view-more-symbolic", "has-frame",
                                   FALSE, "valign", GTK_ALIGN_CENTER, "tooltip-text", _("Actions"), NULL);
  GtkGesture *right_click = g_object_new(GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);
  gtk_menu_button_set_create_popup_func(GTK_MENU_BUTTON(button), make_menu, row, NULL);
  g_signal_connect_swapped(right_click, "released", G_CALLBACK(gtk_menu_button_popup), button);
  gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(right_click));
  return button;
}

GtkWidget *em_sidebar_row_new(gpointer entry, gpointer unused) {
  GtkTreeListRow *branch = GTK_IS_TREE_LIST_ROW(entry) ? entry : NULL;
  g_autoptr(GtkTreeListRow) parent = branch ? gtk_tree_list_row_get_parent(branch) : NULL;
  GtkWidget *widget = g_object_new(GTK_TYPE_LIST_BOX_ROW, "selectable", FALSE, NULL),
            *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4),
            *labels = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "hexpand", TRUE,
                                   "valign", GTK_ALIGN_CENTER, NULL);
  Row *row = g_new(Row, 1);
  *row = (Row){.item = branch ? gtk_tree_list_row_get_item(branch) : g_object_ref(entry),
               .task = parent ? gtk_tree_list_row_get_item(parent) : NULL,
               .title = GTK_LABEL(em_label_new("", NULL)),
               .subtitle = GTK_LABEL(em_label_new("", NULL)),
               .icon = g_object_new(GTK_TYPE_IMAGE, "visible", FALSE, "margin-end", 6, NULL)};
  g_object_set_data_full(G_OBJECT(widget), "row", row, free_row);
  if (branch)
    gtk_box_append(GTK_BOX(box), g_object_new(GTK_TYPE_TREE_EXPANDER, "list-row", branch, NULL));
  gtk_box_append(GTK_BOX(labels), GTK_WIDGET(row->title));
  gtk_box_append(GTK_BOX(labels), GTK_WIDGET(row->subtitle));
  gtk_box_append(GTK_BOX(box), labels);
  gtk_box_append(GTK_BOX(box), GTK_WIDGET(row->icon));
  if (row->task)
    g_signal_connect_object(row->task, "changed", G_CALLBACK(show), widget, G_CONNECT_SWAPPED);
  else
    gtk_box_append(GTK_BOX(box), make_button(widget, row));
  gtk_list_box_row_set_child(GTK_LIST_BOX_ROW(widget), box);
  g_signal_connect_object(row->item, "changed", G_CALLBACK(show), widget, G_CONNECT_SWAPPED);
  show(widget);
  return widget;
}
