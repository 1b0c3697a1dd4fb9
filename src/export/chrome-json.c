#include "export/chrome-json.h"

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "export/ftrace-text.h"
#include "store/query.h"

#include <math.h>

#define BLOCK_BYTES 65536

typedef struct {
  FILE *stream;
  EmRecording *recording;
  const EmCatalog *catalog;
  const EmSelection *selection;
  const gint64 *tids; /* By utid. */
  GString *out, *text;
  char **quoted; /* Names and categories by string id, made at their first use. */
  gint64 event_count, flow_count;
} Writer;

static void put_time(Writer *writer, const char *key, gint64 nanoseconds) {
  g_string_append(writer->out, key);
  g_string_append(writer->out,
                  em_label("%" G_GINT64_FORMAT ".%03d", nanoseconds / 1000, (int)(nanoseconds % 1000)).text);
}

static void put_number(Writer *writer, const char *key, gint64 number) {
  g_string_append(writer->out, key);
  g_string_append(writer->out, em_label("%" G_GINT64_FORMAT, number).text);
}

static void put_string(Writer *writer, const char *key, EmStringId id) {
  const char *text = em_catalog_text(writer->catalog, id);
  if (text && !writer->quoted[id]) {
    em_text_append_json(g_string_truncate(writer->text, 0), text);
    writer->quoted[id] = g_strdup(writer->text->str);
  }
  g_string_append(writer->out, key);
  g_string_append(writer->out, text ? writer->quoted[id] : "\"\"");
}

/* Those without a number get a text for an id. The event is left open. */
static void start_event(Writer *writer, char phase, EmUpid upid, EmUtid utid) {
  const gint64 pid = em_catalog_process(writer->catalog, upid)->pid;
  if (writer->out->len >= BLOCK_BYTES)
    em_write_text(writer->stream, writer->out);
  g_string_append(writer->out, writer->event_count++ ? "},\n{\"ph\":\"" : "\n{\"ph\":\"");
  g_string_append_c(g_string_append_c(writer->out, phase), '"');
  if (pid != EM_UNKNOWN)
    put_number(writer, ",\"pid\":", pid);
  else if (upid)
    g_string_append(writer->out, em_label(",\"pid\":\"process %u\"", upid).text);
  if (writer->tids[utid] != EM_UNKNOWN)
    put_number(writer, ",\"tid\":", writer->tids[utid]);
  else if (utid)
    g_string_append(writer->out, em_label(",\"tid\":\"thread %u\"", utid).text);
}

static void start_on_track(Writer *writer, char phase, const EmTrack *track, gint64 ts) {
  start_event(writer, phase, em_catalog_track_process(writer->catalog, track), track->utid);
  put_time(writer, ",\"ts\":", ts);
}

static void put_name(Writer *writer, const char *key, EmStringId name) {
  put_string(writer, key, name);
  g_string_append_c(writer->out, '}');
}

static void write_names(Writer *writer) {
  const EmCatalog *catalog = writer->catalog;
  const gboolean has_scheduling = em_catalog_count_rows(catalog, EM_TRACK_SCHED) > 0;
  g_autofree gboolean *has_threads = g_new0(gboolean, em_catalog_count(catalog, EM_PROCESSES));
  for (EmUtid utid = 1; utid < em_catalog_count(catalog, EM_THREADS); utid++) {
    const EmThread *thread = em_catalog_thread(catalog, utid);
    if (has_scheduling ? em_catalog_is_idle(catalog, utid)
                       : !em_selection_has_thread(writer->selection, catalog, utid))
      continue;
    has_threads[thread->upid] = TRUE;
    start_event(writer, 'M', thread->upid, utid);
    put_name(writer, ",\"name\":\"thread_name\",\"args\":{\"name\":", thread->name);
  }
  for (EmUpid upid = 1; upid < em_catalog_count(catalog, EM_PROCESSES); upid++) {
    const EmStringId name = em_catalog_process(catalog, upid)->name;
    if (!name || (!has_threads[upid] && !em_selection_has_process(writer->selection, upid)))
      continue;
    start_event(writer, 'M', upid, 0);
    put_name(writer, ",\"name\":\"process_name\",\"args\":{\"name\":", name);
  }
}

