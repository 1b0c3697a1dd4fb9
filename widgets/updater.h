/* Keeps a widget's analysis up to date without blocking: while the widget is on the screen, each change of
 * the selection is analysed on a thread. Changes that come meanwhile are taken together, and a result that
 * they have outdated is dropped. A new digest is analysed too, but outdates nothing, so that an analysis
 * which is slower than the recording grows is still shown; a pause follows it. */
#pragma once

#include "analysis/stack-options.h"
#include "widgets/document.h"

#include <gtk/gtk.h>

/* What the thread works from; it has its own copies. */
typedef struct {
  EmDigest *digest;
  EmSelection *selection;
  EmStackOptions *stacks; /* NULL unless some were given. */
  gconstpointer spec;     /* A static description, such as a table's. */
  gpointer question;      /* What the class's `ask` returned. */
} EmRequest;

typedef struct {
  gpointer (*compute)(const EmRequest *request);
  void (*show)(GtkWidget *widget, gpointer result); /* Takes the result. */
  GDestroyNotify free_result;
  gpointer (*ask)(GtkWidget *widget); /* Optional: copies what else `compute` needs of the widget. */
  GDestroyNotify free_question;
} EmUpdaterClass;

typedef struct EmUpdater EmUpdater;

/* It belongs to `widget`. `stacks` may be NULL, and is read at each update. */
EmUpdater *em_updater_attach(GtkWidget *widget, EmDocument *document, const EmUpdaterClass *class,
                             gconstpointer spec, const EmStackOptions *stacks);
void em_updater_invalidate(EmUpdater *updater);
/* Has `updater` start only when `leader`, which is quicker, has nothing to do. Both live equally long. */
void em_updater_follow(EmUpdater *updater, EmUpdater *leader);
/* Whether the answer to the present question is yet to be shown. */
gboolean em_updater_is_pending(const EmUpdater *updater);
