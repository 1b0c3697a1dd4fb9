#include "agent/metrics/launch.h"

#include "agent/node.h"
#include "agent/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a command has between SIGTERM and SIGKILL, and to die after that. */
#define GRACE (2 * EM_NANOSECONDS)
#define GRACE_STEP_MS 10
#define OUTPUT_BLOCK (32 << 10)
/* Enough to empty the largest pipe. A survivor that writes without end must not hold up the agent. */
#define LAST_BLOCKS 64
#define EXIT_NOT_RUN 127

static _Noreturn void run_child(char *const *command, int gate, int output, int errors) {
  char go;
  const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(errors, STDERR_FILENO) >= 0) {
    if (read(gate, &go, 1) != 1)
      _exit(EXIT_NOT_RUN);
    execvp(command[0], command);
  }
  const int cause = errno;
  send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
  _exit(EXIT_NOT_RUN);
}

void em_launch_prepare(EmLaunch *launch, const EmAgentOptions *options) {
  char *const *command = options->command;
  int gate[2], output[2], errors[2];
  pid_t pid;
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 && errno != EINVAL) /* Emulators lack it. */
    em_stream_fail(EM_AGENT_FAILED_SYSTEM, "prctl", errno);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0 || pipe2(output, O_CLOEXEC) != 0 ||
      pipe2(errors, O_CLOEXEC) != 0 || (pid = fork()) < 0)
    em_stream_fail(EM_AGENT_FAILED_LAUNCH, command[0], errno);
  if (pid == 0) {
    close(gate[0]);
    run_child(command, gate[1], output[1], errors[1]);
  }
  setpgid(pid, pid);
  close(gate[1]);
  close(output[1]);
  close(errors[1]);
  fcntl(output[0], F_SETFL, O_NONBLOCK);
  fcntl(errors[0], F_SETFL, O_NONBLOCK);
  *launch = (EmLaunch){pid, command[0], gate[0], {output[0], errors[0]}};
}

void em_launch_release(EmLaunch *launch) {
  int cause;
  send(launch->gate, "", 1, MSG_NOSIGNAL);
  if (read(launch->gate, &cause, sizeof cause) == sizeof cause) {
    waitpid(launch->pid, NULL, 0);
    em_stream_fail(EM_AGENT_FAILED_LAUNCH, launch->program, cause);
  }
  close(launch->gate);
}

bool em_launch_forward(EmLaunch *launch) {
  static char block[OUTPUT_BLOCK];
  bool has_sent = false;
  for (int i = 0; i < 2; i++) {
    const ssize_t size = launch->outputs[i] < 0 ? -1 : read(launch->outputs[i], block, sizeof block);
    if (size == 0) {
      close(launch->outputs[i]);
      launch->outputs[i] = -1;
    } else if (size > 0) {
      em_frame_begin(EM_AGENT_OUTPUT);
      em_frame_number(STDOUT_FILENO + i);
      em_frame_bytes(block, size);
      em_frame_end();
      has_sent = true;
    }
  }
  return has_sent;
}

bool em_launch_has_exited(const EmLaunch *launch) {
  for (;;) {
    siginfo_t child = {0};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0)
      return false;
    if (child.si_pid == launch->pid)
      return true;
    waitpid(child.si_pid, NULL, 0);
  }
}

/* Reaps every child that has exited, and reports the command if it is one of them. */
static void reap(const EmLaunch *launch) {
  int status;
  for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid != launch->pid)
      continue;
    em_frame_begin(EM_AGENT_EXIT);
    em_frame_number(WIFSIGNALED(status));
    em_frame_number(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    em_frame_end();
  }
}

/* Returns whether the group has emptied in time. */
static bool signal_group(EmLaunch *launch, int number) {
  const int64_t deadline = em_node_time(CLOCK_MONOTONIC) + GRACE;
  kill(-launch->pid, number);
  kill(-launch->pid, SIGCONT);
  while (em_node_time(CLOCK_MONOTONIC) < deadline) {
    reap(launch);
    if (kill(-launch->pid, 0) != 0)
      return true;
    if (!em_launch_forward(launch))
      poll(NULL, 0, GRACE_STEP_MS);
  }
  return false;
}

void em_launch_finish(EmLaunch *launch) {
  if (!em_launch_has_exited(launch) && !signal_group(launch, SIGTERM))
    signal_group(launch, SIGKILL);
  reap(launch);
  for (int i = 0; i < LAST_BLOCKS && em_launch_forward(launch); i++) {
  }
}
