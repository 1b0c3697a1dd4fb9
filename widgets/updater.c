#include "widgets/updater.h"

#define KEY "em-updater"
/* Following a recording takes at most a quarter of a CPU from the machine that may be measured. */
#define REST_FACTOR 3
#define LONGEST_REST_MS 15000

struct EmUpdater {
  GtkWidget *widget;
  EmDocument *document;
  const EmUpdaterClass *class;
  gconstpointer spec;
  const EmStackOptions *stacks;
  gboolean is_stale;  /* The question has changed. */
  gboolean is_behind; /* The recording has grown. */
  gboolean is_running;
  EmUpdater *leader, *follower;
  gint64 started;
  guint rest; /* The source that ends the pause after an analysis of a growing recording. */
};

typedef struct {
  EmRequest request;
  const EmUpdaterClass *class;
} Job;

static void free_job(gpointer data) {
  Job *job = data;
  em_digest_unref(job->request.digest);
  em_selection_free(job->request.selection);
  g_clear_pointer(&job->request.stacks, em_stack_options_free);
  if (job->request.question)
    job->class->free_question(job->request.question);
  g_free(job);
}

static void run_job(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  const Job *job = data;
  g_task_return_pointer(task, job->class->compute(&job->request), job->class->free_result);
}

static void update(GtkWidget *widget);

static void end_rest(gpointer data) {
  EmUpdater *updater = data;
  updater->rest = 0;
  update(updater->widget);
}

static gboolean is_growing(const EmUpdater *updater) {
  return em_document_digest(updater->document)->is_growing;
}

/* The widget's reference is held here rather than by the task, whose last one may go on the worker thread. */
static void on_done(GObject *source, GAsyncResult *result, gpointer data) {
  g_autoptr(GtkWidget) widget = data;
  EmUpdater *updater = g_object_get_data(G_OBJECT(widget), KEY);
  const gint64 milliseconds = (g_get_monotonic_time() - updater->started) / G_TIME_SPAN_MILLISECOND;
  updater->is_running = FALSE;
  g_clear_handle_id(&updater->rest, g_source_remove);
  if (is_growing(updater))
    updater->rest = g_timeout_add_once(MIN(REST_FACTOR * milliseconds, LONGEST_REST_MS), end_rest, updater);
  if (!updater->is_stale && gtk_widget_get_root(widget))
    updater->class->show(widget, g_task_propagate_pointer(G_TASK(result), NULL));
  else
    updater->is_stale = TRUE;
  update(widget);
  if (updater->follower && gtk_widget_get_root(widget))
    update(updater->follower->widget);
  em_document_add_work(updater->document, -1);
}

static void update(GtkWidget *widget) {
  EmUpdater *updater = g_object_get_data(G_OBJECT(widget), KEY);
  const gboolean may_catch_up = updater->is_behind && (!updater->rest || !is_growing(updater));
  if (!(updater->is_stale || may_catch_up) || updater->is_running || !gtk_widget_get_mapped(widget))
    return;
  if (updater->leader)
    update(updater->leader->widget);
  if (updater->leader && updater->leader->is_running)
    return;
  Job *job = g_new(Job, 1);
  *job = (Job){{em_digest_ref(em_document_digest(updater->document)),
                em_selection_copy(em_document_selection(updater->document)),
                updater->stacks ? em_stack_options_copy(updater->stacks) : NULL, updater->spec,
                updater->class->ask ? updater->class->ask(widget) : NULL},
               updater->class};
  updater->is_stale = updater->is_behind = FALSE;
  updater->is_running = TRUE;
  updater->started = g_get_monotonic_time();
  em_document_add_work(updater->document, 1);
  g_autoptr(GTask) task = g_task_new(NULL, NULL, on_done, g_object_ref(widget));
  g_task_set_task_data(task, job, free_job);
  g_task_run_in_thread(task, run_job);
}

void em_updater_invalidate(EmUpdater *updater) {
  updater->is_stale = TRUE;
  update(updater->widget);
}

void em_updater_follow(EmUpdater *updater, EmUpdater *leader) {
  updater->leader = leader;
  leader->follower = updater;
}

gboolean em_updater_is_pending(const EmUpdater *updater) {
  return updater->is_stale || updater->is_running;
}

static void on_selection_changed(GtkWidget *widget) {
  em_updater_invalidate(g_object_get_data(G_OBJECT(widget), KEY));
}

static void on_digest_changed(GtkWidget *widget) {
  ((EmUpdater *)g_object_get_data(G_OBJECT(widget), KEY))->is_behind = TRUE;
  update(widget);
}

static void free_updater(gpointer updater) {
  g_clear_handle_id(&((EmUpdater *)updater)->rest, g_source_remove);
  g_object_unref(((EmUpdater *)updater)->document);
  g_free(updater);
}

EmUpdater *em_updater_attach(GtkWidget *widget, EmDocument *document, const EmUpdaterClass *class,
                             gconstpointer spec, const EmStackOptions *stacks) {
  EmUpdater *updater = g_new(EmUpdater, 1);
  *updater = (EmUpdater){widget, g_object_ref(document), class, spec, stacks, .is_stale = TRUE};
  g_object_set_data_full(G_OBJECT(widget), KEY, updater, free_updater);
  g_signal_connect(widget, "map", G_CALLBACK(update), NULL);
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(on_selection_changed), widget,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(on_digest_changed), widget,
                          G_CONNECT_SWAPPED);
  return updater;
}
