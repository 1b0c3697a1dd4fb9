/* The commands for Emberline and perf. Whatever the user typed reaches the text only through em_draft_add().
 */
#include "tasks/commands.h"

#include "base/error.h"
#include "base/units.h"
#include "tasks/commands-private.h"

#define STACKS (EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU)
#define SWITCHES (EM_COLLECT_OFF_CPU | EM_COLLECT_SCHED)
/* What perf takes after an event and a colon. */
#define MODIFIERS "ukhIGHpPSDWeb"

void em_draft_add(EmDraft *draft, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *word = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *quoted = em_quote_word(word);
  g_string_append_printf(draft->text, " %s", quoted);
}

void em_draft_warn(EmDraft *draft, const char *sentence) {
  g_string_append_printf(draft->caveats, "%s%s", draft->caveats->len ? " " : "", sentence);
}

void em_draft_add_processes(EmDraft *draft) {
  g_string_append(draft->text, " -p");
  if (draft->settings->target == EM_TARGET_PIDS) {
    g_autofree char *pids = em_task_settings_pids(draft->settings);
    em_draft_add(draft, "%s", pids);
    return;
  }
  g_string_append(draft->text, " \"$(pidof --");
  em_draft_add(draft, "%s", draft->settings->process_name);
  g_string_append(draft->text, " | sed 's/ /,/g')\"");
  em_draft_warn(draft, _("Processes of that name that start later are not followed."));
}

static void add_words(EmDraft *draft, const char *prefix, char **words) {
  for (char **word = words; word && *word; word++)
    em_draft_add(draft, "%s%s", prefix, *word);
}

void em_draft_add_launch(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  const gboolean has_variables = settings->environment && *settings->environment;
  if (has_variables)
    g_string_append(draft->text, " env --");
  add_words(draft, "", settings->environment);
  /* env would take a program with "=" in its name for one more variable. */
  if (settings->folder || (has_variables && strchr(settings->command[0], '='))) {
    g_string_append(draft->text, " sh -c 'cd -- \"$0\" && exec \"$@\"'");
    em_draft_add(draft, "%s", settings->folder ? settings->folder : ".");
  }
  add_words(draft, "", settings->command);
}

static EmLabel format_time(gint64 nanoseconds) {
  if (nanoseconds % EM_SECOND == 0)
    return em_label("%" G_GINT64_FORMAT, nanoseconds / EM_SECOND);
  return nanoseconds % EM_MILLISECOND == 0 ? em_label("%" G_GINT64_FORMAT "ms", nanoseconds / EM_MILLISECOND)
                                           : em_label("%" G_GINT64_FORMAT "ns", nanoseconds);
}

static void add_option(EmDraft *draft, const char *option, const char *value) {
  if (value)
    em_draft_add(draft, "--%s=%s", option, value);
}

static void add_size(EmDraft *draft, const char *option, gint64 bytes) {
  add_option(draft, option, bytes ? em_format_exact((double)bytes / EM_MEGABYTE).text : NULL);
}

static void add_emberline_target(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  g_autofree char *pids = em_task_settings_pids(settings);
  if (settings->target == EM_TARGET_PIDS && settings->pid_nodes) {
    for (guint i = 0; i < settings->pids->len; i++)
      em_draft_add(draft, "--pid=%s:%d", settings->pid_nodes[i], g_array_index(settings->pids, gint32, i));
  } else if (settings->target == EM_TARGET_PIDS) {
    add_option(draft, "pid", pids);
  } else if (settings->target == EM_TARGET_NAME) {
    add_option(draft, "process", settings->process_name);
  } else if (settings->target == EM_TARGET_COMMAND) {
    add_option(draft, "folder", settings->folder);
    add_words(draft, "--env=", settings->environment);
    g_string_append(draft->text, " --");
    add_words(draft, "", settings->command);
  }
}

/* Leaves out what has its default, but for the duration and the parts. */
static void draft_emberline(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  g_autoptr(EmTaskSettings) usual = em_task_settings_new();
  g_autofree char *collect = em_collect_to_text(settings->collect);
  if (settings->snapshot) {
    g_autofree char *id = em_task_settings_pids(settings);
    g_string_append(draft->text, " task-info");
    add_option(draft, settings->snapshot == EM_SNAPSHOT_OF_THREAD ? "pid" : "tgid", id);
    add_words(draft, "--node=", settings->nodes);
    return;
  }
  g_string_append(draft->text, " record");
  add_option(draft, "name", settings->name && *settings->name ? settings->name : NULL);
  add_words(draft, "--node=", settings->nodes);
  add_option(draft, "duration", format_time(settings->duration).text);
  if (settings->interval != usual->interval)
    add_option(draft, "interval", format_time(settings->interval).text);
  add_size(draft, "max-size", settings->max_size);
  add_size(draft, "buffer-size", settings->buffer_size);
  add_option(draft, "collect", collect);
  if (settings->frequency != usual->frequency)
    em_draft_add(draft, "--frequency=%u", settings->frequency);
  add_option(draft, "event", settings->event);
  if (settings->call_graph != usual->call_graph)
    add_option(draft, "call-graph", em_call_graph_names[settings->call_graph]);
  if (settings->syscall_method != usual->syscall_method)
    add_option(draft, "syscall-method", em_syscall_method_names[settings->syscall_method]);
  add_emberline_target(draft);
}

