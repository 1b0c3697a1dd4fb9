#include "store/catalog.h"

#include "base/error.h"
#include "base/units.h"

EmCatalog *em_catalog_new(void) {
  static const guint sizes[EM_N_CATALOG_TABLES] = {sizeof(EmProcess), sizeof(EmThread),  sizeof(EmTrack),
                                                   sizeof(EmModule),  sizeof(EmWarning), sizeof(EmClock),
                                                   sizeof(EmProperty)};
  EmCatalog *catalog = g_new0(EmCatalog, 1);
  catalog->strings = em_strings_new();
  for (int table = 0; table < EM_N_CATALOG_TABLES; table++) {
    catalog->tables[table] = g_array_new(FALSE, TRUE, sizes[table]);
    em_catalog_add(catalog, table);
  }
  return catalog;
}

void em_catalog_free(EmCatalog *catalog) {
  for (int table = 0; table < EM_N_CATALOG_TABLES; table++)
    g_array_unref(catalog->tables[table]);
  em_strings_free(catalog->strings);
  g_free(catalog);
}

void em_catalog_take_strings(EmCatalog *catalog, const EmCatalog *other) {
  for (EmStringId id = 1; id < em_strings_count(other->strings); id++)
    em_strings_intern(catalog->strings, em_span(em_catalog_text(other, id)));
}

guint32 em_catalog_add(EmCatalog *catalog, EmCatalogTable table) {
  const guint32 id = em_catalog_count(catalog, table);
  g_array_set_size(catalog->tables[table], id + 1);
  if (table == EM_PROCESSES)
    em_catalog_process(catalog, id)->pid = EM_UNKNOWN;
  else if (table == EM_THREADS)
    em_catalog_thread(catalog, id)->tid = EM_UNKNOWN;
  else if (table == EM_TRACKS)
    em_catalog_track(catalog, id)->cpu = EM_NO_CPU;
  return id;
}

static guint32 find_property(const EmCatalog *catalog, const char *key) {
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_PROPERTIES); id++)
    if (g_strcmp0(em_catalog_text(catalog, em_catalog_property(catalog, id)->key), key) == 0)
      return id;
  return 0;
}

void em_catalog_set(EmCatalog *catalog, const char *key, EmSpan value) {
  const guint32 known = find_property(catalog, key),
                id = known ? known : em_catalog_add(catalog, EM_PROPERTIES);
  EmProperty *property = em_catalog_property(catalog, id);
  property->key = em_strings_intern(catalog->strings, em_span(key));
  property->value = em_strings_intern(catalog->strings, value);
}

void em_catalog_set_int(EmCatalog *catalog, const char *key, gint64 value) {
  const EmLabel label = em_label("%" G_GINT64_FORMAT, value);
  em_catalog_set(catalog, key, em_span(label.text));
}

const char *em_catalog_get(const EmCatalog *catalog, const char *key) {
  return em_catalog_text(catalog, em_catalog_property(catalog, find_property(catalog, key))->value);
}

gint64 em_catalog_get_int(const EmCatalog *catalog, const char *key) {
  const char *text = em_catalog_get(catalog, key);
  gint64 value = 0;
  return text && em_span_to_int(em_span(text), &value) ? value : EM_UNKNOWN;
}

gint64 em_catalog_count_rows(const EmCatalog *catalog, EmTrackKind kind) {
  gint64 rows = 0;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++)
    if (em_catalog_track(catalog, id)->kind == kind)
      rows += em_catalog_track(catalog, id)->rows;
  return rows;
}

const EmWarning *em_catalog_find_warning(const EmCatalog *catalog, const char *kind) {
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_WARNINGS); id++)
    if (g_strcmp0(em_catalog_text(catalog, em_catalog_warning(catalog, id)->kind), kind) == 0)
      return em_catalog_warning(catalog, id);
  return NULL;
}

char *em_catalog_describe_warning(const EmCatalog *catalog, const EmWarning *warning, gboolean translate) {
  const char *message = em_catalog_text(catalog, warning->message);
  const char *detail = em_catalog_text(catalog, warning->detail);
  const char *shown = !message ? "" : translate ? _(message) : message;
  return detail ? g_strdup_printf("%s (%s)", shown, detail) : g_strdup(shown);
}

char *em_catalog_count_warning(const EmCatalog *catalog, const EmWarning *warning) {
  g_autofree char *text = em_catalog_describe_warning(catalog, warning, TRUE);
  return warning->count > 1
             ? g_strdup_printf(_("%s [%s times]"), text, em_format_count((double)warning->count).text)
             : g_steal_pointer(&text);
}
