#include "tasks/task-lock.h"

#include "base/units.h"
#include "tasks/library-database.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

struct EmTaskLock {
  int fd;
  char *path;
};

static char *lock_path(gint64 task) {
  return em_library_file(em_label("task-%" G_GINT64_FORMAT ".lock", task).text);
}

EmTaskLock *em_task_lock_take(gint64 task, GError **error) {
  EmTaskLock lock = {.path = lock_path(task)};
  lock.fd = open(lock.path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock.fd >= 0 && flock(lock.fd, LOCK_EX) == 0)
    return g_memdup2(&lock, sizeof lock);
  em_library_fail_with_errno(error);
  if (lock.fd >= 0)
    close(lock.fd);
  g_free(lock.path);
  return NULL;
}

void em_task_lock_release(EmTaskLock *lock) {
  unlink(lock->path);
  close(lock->fd);
  g_free(lock->path);
  g_free(lock);
}

gboolean em_task_lock_is_held(gint64 task) {
  g_autofree char *path = lock_path(task);
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return errno != ENOENT;
  const gboolean is_held = flock(fd, LOCK_SH | LOCK_NB) != 0;
  if (!is_held)
    unlink(path);
  close(fd);
  return is_held;
}