/* Beside tracepoints, -F would thin those out too, so the event gets the frequency as a term of its own. */
static void add_sampled_event(EmDraft *draft, gboolean has_tracepoints) {
  const guint frequency = draft->settings->frequency;
  const char *event = draft->settings->event ? draft->settings->event : "cycles";
  const char *slash = strchr(event, '/'), *colon = strchr(event, ':');
  const gboolean is_tracepoint = !slash && colon && colon[1 + strspn(colon + 1, MODIFIERS)];
  if (!has_tracepoints && !is_tracepoint)
    g_string_append_printf(draft->text, " -F %u", frequency);
  g_string_append(draft->text, " -e");
  if (!has_tracepoints || is_tracepoint)
    em_draft_add(draft, "%s", event);
  else if (slash)
    em_draft_add(draft, "%.*s/freq=%u,%s", (int)(slash - event), event, frequency, slash + 1);
  else
    em_draft_add(draft, "%.*s/freq=%u/%s", (int)strcspn(event, ":"), event, frequency,
                 colon ? colon + 1 : "");
}

static void add_perf_events(EmDraft *draft) {
  static const char *const others[] = {"sched:sched_waking", "sched:sched_wakeup_new", "power:cpu_frequency"};
  const EmCollect collect = draft->settings->collect;
  const char *without_stack = collect & STACKS ? "/call-graph=no/" : "";
  if (collect & EM_COLLECT_SAMPLES)
    add_sampled_event(draft, (collect & SWITCHES) != 0);
  if (collect & STACKS)
    g_string_append_printf(draft->text, " --call-graph %s", em_call_graph_names[draft->settings->call_graph]);
  if (collect & SWITCHES)
    g_string_append_printf(draft->text, " -e sched:sched_switch%s",
                           collect & EM_COLLECT_OFF_CPU ? "" : without_stack);
  for (guint i = 0; collect & EM_COLLECT_SCHED && i < G_N_ELEMENTS(others); i++)
    g_string_append_printf(draft->text, " -e %s%s", others[i], without_stack);
}

static void draft_perf(EmDraft *draft) {
  const EmTaskSettings *settings = draft->settings;
  /* A switch onto a CPU is an event of whichever thread leaves it. */
  const gboolean needs_all = (settings->collect & SWITCHES) != 0;
  g_string_append(draft->text, " record -o perf.data");
  add_perf_events(draft);
  if (settings->buffer_size)
    g_string_append_printf(draft->text, " -m %" G_GINT64_FORMAT "K", settings->buffer_size / 1024);
  if (settings->max_size)
    em_draft_add(draft, "--max-size=%" G_GINT64_FORMAT "B", settings->max_size);
  if (needs_all || settings->target == EM_TARGET_SYSTEM)
    g_string_append(draft->text, " -a");
  else if (settings->target != EM_TARGET_COMMAND)
    em_draft_add_processes(draft);
  if (needs_all && settings->target != EM_TARGET_SYSTEM)
    em_draft_warn(draft, _("It records the whole system."));

  const gboolean launches = settings->target == EM_TARGET_COMMAND;
  if (launches || settings->duration)
    g_string_append(draft->text, " --");
  if (settings->duration)
    g_string_append_printf(draft->text, " %s %s", launches ? "timeout --foreground" : "sleep",
                           em_format_exact((double)settings->duration / EM_SECOND).text);
  if (launches)
    em_draft_add_launch(draft);
}

static const struct {
  const char *name;
  EmCollect collects;
  void (*write)(EmDraft *draft);
} tools[EM_N_TOOLS] = {
    [EM_TOOL_EMBERLINE] = {"emberline", EM_COLLECT_ALL, draft_emberline},
    [EM_TOOL_PERF] = {"perf", STACKS | EM_COLLECT_SCHED, draft_perf},
    [EM_TOOL_HIPERF] = {"hiperf", STACKS, em_draft_hiperf},
    [EM_TOOL_HIPROFILER] = {"hiprofiler_cmd",
                            EM_COLLECT_CPU | EM_COLLECT_MEMORY | EM_COLLECT_IO | STACKS | EM_COLLECT_SCHED,
                            em_draft_hiprofiler},
};

const char *em_tool_name(EmTool tool) {
  return tools[tool].name;
}

char *em_task_command(const EmTaskSettings *settings, EmTool tool, char **caveat) {
  const char *const *nodes = em_task_settings_nodes(settings);
  const gboolean is_for_first =
      tool != EM_TOOL_EMBERLINE && settings->target == EM_TARGET_PIDS && settings->pid_nodes;
  g_autoptr(EmTaskSettings) first = is_for_first ? em_task_settings_for_node(settings, nodes[0]) : NULL;
  EmDraft draft = {first ? first : settings, g_string_new(tools[tool].name), g_string_new(NULL)};
  const gboolean is_possible = (settings->collect & tools[tool].collects) != 0;
  g_autofree char *missing = em_collect_titles(settings->collect & ~tools[tool].collects);
  if (*missing)
    g_string_printf(draft.caveats, _("%s does not collect: %s."), tools[tool].name, missing);
  if (is_possible) {
    tools[tool].write(&draft);
  } else {
    g_autofree char *offered = em_collect_titles(tools[tool].collects),
                    *advice = g_strdup_printf(_("For a command, collect any of: %s."), offered);
    em_draft_warn(&draft, advice);
  }
  if (is_possible && is_for_first && nodes[1])
    em_draft_warn(&draft, _("The processes are those of the first node."));
  char *caveats = g_string_free(draft.caveats, !caveat || draft.caveats->len == 0);
  if (caveat)
    *caveat = caveats;
  return g_string_free(draft.text, !is_possible);
}
