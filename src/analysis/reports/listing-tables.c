#include "analysis/reports/listing-tables.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/id-map.h"
#include "store/listing.h"
#include "store/query.h"

#define NAME                                                                                                 \
  { "name", EM_COLUMN_TEXT, N_("Command"), N_("The name of the process or thread") }
#define PID                                                                                                  \
  { "pid", EM_COLUMN_ID, N_("PID"), N_("Process id") }
#define STATE                                                                                                \
  { EM_DETAIL_STATE, EM_COLUMN_TEXT, N_("State"), N_("Its state when it was last listed, as printed") }
#define PRIORITY                                                                                             \
  {                                                                                                          \
    EM_DETAIL_PRIORITY, EM_COLUMN_TEXT, N_("Priority"),                                                      \
        N_("As printed. On QNX the letter is the policy: f FIFO, r round robin, s sporadic, o other.")       \
  }
#define CPU_TIME                                                                                             \
  {                                                                                                          \
    EM_DETAIL_CPU_TIME, EM_COLUMN_NANOSECONDS, N_("Total CPU Time"),                                         \
        N_("All the time that it has run since it started")                                                  \
  }
#define OTHER                                                                                                \
  { "other", EM_COLUMN_TEXT, N_("Other"), N_("The report’s other columns, as printed") }

enum { MOST_COLUMNS = 10 };

static const EmColumn system_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("Name"), N_("What the report calls it")},
    {"value", EM_COLUMN_TEXT, N_("Value"), N_("The last that the report says, as printed")},
};

static const EmColumn core_columns[] = {
    {"name", EM_COLUMN_TEXT, N_("CPU"), N_("A core, or all of them together")},
    {"load_pct", EM_COLUMN_PERCENT, N_("Load"), N_("The share of time that it was not idle")},
    {"peak_load_pct", EM_COLUMN_PERCENT, N_("Peak Load"), N_("The highest reading of its load")},
    {"idle_pct", EM_COLUMN_PERCENT, N_("Idle"), N_("The share of time that it was idle")},
};

static const EmColumn process_columns[] = {
    NAME,
    PID,
    {EM_DETAIL_PARENT, EM_COLUMN_ID, N_("PPID"), N_("The id of its parent")},
    {EM_DETAIL_USER, EM_COLUMN_TEXT, N_("User"), N_("The name or id of its user")},
    STATE,
    PRIORITY,
    {EM_DETAIL_STARTED, EM_COLUMN_TEXT, N_("Started"), N_("When it started, as printed")},
    CPU_TIME,
    {"cmdline", EM_COLUMN_TEXT, N_("Command Line"), N_("The program and its arguments")},
    OTHER,
};

static const EmColumn thread_columns[] = {
    NAME,
    PID,
    {"tid", EM_COLUMN_ID, N_("TID"), N_("Thread id")},
    STATE,
    {EM_DETAIL_BLOCKED, EM_COLUMN_TEXT, N_("Blocked On"),
     N_("The server of a SEND or REPLY, the channel of a RECEIVE, the owner of a MUTEX, or an address")},
    PRIORITY,
    CPU_TIME,
    OTHER,
};

static const EmColumn mapping_columns[] = {
    NAME,
    PID,
    {"object", EM_COLUMN_TEXT, N_("Object"), N_("The library, file or device that is mapped")},
    {"address", EM_COLUMN_TEXT, N_("Address"), N_("Where it is mapped, in hexadecimal")},
    {"other", EM_COLUMN_TEXT, N_("Other"),
     N_("As printed: for “pidin mem”, any offset, then the sizes of code and data")},
};

static EmCell keep(EmTable *table, EmSpan text) {
  return (EmCell){.text = em_span_is_empty(text) ? NULL
                                                 : g_string_chunk_insert_len(table->texts, text.start,
                                                                             (gssize)em_span_length(text))};
}

static void fill_system(EmTable *table, const EmSelection *selection) {
  for (EmSpan lines = em_span(em_catalog_get(table->catalog, EM_KEY_SYSTEM)); !em_span_is_empty(lines);) {
    EmSpan value = em_span_take_until(&lines, '\n');
    const EmSpan name = em_span_take_until(&value, '=');
    em_table_add(table, (EmRowLink){EM_NO_ROW}, (EmCell[]){keep(table, name), keep(table, value)});
  }
}

static gboolean is_core_load(const EmCatalog *catalog, const EmTrack *track) {
  return track->kind == EM_TRACK_COUNTER &&
         g_strcmp0(em_catalog_text(catalog, track->name), EM_COUNTER_CORE_LOAD) == 0;
}

