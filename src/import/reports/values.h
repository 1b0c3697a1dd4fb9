/* The figures of a report's cells. Each gives NaN for what is no such figure. A decimal mark is a point or a
 * comma. */
#pragma once

#include "base/span.h"

#include <math.h>

/* "12,5" or "12.5%". */
double em_value_number(EmSpan cell);
/* "1.5g", "2048Mb" or "12 kB", in kilobytes. `bare` is the kilobytes that 1 without a unit stands for. */
double em_value_kilobytes(EmSpan cell, double bare);
/* In seconds: "24.707", "9m10s", "2d03h", "80:13.45", "1:02:03" or "1-02:03:04". `step` is what its last
 * digit stands for, and may be NULL. */
double em_value_seconds(EmSpan cell, double *step);
/* The number in front of the first `label` of a line, as in "88.2 id" and "97.9%id". */
double em_value_before(EmSpan line, const char *label);
