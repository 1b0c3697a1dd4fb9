/* The rules on memory that grows, and on memory that is short. */
#include "analysis/findings/rules.h"

#define SHORTEST_GROWTH (9.95 * EM_SECOND)
#define MOST_POINTS 128
#define PARTS 5
#define LEAST_SHARE_OF_A_PART 0.06
#define SOME_GROWTH_KB 2048
#define SOME_GROWTH_SHARE 0.02
#define MUCH_GROWTH_KB 8192
#define MUCH_GROWTH_SHARE 0.1
#define DIRE_TIME_LEFT (600.0 * EM_SECOND)

#define SOME_FAULTS 50
#define MANY_FAULTS 500
#define LASTING_FAULTS (1.9 * EM_SECOND)
#define FAULT_COST (100.0 * EM_MICROSECOND)
#define MUCH_PRESSURE 10
#define DIRE_PRESSURE 50
#define SOME_SWAP_KB 256
#define MUCH_SWAP_KB 1024

typedef struct {
  gint64 ts;
  double kb;
} Point;

/* Evenly spaced readings, with the first and the last. A process that is exiting has no memory. */
static guint pick_points(const GArray *steps, Point points[MOST_POINTS]) {
  guint count = steps->len;
  while (count && g_array_index(steps, EmStep, count - 1).value == 0)
    count--;
  const guint picked = MIN(count, MOST_POINTS);
  for (guint i = 0; i < picked; i++) {
    const guint index = picked > 1 ? (guint64)i * (count - 1) / (picked - 1) : 0;
    points[i] =
        (Point){g_array_index(steps, EmStep, index).range.to, g_array_index(steps, EmStep, index).value};
  }
  return picked;
}

static gboolean is_steady(const Point *points, guint first, guint last) {
  const guint parts = MIN(PARTS, last - first);
  const double least = LEAST_SHARE_OF_A_PART * (points[last].kb - points[first].kb);
  for (guint part = 0; part < parts; part++)
    if (points[first + (part + 1) * (last - first) / parts].kb -
            points[first + part * (last - first) / parts].kb <
        least)
      return FALSE;
  return TRUE;
}

/* The steady stretch that grows most, as indexes; they are equal if there is none. */
static void find_climb(const Point *points, guint count, guint *first, guint *last) {
  *first = *last = 0;
  for (guint from = 0; from < count; from++) {
    for (guint to = from + 3; to < count; to++) {
      const double growth = points[to].kb - points[from].kb, best = points[*last].kb - points[*first].kb;
      if ((growth > best || (growth == best && to == *last)) && growth > 0 &&
          (double)(points[to].ts - points[from].ts) >= SHORTEST_GROWTH && is_steady(points, from, to)) {
        *first = from;
        *last = to;
      }
    }
  }
}

void em_rule_memory_growth(EmInquiry *inquiry, EmActor *actor) {
  const double known = actor->rollup.known.values[EM_METRIC_RSS];
  if (known < SHORTEST_GROWTH ||
      actor->rollup.peak.values[EM_METRIC_RSS] - actor->rollup.sum.values[EM_METRIC_RSS] / known <
          SOME_GROWTH_KB / 4.0)
    return;
  g_autoptr(GArray) steps = em_steps_of(inquiry, actor, EM_MEASURE_RSS);
  Point points[MOST_POINTS] = {0};
  guint first, last;
  find_climb(points, pick_points(steps, points), &first, &last);
  const EmRange range = {points[first].ts, points[last].ts};
  const double start = points[first].kb, growth = points[last].kb - start,
               rate = growth / em_range_length(range);
  if (growth < SOME_GROWTH_KB || growth < SOME_GROWTH_SHARE * start)
    return;
  const gboolean goes_on = (double)(inquiry->range.to - range.to) <= em_range_length(range) / PARTS,
                 is_much = goes_on && growth >= MUCH_GROWTH_KB && growth >= MUCH_GROWTH_SHARE * start;
  const gint64 memory = em_catalog_get_int(inquiry->catalog, EM_KEY_MEMORY);
  const double time_left = goes_on && memory > 0 ? ((double)memory - points[last].kb) / rate : NAN;
  EmFinding *finding = em_raise(
      inquiry, actor, is_much && time_left <= DIRE_TIME_LEFT ? EM_SEVERITY_CRITICAL : em_warning_if(is_much),
      range, NAN, _("The memory of %s grows steadily, by %s a second."), em_actor_name(inquiry, actor),
      em_format_kilobytes(rate * EM_SECOND).text);
  em_add_sentence(&finding->evidence, _("Its RSS rose from %s to %s in %s."), em_format_kilobytes(start).text,
                  em_format_kilobytes(points[last].kb).text, em_format_duration(em_range_length(range)).text);
  if (time_left > 0)
    em_add_sentence(&finding->evidence, _("At this rate it alone fills the machine’s memory in %s."),
                    em_format_duration(time_left).text);
  else if (!goes_on)
    em_add_sentence(&finding->evidence, _("Then it stopped growing."));
  em_add_sentence(
      &finding->advice,
      _("Look for a leak or a cache without a limit. Recording with “--collect samples --event page-faults” shows the code that touches new memory."));
  finding->kb = growth;
  finding->place = (EmFindingPlace){"memory", "memory", "rss_kb"};
}

