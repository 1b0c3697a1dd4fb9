#include "analysis/timeline/state-tables.h"

#include "analysis/timeline/stays.h"
#include "analysis/timeline/tables.h"
#include "analysis/timeline/tally.h"
#include "store/query.h"

#define STATES (1 << EM_TRACK_STATE)
/* Among keys of priorities, which fit in 32 bits. */
#define NO_PRIORITY 0x80000000U

/* Which threads and CPUs count. */
typedef struct {
  GArray *tracks; /* EmTrackId */
  EmIdMap other_cpus;
} Scope;

static Scope scope_new(const EmCatalog *catalog, const EmSelection *selection) {
  Scope scope = {.tracks = g_array_new(FALSE, FALSE, sizeof(EmTrackId))};
  g_autoptr(EmSelection) threads = em_selection_for_kind(selection, EM_LANE_STATE);
  g_autoptr(EmSelection) cpus = em_selection_for_kind(selection, EM_LANE_CPU);
  if (em_selection_has_box(threads))
    em_selection_set_box(cpus, NULL);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind == EM_TRACK_STATE && em_selection_covers_track(threads, catalog, track))
      g_array_append_val(scope.tracks, id);
    else if (track->kind == EM_TRACK_SCHED && !em_selection_covers_track(cpus, catalog, track))
      em_id_map_set(&scope.other_cpus, track->cpu, TRUE);
  }
  return scope;
}

static void scope_clear(Scope *scope) {
  g_array_unref(scope->tracks);
  em_id_map_clear(&scope->other_cpus);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

static inline gboolean scope_has(const Scope *scope, const EmStateRow *row) {
  return !em_id_map_get(&scope->other_cpus, row->cpu);
}

/* Keys are pairs of a utid and a state. */
static EmTallies count_stays(const EmTable *table, const EmSelection *selection) {
  EmTallies tallies = em_tallies_new(table->recording, selection->range);
  g_auto(Scope) scope = scope_new(table->catalog, selection);
  for (guint i = 0; i < scope.tracks->len; i++) {
    const EmTrackId id = g_array_index(scope.tracks, EmTrackId, i);
    const EmUtid utid = em_catalog_track(table->catalog, id)->utid;
    g_auto(EmScan) scan = em_scan(table->recording, id, selection->range);
    for (const EmStateRow *row; (row = em_scan_next(&scan));)
      if (scope_has(&scope, row))
        em_tallies_count(&tallies, em_pair(utid, row->state), row->ts, row->dur);
  }
  return tallies;
}

static EmCell state_cell(const EmTable *table, EmStringId state) {
  return (EmCell){.text = state ? em_catalog_text(table->catalog, state) : EM_STATE_UNKNOWN};
}

static void fill_by_thread(EmTable *table, const EmSelection *selection) {
  g_auto(EmTallies) tallies = count_stays(table, selection);
  for (guint i = 0; i < tallies.list->len; i++) {
    const EmTally *tally = em_tallies_at(&tallies, i);
    const EmUtid utid = tally->key >> 32;
    const EmCell cells[] = {{.text = em_thread_name(table->catalog, utid)},
                            em_tid_cell(table, utid),
                            state_cell(table, (EmStringId)tally->key),
                            em_number_cell(tally->total),
                            em_tally_mean(tally),
                            em_tally_cell(tally, tally->max),
                            em_number_cell(tally->count),
                            em_number_cell(tally->unfinished),
                            em_tally_cell(tally, tally->min),
                            em_pid_cell(table, utid),
                            em_process_cell(table, utid)};
    em_table_add(table, em_thread_link(table, utid), cells);
  }
}

typedef enum { BY_STATE, BY_PROCESS, BY_THREAD, LEVELS } Level;

/* A row of a tree, with what it and the rows above it have settled. */
typedef struct {
  guint32 parent;
  Level level;
  EmStayFilter filter;
} Node;

static void add_node(EmTable *table, const Node *node, const EmTally *tally) {
  const EmStayFilter *filter = &node->filter;
  const EmCell state = filter->has_state ? state_cell(table, filter->state) : (EmCell){.text = NULL};
  const EmPick owner = node->level == BY_THREAD ? (EmPick){EM_PICK_THREAD, filter->utid}
                                                : (EmPick){EM_PICK_PROCESS, filter->upid};
  const EmCell cells[] = {node->level == BY_STATE ? state : em_owner_cell(table, owner),
                          EM_TALLY_CELLS(tally),
                          em_id_cell(em_catalog_process(table->catalog, filter->upid)->pid),
                          em_tid_cell(table, filter->utid), state};
  em_table_add(table, (EmRowLink){node->parent, filter->upid, filter->utid, NULL}, cells);
}

/* A node's tally has the same index, and a key made of its parent and its own id. */
static void fill_tree(EmTable *table, const EmSelection *selection, const Level levels[LEVELS]) {
  g_auto(EmTallies) leaves = count_stays(table, selection);
  g_auto(EmTallies) sums = em_tallies_new(table->recording, selection->range);
  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(Node));
  for (guint i = 0; i < leaves.list->len; i++) {
    const EmTally *leaf = em_tallies_at(&leaves, i);
    const EmUtid utid = leaf->key >> 32;
    const guint32 ids[LEVELS] = {(EmStringId)leaf->key, em_catalog_thread(table->catalog, utid)->upid, utid};
    Node node = {.parent = EM_NO_ROW};
    for (int depth = 0; depth < LEVELS; depth++) {
      const guint32 id = ids[node.level = levels[depth]];
      if (node.level == BY_PROCESS && !id)
        continue;
      *(node.level == BY_STATE     ? &node.filter.state
        : node.level == BY_PROCESS ? &node.filter.upid
                                   : &node.filter.utid) = id;
      node.filter.has_state |= node.level == BY_STATE;
      EmTally *sum = em_tally_of(&sums, em_pair(node.parent, id << 1 | (node.level == BY_PROCESS)));
      em_tally_merge(sum, leaf);
      if (sums.list->len > nodes->len)
        g_array_append_val(nodes, node);
      node.parent = sum - em_tallies_at(&sums, 0);
    }
  }
  for (guint i = 0; i < nodes->len; i++)
    add_node(table, &g_array_index(nodes, Node, i), em_tallies_at(&sums, i));
}

