#include "import/proto/htrace.h"

#define NO_PAGE G_MAXINT64

/* Takes "_" and the digits after it off the end. */
static EmSpan take_last_number(EmSpan *text) {
  EmSpan digits = {text->end, text->end};
  while (digits.start > text->start && em_is_digit(digits.start[-1]))
    digits.start--;
  text->end = digits.start;
  return em_span_take_suffix(text, "_") ? digits : (EmSpan){0};
}

static gint64 number_of(const char *name) {
  EmSpan text = em_span(name);
  gint64 number = 0;
  return em_span_take_suffix(&text, ".htrace") && em_span_to_int(take_last_number(&text), &number) &&
                 em_span_length(take_last_number(&text)) == strlen("HHMMSS") &&
                 em_span_length(take_last_number(&text)) == strlen("YYYYMMDD")
             ? number
             : NO_PAGE;
}

gboolean em_htrace_is_page(const char *name) {
  return number_of(name) != NO_PAGE || g_str_has_suffix(name, "_hiperf.htrace");
}

int em_htrace_compare_pages(const char *a, const char *b) {
  const gint64 first = number_of(a), second = number_of(b);
  return first == second ? strcmp(a, b) : first < second ? -1 : 1;
}
