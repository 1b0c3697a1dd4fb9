#include "app/fact-group.h"
#include "app/findings/view.h"
#include "app/pages.h"
#include "base/error.h"

#include "tasks/settings.h"

/* The kind of the warning that says why a part was not collected whole, or NULL. */
static const char *find_obstacle(const EmCatalog *catalog, EmAgentPart part) {
  g_autofree char *name = em_collect_to_text(1 << part),
                  *key = g_strconcat(EM_KEY_OBSTACLE_PREFIX, name, NULL);
  return em_catalog_get(catalog, key);
}

/* The part that a warning kept from being collected whole, or EM_N_PARTS. The search starts at `part`. */
static EmAgentPart find_hindered_part(const EmCatalog *catalog, const EmWarning *warning, EmAgentPart part) {
  for (; part < EM_N_PARTS; part++) {
    const char *kind = find_obstacle(catalog, part);
    if (kind && g_strcmp0(kind, em_catalog_text(catalog, warning->kind)) == 0)
      break;
  }
  return part;
}

static void list_warnings(const EmCatalog *catalog, GArray *exceptions, GArray *others) {
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_WARNINGS); id++) {
    const EmWarning *warning = em_catalog_warning(catalog, id);
    g_autofree char *text = em_catalog_count_warning(catalog, warning);
    EmAgentPart part = find_hindered_part(catalog, warning, 0);
    if (part == EM_N_PARTS)
      em_facts_add(others, _("Warning"), text);
    for (; part < EM_N_PARTS; part = find_hindered_part(catalog, warning, part + 1))
      em_facts_add(exceptions, em_part_title(part), text);
  }
}

static void list_absent(const EmCatalog *catalog, GArray *facts) {
  const char *collected = em_catalog_get(catalog, EM_KEY_COLLECT);
  EmCollect collect = 0;
  if (collected && em_collect_parse(collected, &collect, NULL)) {
    for (EmAgentPart part = 0; part < EM_N_PARTS; part++)
      if (!(collect >> part & 1) && !find_obstacle(catalog, part))
        em_facts_add(facts, em_part_title(part), _("It was turned off in the task."));
    return;
  }
  if (em_catalog_count_rows(catalog, EM_TRACK_METRIC) == 0)
    em_facts_add(facts, _("Process metrics"), _("A task of Emberline’s own records them."));
  if (em_catalog_count_rows(catalog, EM_TRACK_SAMPLE) == 0)
    em_facts_add(facts, em_part_title(EM_PART_SAMPLES),
                 _("Record them with a task, or with “perf record -g”."));
  if (em_catalog_count_rows(catalog, EM_TRACK_SCHED) == 0)
    em_facts_add(facts, em_part_title(EM_PART_SCHED),
                 _("Record it with a task, with “perf sched record”, or with ftrace."));
}

GtkWidget *em_info_page_new(EmDocument *document) {
  enum { OUTCOME, EXCEPTIONS, WARNINGS, SETTINGS, NODE, CONTENTS, ABSENT, N_GROUPS };
  const char *const titles[N_GROUPS] = {_("Recording"),     _("Exceptions"), _("Warnings"),
                                        _("Configuration"), _("Node"),       _("Contents"),
                                        _("Not Collected")};
  const EmDigest *digest = em_document_digest(document);
  GArray *groups[N_GROUPS];
  for (int i = 0; i < N_GROUPS; i++)
    groups[i] = i == CONTENTS ? em_facts_of_contents(digest->catalog) : em_facts_new();
  em_facts_add_outcome(groups[OUTCOME], digest->recording);
  list_warnings(digest->catalog, groups[EXCEPTIONS], groups[WARNINGS]);
  em_facts_add_settings(groups[SETTINGS], digest->recording);
  em_facts_add_node(groups[NODE], digest->recording);
  list_absent(digest->catalog, groups[ABSENT]);
  GtkWidget *page = adw_preferences_page_new(), *shown[N_GROUPS];
  for (int i = 0; i < N_GROUPS; i++) {
    shown[i] = em_fact_group_new(titles[i], groups[i], i == EXCEPTIONS || i == WARNINGS || i == ABSENT);
    adw_preferences_page_add(ADW_PREFERENCES_PAGE(page), ADW_PREFERENCES_GROUP(shown[i]));
    g_array_unref(groups[i]);
  }
  em_findings_mark_settings(page, document, (GtkWidget *[]){shown[SETTINGS], shown[NODE], NULL});
  return page;
}
