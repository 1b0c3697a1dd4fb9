/* The pages of a document that are plain arrangements of widgets. */
#pragma once

#include "widgets/document.h"

#include <gtk/gtk.h>

/* The top of every table that the recording has, below `lead`. */
GtkWidget *em_overview_page_new(EmDocument *document, GtkWidget *lead);
/* The lanes, above the details of an item and the tables of the selection. */
GtkWidget *em_timeline_page_new(EmDocument *document);
/* Where the recording is from, what it holds and lacks, and its warnings. */
GtkWidget *em_info_page_new(EmDocument *document);
