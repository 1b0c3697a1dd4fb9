/* Which file is mapped where, in each process and in the kernel, as time goes on. */
#pragma once

#include "ingest/samples.h"

typedef struct EmPerfMaps EmPerfMaps;

typedef struct {
  gint64 pid;
  gboolean in_kernel;
  guint64 start, size, offset;
  EmSpan path;
  EmStringId build_id;
  guint64 device, inode, generation; /* 0 where the record does not say. */
} EmPerfMapping;

EmPerfMaps *em_perf_maps_new(EmIngest *ingest);
void em_perf_maps_free(EmPerfMaps *maps);

/* From now on, the JIT code of each process is a module of its own. */
void em_perf_maps_split_jit(EmPerfMaps *maps);
/* What tells a module from others with its path and no build id: its inode or, for JIT code, its pid. */
guint64 em_perf_maps_identify(const EmPerfMaps *maps, EmModuleId module);

/* Replaces whatever was mapped there. */
void em_perf_maps_add(EmPerfMaps *maps, const EmPerfMapping *mapping);
/* Gives `pid` a copy of its parent's mappings or, with a negative `parent`, none. */
void em_perf_maps_reset(EmPerfMaps *maps, gint64 pid, gint64 parent);
/* May come before or after the file's mappings. */
void em_perf_maps_set_build_id(EmPerfMaps *maps, EmSpan path, gboolean in_kernel, EmStringId build_id);

EmLocationId em_perf_maps_locate(EmPerfMaps *maps, gint64 pid, gboolean in_kernel, guint64 address,
                                 gboolean is_return);

/* Gives modules their build ids, and vouches for those without one that are evidently unchanged.
 * `recorded` is when the recording was written, in nanoseconds of the real-time clock, or 0. */
void em_perf_maps_finish(EmPerfMaps *maps, gint64 recorded);
