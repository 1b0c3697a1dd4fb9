/* A keeper is a child of the agent that ends a process group once the agent lets go of it, or dies in any
 * way. It has a session of its own, and nothing in that session is ever a target. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
  pid_t pid;    /* 0 for none. */
  int lifeline; /* The keeper acts when this closes with nothing said. */
} EmKeeper;

/* Keeps a group that exists. False sets errno. */
bool em_keeper_guard(EmKeeper *keeper, pid_t group);
/* Runs and keeps a program, with `output` as its descriptors 1 and 2. What it uses is not charged to the
 * agent while the keeper lives. */
bool em_keeper_run(EmKeeper *keeper, const char *const *command, int output);

/* Has the group ended, and waits for that. */
void em_keeper_end(EmKeeper *keeper);
/* Leaves the group as it is. */
void em_keeper_dismiss(EmKeeper *keeper);

/* Whether `pid` is a keeper or was started by one. */
bool em_keeper_owns(pid_t pid);

/* Sends SIGTERM to a group, and SIGKILL if it outlasts two seconds. `step` has to reap, and take a moment. */
void em_end_group(pid_t group, void (*step)(void *data), void *data);
