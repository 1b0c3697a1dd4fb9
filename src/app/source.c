#include "app/source.h"

#include "app/background.h"
#include "base/error.h"
#include "base/text.h"
#include "draw/timeline/read-ahead.h"
#include "import/import.h"

#include <malloc.h>

G_DEFINE_FINAL_TYPE(EmSource, em_source, G_TYPE_OBJECT)

static void finalize(GObject *object) {
  EmSource *self = EM_SOURCE(object);
  g_free(self->title);
  g_free(self->path);
  g_free(self->failure);
  g_free(self->node);
  g_free(self->run_failure);
  g_clear_pointer(&self->totals, em_totals_free);
  g_clear_object(&self->document);
  G_OBJECT_CLASS(em_source_parent_class)->finalize(object);
}

static void em_source_class_init(EmSourceClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("changed", EM_TYPE_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_source_init(EmSource *self) {
  self->is_outdated = TRUE;
}

static void set_text(char **field, const char *text) {
  g_free(*field);
  *field = text ? em_text_printable(text) : NULL;
}

static void set_state(EmSource *self, EmSourceState state, const char *failure) {
  set_text(&self->failure, failure);
  self->state = state;
  g_signal_emit_by_name(self, "changed");
}

EmSource *em_source_new_for_file(const char *path) {
  EmSource *self = g_object_new(EM_TYPE_SOURCE, NULL);
  self->path = g_strdup(path);
  g_autofree char *name = g_path_get_basename(path);
  self->title = em_text_printable(g_str_equal(path, "-") ? _("standard input") : name);
  return self;
}

EmSource *em_source_new_to_make(const char *path, EmMaker maker) {
  EmSource *self = em_source_new_for_file(path);
  self->maker = maker;
  return self;
}

EmSource *em_source_new_for_run(const EmTask *task, const EmRun *run) {
  EmSource *self = g_object_new(EM_TYPE_SOURCE, NULL);
  self->path = g_strdup(run->path);
  self->task_id = task->id;
  self->node = g_strdup(run->node);
  self->run_state = EM_TASK_RUNNING;
  em_source_update(self, task, run);
  return self;
}

void em_source_update(EmSource *self, const EmTask *task, const EmRun *run) {
  g_autofree char *title =
      task->runs->len > 1 ? g_strdup_printf("%s · %s", task->name, run->node) : g_strdup(task->name);
  set_text(&self->title, title);
  if (run->state == self->run_state)
    return;
  self->run_state = run->state;
  self->is_outdated = TRUE;
  set_text(&self->run_failure, run->failure);
  if (g_file_test(self->path, G_FILE_TEST_EXISTS)) {
    set_state(self, self->state, NULL);
    return;
  }
  self->is_outdated = FALSE;
  set_state(self, EM_SOURCE_FAILED, run->failure ? run->failure : _("Nothing was recorded."));
}

void em_source_set_totals(EmSource *self, EmTotals *totals, gboolean is_final) {
  g_clear_pointer(&self->totals, em_totals_free);
  self->totals = totals;
  self->has_final_totals = is_final;
}

gboolean em_source_is_running(const EmSource *self) {
  return self->task_id && self->run_state == EM_TASK_RUNNING;
}

const char *em_task_state_title(EmTaskState state) {
  static const char *const titles[] = {[EM_TASK_RUNNING] = N_("Recording…"),
                                       [EM_TASK_FINISHED] = N_("Finished"),
                                       [EM_TASK_FAILED] = N_("Failed"),
                                       [EM_TASK_INTERRUPTED] = N_("Interrupted")};
  return _(titles[state]);
}

typedef struct {
  EmSource *source;
  gboolean is_live, is_unwritten;
  EmDigest *digest;
  GError *error;
} Loading;

static gboolean has_rows(const EmRecording *recording) {
  for (EmTrackKind kind = 0; kind < EM_N_TRACK_KINDS; kind++)
    if (em_catalog_count_rows(em_recording_catalog(recording), kind) > 0)
      return TRUE;
  return FALSE;
}

static void load(gpointer job) {
  Loading *loading = job;
  EmSource *self = loading->source;
  if (self->maker.job) {
    loading->is_unwritten = !self->maker.make(self->maker.job, self->path, &self->progress, &loading->error);
    self->maker.free_job(g_steal_pointer(&self->maker.job));
  }
  if (loading->error)
    return;
  /* A file that is being written may not be a recording yet, which is no failure. */
  g_autoptr(EmRecording) recording = loading->is_live ? em_recording_open(self->path, NULL)
                                                      : em_open(self->path, &self->progress, &loading->error);
  if (recording && (!loading->is_live || has_rows(recording)))
    loading->digest = em_digest_new(recording);
  if (loading->digest && !loading->is_live)
    em_read_ahead_first(loading->digest);
#ifdef __GLIBC__
  /* Each look at a growing recording frees a smaller one, and malloc would keep all the holes. */
  if (loading->is_live)
    malloc_trim(0);
#endif
}

static void on_loaded(gpointer job) {
  g_autofree Loading *loading = job;
  g_autoptr(EmSource) self = loading->source;
  g_autoptr(EmDigest) digest = loading->digest;
  g_autoptr(GError) error = loading->error;
  self->is_reading = FALSE;
  self->is_unwritten = loading->is_unwritten;
  if (self->state == EM_SOURCE_FAILED)
    return;
  if (digest && self->document)
    em_document_set_digest(self->document, digest);
  else if (digest)
    self->document = em_document_new(digest, self->title);
  const EmSourceState state = error ? EM_SOURCE_FAILED : digest ? EM_SOURCE_OPEN : self->state;
  if (state != self->state || !loading->is_live)
    set_state(self, state, error ? error->message : NULL);
  if (!em_source_is_running(self))
    em_source_open(self);
}

void em_source_open(EmSource *self) {
  if (self->is_reading || !self->is_outdated)
    return;
  Loading *loading = g_new(Loading, 1);
  *loading = (Loading){g_object_ref(self), em_source_is_running(self)};
  self->is_reading = TRUE;
  self->is_outdated = loading->is_live;
  self->progress = (EmProgress){-1};
  self->started = g_get_monotonic_time();
  em_in_background(load, on_loaded, loading);
  if (!self->is_outdated && !self->document)
    set_state(self, EM_SOURCE_LOADING, NULL);
}

void em_source_reload(EmSource *self) {
  self->is_outdated = TRUE;
  em_source_open(self);
}

void em_source_cancel(EmSource *self) {
  em_progress_cancel(&self->progress);
}
