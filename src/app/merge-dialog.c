#include "app/merge-dialog.h"

#include "app/form.h"
#include "app/prompts.h"
#include "base/error.h"
#include "base/paths.h"
#include "import/merge.h"
#include "widgets/parts.h"

typedef struct {
  EmMergeDialog *dialog;
  EmSource *source;
  gboolean is_own; /* Opened for this dialog alone. */
  AdwActionRow *row;
  GtkWidget *offset, *align, *icon;
  gint64 aligning_offset;
} Part;

struct _EmMergeDialog {
  AdwWindow parent_instance;
  GtkListBox *list;
  GPtrArray *parts;
  EmMergePlan *plan; /* NULL unless it can be written. */
};

G_DEFINE_FINAL_TYPE(EmMergeDialog, em_merge_dialog, ADW_TYPE_WINDOW)

static void free_part(gpointer data) {
  g_autofree Part *part = data;
  g_signal_handlers_disconnect_by_data(part->source, part);
  if (part->is_own)
    em_source_cancel(part->source);
  g_object_unref(part->source);
}

/* Returns whether all is well. */
static gboolean say_of(const Part *part, gboolean is_well, const char *text) {
  g_autofree char *markup = g_markup_escape_text(text, -1);
  adw_action_row_set_subtitle(part->row, markup);
  gtk_widget_set_visible(part->icon, !is_well);
  return is_well;
}

static gboolean show_link(Part *part, const EmMergePlan *plan, guint index) {
  const EmClockLink *link = &g_array_index(plan->links, EmClockLink, index);
  const gboolean has_time = em_recording_has_time(plan->recordings->pdata[index]);
  g_autofree char *offset = em_format_offset(link->shift), *typed = em_form_text(GTK_EDITABLE(part->offset));
  g_autofree char *moved = g_strdup_printf(_("Related through the recorded clocks: %s"), offset);
  part->aligning_offset = link->shift;
  gtk_widget_set_visible(part->offset, has_time && (index > 0 || typed));
  if (has_time != em_recording_has_time(plan->recordings->pdata[0]))
    return say_of(part, FALSE, _("Files with times do not merge with files without"));
  gtk_widget_set_visible(part->align, link->relation == EM_CLOCKS_UNRELATED);
  if (link->relation == EM_CLOCKS_UNRELATED)
    return say_of(part, FALSE, _("Its clock cannot be related to the others. Enter the time to add to it."));
  return say_of(part, TRUE,
                !has_time                             ? _("Its samples are added")
                : typed                               ? _("Moved by the offset")
                : index == 0                          ? _("Gives the clock")
                : link->relation == EM_CLOCKS_ASSUMED ? _("Seems to be on the same clock")
                : link->shift                         ? moved
                                                      : _("On the same clock"));
}

static gboolean add_to_plan(const Part *part, EmMergePlan *plan) {
  g_autofree char *typed = em_form_text(GTK_EDITABLE(part->offset));
  EmMergePart request = {part->source->path, typed != NULL};
  gtk_widget_hide(part->align);
  if (part->source->state != EM_SOURCE_OPEN) {
    say_of(part, !part->source->failure, part->source->failure ? part->source->failure : _("Opening…"));
    return FALSE;
  }
  if (typed && !em_parse_offset(typed, &request.offset))
    return say_of(part, FALSE, _("An offset is a time such as -1.5s or 200ms"));
  em_merge_plan_add(plan, em_recording_ref(em_document_digest(part->source->document)->recording), &request);
  return TRUE;
}

static void replan(EmMergeDialog *self) {
  g_autoptr(EmMergePlan) plan = em_merge_plan_new();
  g_autoptr(GPtrArray) planned = g_ptr_array_new();
  for (guint i = 0; i < self->parts->len; i++)
    if (add_to_plan(self->parts->pdata[i], plan))
      g_ptr_array_add(planned, self->parts->pdata[i]);
  gboolean is_ready = planned->len == self->parts->len && planned->len > 1;
  for (guint i = 0; i < planned->len; i++)
    is_ready &= show_link(planned->pdata[i], plan, i);
  g_clear_pointer(&self->plan, em_merge_plan_free);
  self->plan = is_ready ? g_steal_pointer(&plan) : NULL;
  gtk_widget_action_set_enabled(GTK_WIDGET(self), "dialog.accept", is_ready);
}

static void on_part_changed(const Part *part) {
  replan(part->dialog);
}

static void align(const Part *part) {
  g_autofree char *offset = em_format_offset(part->aligning_offset);
  gtk_editable_set_text(GTK_EDITABLE(part->offset), offset);
}

static void remove_part(Part *part) {
  EmMergeDialog *self = part->dialog;
  gtk_list_box_remove(self->list, GTK_WIDGET(part->row));
  g_ptr_array_remove(self->parts, part);
  replan(self);
}

