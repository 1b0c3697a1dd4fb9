#include "store/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* SQLite follows links too. */
static int open_log(const char *recording) {
  g_autofree char *real = realpath(recording, NULL),
                  *log = g_strconcat(real ? real : recording, "-wal", NULL);
  return open(log, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int em_log_lock(const char *recording) {
  const int fd = open_log(recording);
  if (fd >= 0)
    TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
  return fd;
}

gboolean em_log_is_locked(const char *recording) {
  const int fd = open_log(recording);
  if (fd < 0)
    return FALSE;
  const gboolean is_locked = flock(fd, LOCK_SH | LOCK_NB) != 0;
  close(fd);
  return is_locked;
}

gboolean em_log_has_data(const char *recording) {
  struct stat status;
  const int fd = open_log(recording);
  if (fd < 0)
    return FALSE;
  const gboolean has_data = fstat(fd, &status) == 0 && status.st_size > 0;
  close(fd);
  return has_data;
}
