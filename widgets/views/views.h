/* The views of a profile besides its call tree and flame graph. Each follows the document's selection by
 * itself. `options` are the page's: they are read at each update, and have to outlast the view.
 * The views talk back through the page's actions "profile.show-flame" and "profile.show-source". Their
 * first table view and their canvas are what the window exports. */
#pragma once

#include "analysis/stack-options.h"
#include "widgets/document.h"

#include <gtk/gtk.h>

/* A pie and a table that drill down through process, thread, library and function. */
GtkWidget *em_breakdown_view_new(EmDocument *document, const EmStackOptions *options);
/* Each function once, with the callers and callees of the selected one. */
GtkWidget *em_functions_view_new(EmDocument *document, const EmStackOptions *options);
/* Each sample, with the whole stack of the selected one. */
GtkWidget *em_samples_view_new(EmDocument *document, const EmStackOptions *options);
/* A function's file with the cost of each line. It starts with the heaviest function. */
GtkWidget *em_source_view_new(EmDocument *document, const EmStackOptions *options);

/* For any of the four: the options have changed. */
void em_profile_view_invalidate(GtkWidget *view);

/* `symbol` is an EmFunction's name. `library` is NULL or empty to take the function from any. */
void em_source_view_show(GtkWidget *view, const char *symbol, const char *library);
