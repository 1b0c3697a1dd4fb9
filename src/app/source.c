#include "app/source.h"

#include "base/error.h"
#include "base/text.h"
#include "import/import.h"

#include <gio/gio.h>
#include <stdio.h>

G_DEFINE_FINAL_TYPE(EmSource, em_source, G_TYPE_OBJECT)

static void finalize(GObject *object) {
  EmSource *self = EM_SOURCE(object);
  g_free(self->title);
  g_free(self->path);
  g_free(self->failure);
  g_clear_object(&self->document);
  G_OBJECT_CLASS(em_source_parent_class)->finalize(object);
}

static void em_source_class_init(EmSourceClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("changed", EM_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_source_init(EmSource *self) {}

static void set_state(EmSource *self, EmSourceState state, const char *failure) {
  g_free(self->failure);
  self->failure = failure ? em_text_printable(failure) : NULL;
  self->state = state;
  g_signal_emit_by_name(self, "changed");
}

EmSource *em_source_new_for_file(const char *path) {
  EmSource *self = g_object_new(EM_TYPE_SOURCE, NULL);
  self->path = g_strdup(path);
  self->title = em_text_printable(g_str_equal(path, "-") ? _("standard input") : em_text_basename(path));
  return self;
}

EmSource *em_source_new_for_task(const EmTask *task) {
  EmSource *self = g_object_new(EM_TYPE_SOURCE, NULL);
  self->path = g_strdup(task->path);
  self->title = em_text_printable(task->name);
  self->task_id = task->id;
  self->created = task->created;
  self->task_state = task->state;
  if (task->state == EM_TASK_FAILED && !g_file_test(task->path, G_FILE_TEST_EXISTS))
    set_state(self, EM_SOURCE_FAILED, task->failure);
  return self;
}

/* The source's reference is held for `done` rather than by the task, whose last one may go on the thread. */
static void start(EmSource *self, EmSourceState state, GTaskThreadFunc work, gpointer data,
                  GDestroyNotify free_data, GAsyncReadyCallback done) {
  g_autoptr(GTask) task = g_task_new(NULL, NULL, done, g_object_ref(self));
  self->progress = (EmProgress){-1, FALSE};
  self->started = g_get_monotonic_time();
  g_task_set_task_data(task, data, free_data);
  g_task_run_in_thread(task, work);
  set_state(self, state, NULL);
}

static void load(GTask *task, gpointer unused, gpointer data, GCancellable *cancellable) {
  EmSource *self = data;
  GError *error = NULL;
  g_autoptr(EmRecording) recording = em_open(self->path, &self->progress, &error);
  if (recording)
    g_task_return_pointer(task, em_digest_new(recording), (GDestroyNotify)em_digest_unref);
  else
    g_task_return_error(task, error);
}

static void on_loaded(GObject *unused, GAsyncResult *result, gpointer data) {
  g_autoptr(EmSource) self = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(EmDigest) digest = g_task_propagate_pointer(G_TASK(result), &error);
  if (digest)
    self->document = em_document_new(digest, self->title);
  set_state(self, digest ? EM_SOURCE_OPEN : EM_SOURCE_FAILED, digest ? NULL : error->message);
}

void em_source_open(EmSource *self) {
  if (self->state == EM_SOURCE_CLOSED)
    start(self, EM_SOURCE_LOADING, load, self, NULL, on_loaded);
}

typedef struct {
  EmTask *task;
  EmProgress *progress;
} Run;

static void free_run(gpointer run) {
  em_task_free(((Run *)run)->task);
  g_free(run);
}

static void pass_output_on(int fd, const guint8 *data, gsize size) {
  fwrite(data, 1, size, fd == 1 ? stdout : stderr);
}

static void record(GTask *task, gpointer unused, gpointer data, GCancellable *cancellable) {
  const Run *run = data;
  GError *error = NULL;
  if (em_library_run(run->task, run->progress, pass_output_on, &error))
    g_task_return_boolean(task, TRUE);
  else
    g_task_return_error(task, error);
}

static void on_recorded(GObject *unused, GAsyncResult *result, gpointer data) {
  g_autoptr(EmSource) self = data;
  g_autoptr(GError) error = NULL;
  const gboolean ok = g_task_propagate_boolean(G_TASK(result), &error);
  self->task_state = ok ? EM_TASK_FINISHED : EM_TASK_FAILED;
  set_state(self, ok ? EM_SOURCE_CLOSED : EM_SOURCE_FAILED, ok ? NULL : error->message);
}

EmSource *em_source_start_task(EmTask *task) {
  EmSource *self = em_source_new_for_task(task);
  Run *run = g_new(Run, 1);
  *run = (Run){task, &self->progress};
  start(self, EM_SOURCE_RECORDING, record, run, free_run, on_recorded);
  return self;
}

void em_source_stop(EmSource *self) {
  em_progress_cancel(&self->progress);
}

gboolean em_source_is_working(const EmSource *self) {
  return self->state == EM_SOURCE_RECORDING || self->state == EM_SOURCE_LOADING;
}
