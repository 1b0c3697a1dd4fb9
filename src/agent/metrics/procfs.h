/* Reads and parses the files of /proc.
 *
 * Opening a file there costs more than reading it, so descriptors stay open as far as the limit allows. An
 * open descriptor also stays with its task when the pid is reused, and still reads once that is a zombie. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define EM_CLOSED (-1)
#define EM_NAME_SIZE 65
#define EM_CMDLINE_SIZE 4096

/* The fields of a stat file, numbered as in proc(5). */
enum {
  EM_STAT_PARENT = 4,
  EM_STAT_TERMINAL = 7,
  EM_STAT_FLAGS = 9,
  EM_STAT_MINOR_FAULTS,
  EM_STAT_CHILD_MINOR_FAULTS,
  EM_STAT_MAJOR_FAULTS,
  EM_STAT_CHILD_MAJOR_FAULTS,
  EM_STAT_USER,
  EM_STAT_SYSTEM,
  EM_STAT_CHILD_USER,
  EM_STAT_CHILD_SYSTEM,
  EM_STAT_PRIORITY = 18,
  EM_STAT_NICE,
  EM_STAT_THREADS,
  EM_STAT_START = 22,
  EM_STAT_VIRTUAL_BYTES,
  EM_STAT_RESIDENT_PAGES,
  EM_STAT_CODE_START = 26,
  EM_STAT_STACK_START = 28,
  EM_STAT_PENDING_SIGNALS = 31,
  EM_STAT_CPU = 39,
  EM_STAT_IO_DELAY = 42,
  EM_STAT_GUEST,
  EM_N_STAT_FIELDS
};

typedef struct {
  char name[EM_NAME_SIZE];
  char state;
  uint64_t fields[EM_N_STAT_FIELDS];
  uint64_t negatives; /* A bit for each field that has lost a minus sign. */
} EmStat;

/* Raises the limit on descriptors. Fails the stream if there is no /proc. */
void em_procfs_open(void);

/* The text of /proc/`name`, /proc/`pid`/`name` or /proc/`pid`/task/`tid`/`name`, as far as the ids are not 0.
 * An absolute `name` stands for itself. It lasts until the next read. NULL sets errno. `kept`, unless NULL,
 * holds the descriptor between reads. */
const char *em_procfs_read(pid_t pid, pid_t tid, const char *name, int *kept);
void em_procfs_close(int *kept);

bool em_procfs_read_stat(pid_t pid, pid_t tid, int *kept, EmStat *stat);
/* Joins the arguments with `separator`. Empty for kernel threads and zombies. */
void em_procfs_read_cmdline(pid_t pid, char separator, char cmdline[EM_CMDLINE_SIZE]);

/* Skips to the next digits and takes them; 0 at the end of the text. */
uint64_t em_procfs_take_number(const char **text);
/* The number after `label`. `text` may be NULL. */
bool em_procfs_find_number(const char *text, const char *label, uint64_t *value);

/* Lists all processes if `pid` is 0, or else its threads. May be NULL. */
DIR *em_procfs_list(pid_t pid);
/* The next id; or 0, which closes the list. */
pid_t em_procfs_next(DIR *list);

/* Finds up to `most` descriptors of a process whose path starts with one of `prefixes`, which ends with NULL.
 * Returns how many it looked at, or -1 if the process is another user's. */
int em_procfs_find_descriptors(pid_t pid, const char *const *prefixes, int *fds, size_t most, size_t *count);

/* Whether nothing but the exit status is left of a process. */
static inline bool em_stat_has_exited(const EmStat *stat) {
  return (stat->state == 'Z' || stat->state == 'X') && stat->fields[EM_STAT_THREADS] <= 1;
}
