/* One process: its threads, libraries and memory map, and buttons for the Live page's actions.
 * Signals: "changed", when it needs something else read, and "thread-menu" (gint tid, double x, double y). */
#pragma once

#include "live/tables.h"

#include <gtk/gtk.h>

#define EM_TYPE_PROCESS_PANE (em_process_pane_get_type())
G_DECLARE_FINAL_TYPE(EmProcessPane, em_process_pane, EM, PROCESS_PANE, GtkBox)

/* The EmLiveWants of its visible tab. */
guint32 em_process_pane_wants(EmProcessPane *self);
/* `process` is of the reading, or NULL once the one that was shown has exited. */
void em_process_pane_show(EmProcessPane *self, EmLiveReading *reading, const EmLiveTask *process,
                          gboolean is_of_all_cores);
/* An item for each signal, which activates "live.ask-signal". Borrowed. */
GMenuModel *em_process_pane_signal_menu(EmProcessPane *self);
