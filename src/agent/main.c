/* `emberline-agent`: reads /proc at intervals and writes the stream of protocol.h to standard output, until
 * the duration has passed, the target has exited or standard input closes.
 *
 * It is static, needs no privileges, and leaves all arithmetic and wording to the program that starts it. */
#include "agent/launch.h"
#include "agent/node.h"
#include "agent/stream.h"
#include "agent/targets.h"

#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define EXIT_USAGE 2

typedef struct {
  int64_t interval, duration;
  bool only_lists;
  EmTargets targets;
  EmLaunch launch; /* Its pid is 0 without a command. */
  int signals;
} Agent;

static bool parse_arguments(Agent *agent, int argc, char **argv) {
  static const struct option options[] = {{"interval", required_argument, NULL, 'i'},
                                          {"duration", required_argument, NULL, 'd'},
                                          {"pids", required_argument, NULL, 'p'},
                                          {"name", required_argument, NULL, 'n'},
                                          {"io", no_argument, NULL, 'o'},
                                          {"switches", no_argument, NULL, 's'},
                                          {"list", no_argument, NULL, 'l'},
                                          {NULL}};
  EmTargets *targets = &agent->targets;
  for (int option; (option = getopt_long(argc, argv, "+", options, NULL)) != -1;) {
    switch (option) {
    case 'i':
      agent->interval = strtoll(optarg, NULL, 10);
      break;
    case 'd':
      agent->duration = strtoll(optarg, NULL, 10);
      break;
    case 'p':
      targets->follow = EM_FOLLOW_PIDS;
      targets->pids = optarg;
      break;
    case 'n':
      targets->follow = EM_FOLLOW_NAME;
      targets->name = optarg;
      break;
    case 'o':
      targets->collect.io = true;
      break;
    case 's':
      targets->collect.switches = true;
      break;
    case 'l':
      agent->only_lists = true;
      break;
    default:
      return false;
    }
  }
  if (optind < argc) {
    targets->follow = EM_FOLLOW_DESCENDANTS;
    targets->command = argv + optind;
  }
  return agent->interval > 0 && agent->interval < INT64_MAX / 2 && agent->duration >= 0 &&
         agent->duration < INT64_MAX / 2;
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
  enum { INPUT, SIGNALS, OUTPUT, ERRORS, N_SOURCES };
  for (int64_t left = deadline - em_node_time(CLOCK_MONOTONIC);;) {
    struct pollfd sources[N_SOURCES] = {{STDIN_FILENO, POLLIN},
                                        {agent->signals, POLLIN},
                                        {agent->launch.outputs[0], POLLIN},
                                        {agent->launch.outputs[1], POLLIN}};
    struct signalfd_siginfo received = {.ssi_signo = SIGCHLD};
    char ignored[256];
    const bool is_heard = em_stream_flush();
    left = left > 0 && is_heard ? left : 0;
    ppoll(sources, N_SOURCES, &(struct timespec){left / EM_NANOSECONDS, left % EM_NANOSECONDS}, NULL);
    if (sources[OUTPUT].revents || sources[ERRORS].revents)
      em_launch_forward(&agent->launch);
    if (sources[SIGNALS].revents && read(agent->signals, &received, sizeof received) > 0 &&
        agent->launch.pid && em_launch_has_exited(&agent->launch)) {
      *end = EM_AGENT_END_EXITED;
      return false;
    }
    if (!is_heard || received.ssi_signo != SIGCHLD ||
        (sources[INPUT].revents && read(STDIN_FILENO, ignored, sizeof ignored) <= 0)) {
      *end = EM_AGENT_END_STOPPED;
      return false;
    }
    if ((left = deadline - em_node_time(CLOCK_MONOTONIC)) <= 0)
      return true;
  }
}

static EmAgentEnd record(Agent *agent) {
  const int64_t start = em_node_time(CLOCK_MONOTONIC);
  const int64_t finish = agent->duration ? start + agent->duration : INT64_MAX;
  /* A name may match again later, so a task with a duration waits for that. */
  const bool outlasts_targets = agent->targets.follow == EM_FOLLOW_NAME && agent->duration;
  em_targets_sweep(&agent->targets);
  if (agent->launch.pid)
    em_launch_release(&agent->launch);
  for (EmAgentEnd end;;) {
    /* Sweeps keep to a grid. After a delay, the points that were missed or are too near are left out. */
    const int64_t passed = em_node_time(CLOCK_MONOTONIC) - start + agent->interval / 2;
    const int64_t next = start + (passed / agent->interval + 1) * agent->interval;
    const bool goes_on = wait_until(agent, next < finish ? next : finish, &end);
    const bool is_running = em_targets_sweep(&agent->targets);
    if (!goes_on)
      return end;
    if (!is_running && !outlasts_targets)
      return EM_AGENT_END_EXITED;
    if (next >= finish)
      return EM_AGENT_END_DURATION;
  }
}

int main(int argc, char **argv) {
  static Agent agent = {.interval = EM_NANOSECONDS, .launch.outputs = {-1, -1}};
  if (!parse_arguments(&agent, argc, argv)) {
    fputs("Emberline starts this program itself; see \"emberline record --help\".\n"
          "Usage: emberline-agent --list\n"
          "       emberline-agent [--interval NS] [--duration NS] [--io] [--switches]\n"
          "                       [--pids LIST | --name NAME | -- COMMAND...]\n",
          stderr);
    return EXIT_USAGE;
  }
  em_stream_open();
  if (agent.targets.command && !agent.only_lists)
    em_launch_prepare(&agent.launch, agent.targets.command);
  agent.signals = take_signals();
  em_procfs_open();

  EmAgentEnd end = EM_AGENT_END_EXITED;
  if (agent.only_lists) {
    em_targets_list();
  } else {
    em_node_send_hello();
    em_targets_prime(&agent.targets);
    em_node_send_clocks();
    end = record(&agent);
    em_node_send_clocks();
    em_stream_flush();
  }
  if (agent.launch.pid)
    em_launch_finish(&agent.launch);
  em_frame_begin(EM_AGENT_END);
  em_frame_number(end);
  em_frame_end();
  return em_stream_flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
