/* Decodes the frames of protocol-perf.h. Records are applied as soon as a round allows, so that they keep in
 * step with the sweeps, and the files behind them are asked for early. Only a sample that is to be unwound
 * holds them up, for a while, until its files are here. */
#include "agent/protocol-perf.h"
#include "base/units.h"
#include "import/agent-decoder.h"
#include "import/agent-perf-files.h"
#include "import/perf-records.h"
#include "import/snapshot/agent-snapshot.h"
#include "ingest/sched.h"
#include "ingest/threads.h"

#include <linux/perf_event.h>

#define EVENTS_MAX 64
/* How long a sample waits for its files while recording goes on. */
#define PATIENCE (30 * EM_SECOND)

typedef struct {
  EmAgentDecoder decoder;
  EmIngest *ingest;
  EmPerfRecords *records;
  EmNodeFiles *files;
  EmAgentSnapshot *snapshot; /* It shares the mappings and the files. */
  gint64 time;               /* Of the latest round. */
  gboolean has_ended, has_applied_all;
} Decoder;

static gboolean read_setup(Decoder *decoder, EmCursor *payload) {
  const guint64 size = em_cursor_varint(payload), frequency = em_cursor_varint(payload);
  const guint64 long_size = em_cursor_varint(payload);
  if (payload->failed || size > G_MAXUINT32 || frequency > G_MAXINT32 || (long_size != 4 && long_size != 8))
    return FALSE;
  em_catalog_set_int(decoder->ingest->catalog, EM_KEY_BUFFER_SIZE, (gint64)size);
  if (frequency)
    em_catalog_set_int(decoder->ingest->catalog, EM_KEY_FREQUENCY, (gint64)frequency);
  return TRUE;
}

static gboolean read_event(Decoder *decoder, EmCursor *payload) {
  EmPerfRecords *records = decoder->records;
  GArray *events = records->events.list;
  const guint64 use = em_cursor_varint(payload);
  EmSpan name = em_cursor_string(payload);
  const EmSpan format = em_cursor_string(payload);
  if (em_cursor_left(payload) < PERF_ATTR_SIZE_VER3 || events->len == EVENTS_MAX)
    return FALSE;
  em_perf_events_add(&records->events, *payload, em_cursor(NULL, 0));
  EmPerfEvent *event = &g_array_index(events, EmPerfEvent, events->len - 1);
  event->name = em_ingest_text(decoder->ingest, name);
  event->uses = use == EM_PERF_USE_PROFILE   ? EM_SAMPLES_AS_PROFILE
                : use == EM_PERF_USE_OFF_CPU ? EM_SAMPLES_AS_OFF_CPU
                                             : EM_SAMPLES_AS_TRACE;
  if (use == EM_PERF_USE_PROFILE)
    em_catalog_set(decoder->ingest->catalog, EM_KEY_SAMPLED_EVENT, name);
  if (use == EM_PERF_USE_OFF_CPU && !records->off_cpu)
    records->off_cpu = em_off_cpu_new(decoder->ingest);
  g_autofree char *subsystem = em_span_dup(em_span_take_until(&name, ':'));
  if (subsystem && !em_span_is_empty(format))
    em_tracepoints_add_layout(records->tracepoints, subsystem, format);
  return TRUE;
}

static gboolean read_ids(EmPerfEvents *events, EmCursor *payload) {
  const guint64 number = em_cursor_varint(payload);
  if (number >= events->list->len)
    return FALSE;
  while (em_cursor_left(payload))
    em_id_map_set(&events->by_id, em_cursor_varint(payload), number + 1);
  return !payload->failed;
}

static gboolean read_records(Decoder *decoder, EmCursor *payload) {
  while (em_cursor_left(payload)) {
    EmCursor header = *payload;
    const guint16 size = em_cursor_u64(&header) >> 48;
    const EmCursor record = em_cursor_take(payload, size);
    if (size < EM_PERF_HEADER_SIZE || record.failed)
      return FALSE;
    em_perf_records_push(decoder->records, record);
  }
  return TRUE;
}

