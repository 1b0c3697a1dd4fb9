/* Perfetto's protobuf traces, and what the parts of their decoder share. Each part has a function that reads
 * a packet into the queue, and one that applies what comes out of it in time order. */
#pragma once

#include "import/formats.h"
#include "import/proto/ftrace-events.h"
#include "import/proto/polls.h"
#include "ingest/frame-table.h"

/* What a sequence interns. Each kind has ids of its own. */
typedef enum {
  EM_INTERNED_CATEGORY,
  EM_INTERNED_EVENT_NAME,
  EM_INTERNED_ARGUMENT_NAME,
  EM_INTERNED_ARGUMENT_VALUE,
  EM_INTERNED_SOURCE,
  EM_INTERNED_LOG_MESSAGE,
  EM_INTERNED_KERNEL_SYMBOL,
  EM_INTERNED_BUILD_ID,
  EM_INTERNED_PATH,
  EM_INTERNED_SOURCE_PATH,
  EM_INTERNED_FUNCTION,
  EM_INTERNED_MAPPING,     /* An index of the trace's `mappings`. Those before are strings. */
  EM_INTERNED_FRAME,       /* An EmLocationId. */
  EM_INTERNED_STACK,       /* An EmStackId. */
  EM_INTERNED_GPU_COUNTER, /* By the ids of its descriptor and itself. */
  EM_N_INTERNED_KINDS
} EmInternedKind;

/* A clock that only one sequence knows: at `base` nanoseconds, a clock of the whole trace read `other`. */
typedef struct {
  guint32 id;
  gboolean is_incremental;
  guint64 unit, base, last;
  EmStamp other;
} EmSequenceClock;

/* The packets of one writer, which build on each other. */
typedef struct {
  EmIdMap interned[EM_N_INTERNED_KINDS];
  GArray *clocks;    /* EmSequenceClock */
  GHashTable *sums;  /* From the uuid of an incremental counter to its value, both boxed. */
  gboolean is_whole; /* No packet was lost since the state was cleared. */
  guint32 clock;     /* The defaults: of a packet's time, */
  guint64 track;     /* of an event's track, */
  GBytes *track_defaults;
  EmStringId sampled_event;
  double period;
  gint64 pid, tid;      /* Of old track events, which name no track; negative if unknown. */
  guint64 microseconds; /* Their time. */
} EmSequence;

typedef struct {
  EmSequence *sequence;
  EmStamp stamp;
  EmCursor data;
} EmPacket;

typedef struct {
  EmModuleId module;
  guint64 bias;
} EmPerfettoMapping;

typedef struct {
  EmIngest *ingest;
  EmQueue *queue;
  EmFtraceEvents *ftrace;
  GHashTable *sequences; /* EmSequence by id. */
  GArray *mappings;      /* EmPerfettoMapping */
  EmIdMap modules;       /* By path and build id. */
  GArray *ids;           /* Scratch space of guint32. */
  GString *text, *path;  /* Likewise. */
  struct EmPerfettoTracks *tracks;
  struct EmPerfettoSystem *system;
  struct {
    GArray *times;        /* EmStamp: of the last reading of each counter. */
    EmIdMap time_indexes; /* From a name to an index of `times`, and one more. */
    EmIdMap names;        /* By id. */
  } gpu;
} EmPerfetto;

/* The text of a string that the sequence has interned; empty if there is none. */
EmSpan em_sequence_text(const EmPerfetto *trace, const EmSequence *sequence, EmInternedKind kind, guint64 id);
/* The sequence of that id, which starts now if it is new. */
EmSequence *em_sequence_get(EmPerfetto *trace, guint32 id);
void em_sequence_free(EmSequence *sequence);
void em_sequence_clear(EmSequence *sequence);
void em_sequence_read_defaults(EmPerfetto *trace, EmSequence *sequence, EmCursor defaults);
void em_sequence_read_interned(EmPerfetto *trace, EmSequence *sequence, EmCursor data);
void em_sequence_read_clocks(EmPerfetto *trace, const EmPacket *packet);
/* Turns a packet's time into one on a clock of the whole trace. FALSE if the sequence lacks the clock. */
gboolean em_sequence_take_time(EmSequence *sequence, guint32 clock, guint64 value, EmStamp *stamp);

void em_perfetto_read_ftrace(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_read_ftrace_stats(EmPerfetto *trace, const EmPacket *packet);

/* Mappings, frames and stacks, after the strings of the same interned data. */
void em_perfetto_intern_stacks(EmPerfetto *trace, EmSequence *sequence, EmCursor data);
void em_perfetto_read_sampling(EmPerfetto *trace, EmSequence *sequence, EmCursor defaults);
void em_perfetto_read_sample(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_read_symbols(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_apply_sample(EmPerfetto *trace, EmItem *item);

struct EmPerfettoSystem *em_perfetto_system_new(EmIngest *ingest);
/* Gives processes their own names, in place of those of their main threads. */
void em_perfetto_system_finish(EmPerfetto *trace);
void em_perfetto_system_free(struct EmPerfettoSystem *system);
void em_perfetto_read_system_info(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_read_process_tree(EmPerfetto *trace, const EmPacket *packet);
/* `message` has the words of the command line in the field `cmdline`. Without a `name`, the first is that. */
void em_perfetto_name_process(EmPerfetto *trace, EmUpid upid, EmSpan name, EmCursor message, guint32 cmdline);
/* For process trees and the counters of the system. */
void em_perfetto_apply_system(EmPerfetto *trace, const EmItem *item);
/* NULL for an unknown key. */
const char *em_perfetto_vmstat_name(guint64 key);

void em_perfetto_intern_gpu_counters(EmPerfetto *trace, EmSequence *sequence, EmCursor message);
void em_perfetto_read_gpu_counters(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_apply_gpu_counter(EmPerfetto *trace, EmItem *item);

struct EmPerfettoTracks *em_perfetto_tracks_new(void);
void em_perfetto_tracks_free(struct EmPerfettoTracks *tracks);
void em_perfetto_read_track_descriptor(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_read_process_descriptor(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_read_thread_descriptor(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_apply_descriptor(EmPerfetto *trace, EmItem *item);
void em_perfetto_read_track_event(EmPerfetto *trace, const EmPacket *packet);
void em_perfetto_apply_track_event(EmPerfetto *trace, EmItem *item);

/* Arguments of one event beyond this many bytes are left out. */
#define EM_PERFETTO_ARGUMENTS_MAX (1 << 20)

/* Appends a debug annotation to the trace's `text`, as a key and a value for each leaf, each ended by a NUL.
 */
void em_perfetto_flatten_annotation(EmPerfetto *trace, const EmSequence *sequence, EmCursor annotation);
