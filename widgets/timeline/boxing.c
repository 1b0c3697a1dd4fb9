/* The box selection: which lanes a drag covers, their check boxes, and the samples that they stand for.
 *
 * Lanes of CPUs and lanes of processes show the same samples, so only one of the two sorts is ticked at a
 * time, and what is ticked is exactly what is counted. */
#include "draw/timeline/names.h"
#include "widgets/timeline/private.h"

static gboolean is_by_cpu(EmLaneKey key) {
  return key.owner.kind == EM_PICK_CPU || key.owner.id == 0;
}

static void untick_other_sort(EmSelection *selection, const GArray *ticked, gboolean prefers_cpus) {
  gboolean has_sort[2] = {FALSE, FALSE};
  for (guint i = 0; i < ticked->len; i++)
    has_sort[is_by_cpu(g_array_index(ticked, EmLaneKey, i))] |=
        g_array_index(ticked, EmLaneKey, i).kind == EM_LANE_SAMPLE;
  const gboolean keeps_cpus = has_sort[TRUE] && (prefers_cpus || !has_sort[FALSE]);
  g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(EmLaneKey));
  for (guint i = 0; (has_sort[TRUE] || has_sort[FALSE]) && i < selection->box->len; i++) {
    const EmLaneKey key = g_array_index(selection->box, EmBoxLane, i).key;
    if (key.kind == EM_LANE_SAMPLE && is_by_cpu(key) != keeps_cpus)
      g_array_append_val(others, key);
  }
  em_selection_tick_all(selection, others, FALSE);
}

/* A folded head stands for its members, and so does an open one that is dragged over alone. */
void em_timeline_on_box(EmTimeCanvas *canvas, EmRange range, double top, double bottom) {
  EmTimeline *self = EM_TIMELINE(canvas);
  const EmTimelinePicture *picture = em_timeline_picture(self);
  const gboolean is_alone = em_timeline_place_at(picture, top) == em_timeline_place_at(picture, bottom);
  g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(EmLaneKey));
  gboolean has_all_cpus = FALSE;
  const EmLanePlace *last = NULL;
  for (int y = (int)MAX(top, 0); y <= MIN(bottom, picture->height); y++) {
    const EmLanePlace *place = em_timeline_place_at(picture, y);
    if (!place || place == last)
      continue;
    const EmLane *lane = em_timeline_lane(picture, last = place);
    has_all_cpus |= lane->series && !em_lane_has_owner(lane);
    if (!lane->members || !picture->is_open[place->lane] || place->is_pinned || is_alone)
      em_lane_add_keys(lane, keys);
  }
  GArray *box = g_array_new(FALSE, FALSE, sizeof(EmBoxLane));
  for (guint i = 0; i < keys->len; i++)
    g_array_append_vals(box, &(EmBoxLane){g_array_index(keys, EmLaneKey, i), TRUE}, 1);
  EmSelection *selection = em_selection_copy(picture->selection);
  selection->range = range;
  em_selection_set_box(selection, box);
  untick_other_sort(selection, keys, has_all_cpus);
  if (self->item.track)
    em_timeline_choose(self, (EmItem){0});
  em_document_select(em_time_canvas_document(canvas), selection);
}

void em_timeline_toggle_tick(EmTimeline *self, const EmLane *lane) {
  EmSelection *selection = em_selection_copy(em_timeline_picture(self)->selection);
  const gboolean is_ticked = em_lane_tick(selection, lane) == EM_TICK_OFF;
  g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(EmLaneKey));
  em_lane_add_keys(lane, keys);
  em_selection_tick_all(selection, keys, is_ticked);
  if (is_ticked)
    untick_other_sort(selection, keys, FALSE);
  em_document_select(em_time_canvas_document(EM_TIME_CANVAS(self)), selection);
}

/* A thread whose process is picked adds nothing, and thousands of picks would slow every analysis. */
static void follow_selection(EmTimeline *self) {
  const EmTimelinePicture *picture = em_timeline_picture(self);
  EmSelection *selection = em_selection_of_lanes(picture->selection, EM_LANE_SAMPLE);
  for (guint i = selection->picks->len; i-- > 0;) {
    const EmPick pick = g_array_index(selection->picks, EmPick, i);
    const EmUpid upid =
        pick.kind == EM_PICK_THREAD ? em_catalog_thread(picture->digest->catalog, pick.id)->upid : 0;
    if (upid && em_selection_has_pick(selection, (EmPick){EM_PICK_PROCESS, upid}))
      g_array_remove_index(selection->picks, i);
  }
  em_document_select(self->sample_document, selection);
}

static void follow_digest(EmTimeline *self, EmDocument *document) {
  em_document_set_digest(self->sample_document, em_document_digest(document));
}

/* The profile chooses an event too. */
static void share_event(EmTimeline *self, EmDocument *samples) {
  EmDocument *document = em_time_canvas_document(EM_TIME_CANVAS(self));
  EmSelection *selection = em_selection_copy(em_document_selection(document));
  selection->event = em_document_selection(samples)->event;
  em_document_select(document, selection);
}

static void share_work(EmTimeline *self, EmDocument *samples) {
  const gboolean is_busy = em_document_is_busy(samples), was_busy = self->is_profile_busy;
  self->is_profile_busy = is_busy;
  em_document_add_work(em_time_canvas_document(EM_TIME_CANVAS(self)), is_busy - was_busy);
}

EmDocument *em_timeline_sample_document(EmTimeline *self) {
  EmDocument *document = em_time_canvas_document(EM_TIME_CANVAS(self));
  if (self->sample_document)
    return self->sample_document;
  self->sample_document = em_document_new(em_document_digest(document), em_document_title(document));
  follow_selection(self);
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(follow_selection), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(follow_digest), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self->sample_document, "selection-changed", G_CALLBACK(share_event), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(self->sample_document, "status-changed", G_CALLBACK(share_work), self,
                          G_CONNECT_SWAPPED);
  return self->sample_document;
}
