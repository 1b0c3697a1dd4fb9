#include "import/perf-simpleperf.h"

#include "base/protobuf.h"
#include "import/input.h"
#include "import/perf-features.h"

enum { FEATURE_FILES = 128, FEATURE_PROPERTIES = 129, FEATURE_FILE_MESSAGES = 132 };
enum { RECORD_PIECE = 32772, RECORD_LAST_PIECE, RECORD_EVENT_IDS, RECORD_TRACING_DATA = 32777 };
enum { FILE_KERNEL_MODULE = 1, FILE_ELF };

static gboolean has_addresses(guint64 type) {
  return type == FILE_ELF || type == FILE_KERNEL_MODULE;
}

static gboolean read_file(EmEmbedded *embedded, EmCursor data) {
  EmEmbeddedFile *file = em_embedded_add_file(embedded, em_cursor_string(&data));
  const guint32 type = em_cursor_u32(&data);
  const guint64 address = em_cursor_u64(&data);
  for (guint32 count = em_cursor_u32(&data); count > 0 && !data.failed; count--) {
    const guint64 start = em_cursor_u64(&data);
    const guint32 size = em_cursor_u32(&data);
    em_embedded_add_symbol(embedded, file, start, size, em_cursor_string(&data));
  }
  if (has_addresses(type)) {
    file->address = address;
    file->offset = em_cursor_left(&data) ? em_cursor_u64(&data) : EM_EMBEDDED_UNKNOWN; /* Before 2019. */
  }
  return !data.failed;
}

static gboolean read_symbol_message(EmEmbedded *embedded, EmEmbeddedFile *file, EmCursor message) {
  enum { ADDRESS = 1, SIZE, NAME };
  EmProtoField fields[NAME + 1] = {0};
  for (EmProtoField field; em_proto_next(&message, &field);)
    if (field.number <= NAME)
      fields[field.number] = field;
  if (!message.failed)
    em_embedded_add_symbol(embedded, file, fields[ADDRESS].value, fields[SIZE].value,
                           em_proto_text(&fields[NAME]));
  return !message.failed;
}

static gboolean read_file_message(EmEmbedded *embedded, EmCursor message) {
  enum { PATH = 1, TYPE, ADDRESS, SYMBOL, ELF_FILE = 6, KERNEL_MODULE, OFFSET = 1 };
  EmProtoField fields[KERNEL_MODULE + 1] = {0}, field;
  for (EmCursor rest = message; em_proto_next(&rest, &field);)
    if (field.number <= KERNEL_MODULE)
      fields[field.number] = field;
  EmEmbeddedFile *file = em_embedded_add_file(embedded, em_proto_text(&fields[PATH]));
  if (has_addresses(fields[TYPE].value)) {
    file->address = fields[ADDRESS].value;
    for (EmCursor rest = fields[fields[TYPE].value == FILE_ELF ? ELF_FILE : KERNEL_MODULE].bytes;
         em_proto_next(&rest, &field);)
      file->offset = field.number == OFFSET ? field.value : file->offset;
  }
  while (em_proto_next(&message, &field))
    message.failed = field.number == SYMBOL && !read_symbol_message(embedded, file, field.bytes);
  return !message.failed;
}

/* Lines of "NAME,TYPE,CONFIG". */
static void read_event_names(EmPerfRecords *records, EmSpan lines) {
  while (!em_span_is_empty(lines)) {
    EmSpan line = em_span_take_until(&lines, '\n');
    const EmSpan name = em_span_take_until(&line, ',');
    gint64 type = 0, config = 0;
    if (!em_span_to_int(em_span_take_until(&line, ','), &type) || !em_span_to_int(line, &config))
      continue;
    for (guint i = 0; i < records->events.list->len; i++) {
      EmPerfEvent *event = &g_array_index(records->events.list, EmPerfEvent, i);
      if (!event->name && event->type == type && event->config == (guint64)config) {
        event->name = em_ingest_text(records->ingest, name);
        break;
      }
    }
  }
}

static void read_properties(EmPerfRecords *records, EmCursor data) {
  gboolean has_off_cpu = FALSE;
  while (em_cursor_left(&data)) {
    const EmSpan key = em_cursor_string(&data), value = em_cursor_string(&data);
    if (em_span_is(key, "event_type_info"))
      read_event_names(records, value);
    has_off_cpu |= em_span_is(key, "trace_offcpu") && em_span_is(value, "true");
  }
  if (has_off_cpu)
    em_perf_track_off_cpu(records);
}

gboolean em_simpleperf_read_feature(EmPerfRecords *records, guint64 feature, EmCursor data) {
  if (feature == FEATURE_PROPERTIES)
    read_properties(records, data);
  if (feature != FEATURE_FILES && feature != FEATURE_FILE_MESSAGES)
    return TRUE;
  records->events.has_call_addresses = TRUE;
  gboolean is_whole = TRUE;
  while (em_cursor_left(&data)) {
    const EmCursor file = em_cursor_take(&data, em_cursor_u32(&data));
    is_whole &=
        !file.failed && (feature == FEATURE_FILES ? read_file : read_file_message)(records->embedded, file);
  }
  return is_whole;
}

static gboolean read_whole_record(EmPerfRecords *records, EmCursor body) {
  const guint32 type = em_cursor_u64(&body);
  if (type == RECORD_TRACING_DATA)
    em_tracepoints_add_layouts(records->tracepoints, em_cursor_take(&body, em_cursor_u32(&body)));
  for (guint64 count = type == RECORD_EVENT_IDS ? em_cursor_u64(&body) : 0; count > 0 && !body.failed;
       count--) {
    const guint64 number = em_cursor_u64(&body), id = em_cursor_u64(&body);
    body.failed |= number >= records->events.list->len;
    if (!body.failed)
      em_id_map_set(&records->events.by_id, id, number + 1);
  }
  return !body.failed;
}

gboolean em_simpleperf_read_record(EmPerfRecords *records, GByteArray *pieces, EmCursor record) {
  EmCursor body = record;
  const guint32 type = em_cursor_u64(&body);
  if (type == RECORD_PIECE) {
    if (pieces->len < EM_INPUT_ITEM_MAX)
      g_byte_array_append(pieces, body.at, em_cursor_left(&body));
    return TRUE;
  }
  const gboolean is_whole =
      read_whole_record(records, type == RECORD_LAST_PIECE ? em_cursor(pieces->data, pieces->len) : record);
  g_byte_array_set_size(pieces, 0);
  return is_whole;
}
