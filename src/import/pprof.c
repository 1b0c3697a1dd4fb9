/* pprof's `perftools.profiles.Profile`. Its tables may follow the samples that refer to them, so the samples
 * wait, beyond a budget in a temporary file, and are decoded at the end. They have no time. */
#include "base/error.h"
#include "base/pprof-fields.h"
#include "base/protobuf.h"
#include "import/formats.h"
#include "ingest/samples.h"
#include "ingest/sorter.h"
#include "ingest/symbolise.h"
#include "store/weights.h"

#define WAITING_BYTES (32 << 20)
#define MOST_FIELDS 20 /* With room for a few that later versions may add. */
/* Without a signature, this many sound fields have to do. */
#define CONVINCING_FIELDS 16

/* The numbers of a message by field. */
typedef struct {
  guint64 of[MOST_FIELDS];
} Numbers;

typedef struct {
  guint64 type, unit; /* Among the strings. */
  EmStringId event;
  double factor;
} ValueType;

/* Messages, by the id that is their first field. */
typedef struct {
  GByteArray *bytes; /* Each after its size. */
  EmIdMap places;    /* One more than where it starts. */
} Table;

typedef struct {
  EmIngest *ingest;
  EmSorter *samples;
  GArray *types, *strings; /* ValueType and EmStringId. */
  Table mappings, locations, functions;
  guint64 default_type;

  GArray *frames; /* EmLocationId: for each location that was used a run, leaf first, that ends in 0. */
  EmIdMap runs, modules, symbols, processes, threads;
  GArray *stack, *values; /* Of one sample: guint64. */
} Profile;

static Numbers numbers_of(EmCursor message) {
  Numbers numbers = {{0}};
  for (EmProtoField field; em_proto_next(&message, &field);)
    if (field.number < MOST_FIELDS)
      numbers.of[field.number] = field.value;
  return numbers;
}

static gboolean is_sound(const EmProtoField *field) {
  if (field->number > PROFILE_FUNCTION && field->number != PROFILE_PERIOD_TYPE)
    return field->number < MOST_FIELDS && (field->number != PROFILE_STRING || field->bytes.at);
  const gboolean is_type = field->number == PROFILE_SAMPLE_TYPE || field->number == PROFILE_PERIOD_TYPE;
  EmCursor message = field->bytes;
  for (EmProtoField inner; em_proto_next(&message, &inner);)
    if (!inner.number || inner.number >= MOST_FIELDS || (is_type && inner.bytes.at))
      return FALSE;
  return field->number && message.at && !message.failed;
}

static int probe(EmSpan head) {
  EmCursor message = em_cursor(head.start, em_span_length(head));
  guint counts[MOST_FIELDS] = {0}, total = 0;
  for (EmProtoField field; em_proto_next(&message, &field); total++)
    if (!is_sound(&field) ||
        (!counts[field.number]++ && field.number == PROFILE_STRING && em_cursor_left(&field.bytes)))
      return 0;
  const guint tables = counts[PROFILE_SAMPLE] + counts[PROFILE_LOCATION] + counts[PROFILE_FUNCTION];
  const gboolean is_profile = counts[PROFILE_STRING]
                                  ? counts[PROFILE_SAMPLE_TYPE] || total >= CONVINCING_FIELDS
                                  : tables >= (counts[PROFILE_SAMPLE_TYPE] ? 2 : CONVINCING_FIELDS);
  return is_profile ? EM_PROBE_CERTAIN - 1 : 0;
}

static void keep(Table *table, EmCursor message) {
  const guint32 size = em_cursor_left(&message);
  if (table->bytes->len > G_MAXINT32)
    return;
  em_id_map_set(&table->places, numbers_of(message).of[1], table->bytes->len + 1);
  g_byte_array_append(g_byte_array_append(table->bytes, (const guint8 *)&size, sizeof size), message.at,
                      size);
}

/* It has failed if there is none. */
static EmCursor look_up(const Table *table, guint64 id) {
  const guint32 place = em_id_map_get(&table->places, id);
  guint32 size = 0;
  if (!place)
    return (EmCursor){.failed = TRUE};
  memcpy(&size, table->bytes->data + place - 1, sizeof size);
  return em_cursor(table->bytes->data + place - 1 + sizeof size, size);
}

