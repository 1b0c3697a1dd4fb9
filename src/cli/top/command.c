/* `emberline top`: what a node is doing right now. */
#include "base/output.h"
#include "cli/cli.h"
#include "cli/top/screen.h"

#include <unistd.h>

#define DEFAULT_COLUMNS                                                                                      \
  "pid,tid,user,state,cpu_pct,memory_kb,cpu_time_ns,name,history,priority,blocked_on,command"
#define BATCH_WIDTH 120

typedef struct {
  char *node, *interval, *sort, *columns, *memory, *scale, *process, *show, *least_cpu, *least_memory, *pid,
      *count, *top;
  gboolean is_batch, is_json;
} Options;

typedef struct {
  const Options *options;
  EmTopSettings settings;
  EmLiveSession *session;
  EmTopScreen *screen;
  gboolean is_interactive, has_ended;
  guint shown;
  guint64 start;  /* Of the one process. */
  char *farewell; /* Why it ended by itself. */
  GError *error;
} Top;

static void clear_options(Options *options) {
  char *const texts[] = {options->node,      options->interval,     options->sort,    options->columns,
                         options->memory,    options->scale,        options->process, options->show,
                         options->least_cpu, options->least_memory, options->pid,     options->count,
                         options->top};
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

/* The index of `word` among `words`, which end with NULL. NULL stands for the first. */
static gboolean choose(const char *option, const char *word, const char *const *words, guint *index,
                       GError **error) {
  for (*index = 0; words[*index]; ++*index)
    if (!word || g_str_equal(word, words[*index]))
      return TRUE;
  g_autofree char *all = g_strjoinv(", ", (char **)words);
  return em_fail(error, EM_ERROR_USAGE, _("%s does not know “%s”. Choose from: %s."), option, word, all);
}

static gboolean choose_column(const char *option, const char *key, guint *column, GError **error) {
  const char *keys[EM_N_TOP_COLUMNS + 1] = {NULL};
  for (guint i = 0; i < EM_N_TOP_COLUMNS; i++)
    keys[i] = em_table_live.columns[i].key;
  return choose(option,
                g_str_equal(key, "cpu")      ? "cpu_pct"
                : g_str_equal(key, "memory") ? "memory_kb"
                                             : key,
                keys, column, error);
}

static gboolean read_columns(const Options *options, EmTopSettings *settings, GError **error) {
  EmLiveView *view = &settings->view;
  guint count = 0, column = 0;
  const gboolean wants_all = options->columns ? g_str_equal(options->columns, "all") : options->is_json;
  g_auto(GStrv) keys = g_strsplit(options->columns ? options->columns : DEFAULT_COLUMNS, ",", -1);
  for (guint i = 0; wants_all ? i < EM_N_TOP_COLUMNS : keys[i] != NULL; i++) {
    column = i;
    if (!wants_all && !choose_column("--columns", keys[i], &column, error))
      return FALSE;
    if (view->columns >> column & 1 || (column == EM_TOP_HISTORY && !options->columns && options->is_batch))
      continue;
    settings->order[count++] = column;
    view->columns |= 1U << column;
    view->is_of_all_cores |= !wants_all && column == EM_TOP_CPU_OF_ALL;
  }
  if (count < EM_N_TOP_COLUMNS)
    settings->order[count] = EM_N_TOP_COLUMNS;
  if (!choose_column("--sort", options->sort ? options->sort : "cpu", &column, error))
    return FALSE;
  view->sort = column;
  view->ascending = em_table_live.columns[column].type <= EM_COLUMN_ID;
  return em_live_view_columns(view) ||
         em_fail(error, EM_ERROR_USAGE, _("Choose at least one column that these rows have."));
}

static gboolean read_memory_kinds(const char *list, guint *kinds, GError **error) {
  g_auto(GStrv) words = g_strsplit(list ? list : "", ",", -1);
  guint kind = 0;
  for (char **word = words; *word; word++) {
    if (!choose("--memory", *word, (const char *const[]){"elf", "stack", "shared", "private", NULL}, &kind,
                error))
      return FALSE;
    *kinds |= 1U << kind;
  }
  return TRUE;
}

static gboolean read_whole(const char *option, const char *text, guint *value, GError **error) {
  guint64 number = 0;
  if (text && !g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT32, &number, NULL))
    return em_fail(error, EM_ERROR_USAGE, _("%s needs a whole number above 0, not “%s”."), option, text);
  *value = number;
  return TRUE;
}

