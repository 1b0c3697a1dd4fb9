#include "import/perf-features.h"

#include "base/error.h"
#include "import/perf-hiperf.h"
#include "import/perf-simpleperf.h"

#include <linux/perf_event.h>

#define MISC_BUILD_ID_SIZE (1 << 15)
#define BUILD_ID_BYTES 20

static EmSpan take_string(EmCursor *data) {
  return em_cursor_padded_string(data, em_cursor_u32(data));
}

static void read_build_ids(EmPerfRecords *records, EmCursor data) {
  while (em_cursor_left(&data)) {
    em_cursor_u32(&data);
    const guint16 misc = em_cursor_u16(&data), mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    EmCursor entry = em_cursor_take(&data, (guint64)em_cursor_u16(&data) - EM_PERF_HEADER_SIZE);
    em_cursor_u32(&entry); /* The pid. */
    const EmCursor id = em_cursor_take(&entry, BUILD_ID_BYTES);
    const guint8 size = em_cursor_u32(&entry);
    if (!entry.failed && mode < PERF_RECORD_MISC_GUEST_KERNEL)
      em_perf_maps_set_build_id(
          records->maps, em_cursor_string(&entry), mode == PERF_RECORD_MISC_KERNEL,
          em_perf_intern_build_id(records->ingest, id, misc & MISC_BUILD_ID_SIZE ? size : BUILD_ID_BYTES));
  }
}

static void read_event_names(EmPerfRecords *records, EmCursor data) {
  const guint32 count = em_cursor_u32(&data), attributes_size = em_cursor_u32(&data);
  for (guint32 i = 0; i < count && !data.failed; i++) {
    em_cursor_take(&data, attributes_size);
    const guint32 id_count = em_cursor_u32(&data);
    const EmSpan name = take_string(&data);
    EmCursor ids = em_cursor_take_items(&data, id_count, sizeof(guint64));
    EmPerfEvent *event = id_count ? em_perf_events_find(&records->events, em_cursor_u64(&ids)) : NULL;
    if (!id_count && i < records->events.list->len)
      event = &g_array_index(records->events.list, EmPerfEvent, i);
    if (event && !event->name && !data.failed)
      event->name = em_ingest_text(records->ingest, name);
  }
}

static void read_command_line(EmCatalog *catalog, EmCursor data) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint32 count = em_cursor_u32(&data); count > 0 && !data.failed; count--) {
    const EmSpan word = take_string(&data);
    g_string_append_c(g_string_append_len(text, word.start, (gssize)em_span_length(word)), ' ');
  }
  em_catalog_set(catalog, EM_KEY_TARGET, em_span_trim(em_span(text->str)));
}

static void read_clock_data(EmIngest *ingest, EmCursor data) {
  em_cursor_u64(&data); /* The version and the clock's id. */
  const gint64 wall = (gint64)em_cursor_u64(&data), ts = (gint64)em_cursor_u64(&data);
  if (!data.failed && em_time_is_valid(wall) && em_time_is_valid(ts))
    em_ingest_clock(ingest, "realtime", ts, wall);
}

void em_perf_read_feature(EmPerfRecords *records, guint64 feature, EmCursor data) {
  EmCatalog *catalog = records->ingest->catalog;
  switch (feature) {
  case EM_FEATURE_TRACING_DATA:
    em_tracepoints_add_layouts(records->tracepoints, data);
    break;
  case EM_FEATURE_BUILD_IDS:
    read_build_ids(records, data);
    break;
  case EM_FEATURE_HOST:
  case EM_FEATURE_KERNEL:
  case EM_FEATURE_ARCHITECTURE:
    em_catalog_set(catalog,
                   feature == EM_FEATURE_HOST     ? EM_KEY_HOST
                   : feature == EM_FEATURE_KERNEL ? EM_KEY_KERNEL
                                                  : EM_KEY_ARCHITECTURE,
                   take_string(&data));
    break;
  case EM_FEATURE_CPUS:
    em_catalog_set_int(catalog, EM_KEY_CPUS, (gint64)(em_cursor_u64(&data) >> 32)); /* Those online. */
    break;
  case EM_FEATURE_MEMORY:
    em_catalog_set_int(catalog, EM_KEY_MEMORY, (gint64)em_cursor_u64(&data));
    break;
  case EM_FEATURE_COMMAND_LINE:
    read_command_line(catalog, data);
    break;
  case EM_FEATURE_EVENT_NAMES:
    read_event_names(records, data);
    break;
  case EM_FEATURE_CLOCK_DATA:
    read_clock_data(records->ingest, data);
    break;
  default:
    if (!em_hiperf_read_feature(records, feature, data) ||
        !em_simpleperf_read_feature(records, feature, data))
      em_warn(&records->ingest->warnings, EM_WARN_BAD_RECORD, 1);
    break;
  }
}

static gboolean has_switch_records(const EmPerfRecords *records) {
  for (guint i = 0; i < records->events.list->len; i++)
    if (g_array_index(records->events.list, EmPerfEvent, i).has_switch_records)
      return TRUE;
  return FALSE;
}

/* Gives `uses` to each event of sched_switch whose samples have the fields `needed`. */
static void track(EmPerfRecords *records, guint64 needed, EmSampleUses uses) {
  for (guint i = 0; i < records->events.list->len; i++) {
    EmPerfEvent *event = &g_array_index(records->events.list, EmPerfEvent, i);
    const EmStringId name =
        event->type == PERF_TYPE_TRACEPOINT ? em_perf_records_name_event(records, event) : event->name;
    if (needed & ~event->sample_type ||
        g_strcmp0(em_catalog_text(records->ingest->catalog, name), "sched:sched_switch") != 0)
      continue;
    event->uses = uses;
    if (!records->off_cpu)
      records->off_cpu = em_off_cpu_new(records->ingest);
  }
}

void em_perf_track_off_cpu(EmPerfRecords *records) {
  track(records, 0, EM_SAMPLES_AS_PROFILE | EM_SAMPLES_AS_OFF_CPU);
  records->guesses_returns = records->off_cpu && !has_switch_records(records);
  if (records->guesses_returns)
    em_warn_as(
        &records->ingest->warnings, "off_cpu_estimated",
        N_("The file does not say when threads ran again, so each off-CPU time lasts until the thread's next sample, and is too long"),
        0, (EmSpan){0});
}

void em_perf_detect_off_cpu(EmPerfRecords *records) {
  if (!records->off_cpu && has_switch_records(records))
    track(records, PERF_SAMPLE_CALLCHAIN,
          EM_SAMPLES_AS_PROFILE | EM_SAMPLES_AS_TRACE | EM_SAMPLES_AS_OFF_CPU);
}
