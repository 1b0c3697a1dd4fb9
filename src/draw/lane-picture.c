#include "draw/lane-picture.h"

#include "store/query.h"

#include <math.h>

#define OPAQUE 0xff000000U
#define LABEL_WIDTH 30
/* A folded group shows where its busiest lanes are active: this many of them. */
#define LANES_IN_SUMMARY 16

struct EmLanePainter {
  EmPainter *painter;
  const EmDigest *digest;
  const EmSelection *selection;
  const EmAxis *axis;
  int shift, width;
  GArray *buckets;
  guint32 *colors; /* By column: OPAQUE and a colour, or 0. */
  double *values;  /* By column: the length of what coloured it, or a height. */
  gint64 last_key; /* Neighbours often share a colour. */
  EmColor last_color;
};

EmLanePainter *em_lane_painter_new(EmPainter *painter, const EmDigest *digest, const EmSelection *selection,
                                   const EmAxis *axis) {
  EmLanePainter *self = g_new(EmLanePainter, 1);
  const int width = (int)axis->width;
  *self = (EmLanePainter){painter,
                          digest,
                          selection,
                          axis,
                          em_shift_for(axis->view, axis->width),
                          width,
                          g_array_new(FALSE, FALSE, sizeof(EmSummary)),
                          g_new(guint32, width),
                          g_new(double, width),
                          0,
                          0};
  return self;
}

void em_lane_painter_free(EmLanePainter *self) {
  g_array_unref(self->buckets);
  g_free(self->colors);
  g_free(self->values);
  g_free(self);
}

static const EmSummary *load(EmLanePainter *self, EmTrackId track, int shift) {
  em_query_zoom(self->digest->recording, track, self->axis->view, shift, self->buckets);
  return (const EmSummary *)self->buckets->data;
}

/* The columns that an interval covers, at least one; FALSE if it is out of view. */
static gboolean find_columns(const EmLanePainter *self, gint64 start, gint64 end, int *first, int *after) {
  if (end < self->axis->view.from || start > self->axis->view.to)
    return FALSE;
  *first = (int)CLAMP(em_axis_x(self->axis, start) - self->axis->x, 0, self->width - 1);
  *after = (int)CLAMP(em_axis_x(self->axis, end) - self->axis->x, *first + 1, self->width);
  return TRUE;
}

/* On a screen, one stretched row of pixels; in a document, a rectangle for each run of one colour. */
static void paint_columns(EmLanePainter *self, double top, double height) {
  cairo_t *cr = self->painter->cr;
  if (cairo_surface_get_type(cairo_get_target(cr)) == CAIRO_SURFACE_TYPE_IMAGE) {
    cairo_surface_t *row = cairo_image_surface_create_for_data(
        (guchar *)self->colors, CAIRO_FORMAT_ARGB32, self->width, 1, self->width * (int)sizeof *self->colors);
    em_paint_clip(self->painter, (EmBox){self->axis->x, top, self->width, height});
    cairo_set_source_surface(cr, row, self->axis->x, top);
    cairo_pattern_set_extend(cairo_get_source(cr), CAIRO_EXTEND_REPEAT);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_NEAREST);
    cairo_paint(cr);
    cairo_restore(cr);
    cairo_surface_destroy(row);
    return;
  }
  for (int first = 0, after = 0; first < self->width; first = after) {
    while (after < self->width && self->colors[after] == self->colors[first])
      after++;
    if (self->colors[first])
      em_paint_box(self->painter, (EmBox){self->axis->x + first, top, after - first, height},
                   self->colors[first] & ~OPAQUE, 1);
  }
}

static gboolean is_asleep(const EmLanePainter *self, EmTrackKind kind, gint64 key) {
  return kind == EM_TRACK_STATE &&
         em_state_class(em_catalog_text(self->digest->catalog, key)) == EM_STATE_CLASS_SLEEPING;
}

