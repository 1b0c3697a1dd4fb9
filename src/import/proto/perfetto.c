/* A trace is a run of packets, each a field numbered 1, some of which hold more packets in compressed form.
 */
#include "import/proto/perfetto.h"

#include "import/proto/counters.h"

#include <gio/gio.h>
#include <zstd.h>

#define PACKET_TAG 0x0a
#define PROBED_PACKETS 8
#define UNPACK_STEP (256 << 10)

enum {
  PACKET_TIME = 8,
  PACKET_SEQUENCE = 10,
  PACKET_INTERNED = 12,
  PACKET_FLAGS = 13,
  PACKET_CLEARED = 41,
  PACKET_AFTER_LOSS = 42,
  PACKET_DEFLATED = 50,
  PACKET_CLOCK = 58,
  PACKET_DEFAULTS = 59,
  PACKET_MACHINE = 98,
  PACKET_ZSTD = 133,
};

enum { FLAG_CLEARED = 1, FLAG_NEEDS_STATE = 2 };

typedef struct {
  guint32 number;
  void (*read)(EmPerfetto *trace, const EmPacket *packet);
  EmItemKind kind; /* Without `read`, the data is queued as it is. */
} Reader;

/* Beside its metadata, old Chrome put whole traces of other formats here. */
static void read_chrome_bundle(EmPerfetto *trace, const EmPacket *packet) {
  enum { METADATA = 2, STRINGS };
  EmCursor rest = packet->data;
  for (EmProtoField entry; em_proto_next(&rest, &entry);)
    if (entry.number != METADATA && entry.number != STRINGS)
      em_warn_of_number(trace->ingest, "chrome_events", entry.number);
}

static const Reader readers[] = {
    {11, em_perfetto_read_track_event},
    {1, em_perfetto_read_ftrace},
    {66, em_perfetto_read_sample},
    {2, em_perfetto_read_process_tree},
    {5, read_chrome_bundle},
    {6, em_sequence_read_clocks},
    {7, NULL, EM_ITEM_SYSTEM_STATS},
    {9, NULL, EM_ITEM_PROCESS_STATS},
    {34, em_perfetto_read_ftrace_stats},
    {43, em_perfetto_read_process_descriptor},
    {44, em_perfetto_read_thread_descriptor},
    {45, em_perfetto_read_system_info},
    {52, em_perfetto_read_gpu_counters},
    {60, em_perfetto_read_track_descriptor},
    {61, em_perfetto_read_symbols},
    {71, NULL, EM_ITEM_GPU_MEMORY},
};

static const Reader *find_reader(guint32 number) {
  for (guint i = 0; i < G_N_ELEMENTS(readers); i++)
    if (readers[i].number == number)
      return &readers[i];
  return NULL;
}

/* What describes the tracing session, and holds no events. */
static gboolean is_bookkeeping(guint32 number) {
  static const guint8 numbers[] = {33, 35, 36, 47, 48, 51, 67, 69, 72, 78, 89, 124, 126, 128};
  return number <= G_MAXUINT8 && memchr(numbers, (int)number, sizeof numbers);
}

static void warn_of_packet(EmPerfetto *trace, guint32 number) {
  static const char *const names[] = {[37] = "heap profile",
                                      [38] = "battery",
                                      [39] = "Android log",
                                      [40] = "power rails",
                                      [53] = "GPU render stage",
                                      [54] = "Chrome profile",
                                      [56] = "Java heap graph",
                                      [76] = "frame timeline",
                                      [117] = "generic kernel task state",
                                      [PACKET_MACHINE] = "other machine"};
  if (number < G_N_ELEMENTS(names) && names[number])
    em_warn_about(&trace->ingest->warnings, EM_WARN_IGNORED_EVENT, 1, em_span(names[number]));
  else if (!is_bookkeeping(number))
    em_warn_of_number(trace->ingest, "packet", number);
}

static gboolean is_compressed(const EmProtoField *field) {
  return field->number == PACKET_DEFLATED || field->number == PACKET_ZSTD;
}

/* The format has no signature. Its first packets must be well formed, one must hold something known, and they
 * must not be text, which can pass for a message. Only a compressed packet is so long that none is whole. */
