#include "analysis/selection.h"

EmSelection *em_selection_new(void) {
  EmSelection *selection = g_new(EmSelection, 1);
  *selection = (EmSelection){EM_ALL_TIME, g_array_new(FALSE, FALSE, sizeof(EmPick)), 0};
  return selection;
}

EmSelection *em_selection_copy(const EmSelection *selection) {
  EmSelection *copy = g_memdup2(selection, sizeof *selection);
  copy->picks = g_array_copy(selection->picks);
  return copy;
}

void em_selection_free(EmSelection *selection) {
  g_array_unref(selection->picks);
  g_free(selection);
}

gboolean em_selection_equal(const EmSelection *a, const EmSelection *b) {
  for (guint i = 0; i < a->picks->len; i++)
    if (!em_selection_has_pick(b, g_array_index(a->picks, EmPick, i)))
      return FALSE;
  return a->picks->len == b->picks->len && a->range.from == b->range.from && a->range.to == b->range.to &&
         a->event == b->event;
}

EmRange em_selection_span(const EmSelection *selection, const EmRecording *recording) {
  const EmRange all = em_recording_span(recording);
  const gint64 from = CLAMP(selection->range.from, all.from, all.to - 1);
  return (EmRange){from, CLAMP(selection->range.to, from + 1, all.to)};
}

void em_selection_add(EmSelection *selection, EmPick pick) {
  if (!em_selection_has_pick(selection, pick))
    g_array_append_val(selection->picks, pick);
}

gboolean em_selection_has_pick(const EmSelection *selection, EmPick pick) {
  for (guint i = 0; i < selection->picks->len; i++) {
    const EmPick *known = &g_array_index(selection->picks, EmPick, i);
    if (known->kind == pick.kind && known->id == pick.id)
      return TRUE;
  }
  return FALSE;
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
  return em_selection_has_pick(selection, (EmPick){EM_PICK_THREAD, utid}) ||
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
