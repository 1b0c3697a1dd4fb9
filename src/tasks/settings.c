#include "tasks/settings.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "store/rows.h"
#include "tasks/nodes/node.h"

#define PLAIN_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=.,:/@%"
#define BIT(metric) (1u << EM_METRIC_##metric)

const char *const em_call_graph_names[] = {[EM_CALL_GRAPH_FP] = "fp", [EM_CALL_GRAPH_DWARF] = "dwarf", NULL};
const char *const em_syscall_method_names[] = {[EM_SYSCALLS_AUTO] = "auto",
                                               [EM_SYSCALLS_TRACEPOINTS] = "tracepoints",
                                               [EM_SYSCALLS_PTRACE] = "ptrace",
                                               NULL};

static const char *const part_names[EM_N_PARTS] = EM_PART_NAMES;

static const struct {
  const char *title;
  guint32 metrics;
} parts[EM_N_PARTS] = {
    [EM_PART_CPU] = {N_("CPU"), BIT(USER) | BIT(SYSTEM) | BIT(WAIT) | BIT(CPU) | BIT(CPU_ID)},
    [EM_PART_MEMORY] = {N_("Memory"),
                        BIT(MINOR_FAULTS) | BIT(MAJOR_FAULTS) | BIT(VSZ) | BIT(RSS) | BIT(MEMORY)},
    [EM_PART_IO] = {N_("Storage IO"), BIT(READ) | BIT(WRITE) | BIT(IO_DELAY)},
    [EM_PART_SWITCHES] = {N_("Context Switches"), BIT(VOLUNTARY) | BIT(INVOLUNTARY)},
    [EM_PART_GPU] = {N_("GPU"), BIT(GPU) | BIT(GPU_MEMORY)},
    [EM_PART_SYSCALLS] = {N_("System Calls")},
    [EM_PART_SAMPLES] = {N_("Stack Samples")},
    [EM_PART_OFF_CPU] = {N_("Off-CPU Stacks")},
    [EM_PART_SCHED] = {N_("Scheduling")},
};

EmTaskSettings *em_task_settings_new(void) {
  EmTaskSettings *settings = g_new(EmTaskSettings, 1);
  *settings = (EmTaskSettings){.pids = g_array_new(FALSE, FALSE, sizeof(gint32)),
                               .duration = 60 * EM_SECOND,
                               .interval = EM_SECOND,
                               .collect = EM_COLLECT_DEFAULT,
                               .frequency = 999};
  return settings;
}

EmTaskSettings *em_task_settings_new_snapshot(const char *node, gint64 id, gboolean is_whole_process) {
  EmTaskSettings *settings = em_task_settings_new();
  g_array_append_vals(settings->pids, &(gint32){(gint32)CLAMP(id, 0, G_MAXINT32)}, 1);
  settings->nodes = node ? g_strdupv((char *[]){(char *)node, NULL}) : NULL;
  settings->target = EM_TARGET_PIDS;
  settings->snapshot = is_whole_process ? EM_SNAPSHOT_OF_PROCESS : EM_SNAPSHOT_OF_THREAD;
  settings->collect = EM_COLLECT_SAMPLES;
  settings->duration = 0;
  return settings;
}

EmTaskSettings *em_task_settings_copy(const EmTaskSettings *settings) {
  g_autofree char *saved = em_task_settings_save(settings);
  return em_task_settings_load(saved);
}

void em_task_settings_free(EmTaskSettings *settings) {
  g_free(settings->name);
  g_array_unref(settings->pids);
  g_free(settings->process_name);
  g_strfreev(settings->command);
  g_strfreev(settings->nodes);
  g_strfreev(settings->pid_nodes);
  g_strfreev(settings->environment);
  g_free(settings->folder);
  g_free(settings->event);
  g_free(settings);
}

const char *const *em_task_settings_nodes(const EmTaskSettings *settings) {
  static const char *const local[] = {EM_LOCAL_NODE, NULL};
  return settings->nodes && *settings->nodes ? (const char *const *)settings->nodes : local;
}

