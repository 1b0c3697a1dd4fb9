#include "analysis/timeline/story.h"

#include "analysis/timeline/flows.h"
#include "analysis/timeline/stays.h"
#include "base/error.h"
#include "base/text.h"
#include "store/query.h"
#include "store/stacks.h"

#define MOST_FLOWS 6

static void clear_lead(gpointer lead) {
  g_free(((EmLead *)lead)->label);
}

static void add_lead(EmStory *story, const char *name, const char *label, EmItem item) {
  if (item.track)
    g_array_append_vals(story->leads, &(EmLead){name, em_text_printable(label), item}, 1);
}

static void add_stack(EmStory *story, EmRecording *recording, EmStackId stack) {
  const EmStacks *stacks = stack ? em_recording_stacks(recording) : NULL;
  for (; stack; stack = stacks->nodes[stack].parent) {
    const char *symbol =
        em_catalog_text(em_recording_catalog(recording), stacks->frames[stacks->nodes[stack].frame].symbol);
    g_ptr_array_add(story->stack, em_text_printable(symbol ? symbol : "[unknown]"));
  }
}

static void tell_stay(EmStory *story, EmRecording *recording, const EmItem *stay) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmItem before = em_stay_neighbour(recording, stay, -1), after = em_stay_neighbour(recording, stay, 1);
  add_lead(story, _("Previous state"), em_state_label(em_catalog_text(catalog, before.state.state)), before);
  add_lead(story, _("Next state"), em_state_label(em_catalog_text(catalog, after.state.state)), after);
  add_stack(story, recording, em_stay_stack(recording, stay));
}

/* The slice that a flow touches: one that starts then, or else the one that lasts until then. */
static void add_flow_end(EmStory *story, EmRecording *recording, const char *name, EmTrackId track,
                         gint64 ts) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmTrackKind kind = em_catalog_track(catalog, track)->kind;
  if (kind != EM_TRACK_SPAN && kind != EM_TRACK_ASYNC && kind != EM_TRACK_INSTANT)
    return;
  EmItem item = {0};
  g_auto(EmScan) scan = em_scan(recording, track, (EmRange){ts - 1, ts + 1});
  for (const EmSliceRow *row; (row = em_scan_next(&scan));)
    item = (EmItem){.track = track, .ts = row->ts, .dur = row->dur, .slice = *row};
  g_autofree char *owner = em_pick_label(catalog, em_track_owner(em_catalog_track(catalog, track)));
  add_lead(story, name, owner, item);
}

static void tell_slice(EmStory *story, EmRecording *recording, const EmItem *item) {
  const char *arguments = em_catalog_text(em_recording_catalog(recording), item->slice.arguments);
  for (EmSpan rest = em_span(arguments ? arguments : ""); !em_span_is_empty(rest);) {
    EmSpan line = em_span_take_until(&rest, '\n');
    g_autofree char *key = em_span_dup(em_span_take_until(&line, '='));
    g_autofree char *value = em_span_dup(line);
    g_ptr_array_add(story->arguments, em_text_printable(key));
    g_ptr_array_add(story->arguments, em_text_printable(value));
  }
  g_autoptr(GArray) flows = g_array_new(FALSE, FALSE, sizeof(EmFlowRow));
  em_flows_of_track(recording, item->track, (EmRange){item->ts, em_interval_end(item->ts, item->dur)},
                    MOST_FLOWS, flows);
  for (guint i = 0; i < flows->len; i++) {
    const EmFlowRow *flow = &g_array_index(flows, EmFlowRow, i);
    if (flow->from_track == item->track && flow->ts >= item->ts)
      add_flow_end(story, recording, _("Leads to"), flow->to_track, flow->ts + flow->dur);
    else
      add_flow_end(story, recording, _("Comes from"), flow->from_track, flow->ts);
  }
}

EmStory *em_story_new(EmRecording *recording, const EmItem *item) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  EmStory *story = g_new(EmStory, 1);
  *story = (EmStory){em_facts_of_item(recording, item),
                     g_array_new(FALSE, FALSE, sizeof(EmLead)),
                     g_ptr_array_new_with_free_func(g_free),
                     g_ptr_array_new_with_free_func(g_free),
                     em_catalog_track(catalog, item->track)->kind,
                     em_item_counterpart(recording, item),
                     em_state_track(catalog, em_item_thread(catalog, item)) != 0};
  g_array_set_clear_func(story->leads, clear_lead);
  if (story->kind == EM_TRACK_STATE)
    tell_stay(story, recording, item);
  else if (story->kind == EM_TRACK_SAMPLE)
    add_stack(story, recording, item->sample.stack);
  else if (story->kind == EM_TRACK_SPAN || story->kind == EM_TRACK_ASYNC || story->kind == EM_TRACK_INSTANT)
    tell_slice(story, recording, item);
  return story;
}

void em_story_free(EmStory *story) {
  g_array_unref(story->facts);
  g_array_unref(story->leads);
  g_ptr_array_unref(story->arguments);
  g_ptr_array_unref(story->stack);
  g_free(story);
}
