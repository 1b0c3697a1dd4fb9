#include "export/pprof.h"

#include "base/id-map.h"
#include "base/pprof-fields.h"

#include <gio/gio.h>
#include <math.h>

#define BLOCK 65536

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

/* A mapping's id is the index of its path among the strings, and a location's the id of its frame. */
typedef struct {
  FILE *stream;
  const EmCallTree *tree;
  const EmCatalog *catalog;
  const EmStacks *stacks;
  GConverter *gzip;
  GString *pending;
  EmStrings *strings;
  EmIdMap functions, mappings, locations;
  guint32 string_count, function_count;
  gboolean has_addresses, counts_samples, has_rounded;
} Writer;

static void put_varint(GString *out, guint64 value) {
  for (; value >= 0x80; value >>= 7)
    g_string_append_c(out, (char)(value | 0x80));
  g_string_append_c(out, (char)value);
}

static void put_number(GString *out, guint field, guint64 value) {
  put_varint(out, field << 3 | WIRE_NUMBER);
  put_varint(out, value);
}

/* Empties `content`. */
static void put_bytes(GString *out, guint field, GString *content) {
  put_varint(out, field << 3 | WIRE_BYTES);
  put_varint(out, content->len);
  g_string_append_len(out, content->str, (gssize)content->len);
  g_string_truncate(content, 0);
}

static void compress_pending(Writer *writer, GConverterFlags flags) {
  char block[BLOCK];
  GConverterResult result = G_CONVERTER_CONVERTED;
  for (gsize done = 0, taken = 0, made = 0;
       result == G_CONVERTER_CONVERTED && (flags || done < writer->pending->len); done += taken) {
    result = g_converter_convert(writer->gzip, writer->pending->str + done, writer->pending->len - done,
                                 block, sizeof block, flags, &taken, &made, NULL);
    fwrite(block, 1, made, writer->stream);
  }
  g_string_truncate(writer->pending, 0);
}

/* The index of a text in the table of strings, whose first is the empty one. */
static guint32 intern(Writer *writer, const char *text) {
  const guint32 index = text && *text ? em_strings_intern(writer->strings, em_span(text)) : 0;
  if (index == writer->string_count) {
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autoptr(GString) content = g_string_new(valid);
    put_bytes(writer->pending, PROFILE_STRING, content);
    writer->string_count++;
  }
  return index;
}

static void put_texts(Writer *writer, GString *out, guint field, const char *first, const char *second) {
  G_STATIC_ASSERT((int)TYPE_NAME == LABEL_KEY && (int)TYPE_UNIT == LABEL_TEXT);
  g_autoptr(GString) pair = g_string_new(NULL);
  put_number(pair, LABEL_KEY, intern(writer, first));
  put_number(pair, LABEL_TEXT, intern(writer, second));
  put_bytes(out, field, pair);
}

/* NULL unless all modules of that path have the same one. */
static const char *find_build_id(const EmCatalog *catalog, EmStringId path) {
  EmStringId found = 0;
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_MODULES); id++) {
    const EmModule *module = em_catalog_module(catalog, id);
    if (module->path != path)
      continue;
    if (found && module->build_id != found)
      return NULL;
    found = module->build_id;
  }
  return em_catalog_text(catalog, found);
}

static guint32 add_mapping(Writer *writer, EmStringId library) {
  const guint32 id = intern(writer, em_catalog_text(writer->catalog, library));
  if (!id || em_id_map_get(&writer->mappings, id))
    return id;
  g_autoptr(GString) mapping = g_string_new(NULL);
  em_id_map_set(&writer->mappings, id, TRUE);
  put_number(mapping, MAPPING_ID, id);
  put_number(mapping, MAPPING_LIMIT, G_MAXUINT64);
  put_number(mapping, MAPPING_FILE, id);
  put_number(mapping, MAPPING_BUILD_ID, intern(writer, find_build_id(writer->catalog, library)));
  put_number(mapping, MAPPING_HAS_FUNCTIONS, TRUE);
  put_bytes(writer->pending, PROFILE_MAPPING, mapping);
  return id;
}

