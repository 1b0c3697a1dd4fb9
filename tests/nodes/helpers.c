#include "nodes/helpers.h"

#include "tasks/nodes/probe.h"

#include <sys/stat.h>

static GString *output, *questions;
static const char *const *next_answer;

char *write_mock(const char *folder, const char *name, const char *body) {
  char *place = em_test_path(folder);
  g_autofree char *path = g_build_filename(place, name, NULL);
  g_autofree char *script = g_strconcat("#!/bin/sh\n", body, "\n", NULL);
  g_assert_no_errno(g_mkdir_with_parents(place, 0700));
  g_assert_true(g_file_set_contents(path, script, -1, NULL));
  g_assert_no_errno(chmod(path, 0700));
  return place;
}

EmNode *prefix_node(const char *prefix) {
  g_autofree char *folder = em_test_path(NULL);
  g_autoptr(GString) command = g_string_new(prefix);
  g_string_replace(command, "~", folder, 0);
  return em_node_copy(&(EmNode){.name = (char *)"box", .kind = EM_NODE_COMMAND, .command = command->str});
}

static void keep_output(int fd, const guint8 *data, gsize size) {
  if (fd == 1)
    g_string_append_len(output, (const char *)data, (gssize)size);
}

GString *run_on(const EmNode *node, const EmTaskSettings *settings) {
  g_autofree char *path = em_test_path("run.emberline");
  g_autoptr(GError) error = NULL;
  output = g_string_new(NULL);
  em_record(settings, node, path, NULL, keep_output, &error);
  g_assert_no_error(error);
  return g_steal_pointer(&output);
}

char *run_script_on(const EmNode *node, const char *script) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->target = EM_TARGET_COMMAND;
  settings->command = g_strdupv((char **)(const char *[]){"/bin/sh", "-c", script, NULL});
  return g_string_free(run_on(node, settings), FALSE);
}

char *explain_failure(const EmNode *node, const char *part) {
  g_autoptr(GError) error = NULL;
  g_assert_null(em_probe_node(node, NULL, &error));
  g_assert_error(error, EM_ERROR, EM_ERROR_TASK);
  g_test_message("%s", error->message);
  em_assert_contains(error->message, part);
  em_assert_contains(error->message, node->name);
  return g_strdup(error->message);
}

void assert_reaches(const EmNode *node) {
  g_autoptr(GError) error = NULL;
  g_autoptr(EmProbe) probe = em_probe_node(node, NULL, &error);
  g_assert_no_error(error);
  g_assert_cmpstr(probe->host, ==, g_get_host_name());
}

void assert_no_copy(const char *folder) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name; (name = g_dir_read_name(listing));)
    g_assert_false(g_str_has_prefix(name, "emberline-"));
}

static char *answer(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress) {
  g_string_append_printf(questions, "<%s %s>%s", node, kind == EM_ASK_SECRET ? "secret" : "confirm", prompt);
  return g_strdup(*next_answer ? *next_answer++ : NULL);
}

const GString *answer_with(const char *const *answers) {
  next_answer = answers;
  questions = questions ? g_string_truncate(questions, 0) : g_string_new(NULL);
  em_asking_set_handler(answer);
  return questions;
}
