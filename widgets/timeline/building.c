/* Building the lanes on a thread, and finding one among them. */
#include "widgets/timeline/private.h"

typedef struct EmBuiltLanes {
  EmDigest *digest;
  EmSelection *selection;
  guint version;
  EmLaneOptions *options;
  GArray *lanes; /* NULL where those that are shown still hold. */
} Built;

void em_built_lanes_free(Built *built) {
  g_clear_pointer(&built->digest, em_digest_unref);
  g_clear_pointer(&built->selection, em_selection_free);
  g_clear_pointer(&built->lanes, g_array_unref);
  if (built->options)
    em_lane_options_clear(built->options);
  g_free(built->options);
  g_free(built);
}

static gboolean is_outdated(EmTimeline *self) {
  const EmTimelinePicture *picture = em_timeline_picture(self);
  const Built *built = self->built;
  return !built || built->digest != picture->digest || built->version != self->version ||
         built->selection->event != picture->selection->event ||
         !em_picks_equal(built->selection->picks, picture->selection->picks);
}

/* A question without options leaves the lanes as they are: a new range or box does not change them. */
static gpointer ask(GtkWidget *widget) {
  EmTimeline *self = EM_TIMELINE(widget);
  Built *question = g_new0(Built, 1);
  if (self->built &&
      !em_picks_equal(self->built->selection->picks, em_timeline_picture(self)->selection->picks) &&
      !self->is_seeking)
    g_clear_pointer(&self->options.wanted, g_array_unref);
  question->version = self->version;
  question->options = is_outdated(self) ? em_lane_options_copy(&self->options) : NULL;
  return question;
}

static gpointer compute(const EmRequest *request) {
  Built *question = request->question, *built = g_new(Built, 1);
  *built = (Built){em_digest_ref(request->digest), em_selection_copy(request->selection), question->version,
                   g_steal_pointer(&question->options), NULL};
  if (built->options)
    built->lanes = em_lanes_build_with(request->digest, request->selection, built->options);
  return built;
}

static gboolean is_sought(const EmTimeline *self, const EmLane *lane) {
  if (self->sought_track && self->sought.kind != EM_LANE_SAMPLE)
    return lane->track == self->sought_track;
  return em_pick_equal(lane->key.owner, self->sought.owner) && (!self->sought_track || lane->series);
}

/* A lane that is out of view comes to the middle. One that is pinned stays where it is. */
static gboolean scroll_to_sought(EmTimeline *self) {
  EmTimelinePicture *picture = em_timeline_update_picture(self);
  GtkAdjustment *adjustment = em_canvas_adjustment(EM_CANVAS(self));
  for (guint32 index = 0; index < picture->lanes->len; index++) {
    const EmLane *lane = &g_array_index(picture->lanes, EmLane, index);
    if (!is_sought(self, lane))
      continue;
    if (lane->is_pinned && !lane->depth)
      return TRUE;
    const EmLanePlace *place = em_timeline_unfold(picture, index);
    em_timeline_relayout(self);
    const double page = gtk_adjustment_get_page_size(adjustment);
    if (place && !lane->is_pinned &&
        (place->top < picture->scroll || place->top + place->height > picture->scroll + page))
      gtk_adjustment_set_value(adjustment, place->top - (page - place->height) / 2);
    return TRUE;
  }
  return FALSE;
}

/* Unless the filter or the picks have changed, the lanes stay folded and scrolled as they were. */
static void show(GtkWidget *widget, gpointer result) {
  EmTimeline *self = EM_TIMELINE(widget);
  EmTimelinePicture *picture = em_timeline_update_picture(self);
  Built *built = result;
  if (!built->lanes) {
    em_built_lanes_free(built);
    return;
  }
  if (self->built && em_picks_equal(self->built->selection->picks, built->selection->picks) &&
      g_strcmp0(self->built->options->filter, built->options->filter) == 0) {
    em_timeline_renew_lanes(picture, g_steal_pointer(&built->lanes));
  } else {
    em_timeline_set_lanes(picture, g_steal_pointer(&built->lanes));
    picture->scroll = 0;
  }
  g_clear_pointer(&self->built, em_built_lanes_free);
  self->built = built;
  g_clear_pointer(&self->options.samples, em_sample_index_unref);
  self->options.samples = g_steal_pointer(&built->options->samples);
  const double scroll = picture->scroll;
  em_timeline_relayout(self);
  gtk_adjustment_set_value(em_canvas_adjustment(EM_CANVAS(self)), scroll);
  if (self->is_seeking)
    scroll_to_sought(self);
  self->is_seeking = FALSE;
}

void em_timeline_attach_builder(EmTimeline *self) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_built_lanes_free, ask,
                                         (GDestroyNotify)em_built_lanes_free};
  self->updater = em_updater_attach(GTK_WIDGET(self), em_time_canvas_document(EM_TIME_CANVAS(self)), &updates,
                                    NULL, NULL);
}

void em_timeline_rebuild(EmTimeline *self) {
  self->version++;
  em_updater_invalidate(self->updater);
}

void em_timeline_seek(EmTimeline *self, EmLaneKey key, EmTrackId track) {
  const EmCatalog *catalog = em_timeline_picture(self)->digest->catalog;
  self->sought = key;
  self->sought_track = track;
  const gboolean is_found = scroll_to_sought(self);
  self->is_seeking = !is_found || is_outdated(self);
  if (is_found)
    return;
  /* The filter or the picks leave it out, so it becomes an exception to them. */
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *each = em_catalog_track(catalog, id);
    const EmLaneKey own = em_lane_key_of_track(catalog, each);
    if (track ? id == track
              : em_pick_equal(own.owner, key.owner) ||
                    (key.owner.kind == EM_PICK_PROCESS &&
                     em_catalog_track_process(catalog, each) == key.owner.id))
      em_lane_keys_set(&self->options.wanted, own, TRUE);
  }
  em_timeline_rebuild(self);
}
