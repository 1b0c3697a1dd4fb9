/* Searches the functions of a call tree: it highlights them, shows their share, and steps through them. */
#pragma once

#include "app/profile/tree-views.h"

#define EM_TYPE_TREE_SEARCH (em_tree_search_get_type())
G_DECLARE_FINAL_TYPE(EmTreeSearch, em_tree_search, EM, TREE_SEARCH, GtkBox)

/* `views` have to outlast it. */
GtkWidget *em_tree_search_new(EmTreeViews *views);
void em_tree_search_set_text(EmTreeSearch *self, const char *text);
