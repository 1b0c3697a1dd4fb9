/* A recording is written in place, so that it can be read as it grows and opens after a crash. Only where a
 * file already has its name is it written beside that one, which it replaces when the task has succeeded. */
#include "tasks/recorder.h"

#include "base/error.h"
#include "base/output.h"
#include "base/sandbox.h"
#include "base/units.h"
#include "store/recording.h"
#include "tasks/devices/device.h"
#include "tasks/nodes/connection.h"
#include "tasks/notes.h"

#include <errno.h>
#include <unistd.h>

/* Just under a second, so that sweeps a second apart are each committed. */
#define COMMIT_PERIOD (900 * G_TIME_SPAN_MILLISECOND)
/* Just over a second, so that it does not come between those. */
#define EVENT_COMMIT_PERIOD (1100 * G_TIME_SPAN_MILLISECOND)
/* The parts whose rows arrive between sweeps. */
#define EVENTS (EM_COLLECT_SYSCALLS | EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU | EM_COLLECT_SCHED)
/* The first sweep is only the baseline. */
#define SWEEPS_FOR_ROWS 2

typedef struct {
  const EmTaskSettings *settings;
  const EmNode *node;
  const char *path;
  EmProgress *progress;
  EmConnection *connection;
  EmIngest *ingest;
  EmAgentStream *stream;
  guint64 committed_sweeps;
  gint64 first_sweep, last_commit; /* Of the monotonic clock; 0 until then. */
  gboolean is_full;
  EmCollect denied;           /* The parts that the node cannot collect at all. */
  const EmObstacle *obstacle; /* Why, for one of them. */
} Recorder;

static GStrv make_arguments(const EmTaskSettings *settings) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_autofree char *pids = em_task_settings_pids(settings);
  if (settings->snapshot) {
    g_strv_builder_add_many(builder, settings->snapshot == EM_SNAPSHOT_OF_THREAD ? "--thread" : "--threads",
                            pids, NULL);
    return g_strv_builder_end(builder);
  }
  g_strv_builder_add(builder, em_label("--interval=%" G_GINT64_FORMAT, settings->interval).text);
  g_strv_builder_add(builder, em_label("--duration=%" G_GINT64_FORMAT, settings->duration).text);
  g_strv_builder_add(builder, em_label("--parts=%u", settings->collect).text);
  g_strv_builder_add(builder, em_label("--buffer=%" G_GINT64_FORMAT, settings->buffer_size).text);
  g_strv_builder_add(builder, em_label("--frequency=%u", settings->frequency).text);
  g_strv_builder_add(builder, em_label("--syscall-method=%u", settings->syscall_method).text);
  if (settings->event)
    g_strv_builder_add_many(builder, "--event", settings->event, NULL);
  if (settings->call_graph == EM_CALL_GRAPH_DWARF)
    g_strv_builder_add(builder, "--dwarf");
  if (settings->target == EM_TARGET_COMMAND && settings->folder)
    g_strv_builder_add_many(builder, "--folder", settings->folder, NULL);
  for (char **variable = settings->environment;
       settings->target == EM_TARGET_COMMAND && variable && *variable; variable++)
    g_strv_builder_add_many(builder, "--env", *variable, NULL);
  if (settings->target == EM_TARGET_PIDS)
    g_strv_builder_add_many(builder, "--pids", pids, NULL);
  if (settings->target == EM_TARGET_NAME)
    g_strv_builder_add_many(builder, "--name", settings->process_name, NULL);
  if (settings->target == EM_TARGET_COMMAND) {
    g_strv_builder_add(builder, "--");
    g_strv_builder_addv(builder, (const char **)settings->command);
  }
  return g_strv_builder_end(builder);
}

static void set_stage(const Recorder *recorder, EmRecordStage stage) {
  if (recorder->progress)
    g_atomic_int_set(&recorder->progress->stage, stage);
}

static gboolean fail_to_write(const char *path, const char *cause, GError **error) {
  return em_fail(error, EM_ERROR_OUTPUT, _("Cannot write “%s”: %s."), path, cause);
}

