/* What changed from one selection to another, of two recordings or of one. Processes, functions and slices
 * are matched by name. A comparison does not change once it is built, so any thread may read it. */
#pragma once

#include "analysis/call-tree.h"
#include "analysis/compare/noise.h"
#include "analysis/series.h"

typedef struct {
  EmRecording *recording;
  const EmSelection *selection;
} EmSide;

/* What the later figures are scaled to match. */
typedef enum {
  EM_BASIS_AUTO, /* None for two commands that ran to their end and for files without time; else duration. */
  EM_BASIS_DURATION,
  EM_BASIS_TOTAL,
  EM_BASIS_NONE,
  EM_N_BASES
} EmBasis;

/* Public, through `diff --normalise` and the summary. */
extern const char *const em_basis_names[EM_N_BASES];

typedef enum {
  EM_DIFF_FUNCTIONS,
  EM_DIFF_PROCESSES,
  EM_DIFF_CPU,
  EM_DIFF_MEMORY,
  EM_DIFF_READS,
  EM_DIFF_WRITES,
  EM_DIFF_SLICES,
  EM_DIFF_SUMMARY,
  EM_N_DIFF_TABLES
} EmDiffTable;

/* They cannot fill a table by themselves. */
extern const EmTableSpec em_diff_specs[EM_N_DIFF_TABLES];

/* The columns with which all but the summary start, and the next of the functions. */
enum {
  EM_DIFF_NAME,
  EM_DIFF_BEFORE,
  EM_DIFF_AFTER,
  EM_DIFF_CHANGE,
  EM_DIFF_RELATIVE,
  EM_DIFF_VERDICT,
  EM_DIFF_OF_TOTAL
};

typedef struct {
  EmBasis basis;                     /* Never automatic. */
  gboolean is_of_whole_runs;         /* Both are commands that ran to their end. */
  double scale;                      /* What the later samples' weights were multiplied by. */
  gint64 durations[EM_N_SIDES];      /* 0 without time. */
  EmTable *tables[EM_N_DIFF_TABLES]; /* NULL where a side lacks the data. */
  EmChart *chart;                    /* A line for each side, on the earlier one's time; or NULL. */
  EmRange chart_span;

  EmCallTree *tree; /* With `changes`. If it is NULL, so is the rest, and `obstacle` may say why. */
  char *obstacle;
  const char *events[EM_N_SIDES];
  double totals[EM_N_SIDES], samples[EM_N_SIDES];
  double drift;  /* The factor by which the typical function changed. */
  guint changed; /* Functions that did so beyond noise. */
} EmComparison;

/* Fails if the sides have nothing that can be compared. */
EmComparison *em_comparison_new(const EmSide *sides, const EmStackOptions *options, EmBasis basis,
                                GError **error);
void em_comparison_unref(EmComparison *comparison);

/* The outcome in a sentence, translated and printable; NULL without samples. To be freed. */
char *em_comparison_headline(const EmComparison *comparison);
/* What a reader has to know of the figures, a sentence a line; the same otherwise, but never NULL. */
char *em_comparison_describe(const EmComparison *comparison);
/* The rows (guint32) of the functions whose own cost grew, beyond noise, by more than `percent` of the
 * earlier total, the worst first. */
GArray *em_comparison_regressions(const EmComparison *comparison, double percent);

/* Picks every process of that name; FALSE if there is none. */
gboolean em_selection_add_named(EmSelection *selection, const EmCatalog *catalog, const char *name);
/* What the side picks, by name, in another recording or in its own; over all time, and of any event. Fails if
 * none of its processes and threads is there. */
EmSelection *em_selection_of_namesakes(const EmSide *side, const EmRecording *other, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmComparison, em_comparison_unref)
