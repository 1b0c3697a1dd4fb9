/* Who ran while another waited. */
#include "analysis/findings/rules.h"

#include "analysis/timeline/stays.h"
#include "analysis/timeline/tally.h"
#include "store/query.h"

#define CITED 3
/* Enough to tell who it was. */
#define MOST_WAITS 20000
/* The key of a thread whose process is unknown, beside upids. */
#define OF_THREAD (G_GUINT64_CONSTANT(1) << 32)

static gint compare_totals(gconstpointer a, gconstpointer b) {
  const EmTally *first = a, *second = b;
  return (first->total < second->total) - (first->total > second->total);
}

/* Sorts the tallies. */
static char *cite(const EmCatalog *catalog, EmTallies *tallies, double whole) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_array_sort(tallies->list, compare_totals);
  for (guint i = 0; i < MIN(tallies->list->len, CITED); i++) {
    const EmTally *tally = em_tallies_at(tallies, i);
    const double percent = 100 * (double)tally->total / whole;
    g_autofree char *name = em_pick_label(
        catalog, (EmPick){tally->key & OF_THREAD ? EM_PICK_THREAD : EM_PICK_PROCESS, (guint32)tally->key});
    if (percent < 1)
      break;
    g_string_append(text, i ? ", " : "");
    g_string_append_printf(text, tally->key & OF_THREAD ? _("thread %s (%.0f%%)") : "%s (%.0f%%)", name,
                           percent);
  }
  return text->len ? g_strdup(text->str) : NULL;
}

static void add_runs(const EmInquiry *inquiry, EmTrackId cpu, EmRange wait, EmTallies *threads) {
  g_auto(EmScan) scan = em_scan(inquiry->recording, cpu, wait);
  for (const EmSchedRow *run; (run = em_scan_next(&scan));) {
    if (run->dur < 0)
      continue;
    EmTally *tally = em_tally_of(threads, run->utid);
    em_add_up(&tally->total, em_range_overlap(wait, run->ts, run->ts + run->dur));
    tally->min = run->priority;
  }
}

/* Returns the longest. */
static EmRange add_waits(const EmInquiry *inquiry, EmUtid utid, EmRange range, EmTallies *threads) {
  g_auto(EmIdMap) cpus = {0};
  const EmTrackId track = em_state_track(inquiry->catalog, utid);
  EmRange wait = {0}, longest = {0};
  if (!track)
    return longest;
  guint waits = 0;
  g_auto(EmScan) scan = em_scan(inquiry->recording, track, (EmRange){range.from, G_MAXINT64});
  for (const EmStateRow *row; waits < MOST_WAITS && (row = em_scan_next(&scan));) {
    if (wait.to && row->cpu >= 0) {
      if (!em_id_map_get(&cpus, row->cpu))
        em_id_map_set(&cpus, row->cpu, em_cpu_track(inquiry->catalog, row->cpu) + 1);
      if (em_id_map_get(&cpus, row->cpu) > 1)
        add_runs(inquiry, em_id_map_get(&cpus, row->cpu) - 1, wait, threads);
      longest = em_range_length(wait) > em_range_length(longest) ? wait : longest;
      waits++;
    }
    if (row->ts >= range.to)
      break;
    wait = row->dur > 0 && em_stay_class(inquiry->catalog, row) == EM_STATE_CLASS_RUNNABLE
               ? (EmRange){MAX(row->ts, range.from), MIN(row->ts + row->dur, range.to)}
               : (EmRange){0};
  }
  return longest;
}

EmRivals em_rivals_of(const EmInquiry *inquiry, EmUtid utid, EmRange range) {
  g_auto(EmTallies) threads = em_tallies_new(inquiry->recording, range),
                    owners = em_tallies_new(inquiry->recording, range);
  const EmUpid own = em_catalog_thread(inquiry->catalog, utid)->upid;
  EmRivals rivals = {.longest = add_waits(inquiry, utid, range, &threads)};
  g_array_sort(threads.list, compare_totals);
  for (guint i = 0; i < threads.list->len; i++) {
    const EmTally *tally = em_tallies_at(&threads, i);
    const EmUpid upid = em_catalog_thread(inquiry->catalog, tally->key)->upid;
    rivals.waited += (double)tally->total;
    if (em_catalog_is_idle(inquiry->catalog, tally->key)) {
      rivals.idle += (double)tally->total;
      continue;
    }
    em_add_up(&em_tally_of(&owners, upid && upid != own ? upid : OF_THREAD | tally->key)->total,
              tally->total);
    if (!rivals.first) {
      rivals.first = tally->key;
      rivals.priority = tally->min;
    }
  }
  rivals.text = cite(inquiry->catalog, &owners, rivals.waited);
  return rivals;
}

char *em_busiest_processes(const EmInquiry *inquiry, EmRange range, EmUpid except) {
  g_auto(EmTallies) owners = em_tallies_new(inquiry->recording, range);
  for (EmTrackId id = 1; id < em_catalog_count(inquiry->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(inquiry->catalog, id);
    if (track->kind != EM_TRACK_METRIC || track->utid || track->upid == except)
      continue;
    EmRollup rollup;
    em_query_rollup(inquiry->recording, id, range, &rollup);
    em_tally_of(&owners, track->upid)->total =
        (gint64)fmin(fmax(rollup.sum.values[EM_METRIC_CPU] / 100, 0), 0x1p61);
  }
  return cite(inquiry->catalog, &owners, em_range_length(range));
}
