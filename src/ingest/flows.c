#include "ingest/flows.h"

#include "base/units.h"

#define BINDER_ONE_WAY 0x01

typedef struct {
  gint64 id;
  EmFlowRow row;
} Flow;

struct EmFlows {
  EmIngest *ingest;
  EmTrackId track;
  GHashTable *under_way; /* A set of Flow, by id. */
};

EmFlows *em_flows_new(EmIngest *ingest) {
  EmFlows *flows = g_new(EmFlows, 1);
  *flows = (EmFlows){ingest, 0, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
  return flows;
}

void em_flows_free(EmFlows *flows) {
  g_hash_table_unref(flows->under_way);
  g_free(flows);
}

void em_flows_begin(EmFlows *flows, gint64 id, EmTrackId track, gint64 ts, EmStringId name) {
  const Flow flow = {id, {.ts = ts, .name = name, .from_track = track}};
  g_hash_table_add(flows->under_way, g_memdup2(&flow, sizeof flow));
}

EmStringId em_flows_name(const EmFlows *flows, gint64 id) {
  const Flow *flow = g_hash_table_lookup(flows->under_way, &id);
  return flow ? flow->row.name : 0;
}

void em_flows_branch(EmFlows *flows, gint64 id, EmTrackId track, gint64 ts) {
  Flow *flow = g_hash_table_lookup(flows->under_way, &id);
  if (flow && ts < flow->row.ts) {
    em_warn(&flows->ingest->warnings, EM_WARN_OUT_OF_ORDER, 1);
  } else if (flow && flow->row.from_track && track) {
    if (!flows->track)
      flows->track =
          em_writer_add_track(flows->ingest->writer, &(EmTrack){.kind = EM_TRACK_FLOW, .cpu = EM_NO_CPU});
    flow->row.dur = ts - flow->row.ts;
    flow->row.to_track = track;
    em_writer_append(flows->ingest->writer, flows->track, &flow->row, sizeof flow->row);
  }
}

void em_flows_end(EmFlows *flows, gint64 id, EmTrackId track, gint64 ts) {
  em_flows_branch(flows, id, track, ts);
  g_hash_table_remove(flows->under_way, &id);
}

/* The caller has a slice until the reply is there, and the callee one until it has replied. A flow has the
 * name of the slice that it leaves. */
typedef struct {
  EmNest nest;
  EmStringId call, reply, message, delivery;
} Binder;

static Binder binder_of(EmIngest *ingest, EmUtid utid) {
  return (Binder){{utid, EM_NO_CPU, em_ingest_text(ingest, em_span("binder"))},
                  em_ingest_text(ingest, em_span("binder transaction")),
                  em_ingest_text(ingest, em_span("binder reply")),
                  em_ingest_text(ingest, em_span("binder transaction async")),
                  em_ingest_text(ingest, em_span("binder async rcv"))};
}

static void add_number(EmIngest *ingest, const char *key, gint64 value) {
  em_slices_add_argument(ingest->slices, em_span(key), em_span(em_label("%" G_GINT64_FORMAT, value).text));
}

void em_binder_send(EmIngest *ingest, EmUtid utid, gint64 ts, const EmTransaction *transaction) {
  const Binder binder = binder_of(ingest, utid);
  /* A caller waits, so one that sends again has had a failure, at a time that the trace does not tell. */
  if (em_slices_innermost(ingest->slices, binder.nest).name == binder.call) {
    em_warn(&ingest->warnings, EM_WARN_UNMATCHED_BEGIN, 1);
    em_slices_end(ingest->slices, binder.nest, ts, binder.call, 0);
  }
  if (transaction->is_reply) {
    const EmOpenSlice open = em_slices_innermost(ingest->slices, binder.nest);
    const EmTrackId track =
        open.track ? open.track : em_slices_instant(ingest->slices, binder.nest, ts, binder.reply);
    em_flows_begin(ingest->flows, transaction->id, track, ts, binder.reply);
    if (open.track)
      em_slices_end(ingest->slices, binder.nest, ts, binder.reply, -1);
    return;
  }
  add_number(ingest, "destination process", transaction->process);
  add_number(ingest, "destination node", transaction->node);
  add_number(ingest, "code", transaction->code);
  add_number(ingest, "flags", transaction->flags);
  const gboolean is_one_way = (transaction->flags & BINDER_ONE_WAY) != 0;
  const EmStringId name = is_one_way ? binder.message : binder.call;
  em_flows_begin(ingest->flows, transaction->id,
                 (is_one_way ? em_slices_instant : em_slices_begin)(ingest->slices, binder.nest, ts, name),
                 ts, name);
}

void em_binder_receive(EmIngest *ingest, EmUtid utid, gint64 ts, gint64 id) {
  const Binder binder = binder_of(ingest, utid);
  const EmStringId name = em_flows_name(ingest->flows, id);
  const EmOpenSlice open = em_slices_innermost(ingest->slices, binder.nest);
  if (name == binder.call) {
    em_flows_end(ingest->flows, id, em_slices_begin(ingest->slices, binder.nest, ts, binder.reply), ts);
  } else if (name == binder.message) {
    em_flows_end(ingest->flows, id, em_slices_instant(ingest->slices, binder.nest, ts, binder.delivery), ts);
  } else if (name == binder.reply) {
    em_flows_end(ingest->flows, id, open.track, ts);
    em_slices_end(ingest->slices, binder.nest, ts, binder.call, -1);
  } else {
    em_warn(&ingest->warnings, EM_WARN_UNMATCHED_END, 1);
  }
}
