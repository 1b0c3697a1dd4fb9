/* hiperf runs beside hiprofiler_cmd rather than as its plugin: that way it can be stopped, can launch a
 * command, and obeys a size limit. Both exit with 0 when they fail. */
#include "base/error.h"
#include "base/units.h"
#include "tasks/devices/system.h"

static void write_hiperf(EmDraft *draft, gint64 free_memory_kb) {
  g_string_append(draft->text, "exec hiperf");
  em_draft_hiperf(draft);
}

static void write_hiprofiler(EmDraft *draft, gint64 free_memory_kb) {
  g_string_append(draft->text, "exec hiprofiler_cmd");
  em_draft_hiprofiler(draft);
}

/* Neither tool can do without a duration. */
static void adjust(EmTaskSettings *settings) {
  if (!settings->duration || settings->duration > EM_HIPERF_DURATION_MAX)
    settings->duration = EM_HIPERF_DURATION_MAX;
}

static const EmObstacle without_root = {
    "hiperf_without_root",
    N_("Without root, hiperf may be kept to applications that are built for debugging. “hdc smode” gives "
       "root where the device allows it")};

static const EmDeviceLimit limits[] = {
    {EM_COLLECT_SWITCHES | EM_COLLECT_GPU | EM_COLLECT_SYSCALLS,
     EM_PART_UNAVAILABLE,
     {"no_device_tool", N_("Neither hiperf nor hiprofiler_cmd counts this for each process")}},
    {0}};

const EmDeviceSystem em_openharmony = {
    .name = "OpenHarmony",
    .tools = {{.name = "hiprofiler_cmd",
               .collects = EM_COLLECT_CPU | EM_COLLECT_MEMORY | EM_COLLECT_IO | EM_COLLECT_SCHED,
               .missing = {"no_hiprofiler_cmd", N_("hiprofiler_cmd is not on the device. Use a system image "
                                                   "that is built with hiprofiler")},
               .write = write_hiprofiler,
               .suffix = "htrace",
               .signal = "TERM",
               /* The service closes the file once the session's heartbeat has been gone for 5 s. */
               .after_stop = "sleep 6; hiprofiler_cmd -k"},
              {.name = "hiperf",
               .collects = EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU,
               .missing = {"no_hiperf",
                           N_("hiperf is not on the device. Use a system image that is built with it")},
               .without_root = &without_root,
               .launches = TRUE,
               .write = write_hiperf,
               .suffix = "data",
               .signal = "INT",
               .early_end = "exited",
               .when_full = "than limit"}},
    .limits = limits,
    .folder = EM_OPENHARMONY_FOLDER,
    .survey = "echo \"machine=$(uname -m)\"; echo \"kernel=$(uname -sr)\"; cat /proc/meminfo /proc/cpuinfo",
    .architecture = "^machine=(.+)",
    .kernel = "^kernel=(.+)",
    .memory = "^MemTotal: *(\\d+ k)",
    .free_memory = "^MemFree: *(\\d+ k)",
    .cpu = "^processor\\s*:",
    .list_processes = "ps -Aw -o PID,CMDLINE",
    .adjust = adjust,
};
