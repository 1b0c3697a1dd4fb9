/* The terminal as a screen: keys as they are pressed, and lines that never wrap. */
#pragma once

#include <glib.h>

/* Other keys are their bytes. */
enum {
  EM_KEY_ESCAPE = 27,
  EM_KEY_UP = 256,
  EM_KEY_DOWN,
  EM_KEY_PAGE_UP,
  EM_KEY_PAGE_DOWN,
  EM_KEY_HOME,
  EM_KEY_OTHER
};

void em_terminal_enter(void);
/* Puts back what was there. It does nothing unless the screen was entered. */
void em_terminal_leave(void);
void em_terminal_size(guint *columns, guint *lines);
/* Replaces the screen with these printable lines, one of them reversed. With `is_typing`, the cursor shows at
 * the end of the line before that. */
void em_terminal_show(const char *text, guint reversed_line, gboolean is_typing);
/* Takes one key from what was read, which is not empty. */
int em_terminal_take_key(const char **input, const char *end);