static void fill_switches(EmTable *table, const EmSelection *selection) {
  fill_tree(table, selection, (Level[]){BY_STATE, BY_PROCESS, BY_THREAD});
}

static void fill_state_tree(EmTable *table, const EmSelection *selection) {
  fill_tree(table, selection, (Level[]){BY_PROCESS, BY_THREAD, BY_STATE});
}

EmStayFilter em_stay_filter_of_row(const EmTable *table, guint32 row) {
  const char *state = em_table_cell_by_key(table, row, "state").text;
  const gboolean is_known = state && !g_str_equal(state, EM_STATE_UNKNOWN);
  return (EmStayFilter){em_table_link(table, row)->upid, em_table_link(table, row)->utid, state != NULL,
                        is_known ? em_strings_find(table->catalog->strings, em_span(state)) : 0};
}

static void count_priority(EmTallies *tallies, const EmStateRow *row, gboolean is_wait) {
  const guint32 priority = row->flags & EM_STAY_HAS_PRIORITY ? (guint32)row->priority : NO_PRIORITY;
  em_tally_of(tallies, em_pair(FALSE, priority)); /* Running comes first. */
  em_tallies_count(tallies, em_pair(is_wait, priority), row->ts, row->dur);
}

static void fill_priorities(EmTable *table, const EmSelection *selection) {
  const EmStringId runnable = em_strings_find(table->catalog->strings, em_span("R")),
                   preempted = em_strings_find(table->catalog->strings, em_span("R+")),
                   ready = em_strings_find(table->catalog->strings, em_span("READY"));
  const char *wait_name = em_is_of_qnx(table->catalog) ? "READY" : "R";
  g_auto(EmTallies) tallies = em_tallies_new(table->recording, selection->range);
  g_auto(Scope) scope = scope_new(table->catalog, selection);
  for (guint i = 0; i < scope.tracks->len; i++) {
    const EmTrackId id = g_array_index(scope.tracks, EmTrackId, i);
    EmStateRow wait = {0};
    g_auto(EmScan) scan = em_scan(table->recording, id, selection->range);
    for (const EmStateRow *row; (row = em_scan_next(&scan));) {
      if (row->cpu >= 0 && scope_has(&scope, row)) {
        count_priority(&tallies, row, FALSE);
        if (wait.state)
          count_priority(&tallies, &wait, TRUE);
      }
      wait.state = 0;
      if (row->state && (row->state == runnable || row->state == preempted || row->state == ready))
        wait = *row;
    }
    const EmItem last = em_stay_item(wait.state ? id : 0, &wait),
                 run = em_stay_neighbour(table->recording, &last, 1);
    if (run.track && run.state.cpu >= 0 && scope_has(&scope, &run.state))
      count_priority(&tallies, &wait, TRUE);
  }
  for (guint i = 0; i < tallies.list->len; i++) {
    const EmTally *tally = em_tallies_at(&tallies, i);
    const EmCell cells[] = {{.text = tally->key >> 32 ? wait_name : EM_STATE_RUNNING},
                            em_id_cell((guint32)tally->key == NO_PRIORITY ? EM_UNKNOWN : (gint32)tally->key),
                            EM_TALLY_CELLS(tally)};
    if (tally->count || tally->unfinished)
      em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
  }
}

