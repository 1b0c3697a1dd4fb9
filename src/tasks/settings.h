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

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTaskSettings, em_task_settings_free)
