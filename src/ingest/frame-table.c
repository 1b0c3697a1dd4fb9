#include "ingest/frame-table.h"

#include "store/stacks.h"

static GArray *new_rows(guint size) {
  return g_array_set_size(g_array_new(FALSE, TRUE, size), 1);
}

EmFrameTable *em_frame_table_new(void) {
  EmFrameTable *table = g_new(EmFrameTable, 1);
  *table = (EmFrameTable){new_rows(sizeof(EmLocationRow)), new_rows(sizeof(EmFrameRow)),
                          new_rows(sizeof(EmFrameRow))};
  return table;
}

void em_frame_table_free(EmFrameTable *table) {
  g_array_unref(table->locations);
  g_array_unref(table->frames);
  g_array_unref(table->inlined);
  em_id_map_clear(&table->runs);
  g_free(table);
}

EmFrameTable *em_frame_table_load(EmRecording *recording) {
  EmFrameTable *table = em_frame_table_new();
  const EmStacks *stacks = em_recording_stacks(recording);
  g_array_unref(table->locations);
  table->locations = em_recording_read_locations(recording);
  g_array_set_size(table->frames, table->locations->len);
  for (EmLocationId id = 1; id < table->frames->len; id++)
    em_frame_table_frame(table, id)->location = id;
  for (const EmFrameRow *frame = stacks->frames + 1; frame < stacks->frames + stacks->frame_count; frame++)
    if (frame->location == frame[-1].location)
      em_frame_table_add_inlined(table, frame);
    else
      *em_frame_table_frame(table, frame->location) = *frame;
  /* Text formats do not say which of their addresses are those of callers. */
  for (guint32 id = 1; id < stacks->node_count; id++) {
    const gint64 own = stacks->frames[stacks->nodes[id].frame].location,
                 caller = stacks->frames[stacks->nodes[stacks->nodes[id].parent].frame].location;
    if (caller != own && !em_frame_table_location(table, caller)->module)
      em_frame_table_location(table, caller)->is_return = TRUE;
  }
  return table;
}

EmLocationId em_frame_table_add(EmFrameTable *table, EmLocationRow location, EmFrameRow frame) {
  location.id = frame.id = frame.location = table->locations->len;
  g_array_append_val(table->locations, location);
  g_array_append_val(table->frames, frame);
  return location.id;
}

void em_frame_table_add_inlined(EmFrameTable *table, const EmFrameRow *frame) {
  if (g_array_index(table->inlined, EmFrameRow, table->inlined->len - 1).location != frame->location)
    em_id_map_set(&table->runs, frame->location, table->inlined->len);
  g_array_append_vals(table->inlined, frame, 1);
}

GArray *em_frame_table_list(const EmFrameTable *table) {
  GArray *rows =
      g_array_sized_new(FALSE, FALSE, sizeof(EmFrameRow), table->frames->len + table->inlined->len);
  const EmFrameRow *inlined = (const void *)table->inlined->data;
  for (EmLocationId id = 1; id < table->frames->len; id++) {
    g_array_append_vals(rows, em_frame_table_frame(table, id), 1);
    for (guint i = em_id_map_get(&table->runs, id); i < table->inlined->len && inlined[i].location == id; i++)
      g_array_append_vals(rows, &inlined[i], 1);
  }
  for (guint i = 0; i < rows->len; i++)
    g_array_index(rows, EmFrameRow, i).id = i + 1;
  return rows;
}
