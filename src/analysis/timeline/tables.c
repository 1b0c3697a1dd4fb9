#include "analysis/timeline/tables.h"

#include "analysis/timeline/cpu-tables.h"
#include "analysis/timeline/state-tables.h"
#include "analysis/timeline/waits.h"
#include "analysis/timeline/wakeups.h"

const EmTableSpec *const em_timeline_table_specs[] = {
    &em_table_cpu_usage,  &em_table_thread_switches, &em_table_state_tree,  &em_table_state_list,
    &em_table_priorities, &em_table_frequencies,     &em_table_idle_states, &em_table_counters,
    &em_table_wakeups,    &em_table_why_slow,        &em_table_waited_for,  NULL};

const EmTableSpec *em_timeline_table_find(const char *name) {
  const EmTableSpec *const *spec = em_timeline_table_specs;
  while (*spec && !g_str_equal((*spec)->name, name))
    spec++;
  return *spec;
}

gboolean em_timeline_table_ascends(const EmTableSpec *spec) {
  const EmColumnType type = spec->columns[spec->sort_column].type;
  return em_timeline_table_find(spec->name) && (type == EM_COLUMN_ID || type == EM_COLUMN_SECONDS);
}

EmCell em_table_cell_by_key(const EmTable *table, guint32 row, const char *key) {
  for (guint column = 0; column < table->spec->column_count; column++)
    if (g_str_equal(table->spec->columns[column].key, key))
      return em_table_cell(table, row, column);
  g_assert_not_reached();
}
