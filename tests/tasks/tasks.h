/* For tests of the task library. */
#pragma once

#include "background.h"

#include "tasks/library.h"

#define words(...) g_strdupv((char **)(const char *[]){__VA_ARGS__, NULL})

static inline EmRun *run_of(const EmTask *task, guint index) {
  g_assert_cmpuint(index, <, task->runs->len);
  return g_ptr_array_index(task->runs, index);
}

/* The newest task, or NULL. */
static inline EmTask *newest(void) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) tasks = em_library_list(&error);
  g_assert_no_error(error);
  return tasks->len ? g_ptr_array_steal_index(tasks, 0) : NULL;
}

static inline void empty_library(void) {
  for (EmTask *task; (task = newest()); em_task_free(task)) {
    g_assert_true(em_library_delete(task->id, NULL) && em_library_purge(task->id, NULL));
    for (guint i = 0; i < task->runs->len; i++)
      g_assert_false(em_run_has_recording(run_of(task, i)));
  }
}

/* A node that is this machine behind a command prefix. */
static inline void add_node(const char *name, const char *prefix) {
  g_autoptr(GError) error = NULL;
  em_nodes_remove(name, NULL);
  em_nodes_save(&(EmNode){.name = (char *)name, .kind = EM_NODE_COMMAND, .command = (char *)prefix}, NULL,
                &error);
  g_assert_no_error(error);
}

/* Takes `command` and `nodes`. */
static inline EmTask *add_task(char **command, char **nodes) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->target = EM_TARGET_COMMAND;
  settings->command = command;
  settings->nodes = nodes;
  settings->interval /= 10;
  g_autoptr(GError) error = NULL;
  EmTask *task = em_library_add(settings, &error);
  g_assert_no_error(error);
  return task;
}

static inline EmTask *add_again(const EmTask *task) {
  g_autoptr(EmTaskSettings) settings = em_task_repeat_settings(task);
  return em_library_add(settings, NULL);
}

/* Runs a program that has to succeed. */
#define must_run(...)                                                                                        \
  G_STMT_START {                                                                                             \
    g_auto(EmTestRun) outcome = em_test_spawn(NULL, (const char *const[]){__VA_ARGS__, NULL});               \
    if (outcome.status != 0)                                                                                 \
      g_error("%s: status %d: %s", G_STRLOC, outcome.status, outcome.err);                                   \
  }                                                                                                          \
  G_STMT_END
