/* The samples of traced_perf, and their interned stacks. */
#include "import/proto/perfetto.h"

#include "base/error.h"
#include "base/units.h"
#include "ingest/samples.h"
#include "ingest/sched.h"
#include "ingest/symbolise.h"
#include "ingest/threads.h"

#define ID 1

typedef struct {
  double weight;
  gint32 pid, tid, cpu;
  EmStringId event;
  EmStackId stack;
} Sample;

static void intern_mapping(EmPerfetto *trace, EmSequence *sequence, EmCursor message) {
  enum { BUILD_ID = 2, BIAS = 6, PATH, N_FIELDS };
  EmProtoField fields[N_FIELDS];
  EmProtoNumbers parts = {message, PATH};
  GString *path = g_string_truncate(trace->text, 0);
  em_proto_read(message, fields);
  for (guint64 part = 0; em_proto_numbers_next(&parts, &part);) {
    const char *name = em_sequence_text(trace, sequence, EM_INTERNED_PATH, part).start;
    g_string_append(
        *name && *name != '/' && (path->len || *name != '[') ? g_string_append_c(path, '/') : path, name);
  }
  const gboolean is_kernel = g_str_equal(path->str, "/kernel");
  const EmStringId name = em_ingest_text(trace->ingest, em_span(is_kernel ? "[kernel.kallsyms]" : path->str)),
                   build_id =
                       em_id_map_get(&sequence->interned[EM_INTERNED_BUILD_ID], fields[BUILD_ID].value);
  EmPerfettoMapping mapping = {em_id_map_get(&trace->modules, em_pair(name, build_id)), fields[BIAS].value};
  if (!mapping.module && name) {
    mapping.module = em_samples_add_module(trace->ingest->samples, name, is_kernel ? EM_FRAME_KERNEL : 0);
    em_catalog_module(trace->ingest->catalog, mapping.module)->build_id = build_id;
    em_id_map_set(&trace->modules, em_pair(name, build_id), mapping.module);
  }
  em_id_map_set(&sequence->interned[EM_INTERNED_MAPPING], fields[ID].value, trace->mappings->len);
  g_array_append_val(trace->mappings, mapping);
}

/* The address is the file's own, and already points into the call. */
static void intern_frame(EmPerfetto *trace, EmSequence *sequence, EmCursor message) {
  enum { FUNCTION = 2, MAPPING, ADDRESS, SOURCE, LINE, N_FIELDS };
  EmProtoField fields[N_FIELDS];
  em_proto_read(message, fields);
  const EmIdMap *interned = sequence->interned;
  const EmPerfettoMapping *mapping =
      &g_array_index(trace->mappings, EmPerfettoMapping,
                     em_id_map_get(&interned[EM_INTERNED_MAPPING], fields[MAPPING].value));
  const EmModule *module = em_catalog_module(trace->ingest->catalog, mapping->module);
  const EmFrameRow frame = {.symbol = em_id_map_get(&interned[EM_INTERNED_FUNCTION], fields[FUNCTION].value),
                            .library = module->path,
                            .address = (gint64)fields[ADDRESS].value,
                            .file = em_id_map_get(&interned[EM_INTERNED_SOURCE_PATH], fields[SOURCE].value),
                            .line = (guint32)fields[LINE].value,
                            .flags = module->flags};
  em_id_map_set(&sequence->interned[EM_INTERNED_FRAME], fields[ID].value,
                frame.symbol ? em_samples_name(trace->ingest->samples, &frame)
                             : em_samples_locate(trace->ingest->samples, mapping->module,
                                                 fields[ADDRESS].value - mapping->bias, FALSE));
}

static void intern_stack(EmPerfetto *trace, EmSequence *sequence, EmCursor message) {
  enum { FRAMES = 2 };
  EmProtoNumbers frames = {message, FRAMES};
  EmStackId stack = 0;
  for (guint64 frame = 0; em_proto_numbers_next(&frames, &frame);) {
    const EmLocationId location = em_id_map_get(&sequence->interned[EM_INTERNED_FRAME], frame);
    em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, !location);
    if (!location)
      return;
    stack = em_samples_push(trace->ingest->samples, stack, location);
  }
  if (stack)
    em_id_map_set(&sequence->interned[EM_INTERNED_STACK], em_proto_get(message, ID).value, stack);
}

void em_perfetto_intern_stacks(EmPerfetto *trace, EmSequence *sequence, EmCursor data) {
  static const struct {
    guint32 number;
    void (*intern)(EmPerfetto *trace, EmSequence *sequence, EmCursor message);
  } steps[] = {{19, intern_mapping}, {6, intern_frame}, {7, intern_stack}};
  for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
    EmCursor rest = data;
    for (EmProtoField entry; em_proto_find(&rest, steps[i].number, &entry);)
      steps[i].intern(trace, sequence, entry.bytes);
  }
}

/* A sample gives only a CPU's running count, which includes the samples that were not kept. So its weight
 * comes from the settings, where they tell it. */
