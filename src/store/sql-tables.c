#include "store/sql-tables.h"

#include "store/syscalls.h"

#include <math.h>

typedef enum { NUMBER, ID, CPU, TEXT, TIME } CellType;

typedef struct {
  CellType type;
  gint64 value;
} Cell;

/* What the source did not say stays NULL, which is the result unless another is set. */
static void put(sqlite3_context *result, const EmSqlPlace *place, Cell cell) {
  if (cell.type == TEXT)
    sqlite3_result_text(result, em_catalog_text(place->catalog, cell.value), -1, SQLITE_STATIC);
  else if (cell.type == ID     ? cell.value != 0
           : cell.type == CPU  ? cell.value >= 0
           : cell.type == TIME ? em_recording_has_time(place->recording)
                               : cell.value != EM_UNKNOWN)
    sqlite3_result_int64(result, cell.value);
}

static void get_process(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmProcess *process = em_catalog_process(place->catalog, place->id);
  const Cell cells[] = {{ID, place->id},
                        {NUMBER, process->pid},
                        {TEXT, process->name},
                        {TEXT, process->cmdline},
                        {ID, process->parent}};
  put(result, place, cells[column]);
}

static void get_thread(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmThread *thread = em_catalog_thread(place->catalog, place->id);
  const Cell cells[] = {{ID, place->id}, {NUMBER, thread->tid}, {ID, thread->upid}, {TEXT, thread->name}};
  put(result, place, cells[column]);
}

static void get_sched(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmSchedRow *row = place->row;
  /* A run whose end was missed is stored without length, so that it counts nowhere. */
  const gint64 dur = row->dur == 0 && !row->end_state ? -1 : row->dur;
  const Cell cells[] = {{TIME, row->ts}, {NUMBER, dur},          {CPU, place->track->cpu},
                        {ID, row->utid}, {TEXT, row->end_state}, {NUMBER, row->priority}};
  put(result, place, cells[column]);
}

static void get_state(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmStateRow *row = place->row;
  const Cell cells[] = {
      {TIME, row->ts},
      {NUMBER, row->dur},
      {ID, place->track->utid},
      {TEXT, row->state},
      {CPU, row->cpu},
      {ID, row->waker},
      {NUMBER, row->flags & EM_STAY_HAS_PRIORITY ? row->priority : EM_UNKNOWN},
      {NUMBER, row->waker && row->flags ? !!(row->flags & EM_STAY_FROM_INTERRUPT) : EM_UNKNOWN},
      {NUMBER, row->flags & EM_STAY_IO_WAIT      ? 1
               : row->flags & EM_STAY_NO_IO_WAIT ? 0
                                                 : EM_UNKNOWN},
      {TEXT, row->blocked_in}};
  put(result, place, cells[column]);
}

static void get_flow(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmFlowRow *row = place->row;
  const Cell cells[] = {{TIME, row->ts},
                        {NUMBER, row->dur},
                        {TEXT, row->name},
                        {ID, em_catalog_track(place->catalog, row->from_track)->utid},
                        {ID, em_catalog_track(place->catalog, row->to_track)->utid}};
  put(result, place, cells[column]);
}

static void get_gap(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmGapRow *row = place->row;
  const Cell cells[] = {{TIME, row->ts}, {NUMBER, row->dur}, {CPU, place->track->cpu}, {ID, row->lost}};
  put(result, place, cells[column]);
}

static void get_slice(sqlite3_context *result, const EmSqlPlace *place, int column) {
  enum { KIND_COLUMN = 4 };
  const EmSliceRow *row = place->row;
  const EmTrack *track = place->track;
  const Cell cells[] = {{TIME, row->ts},
                        {NUMBER, row->dur},
                        {TEXT, row->name},
                        {TEXT, row->category},
                        {TEXT, 0},
                        {NUMBER, track->kind == EM_TRACK_SPAN ? track->depth : 0},
                        {ID, track->utid},
                        {ID, em_catalog_track_process(place->catalog, track)},
                        {TEXT, row->arguments}};
  if (column == KIND_COLUMN)
    sqlite3_result_text(result,
                        track->kind == EM_TRACK_SPAN    ? "span"
                        : track->kind == EM_TRACK_ASYNC ? "async"
                                                        : "instant",
                        -1, SQLITE_STATIC);
  else
    put(result, place, cells[column]);
}

