#include "agent/metrics/process.h"

#include "agent/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL_THREAD_FLAG 0x00200000
#define IO_ATTEMPTS 4

typedef struct EmAgentThread {
  pid_t tid;
  int schedstat_fd, stat_fd, status_fd, io_fd;
  uint64_t run_time, run_count;
  bool has_run; /* Since its other files were read. */
  bool is_read, is_sent;
  char name[EM_NAME_SIZE];
  uint64_t fields[EM_N_FIELDS];
} Thread;

static void set_flag(uint64_t *fields, unsigned flag, bool is_set) {
  fields[EM_FIELD_FLAGS] = is_set ? fields[EM_FIELD_FLAGS] | flag : fields[EM_FIELD_FLAGS] & ~(uint64_t)flag;
}

static void copy_stat(uint64_t *fields, pid_t id, const EmStat *stat) {
  static const uint8_t sources[EM_N_FIELDS] = {
      [EM_FIELD_START] = EM_STAT_START,
      [EM_FIELD_PARENT] = EM_STAT_PARENT,
      [EM_FIELD_USER] = EM_STAT_USER,
      [EM_FIELD_SYSTEM] = EM_STAT_SYSTEM,
      [EM_FIELD_GUEST] = EM_STAT_GUEST,
      [EM_FIELD_IO_DELAY] = EM_STAT_IO_DELAY,
      [EM_FIELD_CPU] = EM_STAT_CPU,
      [EM_FIELD_MINOR_FAULTS] = EM_STAT_MINOR_FAULTS,
      [EM_FIELD_MAJOR_FAULTS] = EM_STAT_MAJOR_FAULTS,
      [EM_FIELD_VIRTUAL_BYTES] = EM_STAT_VIRTUAL_BYTES,
      [EM_FIELD_RESIDENT_PAGES] = EM_STAT_RESIDENT_PAGES,
      [EM_FIELD_CHILD_USER] = EM_STAT_CHILD_USER,
      [EM_FIELD_CHILD_SYSTEM] = EM_STAT_CHILD_SYSTEM,
      [EM_FIELD_CHILD_MINOR_FAULTS] = EM_STAT_CHILD_MINOR_FAULTS,
      [EM_FIELD_CHILD_MAJOR_FAULTS] = EM_STAT_CHILD_MAJOR_FAULTS,
  };
  fields[EM_FIELD_ID] = id;
  for (int field = 0; field < EM_N_FIELDS; field++)
    if (sources[field])
      fields[field] = stat->fields[sources[field]];
  set_flag(fields, EM_AGENT_HAS_MEMORY,
           stat->fields[EM_STAT_VIRTUAL_BYTES] || stat->fields[EM_STAT_FLAGS] & KERNEL_THREAD_FLAG);
}

static void read_io(uint64_t *fields, pid_t pid, pid_t tid, int *kept) {
  const char *text = em_procfs_read(pid, tid, "io", kept);
  /* The files of an exiting task belong to root, which says nothing about whose task it was. */
  set_flag(fields, EM_AGENT_IO_DENIED,
           !text && (errno == EACCES || errno == EPERM) && fields[EM_FIELD_FLAGS] & EM_AGENT_HAS_MEMORY);
  set_flag(fields, EM_AGENT_HAS_IO,
           em_procfs_find_number(text, "\nread_bytes:", &fields[EM_FIELD_READ_BYTES]) &&
               em_procfs_find_number(text, "\nwrite_bytes:", &fields[EM_FIELD_WRITE_BYTES]));
}

static void close_thread(Thread *thread) {
  em_procfs_close(&thread->schedstat_fd);
  em_procfs_close(&thread->stat_fd);
  em_procfs_close(&thread->status_fd);
  em_procfs_close(&thread->io_fd);
}

/* Finds out whether the thread has run. Where the kernel does not say, or the thread has gone, it has. */
static void poll_thread(pid_t pid, Thread *thread) {
  const char *text = em_procfs_read(pid, thread->tid, "schedstat", &thread->schedstat_fd);
  const uint64_t run_time = text ? em_procfs_take_number(&text) : 0;
  const uint64_t wait = text ? em_procfs_take_number(&text) : 0;
  const uint64_t run_count = text ? em_procfs_take_number(&text) : 0;
  thread->has_run = !run_count || run_time != thread->run_time || run_count != thread->run_count ||
                    wait != thread->fields[EM_FIELD_WAIT];
  thread->run_time = run_time;
  thread->run_count = run_count;
  thread->fields[EM_FIELD_WAIT] = wait;
  set_flag(thread->fields, EM_AGENT_HAS_WAIT, run_count > 0);
}

