#include "live/reading.h"

#include <math.h>

#define ITEMS_MAX (1 << 20)
/* Of any number that is not an address, so that sums and differences cannot overflow. */
#define NUMBER_MAX (G_MAXINT64 / 4)

EmLiveReading *em_live_reading_new(const EmLiveRequest *request) {
  EmLiveReading *reading = g_atomic_rc_box_new(EmLiveReading);
  *reading = (EmLiveReading){.request = *request,
                             .cpus = g_array_new(FALSE, FALSE, sizeof(EmLiveCpu)),
                             .tasks = g_array_new(FALSE, FALSE, sizeof(EmLiveTask)),
                             .mappings = g_array_new(FALSE, FALSE, sizeof(EmLiveMapping)),
                             .texts = g_string_chunk_new(16 << 10)};
  return reading;
}

static void clear(gpointer data) {
  EmLiveReading *reading = data;
  g_array_unref(reading->cpus);
  g_array_unref(reading->tasks);
  g_array_unref(reading->mappings);
  g_string_chunk_free(reading->texts);
}

EmLiveReading *em_live_reading_ref(EmLiveReading *reading) {
  return g_atomic_rc_box_acquire(reading);
}

void em_live_reading_unref(EmLiveReading *reading) {
  g_atomic_rc_box_release_full(reading, clear);
}

/* Keeps the first `most` numbers of a counted list, and returns how many there were. */
static guint64 take_numbers(EmCursor *payload, guint64 *numbers, guint most) {
  const guint64 count = em_cursor_varint(payload);
  for (guint64 i = 0; i < count && !payload->failed; i++) {
    const guint64 number = em_cursor_varint(payload);
    payload->failed |= number > NUMBER_MAX;
    if (i < most && !payload->failed)
      numbers[i] = number;
  }
  return count;
}

static const char *take_text(EmLiveReading *reading, EmCursor *payload) {
  const EmSpan text = em_cursor_string(payload);
  return em_span_is_empty(text)
             ? NULL
             : g_string_chunk_insert_len(reading->texts, text.start, (gssize)em_span_length(text));
}

static gboolean take_system(EmLiveReading *reading, EmCursor *payload) {
  guint64 fields[EM_N_LIVE_SYSTEM_FIELDS] = {0};
  const guint64 count = take_numbers(payload, fields, EM_N_LIVE_SYSTEM_FIELDS);
  reading->time = (gint64)fields[EM_LIVE_MONOTONIC];
  reading->uptime = (gint64)fields[EM_LIVE_BOOTTIME];
  reading->booted = (gint64)fields[EM_LIVE_REALTIME] - reading->uptime;
  reading->tick = (gint64)fields[EM_LIVE_TICK];
  reading->memory = (double)fields[EM_LIVE_MEMORY];
  reading->memory_used = reading->memory - (double)fields[EM_LIVE_AVAILABLE];
  reading->swap = (double)fields[EM_LIVE_SWAP];
  reading->swap_used = reading->swap - (double)fields[EM_LIVE_SWAP_FREE];
  for (guint i = 0; i < G_N_ELEMENTS(reading->load_averages); i++)
    reading->load_averages[i] = EM_LIVE_LOAD + i < count ? (double)fields[EM_LIVE_LOAD + i] / 100 : NAN;
  return count >= EM_LIVE_LOAD;
}

static int compare_tasks(gconstpointer a, gconstpointer b) {
  const EmLiveTask *first = a, *second = b;
  return first->pid != second->pid ? first->pid - second->pid : first->tid - second->tid;
}

