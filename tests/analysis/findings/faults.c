/* `faults MODE SECONDS [FILE]`: programs with one planted fault each, and with "+" before MODE their healthy
 * twins, which are made to run beside them. Each prints its pid. They take a real-time priority where they
 * may, so that other load does not change what they do, and those that keep a CPU busy share the same one. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define MEGABYTE (1 << 20)
#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static double end;
static const char *file;
static bool is_healthy;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static char buffer[MEGABYTE] __attribute__((aligned(PAGE)));

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool goes_on(void) {
  return now() < end;
}

#define BURNER(name)                                                                                         \
  static void name(void) {                                                                                   \
    for (volatile int i = 0; i < 30000; i++)                                                                 \
      continue;                                                                                              \
  }
BURNER(knead)
BURNER(bake)
BURNER(glaze)
BURNER(slice)

static void work_for(double seconds) {
  for (const double until = now() + seconds; now() < until;) {
    knead();
    bake();
    glaze();
    slice();
  }
}

static void take_priority(int policy, int priority) {
  pthread_setschedparam(pthread_self(), policy, &(struct sched_param){priority});
}

static void keep_to_one_cpu(void) {
  cpu_set_t cpus;
  CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
  for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
    CPU_CLR(cpu, &cpus);
  CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

/* A twin that would keep a second CPU from everything else does without its priority. */
static void take_cpu_unless_healthy(void) {
  if (is_healthy)
    take_priority(SCHED_OTHER, 0);
  else
    keep_to_one_cpu();
}

static void start_threads(int count, void *(*run)(void *)) {
  pthread_t thread;
  while (count-- > 0)
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
}

static void sleep_to_the_end(void) {
  while (goes_on())
    usleep(100000);
}

static void *spin(void *unused) {
  work_for(end - now());
  return NULL;
}

static void *rest(void *unused) {
  pause();
  return NULL;
}

static void start_hog(void *(*run)(void *)) {
  if (fork() > 0)
    return;
  prctl(PR_SET_NAME, "hog");
  run(NULL);
  _exit(0);
}

static void busy(void) {
  keep_to_one_cpu();
  spin(NULL);
}

/* The twin is on the same crowded CPU, but goes first. */
static void crowd(void) {
  take_priority(SCHED_RR, is_healthy ? 5 : 1);
  keep_to_one_cpu();
  for (; is_healthy && goes_on(); usleep(8000))
    work_for(0.002);
  if (is_healthy)
    return;
  start_hog(spin);
  start_threads(1, spin);
  spin(NULL);
}

static void serial(void) {
  take_cpu_unless_healthy();
  start_threads(2, is_healthy ? spin : rest);
  usleep(1000);
  spin(NULL);
}

/* FILE is a cgroup, and this joins the one in it. */
static void limited(void) {
  snprintf(buffer, sizeof buffer, "%s/inner/cgroup.procs", file);
  FILE *processes = fopen(buffer, "we");
  take_priority(SCHED_OTHER, 0);
  CHECK(processes && fprintf(processes, "%d\n", getpid()) > 0 && fclose(processes) == 0);
  for (; goes_on(); usleep(is_healthy ? 5000 : 0))
    work_for(0.005);
}

/* FILE stands in for the cpu.stat of a cgroup. */
static void mock_limited(void) {
  const int fd = open(file, O_WRONLY);
  for (int periods = 0; goes_on(); periods += 4) {
    const int size =
        sprintf(buffer, "usage_usec 1\nnr_periods %9d\nnr_throttled %9d\n", periods, periods / 4 * 3);
    CHECK(pwrite(fd, buffer, size, 0) == size);
    work_for(0.01);
  }
}

static void kernel(void) {
  take_cpu_unless_healthy();
  for (const int fd = open("/dev/zero", O_RDONLY); goes_on();) {
    CHECK(read(fd, buffer, MEGABYTE) > 0);
    work_for(is_healthy ? 0.002 : 0);
  }
}

static void *update_ledger(void *unused) {
  while (goes_on()) {
    pthread_mutex_lock(&lock);
    work_for(0.002);
    pthread_mutex_unlock(&lock);
    usleep(300);
  }
  return NULL;
}

static void *await_orders(void *unused) {
  while (goes_on()) {
    pthread_mutex_lock(&lock);
    pthread_cond_wait(&has_work, &lock);
    pthread_mutex_unlock(&lock);
    work_for(0.0003);
  }
  return NULL;
}

static void contend(void) {
  start_threads(4, is_healthy ? await_orders : update_ledger);
  for (; is_healthy && goes_on(); usleep(4000))
    pthread_cond_signal(&has_work);
  sleep_to_the_end();
}

static int there[2], back[2];

