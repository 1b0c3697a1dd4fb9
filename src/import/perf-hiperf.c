#include "import/perf-hiperf.h"

#include "import/perf-features.h"

enum { FEATURE_SYMBOLS = 192, FEATURE_OFF_CPU = 195, FEATURE_STACK_TABLE = 197 };

/* A node of a stack table: 40 bits of an address, 23 of its caller's index, and whether the rest are ones. */
#define NODE_ADDRESS_BITS 40

static EmSpan take_string(EmCursor *data) {
  return em_cursor_padded_string(data, em_cursor_u32(data));
}

static void read_file(EmPerfRecords *records, EmCursor *data) {
  const EmSpan path = take_string(data);
  EmEmbeddedFile *file = em_embedded_add_file(records->embedded, path);
  em_cursor_u32(data); /* Its type, whose numbers differ between versions. */
  file->address = em_cursor_u64(data);
  file->offset = em_cursor_u64(data);
  const char *architecture = em_catalog_get(records->ingest->catalog, EM_KEY_ARCHITECTURE);
  file->has_thumb = file->address != EM_EMBEDDED_UNKNOWN && architecture &&
                    (g_str_has_prefix(architecture, "arm") || g_str_equal(architecture, "aarch64"));
  const EmSpan build_id = take_string(data);
  if (!em_span_is_empty(build_id))
    em_perf_maps_set_build_id(records->maps, path, FALSE, em_ingest_text(records->ingest, build_id));
  for (guint32 count = em_cursor_u32(data); count > 0 && !data->failed; count--) {
    const guint64 address = em_cursor_u64(data);
    const guint32 size = em_cursor_u32(data);
    em_embedded_add_symbol(records->embedded, file, address, size, take_string(data));
  }
}

static void read_stack_table(EmPerfRecords *records, EmCursor *data) {
  const guint32 pid = em_cursor_u32(data);
  em_cursor_u32(data); /* The size that it had in memory. */
  for (guint32 count = em_cursor_u32(data); count > 0 && !data->failed; count--) {
    const guint32 index = em_cursor_u32(data);
    const guint64 node = em_cursor_u64(data), high = G_MAXUINT64 << NODE_ADDRESS_BITS;
    if (!data->failed)
      em_perf_stacks_add_node(records->stacks, pid, index, node >> 63 ? node | high : node & ~high,
                              (node << 1) >> (NODE_ADDRESS_BITS + 1));
  }
}

gboolean em_hiperf_read_feature(EmPerfRecords *records, guint64 feature, EmCursor data) {
  if (feature == FEATURE_OFF_CPU)
    em_perf_track_off_cpu(records);
  if (feature != FEATURE_SYMBOLS && feature != FEATURE_STACK_TABLE)
    return TRUE;
  records->events.has_stack_ids |= feature == FEATURE_STACK_TABLE;
  for (guint32 count = em_cursor_u32(&data); count > 0 && !data.failed; count--)
    (feature == FEATURE_SYMBOLS ? read_file : read_stack_table)(records, &data);
  return !data.failed;
}
