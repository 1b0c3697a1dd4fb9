#include "base/error.h"
#include "base/units.h"
#include "store/rows.h"
#include "tasks/devices/system.h"

/* The most that tracelogger writes of one buffer, and that is also the size of the kernel's. */
#define BUFFER_BYTES (16 << 10)
/* Its file is usually in memory, and grows by megabytes a second. */
#define SHARE_OF_FREE_MEMORY 4

/* Each reading is a run of its own, so none is left in a buffer, and a stop lets the present one finish. The
 * command is printed too, since the table does not say how long it took. */
static void write_hogs(EmDraft *draft, gint64 free_memory_kb) {
  const EmTaskSettings *settings = draft->settings;
  const gint64 readings = (settings->duration + settings->interval - 1) / settings->interval;
  const EmLabel command =
      em_label("hogs -n -i 1 -s %" G_GINT64_FORMAT " $pids", settings->interval / EM_SECOND);
  g_string_append_printf(draft->text, "trap 'left=1' TERM; left=%d\nwhile pids=; do\n",
                         (int)MIN(readings, G_MAXINT32));
  for (guint i = 0; settings->target == EM_TARGET_PIDS && i < settings->pids->len; i++)
    g_string_append_printf(draft->text, "pid=%d; [ -d /proc/$pid ] && pids=\"$pids $pid\"\n",
                           g_array_index(settings->pids, gint32, i));
  if (settings->target == EM_TARGET_PIDS)
    g_string_append(draft->text, "[ -n \"$pids\" ] || break\n");
  g_string_append_printf(draft->text,
                         "echo '#' %s; %s || exit\n[ $left != 1 ] || break; left=$((left - 1))\ndone",
                         command.text, command.text);
}

static void write_tracelogger(EmDraft *draft, gint64 free_memory_kb) {
  const EmTaskSettings *settings = draft->settings;
  const gint64 limit = settings->max_size             ? settings->max_size
                       : free_memory_kb == EM_UNKNOWN ? 0
                                                      : free_memory_kb * 1024 / SHARE_OF_FREE_MEMORY;
  g_string_append_printf(draft->text, "exec tracelogger -w -n %d",
                         limit ? (int)CLAMP(limit / BUFFER_BYTES, 1, G_MAXINT32) : 0);
  if (settings->duration)
    g_string_append_printf(draft->text, " -s %d", (int)MIN(settings->duration / EM_SECOND, G_MAXINT32));
  if (settings->buffer_size)
    g_string_append_printf(draft->text, " -k %d", (int)(settings->buffer_size / BUFFER_BYTES));
  g_string_append(draft->text, " -f");
  em_draft_add(draft, "%s", draft->output);
  if (settings->target != EM_TARGET_SYSTEM)
    em_draft_warn(draft, _("It records the whole system."));
}

static gint64 round_up(gint64 time) {
  return (time + EM_SECOND - 1) / EM_SECOND * EM_SECOND;
}

static void adjust(EmTaskSettings *settings) {
  settings->duration = round_up(settings->duration);
  settings->interval = round_up(settings->interval);
}

static const EmObstacle without_root = {"tracelogger_without_root",
                                        N_("tracelogger needs root. Log in to the node as root")};

static const EmDeviceLimit limits[] = {
    {EM_COLLECT_CPU | EM_COLLECT_MEMORY,
     EM_PART_LIMITED,
     {"hogs_totals", N_("hogs gives only the CPU time and private memory of whole processes, at most once a "
                        "second")}},
    {EM_COLLECT_IO | EM_COLLECT_SWITCHES | EM_COLLECT_GPU,
     EM_PART_UNAVAILABLE,
     {"no_device_tool", N_("QNX’s own tools do not count this for each process")}},
    {EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU,
     EM_PART_UNAVAILABLE,
     {"no_device_stacks", N_("QNX’s own tools do not record call stacks")}},
    {0}};

const EmDeviceSystem em_qnx = {
    .name = "QNX",
    .tools = {{.name = "tracelogger",
               .collects = EM_COLLECT_SCHED | EM_COLLECT_SYSCALLS,
               .missing = {"no_tracelogger",
                           N_("tracelogger is not on the device. Copy it there from the QNX SDP")},
               .without_root = &without_root,
               .needs_root = TRUE,
               .write = write_tracelogger,
               .suffix = "kev",
               .signal = "TERM",
               .early_end = "size"},
              {.name = "hogs",
               .collects = EM_COLLECT_CPU | EM_COLLECT_MEMORY,
               .missing = {"no_hogs", N_("hogs is not on the device. Copy it there from the QNX SDP")},
               .write = write_hogs,
               .signal = "TERM",
               .early_end = "exited"}},
    .limits = limits,
    .folder = "${TMPDIR:-/dev/shmem}",
    .survey = "pidin info",
    .architecture = "^CPU: *(\\S+)",
    .kernel = "Release: *(\\S+)",
    .memory = "FreeMem: *\\w+/(\\d+\\w)",
    .free_memory = "FreeMem: *(\\d+\\w)",
    .cpu = "^Processor\\d+:",
    .list_processes = "pidin arguments",
    .adjust = adjust,
};
