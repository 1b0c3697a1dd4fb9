/* `emberline-agent`: reads /proc at intervals and writes the stream of protocol.h to standard output, until
 * the duration has passed, the target has exited or standard input closes.
 *
 * It is static, needs no privileges, and leaves all arithmetic and wording to the program that starts it. */
#include "agent/collector.h"
#include "agent/live/serve.h"
#include "agent/metrics/launch.h"
#include "agent/node.h"
#include "agent/requests.h"
#include "agent/snapshot/snapshot.h"
#include "agent/stream.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { N_COLLECTORS = 3 };

static const EmCollector *const collectors[N_COLLECTORS] = {&em_metrics_collector, &em_perf_collector,
                                                            &em_syscall_collector};

typedef struct {
  EmAgentOptions options;
  EmTargets targets;
  EmLaunch launch; /* Its pid is 0 without a command. */
  int signals;
  int watched[N_COLLECTORS];
} Agent;

void em_send_verdict(EmAgentPart part, EmAgentVerdict verdict, unsigned obstacle, const char *detail) {
  em_frame_begin(EM_AGENT_VERDICT);
  em_frame_number(part);
  em_frame_number(verdict);
  em_frame_number(obstacle);
  em_frame_text(detail);
  em_frame_end();
}

static bool is_wanted(const Agent *agent, int collector) {
  return collectors[collector]->parts & agent->options.parts;
}

/* Ctrl+C reaches the recorder too, which decides when to stop. */
static int take_signals(void) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGHUP);
  signal(SIGINT, SIG_IGN);
  signal(SIGQUIT, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGCHLD, SIG_DFL);
  struct sigaction hangup;
  if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN) /* Under nohup. */
    sigdelset(&awaited, SIGHUP);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  const int fd = signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
  if (fd < 0)
    em_stream_fail(EM_AGENT_FAILED_SYSTEM, "signalfd", errno);
  return fd;
}

/* Passes on output until `deadline`. Returns false, and sets `end`, if the task ends first. */
static bool wait_until(Agent *agent, int64_t deadline, EmAgentEnd *end) {
  enum { INPUT, SIGNALS, OUTPUT, ERRORS, COLLECTORS, N_SOURCES = COLLECTORS + N_COLLECTORS };
  for (int64_t left = deadline - em_node_time(CLOCK_MONOTONIC);;) {
    struct pollfd sources[N_SOURCES] = {{STDIN_FILENO, POLLIN},
                                        {agent->signals, POLLIN},
                                        {agent->launch.outputs[0], POLLIN},
                                        {agent->launch.outputs[1], POLLIN}};
    struct signalfd_siginfo received = {.ssi_signo = SIGCHLD};
    for (int i = 0; i < N_COLLECTORS; i++)
      sources[COLLECTORS + i] = (struct pollfd){agent->watched[i], POLLIN};
    const bool is_heard = em_stream_flush();
    left = left > 0 && is_heard ? left : 0;
    ppoll(sources, N_SOURCES, &(struct timespec){left / EM_NANOSECONDS, left % EM_NANOSECONDS}, NULL);
    for (int i = 0; i < N_COLLECTORS; i++)
      if (sources[COLLECTORS + i].revents)
        collectors[i]->serve();
    if (sources[INPUT].revents)
      em_requests_read();
    if (sources[OUTPUT].revents || sources[ERRORS].revents)
      em_launch_forward(&agent->launch);
    if (sources[SIGNALS].revents && read(agent->signals, &received, sizeof received) > 0 &&
        agent->launch.pid && em_launch_has_exited(&agent->launch)) {
      *end = EM_AGENT_END_EXITED;
      return false;
    }
    if (!is_heard || received.ssi_signo != SIGCHLD || em_requests_want_stop()) {
      *end = EM_AGENT_END_STOPPED;
      return false;
    }
    if ((left = deadline - em_node_time(CLOCK_MONOTONIC)) <= 0)
      return true;
  }
}