static guint32 add_function(Writer *writer, const char *name, const char *file) {
  const guint32 name_index = intern(writer, name), file_index = intern(writer, file);
  guint32 id = em_id_map_get(&writer->functions, em_pair(name_index, file_index));
  if (id)
    return id;
  g_autoptr(GString) function = g_string_new(NULL);
  em_id_map_set(&writer->functions, em_pair(name_index, file_index), id = ++writer->function_count);
  put_number(function, FUNCTION_ID, id);
  put_number(function, FUNCTION_NAME, name_index);
  put_number(function, FUNCTION_FILE, file_index);
  put_bytes(writer->pending, PROFILE_FUNCTION, function);
  return id;
}

static guint64 add_location(Writer *writer, guint32 node) {
  const guint32 frame_id = writer->tree->nodes[node].frame;
  const guint64 id = frame_id ? frame_id : writer->stacks->frame_count;
  if (em_id_map_get(&writer->locations, id))
    return id;
  const EmFrameRow *frame = &writer->stacks->frames[frame_id];
  g_autoptr(GString) location = g_string_new(NULL), line = g_string_new(NULL);
  em_id_map_set(&writer->locations, id, TRUE);
  put_number(line, LINE_FUNCTION,
             add_function(writer, em_call_tree_function(writer->tree, node)->name,
                          em_catalog_text(writer->catalog, frame->file)));
  put_number(line, LINE_NUMBER, writer->has_addresses ? MAX(frame->line, 0) : 0);
  put_number(location, LOCATION_ID, id);
  put_number(location, LOCATION_MAPPING, add_mapping(writer, frame->library));
  put_number(location, LOCATION_ADDRESS,
             writer->has_addresses && frame->address != EM_UNKNOWN ? frame->address : 0);
  put_bytes(location, LOCATION_LINE, line);
  put_bytes(writer->pending, PROFILE_LOCATION, location);
  return id;
}

static void add_sample(Writer *writer, guint32 leaf) {
  const EmCallTree *tree = writer->tree;
  const double weight = round(fmin(fmax(tree->nodes[leaf].self, -0x1p62), 0x1p62)); /* NaN too. */
  g_autoptr(GString) sample = g_string_new(NULL), locations = g_string_new(NULL);
  for (guint32 node = leaf; node; node = tree->nodes[node].parent) {
    const EmFunction *function = em_call_tree_function(tree, node);
    if (function->is_code)
      put_varint(locations, add_location(writer, node));
    else
      put_texts(writer, sample, SAMPLE_LABEL,
                function->state  ? "state"
                : function->utid ? "thread"
                                 : "process",
                function->name);
  }
  put_bytes(sample, SAMPLE_LOCATIONS, locations);
  if (writer->counts_samples)
    put_number(sample, SAMPLE_VALUE, tree->nodes[leaf].self_samples);
  put_number(sample, SAMPLE_VALUE, (gint64)weight);
  put_bytes(writer->pending, PROFILE_SAMPLE, sample);
  writer->has_rounded |= weight != tree->nodes[leaf].self && tree->unit != EM_UNIT_NANOSECONDS;
}

gboolean em_write_pprof(FILE *stream, const EmCallTree *tree, gboolean has_addresses) {
  const char *event = tree->event ? tree->event : "samples";
  g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
  g_autoptr(GString) pending = g_string_new(NULL);
  g_autoptr(EmStrings) strings = em_strings_new();
  Writer writer = {.stream = stream,
                   .tree = tree,
                   .catalog = em_recording_catalog(tree->recording),
                   .stacks = em_recording_stacks(tree->recording),
                   .gzip = G_CONVERTER(gzip),
                   .pending = pending,
                   .strings = strings,
                   .has_addresses = has_addresses,
                   .counts_samples =
                       em_recording_has_time(tree->recording) && !g_str_equal(event, "samples")};
  intern(&writer, "");
  if (writer.counts_samples)
    put_texts(&writer, pending, PROFILE_SAMPLE_TYPE, "samples", "count");
  put_texts(&writer, pending, PROFILE_SAMPLE_TYPE, event, em_unit_name(tree->unit));
  if (tree->duration > 0)
    put_number(pending, PROFILE_DURATION, tree->duration);
  for (guint32 node = 0; node < tree->node_count; node++) {
    if (tree->nodes[node].self_samples)
      add_sample(&writer, node);
    if (pending->len >= BLOCK)
      compress_pending(&writer, G_CONVERTER_NO_FLAGS);
  }
  compress_pending(&writer, G_CONVERTER_INPUT_AT_END);
  em_id_map_clear(&writer.functions);
  em_id_map_clear(&writer.mappings);
  em_id_map_clear(&writer.locations);
  return writer.has_rounded;
}
