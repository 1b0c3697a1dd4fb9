/* `emberline record` on several nodes, and `emberline task`. */
#include "cli/checks.h"

#include "base/units.h"

#include <glib/gstdio.h>

#define NODES                                                                                                \
  "SELECT value ->> 'name', value ->> 'state', value ->> 'exit_status' FROM json_each(?1, '$.nodes')"
#define NAMES "SELECT value ->> 'name' FROM json_each(?1)"
#define succeed(...) g_free(OUTPUT(__VA_ARGS__))

static void add_nodes(void) {
  static const char *const nodes[][2] = {{"web 1", "env"}, {"WEB_1", "env"}, {"broken", "false"}};
  static gboolean are_added;
  for (guint i = 0; !are_added && i < G_N_ELEMENTS(nodes); i++)
    succeed("node", "add", nodes[i][0], "--command", nodes[i][1]);
  are_added = TRUE;
}

static void test_folder(void) {
  add_nodes();
  g_autofree char *folder = em_test_path("out"), *first = em_test_path("out/web_1.emberline"),
                  *second = em_test_path("out/WEB_1-2.emberline"),
                  *old = em_test_path("out/broken.emberline"),
                  *fixture = em_test_fixture("format-1.emberline");
  g_assert_no_errno(g_mkdir(folder, 0700));
  succeed("import", fixture, "-o", old);
  g_auto(EmTestRun) run = em_test_run("record", "-o", folder, "--node=web 1", "--node=broken", "--node=WEB_1",
                                      "--folder=/usr", "--env=A=secret", "--env=B=", "--max-size=2",
                                      "--duration=1m", "sh", "-c", "echo $A $PWD; sleep 0.2");
  g_assert_cmpint(run.status, ==, 1);
  g_assert_true(g_regex_match_simple(
      "^(secret /usr\n){2}Node .*\nweb 1 +finished +\\d.*\nbroken +failed\nWEB_1 +finished", run.out, 0, 0));
  em_assert_contains(run.err, "emberline: broken: ");
  em_assert_contains(run.err, "failed on 1 of 3 nodes");
  assert_json(
      "SELECT ?1 ->> 'node', ?1 ->> 'folder', ?1 ->> 'environment', ?1 ->> 'max_size_bytes', ?1 ->> 'planned_duration_ns'",
      "web 1|/usr|A, B|2097152|60000000000\n", "info", first, "--json");
  assert_json("SELECT ?1 ->> 'node'", "WEB_1\n", "info", second, "--json");
  assert_json("SELECT ?1 ->> 'node'", "NULL\n", "info", old, "--json");
  assert_fails(1, "Cannot make the folder", "record", "-o", old, "--node=local", "--node=broken", "true");
}

static void test_shared_warning(void) {
  add_nodes();
  g_autofree char *folder = em_test_path("out");
  g_auto(EmTestRun) run = em_test_run("record", "-o", folder, "--node=web 1", "--node=WEB_1",
                                      "--duration=0.1", em_label("--pid=%d,4194303", getpid()).text);
  g_auto(GStrv) parts = g_strsplit(run.err, "(4194303)", -1);
  g_assert_cmpuint(g_strv_length(parts), ==, 2);
  em_assert_contains(parts[0], "emberline: web 1, WEB_1: warning: Some of the chosen");
}

static void test_life_of_a_task(void) {
  add_nodes();
  g_autofree char *note = em_test_path("note"), *file = em_test_path("exported");
  succeed("record", "--name=first", "--node=local", "--node=web 1", "sh", "-c", "echo >>\"$0\"; exit 3",
          note);
  succeed("task", "rename", "first", "Straße ΣΟΦΟΣ");
  assert_json(NODES, "local|finished|3\nweb 1|finished|3\n", "task", "show", "1", "--json");
  assert_json(NAMES, "Straße ΣΟΦΟΣ\n", "task", "list", "--json", "--search",
              "σοφος STRASSE Web finished exit");
  assert_json(NAMES, "", "task", "list", "--json", "--search", "σοφος failed");
  g_autofree char *all = OUTPUT("task", "show", "1"), *one = OUTPUT("task", "show", "1", "--node=web 1");
  em_assert_contains(all, "Busiest");
  g_assert_true(g_regex_match_simple(
      "(?s)^(?=.*Reached by +env\n)(?=.*End reason +The target exited\n).*Exit status +3\n", one, 0, 0));
  assert_fails(1, "no node “x”", "task", "show", "1", "--node=x");

  succeed("task", "export", "1", "-o", file);
  assert_fails(1, "task import", "info", file);
  succeed("task", "delete", "1");
  assert_json(NAMES, "", "task", "list", "--json");
  assert_json(NAMES, "Straße ΣΟΦΟΣ\n", "task", "list", "--json", "--deleted");
  succeed("task", "restore", "Straße ΣΟΦΟΣ");
  succeed("task", "rerun", "1");
  assert_text(em_test_read(note, NULL), "\n\n\n\n");
  succeed("task", "delete", "1", "--forever");
  assert_fails(1, "There is no task", "task", "restore", "1");

  assert_prints("3\n", "task", "import", file);
  assert_fails(1, "exit 3", "task", "rerun", "3");
  assert_text(em_test_read(note, NULL), "\n\n\n\n");
  succeed("task", "rerun", "3", "--trust");
  assert_text(em_test_read(note, NULL), "\n\n\n\n\n\n");
  assert_json("SELECT value ->> 'id', value ->> 'imported' FROM json_each(?1)", "4|0\n3|1\n2|0\n", "task",
              "list", "--json");
}

