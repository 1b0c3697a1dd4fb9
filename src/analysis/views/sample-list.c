#include "analysis/views/sample-list.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/text.h"

static const EmColumn sample_columns[EM_N_SAMPLE_COLUMNS] = {
    {"seconds", EM_COLUMN_SECONDS, N_("Time"), N_("Seconds since the recording’s start")},
    {"cpu", EM_COLUMN_ID, N_("Core"), N_("The CPU that the sample was taken on")},
    {"process", EM_COLUMN_TEXT, N_("Process"), N_("The process that was sampled")},
    {"pid", EM_COLUMN_ID, N_("PID"), N_("The id of the process")},
    {"thread", EM_COLUMN_TEXT, N_("Thread"), N_("The thread that was sampled")},
    {"tid", EM_COLUMN_ID, N_("TID"), N_("The id of the thread")},
    {"state", EM_COLUMN_STATE, N_("State"), N_("What the thread was doing")},
    {"symbol", EM_COLUMN_TEXT, N_("Top Frame"), N_("The function of the innermost frame")},
    {"library", EM_COLUMN_TEXT, N_("Library"), N_("The file that the code is in")},
    {"weight", EM_COLUMN_WEIGHT, N_("Weight"), N_("Time for a clock, and otherwise the count of events")},
};

static const EmColumn frame_columns[EM_N_STACK_COLUMNS] = {
    {"depth", EM_COLUMN_ID, "#", N_("How many frames lie inside this one")},
    {"symbol", EM_COLUMN_TEXT, N_("Stack"), N_("The frames of the selected sample, innermost first")},
    {"library", EM_COLUMN_TEXT, N_("Library"), N_("The file that the code is in")},
    {"file", EM_COLUMN_TEXT, N_("File"), N_("The source file")},
    {"line", EM_COLUMN_ID, N_("Line"), N_("The line of the source file")},
    {"kind", EM_COLUMN_WORD, N_("Kind"), N_("Whether the function was inlined into its caller")},
};

const EmTableSpec em_table_samples = {"samples",           N_("Sample List"), sample_columns,
                                      EM_N_SAMPLE_COLUMNS, EM_SAMPLE_TIME,    1 << EM_TRACK_SAMPLE};
const EmTableSpec em_table_sample_stack = {"sample-stack",     N_("Stack"),    frame_columns,
                                           EM_N_STACK_COLUMNS, EM_STACK_DEPTH, 1 << EM_TRACK_SAMPLE};

static EmCell cell_of(const EmSampleList *list, const EmListedSample *sample, guint column) {
  const EmCatalog *catalog = em_recording_catalog(list->recording);
  const EmThread *thread = em_catalog_thread(catalog, sample->utid);
  const EmStackFilter *filter = em_sample_walk_filter(list->walk);
  switch (column) {
  case EM_SAMPLE_TIME:
    return (EmCell){list->start == EM_UNKNOWN ? NAN : (double)(sample->ts - list->start) / EM_SECOND};
  case EM_SAMPLE_CPU:
    return em_id_cell(sample->cpu < 0 ? EM_UNKNOWN : sample->cpu);
  case EM_SAMPLE_PROCESS:
    return (EmCell){.text = em_process_name(catalog, thread->upid)};
  case EM_SAMPLE_PID:
    return em_id_cell(thread->upid ? em_catalog_process(catalog, thread->upid)->pid : EM_UNKNOWN);
  case EM_SAMPLE_THREAD:
    return (EmCell){.text = em_thread_name(catalog, sample->utid)};
  case EM_SAMPLE_TID:
    return em_id_cell(sample->utid ? thread->tid : EM_UNKNOWN);
  case EM_SAMPLE_STATE:
    return (EmCell){.text = sample->utid ? sample->state : NULL};
  case EM_SAMPLE_SYMBOL:
    return (EmCell){.text = em_stack_filter_function(filter, sample->function).name};
  case EM_SAMPLE_LIBRARY:
    return (EmCell){.text = em_text_basename(em_stack_filter_function(filter, sample->function).library)};
  default:
    return (EmCell){sample->weight};
  }
}

typedef struct {
  const EmSampleList *list;
  const EmTableOrder *order;
} Sorting;

/* As em_table_order() does: unknown values come last. */
static int compare_cells(const Sorting *sorting, const EmListedSample *first, const EmListedSample *second) {
  const guint column = sorting->order->column;
  const EmCell x = cell_of(sorting->list, first, column), y = cell_of(sorting->list, second, column);
  const int direction = sorting->order->ascending ? 1 : -1;
  if (!em_column_is_text(&sample_columns[column]))
    return isnan(x.number) || isnan(y.number) ? !isnan(y.number) - !isnan(x.number)
                                              : ((x.number > y.number) - (x.number < y.number)) * direction;
  if (x.text == y.text || !x.text || !y.text)
    return !x.text - !y.text;
  return g_ascii_strcasecmp(x.text, y.text) * direction;
}

