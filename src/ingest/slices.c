#include "ingest/slices.h"

#include "base/error.h"

/* One track, and the slice that is open on it. */
typedef struct {
  EmTrackId track;
  gboolean is_open;
  gboolean is_whole; /* Its end is known, and it is written when time has passed that. */
  EmSliceRow row;
  EmStringId scope;
  gint64 cookie;
} Line;

typedef struct {
  EmTrack model; /* For the tracks of its lines. */
  GArray *lines;
  guint depth; /* Of a nest: its lines up to the last in use. Of asynchronous work: no line below this is
                  free. */
} Group;

struct EmSlices {
  EmIngest *ingest;
  GArray *groups;
  GString *arguments;                             /* Of the next slice. */
  gint64 category;                                /* Likewise, or EM_UNKNOWN. */
  EmIdMap nests, idle_nests, instants, processes; /* To an index of `groups`, and one more. */
};

static void clear_group(gpointer group) {
  g_array_unref(((Group *)group)->lines);
}

EmSlices *em_slices_new(EmIngest *ingest) {
  EmSlices *slices = g_new0(EmSlices, 1);
  slices->ingest = ingest;
  slices->category = EM_UNKNOWN;
  slices->arguments = g_string_new(NULL);
  slices->groups = g_array_new(FALSE, FALSE, sizeof(Group));
  g_array_set_clear_func(slices->groups, clear_group);
  return slices;
}

void em_slices_free(EmSlices *slices) {
  g_array_unref(slices->groups);
  g_string_free(slices->arguments, TRUE);
  em_id_map_clear(&slices->nests);
  em_id_map_clear(&slices->idle_nests);
  em_id_map_clear(&slices->instants);
  em_id_map_clear(&slices->processes);
  g_free(slices);
}

static Group *get_group(EmSlices *slices, EmIdMap *map, guint32 owner, const EmTrack *model) {
  guint32 number = em_id_map_get(map, em_pair(owner, model->name));
  if (!number) {
    const Group group = {*model, g_array_new(FALSE, TRUE, sizeof(Line)), 0};
    number = g_array_append_val(slices->groups, group)->len;
    em_id_map_set(map, em_pair(owner, model->name), number);
  }
  return &g_array_index(slices->groups, Group, number - 1);
}

static Group *get_nest(EmSlices *slices, EmNest nest) {
  const gboolean per_cpu = nest.cpu != EM_NO_CPU && em_catalog_is_idle(slices->ingest->catalog, nest.utid);
  const EmTrack model = {
      .kind = EM_TRACK_SPAN, .cpu = per_cpu ? nest.cpu : EM_NO_CPU, .utid = nest.utid, .name = nest.category};
  return get_group(slices, per_cpu ? &slices->idle_nests : &slices->nests,
                   per_cpu ? (guint32)nest.cpu : nest.utid, &model);
}

static Group *get_process(EmSlices *slices, EmAsyncKey key) {
  return get_group(
      slices, &slices->processes, key.upid,
      &(EmTrack){.kind = EM_TRACK_ASYNC, .cpu = EM_NO_CPU, .upid = key.upid, .name = key.category});
}

static Line *line_at(const Group *group, guint index) {
  return &g_array_index(group->lines, Line, index);
}

static void take_arguments(EmSlices *slices, Line *line) {
  if (!slices->arguments->len)
    return;
  if (line->row.arguments)
    g_string_prepend(g_string_prepend_c(slices->arguments, '\n'),
                     em_catalog_text(slices->ingest->catalog, line->row.arguments));
  line->row.arguments = em_ingest_text(slices->ingest, em_span(slices->arguments->str));
  g_string_truncate(slices->arguments, 0);
}

static Line *open_line(EmSlices *slices, Group *group, guint index, gint64 ts, EmStringId name) {
  if (index == group->lines->len) {
    group->model.depth = index;
    g_array_set_size(group->lines, index + 1);
    line_at(group, index)->track = em_writer_add_track(slices->ingest->writer, &group->model);
  }
  Line *line = line_at(group, index);
  line->is_open = TRUE;
  line->row = (EmSliceRow){.ts = ts, .dur = EM_UNFINISHED, .name = name, .category = group->model.name};
  if (slices->category != EM_UNKNOWN)
    line->row.category = slices->category;
  slices->category = EM_UNKNOWN;
  take_arguments(slices, line);
  return line;
}

