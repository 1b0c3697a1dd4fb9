#include "agent/metrics/procfs.h"

#include "agent/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Descriptors that are never kept, so that any file can still be opened for one read. */
#define SPARE_DESCRIPTORS 8

static int root;
static rlim_t descriptor_limit;
static char *content;
static size_t capacity;

void em_procfs_open(void) {
  struct rlimit limit = {0};
  getrlimit(RLIMIT_NOFILE, &limit);
  const bool is_raised = setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0;
  descriptor_limit = is_raised ? limit.rlim_max : limit.rlim_cur;
  content = em_resize(NULL, capacity = 2 * EM_CMDLINE_SIZE, 1);
  if ((root = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
      !em_procfs_read(0, 0, "meminfo", NULL))
    em_stream_fail(EM_AGENT_FAILED_SYSTEM, "/proc", errno);
}

static int open_file(pid_t pid, pid_t tid, const char *name) {
  char path[64];
  if (tid)
    snprintf(path, sizeof path, "%d/task/%d/%s", pid, tid, name);
  else if (pid)
    snprintf(path, sizeof path, "%d/%s", pid, name);
  return openat(root, pid ? path : name, O_RDONLY | O_CLOEXEC);
}

/* A process's files come whole from one read. One that lists records, like vmstat, comes a page at a time. */
static ssize_t read_content(int fd, bool may_list) {
  for (size_t size = 0;;) {
    const ssize_t count = pread(fd, content + size, capacity - 1 - size, (off_t)size);
    if (count < 0)
      return -1;
    if ((size += count) == capacity - 1)
      content = em_resize(content, capacity *= 2, 1);
    else if (count == 0 || !may_list)
      return (ssize_t)size;
  }
}

const char *em_procfs_read(pid_t pid, pid_t tid, const char *name, int *kept) {
  const int fd = kept && *kept != EM_CLOSED ? *kept : open_file(pid, tid, name);
  if (fd < 0)
    return NULL;
  const ssize_t size = read_content(fd, !pid);
  const int cause = errno;
  /* Descriptors are given out lowest first, so the number tells how many are in use. */
  if (kept && (rlim_t)fd + SPARE_DESCRIPTORS < descriptor_limit)
    *kept = fd;
  else
    close(fd);
  errno = cause;
  if (size < 0)
    return NULL;
  content[size] = '\0';
  return content;
}

void em_procfs_close(int *kept) {
  if (*kept != EM_CLOSED)
    close(*kept);
  *kept = EM_CLOSED;
}

uint64_t em_procfs_take_number(const char **text) {
  const char *at = *text;
  uint64_t value = 0;
  while (*at && (*at < '0' || *at > '9'))
    at++;
  for (; *at >= '0' && *at <= '9'; at++)
    value = value * 10 + (*at - '0');
  *text = at;
  return value;
}

bool em_procfs_find_number(const char *text, const char *label, uint64_t *value) {
  const char *found = text ? strstr(text, label) : NULL;
  if (found)
    *value = em_procfs_take_number(&found);
  return found != NULL;
}

bool em_procfs_read_stat(pid_t pid, pid_t tid, int *kept, EmStat *stat) {
  const char *text = em_procfs_read(pid, tid, "stat", kept);
  const char *name = text ? strchr(text, '(') : NULL, *at = name ? strrchr(name, ')') : NULL;
  if (!at || !at[1])
    return false;
  const size_t length = at - name - 1 < EM_NAME_SIZE ? at - name - 1 : EM_NAME_SIZE - 1;
  memcpy(stat->name, name + 1, length);
  stat->name[length] = '\0';
  stat->state = at[2];
  stat->negatives = 0;
  for (int field = EM_STAT_PARENT; field < EM_N_STAT_FIELDS; field++) {
    stat->negatives |= (uint64_t)(at[0] && at[1] == '-') << field;
    stat->fields[field] = em_procfs_take_number(&at);
  }
  /* A task that is being released shows no threads, and zeros for most else. */
  return stat->fields[EM_STAT_THREADS] > 0;
}

void em_procfs_read_cmdline(pid_t pid, char separator, char cmdline[EM_CMDLINE_SIZE]) {
  const int fd = open_file(pid, 0, "cmdline");
  ssize_t size = fd < 0 ? 0 : read(fd, cmdline, EM_CMDLINE_SIZE - 1);
  if (fd >= 0)
    close(fd);
  while (size > 0 && !cmdline[size - 1])
    size--;
  for (ssize_t i = 0; i < size; i++)
    cmdline[i] = cmdline[i] ? cmdline[i] : separator;
  cmdline[size > 0 ? size : 0] = '\0';
}

DIR *em_procfs_list(pid_t pid) {
  const int fd = open_file(pid, 0, pid ? "task" : ".");
  DIR *list = fd < 0 ? NULL : fdopendir(fd);
  if (fd >= 0 && !list)
    close(fd);
  return list;
}

pid_t em_procfs_next(DIR *list) {
  if (!list)
    return 0;
  for (const struct dirent *entry; (entry = readdir(list));) {
    const long id = strtol(entry->d_name, NULL, 10);
    if (id > 0 && id < EM_AGENT_PID_MAX)
      return id;
  }
  closedir(list);
  return 0;
}

/* Links are read rather than followed, since a file on a lost server would hold up the sweep. */
int em_procfs_find_descriptors(pid_t pid, const char *const *prefixes, int *fds, size_t most, size_t *count) {
  const int folder = open_file(pid, 0, "fd");
  DIR *list = folder < 0 ? NULL : fdopendir(folder);
  int searched = !list && errno == EACCES ? -1 : 0;
  *count = 0;
  for (const struct dirent *entry; list && *count < most && (entry = readdir(list));) {
    char path[32] = "";
    if (entry->d_name[0] == '.' || readlinkat(folder, entry->d_name, path, sizeof path - 1) < 0)
      continue;
    searched++;
    for (const char *const *prefix = prefixes; *prefix; prefix++)
      if (strncmp(path, *prefix, strlen(*prefix)) == 0)
        fds[(*count)++] = (int)strtol(entry->d_name, NULL, 10);
  }
  if (list)
    closedir(list);
  else if (folder >= 0)
    close(folder);
  return searched;
}
