/* An open recording: the time bar, what is selected, and the pages that it has data for. */
#pragma once

#include "widgets/document.h"

#include <adwaita.h>

#define EM_TYPE_DOCUMENT_VIEW (em_document_view_get_type())
G_DECLARE_FINAL_TYPE(EmDocumentView, em_document_view, EM, DOCUMENT_VIEW, AdwBin)

/* `path` is the file that was opened, which no export may replace. */
GtkWidget *em_document_view_new(EmDocument *document, const char *path);
EmDocument *em_document_view_document(EmDocumentView *self);
const char *em_document_view_path(EmDocumentView *self);
GtkStack *em_document_view_pages(EmDocumentView *self);
/* Puts `section` at the top of the Overview page, in place of an earlier one; NULL for none. */
void em_document_view_set_nodes(EmDocumentView *self, GtkWidget *section);

/* What the visible page would export: its picture, and its table, the focused one first. NULL for none. */
GtkWidget *em_document_view_picture(EmDocumentView *self);
GtkWidget *em_document_view_table(EmDocumentView *self);
