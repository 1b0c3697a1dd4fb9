#include "live/session.h"

#include "base/error.h"
#include "base/units.h"
#include "live/signals.h"
#include "tasks/nodes/connection.h"
#include "tasks/nodes/faults.h"

/* The shortest span that rates are taken over. CPUs are counted in ticks of 10 ms. */
#define MOMENT (400 * G_TIME_SPAN_MILLISECOND)

typedef enum { JOB_BASELINE, JOB_READING, JOB_SIGNAL, JOB_END } JobKind;

/* It goes to the thread, and comes back with its answer. */
typedef struct {
  EmLiveSession *session;
  JobKind kind;
  EmLiveReading *reading;
  EmSignalRequest signal;
  EmSignalOutcome outcome;
  gboolean is_answered, is_damaged;
  GError *error;
} Job;

struct _EmLiveSession {
  GObject parent_instance;
  EmNode *node;
  EmProgress progress;
  GAsyncQueue *jobs;

  /* The main loop's. Times are in microseconds. */
  EmLiveRequest request, asked;
  gint64 interval;
  gint64 asked_at; /* When the last reading was asked for; 0 before the first. */
  gboolean is_eager, is_active, is_waiting;
  gboolean is_urged;     /* A reading is owed, active or not. */
  gboolean has_baseline; /* The last reading was only one to start from. */
  guint timer;
};

G_DEFINE_FINAL_TYPE(EmLiveSession, em_live_session, G_TYPE_OBJECT)

static void schedule(EmLiveSession *self);

static Job *new_job(EmLiveSession *self, JobKind kind) {
  Job *job = g_new(Job, 1);
  *job = (Job){self, kind};
  return job;
}

static void free_job(gpointer data) {
  g_autofree Job *job = data;
  g_clear_pointer(&job->reading, em_live_reading_unref);
  g_clear_error(&job->error);
}

static gboolean deliver(gpointer data) {
  const Job *job = data;
  EmLiveSession *self = job->session;
  const gboolean is_stopped = em_progress_is_cancelled(&self->progress);
  if (job->kind == JOB_END) {
    em_live_session_stop(self);
    g_signal_emit_by_name(self, "ended", is_stopped ? NULL : job->error);
    g_object_unref(self);
  } else if (job->kind == JOB_SIGNAL) {
    g_autofree char *message = em_signal_describe(&job->signal, job->outcome);
    g_signal_emit_by_name(self, "signalled", message);
    em_live_session_refresh(self);
  } else if (!is_stopped) {
    self->is_waiting = FALSE;
    /* A baseline may have waited for the login. */
    if ((self->has_baseline = job->kind == JOB_BASELINE))
      self->asked_at = g_get_monotonic_time();
    else
      g_signal_emit_by_name(self, "reading", job->reading);
    schedule(self);
  }
  return G_SOURCE_REMOVE;
}

static void on_frame(guint32 type, EmCursor *payload, gpointer current) {
  Job *job = *(Job **)current;
  if (job->is_answered)
    return;
  job->is_answered = type == (job->reading ? EM_LIVE_END : EM_LIVE_SIGNALLED);
  if (job->reading)
    job->is_damaged |= !em_live_reading_take(job->reading, type, payload);
  else if (job->is_answered)
    job->outcome = (guint8)em_cursor_varint(payload);
}

static gboolean run_job(EmConnection *connection, EmAgentStream *stream, Job *job, GError **error) {
  const EmLiveSession *self = job->session;
  if (job->reading)
    em_connection_send(connection, EM_LIVE_REQUEST_READING, &job->reading->request, sizeof(EmLiveRequest));
  else
    em_connection_send(connection, EM_LIVE_REQUEST_SIGNAL, &job->signal, sizeof job->signal);
  while (!job->is_answered && !job->is_damaged) {
    if (em_progress_is_cancelled(&self->progress))
      return em_fault_cancelled(self->node, error);
    if (!em_connection_receive(connection, stream, error))
      return FALSE;
  }
  return !job->is_damaged || em_fail(error, EM_ERROR_TASK, _("What the agent sent is damaged."));
}

static void serve(EmLiveSession *self, GError **error) {
  Job *job = NULL;
  g_autoptr(EmLiveReading) last = NULL;
  g_autoptr(EmAgentStream) stream =
      em_agent_stream_new(NULL, &(EmAgentStreamSetup){.on_frame = on_frame, .user_data = (gpointer)&job});
  g_autoptr(EmConnection) connection =
      em_connection_open(self->node, (const char *const[]){"--live", NULL}, &self->progress, error);
  if (!connection)
    return;
  em_connection_expect(connection, 0);
  while ((job = g_async_queue_pop(self->jobs))->kind != JOB_END && run_job(connection, stream, job, error)) {
    if (job->reading) {
      em_live_reading_finish(job->reading, last, job->kind == JOB_READING);
      g_clear_pointer(&last, em_live_reading_unref);
      last = em_live_reading_ref(job->reading);
    }
    g_idle_add_full(G_PRIORITY_DEFAULT, deliver, job, free_job);
  }
  free_job(job);
}

