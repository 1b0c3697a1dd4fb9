/* What the parts of the decoder for QNX's reports share. */
#pragma once

#include "import/reports/readings.h"

typedef enum { EM_QNX_NONE, EM_QNX_HOGS, EM_QNX_TOP, EM_QNX_TTOP, EM_QNX_LISTING } EmQnxTool;

typedef struct {
  EmIngest *ingest;
  EmReadings readings;
  gint64 date; /* From the last `date`, until an iteration takes it; or EM_UNKNOWN. */
  gint64 intervals[EM_QNX_LISTING + 1]; /* By tool, from its command line or its figures; 0 if unknown. */
  gint32 cores;                         /* 0 if unknown. */
  gboolean has_rates; /* Of hogs or top. Listings then add no metrics, which would not compare. */

  GArray *hogs;      /* The rows of the open iteration. */
  guint after_blank; /* The first of them after the last blank line. */
  EmIdMap hogs_places;

  EmSubject *listed, *mapped; /* Of the listing's last row, and the process whose mappings are being read. */
  GArray *growths;
  guint listed_fields; /* The kinds of figure that the open iteration has had a listing of. */
  gboolean has_listed_memory, has_listed_times, has_more_lines;
  gint64 times_date; /* Of the listing of times before. */
} EmQnx;

/* The row's thread, or else its process, with the names and details that the row has. NULL without a pid. */
EmSubject *em_qnx_describe(EmQnx *qnx, const EmRow *row);
/* How long an iteration of the tool takes, as far as that is known; or else its default, with a warning. */
gint64 em_qnx_interval(EmQnx *qnx, EmQnxTool tool);

GArray *em_qnx_hogs_new(void);
gboolean em_qnx_hogs_add(EmQnx *qnx, const EmRow *row);
void em_qnx_hogs_close(EmQnx *qnx);

GArray *em_qnx_growths_new(void);
void em_qnx_listing_begin(EmQnx *qnx, const EmHeader *header);
gboolean em_qnx_listing_add(EmQnx *qnx, const EmRow *row);
/* For a line under a row. Whether it is a mapping or a library. */
gboolean em_qnx_listing_add_mapping(EmQnx *qnx, EmSpan line);
/* For any other line under a row, such as a descriptor or a timer. */
void em_qnx_listing_add_line(EmQnx *qnx, EmSpan line);
void em_qnx_listing_close(EmQnx *qnx);
