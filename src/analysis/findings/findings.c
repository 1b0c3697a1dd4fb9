/* Runs the rules, and ranks what they find. */
#include "analysis/findings/rules.h"

#include "base/text.h"

#include <locale.h>

/* More of one kind would say nothing new. */
#define MOST_OF_A_RULE 3
/* For ranking, this share of the machine's memory weighs as much as one thread for all of the selection. */
#define MEMORY_LIKE_A_THREAD 0.1
#define USUAL_MEMORY_KB (8 << 20)

static const struct {
  const char *id;
  void (*of_actor)(EmInquiry *inquiry, EmActor *actor);
  void (*of_all)(EmInquiry *inquiry);
} rules[] = {
    {"cpu-saturation", NULL, em_rule_cpu_saturation},
    {"single-thread-bound", em_rule_single_thread_bound},
    {"cpu-throttled", em_rule_cpu_throttled},
    {"high-system-time", em_rule_high_system_time},
    {"lock-contention", em_rule_lock_contention},
    {"switch-storm", em_rule_switch_storm},
    {"sched-latency", em_rule_sched_latency, em_rule_priority_inversion},
    {"memory-growth", em_rule_memory_growth},
    {"memory-pressure", em_rule_major_faults, em_rule_swapping},
    {"io-bound", em_rule_io_bound},
    {"syscall-heavy", em_rule_syscall_heavy},
    {"failing-syscalls", em_rule_failing_syscalls},
    {"hot-function", em_rule_hot_function},
    {"poor-data", NULL, em_rule_poor_data},
};

static void free_finding(gpointer data) {
  EmFinding *finding = data;
  g_free(finding->title);
  g_free(finding->evidence);
  g_free(finding->advice);
  g_free(finding->proof.collect);
  g_free(finding);
}

static gint compare_findings(gconstpointer a, gconstpointer b) {
  const EmFinding *first = *(EmFinding *const *)a, *second = *(EmFinding *const *)b;
  if (first->severity != second->severity)
    return first->severity < second->severity ? 1 : -1;
  return (first->weight < second->weight) - (first->weight > second->weight);
}

/* A rule may have given a weight of its own, where nothing is known to be at stake. */
static void weigh(const EmInquiry *inquiry, EmFinding *finding) {
  const gint64 memory = em_catalog_get_int(inquiry->catalog, EM_KEY_MEMORY);
  const double length =
      em_recording_has_time(inquiry->recording) ? em_range_length(inquiry->range) : EM_SECOND;
  if (finding->nanoseconds > 0)
    finding->weight = finding->nanoseconds / length;
  else if (finding->kb > 0)
    finding->weight = finding->kb / (MEMORY_LIKE_A_THREAD * (memory > 0 ? (double)memory : USUAL_MEMORY_KB));
}

static void make_printable(char **text) {
  g_autofree char *raw = *text;
  *text = em_text_printable(raw);
}

static void finish(const EmInquiry *inquiry, EmFinding *finding, const char *id) {
  const gint64 start = em_recording_span(inquiry->recording).from,
               step = MAX((finding->range.to - finding->range.from) / 10, 1);
  finding->id = id;
  if (em_recording_has_time(inquiry->recording))
    em_add_sentence(&finding->evidence, _("Seen from %s to %s."),
                    em_format_time(finding->range.from - start, step).text,
                    em_format_time(finding->range.to - start, step).text);
  else
    finding->range = EM_ALL_TIME;
  make_printable(&finding->title);
  make_printable(&finding->evidence);
  make_printable(&finding->advice);
}

static void apply_rule(EmInquiry *inquiry, guint rule, GPtrArray *list) {
  inquiry->found = g_ptr_array_new_with_free_func(free_finding);
  for (guint i = 0; rules[rule].of_actor && i < inquiry->actors->len; i++)
    rules[rule].of_actor(inquiry, em_actor_at(inquiry->actors, i));
  if (rules[rule].of_all)
    rules[rule].of_all(inquiry);
  for (guint i = 0; i < inquiry->found->len; i++)
    weigh(inquiry, g_ptr_array_index(inquiry->found, i));
  g_ptr_array_sort(inquiry->found, compare_findings);
  g_ptr_array_set_size(inquiry->found, MIN(inquiry->found->len, MOST_OF_A_RULE));
  for (guint i = 0; i < inquiry->found->len; i++)
    finish(inquiry, g_ptr_array_index(inquiry->found, i), rules[rule].id);
  g_ptr_array_extend_and_steal(list, g_steal_pointer(&inquiry->found));
}

/* For programs, this thread goes into the C locale, where nothing is translated and numbers are plain. */
EmFindings *em_findings_new(EmRecording *recording, const EmSelection *selection, EmWording wording) {
  const locale_t plain = wording == EM_WORDING_FOR_PROGRAMS ? newlocale(LC_ALL_MASK, "C", NULL) : NULL,
                 before = uselocale(plain);
  g_autoptr(EmInquiry) inquiry = em_inquiry_new(recording, selection);
  EmFindings *findings = g_atomic_rc_box_new(EmFindings);
  *findings = (EmFindings){em_recording_ref(recording), g_ptr_array_new_with_free_func(free_finding)};
  for (guint rule = 0; rule < G_N_ELEMENTS(rules); rule++)
    apply_rule(inquiry, rule, findings->list);
  g_ptr_array_sort(findings->list, compare_findings);
  uselocale(before);
  if (plain)
    freelocale(plain);
  return findings;
}

static void clear(gpointer data) {
  EmFindings *findings = data;
  g_ptr_array_unref(findings->list);
  em_recording_unref(findings->recording);
}

EmFindings *em_findings_ref(EmFindings *findings) {
  return g_atomic_rc_box_acquire(findings);
}

void em_findings_unref(EmFindings *findings) {
  g_atomic_rc_box_release_full(findings, clear);
}