/* Applies what can be applied, and asks for the next file. */
static void go_on(Decoder *decoder) {
  EmPerfRecords *records = decoder->records;
  EmModuleId awaited = 0;
  do {
    awaited = em_perf_records_apply_until(records, decoder->has_ended ? G_MAXINT64 : decoder->time,
                                          decoder->time - PATIENCE);
    if (decoder->has_ended && !awaited)
      awaited = em_agent_snapshot_apply(decoder->snapshot);
    if (decoder->has_ended && !awaited && !decoder->has_applied_all && records->off_cpu)
      em_off_cpu_finish(records->off_cpu, decoder->time);
    decoder->has_applied_all = decoder->has_ended && !awaited;
    em_node_files_update(decoder->files, decoder->time, awaited, decoder->has_applied_all);
  } while (awaited && !em_perf_tables_is_awaited(records->tables, awaited));
  em_warn(&decoder->ingest->warnings, EM_WARN_LOST_EVENTS, records->lost);
  em_warn(&decoder->ingest->warnings, EM_WARN_LOST_EVENTS, records->lost_samples);
  records->lost = records->lost_samples = 0;
}

static gboolean read_file_state(Decoder *decoder, guint64 state) {
  if (!em_node_files_take_state(decoder->files, state))
    return FALSE;
  go_on(decoder);
  return TRUE;
}

static gboolean read_round(Decoder *decoder, EmCursor *payload) {
  const gint64 time = (gint64)em_cursor_varint(payload);
  const gboolean is_last = em_cursor_varint(payload) != 0;
  if (payload->failed || !em_time_is_valid(time))
    return FALSE;
  decoder->time = MAX(decoder->time, time);
  decoder->has_ended = is_last;
  go_on(decoder);
  return TRUE;
}

static gboolean read_frequency(EmIngest *ingest, EmCursor *payload) {
  const gint64 ts = (gint64)em_cursor_varint(payload);
  const guint64 cpu = em_cursor_varint(payload), frequency = em_cursor_varint(payload);
  if (payload->failed || !em_time_is_valid(ts) || cpu >= EM_MAX_CPUS)
    return FALSE;
  em_ingest_note_time(ingest, ts);
  em_ingest_counter(ingest, em_ingest_text(ingest, em_span(EM_COUNTER_FREQUENCY)), (gint32)cpu, 0,
                    (EmCounterRow){ts, (double)frequency});
  return TRUE;
}

static gboolean read_frame(EmAgentDecoder *base, guint32 type, EmCursor *payload) {
  Decoder *decoder = (Decoder *)base;
  switch (type) {
  case EM_PERF_SETUP:
    return read_setup(decoder, payload);
  case EM_PERF_EVENT:
    return read_event(decoder, payload);
  case EM_PERF_IDS:
    return read_ids(&decoder->records->events, payload);
  case EM_PERF_RECORDS:
    return !decoder->has_ended && read_records(decoder, payload);
  case EM_PERF_ROUND:
    return !decoder->has_ended && read_round(decoder, payload);
  case EM_PERF_FREQUENCY:
    return read_frequency(decoder->ingest, payload);
  case EM_PERF_FILE_DATA:
    return em_node_files_take_data(decoder->files, *payload);
  case EM_PERF_FILE_STATE:
    return read_file_state(decoder, em_cursor_varint(payload));
  default:
    return decoder->has_ended || em_agent_snapshot_read(decoder->snapshot, type, payload);
  }
}

static gboolean flush(EmAgentDecoder *base, gboolean is_last, GError **error) {
  Decoder *decoder = (Decoder *)base;
  if (is_last) {
    decoder->has_ended = TRUE;
    em_node_files_finish(decoder->files);
    go_on(decoder);
  }
  return em_sorter_check(decoder->records->sorter, error);
}

static void free_decoder(EmAgentDecoder *base) {
  Decoder *decoder = (Decoder *)base;
  em_agent_snapshot_free(decoder->snapshot);
  em_node_files_free(decoder->files);
  em_perf_records_free(decoder->records);
  g_free(decoder);
}

EmAgentDecoder *em_agent_perf_new(EmIngest *ingest, const EmAgentStreamSetup *setup) {
  Decoder *decoder = g_new(Decoder, 1);
  *decoder = (Decoder){{read_frame, flush, free_decoder}, ingest, em_perf_records_new(ingest, 0)};
  decoder->files = em_node_files_new(ingest, decoder->records->maps, decoder->records->tables, setup);
  decoder->snapshot = em_agent_snapshot_new(decoder->records);
  ingest->event_threads = em_threads_new_peer(ingest->threads);
  return &decoder->decoder;
}
