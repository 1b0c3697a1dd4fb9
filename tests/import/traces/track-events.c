/* Perfetto's track events, as its SDK and Chrome write them. */
#include "../queries.h"
#include "traces.h"

#define ON(sequence, fields) "packet.1{trusted_packet_sequence_id.10:" #sequence " " fields "}"
#define EVENT(ts, fields) ON(1, "timestamp.8:" #ts " track_event.11{" fields "}")
/* Track 1 is process 10, and tracks 2 and 3 are its threads 11 and 12. */
#define TRACKS                                                                                               \
  ON(9, "track_descriptor.60{uuid.1:1 process.3{pid.1:10 process_name.6'app'}}")                             \
  ON(9, "track_descriptor.60{uuid.1:2 thread.4{pid.1:10 tid.2:11 thread_name.5'main'}}")                     \
  ON(9, "track_descriptor.60{uuid.1:3 thread.4{pid.1:10 tid.2:12 thread_name.5'pool'}}")
#define SLICES                                                                                               \
  "SELECT ts, dur, slice.name, category, kind, depth, tid FROM slice LEFT JOIN thread USING (utid) ORDER BY ts"

/* Both sequences use the id 1, and the first starts afresh twice, once after a loss. */
static void test_interning(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      ON(1,
         "sequence_flags.13:3 timestamp.8:10 trace_packet_defaults.59{track_event_defaults.11{track_uuid.11:2}}"
         " interned_data.12{event_names.2{iid.1:1 name.2'frame'} event_categories.1{iid.1:1 name.2'ui'}}"
         " track_event.11{type.9:1 name_iid.10:1 category_iids.3:1 categories.22'gfx'}")
          ON(2, "sequence_flags.13:3 timestamp.8:15 interned_data.12{event_names.2{iid.1:1 name.2'tick'}}"
                " track_event.11{type.9:3 name_iid.10:1 track_uuid.11:3}")
              EVENT(20, "type.9:1 name.23'paint'") EVENT(30, "type.9:2") EVENT(40, "type.9:2") ON(
                  1,
                  "previous_packet_dropped.42:1 sequence_flags.13:2 timestamp.8:50 track_event.11{type.9:3 name_iid.10:1}")
                  ON(1,
                     "sequence_flags.13:3 timestamp.8:60 interned_data.12{event_names.2{iid.1:1 name.2'idle'}}"
                     " track_event.11{type.9:1 name_iid.10:1 track_uuid.11:2}") TRACKS);
  em_assert_rows(recording, SLICES,
                 "10|30|frame|ui,gfx|span|0|11\n15|0|tick|NULL|instant|0|12\n20|10|paint|NULL|span|1|11\n"
                 "60|-1|idle|NULL|span|0|11\n");
  em_assert_rows(recording,
                 "SELECT thread.name, process.name FROM thread JOIN process USING (upid) ORDER BY tid",
                 "main|app\npool|app\n");
  em_assert_rows(recording, "SELECT count FROM warning WHERE kind = 'lost_events'", "1\n");
}

/* Steps in microseconds, from 2 ms of the monotonic clock, which is 7 ms of boot time. */
static void test_incremental_clock(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      ON(1, "sequence_flags.13:1 trace_packet_defaults.59{timestamp_clock_id.58:64}"
            " clock_snapshot.6{clocks.1{clock_id.1:3 timestamp.2:2000000}"
            " clocks.1{clock_id.1:64 timestamp.2:2000 is_incremental.3:1 unit_multiplier_ns.4:1000}}")
          EVENT(5, "type.9:1 name.23'a' track_uuid.11:2") EVENT(3, "type.9:2 track_uuid.11:2") TRACKS ON(
              8,
              "clock_snapshot.6{clocks.1{clock_id.1:3 timestamp.2:1000000} clocks.1{clock_id.1:6 timestamp.2:6000000}}"));
  em_assert_rows(recording, "SELECT ts, dur FROM slice", "7005000|3000\n");
  em_assert_rows(recording, "SELECT name, ts, value FROM clock", "monotonic|6000000|1000000\n");
}

