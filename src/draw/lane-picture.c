/* Lanes of runs, states and calls, and the summary of a folded group. */
#include "analysis/timeline/flows.h"
#include "draw/timeline/columns.h"

/* One letter of a thread or a state would say nothing. */
#define RUN_LABEL_WIDTH 48

EmColor em_lane_color(const EmTheme *theme, const EmDigest *digest, const EmLane *lane) {
  if (lane->key.kind == EM_LANE_FREQUENCY || lane->key.kind == EM_LANE_IDLE)
    return em_color_of_rank(theme, lane->key.kind == EM_LANE_IDLE ? 8 : 6);
  return em_color_of_owner(theme, digest,
                           em_lane_has_owner(lane) ? lane->key.owner : (EmPick){EM_PICK_CPU, 0});
}

static gboolean is_asleep(const EmLanePainter *self, EmTrackKind kind, gint64 key) {
  return kind == EM_TRACK_STATE &&
         em_state_class(em_catalog_text(self->digest->catalog, key)) == EM_STATE_CLASS_SLEEPING;
}

/* A sleep that has only a letter, and so does not tell what for. */
static gboolean is_plain_sleep(const EmLanePainter *self, EmTrackKind kind, gint64 key) {
  return is_asleep(self, kind, key) && strlen(em_catalog_text(self->digest->catalog, key)) == 1;
}

static gboolean is_thread_lit(const EmLanePainter *self, EmUtid utid) {
  const EmTimelinePicture *picture = self->picture;
  if (picture->lit)
    return self->digest->thread_rank[utid] == self->digest->thread_rank[picture->lit];
  if (picture->search && picture->search->owners->len)
    return em_search_has_owner(picture->search, (EmPick){EM_PICK_THREAD, utid});
  return em_selection_has_thread(picture->selection, self->digest->catalog, utid);
}

static EmColor color_of_key(const EmLanePainter *self, EmTrackKind kind, gint64 key) {
  const EmTheme *theme = self->painter->theme;
  const EmSearch *search = self->picture->search;
  if (kind == EM_TRACK_SCHED)
    return is_thread_lit(self, key) ? em_color_of_owner(theme, self->digest, (EmPick){EM_PICK_THREAD, key})
                                    : theme->grid;
  const char *name = em_catalog_text(self->digest->catalog, key);
  if (kind == EM_TRACK_STATE)
    return em_color_of_state(theme, em_state_class(name));
  if (search && search->calls->len)
    return em_search_has_name(search, key) ? theme->match : theme->grid;
  return em_color_of_name(theme, name);
}

static EmColor color_of(EmLanePainter *self, EmTrackKind kind, const EmSummary *bucket) {
  if (bucket->key != self->last_key) {
    self->last_key = bucket->key;
    self->last_color = color_of_key(self, kind, bucket->key);
  }
  return bucket->dur < 0 ? em_color_mix(self->last_color, self->painter->theme->background, 0.55)
                         : self->last_color; /* Its end is unknown. */
}

/* A run has its process above its thread, where that is known. */
static void paint_run_label(EmLanePainter *self, EmBox box, EmUtid utid, EmColor ink) {
  const EmCatalog *catalog = self->digest->catalog;
  const EmUpid upid = em_catalog_thread(catalog, utid)->upid;
  const gboolean has_ids = box.width > 4 * EM_LABEL_WIDTH;
  g_autofree char *thread = has_ids ? em_pick_label(catalog, (EmPick){EM_PICK_THREAD, utid}) : NULL,
                  *process = has_ids && upid ? em_pick_label(catalog, (EmPick){EM_PICK_PROCESS, upid}) : NULL;
  const char *above = has_ids ? process : em_process_name(catalog, upid);
  if (above && g_strcmp0(above, has_ids ? thread : em_thread_name(catalog, utid)) != 0) {
    box.height /= 2;
    em_paint_text(self->painter, box, above, EM_TEXT_SMALL | EM_TEXT_BOLD, ink);
    box.y += box.height - 1;
  }
  em_paint_text(self->painter, box, has_ids ? thread : em_thread_name(catalog, utid), EM_TEXT_SMALL, ink);
}

