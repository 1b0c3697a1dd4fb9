#include "live/tables.h"

#include "analysis/table-order.h"
#include "base/error.h"
#include "base/text.h"

guint32 em_live_view_columns(const EmLiveView *view) {
  const guint32 cpu = 1U << EM_TOP_CPU | 1U << EM_TOP_CPU_OF_ALL;
  guint32 columns = view->columns & ~(view->has_threads ? 0 : 1U << EM_TOP_TID);
  if (view->has_threads && !view->is_tree)
    columns &= ~(1U << EM_TOP_THREADS);
  if (columns & cpu)
    columns = (columns & ~cpu) | 1U << (view->is_of_all_cores ? EM_TOP_CPU_OF_ALL : EM_TOP_CPU);
  return columns;
}

EmLiveRequest em_live_view_request(const EmLiveView *view) {
  const guint32 used = view->columns | 1U << view->sort;
  const gboolean uses_memory =
      used & (1U << EM_TOP_MEMORY | 1U << EM_TOP_MEMORY_SHARE) || view->least_memory > 0;
  const guint32 wants =
      (view->has_threads ? EM_LIVE_WANTS_THREADS : 0) |
      (used >> EM_TOP_BLOCKER & 1 ? EM_LIVE_WANTS_BLOCKER : 0) |
      (used >> EM_TOP_USER & 1 || view->search ? EM_LIVE_WANTS_USER : 0) |
      (used >> EM_TOP_COMMAND & 1 || view->search || view->process_name ? EM_LIVE_WANTS_COMMAND : 0) |
      (uses_memory && view->memory_kinds ? EM_LIVE_WANTS_KINDS : 0);
  return view->pid ? (EmLiveRequest){0, view->pid, wants} : (EmLiveRequest){wants};
}

static gboolean is_named(const EmLiveTask *process, const char *name) {
  g_autofree char *program =
      process->command ? g_strndup(process->command, strcspn(process->command, " ")) : NULL;
  return g_strcmp0(process->name, name) == 0 || g_strcmp0(em_text_basename(program), name) == 0;
}

static gboolean is_found(const EmLiveTask *task, const EmLiveTask *process, const char *text) {
  gint64 id = 0;
  if (em_span_to_int(em_span(text), &id) && id > 0)
    return id == task->pid || id == task->tid;
  return em_text_contains(task->name, text) || em_text_contains(process->name, text) ||
         em_text_contains(process->user, text) || em_text_contains(process->command, text);
}

static gboolean passes(const EmLiveReading *reading, const EmLiveTask *task, const EmLiveView *view) {
  const EmLiveTask *process = em_live_task(reading, task->process);
  if (task->tid ? !view->has_threads : view->has_threads && !view->is_tree)
    return FALSE;
  return (!view->pid || task->pid == view->pid) &&
         (view->least_cpu <= 0 ||
          task->cpu > view->least_cpu * (view->is_of_all_cores ? reading->cpus->len : 1)) &&
         (view->least_memory <= 0 ||
          100 * em_live_memory(reading, task, view->memory_kinds) > view->least_memory * reading->memory) &&
         (!view->process_name || is_named(process, view->process_name)) &&
         (!view->search || is_found(task, process, view->search));
}

const EmLiveTask *em_live_row_task(const EmLiveReading *reading, const EmTable *table, guint32 row) {
  const EmRowLink *link = em_table_link(table, row);
  return em_live_find(reading, (gint32)link->upid, (gint32)link->utid);
}

guint32 em_live_task_row(const EmTable *table, gint32 pid, gint32 tid) {
  for (guint32 row = 0; row < table->links->len; row++)
    if (em_table_link(table, row)->upid == (guint32)pid && em_table_link(table, row)->utid == (guint32)tid)
      return row;
  return EM_NO_ROW;
}

static guint index_of(const EmLiveReading *reading, const EmLiveTask *task) {
  return task - em_live_task(reading, 0);
}

/* NULL at the top. A parent that is younger has only been given the pid since. */
static const EmLiveTask *find_parent(const EmLiveReading *reading, const EmLiveTask *task) {
  if (task->tid)
    return em_live_task(reading, task->process);
  const EmLiveTask *parent = em_live_find(reading, task->parent, 0);
  return parent && parent->start <= task->start ? parent : NULL;
}

static EmTable *build(const EmLiveReading *reading, const EmLiveView *view, const guint8 *is_kept,
                      gboolean is_tree) {
  enum { ABSENT, PENDING, FIRST_ROW };
  EmTable *table = em_table_new(&em_table_live, NULL);
  g_autofree guint32 *rows = g_new0(guint32, reading->tasks->len + 1);
  g_autoptr(GPtrArray) line = g_ptr_array_new(); /* A task, and its ancestors that have no row yet. */
  for (guint i = 0; i < reading->tasks->len; i++) {
    const EmLiveTask *task = is_kept[i] ? em_live_task(reading, i) : NULL;
    for (; task && rows[index_of(reading, task)] == ABSENT;
         task = is_tree ? find_parent(reading, task) : NULL) {
      rows[index_of(reading, task)] = PENDING;
      g_ptr_array_add(line, (gpointer)task);
    }
    guint32 parent = task && rows[index_of(reading, task)] >= FIRST_ROW
                         ? rows[index_of(reading, task)] - FIRST_ROW
                         : EM_NO_ROW;
    while (line->len) {
      EmCell cells[EM_N_TOP_COLUMNS];
      task = g_ptr_array_steal_index(line, line->len - 1);
      em_live_fill_cells(table, reading, task, view->columns | 1U << view->sort, view->memory_kinds, cells);
      parent = em_table_add(table, (EmRowLink){parent, task->pid, task->tid}, cells);
      rows[index_of(reading, task)] = FIRST_ROW + parent;
    }
  }
  em_table_seal(table);
  return table;
}

EmTable *em_live_task_table(const EmLiveReading *reading, const EmLiveView *view) {
  g_autofree guint8 *is_kept = g_new0(guint8, reading->tasks->len + 1);
  for (guint i = 0; i < reading->tasks->len; i++)
    is_kept[i] = passes(reading, em_live_task(reading, i), view);
  if (view->top) {
    g_autoptr(EmTable) all = build(reading, view, is_kept, FALSE);
    g_autoptr(GArray) rows = em_table_order(all, &(EmTableOrder){view->sort, view->ascending});
    for (guint i = view->top; i < rows->len; i++)
      is_kept[index_of(reading, em_live_row_task(reading, all, g_array_index(rows, EmShownRow, i).row))] =
          FALSE;
  }
  return build(reading, view, is_kept, view->is_tree);
}
