#include "agent/live/serve.h"

#include "agent/live/signal.h"
#include "agent/live/sweep.h"
#include "agent/metrics/procfs.h"
#include "agent/node.h"
#include "agent/requests.h"
#include "agent/stream.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

static void send_numbers(const uint64_t *numbers, int count) {
  em_frame_number(count);
  for (int i = 0; i < count; i++)
    em_frame_number(numbers[i]);
}

static void send_system(int64_t now) {
  static int meminfo_fd = EM_CLOSED, loadavg_fd = EM_CLOSED;
  uint64_t fields[EM_N_LIVE_SYSTEM_FIELDS] = {now, em_node_time(CLOCK_BOOTTIME), em_node_time(CLOCK_REALTIME),
                                              em_node_tick()};
  const char *text = em_procfs_read(0, 0, "meminfo", &meminfo_fd);
  em_procfs_find_number(text, "MemTotal:", &fields[EM_LIVE_MEMORY]);
  if (!em_procfs_find_number(text, "MemAvailable:", &fields[EM_LIVE_AVAILABLE])) /* Before Linux 3.14. */
    em_procfs_find_number(text, "MemFree:", &fields[EM_LIVE_AVAILABLE]);
  em_procfs_find_number(text, "SwapTotal:", &fields[EM_LIVE_SWAP]);
  em_procfs_find_number(text, "SwapFree:", &fields[EM_LIVE_SWAP_FREE]);
  text = em_procfs_read(0, 0, "loadavg", &loadavg_fd);
  for (int i = EM_LIVE_LOAD; text && i < EM_N_LIVE_SYSTEM_FIELDS; i++) {
    fields[i] = 100 * em_procfs_take_number(&text);
    fields[i] += em_procfs_take_number(&text);
  }
  em_frame_begin(EM_LIVE_BEGIN);
  send_numbers(fields, text ? EM_N_LIVE_SYSTEM_FIELDS : EM_LIVE_LOAD);
  em_frame_end();
}

static void send_cpus(void) {
  static int stat_fd = EM_CLOSED;
  for (const char *text = em_procfs_read(0, 0, "stat", &stat_fd); text && (text = strstr(text, "\ncpu"));) {
    uint64_t ticks[EM_N_LIVE_CPU_FIELDS];
    em_frame_begin(EM_LIVE_CPU);
    em_frame_number(em_procfs_take_number(&text));
    for (int i = 0; i < EM_N_LIVE_CPU_FIELDS; i++)
      ticks[i] = em_procfs_take_number(&text);
    send_numbers(ticks, EM_N_LIVE_CPU_FIELDS);
    em_frame_end();
  }
}

static void answer(uint32_t type, const uint8_t *payload, size_t size) {
  EmLiveRequest reading;
  EmSignalRequest signal;
  if (type == EM_LIVE_REQUEST_READING && size >= sizeof reading) {
    const int64_t now = em_node_time(CLOCK_MONOTONIC);
    send_system(now);
    send_cpus();
    em_live_sweep(memcpy(&reading, payload, sizeof reading), now);
    em_frame_begin(EM_LIVE_END);
    em_frame_end();
  } else if (type == EM_LIVE_REQUEST_SIGNAL && size >= sizeof signal) {
    em_frame_begin(EM_LIVE_SIGNALLED);
    em_frame_number(em_signal_send(memcpy(&signal, payload, sizeof signal)));
    em_frame_end();
  }
}

void em_live_serve(int signals) {
  struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {signals, POLLIN}};
  em_node_send_hello();
  em_requests_set_handler(answer);
  while (em_stream_flush() && !em_requests_want_stop() && !sources[1].revents)
    if (poll(sources, 2, -1) > 0 && sources[0].revents)
      em_requests_read();
}
