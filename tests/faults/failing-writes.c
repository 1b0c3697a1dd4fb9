/* Preloaded, it makes the Nth change to a file go wrong: FAULT=kill:N ends the program in the middle of it,
 * fail:N fails it alone, and full:N fails it and all later writes. Writes within stdio are out of its reach.
 */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

typedef enum { NONE, KILL, FAIL, FULL } Fault;

static Fault fault;
static long chosen;
static atomic_long changes;

__attribute__((constructor)) static void read_setting(void) {
  const char *setting = getenv("FAULT");
  if (setting) {
    fault = *setting == 'k' ? KILL : setting[1] == 'a' ? FAIL : FULL;
    chosen = strtol(setting + strlen("kill:"), NULL, 10);
  }
  unsetenv("LD_PRELOAD");
}

/* That tells the test whether N was beyond the last change. */
__attribute__((destructor)) static void tell_count(void) {
  fprintf(stderr, "changes: %ld\n", (long)changes);
}

static Fault next_fault(bool needs_room) {
  const long number = ++changes;
  const Fault now = fault == FULL      ? (number >= chosen && needs_room ? FULL : NONE)
                    : number == chosen ? fault
                                       : NONE;
  if (now != NONE)
    errno = now == FULL ? ENOSPC : EIO;
  return now;
}

static bool fails(void) {
  const Fault now = next_fault(false);
  if (now == KILL)
    raise(SIGKILL);
  return now != NONE;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset) {
  const Fault now = next_fault(true);
  if (now == KILL) {
    REAL(pwrite64)(fd, data, size / 2, offset);
    raise(SIGKILL);
  }
  return now != NONE ? -1 : REAL(pwrite64)(fd, data, size, offset);
}

int ftruncate64(int fd, off64_t size) {
  return fails() ? -1 : REAL(ftruncate64)(fd, size);
}

int rename(const char *from, const char *to) {
  return fails() ? -1 : REAL(rename)(from, to);
}

int unlink(const char *path) {
  return fails() ? -1 : REAL(unlink)(path);
}

/* Only a power cut would tell the difference, and the tests would wait for the disk. */
int fsync(int fd) {
  return fails() ? -1 : 0;
}

int fdatasync(int fd) {
  return fails() ? -1 : 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
