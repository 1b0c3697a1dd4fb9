#include "ingest/snapshot.h"

#include "base/units.h"
#include "ingest/slices.h"

EmLocationId em_snapshot_context(EmIngest *ingest, const char *library, EmStringId name) {
  return em_samples_name(ingest->samples, &(EmFrameRow){.symbol = name,
                                                        .library = em_ingest_text(ingest, em_span(library)),
                                                        .address = EM_UNKNOWN});
}

static EmStackId push_cgroup(EmIngest *ingest, EmStringId cgroup) {
  char name[PATH_MAX];
  g_strlcpy(name, EM_CGROUP_PREFIX, sizeof name);
  g_strlcat(name, em_catalog_text(ingest->catalog, cgroup), sizeof name - 1);
  g_strlcat(name, "]", sizeof name);
  return em_samples_push(
      ingest->samples, 0,
      em_snapshot_context(ingest, EM_CONTEXT_CGROUP, em_ingest_text(ingest, em_span(name))));
}

static void add_id(EmIngest *ingest, const char *key, gint64 id) {
  if (id > 0)
    em_slices_add_argument(ingest->slices, em_span(key), em_span(em_label("%" G_GINT64_FORMAT, id).text));
}

static void add_facts(EmIngest *ingest, const EmLook *look, EmStringId event) {
  if (look->state)
    em_slices_add_argument(ingest->slices, em_span(EM_ARGUMENT_STATE),
                           (EmSpan){&look->state, &look->state + 1});
  add_id(ingest, EM_ARGUMENT_INNER_PID, look->inner_pid);
  add_id(ingest, EM_ARGUMENT_INNER_TID, look->inner_tid);
  for (EmStackGap gap = 0; gap < EM_N_GAPS; gap++)
    if (look->gaps >> gap & 1)
      em_slices_add_argument(ingest->slices, em_span(em_gap_words[gap].kind), em_span("true"));
  em_ingest_note_time(ingest, look->ts);
  em_slices_instant(ingest->slices, (EmNest){look->utid, EM_NO_CPU, event}, look->ts,
                    look->title ? look->title : event);
}

void em_snapshot_add(EmIngest *ingest, const EmLook *look, const GArray *frames) {
  const EmStringId event = em_ingest_text(ingest, em_span(EM_SNAPSHOT));
  EmSampleRow row = {look->ts == EM_UNKNOWN ? MAX(ingest->last_ts, 0) : look->ts, EM_NO_CPU,
                     look->cgroup ? push_cgroup(ingest, look->cgroup) : 0, 1};
  for (guint i = frames->len; i-- > 0;)
    row.stack = em_samples_push(ingest->samples, row.stack, g_array_index(frames, EmLocationId, i));
  em_samples_add(ingest->samples, look->utid, event, row);
  if (look->ts != EM_UNKNOWN)
    add_facts(ingest, look, event);
  for (EmStackGap gap = 0; gap < EM_N_GAPS; gap++)
    if (look->gaps >> gap & 1)
      em_warn_as(&ingest->warnings, em_gap_words[gap].kind, em_gap_words[gap].message, 1, (EmSpan){0});
  em_catalog_set_int(ingest->catalog, EM_SNAPSHOT, 1);
}
