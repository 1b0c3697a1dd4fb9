/* Programs to take snapshots of. Each prints "ready", and the test then waits for its threads to sleep.
 * It is built without frame pointers. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define HOUR_MS 3600000
#define LONG_WRITE (4 << 20)

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold, all_named;
static atomic_long received;

/* No call of these programs may ever return. */
static KEEP void *complain(const char *call) {
  printf("%s returned: %s\n", call, strerror(errno));
  exit(EXIT_FAILURE);
}

static KEEP void *lock_accounts_then_ledger(void) {
  pthread_mutex_lock(&accounts);
  pthread_barrier_wait(&both_hold);
  pthread_mutex_lock(&ledger);
  return complain("lock");
}

static KEEP void *lock_ledger_then_accounts(void) {
  pthread_mutex_lock(&ledger);
  pthread_barrier_wait(&both_hold);
  pthread_mutex_lock(&accounts);
  return complain("lock");
}

static KEEP void *wait_for_work(void) {
  pause();
  return complain("pause");
}

static KEEP void *poll_for_ever(void) {
  epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
  return complain("endless epoll_wait");
}

static KEEP void *poll_for_an_hour(void) {
  epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, HOUR_MS);
  return complain("timed epoll_wait");
}

static KEEP void *wait_for_signal(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR2);
  sigwaitinfo(&set, NULL);
  return complain("sigwaitinfo");
}

static KEEP void *write_too_much(void) {
  static char bytes[LONG_WRITE];
  int ends[2];
  return complain(pipe(ends) == 0 && write(ends[1], bytes, sizeof bytes) > 0 ? "long write" : "pipe");
}

static KEEP void *receive_with_timeout(void) {
  int ends[2] = {0};
  char byte;
#ifdef __x86_64__
  const struct timeval timeout = {HOUR_MS / 1000};
#else
  const struct timeval timeout = {0}; /* Elsewhere such a call does fail. */
#endif
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  recv(ends[0], &byte, 1, 0);
  return complain("recv");
}

/* Until its child ends, the parent of a vfork() cannot be interrupted. */
static KEEP void *wait_for_child(void) {
  /* NOLINTBEGIN(clang-analyzer-*,bugprone-unsafe-functions) */
  if (vfork() == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pause();
    _exit(EXIT_SUCCESS);
  }
  /* NOLINTEND(clang-analyzer-*,bugprone-unsafe-functions) */
  return complain("vfork");
}

static void count_signal(int number) {
  received++;
}

/* Real-time signals are queued, so each that was sent has to arrive. */
static KEEP void *signal_self(void) {
  signal(SIGRTMIN, count_signal);
  for (long sent = 0; sent == received; sent += raise(SIGRTMIN) == 0) {
  }
  return complain("a signal was lost, and raise");
}

static KEEP void *leave(void) {
  return NULL;
}

static KEEP void *come_and_go(void);

typedef struct {
  const char *program, *name;
  void *(*run)(void);
  int count;
} Role;

static const Role roles[] = {{"deadlock", "teller", lock_accounts_then_ledger, 1},
                             {"deadlock", "auditor", lock_ledger_then_accounts, 1},
                             {"deadlock", "idle worker", wait_for_work, 3},
                             {"calls", "endless", poll_for_ever, 1},
                             {"calls", "timed", poll_for_an_hour, 1},
                             {"calls", "signal", wait_for_signal, 1},
                             {"calls", "writer", write_too_much, 1},
                             {"calls", "receiver", receive_with_timeout, 1},
                             {"stuck", "parent", wait_for_child, 1},
                             {"signals", "sender", signal_self, 1},
                             {"churn", "starter", come_and_go, 1},
                             {"crowd", "idle worker", wait_for_work, 200}};

static void *run_briefly(void *unused) {
  return leave();
}

static void *come_and_go(void) {
  for (pthread_t thread; pthread_create(&thread, NULL, run_briefly, NULL) == 0;)
    pthread_join(thread, NULL);
  return complain("pthread_create");
}

static void *play(void *data) {
  const Role *role = data;
  prctl(PR_SET_NAME, role->name);
  pthread_barrier_wait(&all_named);
  role->run();
  return NULL;
}

int main(int argc, char **argv) {
  const Role *const end = roles + sizeof roles / sizeof *roles;
  unsigned count = 1;
  char byte;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  for (const Role *role = roles; argc > 1 && role < end; role++)
    count += strcmp(role->program, argv[1]) == 0 ? role->count : 0;
  pthread_barrier_init(&both_hold, NULL, 2);
  pthread_barrier_init(&all_named, NULL, count);
  for (const Role *role = roles; argc > 1 && role < end; role++)
    for (int i = 0; i < role->count && strcmp(role->program, argv[1]) == 0; i++)
      pthread_create(&(pthread_t){0}, NULL, play, (void *)role);
  pthread_barrier_wait(&all_named);
  puts("ready");
  fflush(stdout);
  return read(STDIN_FILENO, &byte, 1) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
