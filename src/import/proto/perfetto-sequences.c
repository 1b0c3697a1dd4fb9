/* The state that packets of one writer build on: interned data, defaults and clocks. */
#include "import/proto/perfetto.h"

#include "base/units.h"
#include "ingest/symbolise.h"
#include "symbols/symbol-table.h"

#define FIRST_OWN_CLOCK 64
#define LAST_OWN_CLOCK 127
#define MAX_SNAPSHOT_CLOCKS 32

EmSequence *em_sequence_get(EmPerfetto *trace, guint32 id) {
  EmSequence *sequence = g_hash_table_lookup(trace->sequences, GUINT_TO_POINTER(id));
  if (!sequence) {
    sequence = g_new(EmSequence, 1);
    *sequence = (EmSequence){.clocks = g_array_new(FALSE, FALSE, sizeof(EmSequenceClock)),
                             .sums = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
                             .pid = -1,
                             .tid = -1};
    g_hash_table_insert(trace->sequences, GUINT_TO_POINTER(id), sequence);
  }
  return sequence;
}

void em_sequence_clear(EmSequence *sequence) {
  for (EmInternedKind kind = 0; kind < EM_N_INTERNED_KINDS; kind++)
    em_id_map_clear(&sequence->interned[kind]);
  g_hash_table_remove_all(sequence->sums);
  g_clear_pointer(&sequence->track_defaults, g_bytes_unref);
  *sequence = (EmSequence){.clocks = sequence->clocks,
                           .sums = sequence->sums,
                           .is_whole = TRUE,
                           .pid = sequence->pid,
                           .tid = sequence->tid};
}

void em_sequence_free(EmSequence *sequence) {
  em_sequence_clear(sequence);
  g_array_unref(sequence->clocks);
  g_hash_table_unref(sequence->sums);
  g_free(sequence);
}

EmSpan em_sequence_text(const EmPerfetto *trace, const EmSequence *sequence, EmInternedKind kind,
                        guint64 id) {
  const char *text = em_catalog_text(trace->ingest->catalog, em_id_map_get(&sequence->interned[kind], id));
  return em_span(text ? text : "");
}

void em_sequence_read_defaults(EmPerfetto *trace, EmSequence *sequence, EmCursor defaults) {
  enum { TRACK_EVENTS = 11, SAMPLES, CLOCK = 58, TRACK = 11 };
  const EmCursor events = em_proto_get(defaults, TRACK_EVENTS).bytes,
                 samples = em_proto_get(defaults, SAMPLES).bytes;
  sequence->clock = em_proto_get(defaults, CLOCK).value;
  sequence->track = em_proto_get(events, TRACK).value;
  g_clear_pointer(&sequence->track_defaults, g_bytes_unref);
  sequence->track_defaults = g_bytes_new(events.at, em_cursor_left(&events));
  if (samples.at)
    em_perfetto_read_sampling(trace, sequence, samples);
}

static EmStringId intern_text(EmPerfetto *trace, EmInternedKind kind, const EmProtoField *fields) {
  enum { TEXT = 2, FUNCTION, LINE };
  const EmSpan text = em_proto_text(&fields[TEXT]);
  if (em_span_is_empty(text))
    return 0;
  if (kind == EM_INTERNED_FUNCTION)
    return em_ingest_symbol(trace->ingest, text);
  g_autofree char *made = NULL;
  if (kind == EM_INTERNED_BUILD_ID)
    made = em_build_id_to_text(fields[TEXT].bytes.at, em_span_length(text));
  else if (kind == EM_INTERNED_SOURCE)
    made = g_strdup_printf("%.*s%s%s%.*s", (int)em_span_length(text), text.start,
                           fields[LINE].value ? em_label(":%u", (guint)fields[LINE].value).text : "",
                           fields[FUNCTION].number ? " " : "", (int)em_cursor_left(&fields[FUNCTION].bytes),
                           fields[FUNCTION].bytes.at ? (const char *)fields[FUNCTION].bytes.at : "");
  return em_ingest_text(trace->ingest, made ? em_span(made) : text);
}

