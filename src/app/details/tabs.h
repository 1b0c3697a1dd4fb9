/* The tabs of the details, and what they share. Each analyses on a thread, and only while it is shown. */
#pragma once

#include "widgets/table-view.h"
#include "widgets/timeline.h"

/* Lives as long as the tabs. */
typedef struct {
  EmDocument *document;
  EmTimeline *timeline;
  gboolean is_revealing;
} EmDetails;

/* Chooses an item on the timeline, while the tabs stay as they are. */
void em_details_reveal(EmDetails *details, const EmItem *item);

/* The chosen item. Its buttons activate "details.wakeups" (TRUE to pin the lanes too) and "details.why-slow".
 */
GtkWidget *em_item_tab_new(EmDetails *details);
/* These two stay with the item that they were made for. */
GtkWidget *em_wakeup_tab_new(EmDetails *details, const EmItem *item, gboolean pin_lanes);
GtkWidget *em_why_slow_tab_new(EmDetails *details, const EmItem *item);

/* A table of the selection. The others add to it: a click on a row lists its occurrences, searches for its
 * slices, or marks its value on the lane; and the last is about the ticked lanes of metrics. */
GtkWidget *em_table_tab_new(EmDetails *details, const EmTableSpec *spec);
GtkWidget *em_state_tab_new(EmDetails *details, const EmTableSpec *spec);
GtkWidget *em_slice_tab_new(EmDetails *details, const EmTableSpec *spec);
GtkWidget *em_reading_tab_new(EmDetails *details, const EmTableSpec *spec);
GtkWidget *em_metric_tab_new(EmDetails *details, const EmTableSpec *spec);
/* Whether the item is one that the selected row of a slice tab searches for. */
gboolean em_slice_tab_has_found(GtkWidget *tab, const EmItem *item);

/* A view that waits for em_table_view_set_table(). */
EmTableView *em_tab_view_new(EmDetails *details, const EmTableSpec *spec);
/* To save room, hides the columns that only repeat another for programs, and those that are empty. */
void em_tab_view_trim(EmTableView *view, const EmTableSpec *spec);
/* A heading above a table, with a button at its end, which may be NULL. */
GtkWidget *em_tab_heading_new(GtkWidget *label, GtkWidget *button, GtkWidget *table);
