#include "analysis/timeline/lanes/samples.h"

#include "analysis/events.h"
#include "analysis/stack-filter.h"
#include "base/sort.h"
#include "base/text.h"
#include "store/query.h"

#define SAMPLES_IN_TOTAL 32
#define MOST_CPUS 65536
/* One stack in so many may be cut off, where it is deeper than this. */
#define RARE 100
#define SHALLOW 32

gboolean em_event_gives_usage(const char *name) {
  return name && !em_event_is_tracepoint(name) && !strstr(name, "stalled") &&
         (strstr(name, "-clock") || strstr(name, "cycles"));
}

/* For items that start with a time. */
static void sort_by_time(GArray **items) {
  g_autoptr(GArray) loose = *items;
  const gsize size = g_array_get_element_size(loose);
  g_autofree EmKeyed *keys = g_new(EmKeyed, loose->len);
  for (guint i = 0; i < loose->len; i++)
    keys[i] = (EmKeyed){em_key_of_int(G_STRUCT_MEMBER(gint64, loose->data, i * size)), i};
  em_sort_keyed(keys, loose->len);
  *items = g_array_set_size(g_array_new(FALSE, FALSE, size), loose->len);
  for (guint i = 0; i < loose->len; i++)
    memcpy((*items)->data + i * size, loose->data + keys[i].index * size, size);
}

/* Appends a track's samples, and to `gaps` the times between them. `depths` remembers each stack's. */
static void read_track(EmSampleIndex *index, EmTrackId id, guint16 *depths, GArray *gaps) {
  const EmCatalog *catalog = em_recording_catalog(index->recording);
  const EmUtid utid = em_catalog_track(catalog, id)->utid;
  const gboolean is_idle = utid && em_catalog_is_idle(catalog, utid);
  gint64 last = G_MAXINT64;
  g_auto(EmScan) scan = em_scan(index->recording, id, EM_ALL_TIME);
  for (const EmSampleRow *row; (row = em_scan_next(&scan)); last = row->ts) {
    guint depth = 0;
    EmStackId node = row->stack;
    for (; node && !depths[node]; node = index->stacks->nodes[node].parent)
      depth++;
    depth += depths[node];
    for (node = row->stack; node && !depths[node]; node = index->stacks->nodes[node].parent, depth--)
      depths[node] = MIN(depth, G_MAXUINT16);
    const EmLaneSample sample = {row->ts,
                                 row->weight,
                                 row->stack,
                                 id,
                                 row->cpu >= 0 && row->cpu < MOST_CPUS ? (gint32)row->cpu : EM_NO_CPU,
                                 depths[row->stack],
                                 em_stack_is_blank(index->stacks, row->stack),
                                 is_idle};
    g_array_append_val(index->samples, sample);
    if (row->ts > last && !is_idle)
      g_array_append_vals(gaps, &(gint64){row->ts - last}, 1);
  }
}

static void add_sample(const EmSampleIndex *index, EmSampleTotal *total, const EmLaneSample *sample) {
  const double time = sample->is_idle ? 0 : index->is_time ? sample->weight : (double)index->gap;
  total->count++;
  total->weight += sample->weight;
  total->time += time;
  if (!sample->is_blank)
    return;
  total->blank_count++;
  total->blank_weight += sample->weight;
  total->blank_time += time;
}

static void add_to_series(EmSampleIndex *index, EmPick owner, guint32 position) {
  gpointer key = GUINT_TO_POINTER(owner.id * 4 + owner.kind);
  EmSampleSeries *series = g_hash_table_lookup(index->series, key);
  if (!series) {
    series = g_new(EmSampleSeries, 1);
    *series = (EmSampleSeries){index, owner, g_array_new(FALSE, FALSE, sizeof(guint32)),
                               g_array_new(FALSE, FALSE, sizeof(EmSampleTotal)), 0};
    g_hash_table_insert(index->series, key, series);
  }
  g_array_append_val(series->order, position);
}

static void add_up(gpointer key, gpointer value, gpointer unused) {
  EmSampleSeries *series = value;
  EmSampleTotal total = {0};
  guint depths[EM_CHART_DEPTH + 1] = {0};
  for (guint i = 0; i <= series->order->len; i++) {
    if (i % SAMPLES_IN_TOTAL == 0)
      g_array_append_val(series->totals, total);
    if (i == series->order->len)
      break;
    add_sample(series->index, &total, em_sample_series_at(series, i));
    depths[MIN(em_sample_series_at(series, i)->depth, EM_CHART_DEPTH)]++;
  }
  guint deeper = 0;
  series->depth = EM_CHART_DEPTH;
  while (series->depth > 1 &&
         (deeper += depths[series->depth]) <= (series->depth > SHALLOW ? series->order->len / RARE : 0))
    series->depth--;
}

static void free_series(gpointer data) {
  EmSampleSeries *series = data;
  g_array_unref(series->order);
  g_array_unref(series->totals);
  g_free(series);
}

/* A clock says its period in each weight, unless the source left those out. */
static void find_period(EmSampleIndex *index, GArray *gaps) {
  const EmCatalog *catalog = em_recording_catalog(index->recording);
  const char *name = em_catalog_text(catalog, index->event);
  const gint64 frequency = em_catalog_get_int(catalog, EM_KEY_FREQUENCY);
  const double weight = index->samples->len ? g_array_index(index->samples, EmLaneSample, 0).weight : 0;
  index->is_wait = g_strcmp0(name, "off-cpu") == 0;
  index->is_time = index->is_wait || (em_event_is_time(name) && weight > 1);
  index->gap = gaps->len ? g_array_index(gaps, gint64, gaps->len / 2) : EM_MILLISECOND;
  if (!em_event_gives_usage(name))
    return;
  index->is_estimated = !index->is_time && frequency <= 0;
  index->has_usage = !index->is_estimated || gaps->len > 0;
  if (!index->is_estimated)
    index->gap = MAX(index->is_time ? (gint64)MIN(weight, 1e15) : EM_SECOND / frequency, 1);
}

