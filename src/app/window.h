/* The window: the sidebar, and beside it the chosen source in whatever state it is. */
#pragma once

#include "app/document-view.h"

#define EM_TYPE_WINDOW (em_window_get_type())
G_DECLARE_FINAL_TYPE(EmWindow, em_window, EM, WINDOW, AdwApplicationWindow)

EmWindow *em_window_new(GtkApplication *application);
/* "-" is standard input. */
void em_window_open_file(EmWindow *self, const char *path);
/* Shows the task that was shown last, if it is still there. */
void em_window_restore_task(EmWindow *self);