static EmSeverity judge_shortage(double pressure) {
  return pressure >= DIRE_PRESSURE ? EM_SEVERITY_CRITICAL : em_warning_if(pressure >= MUCH_PRESSURE);
}

static void cite_shortage(const EmInquiry *inquiry, EmFinding *finding, double pressure) {
  const double in = em_counter_mean(inquiry, EM_COUNTER_SWAP_IN, 0, finding->range),
               out = em_counter_mean(inquiry, EM_COUNTER_SWAP_OUT, 0, finding->range);
  if (in > 0 || out > 0)
    em_add_sentence(&finding->evidence, _("The machine swapped %s in and %s out each second."),
                    em_format_kilobytes(fmax(in, 0)).text, em_format_kilobytes(fmax(out, 0)).text);
  if (pressure >= 1)
    em_add_sentence(&finding->evidence, _("Memory pressure was %.0f%%."), pressure);
  em_add_sentence(
      &finding->advice,
      _("Add memory, raise the cgroup’s memory.max, or shrink the largest processes. For mapped files, read ahead with madvise(MADV_WILLNEED)."));
}

void em_rule_major_faults(EmInquiry *inquiry, EmActor *actor) {
  const EmEpisode faults = em_episode_of(inquiry, actor, EM_MEASURE_MAJOR_FAULTS, SOME_FAULTS, MANY_FAULTS);
  if (!faults.mean)
    return;
  const double length = em_range_length(faults.range), count = round(faults.mean * length / EM_SECOND),
               pressure = em_counter_mean(inquiry, EM_COUNTER_MEMORY_PRESSURE, 0, faults.range),
               wait = em_mean_of(inquiry, actor, EM_MEASURE_STORAGE_WAIT, faults.range);
  const EmSeverity severity = MAX(em_warning_if(faults.is_high && length >= LASTING_FAULTS),
                                  length >= LASTING_FAULTS ? judge_shortage(pressure) : EM_SEVERITY_INFO);
  EmFinding *finding = em_raise(inquiry, actor, severity, faults.range,
                                wait > 0 ? em_time_at(wait, faults.range) : fmin(count * FAULT_COST, length),
                                _("%s waits for its pages to be read from storage %s times a second."),
                                em_actor_name(inquiry, actor), em_format_count(round(faults.mean)).text);
  em_add_sentence(&finding->evidence, _("It had %s major page faults."), em_format_count(count).text);
  cite_shortage(inquiry, finding, pressure);
  em_cite_stack(inquiry, finding, em_stacks_with(actor->waits, EM_TRAIT_STORAGE, 0).stack);
  finding->place = (EmFindingPlace){"memory", "memory", "majflt_s", .setting = N_("Memory")};
  em_ask_for(inquiry, finding, "off-cpu");
}

/* Where no recorded process pays for it in faults. */
void em_rule_swapping(EmInquiry *inquiry) {
  EmEpisode swap = em_counter_episode(inquiry, EM_COUNTER_SWAP_IN, 0, SOME_SWAP_KB, MUCH_SWAP_KB);
  if (!swap.mean)
    swap = em_counter_episode(inquiry, EM_COUNTER_SWAP_OUT, 0, SOME_SWAP_KB, MUCH_SWAP_KB);
  if (!swap.mean || inquiry->found->len > 0)
    return;
  const double pressure = em_counter_mean(inquiry, EM_COUNTER_MEMORY_PRESSURE, 0, swap.range);
  EmFinding *finding =
      em_raise(inquiry, NULL, swap.is_high ? judge_shortage(pressure) : EM_SEVERITY_INFO, swap.range,
               em_time_at(pressure, swap.range), "%s", _("The machine is swapping."));
  cite_shortage(inquiry, finding, pressure);
  finding->kb = round(swap.mean * em_range_length(swap.range) / EM_SECOND);
  finding->place = (EmFindingPlace){"timeline", .setting = N_("Memory")};
}