static gpointer run_thread(gpointer self) {
  Job *end = new_job(self, JOB_END);
  serve(self, &end->error);
  g_idle_add_full(G_PRIORITY_DEFAULT, deliver, end, free_job);
  return NULL;
}

/* The wants of `request` that `had` does not cover. */
static guint32 find_lacking(const EmLiveRequest *request, const EmLiveRequest *had) {
  return (request->wants | (request->focus ? request->focus_wants : 0)) & ~had->wants &
         (request->wants | ~(request->focus == had->focus ? had->focus_wants : 0));
}

/* Rates need an earlier reading of the same threads, and after a break they would be its average. */
static gboolean needs_baseline(const EmLiveSession *self) {
  return !self->asked_at || find_lacking(&self->request, &self->asked) & EM_LIVE_WANTS_THREADS ||
         (self->is_eager && !self->has_baseline &&
          g_get_monotonic_time() - self->asked_at > 2 * self->interval + 5 * MOMENT);
}

static gboolean ask(gpointer data) {
  EmLiveSession *self = data;
  Job *job = new_job(self, needs_baseline(self) ? JOB_BASELINE : JOB_READING);
  job->reading = em_live_reading_new(&self->request);
  self->timer = 0;
  self->asked = self->request;
  self->asked_at = g_get_monotonic_time();
  self->is_waiting = TRUE;
  self->is_urged &= job->kind == JOB_BASELINE;
  g_async_queue_push(self->jobs, job);
  return G_SOURCE_REMOVE;
}

static void schedule(EmLiveSession *self) {
  g_clear_handle_id(&self->timer, g_source_remove);
  if (self->is_waiting || em_progress_is_cancelled(&self->progress) || !(self->is_active || self->is_urged))
    return;
  const gboolean hurries = self->is_eager && (self->is_urged || self->has_baseline);
  const gint64 due =
      needs_baseline(self) ? 0 : self->asked_at + (hurries ? MIN(MOMENT, self->interval) : self->interval);
  self->timer = g_timeout_add(MAX(due - g_get_monotonic_time(), 0) / G_TIME_SPAN_MILLISECOND, ask, self);
}

void em_live_session_set_interval(EmLiveSession *self, gint64 interval) {
  self->interval = interval / EM_MICROSECOND;
  schedule(self);
}

void em_live_session_set_active(EmLiveSession *self, gboolean is_active) {
  self->is_active = is_active;
  schedule(self);
}

void em_live_session_set_request(EmLiveSession *self, EmLiveRequest request) {
  self->request = request;
  if (self->asked_at && find_lacking(&request, &self->asked))
    em_live_session_refresh(self);
}

void em_live_session_refresh(EmLiveSession *self) {
  self->is_urged = TRUE;
  schedule(self);
}

void em_live_session_signal(EmLiveSession *self, const EmSignalRequest *request) {
  Job *job = new_job(self, JOB_SIGNAL);
  job->signal = *request;
  g_async_queue_push(self->jobs, job);
}

void em_live_session_stop(EmLiveSession *self) {
  em_progress_cancel(&self->progress);
  g_async_queue_push(self->jobs, new_job(self, JOB_END));
  schedule(self);
}

static void finalize(GObject *object) {
  g_async_queue_unref(EM_LIVE_SESSION(object)->jobs);
  em_node_free(EM_LIVE_SESSION(object)->node);
  G_OBJECT_CLASS(em_live_session_parent_class)->finalize(object);
}

static void em_live_session_class_init(EmLiveSessionClass *class) {
  static const char *const signals[] = {"reading", "signalled", "ended"};
  G_OBJECT_CLASS(class)->finalize = finalize;
  for (guint i = 0; i < G_N_ELEMENTS(signals); i++)
    g_signal_new(signals[i], EM_TYPE_LIVE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_POINTER);
}

static void em_live_session_init(EmLiveSession *self) {
  self->jobs = g_async_queue_new_full(free_job);
  self->progress.permille = -1;
  self->interval = G_TIME_SPAN_SECOND;
}

EmLiveSession *em_live_session_new(const EmNode *node, gboolean is_eager) {
  EmLiveSession *self = g_object_new(EM_TYPE_LIVE_SESSION, NULL);
  self->node = em_node_copy(node);
  self->is_eager = is_eager;
  g_thread_unref(g_thread_new("live", run_thread, g_object_ref(self)));
  return self;
}