static void paint_labels(EmLanePainter *self, EmTrackKind kind, double top, double height) {
  for (guint i = 0; i < self->buckets->len; i++) {
    const EmSummary *bucket = &g_array_index(self->buckets, EmSummary, i);
    const EmRange range = {bucket->ts, em_interval_end(bucket->ts, bucket->dur)};
    int first = 0, after = 0;
    if (kind == EM_TRACK_STATE && !bucket->key) {
      em_columns_paint_unknown(self, range, top, height);
      continue;
    }
    if ((bucket->dur >= 0 && bucket->dur >> self->shift == 0) ||
        !em_columns_find(self, range.from, range.to, &first, &after) ||
        after - first <
            (kind == EM_TRACK_SCHED || kind == EM_TRACK_STATE ? RUN_LABEL_WIDTH : EM_LABEL_WIDTH) ||
        is_plain_sleep(self, kind, bucket->key))
      continue;
    const EmBox box = {self->axis.x + first + 4, top, after - first - 7, height};
    const EmColor color = color_of(self, kind, bucket),
                  ink = color == self->painter->theme->grid || self->last_color == self->painter->theme->shade
                            ? self->painter->theme->dim_text
                            : em_color_ink(color);
    const char *name = kind == EM_TRACK_SCHED ? NULL : em_catalog_text(self->digest->catalog, bucket->key);
    if (kind == EM_TRACK_SCHED)
      paint_run_label(self, box, bucket->key, ink);
    else
      em_paint_text(self->painter, box, kind == EM_TRACK_STATE ? em_state_label(name) : name, EM_TEXT_SMALL,
                    ink);
  }
}

/* Colours the columns where matches start, which longer calls would hide. */
static void mark_matches(EmLanePainter *self, EmTrackId track) {
  const EmSearch *search = self->picture->search;
  int first = 0, after = 0;
  for (gint64 ts = self->axis.view.from; search && after < self->width;) {
    ts = em_search_next_on(search, track, ts);
    if (!em_columns_find(self, ts, ts, &first, &after))
      break;
    self->colors[first] = EM_OPAQUE | self->painter->theme->match;
    ts = MAX(ts + 1, em_axis_time(&self->axis, self->axis.x + after));
  }
}

static void paint_intervals(EmLanePainter *self, EmTrackId track, double top, double height) {
  const EmTheme *theme = self->painter->theme;
  const EmTrackKind kind = em_catalog_track(self->digest->catalog, track)->kind;
  const EmSummary *buckets = em_columns_load(self, track);
  int first = 0, after = 0;
  for (guint i = 0; i < self->buckets->len; i++) {
    const EmSummary *bucket = &buckets[i];
    if (!em_columns_find(self, bucket->ts, em_interval_end(bucket->ts, bucket->dur), &first, &after))
      continue;
    const EmColor color = color_of(self, kind, bucket);
    /* The longest wins a column, but a brief run is not hidden by the long sleep after it. */
    const double length =
        kind == EM_TRACK_STATE && self->last_color == theme->shade ? -0.5 : (double)(guint64)bucket->dur;
    after = kind == EM_TRACK_INSTANT ? MIN(first + 3, self->width)
                                     : after - (after - first > 4 && after < self->width);
    if (length < 0 && bucket->count > 1)
      self->colors[first++] = EM_OPAQUE | em_color_of_state(theme, EM_STATE_CLASS_RUNNING);
    for (int column = first; column < after && length >= 0; column++) {
      if (self->colors[column] && self->values[column] > length)
        continue;
      self->colors[column] = EM_OPAQUE | color;
      self->values[column] = length;
    }
  }
  mark_matches(self, track);
  em_columns_paint_colors(self, top, height);
  paint_labels(self, kind, top, height);
}

