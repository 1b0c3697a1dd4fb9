/* The commands for OpenHarmony's hiperf and hiprofiler_cmd. The latter reads its plugins' settings as
 * protobuf text, into which nothing that the user typed goes but numbers and a checked event name. */
#include "base/error.h"
#include "base/units.h"
#include "tasks/commands-private.h"

#define PAGE_BYTES 4096
/* The ranges that hiperf accepts. */
#define PAGES_MIN 2
#define PAGES_MAX 1024
#define DURATION_MIN (100 * EM_MILLISECOND)
/* The buffer between hiprofiler's plugins and its service. */
#define SESSION_BYTES (64 * EM_MEGABYTE)
#define FTRACE_BYTES (20 * EM_MEGABYTE)
#define USUAL_SECONDS 60

/* hiperf has perf's generic events under a prefix. Tracepoints keep their names. */
static void add_event(EmDraft *draft) {
  static const char *const hardware[] = {
      "cpu-cycles",          "instructions",  "cache-references", "cache-misses",
      "branch-instructions", "branch-misses", "bus-cycles",       NULL};
  static const char *const software[] = {"cpu-clock",        "task-clock",     "page-faults",
                                         "context-switches", "cpu-migrations", NULL};
  const char *event = draft->settings->event;
  if (!event || g_str_equal(event, "cycles"))
    event = "cpu-cycles";
  const char *prefix = g_strv_contains(hardware, event)   ? "hw-"
                       : g_strv_contains(software, event) ? "sw-"
                                                          : "";
  if (!*prefix && !g_regex_match_simple("^\\w+:\\w{3,}\\z", event, G_REGEX_RAW, 0)) {
    em_draft_warn(draft, _("It samples CPU cycles; “hiperf list” names the device’s other events."));
    prefix = "hw-";
    event = "cpu-cycles";
  }
  g_string_append_printf(draft->text, " -e %s%s", prefix, event);
}

static void add_sampling(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  g_string_append_printf(draft->text, " -f %u", settings->frequency);
  add_event(draft);
  g_string_append_printf(draft->text, " --call-stack %s --cpu-limit 100 --clockid monotonic%s",
                         em_call_graph_names[settings->call_graph],
                         settings->collect & EM_COLLECT_OFF_CPU ? " --offcpu" : "");
  const gint64 pages = CLAMP(settings->buffer_size / PAGE_BYTES, PAGES_MIN, PAGES_MAX);
  if (settings->buffer_size)
    g_string_append_printf(draft->text, " -m %u", 1u << (g_bit_storage(pages) - 1));
  if (settings->buffer_size / PAGE_BYTES > PAGES_MAX)
    em_draft_warn(draft, _("The buffer for stack samples is 4 MB, the most that hiperf takes."));
}

/* hiperf looks for its own options among all the words, and a folder is entered with "sh -c". */
static void add_launch(EmDraft *draft) {
  gboolean has_options = draft->settings->folder != NULL;
  for (char **word = draft->settings->command; *word; word++)
    has_options |= **word == '-';
  em_draft_add_launch(draft);
  if (has_options)
    em_draft_warn(draft, _("It may take the command’s options for its own; put the command in a script."));
}

void em_draft_hiperf(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  g_string_append(draft->text, " record -o");
  em_draft_add(draft, "%s", draft->output ? draft->output : EM_OPENHARMONY_FOLDER "/perf.data");
  add_sampling(draft);
  const gint64 duration = CLAMP(settings->duration, DURATION_MIN, EM_HIPERF_DURATION_MAX);
  if (settings->duration)
    g_string_append_printf(draft->text, " -d %s", em_format_exact((double)duration / EM_SECOND).text);
  if (settings->duration && duration != settings->duration)
    em_draft_warn(draft, _("It records for between 0.1 s and 10,000 s."));
  if (settings->max_size)
    g_string_append_printf(draft->text, " --data-limit %" G_GINT64_FORMAT "K",
                           MAX(settings->max_size / 1024, 1));
  if (settings->target == EM_TARGET_SYSTEM)
    g_string_append(draft->text, " -a");
  else if (settings->target == EM_TARGET_COMMAND)
    add_launch(draft);
  else
    em_draft_add_processes(draft);
}

/* Takes `lines`. */
static void add_plugin(EmDraft *draft, const char *name, char *lines) {
  g_string_append_printf(
      draft->text,
      "plugin_configs {\n  plugin_name: \"%s-plugin\"\n  sample_interval: %" G_GINT64_FORMAT
      "\n  config_data {\n",
      name, MIN(draft->settings->interval / EM_MILLISECOND, G_MAXINT32));
  g_auto(GStrv) each = g_strsplit(lines, "\n", -1);
  for (char **line = each; *line; line++)
    g_string_append_printf(draft->text, "    %s\n", *line);
  g_string_append(draft->text, "  }\n}\n");
  g_free(lines);
}

