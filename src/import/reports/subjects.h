/* The processes and threads that a report lists, and what it says of them and of the machine besides
 * metrics. The latest of that is kept, as store/listing.h describes. */
#pragma once

#include "import/reports/columns.h"
#include "ingest/ingest.h"

typedef struct EmSubject {
  gint32 pid, tid;           /* -1 for the pid that is not known, and for the tid of a process. */
  struct EmSubject *process; /* Of a thread; may be NULL. */
  EmUpid upid;
  EmUtid utid;
  EmStringId name, cmdline, user;
  double times[2]; /* For decoders: the CPU seconds of its last listing; NaN at first. */

  /* Private, also to readings.c. */
  gint32 parent;
  GArray *details;
  GString *mappings;
  struct EmReportSeries *series;
  double values[EM_N_METRICS];
  guint32 given;
  gboolean is_read, is_reborn, has_false_rates;
} EmSubject;

typedef struct {
  EmIngest *ingest;
  GPtrArray *all;
  EmIdMap places;
  EmSubject *machine; /* Has only details. */
} EmSubjects;

void em_subjects_init(EmSubjects *subjects, EmIngest *ingest);
/* Writes names and details into the catalog, and frees everything. */
void em_subjects_finish(EmSubjects *subjects);

/* One of the ids is not negative. A tid counts within its process, as on QNX. */
EmSubject *em_subjects_get(EmSubjects *subjects, gint32 pid, gint32 tid);
/* Writes its name into the catalog. If it is reborn, or its process was, it gets a new life first; the result
 * says so. */
gboolean em_subjects_settle(EmSubjects *subjects, EmSubject *subject);

/* For a cell that is a name or, where that is too long or `is_cmdline`, a command line. */
void em_subjects_set_command(EmSubjects *subjects, EmSubject *subject, EmSpan command, gboolean is_cmdline);
/* Keeps the row's details, parent, user and CPU time. `thread` takes those of a thread; both may be the same.
 */
void em_subjects_describe(EmSubjects *subjects, EmSubject *process, EmSubject *thread, const EmRow *row);
/* Keeps "name: value" as a fact about the machine. */
void em_subjects_add_fact(EmSubjects *subjects, EmSpan line);

/* The text of a detail, to be changed. An empty one is not kept. */
GString *em_subject_detail(EmSubject *subject, EmSpan key);
void em_subject_set(EmSubject *subject, const char *key, EmSpan value);
void em_subject_set_cpu_time(EmSubject *subject, double seconds);
void em_subject_add_mapping(EmSubject *subject, EmSpan name, EmSpan address, EmSpan rest);
/* For a new listing of them. */
void em_subject_forget_mappings(EmSubject *subject);

/* Appends the words of `text` with one blank before each, but none at the start of a line or cell. */
void em_append_words(GString *out, EmSpan text);
