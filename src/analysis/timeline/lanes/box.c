/* The box of a selection: the lanes under it, ordered by key, and which of them are ticked. */
#include "analysis/selection.h"

int em_lane_key_compare(const EmLaneKey *a, const EmLaneKey *b) {
  const guint32 first[] = {a->kind, a->owner.kind, a->owner.id, a->detail},
                second[] = {b->kind, b->owner.kind, b->owner.id, b->detail};
  for (guint i = 0; i < G_N_ELEMENTS(first); i++)
    if (first[i] != second[i])
      return first[i] < second[i] ? -1 : 1;
  return 0;
}

EmLaneKey em_lane_key_of_track(const EmCatalog *catalog, const EmTrack *track) {
  const gboolean has_interrupts = track->kind == EM_TRACK_SPAN && track->cpu >= 0 &&
                                  g_strcmp0(em_catalog_text(catalog, track->name), "interrupt") == 0;
  const EmPick owner = track->utid && !has_interrupts  ? (EmPick){EM_PICK_THREAD, track->utid}
                       : track->upid || track->cpu < 0 ? (EmPick){EM_PICK_PROCESS, track->upid}
                                                       : (EmPick){EM_PICK_CPU, track->cpu};
  const char *name = owner.kind == EM_PICK_CPU ? em_catalog_text(catalog, track->name) : NULL;
  switch (track->kind) {
  case EM_TRACK_SCHED:
    return (EmLaneKey){EM_LANE_CPU, owner, 0};
  case EM_TRACK_STATE:
    return (EmLaneKey){EM_LANE_STATE, owner, 0};
  case EM_TRACK_SAMPLE:
    return (EmLaneKey){EM_LANE_SAMPLE, owner, 0};
  case EM_TRACK_METRIC:
  case EM_TRACK_SYSCALL:
    return (EmLaneKey){EM_LANE_METRIC, owner, 0};
  case EM_TRACK_COUNTER:
    return g_strcmp0(name, EM_COUNTER_FREQUENCY) == 0 ? (EmLaneKey){EM_LANE_FREQUENCY, owner, 0}
           : g_strcmp0(name, EM_COUNTER_IDLE) == 0    ? (EmLaneKey){EM_LANE_IDLE, owner, 0}
                                                      : (EmLaneKey){EM_LANE_COUNTER, owner, track->name};
  default:
    return (EmLaneKey){EM_LANE_CALL, owner, 0};
  }
}

static gint compare_lanes(gconstpointer a, gconstpointer b) {
  return em_lane_key_compare(&((const EmBoxLane *)a)->key, &((const EmBoxLane *)b)->key);
}

void em_selection_set_box(EmSelection *selection, GArray *lanes) {
  g_array_unref(selection->box);
  selection->box = lanes ? lanes : g_array_new(FALSE, FALSE, sizeof(EmBoxLane));
  g_array_sort(selection->box, compare_lanes);
  EmBoxLane *box = (EmBoxLane *)selection->box->data;
  guint kept = 0;
  for (guint i = 0; i < selection->box->len; i++)
    if (kept == 0 || compare_lanes(&box[kept - 1], &box[i]) != 0)
      box[kept++] = box[i];
  g_array_set_size(selection->box, kept);
}

