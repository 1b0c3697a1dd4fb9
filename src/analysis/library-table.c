#include "analysis/library-table.h"

#include "analysis/sample-walk.h"
#include "base/error.h"
#include "base/id-map.h"
#include "base/text.h"
#include "store/snapshot.h"
#include "store/stacks.h"

static const EmColumn columns[EM_N_LIBRARY_COLUMNS] = {
    {"library", EM_COLUMN_TEXT, N_("Library"), N_("The name of the program or library")},
    {"self_pct", EM_COLUMN_PERCENT, N_("Own"), N_("Its share of the selection, counting its own code only")},
    {"total_pct", EM_COLUMN_PERCENT, N_("Total"), N_("Its share of the selection, with all that it calls")},
    {"self_samples", EM_COLUMN_COUNT, N_("Own Samples"), N_("Samples that were taken in its own code")},
    {"samples", EM_COLUMN_COUNT, N_("Samples"), N_("Samples whose stack passes through it")},
    {"unnamed_samples", EM_COLUMN_COUNT, N_("Unnamed"), N_("Samples in which one of its frames has no name")},
    {"symbols", EM_COLUMN_WORD, N_("Symbols"), N_("Whether its frames have names, and source lines too")},
    {"reason", EM_COLUMN_WORD, N_("Reason"), N_("Why names or lines are missing")},
    {"fix", EM_COLUMN_WORD, N_("Fix"), N_("How to get them")},
    {"build_id", EM_COLUMN_TEXT, N_("Build ID"), N_("What tells this build from any other")},
    {"path", EM_COLUMN_TEXT, N_("Path"), N_("Where it was on the recorded machine")},
};

static const struct {
  const char *reason, *fix;
} advice[EM_N_SYMBOL_STATES] = {
    [EM_SYMBOL_STATE_NO_FILE] = {N_("The file was not found"), N_("Import the file or its debug file")},
    [EM_SYMBOL_STATE_OTHER_BUILD] = {N_("The file on this machine is another build"),
                                     N_("Import the file that has this build ID")},
    [EM_SYMBOL_STATE_NO_BUILD_ID] = {N_("No build ID was recorded, so no file is known to be the right one"),
                                     N_("Import the recorded file under its own name")},
    [EM_SYMBOL_STATE_DAMAGED] = {N_("The file is damaged, or is no ELF file"), N_("Import an intact copy")},
    [EM_SYMBOL_STATE_HIDDEN] = {N_("The kernel hides its addresses from this user"),
                                N_("Record as root, or lower kernel.kptr_restrict")},
    [EM_SYMBOL_STATE_NO_JIT_MAP] = {N_("The code was generated at run time, and there is no map of it"),
                                    N_("Have the runtime write perf-PID.map, or import that file")},
    [EM_SYMBOL_STATE_STRIPPED] = {N_("The file is stripped"),
                                  N_("Import its debug file or an unstripped copy")},
    [EM_SYMBOL_STATE_NAMES] = {N_("No debug information was found"),
                               N_("Import its debug file, or build it with -g")},
    [EM_SYMBOL_STATE_NO_SUPPLEMENT] = {N_("The debug file refers to a dwz file that was not found"),
                                       N_("Import the whole folder of the debug package")},
};

typedef struct {
  double weight;
  gint64 samples;
} Sum;

typedef struct {
  EmStringId path;
  guint32 module;
  Sum own, total, unnamed;
  gboolean has_names, has_lines;
  EmStackId counted_for, unnamed_for; /* So that a stack counts once, however often it enters. */
} Library;

typedef struct {
  const EmStacks *stacks;
  GArray *locations, *libraries;
  EmIdMap by_key;    /* From module and path to the library's index, and one more. */
  guint32 *by_frame; /* The same. */
  const EmCatalog *catalog;
} Tally;

/* By stack. */
static Sum *sum_samples(EmRecording *recording, const EmSelection *selection) {
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  g_autoptr(EmSampleWalk) walk = em_sample_walk_new(recording, selection, options);
  Sum *sums = g_new0(Sum, MAX(em_recording_stacks(recording)->node_count, 1));
  for (const EmWalkedSample *sample; (sample = em_sample_walk_next(walk));)
    sums[sample->stack] = (Sum){sums[sample->stack].weight + sample->weight, sums[sample->stack].samples + 1};
  return sums;
}

/* NULL for a frame of no library. */
static Library *library_of(Tally *tally, guint32 frame_id) {
  const EmFrameRow *frame = &tally->stacks->frames[frame_id];
  if (!frame->library || em_library_is_context(em_catalog_text(tally->catalog, frame->library)))
    return NULL;
  if (!tally->by_frame[frame_id]) {
    const Library fresh = {frame->library,
                           g_array_index(tally->locations, EmLocationRow, frame->location).module};
    const guint64 key = em_pair(fresh.module, fresh.path);
    if (!em_id_map_get(&tally->by_key, key))
      em_id_map_set(&tally->by_key, key, g_array_append_val(tally->libraries, fresh)->len);
    tally->by_frame[frame_id] = em_id_map_get(&tally->by_key, key);
  }
  return &g_array_index(tally->libraries, Library, tally->by_frame[frame_id] - 1);
}