static void append_without(GString *out, EmSpan text, const char *separators) {
  const gsize start = out->len;
  g_strdelimit(g_string_append_len(out, text.start, (gssize)em_span_length(text))->str + start, separators,
               ' ');
}

void em_slices_add_argument(EmSlices *slices, EmSpan key, EmSpan value) {
  if (slices->arguments->len)
    g_string_append_c(slices->arguments, '\n');
  append_without(slices->arguments, key, "=\n");
  append_without(g_string_append_c(slices->arguments, '='), value, "\n");
}

void em_slices_set_category(EmSlices *slices, EmStringId category) {
  slices->category = category;
}

static void skip_end(EmSlices *slices) {
  em_warn(&slices->ingest->warnings, EM_WARN_UNMATCHED_END, 1);
  g_string_truncate(slices->arguments, 0);
}

static void write_line(EmSlices *slices, Line *line) {
  em_writer_append(slices->ingest->writer, line->track, &line->row, sizeof line->row);
  line->is_open = line->is_whole = FALSE;
}

static void close_line(EmSlices *slices, Line *line, gint64 ts, gint64 dur) {
  if (ts < line->row.ts)
    em_warn(&slices->ingest->warnings, EM_WARN_OUT_OF_ORDER, 1);
  line->row.dur = dur >= 0 ? MIN(dur, EM_TIME_MAX - 1) : MAX(ts - line->row.ts, 0);
  em_ingest_note_time(slices->ingest, MIN(line->row.ts + line->row.dur, EM_TIME_MAX - 1));
  write_line(slices, line);
}

static gint64 end_of(const Line *line) {
  return em_interval_end(line->row.ts, line->row.dur);
}

/* Whether the line is free at `ts`. */
static gboolean release(EmSlices *slices, Line *line, gint64 ts) {
  if (line->is_whole && end_of(line) <= ts)
    write_line(slices, line);
  return !line->is_open && !line->is_whole;
}

static Group *settle(EmSlices *slices, Group *group, gint64 ts) {
  while (group->depth && release(slices, line_at(group, group->depth - 1), ts))
    group->depth--;
  return group;
}

static void warn_of_overlap(EmSlices *slices) {
  em_warn_as(
      &slices->ingest->warnings, "overlapping_slices",
      N_("Slices of one thread overlap without nesting; all are shown, but their own times are not exact"), 1,
      (EmSpan){0});
}

/* It takes the first free line inside the innermost call that holds all of it. */
EmTrackId em_slices_add(EmSlices *slices, EmNest nest, gint64 ts, gint64 dur, EmStringId name) {
  Group *group = settle(slices, get_nest(slices, nest), ts);
  const gint64 end = MIN(ts + MAX(dur, 0), EM_TIME_MAX - 1);
  guint index = group->depth;
  while (index && (release(slices, line_at(group, index - 1), ts) || end_of(line_at(group, index - 1)) < end))
    index--;
  const gint64 caller = index ? line_at(group, index - 1)->row.name : 0;
  if (index < group->depth)
    warn_of_overlap(slices);
  while (index < group->depth && !release(slices, line_at(group, index), ts))
    index++;
  group->depth = MAX(group->depth, index + 1);
  Line *line = open_line(slices, group, index, ts, name);
  line->is_open = FALSE;
  line->is_whole = TRUE;
  line->row.dur = dur < 0 ? EM_UNFINISHED : end - ts;
  line->row.caller = caller;
  em_ingest_note_time(slices->ingest, end);
  return line->track;
}

EmSliceAt em_slices_at(EmSlices *slices, EmNest nest, gint64 ts) {
  const Group *group = get_nest(slices, nest);
  EmSliceAt found = {0};
  for (guint index = 0; index < group->lines->len; index++) {
    const Line *line = line_at(group, index);
    if (end_of(line) >= ts && line->row.ts >= found.ts)
      found = (EmSliceAt){line->track, line->row.ts};
  }
  return found;
}

/* For a call that ends at `ts`, beside whole ones: a callee that outlasts its caller is none. */
static void part_if_outlasted(EmSlices *slices, Line *callee, gint64 caller_end, gint64 callee_end) {
  if (callee_end <= caller_end || callee_end == G_MAXINT64)
    return;
  callee->row.caller = 0;
  warn_of_overlap(slices);
}

