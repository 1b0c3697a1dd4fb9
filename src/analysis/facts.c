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
  const EmFact fact = {.name = name, .value = em_text_excerpt(value)};
  g_array_append_val(facts, fact);
}

static const char *describe_end(const char *reason) {
  static const char *const reasons[][2] = {{"duration", N_("The duration was reached")},
                                           {"size", N_("The size limit was reached")},
                                           {"exited", N_("The target exited")},
                                           {"stopped", N_("It was stopped")},
                                           {"failed", N_("The device’s tool failed")},
                                           {"lost", N_("The connection was lost")},
                                           {EM_END_UNWRITTEN, N_("The recording could not be written")},
                                           {EM_END_INTERRUPTED, N_("The recorder was interrupted")}};
  for (guint i = 0; reason && i < G_N_ELEMENTS(reasons); i++)
    if (g_str_equal(reason, reasons[i][0]))
      return _(reasons[i][1]);
  return reason ? reason : _("It is still running");
}

static void add_wall_time(GArray *facts, const char *name, const EmCatalog *catalog, gint64 ts) {
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_CLOCKS); id++) {
    const EmClock *clock = em_catalog_clock(catalog, id);
    if (g_strcmp0(em_catalog_text(catalog, clock->name), "realtime") != 0)
      continue;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(
        (gint64)(((double)clock->value + (double)ts - (double)clock->ts) / EM_SECOND));
    g_autofree char *text = time ? g_date_time_format(time, "%F %T") : NULL;
    em_facts_add(facts, name, text);
    return;
  }
}

static void add_time(GArray *facts, const char *name, const EmCatalog *catalog, const char *key) {
  const gint64 time = em_catalog_get_int(catalog, key);
  em_facts_add(facts, name, time > 0 ? em_format_duration((double)time).text : NULL);
}

static void add_size(GArray *facts, const char *name, gint64 amount, double kilobytes_each) {
  em_facts_add(facts, name, amount > 0 ? em_format_kilobytes((double)amount * kilobytes_each).text : NULL);
}

void em_facts_add_settings(GArray *facts, const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const char *target = em_catalog_get(catalog, EM_KEY_TARGET),
             *collected = em_catalog_get(catalog, EM_KEY_COLLECT),
             *call_graph = em_catalog_get(catalog, EM_KEY_CALL_GRAPH);
  const gint64 frequency = em_catalog_get_int(catalog, EM_KEY_FREQUENCY);
  em_facts_add(facts, _("Target"),
               collected && g_strcmp0(target, "system") == 0 ? _("Whole system") : target);
  em_facts_add(facts, _("Folder"), em_catalog_get(catalog, EM_KEY_FOLDER));
  em_facts_add(facts, _("Environment"), em_catalog_get(catalog, EM_KEY_ENVIRONMENT));
  em_facts_add(facts, _("Collected"), collected);
  add_time(facts, _("Time limit"), catalog, EM_KEY_DURATION);
  add_time(facts, _("Interval"), catalog, EM_KEY_INTERVAL);
  add_size(facts, _("Size limit"), em_catalog_get_int(catalog, EM_KEY_MAX_SIZE), 1.0 / 1024);
  add_size(facts, _("Buffer per CPU"), em_catalog_get_int(catalog, EM_KEY_BUFFER_SIZE), 1.0 / 1024);
  em_facts_add(facts, _("Sampled event"), em_catalog_get(catalog, EM_KEY_SAMPLED_EVENT));
  em_facts_add(facts, _("Frequency"),
               frequency > 0 ? em_label("%s Hz", em_format_count((double)frequency).text).text : NULL);
  em_facts_add(facts, _("Call stacks"),
               !call_graph                        ? NULL
               : g_str_equal(call_graph, "dwarf") ? "DWARF"
                                                  : _("Frame pointers"));
  em_facts_add(facts, _("System calls by"), em_catalog_get(catalog, EM_KEY_SYSCALL_METHOD));
}

void em_facts_add_node(GArray *facts, const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const char *route = em_catalog_get(catalog, EM_KEY_NODE_ROUTE);
  em_facts_add(facts, _("Node"), em_catalog_get(catalog, EM_KEY_NODE));
  em_facts_add(facts, _("Reached by"), route && *route ? route : NULL);
  em_facts_add(facts, _("Host"), em_catalog_get(catalog, EM_KEY_HOST));
  em_facts_add(facts, _("Kernel"), em_catalog_get(catalog, EM_KEY_KERNEL));
  em_facts_add(facts, _("Architecture"), em_catalog_get(catalog, EM_KEY_ARCHITECTURE));
  em_facts_add(facts, _("CPUs"), em_catalog_get(catalog, EM_KEY_CPUS));
  add_size(facts, _("Memory"), em_catalog_get_int(catalog, EM_KEY_MEMORY), 1);
}

void em_facts_add_outcome(GArray *facts, const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmRange span = em_recording_span(recording);
  em_facts_add(facts, _("Format"), em_catalog_get(catalog, EM_KEY_FORMAT));
  em_facts_add(facts, _("Made from"), em_catalog_get(catalog, EM_KEY_MERGED_FROM));
  if (em_recording_has_time(recording)) {
    add_wall_time(facts, _("Started"), catalog, span.from);
    add_wall_time(facts, _("Ended"), catalog, span.to);
    if (span.to - span.from > 1) /* A single moment has a span too. */
      em_facts_add(facts, _("Duration"), em_format_duration((double)(span.to - span.from)).text);
    em_facts_add(facts, _("Clock"), em_catalog_get(catalog, EM_KEY_CLOCK));
  }
  if (em_catalog_get(catalog, EM_KEY_COLLECT))
    em_facts_add(facts, _("End reason"), describe_end(em_catalog_get(catalog, EM_KEY_END_REASON)));
  em_facts_add(facts, _("Failure"), em_catalog_get(catalog, EM_KEY_FAILURE));
  em_facts_add(facts, _("Exit status"), em_catalog_get(catalog, EM_KEY_EXIT_STATUS));
  em_facts_add(facts, _("Ended by signal"), em_catalog_get(catalog, EM_KEY_EXIT_SIGNAL));
  add_size(facts, _("Stored size"), em_recording_size(recording), 1.0 / 1024);
}

GArray *em_facts_of_source(const EmRecording *recording) {
  GArray *facts = em_facts_new();
  em_facts_add_outcome(facts, recording);
  em_facts_add_settings(facts, recording);
  em_facts_add_node(facts, recording);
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