static void mark_activity(EmLanePainter *self, EmTrackId track, EmColor color) {
  const EmTrackKind kind = em_catalog_track(self->digest->catalog, track)->kind;
  const EmSummary *buckets = em_columns_load(self, track);
  for (guint i = 0; i < self->buckets->len; i++) {
    const gboolean is_unknown = kind == EM_TRACK_STATE && !buckets[i].key;
    if (is_unknown && buckets[i].count == 1)
      continue;
    const gboolean is_point = buckets[i].dur < 0 || (buckets[i].dur >> self->shift &&
                                                     (is_unknown || is_asleep(self, kind, buckets[i].key)));
    int first = 0, after = 0;
    if (!em_columns_find(self, buckets[i].ts, buckets[i].ts + (is_point ? 0 : buckets[i].dur), &first,
                         &after))
      continue;
    while (first < after)
      self->colors[first++] = EM_OPAQUE | color;
  }
}

/* Where its threads are awake; failing states, its samples; then its calls; then its first metric. */
static void paint_summary(EmLanePainter *self, const EmLane *head, double top, double height) {
  const EmLane *first[EM_LANE_COUNTER + 1] = {0}, *last = head + head->members;
  for (const EmLane *lane = last; lane > head; lane--)
    first[lane->key.kind] = lane;
  const EmLaneKind kind = first[EM_LANE_STATE] ? EM_LANE_STATE : EM_LANE_CALL;
  if (!first[EM_LANE_STATE] && first[EM_LANE_SAMPLE] && !self->picture->search) {
    em_paint_sample_bars(self, first[EM_LANE_SAMPLE], top + 3, height - 4);
    return;
  }
  if (!first[kind] && first[EM_LANE_METRIC])
    em_paint_metric_lane(self, first[EM_LANE_METRIC], top + 3, height - 4);
  const gboolean has_matches = self->picture->search && self->picture->search->calls->len;
  const EmColor color =
      has_matches ? self->painter->theme->grid : em_lane_color(self->painter->theme, self->digest, head);
  guint shown = 0;
  for (const EmLane *lane = first[kind]; lane && lane <= last && shown < EM_LANES_IN_SUMMARY; lane++) {
    if (lane->key.kind != kind || lane->depth)
      continue;
    mark_activity(self, lane->track, color);
    shown++;
  }
  for (const EmLane *lane = first[EM_LANE_CALL]; has_matches && lane && lane <= last; lane++)
    if (lane->key.kind == EM_LANE_CALL)
      mark_matches(self, lane->track);
  em_columns_paint_colors(self, top + 8, height - 17);
}

static void paint_gaps(EmLanePainter *self, const EmLane *lane, double top, double height) {
  const gint64 start = self->axis.origin;
  if (lane->key.kind == EM_LANE_CPU &&
      em_axis_x(&self->axis, lane->since) - em_axis_x(&self->axis, start) >= 1)
    em_columns_paint_unknown(self, (EmRange){start, lane->since}, top, height);
  for (guint i = 0; i < self->gaps->len; i++)
    if (g_array_index(self->gaps, EmGap, i).cpu == lane->key.owner.id)
      em_columns_paint_unknown(self, g_array_index(self->gaps, EmGap, i).range, top, height);
}

void em_lane_paint(EmLanePainter *self, const EmLane *lane, double top, double height) {
  const double inset = lane->key.kind == EM_LANE_CALL ? 0 : 2;
  em_columns_clear(self);
  if (lane->form == EM_FORM_HEAD)
    paint_summary(self, lane, top, height);
  else if (lane->form == EM_FORM_COUNTER)
    em_paint_counter_lane(self, lane, top + 3, height - 4);
  else if (lane->form == EM_FORM_METRIC)
    em_paint_metric_lane(self, lane, top + 3, height - 4);
  else if (lane->form == EM_FORM_CHART)
    em_paint_flame_chart(self, lane, top);
  else if (lane->form == EM_FORM_INTERVALS)
    paint_intervals(self, lane->track, top + inset, height - 2 * inset - 1);
  else if (em_lane_has_markers(lane, &self->axis))
    em_paint_sample_markers(self, lane, top, height);
  else
    em_paint_sample_bars(self, lane, top + 3, height - 4);
  if (lane->track && lane->key.owner.kind == EM_PICK_CPU)
    paint_gaps(self, lane, top + 2, height - 5);
}
