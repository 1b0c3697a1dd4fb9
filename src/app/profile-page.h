/* The flame graph and the call tree as two views of one filtered tree, with its heaviest stack beside them.
 */
#pragma once

#include "widgets/document.h"

#include <adwaita.h>

#define EM_TYPE_PROFILE_PAGE (em_profile_page_get_type())
G_DECLARE_FINAL_TYPE(EmProfilePage, em_profile_page, EM, PROFILE_PAGE, AdwBin)

GtkWidget *em_profile_page_new(EmDocument *document);
void em_profile_page_search(EmProfilePage *self, const char *text);
