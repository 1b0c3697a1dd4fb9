#include "agent/live/sweep.h"

#include "agent/live/mappings.h"
#include "agent/live/signal.h"
#include "agent/metrics/procfs.h"
#include "agent/node.h"
#include "agent/stream.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Task Task;

/* By id. */
typedef struct {
  Task *items;
  size_t count, capacity;
} Tasks;

struct Task {
  pid_t id;
  int stat_fd, extra_fd; /* The second is a process's statm, or a thread's schedstat. */
  bool is_listed;
  uint32_t known; /* The EmLiveWants that have been read since it last changed. */
  uint64_t fields[EM_N_LIVE_FIELDS];
  char blocker[EM_NAME_SIZE];
  /* Of a process. */
  uint64_t pages;
  char *command;
  Tasks threads;
};

typedef struct {
  uid_t uid;
  char name[EM_NAME_SIZE];
} User;

static Tasks processes;
static int64_t begun, tick;
static bool has_clocks;

static void close_task(Task *task) {
  em_procfs_close(&task->stat_fd);
  em_procfs_close(&task->extra_fd);
  free(task->command);
}

static void drop_threads(Task *process) {
  for (size_t i = 0; i < process->threads.count; i++)
    close_task(&process->threads.items[i]);
  free(process->threads.items);
  process->threads = (Tasks){0};
}

static void reset_task(Task *task) {
  drop_threads(task);
  close_task(task);
  *task = (Task){task->id, EM_CLOSED, EM_CLOSED};
}

static int compare_tasks(const void *a, const void *b) {
  return ((const Task *)a)->id - ((const Task *)b)->id;
}

/* Makes `tasks` the processes that there are now, or the threads of `pid`. */
static void list_tasks(Tasks *tasks, pid_t pid) {
  const size_t known = tasks->count;
  DIR *list = em_procfs_list(pid);
  for (Task key = {0, EM_CLOSED, EM_CLOSED, true}; (key.id = em_procfs_next(list));) {
    Task *task = known ? bsearch(&key, tasks->items, known, sizeof key, compare_tasks) : NULL;
    if (task) {
      task->is_listed = true;
      continue;
    }
    if (tasks->count == tasks->capacity)
      tasks->items = em_resize(tasks->items, tasks->capacity += tasks->capacity / 2 + 1, sizeof key);
    tasks->items[tasks->count++] = key;
  }
  const bool has_grown = tasks->count > known;
  size_t kept = 0;
  for (size_t i = 0; i < tasks->count; i++) {
    Task *task = &tasks->items[i];
    if (!task->is_listed) {
      reset_task(task);
      continue;
    }
    task->is_listed = false;
    tasks->items[kept++] = *task;
  }
  tasks->count = kept;
  if (has_grown)
    qsort(tasks->items, kept, sizeof(Task), compare_tasks);
}

static void set_changing(Task *task, EmLiveField field, uint64_t value) {
  if (task->fields[field] != value)
    task->known = 0;
  task->fields[field] = value;
}

/* Whether `want` has to be read now. */
static bool is_due(Task *task, uint32_t wants, EmLiveWants want) {
  const bool is_lacking = wants & want & ~task->known;
  task->known |= wants & want;
  return is_lacking;
}

static uint64_t biased(const EmStat *stat, int field) {
  return stat->negatives >> field & 1 ? EM_LIVE_BIAS - stat->fields[field]
                                      : EM_LIVE_BIAS + stat->fields[field];
}

/* A descriptor that no longer reads has lost its task, but the id may be another's by now. */
static bool read_stat(Task *task, pid_t pid, pid_t tid, EmStat *stat) {
  if (!em_procfs_read_stat(pid, tid, &task->stat_fd, stat)) {
    reset_task(task);
    if (!em_procfs_read_stat(pid, tid, &task->stat_fd, stat))
      return false;
  }
  task->fields[EM_LIVE_ID] = task->id;
  task->fields[EM_LIVE_PRIORITY] = biased(stat, EM_STAT_PRIORITY);
  task->fields[EM_LIVE_NICE] = biased(stat, EM_STAT_NICE);
  task->fields[EM_LIVE_LAST_CPU] = stat->fields[EM_STAT_CPU];
  task->fields[EM_LIVE_DELAY] = em_node_time(CLOCK_MONOTONIC) - begun;
  set_changing(task, EM_LIVE_START, stat->fields[EM_STAT_START]);
  set_changing(task, EM_LIVE_STATE, (unsigned char)stat->state);
  return true;
}

/* Without an exact figure there are only ticks, which do not show every run. */
static void set_run_time(Task *task, const EmStat *stat, uint64_t exact) {
  set_changing(task, EM_LIVE_RUN,
               exact ? exact : (stat->fields[EM_STAT_USER] + stat->fields[EM_STAT_SYSTEM]) * tick);
  if (!exact)
    task->known = 0;
}

static uint64_t read_process_clock(pid_t pid) {
  clockid_t clock;
  return has_clocks && clock_getcpuclockid(pid, &clock) == 0 ? em_node_time(clock) : 0;
}

/* Leaves the frame open. */
static void begin_task(Task *task, pid_t pid, pid_t tid, const EmStat *stat, uint32_t wants) {
  if (is_due(task, wants, EM_LIVE_WANTS_BLOCKER)) {
    const char *text = strchr("RZX", stat->state) ? NULL : em_procfs_read(pid, tid, "wchan", NULL);
    snprintf(task->blocker, sizeof task->blocker, "%s", text && *text != '0' ? text : "");
  }
  const int count = tid ? EM_N_LIVE_THREAD_FIELDS : EM_N_LIVE_FIELDS;
  em_frame_begin(tid ? EM_LIVE_THREAD : EM_LIVE_PROCESS);
  em_frame_number(count);
  for (int i = 0; i < count; i++)
    em_frame_number(task->fields[i]);
  em_frame_text(stat->name);
  em_frame_text(wants & EM_LIVE_WANTS_BLOCKER ? task->blocker : "");
}

