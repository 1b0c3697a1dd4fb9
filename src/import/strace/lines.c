#include "import/strace/lines.h"

#include "base/units.h"

/* Above every pid and every pause between two calls, and below every date. */
#define FIRST_EPOCH_SECOND 100000000

/* "123", or "123<command>". */
static gboolean take_pid(EmSpan *text, EmStraceLine *line) {
  EmSpan rest = *text, command = {0};
  gint64 tid = 0;
  if (!em_span_take_int(&rest, &tid) || tid <= 0 || tid >= FIRST_EPOCH_SECOND)
    return FALSE;
  if (em_span_take(&rest, "<"))
    command = em_span_take_until(&rest, '>');
  if (em_span_is_empty(rest) || !(em_is_blank(*rest.start) || *rest.start == ']'))
    return FALSE;
  line->tid = tid;
  line->command = command;
  *text = (EmSpan){rest.start + 1, rest.end};
  return TRUE;
}

static void take_time(EmSpan *text, EmStraceLine *line) {
  EmSpan rest = *text, word = em_span_take_word(&rest);
  const gboolean has_fraction = em_span_find_char(word, '.') != NULL;
  gint64 hours = 0, minutes = 0, time = 0;
  const gboolean is_of_day = em_span_length(word) >= 8 && word.start[2] == ':' && word.start[5] == ':';
  if (is_of_day && (!em_span_to_int(em_span_take_until(&word, ':'), &hours) ||
                    !em_span_to_int(em_span_take_until(&word, ':'), &minutes) || hours < 0 || minutes < 0))
    return;
  if (!em_span_take_fixed(&word, 9, &time) || !em_span_is_empty(word) || time >= G_MAXINT64 / 4)
    return;
  line->time = time + (hours * 60 + minutes) * 60 * EM_SECOND;
  line->is_coarse = !has_fraction;
  line->clock = is_of_day                                ? EM_STRACE_TIME_OF_DAY
                : time >= FIRST_EPOCH_SECOND * EM_SECOND ? EM_STRACE_EPOCH
                                                         : EM_STRACE_RELATIVE;
  *text = rest;
}

static void take_prefixes(EmSpan *text, EmStraceLine *line) {
  em_span_skip_blanks(text);
  if (em_span_take(text, "[pid "))
    em_span_skip_blanks(text);
  take_pid(text, line);
  take_time(text, line);
  for (em_span_skip_blanks(text); em_span_has_prefix(*text, "[") || em_span_has_prefix(*text, "(+");
       em_span_skip_blanks(text)) {
    if (em_span_has_prefix(*text, "[ Process "))
      return;
    em_span_take_until(text, *text->start == '[' ? ']' : ')');
  }
}

static EmSpan take_name(EmSpan *text) {
  const char *start = text->start;
  while (text->start < text->end &&
         (g_ascii_isalnum(*text->start) || *text->start == '_' || *text->start == '?'))
    text->start++;
  return (EmSpan){start, text->start};
}

static gboolean ends_a_string(EmSpan text) {
  gboolean is_odd = FALSE;
  for (const char *at = text.start; at < text.end; at += *at == '\\' && at + 1 < text.end ? 2 : 1)
    is_odd ^= *at == '"';
  return is_odd;
}

/* From the right, since the arguments may hold anything. */
static void parse_ending(EmSpan text, EmStraceLine *line) {
  line->arguments = text = em_span_trim(text);
  const char *bracket = em_span_has_suffix(text, ">") ? em_span_find_last_char(text, '<') : NULL;
  if (bracket && (bracket == text.start || bracket[-1] == ' ')) {
    EmSpan inside = {bracket + 1, text.end - 1};
    gint64 dur = 0;
    if (em_span_has_suffix(inside, " ...")) { /* "unfinished", "detached" or "pid changed to 12". */
      line->is_unfinished = TRUE;
      line->arguments = em_span_trim((EmSpan){text.start, bracket});
      return;
    }
    if (em_span_take_fixed(&inside, 9, &dur) && em_span_is_empty(inside) && dur < G_MAXINT64 / 4) {
      line->dur = dur;
      text = em_span_trim((EmSpan){text.start, bracket});
    }
  }
  for (EmSpan rest = text; (rest.end = em_span_find_last_char(rest, '='));) {
    EmSpan before = em_span_trim(rest);
    if (text.end - rest.end > 2 && rest.end[1] == ' ' && before.end < rest.end &&
        em_span_take_suffix(&before, ")") &&
        (em_is_digit(rest.end[2]) || rest.end[2] == '-' || rest.end[2] == '?')) {
      if (ends_a_string((EmSpan){rest.end, text.end}))
        return;
      line->arguments = before;
      line->result = (EmSpan){rest.end + 2, text.end};
      return;
    }
  }
}

/* "strace: Process 12 attached", which may break into the line of a call. Takes it off the text. */
static void take_message(EmSpan *text, EmStraceLine *line) {
  EmSpan rest = {em_span_find(*text, "Process "), text->end};
  const char *start = rest.start;
  gint64 tid = 0;
  if (!start || !em_span_take(&rest, "Process ") || !em_span_take_int(&rest, &tid))
    return;
  const gboolean is_attached = em_span_take(&rest, " attached");
  if (!(is_attached || em_span_take(&rest, " detached") || em_span_take(&rest, " resumed") ||
        em_span_take(&rest, " suspended")) ||
      em_span_find_char(rest, ')'))
    return;
  line->kind = is_attached ? EM_STRACE_ATTACHED : EM_STRACE_REMARK;
  line->other = is_attached ? tid : 0;
  line->arguments = rest;
  text->end = start;
  em_span_take_suffix(text, "strace: ");
}

static gboolean is_remark(EmSpan text) {
  static const char *const starts[] = {"> ",         "| ",       "* ",
                                       "[ Process ", "strace: ", "System call usage summary"};
  for (guint i = 0; i < G_N_ELEMENTS(starts); i++)
    if (em_span_has_prefix(text, starts[i]))
      return TRUE;
  return em_span_is_empty(text);
}

EmStraceLine em_strace_parse_line(EmSpan text) {
  EmStraceLine line = {.dur = -1};
  take_message(&text, &line);
  EmSpan rest = text;
  take_prefixes(&rest, &line);
  if (em_span_take(&rest, "+++ ")) {
    line.kind = EM_STRACE_EXIT;
    if (em_span_take(&rest, "superseded by execve in pid "))
      em_span_take_int(&rest, &line.other);
  } else if (em_span_take(&rest, "--- ")) {
    line.name = em_span_take_word(&rest);
    line.kind = em_span_has_prefix(line.name, "SIG") ? EM_STRACE_SIGNAL : EM_STRACE_REMARK;
  } else if (em_span_take(&rest, "<... ")) {
    line.name = take_name(&rest);
    line.kind = em_span_take(&rest, " resumed>") ? EM_STRACE_RESUMED : EM_STRACE_OTHER;
    parse_ending(rest, &line);
  } else if (is_remark(rest)) {
    line.kind = line.kind == EM_STRACE_ATTACHED ? line.kind : EM_STRACE_REMARK;
  } else if (!em_span_is_empty(line.name = take_name(&rest)) && em_span_take(&rest, "(")) {
    line.kind = EM_STRACE_CALL;
    parse_ending(rest, &line);
  } else if (line.kind == EM_STRACE_OTHER) {
    parse_ending(text, &line);
  }
  return line;
}
