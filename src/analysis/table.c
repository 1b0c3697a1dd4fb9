#include "analysis/table.h"

#include "analysis/call-table.h"
#include "analysis/findings/findings.h"
#include "analysis/library-table.h"
#include "analysis/metric-tables.h"
#include "analysis/names.h"
#include "analysis/reports/listing-tables.h"
#include "analysis/snapshot/tables.h"
#include "analysis/syscall-table.h"
#include "analysis/trace-tables.h"
#include "base/error.h"
#include "base/text.h"

const EmTableSpec *const em_table_specs[] = {&em_table_cpu,
                                             &em_table_memory,
                                             &em_table_io,
                                             &em_table_switches,
                                             &em_table_syscalls,
                                             &em_table_gpu,
                                             &em_table_cores,
                                             &em_table_listed_threads,
                                             &em_table_listed_processes,
                                             &em_table_mappings,
                                             &em_table_system,
                                             &em_table_cpu_by_process,
                                             &em_table_cpu_by_thread,
                                             &em_table_thread_states,
                                             &em_table_slices,
                                             &em_table_thread_groups,
                                             &em_table_functions,
                                             &em_table_libraries,
                                             NULL};

const EmTableSpec *em_table_spec_find(const char *name) {
  const EmTableSpec *const *spec = em_table_specs;
  while (*spec && !g_str_equal((*spec)->name, name))
    spec++;
  /* That one is too wide for an overview. */
  return g_str_equal(name, em_table_threads.name) ? &em_table_threads : *spec;
}

gboolean em_table_spec_is_available(const EmTableSpec *spec, const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const char *collected = em_catalog_get(catalog, EM_KEY_COLLECT);
  g_auto(GStrv) parts = collected ? g_strsplit(collected, ",", -1) : NULL;
  gboolean has_data = FALSE;
  if (em_report_decides_table(spec, catalog, &has_data))
    return has_data;
  if (parts && spec->collect && !g_strv_contains((const char *const *)parts, spec->collect))
    return FALSE;
  if (parts && spec->collect && spec->describe)
    return TRUE;
  if (spec == &em_table_thread_groups || spec == &em_table_threads)
    return em_catalog_is_snapshot(catalog);
  if ((spec == &em_table_slices || spec == &em_table_findings) && em_catalog_is_snapshot(catalog))
    return FALSE; /* Its instants only carry facts, and no rule judges its stacks. */
  if (spec == &em_table_libraries && g_strcmp0(em_catalog_get(catalog, EM_KEY_FORMAT), "folded") == 0)
    return FALSE; /* The format has no place for them. */
  for (int kind = 0; kind < EM_N_TRACK_KINDS; kind++)
    if (spec->kinds & 1U << kind && em_catalog_count_rows(catalog, kind) > 0)
      return TRUE;
  return FALSE;
}

EmTable *em_table_new(const EmTableSpec *spec, EmRecording *recording) {
  EmTable *table = g_atomic_rc_box_new(EmTable);
  *table = (EmTable){.spec = spec,
                     .recording = recording ? em_recording_ref(recording) : NULL,
                     .catalog = recording ? em_recording_catalog(recording) : NULL,
                     .links = g_array_new(FALSE, FALSE, sizeof(EmRowLink)),
                     .cells = g_array_new(FALSE, FALSE, sizeof(EmCell)),
                     .texts = g_string_chunk_new(4096)};
  return table;
}

static void clear(gpointer data) {
  EmTable *table = data;
  g_clear_pointer(&table->tree, em_call_tree_unref);
  g_array_unref(table->links);
  g_array_unref(table->cells);
  g_string_chunk_free(table->texts);
  g_free(table->first_child);
  g_free(table->children);
  g_clear_pointer(&table->recording, em_recording_unref);
  g_free(table->own_spec);
}

EmTable *em_table_ref(EmTable *table) {
  return g_atomic_rc_box_acquire(table);
}

void em_table_unref(EmTable *table) {
  g_atomic_rc_box_release_full(table, clear);
}

guint32 em_table_add(EmTable *table, EmRowLink link, const EmCell *cells) {
  g_array_append_vals(table->cells, cells, table->spec->column_count);
  return g_array_append_val(table->links, link)->len - 1;
}

