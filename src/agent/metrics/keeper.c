#include "agent/metrics/keeper.h"

#include "agent/node.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a group has between SIGTERM and SIGKILL, and to die after that. */
#define GRACE (2 * EM_NANOSECONDS)
#define STEP_MS 10
/* The agent's pipes are opened first, so they are among these. */
#define LOW_DESCRIPTORS 1024
#define EXIT_NOT_RUN 127

/* One for a launched command, and one for nvidia-smi. */
static pid_t keepers[2];
static size_t keeper_count;

/* Returns whether the group has emptied in time. */
static bool signal_group(pid_t group, int number, void (*step)(void *data), void *data) {
  const int64_t deadline = em_node_time(CLOCK_MONOTONIC) + GRACE;
  kill(-group, number);
  kill(-group, SIGCONT);
  while (kill(-group, 0) == 0) {
    if (em_node_time(CLOCK_MONOTONIC) >= deadline)
      return false;
    step(data);
  }
  return true;
}

void em_end_group(pid_t group, void (*step)(void *data), void *data) {
  if (!signal_group(group, SIGTERM, step, data))
    signal_group(group, SIGKILL, step, data);
}

static void rest(void *unused) {
  poll(NULL, 0, STEP_MS);
}

/* Returns its process group, or -1. */
static pid_t spawn(const char *const *command, int output) {
  const pid_t pid = fork();
  if (pid == 0) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
      execv(command[0], (char *const *)command);
    _exit(EXIT_NOT_RUN);
  }
  if (pid > 0)
    setpgid(pid, pid);
  return pid;
}

static _Noreturn void keep(int lifeline, pid_t group, const char *const *command, int output) {
  sigset_t all;
  char nothing;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  setsid();
  prctl(PR_SET_NAME, "emberline-keep");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_IGN); /* The kernel reaps. */
  if (command)
    group = spawn(command, output);
  for (int fd = 0; fd < LOW_DESCRIPTORS; fd++)
    if (fd != lifeline)
      close(fd);
  if (read(lifeline, &nothing, 1) <= 0 && group > 1)
    em_end_group(group, rest, NULL);
  _exit(0);
}

static bool start(EmKeeper *keeper, pid_t group, const char *const *command, int output) {
  int ends[2];
  if (keeper_count == sizeof keepers / sizeof *keepers ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return false;
  const pid_t pid = fork();
  if (pid == 0) {
    close(ends[1]);
    keep(ends[0], group, command, output);
  }
  close(ends[0]);
  if (pid < 0) {
    close(ends[1]);
    return false;
  }
  *keeper = (EmKeeper){keepers[keeper_count++] = pid, ends[1]};
  return true;
}

bool em_keeper_guard(EmKeeper *keeper, pid_t group) {
  return start(keeper, group, NULL, -1);
}

bool em_keeper_run(EmKeeper *keeper, const char *const *command, int output) {
  return start(keeper, 0, command, output);
}

void em_keeper_end(EmKeeper *keeper) {
  if (!keeper->pid)
    return;
  shutdown(keeper->lifeline, SHUT_WR); /* Also where another child holds a copy. */
  close(keeper->lifeline);
  waitpid(keeper->pid, NULL, 0);
  keeper->pid = 0;
}

void em_keeper_dismiss(EmKeeper *keeper) {
  if (keeper->pid)
    send(keeper->lifeline, "", 1, MSG_NOSIGNAL);
  em_keeper_end(keeper);
}

bool em_keeper_owns(pid_t pid) {
  const pid_t session = keeper_count && pid > 0 ? getsid(pid) : 0;
  for (size_t i = 0; i < keeper_count; i++)
    if (keepers[i] == pid || keepers[i] == session)
      return true;
  return false;
}
