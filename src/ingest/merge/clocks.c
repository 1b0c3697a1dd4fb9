#include "ingest/merge/clocks.h"

/* A clock that counts from a boot says nothing of which boot, so recordings this far apart are taken for
 * strangers. */
#define MOST_APART (3600 * EM_SECOND)
/* Times that count from a recording's own start overlap by accident. */
#define NEAR_ZERO (10 * EM_SECOND)
/* Reports print the wall clock in whole seconds. */
#define WALL_CLOCK_SLACK (2 * EM_SECOND)
/* Less than lies between two time zones. */
#define MOST_APART_IN_A_DAY (600 * EM_SECOND)

/* What the clock `name` reads, less the recording's own time. */
static gboolean find_lead(const EmCatalog *catalog, const char *name, gint64 *lead) {
  *lead = 0;
  if (g_strcmp0(em_catalog_get(catalog, EM_KEY_CLOCK), name) == 0)
    return TRUE;
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_CLOCKS); id++) {
    const EmClock *clock = em_catalog_clock(catalog, id);
    if (g_strcmp0(em_catalog_text(catalog, clock->name), name) == 0)
      return !__builtin_sub_overflow(clock->value, clock->ts, lead) && *lead > -EM_TIME_MAX &&
             *lead < EM_TIME_MAX;
  }
  return FALSE;
}

static gboolean link_by(const EmCatalog *first, const EmCatalog *second, const char *name, gint64 *shift) {
  gint64 leads[2];
  const gboolean is_known = name && find_lead(first, name, &leads[0]) && find_lead(second, name, &leads[1]);
  *shift = is_known ? leads[1] - leads[0] : 0;
  return is_known;
}

/* Negative where they overlap. */
static double distance(const EmRecording *first, const EmRecording *second, gint64 shift) {
  const EmRange a = em_recording_span(first), b = em_recording_span(second);
  return MAX((double)a.from - (double)b.to - (double)shift, (double)b.from + (double)shift - (double)a.to);
}

/* Of the recording's start. A wall clock is read in this machine's zone. */
static gboolean find_time_of_day(const EmRecording *recording, gint64 *time) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const gboolean is_printed = find_lead(catalog, EM_CLOCK_TIME_OF_DAY, time);
  if (!is_printed && !find_lead(catalog, "realtime", time))
    return FALSE;
  *time += em_recording_span(recording).from;
  g_autoptr(GDateTime) date = is_printed ? NULL : g_date_time_new_from_unix_local(*time / EM_SECOND);
  *time = (*time % EM_DAY + (date ? g_date_time_get_utc_offset(date) * EM_MICROSECOND : 0)) % EM_DAY;
  return TRUE;
}

/* Takes the day that brings the starts closest. */
static gboolean link_by_time_of_day(const EmRecording *first, const EmRecording *second, gint64 *shift) {
  gint64 starts[2];
  if (!find_time_of_day(first, &starts[0]) || !find_time_of_day(second, &starts[1]))
    return FALSE;
  const gint64 later = (starts[1] - starts[0] + 2 * EM_DAY + EM_DAY / 2) % EM_DAY - EM_DAY / 2;
  *shift = em_recording_span(first).from + later - em_recording_span(second).from;
  return distance(first, second, *shift) < MOST_APART_IN_A_DAY;
}

static gboolean counts_from_own_start(const EmRecording *recording) {
  return em_recording_span(recording).from == 0 &&
         !em_catalog_get(em_recording_catalog(recording), EM_KEY_CLOCK);
}

static gboolean counts_from_boot(const EmRecording *recording) {
  const char *name = em_catalog_get(em_recording_catalog(recording), EM_KEY_CLOCK);
  return em_recording_span(recording).from > NEAR_ZERO ||
         (name &&
          g_strv_contains((const char *const[]){"perf", "ftrace", "monotonic", "boottime", NULL}, name));
}

static gboolean agree_on(const EmCatalog *first, const EmCatalog *second, const char *key) {
  return g_strcmp0(em_catalog_get(first, key), em_catalog_get(second, key)) == 0;
}

gboolean em_may_share_machine(const EmCatalog *first, const EmCatalog *second) {
  return !em_catalog_get(first, EM_KEY_HOST) || !em_catalog_get(second, EM_KEY_HOST) ||
         agree_on(first, second, EM_KEY_HOST);
}

EmClockLink em_clocks_link(const EmRecording *first, const EmRecording *second) {
  const EmCatalog *a = em_recording_catalog(first), *b = em_recording_catalog(second);
  if (!em_recording_has_time(first) || !em_recording_has_time(second))
    return (EmClockLink){em_recording_has_time(first) == em_recording_has_time(second) ? EM_CLOCKS_RELATED
                                                                                       : EM_CLOCKS_UNRELATED};
  gint64 wall = 0, shift = 0;
  const gboolean has_wall = link_by(a, b, "realtime", &wall);
  if (!em_may_share_machine(a, b))
    return (EmClockLink){has_wall ? EM_CLOCKS_RELATED : EM_CLOCKS_UNRELATED, wall};

  /* These are finer than the wall clock, which also gets set; but it tells one boot from another. */
  const char *const names[] = {em_catalog_get(a, EM_KEY_CLOCK), em_catalog_get(b, EM_KEY_CLOCK), "monotonic",
                               "boottime", "monotonic_raw"};
  for (guint i = 0; i < G_N_ELEMENTS(names); i++)
    if (link_by(a, b, names[i], &shift) && (has_wall ? ABS((double)shift - (double)wall) < WALL_CLOCK_SLACK
                                                     : distance(first, second, shift) < MOST_APART))
      return (EmClockLink){EM_CLOCKS_RELATED, shift};
  if (has_wall)
    return (EmClockLink){EM_CLOCKS_RELATED, wall};
  if (link_by_time_of_day(first, second, &shift))
    return (EmClockLink){EM_CLOCKS_ASSUMED, shift};
  if (counts_from_own_start(first) && counts_from_own_start(second))
    return (EmClockLink){EM_CLOCKS_UNRELATED};

  const double apart = distance(first, second, 0);
  const gboolean fits = agree_on(a, b, EM_KEY_FORMAT) && agree_on(a, b, EM_KEY_CLOCK)
                            ? apart < MOST_APART
                            : apart < EM_SECOND && counts_from_boot(first) && counts_from_boot(second);
  return (EmClockLink){fits ? EM_CLOCKS_ASSUMED : EM_CLOCKS_UNRELATED};
}
