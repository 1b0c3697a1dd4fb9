#include "import/proto/htrace.h"

/* Takes "_" and the digits after it off the end. */
static EmSpan take_last_number(EmSpan *text) {
  EmSpan digits = {text->end, text->end};
  while (digits.start > text->start && em_is_digit(digits.start[-1]))
    digits.start--;
  text->end = digits.start;
  return em_span_take_suffix(text, "_") ? digits : (EmSpan){0};
}

gint64 em_htrace_page_number(const char *name) {
  EmSpan text = em_span(name);
  gint64 number = 0;
  return em_span_take_suffix(&text, ".htrace") && em_span_to_int(take_last_number(&text), &number) &&
                 em_span_length(take_last_number(&text)) == strlen("HHMMSS") &&
                 em_span_length(take_last_number(&text)) == strlen("YYYYMMDD")
             ? number
             : -1;
}

gboolean em_htrace_is_page(const char *name) {
  return em_htrace_page_number(name) >= 0 || g_str_has_suffix(name, "_hiperf.htrace") ||
         g_str_has_suffix(name, "_ebpf.htrace") || g_str_has_suffix(name, "_arkts.htrace");
}

int em_htrace_compare_pages(const char *a, const char *b) {
  const guint64 first = em_htrace_page_number(a), second = em_htrace_page_number(b);
  return first == second ? strcmp(a, b) : first < second ? -1 : 1;
}
