#include "analysis/facts.h"
#include "analysis/metric-tables.h"
#include "app/pages.h"
#include "base/error.h"

#include <adwaita.h>

static void add_group(AdwPreferencesPage *page, const char *title, const GArray *facts, gboolean is_prose) {
  if (facts->len == 0)
    return;
  AdwPreferencesGroup *group = g_object_new(ADW_TYPE_PREFERENCES_GROUP, "title", title, NULL);
  for (guint i = 0; i < facts->len; i++) {
    const EmFact *fact = &g_array_index(facts, EmFact, i);
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 24);
    gtk_widget_add_css_class(row, "fact-row");
    gtk_box_append(GTK_BOX(row),
                   g_object_new(GTK_TYPE_LABEL, "label", fact->name, "xalign", 0.0, "yalign", 0.0,
                                "width-chars", 15, "css-classes", (const char *[]){"dim-label", NULL}, NULL));
    gtk_box_append(GTK_BOX(row),
                   g_object_new(GTK_TYPE_LABEL, "label", fact->value, "xalign", is_prose ? 0.0 : 1.0,
                                "hexpand", TRUE, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                "selectable", TRUE, "focusable", FALSE, NULL));
    adw_preferences_group_add(
        group, g_object_new(ADW_TYPE_PREFERENCES_ROW, "child", row, "activatable", FALSE, NULL));
  }
  adw_preferences_page_add(page, group);
}

static GArray *list_warnings(const EmCatalog *catalog) {
  GArray *facts = em_facts_new();
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_WARNINGS); id++) {
    const EmWarning *warning = em_catalog_warning(catalog, id);
    g_autofree char *text = em_catalog_describe_warning(catalog, warning, TRUE);
    g_autofree char *counted =
        g_strdup_printf(_("%s [%s times]"), text, em_format_count((double)warning->count).text);
    em_facts_add(facts, _("Warning"), warning->count > 1 ? counted : text);
  }
  return facts;
}

static GArray *list_absent(const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmTableSpec *const tables[] = {&em_table_cpu, &em_table_memory, &em_table_io, &em_table_switches};
  GArray *facts = em_facts_new();
  if (em_catalog_count_rows(catalog, EM_TRACK_METRIC) == 0)
    em_facts_add(facts, _("Process metrics"), _("A task of Emberline’s own records them."));
  else
    for (guint i = 0; i < G_N_ELEMENTS(tables); i++)
      if (!em_table_spec_is_available(tables[i], recording))
        em_facts_add(facts, _(tables[i]->title), _("It was turned off in the task."));
  if (em_catalog_count_rows(catalog, EM_TRACK_SAMPLE) == 0)
    em_facts_add(facts, _("Stack samples"), _("Record them with “perf record -g”, and open its perf.data."));
  if (em_catalog_count_rows(catalog, EM_TRACK_SCHED) == 0)
    em_facts_add(
        facts, _("Scheduling"),
        _("Record it with “perf record -a -e sched:sched_switch,sched:sched_waking”, or with ftrace."));
  return facts;
}

GtkWidget *em_info_page_new(EmDocument *document) {
  const EmDigest *digest = em_document_digest(document);
  AdwPreferencesPage *page = ADW_PREFERENCES_PAGE(adw_preferences_page_new());
  g_autoptr(GArray) warnings = list_warnings(digest->catalog);
  g_autoptr(GArray) source = em_facts_of_source(digest->recording);
  g_autoptr(GArray) contents = em_facts_of_contents(digest->catalog);
  g_autoptr(GArray) absent = list_absent(digest->recording);
  add_group(page, _("Warnings"), warnings, TRUE);
  add_group(page, _("Recording"), source, FALSE);
  add_group(page, _("Contents"), contents, FALSE);
  add_group(page, _("Not Collected"), absent, TRUE);
  return GTK_WIDGET(page);
}
