/* The counters of GPUs. A value is about the time since the one before, unless its description says
 * otherwise, so that is where it is put. */
#include "import/proto/counters.h"
#include "import/proto/perfetto.h"

#define LOOKS_FORWARD (1U << 31) /* Set in the id of a counter's name. */

typedef struct {
  double value;
  EmStringId name;
} Reading;

static void read_descriptor(EmPerfetto *trace, EmIdMap *names, guint32 id, EmCursor descriptor,
                            const char *suffix) {
  enum { SPECIFICATIONS = 1, COUNTER = 1, NAME, DIRECTION = 11, N_FIELDS, FORWARD = 2 };
  for (EmProtoField entry, fields[N_FIELDS];
       em_proto_find(&descriptor, SPECIFICATIONS, &entry) && em_proto_read(entry.bytes, fields);) {
    const EmSpan text = em_proto_text(&fields[NAME]);
    g_string_append_len(g_string_truncate(trace->text, 0), text.start, (gssize)em_span_length(text));
    const EmStringId name = em_ingest_text(trace->ingest, em_span(g_string_append(trace->text, suffix)->str));
    if (name)
      em_id_map_set(names, em_pair(id, fields[COUNTER].value),
                    name | (fields[DIRECTION].value == FORWARD ? LOOKS_FORWARD : 0));
  }
}

void em_perfetto_intern_gpu_counters(EmPerfetto *trace, EmSequence *sequence, EmCursor message) {
  enum { ID = 1, DESCRIPTOR, GPU, N_FIELDS };
  EmProtoField fields[N_FIELDS];
  em_proto_read(message, fields);
  read_descriptor(trace, &sequence->interned[EM_INTERNED_GPU_COUNTER], fields[ID].value,
                  fields[DESCRIPTOR].bytes, em_gpu_label("", fields[GPU].value).text);
}

/* Returns the time of the counter's reading before, or one without a clock. */
static EmStamp exchange_time(EmPerfetto *trace, EmStringId name, EmStamp now) {
  guint32 number = em_id_map_get(&trace->gpu.time_indexes, name);
  if (!number)
    em_id_map_set(&trace->gpu.time_indexes, name,
                  number = g_array_set_size(trace->gpu.times, trace->gpu.times->len + 1)->len);
  const EmStamp before = g_array_index(trace->gpu.times, EmStamp, number - 1);
  g_array_index(trace->gpu.times, EmStamp, number - 1) = now;
  return before;
}

void em_perfetto_read_gpu_counters(EmPerfetto *trace, const EmPacket *packet) {
  enum { DESCRIPTOR = 1, COUNTERS, GPU, DESCRIPTOR_ID, N_FIELDS, COUNTER = 1, INTEGER, REAL };
  EmProtoField event[N_FIELDS];
  EmCursor rest = packet->data;
  em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, !em_proto_read(rest, event));
  read_descriptor(trace, &trace->gpu.names, 0, event[DESCRIPTOR].bytes, "");
  const EmIdMap *names =
      event[DESCRIPTOR_ID].number ? &packet->sequence->interned[EM_INTERNED_GPU_COUNTER] : &trace->gpu.names;
  const EmLabel suffix = em_gpu_label("", event[DESCRIPTOR_ID].number ? 0 : event[GPU].value);
  for (EmProtoField entry, fields[N_FIELDS];
       em_proto_find(&rest, COUNTERS, &entry) && em_proto_read(entry.bytes, fields);) {
    const guint32 id = fields[COUNTER].value,
                  found = em_id_map_get(names, em_pair(event[DESCRIPTOR_ID].value, id));
    if (found)
      g_string_assign(trace->text, em_catalog_text(trace->ingest->catalog, found & ~LOOKS_FORWARD));
    else
      g_string_assign(trace->text, em_label("gpu_counter(%u)", id).text);
    const Reading reading = {
        fields[REAL].number ? em_proto_real(fields[REAL].value) : (double)(gint64)fields[INTEGER].value,
        em_ingest_text(trace->ingest, em_span(g_string_append(trace->text, suffix.text)->str))};
    const EmStamp stamp =
        found & LOOKS_FORWARD ? packet->stamp : exchange_time(trace, reading.name, packet->stamp);
    if (stamp.clock && (fields[REAL].number || fields[INTEGER].number))
      em_queue_push(trace->queue, EM_ITEM_GPU_COUNTER, stamp, &reading, sizeof reading, em_cursor(NULL, 0));
  }
}

void em_perfetto_apply_gpu_counter(EmPerfetto *trace, EmItem *item) {
  Reading reading;
  em_item_take(item, &reading, sizeof reading);
  em_counters_add(trace->ingest, em_catalog_text(trace->ingest->catalog, reading.name), 0, item->ts,
                  reading.value);
}
