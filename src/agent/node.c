#include "agent/node.h"

#include "agent/metrics/procfs.h"
#include "agent/stream.h"

#include <sys/utsname.h>
#include <unistd.h>

int64_t em_node_time(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return now.tv_sec * EM_NANOSECONDS + now.tv_nsec;
}

int64_t em_node_tick(void) {
  return EM_NANOSECONDS / sysconf(_SC_CLK_TCK);
}

bool em_node_accounts_io(void) {
  static int accounts = -1;
  if (accounts < 0)
    accounts = access("/proc/self/io", F_OK) == 0;
  return accounts;
}

bool em_node_accounts_delays(void) {
  const char *setting = em_procfs_read(0, 0, "sys/kernel/task_delayacct", NULL);
  if (setting)
    return em_procfs_take_number(&setting) != 0;
  /* Before Linux 5.14 there is no switch. A kernel that accounts has seen its first process wait. */
  EmStat stat;
  return em_procfs_read_stat(1, 0, NULL, &stat) && stat.fields[EM_STAT_IO_DELAY] > 0;
}

void em_node_send_hello(void) {
  struct utsname names = {0};
  uint64_t memory = 0;
  uname(&names);
  em_procfs_find_number(em_procfs_read(0, 0, "meminfo", NULL), "MemTotal:", &memory);
  const bool has_delays = em_node_accounts_delays();
  em_frame_begin(EM_AGENT_HELLO);
  em_frame_number(sysconf(_SC_CLK_TCK));
  em_frame_number(sysconf(_SC_PAGESIZE));
  em_frame_number(sysconf(_SC_NPROCESSORS_ONLN));
  em_frame_number(memory);
  em_frame_number(has_delays);
  em_frame_text(names.nodename);
  em_frame_text(names.release);
  em_frame_text(names.machine);
  em_frame_number(geteuid() == 0);
  em_frame_end();
}

void em_node_send_clocks(void) {
  em_frame_begin(EM_AGENT_CLOCKS);
  em_frame_number(em_node_time(CLOCK_MONOTONIC));
  em_frame_number(em_node_time(CLOCK_BOOTTIME));
  em_frame_number(em_node_time(CLOCK_REALTIME));
  em_frame_end();
}
