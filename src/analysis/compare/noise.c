#include "analysis/compare/noise.h"

#include "base/error.h"

#include <math.h>

/* With fewer samples, even all on one side are no proof, so the test would only weaken the others. */
#define LEAST_TESTED 8
#define LEAST_WITNESS 40
/* Below this share of the samples, the rest of a run is mostly its start, which says little of its speed. */
#define LEAST_WITNESS_SHARE 0.1
#define MOST_TRIALS 1e9
#define MOST_TERMS 100000

const char *em_verdict_name(EmVerdict verdict) {
  static const char *const names[] = {NULL,           N_("noise"),  N_("grew"),
                                      N_("appeared"), N_("shrank"), N_("vanished")};
  return names[verdict];
}

static double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

/* By its continued fraction, which converges quickly below the mean. */
static double lower_beta(double a, double b, double x) {
  double fraction = 1, c = 1, d = 0;
  for (int term = 1; term < MOST_TERMS; term++) {
    const double m = floor(term / 2.0);
    const double numerator =
        (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + term - 1) * (a + term));
    d = 1 + numerator * d;
    c = 1 + numerator / c;
    d = 1 / (d == 0 ? G_MINDOUBLE : d);
    c = c == 0 ? G_MINDOUBLE : c;
    fraction *= c * d;
    if (fabs(c * d - 1) < 1e-13)
      break;
  }
  return exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log1p(-x)) / (a * fraction);
}

/* The regularised incomplete beta function. */
static double beta(double a, double b, double x) {
  if (x <= 0 || x >= 1)
    return x >= 1;
  return x < (a + 1) / (a + b + 2) ? lower_beta(a, b, x) : 1 - lower_beta(b, a, 1 - x);
}

double em_binomial_tail(double hits, double misses, double chance) {
  return hits > 0 ? beta(hits, misses + 1, chance) : 1;
}