static void get_counter(sqlite3_context *result, const EmSqlPlace *place, int column) {
  enum { VALUE_COLUMN = 2 };
  const EmCounterRow *row = place->row;
  const Cell cells[] = {{TIME, row->ts},
                        {TEXT, place->track->name},
                        {ID, 0},
                        {CPU, place->track->cpu},
                        {ID, place->track->upid}};
  if (column == VALUE_COLUMN)
    sqlite3_result_double(result, row->value);
  else
    put(result, place, cells[column]);
}

static void get_sample(sqlite3_context *result, const EmSqlPlace *place, int column) {
  enum { WEIGHT_COLUMN = 4 };
  const EmSampleRow *row = place->row;
  const gboolean is_whole = fabs(row->weight) < 0x1p53 && row->weight == floor(row->weight);
  const Cell cells[] = {{TIME, row->ts},
                        {CPU, row->cpu},
                        {ID, place->track->utid},
                        {TEXT, place->track->name},
                        {NUMBER, is_whole ? (gint64)row->weight : 0},
                        {ID, row->stack}};
  if (column == WEIGHT_COLUMN && !is_whole)
    sqlite3_result_double(result, row->weight);
  else
    put(result, place, cells[column]);
}

static void get_metric(sqlite3_context *result, const EmSqlPlace *place, int column) {
  enum { NAME_COLUMN = 3, VALUE_COLUMN };
  const EmMetricRow *row = place->row;
  const Cell cells[] = {{TIME, row->ts + row->dur},
                        {ID, em_catalog_track_process(place->catalog, place->track)},
                        {ID, place->track->utid},
                        {ID, 0},
                        {ID, 0},
                        {NUMBER, row->dur}};
  if (column == NAME_COLUMN)
    sqlite3_result_text(result, em_metric_name(place->metric), -1, SQLITE_STATIC);
  else if (column == VALUE_COLUMN)
    sqlite3_result_double(result, row->values[place->metric]);
  else
    put(result, place, cells[column]);
}

static void get_stack(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmStackNode *node = &place->stacks->nodes[place->id];
  const Cell cells[] = {{ID, place->id}, {ID, node->parent}, {ID, node->frame}};
  put(result, place, cells[column]);
}

static void get_frame(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmFrameRow *frame = &place->stacks->frames[place->id];
  const Cell cells[] = {{ID, place->id},          {TEXT, frame->symbol}, {TEXT, frame->library},
                        {NUMBER, frame->address}, {TEXT, frame->file},   {ID, frame->line}};
  put(result, place, cells[column]);
}

static void get_syscall(sqlite3_context *result, const EmSqlPlace *place, int column) {
  enum { SECONDS_COLUMN = 5, CLOCK_COLUMN, EXACT_COLUMN };
  const EmSyscallTotal *total =
      &g_array_index(em_recording_syscalls(place->recording), EmSyscallTotal, place->id);
  const Cell cells[] = {{ID, em_catalog_thread(place->catalog, total->utid)->upid},
                        {ID, total->utid},
                        {TEXT, total->name},
                        {NUMBER, total->calls},
                        {NUMBER, total->errors}};
  if ((column == SECONDS_COLUMN || column == CLOCK_COLUMN) && total->nanoseconds == EM_UNKNOWN)
    sqlite3_result_null(result);
  else if (column == SECONDS_COLUMN)
    sqlite3_result_double(result, (double)total->nanoseconds / 1e9);
  else if (column == CLOCK_COLUMN)
    sqlite3_result_text(result, em_syscalls_have_cpu_time(place->catalog) ? "cpu" : "wall", -1,
                        SQLITE_STATIC);
  else if (column == EXACT_COLUMN)
    sqlite3_result_int(result, em_syscalls_are_exact(place->catalog));
  else
    put(result, place, cells[column]);
}

static void get_clock(sqlite3_context *result, const EmSqlPlace *place, int column) {
  const EmClock *clock = em_catalog_clock(place->catalog, place->id);
  const Cell cells[] = {{TEXT, clock->name}, {NUMBER, clock->ts}, {NUMBER, clock->value}};
  put(result, place, cells[column]);
}