static gint compare_samples(gconstpointer a, gconstpointer b, gpointer data) {
  const Sorting *sorting = data;
  const EmListedSample *first = a, *second = b;
  const int by_time = (first->ts > second->ts) - (first->ts < second->ts);
  if (sorting->order->column == EM_SAMPLE_TIME)
    return sorting->order->ascending ? by_time : -by_time;
  const int by_cell = compare_cells(sorting, first, second);
  return by_cell ? by_cell : by_time;
}

EmSampleList *em_sample_list_build(EmRecording *recording, const EmSelection *selection,
                                   const EmStackOptions *options, const EmTableOrder *order) {
  const EmStacks *stacks = em_recording_stacks(recording);
  EmSampleList *list = g_atomic_rc_box_new(EmSampleList);
  *list = (EmSampleList){.recording = em_recording_ref(recording),
                         .start = em_recording_has_time(recording) ? em_recording_span(recording).from
                                                                   : EM_UNKNOWN,
                         .selection = em_selection_copy(selection),
                         .samples = g_array_new(FALSE, FALSE, sizeof(EmListedSample))};
  list->walk = em_sample_walk_new(recording, list->selection, options);
  EmStackFilter *filter = em_sample_walk_filter(list->walk);
  for (const EmWalkedSample *sample; (sample = em_sample_walk_next(list->walk));) {
    const EmStackId top = em_stack_filter_innermost(filter, sample->stack);
    const EmListedSample listed = {sample->ts,
                                   sample->weight,
                                   sample->state,
                                   sample->stack,
                                   top ? em_stack_filter_function_id(filter, stacks->nodes[top].frame) : 0,
                                   sample->utid,
                                   (gint32)CLAMP(sample->cpu, EM_NO_CPU, G_MAXINT32)};
    g_array_append_val(list->samples, listed);
  }
  g_array_sort_with_data(list->samples, compare_samples, &(Sorting){list, order});
  return list;
}

static void clear(gpointer data) {
  EmSampleList *list = data;
  g_array_unref(list->samples);
  em_sample_walk_free(list->walk);
  em_selection_free(list->selection);
  em_recording_unref(list->recording);
}

EmSampleList *em_sample_list_ref(EmSampleList *list) {
  return g_atomic_rc_box_acquire(list);
}

void em_sample_list_unref(EmSampleList *list) {
  g_atomic_rc_box_release_full(list, clear);
}

guint32 em_sample_list_find(const EmSampleList *list, const EmListedSample *sample) {
  for (guint32 index = 0; index < list->samples->len; index++) {
    const EmListedSample *other = em_sample_list_get(list, index);
    if (other->ts == sample->ts && other->utid == sample->utid && other->stack == sample->stack)
      return index;
  }
  return EM_NO_ROW;
}

EmTable *em_sample_list_slice(const EmSampleList *list, guint32 first, guint32 count) {
  EmTable *table = em_table_new(&em_table_samples, list->recording);
  table->unit = em_sample_walk_weighing(list->walk).unit;
  for (guint32 index = first; index < list->samples->len && index - first < count; index++) {
    EmCell cells[EM_N_SAMPLE_COLUMNS];
    for (guint column = 0; column < EM_N_SAMPLE_COLUMNS; column++)
      cells[column] = cell_of(list, em_sample_list_get(list, index), column);
    if (cells[EM_SAMPLE_SYMBOL].text)
      cells[EM_SAMPLE_SYMBOL].text = g_string_chunk_insert_const(table->texts, cells[EM_SAMPLE_SYMBOL].text);
    em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
  }
  em_table_seal(table);
  return table;
}

EmTable *em_sample_list_stack(const EmSampleList *list, guint32 index) {
  EmTable *table = em_table_new(&em_table_sample_stack, list->recording);
  EmStackFilter *filter = em_sample_walk_filter(list->walk);
  const EmStacks *stacks = em_recording_stacks(list->recording);
  const EmStackId stack = index == EM_NO_ROW ? 0 : em_sample_list_get(list, index)->stack;
  for (EmStackId node = em_stack_filter_innermost(filter, stack); node;
       node = em_stack_filter_caller(filter, node)) {
    const guint32 id = stacks->nodes[node].frame;
    const EmFrameRow *frame = &stacks->frames[id];
    const EmFunction function = em_stack_filter_function(filter, em_stack_filter_function_id(filter, id));
    const EmCell cells[] = {{(double)table->links->len},
                            {.text = em_table_keep(table, function.name)},
                            {.text = function.library},
                            {.text = em_catalog_text(table->catalog, frame->file)},
                            em_id_cell(frame->line > 0 ? frame->line : EM_UNKNOWN),
                            {.text = frame->flags & EM_FRAME_INLINED ? N_("inlined") : NULL}};
    em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
  }
  em_table_seal(table);
  return table;
}
