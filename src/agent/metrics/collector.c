/* What metrics need beside the sweeps: the sources of exits, GPU figures and system load, and the verdicts.
 */
#include "agent/collector.h"

#include "agent/metrics/exits.h"
#include "agent/metrics/gpu.h"
#include "agent/metrics/system.h"
#include "agent/node.h"
#include "agent/protocol-metrics.h"

#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define EVENTS_AT_ONCE 64

static int events;

/* Under hidepid, the first process is as hidden as any other of root's. */
static bool hides_processes(void) {
  return !em_procfs_read(1, 0, "stat", NULL);
}

static bool has_schedstat(void) {
  const char *text = em_procfs_read(0, 0, "self/schedstat", NULL);
  return text && strcmp(text, "0 0 0\n") != 0;
}

static bool is_denied_others(void) {
  return geteuid() != 0 && (!em_procfs_read(1, 0, "io", NULL) || !em_procfs_read(2, 0, "io", NULL));
}

static bool has_exit_records(void) {
  const bool has_them = em_taskstats_open() >= 0;
  if (has_them)
    em_taskstats_close();
  return has_them;
}

/* What the kernel lacks, whoever asks; or 0. */
static EmMetricObstacle find_gap(EmAgentPart part) {
  if (part == EM_PART_CPU && !has_schedstat())
    return EM_OBSTACLE_NO_SCHEDSTAT;
  if (part == EM_PART_IO && !em_node_accounts_io())
    return EM_OBSTACLE_NO_IO_ACCOUNTING;
  if (part == EM_PART_GPU && !em_drm_exists() && !em_nvidia_exists())
    return EM_OBSTACLE_NO_GPU;
  return 0;
}

/* What a task runs into only with some targets, and then warns of by itself; or 0. */
static EmMetricObstacle find_limit(EmAgentPart part) {
  if (part == EM_PART_CPU && !has_exit_records())
    return EM_OBSTACLE_NO_EXIT_RECORDS;
  if (part == EM_PART_IO && is_denied_others())
    return EM_OBSTACLE_OTHERS_IO;
  if (part == EM_PART_IO && !em_node_accounts_delays())
    return EM_OBSTACLE_NO_DELAY_ACCOUNTING;
  if (part == EM_PART_GPU && em_drm_exists() && is_denied_others())
    return EM_OBSTACLE_OTHERS_GPU;
  return 0;
}

static void send_verdict(EmAgentPart part, EmMetricObstacle obstacle) {
  const bool is_total = obstacle == EM_OBSTACLE_NO_IO_ACCOUNTING || obstacle == EM_OBSTACLE_NO_GPU;
  em_send_verdict(part,
                  !obstacle  ? EM_PART_AVAILABLE
                  : is_total ? EM_PART_UNAVAILABLE
                             : EM_PART_LIMITED,
                  obstacle, "");
}

static void probe(void) {
  for (EmAgentPart part = EM_PART_CPU; part <= EM_PART_GPU; part++) {
    const EmMetricObstacle gap = find_gap(part);
    if (part != EM_PART_GPU || !em_nvidia_exists() || em_nvidia_probe())
      send_verdict(part, gap ? gap : hides_processes() ? EM_OBSTACLE_HIDDEN_PROCESSES : find_limit(part));
  }
}

static int start(const EmAgentOptions *options, const EmTargets *targets, pid_t launched) {
  const bool searches = targets->follow == EM_FOLLOW_SYSTEM || targets->follow == EM_FOLLOW_NAME;
  for (EmAgentPart part = EM_PART_CPU; part <= EM_PART_GPU; part++) {
    const EmMetricObstacle gap = em_agent_wants(options, part) ? find_gap(part) : 0;
    if (gap || (em_agent_wants(options, part) && searches && hides_processes()))
      send_verdict(part, gap ? gap : EM_OBSTACLE_HIDDEN_PROCESSES);
  }
  events = epoll_create1(EPOLL_CLOEXEC);
  if (targets->collect.gpu && em_nvidia_exists())
    em_nvidia_start(events);
  if (targets->collect.threads)
    em_exits_start(events, launched);
  return events;
}

static void serve(void) {
  struct epoll_event ready[EVENTS_AT_ONCE];
  epoll_wait(events, ready, EVENTS_AT_ONCE, 0);
  em_exits_gather();
  em_nvidia_gather();
}

static void finish(void) {
  em_exits_finish();
  em_nvidia_finish();
}

const EmCollector em_metrics_collector = {.parts = (1U << (EM_PART_GPU + 1)) - 1,
                                          .probe = probe,
                                          .start = start,
                                          .serve = serve,
                                          .follow = em_system_send,
                                          .finish = finish};