EmSampleIndex *em_sample_index_new(EmRecording *recording, EmStringId event) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  EmSampleIndex *index = g_atomic_rc_box_new(EmSampleIndex);
  *index = (EmSampleIndex){em_recording_ref(recording), em_recording_stacks(recording), event,
                           .samples = g_array_new(FALSE, FALSE, sizeof(EmLaneSample)),
                           .series = g_hash_table_new_full(NULL, NULL, NULL, free_series)};
  g_autofree guint16 *depths = g_new0(guint16, index->stacks->node_count + 1);
  g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(gint64));
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++)
    if (em_catalog_track(catalog, id)->kind == EM_TRACK_SAMPLE &&
        em_catalog_track(catalog, id)->name == event)
      read_track(index, id, depths, gaps);
  sort_by_time(&index->samples);
  sort_by_time(&gaps);
  find_period(index, gaps);
  for (guint32 i = 0; i < index->samples->len; i++) {
    const EmLaneSample *sample = &g_array_index(index->samples, EmLaneSample, i);
    const EmTrack *track = em_catalog_track(catalog, sample->track);
    add_to_series(index, (EmPick){EM_PICK_PROCESS, 0}, i);
    if (sample->cpu >= 0)
      add_to_series(index, (EmPick){EM_PICK_CPU, sample->cpu}, i);
    if (em_catalog_track_process(catalog, track))
      add_to_series(index, (EmPick){EM_PICK_PROCESS, em_catalog_track_process(catalog, track)}, i);
    if (track->utid)
      add_to_series(index, (EmPick){EM_PICK_THREAD, track->utid}, i);
  }
  g_hash_table_foreach(index->series, add_up, NULL);
  return index;
}

EmSampleIndex *em_sample_index_ref(EmSampleIndex *index) {
  return g_atomic_rc_box_acquire(index);
}

static void clear(gpointer data) {
  EmSampleIndex *index = data;
  g_array_unref(index->samples);
  g_hash_table_unref(index->series);
  em_recording_unref(index->recording);
}

void em_sample_index_unref(EmSampleIndex *index) {
  g_atomic_rc_box_release_full(index, clear);
}

guint em_sample_series_find(const EmSampleSeries *series, gint64 ts) {
  guint first = 0;
  for (guint count = series->order->len; count > 0;) {
    const gboolean is_before = em_sample_series_at(series, first + count / 2)->ts < ts;
    first += is_before ? count / 2 + 1 : 0;
    count = is_before ? (count - 1) / 2 : count / 2;
  }
  return first;
}

static EmSampleTotal total_before(const EmSampleSeries *series, guint position) {
  EmSampleTotal total = g_array_index(series->totals, EmSampleTotal, position / SAMPLES_IN_TOTAL);
  for (guint i = position - position % SAMPLES_IN_TOTAL; i < position; i++)
    add_sample(series->index, &total, em_sample_series_at(series, i));
  return total;
}

EmSampleTotal em_sample_series_total(const EmSampleSeries *series, EmRange range) {
  const guint first = em_sample_series_find(series, range.from),
              after = em_sample_series_find(series, range.to);
  if (first >= after)
    return (EmSampleTotal){0};
  const EmSampleTotal a = total_before(series, first), b = total_before(series, after);
  return (EmSampleTotal){b.count - a.count,
                         b.weight - a.weight,
                         b.time - a.time,
                         b.blank_count - a.blank_count,
                         b.blank_weight - a.blank_weight,
                         b.blank_time - a.blank_time};
}

const EmLaneSample *em_sample_series_during(const EmSampleSeries *series, EmRange range) {
  const guint position = em_sample_series_find(series, range.from + 1);
  const EmLaneSample *before = position ? em_sample_series_at(series, position - 1) : NULL,
                     *after = position < series->order->len ? em_sample_series_at(series, position) : NULL;
  if (before) {
    const double length = series->index->is_wait ? before->weight : (double)series->index->gap;
    /* A sample that comes a little late leaves no hole. */
    const gboolean is_followed =
        after && !series->index->is_wait && (double)(after->ts - before->ts) < 1.5 * length;
    if (is_followed || (double)(range.from - before->ts) < length)
      return before;
  }
  return after && after->ts < range.to ? after : NULL;
}

double em_sample_series_usage(const EmSampleSeries *series, double time, EmRange range) {
  const double usage = time / (double)MAX(range.to - range.from, 1);
  return series->owner.kind == EM_PICK_PROCESS ? usage : MIN(usage, 1);
}

EmItem em_sample_item(const EmLaneSample *sample) {
  return (EmItem){sample->track, sample->ts, 0,
                  .sample = {sample->ts, sample->cpu, sample->stack, sample->weight}};
}

char *em_sample_frame_name(const EmCatalog *catalog, const EmFrameRow *frame) {
  const char *library = em_text_basename(em_catalog_text(catalog, frame->library));
  if (frame->symbol)
    return g_strdup(em_catalog_text(catalog, frame->symbol));
  if (frame->address == EM_UNKNOWN || !(frame->address || library))
    return g_strdup("[unknown]");
  return g_strdup_printf("%s%s0x%" G_GINT64_MODIFIER "x", library ? library : "", library ? "+" : "",
                         frame->address);
}
