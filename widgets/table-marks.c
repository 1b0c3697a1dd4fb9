#include "widgets/table-marks.h"

static char *identify(const EmTable *table, guint32 row) {
  const EmRowLink *link = em_table_link(table, row);
  if (!table->recording && link->upid) /* A running process may change its name. */
    return g_strdup_printf("%u %u", link->upid, link->utid);
  g_autofree char *name = em_table_format(table, row, 0);
  return g_strdup_printf("%u %u %s", link->upid, link->utid, name);
}

static guint8 *match_marks(const EmTable *old, const guint8 *old_marks, const EmTable *table) {
  guint8 *marks = g_new0(guint8, table->links->len + 1);
  g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(guint32)); /* In pairs: the old and the new. */
  g_array_append_vals(parents, (guint32[]){EM_NO_ROW, EM_NO_ROW}, 2);
  for (guint next = 0; old && next < parents->len; next += 2) {
    g_autoptr(GHashTable) marked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint count = 0;
    const guint32 *rows = em_table_children(old, g_array_index(parents, guint32, next), &count);
    for (guint i = 0; i < count; i++)
      if (old_marks[rows[i]])
        g_hash_table_insert(marked, identify(old, rows[i]), (gpointer)&rows[i]);
    rows = em_table_children(table, g_array_index(parents, guint32, next + 1), &count);
    for (guint i = 0; i < count && g_hash_table_size(marked); i++) {
      g_autofree char *identity = identify(table, rows[i]);
      const guint32 *before = g_hash_table_lookup(marked, identity);
      if (!before)
        continue;
      marks[rows[i]] = old_marks[*before];
      g_array_append_vals(parents, (guint32[]){*before, rows[i]}, 2);
      g_hash_table_remove(marked, identity);
    }
  }
  return marks;
}

/* EM_NO_ROW unless there is exactly one at the top. */
static guint32 find_only_row(const EmTable *table) {
  guint count = 0;
  const guint32 *top = table ? em_table_children(table, EM_NO_ROW, &count) : NULL;
  return count == 1 ? *top : EM_NO_ROW;
}

guint8 *em_table_carry_marks(const EmTable *old, const guint8 *old_marks, const EmTable *table) {
  guint8 *marks = match_marks(old, old_marks, table);
  const guint32 only = find_only_row(table), only_before = find_only_row(old);
  if (only == EM_NO_ROW)
    return marks;
  g_autofree char *identity = identify(table, only),
                  *before = only_before == EM_NO_ROW ? NULL : identify(old, only_before);
  if (g_strcmp0(identity, before) != 0)
    marks[only] |= EM_ROW_OPEN;
  return marks;
}
