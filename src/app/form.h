/* Between the entries of a dialog and values that may be absent. */
#pragma once

#include <gtk/gtk.h>

/* Activates "dialog.accept"; for Enter in an entry. */
void em_form_accept(GtkWidget *widget);

/* Without the spaces around it, to be freed; NULL if that leaves nothing. */
char *em_form_text(GtkEditable *entry);
/* `text` may be NULL, and need not be UTF-8. */
void em_form_set_text(GtkEditable *entry, const char *text);

/* The text split as a shell would; `*words` is NULL if there is none. Fails for an open quote. */
gboolean em_form_words(GtkEditable *entry, char ***words, GError **error);
void em_form_set_words(GtkEditable *entry, char **words);
