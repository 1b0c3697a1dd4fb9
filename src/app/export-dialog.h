/* Asks for a file name, and exports a view there. */
#pragma once

#include <gtk/gtk.h>

/* `subject` is a table view, for "csv"; a canvas that can export, for "svg", "png" or "pdf"; or the document
 * view, for "html" or "json". The name that is typed may choose another picture format. The window's
 * "win.say" action gets the outcome. */
void em_export_dialog_show(GtkWidget *subject, const char *extension);