static gboolean commit_if_due(Recorder *recorder, GError **error) {
  const guint64 sweeps = em_agent_stream_count_sweeps(recorder->stream);
  const gint64 now = g_get_monotonic_time(), limit = recorder->settings->max_size;
  const gboolean are_sweeps_due =
      sweeps > recorder->committed_sweeps &&
      (recorder->committed_sweeps < SWEEPS_FOR_ROWS || now - recorder->last_commit >= COMMIT_PERIOD);
  const gboolean are_events_due = sweeps > 0 && recorder->settings->collect & EVENTS &&
                                  now - recorder->last_commit >= EVENT_COMMIT_PERIOD;
  if (!are_sweeps_due && !are_events_due)
    return TRUE;
  g_autoptr(GError) cause = NULL;
  if (!em_agent_stream_flush(recorder->stream, FALSE, &cause) || !em_ingest_commit(recorder->ingest, &cause))
    return fail_to_write(recorder->path, cause->message, error);
  recorder->is_full |= limit > 0 && (sweeps >= SWEEPS_FOR_ROWS || !are_sweeps_due) &&
                       !em_progress_is_cancelled(recorder->progress) &&
                       em_writer_size(recorder->ingest->writer) >= limit;
  recorder->committed_sweeps = sweeps;
  recorder->last_commit = now;
  return TRUE;
}

static void send_request(guint32 type, const void *payload, gsize size, gpointer recorder) {
  em_connection_send(((Recorder *)recorder)->connection, type, payload, size);
}

static void note_verdict(const EmPartVerdict *verdict, gpointer data) {
  Recorder *recorder = data;
  /* That there is no GPU is an answer, not a failure. */
  if (verdict->verdict == EM_PART_UNAVAILABLE && verdict->obstacle && verdict->part != EM_PART_GPU) {
    recorder->denied |= 1 << verdict->part;
    recorder->obstacle = verdict->obstacle;
  }
}

static gboolean is_futile(const Recorder *recorder) {
  return (recorder->settings->collect & ~recorder->denied) == 0;
}

static void report_progress(Recorder *recorder, gboolean is_stopping) {
  const gint64 now = g_get_monotonic_time(), duration = recorder->settings->duration;
  if (em_agent_stream_count_sweeps(recorder->stream) == 0)
    return;
  if (!recorder->first_sweep)
    recorder->first_sweep = now;
  const double share =
      duration ? (double)(now - recorder->first_sweep) * EM_MICROSECOND / (double)duration : -1;
  em_progress_set(recorder->progress, share);
  set_stage(recorder, is_stopping || share > 1 ? EM_STAGE_FINISHING : EM_STAGE_RECORDING);
}

static gboolean follow_agent(Recorder *recorder, GError **error) {
  g_auto(GStrv) arguments = make_arguments(recorder->settings);
  g_autoptr(GError) cause = NULL;
  g_autoptr(EmConnection) connection = recorder->connection =
      em_progress_is_cancelled(recorder->progress)
          ? NULL
          : em_connection_open(recorder->node, (const char *const *)arguments, recorder->progress, &cause);
  if (!connection && em_progress_is_cancelled(recorder->progress))
    return em_fail(error, EM_ERROR_CANCELLED, _("It was stopped before the node was reached."));
  if (!connection) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  em_connection_expect(connection, recorder->settings->interval / EM_MICROSECOND);
  while (!em_agent_stream_has_ended(recorder->stream, NULL)) {
    /* A launched command is left to finish, whatever becomes of its recording. */
    const gboolean is_stopping = recorder->is_full ||
                                 (is_futile(recorder) && recorder->settings->target != EM_TARGET_COMMAND) ||
                                 em_progress_is_cancelled(recorder->progress);
    if (is_stopping)
      em_connection_stop(connection);
    if (!em_connection_receive(connection, recorder->stream, error) || !commit_if_due(recorder, error))
      return FALSE;
    report_progress(recorder, is_stopping);
  }
  return !is_futile(recorder) ||
         em_fail(error, EM_ERROR_TASK, _("Nothing could be collected. %s."), _(recorder->obstacle->message));
}

static const char *end_reason(const Recorder *recorder) {
  EmAgentEnd reason;
  if (!em_agent_stream_has_ended(recorder->stream, &reason))
    return "lost";
  if (reason == EM_AGENT_END_STOPPED)
    return recorder->is_full ? "size" : "stopped";
  return reason == EM_AGENT_END_DURATION ? "duration" : "exited";
}

