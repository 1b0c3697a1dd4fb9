/* The three ways to read a track: row by row, from afar, and added up. Each reads only the chunks that
 * overlap its range. */
#pragma once

#include "store/recording.h"

/* The rows that overlap a range. They come in time order within a chunk, and chunks in the order of their
 * first rows: that is time order if the track was written in time order. The fields are private. */
typedef struct {
  EmRecording *recording;
  EmTrackKind kind;
  EmLayout layout;
  EmRange range;
  const GArray *chunks;
  guint next_chunk;
  struct EmBlock *block;
  const gint64 *row, *rows_end;
} EmScan;

/* The scan borrows `recording`. */
EmScan em_scan(EmRecording *recording, EmTrackId track, EmRange range);
void em_scan_clear(EmScan *scan);
gboolean em_scan_load_next_chunk(EmScan *scan);

/* The next row, as the struct of the track's kind, until the next call; NULL at the end. A row without
 * length overlaps if it starts in the range, and an unfinished one lasts for ever. */
static inline const void *em_scan_next(EmScan *scan) {
  do {
    while (scan->row != scan->rows_end) {
      const gint64 *row = scan->row;
      scan->row += scan->layout.width;
      if (row[0] >= scan->range.from ||
          (em_layout_has_length(scan->layout) && em_interval_end(row[0], row[1]) > scan->range.from))
        return row;
    }
  } while (em_scan_load_next_chunk(scan));
  return NULL;
}

/* A number for the row that was last returned, which no other row of the recording has. */
gint64 em_scan_row_id(const EmScan *scan);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmScan, em_scan_clear)

/* Fills `buckets` with an EmSummary for each bucket of 2^shift ns that the range touches and that has rows,
 * in time order. They may be preceded by some earlier ones, among them the last row before the range, which
 * may reach into it. The work depends on the number of buckets and chunks, not of rows. */
void em_query_zoom(EmRecording *recording, EmTrackId track, EmRange range, int shift, GArray *buckets);

/* Adds up a metric track. A reading that lies partly in the range counts in part. */
void em_query_rollup(EmRecording *recording, EmTrackId track, EmRange range, EmRollup *rollup);