/* Returns whether any target still runs. */
static bool sweep(Agent *agent) {
  for (int i = 0; i < N_COLLECTORS; i++)
    if (is_wanted(agent, i) && collectors[i]->prepare)
      collectors[i]->prepare();
  const bool is_running = em_targets_sweep(&agent->targets);
  for (int i = 0; i < N_COLLECTORS; i++)
    if (is_wanted(agent, i) && collectors[i]->follow)
      collectors[i]->follow(&agent->targets);
  return is_running;
}

static EmAgentEnd sweep_to_the_end(Agent *agent) {
  const int64_t interval = agent->options.interval, duration = agent->options.duration;
  const int64_t start = em_node_time(CLOCK_MONOTONIC);
  const int64_t finish = duration ? start + duration : INT64_MAX;
  /* A name may match again later, so a task with a duration waits for that. */
  const bool outlasts_targets = agent->targets.follow == EM_FOLLOW_NAME && duration;
  sweep(agent);
  if (agent->launch.pid)
    em_launch_release(&agent->launch);
  for (EmAgentEnd end;;) {
    /* Sweeps keep to a grid. After a delay, the points that were missed or are too near are left out. */
    const int64_t passed = em_node_time(CLOCK_MONOTONIC) - start + interval / 2;
    const int64_t next = start + (passed / interval + 1) * interval;
    const bool goes_on = wait_until(agent, next < finish ? next : finish, &end);
    const bool is_running = sweep(agent);
    if (!goes_on)
      return end;
    if (!is_running && !outlasts_targets)
      return EM_AGENT_END_EXITED;
    if (next >= finish)
      return EM_AGENT_END_DURATION;
  }
}

static EmAgentEnd record(Agent *agent) {
  em_node_send_hello();
  em_targets_prime(&agent->targets, &agent->options);
  em_node_send_clocks();
  for (int i = 0; i < N_COLLECTORS; i++)
    agent->watched[i] = is_wanted(agent, i) && collectors[i]->start
                            ? collectors[i]->start(&agent->options, &agent->targets, agent->launch.pid)
                            : -1;
  const EmAgentEnd end = sweep_to_the_end(agent);
  em_node_send_clocks();
  for (int i = N_COLLECTORS; i-- > 0;)
    if (is_wanted(agent, i) && collectors[i]->finish)
      collectors[i]->finish();
  em_stream_flush();
  return end;
}

static void probe(void) {
  em_node_send_hello();
  for (int i = 0; i < N_COLLECTORS; i++)
    if (collectors[i]->probe)
      collectors[i]->probe();
}

int main(int argc, char **argv) {
  static Agent agent = {.launch.outputs = {-1, -1}};
  em_agent_options_parse(&agent.options, argc, argv);
  em_stream_open();
  if (agent.options.command)
    em_launch_prepare(&agent.launch, &agent.options);
  agent.signals = take_signals();
  em_procfs_open();

  EmAgentEnd end = EM_AGENT_END_EXITED;
  if (agent.options.mode == EM_MODE_LIST)
    em_targets_list();
  else if (agent.options.mode == EM_MODE_PROBE)
    probe();
  else if (agent.options.mode == EM_MODE_LIVE)
    em_live_serve(agent.signals);
  else if (agent.options.mode == EM_MODE_THREAD || agent.options.mode == EM_MODE_THREADS)
    em_snapshot_take(agent.options.subject, agent.options.mode == EM_MODE_THREADS);
  else
    end = record(&agent);
  if (agent.launch.pid)
    em_launch_finish(&agent.launch);
  for (int i = 0; i < N_COLLECTORS; i++)
    if (is_wanted(&agent, i) && collectors[i]->linger)
      collectors[i]->linger();
  em_frame_begin(EM_AGENT_END);
  em_frame_number(end);
  em_frame_end();
  return em_stream_flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
