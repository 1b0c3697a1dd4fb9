/* Three threads in a row, for a known chain of wakeups: a timer wakes "source", which wakes "filter", which
 * wakes "sink". A round begins only when the other two are asleep. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 20, PAUSE_NS = 2000000, WORK = 300000 };

typedef struct {
  const char *name;
  int in, out; /* The sink has no `out`. */
  _Atomic int tid, rounds;
} Stage;

static void send_byte(int fd) {
  if (write(fd, "x", 1) != 1)
    abort();
}

static void await_byte(int fd) {
  char byte = 0;
  if (read(fd, &byte, 1) != 1)
    abort();
}

static void *run_stage(void *data) {
  Stage *stage = data;
  prctl(PR_SET_NAME, stage->name);
  stage->tid = gettid();
  while (stage->rounds < ROUNDS) {
    await_byte(stage->in);
    for (volatile int i = 0; i < WORK;)
      i++;
    if (stage->out)
      send_byte(stage->out);
    stage->rounds++;
  }
  return NULL;
}

static int is_waiting(const Stage *stage, int round) {
  char text[256] = {0};
  if (!stage->tid || stage->rounds != round)
    return 0;
  snprintf(text, sizeof text, "/proc/self/task/%d/stat", stage->tid);
  const int fd = open(text, O_RDONLY);
  if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
    abort();
  close(fd);
  return strstr(text, ") S ") != NULL;
}

int main(void) {
  int first[2], second[2];
  pthread_t threads[2];
  if (pipe(first) != 0 || pipe(second) != 0)
    return 1;
  Stage stages[2] = {{"filter", first[0], second[1]}, {"sink", second[0], 0}};
  prctl(PR_SET_NAME, "source");
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, run_stage, &stages[i]);
  for (int round = 0; round < ROUNDS; round++) {
    for (int is_ready = 0; !is_ready; nanosleep(&(struct timespec){0, PAUSE_NS}, NULL))
      is_ready = is_waiting(&stages[0], round) && is_waiting(&stages[1], round);
    send_byte(first[1]);
  }
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  return 0;
}