static void test_tracks_and_flows(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      TRACKS ON(1, "track_descriptor.60{uuid.1:4 parent_uuid.5:1 name.2'requests'}")
          EVENT(10, "type.9:1 name.23'post' track_uuid.11:2 flow_ids.47#77")
              EVENT(20, "type.9:2 track_uuid.11:2") EVENT(12, "type.9:1 name.23'GET' track_uuid.11:4")
                  EVENT(50, "type.9:2 track_uuid.11:4")
                      EVENT(30, "type.9:1 name.23'run' track_uuid.11:3 terminating_flow_ids.48#77")
                          EVENT(45, "type.9:2 track_uuid.11:3") EVENT(60, "type.9:99 track_uuid.11:2"));
  em_assert_rows(recording, SLICES,
                 "10|10|post|NULL|span|0|11\n12|38|GET|NULL|async|0|NULL\n30|15|run|NULL|span|0|12\n");
  em_assert_rows(
      recording,
      "SELECT ts, dur, source.tid, target.tid FROM flow JOIN thread source ON source.utid = from_utid"
      " JOIN thread target ON target.utid = to_utid",
      "10|20|11|12\n");
  em_assert_rows(recording, WARNINGS, "ignored_event|1\n");
}

static void test_counters(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      TRACKS ON(
          1,
          "track_descriptor.60{uuid.1:4 parent_uuid.5:1 name.2'heap' counter.8{unit_multiplier.4:1024 is_incremental.5:1}}")
          ON(1, "track_descriptor.60{uuid.1:5 name.2'power' counter.8{}}") EVENT(
              10,
              "type.9:4 track_uuid.11:4 counter_value.30:3") EVENT(20,
                                                                   "type.9:4 track_uuid.11:4 counter_value.30:-1")
              EVENT(30, "type.9:4 track_uuid.11:5 double_counter_value.44~1.5") EVENT(
                  40,
                  "type.9:3 track_uuid.11:2 extra_double_counter_track_uuids.45:5 extra_double_counter_values.46~-2.25"));
  em_assert_rows(
      recording,
      "SELECT ts, counter.name, value, pid FROM counter LEFT JOIN process USING (upid) ORDER BY ts",
      "10|heap|3072|10\n20|heap|2048|10\n30|power|1.5|NULL\n40|power|-2.25|NULL\n");
}

static void test_arguments(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(TRACKS ON(
      1, "timestamp.8:1 interned_data.12{debug_annotation_names.3{iid.1:1 name.2'url'}"
         " debug_annotation_string_values.29{iid.1:1 str.2'/index'}} track_event.11{type.9:3 track_uuid.11:2"
         " debug_annotations.4{name_iid.1:1 string_value_iid.17:1}"
         " debug_annotations.4{name.10'box' dict_entries.11{name.10'size' array_values.12{int_value.4:-3}"
         " array_values.12{double_value.5~0.5}} dict_entries.11{name.10'shown' bool_value.2:1}}}"));
  em_assert_rows(recording, "SELECT arguments FROM slice",
                 "url=/index\nbox.size[0]=-3\nbox.size[1]=0.5\nbox.shown=true\n");
}

/* Old Chrome names the sequence's thread once, and counts microseconds from there. */
static void test_legacy_events(void) {
  g_autoptr(EmRecording) recording = em_test_proto_open(
      ON(1,
         "incremental_state_cleared.41:1 thread_descriptor.44{pid.1:10 tid.2:11 reference_timestamp_us.6:100}")
          ON(1,
             "track_event.11{timestamp_delta_us.1:1 name.23'whole' legacy_event.6{phase.2:88 duration_us.3:5}}")
              ON(1,
                 "track_event.11{timestamp_delta_us.1:1 name.23'load' legacy_event.6{phase.2:98 unscoped_id.6:4}}")
                  ON(1,
                     "track_event.11{timestamp_absolute_us.16:120 name.23'load' legacy_event.6{phase.2:101 unscoped_id.6:4}}")
                      ON(1, "track_event.11{timestamp_delta_us.1:1 name.23'cache' legacy_event.6{phase.2:67}"
                            " debug_annotations.4{name.10'hits' uint_value.3:9}}"));
  em_assert_rows(recording, SLICES,
                 "101000|5000|whole|NULL|span|0|11\n102000|18000|load|NULL|async|0|NULL\n");
  em_assert_rows(recording, "SELECT ts, name, value FROM counter", "103000|cache hits|9\n");
}

void em_test_add_track_events(void) {
  g_test_add_func("/track-events/interning", test_interning);
  g_test_add_func("/track-events/incremental-clock", test_incremental_clock);
  g_test_add_func("/track-events/tracks-and-flows", test_tracks_and_flows);
  g_test_add_func("/track-events/counters", test_counters);
  g_test_add_func("/track-events/arguments", test_arguments);
  g_test_add_func("/track-events/legacy-events", test_legacy_events);
}
