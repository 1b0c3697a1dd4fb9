/* What is wrong in a selection, with the proof and what to do about it. docs/findings.md has the rules.
 * Findings do not change once they are made, so any thread may read them. */
#pragma once

#include "analysis/items.h"
#include "analysis/table.h"

typedef enum { EM_SEVERITY_INFO, EM_SEVERITY_WARNING, EM_SEVERITY_CRITICAL } EmSeverity;

/* How a task has to change to collect what is missing. */
typedef struct {
  char *collect; /* The parts to add, as in `record --collect`; or NULL. */
  gboolean dwarf, larger_buffer;
} EmProof;

/* Where the window proves a finding, and what it marks. Any of these may be NULL. */
typedef struct {
  const char *page;    /* "cpu", "memory", "io", "switches", "timeline", "profile", "overview" or "info". */
  const char *table;   /* The name of a table, */
  const char *column;  /* the key of its column, */
  const char *row;     /* and the text of the row's first cell, where the row is not the owner's. */
  const char *setting; /* The untranslated name of one of the facts of analysis/facts.h. */
} EmFindingPlace;

/* The texts are plain and printable, on one line each. */
typedef struct {
  const char *id; /* Public, through JSON. */
  EmSeverity severity;
  char *title, *evidence, *advice;
  EmPick owner;           /* A process, or a thread; its id is 0 where the finding is about nobody. */
  EmRange range;          /* EM_ALL_TIME where the recording has no time. */
  EmStringId event;       /* The samples that prove it; or 0. */
  double nanoseconds, kb; /* What is at stake; NaN where it is not of that kind, or unknown. */
  EmItem item;            /* The worst wait, for the timeline to show; its track is 0 for none. */
  EmFindingPlace place;
  EmProof proof;
  double weight; /* Private. */
} EmFinding;

typedef struct {
  EmRecording *recording;
  GPtrArray *list; /* EmFinding, by severity and then by what is at stake. */
} EmFindings;

typedef enum {
  EM_WORDING_FOR_PEOPLE,
  EM_WORDING_FOR_PROGRAMS, /* English, whatever the locale. */
} EmWording;

/* Follows the selection's range, processes and threads. It reads the states and samples in the range once. */
EmFindings *em_findings_new(EmRecording *recording, const EmSelection *selection, EmWording wording);
EmFindings *em_findings_ref(EmFindings *findings);
void em_findings_unref(EmFindings *findings);

static inline const EmFinding *em_findings_at(const EmFindings *findings, guint index) {
  return g_ptr_array_index(findings->list, index);
}

/* "info", "warning" or "critical". */
const char *em_severity_name(EmSeverity severity);
/* Translated. */
const char *em_severity_title(EmSeverity severity);
/* Translated sentences on how to record again for the proof, to be freed; NULL if nothing is missing. */
char *em_proof_describe(const EmProof *proof);
/* The first finding that concerns this cell of a table, or NULL. */
const EmFinding *em_findings_of_cell(const EmFindings *findings, const EmTable *table, guint32 row,
                                     guint column);

/* For programs. Its rows are in order, and it sorts by their rank, ascending. */
extern const EmTableSpec em_table_findings;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmFindings, em_findings_unref)
