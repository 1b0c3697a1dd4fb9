#include "live/columns.h"

#include "base/error.h"

#include <sys/sysmacros.h>
#include <time.h>

#define BARS 10

static const EmColumn columns[EM_N_TOP_COLUMNS] = {
    {"name", EM_COLUMN_TEXT, N_("Name"), N_("The kernel’s name of the process or thread")},
    {"pid", EM_COLUMN_ID, N_("PID"), N_("Process id")},
    {"tid", EM_COLUMN_ID, N_("TID"), N_("Thread id")},
    {"ppid", EM_COLUMN_ID, N_("Parent"), N_("The id of the parent process")},
    {"user", EM_COLUMN_TEXT, N_("User"), N_("The effective user of the process")},
    {"cpu_pct", EM_COLUMN_PERCENT, N_("CPU, 1 Core"),
     N_("CPU use in the interval; one core is 100%, as in ttop")},
    {"cpu_all_pct", EM_COLUMN_PERCENT, N_("CPU, All Cores"),
     N_("CPU use in the interval; all cores together are 100%")},
    {"history", EM_COLUMN_TEXT, N_("History"),
     N_("CPU use in the latest intervals; the full height is one core")},
    {"run_ms", EM_COLUMN_DECIMAL, N_("Run (ms)"), N_("Milliseconds on a CPU in the interval; MSEC in hogs")},
    {"run_pct", EM_COLUMN_PERCENT, N_("Of All Runs"),
     N_("Its share of the time that all processes ran in the interval; PIDS in hogs")},
    {"interval_pct", EM_COLUMN_PERCENT, N_("Of Interval"),
     N_("Its time on a CPU as a share of the interval; SYS in hogs")},
    {"memory_kb", EM_COLUMN_KILOBYTES, N_("Memory"),
     N_("Resident memory of the process, in the chosen kinds of mappings")},
    {"mem_pct", EM_COLUMN_PERCENT, N_("Of Memory"), N_("That memory as a share of the node’s")},
    {"cpu_time_ns", EM_COLUMN_NANOSECONDS, N_("CPU Time"), N_("Time on a CPU since it started")},
    {"threads", EM_COLUMN_COUNT, N_("Threads"), N_("The number of threads")},
    {"priority", EM_COLUMN_ID, N_("Priority"),
     N_("The kernel’s priority: 20 is normal, lower runs first, and negative is real-time")},
    {"nice", EM_COLUMN_ID, N_("Nice"), N_("From -20, the most favoured, to 19")},
    {"cpu_id", EM_COLUMN_ID, N_("Last CPU"), N_("The CPU that it ran on last")},
    {"state", EM_COLUMN_WORD, N_("State"), N_("A process has the state of its main thread")},
    {"blocked_on", EM_COLUMN_TEXT, N_("Blocked On"),
     N_("The kernel function that it waits in; another user’s needs elevation")},
    {"terminal", EM_COLUMN_TEXT, N_("Terminal"), N_("The controlling terminal")},
    {"started", EM_COLUMN_TEXT, N_("Started"), N_("When it started, in this machine’s time zone")},
    {"command", EM_COLUMN_TEXT, N_("Command"), N_("The full command line")},
};

const EmTableSpec em_table_live = {"live", N_("Processes"), columns, EM_N_TOP_COLUMNS, EM_TOP_CPU};

static const char *name_state(char state) {
  static const char letters[] = "RSDZTtIPX";
  static const char *const words[] = {N_("Running"), N_("Sleeping"), N_("Uninterruptible"),
                                      N_("Zombie"),  N_("Stopped"),  N_("Traced"),
                                      N_("Idle"),    N_("Parked"),   N_("Exited")};
  const char *found = strchr(letters, state);
  return found ? words[found - letters] : N_("Unknown");
}

/* By the kernel's list of devices. */
static EmLabel name_terminal(dev_t device) {
  enum { CONSOLES = 4, FIRST_SERIAL = 64, AUXILIARY = 5, FIRST_PSEUDO = 136, LAST_PSEUDO = 143 };
  const guint kind = major(device), number = minor(device);
  if (kind >= FIRST_PSEUDO && kind <= LAST_PSEUDO)
    return em_label("pts/%u", (kind - FIRST_PSEUDO) * 256 + number);
  if (kind == CONSOLES)
    return number < FIRST_SERIAL ? em_label("tty%u", number) : em_label("ttyS%u", number - FIRST_SERIAL);
  return kind == AUXILIARY && number == 1 ? em_label("console") : em_label("%u:%u", kind, number);
}

double em_live_start_time(const EmLiveReading *reading, const EmLiveTask *task) {
  return ((double)reading->booted + (double)task->start * (double)reading->tick) / EM_SECOND;
}

