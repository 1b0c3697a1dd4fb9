/* The table of libraries, under a button for the action "win.import-symbols". */
#pragma once

#include "widgets/document.h"

#include <gtk/gtk.h>

GtkWidget *em_libraries_view_new(EmDocument *document);
