/* Each job has a subshell that waits for it, and gives a sign when it starts and when it ends. */
#include "base/error.h"
#include "base/output.h"
#include "base/units.h"
#include "tasks/devices/run.h"
#include "tasks/nodes/faults.h"
#include "tasks/recorder.h"

/* A tool that is still starting may miss a signal. */
#define SIGNAL_PERIOD G_TIME_SPAN_SECOND
/* After so many, a launched command is killed. */
#define POLITE_SIGNALS 3
/* hiperf looks up symbols before it ends, which can take minutes. This is times the connection's timeout. */
#define PATIENCE_FACTOR 10

char *em_device_file(const EmDeviceRun *run, const char *suffix) {
  g_autofree char *path = g_strconcat(run->stem, suffix, NULL);
  return em_quote_word(path);
}

static EmLabel log_suffix(guint index) {
  return em_label("log%u", index);
}

static gboolean prints_result(const EmDeviceJob *job) {
  return job->tool && !job->tool->suffix;
}

static void add_job(GString *script, const EmDeviceRun *run, guint index) {
  const EmDeviceJob *job = &run->jobs[index];
  const char *token = run->link->token;
  g_autofree char *log = em_device_file(run, log_suffix(index).text),
                  *result = em_device_file(run, job->tool && job->tool->suffix ? job->tool->suffix : "");
  g_string_append_printf(script,
                         "(trap 'kill $!; wait; exit' TERM\n"
                         "{ %s\n} 2>%s %s &\n"
                         "echo %s%u started $!; wait $!; status=$?\n"
                         "[ -s %s ]; echo %s%u ended $status $?) </dev/null 2>/dev/null &\n"
                         "waiters=\"$waiters $!\"\n",
                         job->script, log, prints_result(job) ? "" : ">&2", token, index, result, token,
                         index);
}

static char *make_removal(const EmDeviceRun *run) {
  g_autofree char *stem = em_device_file(run, "");
  return g_strconcat("rm -f ", stem, "*", NULL);
}

static gboolean start(EmDeviceRun *run, GError **error) {
  g_autoptr(GString) script = g_string_new(NULL);
  g_autofree char *removal = make_removal(run);
  g_autofree char *farewell = g_strdup_printf("kill $waiters 2>/dev/null; %s; wait; %s", removal, removal);
  for (guint i = 0; i < run->job_count; i++)
    add_job(script, run, i);
  return em_device_start(run->link, script->str, farewell, error);
}

void em_device_clear_up(EmDeviceRun *run) {
  g_autofree char *removal = make_removal(run), *script = g_strconcat("waiters=; ", removal, NULL);
  g_free(em_device_run(run->link, script, NULL));
}

static gboolean has_running(const EmDeviceRun *run, gboolean counts_target) {
  for (guint i = 0; i < run->job_count; i++)
    if (!run->jobs[i].has_ended && (run->jobs[i].tool || counts_target))
      return TRUE;
  return FALSE;
}

/* `is_early` says that the duration has not passed. */
static void read_sign(EmDeviceRun *run, const char *sign, gboolean is_early) {
  g_auto(GStrv) words = g_strsplit(sign, " ", -1);
  guint64 index = 0, number = 0;
  if (g_strv_length(words) < 3 ||
      !g_ascii_string_to_unsigned(words[0], 10, 0, run->job_count - 1, &index, NULL) ||
      !g_ascii_string_to_unsigned(words[2], 10, 0, G_MAXINT32, &number, NULL))
    return;
  EmDeviceJob *job = &run->jobs[index];
  if (g_str_equal(words[1], "started")) {
    job->pid = (gint32)number;
    return;
  }
  job->has_ended = TRUE;
  job->status = (int)number;
  job->has_file = g_strcmp0(words[3], "0") == 0;
  const gboolean has_worked = job->status == 0 && (job->has_file || prints_result(job));
  const char *reason = !job->tool ? "exited" : is_early && has_worked ? job->tool->early_end : NULL;
  if (reason && !run->end_reason) {
    run->end_reason = reason;
    run->cause = job;
  }
  if (!run->end_reason && !has_running(run, FALSE))
    run->end_reason = "duration";
}

