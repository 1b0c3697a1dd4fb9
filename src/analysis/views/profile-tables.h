/* The tables of a profile's views by name, for the command line. They follow the stack options, and but for
 * "functions" they are not among em_table_specs. */
#pragma once

#include "analysis/stack-options.h"
#include "analysis/table-order.h"

typedef struct {
  EmRecording *recording;
  const EmSelection *selection;
  const EmStackOptions *options;
  const char *function, *library; /* As for em_costs_find(); both may be NULL. */
  const char *source_folder;      /* A moved source tree, which is remembered; may be NULL. */
} EmProfileQuestion;

typedef struct {
  EmTable *table;
  EmTableOrder order; /* In which all of it reads best. */
  char *subject;      /* The function or file that it is about; may be NULL. */
  char *advice;       /* What is missing and what to do; may be NULL. */
  gboolean needs_folder;
} EmProfileTable;

/* Ends with NULL. */
extern const EmTableSpec *const em_profile_table_specs[];
const EmTableSpec *em_profile_table_spec_find(const char *name);

/* Of a source file it keeps the lines that have samples. */
gboolean em_profile_table_build(const EmTableSpec *spec, const EmProfileQuestion *question,
                                EmProfileTable *result, GError **error);
void em_profile_table_clear(EmProfileTable *result);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmProfileTable, em_profile_table_clear)
