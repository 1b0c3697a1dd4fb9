#include "analysis/findings/inquiry.h"

#include "analysis/names.h"
#include "store/query.h"

#define NARROWEST_BIN (50 * EM_MILLISECOND)
#define KTHREADD 2

static void free_actor(gpointer data) {
  EmActor *actor = data;
  g_ptr_array_unref(actor->threads);
  g_clear_pointer(&actor->samples, g_array_unref);
  g_clear_pointer(&actor->waits, g_array_unref);
  g_clear_pointer(&actor->calls, g_array_unref);
  g_free(actor->bins);
  g_free(actor->name);
  g_free(actor);
}

static EmActor *add_actor(EmInquiry *inquiry, EmPick pick, EmUpid upid, gboolean is_whole) {
  EmActor *actor = g_new(EmActor, 1);
  *actor = (EmActor){pick, upid, g_ptr_array_new(), .priority = EM_UNKNOWN};
  g_ptr_array_add(inquiry->owned, actor);
  if (pick.kind == EM_PICK_THREAD)
    g_ptr_array_add(actor->threads, actor);
  if (is_whole) {
    actor->samples = g_array_new(FALSE, FALSE, sizeof(EmStackTotal));
    actor->waits = g_array_new(FALSE, FALSE, sizeof(EmStackTotal));
    actor->calls = g_array_new(FALSE, FALSE, sizeof(EmTrackId));
    g_ptr_array_add(inquiry->actors, actor);
  }
  return actor;
}

/* A flag by upid. Scheduling covers the whole machine, but a task is about its targets, unless others are
 * picked. */
