/* The perf.data container, in file and pipe mode, with or without zstd. */
#include "import/perf-data.h"

#include "base/error.h"
#include "import/perf-features.h"
#include "import/perf-simpleperf.h"

#include <linux/perf_event.h>
#include <zstd.h>

#define SIGNATURE "PERFILE2"
#define SWAPPED_SIGNATURE "2ELIFREP"
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define SECTION_SIZE 16
#define FEATURE_BITS 256

/* The records that perf adds to the kernel's. */
enum {
  RECORD_ATTRIBUTES = 64,
  RECORD_TRACING_DATA = 66,
  RECORD_BUILD_ID = 67,
  RECORD_FINISHED_ROUND = 68,
  RECORD_AUXTRACE = 71,
  RECORD_EVENT_UPDATE = 78,
  RECORD_FEATURE = 80,
  RECORD_COMPRESSED = 81,
  RECORD_COMPRESSED_ALIGNED = 83,
};

enum { UPDATE_NAME = 2 };

typedef struct {
  EmInput *input;
  EmPerfRecords *records;
  ZSTD_DStream *zstd;
  GByteArray *unpacked; /* Compressed records make one stream, in which a record may span two of them. */
  GByteArray *pieces;   /* Of a long record of simpleperf's. */
  gboolean has_begun;   /* A sample or a switch has come, so a pipe has described its events. */
} Decoder;

static int probe(EmSpan head) {
  return em_span_has_prefix(head, SIGNATURE) || em_span_has_prefix(head, SWAPPED_SIGNATURE) ? EM_PROBE_CERTAIN
                                                                                            : 0;
}

static EmCursor cursor_of(GBytes *bytes) {
  return bytes ? em_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : em_cursor(NULL, 0);
}

static EmCursor peek(EmInput *input, gsize size) {
  const EmSpan bytes = em_input_peek(input, size);
  EmCursor all = em_cursor(bytes.start, em_span_length(bytes));
  return em_cursor_take(&all, size);
}

static guint32 size_of(EmCursor record) {
  const guint32 type = em_cursor_u32(&record), misc = em_cursor_u16(&record);
  return (em_simpleperf_owns_record(type) ? misc << 16 : 0) | em_cursor_u16(&record);
}

/* Any record that lies within its own size and is not compressed. */
static void read_record(Decoder *decoder, EmCursor record) {
  EmPerfRecords *records = decoder->records;
  EmCursor body = record;
  const guint32 type = em_cursor_u64(&body);
  if (!decoder->has_begun &&
      (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)) {
    decoder->has_begun = TRUE;
    em_perf_records_settle(records);
    em_perf_detect_off_cpu(records);
  }
  if (type >= RECORD_ATTRIBUTES && type != RECORD_FINISHED_ROUND)
    em_perf_records_settle(records);
  if (type < RECORD_ATTRIBUTES) {
    em_perf_records_push(records, record);
  } else if (type == RECORD_FINISHED_ROUND) {
    em_perf_records_end_round(records);
  } else if (type == RECORD_ATTRIBUTES) {
    EmCursor sizes = body;
    const EmCursor attributes = em_cursor_take(&body, em_cursor_u64(&sizes) >> 32);
    em_perf_events_add(&records->events, attributes, body);
  } else if (type == RECORD_BUILD_ID) {
    em_perf_read_feature(records, EM_FEATURE_BUILD_IDS, record);
  } else if (type == RECORD_FEATURE) {
    const guint64 feature = em_cursor_u64(&body);
    em_perf_read_feature(records, feature, body);
  } else if (em_simpleperf_owns_record(type)) {
    if (!em_simpleperf_read_record(records, decoder->pieces, record))
      em_warn(&records->ingest->warnings, EM_WARN_BAD_RECORD, 1);
  } else if (type == RECORD_EVENT_UPDATE && em_cursor_u64(&body) == UPDATE_NAME) {
    EmPerfEvent *event = em_perf_events_find(&records->events, em_cursor_u64(&body));
    if (event && !event->name)
      event->name = em_ingest_text(records->ingest, em_cursor_string(&body));
  }
}