/* Returns false if the thread has gone. */
static bool read_thread(const EmAgentProcess *process, Thread *thread, EmAgentCollect collect) {
  const pid_t pid = process->pid, tid = thread->tid;
  /* An open file holds a page of kernel memory, so those of a thread that never runs again are not kept. */
  const bool keep = collect.threads && (thread->is_read || tid == pid);
  uint64_t *fields = thread->fields;
  EmStat stat;
  if (!em_procfs_read_stat(pid, tid, keep ? &thread->stat_fd : NULL, &stat))
    return false;
  copy_stat(fields, tid, &stat);
  memcpy(thread->name, stat.name, sizeof thread->name);
  if (collect.switches) {
    const char *text = em_procfs_read(pid, tid, "status", keep ? &thread->status_fd : NULL);
    set_flag(fields, EM_AGENT_HAS_SWITCHES,
             em_procfs_find_number(text, "\nvoluntary_ctxt_switches:", &fields[EM_FIELD_VOLUNTARY]) &&
                 em_procfs_find_number(text, "\nnonvoluntary_ctxt_switches:", &fields[EM_FIELD_INVOLUNTARY]));
  }
  if (collect.io && !(process->fields[EM_FIELD_FLAGS] & EM_AGENT_IO_DENIED))
    read_io(fields, pid, tid, keep ? &thread->io_fd : NULL);
  else
    set_flag(fields, EM_AGENT_HAS_IO, false);
  thread->is_read = true;
  thread->has_run = thread->is_sent = false;
  return true;
}

static int compare_threads(const void *a, const void *b) {
  return ((const Thread *)a)->tid - ((const Thread *)b)->tid;
}

static void add_new_threads(EmAgentProcess *process, EmAgentCollect collect) {
  const size_t known = process->thread_count;
  size_t capacity = known;
  DIR *list = em_procfs_list(process->pid);
  for (pid_t tid; (tid = em_procfs_next(list));) {
    Thread thread = {tid, EM_CLOSED, EM_CLOSED, EM_CLOSED, EM_CLOSED};
    if (known && bsearch(&thread, process->threads, known, sizeof thread, compare_threads))
      continue;
    if (collect.threads)
      poll_thread(process->pid, &thread);
    if (!read_thread(process, &thread, collect)) {
      close_thread(&thread);
      continue;
    }
    if (process->thread_count == capacity)
      process->threads = em_resize(process->threads, capacity += capacity / 2 + 1, sizeof thread);
    process->threads[process->thread_count++] = thread;
  }
  if (process->thread_count > known)
    qsort(process->threads, process->thread_count, sizeof(Thread), compare_threads);
}

static void read_threads(EmAgentProcess *process, EmAgentCollect collect) {
  size_t count = 0;
  for (size_t i = 0; i < process->thread_count; i++) {
    Thread *thread = &process->threads[i];
    if (thread->has_run && !read_thread(process, thread, collect))
      close_thread(thread);
    else if (count++ != i)
      process->threads[count - 1] = *thread;
  }
  const bool has_changed = count != process->thread_count || count != process->stat.fields[EM_STAT_THREADS];
  process->thread_count = count;
  if (has_changed)
    add_new_threads(process, collect);
}

static bool read_stat(EmAgentProcess *process) {
  const EmStat *last = &process->stat;
  EmStat stat = {0};
  if (!em_procfs_read_stat(process->pid, 0, &process->stat_fd, &stat) ||
      (last->state && stat.fields[EM_STAT_START] != last->fields[EM_STAT_START]))
    return false;
  process->needs_cmdline |= strcmp(stat.name, last->name) != 0 ||
                            stat.fields[EM_STAT_CODE_START] != last->fields[EM_STAT_CODE_START] ||
                            stat.fields[EM_STAT_STACK_START] != last->fields[EM_STAT_STACK_START];
  process->stat = stat;
  copy_stat(process->fields, process->pid, &stat);
  return true;
}

/* Reaping a child adds to both stat and io. The two must agree on which children they include, or a child's
 * IO would pass for its parent's. */
static bool read_stat_and_io(EmAgentProcess *process) {
  for (int attempt = 0; attempt < IO_ATTEMPTS; attempt++) {
    const uint64_t child_faults = process->fields[EM_FIELD_CHILD_MINOR_FAULTS];
    if (!read_stat(process))
      return false;
    if (attempt > 0 && child_faults == process->fields[EM_FIELD_CHILD_MINOR_FAULTS])
      break;
    read_io(process->fields, process->pid, 0, &process->io_fd);
  }
  return true;
}