/* Whether JSON takes the text without quotes. Long numbers get them, since readers would round those. */
static gboolean is_literal(EmSpan text) {
  gint64 whole = 0;
  if (em_span_is(text, "true") || em_span_is(text, "false") || em_span_is(text, "null"))
    return TRUE;
  em_span_take(&text, "-");
  const char *digits = text.start;
  if (em_span_is_empty(text) || !em_is_digit(*digits) || !em_span_take_int(&text, &whole) ||
      (*digits == '0' && text.start > digits + 1) || whole > G_GINT64_CONSTANT(1) << 53)
    return FALSE;
  if (em_span_length(text) > 1 && em_span_take(&text, "."))
    while (!em_span_is_empty(text) && em_is_digit(*text.start))
      text.start++;
  return em_span_is_empty(text);
}

static void put_span(Writer *writer, EmSpan text, gboolean is_quoted) {
  g_string_append_len(g_string_truncate(writer->text, 0), text.start, (gssize)em_span_length(text));
  if (is_quoted)
    em_text_append_json(writer->out, writer->text->str);
  else
    g_string_append(writer->out, writer->text->str);
}

static void put_arguments(Writer *writer, EmStringId arguments) {
  const char *text = em_catalog_text(writer->catalog, arguments), *separator = ",\"args\":{";
  if (!text)
    return;
  for (EmSpan lines = em_span(text); !em_span_is_empty(lines); separator = ",") {
    EmSpan value = em_span_take_until(&lines, '\n');
    g_string_append(writer->out, separator);
    put_span(writer, em_span_take_until(&value, '='), TRUE);
    g_string_append_c(writer->out, ':');
    put_span(writer, value, !is_literal(value));
  }
  g_string_append_c(writer->out, '}');
}

/* Work on one line never overlaps, so the line serves as its id. */
static void start_slice(Writer *writer, char phase, EmTrackId id, const EmSliceRow *row, gint64 ts) {
  const EmTrack *track = em_catalog_track(writer->catalog, id);
  start_on_track(writer, phase, track, ts);
  put_string(writer, ",\"name\":", row->name);
  if (row->category || track->kind == EM_TRACK_ASYNC)
    put_string(writer, ",\"cat\":", row->category);
  if (track->kind == EM_TRACK_ASYNC)
    put_number(writer, ",\"id\":", id);
}

static void write_slice(Writer *writer, EmTrackId id, const EmSliceRow *row) {
  const EmTrackKind kind = em_catalog_track(writer->catalog, id)->kind;
  const int phase = kind == EM_TRACK_ASYNC ? 'b' : kind == EM_TRACK_INSTANT ? 'i' : row->dur < 0 ? 'B' : 'X';
  start_slice(writer, (char)phase, id, row, row->ts);
  if (phase == 'X')
    put_time(writer, ",\"dur\":", row->dur);
  else if (phase == 'i')
    g_string_append(writer->out, ",\"s\":\"t\"");
  put_arguments(writer, row->arguments);
  if (phase == 'b' && row->dur >= 0)
    start_slice(writer, 'e', id, row, row->ts + row->dur);
}

/* Its name has been written. */
static void put_value(Writer *writer, const EmTrack *track, double value) {
  if (track->cpu >= 0) {
    put_number(writer, ",\"id\":", track->cpu);
    put_number(writer, ",\"cpu\":", track->cpu);
  }
  g_string_append(writer->out, ",\"args\":{\"value\":");
  g_string_append(writer->out, em_format_exact(value).text);
  g_string_append_c(writer->out, '}');
}

static void write_counter(Writer *writer, const EmTrack *track, const EmCounterRow *row) {
  if (!isfinite(row->value))
    return;
  start_on_track(writer, 'C', track, row->ts);
  put_string(writer, ",\"name\":", track->name);
  put_value(writer, track, row->value);
}

/* A counter holds from its time on, so a reading stands at the start of its interval. */
static void write_metrics(Writer *writer, const EmTrack *track, const EmMetricRow *row) {
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++) {
    if (!isfinite(row->values[metric]))
      continue;
    start_on_track(writer, 'C', track, row->ts);
    g_string_append(writer->out, em_label(",\"name\":\"%s\"", em_metric_name(metric)).text);
    put_value(writer, track, row->values[metric]);
  }
}

