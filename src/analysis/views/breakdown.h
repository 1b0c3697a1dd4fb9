/* The selected samples divided by process, thread, library or function. A sample belongs to the library and
 * the function of its innermost frame, so the parts add up to the whole. A result never changes. */
#pragma once

#include "analysis/digest.h"
#include "analysis/stack-options.h"
#include "analysis/table.h"

typedef enum { EM_BY_PROCESS, EM_BY_THREAD, EM_BY_LIBRARY, EM_BY_FUNCTION, EM_N_LEVELS } EmLevel;

/* What is divided, and by what. It names nothing that new symbols would renumber. */
typedef struct {
  EmLevel level;
  EmPick owner;        /* Only this process or thread, unless its id is 0. */
  const char *library; /* Only this one, unless NULL; "" is the code of no known library. */
} EmDrill;

typedef struct {
  const char *label;            /* Printable. */
  EmPick owner;                 /* Of a process or a thread. */
  const char *library, *symbol; /* Of a library or a function. NULL where the options leave no frame. */
  double weight;
  gint64 samples;
} EmPart;

typedef struct {
  EmDigest *digest;
  EmLevel level;
  GArray *parts;     /* EmPart, the heaviest first. */
  EmTable *table;    /* A row for each part. */
  const char *event; /* NULL for wall time, and where it has no name. */
  double weight;
  gint64 samples;
} EmBreakdown;

extern const EmTableSpec em_breakdown_specs[EM_N_LEVELS];

/* The first level that the recording knows of; folded stacks have neither processes nor libraries. */
EmLevel em_breakdown_first_level(const EmCatalog *catalog);
/* The samples that a drill has reached; it borrows the library. */
EmStackScope em_drill_scope(const EmDrill *drill);
/* The drill stands in for the scope of the options. */
EmBreakdown *em_breakdown_build(EmDigest *digest, const EmSelection *selection, const EmStackOptions *options,
                                const EmDrill *drill);
EmBreakdown *em_breakdown_ref(EmBreakdown *breakdown);
void em_breakdown_unref(EmBreakdown *breakdown);

static inline const EmPart *em_breakdown_part(const EmBreakdown *breakdown, guint index) {
  return &g_array_index(breakdown->parts, EmPart, index);
}

static inline double em_breakdown_percent(const EmBreakdown *breakdown, double weight) {
  return breakdown->weight > 0 ? 100 * weight / breakdown->weight : 0;
}

EmLabel em_breakdown_format(const EmBreakdown *breakdown, double weight);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmBreakdown, em_breakdown_unref)
