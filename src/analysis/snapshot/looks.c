/* Each distinct stack is walked once, however many looks have it. */
#include "analysis/snapshot/looks.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/id-map.h"
#include "base/text.h"
#include "base/units.h"
#include "store/query.h"

typedef struct {
  GArray *steps;
  const char *cgroup, *name;
  guint32 code; /* The same for stacks with the same code. */
} Path;

typedef struct {
  EmLooks *looks;
  const EmCatalog *catalog;
  const EmStacks *stacks;
  gint64 to_realtime; /* Or EM_UNKNOWN. */
  EmIdMap path_by_stack, places, codes;
  EmTrackId *instants; /* By utid. */
} Builder;

static void free_path(gpointer path) {
  g_array_unref(((Path *)path)->steps);
  g_free(path);
}

static guint32 intern(EmIdMap *map, guint64 key) {
  if (!em_id_map_get(map, key))
    em_id_map_set(map, key, (guint32)map->used + 1);
  return em_id_map_get(map, key);
}

static EmStepKind kind_of(const EmFunction *function) {
  if (!em_library_is_context(function->library))
    return function->flags & EM_FRAME_KERNEL ? EM_STEP_KERNEL : EM_STEP_USER;
  return g_str_equal(function->library, EM_CONTEXT_PROCESS)  ? EM_STEP_PROCESS
         : g_str_equal(function->library, EM_CONTEXT_THREAD) ? EM_STEP_THREAD
                                                             : EM_STEP_NOTE;
}

static void add_step(Builder *builder, Path *path, guint32 frame_id) {
  const EmFrameRow *frame = &builder->stacks->frames[frame_id];
  const guint32 id = em_stack_filter_function_id(builder->looks->names, frame_id);
  const EmFunction function = em_stack_filter_function(builder->looks->names, id);
  EmSpan cgroup = em_span(function.name);
  if (g_strcmp0(function.library, EM_CONTEXT_CGROUP) == 0 && em_span_take(&cgroup, EM_CGROUP_PREFIX) &&
      em_span_take_suffix(&cgroup, "]")) {
    path->cgroup =
        g_string_chunk_insert_len(builder->looks->texts, cgroup.start, (gssize)em_span_length(cgroup));
    return;
  }
  const EmStep step = {
      kind_of(&function), function.name,  function.library, em_catalog_text(builder->catalog, frame->file),
      frame->line,        frame->address, function.flags};
  g_array_append_val(path->steps, step);
  if (step.kind == EM_STEP_THREAD && frame->symbol)
    path->name = step.name;
  if (step.kind <= EM_STEP_USER)
    path->code =
        intern(&builder->codes, em_pair(path->code, intern(&builder->places, em_pair(id, frame->line))));
}

static const Path *path_of(Builder *builder, EmStackId stack) {
  GPtrArray *paths = builder->looks->paths;
  const guint32 known = em_id_map_get(&builder->path_by_stack, stack);
  if (known)
    return paths->pdata[known - 1];
  Path *path = g_new0(Path, 1);
  path->steps = g_array_new(FALSE, FALSE, sizeof(EmStep));
  for (EmStackId id = stack < builder->stacks->node_count ? stack : 0; id;
       id = builder->stacks->nodes[id].parent)
    add_step(builder, path, builder->stacks->nodes[id].frame);
  g_ptr_array_add(paths, path);
  em_id_map_set(&builder->path_by_stack, stack, paths->len);
  return path;
}

static gboolean is_time(gint64 ts) {
  return ts >= 0 && ts < EM_TIME_MAX;
}