static gboolean read_percentage(const char *option, const char *text, double *value, GError **error) {
  EmSpan number = em_span(text ? text : "0");
  em_span_take_suffix(&number, "%");
  return (em_span_to_double(number, value) && *value >= 0) ||
         em_fail(error, EM_ERROR_USAGE, _("%s needs a percentage, not “%s”."), option, text);
}

static gboolean read_settings(const Options *options, EmTopSettings *settings, GError **error) {
  EmLiveView *view = &settings->view;
  guint show = 0, scale = 0, pid = 0;
  if (!em_top_parse_interval(options->interval ? options->interval : "2", &settings->interval, error) ||
      !read_whole("--count", options->count, &settings->count, error) ||
      !read_whole("--top", options->top, &view->top, error) ||
      !read_whole("--pid", options->pid, &pid, error) ||
      !read_percentage("--min-cpu", options->least_cpu, &view->least_cpu, error) ||
      !read_percentage("--min-memory", options->least_memory, &view->least_memory, error) ||
      !read_memory_kinds(options->memory, &view->memory_kinds, error) ||
      !choose("--cpu-scale", options->scale, (const char *const[]){"core", "all", NULL}, &scale, error) ||
      !choose("--show", options->show,
              (const char *const[]){"processes", "libraries", "map", "threads", NULL}, &show, error))
    return FALSE;
  settings->node = options->node ? options->node : EM_LOCAL_NODE;
  settings->show = show > EM_SHOW_MAP ? EM_SHOW_TASKS : show;
  view->has_threads |= show > EM_SHOW_MAP;
  view->is_of_all_cores = scale == 1;
  view->pid = (gint32)pid;
  view->process_name = options->process;
  if (settings->show != EM_SHOW_TASKS && !pid && !options->process)
    return em_fail(error, EM_ERROR_USAGE, _("--show %s needs --pid or --process."), options->show);
  if (pid && options->process)
    return em_fail(error, EM_ERROR_USAGE, _("Give either --pid or --process."));
  return read_columns(options, settings, error);
}

/* A name that matches nothing at first is a mistake. A map is of one process, whose pid is asked for next. */
static gboolean find_named(Top *top, const EmLiveReading *reading) {
  EmLiveView *view = &top->settings.view;
  g_autoptr(EmTable) found = em_live_task_table(reading, &(EmLiveView){.process_name = view->process_name});
  if (found->links->len == 0)
    return em_fail(&top->error, EM_ERROR_TASK,
                   _("No running process is named “%s”. Start it first, or check the name."),
                   view->process_name);
  if (top->settings.show == EM_SHOW_TASKS)
    return TRUE;
  if (found->links->len > 1)
    return em_fail(&top->error, EM_ERROR_TASK, _("Several processes are named “%s”. Choose one with --pid."),
                   view->process_name);
  view->pid = em_live_row_task(reading, found, 0)->pid;
  view->process_name = NULL;
  em_live_session_set_request(top->session, em_top_request(&top->settings));
  return FALSE;
}

static gboolean find_process(Top *top, const EmLiveReading *reading) {
  const gint32 pid = top->settings.view.pid;
  const EmLiveTask *process = em_live_find(reading, pid, 0);
  if (top->shown && (!process || process->start != top->start)) {
    top->farewell = g_strdup_printf(_("Process %d has exited."), pid);
    return FALSE;
  }
  if (!process)
    return em_fail(&top->error, EM_ERROR_TASK, _("No process has the pid %d."), pid);
  top->start = process->start;
  return top->settings.show == EM_SHOW_TASKS || !isnan(process->kinds[0]) ||
         em_fail(&top->error, EM_ERROR_TASK,
                 _("This user may not read the memory map of process %d. Give the node elevation."), pid);
}

static gboolean print(const Top *top, const EmLiveReading *reading) {
  g_auto(EmTopList) list = em_top_list(&top->settings, reading);
  g_autoptr(GString) text = g_string_new(top->shown && !top->options->is_json ? "\n" : "");
  if (top->options->is_json) {
    em_top_append_json(text, &list);
  } else {
    em_top_append_summary(text, &list, BATCH_WIDTH, G_MAXUINT);
    em_top_append_rows(g_string_append_c(text, '\n'), &list, 0, G_MAXUINT);
  }
  em_write_text(stdout, text);
  return fflush(stdout) == 0 && !ferror(stdout);
}

