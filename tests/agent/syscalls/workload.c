/* Makes known system calls.
 *
 *   mix       threads, children, failures and a restarted call; then a thread runs `burst 7`
 *   burst N   N calls of getppid
 *   serve     two threads; on each SIGUSR1 the second calls getppid 1000 times, and a line is printed
 *   busy      calls without end, and prints a line on each SIGUSR1 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char *program;
static int wake[2];

static void repeat(long number, long times) {
  for (long i = 0; i < times; i++)
    syscall(number, -1);
}

static void write_line(int fd) {
  if (write(fd, "\n", 1) != 1)
    abort();
}

static void on_signal(int number) {
  write_line(number == SIGUSR1 ? STDOUT_FILENO : wake[1]);
}

static void *fail_to_close(void *unused) {
  prctl(PR_SET_NAME, "closer");
  repeat(SYS_close, 300);
  return NULL;
}

/* Each move returns on another CPU than it began on. */
static void *hop(void *unused) {
  cpu_set_t allowed, one;
  prctl(PR_SET_NAME, "hopper");
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int moves = 0, cpu = 0; moves < 50; cpu = (cpu + 1) % CPU_SETSIZE) {
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (CPU_ISSET(cpu, &allowed))
      moves += sched_setaffinity(0, sizeof one, &one) == 0;
  }
  nanosleep(&(struct timespec){0, 200000000}, NULL);
  return NULL;
}

static void *run_burst(void *unused) {
  execl(program, program, "burst", "7", NULL);
  abort();
}

/* The signal waits, blocked, so it interrupts sigsuspend() for certain. */
static void be_interrupted(void) {
  sigset_t blocked, none;
  char byte;
  sigemptyset(&none);
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR2);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  signal(SIGUSR2, on_signal);
  if (pipe(wake) != 0 || raise(SIGUSR2) != 0 || sigsuspend(&none) == 0 || read(wake[0], &byte, 1) != 1)
    abort();
}

static void mix(void) {
  void *(*const jobs[])(void *) = {fail_to_close, hop, run_burst};
  for (int i = 0; i < 3; i++) {
    const pid_t child = fork();
    if (child == 0) {
      execl(program, program, "burst", "100", NULL);
      abort();
    }
    waitpid(child, NULL, 0);
  }
  be_interrupted();
  for (int i = 0; i < 3; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, jobs[i], NULL);
    pthread_join(thread, NULL);
  }
}

static void *serve(void *signals) {
  prctl(PR_SET_NAME, "server");
  for (write_line(STDOUT_FILENO);;) {
    if (sigwaitinfo(signals, NULL) != SIGUSR1)
      continue;
    repeat(SYS_getppid, 1000);
    write_line(STDOUT_FILENO);
  }
  return NULL;
}

int main(int argc, char **argv) {
  program = argv[0];
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (argc == 3 && strcmp(argv[1], "burst") == 0) {
    repeat(SYS_getppid, strtol(argv[2], NULL, 10));
  } else if (argc == 2 && strcmp(argv[1], "mix") == 0) {
    mix();
  } else if (argc == 2 && strcmp(argv[1], "serve") == 0) {
    pthread_t thread;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    pthread_create(&thread, NULL, serve, &signals);
    pthread_join(thread, NULL);
  } else {
    signal(SIGUSR1, on_signal);
    for (write_line(STDOUT_FILENO);;)
      repeat(SYS_getppid, 1);
  }
  return 0;
}
