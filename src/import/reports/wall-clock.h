/* The times that reports print, and what the lines around them say of time. A report names no time zone, so
 * it is taken to be this machine's, and times are shown as they were printed. */
#pragma once

#include "base/span.h"

/* A zeroed struct knows no date. Without one, times count from the midnight before the first day's eve. */
typedef struct {
  gint64 midnight, last;
  gboolean is_dated; /* Its times are of the real-time clock. */
} EmWallClock;

/* Takes a time of day in any locale's spelling, or seconds since 1970. A time that is earlier than the last
 * by half a day or more is on the next day. */
gboolean em_wall_clock_take(EmWallClock *clock, EmSpan *text, gint64 *ts);
/* The same for a time that may lie a little before the last, and so before its midnight. */
gboolean em_wall_clock_take_earlier(EmWallClock *clock, EmSpan *text, gint64 *ts);
/* For a date in digits. One whose day and month could be either way round is ignored. */
void em_wall_clock_set_date(EmWallClock *clock, EmSpan text);
/* Whether the line is the output of `date`, in its default form, in ISO's or in seconds. `ts` is EM_UNKNOWN
 * for a date without a time. */
gboolean em_wall_clock_read_date(EmWallClock *clock, EmSpan line, gint64 *ts);

/* For a command line: the number that the option `letter` of `program` has, or NaN. */
double em_command_option(EmSpan line, const char *program, char letter);