static void signal_jobs(EmDeviceRun *run) {
  for (guint i = 0; i < run->job_count; i++) {
    EmDeviceJob *job = &run->jobs[i];
    if (job->has_ended || !job->pid)
      continue;
    const char *signal = job->tool ? job->tool->signal : job->signals < POLITE_SIGNALS ? "TERM" : "KILL";
    job->signals++;
    em_device_tell(run->link, em_label("kill -%s %d", signal, job->pid).text);
  }
}

static void report_progress(const EmDeviceRun *run, gint64 elapsed) {
  const double share = run->asked->duration ? (double)elapsed / (double)run->settings->duration : -1;
  em_progress_set(run->progress, share);
  if (run->progress)
    g_atomic_int_set(&run->progress->stage,
                     run->end_reason || share > 1 ? EM_STAGE_FINISHING : EM_STAGE_RECORDING);
}

static gboolean follow(EmDeviceRun *run, FILE *printed, gint64 began, GError **error) {
  const gint64 duration = run->settings->duration;
  const gint64 patience =
      run->settings->interval / EM_MICROSECOND + PATIENCE_FACTOR * G_TIME_SPAN_SECOND * em_dialogue_timeout();
  gint64 last_signal = 0, due = duration ? began + duration / EM_MICROSECOND : G_MAXINT64;
  while (has_running(run, TRUE)) {
    g_autofree char *sign = NULL;
    if (!em_device_follow(run->link, printed, &sign, error))
      return FALSE;
    const gint64 now = g_get_monotonic_time();
    if (sign)
      read_sign(run, sign, now < due);
    if (!run->end_reason && em_progress_is_cancelled(run->progress))
      run->end_reason = "stopped";
    report_progress(run, (now - began) * EM_MICROSECOND);
    if (run->end_reason && !sign && now - last_signal >= SIGNAL_PERIOD) {
      signal_jobs(run);
      last_signal = g_get_monotonic_time();
      due = MIN(due, now);
    }
    /* hogs takes a little longer than the interval each time, which adds up. */
    if (!run->end_reason && now - patience / 2 > due)
      run->end_reason = "duration";
    if (now - patience > due)
      return em_fault_stalled(run->node, run->link->channel, (now - due) / G_TIME_SPAN_SECOND, error);
  }
  return TRUE;
}

static gboolean fetch(EmDeviceRun *run, guint index, GError **error) {
  EmDeviceJob *job = &run->jobs[index];
  const char *after = job->tool && job->signals ? job->tool->after_stop : NULL;
  g_autofree char *log = em_device_file(run, log_suffix(index).text);
  g_autofree char *script = g_strdup_printf("{ %s; } >/dev/null 2>&1; cat %s", after ? after : ":", log);
  if (!(job->log = em_device_run(run->link, script, error)))
    return FALSE;
  if (!job->has_file || !job->tool || prints_result(job))
    return TRUE;
  g_autofree char *remote = g_strconcat(run->stem, job->tool->suffix, NULL);
  g_autofree char *local = g_strdup_printf("%s/%s.%s", run->folder, job->tool->name, job->tool->suffix);
  if (em_device_fetch(run->link, remote, local, error))
    job->result = g_steal_pointer(&local);
  return job->result != NULL;
}

gboolean em_device_work(EmDeviceRun *run, GError **error) {
  g_autofree char *path = g_build_filename(run->folder, "printed.txt", NULL);
  g_autoptr(EmOutput) printed = em_output_open(path, 0600, error);
  const gint64 began = g_get_monotonic_time();
  if (!printed || !start(run, error))
    return FALSE;
  gboolean ok = follow(run, printed->stream, began, error);
  if (!ok)
    run->end_reason = "lost";
  if (!em_output_commit(printed, ok ? error : NULL))
    return FALSE;
  for (guint i = 0; i < run->job_count; i++)
    if (prints_result(&run->jobs[i]))
      run->jobs[i].result = g_strdup(path);
  for (guint i = 0; ok && i < run->job_count; i++)
    ok = fetch(run, i, error);
  return ok;
}
