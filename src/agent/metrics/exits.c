#include "agent/metrics/exits.h"

#include "agent/metrics/keeper.h"
#include "agent/protocol-metrics.h"
#include "agent/stream.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* What does not fit before the next sweep is left to the counters of whoever reaps it. */
#define WAITING_MAX (1 << 16)

typedef struct {
  EmExit exit;
  bool is_target, has_waited;
} Waiting;

static struct {
  bool has_taskstats, has_counters;
  pid_t launched; /* Until its peak is known, or if no source tells it. */
  Waiting *waiting;
  size_t count, capacity;
} exits;

void em_exits_start(int events, pid_t launched) {
  const int socket = em_taskstats_open();
  exits.has_taskstats = socket >= 0;
  if (exits.has_taskstats) {
    epoll_ctl(events, EPOLL_CTL_ADD, socket, &(struct epoll_event){EPOLLIN});
  } else if (launched) {
    exits.launched = launched;
    exits.has_counters = em_exit_counters_open(events, launched);
  }
}

void em_exits_add(const EmExit *exit) {
  /* The parent is asked about now, while it is likely to live. */
  if (exits.count == WAITING_MAX || em_keeper_owns((pid_t)exit->fields[EM_FIELD_PARENT]))
    return;
  if (exits.count == exits.capacity)
    exits.waiting = em_resize(exits.waiting, exits.capacity += exits.capacity + 16, sizeof(Waiting));
  exits.waiting[exits.count++] = (Waiting){*exit};
}

void em_exits_gather(void) {
  if (exits.has_taskstats)
    em_taskstats_read();
  if (exits.has_counters)
    em_exit_counters_read();
}

/* A parent may look at the peak memory of a zombie, which /proc does not show. It is the highest of the
 * process and the children that it has reaped, so it serves only if there were none. */
static void add_peak_of_launched(const EmTargets *targets) {
  enum { PEAK_KB = 4, USAGE_WORDS = 18 }; /* The kernel's struct rusage, whatever size time_t has here. */
  for (size_t i = 0; exits.launched && i < targets->count; i++) {
    const EmAgentProcess *process = targets->processes[i];
    long usage[USAGE_WORDS] = {0};
    siginfo_t child = {0};
    if (process->pid != exits.launched || !em_stat_has_exited(&process->stat) ||
        process->fields[EM_FIELD_CHILD_MINOR_FAULTS] ||
        syscall(SYS_waitid, P_PID, process->pid, &child, WEXITED | WNOHANG | WNOWAIT, usage) != 0)
      continue;
    EmExit exit = {process->pid,
                   {[EM_FIELD_ID] = process->pid,
                    [EM_FIELD_FLAGS] = EM_AGENT_IS_LAST | (usage[PEAK_KB] ? EM_AGENT_HAS_MEMORY : 0),
                    [EM_FIELD_PARENT] = process->fields[EM_FIELD_PARENT],
                    [EM_FIELD_RESIDENT_PAGES] = usage[PEAK_KB] / (getpagesize() / 1024)}};
    memcpy(exit.name, process->stat.name, sizeof exit.name);
    em_exits_add(&exit);
    exits.launched = 0;
  }
}

static bool was_target(const EmTargets *targets, const uint8_t *has_gone, uint64_t pid) {
  return em_pid_set_has(targets->followed, pid) || em_pid_set_has(has_gone, pid);
}

static bool is_target(const EmTargets *targets, const uint8_t *has_gone, const EmExit *exit) {
  if (targets->follow == EM_FOLLOW_SYSTEM || was_target(targets, has_gone, exit->pid))
    return true;
  if (targets->follow == EM_FOLLOW_NAME)
    return exit->fields[EM_FIELD_ID] == (uint64_t)exit->pid && strcmp(exit->name, targets->name) == 0;
  return targets->follow == EM_FOLLOW_DESCENDANTS &&
         was_target(targets, has_gone, exit->fields[EM_FIELD_PARENT]);
}

void em_exits_send(const EmTargets *targets, uint8_t *has_gone) {
  em_exits_gather();
  add_peak_of_launched(targets);
  /* A parent exits after its children, or they are no longer its own. */
  for (size_t i = exits.count; i-- > 0;) {
    Waiting *waiting = &exits.waiting[i];
    waiting->is_target = is_target(targets, has_gone, &waiting->exit);
    if (waiting->is_target)
      em_pid_set_put(has_gone, waiting->exit.pid, true);
  }
  size_t kept = 0;
  for (size_t i = 0; i < exits.count; i++) {
    Waiting *waiting = &exits.waiting[i];
    if (waiting->is_target) {
      em_frame_begin(EM_AGENT_EXITED_THREAD);
      em_frame_number(waiting->exit.pid);
      em_frame_reading(waiting->exit.fields, waiting->exit.name);
      em_frame_end();
    } else if (!waiting->has_waited && targets->follow == EM_FOLLOW_DESCENDANTS) {
      waiting->has_waited = true; /* Its parent may have been born during the sweep. */
      exits.waiting[kept++] = *waiting;
    }
  }
  exits.count = kept;
}

void em_exits_finish(void) {
  if (exits.has_taskstats)
    em_taskstats_close();
}
