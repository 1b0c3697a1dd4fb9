#include "agent/metrics/system.h"

#include "agent/protocol-metrics.h"
#include "agent/stream.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A throttled process may not get a tick in every interval. */
#define QUIET_SWEEPS 3

/* Where the hierarchy with the CPU controller is mounted, and which of its groups is there. */
static struct {
  bool is_searched, is_v1;
  char root[256], folder[256];
} mount;

static bool has_cpu_controller(const char *list, size_t length) {
  char padded[256];
  snprintf(padded, sizeof padded, ",%.*s,", (int)length, list);
  return strstr(padded, ",cpu,") != NULL;
}

static const char *next_line(const char *line) {
  line = strchr(line, '\n');
  return line && line[1] ? line + 1 : NULL;
}

/* A controller that version 1 has is not in version 2. */
static void find_mount(void) {
  FILE *list = fopen("/proc/self/mountinfo", "re");
  for (char line[1024]; list && !mount.is_v1 && fgets(line, sizeof line, list);) {
    const char *rest = strstr(line, " - ");
    char type[16], options[200];
    if (!rest || sscanf(rest, " - %15s %*s %199s", type, options) != 2)
      continue;
    mount.is_v1 = strcmp(type, "cgroup") == 0 && has_cpu_controller(options, strlen(options));
    if (mount.is_v1 || (strcmp(type, "cgroup2") == 0 && !*mount.folder))
      sscanf(line, "%*s %*s %*s %255s %255s", mount.root, mount.folder);
  }
  if (list)
    fclose(list);
  mount.is_searched = true;
}

static bool find_folder(pid_t pid, char folder[PATH_MAX]) {
  const size_t skipped = strcmp(mount.root, "/") == 0 ? 0 : strlen(mount.root);
  for (const char *line = em_procfs_read(pid, 0, "cgroup", NULL); line; line = next_line(line)) {
    const char *controllers = strchr(line, ':'), *path = controllers ? strchr(++controllers, ':') : NULL;
    if (!path || !(mount.is_v1 ? has_cpu_controller(controllers, path - controllers) : path == controllers))
      continue;
    if (strncmp(++path, mount.root, skipped) != 0 || strncmp(path, "/..", 3) == 0)
      return false;
    size_t length = strcspn(path += skipped, "\n");
    length -= length > 0 && path[length - 1] == '/';
    return snprintf(folder, PATH_MAX, "%s%.*s", mount.folder, (int)length, path) < PATH_MAX;
  }
  return false;
}

static const char *read_in(const char *folder, const char *name) {
  char path[PATH_MAX + 32];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return em_procfs_read(0, 0, path, NULL);
}

/* A group without a quota has "max" or -1 there. */
static void send_quota(pid_t pid, const char *folder) {
  const char *text = read_in(folder, mount.is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
  if (!text || *text < '1' || *text > '9')
    return;
  const uint64_t quota = em_procfs_take_number(&text);
  if (mount.is_v1 && !(text = read_in(folder, "cpu.cfs_period_us")))
    return;
  const uint64_t period = em_procfs_take_number(&text);
  uint64_t periods, throttled;
  text = read_in(folder, "cpu.stat");
  if (!em_procfs_find_number(text, "nr_periods", &periods) ||
      !em_procfs_find_number(text, "nr_throttled", &throttled))
    return;
  em_frame_begin(EM_AGENT_QUOTA);
  const uint64_t numbers[] = {pid, mount.is_v1 ? 1 : 2, quota, period, periods, throttled};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    em_frame_number(numbers[i]);
  em_frame_text(folder);
  em_frame_end();
}

static void send_quotas(EmAgentProcess *process) {
  const uint64_t ticks = process->fields[EM_FIELD_USER] + process->fields[EM_FIELD_SYSTEM];
  process->quiet_sweeps = ticks == process->last_ticks ? process->quiet_sweeps + 1 : 0;
  process->last_ticks = ticks;
  char folder[PATH_MAX];
  if (process->is_reaper || process->quiet_sweeps > QUIET_SWEEPS || !find_folder(process->pid, folder))
    return;
  for (char *end = strchr(folder, '\0'); end && end >= folder + strlen(mount.folder);
       end = strrchr(folder, '/')) {
    *end = '\0';
    send_quota(process->pid, folder);
  }
}

static void read_labelled(const char *text, const char *label, uint64_t *field) {
  *field = em_procfs_find_number(text, label, field) ? *field + 1 : 0;
}

static void read_system(uint64_t fields[EM_N_SYSTEM_FIELDS]) {
  static const char *const pressures[] = {"pressure/cpu", "pressure/memory", "pressure/io"};
  static int kept[] = {EM_CLOSED, EM_CLOSED, EM_CLOSED, EM_CLOSED, EM_CLOSED};
  for (int i = 0; i < 3; i++)
    read_labelled(em_procfs_read(0, 0, pressures[i], &kept[i]), "total=", &fields[EM_SYSTEM_CPU_STALL + i]);
  const char *text = em_procfs_read(0, 0, "stat", &kept[3]);
  for (int field = EM_SYSTEM_USER; text && field <= EM_SYSTEM_STEAL; field++)
    fields[field] = em_procfs_take_number(&text) + 1;
  text = em_procfs_read(0, 0, "vmstat", &kept[4]);
  read_labelled(text, "\npswpin ", &fields[EM_SYSTEM_SWAPPED_IN]);
  read_labelled(text, "\npswpout ", &fields[EM_SYSTEM_SWAPPED_OUT]);
  read_labelled(text, "\npgpgin ", &fields[EM_SYSTEM_READ]);
  read_labelled(text, "\npgpgout ", &fields[EM_SYSTEM_WRITTEN]);
}

void em_system_send(const EmTargets *targets) {
  uint64_t fields[EM_N_SYSTEM_FIELDS] = {0};
  read_system(fields);
  if (!mount.is_searched)
    find_mount();
  for (size_t i = 0; *mount.folder && i < targets->count; i++)
    send_quotas(targets->processes[i]);
  em_frame_begin(EM_AGENT_SYSTEM);
  for (int field = 0; field < EM_N_SYSTEM_FIELDS; field++)
    em_frame_number(fields[field]);
  em_frame_end();
}
