/* Options are read as bytes, whatever the locale. Each overrides the template, wherever it stands. */
#include "tasks/options.h"

#include "base/error.h"
#include "base/span.h"
#include "base/units.h"
#include "config.h"
#include "tasks/templates.h"

enum {
  NAME,
  TEMPLATE,
  DURATION,
  INTERVAL,
  MAX_SIZE,
  BUFFER_SIZE,
  COLLECT,
  FREQUENCY,
  EVENT,
  CALL_GRAPH,
  SYSCALL_METHOD,
  PROCESS,
  FOLDER,
  N_TEXTS
};

typedef struct {
  char *texts[N_TEXTS];
  char **nodes, **pids, **environment;
} Options;

static void clear_options(Options *options) {
  for (int i = 0; i < N_TEXTS; i++)
    g_free(options->texts[i]);
  g_strfreev(options->nodes);
  g_strfreev(options->pids);
  g_strfreev(options->environment);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

static gboolean read_time(const char *option, const char *text, gint64 *nanoseconds, GError **error) {
  return !text || em_parse_duration(text, nanoseconds) ||
         em_fail(error, EM_ERROR_USAGE, _("%s takes a time such as 5, 0.5s or 2m, not “%s”."), option, text);
}

static gboolean read_size(const char *option, const char *text, gint64 *bytes, GError **error) {
  double megabytes = 0;
  if (!text)
    return TRUE;
  if (!(em_span_to_double(em_span(text), &megabytes) && megabytes * EM_MEGABYTE >= 1 &&
        megabytes < G_MAXINT32))
    return em_fail(error, EM_ERROR_USAGE, _("%s takes a number of megabytes above 0, not “%s”."), option,
                   text);
  *bytes = (gint64)(megabytes * EM_MEGABYTE);
  return TRUE;
}

static gboolean read_frequency(const char *text, guint32 *frequency, GError **error) {
  guint64 value = *frequency;
  if (text && !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &value, NULL))
    return em_fail(error, EM_ERROR_USAGE, _("--frequency takes a number of samples a second, not “%s”."),
                   text);
  *frequency = value;
  return TRUE;
}

static gboolean read_choice(const char *option, const char *text, const char *const *names, guint *choice,
                            GError **error) {
  for (guint i = 0; text && names[i]; i++) {
    if (g_str_equal(names[i], text)) {
      *choice = i;
      return TRUE;
    }
  }
  g_autofree char *all = g_strjoinv(", ", (char **)names);
  return !text || em_fail(error, EM_ERROR_USAGE, _("%s takes one of %s, not “%s”."), option, all, text);
}

/* Each list may start with a node and a colon. Without --node, those are the task's nodes. */
static gboolean read_pids(char **lists, EmTaskSettings *settings, GError **error) {
  g_autoptr(GPtrArray) owners = g_ptr_array_new_null_terminated(0, g_free, TRUE);
  g_autoptr(GPtrArray) nodes = g_ptr_array_new_null_terminated(0, g_free, TRUE);
  for (char **list = lists; list && *list; list++) {
    const char *colon = strrchr(*list, ':');
    g_autofree char *node = colon ? g_strndup(*list, colon - *list) : NULL;
    g_auto(GStrv) words = g_strsplit(colon ? colon + 1 : *list, ",", -1);
    for (char **word = words; *word; word++) {
      gint64 pid;
      if (!g_ascii_string_to_signed(g_strstrip(*word), 10, 1, G_MAXINT32, &pid, NULL))
        return em_fail(error, EM_ERROR_USAGE,
                       _("--pid takes process ids with commas between them, not “%s”."), *list);
      g_array_append_vals(settings->pids, &(gint32){pid}, 1);
      if (node)
        g_ptr_array_add(owners, g_strdup(node));
    }
    if (node && !g_ptr_array_find_with_equal_func(nodes, node, g_str_equal, NULL))
      g_ptr_array_add(nodes, g_steal_pointer(&node));
  }
  if (owners->len)
    settings->pid_nodes = g_strdupv((char **)owners->pdata);
  if (nodes->len && !settings->nodes)
    settings->nodes = g_strdupv((char **)nodes->pdata);
  return TRUE;
}

static void override_text(char **field, const char *text) {
  if (!text)
    return;
  g_free(*field);
  *field = g_strdup(text);
}

static void override_list(char ***field, char **list) {
  if (!list || !*list)
    return;
  g_strfreev(*field);
  *field = g_strdupv(list);
}

static gboolean read_target(const Options *options, char **command, EmTaskSettings *settings,
                            GError **error) {
  const char *process = options->texts[PROCESS];
  if ((options->pids != NULL) + (process != NULL) + (*command != NULL) > 1)
    return em_fail(error, EM_ERROR_USAGE, _("Give only one of --pid, --process and a command."));
  if (*command && settings->target != EM_TARGET_COMMAND)
    settings->duration = 0;
  if (options->pids)
    settings->target = EM_TARGET_PIDS;
  else if (process || *command)
    settings->target = process ? EM_TARGET_NAME : EM_TARGET_COMMAND;
  if (settings->target != EM_TARGET_COMMAND && (options->texts[FOLDER] || options->environment))
    return em_fail(error, EM_ERROR_USAGE, _("--folder and --env are for a command."));
  override_list(&settings->nodes, options->nodes);
  override_text(&settings->process_name, process);
  override_list(&settings->command, command);
  override_text(&settings->folder, options->texts[FOLDER]);
  override_list(&settings->environment, options->environment);
  return read_pids(options->pids, settings, error);
}

