/* Listens to the record that the kernel sends for every thread that exits, on the whole machine. See
 * Documentation/accounting/taskstats.rst. */
#include "agent/metrics/exits.h"

#include "agent/node.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <linux/taskstats.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define TEXT_SIZE 64
#define MESSAGE_SIZE 4096
#define QUEUE_SIZE (8 << 20)
/* A flood of exits must not hold up a sweep for ever. */
#define READS_MAX (1 << 16)
/* The first that names the process of a thread, and one that moved the older fields. */
#define FIRST_VERSION 12
#define SHIFTED_VERSION 15
/* AGROUP of linux/acct.h, which clashes with the C library's headers. */
#define LAST_OF_PROCESS 0x20

typedef union {
  struct nlmsghdr header;
  char bytes[MESSAGE_SIZE];
} Message;

static struct {
  int socket;
  uint16_t family;
  char cpus[TEXT_SIZE];
} listener;

/* The payload of the attribute `type` among the `*size` bytes at `at`, which may be NULL. Sets its size. */
static const char *find_attribute(const char *at, size_t *size, uint16_t type) {
  for (size_t offset = 0; at && offset + NLA_HDRLEN <= *size;) {
    const struct nlattr *attribute = (const struct nlattr *)(at + offset);
    if (attribute->nla_len < NLA_HDRLEN || offset + attribute->nla_len > *size)
      break;
    if ((attribute->nla_type & NLA_TYPE_MASK) == type) {
      *size = attribute->nla_len - NLA_HDRLEN;
      return at + offset + NLA_HDRLEN;
    }
    offset += NLA_ALIGN(attribute->nla_len);
  }
  return NULL;
}

static const char *find_in_message(const Message *message, size_t *size, uint16_t type) {
  const size_t start = NLMSG_LENGTH(GENL_HDRLEN), end = message->header.nlmsg_len;
  *size = end - start;
  return message->header.nlmsg_type == NLMSG_ERROR || end < start || end > sizeof *message
             ? NULL
             : find_attribute(message->bytes + start, size, type);
}

/* Sends a command with one attribute. The kernel has answered by the time that send() returns. */
static bool ask(uint16_t family, uint8_t command, uint16_t type, const void *value, size_t size,
                Message *answer) {
  struct {
    struct nlmsghdr header;
    struct genlmsghdr generic;
    struct nlattr attribute;
    char value[TEXT_SIZE];
  } request = {{NLMSG_LENGTH(GENL_HDRLEN + NLA_HDRLEN + NLA_ALIGN(size)), family, NLM_F_REQUEST},
               {command, 1},
               {NLA_HDRLEN + size, type}};
  memcpy(request.value, value, size);
  answer->header = (struct nlmsghdr){0};
  /* Where there is nothing else to say, only a failure is answered. */
  return send(listener.socket, &request, request.header.nlmsg_len, 0) >= 0 &&
         (recv(listener.socket, answer, sizeof *answer, 0) < 0 || answer->header.nlmsg_type != NLMSG_ERROR);
}

static bool take_stats(const Message *message, struct taskstats *stats) {
  size_t size = 0;
  const char *thread = find_in_message(message, &size, TASKSTATS_TYPE_AGGR_PID);
  const char *found = find_attribute(thread, &size, TASKSTATS_TYPE_STATS);
  *stats = (struct taskstats){0};
  if (found)
    memcpy(stats, found, size < sizeof *stats ? size : sizeof *stats);
  return stats->version >= FIRST_VERSION && stats->version != SHIFTED_VERSION;
}

static bool change_listening(uint16_t type) {
  Message answer;
  return ask(listener.family, TASKSTATS_CMD_GET, type, listener.cpus, strlen(listener.cpus) + 1, &answer);
}

static bool start_listening(void) {
  Message answer;
  struct taskstats own;
  size_t size = 0;
  const uint32_t pid = getpid();
  const char *family = ask(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, TASKSTATS_GENL_NAME,
                           sizeof TASKSTATS_GENL_NAME, &answer)
                           ? find_in_message(&answer, &size, CTRL_ATTR_FAMILY_ID)
                           : NULL;
  if (!family)
    return false;
  memcpy(&listener.family, family, sizeof listener.family);
  const char *cpus = em_procfs_read(0, 0, "/sys/devices/system/cpu/possible", NULL);
  const size_t length = cpus ? strcspn(cpus, "\n") : 0;
  if (!length || length >= sizeof listener.cpus)
    return false;
  memcpy(listener.cpus, cpus, length);
  setsockopt(listener.socket, SOL_SOCKET, SO_RCVBUFFORCE, &(int){QUEUE_SIZE}, sizeof(int));
  return ask(listener.family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_PID, &pid, sizeof pid, &answer) &&
         take_stats(&answer, &own) && change_listening(TASKSTATS_CMD_ATTR_REGISTER_CPUMASK);
}