typedef struct {
  EmStateRow row;
  EmUtid utid;
} Occurrence;

static gint compare_starts(gconstpointer a, gconstpointer b) {
  const gint64 first = ((const Occurrence *)a)->row.ts, second = ((const Occurrence *)b)->row.ts;
  return (first > second) - (first < second);
}

/* Returns the time after which nothing can be among them any more. */
static gint64 keep_earliest(GArray *found, guint most) {
  g_array_sort(found, compare_starts);
  if (found->len <= most)
    return G_MAXINT64;
  const gint64 limit = g_array_index(found, Occurrence, most).row.ts;
  g_array_set_size(found, most);
  return limit;
}

static guint64 list_stays(EmTable *table, const EmSelection *selection, EmStayFilter filter, guint most) {
  g_auto(Scope) scope = scope_new(table->catalog, selection);
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Occurrence));
  guint64 count = 0;
  gint64 limit = G_MAXINT64;
  for (guint i = 0; i < scope.tracks->len; i++) {
    const EmTrackId id = g_array_index(scope.tracks, EmTrackId, i);
    const EmUtid utid = em_catalog_track(table->catalog, id)->utid;
    if ((filter.utid && utid != filter.utid) ||
        (filter.upid && em_catalog_thread(table->catalog, utid)->upid != filter.upid))
      continue;
    g_auto(EmScan) scan = em_scan(table->recording, id, selection->range);
    for (const EmStateRow *row; (row = em_scan_next(&scan));) {
      if (!scope_has(&scope, row) || (filter.has_state && row->state != filter.state))
        continue;
      count++;
      if (row->ts < limit && g_array_append_vals(found, &(Occurrence){*row, utid}, 1)->len / 2 > most)
        limit = keep_earliest(found, most);
    }
  }
  keep_earliest(found, most);
  for (guint i = 0; i < found->len; i++) {
    const EmStateRow *row = &g_array_index(found, Occurrence, i).row;
    const EmUtid utid = g_array_index(found, Occurrence, i).utid;
    const EmCell cells[] = {
        {.text = em_thread_name(table->catalog, utid)},
        em_time_cell(table, row->ts),
        {row->dur < 0 ? NAN : (double)em_range_overlap(selection->range, row->ts, row->ts + row->dur)},
        em_id_cell(row->cpu < 0 ? EM_UNKNOWN : row->cpu),
        em_id_cell(row->flags & EM_STAY_HAS_PRIORITY ? row->priority : EM_UNKNOWN),
        state_cell(table, row->state),
        em_tid_cell(table, utid),
        em_pid_cell(table, utid),
        em_process_cell(table, utid)};
    em_table_add(table, em_thread_link(table, utid), cells);
  }
  return count;
}