EmTaskSettings *em_task_settings_for_node(const EmTaskSettings *settings, const char *node) {
  EmTaskSettings *copy = em_task_settings_copy(settings);
  g_clear_pointer(&copy->nodes, g_strfreev);
  g_clear_pointer(&copy->pid_nodes, g_strfreev);
  for (guint i = copy->pids->len; settings->target == EM_TARGET_PIDS && settings->pid_nodes && i-- > 0;)
    if (g_strcmp0(settings->pid_nodes[i], node ? node : EM_LOCAL_NODE) != 0)
      g_array_remove_index(copy->pids, i);
  return copy;
}

char *em_task_settings_pids(const EmTaskSettings *settings) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < settings->pids->len; i++)
    g_string_append_printf(text, "%s%d", i ? "," : "", g_array_index(settings->pids, gint32, i));
  return g_string_free(text, FALSE);
}

char *em_quote_word(const char *word) {
  return *word && !word[strspn(word, PLAIN_CHARACTERS)] ? g_strdup(word) : g_shell_quote(word);
}

static char *quote_command(char **command) {
  GString *text = g_string_new(NULL);
  for (char **word = command; word && *word; word++) {
    /* A program that is called "system", "pid" or "process" must not read as another kind of target. */
    const gboolean is_keyword =
        word == command && g_strv_contains((const char *const[]){"system", "pid", "process", NULL}, *word);
    g_autofree char *quoted = is_keyword ? g_shell_quote(*word) : em_quote_word(*word);
    g_string_append_printf(text, "%s%s", word == command ? "" : " ", quoted);
  }
  return g_string_free(text, FALSE);
}

char *em_task_settings_target(const EmTaskSettings *settings) {
  g_autofree char *pids = em_task_settings_pids(settings);
  switch (settings->target) {
  case EM_TARGET_PIDS:
    return g_strconcat("pid ", pids, NULL);
  case EM_TARGET_NAME:
    return g_strconcat("process ", settings->process_name, NULL);
  case EM_TARGET_COMMAND:
    return quote_command(settings->command);
  default:
    return g_strdup("system");
  }
}

char *em_task_settings_name(const EmTaskSettings *settings) {
  g_autofree char *pids = em_task_settings_pids(settings);
  if (settings->name && *settings->name)
    return g_utf8_make_valid(settings->name, -1);
  if (settings->snapshot)
    return g_strdup_printf(_("Snapshot of %s"), pids);
  switch (settings->target) {
  case EM_TARGET_PIDS:
    return g_strdup_printf(ngettext("Process %s", "Processes %s", settings->pids->len), pids);
  case EM_TARGET_NAME:
    return g_utf8_make_valid(settings->process_name, -1);
  case EM_TARGET_COMMAND:
    return g_utf8_make_valid(em_text_basename(settings->command[0]), -1);
  default:
    return g_strdup(_("Whole system"));
  }
}

/* A GVariant dictionary, whose byte strings carry arguments in any encoding. */
char *em_task_settings_save(const EmTaskSettings *settings) {
  g_auto(GVariantDict) values = G_VARIANT_DICT_INIT(NULL);
  g_variant_dict_insert(&values, "target", "u", settings->target);
  g_variant_dict_insert(&values, "duration", "x", settings->duration);
  g_variant_dict_insert(&values, "interval", "x", settings->interval);
  g_variant_dict_insert(&values, "max-size", "x", settings->max_size);
  g_variant_dict_insert(&values, "collect", "u", settings->collect);
  g_variant_dict_insert_value(&values, "pids",
                              g_variant_new_fixed_array(G_VARIANT_TYPE_INT32, settings->pids->data,
                                                        settings->pids->len, sizeof(gint32)));
  if (settings->name)
    g_variant_dict_insert(&values, "name", "^ay", settings->name);
  if (settings->process_name)
    g_variant_dict_insert(&values, "process", "^ay", settings->process_name);
  if (settings->command)
    g_variant_dict_insert(&values, "command", "^aay", settings->command);
  if (settings->nodes)
    g_variant_dict_insert(&values, "nodes", "^aay", settings->nodes);
  if (settings->pid_nodes)
    g_variant_dict_insert(&values, "pid-nodes", "^aay", settings->pid_nodes);
  if (settings->environment)
    g_variant_dict_insert(&values, "environment", "^aay", settings->environment);
  if (settings->folder)
    g_variant_dict_insert(&values, "folder", "^ay", settings->folder);
  if (settings->event)
    g_variant_dict_insert(&values, "event", "^ay", settings->event);
  g_variant_dict_insert(&values, "pids-from", "x", settings->pids_from);
  g_variant_dict_insert(&values, "buffer-size", "x", settings->buffer_size);
  g_variant_dict_insert(&values, "frequency", "u", settings->frequency);
  g_variant_dict_insert(&values, "call-graph", "u", settings->call_graph);
  g_variant_dict_insert(&values, "syscall-method", "u", settings->syscall_method);
  g_variant_dict_insert(&values, "snapshot", "u", settings->snapshot);
  g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_dict_end(&values));
  return g_variant_print(all, TRUE);
}