static EmColor color_of(EmLanePainter *self, EmTrackKind kind, const EmSummary *bucket) {
  const EmTheme *theme = self->painter->theme;
  const EmCatalog *catalog = self->digest->catalog;
  if (bucket->key != self->last_key) {
    self->last_key = bucket->key;
    if (kind == EM_TRACK_SCHED)
      self->last_color = em_selection_has_thread(self->selection, catalog, bucket->key)
                             ? em_color_of_owner(theme, self->digest, (EmPick){EM_PICK_THREAD, bucket->key})
                             : theme->grid;
    else if (kind == EM_TRACK_STATE)
      self->last_color = em_color_of_state(theme, em_state_class(em_catalog_text(catalog, bucket->key)));
    else
      self->last_color = em_color_of_name(theme, em_catalog_text(catalog, bucket->key));
  }
  return bucket->dur < 0 ? em_color_mix(self->last_color, theme->background, 0.55)
                         : self->last_color; /* Its end is unknown. */
}

static void paint_intervals(EmLanePainter *self, EmTrackId track, double top, double height) {
  const EmCatalog *catalog = self->digest->catalog;
  const EmTrackKind kind = em_catalog_track(catalog, track)->kind;
  const EmSummary *buckets = load(self, track, self->shift);
  int first = 0, after = 0;
  for (guint i = 0; i < self->buckets->len; i++) {
    const EmSummary *bucket = &buckets[i];
    if (!find_columns(self, bucket->ts, em_interval_end(bucket->ts, bucket->dur), &first, &after))
      continue;
    const EmColor color = color_of(self, kind, bucket);
    /* The longest wins a column, but a brief run is not hidden by the long sleep after it. */
    const double length = kind == EM_TRACK_STATE && self->last_color == self->painter->theme->shade
                              ? -0.5
                              : (double)(guint64)bucket->dur;
    after = kind == EM_TRACK_INSTANT ? MIN(first + 3, self->width)
                                     : after - (after - first > 4 && after < self->width);
    if (length < 0 && bucket->count > 1)
      self->colors[first++] = OPAQUE | em_color_of_state(self->painter->theme, EM_STATE_CLASS_RUNNING);
    for (int column = first; column < after && length >= 0; column++) {
      if (self->colors[column] && self->values[column] > length)
        continue;
      self->colors[column] = OPAQUE | color;
      self->values[column] = length;
    }
  }
  paint_columns(self, top, height);
  for (guint i = 0; i < self->buckets->len; i++) {
    const EmSummary *bucket = &buckets[i];
    if (!find_columns(self, bucket->ts, em_interval_end(bucket->ts, bucket->dur), &first, &after) ||
        after - first < LABEL_WIDTH || is_asleep(self, kind, bucket->key))
      continue;
    const char *name =
        kind == EM_TRACK_SCHED ? em_thread_name(catalog, bucket->key) : em_catalog_text(catalog, bucket->key);
    em_paint_text(self->painter, (EmBox){self->axis->x + first + 4, top, after - first - 7, height},
                  kind == EM_TRACK_STATE ? em_state_label(name) : name, EM_TEXT_SMALL,
                  em_color_ink(color_of(self, kind, bucket)));
  }
}

/* Paints `values`, from 0 to 1, as bars; NaN leaves a column empty. */
static void paint_heights(EmLanePainter *self, double top, double height, EmColor color) {
  for (int first = 0, after = 1; first < self->width; first = after++) {
    while (after < self->width && self->values[after] == self->values[first])
      after++;
    const double bar = MAX(round(self->values[first] * height), 1);
    if (!isnan(self->values[first]))
      cairo_rectangle(self->painter->cr, self->axis->x + first, top + height - bar, after - first, bar);
  }
  em_paint_color(self->painter, color, 1);
  cairo_fill(self->painter->cr);
}

