/* The Compare page: the document's selection against a baseline, which has a time bar of its own. */
#pragma once

#include "widgets/document.h"

#include <adwaita.h>

#define EM_TYPE_COMPARE_PAGE (em_compare_page_get_type())
G_DECLARE_FINAL_TYPE(EmComparePage, em_compare_page, EM, COMPARE_PAGE, AdwBin)

GtkWidget *em_compare_page_new(EmDocument *document);
/* Its views, without the baseline's time bar. */
GtkWidget *em_compare_page_results(EmComparePage *self);
