#include "import/reports/wall-clock.h"

#include "base/units.h"
#include "import/reports/values.h"
#include "ingest/merge/clocks.h"
#include "store/rows.h"

#define LATEST_SECOND G_GINT64_CONSTANT(4000000000)

/* Takes up to three numbers with a few other bytes between, and returns how many. */
static int take_numbers(EmSpan *text, gint64 numbers[3]) {
  int count = 0;
  for (EmSpan rest = *text; count < 3 && !em_span_has_prefix(rest, "-");) {
    if (!em_span_take_int(&rest, &numbers[count]))
      break;
    *text = rest;
    if (numbers[count++] > 9999)
      break;
    while (rest.start < rest.end && !em_is_digit(*rest.start) && rest.start - text->start < 5)
      rest.start++;
    if (!em_span_is_empty(rest) && em_span_is_empty(em_span_trim((EmSpan){text->start, rest.start})))
      break;
  }
  return count;
}

/* Returns the hours that the half of the day adds, or -1. */
static int take_half(EmSpan *text) {
  static const char *const halves[] = {"AM",   "PM",   "am",   "pm",   "a.m.", "p.m.", "a. m.", "p. m.",
                                       "上午", "下午", "午前", "午後", "오전", "오후", "ص",     "م"};
  EmSpan rest = *text;
  em_span_skip_blanks(&rest);
  em_span_take(&rest, "\u202f");
  for (guint i = 0; i < G_N_ELEMENTS(halves) && rest.start < rest.end && !em_is_digit(*rest.start); i++) {
    EmSpan after = rest;
    if (em_span_take(&after, halves[i]) && (em_span_is_empty(after) || !g_ascii_isalpha(*after.start))) {
      *text = after;
      return i % 2 ? 12 : 0;
    }
  }
  return -1;
}

gboolean em_wall_clock_take(EmWallClock *clock, EmSpan *text, gint64 *ts) {
  EmSpan rest = *text;
  gint64 parts[3];
  int half = take_half(&rest);
  em_span_skip_blanks(&rest);
  const int count = take_numbers(&rest, parts);
  if (count == 1 && parts[0] >= 100000000 && parts[0] < LATEST_SECOND) {
    *ts = parts[0] * EM_SECOND;
    *clock = (EmWallClock){*ts - *ts % EM_DAY, *ts, TRUE};
    *text = rest;
    return TRUE;
  }
  if (count < 3 || parts[0] > 23 || parts[1] > 59 || parts[2] > 60)
    return FALSE;
  half = half < 0 ? take_half(&rest) : half;
  while (rest.start < rest.end && !em_is_blank(*rest.start))
    rest.start++;
  half = half < 0 ? take_half(&rest) : half;
  const gint64 hour = half < 0 ? parts[0] : parts[0] % 12 + half;
  const gint64 time = ((hour * 60 + parts[1]) * 60 + parts[2]) * EM_SECOND;
  clock->midnight = MAX(clock->midnight, EM_DAY);
  if (clock->midnight + time <= clock->last - EM_DAY / 2 && clock->midnight < LATEST_SECOND * EM_SECOND)
    clock->midnight += EM_DAY;
  *ts = clock->last = clock->midnight + time;
  *text = rest;
  return TRUE;
}

gboolean em_wall_clock_take_earlier(EmWallClock *clock, EmSpan *text, gint64 *ts) {
  const EmWallClock before = *clock;
  if (!em_wall_clock_take(clock, text, ts))
    return FALSE;
  if (before.last >= before.midnight && before.last && clock->midnight == before.midnight &&
      *ts > before.last + EM_DAY / 2) {
    *ts -= EM_DAY;
    *clock = before;
  }
  return TRUE;
}

/* Times that were given out without a date could not be told from later ones, so a first date comes too late.
 */
static void set_day(EmWallClock *clock, gint64 year, gint64 month, gint64 day) {
  if ((clock->last && !clock->is_dated) || year < 1970 || year > 2095 || month > 12 || day > 31)
    return;
  g_autoptr(GDateTime) midnight = g_date_time_new_local((int)year, (int)month, (int)day, 0, 0, 0);
  if (!midnight || g_date_time_to_unix(midnight) * EM_SECOND < EM_DAY)
    return;
  clock->midnight = g_date_time_to_unix(midnight) * EM_SECOND;
  clock->is_dated = TRUE;
}

