#include "live/tables.h"

#include "base/error.h"
#include "base/text.h"

const char *const em_mapping_kind_titles[EM_N_MAPPING_KINDS] = {N_("ELF"), N_("Thread Stack"), N_("Shared"),
                                                                N_("Private")};

static const EmColumn library_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("Library"), N_("The program, or a library that it has loaded")},
    {"address", EM_COLUMN_TEXT, N_("Address"), N_("Where it begins")},
    {"size_kb", EM_COLUMN_KILOBYTES, N_("Size"), N_("The addresses that it takes")},
    {"resident_kb", EM_COLUMN_KILOBYTES, N_("Resident"), N_("How much of it is in memory")},
    {"path", EM_COLUMN_TEXT, N_("Path"), N_("The file, as the process sees it")},
};

static const EmColumn map_columns[] = {
    {"address", EM_COLUMN_TEXT, N_("Address"), N_("Where it begins")},
    {"size_kb", EM_COLUMN_KILOBYTES, N_("Size"), N_("The addresses that it takes")},
    {"resident_kb", EM_COLUMN_KILOBYTES, N_("Resident"), N_("How much of it is in memory")},
    {"permissions", EM_COLUMN_TEXT, N_("Access"), N_("Read, write, execute, and shared or private")},
    {"kind", EM_COLUMN_WORD, N_("Kind"), N_("What the Memory column counts it as")},
    {"offset", EM_COLUMN_TEXT, N_("Offset"), N_("Where it begins in the file")},
    {"path", EM_COLUMN_TEXT, N_("Path"), N_("The file, as the process sees it")},
};

const EmTableSpec em_table_live_libraries = {"libraries", N_("Libraries"), library_columns,
                                             G_N_ELEMENTS(library_columns)};
const EmTableSpec em_table_live_map = {"map", N_("Memory Map"), map_columns, G_N_ELEMENTS(map_columns)};

char *em_live_memory_title(guint memory_kinds) {
  GString *title = g_string_new(memory_kinds ? NULL : _("Resident"));
  for (int kind = 0; kind < EM_N_MAPPING_KINDS; kind++)
    if (memory_kinds >> kind & 1)
      g_string_append_printf(title, "%s%s", title->len ? " + " : "", _(em_mapping_kind_titles[kind]));
  return g_string_free(title, FALSE);
}

/* With all its digits, so that it sorts as text. */
static EmCell hex_cell(EmTable *table, guint64 number, int digits) {
  return (EmCell){.text = em_table_keep(table, em_label("%0*" G_GINT64_MODIFIER "x", digits, number).text)};
}

EmTable *em_live_library_table(const EmLiveReading *reading) {
  EmTable *table = em_table_new(&em_table_live_libraries, NULL);
  const EmLiveMapping *mappings = (const EmLiveMapping *)reading->mappings->data;
  for (guint first = 0, end = 0; first < reading->mappings->len; first = MAX(end, first + 1)) {
    const char *path = mappings[first].path;
    double size = 0, resident = 0;
    for (end = first; end < reading->mappings->len && mappings[end].kind == EM_MAPPING_ELF &&
                      g_strcmp0(mappings[end].path, path) == 0;
         end++) {
      size += (double)(mappings[end].end - mappings[end].start) / 1024;
      resident += (double)mappings[end].resident;
    }
    if (end > first)
      em_table_add(table, (EmRowLink){EM_NO_ROW},
                   (EmCell[]){{.text = em_table_keep(table, em_text_basename(path))},
                              hex_cell(table, mappings[first].start, 16),
                              {size},
                              {resident},
                              {.text = em_table_keep(table, path)}});
  }
  em_table_seal(table);
  return table;
}

EmTable *em_live_map_table(const EmLiveReading *reading) {
  EmTable *table = em_table_new(&em_table_live_map, NULL);
  for (guint i = 0; i < reading->mappings->len; i++) {
    const EmLiveMapping *mapping = &g_array_index(reading->mappings, EmLiveMapping, i);
    em_table_add(table, (EmRowLink){EM_NO_ROW},
                 (EmCell[]){hex_cell(table, mapping->start, 16),
                            {(double)(mapping->end - mapping->start) / 1024},
                            {(double)mapping->resident},
                            {.text = em_table_keep(table, mapping->permissions)},
                            {.text = em_mapping_kind_titles[mapping->kind]},
                            hex_cell(table, mapping->offset, 8),
                            {.text = em_table_keep(table, mapping->path)}});
  }
  em_table_seal(table);
  return table;
}
