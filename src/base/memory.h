/* The last guard against input that would take all memory, in whichever of the many ways: the work stops once
 * this process has grown by half of the machine's memory, or by what `ulimit -m` allows. */
#pragma once

#include <glib.h>

typedef struct {
  gint64 start, allowed; /* Resident bytes. */
} EmMemoryWatch;

EmMemoryWatch em_memory_watch_start(void);
/* It costs a few microseconds. The error gives the bare cause. */
gboolean em_memory_watch_check(const EmMemoryWatch *watch, GError **error);