static void add_part(EmMergeDialog *self, EmSource *source, gboolean is_own) {
  Part *part = g_new(Part, 1);
  *part =
      (Part){self,
             g_object_ref(source),
             is_own,
             g_object_new(ADW_TYPE_ACTION_ROW, "title-lines", 1, NULL),
             g_object_new(GTK_TYPE_ENTRY, "placeholder-text", _("Offset"), "width-chars", 10,
                          "max-width-chars", 16, "valign", GTK_ALIGN_CENTER, "visible", FALSE, NULL),
             g_object_new(GTK_TYPE_BUTTON, "label", _("Start Together"), "valign", GTK_ALIGN_CENTER, NULL)};
  g_autofree char *title = g_markup_escape_text(source->title, -1);
  GtkWidget *remove = em_icon_button_new("list-remove-symbolic", _("Leave Out"), NULL),
            *icon = g_object_new(GTK_TYPE_IMAGE, "icon-name", "dialog-warning-symbolic", "css-classes",
                                 (const char *[]){"warning", NULL}, NULL);
  adw_preferences_row_set_title(ADW_PREFERENCES_ROW(part->row), title);
  gtk_accessible_update_property(GTK_ACCESSIBLE(part->offset), GTK_ACCESSIBLE_PROPERTY_LABEL, _("Offset"),
                                 -1);
  adw_action_row_add_suffix(part->row, part->icon = icon);
  adw_action_row_add_suffix(part->row, part->align);
  adw_action_row_add_suffix(part->row, part->offset);
  adw_action_row_add_suffix(part->row, remove);
  gtk_list_box_append(self->list, GTK_WIDGET(part->row));
  g_ptr_array_add(self->parts, part);
  g_signal_connect_swapped(part->align, "clicked", G_CALLBACK(align), part);
  g_signal_connect_swapped(remove, "clicked", G_CALLBACK(remove_part), part);
  g_signal_connect_swapped(part->offset, "changed", G_CALLBACK(on_part_changed), part);
  g_signal_connect(part->offset, "activate", G_CALLBACK(em_form_accept), NULL);
  g_signal_connect_swapped(source, "changed", G_CALLBACK(on_part_changed), part);
  em_source_open(source);
}

static gboolean has_part(const EmMergeDialog *self, const char *path) {
  for (guint i = 0; i < self->parts->len; i++)
    if (em_path_is_same_file(((const Part *)self->parts->pdata[i])->source->path, path))
      return TRUE;
  return FALSE;
}

static void ask_for_files(GtkWidget *widget, const char *action, GVariant *unused) {
  em_prompt_for_inputs(widget, _("Add Files"), "dialog.add");
}

static void add_file(GtkWidget *widget, const char *action, GVariant *answer) {
  const char *path = NULL;
  g_variant_get(answer, "(x^&ay)", NULL, &path);
  g_autoptr(EmSource) source = em_source_new_for_file(path);
  if (!has_part(EM_MERGE_DIALOG(widget), path))
    add_part(EM_MERGE_DIALOG(widget), source, TRUE);
  replan(EM_MERGE_DIALOG(widget));
}

static void ask_for_output(GtkWidget *widget, const char *action, GVariant *unused) {
  em_prompt_for_output(widget, _("Save the Merged Recording"), "merged.emberline", "dialog.merge", 0);
}

static gboolean write_plan(gpointer plan, const char *path, EmProgress *progress, GError **error) {
  return em_merge_plan_save(plan, path, progress, error);
}

static void merge(GtkWidget *widget, const char *action, GVariant *answer) {
  EmMergeDialog *self = EM_MERGE_DIALOG(widget);
  const char *path = NULL;
  g_variant_get(answer, "(x^&ay)", NULL, &path);
  for (guint i = 0; i < self->parts->len; i++)
    if (em_refuse_input(widget, ((const Part *)self->parts->pdata[i])->source->path, path))
      return;
  em_window_make_file(
      EM_WINDOW(gtk_window_get_transient_for(GTK_WINDOW(self))), path,
      (EmMaker){write_plan, g_steal_pointer(&self->plan), (GDestroyNotify)em_merge_plan_free});
  gtk_window_destroy(GTK_WINDOW(self));
}

static void dispose(GObject *object) {
  g_clear_pointer(&EM_MERGE_DIALOG(object)->parts, g_ptr_array_unref);
  g_clear_pointer(&EM_MERGE_DIALOG(object)->plan, em_merge_plan_free);
  G_OBJECT_CLASS(em_merge_dialog_parent_class)->dispose(object);
}

static void em_merge_dialog_class_init(EmMergeDialogClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/merge-dialog.ui");
  gtk_widget_class_bind_template_child(widget_class, EmMergeDialog, list);
  gtk_widget_class_install_action(widget_class, "dialog.ask-files", NULL, ask_for_files);
  gtk_widget_class_install_action(widget_class, "dialog.add", "(xay)", add_file);
  gtk_widget_class_install_action(widget_class, "dialog.accept", NULL, ask_for_output);
  gtk_widget_class_install_action(widget_class, "dialog.merge", "(xay)", merge);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void em_merge_dialog_init(EmMergeDialog *self) {
  self->parts = g_ptr_array_new_with_free_func(free_part);
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWindow *em_merge_dialog_new(EmWindow *window) {
  EmMergeDialog *self = g_object_new(EM_TYPE_MERGE_DIALOG, "transient-for", window, NULL);
  GListModel *files = G_LIST_MODEL(em_window_files(window));
  for (guint i = g_list_model_get_n_items(files); i > 0; i--) {
    g_autoptr(EmSource) source = g_list_model_get_item(files, i - 1);
    if (source->state == EM_SOURCE_OPEN || source->state == EM_SOURCE_LOADING)
      add_part(self, source, FALSE);
  }
  replan(self);
  return GTK_WINDOW(self);
}