static void read_field(Profile *profile, const EmProtoField *field) {
  if (field->number == PROFILE_SAMPLE && field->bytes.at) {
    em_sorter_push(profile->samples, 0, field->bytes.at, em_cursor_left(&field->bytes));
  } else if (field->number == PROFILE_SAMPLE_TYPE) {
    const Numbers type = numbers_of(field->bytes);
    g_array_append_vals(profile->types, &(ValueType){type.of[TYPE_NAME], type.of[TYPE_UNIT]}, 1);
  } else if (field->number == PROFILE_STRING) {
    g_array_append_vals(profile->strings,
                        &(EmStringId){em_ingest_text(profile->ingest, em_proto_text(field))}, 1);
  } else if (field->number == PROFILE_DEFAULT_TYPE) {
    profile->default_type = field->value;
  } else if (field->number == PROFILE_MAPPING) {
    keep(&profile->mappings, field->bytes);
  } else if (field->number == PROFILE_LOCATION) {
    keep(&profile->locations, field->bytes);
  } else if (field->number == PROFILE_FUNCTION) {
    keep(&profile->functions, field->bytes);
  }
}

static void read_fields(Profile *profile, EmInput *input) {
  for (EmSpan data; !em_span_is_empty(data = em_input_peek(input, 1));) {
    EmCursor rest = em_cursor(data.start, em_span_length(data));
    EmProtoField field;
    const gsize had = em_span_length(data);
    if (em_proto_next(&rest, &field)) {
      read_field(profile, &field);
      em_input_skip(input, had - em_cursor_left(&rest));
    } else if (em_cursor_left(&rest) || em_span_length(em_input_peek(input, had * 2)) <= had) {
      input->is_cut = TRUE;
      return;
    }
  }
}

static EmStringId string_at(const Profile *profile, guint64 index) {
  return index < profile->strings->len ? g_array_index(profile->strings, EmStringId, index) : 0;
}

static const char *text_at(const Profile *profile, guint64 index) {
  const char *text = em_catalog_text(profile->ingest->catalog, string_at(profile, index));
  return text ? text : "";
}

/* Types of one name are told apart by their number, since events are never added up. */
static void name_events(Profile *profile) {
  EmCatalog *catalog = profile->ingest->catalog;
  g_auto(EmIdMap) taken = {0};
  gboolean has_default = FALSE;
  for (guint i = 0; i < profile->types->len; i++) {
    ValueType *type = &g_array_index(profile->types, ValueType, i);
    const char *given = *text_at(profile, type->type) ? text_at(profile, type->type) : "samples";
    const gboolean is_taken = em_id_map_get(&taken, em_ingest_text(profile->ingest, em_span(given))) != 0;
    g_autofree char *name = is_taken ? g_strdup_printf("%s #%u", given, i + 1) : g_strdup(given);
    type->event = em_ingest_text(profile->ingest, em_span(name));
    em_id_map_set(&taken, type->event, TRUE);
    em_catalog_set_unit(catalog, name, em_parse_unit(em_span(text_at(profile, type->unit)), &type->factor));
    if (!has_default)
      em_catalog_set(catalog, EM_KEY_MAIN_EVENT, em_span(name));
    has_default |= profile->default_type && g_str_equal(given, text_at(profile, profile->default_type));
  }
}

static EmModuleId module_of(Profile *profile, const Numbers *mapping) {
  const EmStringId path = string_at(profile, mapping->of[MAPPING_FILE]),
                   build_id = string_at(profile, mapping->of[MAPPING_BUILD_ID]);
  EmModuleId id = em_id_map_get(&profile->modules, em_pair(path, build_id));
  if (id || !path)
    return id;
  const gboolean is_kernel =
      g_str_has_prefix(text_at(profile, mapping->of[MAPPING_FILE]), "[kernel.kallsyms]");
  id = em_samples_add_module(profile->ingest->samples, path, is_kernel ? EM_FRAME_KERNEL : 0);
  em_catalog_module(profile->ingest->catalog, id)->build_id = build_id;
  em_id_map_set(&profile->modules, em_pair(path, build_id), id);
  return id;
}

