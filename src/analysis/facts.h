/* Lists of named facts for people to read, and those about a recording. */
#pragma once

#include "analysis/selection.h"

typedef struct {
  const char *name; /* Translated. */
  char *value;      /* Printable. */
  gboolean has_link;
  EmPick link; /* The process, thread or CPU that the value names. */
} EmFact;

/* An empty array of EmFact that frees its values. */
GArray *em_facts_new(void);
/* A NULL `value` adds nothing. */
void em_facts_add(GArray *facts, const char *name, const char *value);

/* Each appends to `facts`: what a task was asked for; the machine; when it ran and how it ended. */
void em_facts_add_settings(GArray *facts, const EmRecording *recording);
void em_facts_add_node(GArray *facts, const EmRecording *recording);
void em_facts_add_outcome(GArray *facts, const EmRecording *recording);
/* All three. */
GArray *em_facts_of_source(const EmRecording *recording);

typedef struct {
  const char *key, *name; /* The key is public, through `info --json`; the name is marked with N_(). */
  gint64 count;
} EmContent;

#define EM_N_CONTENTS 8
void em_count_contents(const EmCatalog *catalog, EmContent contents[EM_N_CONTENTS]);
/* Those that are not zero. */
GArray *em_facts_of_contents(const EmCatalog *catalog);
