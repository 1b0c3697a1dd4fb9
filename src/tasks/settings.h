/* What a task records. */
#pragma once

#include <glib.h>

typedef enum { EM_TARGET_SYSTEM, EM_TARGET_PIDS, EM_TARGET_NAME, EM_TARGET_COMMAND } EmTarget;

typedef enum {
  EM_COLLECT_CPU = 1 << 0,
  EM_COLLECT_MEMORY = 1 << 1,
  EM_COLLECT_IO = 1 << 2,
  EM_COLLECT_SWITCHES = 1 << 3,
} EmCollect;

#define EM_COLLECT_DEFAULT (EM_COLLECT_CPU | EM_COLLECT_MEMORY | EM_COLLECT_IO | EM_COLLECT_SWITCHES)

/* Owns its strings and arrays. */
typedef struct {
  char *name; /* NULL: named after its target. */
  EmTarget target;
  GArray *pids;       /* gint32, for EM_TARGET_PIDS. Never NULL. */
  char *process_name; /* For EM_TARGET_NAME. */
  char **command;     /* For EM_TARGET_COMMAND. */
  gint64 duration;    /* Nanoseconds; 0 until the target exits or the task is stopped. */
  gint64 interval;    /* Nanoseconds, at least 0.1 s. */
  gint64 max_size;    /* Bytes; 0 for no limit. */
  EmCollect collect;
} EmTaskSettings;

/* The whole system for 60 s, every second, with EM_COLLECT_DEFAULT. */
EmTaskSettings *em_task_settings_new(void);
void em_task_settings_free(EmTaskSettings *settings);

/* Fails, with EM_ERROR_USAGE, for settings that no task can have. */
gboolean em_task_settings_check(const EmTaskSettings *settings, GError **error);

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
/* The metrics that it gives, as a bit for each EmMetric. */
guint32 em_collect_metrics(EmCollect collect);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTaskSettings, em_task_settings_free)
