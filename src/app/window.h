/* The window: the sidebar, and beside it what is chosen there, in whatever state it is. */
#pragma once

#include "app/document-view.h"
#include "app/task-list.h"

#define EM_TYPE_WINDOW (em_window_get_type())
G_DECLARE_FINAL_TYPE(EmWindow, em_window, EM, WINDOW, AdwApplicationWindow)

EmWindow *em_window_new(GtkApplication *application);
/* "-" is standard input. An exported task is imported. */
void em_window_open_file(EmWindow *self, const char *path);
/* Writes a recording and opens it. */
void em_window_make_file(EmWindow *self, const char *path, EmMaker maker);
/* Lists the files that were opened last, closed, and from now on remembers those that are listed. */
void em_window_keep_recent_files(EmWindow *self);
/* Shows the task that was shown last, if it is still there. */
void em_window_restore_task(EmWindow *self);
/* Shows an EmSource, EmTaskItem or EmNodeItem; NULL for the welcome page. */
void em_window_choose(EmWindow *self, GObject *item);

/* The file or run that is chosen, and its view once it is open; or NULL. Borrowed, like the next two. */
EmSource *em_window_source(EmWindow *self);
EmDocumentView *em_window_view(EmWindow *self);
/* EmSource, the files that are open. */
GListStore *em_window_files(EmWindow *self);
EmTaskList *em_window_tasks(EmWindow *self);
/* EmNodeItem, as they are stored now. Borrowed. */
GListModel *em_window_load_nodes(EmWindow *self);
