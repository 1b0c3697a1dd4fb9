/* Lists of named facts for people to read: about a recording, and about one item of a timeline. */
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

/* One row of a track. */
typedef struct {
  EmTrackId track; /* 0 for none. */
  gint64 ts, dur;
  union {
    EmSchedRow sched;
    EmStateRow state;
    EmSliceRow slice;
    EmCounterRow counter;
    EmSampleRow sample;
  };
} EmItem;

/* What a lane shows between the two times, which are about a pixel apart: the longest interval, a counter's
 * present reading, or a sample. */
EmItem em_item_find(EmRecording *recording, EmTrackId track, EmRange range);
/* The first fact is its title. */
GArray *em_facts_of_item(EmRecording *recording, const EmItem *item);
