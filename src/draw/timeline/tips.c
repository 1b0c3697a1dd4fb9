#include "draw/timeline/tips.h"

#include "analysis/metric-tables.h"
#include "analysis/timeline/flows.h"
#include "base/error.h"
#include "base/text.h"
#include "draw/lane-picture.h"
#include "draw/timeline/names.h"
#include "store/weights.h"

#define HIT_PIXELS 1.5
#define FACTS_OF_ITEM 6
#define FRAMES_SHOWN 10

EmItem em_timeline_item_at(const EmTimelinePicture *picture, double x, double y) {
  const EmLanePlace *place = em_timeline_place_at(picture, y);
  const EmAxis axis = em_timeline_axis(picture);
  const EmLane *lane = place && x >= axis.x ? em_timeline_lane(picture, place) : NULL;
  const EmLaneSample *sample = lane && lane->series ? em_lane_sample_at(lane, &axis, x) : NULL;
  if (sample)
    return em_sample_item(sample);
  if (!lane || !lane->track || lane->form == EM_FORM_METRIC)
    return (EmItem){0};
  return em_item_find(
      picture->digest->recording, lane->track,
      (EmRange){em_axis_time(&axis, x - HIT_PIXELS), em_axis_time(&axis, x + HIT_PIXELS) + 1});
}

static GArray *titled(const char *title) {
  GArray *facts = em_facts_new();
  em_facts_add(facts, "", title);
  return facts;
}

static void add_range(GArray *facts, const EmAxis *axis, EmRange range) {
  const gint64 step = MAX((range.to - range.from) / 2, 1);
  g_autofree char *text = g_strdup_printf("%s – %s", em_format_time(range.from - axis->origin, step).text,
                                          em_format_time(range.to - axis->origin, step).text);
  em_facts_add(facts, _("Time"), text);
}

static void add_weight(GArray *facts, const EmCatalog *catalog, const EmSampleIndex *index, double weight) {
  const char *event = em_catalog_text(catalog, index->event);
  em_facts_add(
      facts, event,
      em_format_weight(index->is_time ? EM_UNIT_NANOSECONDS : em_catalog_get_unit(catalog, event), weight)
          .text);
}

static GArray *describe_bar(const EmCatalog *catalog, const EmLane *lane, const EmAxis *axis, gint64 ts) {
  const EmRange bar = em_lane_bar_at(lane, axis, ts);
  const EmSampleTotal total = em_sample_series_total(lane->series, bar);
  g_autofree char *label = em_lane_label(catalog, lane);
  GArray *facts = titled(label);
  if (lane->shows_usage)
    em_facts_add(facts, lane->series->index->is_estimated ? _("CPU usage, estimated") : _("CPU usage"),
                 em_label("%.0f%%", 100 * em_sample_series_usage(lane->series, total.time, bar)).text);
  else
    add_weight(facts, catalog, lane->series->index, total.weight);
  em_facts_add(facts, _("Samples"), em_format_count(total.count).text);
  em_facts_add(facts, _("Without function or address"),
               total.blank_count > 0 ? em_format_count(total.blank_count).text : NULL);
  add_range(facts, axis, bar);
  return facts;
}

/* With the frame at `level` of a flame chart, or with the innermost frames for -1. */
static GArray *describe_sample(const EmCatalog *catalog, const EmLane *lane, const EmAxis *axis,
                               const EmLaneSample *sample, int level) {
  const EmFrameRow *frame = level < 0 ? NULL : em_lane_frame_at(lane, sample, level);
  if (level >= 0 && !frame)
    return NULL;
  g_autofree char *title =
                      frame ? em_sample_frame_name(catalog, frame)
                            : g_strdup_printf(_("Sample at %s"),
                                              em_format_time(sample->ts - axis->origin, EM_MICROSECOND).text),
                  *thread = em_pick_label(catalog, em_track_owner(em_catalog_track(catalog, sample->track)));
  GArray *facts = titled(title);
  em_facts_add(facts, _("Library"),
               frame ? em_text_basename(em_catalog_text(catalog, frame->library)) : NULL);
  em_facts_add(facts, _("Thread"), thread);
  if (!lane->shows_usage)
    add_weight(facts, catalog, lane->series->index, sample->weight);
  em_facts_add(facts, _("Depth"), em_label("%d", frame ? level + 1 : sample->depth).text);
  if (sample->is_blank)
    em_facts_add(facts, _("Stack"), _("No function or address"));
  for (guint i = 0; !frame && !sample->is_blank && i < sample->depth; i++) {
    /* A deep stack loses its middle. */
    const gboolean skips = i == FRAMES_SHOWN - 2 && sample->depth > FRAMES_SHOWN;
    g_autofree char *name =
        skips ? g_strdup("⋮")
              : em_sample_frame_name(catalog, em_lane_frame_at(lane, sample, sample->depth - 1 - i));
    em_facts_add(facts, i ? "" : _("Stack"), name);
    i = skips ? sample->depth - 2U : i;
  }
  return facts;
}

