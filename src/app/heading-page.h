/* A vertical box that opens with a large title, buttons beside it, and a paragraph. Text is never markup. */
#pragma once

#include <gtk/gtk.h>

/* `text` may be NULL. */
GtkWidget *em_heading_page_new(const char *title, const char *text);
/* `target` is floating. */
void em_heading_page_add_button(GtkWidget *page, const char *label, const char *action, GVariant *target);
