/* What the window remembers between runs, in $XDG_STATE_HOME/emberline/window.ini. */
#pragma once

#include <gtk/gtk.h>

int em_state_get(const char *key, int fallback);
void em_state_set(const char *key, int value);
/* The list is never NULL, and is to be freed. */
char **em_state_get_list(const char *key);
void em_state_set_list(const char *key, char **list);
/* Losing this file costs nothing, so a failure is silent. */
void em_state_save(void);

/* Gives the end child its remembered size, which it keeps when the window is resized. `key` is static. */
void em_state_keep_end_pane(GtkPaned *paned, const char *key, int fallback);