static void *answer(void *unused) {
  for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
    continue;
  return NULL;
}

static void ping_pong(void) {
  take_cpu_unless_healthy();
  CHECK(pipe(there) == 0 && pipe(back) == 0);
  start_threads(1, answer);
  for (char byte = 0; goes_on(); work_for(is_healthy ? 0.002 : 0))
    CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static void *burst(void *unused) {
  take_priority(SCHED_FIFO, 10);
  for (; goes_on(); usleep(20000))
    work_for(0.06);
  return NULL;
}

static void late(void) {
  take_priority(SCHED_FIFO, is_healthy ? 20 : 1);
  keep_to_one_cpu();
  if (!is_healthy)
    start_hog(burst);
  while (goes_on())
    usleep(10000);
}

static void *hold_lock(void *unused) {
  take_priority(SCHED_FIFO, 1);
  for (; goes_on(); usleep(200)) {
    pthread_mutex_lock(&lock);
    work_for(0.003);
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

static void invert(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setprotocol(&attributes, is_healthy ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
  pthread_mutex_init(&lock, &attributes);
  take_priority(SCHED_FIFO, 30);
  keep_to_one_cpu();
  start_threads(1, hold_lock);
  if (!is_healthy)
    start_hog(burst);
  for (; goes_on(); usleep(10000)) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
  }
}

/* 4 MB a second. The twin gives each back a moment later. */
static void leak(void) {
  for (double next = now(); goes_on(); usleep(50000)) {
    for (; next < now(); next += 0.25) { // NOLINT(clang-analyzer-security.FloatLoopCounter)
      void *block = mmap(NULL, MEGABYTE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
      if (is_healthy)
        munmap(block, MEGABYTE);
    }
  }
}

static void fault(void) {
  const int fd = open(file, O_RDWR | O_CREAT, 0600);
  CHECK(write(fd, buffer, MEGABYTE) == MEGABYTE && fsync(fd) == 0);
  for (; goes_on(); usleep(20000)) {
    if (!is_healthy)
      posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    volatile char *pages = mmap(NULL, MEGABYTE, PROT_READ, MAP_SHARED, fd, 0);
    madvise((void *)pages, MEGABYTE, MADV_RANDOM);
    for (int offset = 0; offset < MEGABYTE; offset += PAGE)
      buffer[0] = pages[offset];
    munmap((void *)pages, MEGABYTE);
  }
}

static void save_records(void) {
  for (const int fd = open(file, O_WRONLY | O_CREAT, 0600); goes_on();)
    CHECK(pwrite(fd, buffer, 16 * PAGE, 0) > 0 && (is_healthy ? usleep(2000) : fdatasync(fd)) == 0);
}

/* Slowly enough for every call to be counted. */
static void dribble(void) {
  for (const int fd = open("/dev/null", O_WRONLY); goes_on(); usleep(1000))
    for (int i = 0; i < (is_healthy ? 1 : 200); i++)
      CHECK(write(fd, buffer, is_healthy ? 200 : 1) > 0);
}

static void look_up(void) {
  for (; goes_on(); usleep(2000))
    for (int i = 0; i < 5; i++)
      CHECK((faccessat(AT_FDCWD, is_healthy ? "/dev/null" : "/dev/null/none", F_OK, 0) == 0) == is_healthy);
}

static void hot(void) {
#if defined(WITHOUT_FRAME_POINTERS) && defined(__x86_64__)
  /* The register may hold anything, and whether that passes for a caller would be left to the linker. */
  __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
#endif
  for (keep_to_one_cpu(); goes_on(); sched_yield()) {
    work_for(is_healthy ? 0.0025 : 0.0005);
    for (const double until = now() + (is_healthy ? 0 : 0.002); now() < until;)
      knead();
  }
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } modes[] = {{"crowd", crowd},
               {"serial", serial},
               {"limited", limited},
               {"mock", mock_limited},
               {"kernel", kernel},
               {"contend", contend},
               {"ping-pong", ping_pong},
               {"late", late},
               {"invert", invert},
               {"leak", leak},
               {"fault", fault},
               {"save", save_records},
               {"dribble", dribble},
               {"look-up", look_up},
               {"hot", hot},
               {"busy", busy}};
  CHECK(argc >= 3);
  is_healthy = argv[1][0] == '+';
  file = argv[3];
  printf("%s=%d\n", is_healthy ? "twin" : "fault", getpid());
  fflush(stdout);
  take_priority(SCHED_FIFO, 1);
  end = now() + strtod(argv[2], NULL);
  for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
    if (strcmp(argv[1] + is_healthy, modes[i].name) == 0)
      modes[i].run();
  while (wait(NULL) > 0)
    continue;
  return 0;
}
