/* The records that the kernel writes for perf_event_open(2), whatever carries them. They are put in time
 * order before they are applied, since a sample means nothing without the mappings of its moment. */
#pragma once

#include "base/relay.h"
#include "import/perf-embedded.h"
#include "import/perf-stacks.h"
#include "import/perf-tracepoints.h"
#include "ingest/off-cpu.h"
#include "ingest/sorter.h"

#define EM_PERF_HEADER_SIZE 8

/* The carrier describes events, layouts and build ids through the fields before the sorter. */
typedef struct {
  EmIngest *ingest;
  EmPerfEvents events;
  EmPerfMaps *maps;
  EmTracepoints *tracepoints;
  EmPerfTables *tables;
  EmPerfStacks *stacks;
  EmEmbedded *embedded;
  EmOffCpu *off_cpu; /* NULL unless the carrier sets one, which it then gives up. */

  EmSorter *sorter;
  EmRelay *relay; /* NULL unless records are applied on a second thread. */
  gint64 latest, round_limit;
  gint64 ready;             /* Records up to this time can be applied. */
  gsize pushed_bytes;       /* Since some last were. */
  GByteArray *held;         /* A sample that waits for a file, and so holds up all later records; or empty. */
  gboolean guesses_returns; /* Nothing says when a thread regains its CPU, so its next sample does. */
  gint64 lost, lost_samples;
} EmPerfRecords;

/* `recorded` is as for em_perf_maps_new(). */
EmPerfRecords *em_perf_records_new(EmIngest *ingest, gint64 recorded);
void em_perf_records_free(EmPerfRecords *records);

/* The name that the carrier gave it, or else its usual one, which then stays. */
EmStringId em_perf_records_name_event(EmPerfRecords *records, EmPerfEvent *event);

/* Has records applied on a second thread, while the carrier reads on. Before the carrier then touches
 * anything here or in the ingest, it calls em_perf_records_settle(). */
void em_perf_records_use_thread(EmPerfRecords *records);
/* Applies all that the rounds so far allow. */
void em_perf_records_settle(EmPerfRecords *records);

/* One whole record, header included. */
void em_perf_records_push(EmPerfRecords *records, EmCursor record);
/* Says that every CPU's buffer has been read once more: no later record is older than the round before. */
void em_perf_records_end_round(EmPerfRecords *records);
/* For a carrier that knows that no later record is older than `limit`. It stops at a sample later than
 * `overdue` that needs an awaited file, and returns that file's module; or else 0. */
EmModuleId em_perf_records_apply_until(EmPerfRecords *records, gint64 limit, gint64 overdue);
/* Applies the rest. The error gives the bare cause. */
gboolean em_perf_records_finish(EmPerfRecords *records, GError **error);

/* Interns the build id in a field of 20 bytes, of which `size` count. */
EmStringId em_perf_intern_build_id(EmIngest *ingest, EmCursor bytes, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmPerfRecords, em_perf_records_free)
