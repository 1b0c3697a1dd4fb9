/* The views of one filtered profile, with the controls that filter it. It fits a pane 280 pixels high.
 * It installs the actions "profile.show-flame" and "profile.show-source"; see analysis/stack-options.h. */
#pragma once

#include "widgets/document.h"

#include <adwaita.h>

#define EM_TYPE_PROFILE_PAGE (em_profile_page_get_type())
G_DECLARE_FINAL_TYPE(EmProfilePage, em_profile_page, EM, PROFILE_PAGE, AdwBin)

GtkWidget *em_profile_page_new(EmDocument *document);
/* Highlights the text in the flame graph, or in the call tree if that is shown. */
void em_profile_page_search(EmProfilePage *self, const char *text);