static int probe(EmSpan head) {
  EmCursor rest = em_cursor(head.start, em_span_length(head));
  gboolean is_known = FALSE, is_binary = FALSE;
  for (int count = 0; count < PROBED_PACKETS && em_cursor_left(&rest); count++) {
    if (em_cursor_varint(&rest) != PACKET_TAG)
      return 0;
    const guint64 size = em_cursor_varint(&rest);
    const gboolean is_cut = rest.failed || size > em_cursor_left(&rest);
    EmCursor packet = em_cursor_take(&rest, MIN(size, em_cursor_left(&rest))), start = packet;
    for (const guint8 *byte = packet.at; byte < packet.end && !is_binary; byte++)
      is_binary = *byte < '\t';
    for (EmProtoField field; em_proto_next(&packet, &field); start = packet)
      is_known |= field.bytes.at
                      ? !is_cut && (find_reader(field.number) || is_compressed(&field))
                      : (field.number == PACKET_SEQUENCE || field.number == PACKET_TIME) && !is_cut;
    if (packet.failed && !is_cut)
      return 0;
    is_known |= is_cut && is_compressed(&(EmProtoField){.number = em_cursor_varint(&start) >> 3});
  }
  return is_known && is_binary ? EM_PROBE_CERTAIN - 1 : 0;
}

typedef struct {
  EmProtoField data, time;
  EmCursor interned, defaults;
  guint32 sequence, flags, clock;
  gboolean is_after_loss, is_foreign;
} Envelope;

static gboolean open_envelope(EmCursor message, Envelope *envelope) {
  *envelope = (Envelope){0};
  for (EmProtoField field; em_proto_next(&message, &field);) {
    if (field.number == PACKET_TIME)
      envelope->time = field;
    else if (field.number == PACKET_SEQUENCE)
      envelope->sequence = field.value;
    else if (field.number == PACKET_INTERNED)
      envelope->interned = field.bytes;
    else if (field.number == PACKET_FLAGS)
      envelope->flags |= field.value;
    else if (field.number == PACKET_CLEARED)
      envelope->flags |= field.value ? FLAG_CLEARED : 0;
    else if (field.number == PACKET_AFTER_LOSS)
      envelope->is_after_loss = field.value != 0;
    else if (field.number == PACKET_CLOCK)
      envelope->clock = field.value;
    else if (field.number == PACKET_DEFAULTS)
      envelope->defaults = field.bytes;
    else if (field.number == PACKET_MACHINE)
      envelope->is_foreign = field.value != 0;
    else if (field.bytes.at)
      envelope->data = field;
  }
  return !message.failed;
}

static void read_packet(EmPerfetto *trace, const Envelope *envelope) {
  EmSequence *sequence = em_sequence_get(trace, envelope->sequence);
  if (envelope->flags & FLAG_CLEARED)
    em_sequence_clear(sequence);
  else if (envelope->is_after_loss)
    sequence->is_whole = FALSE;
  if (envelope->flags & FLAG_NEEDS_STATE && !sequence->is_whole) {
    em_warn(&trace->ingest->warnings, EM_WARN_LOST_EVENTS, 1);
    return;
  }
  if (envelope->defaults.at)
    em_sequence_read_defaults(trace, sequence, envelope->defaults);
  if (envelope->interned.at)
    em_sequence_read_interned(trace, sequence, envelope->interned);

  const Reader *reader = find_reader(envelope->data.number);
  const guint32 clock = envelope->clock ? envelope->clock : sequence->clock;
  EmPacket packet = {sequence, {EM_CLOCK_NONE}, envelope->data.bytes};
  if (envelope->time.number && !(reader && reader->read == em_sequence_read_clocks) &&
      !em_sequence_take_time(sequence, clock ? clock : em_queue_clock(trace->queue), envelope->time.value,
                             &packet.stamp))
    em_queue_warn_of_clock(trace->queue);
  else if (reader && reader->read)
    reader->read(trace, &packet);
  else if (reader)
    em_queue_push(trace->queue, reader->kind, packet.stamp, NULL, 0, packet.data);
  else if (envelope->data.number)
    warn_of_packet(trace, envelope->data.number);
}

/* Returns the field that holds compressed packets, if that is what the packet has. */
static EmProtoField take_packet(EmPerfetto *trace, EmCursor message) {
  Envelope envelope;
  if (!open_envelope(message, &envelope))
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  else if (is_compressed(&envelope.data))
    return envelope.data;
  else if (envelope.is_foreign)
    warn_of_packet(trace, PACKET_MACHINE);
  else
    read_packet(trace, &envelope);
  return (EmProtoField){0};
}

typedef struct {
  GConverter *zlib;
  ZSTD_DStream *zstd;
  GByteArray *bytes;
} Unpacker;

