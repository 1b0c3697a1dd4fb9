/* The unwind tables of a recording's modules. Each is opened once, when a stack first leads into its module.
 */
#pragma once

#include "import/perf-maps.h"
#include "symbols/unwind/unwind.h"

typedef struct EmPerfTables EmPerfTables;

/* Both outlast it. */
EmPerfTables *em_perf_tables_new(EmIngest *ingest, EmPerfMaps *maps);
void em_perf_tables_free(EmPerfTables *tables);

/* Says that files are not looked for, but come through em_perf_tables_give(). */
void em_perf_tables_await_files(EmPerfTables *tables);
/* A module's file and its debug file, which the caller keeps; -1 for one that will not come. */
void em_perf_tables_give(EmPerfTables *tables, EmModuleId module, int fd, int debug_fd);
gboolean em_perf_tables_is_awaited(EmPerfTables *tables, EmModuleId module);

/* Completes `code`, whose module is set. One that is awaited is without its file so far. */
void em_perf_tables_describe(EmPerfTables *tables, EmCode *code);