static gboolean take_task(EmLiveReading *reading, gboolean is_thread, EmCursor *payload) {
  const EmLiveTask *last = reading->tasks->len ? em_live_task(reading, reading->tasks->len - 1) : NULL;
  guint64 fields[EM_N_LIVE_FIELDS] = {0};
  if (take_numbers(payload, fields, EM_N_LIVE_FIELDS) <
          (is_thread ? EM_N_LIVE_THREAD_FIELDS : EM_N_LIVE_FIELDS) ||
      (is_thread && !last) || !fields[EM_LIVE_ID] ||
      MAX(fields[EM_LIVE_ID], fields[EM_LIVE_PARENT]) > EM_AGENT_PID_MAX)
    return FALSE;
  const char state = (char)fields[EM_LIVE_STATE];
  EmLiveTask task = {.pid = is_thread ? last->pid : (gint32)fields[EM_LIVE_ID],
                     .tid = is_thread ? (gint32)fields[EM_LIVE_ID] : 0,
                     .start = fields[EM_LIVE_START],
                     .process_start = is_thread ? last->process_start : fields[EM_LIVE_START],
                     .process = is_thread ? last->process : reading->tasks->len,
                     .state = g_ascii_isalpha(state) ? state : (char)'?',
                     .priority = (guint8)fields[EM_LIVE_PRIORITY] - EM_LIVE_BIAS,
                     .nice = (guint8)fields[EM_LIVE_NICE] - EM_LIVE_BIAS,
                     .last_cpu = (guint16)fields[EM_LIVE_LAST_CPU],
                     .read_at = reading->time + (gint64)fields[EM_LIVE_DELAY],
                     .cpu_time = (gint64)fields[EM_LIVE_RUN],
                     .run = NAN,
                     .cpu = NAN,
                     .parent = (gint32)fields[EM_LIVE_PARENT],
                     .terminal = fields[EM_LIVE_TERMINAL],
                     .thread_count = fields[EM_LIVE_THREADS],
                     .resident = (double)fields[EM_LIVE_RESIDENT]};
  for (int kind = 0; kind < EM_N_MAPPING_KINDS; kind++)
    task.kinds[kind] = fields[EM_LIVE_FLAGS] & EM_LIVE_HAS_KINDS ? (double)fields[EM_LIVE_KINDS + kind] : NAN;
  task.name = take_text(reading, payload);
  task.blocker = take_text(reading, payload);
  if (!is_thread) {
    task.user = take_text(reading, payload);
    task.command = take_text(reading, payload);
  }
  /* A list of threads that changes while it is read may name one twice. */
  const int order = last ? compare_tasks(&task, last) : 1;
  if (order > 0)
    g_array_append_val(reading->tasks, task);
  return order >= 0;
}

static gboolean take_mapping(EmLiveReading *reading, EmCursor *payload) {
  EmLiveMapping mapping = {.start = em_cursor_varint(payload)};
  mapping.end = em_cursor_varint(payload);
  mapping.offset = em_cursor_varint(payload);
  mapping.resident = em_cursor_varint(payload);
  const guint64 kind = em_cursor_varint(payload);
  if (kind >= EM_N_MAPPING_KINDS || mapping.end < mapping.start)
    return FALSE;
  mapping.kind = kind;
  mapping.permissions = take_text(reading, payload);
  mapping.path = take_text(reading, payload);
  g_array_append_val(reading->mappings, mapping);
  return TRUE;
}

static gboolean take_cpu(EmLiveReading *reading, EmCursor *payload) {
  EmLiveCpu cpu = {em_cursor_varint(payload)};
  const guint64 count = take_numbers(payload, cpu.ticks, EM_N_LIVE_CPU_FIELDS);
  g_array_append_val(reading->cpus, cpu);
  return count >= EM_N_LIVE_CPU_FIELDS;
}

static gboolean take_frame(EmLiveReading *reading, guint32 type, EmCursor *payload) {
  switch (type) {
  case EM_LIVE_BEGIN:
    return take_system(reading, payload);
  case EM_LIVE_CPU:
    return take_cpu(reading, payload);
  case EM_LIVE_PROCESS:
  case EM_LIVE_THREAD:
    return take_task(reading, type == EM_LIVE_THREAD, payload);
  case EM_LIVE_MAPPING:
    return take_mapping(reading, payload);
  default:
    return TRUE;
  }
}

gboolean em_live_reading_take(EmLiveReading *reading, guint32 type, EmCursor *payload) {
  return reading->cpus->len + reading->tasks->len + reading->mappings->len < ITEMS_MAX &&
         take_frame(reading, type, payload) && !payload->failed;
}

