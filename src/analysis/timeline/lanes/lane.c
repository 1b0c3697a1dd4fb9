/* What one lane is called and holds, and the options that lanes are built with. */
#include "analysis/lanes.h"
#include "analysis/metric-tables.h"
#include "analysis/names.h"
#include "base/error.h"
#include "store/listing.h"
#include "store/query.h"
#include "store/system-counters.h"

static GArray *copy_keys(GArray *keys) {
  return keys ? g_array_copy(keys) : NULL;
}

EmLaneOptions *em_lane_options_copy(const EmLaneOptions *options) {
  EmLaneOptions *copy = g_new(EmLaneOptions, 1);
  *copy = (EmLaneOptions){g_strdup(options->filter), copy_keys(options->pins), copy_keys(options->charts),
                          copy_keys(options->wanted),
                          options->samples ? em_sample_index_ref(options->samples) : NULL};
  return copy;
}

void em_lane_options_clear(EmLaneOptions *options) {
  g_clear_pointer(&options->filter, g_free);
  g_clear_pointer(&options->pins, g_array_unref);
  g_clear_pointer(&options->charts, g_array_unref);
  g_clear_pointer(&options->wanted, g_array_unref);
  g_clear_pointer(&options->samples, em_sample_index_unref);
}

static int find_key(const GArray *keys, EmLaneKey key) {
  for (guint i = 0; keys && i < keys->len; i++)
    if (em_lane_key_compare(&g_array_index(keys, EmLaneKey, i), &key) == 0)
      return (int)i;
  return -1;
}

gboolean em_lane_keys_have(const GArray *keys, EmLaneKey key) {
  return find_key(keys, key) >= 0;
}

void em_lane_keys_set(GArray **keys, EmLaneKey key, gboolean is_in) {
  const int index = find_key(*keys, key);
  if (!*keys)
    *keys = g_array_new(FALSE, FALSE, sizeof(EmLaneKey));
  if (is_in && index < 0)
    g_array_append_val(*keys, key);
  else if (!is_in && index >= 0)
    g_array_remove_index(*keys, index);
}

static const char *title_of_system(EmLaneKind kind) {
  return kind == EM_LANE_FREQUENCY ? _("CPU Frequency")
         : kind == EM_LANE_IDLE    ? _("CPU Idle States")
         : kind == EM_LANE_SAMPLE  ? _("Samples")
                                   : _("System");
}

/* Other counters keep the names that their sources gave them. */
static const char *title_of_counter(const char *name) {
  static const char *const titles[][2] = {
      {EM_COUNTER_LOAD, N_("Recorded CPU, %")},
      {EM_COUNTER_BUSY, N_("All CPUs Busy, %")},
      {EM_COUNTER_CORE_LOAD, N_("Load, %")},
      {EM_COUNTER_FREE_MEMORY, N_("Free Memory, kB")},
      {EM_COUNTER_KERNEL, N_("In the Kernel, %")},
      {EM_COUNTER_STEAL, N_("Stolen Time, %")},
      {EM_COUNTER_CPU_PRESSURE, N_("CPU Pressure, %")},
      {EM_COUNTER_MEMORY_PRESSURE, N_("Memory Pressure, %")},
      {EM_COUNTER_IO_PRESSURE, N_("IO Pressure, %")},
      {EM_COUNTER_SWAP_IN, N_("Swapped In, kB/s")},
      {EM_COUNTER_SWAP_OUT, N_("Swapped Out, kB/s")},
      {EM_COUNTER_STORAGE, N_("Storage IO, kB/s")},
      {EM_COUNTER_THROTTLED, N_("Throttled, %")},
      {EM_COUNTER_QUOTA, N_("CPU Quota, %")},
  };
  for (guint i = 0; i < G_N_ELEMENTS(titles); i++)
    if (g_strcmp0(name, titles[i][0]) == 0)
      return _(titles[i][1]);
  return name ? name : "";
}

char *em_lane_label(const EmCatalog *catalog, const EmLane *lane) {
  const EmTrack *track = em_catalog_track(catalog, lane->track);
  const char *name = em_catalog_text(catalog, track->name);
  if (lane->key.kind == EM_LANE_COUNTER && lane->track)
    return track->cpu >= 0 ? g_strdup_printf(_("%s, CPU %d"), title_of_counter(name), (int)track->cpu)
                           : g_strdup(title_of_counter(name));
  if (track->kind == EM_TRACK_ASYNC)
    return g_strdup(name ? name : _("Asynchronous"));
  if (lane->form == EM_FORM_METRIC && !track->utid)
    return g_strdup(_(em_metric_column(lane->key.detail)->title));
  return em_lane_has_owner(lane) ? em_pick_label(catalog, lane->key.owner)
                                 : g_strdup(title_of_system(lane->key.kind));
}

const char *em_lane_role(const EmCatalog *catalog, const EmLane *lane) {
  const EmTrack *track = em_catalog_track(catalog, lane->track);
  if (lane->form == EM_FORM_SAMPLES && em_lane_has_owner(lane))
    return lane->key.owner.kind == EM_PICK_PROCESS ? _("process") : _("samples");
  if (lane->form == EM_FORM_METRIC && track->utid)
    return _(em_metric_column(lane->key.detail)->title);
  if (lane->form == EM_FORM_COUNTER && lane->key.kind != EM_LANE_COUNTER)
    return lane->key.kind == EM_LANE_FREQUENCY ? _("frequency") : _("idle state");
  if (track->kind == EM_TRACK_SPAN && lane->key.owner.kind == EM_PICK_CPU)
    return _("interrupts");
  return track->kind == EM_TRACK_SPAN                   ? _("slices")
         : track->kind == EM_TRACK_INSTANT              ? _("marks")
         : track->kind == EM_TRACK_ASYNC && track->name ? _("async")
                                                        : NULL;
}

char *em_counter_format(const EmCatalog *catalog, const EmTrack *track, double value) {
  const char *name = em_catalog_text(catalog, track->name);
  if (g_strcmp0(name, EM_COUNTER_IDLE) == 0 && value < 0)
    return g_strdup(_("Active"));
  return g_strdup(
      (g_strcmp0(name, EM_COUNTER_FREQUENCY) == 0 ? em_format_kilohertz(value) : em_format_count(value))
          .text);
}

const GArray *em_lane_readings(const EmLane *lane, EmRecording *recording) {
  GArray **readings = &((EmLane *)lane)->readings;
  if (g_once_init_enter(readings)) {
    GArray *read = g_array_new(FALSE, FALSE, sizeof(EmReading));
    g_auto(EmScan) scan = em_scan(recording, lane->track, EM_ALL_TIME);
    for (const EmMetricRow *row; (row = em_scan_next(&scan));)
      if (!isnan(row->values[lane->key.detail]))
        g_array_append_vals(read, &(EmReading){row->ts, row->ts + row->dur, row->values[lane->key.detail]},
                            1);
    g_once_init_leave(readings, read);
  }
  return *readings;
}
