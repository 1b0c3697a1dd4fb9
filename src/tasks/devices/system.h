/* What is known of each kind of device: its tools, and what they cannot do. */
#pragma once

#include "tasks/commands-private.h"
#include "tasks/nodes/probe.h"

#define EM_DEVICE_TOOLS 2

typedef struct {
  const char *name;
  EmCollect collects;
  EmObstacle missing;
  const EmObstacle *without_root; /* NULL if that makes no difference. */
  gboolean needs_root;
  gboolean launches; /* It starts the task's command itself. */
  /* Appends the script that runs it, for a target that is no name. A signal to the script's own process must
   * reach the tool. */
  void (*write)(EmDraft *draft, gint64 free_memory_kb);
  const char *suffix;     /* Of the file that it writes; NULL if it prints its result. */
  const char *signal;     /* Makes it finish early. It may come more than once. */
  const char *after_stop; /* A script for when it has had that signal, or NULL. */
  /* The end reason if it ends well before the duration, or NULL. It is "size" if the tool says `when_full`.
   */
  const char *early_end, *when_full;
} EmDeviceTool;

typedef struct {
  EmCollect parts;
  EmAgentVerdict verdict;
  EmObstacle obstacle;
} EmDeviceLimit;

typedef struct {
  const char *name;
  EmDeviceTool tools[EM_DEVICE_TOOLS];
  const EmDeviceLimit *limits; /* They end with one that has no parts. */
  const char *folder;          /* For the tools' files, as a word for the shell. */
  /* A script, and patterns for its output. Each has one group, but `cpu`, which matches once for each. */
  const char *survey;
  const char *architecture, *kernel, *memory, *free_memory, *cpu;
  const char *list_processes; /* Prints a line for each: the pid, and the command line. */
  /* Rounds the times to what the tools take. */
  void (*adjust)(EmTaskSettings *settings);
} EmDeviceSystem;

extern const EmDeviceSystem em_openharmony, em_qnx;
