#include "app/prompts.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "widgets/parts.h"

#define UNDO_SECONDS 10

typedef struct {
  GtkWidget *owner;
  const char *action;
  gint64 subject;
} Prompt;

static Prompt *make_prompt(GtkWidget *owner, const char *action, gint64 subject) {
  Prompt *prompt = g_new(Prompt, 1);
  *prompt = (Prompt){g_object_ref(owner), action, subject};
  return prompt;
}

static void free_prompt(gpointer prompt, GClosure *closure) {
  g_object_unref(((Prompt *)prompt)->owner);
  g_free(prompt);
}

static void answer(const Prompt *prompt, const char *text) {
  gtk_widget_activate_action(prompt->owner, prompt->action, "(x^ay)", prompt->subject, text);
}

static void on_named(AdwMessageDialog *dialog, const char *response, const Prompt *prompt) {
  g_autofree char *name =
      g_strdup(gtk_editable_get_text(GTK_EDITABLE(adw_message_dialog_get_extra_child(dialog))));
  if (*g_strstrip(name))
    answer(prompt, name);
}

static void on_name_changed(GtkEditable *entry, AdwMessageDialog *dialog) {
  const char *text = gtk_editable_get_text(entry);
  adw_message_dialog_set_response_enabled(dialog, "accept", text[strspn(text, " ")] != '\0');
}

void em_prompt_for_name(GtkWidget *owner, const char *heading, const char *button, const char *text,
                        const char *action, gint64 subject) {
  AdwMessageDialog *dialog =
      ADW_MESSAGE_DIALOG(adw_message_dialog_new(GTK_WINDOW(gtk_widget_get_root(owner)), heading, NULL));
  GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "text", text, "activates-default", TRUE, NULL);
  gtk_accessible_update_property(GTK_ACCESSIBLE(entry), GTK_ACCESSIBLE_PROPERTY_LABEL, _("Name"), -1);
  adw_message_dialog_set_extra_child(dialog, entry);
  adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "accept", button, NULL);
  adw_message_dialog_set_response_appearance(dialog, "accept", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response(dialog, "accept");
  g_signal_connect(entry, "changed", G_CALLBACK(on_name_changed), dialog);
  g_signal_connect_data(dialog, "response::accept", G_CALLBACK(on_named), make_prompt(owner, action, subject),
                        free_prompt, 0);
  on_name_changed(GTK_EDITABLE(entry), dialog);
  gtk_window_present(GTK_WINDOW(dialog));
  gtk_widget_grab_focus(entry);
}

static void on_files_chosen(GtkFileChooser *chooser, int response, const Prompt *prompt) {
  g_autoptr(GListModel) files = gtk_file_chooser_get_files(chooser);
  for (guint i = 0; response == GTK_RESPONSE_ACCEPT && i < g_list_model_get_n_items(files); i++) {
    g_autoptr(GFile) file = g_list_model_get_item(files, i);
    if (g_file_peek_path(file))
      answer(prompt, g_file_peek_path(file));
    else
      em_say(prompt->owner, _("Only files on this machine can be opened."));
  }
  g_object_unref(chooser);
}

static GtkFileChooser *make_chooser(const char *title, GtkFileChooserAction kind, Prompt *prompt) {
  GtkFileChooserNative *chooser =
      gtk_file_chooser_native_new(title, GTK_WINDOW(gtk_widget_get_root(prompt->owner)), kind, NULL, NULL);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect_data(chooser, "response", G_CALLBACK(on_files_chosen), prompt, free_prompt, 0);
  return GTK_FILE_CHOOSER(chooser);
}

void em_prompt_for_output(GtkWidget *owner, const char *title, const char *name, const char *action,
                          gint64 subject) {
  GtkFileChooser *chooser =
      make_chooser(title, GTK_FILE_CHOOSER_ACTION_SAVE, make_prompt(owner, action, subject));
  g_autofree char *plain = g_strdelimit(g_strdup(name), "/", '-');
  gtk_file_chooser_set_current_name(chooser, plain);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

void em_prompt_for_inputs(GtkWidget *owner, const char *title, const char *action) {
  GtkFileChooser *chooser = make_chooser(title, GTK_FILE_CHOOSER_ACTION_OPEN, make_prompt(owner, action, 0));
  gtk_file_chooser_set_select_multiple(chooser, TRUE);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

void em_prompt_for_folder(GtkWidget *owner, const char *title, const char *action) {
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(
      make_chooser(title, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, make_prompt(owner, action, 0))));
}

static AdwToastOverlay *find_overlay(GtkWidget *widget) {
  AdwToastOverlay *found = ADW_IS_TOAST_OVERLAY(widget) ? ADW_TOAST_OVERLAY(widget) : NULL;
  for (GtkWidget *child = gtk_widget_get_last_child(widget); child && !found;
       child = gtk_widget_get_prev_sibling(child))
    found = find_overlay(child);
  return found;
}

static void show_toast(GtkWidget *widget, AdwToast *toast, const char *text) {
  g_autofree char *printable = em_text_printable(text);
  AdwToastOverlay *overlay = find_overlay(GTK_WIDGET(gtk_widget_get_root(widget)));

  /* It goes before older ones, which would keep a chance to undo waiting. */
  adw_toast_set_priority(toast, ADW_TOAST_PRIORITY_HIGH);
  /* A toast's own title would cut a long message off. */
  adw_toast_set_custom_title(toast,
                             g_object_new(GTK_TYPE_LABEL, "label", printable, "wrap", TRUE, "wrap-mode",
                                          PANGO_WRAP_WORD_CHAR, "natural-wrap-mode", GTK_NATURAL_WRAP_NONE,
                                          "xalign", 0.0, "max-width-chars", 70, NULL));
  adw_toast_overlay_add_toast(overlay, toast);
}

void em_say(GtkWidget *widget, const char *text) {
  show_toast(widget, adw_toast_new(""), text);
}

gboolean em_refuse_input(GtkWidget *widget, const char *input, const char *output) {
  if (!em_path_is_same_file(input, output))
    return FALSE;
  g_autofree char *refusal =
      g_strdup_printf(_("“%s” is the input; choose another name for the output."), output);
  em_say(widget, refusal);
  return TRUE;
}

void em_offer_undo(GtkWidget *widget, const char *text, const char *action, GVariant *target) {
  show_toast(widget,
             g_object_new(ADW_TYPE_TOAST, "title", "", "timeout", UNDO_SECONDS, "button-label", _("_Undo"),
                          "action-target", target, "action-name", action, NULL),
             text);
}
