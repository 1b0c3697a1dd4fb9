/* Which file is mapped where, in each process and in the kernel, as time goes on. */
#pragma once

#include "ingest/samples.h"
#include "symbols/finder.h"

/* The vDSO of 32-bit processes is other code, and perf lists its build id under this name. */
#define EM_VDSO_32_PATH "[vdso32]"

typedef struct EmPerfMaps EmPerfMaps;

typedef struct {
  gint64 pid;
  gboolean in_kernel;
  gboolean is_generated; /* Whatever its path. */
  guint64 start, size, offset;
  EmSpan path;
  EmStringId build_id;
  guint64 device, inode, generation; /* 0 where the record does not say. */
} EmPerfMapping;

typedef struct {
  gint64 pid;
  guint64 start, size, offset;
} EmPerfPlacement;

/* `recorded` is when the recording was written, in nanoseconds of the real-time clock, or 0. */
EmPerfMaps *em_perf_maps_new(EmIngest *ingest, gint64 recorded);
void em_perf_maps_free(EmPerfMaps *maps);

/* What tells a module from others with its path and no build id: its inode or, for JIT code, its pid. */
guint64 em_perf_maps_identify(const EmPerfMaps *maps, EmModuleId module);
/* The first mapping of a module. */
const EmPerfPlacement *em_perf_maps_placement(const EmPerfMaps *maps, EmModuleId module);
/* What is known so far of a module's file. The texts are the catalog's. */
EmWantedFile em_perf_maps_describe_file(const EmPerfMaps *maps, EmModuleId id);

/* Replaces whatever was mapped there. */
void em_perf_maps_add(EmPerfMaps *maps, const EmPerfMapping *mapping);
/* Gives `pid` a copy of its parent's mappings or, with a negative `parent`, none. */
void em_perf_maps_reset(EmPerfMaps *maps, gint64 pid, gint64 parent);
/* May come before or after the file's mappings. */
void em_perf_maps_set_build_id(EmPerfMaps *maps, EmSpan path, gboolean in_kernel, EmStringId build_id);

/* The module at an address, or 0, and the `offset` that em_samples_locate() takes. */
EmModuleId em_perf_maps_find(EmPerfMaps *maps, gint64 pid, gboolean in_kernel, guint64 address,
                             guint64 *offset);

/* Gives modules their build ids, and vouches for those without one that are evidently unchanged. */
void em_perf_maps_finish(EmPerfMaps *maps);
