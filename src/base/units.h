/* Numbers and times as people read and type them. Results are returned by value, so a call can stand in an
 * argument list: printf("%s", em_format_duration(ns).text). */
#pragma once

#include "base/span.h"

#define EM_MICROSECOND G_GINT64_CONSTANT(1000)
#define EM_MILLISECOND G_GINT64_CONSTANT(1000000)
#define EM_SECOND G_GINT64_CONSTANT(1000000000)

/* In nanoseconds. Times beyond the year 2262, or before 1678, are clamped. */
static inline gint64 em_time_of(struct timespec time) {
  const gint64 most = G_MAXINT64 / EM_SECOND - 1;
  return CLAMP((gint64)time.tv_sec, -most, most) * EM_SECOND + time.tv_nsec;
}

typedef struct {
  char text[64];
} EmLabel;

EmLabel em_label(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Three or four digits and a unit: "1.25 ms", "2 min 05 s". */
EmLabel em_format_duration(double nanoseconds);
/* A point in time, with as many digits as tell apart points that lie `step` apart: "1.250 s". */
EmLabel em_format_time(gint64 nanoseconds, gint64 step);
/* "512 kB", "1.50 GB". A kB is 1024 bytes, as in /proc and pidstat. */
EmLabel em_format_kilobytes(double kilobytes);
/* "1.80 GHz". */
EmLabel em_format_kilohertz(double kilohertz);
/* With the locale's digit groups, and a fraction only if it has one. */
EmLabel em_format_count(double count);
/* For programs: independent of the locale, and the shortest text that reads back as the same number. */
EmLabel em_format_exact(double value);

/* What the weights of samples measure. */
typedef enum { EM_UNIT_COUNT, EM_UNIT_NANOSECONDS, EM_UNIT_BYTES } EmUnit;

/* "count", "nanoseconds" or "bytes". */
const char *em_unit_name(EmUnit unit);
/* Reads a profile's name for a unit, such as "milliseconds". Values times `factor` are in the unit that is
 * returned. What is not known is a count. */
EmUnit em_parse_unit(EmSpan name, double *factor);
EmLabel em_format_weight(EmUnit unit, double weight);

/* A difference of weights, with its sign. */
EmLabel em_format_change(EmUnit unit, double change);

/* Reads "1.5s", "200ms", "3us", "7ns", "2m", "1h", or bare seconds. */
gboolean em_parse_duration(const char *text, gint64 *nanoseconds);
