/* Bundles of one CPU's kernel events. Switches and wakings may come as columns of numbers instead. */
#include "import/proto/perfetto.h"

enum {
  BUNDLE_CPU = 1,
  BUNDLE_EVENT,
  BUNDLE_LOST,
  BUNDLE_COMPACT,
  BUNDLE_CLOCK,
  BUNDLE_OWN_TIME,
  BUNDLE_BOOT_TIME,
  N_BUNDLE_FIELDS
};

typedef struct {
  EmPerfetto *trace;
  EmFtraceOrigin origin;
  guint64 shift;
  gint64 earliest;
} Bundle;

static void set_time(Bundle *bundle, guint64 ts) {
  bundle->origin.stamp.ts = (gint64)(ts + bundle->shift);
  bundle->earliest = MIN(bundle->earliest, bundle->origin.stamp.ts);
}

enum { COLUMN_TIME, COLUMN_TID, COLUMN_PRIORITY, COLUMN_NAME, COLUMN_EXTRA, N_COLUMNS };

/* The extra column has the states that switches leave, or the flags of wakings, which old traces lack. */
static void read_columns(Bundle *bundle, EmCursor compact, gboolean is_waking) {
  static const guint32 numbers[][N_COLUMNS] = {{1, 3, 4, 6, 2}, {7, 8, 10, 11, 12}};
  const GArray *names = bundle->trace->ids;
  EmProtoNumbers columns[N_COLUMNS];
  for (guint i = 0; i < N_COLUMNS; i++)
    columns[i] = (EmProtoNumbers){compact, numbers[is_waking][i]};
  for (guint64 ts = 0, row[N_COLUMNS] = {0};
       em_proto_numbers_next(&columns[COLUMN_TIME], &row[COLUMN_TIME]);) {
    gboolean is_whole = TRUE;
    for (guint i = COLUMN_TID; i < N_COLUMNS; i++)
      is_whole &= em_proto_numbers_next(&columns[i], &row[i]) || (is_waking && i == COLUMN_EXTRA);
    if (!is_whole || row[COLUMN_NAME] >= names->len) {
      em_warn(&bundle->trace->ingest->warnings, EM_WARN_BAD_RECORD, 1);
      return;
    }
    set_time(bundle, ts += row[COLUMN_TIME]);
    bundle->origin.flags = is_waking ? row[COLUMN_EXTRA] : 0;
    em_ftrace_events_push_compact(
        bundle->trace->ftrace, &bundle->origin,
        &(EmCompactEvent){(gint32)row[COLUMN_TID], (gint32)row[COLUMN_PRIORITY], (gint64)row[COLUMN_EXTRA],
                          g_array_index(names, guint32, row[COLUMN_NAME]), is_waking});
  }
}

static void read_compact(Bundle *bundle, EmCursor compact) {
  enum { NAMES = 5 };
  EmCursor rest = compact;
  g_array_set_size(bundle->trace->ids, 0);
  for (EmProtoField name; em_proto_find(&rest, NAMES, &name);) {
    const EmStringId id = em_ingest_text(bundle->trace->ingest, em_proto_text(&name));
    g_array_append_val(bundle->trace->ids, id);
  }
  read_columns(bundle, compact, FALSE);
  read_columns(bundle, compact, TRUE);
}

static void read_event(Bundle *bundle, const EmSequence *sequence, EmCursor message) {
  enum { TIME = 1, TID, FLAGS = 5 };
  EmProtoField event = {0}, time = {0};
  bundle->origin.tid = -1;
  bundle->origin.flags = 0;
  for (EmProtoField field; em_proto_next(&message, &field);) {
    if (field.number == TIME)
      time = field;
    else if (field.number == TID)
      bundle->origin.tid = (gint32)field.value;
    else if (field.number == FLAGS)
      bundle->origin.flags = field.value;
    else if (field.bytes.at)
      event = field;
  }
  em_warn(&bundle->trace->ingest->warnings, EM_WARN_BAD_RECORD, message.failed || !time.number);
  if (message.failed || !time.number || !event.number)
    return;
  set_time(bundle, time.value);
  em_ftrace_events_push(bundle->trace->ftrace, &bundle->origin, &event,
                        &sequence->interned[EM_INTERNED_KERNEL_SYMBOL]);
}

void em_perfetto_read_ftrace(EmPerfetto *trace, const EmPacket *packet) {
  enum { CLOCK_RAW = 4 };
  EmProtoField fields[N_BUNDLE_FIELDS];
  em_warn(&trace->ingest->warnings, EM_WARN_BAD_RECORD, !em_proto_read(packet->data, fields));
  const gboolean is_raw = fields[BUNDLE_CLOCK].value == CLOCK_RAW;
  Bundle bundle = {trace,
                   {{is_raw ? EM_CLOCK_MONOTONIC_RAW : EM_CLOCK_BOOTTIME}, fields[BUNDLE_CPU].value, -1, -1},
                   is_raw ? 0 : fields[BUNDLE_BOOT_TIME].value - fields[BUNDLE_OWN_TIME].value,
                   G_MAXINT64};
  read_compact(&bundle, fields[BUNDLE_COMPACT].bytes);
  EmCursor rest = packet->data;
  for (EmProtoField event; em_proto_find(&rest, BUNDLE_EVENT, &event);)
    read_event(&bundle, packet->sequence, event.bytes);
  if (fields[BUNDLE_LOST].value && bundle.earliest > 0 && bundle.earliest < G_MAXINT64)
    em_ftrace_events_push_loss(
        trace->ftrace,
        &(EmFtraceOrigin){{bundle.origin.stamp.clock, bundle.earliest - 1}, bundle.origin.cpu, -1, -1});
}

void em_perfetto_read_ftrace_stats(EmPerfetto *trace, const EmPacket *packet) {
  enum { PHASE = 1, CPUS, PHASE_END = 2 };
  EmCursor rest = packet->data;
  const gboolean is_end = em_proto_get(rest, PHASE).value == PHASE_END;
  for (EmProtoField cpu; em_proto_find(&rest, CPUS, &cpu);)
    em_ftrace_events_read_stats(trace->ftrace, cpu.bytes, is_end);
}