static gboolean fill(Recorder *recorder, const char *file, EmCommandOutputFunc on_output, GError **error) {
  const EmTaskSettings *settings = recorder->settings;
  g_autoptr(GError) cause = NULL;
  g_autoptr(EmIngest) ingest = recorder->ingest = em_ingest_new(file, EM_WRITE_LIVE, &cause);
  if (!ingest)
    return fail_to_write(recorder->path, cause->message, error);
  const EmAgentStreamSetup setup = {.wanted = em_collect_metrics(settings->collect),
                                    .sees_children = settings->target == EM_TARGET_SYSTEM ||
                                                     settings->target == EM_TARGET_COMMAND,
                                    .is_local = recorder->node->kind == EM_NODE_LOCAL && !em_is_sandboxed(),
                                    .on_output = on_output,
                                    .on_verdict = note_verdict,
                                    .send = send_request,
                                    .user_data = recorder};
  g_autoptr(EmAgentStream) stream = recorder->stream = em_agent_stream_new(ingest, &setup);
  em_note_settings(&ingest->warnings, settings, recorder->node);

  g_autoptr(GError) failure = NULL;
  const gboolean ok = follow_agent(recorder, &failure);
  set_stage(recorder, EM_STAGE_FINISHING);
  gboolean is_written = !g_error_matches(failure, EM_ERROR, EM_ERROR_OUTPUT);
  if (is_written) {
    em_catalog_set(ingest->catalog, EM_KEY_END_REASON, em_span(end_reason(recorder)));
    em_note_text(ingest->catalog, EM_KEY_FAILURE, failure ? failure->message : NULL);
    is_written = em_agent_stream_flush(stream, TRUE, &cause) && em_ingest_finish(ingest, &cause);
  }
  if (!is_written && !failure)
    fail_to_write(recorder->path, cause->message, &failure);
  if (!is_written)
    em_writer_give_up(ingest->writer, failure->message);
  if (ok && is_written)
    return TRUE;
  g_propagate_error(error, g_steal_pointer(&failure));
  return FALSE;
}

gboolean em_record_has_rows(const char *path) {
  g_autoptr(EmRecording) recording = em_recording_open(path, NULL);
  const EmCatalog *catalog = recording ? em_recording_catalog(recording) : NULL;
  for (EmTrackId id = 1; catalog && id < em_catalog_count(catalog, EM_TRACKS); id++)
    if (em_catalog_track(catalog, id)->rows > 0)
      return TRUE;
  return FALSE;
}

/* A journal that a crash left behind must not meet another database under its name. */
static void remove_journal(const char *path) {
  g_autofree char *log = g_strconcat(path, "-wal", NULL);
  g_autofree char *index = g_strconcat(path, "-shm", NULL);
  unlink(log);
  unlink(index);
}

void em_record_remove(const char *path) {
  unlink(path);
  remove_journal(path);
}

gboolean em_record(const EmTaskSettings *settings, const EmNode *node, const char *path, EmProgress *progress,
                   EmCommandOutputFunc on_output, GError **error) {
  g_autoptr(EmOutput) output =
      em_task_settings_check(settings, error) ? em_output_open_named(path, error) : NULL;
  if (!output)
    return FALSE;
  const gboolean replaces = g_file_test(output->path, G_FILE_TEST_EXISTS);
  if (!replaces) {
    remove_journal(output->path);
    if (!em_output_commit(output, error))
      return FALSE;
  }
  /* Closing any descriptor of a file drops the locks that SQLite holds on it, so this one goes first. */
  g_autofree char *target = g_strdup(output->path);
  g_autofree char *file = replaces ? g_steal_pointer(&output->temporary) : g_strdup(target);
  g_clear_pointer(&output, em_output_free);

  g_autoptr(EmTaskSettings) here = em_task_settings_for_node(settings, node->name);
  Recorder recorder = {here, node, path, progress};
  em_progress_set(progress, -1);
  set_stage(&recorder, EM_STAGE_CONNECTING);
  gboolean ok = em_node_is_device(node) && !settings->snapshot
                    ? em_device_record(here, node, file, progress, on_output, error)
                    : fill(&recorder, file, on_output, error);
  if (ok && replaces) {
    ok = rename(file, target) == 0 || fail_to_write(path, g_strerror(errno), error);
    if (ok)
      remove_journal(target);
  }
  if (!ok && !em_record_has_rows(file)) {
    em_record_remove(file);
  } else if (!ok && error) {
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strdup_printf(_("%s What was collected is in “%s”."), cause, file);
  }
  return ok;
}