double em_student_tail(double t, double freedom) {
  return beta(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2;
}

/* How many samples of equal weight would be as certain as a change's own, and what each would weigh. */
typedef struct {
  double counts[EM_N_SIDES], grains[EM_N_SIDES];
} Evidence;

static Evidence evidence_of(const EmNoise *noise, const EmAmount *sides) {
  Evidence evidence = {0};
  const double weight = sides[EM_BEFORE].weight + sides[EM_AFTER].weight;
  const double coarseness = (sides[EM_BEFORE].squares / noise->grains[EM_BEFORE] +
                             sides[EM_AFTER].squares / noise->grains[EM_AFTER]) /
                            weight;
  for (int side = 0; weight > 0 && side < EM_N_SIDES; side++) {
    evidence.grains[side] = noise->grains[side] * coarseness;
    evidence.counts[side] = sides[side].weight / evidence.grains[side];
  }
  return evidence;
}

static double count_of(const Evidence *evidence) {
  return evidence->counts[EM_BEFORE] + evidence->counts[EM_AFTER];
}

/* Of the logarithm of the ratio of the two sides. */
static double variance_of(const Evidence *evidence) {
  return 1 / (evidence->counts[EM_BEFORE] + 0.5) + 1 / (evidence->counts[EM_AFTER] + 0.5);
}

typedef struct {
  guint change;
  double ratio, votes;
  EmAmount sides[EM_N_SIDES];
} Witness;

static gint compare_witnesses(gconstpointer a, gconstpointer b) {
  const double first = ((const Witness *)a)->ratio, second = ((const Witness *)b)->ratio;
  return (first > second) - (first < second);
}

/* FALSE if it has too few samples. What appeared or vanished says nothing of speed. */
static gboolean call_witness(GArray *witnesses, const EmNoise *noise, guint change, const EmAmount *sides) {
  const Evidence evidence = evidence_of(noise, sides);
  const Witness witness = {change,
                           sides[EM_AFTER].weight / sides[EM_BEFORE].weight,
                           1 / sqrt(variance_of(&evidence)),
                           {sides[EM_BEFORE], sides[EM_AFTER]}};
  if (count_of(&evidence) >= LEAST_WITNESS && witness.ratio > 0 && isfinite(witness.ratio))
    g_array_append_val(witnesses, witness);
  return count_of(&evidence) >= LEAST_WITNESS;
}

/* The weighted median of the witnesses' ratios, without `absent`, which may be NULL. */
static EmDrift hear_witnesses(const GArray *witnesses, const EmNoise *noise, const Witness *absent) {
  const Witness *first = (const void *)witnesses->data, *median = NULL;
  EmAmount sides[EM_N_SIDES] = {0};
  double votes = 0;
  for (guint i = 0; i < witnesses->len; i++) {
    if (&first[i] == absent)
      continue;
    votes += first[i].votes / 2;
    em_amounts_add(sides, first[i].sides);
  }
  for (guint i = 0; i < witnesses->len && votes > 0; i++) {
    if (&first[i] == absent)
      continue;
    median = &first[i];
    votes -= median->votes;
  }
  if (!median)
    return (EmDrift){1, 0, EM_WIDE_TOLERANCE};
  const Evidence rest = evidence_of(noise, sides), own = absent ? evidence_of(noise, absent->sides) : rest;
  const double ratio = CLAMP(median->ratio, 1 / noise->most_drift, noise->most_drift),
               variance = variance_of(&rest) * (witnesses->len - !!absent > 1 ? G_PI_2 : 1);
  if (count_of(&rest) >= LEAST_WITNESS_SHARE * (count_of(&rest) + count_of(&own)))
    return (EmDrift){ratio, variance, EM_TOLERANCE};
  const double certain = MAX(fabs(log(ratio)) - 2 * sqrt(variance), 0);
  return (EmDrift){exp(ratio > 1 ? certain : -certain), 0, EM_WIDE_TOLERANCE};
}

EmDrift *em_drifts_estimate(const EmNoise *noise, const EmChange *changes, guint count) {
  g_autoptr(GArray) witnesses = g_array_new(FALSE, FALSE, sizeof(Witness));
  EmAmount small[EM_N_SIDES] = {0};
  for (guint i = 0; i < count; i++)
    if (!call_witness(witnesses, noise, i, changes[i].sides))
      em_amounts_add(small, changes[i].sides);
  call_witness(witnesses, noise, count, small);
  g_array_sort(witnesses, compare_witnesses);
  EmDrift *drifts = g_new(EmDrift, count + 1);
  const EmDrift of_all = hear_witnesses(witnesses, noise, NULL);
  for (guint i = 0; i <= count; i++)
    drifts[i] = of_all;
  for (guint i = 0; i < witnesses->len; i++) {
    const Witness *witness = &g_array_index(witnesses, Witness, i);
    if (witness->change < count)
      drifts[witness->change] = hear_witnesses(witnesses, noise, witness);
  }
  return drifts;
}

/* The chance that the side `more` has so many of the samples, if it really costs `ratio` times the other. An
 * uncertain ratio counts as having fewer samples. */
static double chance_at(const Evidence *evidence, EmSideId more, double ratio, double variance) {
  const double odds = ratio * evidence->grains[!more] / evidence->grains[more],
               trust = MIN(1 / (1 + variance / variance_of(evidence)), MOST_TRIALS / count_of(evidence));
  return em_binomial_tail(evidence->counts[more] * trust, evidence->counts[!more] * trust, odds / (1 + odds));
}

void em_change_test(EmChange *change, const EmNoise *noise, EmDrift drift) {
  const Evidence evidence = evidence_of(noise, change->sides);
  const EmSideId more = em_change_size(change) > 0 ? EM_AFTER : EM_BEFORE;
  const double drifted = more == EM_AFTER ? drift.ratio : 1 / drift.ratio;
  change->chance = count_of(&evidence) < LEAST_TESTED
                       ? NAN
                       : fmin(2 * fmax(chance_at(&evidence, more, drift.tolerance, 0),
                                       chance_at(&evidence, more, drift.tolerance * drifted, drift.variance)),
                              1);
}

static gint compare_chances(gconstpointer a, gconstpointer b) {
  const double first = (*(EmChange *const *)a)->chance, second = (*(EmChange *const *)b)->chance;
  return (first > second) - (first < second);
}

/* Holm's procedure. */
void em_changes_judge(EmChange *changes, guint count) {
  g_autoptr(GPtrArray) tested = g_ptr_array_new();
  for (EmChange *change = changes; change < changes + count; change++) {
    const gboolean exists = change->sides[EM_BEFORE].weight > 0 || change->sides[EM_AFTER].weight > 0;
    change->verdict = exists ? EM_VERDICT_NOISE : EM_VERDICT_NONE;
    if (!isnan(change->chance))
      g_ptr_array_add(tested, change);
  }
  g_ptr_array_sort(tested, compare_chances);
  for (guint i = 0; i < tested->len; i++) {
    EmChange *change = g_ptr_array_index(tested, i);
    if (change->chance * (tested->len - i) > EM_FALSE_ALARMS)
      break;
    if (em_change_size(change) > 0)
      change->verdict = change->sides[EM_BEFORE].weight > 0 ? EM_VERDICT_GREW : EM_VERDICT_APPEARED;
    else
      change->verdict = change->sides[EM_AFTER].weight > 0 ? EM_VERDICT_SHRANK : EM_VERDICT_VANISHED;
  }
}
