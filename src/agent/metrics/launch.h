/* Runs a command under the agent: starts it, passes on its output, reaps its orphans and ends it. */
#pragma once

#include "agent/metrics/keeper.h"
#include "agent/options.h"
#include <sys/types.h>

typedef struct {
  pid_t pid; /* Also its process group. */
  const char *program;
  int gate;       /* The child waits here for its release, and answers if it cannot run the command. */
  int outputs[2]; /* Its descriptors 1 and 2; -1 once they have ended. */
  const char *folder;
  EmKeeper keeper;
} EmLaunch;

/* Forks a child that waits for em_launch_release(). Call it before the agent changes its signals and limits,
 * so that the command has those that the agent was given. */
void em_launch_prepare(EmLaunch *launch, const EmAgentOptions *options);
/* Lets the child run the command. Fails the stream if it cannot. */
void em_launch_release(EmLaunch *launch);

/* Sends some of the output that is waiting. Returns whether there was any. */
bool em_launch_forward(EmLaunch *launch);
/* Reaps orphans. Returns whether the command has exited; it stays a zombie, for one last reading. */
bool em_launch_has_exited(const EmLaunch *launch);
/* Ends the process group unless the command has exited, and sends the rest of the output and the status. */
void em_launch_finish(EmLaunch *launch);
