/* The open files, the tasks with their runs, and the nodes. Signal: "chosen" (GObject). */
#pragma once

#include <adwaita.h>

#define EM_TYPE_SIDEBAR (em_sidebar_get_type())
G_DECLARE_FINAL_TYPE(EmSidebar, em_sidebar, EM, SIDEBAR, GtkBox)

/* Of EmSource, EmTaskItem and EmNodeItem. */
void em_sidebar_set_models(EmSidebar *self, GListModel *files, GListModel *tasks, GListModel *nodes);
/* Highlights an item, or nothing for NULL, without a signal. `task`, unless NULL, is unfolded first. */
void em_sidebar_select(EmSidebar *self, GObject *item, GObject *task);
