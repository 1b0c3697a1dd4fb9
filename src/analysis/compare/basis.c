/* What two recordings have to agree on: whether each holds a whole run, and what was sampled. */
#include "analysis/compare/parts.h"
#include "analysis/events.h"
#include "base/error.h"
#include "base/text.h"

/* The command that `perf record` launched and followed alone; NULL if it watched anything else. */
static char **find_perf_command(char **words) {
  if (!words[0] || g_strcmp0(words[1], "record") != 0)
    return NULL;
  for (words += 2; *words && **words == '-'; words++) {
    if (g_str_equal(*words, "--"))
      return words + 1;
    if (g_regex_match_simple("^(-[gdqsvNBiT]*[aptuCG]|--(all-cpus|pid|tid|uid|cpu|cgroup)\\b)", *words, 0, 0))
      return NULL;
    if (words[1] &&
        g_regex_match_simple(
            "^(-[gdqsvNBiT]*[eFcomkjrD]|--(event|freq|count|output|call-graph|mmap-pages|clockid|filter|delay))$",
            *words, 0, 0))
      words++;
  }
  return words;
}

char *em_side_arguments(const EmSide *side) {
  const EmCatalog *catalog = em_recording_catalog(side->recording);
  const char *target = em_catalog_get(catalog, EM_KEY_TARGET);
  if (!target || em_selection_has_range(side->selection))
    return NULL;
  g_auto(GStrv) words = g_strsplit(target, " ", -1);
  const gboolean has_exited = em_catalog_get(catalog, EM_KEY_EXIT_STATUS) &&
                              g_strcmp0(em_catalog_get(catalog, EM_KEY_END_REASON), "exited") == 0;
  char **command = has_exited ? words : find_perf_command(words);
  /* These end by the clock, and not when some work is done. */
  if (!command || !*command ||
      g_strv_contains((const char *const[]){"sleep", "timeout", NULL}, em_text_basename(*command)))
    return NULL;
  return g_strjoinv(" ", command + 1);
}

/* Without its modifiers, and under one of its names. */
static char *plain_event(const char *name) {
  static const char *const synonyms[][2] = {{"task-clock", "cpu-clock"}, {"cpu-cycles", "cycles"}};
  char *plain =
      !name ? g_strdup("samples") : g_strndup(name, strcspn(name, em_event_is_tracepoint(name) ? "" : ":"));
  char *slash = strrchr(plain, '/');
  if (slash && slash != strchr(plain, '/'))
    slash[1] = '\0';
  for (guint i = 0; i < G_N_ELEMENTS(synonyms); i++)
    if (g_str_equal(plain, synonyms[i][0]))
      g_strlcpy(plain, synonyms[i][1], strlen(plain) + 1);
  return plain;
}

typedef struct {
  GArray *events; /* EmEventCount */
  GPtrArray *plain;
  GString *names;
} Offer;

static void clear_offer(Offer *offer) {
  g_array_unref(offer->events);
  g_ptr_array_unref(offer->plain);
  g_string_free(offer->names, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Offer, clear_offer)

static Offer offer_of(const EmSide *side) {
  const EmCatalog *catalog = em_recording_catalog(side->recording);
  const Offer offer = {em_events_list(catalog), g_ptr_array_new_with_free_func(g_free), g_string_new(NULL)};
  if (side->selection->event)
    g_array_append_vals(g_array_set_size(offer.events, 0), &(EmEventCount){side->selection->event}, 1);
  for (guint i = 0; i < offer.events->len; i++) {
    const char *name = em_catalog_text(catalog, g_array_index(offer.events, EmEventCount, i).name);
    g_ptr_array_add(offer.plain, plain_event(name));
    g_string_append_printf(offer.names, "%s%s", i ? ", " : "", name ? name : "samples");
  }
  return offer;
}

gboolean em_sides_match_events(const EmSide *sides, EmStringId *events, GError **error) {
  g_auto(Offer) before = offer_of(&sides[EM_BEFORE]), after = offer_of(&sides[EM_AFTER]);
  if (before.events->len == 0 || after.events->len == 0)
    return em_fail(error, EM_ERROR_INPUT, "%s",
                   before.events->len  ? _("The later recording has no stack samples.")
                   : after.events->len ? _("The earlier recording has no stack samples.")
                                       : _("Neither recording has stack samples."));
  for (guint i = 0, match = 0; i < before.events->len; i++) {
    if (!g_ptr_array_find_with_equal_func(after.plain, before.plain->pdata[i], g_str_equal, &match))
      continue;
    events[EM_BEFORE] = g_array_index(before.events, EmEventCount, i).name;
    events[EM_AFTER] = g_array_index(after.events, EmEventCount, match).name;
    /* A recording may have the event with several modifiers. */
    const char *name = em_catalog_text(em_recording_catalog(sides[EM_BEFORE].recording), events[EM_BEFORE]);
    for (guint j = 0; j < after.events->len; j++) {
      const EmStringId other = g_array_index(after.events, EmEventCount, j).name;
      if (g_strcmp0(em_catalog_text(em_recording_catalog(sides[EM_AFTER].recording), other), name) == 0)
        events[EM_AFTER] = other;
    }
    return TRUE;
  }
  return em_fail(
      error, EM_ERROR_INPUT,
      _("The samples are of different events: %s before, and %s after. Record both with the same one."),
      before.names->str, after.names->str);
}
