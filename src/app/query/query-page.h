/* Read-only SQL over the whole recording, with its schema, examples and the user's earlier queries. */
#pragma once

#include "widgets/document.h"

#include <adwaita.h>

#define EM_TYPE_QUERY_PAGE (em_query_page_get_type())
G_DECLARE_FINAL_TYPE(EmQueryPage, em_query_page, EM, QUERY_PAGE, AdwBin)

GtkWidget *em_query_page_new(EmDocument *document);
