/* The facts about a recording. */
#include "analysis/facts.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

static void clear_fact(gpointer fact) {
  g_free(((EmFact *)fact)->value);
}

GArray *em_facts_new(void) {
  GArray *facts = g_array_new(FALSE, FALSE, sizeof(EmFact));
  g_array_set_clear_func(facts, clear_fact);
  return facts;
}

void em_facts_add(GArray *facts, const char *name, const char *value) {
  if (!value)
    return;
  const EmFact fact = {.name = name, .value = em_text_printable(value)};
  g_array_append_val(facts, fact);
}

static const char *describe_end(const char *reason) {
  static const char *const reasons[][2] = {{"duration", N_("The duration was reached")},
                                           {"size", N_("The size limit was reached")},
                                           {"exited", N_("The target exited")},
                                           {"stopped", N_("It was stopped")},
                                           {"lost", N_("The agent was lost")}};
  for (guint i = 0; reason && i < G_N_ELEMENTS(reasons); i++)
    if (g_str_equal(reason, reasons[i][0]))
      return _(reasons[i][1]);
  return reason ? reason : _("It is still running, or was interrupted");
}

static char *format_start(const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_CLOCKS); id++) {
    const EmClock *clock = em_catalog_clock(catalog, id);
    if (g_strcmp0(em_catalog_text(catalog, clock->name), "realtime") != 0)
      continue;
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(
        clock->value / EM_SECOND + em_recording_span(recording).from / EM_SECOND - clock->ts / EM_SECOND);
    return start ? g_date_time_format(start, "%F %T") : NULL;
  }
  return NULL;
}

GArray *em_facts_of_source(const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmRange span = em_recording_span(recording);
  const gint64 interval = em_catalog_get_int(catalog, EM_KEY_INTERVAL),
               memory = em_catalog_get_int(catalog, EM_KEY_MEMORY);
  const char *target = em_catalog_get(catalog, EM_KEY_TARGET),
             *collected = em_catalog_get(catalog, EM_KEY_COLLECT);
  g_autofree char *start = format_start(recording);
  GArray *facts = em_facts_new();
  em_facts_add(facts, _("Format"), em_catalog_get(catalog, EM_KEY_FORMAT));
  em_facts_add(facts, _("Target"),
               collected && g_strcmp0(target, "system") == 0 ? _("Whole system") : target);
  em_facts_add(facts, _("Collected"), collected);
  em_facts_add(facts, _("Started"), start);
  em_facts_add(facts, _("Duration"),
               em_recording_has_time(recording) ? em_format_duration((double)(span.to - span.from)).text
                                                : NULL);
  em_facts_add(facts, _("Interval"),
               interval == EM_UNKNOWN ? NULL : em_format_duration((double)interval).text);
  em_facts_add(facts, _("End reason"),
               collected ? describe_end(em_catalog_get(catalog, EM_KEY_END_REASON)) : NULL);
  em_facts_add(facts, _("Exit status"), em_catalog_get(catalog, EM_KEY_EXIT_STATUS));
  em_facts_add(facts, _("Ended by signal"), em_catalog_get(catalog, EM_KEY_EXIT_SIGNAL));
  em_facts_add(facts, _("Clock"),
               em_recording_has_time(recording) ? em_catalog_get(catalog, EM_KEY_CLOCK) : NULL);
  em_facts_add(facts, _("Host"), em_catalog_get(catalog, EM_KEY_HOST));
  em_facts_add(facts, _("Kernel"), em_catalog_get(catalog, EM_KEY_KERNEL));
  em_facts_add(facts, _("Architecture"), em_catalog_get(catalog, EM_KEY_ARCHITECTURE));
  em_facts_add(facts, _("CPUs"), em_catalog_get(catalog, EM_KEY_CPUS));
  em_facts_add(facts, _("Memory"), memory == EM_UNKNOWN ? NULL : em_format_kilobytes((double)memory).text);
  em_facts_add(facts, _("Stored size"),
               em_format_kilobytes((double)em_recording_size(recording) / 1024).text);
  return facts;
}

void em_count_contents(const EmCatalog *catalog, EmContent contents[EM_N_CONTENTS]) {
  const EmContent all[EM_N_CONTENTS] = {
      {"processes", N_("Processes"), em_catalog_count(catalog, EM_PROCESSES) - 1},
      {"threads", N_("Threads"), em_catalog_count(catalog, EM_THREADS) - 1},
      {"readings", N_("Metric readings"), em_catalog_count_rows(catalog, EM_TRACK_METRIC)},
      {"samples", N_("Samples"), em_catalog_count_rows(catalog, EM_TRACK_SAMPLE)},
      {"sched", N_("Context switches"), em_catalog_count_rows(catalog, EM_TRACK_SCHED)},
      {"thread_states", N_("Thread states"), em_catalog_count_rows(catalog, EM_TRACK_STATE)},
      {"slices", N_("Slices"),
       em_catalog_count_rows(catalog, EM_TRACK_SPAN) + em_catalog_count_rows(catalog, EM_TRACK_ASYNC) +
           em_catalog_count_rows(catalog, EM_TRACK_INSTANT)},
      {"counters", N_("Counter readings"), em_catalog_count_rows(catalog, EM_TRACK_COUNTER)},
  };
  memcpy(contents, all, sizeof all);
}

GArray *em_facts_of_contents(const EmCatalog *catalog) {
  EmContent contents[EM_N_CONTENTS];
  GArray *facts = em_facts_new();
  em_count_contents(catalog, contents);
  for (int i = 0; i < EM_N_CONTENTS; i++)
    if (contents[i].count)
      em_facts_add(facts, _(contents[i].name), em_format_count((double)contents[i].count).text);
  return facts;
}
