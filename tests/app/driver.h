/* Drives the real window, in this process, with real keys and clicks from xdotool. */
#pragma once

#include "app/window.h"

/* Whether there is an X display; otherwise the running test is skipped. */
gboolean em_driver_is_possible(void);
/* The one application of this process. */
GtkApplication *em_driver_application(void);
/* A new window, on the screen and focused. */
EmWindow *em_driver_open_window(void);
void em_driver_close_window(EmWindow *window);

void em_driver_save_picture(GtkWidget *window, const char *path);
/* Runs the main loop a little. Once `deadline` (monotonic microseconds) has passed it aborts, and leaves a
 * picture of the window as tests/gave-up.png in the build tree. */
void em_driver_spin(gint64 deadline, const char *what);

#define em_wait_for(condition)                                                                               \
  for (const gint64 deadline = g_get_monotonic_time() + 30 * G_TIME_SPAN_SECOND; !(condition);)              \
  em_driver_spin(deadline, G_STRLOC ": " #condition)

/* Runs xdotool with these words, split as a shell does, while the main loop runs. */
void em_xdotool(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* NULL if none of that type is on the screen. */
GtkWindow *em_driver_find_window(GType type);
/* Waits for a window of that type to be on the screen, and gives it the keyboard. */
GtkWindow *em_driver_focus(GType type);
/* `x` and `y` are pixels within the widget. */
void em_driver_point(GtkWidget *widget, double x, double y);
void em_driver_drag(GtkWidget *widget, double from_x, double to_x, double y);
/* Clicks the middle of the widget with that mouse button. */
void em_driver_click(GtkWidget *widget, int button);
/* Waits for a label with this text on the screen under `root`, and clicks it. */
void em_driver_click_label(GtkWidget *root, const char *text, int clicks);
/* NULL if no label or inscription on the screen has this text. */
GtkWidget *em_driver_find_label(GtkWidget *root, const char *text);
/* Waits for a label on the screen whose text has `part` in it. */
GtkWidget *em_driver_wait_for_text(GtkWidget *root, const char *part);
/* Types a path into the file dialog that is opening, and accepts it. */
void em_driver_choose_file(const char *path);
/* Waits for a widget of that type to be on the screen and laid out, and for analyses to end. */
GtkWidget *em_driver_find(EmWindow *window, GType type);
