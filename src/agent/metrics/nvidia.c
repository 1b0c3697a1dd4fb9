/* Follows one `nvidia-smi pmon`, which writes a line a second for each process on each GPU.
 *
 * Some drivers give pids as the machine's first PID namespace has them. In any other, a pid is believed only
 * while every listed process has an NVIDIA device open. */
#include "agent/metrics/gpu.h"

#include "agent/collector.h"
#include "agent/metrics/keeper.h"
#include "agent/node.h"
#include "agent/protocol-metrics.h"
#include "agent/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINE_SIZE 512
#define READS_MAX 256
#define USERS_MAX 4096
/* How long a line stands if no other follows it. */
#define LIFETIME (5 * EM_NANOSECONDS / 2)
#define PROBE_TIME (5 * EM_NANOSECONDS)
/* A process may be listed once or twice more after it has exited. */
#define STRIKES_MAX 3
/* PROC_PID_INIT_INO */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU

/* The columns differ between versions. Those from SM on are engines. */
typedef enum { GPU, PID, MEGABYTES, SM, ENCODER, DECODER, JPEG, FLOW, N_COLUMNS } Column;
static const char *const titles[N_COLUMNS] = {"gpu", "pid", "fb", "sm", "enc", "dec", "jpg", "ofa"};

/* One process on one GPU. */
typedef struct {
  long gpu, pid;
  long percent, megabytes; /* Negative if unknown. */
  long sum, samples;       /* Of the percentages since the last sweep. */
  int64_t heard;           /* On the boot-time clock. */
  int strikes;             /* Lines in a row at which the pid was not believable. */
  bool was_believed;
} User;

static struct {
  EmKeeper keeper;
  int output;
  char line[LINE_SIZE], complaint[LINE_SIZE];
  size_t length;
  int positions[N_COLUMNS]; /* From 1; 0 for a column that is missing. */
  bool is_first_namespace, has_foreign_pids, tells_use;
  User *users;
  size_t count;
} smi = {.output = EM_CLOSED};

static bool find_program(char path[PATH_MAX]) {
  const char *folders = getenv("PATH");
  for (folders = folders ? folders : "/usr/bin"; *folders; folders += *folders == ':') {
    const int length = (int)strcspn(folders, ":");
    snprintf(path, PATH_MAX, "%.*s/nvidia-smi", length, folders);
    if (*folders == '/' && access(path, X_OK) == 0)
      return true;
    folders += length;
  }
  return false;
}

bool em_nvidia_exists(void) {
  char path[PATH_MAX];
  return find_program(path);
}

static void report(EmMetricObstacle obstacle, const char *detail) {
  em_send_verdict(EM_PART_GPU, em_drm_exists() ? EM_PART_LIMITED : EM_PART_UNAVAILABLE, obstacle, detail);
}

/* A terminal if there is one, since a program may hold back its lines from a pipe. */
static bool open_channel(int ends[2]) {
  ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  const char *name = ends[0] >= 0 && unlockpt(ends[0]) == 0 ? ptsname(ends[0]) : NULL;
  if (name && (ends[1] = open(name, O_WRONLY | O_NOCTTY | O_CLOEXEC)) >= 0)
    return true;
  em_procfs_close(&ends[0]);
  return pipe2(ends, O_CLOEXEC) == 0;
}

void em_nvidia_start(int events) {
  char path[PATH_MAX];
  int ends[2] = {EM_CLOSED, EM_CLOSED};
  struct stat namespace;
  smi.is_first_namespace =
      stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino == FIRST_PID_NAMESPACE;
  if (find_program(path) && open_channel(ends) &&
      em_keeper_run(&smi.keeper, (const char *const[]){path, "pmon", "-s", "um", NULL}, ends[1])) {
    smi.output = ends[0];
    fcntl(smi.output, F_SETFL, O_NONBLOCK);
    epoll_ctl(events, EPOLL_CTL_ADD, smi.output, &(struct epoll_event){EPOLLIN | EPOLLET});
  } else {
    report(EM_OBSTACLE_NVIDIA_FAILED, strerror(errno));
    em_procfs_close(&ends[0]);
  }
  em_procfs_close(&ends[1]);
}

static bool is_believable(pid_t pid) {
  int fd;
  size_t count = 0;
  if (!smi.is_first_namespace)
    em_procfs_find_descriptors(pid, (const char *const[]){"/dev/nvidia", NULL}, &fd, 1, &count);
  return smi.is_first_namespace || count > 0;
}

