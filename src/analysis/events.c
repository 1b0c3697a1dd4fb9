#include "analysis/events.h"

#include "store/weights.h"

/* "sched:sched_switch", but not "cycles:ppp", whose suffix is modifiers. */
gboolean em_event_is_tracepoint(const char *name) {
  const char *colon = name ? strchr(name, ':') : NULL;
  return colon && colon[1 + strspn(colon + 1, "ukhIGHpPSDWebR")] != '\0';
}

gboolean em_event_is_time(const char *name) {
  return name && (g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock") ||
                  g_str_equal(name, "off-cpu"));
}

static int rank_of(const EmCatalog *catalog, EmStringId event) {
  const char *name = em_catalog_text(catalog, event);
  if (name && g_strcmp0(name, em_catalog_get(catalog, EM_KEY_MAIN_EVENT)) == 0)
    return -1;
  return em_event_is_tracepoint(name) ? 2 : g_strcmp0(name, "off-cpu") == 0;
}

static gint compare_events(gconstpointer a, gconstpointer b, gpointer catalog) {
  const EmEventCount *first = a, *second = b;
  const int by_kind = rank_of(catalog, first->name) - rank_of(catalog, second->name);
  return by_kind ? by_kind : (first->samples < second->samples) - (first->samples > second->samples);
}

GArray *em_events_list(const EmCatalog *catalog) {
  GArray *events = g_array_new(FALSE, TRUE, sizeof(EmEventCount));
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    if (track->kind != EM_TRACK_SAMPLE)
      continue;
    guint index = 0;
    while (index < events->len && g_array_index(events, EmEventCount, index).name != track->name)
      index++;
    g_array_set_size(events, MAX(events->len, index + 1));
    g_array_index(events, EmEventCount, index).name = track->name;
    g_array_index(events, EmEventCount, index).samples += track->rows;
  }
  g_array_sort_with_data(events, compare_events, (gpointer)catalog);
  return events;
}

EmStringId em_events_choose(const EmCatalog *catalog, const EmSelection *selection) {
  if (selection && selection->event)
    return selection->event;
  g_autoptr(GArray) events = em_events_list(catalog);
  return events->len ? g_array_index(events, EmEventCount, 0).name : 0;
}
