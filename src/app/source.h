/* Something that opens as a document: a file, or what a task records on one node.
 * Loading runs on a thread. Signal: "changed". */
#pragma once

#include "analysis/totals.h"
#include "tasks/library.h"
#include "widgets/document.h"

typedef enum { EM_SOURCE_CLOSED, EM_SOURCE_LOADING, EM_SOURCE_OPEN, EM_SOURCE_FAILED } EmSourceState;

/* Writes a file before it is opened, on the loading thread. Its error is one sentence. */
typedef struct {
  gboolean (*make)(gpointer job, const char *path, EmProgress *progress, GError **error);
  gpointer job;
  GDestroyNotify free_job;
} EmMaker;

#define EM_TYPE_SOURCE (em_source_get_type())
G_DECLARE_FINAL_TYPE(EmSource, em_source, EM, SOURCE, GObject)

/* Read the fields on the main thread, and change them only through the functions. */
struct _EmSource {
  GObject parent_instance;
  EmSourceState state;
  char *title, *path;
  char *failure;         /* Why it does not open. */
  gboolean is_unwritten; /* Its maker has failed. */
  EmDocument *document;
  EmProgress progress;
  gint64 started; /* The monotonic time, in microseconds, at which loading began. */

  /* Of a run. */
  gint64 task_id; /* 0 for a file. */
  char *node, *run_failure;
  EmTaskState run_state;
  EmTotals *totals; /* NULL until em_source_set_totals(). */
  gboolean has_final_totals;

  /* Private. */
  gboolean is_reading, is_outdated;
  EmMaker maker;
};

EmSource *em_source_new_for_file(const char *path);
/* It has to be opened. */
EmSource *em_source_new_to_make(const char *path, EmMaker maker);
EmSource *em_source_new_for_run(const EmTask *task, const EmRun *run);
/* Takes in the library's latest word on its run. */
void em_source_update(EmSource *self, const EmTask *task, const EmRun *run);
/* Takes `totals`, which may be NULL. */
void em_source_set_totals(EmSource *self, EmTotals *totals, gboolean is_final);

/* Loads it, unless the document is up to date. A run that is still going stays closed until it has rows, and
 * each further call gives its document a newer snapshot. */
void em_source_open(EmSource *self);
/* Gives the document the file as it is now. */
void em_source_reload(EmSource *self);
/* Gives up loading. */
void em_source_cancel(EmSource *self);

gboolean em_source_is_running(const EmSource *self);
/* A word or two, translated. */
const char *em_task_state_title(EmTaskState state);