static void paint_counter(EmLanePainter *self, const EmLane *lane, double top, double height, EmColor color) {
  const EmSummary *buckets = load(self, lane->track, self->shift);
  const double range = MAX(lane->high - lane->low, G_MINDOUBLE);
  for (guint i = 0; i < self->buckets->len; i++) {
    int first = 0, after = 0;
    if (!find_columns(self, buckets[i].ts, i + 1 < self->buckets->len ? buckets[i + 1].ts : G_MAXINT64,
                      &first, &after))
      continue;
    const double peak = buckets[i].ts < self->axis->view.from ? buckets[i].last : buckets[i].max;
    for (int column = first; column < after; column++)
      self->values[column] =
          fmax(self->values[column], ((column == first ? peak : buckets[i].last) - lane->low) / range);
  }
  paint_heights(self, top, height, em_color_mix(color, self->painter->theme->background, 0.45));
}

/* How many samples each few pixels hold, against the most in view. */
static void paint_samples(EmLanePainter *self, EmTrackId track, double top, double height, EmColor color) {
  const int shift = MIN(self->shift + 2, EM_MAX_SHIFT);
  const EmSummary *buckets = load(self, track, shift);
  gint64 most = 1;
  for (guint i = 0; i < self->buckets->len; i++)
    most = MAX(most, buckets[i].count);
  for (guint i = 0; i < self->buckets->len; i++) {
    const gint64 start = buckets[i].ts >> shift << shift;
    int first = 0, after = 0;
    if (!find_columns(self, start, start + (G_GINT64_CONSTANT(1) << shift), &first, &after))
      continue;
    for (int column = first; column < after; column++)
      self->values[column] = (double)buckets[i].count / (double)most;
  }
  paint_heights(self, top, height, color);
}

static void paint_summary(EmLanePainter *self, const EmLane *head, double top, double height, EmColor color) {
  for (guint32 member = 1, shown = 0; member <= head->members && shown < LANES_IN_SUMMARY; member++) {
    const EmTrack *track = em_catalog_track(self->digest->catalog, head[member].track);
    const gboolean has_states = em_catalog_thread(self->digest->catalog, track->utid)->running > 0;
    if (track->depth || (has_states ? track->kind != EM_TRACK_STATE
                                    : track->kind != EM_TRACK_SPAN && track->kind != EM_TRACK_SAMPLE))
      continue;
    const EmSummary *buckets = load(self, head[member].track, self->shift);
    shown++;
    for (guint i = 0; i < self->buckets->len; i++) {
      const gboolean is_point =
          track->kind == EM_TRACK_SAMPLE || buckets[i].dur < 0 ||
          (buckets[i].dur >> self->shift && is_asleep(self, track->kind, buckets[i].key));
      int first = 0, after = 0;
      if (!find_columns(self, buckets[i].ts, buckets[i].ts + (is_point ? 0 : buckets[i].dur), &first, &after))
        continue;
      while (first < after)
        self->colors[first++] = OPAQUE | color;
    }
  }
  paint_columns(self, top, height);
}

void em_lane_paint(EmLanePainter *self, const EmLane *lane, double top, double height) {
  const EmColor color = em_color_of_owner(self->painter->theme, self->digest, lane->owner);
  const EmTrackKind kind = em_catalog_track(self->digest->catalog, lane->track)->kind;
  self->last_key = -1;
  for (int column = 0; column < self->width; column++) {
    self->colors[column] = 0;
    self->values[column] = NAN;
  }
  if (lane->members)
    paint_summary(self, lane, top + 8, height - 17, color);
  else if (kind == EM_TRACK_COUNTER)
    paint_counter(self, lane, top + 3, height - 4, color);
  else if (kind == EM_TRACK_SAMPLE)
    paint_samples(self, lane->track, top + 3, height - 4, color);
  else if (kind == EM_TRACK_SCHED || kind == EM_TRACK_STATE)
    paint_intervals(self, lane->track, top + 2, height - 5);
  else
    paint_intervals(self, lane->track, top, height - 1);
}