/* A reading holds until the next, and the last until the recording ends. */
static void add_core(EmTable *table, EmTrackId id, EmRange range) {
  const gint64 cpu = em_catalog_track(table->catalog, id)->cpu;
  g_auto(EmScan) scan = em_scan(table->recording, id, EM_ALL_TIME);
  double sum = 0, time = 0, peak = 0;
  for (const EmCounterRow *next = em_scan_next(&scan); next;) {
    const EmCounterRow row = *next;
    next = em_scan_next(&scan);
    const double length = (double)(MIN(next ? next->ts : range.to, range.to) - MAX(row.ts, range.from));
    sum += row.value * fmax(length, 0);
    time += fmax(length, 0);
    peak = length > 0 ? fmax(peak, row.value) : peak;
  }
  g_autofree char *name =
      cpu < 0 ? g_strdup(_("All CPUs")) : em_pick_label(table->catalog, (EmPick){EM_PICK_CPU, cpu});
  if (time > 0)
    em_table_add(table, (EmRowLink){EM_NO_ROW},
                 (EmCell[]){{.text = em_table_keep(table, name)}, {sum / time}, {peak}, {100 - sum / time}});
}

static void fill_cores(EmTable *table, const EmSelection *selection) {
  for (EmTrackId id = 1; id < em_catalog_count(table->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(table->catalog, id);
    if (is_core_load(table->catalog, track) && em_selection_has_cpu(selection, track->cpu))
      add_core(table, id, em_selection_span(selection, table->recording));
  }
}

/* The properties of one kind, with the latest life of whom each is about. */
typedef struct {
  EmTable *table;
  const EmSelection *selection;
  const char *kind;
  EmIdMap lives; /* By pid and tid; the tid of a process is -1. */
  guint32 property;
  EmRowLink link;
  EmSpan lines;
} Walk;

static void clear_walk(Walk *walk) {
  em_id_map_clear(&walk->lives);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, clear_walk)

static Walk start_walk(EmTable *table, const EmSelection *selection, const char *kind) {
  const EmCatalog *catalog = table->catalog;
  Walk walk = {table, selection, kind};
  for (EmUpid upid = 1; upid < em_catalog_count(catalog, EM_PROCESSES); upid++)
    em_id_map_set(&walk.lives, em_pair(em_catalog_process(catalog, upid)->pid, -1), upid);
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    const EmThread *thread = em_catalog_thread(catalog, utid);
    em_id_map_set(&walk.lives,
                  em_pair(thread->upid ? em_catalog_process(catalog, thread->upid)->pid : -1, thread->tid),
                  utid);
  }
  return walk;
}

static gboolean step(Walk *walk) {
  const EmCatalog *catalog = walk->table->catalog;
  while (++walk->property < em_catalog_count(catalog, EM_PROPERTIES)) {
    const EmProperty *property = em_catalog_property(catalog, walk->property);
    const char *name = em_catalog_text(catalog, property->key),
               *value = em_catalog_text(catalog, property->value);
    EmSpan key = em_span(name && value ? name : "");
    gint64 pid = 0, tid = -1;
    if (!value || !em_span_take(&key, walk->kind) || !em_span_take(&key, ".") ||
        !em_span_take_int(&key, &pid))
      continue;
    const gboolean is_thread = em_span_take(&key, ".") && em_span_to_int(key, &tid);
    const guint32 life = em_id_map_get(&walk->lives, em_pair(pid, tid));
    walk->link = (EmRowLink){EM_NO_ROW, is_thread ? em_catalog_thread(catalog, life)->upid : life,
                             is_thread ? life : 0};
    walk->lines = em_span(value);
    if (life && (is_thread ? em_selection_has_thread(walk->selection, catalog, life)
                           : em_selection_has_process(walk->selection, life)))
      return TRUE;
  }
  return FALSE;
}

static guint find_column(const EmTableSpec *spec, EmSpan key) {
  guint column = 0;
  while (column < spec->column_count && !em_span_is(key, spec->columns[column].key))
    column++;
  return column;
}

static void set_who(const Walk *walk, EmCell *cells) {
  const EmCatalog *catalog = walk->table->catalog;
  const EmRowLink link = walk->link;
  cells[0].text = link.utid ? em_thread_name(catalog, link.utid) : em_process_name(catalog, link.upid);
  cells[1] = em_id_cell(em_catalog_process(catalog, link.upid)->pid);
}

/* A thread that sends, or waits for a reply, is blocked on a pid, and one at a mutex on "pid-tid". */
static void name_blocker(const Walk *walk, const char *state, EmCell *blocked) {
  static const char *const states[] = {"SEND", "REPLY", "MUTEX", NULL};
  EmSpan text = em_span(blocked->text ? blocked->text : "");
  gint64 pid = 0;
  if (em_span_has_prefix(text, "("))
    em_span_take_until(&text, ' ');
  if (!state || !g_strv_contains(states, state) || !em_span_take_int(&text, &pid) ||
      !(g_str_equal(state, "MUTEX") ? em_span_has_prefix(text, "-") : em_span_is_empty(text)))
    return;
  const char *name = em_process_name(walk->table->catalog, em_id_map_get(&walk->lives, em_pair(pid, -1)));
  g_autofree char *both = name ? g_strdup_printf("%s (%s)", blocked->text, name) : NULL;
  blocked->text = both ? em_table_keep(walk->table, both) : blocked->text;
}

