#include "agent/metrics/launch.h"

#include "agent/metrics/user.h"
#include "agent/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_STEP_MS 10
#define OUTPUT_BLOCK (32 << 10)
/* Enough to empty the largest pipe. A survivor that writes without end must not hold up the agent. */
#define LAST_BLOCKS 64
#define EXIT_NOT_RUN 127

typedef struct {
  EmAgentFailure failure;
  int cause;
} Refusal;

/* Returns only if it fails, with errno set. */
static EmAgentFailure run_command(const EmAgentOptions *options) {
  if (!em_user_drop_elevation())
    return EM_AGENT_FAILED_USER;
  prctl(PR_SET_PDEATHSIG, SIGTERM); /* After the change of user, which clears it. */
  if (options->folder) {
    if (chdir(options->folder) != 0)
      return EM_AGENT_FAILED_FOLDER;
    char *folder = getcwd(NULL, 0);
    if (folder)
      setenv("PWD", folder, 1);
    free(folder);
  }
  for (char **variable = options->environment; variable && *variable; variable++)
    putenv(*variable);
  execvp(options->command[0], options->command);
  return errno == ENOENT   ? EM_AGENT_FAILED_NO_PROGRAM
         : errno == EACCES ? EM_AGENT_FAILED_PROGRAM_DENIED
                           : EM_AGENT_FAILED_LAUNCH;
}

static _Noreturn void run_child(const EmAgentOptions *options, int gate, int output, int errors) {
  char go;
  Refusal refusal = {EM_AGENT_FAILED_LAUNCH};
  const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  setpgid(0, 0);
  /* Yama's scope 1 admits only ancestors as tracers, and the counter of system calls is a sibling. */
  if (em_agent_wants(options, EM_PART_SYSCALLS))
    prctl(PR_SET_PTRACER, getppid());
  if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(errors, STDERR_FILENO) >= 0) {
    if (read(gate, &go, 1) != 1)
      _exit(EXIT_NOT_RUN);
    refusal.failure = run_command(options);
  }
  refusal.cause = errno;
  send(gate, &refusal, sizeof refusal, MSG_NOSIGNAL);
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
    run_child(options, gate[1], output[1], errors[1]);
  }
  setpgid(pid, pid);
  close(gate[1]);
  close(output[1]);
  close(errors[1]);
  fcntl(output[0], F_SETFL, O_NONBLOCK);
  fcntl(errors[0], F_SETFL, O_NONBLOCK);
  *launch = (EmLaunch){pid, command[0], gate[0], {output[0], errors[0]}, options->folder};
  if (!em_keeper_guard(&launch->keeper, pid))
    em_stream_fail(EM_AGENT_FAILED_LAUNCH, command[0], errno);
}

void em_launch_release(EmLaunch *launch) {
  Refusal refusal;
  send(launch->gate, "", 1, MSG_NOSIGNAL);
  if (read(launch->gate, &refusal, sizeof refusal) == sizeof refusal) {
    em_keeper_dismiss(&launch->keeper);
    waitpid(launch->pid, NULL, 0);
    em_stream_fail(refusal.failure,
                   refusal.failure == EM_AGENT_FAILED_FOLDER ? launch->folder : launch->program,
                   refusal.cause);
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

static void wait_a_moment(void *launch) {
  if (!em_launch_forward(launch))
    poll(NULL, 0, GRACE_STEP_MS);
  reap(launch);
}

void em_launch_finish(EmLaunch *launch) {
  if (!em_launch_has_exited(launch))
    em_end_group(launch->pid, wait_a_moment, launch);
  em_keeper_dismiss(&launch->keeper);
  reap(launch);
  for (int i = 0; i < LAST_BLOCKS && em_launch_forward(launch); i++) {
  }
}
