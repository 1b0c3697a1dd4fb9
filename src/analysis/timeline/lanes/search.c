#include "analysis/timeline/lanes/search.h"

#include "analysis/names.h"
#include "base/text.h"
#include "store/query.h"

static const EmCallMatch *call_at(const EmSearch *search, guint index) {
  return &g_array_index(search->calls, EmCallMatch, index);
}

static gint compare_in_track(gconstpointer a, gconstpointer b) {
  const EmCallMatch *first = a, *second = b;
  if (first->track != second->track)
    return first->track < second->track ? -1 : 1;
  return (first->ts > second->ts) - (first->ts < second->ts);
}

static gint compare_in_time(gconstpointer a, gconstpointer b, gpointer search) {
  const gint64 first = call_at(search, *(const guint32 *)a)->ts,
               second = call_at(search, *(const guint32 *)b)->ts;
  return (first > second) - (first < second);
}

static void find_calls(EmSearch *search) {
  const EmCatalog *catalog = search->digest->catalog;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrackKind kind = em_catalog_track(catalog, id)->kind;
    if (kind != EM_TRACK_SPAN && kind != EM_TRACK_ASYNC && kind != EM_TRACK_INSTANT)
      continue;
    g_auto(EmScan) scan = em_scan(search->digest->recording, id, EM_ALL_TIME);
    for (const EmSliceRow *row; (row = em_scan_next(&scan));)
      if (search->names[row->name])
        g_array_append_vals(search->calls, &(EmCallMatch){row->ts, id, row->name}, 1);
  }
  g_array_sort(search->calls, compare_in_track);
  search->order = g_new(guint32, search->calls->len);
  for (guint32 i = 0; i < search->calls->len; i++)
    search->order[i] = i;
  g_qsort_with_data(search->order, (gint)search->calls->len, sizeof *search->order, compare_in_time, search);
}

/* Only those that have a lane. */
static void find_owners(EmSearch *search, const char *text) {
  const EmCatalog *catalog = search->digest->catalog;
  gint64 number = 0;
  const gboolean is_number = em_span_to_int(em_span(text), &number);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    const EmUpid upid = em_catalog_track_process(catalog, track);
    const EmProcess *process = em_catalog_process(catalog, upid);
    const EmThread *thread = em_catalog_thread(catalog, track->utid);
    if (!em_kind_has_summaries(track->kind))
      continue;
    if (upid && (search->names[process->name] || (is_number && process->pid == number)))
      search->processes[upid] = TRUE;
    if (track->utid && (search->names[thread->name] || (is_number && thread->tid == number)))
      search->threads[track->utid] = TRUE;
  }
  for (EmUpid upid = 1; upid < em_catalog_count(catalog, EM_PROCESSES); upid++)
    if (search->processes[upid])
      g_array_append_vals(search->owners, &(EmPick){EM_PICK_PROCESS, upid}, 1);
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++)
    if (search->threads[utid])
      g_array_append_vals(search->owners, &(EmPick){EM_PICK_THREAD, utid}, 1);
}

EmSearch *em_search_new(EmDigest *digest, const char *text, gboolean is_exact) {
  const EmCatalog *catalog = digest->catalog;
  EmSearch *search = g_new(EmSearch, 1);
  *search = (EmSearch){em_digest_ref(digest),
                       em_picks_new(),
                       g_array_new(FALSE, FALSE, sizeof(EmCallMatch)),
                       NULL,
                       g_new0(guint8, em_strings_count(catalog->strings)),
                       g_new0(guint8, em_catalog_count(catalog, EM_PROCESSES)),
                       g_new0(guint8, em_catalog_count(catalog, EM_THREADS))};
  gboolean has_names = FALSE;
  for (EmStringId id = 1; id < em_strings_count(catalog->strings); id++) {
    const char *name = em_catalog_text(catalog, id);
    search->names[id] = is_exact ? g_strcmp0(name, text) == 0 : em_text_contains(name, text);
    has_names |= search->names[id];
  }
  if (!is_exact)
    find_owners(search, text);
  if (has_names)
    find_calls(search);
  return search;
}

void em_search_free(EmSearch *search) {
  em_digest_unref(search->digest);
  g_array_unref(search->owners);
  g_array_unref(search->calls);
  g_free(search->order);
  g_free(search->names);
  g_free(search->processes);
  g_free(search->threads);
  g_free(search);
}

static EmItem read_call(const EmSearch *search, guint index) {
  const EmCallMatch *match = call_at(search, index);
  g_auto(EmScan) scan = em_scan(search->digest->recording, match->track, (EmRange){match->ts, match->ts + 1});
  for (const EmSliceRow *row; (row = em_scan_next(&scan));)
    if (row->ts == match->ts && row->name == match->name)
      return (EmItem){match->track, row->ts, row->dur, .slice = *row};
  return (EmItem){0};
}

EmItem em_search_item(const EmSearch *search, guint number) {
  return read_call(search, search->order[number - search->owners->len]);
}

/* The index of the first call that is neither on an earlier track nor earlier on this one. */
static guint find_call(const EmSearch *search, EmTrackId track, gint64 ts) {
  const EmCallMatch wanted = {ts, track, 0};
  guint before = 0;
  for (guint step = 1U << g_bit_storage(search->calls->len) >> 1; step; step /= 2)
    if (before + step <= search->calls->len &&
        compare_in_track(call_at(search, before + step - 1), &wanted) < 0)
      before += step;
  return before;
}

int em_search_first_in(const EmSearch *search, const EmSelection *selection, EmRange range) {
  const EmCatalog *catalog = search->digest->catalog;
  for (guint i = 0; i < search->calls->len && call_at(search, search->order[i])->ts < range.to; i++) {
    const guint index = search->order[i];
    const EmCallMatch *match = call_at(search, index);
    /* Calls of one track do not overlap, so only its last one before the range can reach into it. */
    if (match->ts < range.from && index + 1 < search->calls->len && match[1].track == match->track &&
        match[1].ts < range.from)
      continue;
    if (!em_selection_covers_track(selection, catalog, em_catalog_track(catalog, match->track)))
      continue;
    if (match->ts >= range.from || em_interval_end(match->ts, read_call(search, index).dur) > range.from)
      return (int)(search->owners->len + i);
  }
  return -1;
}

gint64 em_search_next_on(const EmSearch *search, EmTrackId track, gint64 ts) {
  const guint index = find_call(search, track, ts);
  return index < search->calls->len && call_at(search, index)->track == track ? call_at(search, index)->ts
                                                                              : G_MAXINT64;
}

gboolean em_search_has_name(const EmSearch *search, EmStringId name) {
  return name < em_strings_count(search->digest->catalog->strings) && search->names[name];
}

gboolean em_search_has_owner(const EmSearch *search, EmPick owner) {
  const EmCatalog *catalog = search->digest->catalog;
  if (owner.kind == EM_PICK_THREAD)
    return owner.id < em_catalog_count(catalog, EM_THREADS) &&
           (search->threads[owner.id] || search->processes[em_catalog_thread(catalog, owner.id)->upid]);
  return owner.kind == EM_PICK_PROCESS && owner.id < em_catalog_count(catalog, EM_PROCESSES) &&
         search->processes[owner.id];
}
