#include "analysis/timeline/tally.h"

#include "analysis/names.h"

EmTallies em_tallies_new(const EmRecording *recording, EmRange range) {
  return (EmTallies){.list = g_array_new(FALSE, FALSE, sizeof(EmTally)),
                     .range = {range.from, MIN(range.to, em_recording_span(recording).to)}};
}

void em_tallies_clear(EmTallies *tallies) {
  em_id_map_clear(&tallies->index);
  g_array_unref(tallies->list);
}

void em_tally_merge(EmTally *into, const EmTally *other) {
  into->count += other->count;
  em_add_up(&into->total, other->total);
  em_add_up(&into->unfinished, other->unfinished);
  into->min = MIN(into->min, other->min);
  into->max = MAX(into->max, other->max);
}

EmCell em_time_cell(const EmTable *table, gint64 ts) {
  return (EmCell){(double)(ts - em_recording_span(table->recording).from) / EM_SECOND};
}

gint64 em_time_of_cell(const EmTable *table, EmCell cell) {
  return em_recording_span(table->recording).from + llround(cell.number * EM_SECOND);
}

EmCell em_owner_cell(EmTable *table, EmPick owner) {
  const gboolean is_thread = owner.kind == EM_PICK_THREAD;
  const char *name = (is_thread ? em_thread_name : em_process_name)(table->catalog, owner.id);
  const gint64 id = is_thread ? em_catalog_thread(table->catalog, owner.id)->tid
                              : em_catalog_process(table->catalog, owner.id)->pid;
  g_autofree char *text = g_strconcat(name ? name : "", name ? " " : "",
                                      id == EM_UNKNOWN ? "?" : em_label("%" G_GINT64_FORMAT, id).text, NULL);
  return (EmCell){.text = em_table_keep(table, text)};
}

EmCell em_tid_cell(const EmTable *table, EmUtid utid) {
  return em_id_cell(em_catalog_thread(table->catalog, utid)->tid);
}

EmCell em_pid_cell(const EmTable *table, EmUtid utid) {
  return em_id_cell(em_catalog_process(table->catalog, em_catalog_thread(table->catalog, utid)->upid)->pid);
}

EmCell em_process_cell(const EmTable *table, EmUtid utid) {
  return (EmCell){.text = em_process_name(table->catalog, em_catalog_thread(table->catalog, utid)->upid)};
}

EmRowLink em_thread_link(const EmTable *table, EmUtid utid) {
  return (EmRowLink){EM_NO_ROW, em_catalog_thread(table->catalog, utid)->upid, utid, NULL};
}

EmSelection *em_selection_for_kind(const EmSelection *selection, EmLaneKind kind) {
  EmSelection *copy = em_selection_copy(selection);
  if (!em_selection_covers_kind(copy, kind))
    em_selection_set_box(copy, NULL);
  return copy;
}
