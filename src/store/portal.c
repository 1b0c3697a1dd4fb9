/* The file system of xdg-desktop-portal 1.16 answers O_NOFOLLOW with ELOOP and every lock with ENOSYS, and
 * SQLite has no option to leave out the first. Only a finished recording or a new file is opened there, so
 * doing without locks is safe. */
#include "store/portal.h"

#include "base/error.h"
#include "base/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <unistd.h>

/* In a database's header. */
enum { WRITE_VERSION_OFFSET = 18, WRITE_VERSION_WITH_LOG = 2 };

static int open_file(const char *path, int flags, int mode) {
  return open(path, em_path_is_lent(path) ? flags & ~O_NOFOLLOW : flags, mode);
}

static int control_file(int fd, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  struct flock *lock = va_arg(arguments, struct flock *); /* Other commands' arguments pass through it. */
  va_end(arguments);
  const int result = fcntl(fd, command, lock);
  if (result >= 0 || errno != ENOSYS || (command != F_GETLK && command != F_SETLK))
    return result;
  if (command == F_GETLK)
    lock->l_type = F_UNLCK;
  return 0;
}

void em_portal_adapt_sqlite(void) {
  static gsize once;
  if (!g_once_init_enter(&once))
    return;
  if (em_is_sandboxed()) {
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    system->xSetSystemCall(system, "open", (sqlite3_syscall_ptr)open_file);
    system->xSetSystemCall(system, "fcntl", (sqlite3_syscall_ptr)control_file);
  }
  g_once_init_leave(&once, TRUE);
}

gboolean em_portal_check_whole(const char *path, GError **error) {
  const int fd = em_path_is_lent(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd < 0)
    return TRUE;
  guint8 version = 0;
  const gboolean has_log =
      pread(fd, &version, 1, WRITE_VERSION_OFFSET) == 1 && version == WRITE_VERSION_WITH_LOG;
  close(fd);
  return !has_log ||
         em_fail(
             error, EM_ERROR_INPUT,
             _("part of it is in a “-wal” file beside it, which the sandbox hides; once the recording has ended, move both to your home folder"));
}