static void note_line(const long *values) {
  User *user = smi.users;
  while (user < smi.users + smi.count && (user->gpu != values[GPU] || user->pid != values[PID]))
    user++;
  if (user == smi.users + smi.count) {
    if (smi.count == USERS_MAX)
      return;
    smi.users = em_resize(smi.users, ++smi.count, sizeof *user);
    *(user = &smi.users[smi.count - 1]) = (User){values[GPU], values[PID]};
  }
  /* A dash is either an idle engine or a GPU that cannot tell. One that has told once can. */
  smi.tells_use |= values[SM] >= 0;
  user->percent = smi.tells_use ? 0 : -1;
  for (Column engine = SM; engine < N_COLUMNS; engine++)
    user->percent = values[engine] > user->percent ? values[engine] : user->percent;
  user->megabytes = values[MEGABYTES];
  user->sum += user->percent > 0 ? user->percent : 0;
  user->samples++;
  user->heard = em_node_time(CLOCK_BOOTTIME);
  user->strikes = is_believable((pid_t)user->pid) ? 0 : user->strikes + 1;
  user->was_believed |= user->strikes == 0;
  if (user->strikes == STRIKES_MAX && !user->was_believed && !smi.has_foreign_pids) {
    report(EM_OBSTACLE_NVIDIA_PIDS, "");
    smi.has_foreign_pids = true;
  }
}

static void parse_line(char *line) {
  line += strspn(line, " \t");
  const bool is_heading = *line == '#';
  if (*line && !is_heading && (*line < '0' || *line > '9')) {
    if (!*smi.complaint)
      snprintf(smi.complaint, sizeof smi.complaint, "%s", line);
    return;
  }
  long values[N_COLUMNS];
  memset(values, -1, sizeof values);
  int position = 1;
  char *rest = NULL;
  for (const char *word = strtok_r(line, "# \t", &rest); word;
       word = strtok_r(NULL, " \t", &rest), position++) {
    for (Column column = 0; column < N_COLUMNS; column++) {
      if (is_heading && strcmp(word, titles[column]) == 0)
        smi.positions[column] = position;
      else if (smi.positions[column] == position && *word >= '0' && *word <= '9' && strlen(word) < 10)
        values[column] = strtol(word, NULL, 10);
    }
  }
  if (!is_heading && values[PID] > 0)
    note_line(values);
}

static void take_byte(char byte) {
  if (byte == '\n' || byte == '\r') {
    smi.line[smi.length] = '\0';
    smi.length = 0;
    parse_line(smi.line);
  } else if (smi.length < LINE_SIZE - 1) {
    smi.line[smi.length++] = byte;
  }
}

void em_nvidia_gather(void) {
  char block[LINE_SIZE];
  for (int reads = 0; smi.output != EM_CLOSED && reads < READS_MAX; reads++) {
    const ssize_t size = read(smi.output, block, sizeof block);
    if (size < 0 && errno == EAGAIN)
      return;
    for (ssize_t i = 0; i < size; i++)
      take_byte(block[i]);
    if (size <= 0) {
      take_byte('\n');
      em_procfs_close(&smi.output);
      report(EM_OBSTACLE_NVIDIA_FAILED, smi.complaint);
    }
  }
}

static void add_to_process(const User *user, EmAgentProcess *process) {
  if (process->pid != user->pid || process->fields[EM_FIELD_START] > (uint64_t)(user->heard / em_node_tick()))
    return;
  const double percent =
      user->samples && user->percent >= 0 ? (double)user->sum / user->samples : (double)user->percent;
  if (percent >= 0)
    em_agent_process_add_gpu(process, EM_FIELD_GPU_USE, (uint64_t)(percent * EM_AGENT_WHOLE_GPU / 100));
  if (user->megabytes >= 0)
    em_agent_process_add_gpu(process, EM_FIELD_GPU_BYTES, (uint64_t)user->megabytes << 20);
}

void em_nvidia_read(EmTargets *targets) {
  em_nvidia_gather();
  const int64_t now = em_node_time(CLOCK_BOOTTIME);
  bool is_believed = !smi.has_foreign_pids;
  for (size_t i = smi.count; i-- > 0;) {
    if (!smi.users[i].samples && now - smi.users[i].heard > LIFETIME)
      smi.users[i] = smi.users[--smi.count];
    else
      is_believed &= smi.users[i].was_believed;
  }
  for (User *user = smi.users; user < smi.users + smi.count; user++) {
    for (size_t i = 0; is_believed && !user->strikes && i < targets->count; i++)
      add_to_process(user, targets->processes[i]);
    user->sum = user->samples = 0;
  }
}

void em_nvidia_finish(void) {
  em_procfs_close(&smi.output);
  em_keeper_end(&smi.keeper);
}

bool em_nvidia_probe(void) {
  const int64_t deadline = em_node_time(CLOCK_MONOTONIC) + PROBE_TIME;
  em_nvidia_start(EM_CLOSED);
  while (smi.output != EM_CLOSED && !smi.positions[PID] && em_node_time(CLOCK_MONOTONIC) < deadline) {
    poll(&(struct pollfd){smi.output, POLLIN}, 1, 100);
    em_nvidia_gather();
  }
  const bool works = smi.output != EM_CLOSED && smi.positions[PID];
  if (smi.output != EM_CLOSED && !works)
    report(EM_OBSTACLE_NVIDIA_FAILED, *smi.complaint ? smi.complaint : strerror(ETIMEDOUT));
  em_nvidia_finish();
  return works;
}