/* FALSE if the data is damaged, or too much. */
static gboolean unpack(Unpacker *unpacker, const EmProtoField *field) {
  ZSTD_inBuffer in = {field->bytes.at, em_cursor_left(&field->bytes), 0};
  GByteArray *bytes = g_byte_array_set_size(unpacker->bytes, 0);
  g_converter_reset(unpacker->zlib);
  ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
  while (bytes->len < EM_INPUT_ITEM_MAX) {
    const gsize kept = bytes->len;
    ZSTD_outBuffer out = {g_byte_array_set_size(bytes, kept + UNPACK_STEP)->data + kept, UNPACK_STEP, 0};
    gsize taken = 0;
    const gboolean is_done =
        field->number == PACKET_ZSTD
            ? ZSTD_decompressStream(unpacker->zstd, &out, &in) == 0
            : g_converter_convert(unpacker->zlib, field->bytes.at + in.pos, in.size - in.pos, out.dst,
                                  out.size, G_CONVERTER_NO_FLAGS, &taken, &out.pos,
                                  NULL) == G_CONVERTER_FINISHED;
    in.pos += taken;
    g_byte_array_set_size(bytes, kept + out.pos);
    if (is_done || !out.pos)
      return is_done;
  }
  return FALSE;
}

static void read_compressed(EmPerfetto *trace, Unpacker *unpacker, const EmProtoField *field) {
  gboolean is_whole = unpack(unpacker, field);
  EmCursor packets = em_cursor(unpacker->bytes->data, unpacker->bytes->len);
  for (EmProtoField packet; em_proto_find(&packets, 1, &packet);)
    is_whole &= !take_packet(trace, packet.bytes).number;
  em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, !is_whole || packets.failed);
}

static void read_packets(EmPerfetto *trace, EmInput *input) {
  g_autoptr(GConverter) zlib = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB));
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  Unpacker unpacker = {zlib, ZSTD_createDStream(), bytes};
  for (EmSpan next; !em_span_is_empty(next = em_input_peek(input, 1 + EM_VARINT_MAX));) {
    EmCursor head = em_cursor(next.start, em_span_length(next));
    const guint64 tag = em_cursor_varint(&head), size = em_cursor_varint(&head);
    if (head.failed || tag != PACKET_TAG || size > EM_INPUT_ITEM_MAX ||
        !em_input_skip(input, (const char *)head.at - next.start) ||
        em_span_length(next = em_input_peek(input, size)) < size) {
      input->is_cut = TRUE;
      break;
    }
    const EmProtoField compressed = take_packet(trace, em_cursor(next.start, size));
    if (compressed.number)
      read_compressed(trace, &unpacker, &compressed);
    em_input_skip(input, size);
    if (compressed.number && !em_input_note_unpacked(input, bytes->len))
      break;
  }
  ZSTD_freeDStream(unpacker.zstd);
}

static void apply(EmPerfetto *trace, EmItem *item) {
  if (item->kind == EM_ITEM_FTRACE)
    em_ftrace_events_apply(trace->ftrace, item);
  else if (item->kind == EM_ITEM_TRACK_EVENT)
    em_perfetto_apply_track_event(trace, item);
  else if (item->kind == EM_ITEM_TRACK_DESCRIPTOR)
    em_perfetto_apply_descriptor(trace, item);
  else if (item->kind == EM_ITEM_SAMPLE)
    em_perfetto_apply_sample(trace, item);
  else if (item->kind == EM_ITEM_GPU_COUNTER)
    em_perfetto_apply_gpu_counter(trace, item);
  else
    em_perfetto_apply_system(trace, item);
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autoptr(EmQueue) queue = em_queue_new(ingest, input);
  g_autoptr(EmFtraceEvents) ftrace = em_ftrace_events_new(ingest, queue, EM_DIALECT_PERFETTO);
  g_autoptr(GHashTable) sequences = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)em_sequence_free);
  g_autoptr(GArray) mappings = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmPerfettoMapping)), 1),
                    ids = g_array_new(FALSE, FALSE, sizeof(guint32));
  g_autoptr(GArray) gpu_times = g_array_new(FALSE, TRUE, sizeof(EmStamp));
  g_autoptr(GString) text = g_string_new(NULL), path = g_string_new(NULL);
  EmPerfetto trace = {ingest,
                      queue,
                      ftrace,
                      sequences,
                      mappings,
                      {0},
                      ids,
                      text,
                      path,
                      em_perfetto_tracks_new(),
                      em_perfetto_system_new(ingest),
                      {gpu_times}};
  read_packets(&trace, input);
  for (EmItem item; em_queue_pop(queue, &item);)
    apply(&trace, &item);
  em_perfetto_system_finish(&trace);
  em_perfetto_system_free(trace.system);
  em_perfetto_tracks_free(trace.tracks);
  em_id_map_clear(&trace.modules);
  em_id_map_clear(&trace.gpu.time_indexes);
  em_id_map_clear(&trace.gpu.names);
  return em_queue_finish(queue, error);
}

const EmFormat em_format_perfetto = {"perfetto", probe, decode};
