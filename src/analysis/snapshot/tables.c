#include "analysis/snapshot/tables.h"

#include "base/error.h"

#define NAMES_SHOWN 3

#define THREAD_COLUMN                                                                                        \
  { "thread", EM_COLUMN_TEXT, N_("Thread"), N_("The thread’s name") }
#define TID_COLUMN                                                                                           \
  { "tid", EM_COLUMN_ID, N_("TID"), N_("The thread’s id on the node") }
#define STATE_COLUMN                                                                                         \
  { "state", EM_COLUMN_STATE, N_("State"), N_("What the thread was doing, before it was paused") }

enum { GROUP_NAME, GROUP_COUNT, GROUP_FUNCTION, GROUP_STATE, GROUP_TID, GROUP_KERNEL, N_GROUP_COLUMNS };

static const EmColumn group_columns[N_GROUP_COLUMNS] = {
    THREAD_COLUMN,
    {"count", EM_COLUMN_COUNT, N_("Count"), N_("How many threads or records have this stack")},
    {"function", EM_COLUMN_TEXT, N_("Function"),
     N_("The innermost function outside the system’s libraries, or else the innermost in user space")},
    STATE_COLUMN,
    TID_COLUMN,
    {"kernel_function", EM_COLUMN_TEXT, N_("In the Kernel"),
     N_("The innermost function of the kernel stack")},
};

enum {
  NAME,
  TID,
  PID,
  INNER_TID,
  INNER_PID,
  STATE,
  GROUP,
  TIME,
  CGROUP,
  KERNEL,
  USER,
  PARENTS,
  EVENT,
  REASON,
  N_COLUMNS
};

static const EmColumn columns[N_COLUMNS] = {
    THREAD_COLUMN,
    TID_COLUMN,
    {"pid", EM_COLUMN_ID, N_("PID"), N_("Its process’s id on the node")},
    {"inner_tid", EM_COLUMN_ID, N_("Inner TID"), N_("The thread’s id inside its container")},
    {"inner_pid", EM_COLUMN_ID, N_("Inner PID"), N_("Its process’s id inside its container")},
    STATE_COLUMN,
    {"group", EM_COLUMN_ID, N_("Group"), N_("Threads with the same stack have the same number")},
    {"time", EM_COLUMN_TEXT, N_("Time"), N_("When its stack was taken")},
    {"cgroup", EM_COLUMN_TEXT, N_("Cgroup"), N_("Its control group")},
    {"kernel_stack", EM_COLUMN_TEXT, N_("Kernel Stack"),
     N_("Its functions in the kernel, the innermost first")},
    {"user_stack", EM_COLUMN_TEXT, N_("User Stack"), N_("Its functions in user space, the innermost first")},
    {"process_chain", EM_COLUMN_TEXT, N_("Process Chain"),
     N_("The command line of its process, and then of each parent")},
    {"event", EM_COLUMN_TEXT, N_("Event"), N_("What made diagnose-tools take the stack")},
    {"reason", EM_COLUMN_TEXT, N_("Reason"), N_("Why a stack is missing or cut short")},
};

char *em_looks_name_group(const EmLooks *looks, EmLookGroup group) {
  const char *names[NAMES_SHOWN + 2] = {NULL};
  for (guint32 i = 0, count = 0; i < group.count && count <= NAMES_SHOWN; i++) {
    const char *name = em_looks_get(looks, group.first + i)->name;
    if (name && !g_strv_contains(names, name)) {
      names[count] = count < NAMES_SHOWN ? name : "…";
      count++;
    }
  }
  return *names ? g_strjoinv(", ", (char **)names) : NULL;
}

static const char *find_innermost(const EmThreadLook *look, EmStepKind kind) {
  const char *found = NULL;
  for (guint i = 0; i < look->steps->len; i++) {
    const EmStep *step = em_look_step(look, i);
    if (step->kind == kind && kind == EM_STEP_USER && step->library && !em_library_is_system(step->library))
      return step->name;
    if (step->kind == kind && !found)
      found = step->name;
  }
  return found;
}