static EmLabel format_start(double seconds) {
  EmLabel label = {""};
  struct tm parts;
  if (fabs(seconds) < G_MAXUINT32 && localtime_r(&(time_t){(time_t)seconds}, &parts))
    strftime(label.text, sizeof label.text, "%F %T", &parts);
  return label;
}

static EmLabel draw_history(const EmHistory *history) {
  static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  EmLabel label;
  char *end = label.text;
  for (int i = (int)history->count - BARS; i < (int)history->count; i++) {
    const double share = i < 0 || history->values[i] < 0.5 ? 0 : MIN(history->values[i], 100) / 100;
    end = g_stpcpy(end, bars[(int)ceil(share * 8)]);
  }
  return label;
}

double em_live_memory(const EmLiveReading *reading, const EmLiveTask *task, guint memory_kinds) {
  const EmLiveTask *process = em_live_task(reading, task->process);
  double sum = 0;
  for (int kind = 0; kind < EM_N_MAPPING_KINDS; kind++)
    sum += memory_kinds >> kind & 1 ? process->kinds[kind] : 0;
  return memory_kinds ? sum : process->resident;
}

/* To the digit that is shown, so that rows which look equal keep their order. */
static EmCell percent(double value) {
  return (EmCell){round(value * 10) / 10};
}

void em_live_fill_cells(EmTable *table, const EmLiveReading *reading, const EmLiveTask *task, guint32 wanted,
                        guint memory_kinds, EmCell cells[EM_N_TOP_COLUMNS]) {
  const EmLiveTask *process = em_live_task(reading, task->process);
  const double memory = em_live_memory(reading, task, memory_kinds);
  cells[EM_TOP_NAME].text = em_table_keep(table, task->name);
  cells[EM_TOP_PID].number = task->pid;
  cells[EM_TOP_TID].number = task->tid ? (double)task->tid : NAN;
  cells[EM_TOP_PARENT].number = process->parent;
  cells[EM_TOP_USER].text = em_table_keep(table, process->user);
  cells[EM_TOP_CPU] = cells[EM_TOP_INTERVAL_SHARE] = percent(task->cpu);
  cells[EM_TOP_CPU_OF_ALL] = percent(reading->cpus->len ? task->cpu / reading->cpus->len : NAN);
  cells[EM_TOP_HISTORY].text =
      wanted >> EM_TOP_HISTORY & 1 ? em_table_keep(table, draw_history(&task->history).text) : NULL;
  cells[EM_TOP_RUN].number = round(task->run / 1e4) / 100;
  cells[EM_TOP_RUN_SHARE] = percent(100 * task->run / MAX(reading->run, MAX(task->run, 1)));
  cells[EM_TOP_MEMORY].number = memory;
  cells[EM_TOP_MEMORY_SHARE] = percent(100 * memory / reading->memory);
  cells[EM_TOP_CPU_TIME].number = (double)task->cpu_time;
  cells[EM_TOP_THREADS].number = task->tid ? NAN : (double)task->thread_count;
  cells[EM_TOP_PRIORITY].number = task->priority;
  cells[EM_TOP_NICE].number = task->nice;
  cells[EM_TOP_LAST_CPU].number = task->last_cpu;
  cells[EM_TOP_STATE].text = name_state(task->state);
  cells[EM_TOP_BLOCKER].text = em_table_keep(table, task->blocker);
  cells[EM_TOP_TERMINAL].text = wanted >> EM_TOP_TERMINAL & 1 && process->terminal
                                    ? em_table_keep(table, name_terminal(process->terminal).text)
                                    : NULL;
  cells[EM_TOP_STARTED].text =
      wanted >> EM_TOP_STARTED & 1
          ? em_table_keep(table, format_start(em_live_start_time(reading, task)).text)
          : NULL;
  /* Thousands of threads may share a long one. */
  const guint32 last = table->links->len - 1;
  cells[EM_TOP_COMMAND].text = last != EM_NO_ROW && em_table_link(table, last)->upid == (guint32)task->pid
                                   ? em_table_cell(table, last, EM_TOP_COMMAND).text
                                   : em_table_keep(table, process->command);
}

EmLabel em_live_format_uptime(const EmLiveReading *reading) {
  const int hours = (int)(reading->uptime / (3600 * EM_SECOND));
  return hours < 24 ? em_format_duration((double)reading->uptime)
                    : em_label(_("%d d %d h"), hours / 24, hours % 24);
}

EmLabel em_live_format_load(const EmLiveReading *reading) {
  const double *loads = reading->load_averages;
  return isnan(loads[0]) ? em_label("–") : em_label("%.2f %.2f %.2f", loads[0], loads[1], loads[2]);
}
