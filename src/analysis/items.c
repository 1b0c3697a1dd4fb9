#include "analysis/items.h"

#include "analysis/events.h"
#include "analysis/lanes.h"
#include "analysis/names.h"
#include "analysis/timeline/stays.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "store/query.h"
#include "store/stacks.h"

#define STACK_FRAMES_SHOWN 4

/* The row that starts at `ts`, with the length of `wanted` where that is given. */
static EmItem read_item(EmRecording *recording, EmTrackId track, gint64 ts, const EmSummary *wanted) {
  EmItem item = {0};
  g_auto(EmScan) scan = em_scan(recording, track, (EmRange){ts, ts + 1});
  const gboolean has_length = em_layout_has_length(scan.layout);
  for (const gint64 *row; (row = em_scan_next(&scan));) {
    if (wanted && has_length && (row[0] != ts || row[1] != wanted->dur))
      continue;
    item = (EmItem){.track = track, .ts = row[0], .dur = has_length ? row[1] : 0};
    memcpy(&item.sched, row, scan.layout.width * sizeof *row);
  }
  return item;
}

EmItem em_item_find(EmRecording *recording, EmTrackId track, EmRange range) {
  const EmTrackKind kind = em_catalog_track(em_recording_catalog(recording), track)->kind;
  g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(EmSummary));
  em_query_zoom(recording, track, range, em_shift_for(range, 1), buckets);
  const EmSummary *best = NULL;
  gint64 best_overlap = -1;
  for (guint i = 0; i < buckets->len && g_array_index(buckets, EmSummary, i).ts < range.to; i++) {
    const EmSummary *bucket = &g_array_index(buckets, EmSummary, i);
    const gint64 end = kind == EM_TRACK_COUNTER  ? G_MAXINT64
                       : kind == EM_TRACK_SAMPLE ? bucket->ts
                                                 : em_interval_end(bucket->ts, bucket->dur);
    const gint64 overlap = kind == EM_TRACK_COUNTER ? 0 : em_range_overlap(range, bucket->ts, end);
    if (end < range.from || overlap < best_overlap || (kind == EM_TRACK_STATE && bucket->dur && !overlap))
      continue;
    best = bucket;
    best_overlap = overlap;
  }
  if (best)
    return read_item(recording, track, best->ts, best);
  return kind == EM_TRACK_STATE ? read_item(recording, track, range.from, NULL)
                                : (EmItem){0}; /* Summaries leave out sleep. */
}

static void add_link(GArray *facts, const EmCatalog *catalog, const char *name, EmPick pick) {
  if (pick.kind == EM_PICK_CPU ? pick.id == G_MAXUINT32 : pick.id == 0)
    return;
  g_autofree char *label = em_pick_label(catalog, pick);
  em_facts_add(facts, name, label);
  g_array_index(facts, EmFact, facts->len - 1).has_link = TRUE;
  g_array_index(facts, EmFact, facts->len - 1).link = pick;
}

static void add_stack(GArray *facts, EmRecording *recording, EmStackId stack) {
  const EmStacks *stacks = em_recording_stacks(recording);
  for (int depth = 0; stack && depth < STACK_FRAMES_SHOWN; depth++, stack = stacks->nodes[stack].parent) {
    const char *symbol =
        em_catalog_text(em_recording_catalog(recording), stacks->frames[stacks->nodes[stack].frame].symbol);
    em_facts_add(facts, depth ? _("Called from") : _("Function"), symbol ? symbol : "[unknown]");
  }
}

static void add_stay(GArray *facts, const EmCatalog *catalog, const EmStateRow *stay) {
  if (stay->flags & EM_STAY_HAS_PRIORITY)
    em_facts_add(facts, _("Priority"), em_label("%" G_GINT64_FORMAT, stay->priority).text);
  if (em_stay_is_from_interrupt(catalog, stay))
    em_facts_add(facts, _("Woken by"), _("Interrupt"));
  else
    add_link(facts, catalog, _("Woken by"), (EmPick){EM_PICK_THREAD, stay->waker});
  if (stay->flags & (EM_STAY_IO_WAIT | EM_STAY_NO_IO_WAIT))
    em_facts_add(facts, _("Waits for IO"), stay->flags & EM_STAY_IO_WAIT ? _("Yes") : _("No"));
  em_facts_add(facts, _("Blocked in"), em_catalog_text(catalog, stay->blocked_in));
}

GArray *em_facts_of_item(EmRecording *recording, const EmItem *item) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmTrack *track = em_catalog_track(catalog, item->track);
  const EmTrackKind kind = track->kind;
  const EmUtid utid = em_item_thread(catalog, item);
  const gint64 cpu = kind == EM_TRACK_STATE    ? item->state.cpu
                     : kind == EM_TRACK_SAMPLE ? item->sample.cpu
                                               : track->cpu;
  const gboolean is_slice = kind == EM_TRACK_SPAN || kind == EM_TRACK_ASYNC || kind == EM_TRACK_INSTANT;
  const char *title = kind == EM_TRACK_SCHED ? em_thread_name(catalog, utid)
                      : kind == EM_TRACK_STATE
                          ? em_state_label(em_catalog_text(catalog, item->state.state))
                          : em_catalog_text(catalog, is_slice ? item->slice.name : track->name);
  GArray *facts = em_facts_new();
  em_facts_add(facts, _("Name"), title ? title : _("Unknown"));
  if (kind == EM_TRACK_COUNTER) {
    g_autofree char *value = em_counter_format(catalog, track, item->counter.value);
    em_facts_add(facts, _("Value"), value);
  } else if (kind == EM_TRACK_SAMPLE) {
    add_stack(facts, recording, item->sample.stack);
  } else if (kind != EM_TRACK_INSTANT) {
    const gboolean is_open = item->dur < 0 || (kind == EM_TRACK_SCHED && em_run_is_lost(&item->sched));
    em_facts_add(facts, _("Duration"),
                 is_open ? _("No end was recorded") : em_format_duration((double)item->dur).text);
  }
  em_facts_add(facts, _("Start"), em_format_time(item->ts - em_recording_span(recording).from, 1).text);
  add_link(facts, catalog, _("Thread"), (EmPick){EM_PICK_THREAD, utid});
  add_link(facts, catalog, _("Process"),
           (EmPick){EM_PICK_PROCESS, utid ? em_catalog_thread(catalog, utid)->upid : track->upid});
  add_link(facts, catalog, _("CPU"), (EmPick){EM_PICK_CPU, cpu});
  if (kind == EM_TRACK_SCHED) {
    if (item->sched.priority != EM_UNKNOWN)
      em_facts_add(facts, _("Priority"), em_label("%" G_GINT64_FORMAT, item->sched.priority).text);
    em_facts_add(facts, _("End state"), em_state_label(em_catalog_text(catalog, item->sched.end_state)));
  }
  if (kind == EM_TRACK_STATE)
    add_stay(facts, catalog, &item->state);
  if (kind == EM_TRACK_SPAN)
    em_facts_add(facts, _("Depth"), em_label("%u", track->depth).text);
  if (is_slice)
    em_facts_add(facts, _("Category"), em_catalog_text(catalog, item->slice.category));
  em_facts_add(facts, _("Time stamp"), em_format_time(item->ts, 1).text);
  return facts;
}