static void test_templates(void) {
  assert_json(NAMES, "quick-look\ncpu-profile\nlatency\nmemory\nio\n", "task", "templates", "--json");
  assert_prints("emberline record --duration=30 --collect=cpu,samples --frequency=99\n", "record",
                "--frequency=99", "--template=CPU profile", "--print-command=emberline");
  succeed("record", "--save-template", HOSTILE, "--collect=io", "--pid=1");
  assert_fails(2, "at least one process", "record", "--template", HOSTILE);
  succeed("record", "--save-template", HOSTILE, "--template=memory", "--name=n", "--node=far", "--env=A=b",
          "make");
  assert_prints("emberline record --duration=0 --collect=cpu,memory --env=A=b -- make\n", "record",
                "--template", HOSTILE, "--print-command=emberline");
  assert_json(NAMES " WHERE NOT value ->> 'built_in'", HOSTILE "\n", "task", "templates", "--json");
  succeed("task", "remove-template", HOSTILE);
  assert_fails(2, "no template", "record", "--template", HOSTILE);
  assert_fails(2, "no template", "task", "remove-template", HOSTILE);
  assert_fails(2, "built in", "task", "remove-template", "io");
  assert_fails(2, "built in", "record", "--save-template=Quick look");
}

static void test_refusals(void) {
  static const char *const cases[][3] = {
      {"--node=local", "--node=local", "given twice"},
      {"--pid=local:1", "--pid=2", "for every process"},
      {"--pid=far:1", "--node=local", "not one of the task’s nodes"},
      {"--env=A", "true", "NAME=VALUE"},
      {"--env=A=b", "--pid=1", "for a command"},
      {"--frequency=0", "true", "from 1 to"},
      {"--frequency=often", "true", "--frequency takes"},
      {"--buffer-size=0.001", "true", "from 64 kB"},
      {"--call-graph=lbr", "true", "fp, dwarf"},
      {"--syscall-method=guess", "true", "auto, tracepoints, ptrace"},
      {"--print-command=perf", "true", "perf does not collect"},
      {"--print-command=gprof", "true", "takes one of"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_fails(2, cases[i][2], "record", cases[i][0], cases[i][1]);
  assert_fails(2, "one process on “far”", "record", "--node=local", "--node=far", "--pid=local:1");
  assert_fails(2, "takes one of list", "task", "burn");
  assert_fails(2, "TASK NAME", "task", "rename", "1");
}

static void test_progress(void) {
  add_nodes();
  g_autofree char *program = em_test_build_path("emberline"), *quoted = g_shell_quote(program);
  g_autofree char *line =
      g_strconcat(quoted, " record --pid=$$ --duration=1.5 --node=local --node=broken", NULL);
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"script", "-qec", line, "/dev/null", NULL});
  g_assert_cmpint(run.status, ==, 1);
  g_assert_true(g_regex_match_simple("local: recording \\d+%\\s+broken: failed", run.out, 0, 0));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/tasks/folder", test_folder);
  g_test_add_func("/tasks/shared-warning", test_shared_warning);
  g_test_add_func("/tasks/life-of-a-task", test_life_of_a_task);
  g_test_add_func("/tasks/templates", test_templates);
  g_test_add_func("/tasks/refusals", test_refusals);
  g_test_add_func("/tasks/progress", test_progress);
  return g_test_run();
}