EmTrackId em_slices_begin(EmSlices *slices, EmNest nest, gint64 ts, EmStringId name) {
  Group *group = settle(slices, get_nest(slices, nest), ts);
  const gint64 caller = group->depth ? line_at(group, group->depth - 1)->row.name : 0;
  Line *line = open_line(slices, group, group->depth++, ts, name);
  line->row.caller = caller;
  return line->track;
}

void em_slices_end(EmSlices *slices, EmNest nest, gint64 ts, EmStringId name, gint64 dur) {
  Group *group = get_nest(slices, nest);
  guint depth = group->depth;
  while (depth &&
         (!line_at(group, depth - 1)->is_open || (name && line_at(group, depth - 1)->row.name != name)))
    depth--;
  if (depth == 0) {
    skip_end(slices);
    return;
  }
  Line *line = line_at(group, depth - 1);
  take_arguments(slices, line);
  for (Line *inner = line_at(group, group->depth - 1); inner > line; inner--) {
    em_warn(&slices->ingest->warnings, EM_WARN_UNMATCHED_BEGIN, inner->is_open);
    if (inner->is_open)
      close_line(slices, inner, ts, -1);
  }
  if (depth < group->depth && line[1].is_whole)
    part_if_outlasted(slices, &line[1], ts, end_of(&line[1]));
  if (depth > 1 && line[-1].is_whole)
    part_if_outlasted(slices, line, end_of(&line[-1]), ts);
  close_line(slices, line, ts, dur);
  settle(slices, group, ts);
}

gint64 em_slices_open_since(EmSlices *slices, EmNest nest) {
  const Group *group = get_nest(slices, nest);
  return group->depth ? line_at(group, group->depth - 1)->row.ts : EM_UNKNOWN;
}

EmOpenSlice em_slices_innermost(EmSlices *slices, EmNest nest) {
  const Group *group = get_nest(slices, nest);
  const Line *line = group->depth ? line_at(group, group->depth - 1) : NULL;
  return line ? (EmOpenSlice){line->track, line->row.name} : (EmOpenSlice){0};
}

EmTrackId em_slices_instant(EmSlices *slices, EmNest nest, gint64 ts, EmStringId name) {
  Group *group = get_group(
      slices, &slices->instants, nest.utid,
      &(EmTrack){.kind = EM_TRACK_INSTANT, .cpu = EM_NO_CPU, .utid = nest.utid, .name = nest.category});
  close_line(slices, open_line(slices, group, 0, ts, name), ts, 0);
  return line_at(group, 0)->track;
}

EmTrackId em_slices_begin_async(EmSlices *slices, EmAsyncKey key, gint64 ts, EmStringId name) {
  Group *group = get_process(slices, key);
  while (group->depth < group->lines->len && line_at(group, group->depth)->is_open)
    group->depth++;
  Line *line = open_line(slices, group, group->depth, ts, name);
  line->scope = key.scope;
  line->cookie = key.cookie;
  return line->track;
}

EmTrackId em_slices_end_async(EmSlices *slices, EmAsyncKey key, gint64 ts) {
  Group *group = get_process(slices, key);
  Line *latest = NULL;
  for (guint index = 0; index < group->lines->len; index++) {
    Line *line = line_at(group, index);
    if (line->is_open && line->cookie == key.cookie && (!key.scope || line->scope == key.scope) &&
        (!latest || line->row.ts >= latest->row.ts))
      latest = line;
  }
  if (!latest) {
    skip_end(slices);
    return 0;
  }
  take_arguments(slices, latest);
  close_line(slices, latest, ts, -1);
  group->depth = MIN(group->depth, latest - line_at(group, 0));
  return latest->track;
}

void em_slices_finish(EmSlices *slices) {
  for (guint i = 0; i < slices->groups->len; i++) {
    const Group *group = &g_array_index(slices->groups, Group, i);
    for (guint index = 0; index < group->lines->len; index++) {
      Line *line = line_at(group, index);
      if (!line->is_open && !line->is_whole)
        continue;
      em_warn(&slices->ingest->warnings, EM_WARN_UNMATCHED_BEGIN, line->row.dur < 0);
      write_line(slices, line);
    }
  }
}