static gboolean read_compressed(Decoder *decoder, EmCursor packed) {
  GByteArray *unpacked = decoder->unpacked;
  ZSTD_inBuffer in = {packed.at, em_cursor_left(&packed), 0};
  for (gboolean is_full = TRUE; in.pos < in.size || is_full;) {
    const gsize kept = unpacked->len;
    g_byte_array_set_size(unpacked, kept + ZSTD_DStreamOutSize());
    ZSTD_outBuffer out = {unpacked->data, unpacked->len, kept};
    if (ZSTD_isError(ZSTD_decompressStream(decoder->zstd, &out, &in)) ||
        !em_input_note_unpacked(decoder->input, out.pos - kept))
      return FALSE;
    is_full = out.pos == out.size;
    EmCursor rest = em_cursor(out.dst, out.pos);
    while (em_cursor_left(&rest) >= EM_PERF_HEADER_SIZE && size_of(rest) <= em_cursor_left(&rest)) {
      if (size_of(rest) < EM_PERF_HEADER_SIZE)
        return FALSE;
      read_record(decoder, em_cursor_take(&rest, size_of(rest)));
    }
    if (em_cursor_left(&rest) > EM_INPUT_ITEM_MAX)
      return FALSE;
    memmove(unpacked->data, rest.at, em_cursor_left(&rest));
    g_byte_array_set_size(unpacked, em_cursor_left(&rest));
  }
  return TRUE;
}

/* FALSE if the next record is cut or damaged. */
static gboolean read_next(Decoder *decoder) {
  EmInput *input = decoder->input;
  const guint32 size = size_of(peek(input, EM_PERF_HEADER_SIZE));
  if (size > EM_INPUT_ITEM_MAX)
    return FALSE;
  const EmCursor record = peek(input, size);
  if (size < EM_PERF_HEADER_SIZE || record.failed)
    return FALSE;
  em_input_skip(input, size);

  EmCursor body = record;
  switch ((guint32)em_cursor_u64(&body)) {
  case RECORD_COMPRESSED:
    return read_compressed(decoder, body);
  case RECORD_COMPRESSED_ALIGNED:
    return read_compressed(decoder, em_cursor_take(&body, em_cursor_u64(&body)));
  case RECORD_AUXTRACE: /* This and the next are followed by data that their size does not count. */
    em_perf_records_settle(decoder->records);
    em_warn_about(&decoder->records->ingest->warnings, EM_WARN_IGNORED_EVENT, 1,
                  em_span("PERF_RECORD_AUXTRACE"));
    return em_input_skip(input, em_cursor_u64(&body));
  case RECORD_TRACING_DATA: {
    const guint32 length = em_cursor_u32(&body);
    em_perf_records_settle(decoder->records);
    if (length <= em_cursor_left(&body)) { /* simpleperf's size does count it. */
      em_perf_read_feature(decoder->records, EM_FEATURE_TRACING_DATA, body);
      return TRUE;
    }
    em_perf_read_feature(decoder->records, EM_FEATURE_TRACING_DATA, peek(input, length));
    return em_input_skip(input, length);
  }
  default:
    read_record(decoder, record);
    return TRUE;
  }
}

static GBytes *read_section(EmInput *input, EmCursor *place) {
  const guint64 offset = em_cursor_u64(place), size = em_cursor_u64(place);
  return place->failed ? NULL : em_input_read_at(input, offset, size);
}

static gboolean read_attributes(Decoder *decoder, EmCursor *header) {
  const guint64 entry_size = em_cursor_u64(header);
  g_autoptr(GBytes) section = read_section(decoder->input, header);
  for (EmCursor entries = cursor_of(section);
       entry_size > SECTION_SIZE && em_cursor_left(&entries) >= entry_size;) {
    const EmCursor attributes = em_cursor_take(&entries, entry_size - SECTION_SIZE);
    g_autoptr(GBytes) ids = read_section(decoder->input, &entries);
    em_perf_events_add(&decoder->records->events, attributes, cursor_of(ids));
  }
  return decoder->records->events.list->len > 0;
}

