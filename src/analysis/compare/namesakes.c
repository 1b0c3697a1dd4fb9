/* Selecting by name, since ids mean nothing in another recording. */
#include "analysis/compare/comparison.h"
#include "analysis/names.h"
#include "base/error.h"

gboolean em_selection_add_named(EmSelection *selection, const EmCatalog *catalog, const char *name) {
  gboolean found = FALSE;
  for (EmUpid upid = 1; upid < em_catalog_count(catalog, EM_PROCESSES); upid++) {
    if (g_strcmp0(em_process_name(catalog, upid), name) != 0)
      continue;
    em_selection_add(selection, (EmPick){EM_PICK_PROCESS, upid});
    found = TRUE;
  }
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    if (em_catalog_thread(catalog, utid)->upid || g_strcmp0(em_thread_name(catalog, utid), name) != 0)
      continue;
    em_selection_add(selection, (EmPick){EM_PICK_THREAD, utid});
    found = TRUE;
  }
  return found;
}

static gboolean add_thread_namesakes(EmSelection *selection, const EmCatalog *catalog, const EmCatalog *own,
                                     EmUtid picked) {
  const char *name = em_thread_name(own, picked),
             *process = em_process_name(own, em_catalog_thread(own, picked)->upid);
  gboolean found = FALSE;
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    if (g_strcmp0(em_thread_name(catalog, utid), name) != 0 ||
        g_strcmp0(em_process_name(catalog, em_catalog_thread(catalog, utid)->upid), process) != 0)
      continue;
    em_selection_add(selection, (EmPick){EM_PICK_THREAD, utid});
    found = TRUE;
  }
  return found;
}

EmSelection *em_selection_of_namesakes(const EmSide *side, const EmRecording *other, GError **error) {
  const EmCatalog *own = em_recording_catalog(side->recording), *catalog = em_recording_catalog(other);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autofree char *missing = NULL;
  gboolean found = FALSE;
  for (guint i = 0; i < side->selection->picks->len; i++) {
    const EmPick pick = g_array_index(side->selection->picks, EmPick, i);
    if (pick.kind == EM_PICK_CPU || other == side->recording)
      em_selection_add(selection, pick);
    else if (pick.kind == EM_PICK_PROCESS
                 ? em_selection_add_named(selection, catalog, em_process_name(own, pick.id))
                 : add_thread_namesakes(selection, catalog, own, pick.id))
      found = TRUE;
    else if (!missing)
      missing = em_pick_label(own, pick);
  }
  if (found || !missing)
    return g_steal_pointer(&selection);
  em_fail(error, EM_ERROR_INPUT, _("The other recording has nothing with the name of %s."), missing);
  return NULL;
}