static void send_thread(Task *thread, pid_t pid, bool may_have_run, uint32_t wants) {
  EmStat stat;
  if (!read_stat(thread, pid, thread->id, &stat))
    return;
  if (may_have_run || !thread->fields[EM_LIVE_RUN]) {
    const char *text = em_procfs_read(pid, thread->id, "schedstat", &thread->extra_fd);
    set_run_time(thread, &stat, text ? em_procfs_take_number(&text) : 0);
  }
  begin_task(thread, pid, thread->id, &stat, wants);
  em_frame_end();
}

/* A static program cannot ask the name services, so a user who is not in /etc/passwd stays a number. */
static const char *name_user(uid_t uid) {
  static User *users;
  static size_t count;
  for (size_t i = 0; i < count; i++)
    if (users[i].uid == uid)
      return users[i].name;
  users = em_resize(users, ++count, sizeof *users);
  User *user = &users[count - 1];
  user->uid = uid;
  snprintf(user->name, sizeof user->name, "%u", uid);
  FILE *file = fopen("/etc/passwd", "re");
  const struct passwd *entry = NULL;
  while (file && (entry = fgetpwent(file)) && entry->pw_uid != uid) {
  }
  if (entry)
    snprintf(user->name, sizeof user->name, "%s", entry->pw_name);
  if (file)
    fclose(file);
  return user->name;
}

static const char *find_user(pid_t pid) {
  char path[32];
  struct stat folder;
  snprintf(path, sizeof path, "/proc/%d", pid);
  return stat(path, &folder) == 0 ? name_user(folder.st_uid) : "";
}

/* A main thread that has exited before the others has no memory to report, but they have. */
static pid_t find_living_thread(pid_t pid, const EmStat *stat) {
  pid_t living = pid;
  DIR *list = stat->state == 'Z' ? em_procfs_list(pid) : NULL;
  for (pid_t tid; (tid = em_procfs_next(list));)
    living = tid;
  return living;
}

/* Returns whether the mappings were read. */
static bool read_memory(Task *process, const EmStat *stat, uint32_t wants) {
  const pid_t pid = process->id, tid = find_living_thread(pid, stat);
  if (process->pages != stat->fields[EM_STAT_RESIDENT_PAGES])
    process->known = 0;
  process->pages = stat->fields[EM_STAT_RESIDENT_PAGES];
  /* The figure in stat leaves out what each CPU has counted lately. */
  const char *text = em_procfs_read(pid, tid, "statm", tid == pid ? &process->extra_fd : NULL);
  if (text)
    em_procfs_take_number(&text);
  process->fields[EM_LIVE_RESIDENT] =
      (text ? em_procfs_take_number(&text) : process->pages) * (getpagesize() / 1024);
  if (!(wants & EM_LIVE_WANTS_KINDS)) {
    process->known &= ~EM_LIVE_WANTS_KINDS;
    process->fields[EM_LIVE_FLAGS] = 0;
  }
  if (!is_due(process, wants, EM_LIVE_WANTS_KINDS) && !(wants & EM_LIVE_WANTS_MAPPINGS))
    return false;
  const bool is_read = em_mappings_read(pid, tid, &process->fields[EM_LIVE_KINDS]);
  process->fields[EM_LIVE_FLAGS] = is_read ? EM_LIVE_HAS_KINDS : 0;
  return is_read;
}

static void send_process(Task *process, uint32_t wants) {
  const pid_t pid = process->id;
  EmStat stat;
  if (!read_stat(process, pid, 0, &stat))
    return;
  const uint64_t before = process->fields[EM_LIVE_RUN], clock = read_process_clock(pid);
  set_run_time(process, &stat, clock);
  process->fields[EM_LIVE_PARENT] = stat.fields[EM_STAT_PARENT];
  process->fields[EM_LIVE_TERMINAL] = stat.fields[EM_STAT_TERMINAL];
  process->fields[EM_LIVE_THREADS] = stat.fields[EM_STAT_THREADS];
  const bool has_mappings = read_memory(process, &stat, wants);
  if (is_due(process, wants, EM_LIVE_WANTS_COMMAND)) {
    char command[EM_CMDLINE_SIZE];
    em_procfs_read_cmdline(pid, ' ', command);
    free(process->command);
    process->command = strdup(command);
  }
  begin_task(process, pid, 0, &stat, wants);
  em_frame_text(wants & EM_LIVE_WANTS_USER ? find_user(pid) : "");
  em_frame_text(wants & EM_LIVE_WANTS_COMMAND && process->command ? process->command : "");
  em_frame_end();
  if (has_mappings && wants & EM_LIVE_WANTS_MAPPINGS)
    em_mappings_send();

  const bool may_have_run = !clock || clock != before;
  if (!(wants & EM_LIVE_WANTS_THREADS))
    drop_threads(process);
  else if (may_have_run || process->threads.count != stat.fields[EM_STAT_THREADS])
    list_tasks(&process->threads, pid);
  for (size_t i = 0; i < process->threads.count; i++)
    send_thread(&process->threads.items[i], pid, may_have_run, wants);
}

void em_live_sweep(const EmLiveRequest *request, int64_t begin) {
  begun = begin;
  tick = em_node_tick();
  has_clocks = em_pids_are_own();
  list_tasks(&processes, 0);
  for (size_t i = 0; i < processes.count; i++) {
    Task *process = &processes.items[i];
    send_process(process,
                 request->wants | ((uint32_t)process->id == request->focus ? request->focus_wants : 0));
  }
}