/* After the data comes a section for each bit that is set. */
static void read_features(Decoder *decoder, const guint8 *bits, guint64 table) {
  for (guint feature = 0; feature < FEATURE_BITS; feature++) {
    if (!(bits[feature / 8] >> feature % 8 & 1))
      continue;
    g_autoptr(GBytes) entry = em_input_read_at(decoder->input, table, SECTION_SIZE);
    EmCursor place = cursor_of(entry);
    g_autoptr(GBytes) section = read_section(decoder->input, &place);
    if (section)
      em_perf_read_feature(decoder->records, feature, cursor_of(section));
    else
      decoder->input->is_cut = TRUE;
    table += SECTION_SIZE;
  }
}

/* Reads all but the records, moves to the first of them, and says where they end. */
static gboolean read_file_header(Decoder *decoder, guint64 *end, GError **error) {
  EmInput *input = decoder->input;
  if (!em_input_make_seekable(input))
    return FALSE;
  g_autoptr(GBytes) bytes = em_input_read_at(input, 0, FILE_HEADER_SIZE);
  EmCursor header = cursor_of(bytes);
  em_cursor_take(&header, PIPE_HEADER_SIZE);
  if (!read_attributes(decoder, &header))
    return em_fail(error, EM_ERROR_INPUT, _("it is cut off or damaged before any data"));
  const guint64 start = em_cursor_u64(&header), size = em_cursor_u64(&header);
  em_cursor_take(&header, SECTION_SIZE);
  if (header.at[EM_FEATURE_DIRECTORY / 8] >> EM_FEATURE_DIRECTORY % 8 & 1)
    return em_fail(
        error, EM_ERROR_INPUT,
        _("it is one part of a “perf record --threads” folder; open the output of “perf script” instead"));
  /* perf writes the size and the features last, so a killed one leaves neither. */
  if (size)
    read_features(decoder, header.at, start + size);
  input->is_cut |= !em_input_skip(input, start) || size == 0;
  *end = size ? start + size : G_MAXUINT64;
  return TRUE;
}

gboolean em_perf_data_decode_part(EmInput *input, EmIngest *ingest, EmPerfContainer *container,
                                  GError **error) {
  if (em_span_has_prefix(input->waiting, SWAPPED_SIGNATURE))
    return em_fail(error, EM_ERROR_INPUT,
                   _("it is from a big-endian machine; open the output of “perf script” instead"));
  g_autoptr(EmPerfRecords) records = em_perf_records_new(ingest, input->modified);
  records->events.container = container;
  g_autoptr(GByteArray) unpacked = g_byte_array_new(), pieces = g_byte_array_new();
  Decoder decoder = {input, records, NULL, unpacked, pieces};
  EmCursor start = peek(input, PIPE_HEADER_SIZE);
  guint64 end = G_MAXUINT64;
  em_cursor_u64(&start);
  if (em_cursor_u64(&start) == PIPE_HEADER_SIZE)
    em_input_skip(input, PIPE_HEADER_SIZE);
  else if (!read_file_header(&decoder, &end, error))
    return FALSE;

  if (!container) /* Its clocks are not for two threads. */
    em_perf_records_use_thread(records);
  decoder.zstd = ZSTD_createDStream();
  gboolean is_whole = TRUE;
  while (is_whole && (guint64)em_input_position(input) < end && !em_span_is_empty(em_input_peek(input, 1)))
    is_whole = read_next(&decoder);
  ZSTD_freeDStream(decoder.zstd);
  input->is_cut |=
      !is_whole || unpacked->len > 0 || (end != G_MAXUINT64 && (guint64)em_input_position(input) < end);
  return !input->error && em_perf_records_finish(records, error);
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  return em_perf_data_decode_part(input, ingest, NULL, error);
}

const EmFormat em_format_perf_data = {"perf-data", probe, decode};
