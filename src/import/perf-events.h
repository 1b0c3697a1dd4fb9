/* The events of a perf recording, and the layout that each gives to its records. See perf_event_open(2). */
#pragma once

#include "base/cursor.h"
#include "base/id-map.h"
#include "base/strings.h"

/* What is made of an event's samples. A file does not say what it was recorded for, so it gets both of the
 * first two. */
typedef enum {
  EM_SAMPLES_AS_PROFILE = 1 << 0,
  EM_SAMPLES_AS_TRACE = 1 << 1,
  EM_SAMPLES_AS_OFF_CPU = 1 << 2
} EmSampleUses;

/* Where a sample has the words that start it; negative for those that it lacks. */
typedef struct {
  gint8 id, ip, thread, time, cpu, period;
  guint8 count;
} EmSampleHead;

typedef struct {
  EmSampleUses uses;
  EmSampleHead head;
  guint32 type;
  guint64 config, sample_type, read_format;
  guint64 period; /* What a sample weighs if it does not say. */
  /* A bit for each that its samples hold, as the recorded architecture numbers them. */
  guint64 user_registers;
  guint64 branch_type;
  guint32 depth_limit; /* Of the kernel's call chains. */
  gboolean has_id_trailer, has_switch_records;
  gint32 clock; /* A clockid_t, or -1 for perf's own. */
  EmStringId name;
} EmPerfEvent;

/* A file that holds a perf recording among other things. */
typedef struct EmPerfContainer {
  /* Gives its own time for one of `clock`, which is as in EmPerfEvent. */
  gint64 (*convert_time)(struct EmPerfContainer *container, gint32 clock, gint64 ts);
  gboolean has_scheduling; /* So that of the perf recording is not wanted. */
} EmPerfContainer;

/* A zeroed struct with `list` set is empty. */
typedef struct {
  GArray *list; /* EmPerfEvent */
  EmIdMap by_id;
  EmPerfContainer *container;  /* Or NULL. */
  gboolean has_stack_ids;      /* Samples may end with one of hiperf's, in place of a call chain. */
  gboolean has_call_addresses; /* Call chains point into calls, not behind them, as simpleperf's do. */
} EmPerfEvents;

/* Absent numbers are -1. */
typedef struct {
  EmPerfEvent *event;
  guint64 ip;
  gboolean has_ip;
  gint64 pid, tid, ts, cpu;
  guint64 period;
  EmCursor chain, raw;
  EmCursor registers, stack; /* The user's; empty without them. */
  gboolean is_32_bit;
  guint64 stack_id; /* 0 without one. */
} EmPerfSample;

/* `ids` is an array of the 64-bit ids that its records carry. */
void em_perf_events_add(EmPerfEvents *events, EmCursor attributes, EmCursor ids);
EmPerfEvent *em_perf_events_find(const EmPerfEvents *events, guint64 id);
/* The usual name of a generic event, or one made of its numbers. To be freed. */
char *em_perf_event_make_name(const EmPerfEvent *event);

/* The recording's time for one that a record gives. */
static inline gint64 em_perf_convert_time(const EmPerfEvents *events, gint64 ts) {
  return events->container && events->list->len && ts > 0
             ? events->container->convert_time(events->container,
                                               g_array_index(events->list, EmPerfEvent, 0).clock, ts)
             : ts;
}

/* `body` is a record without its header. */
gboolean em_perf_parse_sample(const EmPerfEvents *events, EmCursor body, EmPerfSample *sample);
/* Its time alone; 0 if it has none. */
gint64 em_perf_parse_sample_time(const EmPerfEvents *events, EmCursor body);
/* The thread, time and CPU that end any other kernel record, as far as it has them. */
gboolean em_perf_parse_trailer(const EmPerfEvents *events, EmCursor body, EmPerfSample *sample);
/* The time of any other kernel record; 0 if it has none. */
gint64 em_perf_parse_time(const EmPerfEvents *events, EmCursor body);