static EmStringId symbol_of(Profile *profile, const Numbers *function) {
  const guint64 index =
      function->of[*text_at(profile, function->of[FUNCTION_NAME]) ? FUNCTION_NAME : FUNCTION_SYSTEM_NAME];
  EmStringId symbol = em_id_map_get(&profile->symbols, index);
  if (!symbol && (symbol = em_ingest_symbol(profile->ingest, em_span(text_at(profile, index)))))
    em_id_map_set(&profile->symbols, index, symbol);
  return symbol;
}

static void add_frame(Profile *profile, EmLocationId location) {
  g_array_append_val(profile->frames, location);
}

/* Each line but the last was inlined into the next. Code without a name is left to the search for symbols. */
static void add_frames(Profile *profile, EmCursor message) {
  EmSamples *samples = profile->ingest->samples;
  const Numbers location = numbers_of(message),
                mapping = numbers_of(look_up(&profile->mappings, location.of[LOCATION_MAPPING]));
  const guint64 address = location.of[LOCATION_ADDRESS];
  const EmModuleId id = module_of(profile, &mapping);
  EmModule *module = em_catalog_module(profile->ingest->catalog, id);
  EmFrameRow frame = {.library = module->path, .address = address ? (gint64)address : EM_UNKNOWN};
  for (EmProtoField field; em_proto_next(&message, &field);) {
    const Numbers line = numbers_of(field.bytes),
                  function = numbers_of(look_up(&profile->functions, line.of[LINE_FUNCTION]));
    if (field.number != LOCATION_LINE || !symbol_of(profile, &function))
      continue;
    frame.flags = module->flags | EM_FRAME_INLINED;
    if (frame.symbol)
      add_frame(profile, em_samples_name(samples, &frame));
    frame.symbol = symbol_of(profile, &function);
    frame.file = string_at(profile, function.of[FUNCTION_FILE]);
    frame.line = line.of[LINE_NUMBER] <= G_MAXINT32 ? (gint64)line.of[LINE_NUMBER] : 0;
  }
  frame.flags = module->flags;
  if (id && frame.symbol)
    module->symbols = EM_SYMBOL_STATE_NAMES;
  const guint64 offset =
      module->flags ? address : address - mapping.of[MAPPING_START] + mapping.of[MAPPING_OFFSET];
  add_frame(profile, frame.symbol || !id ? em_samples_name(samples, &frame)
                                         : em_samples_locate(samples, id, offset, FALSE));
}

static EmStackId push_location(Profile *profile, EmStackId stack, guint64 id) {
  guint32 start = em_id_map_get(&profile->runs, id);
  if (!start) {
    const EmCursor location = look_up(&profile->locations, id);
    em_warn(&profile->ingest->warnings, EM_WARN_BAD_RECORD, location.failed);
    em_id_map_set(&profile->runs, id, start = profile->frames->len);
    add_frames(profile, location);
    add_frame(profile, 0);
  }
  const EmLocationId *first = &g_array_index(profile->frames, EmLocationId, start), *frame = first;
  while (*frame)
    frame++;
  while (frame > first)
    stack = em_samples_push(profile->ingest->samples, stack, *--frame);
  return stack;
}

/* The format has no threads, but labels may name them. */
static EmUtid thread_of(Profile *profile, EmStringId process, EmStringId thread) {
  EmCatalog *catalog = profile->ingest->catalog;
  EmUtid utid = em_id_map_get(&profile->threads, em_pair(process, thread));
  if (utid || (!process && !thread))
    return utid;
  EmUpid upid = em_id_map_get(&profile->processes, process);
  if (process && !upid) {
    em_id_map_set(&profile->processes, process, upid = em_catalog_add(catalog, EM_PROCESSES));
    em_catalog_process(catalog, upid)->name = process;
  }
  em_id_map_set(&profile->threads, em_pair(process, thread), utid = em_catalog_add(catalog, EM_THREADS));
  em_catalog_thread(catalog, utid)->name = thread ? thread : process;
  em_catalog_thread(catalog, utid)->upid = upid;
  return utid;
}

