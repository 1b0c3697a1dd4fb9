/* A recording is written in place, so that it can be read as it grows and opens after a crash. Only where a
 * file already has its name is it written beside that one, which it replaces when the task has succeeded. */
#include "tasks/recorder.h"

#include "base/error.h"
#include "base/output.h"
#include "base/units.h"
#include "tasks/nodes/connection.h"

#include <errno.h>
#include <unistd.h>

/* Just under a second, so that sweeps a second apart are each committed. */
#define COMMIT_PERIOD (900 * G_TIME_SPAN_MILLISECOND)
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
  gint64 last_commit;
  gboolean is_full;
} Recorder;

static GStrv make_arguments(const EmTaskSettings *settings) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_autofree char *pids = em_task_settings_pids(settings);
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
  if (settings->folder)
    g_strv_builder_add_many(builder, "--folder", settings->folder, NULL);
  for (char **variable = settings->environment; variable && *variable; variable++)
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

static void note_settings(EmCatalog *catalog, const EmTaskSettings *settings) {
  g_autofree char *target = em_task_settings_target(settings);
  g_autofree char *collect = em_collect_to_text(settings->collect);
  em_catalog_set(catalog, EM_KEY_TARGET, em_span(target));
  em_catalog_set(catalog, EM_KEY_COLLECT, em_span(collect));
  em_catalog_set_int(catalog, EM_KEY_INTERVAL, settings->interval);
}

static gboolean fail_to_write(const char *path, const char *cause, GError **error) {
  return em_fail(error, EM_ERROR_OUTPUT, _("Cannot write “%s”: %s."), path, cause);
}

static gboolean commit_if_due(Recorder *recorder, GError **error) {
  const guint64 sweeps = em_agent_stream_count_sweeps(recorder->stream);
  const gint64 now = g_get_monotonic_time(), limit = recorder->settings->max_size;
  g_autoptr(GError) cause = NULL;
  if (sweeps == recorder->committed_sweeps ||
      (recorder->committed_sweeps >= SWEEPS_FOR_ROWS && now - recorder->last_commit < COMMIT_PERIOD))
    return TRUE;
  if (!em_agent_stream_flush(recorder->stream, FALSE, &cause) || !em_ingest_commit(recorder->ingest, &cause))
    return fail_to_write(recorder->path, cause->message, error);
  recorder->committed_sweeps = sweeps;
  recorder->last_commit = now;
  recorder->is_full |= limit > 0 && sweeps >= SWEEPS_FOR_ROWS &&
                       !em_progress_is_cancelled(recorder->progress) &&
                       em_writer_size(recorder->ingest->writer) >= limit;
  return TRUE;
}

static void send_request(guint32 type, const void *payload, gsize size, gpointer recorder) {
  em_connection_send(((Recorder *)recorder)->connection, type, payload, size);
}

static gboolean follow_agent(Recorder *recorder, GError **error) {
  g_auto(GStrv) arguments = make_arguments(recorder->settings);
  g_autoptr(EmConnection) connection = recorder->connection =
      em_connection_open(recorder->node, (const char *const *)arguments, recorder->progress, error);
  const gint64 start = g_get_monotonic_time(), duration = recorder->settings->duration;
  while (connection && !em_agent_stream_has_ended(recorder->stream, NULL)) {
    em_progress_set(recorder->progress,
                    duration ? (double)(g_get_monotonic_time() - start) * EM_MICROSECOND / duration : -1);
    if (recorder->is_full || em_progress_is_cancelled(recorder->progress))
      em_connection_stop(connection);
    if (!em_connection_receive(connection, recorder->stream, error) || !commit_if_due(recorder, error))
      return FALSE;
  }
  return connection != NULL;
}

static const char *end_reason(const Recorder *recorder) {
  EmAgentEnd reason;
  if (!em_agent_stream_has_ended(recorder->stream, &reason))
    return "lost";
  if (reason == EM_AGENT_END_STOPPED)
    return recorder->is_full ? "size" : "stopped";
  return reason == EM_AGENT_END_DURATION ? "duration" : "exited";
}

/* Records into `file`. After a failure, `has_rows` says whether it is worth keeping. */
static gboolean fill(Recorder *recorder, const char *file, EmCommandOutputFunc on_output, gboolean *has_rows,
                     GError **error) {
  const EmTaskSettings *settings = recorder->settings;
  g_autoptr(GError) cause = NULL;
  g_autoptr(EmIngest) ingest = recorder->ingest = em_ingest_new(file, EM_WRITE_LIVE, &cause);
  if (!ingest)
    return fail_to_write(recorder->path, cause->message, error);
  const EmAgentStreamSetup setup = {.wanted = em_collect_metrics(settings->collect),
                                    .sees_children = settings->target == EM_TARGET_SYSTEM ||
                                                     settings->target == EM_TARGET_COMMAND,
                                    .is_local = recorder->node->kind == EM_NODE_LOCAL,
                                    .on_output = on_output,
                                    .send = send_request,
                                    .user_data = recorder};
  g_autoptr(EmAgentStream) stream = recorder->stream = em_agent_stream_new(ingest, &setup);
  note_settings(ingest->catalog, settings);

  g_autoptr(GError) failure = NULL;
  const gboolean ok = follow_agent(recorder, &failure);
  gboolean is_whole = FALSE;
  if (!g_error_matches(failure, EM_ERROR, EM_ERROR_OUTPUT)) {
    em_catalog_set(ingest->catalog, EM_KEY_END_REASON, em_span(end_reason(recorder)));
    is_whole = em_agent_stream_flush(stream, TRUE, &cause) && em_ingest_finish(ingest, &cause);
  }
  *has_rows =
      (is_whole ? em_agent_stream_count_sweeps(stream) : recorder->committed_sweeps) >= SWEEPS_FOR_ROWS;
  if (!ok)
    g_propagate_error(error, g_steal_pointer(&failure));
  return ok && (is_whole || fail_to_write(recorder->path, cause->message, error));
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

  Recorder recorder = {settings, node, path, progress};
  gboolean has_rows = FALSE;
  gboolean ok = fill(&recorder, file, on_output, &has_rows, error);
  if (ok && replaces) {
    ok = rename(file, target) == 0 || fail_to_write(path, g_strerror(errno), error);
    if (ok)
      remove_journal(target);
  }
  if (!ok && !has_rows) {
    em_record_remove(file);
  } else if (!ok && error) {
    g_autofree char *cause = (*error)->message;
    (*error)->message = g_strdup_printf(_("%s What was collected is in “%s”."), cause, file);
  }
  return ok;
}