static void read_facts(Builder *builder, const EmSliceRow *instant, EmThreadLook *look) {
  const char *arguments = em_catalog_text(builder->catalog, instant->arguments),
             *title = em_catalog_text(builder->catalog, instant->name);
  look->ts = instant->ts;
  if (builder->to_realtime != EM_UNKNOWN && is_time(instant->ts))
    look->realtime = instant->ts + builder->to_realtime;
  look->title = g_strcmp0(title, EM_SNAPSHOT) == 0 ? NULL : title;
  for (EmSpan lines = em_span(arguments ? arguments : ""); !em_span_is_empty(lines);) {
    EmSpan value = em_span_take_until(&lines, '\n');
    const EmSpan key = em_span_take_until(&value, '=');
    if (em_span_is(key, EM_ARGUMENT_STATE) && !em_span_is_empty(value))
      look->state = g_string_chunk_insert_const(builder->looks->texts, (char[]){*value.start, '\0'});
    else if (em_span_is(key, EM_ARGUMENT_INNER_PID))
      em_span_to_int(value, &look->inner_pid);
    else if (em_span_is(key, EM_ARGUMENT_INNER_TID))
      em_span_to_int(value, &look->inner_tid);
    for (EmStackGap gap = 0; gap < EM_N_GAPS; gap++)
      look->gaps |= (guint32)em_span_is(key, em_gap_words[gap].kind) << gap;
  }
}

/* A thread's instants were written with its samples, so they come in the same order. Until the looks are
 * grouped, `group` is their code. */
static void add_track(Builder *builder, EmTrackId track, EmRange range) {
  const EmUtid utid = em_catalog_track(builder->catalog, track)->utid;
  const EmThread *thread = em_catalog_thread(builder->catalog, utid);
  g_auto(EmScan) samples = em_scan(builder->looks->recording, track, range);
  g_autoptr(GArray) instants = g_array_new(FALSE, FALSE, sizeof(EmSliceRow));
  EmIdMap next_at = {0};
  if (builder->instants[utid]) {
    g_auto(EmScan) scan = em_scan(builder->looks->recording, builder->instants[utid], range);
    for (const EmSliceRow *row; (row = em_scan_next(&scan));)
      g_array_append_vals(instants, row, 1);
  }
  for (guint i = instants->len; i > 0; i--)
    em_id_map_set(&next_at, g_array_index(instants, EmSliceRow, i - 1).ts, i);
  for (const EmSampleRow *sample; (sample = em_scan_next(&samples));) {
    const Path *path = path_of(builder, sample->stack);
    EmThreadLook look = {utid,
                         EM_UNKNOWN,
                         EM_UNKNOWN,
                         thread->upid ? em_catalog_process(builder->catalog, thread->upid)->pid : EM_UNKNOWN,
                         thread->tid,
                         EM_UNKNOWN,
                         EM_UNKNOWN,
                         path->name,
                         .cgroup = path->cgroup,
                         .steps = path->steps,
                         .group = path->code};
    const guint32 next = em_id_map_get(&next_at, sample->ts);
    if (next && next <= instants->len && g_array_index(instants, EmSliceRow, next - 1).ts == sample->ts) {
      read_facts(builder, &g_array_index(instants, EmSliceRow, next - 1), &look);
      em_id_map_set(&next_at, sample->ts, next + 1);
    }
    g_array_append_val(builder->looks->looks, look);
  }
  em_id_map_clear(&next_at);
}

static int compare(gint64 a, gint64 b) {
  return (a > b) - (a < b);
}

static gint compare_looks(gconstpointer first, gconstpointer second, gpointer data) {
  const EmThreadLook *a = first, *b = second;
  const guint32 *sizes = data;
  if (a->group != b->group)
    return sizes[a->group] != sizes[b->group] ? compare(sizes[b->group], sizes[a->group])
                                              : compare(a->group, b->group);
  return a->tid != b->tid ? compare(a->tid, b->tid) : compare(a->ts, b->ts);
}

static void group(EmLooks *looks, gsize codes) {
  EmThreadLook *all = (EmThreadLook *)looks->looks->data;
  g_autofree guint32 *sizes = g_new0(guint32, codes + 1);
  for (guint32 i = 0; i < looks->looks->len; i++)
    sizes[all[i].group]++;
  g_array_sort_with_data(looks->looks, compare_looks, sizes);
  for (guint32 i = 0; i < looks->looks->len;) {
    const EmLookGroup next = {i, sizes[all[i].group]};
    for (; i < next.first + next.count; i++)
      all[i].group = looks->groups->len;
    g_array_append_val(looks->groups, next);
  }
}

