#include "analysis/views/breakdown.h"

#include "analysis/names.h"
#include "analysis/sample-walk.h"
#include "base/error.h"
#include "base/id-map.h"
#include "base/text.h"

#define AMOUNTS                                                                                              \
  {"weight_pct", EM_COLUMN_PERCENT, N_("Share"), N_("The weight as a share of all rows")},                   \
      {"weight", EM_COLUMN_WEIGHT, N_("Weight"), N_("Time for a clock, and otherwise the count of events")}, \
  {                                                                                                          \
    "samples", EM_COLUMN_COUNT, N_("Samples"), N_("How many samples were taken there")                       \
  }

static const EmColumn process_columns[] = {
    {"process", EM_COLUMN_TEXT, N_("Process"), N_("The process that was sampled")},
    AMOUNTS,
    {"pid", EM_COLUMN_ID, N_("PID"), N_("The id of the process")}};
static const EmColumn thread_columns[] = {
    {"thread", EM_COLUMN_TEXT, N_("Thread"), N_("The thread that was sampled")},
    AMOUNTS,
    {"tid", EM_COLUMN_ID, N_("TID"), N_("The id of the thread")}};
static const EmColumn library_columns[] = {
    {"library", EM_COLUMN_TEXT, N_("Library"), N_("The file that the innermost frame is in")},
    AMOUNTS,
    {"path", EM_COLUMN_TEXT, N_("Path"), N_("Where the file was when it was recorded")}};
static const EmColumn function_columns[] = {
    {"symbol", EM_COLUMN_TEXT, N_("Function"), N_("The function of the innermost frame")},
    AMOUNTS,
    {"library", EM_COLUMN_TEXT, N_("Library"), N_("The file that the code is in")}};

#define SPEC(name, title, columns)                                                                           \
  { name, title, columns, G_N_ELEMENTS(columns), 2, 1 << EM_TRACK_SAMPLE }

const EmTableSpec em_breakdown_specs[] = {
    SPEC("samples-by-process", N_("Samples by Process"), process_columns),
    SPEC("samples-by-thread", N_("Samples by Thread"), thread_columns),
    SPEC("samples-by-library", N_("Samples by Library"), library_columns),
    SPEC("samples-by-function", N_("Samples by Function"), function_columns),
};

EmLevel em_breakdown_first_level(const EmCatalog *catalog) {
  return em_catalog_count(catalog, EM_THREADS) > 1 ? EM_BY_PROCESS : EM_BY_FUNCTION;
}

typedef struct {
  EmBreakdown *breakdown;
  EmStackFilter *filter;
  const EmStacks *stacks;
  EmStrings *names;
  EmIdMap by_source, by_identity; /* To one more than a part's index. */
} Builder;

/* A thread whose process is unknown stands for it. */
static EmPart describe(const Builder *builder, EmUtid utid, guint32 function_id) {
  const EmLevel level = builder->breakdown->level;
  const EmUpid upid = em_catalog_thread(builder->breakdown->digest->catalog, utid)->upid;
  if (level <= EM_BY_THREAD)
    return (EmPart){.owner = level == EM_BY_PROCESS && upid ? (EmPick){EM_PICK_PROCESS, upid}
                                                            : (EmPick){EM_PICK_THREAD, utid}};
  if (!function_id)
    return (EmPart){0};
  const EmFunction function = em_stack_filter_function(builder->filter, function_id);
  return (EmPart){.library = function.library ? function.library : "",
                  .symbol = level == EM_BY_FUNCTION ? function.name : NULL};
}

static guint32 intern(Builder *builder, const char *text) {
  g_autofree char *marked = g_strconcat(text ? "+" : "-", text, NULL);
  return em_strings_intern(builder->names, em_span(marked));
}

/* Many threads or functions lead to one part, and each is looked into once. */
static EmPart *part_of(Builder *builder, const EmWalkedSample *sample) {
  GArray *parts = builder->breakdown->parts;
  const gboolean by_owner = builder->breakdown->level <= EM_BY_THREAD;
  const EmStackId node = by_owner ? 0 : em_stack_filter_innermost(builder->filter, sample->stack);
  const guint32 function =
      node ? em_stack_filter_function_id(builder->filter, builder->stacks->nodes[node].frame) : 0;
  const guint32 source = by_owner ? sample->utid : function;
  guint32 id = em_id_map_get(&builder->by_source, source);
  if (!id) {
    EmPart part = describe(builder, sample->utid, function);
    const guint64 identity = by_owner ? em_pair(part.owner.kind, part.owner.id)
                                      : em_pair(intern(builder, part.library), intern(builder, part.symbol));
    if (!(id = em_id_map_get(&builder->by_identity, identity))) {
      part.symbol = em_table_keep(builder->breakdown->table, part.symbol);
      em_id_map_set(&builder->by_identity, identity, id = g_array_append_val(parts, part)->len);
    }
    em_id_map_set(&builder->by_source, source, id);
  }
  return &g_array_index(parts, EmPart, id - 1);
}

