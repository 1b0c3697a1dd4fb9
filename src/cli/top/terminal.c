#include "cli/top/terminal.h"

#include "base/output.h"
#include "base/span.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static struct termios saved;
static gboolean is_entered;

/* Wrapping is off, in case the terminal takes a character for wider than it is counted here. */
void em_terminal_enter(void) {
  if (!is_entered && tcgetattr(STDIN_FILENO, &saved) != 0)
    return;
  struct termios raw = saved;
  raw.c_lflag &= ~(ICANON | ECHO);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  is_entered = TRUE;
  fputs("\033[?1049h\033[?7l", stdout);
}

void em_terminal_leave(void) {
  if (!is_entered)
    return;
  is_entered = FALSE;
  fputs("\033[?7h\033[?25h\033[?1049l", stdout);
  fflush(stdout);
  tcsetattr(STDIN_FILENO, TCSANOW, &saved);
}

void em_terminal_size(guint *columns, guint *lines) {
  struct winsize size = {0};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  *columns = size.ws_col ? size.ws_col : 80;
  *lines = size.ws_row ? size.ws_row : 24;
}

/* Returns the columns that it takes. */
static guint append_cut(GString *out, EmSpan line, guint most) {
  const char *at = line.start;
  guint width = 0;
  for (; at < line.end; at = g_utf8_next_char(at)) {
    const gunichar c = g_utf8_get_char(at);
    const guint size = c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    if (width + size > most)
      break;
    width += size;
  }
  g_string_append_len(out, line.start, at - line.start);
  return width;
}

void em_terminal_show(const char *text, guint reversed_line, gboolean is_typing) {
  g_autoptr(GString) out = g_string_new("\033[?25l");
  guint columns = 0, lines = 0, cursor = 0;
  em_terminal_size(&columns, &lines);
  EmSpan rest = em_span(text);
  for (guint line = 0; line < lines; line++) {
    g_string_append_printf(out, "\033[%u;1H%s", line + 1, line == reversed_line ? "\033[7m" : "");
    const guint width = append_cut(out, em_span_take_until(&rest, '\n'), columns);
    if (line == reversed_line)
      g_string_append_printf(out, "%*s\033[m", (int)(columns - width), "");
    else if (width < columns)
      g_string_append(out, "\033[K");
    cursor = line + 1 == reversed_line ? width : cursor;
  }
  if (is_typing)
    g_string_append_printf(out, "\033[%u;%uH\033[?25h", reversed_line, cursor + 1);
  em_write_text(stdout, out);
  fflush(stdout);
}

int em_terminal_take_key(const char **input, const char *end) {
  static const char *const sequences[] = {"A", "B", "5~", "6~", "H"};
  const char *at = *input;
  if (*at != EM_KEY_ESCAPE || end - at < 3 || (at[1] != '[' && at[1] != 'O'))
    return (guchar) * (*input)++;
  EmSpan sequence = {at + 2, at + 3};
  while (sequence.end < end && sequence.end[-1] < '@')
    sequence.end++;
  *input = sequence.end;
  int key = EM_KEY_UP;
  while (key < EM_KEY_OTHER && !em_span_is(sequence, sequences[key - EM_KEY_UP]))
    key++;
  return key;
}
