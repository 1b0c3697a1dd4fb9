/* Times each tab of the timeline for a box on all lanes of a whole trace: bench-tabs FILE
 *
 * "thread" is the analysis, and "main" the sorting, which is what the window's own thread does of it. */
#include "analysis/table-order.h"
#include "analysis/timeline/state-tables.h"
#include "analysis/timeline/tables.h"
#include "analysis/trace-tables.h"
#include "import/import.h"

#define ROUNDS 5

static EmSelection *select_all_lanes(const EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  EmSelection *selection = em_selection_new();
  GArray *box = g_array_new(FALSE, FALSE, sizeof(EmBoxLane));
  for (EmTrackId id = 1; id < em_catalog_count(catalog, EM_TRACKS); id++)
    g_array_append_vals(box, &(EmBoxLane){em_lane_key_of_track(catalog, em_catalog_track(catalog, id)), TRUE},
                        1);
  selection->range = em_recording_span(recording);
  em_selection_set_box(selection, box);
  return selection;
}

static int compare_times(const void *a, const void *b) {
  return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static double median_ms(gint64 times[ROUNDS]) {
  qsort(times, ROUNDS, sizeof *times, compare_times);
  const gint64 median = times[ROUNDS / 2];
  return (double)median / G_TIME_SPAN_MILLISECOND;
}

static void measure(const EmTableSpec *spec, EmRecording *recording, const EmSelection *selection) {
  gint64 analyses[ROUNDS], sortings[ROUNDS], work[ROUNDS];
  guint64 count = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const gint64 start = g_get_monotonic_time(), used = clock();
    g_autoptr(EmTable) table =
        spec == &em_table_state_list
            ? em_state_list_build(recording, selection, (EmStayFilter){0}, EM_MOST_OCCURRENCES, &count)
            : em_table_build(spec, recording, selection);
    const gint64 built = g_get_monotonic_time();
    g_autoptr(GArray) rows = em_table_order(table, &(EmTableOrder){.column = spec->sort_column});
    work[round] = clock() - used;
    analyses[round] = built - start;
    sortings[round] = g_get_monotonic_time() - built;
  }
  g_print("  %-18s thread %6.1f ms, main %5.1f ms; %6.1f ms of CPU time\n", spec->name, median_ms(analyses),
          median_ms(sortings), median_ms(work));
}

int main(int argc, char **argv) {
  static const EmTableSpec *const overview[] = {&em_table_cpu_by_thread, &em_table_cpu_by_process,
                                                &em_table_thread_states, &em_table_slices};
  g_autoptr(GError) error = NULL;
  g_autoptr(EmRecording) recording = argc == 2 ? em_open(argv[1], NULL, &error) : NULL;
  if (!recording) {
    g_printerr("%s\n", error ? error->message : "usage: bench-tabs FILE");
    return 1;
  }
  g_autoptr(EmSelection) selection = select_all_lanes(recording);
  for (guint i = 0; i < G_N_ELEMENTS(overview); i++)
    measure(overview[i], recording, selection);
  for (const EmTableSpec *const *spec = em_timeline_table_specs; *spec; spec++)
    measure(*spec, recording, selection);
  return 0;
}