const EmLiveTask *em_live_find(const EmLiveReading *reading, gint32 pid, gint32 tid) {
  guint index = 0;
  return g_array_binary_search(reading->tasks, &(EmLiveTask){pid, tid}, compare_tasks, &index)
             ? em_live_task(reading, index)
             : NULL;
}

static void remember(EmHistory *history, double value) {
  if (!isfinite(value))
    return;
  if (history->count == EM_HISTORY_LENGTH)
    memmove(history->values, history->values + 1, --history->count * sizeof *history->values);
  history->values[history->count++] = (float)value;
}

static void set_shares(EmLiveCpu *cpu, const double *ticks) {
  double total = 0;
  for (int field = 0; field < EM_N_LIVE_CPU_FIELDS; field++)
    total += ticks[field];
  cpu->idle = total > 0 ? 100 * ticks[EM_LIVE_CPU_IDLE] / total : NAN;
  cpu->io_wait = total > 0 ? 100 * ticks[EM_LIVE_CPU_IO_WAIT] / total : NAN;
  cpu->load = total > 0 ? 100 * (total - ticks[EM_LIVE_CPU_IDLE] - ticks[EM_LIVE_CPU_IO_WAIT]) / total : NAN;
}

/* CPUs may come and go, and the kernel's count of waiting may fall. */
static void rate_cpus(EmLiveReading *reading, const GArray *before) {
  double all[EM_N_LIVE_CPU_FIELDS] = {0};
  for (guint i = 0, next = 0; i < reading->cpus->len; i++) {
    EmLiveCpu *cpu = &g_array_index(reading->cpus, EmLiveCpu, i);
    double ticks[EM_N_LIVE_CPU_FIELDS] = {0};
    for (; before && next < before->len && g_array_index(before, EmLiveCpu, next).number <= cpu->number;
         next++) {
      const EmLiveCpu *old = &g_array_index(before, EmLiveCpu, next);
      for (int field = 0; old->number == cpu->number && field < EM_N_LIVE_CPU_FIELDS; field++)
        all[field] += ticks[field] = (double)(cpu->ticks[field] - MIN(old->ticks[field], cpu->ticks[field]));
    }
    set_shares(cpu, ticks);
  }
  set_shares(&reading->all_cpus, all);
}

/* All the time of a task that has started since belongs to this interval. */
static void rate_task(const EmLiveReading *reading, EmLiveTask *task, const EmLiveReading *before) {
  const EmLiveTask *old = em_live_find(before, task->pid, task->tid);
  if (old && old->start != task->start)
    old = NULL;
  if (old)
    task->history = old->history;
  const gboolean is_new = (double)(task->start + 1) * (double)reading->tick >= (double)before->uptime;
  const gint64 run = task->cpu_time - (old ? old->cpu_time : 0),
               span = old ? task->read_at - old->read_at : reading->interval;
  if (!reading->interval || (!old && !is_new) || run < 0 || span <= 0)
    return;
  task->run = (double)run;
  task->cpu = 100 * task->run / (double)span;
  remember(&task->history, task->cpu);
}

void em_live_reading_finish(EmLiveReading *reading, const EmLiveReading *before, gboolean has_rates) {
  reading->interval = before && has_rates ? MAX(reading->time - before->time, 0) : 0;
  rate_cpus(reading, reading->interval ? before->cpus : NULL);
  for (guint i = 0; i < reading->tasks->len; i++) {
    EmLiveTask *task = &g_array_index(reading->tasks, EmLiveTask, i);
    if (before)
      rate_task(reading, task, before);
    if (task->tid)
      continue;
    reading->process_count++;
    reading->thread_count += task->thread_count;
    reading->running_count += task->state == 'R';
    reading->zombie_count += task->state == 'Z';
    reading->run += isnan(task->run) ? 0 : task->run;
  }
  if (!before)
    return;
  reading->cpu_history = before->cpu_history;
  reading->memory_history = before->memory_history;
  remember(&reading->cpu_history, reading->all_cpus.load);
  remember(&reading->memory_history, reading->interval ? 100 * reading->memory_used / reading->memory : NAN);
}
