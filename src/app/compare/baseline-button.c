#include "app/compare/baseline-button.h"

#include "app/prompts.h"
#include "app/window.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/units.h"

#define ITSELF (-1)
#define LABEL_CHARACTERS 40

struct _EmBaselineButton {
  AdwBin parent_instance;
  GtkMenuButton *button;
  GPtrArray *offered; /* EmSource, as the menu numbers them. */
};

G_DEFINE_FINAL_TYPE(EmBaselineButton, em_baseline_button, ADW_TYPE_BIN)

static EmWindow *window_of(GtkWidget *widget) {
  return EM_WINDOW(gtk_widget_get_root(widget));
}

static void announce(EmBaselineButton *self, EmSource *source) {
  const char *title = source ? source->title : _("Another Range of This Recording");
  g_autofree char *start = g_utf8_substring(title, 0, MIN(g_utf8_strlen(title, -1), LABEL_CHARACTERS)),
                  *label = g_strconcat(start, title[strlen(start)] ? "…" : "", NULL);
  gtk_menu_button_set_label(self->button, label);
  g_signal_emit_by_name(self, "chosen", source);
}

static void choose(GtkWidget *widget, const char *action, GVariant *target) {
  EmBaselineButton *self = EM_BASELINE_BUTTON(widget);
  const guint index = (guint)g_variant_get_int32(target);
  announce(self, index < self->offered->len ? g_ptr_array_index(self->offered, index) : NULL);
}

static void ask_for_file(GtkWidget *widget, const char *action, GVariant *unused) {
  em_prompt_for_inputs(widget, _("Compare With"), "baseline.open");
}

/* It is listed with the open files, and can be looked at there. */
static void open_file(GtkWidget *widget, const char *action, GVariant *answer) {
  GListStore *files = em_window_files(window_of(widget));
  const char *path = NULL;
  g_autoptr(EmSource) source = NULL;
  g_variant_get(answer, "(x^&ay)", NULL, &path);
  for (guint i = 0;
       (source = g_list_model_get_item(G_LIST_MODEL(files), i)) && !em_path_is_same_file(source->path, path);
       i++)
    g_object_unref(source);
  if (!source)
    g_list_store_append(files, source = em_source_new_for_file(path));
  announce(EM_BASELINE_BUTTON(widget), source);
}

static void add_item(GMenu *section, const char *title, int index) {
  g_autoptr(GString) label = g_string_new(title);
  g_string_replace(label, "_", "__", 0);
  g_menu_append(section, label->str, em_label("baseline.choose(%d)", index).text);
}

/* Tasks are often run again under one name, so they show when. */
static void offer(EmBaselineButton *self, GMenu *section, GListModel *sources, const EmTask *task) {
  g_autoptr(GDateTime) time = task ? g_date_time_new_from_unix_local(task->created) : NULL;
  g_autofree char *when = time ? g_date_time_format(time, "%F %T") : NULL;
  for (guint i = 0; i < g_list_model_get_n_items(sources); i++) {
    g_autoptr(EmSource) source = g_list_model_get_item(sources, i);
    if (source == em_window_source(window_of(GTK_WIDGET(self))) || source->state == EM_SOURCE_FAILED ||
        em_source_is_running(source))
      continue;
    g_autofree char *title = g_strjoin(" · ", source->title, when, NULL);
    add_item(section, title, (int)self->offered->len);
    g_ptr_array_add(self->offered, g_steal_pointer(&source));
  }
}

static void make_menu(GtkMenuButton *button, gpointer data) {
  EmBaselineButton *self = data;
  EmWindow *window = window_of(GTK_WIDGET(self));
  g_autoptr(GMenu) menu = g_menu_new(), tasks = g_menu_new(), files = g_menu_new();
  g_ptr_array_set_size(self->offered, 0);
  if (em_recording_has_time(em_document_digest(em_window_source(window)->document)->recording))
    add_item(menu, _("Another Range of This Recording"), ITSELF);
  g_menu_append(menu, _("Another File…"), "baseline.ask");
  offer(self, files, G_LIST_MODEL(em_window_files(window)), NULL);
  const EmTaskItem *task = NULL;
  for (guint i = 0; (task = em_task_list_at(em_window_tasks(window), i)); i++)
    offer(self, tasks, G_LIST_MODEL(task->sources), task->task);
  g_menu_append_section(menu, _("Files"), G_MENU_MODEL(files));
  g_menu_append_section(menu, _("Tasks"), G_MENU_MODEL(tasks));
  gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static void finalize(GObject *object) {
  g_ptr_array_unref(EM_BASELINE_BUTTON(object)->offered);
  G_OBJECT_CLASS(em_baseline_button_parent_class)->finalize(object);
}

static void em_baseline_button_class_init(EmBaselineButtonClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_install_action(widget_class, "baseline.choose", "i", choose);
  gtk_widget_class_install_action(widget_class, "baseline.ask", NULL, ask_for_file);
  gtk_widget_class_install_action(widget_class, "baseline.open", "(xay)", open_file);
  g_signal_new("chosen", EM_TYPE_BASELINE_BUTTON, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               EM_TYPE_SOURCE);
}

static void em_baseline_button_init(EmBaselineButton *self) {
  self->offered = g_ptr_array_new_with_free_func(g_object_unref);
  self->button = g_object_new(GTK_TYPE_MENU_BUTTON, "label", _("Compare With"), NULL);
  gtk_menu_button_set_create_popup_func(self->button, make_menu, self, NULL);
  adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->button));
}
