/* The statistics, against direct sums and simulated runs. */
#include "analysis/compare/noise.h"

#include "analysis/compare/suites.h"

#include <math.h>

#define FUNCTIONS 300

static void test_binomial(void) {
  for (int round = 0; round < 300; round++) {
    const int trials = g_test_rand_int_range(1, 400), hits = g_test_rand_int_range(0, trials + 1);
    const double chance = g_test_rand_double_range(0.2, 0.8);
    long double term = powl(1 - chance, trials), tail = 0;
    for (int k = 0; k <= trials; k++) {
      tail += k >= hits ? term : 0;
      term *= (long double)(trials - k) / (k + 1) * chance / (1 - chance);
    }
    g_assert_cmpfloat_with_epsilon(em_binomial_tail(hits, trials - hits, chance) / (double)tail, 1, 1e-8);
  }
  /* Two standard deviations of the normal distribution. */
  g_assert_cmpfloat_with_epsilon(em_binomial_tail(50010000, 49990000, 0.5), erfc(G_SQRT2) / 2, 1e-4);
}

/* With one and two degrees of freedom there are closed forms. */
static void test_student(void) {
  for (int round = 0; round < 100; round++) {
    const double t = g_test_rand_double_range(0, 8);
    g_assert_cmpfloat_with_epsilon(em_student_tail(t, 1), 0.5 - atan(t) / G_PI, 1e-8);
    g_assert_cmpfloat_with_epsilon(em_student_tail(t, 2), 0.5 - t / (2 * sqrt(2 + t * t)), 1e-8);
    g_assert_cmpfloat_with_epsilon(em_student_tail(t, 1e6), erfc(t / G_SQRT2) / 2, 1e-5);
  }
}

static void test_holm(void) {
  static const double chances[] = {0.0034, NAN, 0.0024, 0.004, 0.0001, 0.5};
  static const EmVerdict expected[] = {EM_VERDICT_NOISE, EM_VERDICT_NOISE, EM_VERDICT_GREW,
                                       EM_VERDICT_NOISE, EM_VERDICT_GREW,  EM_VERDICT_NOISE};
  EmChange changes[G_N_ELEMENTS(chances)];
  for (guint i = 0; i < G_N_ELEMENTS(chances); i++)
    changes[i] = (EmChange){{{1}, {2}}, chances[i]};
  em_changes_judge(changes, G_N_ELEMENTS(changes));
  for (guint i = 0; i < G_N_ELEMENTS(chances); i++)
    g_assert_cmpint(changes[i].verdict, ==, expected[i]);
}

/* Two runs, in which the function of rank n costs 1/n of the first. */
typedef struct {
  double samples; /* Expected of the first function, before. */
  double drift;
  double grain; /* Of the later side. */
  gboolean has_uneven_weights;
  guint slowed; /* By 30%; FUNCTIONS for none. */
} Runs;

static EmAmount sample(GRand *rand, double expected, double grain, gboolean is_uneven) {
  EmAmount amount = {0};
  for (double left = expected / grain; (left += log1p(-g_rand_double(rand))) > 0;) {
    const double weight = grain * (is_uneven ? -log1p(-g_rand_double(rand)) : 1);
    amount = (EmAmount){amount.weight + weight, amount.squares + weight * weight};
  }
  return amount;
}

/* How many functions are wrongly marked; `*is_found` tells whether the slowed one is marked as grown. */
static guint simulate(GRand *rand, Runs runs, gboolean *is_found) {
  EmChange changes[FUNCTIONS] = {0};
  EmAmount all[EM_N_SIDES] = {0};
  for (guint i = 0; i < FUNCTIONS; i++) {
    const double cost = runs.samples / (i + 1);
    changes[i].sides[EM_BEFORE] = sample(rand, cost, 1, runs.has_uneven_weights);
    changes[i].sides[EM_AFTER] =
        sample(rand, cost * runs.drift * (i == runs.slowed ? 1.3 : 1), runs.grain, runs.has_uneven_weights);
    em_amounts_add(all, changes[i].sides);
  }
  const EmNoise noise = {{all[0].squares / all[0].weight, all[1].squares / all[1].weight}, INFINITY};
  g_autofree EmDrift *drifts = em_drifts_estimate(&noise, changes, FUNCTIONS);
  for (guint i = 0; i < FUNCTIONS; i++)
    em_change_test(&changes[i], &noise, drifts[i]);
  em_changes_judge(changes, FUNCTIONS);
  guint wrong = 0;
  for (guint i = 0; i < FUNCTIONS; i++)
    wrong += i != runs.slowed && em_verdict_is_change(changes[i].verdict);
  *is_found = runs.slowed < FUNCTIONS && changes[runs.slowed].verdict == EM_VERDICT_GREW;
  return wrong;
}

/* The seed is fixed, since the claims are rates. */
static void test_false_alarms(void) {
  g_autoptr(GRand) rand = g_rand_new_with_seed(8);
  guint alarms = 0;
  gboolean is_found = FALSE;
  for (guint round = 0; round < 400; round++) {
    const Runs runs = {g_rand_double_range(rand, 30, 900),
                       round % 2 ? 1 : exp(g_rand_double_range(rand, -0.7, 0.7)), round % 3 ? 1 : 4,
                       round % 5 == 0, FUNCTIONS};
    alarms += simulate(rand, runs, &is_found) > 0;
  }
  g_test_message("%u of 400 unchanged pairs raised an alarm", alarms);
  g_assert_cmpuint(alarms, <=, 400 * EM_FALSE_ALARMS);
}

static void test_power(void) {
  g_autoptr(GRand) rand = g_rand_new_with_seed(8);
  guint found = 0, wrong = 0;
  for (guint round = 0; round < 40; round++) {
    gboolean is_found = FALSE;
    wrong += simulate(rand, (Runs){2000.0 * (round % 2 + 1), round % 4 < 2 ? 1 : 1.4, 1, FALSE, round % 2},
                      &is_found);
    found += is_found;
  }
  g_test_message("%u of 40 functions with 2000 samples were found", found);
  g_assert_cmpuint(found, >=, 38);
  g_assert_cmpuint(wrong, <=, 1);
}

void add_noise_tests(void) {
  g_test_add_func("/noise/binomial", test_binomial);
  g_test_add_func("/noise/student", test_student);
  g_test_add_func("/noise/holm", test_holm);
  g_test_add_func("/noise/false-alarms", test_false_alarms);
  g_test_add_func("/noise/power", test_power);
}
