/* Something in the sidebar: a task or a file, on its way from being recorded or loaded to being shown.
 * The work runs on a thread. Signal: "changed". */
#pragma once

#include "tasks/library.h"
#include "widgets/document.h"

typedef enum {
  EM_SOURCE_CLOSED,
  EM_SOURCE_RECORDING,
  EM_SOURCE_LOADING,
  EM_SOURCE_OPEN,
  EM_SOURCE_FAILED
} EmSourceState;

#define EM_TYPE_SOURCE (em_source_get_type())
G_DECLARE_FINAL_TYPE(EmSource, em_source, EM, SOURCE, GObject)

/* Read the fields on the main thread, and change them only through the functions. */
struct _EmSource {
  GObject parent_instance;
  EmSourceState state;
  char *title, *path;
  char *failure;
  EmDocument *document;
  EmProgress progress;
  gint64 started; /* The monotonic time, in microseconds, at which its present work began. */

  gint64 task_id; /* 0 for a file. */
  gint64 created;
  EmTaskState task_state;
};

EmSource *em_source_new_for_file(const char *path);
EmSource *em_source_new_for_task(const EmTask *task);
/* Takes a task from em_library_add() and runs it. The source is closed again when it has finished. */
EmSource *em_source_start_task(EmTask *task);

/* Loads a source that is closed. */
void em_source_open(EmSource *self);
/* Ends a recording early, keeping it; or gives up loading. */
void em_source_stop(EmSource *self);
gboolean em_source_is_working(const EmSource *self);