static gint64 find_realtime(const EmCatalog *catalog) {
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_CLOCKS); id++) {
    const EmClock *clock = em_catalog_clock(catalog, id);
    if (g_strcmp0(em_catalog_text(catalog, clock->name), "realtime") == 0 && is_time(clock->ts) &&
        is_time(clock->value))
      return clock->value - clock->ts;
  }
  return g_strcmp0(em_catalog_get(catalog, EM_KEY_CLOCK), "realtime") == 0 ? 0 : EM_UNKNOWN;
}

static gboolean is_track_of(const EmCatalog *catalog, EmTrackId id, EmTrackKind kind) {
  const EmTrack *track = em_catalog_track(catalog, id);
  return track->kind == kind && track->utid < em_catalog_count(catalog, EM_THREADS) &&
         g_strcmp0(em_catalog_text(catalog, track->name), EM_SNAPSHOT) == 0;
}

EmLooks *em_looks_new(EmRecording *recording, const EmSelection *selection) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  g_autofree EmTrackId *instants = g_new0(EmTrackId, em_catalog_count(catalog, EM_THREADS));
  EmLooks *looks = g_new(EmLooks, 1);
  *looks = (EmLooks){em_recording_ref(recording),
                     g_array_new(FALSE, FALSE, sizeof(EmThreadLook)),
                     g_array_new(FALSE, FALSE, sizeof(EmLookGroup)),
                     em_stack_filter_new(recording, options),
                     g_string_chunk_new(4096),
                     g_ptr_array_new_with_free_func(free_path)};
  Builder builder = {looks, catalog, em_recording_stacks(recording), find_realtime(catalog),
                     .instants = instants};
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++)
    if (is_track_of(catalog, id, EM_TRACK_INSTANT))
      instants[em_catalog_track(catalog, id)->utid] = id;
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++)
    if (is_track_of(catalog, id, EM_TRACK_SAMPLE) &&
        (!selection || em_selection_has_track(selection, catalog, em_catalog_track(catalog, id))))
      add_track(&builder, id, selection ? selection->range : EM_ALL_TIME);
  group(looks, builder.codes.used);
  em_id_map_clear(&builder.path_by_stack);
  em_id_map_clear(&builder.places);
  em_id_map_clear(&builder.codes);
  return looks;
}

void em_looks_free(EmLooks *looks) {
  g_array_unref(looks->looks);
  g_array_unref(looks->groups);
  g_ptr_array_unref(looks->paths);
  g_string_chunk_free(looks->texts);
  em_stack_filter_free(looks->names);
  em_recording_unref(looks->recording);
  g_free(looks);
}

char *em_look_time(const EmThreadLook *look) {
  g_autoptr(GDateTime) second =
      look->realtime < 0 ? NULL : g_date_time_new_from_unix_local(look->realtime / EM_SECOND);
  g_autoptr(GDateTime) time =
      second ? g_date_time_add(second, look->realtime % EM_SECOND / EM_MICROSECOND) : NULL;
  return time ? g_date_time_format(time, "%F %T.%f") : NULL;
}

char *em_gaps_explain(guint32 gaps) {
  GString *text = g_string_new(NULL);
  for (EmStackGap gap = 0; gap < EM_N_GAPS; gap++)
    if (gaps >> gap & 1)
      g_string_append_printf(g_string_append(text, text->len ? " " : ""), C_("sentence", "%s."),
                             _(em_gap_words[gap].message));
  return g_string_free(text, text->len == 0);
}

char *em_step_place(const EmStep *step) {
  const char *library = step->kind == EM_STEP_USER || (step->kind == EM_STEP_KERNEL && step->library &&
                                                       !g_str_has_prefix(step->library, "[kernel."))
                            ? em_text_basename(step->library)
                            : NULL;
  if (!step->file || step->line <= 0 || !library)
    return g_strdup(library);
  return g_strdup_printf("%s:%" G_GINT64_FORMAT " (%s)", em_text_basename(step->file), step->line, library);
}