void em_wall_clock_set_date(EmWallClock *clock, EmSpan text) {
  const gboolean has_dots = em_span_find_char(text, '.') != NULL;
  gint64 parts[3];
  text = em_span_trim(text);
  if (take_numbers(&text, parts) < 3)
    return;
  const gint64 year = parts[2] < 100 ? parts[2] + 2000 : parts[2];
  if (parts[0] > 31)
    set_day(clock, parts[0], parts[1], parts[2]);
  else if (has_dots || parts[0] > 12 || parts[0] == parts[1])
    set_day(clock, year, parts[1], parts[0]);
  else if (parts[1] > 12)
    set_day(clock, year, parts[0], parts[1]);
}

/* "Sat May 18 12:00:00 GMT 2024". */
static gboolean read_default_date(EmWallClock *clock, EmSpan line, gint64 *ts) {
  static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const EmSpan weekday = em_span_take_word(&line), name = em_span_take_word(&line);
  const char *last_word = em_span_find_last_char(line, ' ');
  gint64 day = 0, year = 0;
  if (em_span_length(weekday) != 3 || em_span_length(name) != 3 || !last_word ||
      !em_span_to_int(em_span_take_word(&line), &day) ||
      !em_span_to_int((EmSpan){last_word + 1, line.end}, &year) || day < 1)
    return FALSE;
  const char *month = memmem(months, strlen(months), name.start, 3);
  if (month)
    set_day(clock, year, (month - months) / 3 + 1, day);
  return month && em_wall_clock_take(clock, &line, ts);
}

/* No date holds ": " or "] ", so what ends with one is a label or a log's prefix, unless it starts with an
 * id. */
static EmSpan skip_label(EmSpan line) {
  gint64 id = 0;
  if (em_span_to_int(em_span_take_word(&(EmSpan){line.start, line.end}), &id))
    return line;
  for (const char *at = line.end - 1; at > line.start; at--)
    if (*at == ' ' && (at[-1] == ':' || at[-1] == ']'))
      return (EmSpan){at, line.end};
  return line;
}

gboolean em_wall_clock_read_date(EmWallClock *clock, EmSpan line, gint64 *ts) {
  line = em_span_trim(skip_label(line));
  gint64 parts[3];
  EmSpan rest = line;
  const int count = take_numbers(&rest, parts);
  if (count == 0)
    return read_default_date(clock, line, ts);
  if (count == 1)
    return em_span_is_empty(rest) && em_span_length(line) == 10 && em_wall_clock_take(clock, &line, ts);
  if (count < 3 || parts[0] < 1970 || em_span_length(line) > strlen("2024-05-18T12:00:00+08:00"))
    return FALSE;
  set_day(clock, parts[0], parts[1], parts[2]);
  em_span_take(&rest, "T");
  if (!em_wall_clock_take(clock, &rest, ts))
    *ts = EM_UNKNOWN;
  return TRUE;
}

static gboolean is_program(EmSpan word, const char *program) {
  return em_span_take_suffix(&word, program) && (em_span_is_empty(word) || !g_ascii_isalnum(word.end[-1]));
}

double em_command_option(EmSpan line, const char *program, char letter) {
  while (!em_span_is_empty(line) && !is_program(em_span_take_word(&line), program)) {
  }
  for (EmSpan word; !em_span_is_empty(word = em_span_take_word(&line)) && *word.start != '|';) {
    const char *option = *word.start == '-' ? em_span_find_char(word, letter) : NULL;
    if (!option)
      continue;
    EmSpan value = option + 1 < word.end ? (EmSpan){option + 1, word.end}
                                         : em_span_take_word(&(EmSpan){line.start, line.end});
    const double number = em_value_number(em_span_take_until(&value, ';'));
    if (number >= 0.01 && number < 1e6)
      return number;
  }
  return NAN;
}
