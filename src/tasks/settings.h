/* What a task records. */
#pragma once

#include "agent/protocol.h"

#include <glib.h>

typedef enum { EM_TARGET_SYSTEM, EM_TARGET_PIDS, EM_TARGET_NAME, EM_TARGET_COMMAND } EmTarget;

typedef enum {
  EM_COLLECT_CPU = 1 << EM_PART_CPU,
  EM_COLLECT_MEMORY = 1 << EM_PART_MEMORY,
  EM_COLLECT_IO = 1 << EM_PART_IO,
  EM_COLLECT_SWITCHES = 1 << EM_PART_SWITCHES,
  EM_COLLECT_GPU = 1 << EM_PART_GPU,
  EM_COLLECT_SYSCALLS = 1 << EM_PART_SYSCALLS,
  EM_COLLECT_SAMPLES = 1 << EM_PART_SAMPLES,
  EM_COLLECT_OFF_CPU = 1 << EM_PART_OFF_CPU,
  EM_COLLECT_SCHED = 1 << EM_PART_SCHED,
} EmCollect;

typedef enum { EM_SNAPSHOT_NONE, EM_SNAPSHOT_OF_THREAD, EM_SNAPSHOT_OF_PROCESS } EmSnapshotScope;

typedef enum { EM_CALL_GRAPH_FP, EM_CALL_GRAPH_DWARF } EmCallGraph;

/* As the command line and recordings spell them. Both end with NULL. */
extern const char *const em_call_graph_names[], *const em_syscall_method_names[];

#define EM_MEGABYTE (1 << 20)
#define EM_FREQUENCY_MAX 100000
#define EM_BUFFER_SIZE_MIN (64 << 10)
#define EM_BUFFER_SIZE_MAX (1 << 30)

#define EM_COLLECT_ALL ((1 << EM_N_PARTS) - 1)
#define EM_COLLECT_DEFAULT (EM_COLLECT_CPU | EM_COLLECT_MEMORY | EM_COLLECT_IO | EM_COLLECT_SWITCHES)

/* Owns its strings and arrays. */
typedef struct {
  char *name;   /* NULL: named after its target. */
  char **nodes; /* Their names; NULL for this machine. */
  EmTarget target;
  GArray *pids;       /* gint32, for EM_TARGET_PIDS. Never NULL. */
  char **pid_nodes;   /* The node of each pid; NULL if every node has them all. */
  gint64 pids_from;   /* The earlier task that the pids were chosen for; 0 if they are fresh. */
  char *process_name; /* For EM_TARGET_NAME. */
  char **command;     /* For EM_TARGET_COMMAND, like the next two. */
  char *folder;       /* NULL for the one that the agent starts in. */
  char **environment; /* NAME=VALUE, added to the node's own; or NULL. */
  gint64 duration;    /* Nanoseconds; 0 until the target exits or the task is stopped. */
  gint64 interval;    /* Nanoseconds, at least 0.1 s. */
  gint64 max_size;    /* Bytes for each node; 0 for no limit. */
  gint64 buffer_size; /* Bytes for the kernel's events on each CPU; 0 for the default. */
  EmCollect collect;
  guint32 frequency; /* Stack samples a second. */
  char *event;       /* What is sampled, as perf names it; NULL for cycles, or else cpu-clock. */
  EmCallGraph call_graph;
  EmSyscallMethod syscall_method;
  EmSnapshotScope snapshot; /* Of the one pid; nothing else is collected then. */
} EmTaskSettings;

/* The whole system for 60 s, every second, with EM_COLLECT_DEFAULT. */
EmTaskSettings *em_task_settings_new(void);
/* A snapshot of the thread `id`, or of all threads of its process. `node` may be NULL. */
EmTaskSettings *em_task_settings_new_snapshot(const char *node, gint64 id, gboolean is_whole_process);
EmTaskSettings *em_task_settings_copy(const EmTaskSettings *settings);
void em_task_settings_free(EmTaskSettings *settings);

/* Fails, with EM_ERROR_USAGE, for settings that no task can have. */
gboolean em_task_settings_check(const EmTaskSettings *settings, GError **error);
/* The same, leaving out the nodes and the target. */
gboolean em_task_settings_check_collecting(const EmTaskSettings *settings, GError **error);

/* The names of its nodes; never empty. */
const char *const *em_task_settings_nodes(const EmTaskSettings *settings);
/* A copy with only the pids that are on that node, and no list of nodes. */
EmTaskSettings *em_task_settings_for_node(const EmTaskSettings *settings, const char *node);

/* The target as EM_KEY_TARGET has it: "system", "pid 1,2", "process NAME" or the quoted command. */
char *em_task_settings_target(const EmTaskSettings *settings);
/* Its name, or one made from its target; valid UTF-8. */
char *em_task_settings_name(const EmTaskSettings *settings);
/* The pids with commas between them. */
char *em_task_settings_pids(const EmTaskSettings *settings);

/* As text for storing, and back. What the text lacks has its default. */
char *em_task_settings_save(const EmTaskSettings *settings);
EmTaskSettings *em_task_settings_load(const char *text);

/* To and from a list such as "cpu,memory". */
char *em_collect_to_text(EmCollect collect);
gboolean em_collect_parse(const char *text, EmCollect *collect, GError **error);
/* Translated. */
const char *em_part_title(EmAgentPart part);
/* The translated titles of its parts, as one text; to be freed. */
char *em_collect_titles(EmCollect collect);
/* The metrics that it gives, as a bit for each EmMetric. */
guint32 em_collect_metrics(EmCollect collect);

/* A word for a POSIX shell, quoted only if it has to be; to be freed. */
char *em_quote_word(const char *word);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTaskSettings, em_task_settings_free)