static gint compare_parts(gconstpointer a, gconstpointer b) {
  const EmPart *first = a, *second = b;
  return (first->weight < second->weight) - (first->weight > second->weight);
}

static char *make_label(const EmBreakdown *breakdown, const EmPart *part) {
  if (part->owner.id)
    return em_pick_label(breakdown->digest->catalog, part->owner);
  if (part->symbol)
    return g_strdup(part->symbol);
  if (breakdown->level > EM_BY_THREAD && !part->library)
    return g_strdup(_("No frame left"));
  return g_strdup(part->library && *part->library ? em_text_basename(part->library) : _("Unknown"));
}

static void add_row(EmBreakdown *breakdown, EmPart *part) {
  const EmCatalog *catalog = breakdown->digest->catalog;
  const char *path = part->library && *part->library ? part->library : NULL;
  g_autofree char *label = make_label(breakdown, part), *printable = em_text_printable(label);
  part->label = em_table_keep(breakdown->table, printable);
  EmCell cells[] = {{.text = part->symbol},
                    {em_breakdown_percent(breakdown, part->weight)},
                    {part->weight},
                    {(double)part->samples},
                    {.text = em_text_basename(path)}};
  if (breakdown->level == EM_BY_LIBRARY) {
    cells[0] = cells[4];
    cells[4].text = path;
  } else if (breakdown->level != EM_BY_FUNCTION && part->owner.kind == EM_PICK_PROCESS) {
    cells[0].text = em_process_name(catalog, part->owner.id);
    cells[4] = em_id_cell(em_catalog_process(catalog, part->owner.id)->pid);
  } else if (breakdown->level != EM_BY_FUNCTION) {
    const gboolean has_id = part->owner.id && breakdown->level == EM_BY_THREAD;
    cells[0].text = em_thread_name(catalog, part->owner.id);
    cells[4] = em_id_cell(has_id ? em_catalog_thread(catalog, part->owner.id)->tid : EM_UNKNOWN);
  }
  em_table_add(breakdown->table, (EmRowLink){.parent = EM_NO_ROW}, cells);
}

EmStackScope em_drill_scope(const EmDrill *drill) {
  return (EmStackScope){.upid = drill->owner.kind == EM_PICK_PROCESS ? drill->owner.id : 0,
                        .utid = drill->owner.kind == EM_PICK_THREAD ? drill->owner.id : 0,
                        .library = (char *)drill->library,
                        .is_own = TRUE};
}

EmBreakdown *em_breakdown_build(EmDigest *digest, const EmSelection *selection, const EmStackOptions *options,
                                const EmDrill *drill) {
  g_autoptr(EmStackOptions) scoped = em_stack_options_copy(options);
  const EmStackScope scope = em_drill_scope(drill);
  em_stack_options_set_scope(scoped, &scope);
  g_autoptr(EmSampleWalk) walk = em_sample_walk_new(digest->recording, selection, scoped);
  g_autoptr(EmStrings) names = em_strings_new();
  EmBreakdown *breakdown = g_atomic_rc_box_new(EmBreakdown);
  *breakdown = (EmBreakdown){em_digest_ref(digest), drill->level, g_array_new(FALSE, FALSE, sizeof(EmPart)),
                             em_table_new(&em_breakdown_specs[drill->level], digest->recording)};
  Builder builder = {breakdown, em_sample_walk_filter(walk), em_recording_stacks(digest->recording), names};
  for (const EmWalkedSample *sample; (sample = em_sample_walk_next(walk));) {
    EmPart *part = part_of(&builder, sample);
    part->weight += sample->weight;
    part->samples++;
    breakdown->weight += sample->weight;
    breakdown->samples++;
  }
  g_array_sort(breakdown->parts, compare_parts);
  for (guint i = 0; i < breakdown->parts->len; i++)
    add_row(breakdown, &g_array_index(breakdown->parts, EmPart, i));
  const EmWeighing weighing = em_sample_walk_weighing(walk);
  breakdown->event = weighing.waits ? NULL : em_catalog_text(digest->catalog, weighing.event);
  breakdown->table->unit = weighing.unit;
  em_table_seal(breakdown->table);
  em_id_map_clear(&builder.by_source);
  em_id_map_clear(&builder.by_identity);
  return breakdown;
}

static void clear(gpointer data) {
  EmBreakdown *breakdown = data;
  g_array_unref(breakdown->parts);
  em_table_unref(breakdown->table);
  em_digest_unref(breakdown->digest);
}

EmBreakdown *em_breakdown_ref(EmBreakdown *breakdown) {
  return g_atomic_rc_box_acquire(breakdown);
}

void em_breakdown_unref(EmBreakdown *breakdown) {
  g_atomic_rc_box_release_full(breakdown, clear);
}

EmLabel em_breakdown_format(const EmBreakdown *breakdown, double weight) {
  return em_format_weight(breakdown->table->unit, weight);
}