/* The index of the first lane that is not before the key. */
static guint find(const GArray *box, EmLaneKey key) {
  guint low = 0, high = box->len;
  while (low < high) {
    const guint middle = (low + high) / 2;
    if (em_lane_key_compare(&g_array_index(box, EmBoxLane, middle).key, &key) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const EmBoxLane *em_selection_find_lane(const EmSelection *selection, EmLaneKey key) {
  const guint index = find(selection->box, key);
  const EmBoxLane *lane =
      index < selection->box->len ? &g_array_index(selection->box, EmBoxLane, index) : NULL;
  return lane && em_lane_key_compare(&lane->key, &key) == 0 ? lane : NULL;
}

static void tick(EmSelection *selection, const EmLaneKey *keys, guint count, gboolean is_ticked) {
  g_autoptr(GArray) shared = selection->box;
  selection->box = g_array_copy(shared);
  for (guint i = 0; i < count; i++)
    if (em_selection_find_lane(selection, keys[i]))
      g_array_index(selection->box, EmBoxLane, find(shared, keys[i])).is_ticked = is_ticked;
}

void em_selection_tick(EmSelection *selection, EmLaneKey key, gboolean is_ticked) {
  tick(selection, &key, 1, is_ticked);
}

void em_selection_tick_all(EmSelection *selection, const GArray *keys, gboolean is_ticked) {
  tick(selection, (const EmLaneKey *)keys->data, keys->len, is_ticked);
}

/* Among the lanes from `key` on that have its kind and, with `of_owner`, its owner. */
static gboolean is_any_ticked(const GArray *box, EmLaneKey key, gboolean of_owner) {
  for (guint i = find(box, key); i < box->len; i++) {
    const EmBoxLane *lane = &g_array_index(box, EmBoxLane, i);
    if (lane->key.kind != key.kind || (of_owner && !em_pick_equal(lane->key.owner, key.owner)))
      break;
    if (lane->is_ticked)
      return TRUE;
  }
  return FALSE;
}

gboolean em_selection_covers_kind(const EmSelection *selection, EmLaneKind kind) {
  return !em_selection_has_box(selection) || is_any_ticked(selection->box, (EmLaneKey){.kind = kind}, FALSE);
}

gboolean em_selection_covers_track(const EmSelection *selection, const EmCatalog *catalog,
                                   const EmTrack *track) {
  EmLaneKey key = em_lane_key_of_track(catalog, track);
  if (!em_selection_has_box(selection))
    return key.owner.kind == EM_PICK_CPU ? em_selection_has_cpu(selection, track->cpu)
                                         : !key.owner.id || em_selection_has_track(selection, catalog, track);
  if (key.kind == EM_LANE_COUNTER) {
    const EmBoxLane *lane = em_selection_find_lane(selection, key);
    return lane && lane->is_ticked;
  }
  gboolean is_covered = is_any_ticked(selection->box, key, TRUE);
  /* A thread's samples are also in the lane of its process, and in that of the whole system. */
  const EmUpid wider[] = {em_catalog_track_process(catalog, track), 0};
  for (guint i = 0; key.kind == EM_LANE_SAMPLE && i < G_N_ELEMENTS(wider); i++)
    is_covered |= is_any_ticked(selection->box, (EmLaneKey){key.kind, {EM_PICK_PROCESS, wider[i]}, 0}, TRUE);
  return is_covered;
}

EmSelection *em_selection_of_lanes(const EmSelection *selection, EmLaneKind kind) {
  EmSelection *result = em_selection_copy(selection);
  em_selection_set_box(result, NULL);
  if (is_any_ticked(selection->box, (EmLaneKey){.kind = kind}, TRUE))
    return result; /* The lane of the whole system has it all. */
  g_autoptr(GArray) earlier = result->picks;
  result->picks = em_picks_new();
  for (guint i = find(selection->box, (EmLaneKey){.kind = kind}); i < selection->box->len; i++) {
    const EmBoxLane *lane = &g_array_index(selection->box, EmBoxLane, i);
    const guint count = result->picks->len;
    if (lane->key.kind == kind && lane->is_ticked &&
        !(count && em_pick_equal(g_array_index(result->picks, EmPick, count - 1), lane->key.owner)))
      g_array_append_val(result->picks, lane->key.owner);
  }
  const gboolean has_cpus = em_selection_has_kind(result, EM_PICK_CPU),
                 has_tasks = em_selection_has_kind(result, EM_PICK_PROCESS) ||
                             em_selection_has_kind(result, EM_PICK_THREAD);
  for (guint i = 0; i < earlier->len; i++)
    if (g_array_index(earlier, EmPick, i).kind == EM_PICK_CPU ? !has_cpus : !has_tasks)
      em_selection_add(result, g_array_index(earlier, EmPick, i));
  return result;
}
