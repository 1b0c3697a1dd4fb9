#include "tasks/devices/survey.h"

#include "base/error.h"
#include "base/text.h"
#include "tasks/devices/device.h"
#include "tasks/nodes/faults.h"
#include "tasks/nodes/processes.h"

static const EmDeviceSystem *system_of(const EmNode *node) {
  return node->kind == EM_NODE_QNX ? &em_qnx : &em_openharmony;
}

static void hinder(EmProbe *probe, EmCollect parts, EmAgentVerdict verdict, const EmObstacle *obstacle) {
  for (EmAgentPart part = 0; part < EM_N_PARTS; part++) {
    EmCapability *capability = &probe->parts[part];
    if (!(parts >> part & 1) || verdict <= capability->verdict)
      continue;
    g_free(capability->advice);
    *capability = (EmCapability){verdict, obstacle, g_strdup(_(obstacle->message))};
  }
}

EmProbe *em_device_assume(const EmNode *node) {
  EmProbe *probe = g_new0(EmProbe, 1);
  for (const EmDeviceLimit *limit = system_of(node)->limits; limit->parts; limit++)
    hinder(probe, limit->parts, limit->verdict, &limit->obstacle);
  return probe;
}

static GMatchInfo *match(const char *text, const char *pattern) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
  GMatchInfo *found = NULL;
  g_regex_match(regex, text, 0, &found);
  return found;
}

/* The pattern's group as printable text, or NULL. */
static char *find(const char *text, const char *pattern) {
  g_autoptr(GMatchInfo) found = match(text, pattern);
  g_autofree char *group = g_match_info_matches(found) ? g_match_info_fetch(found, 1) : NULL;
  return group ? em_text_printable(group) : NULL;
}

/* The group is a number, and the first letter of its unit. */
static gint64 find_kilobytes(const char *text, const char *pattern) {
  static const char units[] = "KMG";
  g_autofree char *size = find(text, pattern);
  const char *unit = size ? strchr(units, g_ascii_toupper(size[strlen(size) - 1])) : NULL;
  return unit ? (gint64)MIN(g_ascii_strtoull(size, NULL, 10), G_MAXUINT32) << 10 * (unit - units)
              : EM_UNKNOWN;
}

static gint64 count(const char *text, const char *pattern) {
  gint64 matches = 0;
  for (g_autoptr(GMatchInfo) found = match(text, pattern); g_match_info_matches(found);
       g_match_info_next(found, NULL))
    matches++;
  return matches ? matches : EM_UNKNOWN;
}

static void check_tools(const EmSurvey *survey, const char *answer) {
  g_autofree char *user = find(answer, "^user=(\\d+)");
  for (int i = 0; i < EM_DEVICE_TOOLS; i++) {
    const EmDeviceTool *tool = &survey->system->tools[i];
    g_autofree char *pattern = g_strconcat("^has=", tool->name, "$", NULL);
    if (count(answer, pattern) == EM_UNKNOWN)
      hinder(survey->probe, tool->collects, EM_PART_UNAVAILABLE, &tool->missing);
    else if (tool->without_root && user && !g_str_equal(user, "0"))
      hinder(survey->probe, tool->collects, tool->needs_root ? EM_PART_UNAVAILABLE : EM_PART_LIMITED,
             tool->without_root);
  }
}

EmSurvey *em_survey_take(EmDeviceLink *link, GError **error) {
  const EmDeviceSystem *system = system_of(link->node);
  g_autofree char *script = g_strdup_printf(
      "echo \"host=$(uname -n 2>/dev/null)\"; echo \"user=$(id -u 2>/dev/null)\"; echo \"folder=%s\"\n"
      "for tool in %s %s; do command -v $tool >/dev/null && echo has=$tool; done\n%s",
      system->folder, system->tools[0].name, system->tools[1].name, system->survey);
  g_autofree char *answer = em_device_run(link, script, error);
  if (!answer)
    return NULL;
  g_autoptr(EmSurvey) survey = g_new(EmSurvey, 1);
  *survey = (EmSurvey){system, em_device_assume(link->node), find(answer, "^folder=(.+)"),
                       find_kilobytes(answer, system->free_memory)};
  EmProbe *probe = survey->probe;
  g_autofree char *kernel = find(answer, system->kernel);
  probe->host = find(answer, "^host=(.+)");
  probe->architecture = find(answer, system->architecture);
  probe->kernel = kernel ? g_strdup_printf("%s (%s)", kernel, system->name) : NULL;
  probe->cpus = count(answer, system->cpu);
  probe->memory_kb = find_kilobytes(answer, system->memory);
  check_tools(survey, answer);
  if (probe->architecture && probe->kernel && survey->folder)
    return g_steal_pointer(&survey);
  g_autoptr(GRegex) own_lines = g_regex_new("^\\w+=.*$", G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *complaints = g_regex_replace_literal(own_lines, answer, -1, 0, "", 0, NULL);
  em_fail(error, EM_ERROR_TASK, _("“%s” does not answer as %s does. Check the kind of the node."),
          link->node->name, system->name);
  em_fault_quote(complaints, error);
  return NULL;
}

void em_survey_free(EmSurvey *survey) {
  g_clear_pointer(&survey->probe, em_probe_free);
  g_free(survey->folder);
  g_free(survey);
}

/* A kernel thread has its name in brackets instead of a command line. */
GPtrArray *em_survey_processes(EmDeviceLink *link, GError **error) {
  g_autofree char *answer = em_device_run(link, system_of(link->node)->list_processes, error);
  if (!answer)
    return NULL;
  g_autoptr(GPtrArray) processes = em_running_processes_new();
  for (g_autoptr(GMatchInfo) found = match(answer, "^ *([1-9]\\d{0,9}) +(?:\\[(.+)\\]|((\\S+).*?)) *$");
       g_match_info_matches(found); g_match_info_next(found, NULL)) {
    g_autofree char *pid = g_match_info_fetch(found, 1), *thread = g_match_info_fetch(found, 2),
                    *cmdline = g_match_info_fetch(found, 3), *program = g_match_info_fetch(found, 4);
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(pid, 10, 1, G_MAXINT32, &number, NULL))
      em_running_processes_add(processes, (gint32)number,
                               em_span(*thread ? thread : em_text_basename(program)),
                               em_span(*thread ? "" : cmdline));
  }
  if (processes->len)
    return g_steal_pointer(&processes);
  em_fail(error, EM_ERROR_TASK, _("“%s” did not list its processes."), link->node->name);
  em_fault_quote(answer, error);
  return NULL;
}

EmProbe *em_device_probe(const EmNode *node, EmProgress *progress, GError **error) {
  g_autoptr(EmDeviceLink) link = em_device_link_open(node, progress, error);
  g_autoptr(EmSurvey) survey = link ? em_survey_take(link, error) : NULL;
  return survey ? g_steal_pointer(&survey->probe) : NULL;
}

GPtrArray *em_device_list_processes(const EmNode *node, EmProgress *progress, GError **error) {
  g_autoptr(EmDeviceLink) link = em_device_link_open(node, progress, error);
  return link ? em_survey_processes(link, error) : NULL;
}
