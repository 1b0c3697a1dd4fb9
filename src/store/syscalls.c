#include "store/syscalls.h"

#include "base/id-map.h"
#include "store/query.h"
#include "store/recording-private.h"

/* A damaged file must not overflow a sum. */
static void add(gint64 *sum, gint64 value) {
  if (value >= 0)
    *sum = MIN(MAX(*sum, 0) + MIN(value, EM_TIME_MAX), EM_TIME_MAX);
}

void em_syscall_total_add(EmSyscallTotal *total, const EmSyscallTotal *other) {
  add(&total->calls, other->calls);
  add(&total->errors, other->errors);
  add(&total->nanoseconds, other->nanoseconds);
}

static gboolean counts_in(const EmSyscallRow *row, EmRange range) {
  const guint64 length = (guint64)range.to - (guint64)range.from;
  return row->dur >= 0 &&
         (guint64)em_range_overlap(range, row->ts, row->ts + row->dur) * 2 >= MIN((guint64)row->dur, length);
}

void em_syscalls_add_up(EmRecording *recording, EmTrackId track, EmRange range, GArray *totals) {
  g_auto(EmIdMap) places = {0}; /* By name, and one more. */
  g_auto(EmScan) scan = em_scan(recording, track, range);
  for (const EmSyscallRow *row; (row = em_scan_next(&scan));) {
    if (!counts_in(row, range))
      continue;
    if (!em_id_map_get(&places, row->name)) {
      const EmSyscallTotal empty = {em_catalog_track(recording->catalog, track)->utid, row->name, EM_UNKNOWN,
                                    EM_UNKNOWN, EM_UNKNOWN};
      em_id_map_set(&places, row->name, g_array_append_val(totals, empty)->len);
    }
    EmSyscallTotal *total = &g_array_index(totals, EmSyscallTotal, em_id_map_get(&places, row->name) - 1);
    em_syscall_total_add(total, &(EmSyscallTotal){.calls = row->calls, row->errors, row->nanoseconds});
  }
}

const GArray *em_recording_syscalls(EmRecording *recording) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->stacks_mutex);
  if (recording->syscalls)
    return recording->syscalls;
  recording->syscalls = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmSyscallTotal)), 1);
  for (EmTrackId id = 1; id < em_catalog_count(recording->catalog, EM_TRACKS); id++)
    if (em_catalog_track(recording->catalog, id)->kind == EM_TRACK_SYSCALL)
      em_syscalls_add_up(recording, id, EM_ALL_TIME, recording->syscalls);
  return recording->syscalls;
}

gboolean em_syscalls_have_cpu_time(const EmCatalog *catalog) {
  return g_strcmp0(em_catalog_get(catalog, EM_KEY_SYSCALL_CLOCK), "cpu") == 0;
}

gboolean em_syscalls_are_exact(const EmCatalog *catalog) {
  return !em_catalog_find_warning(catalog, EM_SYSCALLS_LOST);
}