static guint8 *find_targets(const EmInquiry *inquiry) {
  const EmCatalog *catalog = inquiry->catalog;
  const guint32 count = em_catalog_count(catalog, EM_PROCESSES);
  const gboolean is_narrow = em_catalog_get(catalog, EM_KEY_COLLECT) && inquiry->selection->picks->len == 0 &&
                             g_strcmp0(em_catalog_get(catalog, EM_KEY_TARGET), "system") != 0;
  guint8 *is_target = g_new(guint8, count);
  for (EmUpid upid = 0; upid < count; upid++)
    is_target[upid] = !is_narrow || em_catalog_process(catalog, upid)->cmdline;
  for (EmTrackId id = 1; is_narrow && id < em_catalog_count(catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(catalog, id);
    const EmUpid upid = em_catalog_track_process(catalog, track);
    if (upid < count &&
        (track->kind == EM_TRACK_METRIC || track->kind == EM_TRACK_SAMPLE || track->kind == EM_TRACK_SYSCALL))
      is_target[upid] = TRUE;
  }
  return is_target;
}

static void add_actors(EmInquiry *inquiry, EmActor **by_upid) {
  const EmCatalog *catalog = inquiry->catalog;
  const guint32 processes = em_catalog_count(catalog, EM_PROCESSES);
  g_autofree guint8 *is_target = find_targets(inquiry);
  for (EmUpid upid = 1; upid < processes; upid++)
    if (is_target[upid] && em_selection_has_process(inquiry->selection, upid))
      by_upid[upid] = add_actor(inquiry, (EmPick){EM_PICK_PROCESS, upid}, upid, TRUE);
  for (EmUtid utid = 0; utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    const EmUpid upid = em_catalog_thread(catalog, utid)->upid;
    if (upid >= processes || !is_target[upid] || (utid && em_catalog_is_idle(catalog, utid)) ||
        !em_selection_has_thread(inquiry->selection, catalog, utid))
      continue;
    EmActor *thread = add_actor(inquiry, (EmPick){EM_PICK_THREAD, utid}, upid, !by_upid[upid]);
    inquiry->by_utid[utid] = thread;
    inquiry->whole_of[utid] = by_upid[upid] ? by_upid[upid] : thread;
    if (by_upid[upid])
      g_ptr_array_add(by_upid[upid]->threads, thread);
  }
}

static void assign_tracks(EmInquiry *inquiry, EmActor *const *by_upid) {
  for (EmTrackId id = 1; id < em_catalog_count(inquiry->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(inquiry->catalog, id);
    if (track->utid >= em_catalog_count(inquiry->catalog, EM_THREADS) ||
        track->upid >= em_catalog_count(inquiry->catalog, EM_PROCESSES))
      continue;
    EmActor *actor = track->upid && !track->utid ? by_upid[track->upid] : inquiry->by_utid[track->utid];
    if (track->kind == EM_TRACK_COUNTER && track->cpu == EM_NO_CPU)
      g_array_append_val(inquiry->counters, id);
    else if (actor && track->kind == EM_TRACK_METRIC)
      em_query_rollup(inquiry->recording, actor->metrics = id, inquiry->range, &actor->rollup);
    else if (actor && track->kind == EM_TRACK_STATE)
      actor->states = id;
    else if (actor && track->kind == EM_TRACK_SYSCALL)
      g_array_append_val((actor->calls ? actor : inquiry->whole_of[track->utid])->calls, id);
  }
}

static void need_bins(EmActor *actor) {
  if (!actor->bins)
    actor->bins = g_malloc0(EM_N_BINNED_MEASURES * sizeof *actor->bins);
}

void em_actor_add(const EmInquiry *inquiry, EmActor *thread, EmMeasure measure, EmRange when, double amount) {
  const gint64 from = MAX(when.from, inquiry->range.from) - inquiry->range.from,
               to = MIN(when.to, inquiry->range.to) - inquiry->range.from, width = inquiry->bin_width;
  if (from >= to)
    return;
  need_bins(thread);
  const double density = amount / em_range_length(when);
  for (gint64 bin = from / width; bin * width < to; bin++)
    thread->bins[measure][bin] += density * (double)(MIN(to, (bin + 1) * width) - MAX(from, bin * width));
}

static void sum_threads(EmActor *process) {
  for (guint i = 0; i < process->threads->len; i++) {
    const EmActor *thread = em_actor_at(process->threads, i);
    if (!thread->bins)
      continue;
    need_bins(process);
    for (EmMeasure measure = 0; measure < EM_N_BINNED_MEASURES; measure++)
      for (int bin = 0; bin < EM_BINS; bin++)
        process->bins[measure][bin] += thread->bins[measure][bin];
  }
}

static EmSelection *without_cpus(const EmSelection *selection) {
  EmSelection *copy = em_selection_copy(selection);
  for (guint i = copy->picks->len; i-- > 0;)
    if (g_array_index(copy->picks, EmPick, i).kind == EM_PICK_CPU)
      g_array_remove_index(copy->picks, i);
  return copy;
}

EmInquiry *em_inquiry_new(EmRecording *recording, const EmSelection *selection) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmRange range = em_selection_span(selection, recording);
  const guint32 threads = em_catalog_count(catalog, EM_THREADS);
  EmInquiry *inquiry = g_new(EmInquiry, 1);
  *inquiry = (EmInquiry){recording,
                         catalog,
                         without_cpus(selection),
                         range,
                         MAX((range.to - range.from) / EM_BINS + 1, NARROWEST_BIN),
                         .actors = g_ptr_array_new(),
                         .by_utid = g_new0(EmActor *, threads),
                         .whole_of = g_new0(EmActor *, threads),
                         .handovers = g_array_new(FALSE, FALSE, sizeof(EmHandover)),
                         .counters = g_array_new(FALSE, FALSE, sizeof(EmTrackId)),
                         .sample_time = NAN,
                         .owned = g_ptr_array_new_with_free_func(free_actor)};
  g_autofree EmActor **by_upid = g_new0(EmActor *, em_catalog_count(catalog, EM_PROCESSES));
  add_actors(inquiry, by_upid);
  assign_tracks(inquiry, by_upid);
  em_survey_states(inquiry);
  em_survey_samples(inquiry);
  for (guint i = 0; i < inquiry->actors->len; i++)
    if (em_actor_at(inquiry->actors, i)->pick.kind == EM_PICK_PROCESS)
      sum_threads(em_actor_at(inquiry->actors, i));
  return inquiry;
}

void em_inquiry_free(EmInquiry *inquiry) {
  em_selection_free(inquiry->selection);
  g_ptr_array_unref(inquiry->actors);
  g_ptr_array_unref(inquiry->owned);
  g_array_unref(inquiry->handovers);
  g_array_unref(inquiry->counters);
  g_free(inquiry->by_utid);
  g_free(inquiry->whole_of);
  g_free(inquiry);
}

const char *em_actor_name(const EmInquiry *inquiry, EmActor *actor) {
  if (!actor->name)
    actor->name = actor->pick.id ? em_pick_label(inquiry->catalog, actor->pick)
                                 : g_strdup(actor->calls->len ? _("the traced program") : _("the profile"));
  return actor->name;
}

/* Most of the kernel's threads are named like "kworker/0:1" or "jbd2/vda-8". */
static gboolean has_kernel_name(const char *name) {
  static const char *const prefixes[] = {"kswapd",  "kcompactd", "khugepaged", "rcu_",
                                         "mmcqd",   "xfsaild",   "f2fs_",      "flush-",
                                         "dmcrypt", "txg_",      "btrfs-",     "usb-storage"};
  for (guint i = 0; name && i < G_N_ELEMENTS(prefixes); i++)
    if (g_str_has_prefix(name, prefixes[i]))
      return TRUE;
  return name && name[0] != '/' && name[0] != '.' && strchr(name, '/');
}

gboolean em_actor_is_kernel(const EmInquiry *inquiry, const EmActor *actor) {
  const EmCatalog *catalog = inquiry->catalog;
  const EmProcess *parent = em_catalog_process(catalog, em_catalog_process(catalog, actor->upid)->parent);
  if (actor->rollup.known.values[EM_METRIC_VSZ] > 0)
    return actor->rollup.peak.values[EM_METRIC_VSZ] == 0;
  return (parent->pid == KTHREADD && g_strcmp0(em_catalog_text(catalog, parent->name), "kthreadd") == 0) ||
         has_kernel_name(actor->pick.kind == EM_PICK_THREAD ? em_thread_name(catalog, actor->pick.id)
                                                            : em_process_name(catalog, actor->upid));
}

double em_inquiry_cpus(const EmInquiry *inquiry) {
  gint64 cpus = em_catalog_get_int(inquiry->catalog, EM_KEY_CPUS);
  for (EmTrackId id = 1; id < em_catalog_count(inquiry->catalog, EM_TRACKS); id++)
    if (em_catalog_track(inquiry->catalog, id)->kind == EM_TRACK_SCHED)
      cpus = MAX(cpus, em_catalog_track(inquiry->catalog, id)->cpu + 1);
  return cpus > 0 ? (double)cpus : NAN;
}
