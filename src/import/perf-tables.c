#include "import/perf-tables.h"

#include "symbols/elf-file.h"

#include <fcntl.h>

typedef struct {
  gboolean is_settled;
  EmModuleFiles *files;
  EmUnwindTable *table;
} Module;

struct EmPerfTables {
  EmIngest *ingest;
  EmPerfMaps *maps;
  EmFinder *finder; /* NULL where files are awaited. */
  GArray *modules;
};

static void clear_module(gpointer data) {
  Module *module = data;
  g_clear_pointer(&module->table, em_unwind_table_free);
  g_clear_pointer(&module->files, em_module_files_free);
}

EmPerfTables *em_perf_tables_new(EmIngest *ingest, EmPerfMaps *maps) {
  EmPerfTables *tables = g_new(EmPerfTables, 1);
  *tables = (EmPerfTables){ingest, maps, em_samples_finder(ingest->samples),
                           g_array_new(FALSE, TRUE, sizeof(Module))};
  g_array_set_clear_func(tables->modules, clear_module);
  return tables;
}

void em_perf_tables_free(EmPerfTables *tables) {
  g_array_unref(tables->modules);
  g_free(tables);
}

void em_perf_tables_await_files(EmPerfTables *tables) {
  tables->finder = NULL;
}

static Module *module_of(EmPerfTables *tables, EmModuleId id) {
  if (id >= tables->modules->len)
    g_array_set_size(tables->modules, id + 1);
  return &g_array_index(tables->modules, Module, id);
}

/* Takes `files`. */
static void settle(Module *module, EmModuleFiles *files) {
  clear_module(module);
  *module = (Module){TRUE, files, files->binary ? em_unwind_table_new(files->binary, files->debug) : NULL};
}

static Elf *open_copy(int fd) {
  return fd < 0 ? NULL : em_elf_open(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

void em_perf_tables_give(EmPerfTables *tables, EmModuleId module, int fd, int debug_fd) {
  EmModuleFiles *files = g_new0(EmModuleFiles, 1);
  files->binary = open_copy(fd);
  files->debug = open_copy(debug_fd);
  settle(module_of(tables, module), files);
}

gboolean em_perf_tables_is_awaited(EmPerfTables *tables, EmModuleId module) {
  return !tables->finder && module && !module_of(tables, module)->is_settled &&
         !em_catalog_module(tables->ingest->catalog, module)->flags;
}

void em_perf_tables_describe(EmPerfTables *tables, EmCode *code) {
  Module *module = module_of(tables, code->module);
  code->table = module->table;
  code->is_file_missing = FALSE;
  if (code->table)
    return;
  const EmModule *entry = em_catalog_module(tables->ingest->catalog, code->module);
  const char *path = em_catalog_text(tables->ingest->catalog, entry->path);
  if (!path || entry->flags)
    return;
  if (!module->is_settled && tables->finder) {
    const EmWantedFile wanted = em_perf_maps_describe_file(tables->maps, code->module);
    em_finder_add_container(tables->finder, em_perf_maps_placement(tables->maps, code->module)->pid);
    settle(module, em_finder_find(tables->finder, &wanted));
    code->table = module->table;
  }
  /* The kernel builds the vDSO with frame pointers. */
  code->is_file_missing = !code->table && path[0] != '[';
}
