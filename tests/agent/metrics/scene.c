#include "scene.h"

#include "base/units.h"

#include <unistd.h>

static const char prelude[] =
    "set -e\n"
    "await() { n=0; until \"$@\"; do [ $((n += 1)) -lt 3000 ]; sleep 0.02; done; }\n"
    "has_grown() { [ \"$(stat -c %s stream)\" -gt \"$1\" ]; }\n"
    "sweeps() { for _ in 1 2 3; do await has_grown \"$(stat -c %s stream)\"; done; }\n"
    "nobody=; [ \"$(id -u)\" != 0 ] || nobody='setpriv --reuid 65534 --regid 65534 --clear-groups'\n";

static const char setup[] =
    "set -e; mkdir -m 777 \"$1\"; cd \"$1\"; cp \"$2\" agent; cp \"$3\" workload\n"
    "mkfifo -m 666 input; : >stream; chmod 666 stream\n"
    "printf '#!/bin/sh\\nexec ./agent --interval=100000000 \"$@\" <>input >stream\\n' >record\n"
    "chmod 755 agent workload record; unset SUDO_UID PKEXEC_UID\n"
    "export disk=\"$4\"; exec $5 sh -c \"$6\"";

static GString *output;

static void on_output(int fd, const guint8 *data, gsize size) {
  g_string_append_len(output, (const char *)data, (gssize)size);
}

static void on_verdict(const EmPartVerdict *verdict, gpointer user_data) {
  static const char *const names[] = EM_PART_NAMES;
  if (verdict->part <= EM_PART_GPU)
    g_string_append_printf(user_data, "%s %d %s\n", names[verdict->part], verdict->verdict,
                           verdict->obstacle ? verdict->obstacle->kind : "-");
}

static void decode(Scene *scene, const char *folder, guint32 wanted) {
  g_autofree char *stream_path = g_build_filename(folder, "stream", NULL);
  g_autofree char *path = g_build_filename(folder, "out.emberline", NULL);
  gsize size;
  g_autofree char *bytes = em_test_read(stream_path, &size);
  g_autoptr(EmIngest) ingest = em_ingest_new(path, EM_WRITE_ONCE, NULL);
  scene->verdicts = g_string_new(NULL);
  g_autoptr(EmAgentStream) stream = em_agent_stream_new(
      ingest, &(EmAgentStreamSetup){wanted, TRUE, .on_output = on_output, .on_verdict = on_verdict,
                                    .user_data = scene->verdicts});
  em_agent_stream_feed(stream, bytes, size, &scene->error);
  g_assert_true(em_agent_stream_flush(stream, TRUE, NULL) && em_ingest_finish(ingest, NULL));
  scene->recording = em_test_open(path);
}

gboolean scene_play(Scene *scene, const char *wrapper, const char *script) {
  static guint count;
  g_auto(EmTestRun) trial = em_test_spawn(NULL, (const char *const[]){"sh", "-c", "$0 true", wrapper, NULL});
  if (trial.status != 0) {
    g_test_skip_printf("“%s” is not allowed here", wrapper);
    return FALSE;
  }
  g_autofree char *folder = em_test_path(em_label("scene-%u", count++).text);
  g_autofree char *agent = em_test_build_path("emberline-agent");
  g_autofree char *workload = em_test_build_path("tests/tasks/metrics-workload");
  g_autofree char *disk = em_test_build_path(em_label("tests/agent/metrics/disk-%d", getpid()).text);
  g_autofree char *whole = g_strconcat(prelude, script, NULL);
  g_auto(EmTestRun) run = em_test_spawn(NULL, (const char *const[]){"sh", "-c", setup, "sh", folder, agent,
                                                                    workload, disk, wrapper, whole, NULL});
  if (run.status != 0)
    g_error("The script failed with status %d: %s", run.status, run.err);
  const guint32 gpu = 1U << EM_METRIC_GPU | 1U << EM_METRIC_GPU_MEMORY;
  output = g_string_new(run.out);
  decode(scene, folder, strstr(script, ONLY_GPU) ? gpu : G_MAXUINT32);
  scene->out = g_string_free(g_steal_pointer(&output), FALSE);
  return TRUE;
}

void scene_clear(Scene *scene) {
  g_clear_pointer(&scene->recording, em_recording_unref);
  g_clear_error(&scene->error);
  g_clear_pointer(&scene->out, g_free);
  if (scene->verdicts)
    g_string_free(g_steal_pointer(&scene->verdicts), TRUE);
}

gboolean scene_is_root(void) {
  if (geteuid() != 0)
    g_test_skip("It needs root");
  return geteuid() == 0;
}

double scene_reported(const Scene *scene, const char *name) {
  g_autofree char *text = g_strconcat("\n", scene->out, NULL);
  g_autofree char *label = g_strconcat("\n", name, " ", NULL);
  em_assert_contains(text, label);
  return g_ascii_strtod(strstr(text, label) + strlen(label), NULL);
}

double scene_ask(const Scene *scene, const char *what, const char *metric, const char *rows) {
  g_autofree char *query = g_strdup_printf("SELECT %s FROM metric m JOIN process p USING (upid)"
                                           " LEFT JOIN thread t USING (utid) WHERE m.name = '%s' AND %s",
                                           what, metric, rows);
  return em_test_sql_number(scene->recording, query);
}

double scene_total(const Scene *scene, const char *metric, const char *rows) {
  return scene_ask(scene, "total(value * dur / 1e9)", metric, rows) /
         (g_str_has_suffix(metric, "_pct") ? 100 : 1);
}
