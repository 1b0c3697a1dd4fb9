/* Whether a difference between two runs is more than chance. docs/compare.md gives the method. */
#pragma once

#include <glib.h>

typedef enum { EM_BEFORE, EM_AFTER, EM_N_SIDES } EmSideId;

/* The chance that a table of unchanged things has any row that is marked as changed. */
#define EM_FALSE_ALARMS 0.01
/* Two runs differ by this factor even with endless samples; by the second where drift cannot be measured. */
#define EM_TOLERANCE 1.05
#define EM_WIDE_TOLERANCE 1.15

/* The weights of some samples added up, and their squares, which estimate the variance of that sum. */
typedef struct {
  double weight, squares;
} EmAmount;

typedef enum {
  EM_VERDICT_NONE,
  EM_VERDICT_NOISE,
  EM_VERDICT_GREW,
  EM_VERDICT_APPEARED,
  EM_VERDICT_SHRANK,
  EM_VERDICT_VANISHED
} EmVerdict;

typedef struct EmChange {
  EmAmount sides[EM_N_SIDES]; /* Normalised. */
  double chance;              /* Of so large a difference without a change; NaN if it was not tested. */
  EmVerdict verdict;
} EmChange;

/* The factor by which the rest of a run changed. */
typedef struct {
  double ratio;
  double variance; /* Of its logarithm. */
  double tolerance;
} EmDrift;

typedef struct {
  double grains[EM_N_SIDES]; /* What a typical sample weighs: all squares over all weights. */
  double most_drift;         /* A factor; may be infinite. */
} EmNoise;

static inline void em_amounts_add(EmAmount *sum, const EmAmount *part) {
  for (int side = 0; side < EM_N_SIDES; side++)
    sum[side] = (EmAmount){sum[side].weight + part[side].weight, sum[side].squares + part[side].squares};
}

static inline double em_change_size(const EmChange *change) {
  return change->sides[EM_AFTER].weight - change->sides[EM_BEFORE].weight;
}

static inline gboolean em_verdict_is_change(EmVerdict verdict) {
  return verdict > EM_VERDICT_NOISE;
}

/* Public, through JSON and CSV, and marked with N_(). NULL for none. */
const char *em_verdict_name(EmVerdict verdict);

/* The chance of at least `hits` hits, when they and `misses` are all the trials. Both may be fractional. */
double em_binomial_tail(double hits, double misses, double chance);
/* The chance that Student's t exceeds `t`, which is not negative. */
double em_student_tail(double t, double freedom);

/* For each of `changes`, which do not overlap, the drift of the others; to be freed. After them comes that of
 * all together. */
EmDrift *em_drifts_estimate(const EmNoise *noise, const EmChange *changes, guint count);
/* Sets the chance of a sampled change. */
void em_change_test(EmChange *change, const EmNoise *noise, EmDrift drift);
/* Sets the verdicts from the chances, corrected for how many there are. */
void em_changes_judge(EmChange *changes, guint count);