static GArray *describe_reading(const EmDigest *digest, const EmLane *lane, const EmAxis *axis, gint64 ts) {
  const GArray *readings = em_lane_readings(lane, digest->recording);
  const EmColumn *column = em_metric_column(lane->key.detail);
  for (guint i = 0; i < readings->len; i++) {
    const EmReading *reading = &g_array_index(readings, EmReading, i);
    if (ts < reading->from || ts >= reading->to)
      continue;
    g_autofree char *owner = em_pick_label(digest->catalog, lane->key.owner);
    GArray *facts = titled(owner);
    em_facts_add(facts, _(column->title), em_format_cell(column->type, reading->value).text);
    add_range(facts, axis, (EmRange){reading->from, reading->to});
    return facts;
  }
  return NULL;
}

static GArray *describe_gap(EmRecording *recording, const EmLane *lane, const EmAxis *axis, gint64 ts) {
  g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(EmGap));
  em_gaps_find(recording, (EmRange){ts, ts + 1}, 0, gaps);
  if (lane->key.kind == EM_LANE_CPU && ts < lane->since)
    return titled(_("Unknown: before this CPU’s first switch"));
  for (guint i = 0; i < gaps->len; i++) {
    if (g_array_index(gaps, EmGap, i).cpu != lane->key.owner.id)
      continue;
    GArray *facts = titled(_("Unknown: events were lost"));
    add_range(facts, axis, g_array_index(gaps, EmGap, i).range);
    return facts;
  }
  return NULL;
}

static GArray *describe_name(const EmTimelinePicture *picture, const EmLanePlace *place, double x) {
  const EmLane *lane = em_timeline_lane(picture, place);
  const EmLaneButton button = em_lane_button_at(picture, place, x);
  if (button == EM_BUTTON_PIN)
    return titled(lane->is_pinned ? _("Unpin") : _("Pin to the Top"));
  if (button == EM_BUTTON_GEAR)
    return titled(lane->has_chart ? _("Hide the Flame Chart") : _("Show the Flame Chart"));
  g_autofree char *label = em_lane_label(picture->digest->catalog, lane);
  return button <= EM_BUTTON_FOLD && !lane->depth && em_text_width(label) > 20 ? titled(label) : NULL;
}

GArray *em_timeline_facts_at(const EmTimelinePicture *picture, double x, double y) {
  const EmLanePlace *place = em_timeline_place_at(picture, y);
  const EmAxis axis = em_timeline_axis(picture);
  if (!place || x < axis.x)
    return place ? describe_name(picture, place, x) : NULL;
  const EmCatalog *catalog = picture->digest->catalog;
  const EmLane *lane = em_timeline_lane(picture, place);
  const gint64 ts = em_axis_time(&axis, x);
  if (lane->form == EM_FORM_METRIC)
    return describe_reading(picture->digest, lane, &axis, ts);
  if (lane->form == EM_FORM_SAMPLES && !em_lane_has_markers(lane, &axis))
    return describe_bar(catalog, lane, &axis, ts);
  if (lane->series) {
    const EmLaneSample *sample = em_lane_sample_at(lane, &axis, x);
    const int level =
        lane->form == EM_FORM_CHART ? (int)((y - em_timeline_box_of(picture, place).y) / EM_CHART_ROW) : -1;
    return sample ? describe_sample(catalog, lane, &axis, sample, level) : NULL;
  }
  GArray *facts =
      lane->key.owner.kind == EM_PICK_CPU ? describe_gap(picture->digest->recording, lane, &axis, ts) : NULL;
  const EmItem item = facts ? (EmItem){0} : em_timeline_item_at(picture, x, y);
  if (!item.track)
    return facts;
  facts = em_facts_of_item(picture->digest->recording, &item);
  return g_array_set_size(facts, MIN(facts->len, FACTS_OF_ITEM));
}
