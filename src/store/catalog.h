/* The small tables of a recording, in memory. A writer fills one, and a reader loads one whole.
 *
 * An entry's id is its index. Entry 0 of every table is an empty one that stands for "none", and an id out
 * of range leads there too. A pointer to an entry lasts until the table grows. */
#pragma once

#include "base/strings.h"
#include "store/rows.h"

typedef struct {
  gint64 pid;
  EmStringId name, cmdline;
  EmUpid parent;
} EmProcess;

typedef struct {
  gint64 tid;
  gint64 running; /* Nanoseconds on a CPU, from scheduling events. */
  EmUpid upid;
  EmStringId name;
} EmThread;

typedef struct {
  gint64 rows;
  gint64 cpu;
  guint32 kind; /* EmTrackKind */
  EmUtid utid;
  EmUpid upid;     /* Set on a process's own tracks; a thread's tracks find it through the thread. */
  EmStringId name; /* A counter's name, a sample's event or a slice's category. */
  guint32 depth;
  guint32 blank; /* The key of rows that summaries leave out: the idle thread, or the sleeping state. */
} EmTrack;

/* What the search for a module's symbols came to. The numbers are part of the file format. Up to STRIPPED
 * they say why there are none; from there on each has more than the one before. */
typedef enum {
  EM_SYMBOL_STATE_UNKNOWN,
  EM_SYMBOL_STATE_NO_FILE,
  EM_SYMBOL_STATE_OTHER_BUILD,
  EM_SYMBOL_STATE_NO_BUILD_ID,
  EM_SYMBOL_STATE_DAMAGED,
  EM_SYMBOL_STATE_HIDDEN,
  EM_SYMBOL_STATE_NO_JIT_MAP,
  EM_SYMBOL_STATE_STRIPPED = 16,
  EM_SYMBOL_STATE_NAMES,
  EM_SYMBOL_STATE_NO_SUPPLEMENT,
  EM_SYMBOL_STATE_LINES,
  EM_N_SYMBOL_STATES
} EmSymbolState;

/* A file of code, with what it takes to find its symbols later. */
typedef struct {
  /* For the kernel, the address of `base_symbol` when it was recorded; for one of its modules, that of its
   * code; for JIT code, the pid. 0 if unknown. */
  gint64 base;
  EmStringId path, build_id, base_symbol;
  guint32 flags;   /* EmFrameFlags */
  guint32 symbols; /* EmSymbolState */
} EmModule;

/* `message` is English, and is translated when shown. `detail` names what it is about. */
typedef struct {
  gint64 count;
  EmStringId kind, message, detail;
} EmWarning;

typedef struct {
  gint64 ts, value;
  EmStringId name;
} EmClock;

typedef struct {
  EmStringId key, value;
} EmProperty;

typedef enum {
  EM_PROCESSES,
  EM_THREADS,
  EM_TRACKS,
  EM_MODULES,
  EM_WARNINGS,
  EM_CLOCKS,
  EM_PROPERTIES,
  EM_N_CATALOG_TABLES
} EmCatalogTable;

typedef struct {
  EmStrings *strings;
  GArray *tables[EM_N_CATALOG_TABLES];
} EmCatalog;