static gboolean read_settings(const Options *options, char **command, EmTaskSettings *settings,
                              GError **error) {
  char *const *texts = options->texts;
  override_text(&settings->name, texts[NAME]);
  override_text(&settings->event, texts[EVENT]);
  return read_target(options, command, settings, error) &&
         read_time("--duration", texts[DURATION], &settings->duration, error) &&
         read_time("--interval", texts[INTERVAL], &settings->interval, error) &&
         read_size("--max-size", texts[MAX_SIZE], &settings->max_size, error) &&
         read_size("--buffer-size", texts[BUFFER_SIZE], &settings->buffer_size, error) &&
         read_frequency(texts[FREQUENCY], &settings->frequency, error) &&
         read_choice("--call-graph", texts[CALL_GRAPH], em_call_graph_names, &settings->call_graph, error) &&
         read_choice("--syscall-method", texts[SYSCALL_METHOD], em_syscall_method_names,
                     &settings->syscall_method, error) &&
         (!texts[COLLECT] || em_collect_parse(texts[COLLECT], &settings->collect, error));
}

static void add_entries(GOptionContext *context, Options *options) {
  char **texts = options->texts;
  const GOptionArg text = G_OPTION_ARG_FILENAME, list = G_OPTION_ARG_FILENAME_ARRAY;
  const GOptionEntry entries[] = {
      {"name", 0, 0, text, &texts[NAME], N_("The task’s name in the library"), N_("NAME")},
      {"template", 0, 0, text, &texts[TEMPLATE], N_("Start from this template’s settings"), N_("NAME")},
      {"node", 0, 0, list, &options->nodes, N_("Record on this node; may be repeated (default: local)"),
       N_("NAME")},
      {"duration", 0, 0, text, &texts[DURATION],
       N_("Seconds to record, or 0 for no limit (default: 60, or until a command exits)"), N_("S")},
      {"interval", 0, 0, text, &texts[INTERVAL], N_("Seconds between readings, at least 0.1 (default: 1)"),
       N_("S")},
      {"max-size", 0, 0, text, &texts[MAX_SIZE], N_("Stop when the recording is this large"), N_("MB")},
      {"buffer-size", 0, 0, text, &texts[BUFFER_SIZE], N_("The kernel’s buffer for events, on each CPU"),
       N_("MB")},
      {"collect", 0, 0, text, &texts[COLLECT],
       N_("Any of cpu,memory,io,switches,gpu,syscalls,samples,off-cpu,sched (default: the first four)"),
       N_("LIST")},
      {"frequency", 0, 0, text, &texts[FREQUENCY], N_("Stack samples a second (default: 999)"), "HZ"},
      {"event", 0, 0, text, &texts[EVENT], N_("The event to sample (default: cycles, or else cpu-clock)"),
       N_("NAME")},
      {"call-graph", 0, 0, text, &texts[CALL_GRAPH], N_("How stacks are walked (default: fp)"), "fp|dwarf"},
      {"syscall-method", 0, 0, text, &texts[SYSCALL_METHOD],
       N_("How system calls are counted (default: auto)"), "auto|tracepoints|ptrace"},
      {"pid", 0, 0, list, &options->pids,
       N_("Record these processes, not the whole system; NODE:LIST for one node’s"), N_("LIST")},
      {"process", 0, 0, text, &texts[PROCESS],
       N_("Record the processes of this name, also those that start later"), N_("NAME")},
      {"folder", 0, 0, text, &texts[FOLDER], N_("Run the command in this folder of the node"), N_("PATH")},
      {"env", 0, 0, list, &options->environment, N_("Set a variable for the command; may be repeated"),
       N_("NAME=VALUE")},
      {NULL}};
  g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
}

EmTaskSettings *em_task_options_parse(GOptionContext *context, char ***argv, GError **error) {
  g_auto(Options) options = {0};
  add_entries(context, &options);
  /* Options end at the command's first word, and a "--" among its arguments is its own. */
  g_autoptr(GError) cause = NULL;
  g_option_context_set_strict_posix(context, TRUE);
  if (!g_option_context_parse_strv(context, argv, &cause)) {
    em_fail(error, EM_ERROR_USAGE, "%s", cause->message);
    return NULL;
  }
  char **command = *argv + 1;
  if (*command && g_str_equal(*command, "--"))
    command++;
  const char *name = options.texts[TEMPLATE];
  g_autoptr(EmTemplate) template = name ? em_templates_find(name, error) : NULL;
  if (name && !template)
    return NULL;
  g_autoptr(EmTaskSettings) settings =
      template ? em_task_settings_copy(template->settings) : em_task_settings_new();
  return read_settings(&options, command, settings, error) ? g_steal_pointer(&settings) : NULL;
}
