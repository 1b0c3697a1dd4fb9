/* sudo and pkexec, on this machine and beyond a prefix. */
#include "nodes/helpers.h"

#include <unistd.h>

#define PASSWORD "it's a $ecret"

/* As `sudo -S -p PROMPT -- COMMAND…` behaves, with two tries. */
static const char sudo[] = "[ \"$1 $2 $4\" = '-S -p --' ] || exit 1\n"
                           "prompt=$3; shift 4\n"
                           "for try in 1 2; do\n"
                           "  printf %s \"$prompt\" | sed s/%p/ada/ >&2; IFS= read -r typed || exit 1\n"
                           "  [ \"$typed\" = \"it's a \\$ecret\" ] && ELEVATED=sudo exec \"$@\"\n"
                           "done\n"
                           "echo 'sudo: 2 incorrect password attempts' >&2; exit 1";

static const char *usual_path;

static EmNode *make_node(gconstpointer is_local, EmElevation elevation) {
  EmNode *node = is_local ? em_node_copy(&(EmNode){.name = (char *)EM_LOCAL_NODE}) : prefix_node("env");
  node->elevation = elevation;
  g_setenv("PATH", usual_path, TRUE);
  return node;
}

static void put_on_path(const char *name, const char *body) {
  g_autofree char *folder = write_mock("bin", name, body), *path = g_strconcat(folder, ":", usual_path, NULL);
  g_setenv("PATH", path, TRUE);
}

static void test_password(gconstpointer is_local) {
  g_autoptr(EmNode) node = make_node(is_local, EM_ELEVATION_SUDO);
  put_on_path("sudo", sudo);
  const GString *questions = will_answer("wrong", PASSWORD, NULL);
  g_autofree char *output = run_script_on(node, "cat; env | grep ecret; echo $ELEVATED");
  g_assert_cmpstr(output, ==, "sudo\n");
  em_assert_contains(questions->str, "secret>Password of ada for sudo:<");
  em_assert_contains(questions->str, "secret>That was not accepted.");

  will_answer("wrong", "again", NULL);
  g_autofree char *message = explain_failure(node, "sudo refused");
  em_assert_contains(message, "2 incorrect password attempts");
  will_answer(NULL);
  assert_fails(node, "none was given");
}

/* pkexec starts its program in root's home. */
static void test_pkexec(gconstpointer is_local) {
  g_autoptr(EmNode) node = make_node(is_local, EM_ELEVATION_PKEXEC);
  put_on_path("pkexec", "cd /; ELEVATED=pkexec exec \"$@\"");
  g_autofree char *output = run_script_on(node, "echo $ELEVATED $(pwd)"), *folder = g_get_current_dir();
  g_autofree char *expected = g_strdup_printf("pkexec %s\n", folder);
  g_assert_cmpstr(output, ==, expected);
  put_on_path("pkexec", "echo 'Not authorized' >&2; exit 127");
  assert_fails(node, "pkexec refused");
}

static void test_missing(gconstpointer is_local) {
  g_autoptr(EmNode) node = make_node(is_local, EM_ELEVATION_PKEXEC);
  g_free(write_mock("bin", "env", "exec /bin/sh"));
  g_autofree char *folder = write_mock("bin", "uname", "exec /bin/uname \"$@\"");
  g_setenv("PATH", folder, TRUE);
  assert_fails(node, "pkexec is not installed");
}

static void test_real_sudo(gconstpointer is_local) {
  g_autoptr(EmNode) node = make_node(is_local, EM_ELEVATION_SUDO);
  g_auto(EmTestRun) trial = em_test_spawn(NULL, (const char *const[]){"sh", "-c", "sudo -kn true", NULL});
  if (trial.status != 0) {
    g_test_skip("sudo is missing, or wants a password");
    return;
  }
  const GString *questions = will_answer(NULL);
  g_autofree char *output = run_script_on(node, "echo $(stat -c %u /proc/$PPID) $(id -u) $SUDO_COMMAND");
  g_autofree char *expected = g_strdup_printf("0 %u /", getuid());
  em_assert_contains(output, expected);
  g_assert_cmpstr(questions->str, ==, "");
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    GTestDataFunc run;
  } tests[] = {{"password", test_password},
               {"pkexec", test_pkexec},
               {"missing", test_missing},
               {"real-sudo", test_real_sudo}};
  em_test_init(&argc, &argv);
  usual_path = g_intern_string(g_getenv("PATH"));
  for (guint i = 0; i < 2 * G_N_ELEMENTS(tests); i++) {
    g_autofree char *path =
        g_strconcat(i % 2 ? "/elevation/local/" : "/elevation/prefix/", tests[i / 2].name, NULL);
    g_test_add_data_func(path, GUINT_TO_POINTER(i % 2), tests[i / 2].run);
  }
  return g_test_run();
}