const char *em_table_keep(EmTable *table, const char *text) {
  return text ? g_string_chunk_insert(table->texts, text) : NULL;
}

void em_table_seal(EmTable *table) {
  const guint32 rows = table->links->len;
  table->first_child = g_new0(guint32, rows + 3);
  table->children = g_new(guint32, rows + 1);
  for (guint32 row = 0; row < rows; row++)
    table->first_child[MIN(em_table_link(table, row)->parent, rows) + 2]++;
  for (guint32 slot = 2; slot < rows + 3; slot++)
    table->first_child[slot] += table->first_child[slot - 1];
  for (guint32 row = 0; row < rows; row++)
    table->children[table->first_child[MIN(em_table_link(table, row)->parent, rows) + 1]++] = row;
}

EmTable *em_table_build(const EmTableSpec *spec, EmRecording *recording, const EmSelection *selection) {
  EmTable *table = em_table_new(spec, recording);
  if (em_table_spec_is_available(spec, recording))
    spec->fill(table, selection);
  em_table_seal(table);
  return table;
}

EmCell em_table_cell(const EmTable *table, guint32 row, guint column) {
  return table->tree ? em_call_table_cell(table->tree, row, column)
                     : g_array_index(table->cells, EmCell, (gsize)row * table->spec->column_count + column);
}

gboolean em_table_is_blank(const EmTable *table, guint column) {
  for (guint32 row = 0; row < table->links->len; row++) {
    const EmCell cell = em_table_cell(table, row, column);
    if (em_column_is_text(&table->spec->columns[column]) ? cell.text != NULL : !isnan(cell.number))
      return FALSE;
  }
  return table->links->len > 0;
}

const guint32 *em_table_children(const EmTable *table, guint32 row, guint *count) {
  const guint32 slot = MIN(row, table->links->len);
  *count = table->first_child[slot + 1] - table->first_child[slot];
  return table->children + table->first_child[slot];
}

EmLabel em_format_cell(EmColumnType type, double number) {
  if (isnan(number))
    return em_label("%s", type == EM_COLUMN_ID ? "" : "–");
  switch (type) {
  case EM_COLUMN_ID:
    return em_label("%.0f", number);
  case EM_COLUMN_DECIMAL:
    return em_label("%'.2f", number);
  case EM_COLUMN_SECONDS:
    return em_label("%'.6f", number);
  case EM_COLUMN_PERCENT:
    return em_label("%.1f%%", number);
  case EM_COLUMN_CHANGE_PERCENT:
    return fabs(number) < 0.05 ? em_label("%.1f%%", 0.0) : em_label("%+.1f%%", number);
  case EM_COLUMN_KILOBYTES:
    return em_format_kilobytes(round(number));
  case EM_COLUMN_NANOSECONDS:
    return number == 0 ? em_label("0") : em_format_duration(number);
  default:
    return em_format_count(number);
  }
}

char *em_table_format(const EmTable *table, guint32 row, guint column) {
  const EmCell cell = em_table_cell(table, row, column);
  const EmColumnType type = table->spec->columns[column].type;
  const EmRowLink *link = em_table_link(table, row);
  if (column == 0 && table->catalog && link->upid && !link->utid &&
      em_catalog_process(table->catalog, link->upid)->pid == EM_UNKNOWN) {
    g_autofree char *label = em_pick_label(table->catalog, (EmPick){EM_PICK_PROCESS, link->upid});
    return em_text_printable(label);
  }
  if (type == EM_COLUMN_WORD && cell.text)
    return g_strdup(_(cell.text));
  if (type == EM_COLUMN_COUNT && table->is_lower_bound)
    return g_strconcat("≥ ", em_format_cell(type, cell.number).text, NULL);
  if (type <= EM_COLUMN_STATE)
    return em_text_excerpt(!cell.text                ? column ? "" : "–"
                           : type == EM_COLUMN_STATE ? em_state_label(cell.text)
                                                     : cell.text);
  if (type == EM_COLUMN_CHANGE && !isnan(cell.number))
    return g_strdup(em_format_change(table->unit, cell.number).text);
  if (type == EM_COLUMN_WEIGHT && !isnan(cell.number))
    return g_strdup(em_format_weight(table->unit, cell.number).text);
  return g_strdup(em_format_cell(type, cell.number).text);
}
