/* Relates the clocks of recordings. */
#pragma once

#include "base/units.h"
#include "store/recording.h"

/* The clock of a file that prints times without their date. It counts from some midnight. */
#define EM_CLOCK_TIME_OF_DAY "time-of-day"
#define EM_DAY (86400 * EM_SECOND)

typedef enum {
  EM_CLOCKS_UNRELATED,
  EM_CLOCKS_ASSUMED, /* The files do not say so, but their times fit one clock. */
  EM_CLOCKS_RELATED,
} EmClockRelation;

typedef struct {
  EmClockRelation relation;
  gint64 shift; /* Turns a time of the second recording into one of the first. */
} EmClockLink;

/* Two recordings without time are related, and one with time is unrelated to one without. */
EmClockLink em_clocks_link(const EmRecording *first, const EmRecording *second);
/* FALSE only if both name their machine, and the names differ. */
gboolean em_may_share_machine(const EmCatalog *first, const EmCatalog *second);