static guint32 add_group_row(EmTable *table, const EmLooks *looks, EmLookGroup group, guint32 parent) {
  const EmThreadLook *look = em_looks_get(looks, group.first), *last = look + group.count - 1;
  const EmUtid utid = look->utid == last->utid ? look->utid : 0;
  const char *state = look->state;
  for (const EmThreadLook *other = look; other <= last; other++)
    state = other->state == state ? state : NULL;
  g_autofree char *name = em_looks_name_group(looks, group);
  const EmCell cells[N_GROUP_COLUMNS] = {
      [GROUP_NAME] = {.text = em_table_keep(table, name)},
      [GROUP_COUNT] = {group.count},
      [GROUP_FUNCTION] = {.text = em_table_keep(table, find_innermost(look, EM_STEP_USER))},
      [GROUP_STATE] = {.text = em_table_keep(table, state)},
      [GROUP_TID] = em_id_cell(utid ? look->tid : EM_UNKNOWN),
      [GROUP_KERNEL] = {.text = em_table_keep(table, find_innermost(look, EM_STEP_KERNEL))},
  };
  return em_table_add(table, (EmRowLink){parent, em_catalog_thread(table->catalog, utid)->upid, utid}, cells);
}

static void add_groups(EmTable *table, const EmLooks *looks, GArray *rows) {
  for (guint32 i = 0; i < looks->groups->len; i++) {
    const EmLookGroup group = em_looks_group(looks, i);
    const guint32 parent = add_group_row(table, looks, group, EM_NO_ROW);
    g_array_append_val(rows, group);
    for (EmLookGroup one = {group.first, 1}; group.count > 1 && one.first < group.first + group.count;
         one.first++) {
      add_group_row(table, looks, one, parent);
      g_array_append_val(rows, one);
    }
  }
}

EmTable *em_looks_tabulate(const EmLooks *looks, GArray *rows) {
  EmTable *table = em_table_new(&em_table_thread_groups, looks->recording);
  add_groups(table, looks, rows);
  em_table_seal(table);
  return table;
}

static void fill_groups(EmTable *table, const EmSelection *selection) {
  g_autoptr(EmLooks) looks = em_looks_new(table->recording, selection);
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(EmLookGroup));
  add_groups(table, looks, rows);
}

static EmCell join_steps(EmTable *table, const EmThreadLook *look, EmStepKind kind) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < look->steps->len; i++)
    if (em_look_step(look, i)->kind == kind)
      g_string_append_printf(text, "%s%s", text->len ? " ← " : "", em_look_step(look, i)->name);
  return (EmCell){.text = text->len ? g_string_chunk_insert_const(table->texts, text->str) : NULL};
}

/* Programs read the reasons, so those are the kinds of their warnings. */
static EmCell join_gaps(EmTable *table, guint32 gaps) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (EmStackGap gap = 0; gap < EM_N_GAPS; gap++)
    if (gaps >> gap & 1)
      g_string_append_printf(text, "%s%s", text->len ? " " : "", em_gap_words[gap].kind);
  return (EmCell){.text = em_table_keep(table, text->len ? text->str : NULL)};
}

static void fill_threads(EmTable *table, const EmSelection *selection) {
  g_autoptr(EmLooks) looks = em_looks_new(table->recording, selection);
  for (guint32 i = 0; i < looks->looks->len; i++) {
    const EmThreadLook *look = em_looks_get(looks, i);
    g_autofree char *time = em_look_time(look);
    const EmCell cells[N_COLUMNS] = {
        [NAME] = {.text = em_table_keep(table, look->name)},
        [TID] = em_id_cell(look->tid),
        [PID] = em_id_cell(look->pid),
        [INNER_TID] = em_id_cell(look->inner_tid),
        [INNER_PID] = em_id_cell(look->inner_pid),
        [STATE] = {.text = em_table_keep(table, look->state)},
        [GROUP] = {look->group + 1},
        [TIME] = {.text = em_table_keep(table, time)},
        [CGROUP] = {.text = em_table_keep(table, look->cgroup)},
        [KERNEL] = join_steps(table, look, EM_STEP_KERNEL),
        [USER] = join_steps(table, look, EM_STEP_USER),
        [PARENTS] = join_steps(table, look, EM_STEP_PROCESS),
        [EVENT] = {.text = look->title},
        [REASON] = join_gaps(table, look->gaps),
    };
    em_table_add(table,
                 (EmRowLink){EM_NO_ROW, em_catalog_thread(table->catalog, look->utid)->upid, look->utid},
                 cells);
  }
}

const EmTableSpec em_table_thread_groups = {
    "thread-groups", N_("Threads by Stack"), group_columns, N_GROUP_COLUMNS,
    GROUP_COUNT,     1 << EM_TRACK_SAMPLE,   NULL,          fill_groups};
const EmTableSpec em_table_threads = {"threads", N_("Threads"),        columns, N_COLUMNS,
                                      NAME,      1 << EM_TRACK_SAMPLE, NULL,    fill_threads};