static gboolean covers(const Writer *writer, const EmTrack *track) {
  return em_selection_covers_track(writer->selection, writer->catalog, track);
}

static void write_flow(Writer *writer, const EmFlowRow *row) {
  const EmTrack *ends[] = {em_catalog_track(writer->catalog, row->from_track),
                           em_catalog_track(writer->catalog, row->to_track)};
  if (row->ts < writer->selection->range.from || row->dur < 0 ||
      row->ts + row->dur >= writer->selection->range.to || !ends[0]->utid || !ends[1]->utid ||
      !covers(writer, ends[0]) || !covers(writer, ends[1]))
    return;
  writer->flow_count++;
  for (int end = 0; end < 2; end++) {
    start_on_track(writer, end ? 'f' : 's', ends[end], row->ts + end * row->dur);
    put_string(writer, ",\"cat\":\"flow\",\"name\":", row->name);
    put_number(writer, end ? ",\"bp\":\"e\",\"id\":" : ",\"id\":", writer->flow_count);
  }
}

static void write_track(Writer *writer, EmTrackId id) {
  const EmTrack *track = em_catalog_track(writer->catalog, id);
  const EmTrackKind kind = track->kind;
  const gboolean has_slices = kind == EM_TRACK_SPAN || kind == EM_TRACK_ASYNC || kind == EM_TRACK_INSTANT;
  if (kind != EM_TRACK_FLOW &&
      (!(has_slices || kind == EM_TRACK_COUNTER || (kind == EM_TRACK_METRIC && !track->utid)) ||
       !covers(writer, track)))
    return;
  g_auto(EmScan) scan = em_scan(writer->recording, id, writer->selection->range);
  for (const void *row; (row = em_scan_next(&scan));) {
    if (has_slices)
      write_slice(writer, id, row);
    else if (kind == EM_TRACK_COUNTER)
      write_counter(writer, track, row);
    else if (kind == EM_TRACK_METRIC)
      write_metrics(writer, track, row);
    else
      write_flow(writer, row);
  }
}

static void write_ftrace_line(const char *line, gpointer data) {
  Writer *writer = data;
  em_text_append_json(g_string_truncate(writer->text, 0), line);
  g_string_append(g_string_append_len(writer->out, writer->text->str + 1, (gssize)writer->text->len - 2),
                  "\\n");
  if (writer->out->len >= BLOCK_BYTES)
    em_write_text(writer->stream, writer->out);
}

gboolean em_write_chrome_json(FILE *stream, EmRecording *recording, const EmSelection *selection,
                              GError **error) {
  if (!em_recording_has_time(recording))
    return em_fail(error, EM_ERROR_USAGE,
                   _("This recording has no time, so it cannot be written as a trace."));
  const EmCatalog *catalog = em_recording_catalog(recording);
  const guint32 string_count = em_strings_count(catalog->strings);
  g_autoptr(GString) out = g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":["),
                     text = g_string_new(NULL);
  g_autofree gint64 *tids = em_ftrace_choose_tids(catalog, NULL);
  g_autofree char **quoted = g_new0(char *, string_count);
  Writer writer = {stream, recording, catalog, selection, tids, out, text, quoted};
  write_names(&writer);
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS) && !ferror(stream); id++)
    write_track(&writer, id);
  g_string_append(out, writer.event_count ? "}\n]" : "]");
  if (em_catalog_count_rows(catalog, EM_TRACK_SCHED)) {
    g_string_append(out, ",\n\"systemTraceEvents\":\"");
    em_write_ftrace_scheduling(recording, selection, tids, write_ftrace_line, &writer);
    g_string_append_c(out, '"');
  }
  em_write_text(stream, g_string_append(out, "}\n"));
  for (EmStringId id = 0; id < string_count; id++)
    g_free(quoted[id]);
  return em_recording_check(recording, error);
}

const char *em_chrome_json_caveat(const EmCatalog *catalog) {
  gboolean has_renumbered = FALSE;
  g_free(em_ftrace_choose_tids(catalog, &has_renumbered));
  if (has_renumbered)
    return _("Threads that share a tid with another were given new ones, and any samples were left out");
  return em_catalog_count_rows(catalog, EM_TRACK_SAMPLE)
             ? _("Samples were left out, since a JSON trace has no place for them")
             : NULL;
}
