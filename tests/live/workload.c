/* A process of known make-up, for the live view: a thread "burner", a thread "napper" at nice 7 with 2 MB of
 * stack, a zombie child, 8 MB of shared memory and 16 MB of private. It prints a line when all of that rests.
 * For each line of its input the burner runs 0.2 s, and prints the process's CPU time in nanoseconds. SIGUSR1
 * and SIGUSR2 print their names. It ends with its input. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MEGABYTE ((size_t)1 << 20)

static pthread_barrier_t ready;

static long long read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *run_burner(void *unused) {
  pthread_setname_np(pthread_self(), "burner");
  pthread_barrier_wait(&ready);
  do {
    printf("%lld\n", read_clock(CLOCK_PROCESS_CPUTIME_ID));
    fflush(stdout);
    if (getchar() == EOF)
      _exit(EXIT_SUCCESS);
    for (const long long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + 200000000;
         read_clock(CLOCK_THREAD_CPUTIME_ID) < end;) {
    }
  } while (1);
}

static void *run_napper(void *unused) {
  volatile char stack[2 * MEGABYTE];
  for (size_t at = 0; at < sizeof stack; at += 512)
    stack[at] = 1;
  pthread_setname_np(pthread_self(), "napper");
  setpriority(PRIO_PROCESS, gettid(), 7);
  pthread_barrier_wait(&ready);
  for (;;)
    pause();
  return NULL;
}

static void fill(size_t size, int sharing) {
  char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    _exit(EXIT_FAILURE);
  memset(memory, 1, size);
}

static void tell(int number) {
  if (write(STDOUT_FILENO, number == SIGUSR1 ? "USR1\n" : "USR2\n", strlen("USR1\n")) < 0)
    _exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
  pthread_t thread;
  siginfo_t exited;
  pthread_setname_np(pthread_self(), "departed");
  const pid_t child = fork();
  if (child == 0)
    _exit(EXIT_SUCCESS);
  waitid(P_PID, child, &exited, WEXITED | WNOWAIT);
  pthread_setname_np(pthread_self(), argc > 1 ? argv[1] : "workload");
  signal(SIGUSR1, tell);
  signal(SIGUSR2, tell);
  fill(8 * MEGABYTE, MAP_SHARED);
  fill(16 * MEGABYTE, MAP_PRIVATE);
  pthread_barrier_init(&ready, NULL, 2);
  pthread_create(&thread, NULL, run_napper, NULL);
  pthread_barrier_wait(&ready);
  pthread_create(&thread, NULL, run_burner, NULL);
  pthread_barrier_wait(&ready);
  pthread_join(thread, NULL);
  return EXIT_FAILURE;
}
