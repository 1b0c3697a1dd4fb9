#include "agent/snapshot/errand.h"

#include "agent/stream.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP_MS 100
#define STEPS 30

void *em_errand_share(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    em_stream_fail(EM_AGENT_FAILED_SYSTEM, "mmap", errno);
  return memory;
}

/* The pipe closes when the child ends. */
static bool has_ended(int pipe) {
  return poll(&(struct pollfd){pipe, POLLIN}, 1, STEP_MS) > 0;
}

bool em_errand_run(void (*work)(void *data), bool (*is_hopeless)(void *data), void *data) {
  const pid_t agent = getpid();
  int ends[2] = {-1, -1}, status = 0;
  const pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0)
    em_stream_fail(EM_AGENT_FAILED_SYSTEM, "fork", errno);
  if (child == 0) {
    /* In a group of its own, Ctrl+Z cannot stop it while it holds a thread. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == agent)
      work(data);
    _exit(EXIT_SUCCESS);
  }
  close(ends[1]);
  int step = 0;
  while (!has_ended(ends[0]) && step < STEPS)
    step = is_hopeless && is_hopeless(data) ? STEPS : step + 1;
  kill(child, SIGKILL);
  /* Before Linux 5.3 not even that ends a wait for a process's memory. */
  const bool is_finished = has_ended(ends[0]) && waitpid(child, &status, 0) == child && WIFEXITED(status);
  close(ends[0]);
  return is_finished;
}