void em_sequence_read_interned(EmPerfetto *trace, EmSequence *sequence, EmCursor data) {
  enum { GPU_COUNTERS = 47 };
  static const guint8 numbers[] = {
      [EM_INTERNED_CATEGORY] = 1,        [EM_INTERNED_EVENT_NAME] = 2, [EM_INTERNED_ARGUMENT_NAME] = 3,
      [EM_INTERNED_ARGUMENT_VALUE] = 29, [EM_INTERNED_SOURCE] = 4,     [EM_INTERNED_LOG_MESSAGE] = 20,
      [EM_INTERNED_KERNEL_SYMBOL] = 26,  [EM_INTERNED_BUILD_ID] = 16,  [EM_INTERNED_PATH] = 17,
      [EM_INTERNED_SOURCE_PATH] = 18,    [EM_INTERNED_FUNCTION] = 5};
  EmCursor rest = data;
  for (EmProtoField entry, fields[5]; em_proto_next(&rest, &entry);) {
    const guint8 *found =
        entry.number <= G_MAXUINT8 ? memchr(numbers, (int)entry.number, sizeof numbers) : NULL;
    const EmStringId text =
        found && em_proto_read(entry.bytes, fields) ? intern_text(trace, found - numbers, fields) : 0;
    if (entry.number == GPU_COUNTERS)
      em_perfetto_intern_gpu_counters(trace, sequence, entry.bytes);
    else if (text)
      em_id_map_set(&sequence->interned[found - numbers], fields[1].value, text);
  }
  em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, rest.failed);
  em_perfetto_intern_stacks(trace, sequence, data);
}

static gboolean is_own_clock(guint32 id) {
  return id >= FIRST_OWN_CLOCK && id <= LAST_OWN_CLOCK;
}

static EmSequenceClock *find_clock(const EmSequence *sequence, guint32 id) {
  for (guint i = 0; i < sequence->clocks->len; i++)
    if (g_array_index(sequence->clocks, EmSequenceClock, i).id == id)
      return &g_array_index(sequence->clocks, EmSequenceClock, i);
  return NULL;
}

void em_sequence_read_clocks(EmPerfetto *trace, const EmPacket *packet) {
  enum { CLOCKS = 1, PRIMARY, ID = 1, VALUE, IS_INCREMENTAL, UNIT, N_FIELDS };
  EmStamp shared[MAX_SNAPSHOT_CLOCKS] = {0};
  EmSequenceClock own[MAX_SNAPSHOT_CLOCKS];
  guint shared_count = 0, own_count = 0, reference = 0;
  EmCursor rest = packet->data;
  em_queue_choose_clock(trace->queue, em_proto_get(rest, PRIMARY).value);
  for (EmProtoField entry, fields[N_FIELDS];
       shared_count + own_count < MAX_SNAPSHOT_CLOCKS && em_proto_find(&rest, CLOCKS, &entry);) {
    em_proto_read(entry.bytes, fields);
    const guint32 id = fields[ID].value;
    const guint64 unit = MAX(fields[UNIT].value, 1), value = fields[VALUE].value * unit;
    reference = id == em_queue_clock(trace->queue) && !is_own_clock(id) ? shared_count : reference;
    if (is_own_clock(id))
      own[own_count++] = (EmSequenceClock){id, fields[IS_INCREMENTAL].value != 0, unit, value, value};
    else
      shared[shared_count++] = (EmStamp){id, (gint64)value};
  }
  em_queue_relate(trace->queue, shared, shared_count);
  for (guint i = 0; i < own_count; i++) {
    EmSequenceClock *known = find_clock(packet->sequence, own[i].id);
    /* A writer that knows no other clock means the trace's. */
    own[i].other =
        shared_count ? shared[reference] : (EmStamp){em_queue_clock(trace->queue), (gint64)own[i].base};
    if (known)
      *known = own[i];
    else
      g_array_append_val(packet->sequence->clocks, own[i]);
  }
}

gboolean em_sequence_take_time(EmSequence *sequence, guint32 clock, guint64 value, EmStamp *stamp) {
  EmSequenceClock *own = is_own_clock(clock) ? find_clock(sequence, clock) : NULL;
  *stamp = (EmStamp){clock, (gint64)value};
  if (!own)
    return !is_own_clock(clock);
  own->last = value * own->unit + (own->is_incremental ? own->last : 0);
  *stamp = (EmStamp){own->other.clock, (gint64)(own->last - own->base + (guint64)own->other.ts)};
  return TRUE;
}