static void get_warning(sqlite3_context *result, const EmSqlPlace *place, int column) {
  enum { MESSAGE_COLUMN = 2 };
  const EmWarning *warning = em_catalog_warning(place->catalog, place->id);
  const Cell cells[] = {{TEXT, warning->kind}, {NUMBER, warning->count}};
  if (column == MESSAGE_COLUMN)
    sqlite3_result_text(result, em_catalog_describe_warning(place->catalog, warning, FALSE), -1, g_free);
  else
    put(result, place, cells[column]);
}

static guint32 count_processes(EmSqlPlace *place) {
  return em_catalog_count(place->catalog, EM_PROCESSES);
}

static guint32 count_threads(EmSqlPlace *place) {
  return em_catalog_count(place->catalog, EM_THREADS);
}

static guint32 count_syscalls(EmSqlPlace *place) {
  return em_recording_syscalls(place->recording)->len;
}

static guint32 count_clocks(EmSqlPlace *place) {
  return em_catalog_count(place->catalog, EM_CLOCKS);
}

static guint32 count_warnings(EmSqlPlace *place) {
  return em_catalog_count(place->catalog, EM_WARNINGS);
}

static guint32 count_stacks(EmSqlPlace *place) {
  place->stacks = em_recording_stacks(place->recording);
  return place->stacks->node_count;
}

static guint32 count_frames(EmSqlPlace *place) {
  place->stacks = em_recording_stacks(place->recording);
  return place->stacks->frame_count;
}

const EmSqlTable em_sql_tables[] = {
    {"process", "upid INTEGER, pid INTEGER, name TEXT, cmdline TEXT, parent_upid INTEGER", "i----", 0,
     count_processes, get_process},
    {"thread", "utid INTEGER, tid INTEGER, upid INTEGER, name TEXT", "i---", 0, count_threads, get_thread},
    {"sched", "ts INTEGER, dur INTEGER, cpu INTEGER, utid INTEGER, end_state TEXT, priority INTEGER",
     "t-c---", 1 << EM_TRACK_SCHED, NULL, get_sched},
    {"thread_state",
     "ts INTEGER, dur INTEGER, utid INTEGER, state TEXT, cpu INTEGER, waker_utid INTEGER, priority INTEGER, irq_context INTEGER, io_wait INTEGER, blocked_function TEXT",
     "t-u-------", 1 << EM_TRACK_STATE, NULL, get_state},
    {"slice",
     "ts INTEGER, dur INTEGER, name TEXT, category TEXT, kind TEXT, depth INTEGER, utid INTEGER, upid INTEGER, arguments TEXT",
     "t-----up-", 1 << EM_TRACK_SPAN | 1 << EM_TRACK_ASYNC | 1 << EM_TRACK_INSTANT, NULL, get_slice},
    {"flow", "ts INTEGER, dur INTEGER, name TEXT, from_utid INTEGER, to_utid INTEGER", "t----",
     1 << EM_TRACK_FLOW, NULL, get_flow},
    {"gap", "ts INTEGER, dur INTEGER, cpu INTEGER, lost INTEGER", "t-c-", 1 << EM_TRACK_GAP, NULL, get_gap},
    {"counter", "ts INTEGER, name TEXT, value REAL, cpu INTEGER, upid INTEGER", "t--cp",
     1 << EM_TRACK_COUNTER, NULL, get_counter},
    {"sample", "ts INTEGER, cpu INTEGER, utid INTEGER, event TEXT, weight NUMERIC, stack_id INTEGER",
     "t-u---", 1 << EM_TRACK_SAMPLE, NULL, get_sample},
    {"stack", "id INTEGER, parent_id INTEGER, frame_id INTEGER", "isf", 0, count_stacks, get_stack},
    {"frame", "id INTEGER, symbol TEXT, library TEXT, address INTEGER, file TEXT, line INTEGER", "i-----", 0,
     count_frames, get_frame},
    {"metric", "ts INTEGER, upid INTEGER, utid INTEGER, name TEXT, value REAL, dur INTEGER", "tpu---",
     1 << EM_TRACK_METRIC, NULL, get_metric},
    {"syscall",
     "upid INTEGER, utid INTEGER, name TEXT, calls INTEGER, errors INTEGER, seconds REAL, clock TEXT, exact INTEGER",
     "--------", 0, count_syscalls, get_syscall},
    {"clock", "name TEXT, ts INTEGER, value INTEGER", "---", 0, count_clocks, get_clock},
    {"warning", "kind TEXT, count INTEGER, message TEXT", "---", 0, count_warnings, get_warning},
    {NULL},
};