static void fill_list(EmTable *table, const EmSelection *selection) {
  list_stays(table, selection, (EmStayFilter){0}, G_MAXUINT);
}

EmTable *em_state_list_build(EmRecording *recording, const EmSelection *selection, EmStayFilter filter,
                             guint most, guint64 *count) {
  EmTable *table = em_table_new(&em_table_state_list, recording);
  *count = list_stays(table, selection, filter, most);
  em_table_seal(table);
  return table;
}

EmItem em_stay_of_row(const EmTable *table, guint32 row) {
  const EmStayFilter filter = em_stay_filter_of_row(table, row);
  const EmTrackId track = em_state_track(table->catalog, filter.utid);
  const gint64 ts = em_time_of_cell(table, em_table_cell_by_key(table, row, "start_s"));
  g_auto(EmScan) scan = em_scan(table->recording, track, (EmRange){ts, ts + 1});
  for (const EmStateRow *stay; (stay = em_scan_next(&scan));)
    if (stay->ts == ts && stay->state == filter.state)
      return em_stay_item(track, stay);
  return (EmItem){0};
}

static const EmColumn thread_columns[] = {EM_THREAD_COLUMN, EM_TID_COLUMN,        EM_STATE_COLUMN,
                                          EM_TOTAL_COLUMN,  EM_AVERAGE_COLUMN,    EM_LONGEST_COLUMN,
                                          EM_COUNT_COLUMN,  EM_UNFINISHED_COLUMN, EM_SHORTEST_COLUMN,
                                          EM_PID_COLUMN,    EM_PROCESS_COLUMN};
static const EmColumn tree_columns[] = {
    {"name", EM_COLUMN_STATE, N_("Name"), N_("A state, or a process or thread with its id")},
    EM_TALLY_COLUMNS,
    EM_PID_COLUMN,
    EM_TID_COLUMN,
    EM_STATE_COLUMN};
static const EmColumn priority_columns[] = {EM_STATE_COLUMN, EM_PRIORITY_COLUMN, EM_TALLY_COLUMNS};
static const EmColumn list_columns[] = {EM_THREAD_COLUMN,
                                        EM_START_COLUMN,
                                        {"duration_ns", EM_COLUMN_NANOSECONDS, N_("Duration"),
                                         N_("Clipped to the selection; unknown if no end was recorded")},
                                        EM_CPU_COLUMN,
                                        EM_PRIORITY_COLUMN,
                                        EM_STATE_COLUMN,
                                        EM_TID_COLUMN,
                                        EM_PID_COLUMN,
                                        EM_PROCESS_COLUMN};

const EmTableSpec em_table_thread_states = {
    "thread-states", N_("States by Thread"), EM_SPEC_COLUMNS(thread_columns), 3, STATES, NULL,
    fill_by_thread};
const EmTableSpec em_table_thread_switches = {
    "thread-switches", N_("Thread Switches"), EM_SPEC_COLUMNS(tree_columns), 1, STATES, NULL, fill_switches};
const EmTableSpec em_table_state_tree = {
    "thread-state-tree", N_("Thread States"), EM_SPEC_COLUMNS(tree_columns), 2, STATES, NULL,
    fill_state_tree};
const EmTableSpec em_table_priorities = {
    "sched-priority", N_("Sched Priority"), EM_SPEC_COLUMNS(priority_columns), 1, STATES, NULL,
    fill_priorities};
const EmTableSpec em_table_state_list = {
    "thread-state-list", N_("Occurrences"), EM_SPEC_COLUMNS(list_columns), 1, STATES, NULL, fill_list};
