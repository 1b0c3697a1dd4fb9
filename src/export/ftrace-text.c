/* Runs and wakeups lie in many tracks, so they are gathered and sorted one stretch of time after another. */
#include "export/ftrace-text.h"

#include "base/id-map.h"
#include "base/units.h"
#include "store/query.h"

#define RUNS_PER_STRETCH 200000
#define USUAL_PRIORITY 120

/* Of one instant, a wakeup comes before the switch to its thread. */
typedef enum { WAKEUP, SWITCH } EventKind;

typedef struct {
  EventKind kind;
  gint32 cpu;
  EmSchedRow run; /* Of a wakeup: its time, thread and priority. */
  EmUtid waker;
  gboolean in_interrupt;
} Event;

typedef struct {
  EmRecording *recording;
  const EmCatalog *catalog;
  const EmSelection *selection;
  const gint64 *tids;
  EmLineFunc write_line;
  gpointer data;
  GString *line;
  GArray *events, *running; /* Event, and EmSchedRow by CPU. */
  gint32 *last_cpus;        /* By utid. */
} Writer;

gint64 *em_ftrace_choose_tids(const EmCatalog *catalog, gboolean *has_renumbered) {
  const guint32 count = em_catalog_count(catalog, EM_THREADS);
  gint64 *tids = g_new(gint64, count), highest = 0;
  for (EmUtid utid = 0; utid < count; utid++) {
    tids[utid] = em_catalog_thread(catalog, utid)->tid;
    highest = MAX(highest, MIN(tids[utid], G_MAXINT64 / 2));
  }
  g_auto(EmIdMap) taken = {0};
  const gboolean has_scheduling = em_catalog_count_rows(catalog, EM_TRACK_SCHED) > 0;
  for (EmUtid utid = 1; utid < count && has_scheduling; utid++) {
    if (tids[utid] < 0 || (tids[utid] && em_id_map_get(&taken, tids[utid]))) {
      if (has_renumbered && tids[utid] > 0)
        *has_renumbered = TRUE;
      tids[utid] = ++highest;
    }
    em_id_map_set(&taken, tids[utid], TRUE);
  }
  return tids;
}