int em_taskstats_open(void) {
  listener.socket = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_GENERIC);
  if (listener.socket >= 0 && !start_listening())
    em_procfs_close(&listener.socket);
  return listener.socket;
}

void em_taskstats_close(void) {
  change_listening(TASKSTATS_CMD_ATTR_DEREGISTER_CPUMASK);
  em_procfs_close(&listener.socket);
}

/* The scheduler adds to the running time at ticks and switches, so the record lacks the last stretch, which
 * is most of a brief life. A thread that never slept ran whenever it did not wait. */
static uint64_t running_time(const struct taskstats *stats) {
  const uint64_t counted = stats->cpu_run_virtual_total, most = counted + em_node_tick();
  if (stats->nvcsw > 0 || stats->ac_etime * 1000 < stats->cpu_delay_total + counted)
    return counted;
  const uint64_t awake = stats->ac_etime * 1000 - stats->cpu_delay_total;
  return awake < most ? awake : counted;
}

static void add_exit(const struct taskstats *stats) {
  /* User and system time are sampled at ticks. As in /proc, they only divide the exact running time. */
  const uint64_t sampled = (stats->ac_utime + stats->ac_stime) * 1000;
  const uint64_t total = stats->cpu_count ? running_time(stats) : sampled;
  const uint64_t system = sampled ? (uint64_t)((double)total * stats->ac_stime * 1000 / sampled) : 0;
  EmExit exit = {(pid_t)stats->ac_tgid,
                 {
                     [EM_FIELD_ID] = stats->ac_pid,
                     [EM_FIELD_FLAGS] = EM_AGENT_HAS_SWITCHES |
                                        (em_node_accounts_io() ? EM_AGENT_HAS_IO : 0) |
                                        (stats->cpu_count ? EM_AGENT_HAS_WAIT : 0) |
                                        (stats->hiwater_vm ? EM_AGENT_HAS_MEMORY : 0) |
                                        (stats->ac_flag & LAST_OF_PROCESS ? EM_AGENT_IS_LAST : 0),
                     [EM_FIELD_START] = em_node_time(CLOCK_BOOTTIME) - stats->ac_etime * 1000,
                     [EM_FIELD_PARENT] = stats->ac_ppid,
                     [EM_FIELD_USER] = system < total ? total - system : 0,
                     [EM_FIELD_SYSTEM] = system,
                     [EM_FIELD_IO_DELAY] = stats->blkio_delay_total / em_node_tick(),
                     [EM_FIELD_WAIT] = stats->cpu_delay_total,
                     [EM_FIELD_MINOR_FAULTS] = stats->ac_minflt,
                     [EM_FIELD_MAJOR_FAULTS] = stats->ac_majflt,
                     [EM_FIELD_VIRTUAL_BYTES] = stats->hiwater_vm * 1024,
                     [EM_FIELD_RESIDENT_PAGES] = stats->hiwater_rss * 1024 / getpagesize(),
                     [EM_FIELD_READ_BYTES] = stats->read_bytes,
                     [EM_FIELD_WRITE_BYTES] = stats->write_bytes,
                     [EM_FIELD_VOLUNTARY] = stats->nvcsw,
                     [EM_FIELD_INVOLUNTARY] = stats->nivcsw,
                 }};
  memcpy(exit.name, stats->ac_comm, sizeof stats->ac_comm);
  em_exits_add(&exit);
}

void em_taskstats_read(void) {
  for (int i = 0; i < READS_MAX; i++) {
    Message message;
    struct taskstats stats;
    struct sockaddr_nl sender = {0};
    const ssize_t size = recvfrom(listener.socket, &message, sizeof message, 0, (struct sockaddr *)&sender,
                                  &(socklen_t){sizeof sender});
    if (size < 0 && errno != ENOBUFS)
      return;
    if (size >= (ssize_t)NLMSG_HDRLEN && sender.nl_pid == 0 && take_stats(&message, &stats))
      add_exit(&stats);
  }
}
