#include "agent/perf/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_events(void) {
  int fd = open("/sys/kernel/tracing/events", O_PATH | O_CLOEXEC);
  if (fd >= 0)
    return fd;
  const bool is_denied = errno == EACCES;
  if ((fd = open("/sys/kernel/debug/tracing/events", O_PATH | O_CLOEXEC)) < 0)
    errno = is_denied || errno == EACCES ? EACCES : ENODEV;
  return fd;
}

static int open_format(const char *name) {
  char path[PATH_MAX];
  const char *colon = strchr(name, ':');
  errno = ENOENT;
  const int events = colon && colon > name && !strpbrk(name, "/.") ? open_events() : -1;
  if (events < 0)
    return -1;
  snprintf(path, sizeof path, "%.*s/%s/format", (int)(colon - name), name, colon + 1);
  const int fd = openat(events, path, O_RDONLY | O_CLOEXEC), cause = errno;
  close(events);
  errno = cause == EACCES || cause == EPERM ? EACCES : ENOENT;
  return fd;
}

bool em_tracepoint_find(const char *name, EmTracepoint *tracepoint) {
  const int fd = open_format(name);
  if (fd < 0)
    return false;
  size_t size = 0;
  for (ssize_t got; (got = read(fd, tracepoint->format + size, sizeof tracepoint->format - 1 - size)) > 0;)
    size += got;
  close(fd);
  tracepoint->format[size] = '\0';
  const char *id = strstr(tracepoint->format, "\nID: ");
  tracepoint->id = id ? strtoull(id + strlen("\nID: "), NULL, 10) : 0;
  errno = ENOENT;
  return id != NULL;
}

/* A field reads "field:char comm[16];\toffset:8;\tsize:16;". */
bool em_tracepoint_field(const EmTracepoint *tracepoint, const char *name, size_t *offset, size_t *size) {
  const size_t length = strlen(name);
  for (const char *at = tracepoint->format + 1; (at = strstr(at, name)); at++) {
    const char *place = strstr(at, "offset:"), *width = place ? strstr(place, "size:") : NULL;
    if (at[-1] != ' ' || (at[length] != ';' && at[length] != '[') || !width)
      continue;
    *offset = strtoul(place + strlen("offset:"), NULL, 10);
    *size = strtoul(width + strlen("size:"), NULL, 10);
    return true;
  }
  return false;
}
