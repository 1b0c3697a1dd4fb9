/* The Threads page of a snapshot: its threads, grouped by stack, and beside them all that is known of one. */
#pragma once

#include "widgets/document.h"

#include <gtk/gtk.h>

GtkWidget *em_threads_page_new(EmDocument *document);
