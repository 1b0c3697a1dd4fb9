#include "app/preferences-window.h"

#include "app/prompts.h"
#include "base/error.h"
#include "base/preferences.h"
#include "base/units.h"
#include "import/cache.h"
#include "widgets/parts.h"

struct _EmPreferencesWindow {
  AdwPreferencesWindow parent_instance;
  GtkListBox *folders;
  GtkSwitch *debuginfod;
  GtkEditable *servers;
  GtkSpinButton *limit;
  AdwActionRow *usage;
  GPtrArray *paths; /* NULL until the widgets have their values. */
};

G_DEFINE_FINAL_TYPE(EmPreferencesWindow, em_preferences_window, ADW_TYPE_PREFERENCES_WINDOW)

static void save(EmPreferencesWindow *self) {
  if (!self->paths)
    return;
  g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
  for (guint i = 0; i < self->paths->len; i++)
    g_strv_builder_add(folders, self->paths->pdata[i]);
  g_auto(EmPreferences) preferences = {g_strv_builder_end(folders), gtk_switch_get_active(self->debuginfod),
                                       g_strstrip(g_strdup(gtk_editable_get_text(self->servers))),
                                       gtk_spin_button_get_value_as_int(self->limit)};
  g_autoptr(GError) error = NULL;
  if (em_preferences_save(&preferences, &error))
    return;
  g_autofree char *markup = g_markup_escape_text(error->message, -1);
  adw_preferences_window_add_toast(ADW_PREFERENCES_WINDOW(self), adw_toast_new(markup));
}

static void remove_folder(GtkWidget *button, EmPreferencesWindow *self) {
  GtkWidget *row = gtk_widget_get_ancestor(button, GTK_TYPE_LIST_BOX_ROW);
  g_ptr_array_remove_index(self->paths, gtk_list_box_row_get_index(GTK_LIST_BOX_ROW(row)));
  gtk_list_box_remove(self->folders, row);
  save(self);
}

static void add_folder(EmPreferencesWindow *self, const char *path) {
  g_autofree char *name = g_filename_display_name(path), *markup = g_markup_escape_text(name, -1);
  GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", markup, NULL),
            *button = em_icon_button_new("user-trash-symbolic", _("Remove Folder"), NULL);
  g_signal_connect(button, "clicked", G_CALLBACK(remove_folder), self);
  adw_action_row_add_suffix(ADW_ACTION_ROW(row), button);
  gtk_list_box_append(self->folders, row);
  g_ptr_array_add(self->paths, g_strdup(path));
}

static void take_folder(GtkWidget *widget, const char *action, GVariant *answer) {
  EmPreferencesWindow *self = EM_PREFERENCES_WINDOW(widget);
  const char *path = NULL;
  g_variant_get(answer, "(x^&ay)", NULL, &path);
  if (!g_ptr_array_find_with_equal_func(self->paths, path, g_str_equal, NULL))
    add_folder(self, path);
  save(self);
}

static void ask_for_folder(GtkWidget *self) {
  em_prompt_for_folder(self, _("Symbol Folders"), "preferences.add-folder");
}

static void shrink_cache(EmPreferencesWindow *self, gint64 bytes) {
  const gint64 kept = em_cache_shrink(bytes);
  adw_action_row_set_subtitle(self->usage, kept ? em_format_kilobytes((double)kept / 1024).text : _("Empty"));
}

static void clear_cache(EmPreferencesWindow *self) {
  shrink_cache(self, 0);
}

static void finalize(GObject *object) {
  g_ptr_array_unref(EM_PREFERENCES_WINDOW(object)->paths);
  G_OBJECT_CLASS(em_preferences_window_parent_class)->finalize(object);
}

static void em_preferences_window_class_init(EmPreferencesWindowClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/preferences-window.ui");
  gtk_widget_class_bind_template_child(widget_class, EmPreferencesWindow, folders);
  gtk_widget_class_bind_template_child(widget_class, EmPreferencesWindow, debuginfod);
  gtk_widget_class_bind_template_child(widget_class, EmPreferencesWindow, servers);
  gtk_widget_class_bind_template_child(widget_class, EmPreferencesWindow, limit);
  gtk_widget_class_bind_template_child(widget_class, EmPreferencesWindow, usage);
  gtk_widget_class_install_action(widget_class, "preferences.add-folder", "(xay)", take_folder);
  gtk_widget_class_bind_template_callback(widget_class, save);
  gtk_widget_class_bind_template_callback(widget_class, ask_for_folder);
  gtk_widget_class_bind_template_callback(widget_class, clear_cache);
}

static void em_preferences_window_init(EmPreferencesWindow *self) {
  g_auto(EmPreferences) preferences = em_preferences_load();
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_switch_set_active(self->debuginfod, preferences.uses_debuginfod);
  gtk_editable_set_text(self->servers, preferences.debuginfod_servers);
  gtk_spin_button_set_range(self->limit, 1, EM_CACHE_GIGABYTES_MAX);
  gtk_spin_button_set_value(self->limit, preferences.cache_gigabytes);
  self->paths = g_ptr_array_new_with_free_func(g_free);
  for (char **folder = preferences.symbol_folders; *folder; folder++)
    add_folder(self, *folder);
  shrink_cache(self, G_MAXINT64);
}
