#include "analysis/syscall-table.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/id-map.h"
#include "base/text.h"
#include "store/syscalls.h"

enum { CALL, SHARE, SECONDS, MEAN, CALLS, ERRORS, COMMAND, PID, TID, CLOCK, COUNTS, N_COLUMNS };

static const EmColumn columns[N_COLUMNS] = {
    {"syscall", EM_COLUMN_TEXT, N_("syscall"), N_("The name of the system call")},
    /* xgettext:no-c-format */
    {"time_pct", EM_COLUMN_DECIMAL, N_("%time"),
     N_("Its share of the time in all the selected system calls")},
    {"seconds", EM_COLUMN_SECONDS, N_("seconds"),
     N_("Time from entry to return, summed over threads; as wall time it includes waiting")},
    {"usecs_per_call", EM_COLUMN_DECIMAL, N_("usecs/call"), N_("The mean time of one call, in microseconds")},
    {"calls", EM_COLUMN_COUNT, N_("calls"), N_("How many calls returned")},
    {"errors", EM_COLUMN_COUNT, N_("errors"), N_("How many of them failed or were interrupted")},
    {"name", EM_COLUMN_TEXT, N_("Command"), N_("The name of the process or thread")},
    {"pid", EM_COLUMN_ID, N_("PID"), N_("Process id")},
    {"tid", EM_COLUMN_ID, N_("TID"), N_("Thread id")},
    {"clock", EM_COLUMN_WORD, N_("Clock"), N_("Whether seconds are wall time or CPU time")},
    {"counts", EM_COLUMN_WORD, N_("Counts"), N_("Exact, or a lower bound because events were lost")},
};

/* One call of one thread, or of all. */
typedef struct {
  EmSyscallTotal sum;
  EmUpid upid; /* 0 if several processes made it. */
} Call;

static double number_of(gint64 value) {
  return value == EM_UNKNOWN ? NAN : (double)value;
}

static void add_row(EmTable *table, const Call *call, double all_nanoseconds, guint32 parent) {
  const EmCatalog *catalog = table->catalog;
  const EmSyscallTotal *sum = &call->sum;
  const double nanoseconds = number_of(sum->nanoseconds);
  const char *clock = em_syscalls_have_cpu_time(catalog) ? N_("cpu") : N_("wall");
  const gboolean is_thread = parent != EM_NO_ROW;
  const EmCell cells[N_COLUMNS] = {
      [CALL] = {.text = em_catalog_text(catalog, sum->name)},
      [SHARE] = {all_nanoseconds > 0 ? nanoseconds * 100 / all_nanoseconds : NAN},
      [SECONDS] = {nanoseconds / EM_SECOND},
      [MEAN] = {sum->calls > 0 ? nanoseconds / 1000 / (double)sum->calls : NAN},
      [CALLS] = {number_of(sum->calls)},
      [ERRORS] = {number_of(sum->errors)},
      [COMMAND] = {.text =
                       is_thread ? em_thread_name(catalog, sum->utid) : em_process_name(catalog, call->upid)},
      [PID] = em_id_cell(em_catalog_process(catalog, call->upid)->pid),
      [TID] = em_id_cell(is_thread ? em_catalog_thread(catalog, sum->utid)->tid : EM_UNKNOWN),
      [CLOCK] = {.text = isnan(nanoseconds) ? NULL : clock},
      [COUNTS] = {.text = table->is_lower_bound ? N_("lower bound") : N_("exact")},
  };
  em_table_add(table, (EmRowLink){parent, is_thread ? call->upid : 0, is_thread ? sum->utid : 0, NULL},
               cells);
}

static Call call_of(const EmCatalog *catalog, const GArray *totals, guint index) {
  const EmSyscallTotal *total = &g_array_index(totals, EmSyscallTotal, index);
  return (Call){*total, em_catalog_thread(catalog, total->utid)->upid};
}

static void merge(Call *into, const Call *other) {
  into->upid = into->upid == other->upid ? into->upid : 0;
  em_syscall_total_add(&into->sum, &other->sum);
}

static void fill(EmTable *table, const EmSelection *selection) {
  const EmCatalog *catalog = table->catalog;
  g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(EmSyscallTotal));
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind == EM_TRACK_SYSCALL && em_selection_has_track(selection, catalog, track))
      em_syscalls_add_up(table->recording, id, selection->range, totals);
  }
  g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Call));
  g_auto(EmIdMap) rows = {0}; /* By name, and one more. */
  double all_nanoseconds = 0;
  for (guint i = 0; i < totals->len; i++) {
    const Call call = call_of(catalog, totals, i);
    const guint32 row = em_id_map_get(&rows, call.sum.name);
    if (row)
      merge(&g_array_index(calls, Call, row - 1), &call);
    else
      em_id_map_set(&rows, call.sum.name, g_array_append_val(calls, call)->len);
    all_nanoseconds += (double)MAX(call.sum.nanoseconds, 0);
  }
  table->is_lower_bound = !em_syscalls_are_exact(catalog);
  for (guint i = 0; i < calls->len; i++)
    add_row(table, &g_array_index(calls, Call, i), all_nanoseconds, EM_NO_ROW);
  for (guint i = 0; i < totals->len; i++) {
    const Call call = call_of(catalog, totals, i);
    if (call.sum.utid)
      add_row(table, &call, all_nanoseconds, em_id_map_get(&rows, call.sum.name) - 1);
  }
}

static void add_warning(GPtrArray *lines, const EmCatalog *catalog, const char *kind) {
  const EmWarning *warning = kind ? em_catalog_find_warning(catalog, kind) : NULL;
  g_autofree char *text = warning ? em_catalog_describe_warning(catalog, warning, TRUE) : NULL;
  g_autofree char *printable = text ? em_text_printable(text) : NULL;
  if (printable)
    g_ptr_array_add(lines, g_strdup_printf(_("%s."), printable));
}

static char *describe(EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const char *method = em_catalog_get(catalog, EM_KEY_SYSCALL_METHOD);
  const char *obstacle = em_catalog_get(catalog, EM_KEY_OBSTACLE_PREFIX "syscalls");
  g_autoptr(GPtrArray) lines = g_ptr_array_new_null_terminated(0, g_free, TRUE);
  if (g_strcmp0(method, "tracepoints") == 0)
    g_ptr_array_add(
        lines,
        g_strdup(_(
            "Counted with tracepoints, which add about 2 µs to each call. Seconds are wall time, waiting included.")));
  if (g_strcmp0(method, "ptrace") == 0)
    g_ptr_array_add(
        lines,
        g_strdup(_(
            "Counted with ptrace, which adds tens of µs to each call. Seconds are wall time, waiting and part of that cost included.")));
  if (method && em_catalog_count_rows(catalog, EM_TRACK_SYSCALL) == 0)
    g_ptr_array_add(lines, g_strdup(_("No system call has returned.")));
  add_warning(lines, catalog, EM_SYSCALLS_LOST);
  if (g_strcmp0(obstacle, EM_SYSCALLS_SLOWED) != 0)
    add_warning(lines, catalog, obstacle);
  return lines->len ? g_strjoinv("\n", (char **)lines->pdata) : NULL;
}

const EmTableSpec em_table_syscalls = {"syscalls", N_("System Calls"),    columns,    N_COLUMNS,
                                       SECONDS,    1 << EM_TRACK_SYSCALL, "syscalls", fill,
                                       describe};