/* Details without a column of their own go into the last. */
static void read_details(const Walk *walk, EmCell *cells) {
  const EmTableSpec *spec = walk->table->spec;
  g_autoptr(GString) other = g_string_new(NULL);
  for (guint column = 0; column < spec->column_count; column++)
    cells[column] = em_column_is_text(&spec->columns[column]) ? (EmCell){.text = NULL} : (EmCell){NAN};
  for (EmSpan lines = walk->lines; !em_span_is_empty(lines);) {
    EmSpan value = em_span_take_until(&lines, '\n');
    const EmSpan key = em_span_take_until(&value, '=');
    const guint column = find_column(spec, key);
    gint64 number = 0;
    if (column >= spec->column_count - 1 && !em_span_is_empty(value))
      g_string_append_printf(other, "%s%.*s %.*s", other->len ? ", " : "", (int)em_span_length(key),
                             key.start, (int)em_span_length(value), value.start);
    else if (column < spec->column_count && em_column_is_text(&spec->columns[column]))
      cells[column] = keep(walk->table, value);
    else if (column < spec->column_count && em_span_to_int(value, &number))
      cells[column].number = (double)number;
  }
  cells[spec->column_count - 1] = keep(walk->table, em_span(other->str));
  set_who(walk, cells);
}

static void fill_processes(EmTable *table, const EmSelection *selection) {
  const guint cmdline = find_column(table->spec, em_span("cmdline"));
  for (g_auto(Walk) walk = start_walk(table, selection, EM_KEY_PROCESSES); step(&walk);) {
    EmCell cells[MOST_COLUMNS];
    read_details(&walk, cells);
    cells[cmdline].text =
        em_catalog_text(table->catalog, em_catalog_process(table->catalog, walk.link.upid)->cmdline);
    em_table_add(table, walk.link, cells);
  }
}

static void fill_threads(EmTable *table, const EmSelection *selection) {
  enum { TID_COLUMN = 2, STATE_COLUMN, BLOCKED_COLUMN };
  for (g_auto(Walk) walk = start_walk(table, selection, EM_KEY_THREADS); step(&walk);) {
    EmCell cells[MOST_COLUMNS] = {0};
    read_details(&walk, cells);
    cells[TID_COLUMN] = em_id_cell(em_catalog_thread(table->catalog, walk.link.utid)->tid);
    name_blocker(&walk, cells[STATE_COLUMN].text, &cells[BLOCKED_COLUMN]);
    em_table_add(table, walk.link, cells);
  }
}

static void fill_mappings(EmTable *table, const EmSelection *selection) {
  for (g_auto(Walk) walk = start_walk(table, selection, EM_KEY_MAPPINGS); step(&walk);) {
    while (!em_span_is_empty(walk.lines)) {
      EmSpan line = em_span_take_until(&walk.lines, '\n');
      EmCell cells[G_N_ELEMENTS(mapping_columns)];
      set_who(&walk, cells);
      for (guint column = 2; column < G_N_ELEMENTS(cells); column++)
        cells[column] = keep(table, em_span_take_until(&line, '\t'));
      em_table_add(table, walk.link, cells);
    }
  }
}

#define TABLE(name, title, columns, sort, fill)                                                              \
  { name, title, columns, G_N_ELEMENTS(columns), sort, 0, NULL, fill }

const EmTableSpec em_table_system = TABLE("system", N_("System"), system_columns, 0, fill_system);
const EmTableSpec em_table_cores = TABLE("cores", N_("Cores"), core_columns, 1, fill_cores);
const EmTableSpec em_table_listed_processes =
    TABLE("listed-processes", N_("Processes"), process_columns, 7, fill_processes);
const EmTableSpec em_table_listed_threads =
    TABLE("listed-threads", N_("Threads"), thread_columns, 6, fill_threads);
const EmTableSpec em_table_mappings =
    TABLE("mappings", N_("Libraries and Mappings"), mapping_columns, 0, fill_mappings);

gboolean em_report_decides_table(const EmTableSpec *spec, const EmCatalog *catalog, gboolean *has_data) {
  const EmLabel part = em_label(EM_KEY_REPORTED ".%s", spec->name);
  const gboolean has_only_reported_metrics =
      em_catalog_get(catalog, EM_KEY_REPORTED) && !em_catalog_get(catalog, EM_KEY_COLLECT);
  const char *key = spec == &em_table_system                                            ? EM_KEY_SYSTEM
                    : spec == &em_table_listed_processes                                ? EM_KEY_PROCESSES
                    : spec == &em_table_listed_threads                                  ? EM_KEY_THREADS
                    : spec == &em_table_mappings                                        ? EM_KEY_MAPPINGS
                    : spec->kinds == 1U << EM_TRACK_METRIC && has_only_reported_metrics ? part.text
                                                                                        : NULL;
  *has_data = key && em_catalog_get(catalog, key);
  for (EmTrackId id = 1; spec == &em_table_cores && id < em_catalog_count(catalog, EM_TRACKS); id++)
    *has_data |= is_core_load(catalog, em_catalog_track(catalog, id));
  return key || spec == &em_table_cores;
}
