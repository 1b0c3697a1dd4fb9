/* What the views of views.h are made of. */
#pragma once

#include "widgets/table-view.h"
#include "widgets/updater.h"
#include "widgets/views/views.h"

/* A view that shows `child`, owns `state`, and is kept up to date by `updates`. */
GtkWidget *em_profile_view_new(GtkWidget *child, gpointer state, GDestroyNotify free_state,
                               EmDocument *document, const EmUpdaterClass *updates,
                               const EmStackOptions *options);
gpointer em_profile_view_state(GtkWidget *view);

/* The two side by side. `end` starts `end_width` pixels wide, and both grow with the whole. */
GtkWidget *em_view_split_new(GtkWidget *start, GtkWidget *end, int end_width);
/* A low row for titles and buttons. */
GtkWidget *em_view_bar_new(void);
/* Says over `table` why it is empty, while `*label` is visible. */
GtkWidget *em_view_with_note(GtkWidget *table, GtkWidget **label);

/* A cell's printable text, to be freed. */
typedef char *(*EmCellText)(const EmTable *table, guint32 row, guint column);

typedef struct {
  guint column;
  guint characters;   /* Its width; 0 hides it on the screen, and keeps it in exports. */
  gboolean expands;   /* It also gives up a third in a narrow window. */
  EmCellText text;    /* NULL for em_table_format(). */
  gboolean keeps_end; /* It ends in a number, so it is shortened in the middle. */
} EmColumnLook;

/* `looks` has to last. */
void em_view_set_looks(EmTableView *table, const EmColumnLook *looks, guint count);
/* Gives a column cells of one's own; `set_up` handles the factory's signal "setup". */
void em_view_set_cells(EmTableView *table, guint column, GCallback set_up, EmShowRow show, gpointer data);
/* One ellipsised line, with its whole text as a tooltip. */
GtkWidget *em_view_text_new(guint characters);

/* Each asks the page for that view. `library` may be NULL. */
void em_view_show_flame(GtkWidget *from, const char *title, const EmStackScope *scope);
void em_view_show_source(GtkWidget *from, const char *symbol, const char *library);
/* A menu with both, for a function, at a point of `table`. */
void em_view_offer_function(GtkWidget *table, double x, double y, const char *symbol, const char *library);