/* A main thread that has exited before the others has no memory to report, but they have. */
static void borrow_memory(EmAgentProcess *process) {
  for (size_t i = 0; i < process->thread_count && !(process->fields[EM_FIELD_FLAGS] & EM_AGENT_HAS_MEMORY);
       i++) {
    EmStat stat;
    if (!em_procfs_read_stat(process->pid, process->threads[i].tid, NULL, &stat))
      continue;
    process->fields[EM_FIELD_VIRTUAL_BYTES] = stat.fields[EM_STAT_VIRTUAL_BYTES];
    process->fields[EM_FIELD_RESIDENT_PAGES] = stat.fields[EM_STAT_RESIDENT_PAGES];
    set_flag(process->fields, EM_AGENT_HAS_MEMORY, stat.fields[EM_STAT_VIRTUAL_BYTES] > 0);
  }
}

bool em_agent_process_read(EmAgentProcess *process, EmAgentCollect collect) {
  bool has_run = process->thread_count == 0;
  set_flag(process->fields, EM_AGENT_HAS_GPU_USE | EM_AGENT_HAS_GPU_BYTES, false);
  process->fields[EM_FIELD_GPU_USE] = process->fields[EM_FIELD_GPU_BYTES] = 0;
  for (size_t i = 0; collect.threads && i < process->thread_count; i++) {
    poll_thread(process->pid, &process->threads[i]);
    has_run |= process->threads[i].has_run;
  }
  if (!(has_run && collect.io ? read_stat_and_io(process) : read_stat(process)))
    return false;
  if (!collect.threads && process->thread_count != process->stat.fields[EM_STAT_THREADS])
    for (size_t i = 0; i < process->thread_count; i++)
      process->threads[i].has_run = true;
  read_threads(process, collect);
  if (process->thread_count > 1)
    borrow_memory(process);
  return true;
}

EmAgentProcess *em_agent_process_new(pid_t pid, EmAgentCollect collect) {
  EmAgentProcess *process = em_resize(NULL, 1, sizeof *process);
  *process = (EmAgentProcess){.pid = pid, .stat_fd = EM_CLOSED, .io_fd = EM_CLOSED, .needs_cmdline = true};
  if (em_agent_process_read(process, collect))
    return process;
  em_agent_process_free(process);
  return NULL;
}

void em_agent_process_free(EmAgentProcess *process) {
  for (size_t i = 0; i < process->thread_count; i++)
    close_thread(&process->threads[i]);
  em_procfs_close(&process->stat_fd);
  em_procfs_close(&process->io_fd);
  free(process->threads);
  free(process);
}

void em_agent_process_add_gpu(EmAgentProcess *process, EmAgentField field, uint64_t amount) {
  process->fields[field] += amount;
  set_flag(process->fields, field == EM_FIELD_GPU_USE ? EM_AGENT_HAS_GPU_USE : EM_AGENT_HAS_GPU_BYTES, true);
}

void em_frame_reading(const uint64_t *fields, const char *name) {
  em_frame_number(EM_N_FIELDS);
  for (int field = 0; field < EM_N_FIELDS; field++)
    em_frame_number(fields[field]);
  em_frame_text(name);
}

static void send_reading(EmAgentFrame type, const uint64_t *fields, const char *name) {
  em_frame_begin(type);
  em_frame_reading(fields, name);
  em_frame_end();
}

static void send_cmdline(pid_t pid, char *const *command) {
  char cmdline[EM_CMDLINE_SIZE] = "";
  if (!command)
    em_procfs_read_cmdline(pid, ' ', cmdline);
  em_frame_begin(EM_AGENT_CMDLINE);
  for (; command && *command; command++) {
    em_frame_bytes(*command, strlen(*command));
    em_frame_bytes(" ", command[1] ? 1 : 0);
  }
  em_frame_text(cmdline);
  em_frame_end();
}

void em_agent_process_send(EmAgentProcess *process, char *const *command) {
  set_flag(process->fields, EM_AGENT_IS_REAPER, process->is_reaper);
  send_reading(EM_AGENT_PROCESS, process->fields, process->stat.name);
  if (process->is_reaper)
    return;
  if (process->needs_cmdline)
    send_cmdline(process->pid, command);
  process->needs_cmdline = false;
  for (Thread *thread = process->threads; thread < process->threads + process->thread_count; thread++) {
    if (thread->is_sent) {
      em_frame_begin(EM_AGENT_IDLE_THREAD);
      em_frame_number(thread->tid);
      em_frame_end();
    } else {
      send_reading(EM_AGENT_THREAD, thread->fields, thread->name);
    }
    thread->is_sent = true;
  }
}
