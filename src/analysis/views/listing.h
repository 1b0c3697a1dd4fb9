/* A function's source file, with the cost of each line.
 *
 * A line's own weight is that of the samples whose innermost frame is there; the line that calls an inlined
 * function has that in its total only. A stack counts once in a line's total, however often it passes. All
 * functions of the file count. Lines that have costs are listed even where their text is missing. */
#pragma once

#include "analysis/views/costs.h"

enum {
  EM_LISTING_LINE,
  EM_LISTING_OWN,
  EM_LISTING_TOTAL,
  EM_LISTING_SHARE,
  EM_LISTING_TEXT,
  EM_N_LISTING_COLUMNS
};

extern const EmTableSpec em_table_source;

typedef enum {
  EM_LISTING_SHOWN,
  EM_LISTING_NO_SAMPLES, /* The function is not in the selection. */
  EM_LISTING_NO_LINES,
  EM_LISTING_NO_FILE,
  EM_LISTING_TOO_SHORT,
} EmListingOutcome;

typedef struct {
  EmListingOutcome outcome;
  char *advice; /* What is wrong and what to do, or what is not shown; translated. NULL if all is well. */
  char *symbol, *library; /* Those of the function that was found; either may be NULL. */
  const char *recorded;   /* The file as the recording names it, or NULL. */
  char *path;             /* Where it was looked for, or NULL. */
  EmTable *table;
  guint32 hottest; /* The row at which most weight is in the function or leaves it, or EM_NO_ROW. */
  double greatest_total;
} EmListing;

/* The function is named as for em_costs_find(). A NULL `symbol` stands for the one with the most weight of
 * its own, among those with lines if any has. */
EmListing *em_listing_build(const EmCosts *costs, const char *symbol, const char *library);
void em_listing_free(EmListing *listing);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmListing, em_listing_free)
