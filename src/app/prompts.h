/* Small questions to the user. Each answer is an action of `owner` or an ancestor, whose target is the pair
 * (`subject`, the answer), of type "(xay)". */
#pragma once

#include <adwaita.h>

/* For a name, starting from `text`. */
void em_prompt_for_name(GtkWidget *owner, const char *heading, const char *button, const char *text,
                        const char *action, gint64 subject);
/* For a file to write, starting from `name`. */
void em_prompt_for_output(GtkWidget *owner, const char *title, const char *name, const char *action,
                          gint64 subject);
/* For files to read; the action is activated for each. */
void em_prompt_for_inputs(GtkWidget *owner, const char *title, const char *action);
void em_prompt_for_folder(GtkWidget *owner, const char *title, const char *action);

/* Shows a toast in the window or dialog that holds `widget`. Text is never markup. */
void em_say(GtkWidget *widget, const char *text);
/* Whether `output` is the file `input`, which a toast then says. */
gboolean em_refuse_input(GtkWidget *widget, const char *input, const char *output);
/* A toast with an Undo button, which activates `action`. */
void em_offer_undo(GtkWidget *widget, const char *text, const char *action, GVariant *target);