static void add(Sum *to, Sum sum) {
  to->weight += sum.weight;
  to->samples += sum.samples;
}

static void count_stack(Tally *tally, EmStackId stack, Sum sum) {
  for (EmStackId id = stack; id; id = tally->stacks->nodes[id].parent) {
    const EmFrameRow *frame = &tally->stacks->frames[tally->stacks->nodes[id].frame];
    Library *library = library_of(tally, tally->stacks->nodes[id].frame);
    if (!library)
      continue;
    if (id == stack)
      add(&library->own, sum);
    if (library->counted_for != stack)
      add(&library->total, sum);
    if (!frame->symbol && library->unnamed_for != stack)
      add(&library->unnamed, sum);
    library->counted_for = stack;
    library->unnamed_for = frame->symbol ? library->unnamed_for : stack;
    library->has_names |= frame->symbol != 0;
    library->has_lines |= frame->line != 0;
  }
}

/* Text formats and old recordings have no state. Generated code has no lines to miss. */
static EmSymbolState state_of(const Library *library, const EmModule *module) {
  if (module->symbols == EM_SYMBOL_STATE_NAMES && module->flags & EM_FRAME_JIT)
    return EM_SYMBOL_STATE_UNKNOWN;
  if (module->symbols && module->symbols < EM_N_SYMBOL_STATES)
    return module->symbols;
  return !library->unnamed.samples ? EM_SYMBOL_STATE_UNKNOWN
         : module->build_id        ? EM_SYMBOL_STATE_NO_FILE
                                   : EM_SYMBOL_STATE_NO_BUILD_ID;
}

/* Nobody builds the kernel with -g, and without its build id no vmlinux can be told to be the right one. */
static const char *fix_for(EmSymbolState state, const EmModule *module, const char *path) {
  if (state != EM_SYMBOL_STATE_NAMES || !path || *path != '[')
    return advice[state].fix;
  return module->build_id ? N_("Import the kernel’s debug package")
                          : N_("Record with perf, which keeps the kernel’s build ID");
}

static void add_row(EmTable *table, const Library *library, double all) {
  const EmModule *module = em_catalog_module(table->catalog, library->module);
  const char *path = em_catalog_text(table->catalog, library->path);
  const EmSymbolState state = state_of(library, module);
  const EmCell cells[EM_N_LIBRARY_COLUMNS] = {
      [EM_LIBRARY_NAME] = {.text = em_text_basename(path)},
      [EM_LIBRARY_OWN] = {all > 0 ? library->own.weight * 100 / all : NAN},
      [EM_LIBRARY_TOTAL] = {all > 0 ? library->total.weight * 100 / all : NAN},
      [EM_LIBRARY_OWN_SAMPLES] = {(double)library->own.samples},
      [EM_LIBRARY_SAMPLES] = {(double)library->total.samples},
      [EM_LIBRARY_UNNAMED] = {(double)library->unnamed.samples},
      [EM_LIBRARY_SYMBOLS] = {.text = library->has_lines   ? N_("names and lines")
                                      : library->has_names ? N_("names")
                                                           : N_("none")},
      [EM_LIBRARY_REASON] = {.text = advice[state].reason},
      [EM_LIBRARY_FIX] = {.text = fix_for(state, module, path)},
      [EM_LIBRARY_BUILD_ID] = {.text = em_catalog_text(table->catalog, module->build_id)},
      [EM_LIBRARY_PATH] = {.text = path},
  };
  em_table_add(table, (EmRowLink){EM_NO_ROW}, cells);
}

static void fill(EmTable *table, const EmSelection *selection) {
  const EmStacks *stacks = em_recording_stacks(table->recording);
  g_autofree Sum *sums = sum_samples(table->recording, selection);
  g_autofree guint32 *by_frame = g_new0(guint32, stacks->frame_count);
  g_autoptr(GArray) locations = em_recording_read_locations(table->recording);
  g_autoptr(GArray) libraries = g_array_new(FALSE, FALSE, sizeof(Library));
  Tally tally = {stacks, locations, libraries, .by_frame = by_frame, table->catalog};
  double all = 0;
  for (EmStackId stack = 0; stack < stacks->node_count; stack++) {
    all += sums[stack].weight;
    if (sums[stack].samples)
      count_stack(&tally, stack, sums[stack]);
  }
  em_id_map_clear(&tally.by_key);
  for (guint i = 0; i < libraries->len; i++)
    add_row(table, &g_array_index(libraries, Library, i), all);
}

const EmTableSpec em_table_libraries = {"libraries",    N_("Libraries"),      columns,   EM_N_LIBRARY_COLUMNS,
                                        EM_LIBRARY_OWN, 1 << EM_TRACK_SAMPLE, "samples", fill};