static void add_metric_plugins(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  const guint pids = settings->target == EM_TARGET_PIDS ? settings->pids->len : 0;
  const EmCollect collect = settings->collect;
  if (collect & (EM_COLLECT_CPU | EM_COLLECT_MEMORY | EM_COLLECT_IO))
    add_plugin(draft, "process",
               g_strconcat("report_process_tree: true", collect & EM_COLLECT_CPU ? "\nreport_cpu: true" : "",
                           collect & EM_COLLECT_IO ? "\nreport_diskio: true" : "",
                           collect & EM_COLLECT_MEMORY ? "\nreport_pss: true" : "", NULL));
  if (collect & EM_COLLECT_CPU)
    add_plugin(
        draft, "cpu",
        g_strconcat(pids == 1 ? em_label("pid: %d\n", g_array_index(settings->pids, gint32, 0)).text : "",
                    "report_process_info: true", NULL));
  if (collect & EM_COLLECT_MEMORY) {
    GString *lines = g_string_new("report_process_tree: true\nreport_process_mem_info: true");
    for (guint i = 0; i < pids; i++)
      g_string_append_printf(lines, "\npid: %d", g_array_index(settings->pids, gint32, i));
    add_plugin(draft, "memory", g_string_free(lines, FALSE));
  }
  if (collect & EM_COLLECT_IO)
    add_plugin(draft, "diskio", g_strdup("report_io_stats: IO_REPORT"));
}

static void add_ftrace_plugin(EmDraft *draft) {
  static const char *const events[] = {
      "sched/sched_switch",     "sched/sched_wakeup",       "sched/sched_waking",
      "sched/sched_wakeup_new", "sched/sched_process_exit", "task/task_newtask",
      "task/task_rename",       "power/cpu_frequency",      "power/cpu_idle"};
  GString *lines = g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(events); i++)
    g_string_append_printf(lines, "ftrace_events: \"%s\"\n", events[i]);
  g_string_append_printf(lines,
                         "buffer_size_kb: %" G_GINT64_FORMAT
                         "\nflush_interval_ms: 1000\nflush_threshold_kb: 4096\n"
                         "parse_ksyms: true\nclock: \"boot\"\ntrace_period_ms: 200",
                         (draft->settings->buffer_size ? draft->settings->buffer_size : FTRACE_BYTES) / 1024);
  add_plugin(draft, "ftrace", g_string_free(lines, FALSE));
}

static void add_hiperf_plugin(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  g_autoptr(GString) arguments = g_string_new(NULL);
  EmDraft inner = {settings, arguments, draft->caveats};
  add_sampling(&inner);
  if (settings->target == EM_TARGET_PIDS)
    em_draft_add_processes(&inner);
  else
    g_string_append(arguments, " -a");
  add_plugin(draft, "hiperf",
             g_strdup_printf("is_root: false\noutfile_name: \"" EM_OPENHARMONY_FOLDER
                             "/perf.data\"\nrecord_args: \"%s\"",
                             arguments->str + 1));
}

void em_draft_hiprofiler(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  g_string_append(draft->text, " -c - -o");
  em_draft_add(draft, "%s", draft->output ? draft->output : EM_OPENHARMONY_FOLDER "/hiprofiler_data.htrace");
  g_string_append_printf(draft->text,
                         " -t %" G_GINT64_FORMAT " -s -k <<CONFIG\n"
                         "request_id: 1\nsession_config {\n  buffers {\n    pages: %d\n  }\n}\n",
                         settings->duration ? (settings->duration + EM_SECOND - 1) / EM_SECOND
                                            : USUAL_SECONDS,
                         SESSION_BYTES / PAGE_BYTES);
  add_metric_plugins(draft);
  if (settings->collect & EM_COLLECT_SCHED)
    add_ftrace_plugin(draft);
  if (settings->collect & (EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU))
    add_hiperf_plugin(draft);
  g_string_append(draft->text, "CONFIG");
  if (settings->target == EM_TARGET_NAME || settings->target == EM_TARGET_COMMAND)
    em_draft_warn(draft, _("It records the whole system."));
  if (settings->target == EM_TARGET_COMMAND)
    em_draft_warn(draft, _("Start the application yourself."));
  if (!settings->duration)
    em_draft_warn(draft, _("It needs a duration, and records for 60 s."));
  if (settings->max_size)
    em_draft_warn(draft, _("It has no size limit."));
}
