#include "app/form.h"

#include "base/error.h"
#include "tasks/settings.h"

void em_form_accept(GtkWidget *widget) {
  gtk_widget_activate_action(widget, "dialog.accept", NULL);
}

char *em_form_text(GtkEditable *entry) {
  g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(entry)));
  return *text ? g_steal_pointer(&text) : NULL;
}

void em_form_set_text(GtkEditable *entry, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
  gtk_editable_set_text(entry, valid);
}

gboolean em_form_words(GtkEditable *entry, char ***words, GError **error) {
  g_autofree char *text = em_form_text(entry);
  return !text || g_shell_parse_argv(text, NULL, words, NULL) ||
         em_fail(error, EM_ERROR_USAGE, _("A quotation mark is not closed in “%s”."), text);
}

void em_form_set_words(GtkEditable *entry, char **words) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (; words && *words; words++) {
    g_autofree char *quoted = em_quote_word(*words);
    g_string_append_printf(text, "%s%s", text->len ? " " : "", quoted);
  }
  em_form_set_text(entry, text->str);
}
