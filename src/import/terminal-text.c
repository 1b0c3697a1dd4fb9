#include "import/terminal-text.h"

#define JUDGED_BYTES (64 << 10)
#define ESCAPE '\033'

/* The parts of a sequence are those of ECMA-48. */
typedef enum { IN_TEXT, IN_ESCAPE, IN_CONTROL, IN_TITLE } Place;

typedef struct {
  EmInputSource source;
  gboolean ends_lines_with_return;
  Place place;
} Mending;

/* A line end is never part of a sequence, so a stray escape costs little. */
static Place step(Place place, char c) {
  if (c == ESCAPE)
    return IN_ESCAPE;
  if (place == IN_TEXT || c == '\n')
    return IN_TEXT;
  if (place == IN_TITLE)
    return c == '\a' ? IN_TEXT : IN_TITLE;
  if (place == IN_CONTROL)
    return c >= ' ' && c <= '?' ? IN_CONTROL : IN_TEXT;
  return c == '[' ? IN_CONTROL : c == ']' ? IN_TITLE : c >= ' ' && c <= '/' ? IN_ESCAPE : IN_TEXT;
}

static gsize read_mended(EmInputSource *source, EmInput *input, char *buffer, gsize size) {
  Mending *self = (Mending *)source;
  gsize written = 0;
  for (EmSpan data; !written && !em_span_is_empty(data = em_input_peek(input->inner, 1));) {
    const gsize taken = MIN(size, em_span_length(data));
    for (gsize i = 0; i < taken; i++) {
      const char c = (char)(data.start[i] == '\r' && self->ends_lines_with_return ? '\n' : data.start[i]);
      /* Terminals get a shift to the usual characters after each colour. */
      if (c == '\n' || (self->place == IN_TEXT && c != ESCAPE && c != '\017'))
        buffer[written++] = c;
      else if (self->place == IN_CONTROL && c == 'H') /* The cursor goes to another line. */
        buffer[written++] = '\n';
      self->place = step(self->place, c);
    }
    em_input_skip(input->inner, taken);
  }
  return written;
}

static void free_mending(EmInputSource *source) {
  g_free(source);
}

/* Binary formats have one of these bytes within their first few. */
static gboolean is_text(EmSpan head) {
  for (const char *c = head.start; c < head.start + MIN(em_span_length(head), 512); c++)
    if ((guchar)*c < '\a')
      return FALSE;
  return TRUE;
}

EmInput *em_input_mend_text(EmInput *input) {
  const EmSpan head = em_input_peek(input, JUDGED_BYTES);
  const gboolean has_only_returns = !em_span_find_char(head, '\n') && em_span_find_char(head, '\r');
  if (!is_text(head) ||
      (!has_only_returns && (em_span_find_char(head, '\0') || !em_span_find(head, "\033["))))
    return input;
  Mending *self = g_new(Mending, 1);
  *self = (Mending){{read_mended, free_mending}, has_only_returns, IN_TEXT};
  return em_input_new_on(input, &self->source);
}