/* The terminal is taken over only now, since a login may ask questions on it. */
static void on_reading(Top *top, EmLiveReading *reading) {
  const EmLiveView *view = &top->settings.view;
  if (view->pid ? !find_process(top, reading)
                : view->process_name && !top->shown && !find_named(top, reading)) {
    if (top->error || top->farewell)
      em_live_session_stop(top->session);
    return;
  }
  if (top->is_interactive && !top->screen)
    top->screen = em_top_screen_new(top->session, &top->settings);
  if (top->screen)
    em_top_screen_show(top->screen, reading);
  if ((!top->screen && !print(top, reading)) || ++top->shown == top->settings.count)
    em_live_session_stop(top->session);
}

static void on_ended(Top *top, const GError *error) {
  top->has_ended = TRUE;
  if (error)
    top->error = g_error_copy(error);
}

static gboolean watch(Top *top, GError **error) {
  g_autoptr(EmNode) node = em_nodes_find(top->settings.node, error);
  if (!node)
    return FALSE;
  if (em_node_is_device(node))
    return em_fail(error, EM_ERROR_TASK,
                   _("“%s” cannot run the agent, which the live view needs. Record a task on it instead."),
                   node->name);
  g_autoptr(EmLiveSession) session = top->session =
      em_live_session_new(node, top->is_interactive || top->settings.show != EM_SHOW_TASKS);
  g_signal_connect_swapped(session, "reading", G_CALLBACK(on_reading), top);
  g_signal_connect_swapped(session, "ended", G_CALLBACK(on_ended), top);
  em_live_session_set_interval(session, top->settings.interval);
  em_live_session_set_request(session, em_top_request(&top->settings));
  em_live_session_set_active(session, TRUE);
  while (!top->has_ended)
    g_main_context_iteration(NULL, TRUE);
  g_clear_pointer(&top->screen, em_top_screen_free);
  if (top->farewell)
    em_cli_say("%s", top->farewell);
  g_free(top->farewell);
  if (!top->error)
    return TRUE;
  g_propagate_error(error, top->error);
  return FALSE;
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(Options) options = {NULL};
  Top top = {&options};
  const GOptionArg text = G_OPTION_ARG_FILENAME, flag = G_OPTION_ARG_NONE;
  const GOptionEntry entries[] = {
      {"node", 0, 0, text, &options.node, N_("The node to watch, in place of this machine"), N_("NAME")},
      {"threads", 0, 0, flag, &top.settings.view.has_threads, N_("List threads")},
      {"tree", 0, 0, flag, &top.settings.view.is_tree, N_("Put each row under its parent")},
      {"sort", 0, 0, text, &options.sort, N_("Sort by cpu, memory, pid or any column"), N_("KEY")},
      {"interval", 0, 0, text, &options.interval, N_("Seconds between readings; 2 by default"), "S"},
      {"count", 0, 0, text, &options.count, N_("Print this many readings, and end"), "N"},
      {"batch", 0, 0, flag, &options.is_batch, N_("Print one reading after another, and read no keys")},
      {"json", 0, 0, flag, &options.is_json, N_("Print each reading as one line of JSON")},
      {"top", 0, 0, text, &options.top, N_("Only the first N rows"), "N"},
      {"min-cpu", 0, 0, text, &options.least_cpu, N_("Only rows above this percentage of CPU"), "P"},
      {"min-memory", 0, 0, text, &options.least_memory, N_("Only rows above this percentage of memory"), "P"},
      {"pid", 0, 0, text, &options.pid, N_("Only this process"), "N"},
      {"process", 0, 0, text, &options.process, N_("Only processes of this name"), N_("NAME")},
      {"show", 0, 0, text, &options.show, N_("What to list of that process"), "threads|libraries|map"},
      {"columns", 0, 0, text, &options.columns, N_("Columns, such as pid,name,run_ms; or all"), N_("LIST")},
      {"memory", 0, 0, text, &options.memory, N_("Count only these mappings: elf, stack, shared, private"),
       N_("LIST")},
      {"cpu-scale", 0, 0, text, &options.scale, N_("What makes 100%: one core, the default, or all"),
       "core|all"},
      {NULL}};
  g_autoptr(GOptionContext) parser = em_cli_options(command, entries);
  if (!em_cli_parse(command, parser, argv, 0, 0, error))
    return FALSE;
  options.is_batch |= options.is_json || options.count || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
                      g_strcmp0(g_getenv("TERM"), "dumb") == 0;
  top.is_interactive = !options.is_batch;
  if (!read_settings(&options, &top.settings, error))
    return FALSE;
  if (options.is_batch && !options.count && top.settings.show != EM_SHOW_TASKS)
    top.settings.count = 1;
  return watch(&top, error);
}

const EmCommand em_command_top = {"top", N_("[OPTION…]"), N_("Show what a node is doing right now"), run};