EmTaskSettings *em_task_settings_load(const char *text) {
  EmTaskSettings *settings = em_task_settings_new();
  g_autoptr(GVariant) all = text ? g_variant_parse(G_VARIANT_TYPE_VARDICT, text, NULL, NULL, NULL) : NULL;
  if (!all)
    return settings;
  g_variant_lookup(all, "target", "u", &settings->target);
  g_variant_lookup(all, "duration", "x", &settings->duration);
  g_variant_lookup(all, "interval", "x", &settings->interval);
  g_variant_lookup(all, "max-size", "x", &settings->max_size);
  g_variant_lookup(all, "collect", "u", &settings->collect);
  g_variant_lookup(all, "name", "^ay", &settings->name);
  g_variant_lookup(all, "process", "^ay", &settings->process_name);
  g_variant_lookup(all, "command", "^aay", &settings->command);
  g_variant_lookup(all, "nodes", "^aay", &settings->nodes);
  g_variant_lookup(all, "pid-nodes", "^aay", &settings->pid_nodes);
  g_variant_lookup(all, "environment", "^aay", &settings->environment);
  g_variant_lookup(all, "folder", "^ay", &settings->folder);
  g_variant_lookup(all, "event", "^ay", &settings->event);
  g_variant_lookup(all, "pids-from", "x", &settings->pids_from);
  g_variant_lookup(all, "buffer-size", "x", &settings->buffer_size);
  g_variant_lookup(all, "frequency", "u", &settings->frequency);
  g_variant_lookup(all, "call-graph", "u", &settings->call_graph);
  g_variant_lookup(all, "syscall-method", "u", &settings->syscall_method);
  g_variant_lookup(all, "snapshot", "u", &settings->snapshot);
  g_autoptr(GVariant) pids = g_variant_lookup_value(all, "pids", G_VARIANT_TYPE("ai"));
  gsize count = 0;
  const gint32 *items = pids ? g_variant_get_fixed_array(pids, &count, sizeof(gint32)) : NULL;
  g_array_append_vals(settings->pids, items, count);
  return settings;
}

char *em_collect_to_text(EmCollect collect) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < EM_N_PARTS; i++)
    if (collect >> i & 1)
      g_string_append_printf(text, "%s%s", text->len ? "," : "", part_names[i]);
  return g_string_free(text, FALSE);
}

gboolean em_collect_parse(const char *text, EmCollect *collect, GError **error) {
  g_auto(GStrv) words = g_strsplit(text, ",", -1);
  g_autofree char *available = em_collect_to_text(EM_COLLECT_ALL);
  *collect = 0;
  for (char **word = words; *word; word++) {
    guint i = 0;
    while (i < EM_N_PARTS && !g_str_equal(part_names[i], g_strstrip(*word)))
      i++;
    if (i == EM_N_PARTS)
      return em_fail(error, EM_ERROR_USAGE, _("“%s” is not something to collect; choose from %s."), *word,
                     available);
    *collect |= 1 << i;
  }
  return TRUE;
}

const char *em_part_title(EmAgentPart part) {
  return _(parts[part].title);
}

char *em_collect_titles(EmCollect collect) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < EM_N_PARTS; i++)
    if (collect >> i & 1)
      g_string_append_printf(text, "%s%s", text->len ? C_("between the items of a list", ", ") : "",
                             em_part_title(i));
  return g_string_free(text, FALSE);
}

guint32 em_collect_metrics(EmCollect collect) {
  guint32 metrics = 0;
  for (guint i = 0; i < EM_N_PARTS; i++)
    metrics |= collect >> i & 1 ? parts[i].metrics : 0;
  return metrics;
}
