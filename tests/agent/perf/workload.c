/* Programs of known behaviour, for the tests of stacks and scheduling. Each measures itself, and prints "NAME
 * NUMBER" lines. It is built with frame pointers and without optimisation. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define NAPS 5
#define WAKEUPS 20

static int wires[2];

static int64_t now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void report(const char *name, int64_t value) {
  printf("%s %lld\n", name, (long long)value);
  fflush(stdout);
}

static void count(void) {
  for (volatile int i = 0; i < 100000; i++) {
  }
}

static void burn(void (*work)(void), int64_t milliseconds) {
  for (const int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * MILLISECOND;
       now(CLOCK_THREAD_CPUTIME_ID) < end;)
    work();
}

static void three_parts(void) {
  burn(count, 450);
}

static void one_part(void) {
  burn(count, 150);
}

/* The C library has no frame pointers, so a call through it would hide its caller. */
static void doze(int64_t milliseconds) {
  const struct timespec time = {milliseconds / 1000, milliseconds % 1000 * MILLISECOND};
  syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, NULL);
}

static int64_t nap(int64_t milliseconds) {
  const int64_t start = now(CLOCK_MONOTONIC);
  doze(milliseconds);
  return now(CLOCK_MONOTONIC) - start;
}

static int64_t long_nap(void) {
  return nap(60);
}

static int64_t short_nap(void) {
  return nap(20);
}

static void *wait_for_bytes(void *name) {
  prctl(PR_SET_NAME, name);
  for (char byte; read(wires[0], &byte, 1) == 1;) {
  }
  return NULL;
}

static void *work_as(void *name) {
  prctl(PR_SET_NAME, name);
  one_part();
  return NULL;
}

static void *work_when_told(void *name) {
  prctl(PR_SET_NAME, name);
  while (access(getenv("GATE"), F_OK) != 0)
    doze(10);
  return work_as(name);
}

static pthread_t start_thread(void *(*run)(void *), const char *name) {
  pthread_t thread;
  pthread_create(&thread, NULL, run, (void *)name);
  return thread;
}

static void take_naps(void) {
  int64_t long_total = 0, short_total = 0;
  for (int i = 0; i < NAPS; i++) {
    long_total += long_nap();
    short_total += short_nap();
  }
  report("long_nap", long_total);
  report("short_nap", short_total);
}

static void wake(void) {
  const pthread_t sleeper = start_thread(wait_for_bytes, "sleeper");
  prctl(PR_SET_NAME, "waker");
  for (int i = 0; i < WAKEUPS; i++) {
    doze(15);
    if (write(wires[1], "", 1) != 1)
      abort();
  }
  close(wires[1]);
  pthread_join(sleeper, NULL);
  three_parts();
  report("cpu", now(CLOCK_THREAD_CPUTIME_ID));
}

/* One thread is there from the start, one comes once the file $GATE exists, and one never wakes. */
static void serve(void) {
  start_thread(wait_for_bytes, "stuck");
  pthread_join(start_thread(work_when_told, "early"), NULL);
  pthread_join(start_thread(work_as, "late"), NULL);
  start_thread(wait_for_bytes, "stuck-later");
  doze(300);
}

static void have_children(void) {
  for (int i = 0; i < 4; i++) {
    if (fork() == 0) {
      one_part();
      _exit(0);
    }
    wait(NULL);
  }
}

/* Runs a copy of count(), which calls nothing and so works anywhere. */
static void generate(void) {
  enum { SIZE = 128 };
  char path[64];
  const union {
    void (*run)(void);
    void *bytes;
  } model = {count}, copy = {.bytes = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
  if (copy.bytes == MAP_FAILED || !model.bytes)
    abort();
  memcpy(copy.bytes, model.bytes, SIZE);
  __builtin___clear_cache(copy.bytes, (char *)copy.bytes + SIZE);
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  const int map = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  dprintf(map, "%p %x replaced\n%p %x generated code\n", copy.bytes, SIZE, copy.bytes, SIZE);
  burn(copy.run, 400);
  unlink(path);
}

static void read_clock(void) {
  for (int i = 0; i < 1000; i++)
    now(CLOCK_MONOTONIC);
}

int main(int argc, char **argv) {
  alarm(120); /* In case a test fails before it ends this. */
  if (pipe(wires) != 0)
    return EXIT_FAILURE;
  for (char **step = argv + 1; *step; step++) {
    if (strcmp(*step, "split") == 0) {
      three_parts();
      one_part();
    } else if (strcmp(*step, "naps") == 0) {
      take_naps();
    } else if (strcmp(*step, "wake") == 0) {
      wake();
    } else if (strcmp(*step, "serve") == 0) {
      serve();
    } else if (strcmp(*step, "children") == 0) {
      have_children();
    } else if (strcmp(*step, "generate") == 0) {
      generate();
    } else if (strcmp(*step, "clock") == 0) {
      burn(read_clock, 100);
    } else if (strcmp(*step, "vanish") == 0) {
      unlink(argv[0]);
    } else if (strcmp(*step, "stay") == 0) {
      doze(120000);
    } else {
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
}