/* The keys of the properties. Those of a task are absent from an imported file. */
#define EM_KEY_FORMAT "format"
#define EM_KEY_MERGED_FROM "merged_from" /* The files' names, and what was added to their times. */
#define EM_KEY_CLOCK "clock"
#define EM_KEY_START "start_ts" /* Absent, like the end, if the format has no time. */
#define EM_KEY_END "end_ts"
#define EM_KEY_HOST "host"
#define EM_KEY_KERNEL "kernel"
#define EM_KEY_ARCHITECTURE "architecture"
#define EM_KEY_CPUS "cpus"
#define EM_KEY_MEMORY "memory_kb"
#define EM_KEY_TARGET "target"
#define EM_KEY_COLLECT "collect"
#define EM_KEY_INTERVAL "interval_ns"
#define EM_KEY_END_REASON "end_reason"
#define EM_END_UNWRITTEN "unwritten"
#define EM_END_INTERRUPTED "interrupted" /* Its readers find that nobody writes it any more. */
#define EM_KEY_TASK "task"               /* Its name at the start. */
#define EM_KEY_EXIT_STATUS "exit_status"
#define EM_KEY_EXIT_SIGNAL "exit_signal"
#define EM_KEY_FAILURE "failure"
#define EM_KEY_NODE "node"
#define EM_KEY_NODE_ROUTE "node_route" /* How it was reached. */
#define EM_KEY_FOLDER "folder"
#define EM_KEY_ENVIRONMENT "environment" /* The names alone, since values may be secrets. */
#define EM_KEY_DURATION "duration_ns"    /* As it was asked for. */
#define EM_KEY_MAX_SIZE "max_size_bytes"
#define EM_KEY_BUFFER_SIZE "buffer_bytes"
#define EM_KEY_FREQUENCY "frequency_hz"
#define EM_KEY_SAMPLED_EVENT "sampled_event"
#define EM_KEY_CALL_GRAPH "call_graph"         /* "fp" or "dwarf" */
#define EM_KEY_SYSCALL_METHOD "syscall_method" /* "tracepoints" or "ptrace" */
/* With the name of a part after it: the kind of the warning that says why it was not collected whole. */
#define EM_KEY_OBSTACLE_PREFIX "obstacle."

EmCatalog *em_catalog_new(void);
void em_catalog_free(EmCatalog *catalog);

/* Gives a catalog that has no strings yet those of `other`, under the same ids. */
void em_catalog_take_strings(EmCatalog *catalog, const EmCatalog *other);

/* Appends an empty entry and returns its id. */
guint32 em_catalog_add(EmCatalog *catalog, EmCatalogTable table);

/* One more than the highest id. */
static inline guint32 em_catalog_count(const EmCatalog *catalog, EmCatalogTable table) {
  return catalog->tables[table]->len;
}

#define EM_CATALOG_ACCESSOR(name, Type, table)                                                               \
  static inline Type *em_catalog_##name(const EmCatalog *catalog, guint32 id) {                              \
    return &g_array_index(catalog->tables[table], Type, id < catalog->tables[table]->len ? id : 0);          \
  }

EM_CATALOG_ACCESSOR(process, EmProcess, EM_PROCESSES)
EM_CATALOG_ACCESSOR(thread, EmThread, EM_THREADS)
EM_CATALOG_ACCESSOR(track, EmTrack, EM_TRACKS)
EM_CATALOG_ACCESSOR(module, EmModule, EM_MODULES)
EM_CATALOG_ACCESSOR(warning, EmWarning, EM_WARNINGS)
EM_CATALOG_ACCESSOR(clock, EmClock, EM_CLOCKS)
EM_CATALOG_ACCESSOR(property, EmProperty, EM_PROPERTIES)

static inline const char *em_catalog_text(const EmCatalog *catalog, EmStringId id) {
  return em_strings_get(catalog->strings, id);
}

/* The process that a track belongs to, itself or through its thread. */
static inline EmUpid em_catalog_track_process(const EmCatalog *catalog, const EmTrack *track) {
  return track->upid ? track->upid : em_catalog_thread(catalog, track->utid)->upid;
}

/* Whether a thread is the kernel's idle task, which is one thread for all CPUs. */
static inline gboolean em_catalog_is_idle(const EmCatalog *catalog, EmUtid utid) {
  return em_catalog_thread(catalog, utid)->tid == 0;
}

void em_catalog_set(EmCatalog *catalog, const char *key, EmSpan value);
void em_catalog_set_int(EmCatalog *catalog, const char *key, gint64 value);
/* NULL, or EM_UNKNOWN, if the property is absent. */
const char *em_catalog_get(const EmCatalog *catalog, const char *key);
gint64 em_catalog_get_int(const EmCatalog *catalog, const char *key);

/* The rows of all tracks of one kind. */
gint64 em_catalog_count_rows(const EmCatalog *catalog, EmTrackKind kind);
/* NULL if there is none of that kind. */
const EmWarning *em_catalog_find_warning(const EmCatalog *catalog, const char *kind);
/* A warning's message and detail as one text, to be freed. */
char *em_catalog_describe_warning(const EmCatalog *catalog, const EmWarning *warning, gboolean translate);
/* The same, translated, with its count if that is above one. */
char *em_catalog_count_warning(const EmCatalog *catalog, const EmWarning *warning);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmCatalog, em_catalog_free)
