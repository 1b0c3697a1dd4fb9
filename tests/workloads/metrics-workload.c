/* Does one thing of known size, and prints what the kernel charged it for that as lines of "NAME VALUE".
 * Tests compare a recording with those figures, which hold however busy the machine is. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MEGABYTE (1 << 20)
/* Long enough for a few readings at the shortest interval. */
#define LINGER_MS 400

static void check(int is_fine, const char *what) {
  if (!is_fine) {
    perror(what);
    exit(EXIT_FAILURE);
  }
}

static void pause_for(long milliseconds) {
  nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

static double seconds_of(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static void burn(double seconds) {
  const double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + seconds;
  while (seconds_of(CLOCK_THREAD_CPUTIME_ID) < end)
    for (volatile int i = 0; i < 200000; i++) {
    }
}

static void report(const char *prefix, int who) {
  struct rusage usage;
  getrusage(who, &usage);
  const double user = usage.ru_utime.tv_sec + usage.ru_utime.tv_usec / 1e6;
  const double system = usage.ru_stime.tv_sec + usage.ru_stime.tv_usec / 1e6;
  printf("%1$s.user %2$f\n%1$s.cpu %3$f\n%1$s.faults %4$ld\n%1$s.read_kb %5$ld\n%1$s.write_kb %6$ld\n"
         "%1$s.voluntary %7$ld\n%1$s.involuntary %8$ld\n%1$s.peak_kb %9$ld\n",
         prefix, user, user + system, usage.ru_minflt, usage.ru_inblock / 2, usage.ru_oublock / 2,
         usage.ru_nvcsw, usage.ru_nivcsw, usage.ru_maxrss);
  fflush(stdout);
}

/* Writes the file to the disk, and reads half of it back from there. */
static void use_disk(const char *path, int megabytes) {
  static char block[MEGABYTE];
  const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
  check(fd >= 0 && unlink(path) == 0, path);
  for (int i = 0; i < megabytes; i++)
    check(write(fd, block, sizeof block) == sizeof block, path);
  check(fdatasync(fd) == 0, path);
  posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
  for (int i = 0; i < megabytes / 2; i++)
    check(pread(fd, block, sizeof block, (off_t)i * MEGABYTE) == sizeof block, path);
  close(fd);
}

static void allocate(size_t size) {
  char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check(memory != MAP_FAILED, "mmap");
  madvise(memory, size, MADV_NOHUGEPAGE);
  memset(memory, 1, size);
}

static void *run_sleeper(void *unused) {
  pthread_setname_np(pthread_self(), "a) (sleeper");
  for (int i = 0; i < 200; i++)
    pause_for(2);
  report("thread", RUSAGE_THREAD);
  pause_for(LINGER_MS);
  return NULL;
}

static void *run_rival(void *unused) {
  pthread_setname_np(pthread_self(), "rival");
  burn(0.25);
  pause_for(LINGER_MS);
  return NULL;
}

static void *run_idler(void *unused) {
  pause_for(LINGER_MS);
  return NULL;
}

static void run_threads(void *(*function)(void *), int count) {
  pthread_t *threads = calloc(count, sizeof *threads);
  for (int i = 0; i < count; i++)
    check(pthread_create(&threads[i], NULL, function, NULL) == 0, "pthread_create");
  for (int i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  free(threads);
}

/* Two busy threads on one core: each waits while the other runs. */
static void contend(void) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  check(sched_setaffinity(0, sizeof cores, &cores) == 0, "sched_setaffinity");
  printf("core %d\n", sched_getcpu());
  run_threads(run_rival, 2);
}

/* Returns 0 in the child, which takes `name`. */
static pid_t start_child(const char *name) {
  const pid_t pid = fork();
  check(pid >= 0, "fork");
  if (pid == 0)
    pthread_setname_np(pthread_self(), name);
  return pid;
}

/* One child that lives through several readings, and many that are gone in a moment. */
static void have_children(const char *path) {
  pause_for(LINGER_MS);
  if (start_child("long-child") == 0) {
    use_disk(path, 8);
    burn(0.2);
    pause_for(LINGER_MS);
    _exit(EXIT_SUCCESS);
  }
  wait(NULL);
  for (int i = 0; i < 40; i++) {
    if (start_child("short-child") == 0) {
      use_disk(path, i % 10 == 0);
      burn(0.008);
      _exit(EXIT_SUCCESS);
    }
    wait(NULL);
  }
  report("children", RUSAGE_CHILDREN);
  pause_for(LINGER_MS);
}

/* A grandchild that works on after its parent has gone. */
static void leave_orphan(void) {
  int ends[2];
  char nothing;
  check(pipe(ends) == 0, "pipe");
  if (start_child("middle") == 0) {
    if (start_child("orphan") == 0) {
      burn(0.3);
      report("orphan", RUSAGE_SELF);
      pause_for(LINGER_MS);
    }
    _exit(EXIT_SUCCESS);
  }
  close(ends[1]);
  wait(NULL);
  check(read(ends[0], &nothing, 1) == 0, "read");
  pause_for(LINGER_MS);
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "", *argument = argc > 2 ? argv[2] : "0";
  if (strcmp(mode, "busy") == 0) {
    burn(0.6);
  } else if (strcmp(mode, "allocate") == 0) {
    pause_for(LINGER_MS);
    allocate((size_t)atoi(argument) * MEGABYTE);
    pause_for(LINGER_MS);
  } else if (strcmp(mode, "disk") == 0) {
    use_disk(argument, 16);
  } else if (strcmp(mode, "sleeper") == 0) {
    run_threads(run_sleeper, 1);
  } else if (strcmp(mode, "contend") == 0) {
    contend();
  } else if (strcmp(mode, "threads") == 0) {
    run_threads(run_idler, atoi(argument));
  } else if (strcmp(mode, "children") == 0) {
    have_children(argument);
  } else if (strcmp(mode, "orphan") == 0) {
    leave_orphan();
  } else if (strcmp(mode, "idle") == 0) {
    pause_for(atoi(argument));
  } else {
    fprintf(stderr, "Unknown mode: %s\n", mode);
    return EXIT_FAILURE;
  }
  report("self", RUSAGE_SELF);
  _exit(EXIT_SUCCESS); /* No leak check after the report. */
}
