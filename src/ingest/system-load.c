#include "ingest/system-load.h"

#include "base/units.h"
#include "ingest/metrics-private.h"
#include "store/system-counters.h"

#include <math.h>

typedef struct {
  guint64 sweep;
  double periods, throttled_periods;
  double throttled_pct; /* In the interval that ends with `sweep`. */
} Group;

/* Of the groups above a process, the one that was throttled most counts. */
typedef struct {
  gint32 pid;
  double throttled_pct, quota_pct;
  const char *file;
  gboolean has_rows;
} Member;

struct EmSystemLoad {
  guint64 sweep;
  double last[EM_N_LOADS];
  gboolean has_rows[EM_N_LOADS];
  GHashTable *groups;  /* Group by file. */
  GHashTable *members; /* Member by upid, for those that are throttled or just were. */
};

EmSystemLoad *em_system_load_new(void) {
  EmSystemLoad *load = g_new0(EmSystemLoad, 1);
  load->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  load->members = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  return load;
}

void em_system_load_free(EmSystemLoad *load) {
  g_hash_table_unref(load->groups);
  g_hash_table_unref(load->members);
  g_free(load);
}

static gboolean is_after_sweep(const EmMetrics *metrics) {
  return !metrics->is_in_sweep && metrics->load->sweep < metrics->sweep;
}

static const Group *update_group(EmMetrics *metrics, const EmQuotaReading *reading) {
  Group *group = g_hash_table_lookup(metrics->load->groups, reading->file);
  if (!group)
    g_hash_table_insert(metrics->load->groups, g_strdup(reading->file), group = g_new0(Group, 1));
  if (group->sweep == metrics->sweep)
    return group;
  const double periods = reading->periods - group->periods,
               throttled = reading->throttled_periods - group->throttled_periods;
  const gboolean is_known = group->sweep && group->sweep + 1 == metrics->sweep && periods > 0;
  *group = (Group){metrics->sweep, reading->periods, reading->throttled_periods,
                   is_known ? CLAMP(100 * throttled / periods, 0, 100) : 0};
  return group;
}

gboolean em_metrics_quota(EmMetrics *metrics, const EmQuotaReading *reading) {
  if (!is_after_sweep(metrics))
    return FALSE;
  const EmProcessLife *process = g_hash_table_lookup(metrics->by_pid, GINT_TO_POINTER(reading->pid));
  const double throttled_pct = update_group(metrics, reading)->throttled_pct;
  if (!process || !process->upid || throttled_pct == 0 || !(metrics->setup.wanted & 1U << EM_METRIC_CPU))
    return TRUE;
  Member *member = g_hash_table_lookup(metrics->load->members, GUINT_TO_POINTER(process->upid));
  if (!member && !(process->life.growth[EM_COUNT_USER] + process->life.growth[EM_COUNT_SYSTEM] > 0))
    return TRUE;
  if (!member)
    g_hash_table_insert(metrics->load->members, GUINT_TO_POINTER(process->upid), member = g_new0(Member, 1));
  const char *file =
      em_catalog_text(metrics->ingest->catalog, em_ingest_text(metrics->ingest, em_span(reading->file)));
  if (throttled_pct > member->throttled_pct)
    *member = (Member){reading->pid, throttled_pct, reading->quota_pct, file, member->has_rows};
  return TRUE;
}

static void write_counter(EmMetrics *metrics, const char *name, EmUpid upid, double value) {
  em_ingest_counter(metrics->ingest, em_ingest_text(metrics->ingest, em_span(name)), EM_NO_CPU, upid,
                    (EmCounterRow){metrics->last_ts, round(value * 100) / 100});
}

/* Returns whether its throttling has ended. */
static gboolean write_member(gpointer upid, gpointer value, gpointer data) {
  EmMetrics *metrics = data;
  Member *member = value;
  write_counter(metrics, EM_COUNTER_THROTTLED, GPOINTER_TO_UINT(upid), member->throttled_pct);
  if (member->throttled_pct == 0)
    return TRUE;
  write_counter(metrics, EM_COUNTER_QUOTA, GPOINTER_TO_UINT(upid), member->quota_pct);
  if (!member->has_rows)
    em_catalog_set(metrics->ingest->catalog, em_label(EM_KEY_QUOTA_PREFIX "%d", member->pid).text,
                   em_span(member->file));
  *member = (Member){.has_rows = TRUE};
  return FALSE;
}

static gboolean is_outdated(gpointer file, gpointer group, gpointer metrics) {
  return ((const Group *)group)->sweep != ((const EmMetrics *)metrics)->sweep;
}

static void write_loads(EmMetrics *metrics, const double *loads) {
  static const struct {
    const char *name;
    EmMetric wanted_with;
  } counters[EM_N_LOADS] = {
      [EM_LOAD_BUSY] = {EM_COUNTER_BUSY, EM_METRIC_CPU},
      [EM_LOAD_KERNEL] = {EM_COUNTER_KERNEL, EM_METRIC_CPU},
      [EM_LOAD_STEAL] = {EM_COUNTER_STEAL, EM_METRIC_CPU},
      [EM_LOAD_CPU_STALL] = {EM_COUNTER_CPU_PRESSURE, EM_METRIC_CPU},
      [EM_LOAD_MEMORY_STALL] = {EM_COUNTER_MEMORY_PRESSURE, EM_METRIC_RSS},
      [EM_LOAD_IO_STALL] = {EM_COUNTER_IO_PRESSURE, EM_METRIC_READ},
      [EM_LOAD_SWAPPED_IN] = {EM_COUNTER_SWAP_IN, EM_METRIC_RSS},
      [EM_LOAD_SWAPPED_OUT] = {EM_COUNTER_SWAP_OUT, EM_METRIC_RSS},
      [EM_LOAD_STORAGE] = {EM_COUNTER_STORAGE, EM_METRIC_READ},
  };
  EmSystemLoad *load = metrics->load;
  const double seconds = (double)(metrics->ts - metrics->last_ts) / EM_SECOND,
               ticks = loads[EM_LOAD_TICKS] - load->last[EM_LOAD_TICKS];
  for (EmLoad kind = EM_LOAD_BUSY; kind < EM_N_LOADS; kind++) {
    const double rate = (loads[kind] - load->last[kind]) / (kind <= EM_LOAD_STEAL ? ticks : seconds);
    if (!isfinite(rate) || !(metrics->setup.wanted & 1U << counters[kind].wanted_with))
      continue;
    if (load->has_rows[kind] |= rate > 0)
      write_counter(metrics, counters[kind].name, 0,
                    kind <= EM_LOAD_IO_STALL ? CLAMP(100 * rate, 0, 100) : MAX(rate, 0));
  }
}

gboolean em_metrics_system(EmMetrics *metrics, const double loads[EM_N_LOADS]) {
  EmSystemLoad *load = metrics->load;
  if (!is_after_sweep(metrics))
    return FALSE;
  if (load->sweep && load->sweep + 1 == metrics->sweep)
    write_loads(metrics, loads);
  g_hash_table_foreach_remove(load->members, write_member, metrics);
  g_hash_table_foreach_remove(load->groups, is_outdated, metrics);
  memcpy(load->last, loads, sizeof load->last);
  load->sweep = metrics->sweep;
  return TRUE;
}
