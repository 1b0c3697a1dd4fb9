/* A recording's locations and what each means, in memory: its own frame, and those inlined there. */
#pragma once

#include "base/id-map.h"
#include "store/recording.h"

typedef guint32 EmModuleId;
typedef guint32 EmLocationId;

typedef struct {
  GArray *locations; /* EmLocationRow by id. */
  GArray *frames;    /* EmFrameRow by location: the outermost. */
  GArray *inlined;   /* EmFrameRow, in runs for one location each, outermost first. */
  EmIdMap runs;      /* From a location to the start of its run. */
} EmFrameTable;

EmFrameTable *em_frame_table_new(void);
/* Check the recording afterwards. */
EmFrameTable *em_frame_table_load(EmRecording *recording);
void em_frame_table_free(EmFrameTable *table);

static inline EmLocationRow *em_frame_table_location(const EmFrameTable *table, EmLocationId id) {
  return &g_array_index(table->locations, EmLocationRow, id);
}

static inline EmFrameRow *em_frame_table_frame(const EmFrameTable *table, EmLocationId id) {
  return &g_array_index(table->frames, EmFrameRow, id);
}

/* The ids in both rows are ignored. */
EmLocationId em_frame_table_add(EmFrameTable *table, EmLocationRow location, EmFrameRow frame);
/* Adds a frame inside those of its location. A location's frames come one after another. */
void em_frame_table_add_inlined(EmFrameTable *table, const EmFrameRow *frame);
/* The EmFrameRow of all locations, numbered and in the order in which they are stored. */
GArray *em_frame_table_list(const EmFrameTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmFrameTable, em_frame_table_free)
