#include "analysis/events.h"
#include "analysis/facts.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "export/plain-text.h"
#include "tasks/library.h"

static void print_json(const EmRecording *recording) {
  static const char *const texts[] = {
      EM_KEY_FORMAT,         EM_KEY_CLOCK,      EM_KEY_HOST,        EM_KEY_KERNEL,        EM_KEY_ARCHITECTURE,
      EM_KEY_TARGET,         EM_KEY_COLLECT,    EM_KEY_END_REASON,  EM_KEY_FAILURE,       EM_KEY_NODE,
      EM_KEY_NODE_ROUTE,     EM_KEY_FOLDER,     EM_KEY_ENVIRONMENT, EM_KEY_SAMPLED_EVENT, EM_KEY_CALL_GRAPH,
      EM_KEY_SYSCALL_METHOD, EM_KEY_MERGED_FROM};
  static const char *const numbers[] = {
      EM_KEY_START,       EM_KEY_END,         EM_KEY_INTERVAL, EM_KEY_CPUS,        EM_KEY_MEMORY,
      EM_KEY_EXIT_STATUS, EM_KEY_EXIT_SIGNAL, EM_KEY_MAX_SIZE, EM_KEY_BUFFER_SIZE, EM_KEY_FREQUENCY};
  const EmCatalog *catalog = em_recording_catalog(recording);
  g_autoptr(GString) out = g_string_new("{\n  ");
  const EmJson json = {out, ",\n  "};
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
    em_json_text(&json, texts[i], em_catalog_get(catalog, texts[i]));
  for (guint i = 0; i < G_N_ELEMENTS(numbers); i++)
    em_json_number(&json, numbers[i], em_catalog_get_int(catalog, numbers[i]));
  em_json_number(&json, "planned_duration_ns", em_catalog_get_int(catalog, EM_KEY_DURATION));
  em_json_number(&json, "duration_ns",
                 em_recording_has_time(recording)
                     ? em_catalog_get_int(catalog, EM_KEY_END) - em_recording_span(recording).from
                     : EM_UNKNOWN);
  EmContent contents[EM_N_CONTENTS];
  em_count_contents(catalog, contents);
  for (int i = 0; i < EM_N_CONTENTS; i++)
    em_json_number(&json, contents[i].key, contents[i].count);

  g_autoptr(GArray) events = em_events_list(catalog);
  g_string_append(out, ",\n  \"events\": [");
  for (guint i = 0; i < events->len; i++) {
    em_text_append_json(g_string_append(out, i ? ", {\"name\": " : "{\"name\": "),
                        em_catalog_text(catalog, g_array_index(events, EmEventCount, i).name));
    g_string_append_printf(out, ", \"samples\": %" G_GINT64_FORMAT "}",
                           g_array_index(events, EmEventCount, i).samples);
  }
  g_string_append(out, "],\n  \"warnings\": [");
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_WARNINGS); id++) {
    const EmWarning *warning = em_catalog_warning(catalog, id);
    g_autofree char *message = em_catalog_describe_warning(catalog, warning, FALSE);
    em_text_append_json(g_string_append(out, id > 1 ? ",\n    {\"kind\": " : "\n    {\"kind\": "),
                        em_catalog_text(catalog, warning->kind));
    g_string_append_printf(out, ", \"count\": %" G_GINT64_FORMAT ", \"message\": ", warning->count);
    em_text_append_json(out, message);
    g_string_append_c(out, '}');
  }
  em_write_text(stdout, g_string_append(out, "]\n}\n"));
}

static void print_text(const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  g_autoptr(GArray) source = em_facts_of_source(recording);
  g_autoptr(GArray) contents = em_facts_of_contents(catalog);
  g_autoptr(GArray) events = em_events_list(catalog);
  for (guint i = 0; i < events->len; i++) {
    const EmEventCount *event = &g_array_index(events, EmEventCount, i);
    g_autofree char *text = g_strdup_printf("%s (%s)", em_catalog_text(catalog, event->name),
                                            em_format_count((double)event->samples).text);
    em_facts_add(contents, _("Event"), text);
  }
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_WARNINGS); id++) {
    g_autofree char *text = em_catalog_describe_warning(catalog, em_catalog_warning(catalog, id), TRUE);
    em_facts_add(contents, _("Warning"), text);
  }
  for (guint i = 0; i < contents->len; i++)
    em_facts_add(source, g_array_index(contents, EmFact, i).name, g_array_index(contents, EmFact, i).value);
  em_write_facts(stdout, source);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  gboolean json = FALSE;
  const GOptionEntry entries[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print JSON"), NULL}, {NULL}};
  g_autoptr(GOptionContext) options = em_cli_options(command, entries);
  if (!em_cli_parse(command, options, argv, 1, 1, error))
    return FALSE;
  if (em_is_task_archive((*argv)[1]))
    return em_fail(error, EM_ERROR_INPUT,
                   _("“%s” is an exported task; “emberline task import” adds it to the library."),
                   (*argv)[1]);
  g_autoptr(EmRecording) recording = em_cli_open((*argv)[1], error);
  if (recording)
    (json ? print_json : print_text)(recording);
  return recording != NULL;
}

const EmCommand em_command_info = {"info", N_("FILE"),
                                   N_("Show a file’s format, duration, contents and warnings"), run};
