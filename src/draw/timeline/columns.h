/* What the painters of all forms of lane share: a colour and a value for each pixel column. */
#pragma once

#include "draw/lane-picture.h"

#define EM_OPAQUE 0xff000000U
/* Narrower items have no label. */
#define EM_LABEL_WIDTH 30

struct EmLanePainter {
  EmPainter *painter;
  const EmTimelinePicture *picture;
  const EmDigest *digest;
  EmAxis axis;
  int shift, width;
  GArray *buckets;
  GArray *gaps;    /* EmGap in view. */
  guint32 *colors; /* By column: EM_OPAQUE and a colour, or 0. */
  double *values;  /* By column: the length of what coloured it, or a height. */
  gint64 last_key; /* Neighbours often share a colour. */
  EmColor last_color;
};

/* No colours, and NaN for values. */
void em_columns_clear(EmLanePainter *self);
/* Fills `buckets` for the view. */
const EmSummary *em_columns_load(EmLanePainter *self, EmTrackId track);
/* The columns that an interval covers, at least one; FALSE if it is out of view. */
gboolean em_columns_find(const EmLanePainter *self, gint64 start, gint64 end, int *first, int *after);
void em_columns_paint_colors(EmLanePainter *self, double top, double height);
/* Paints `values`, from 0 to 1, as bars; NaN leaves a column empty. */
void em_columns_paint_heights(EmLanePainter *self, double top, double height, EmColor color);
/* Hatches a time of which nothing is known, over whatever is there. */
void em_columns_paint_unknown(EmLanePainter *self, EmRange range, double top, double height);

void em_paint_counter_lane(EmLanePainter *self, const EmLane *lane, double top, double height);
void em_paint_metric_lane(EmLanePainter *self, const EmLane *lane, double top, double height);
void em_paint_sample_bars(EmLanePainter *self, const EmLane *lane, double top, double height);
void em_paint_sample_markers(EmLanePainter *self, const EmLane *lane, double top, double height);
void em_paint_flame_chart(EmLanePainter *self, const EmLane *lane, double top);
