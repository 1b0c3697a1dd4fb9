#include "analysis/selection.h"

GArray *em_picks_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(EmPick));
}

static guint find_pick(const GArray *picks, EmPick pick) {
  guint index = 0;
  while (index < picks->len && !em_pick_equal(g_array_index(picks, EmPick, index), pick))
    index++;
  return index;
}

gboolean em_picks_have(const GArray *picks, EmPick pick) {
  return find_pick(picks, pick) < picks->len;
}

void em_picks_set(GArray *picks, EmPick pick, gboolean is_in) {
  const guint index = find_pick(picks, pick);
  if (is_in && index == picks->len)
    g_array_append_val(picks, pick);
  else if (!is_in && index < picks->len)
    g_array_remove_index(picks, index);
}

gboolean em_picks_equal(const GArray *a, const GArray *b) {
  for (guint i = 0; i < a->len; i++)
    if (!em_picks_have(b, g_array_index(a, EmPick, i)))
      return FALSE;
  return a->len == b->len;
}

EmSelection *em_selection_new(void) {
  EmSelection *selection = g_new(EmSelection, 1);
  *selection = (EmSelection){EM_ALL_TIME, em_picks_new(), 0, g_array_new(FALSE, FALSE, sizeof(EmBoxLane))};
  return selection;
}

EmSelection *em_selection_copy(const EmSelection *selection) {
  EmSelection *copy = g_memdup2(selection, sizeof *selection);
  copy->picks = g_array_copy(selection->picks);
  g_array_ref(copy->box);
  return copy;
}

void em_selection_free(EmSelection *selection) {
  g_array_unref(selection->picks);
  g_array_unref(selection->box);
  g_free(selection);
}

gboolean em_selection_equal(const EmSelection *a, const EmSelection *b) {
  return em_picks_equal(a->picks, b->picks) && a->range.from == b->range.from && a->range.to == b->range.to &&
         a->event == b->event && a->box->len == b->box->len &&
         (!a->box->len || memcmp(a->box->data, b->box->data, a->box->len * sizeof(EmBoxLane)) == 0);
}

EmRange em_selection_span(const EmSelection *selection, const EmRecording *recording) {
  const EmRange all = em_recording_span(recording);
  const gint64 from = CLAMP(selection->range.from, all.from, all.to - 1);
  return (EmRange){from, CLAMP(selection->range.to, from + 1, all.to)};
}

void em_selection_add(EmSelection *selection, EmPick pick) {
  em_picks_set(selection->picks, pick, TRUE);
}

gboolean em_selection_has_pick(const EmSelection *selection, EmPick pick) {
  return em_picks_have(selection->picks, pick);
}

gboolean em_selection_has_kind(const EmSelection *selection, EmPickKind kind) {
  for (guint i = 0; i < selection->picks->len; i++)
    if (g_array_index(selection->picks, EmPick, i).kind == kind)
      return TRUE;
  return FALSE;
}

gboolean em_selection_has_process(const EmSelection *selection, EmUpid upid) {
  return em_selection_has_pick(selection, (EmPick){EM_PICK_PROCESS, upid}) ||
         (!em_selection_has_kind(selection, EM_PICK_PROCESS) &&
          !em_selection_has_kind(selection, EM_PICK_THREAD));
}

gboolean em_selection_has_thread(const EmSelection *selection, const EmCatalog *catalog, EmUtid utid) {
  return !selection->picks->len || em_selection_has_pick(selection, (EmPick){EM_PICK_THREAD, utid}) ||
         em_selection_has_process(selection, em_catalog_thread(catalog, utid)->upid);
}

gboolean em_selection_has_cpu(const EmSelection *selection, gint64 cpu) {
  return !em_selection_has_kind(selection, EM_PICK_CPU) ||
         (cpu >= 0 && em_selection_has_pick(selection, (EmPick){EM_PICK_CPU, cpu}));
}

gboolean em_selection_has_track(const EmSelection *selection, const EmCatalog *catalog,
                                const EmTrack *track) {
  return track->utid ? em_selection_has_thread(selection, catalog, track->utid)
                     : em_selection_has_process(selection, track->upid);
}
