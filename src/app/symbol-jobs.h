/* Gives an open source more symbols, on a thread. Its document takes them, and `window` tells the outcome. */
#pragma once

#include "app/source.h"

#include <gtk/gtk.h>

/* Asks for files or a folder. */
void em_ask_for_symbols(GtkWidget *window, EmSource *source);
/* Asks the user's debuginfod servers, if there are any and the recording lacks something; once for a source.
 */
void em_download_symbols(GtkWidget *window, EmSource *source);
