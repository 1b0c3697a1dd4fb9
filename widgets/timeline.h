/* The lanes of the document. A click chooses an item, and a drag puts a box on lanes into the document's
 * selection. Signals: "item-changed", "search-changed". */
#pragma once

#include "widgets/time-canvas.h"

#define EM_TYPE_TIMELINE (em_timeline_get_type())
G_DECLARE_FINAL_TYPE(EmTimeline, em_timeline, EM, TIMELINE, EmTimeCanvas)

GtkWidget *em_timeline_new(EmDocument *document);
/* A new widget with the timeline, its scrollbar, and above them its filter, search and flags. */
GtkWidget *em_timeline_with_tools(EmTimeline *self);
/* Loads the flags of the opened file, and saves them for it from now on. */
void em_timeline_keep_flags(EmTimeline *self, const char *path);
/* EmFlag, in time order. */
const GArray *em_timeline_flags(EmTimeline *self);
/* As it is on the screen now. */
const EmTimelinePicture *em_timeline_picture(EmTimeline *self);
/* What M has put a ruler on; empty if nothing. */
EmRange em_timeline_measured(EmTimeline *self);

/* Its `track` is 0 if none is chosen. */
const EmItem *em_timeline_item(EmTimeline *self);
/* Chooses the item, and unfolds, scrolls and pans until it is in view. */
void em_timeline_reveal(EmTimeline *self, const EmItem *item);
/* For em_profile_page_new(): it follows the timeline's document, but picks the ticked lanes of samples. */
EmDocument *em_timeline_sample_document(EmTimeline *self);

/* Marks where a counter has this value within the selected range, until the selection changes. Track 0
 * removes the mark. */
void em_timeline_mark_value(EmTimeline *self, EmTrackId track, double value);
/* Copies the arrows, which replace those given before, and last until the user clicks another item. */
void em_timeline_show_arrows(EmTimeline *self, const EmArrow *arrows, guint count);
/* Adds the threads' state and call lanes to those pinned under the ruler. */
void em_timeline_pin_threads(EmTimeline *self, const EmUtid *threads, guint count);
/* Searches for calls with exactly this name, and reveals the first that overlaps the range, on a ticked lane
 * if there is a box. */
void em_timeline_search(EmTimeline *self, const char *name, EmRange range);