void em_perfetto_read_sampling(EmPerfetto *trace, EmSequence *sequence, EmCursor defaults) {
  enum { TIMEBASE = 1, PERIOD = 1, FREQUENCY, TRACEPOINT, COUNTER, RAW, NAME = 10, N_FIELDS };
  enum { CPU_CLOCK = 1, TASK_CLOCK = 3 };
  static const char *const counters[] = {"cpu-clock",
                                         "cpu-clock",
                                         "page-faults",
                                         "task-clock",
                                         "context-switches",
                                         "cpu-migrations",
                                         "minor-faults",
                                         "major-faults",
                                         "alignment-faults",
                                         "emulation-faults",
                                         "cycles",
                                         "instructions",
                                         "cache-references",
                                         "cache-misses",
                                         "branches",
                                         "branch-misses",
                                         "bus-cycles",
                                         "stalled-cycles-frontend",
                                         "stalled-cycles-backend",
                                         "ref-cycles",
                                         "dummy"};
  EmProtoField fields[N_FIELDS];
  em_proto_read(em_proto_get(defaults, TIMEBASE).bytes, fields);
  const EmProtoField tracepoint = em_proto_get(fields[TRACEPOINT].bytes, 1);
  const guint64 counter = fields[COUNTER].value;
  const gboolean is_generic = !tracepoint.number && !fields[RAW].number && counter < G_N_ELEMENTS(counters);
  const gboolean is_time = is_generic && (counter <= CPU_CLOCK || counter == TASK_CLOCK);
  const EmSpan name = is_generic ? em_span(counters[counter])
                                 : em_proto_text(tracepoint.number ? &tracepoint : &fields[NAME]);
  sequence->period = is_time && fields[FREQUENCY].value ? (double)EM_SECOND / (double)fields[FREQUENCY].value
                                                        : (double)fields[PERIOD].value;
  sequence->sampled_event = sequence->period > 0 ? em_ingest_text(trace->ingest, name) : 0;
}

void em_perfetto_read_sample(EmPerfetto *trace, const EmPacket *packet) {
  enum { CPU = 1, PID, TID, STACK, UNWIND_ERROR = 16, LOST, SKIPPED, N_FIELDS, SKIPPED_OUT_OF_SCOPE = 4 };
  EmWarnings *warnings = &trace->ingest->warnings;
  const EmSequence *sequence = packet->sequence;
  EmProtoField fields[N_FIELDS];
  if (!em_proto_read(packet->data, fields)) {
    em_warn(warnings, EM_WARN_BAD_RECORD, 1);
    return;
  }
  em_warn(warnings, EM_WARN_LOST_EVENTS, (gint64)fields[LOST].value);
  if (!fields[TID].number || fields[SKIPPED].value == SKIPPED_OUT_OF_SCOPE)
    return;
  const Sample sample = {
      sequence->period > 0 ? sequence->period : 1,
      (gint32)fields[PID].value,
      (gint32)fields[TID].value,
      fields[CPU].number && fields[CPU].value < EM_MAX_CPUS ? (gint32)fields[CPU].value : EM_NO_CPU,
      sequence->sampled_event ? sequence->sampled_event : em_ingest_text(trace->ingest, em_span("samples")),
      em_id_map_get(&sequence->interned[EM_INTERNED_STACK], fields[STACK].value)};
  if (!sample.stack || fields[UNWIND_ERROR].value > 1)
    em_warn_as(warnings, "not_unwound_on_device",
               N_("The device could not unwind some samples, so their stacks are cut short or missing"), 1,
               (EmSpan){0});
  em_queue_push(trace->queue, EM_ITEM_SAMPLE, packet->stamp, &sample, sizeof sample, em_cursor(NULL, 0));
}

void em_perfetto_apply_sample(EmPerfetto *trace, EmItem *item) {
  Sample sample;
  em_item_take(item, &sample, sizeof sample);
  em_ingest_note_time(trace->ingest, item->ts);
  em_samples_add(trace->ingest->samples, em_threads_get(trace->ingest->threads, sample.tid, sample.pid),
                 sample.event, (EmSampleRow){item->ts, sample.cpu, sample.stack, sample.weight});
}

/* What "traceconv symbolize" appends. Of an address's lines, the last is the function that was not inlined.
 */
void em_perfetto_read_symbols(EmPerfetto *trace, const EmPacket *packet) {
  enum { PATH = 1, BUILD_ID, PLACES, N_FIELDS, ADDRESS = 1, LINES, FUNCTION = 1 };
  EmProtoField fields[N_FIELDS], place[N_FIELDS];
  em_proto_read(packet->data, fields);
  g_autofree char *build_id =
      em_build_id_to_text(fields[BUILD_ID].bytes.at, em_cursor_left(&fields[BUILD_ID].bytes));
  const EmModuleId module =
      em_id_map_get(&trace->modules, em_pair(em_ingest_text(trace->ingest, em_proto_text(&fields[PATH])),
                                             em_ingest_text(trace->ingest, em_span(build_id))));
  guint index = trace->mappings->len - 1;
  while (index && g_array_index(trace->mappings, EmPerfettoMapping, index).module != module)
    index--;
  if (!module)
    return;
  EmSymbolTable *table = em_symbol_table_new();
  em_symbol_table_add_segment(table, 0, G_MAXUINT64,
                              g_array_index(trace->mappings, EmPerfettoMapping, index).bias);
  EmCursor rest = packet->data;
  for (EmProtoField entry; em_proto_find(&rest, PLACES, &entry) && em_proto_read(entry.bytes, place);) {
    const EmProtoField name = em_proto_get(place[LINES].bytes, FUNCTION);
    if (em_cursor_left(&name.bytes))
      em_symbol_table_add(table,
                          &(EmSymbol){place[ADDRESS].value, place[ADDRESS].value + 1,
                                      em_symbol_table_keep(table, em_proto_text(&name)), .has_size = TRUE});
  }
  em_symbol_table_seal(table);
  em_samples_set_symbols(trace->ingest->samples, module, table);
}
