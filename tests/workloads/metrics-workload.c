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

/* A major fault for each page. */
static void fault_from_disk(const char *path, size_t pages) {
  const size_t size = pages * getpagesize();
  const int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
  check(fd >= 0 && unlink(path) == 0 && ftruncate(fd, (off_t)size) == 0, path);
  char *file = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
  check(file != MAP_FAILED && madvise(file, size, MADV_RANDOM) == 0, "mmap");
  for (size_t at = 0; at < size; at += getpagesize())
    check(((volatile char *)file)[at] == 0, path);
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

static void keep_to_one_core(void) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  check(sched_setaffinity(0, sizeof cores, &cores) == 0, "sched_setaffinity");
  printf("core %d\n", sched_getcpu());
}

/* Two busy threads on one core: each waits while the other runs. */
static void contend(void) {
  keep_to_one_core();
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

static void *run_brief(void *unused) {
  pthread_setname_np(pthread_self(), "brief");
  burn(0.03);
  for (int i = 0; i < 20; i++)
    pause_for(1);
  report("brief", RUSAGE_THREAD);
  return NULL;
}

/* Lives that fit into one interval: a thread, and a child that has a child. */
static void live_briefly(const char *path) {
  run_threads(run_brief, 1);
  if (start_child("child") == 0) {
    if (start_child("grandchild") == 0) {
      allocate((size_t)32 * MEGABYTE);
      use_disk(path, 2);
      burn(0.1);
      report("grandchild", RUSAGE_SELF);
      _exit(EXIT_SUCCESS);
    }
    wait(NULL);
    burn(0.05);
    report("child", RUSAGE_SELF);
    _exit(EXIT_SUCCESS);
  }
  wait(NULL);
  report("children", RUSAGE_CHILDREN);
}

/* Four children under one pid, of which the first and the last live through readings. It needs a PID
 * namespace of its own. */
static void reuse_pid(pid_t pid) {
  for (int life = 0; life < 4; life++) {
    char name[] = "life-0";
    FILE *last = fopen("/proc/sys/kernel/ns_last_pid", "we");
    check(last && fprintf(last, "%d", pid - 1) > 0 && fclose(last) == 0, "ns_last_pid");
    name[5] += life;
    if (start_child(name) == 0) {
      burn(0.02 * (life + 1));
      report(name, RUSAGE_SELF);
      pause_for(life % 3 ? 0 : 1200);
      _exit(EXIT_SUCCESS);
    }
    wait(NULL);
  }
}

static pthread_barrier_t start_of_work, end_of_work;
static const char *work_path;

/* Each kind of work moves other figures. */
static void *run_worker(void *kind) {
  pthread_setname_np(pthread_self(), kind);
  pthread_barrier_wait(&start_of_work);
  if (strcmp(kind, "compute") == 0) {
    burn(0.3);
  } else if (strcmp(kind, "fault") == 0) {
    allocate((size_t)96 * MEGABYTE);
    for (const double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + 0.15;
         seconds_of(CLOCK_THREAD_CPUTIME_ID) < end;) {
    }
  } else if (strcmp(kind, "store") == 0) {
    use_disk(work_path, 8);
    fault_from_disk(work_path, 32);
  } else {
    for (int i = 0; i < 150; i++)
      pause_for(1);
  }
  pthread_barrier_wait(&end_of_work);
  pause();
  return NULL;
}

/* Rests, works on one core when told to on standard input, and rests again. It prints a line at each rest. */
static void work_on_demand(const char *path) {
  static char kinds[][8] = {"compute", "fault", "store", "sleep"};
  enum { WORKERS = sizeof kinds / sizeof *kinds };
  pthread_t thread;
  work_path = path;
  keep_to_one_core();
  pthread_barrier_init(&start_of_work, NULL, WORKERS + 1);
  pthread_barrier_init(&end_of_work, NULL, WORKERS + 1);
  for (int i = 0; i < WORKERS; i++)
    check(pthread_create(&thread, NULL, run_worker, kinds[i]) == 0, "pthread_create");
  fflush(stdout);
  getchar();
  pthread_barrier_wait(&start_of_work);
  pthread_barrier_wait(&end_of_work);
  puts("done");
  fflush(stdout);
  getchar();
}

/* One thread in a hundred wakes ten times a second. */
static void *run_dozer(void *unused) {
  static _Atomic int count;
  for (const long pause = count++ % 100 ? 3600000 : 100;;)
    pause_for(pause);
  return NULL;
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
  } else if (strcmp(mode, "brief") == 0) {
    live_briefly(argument);
  } else if (strcmp(mode, "reuse") == 0) {
    reuse_pid(atoi(argument));
  } else if (strcmp(mode, "on-demand") == 0) {
    work_on_demand(argument);
  } else if (strcmp(mode, "doze") == 0) {
    run_threads(run_dozer, atoi(argument));
  } else if (strcmp(mode, "idle") == 0) {
    pause_for(atoi(argument));
  } else {
    fprintf(stderr, "Unknown mode: %s\n", mode);
    return EXIT_FAILURE;
  }
  report("self", RUSAGE_SELF);
  _exit(EXIT_SUCCESS); /* No leak check after the report. */
}
