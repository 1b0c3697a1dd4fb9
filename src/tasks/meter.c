/* The meter redraws a line for each node, but only while nothing else writes to the terminal. As long as a
 * node may still ask for a password, or a command may print, it adds a line when a node's stage changes. */
#include "tasks/meter.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PERIOD (200 * G_TIME_SPAN_MILLISECOND)
/* So that a line does not wrap. */
#define NAME_CHARACTERS 24
#define USUAL_ROWS 24

struct EmTaskMeter {
  const EmTask *task;
  GAsyncQueue *stop;
  GThread *thread;
  int *told;   /* For each run, one more than the stage that was last told. */
  guint drawn; /* The lines to take back. */
};

static void print_line(const EmRun *run, int stage, gboolean with_share) {
  static const char *const stages[] = {[EM_STAGE_CONNECTING] = N_("connecting"),
                                       [EM_STAGE_RECORDING] = N_("recording"),
                                       [EM_STAGE_FINISHING] = N_("saving")};
  g_autofree char *whole = em_text_printable(run->node);
  g_autofree char *name = g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), NAME_CHARACTERS));
  const double share = with_share && stage == EM_STAGE_RECORDING ? em_progress_get(&run->progress) : -1;
  fprintf(stderr, "%s: %s%s\n", name,
          _(stage == EM_STAGE_ENDED ? em_task_state_name(run->state) : stages[stage]),
          share < 0 ? "" : em_label(" %.0f%%", share * 100).text);
}

static void erase(EmTaskMeter *meter) {
  if (meter->drawn)
    fprintf(stderr, "\r\033[%uA\033[J", meter->drawn);
  meter->drawn = 0;
}

static guint count_rows(void) {
  struct winsize size;
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : USUAL_ROWS;
}

static void update(EmTaskMeter *meter) {
  const GPtrArray *runs = meter->task->runs;
  gboolean is_shared = meter->task->settings->target == EM_TARGET_COMMAND;
  for (guint i = 0; i < runs->len; i++)
    is_shared |= g_atomic_int_get(&((const EmRun *)runs->pdata[i])->progress.stage) == EM_STAGE_CONNECTING;
  is_shared |= runs->len >= count_rows();
  erase(meter);
  for (guint i = 0; i < runs->len; i++) {
    const EmRun *run = g_ptr_array_index(runs, i);
    const int stage = g_atomic_int_get(&run->progress.stage);
    if (!is_shared || (runs->len > 1 && stage != EM_STAGE_CONNECTING && meter->told[i] != stage + 1))
      print_line(run, stage, !is_shared);
    meter->told[i] = stage + 1;
    meter->drawn += !is_shared;
  }
}

static gpointer run_meter(gpointer data) {
  EmTaskMeter *meter = data;
  while (!g_async_queue_timeout_pop(meter->stop, PERIOD))
    update(meter);
  erase(meter);
  return NULL;
}

EmTaskMeter *em_task_meter_start(const EmTask *task) {
  if (!isatty(STDERR_FILENO))
    return NULL;
  EmTaskMeter *meter = g_new(EmTaskMeter, 1);
  *meter = (EmTaskMeter){task, g_async_queue_new(), NULL, g_new0(int, task->runs->len)};
  meter->thread = g_thread_new("meter", run_meter, meter);
  return meter;
}

void em_task_meter_stop(EmTaskMeter *meter) {
  g_async_queue_push(meter->stop, meter);
  g_thread_join(meter->thread);
  g_async_queue_unref(meter->stop);
  g_free(meter->told);
  g_free(meter);
}