/* The first stretch also takes the runs that reach into it. */
static void gather(Writer *writer, EmRange stretch, gboolean is_first) {
  g_array_set_size(writer->events, 0);
  for (EmTrackId id = 1; id < em_catalog_count(writer->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(writer->catalog, id);
    const gboolean has_runs = track->kind == EM_TRACK_SCHED;
    if (has_runs ? track->cpu < 0 || track->cpu > G_MAXUINT16 ||
                       !em_selection_has_cpu(writer->selection, track->cpu)
                 : track->kind != EM_TRACK_STATE)
      continue;
    g_auto(EmScan) scan = em_scan(writer->recording, id, stretch);
    for (const EmInterval *row; (row = em_scan_next(&scan));) {
      const EmStateRow *stay = (const void *)row;
      if (has_runs && (is_first || row->ts >= stretch.from))
        g_array_append_vals(writer->events, &(Event){SWITCH, (gint32)track->cpu, *(const EmSchedRow *)row},
                            1);
      else if (!has_runs && stay->waker && row->ts >= stretch.from)
        g_array_append_vals(
            writer->events,
            &(Event){WAKEUP,
                     0,
                     {.ts = row->ts,
                      .utid = track->utid,
                      .priority = stay->flags & EM_STAY_HAS_PRIORITY ? stay->priority : USUAL_PRIORITY},
                     stay->waker,
                     (stay->flags & EM_STAY_FROM_INTERRUPT) != 0},
            1);
    }
  }
}

static gint compare_events(gconstpointer a, gconstpointer b) {
  const Event *first = a, *second = b;
  return first->run.ts != second->run.ts ? (first->run.ts > second->run.ts ? 1 : -1)
                                         : (int)first->kind - (int)second->kind;
}

static const char *name_of(const Writer *writer, EmUtid utid) {
  const char *name =
      utid ? em_catalog_text(writer->catalog, em_catalog_thread(writer->catalog, utid)->name) : "swapper";
  return name ? name : "";
}

static gint64 tid_of(const Writer *writer, EmUtid utid) {
  return utid ? writer->tids[utid] : 0;
}

/* Names are left to the events' own fields, where they cannot pass for a header. */
static void start_line(Writer *writer, EmUtid utid, gint32 cpu, const Event *event) {
  const gint64 pid = em_catalog_process(writer->catalog, em_catalog_thread(writer->catalog, utid)->upid)->pid;
  g_string_assign(writer->line, tid_of(writer, utid) ? "<...>" : "<idle>");
  g_string_append(writer->line, em_label("-%" G_GINT64_FORMAT " ", tid_of(writer, utid)).text);
  g_string_append(writer->line, pid > 0 ? em_label("(%5" G_GINT64_FORMAT ")", pid).text : "(-----)");
  g_string_append(writer->line,
                  em_label(" [%03d] d.%c. %" G_GINT64_FORMAT ".%09d: ", cpu, event->in_interrupt ? 'h' : '.',
                           event->run.ts / EM_SECOND, (int)(event->run.ts % EM_SECOND))
                      .text);
}

static void put_task(Writer *writer, const char *prefix, const EmSchedRow *run) {
  const gint64 priority = run->priority == EM_UNKNOWN ? USUAL_PRIORITY : run->priority;
  g_string_append(writer->line, prefix);
  g_string_append(writer->line, "comm=");
  g_string_append(writer->line, name_of(writer, run->utid));
  g_string_append(writer->line, em_label(" %spid=%" G_GINT64_FORMAT, prefix, tid_of(writer, run->utid)).text);
  g_string_append(writer->line, em_label(" %sprio=%" G_GINT64_FORMAT, prefix, priority).text);
}

static void end_line(Writer *writer) {
  writer->write_line(g_strdelimit(writer->line->str, "\r\n", ' '), writer->data);
}

/* After a run whose end is unknown, the switch is from some other thread, as it is where events are missing.
 */
static void write_switch(Writer *writer, const Event *event) {
  if ((guint)event->cpu >= writer->running->len)
    g_array_set_size(writer->running, event->cpu + 1);
  EmSchedRow *last = &g_array_index(writer->running, EmSchedRow, event->cpu), previous = *last;
  if (!last->end_state || last->ts + last->dur != event->run.ts)
    previous =
        last->utid && !tid_of(writer, last->utid) ? event->run : (EmSchedRow){.priority = USUAL_PRIORITY};
  const char *state = previous.ts == last->ts ? em_catalog_text(writer->catalog, previous.end_state) : NULL;
  start_line(writer, previous.utid, event->cpu, event);
  g_string_append(writer->line, "sched_switch: ");
  put_task(writer, "prev_", &previous);
  g_string_append(writer->line, " prev_state=");
  g_string_append(writer->line, state ? state : "R");
  g_string_append(writer->line, " ==> ");
  put_task(writer, "next_", &event->run);
  end_line(writer);
  *last = event->run;
  writer->last_cpus[event->run.utid] = event->cpu;
}

static void write_wakeup(Writer *writer, const Event *event) {
  const gint32 cpu = writer->last_cpus[event->waker];
  if (!em_selection_has_cpu(writer->selection, cpu))
    return;
  start_line(writer, event->waker, cpu, event);
  g_string_append(writer->line, "sched_waking: ");
  put_task(writer, "", &event->run);
  g_string_append(writer->line, em_label(" target_cpu=%03d", writer->last_cpus[event->run.utid]).text);
  end_line(writer);
}

/* The runs that reach beyond the selection get their ends, each a switch to what ran next. */
static void end_last_runs(Writer *writer) {
  g_array_set_size(writer->events, 0);
  for (EmTrackId id = 1; id < em_catalog_count(writer->catalog, EM_TRACKS); id++) {
    const EmTrack *track = em_catalog_track(writer->catalog, id);
    if (track->kind != EM_TRACK_SCHED || (guint64)track->cpu >= writer->running->len)
      continue;
    const EmSchedRow *last = &g_array_index(writer->running, EmSchedRow, track->cpu);
    const gint64 end = last->ts + last->dur;
    g_auto(EmScan) scan = em_scan(writer->recording, id, (EmRange){end, end + 1});
    const EmSchedRow *next = last->dur > 0 ? em_scan_next(&scan) : NULL;
    if (next)
      g_array_append_vals(writer->events, &(Event){SWITCH, (gint32)track->cpu, *next}, 1);
  }
}

static void write_events(Writer *writer) {
  g_array_sort(writer->events, compare_events);
  for (guint i = 0; i < writer->events->len; i++) {
    const Event *event = &g_array_index(writer->events, Event, i);
    (event->kind == SWITCH ? write_switch : write_wakeup)(writer, event);
  }
}

void em_write_ftrace_scheduling(EmRecording *recording, const EmSelection *selection, const gint64 *tids,
                                EmLineFunc write_line, gpointer data) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  g_autoptr(GString) line = g_string_new(NULL);
  g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(Event)),
                    running = g_array_new(FALSE, TRUE, sizeof(EmSchedRow));
  g_autofree gint32 *last_cpus = g_new0(gint32, em_catalog_count(catalog, EM_THREADS));
  Writer writer = {recording, catalog, selection, tids, write_line, data, line, events, running, last_cpus};
  const EmRange whole = em_recording_span(recording),
                span = {MAX(selection->range.from, whole.from), MIN(selection->range.to, whole.to + 1)};
  const gint64 step =
      (whole.to - whole.from) / (em_catalog_count_rows(catalog, EM_TRACK_SCHED) / RUNS_PER_STRETCH + 1) + 1;
  write_line("# tracer: nop", data);
  for (gint64 from = span.from; from < span.to; from += step) {
    gather(&writer, (EmRange){from, MIN(from + step, span.to)}, from == span.from);
    write_events(&writer);
  }
  end_last_runs(&writer);
  write_events(&writer);
}
