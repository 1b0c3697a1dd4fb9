#include "agent/live/signal.h"

#include "agent/metrics/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

bool em_pids_are_own(void) {
  char link[16] = "";
  return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

/* The folder stays with its process, so once the start time has been checked the pid no longer matters.
 * Before Linux 5.1, and in containers that filter the call, there is only kill() right after the check. */
EmSignalOutcome em_signal_send(const EmSignalRequest *request) {
  const pid_t pid = (pid_t)request->pid;
  const int number = (int)request->signal;
  char path[32];
  EmStat stat;
  snprintf(path, sizeof path, "/proc/%d", pid);
  const int folder = pid > 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (folder < 0)
    return errno == ENOENT ? EM_SIGNAL_GONE : EM_SIGNAL_FAILED;
  int cause = ESRCH;
  if (em_procfs_read_stat(pid, 0, NULL, &stat) && stat.fields[EM_STAT_START] == request->start &&
      !em_stat_has_exited(&stat))
    cause = syscall(SYS_pidfd_send_signal, folder, number, NULL, 0) == 0 ? 0 : errno;
  if ((cause == ENOSYS || cause == EPERM) && em_pids_are_own())
    cause = kill(pid, number) == 0 ? 0 : errno;
  close(folder);
  return !cause           ? EM_SIGNAL_SENT
         : cause == ESRCH ? EM_SIGNAL_GONE
         : cause == EPERM ? EM_SIGNAL_DENIED
                          : EM_SIGNAL_FAILED;
}
