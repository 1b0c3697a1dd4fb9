/* The counters that both formats have, under Perfetto's names. */
#pragma once

#include "base/units.h"
#include "import/proto/wire.h"
#include "ingest/ingest.h"

#define EM_KILOBYTE 1024
#define EM_COUNTER_PSS "mem.smaps.pss"

/* A reading of a process's counter or, with `upid` 0, of the machine's. */
void em_counters_add(EmIngest *ingest, const char *name, EmUpid upid, gint64 ts, double value);
/* The same for the machine, with a name that the file gives. */
void em_counters_add_named(EmIngest *ingest, EmSpan name, const char *suffix, gint64 ts, double value);
/* Tells GPUs after the first apart. */
EmLabel em_gpu_label(const char *name, guint64 gpu);

/* `fields` are by number: a GPU, a pid and a size. */
void em_counters_add_gpu_memory(EmIngest *ingest, gint64 ts, const EmProtoField *fields);
/* A message of a key and its kilobytes. The formats agree on the keys up to `last_key`. */
void em_counters_add_meminfo(EmIngest *ingest, gint64 ts, EmCursor message, guint last_key);

/* The sizes of /proc/PID/status and the OOM adjustment, in the order that both formats have. */
enum { EM_STATUS_VIRTUAL, EM_STATUS_RESIDENT, EM_N_STATUS_SIZES = 8, EM_N_STATUS_FIELDS };
/* Those of `fields` that are present. */
void em_counters_add_status(EmIngest *ingest, gint64 ts, EmUpid upid, const EmProtoField *fields);

/* The busy share of a CPU, or of all for EM_NO_CPU, from `since` on. */
void em_counters_add_load(EmIngest *ingest, gint64 since, gint32 cpu, double busy, double all);

void em_counters_add_frequency(EmIngest *ingest, gint64 ts, gint32 cpu, double kilohertz);

/* Counts something as ignored that is known only by its number in the schema. */
void em_warn_of_number(EmIngest *ingest, const char *kind, guint32 number);