/* Repeated numbers come packed or one by one. */
static gboolean append_numbers(GArray *numbers, EmProtoField *field) {
  if (!field->bytes.at)
    g_array_append_val(numbers, field->value);
  while (em_cursor_left(&field->bytes) && !field->bytes.failed)
    g_array_append_vals(numbers, &(guint64){em_cursor_varint(&field->bytes)}, 1);
  return !field->bytes.failed;
}

static gboolean add_sample(Profile *profile, EmCursor message) {
  EmStringId process = 0, thread = 0;
  g_array_set_size(profile->stack, 0);
  g_array_set_size(profile->values, 0);
  for (EmProtoField field; em_proto_next(&message, &field);) {
    if (field.number == SAMPLE_LABEL) {
      const Numbers label = numbers_of(field.bytes);
      const char *key = text_at(profile, label.of[LABEL_KEY]);
      if (g_str_equal(key, "process"))
        process = string_at(profile, label.of[LABEL_TEXT]);
      else if (g_strv_contains((const char *const[]){"thread", "thread_name", "thread name", NULL}, key))
        thread = string_at(profile, label.of[LABEL_TEXT]);
    } else if (field.number <= SAMPLE_VALUE &&
               !append_numbers(field.number == SAMPLE_VALUE ? profile->values : profile->stack, &field)) {
      return FALSE;
    }
  }
  if (message.failed || profile->values->len != profile->types->len)
    return FALSE;
  EmSampleRow row = {.cpu = EM_NO_CPU};
  for (guint i = profile->stack->len; i-- > 0;)
    row.stack = push_location(profile, row.stack, g_array_index(profile->stack, guint64, i));
  for (guint i = 0; i < profile->types->len; i++) {
    const ValueType *type = &g_array_index(profile->types, ValueType, i);
    row.weight = (double)g_array_index(profile->values, gint64, i) * type->factor;
    if (row.weight > 0)
      em_samples_add(profile->ingest->samples, thread_of(profile, process, thread), type->event, row);
    else if (row.weight < 0)
      em_warn_as(&profile->ingest->warnings, "negative_values",
                 N_("Negative values, as in the difference of two profiles, were left out"), 1, (EmSpan){0});
  }
  return TRUE;
}

static void clear_profile(Profile *profile) {
  Table *const tables[] = {&profile->mappings, &profile->locations, &profile->functions};
  EmIdMap *const maps[] = {&profile->runs, &profile->modules, &profile->symbols, &profile->processes,
                           &profile->threads};
  for (guint i = 0; i < G_N_ELEMENTS(tables); i++) {
    g_byte_array_unref(tables[i]->bytes);
    em_id_map_clear(&tables[i]->places);
  }
  for (guint i = 0; i < G_N_ELEMENTS(maps); i++)
    em_id_map_clear(maps[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profile, clear_profile)

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autoptr(EmSorter) samples = em_sorter_new(WAITING_BYTES);
  g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(ValueType)),
                    strings = g_array_new(FALSE, FALSE, sizeof(EmStringId)),
                    frames = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmLocationId)), 1),
                    stack = g_array_new(FALSE, FALSE, sizeof(guint64)),
                    values = g_array_new(FALSE, FALSE, sizeof(guint64));
  g_auto(Profile) profile = {ingest,
                             samples,
                             types,
                             strings,
                             {g_byte_array_new()},
                             {g_byte_array_new()},
                             {g_byte_array_new()},
                             .frames = frames,
                             .stack = stack,
                             .values = values};
  read_fields(&profile, input);
  if (strings->len == 0)
    return em_fail(error, EM_ERROR_INPUT, _("it is a profile that is cut off before its names"));
  name_events(&profile);
  for (EmCursor sample; em_sorter_pop(samples, 0, &sample);)
    em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, !add_sample(&profile, sample));
  return em_sorter_check(samples, error);
}

const EmFormat em_format_pprof = {"pprof", probe, decode};
