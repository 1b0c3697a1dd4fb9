#include "tasks/notes.h"

#include "base/error.h"

void em_note_text(EmCatalog *catalog, const char *key, const char *text) {
  if (text && *text)
    em_catalog_set(catalog, key, em_span(text));
}

static void note_launch(EmCatalog *catalog, const EmTaskSettings *settings) {
  g_autoptr(GString) names = g_string_new(NULL);
  for (char **variable = settings->environment; variable && *variable; variable++)
    g_string_append_printf(names, "%s%.*s", names->len ? ", " : "", (int)strcspn(*variable, "="), *variable);
  em_note_text(catalog, EM_KEY_FOLDER, settings->folder);
  em_note_text(catalog, EM_KEY_ENVIRONMENT, names->str);
}

void em_note_settings(EmWarnings *warnings, const EmTaskSettings *settings, const EmNode *node) {
  EmCatalog *catalog = warnings->catalog;
  g_autofree char *target = em_task_settings_target(settings);
  g_autofree char *collect = em_collect_to_text(settings->collect);
  g_autofree char *route = em_node_route(node);
  g_autofree char *name = em_task_settings_name(settings);
  em_note_text(catalog, EM_KEY_TASK, name);
  em_note_text(catalog, EM_KEY_TARGET, target);
  em_note_text(catalog, EM_KEY_NODE, node->name ? node->name : EM_LOCAL_NODE);
  em_note_text(catalog, EM_KEY_NODE_ROUTE, route);
  if (settings->snapshot)
    return;
  em_note_text(catalog, EM_KEY_COLLECT, collect);
  em_catalog_set_int(catalog, EM_KEY_INTERVAL, settings->interval);
  if (settings->target == EM_TARGET_COMMAND)
    note_launch(catalog, settings);
  if (settings->duration)
    em_catalog_set_int(catalog, EM_KEY_DURATION, settings->duration);
  if (settings->max_size)
    em_catalog_set_int(catalog, EM_KEY_MAX_SIZE, settings->max_size);
  if (settings->collect & EM_COLLECT_SAMPLES)
    em_catalog_set_int(catalog, EM_KEY_FREQUENCY, settings->frequency);
  if (settings->collect & (EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU))
    em_note_text(catalog, EM_KEY_CALL_GRAPH, em_call_graph_names[settings->call_graph]);
  if (settings->target == EM_TARGET_PIDS && settings->pids_from)
    em_warn_as(warnings, "earlier-pids",
               N_("The process ids come from an earlier task, and may belong to other processes by now"), 0,
               (EmSpan){0});
}
