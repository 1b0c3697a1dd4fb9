/* Small widgets that several pages are made of. Text is never read as markup. */
#pragma once

#include <gtk/gtk.h>

/* Left-aligned and ellipsised. `css_class` may be NULL. */
GtkWidget *em_label_new(const char *text, const char *css_class);
/* A pill with a cross, which activates `action` with the number `target`. */
GtkWidget *em_chip_new(const char *text, const char *action, guint target);
/* A flat button with a tooltip, for a detailed action name. */
GtkWidget *em_icon_button_new(const char *icon, const char *tooltip, const char *action);
/* Scrolls vertically, and keeps `child` no wider than `width`. */
GtkWidget *em_scrolled_page_new(GtkWidget *child, int width);
void em_box_clear(GtkBox *box);
/* The first widget on the screen, at or under `root`, of that type; or NULL. */
GtkWidget *em_find_mapped(GtkWidget *root, GType type);
