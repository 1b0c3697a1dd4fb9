/* How a command is launched and ended, and what is said of targets that cannot be had. */
#include "scene.h"

#define STUBBORN "sh -c 'trap \"\" TERM; sleep 100 & echo $! >pid; wait'"
#define AWAIT_END "has_gone() { ! grep -qs ') [^Z]' /proc/$(cat pid)/stat; }; await has_gone"

static void test_folder_and_environment(void) {
  g_auto(Scene) scene = {0};
  scene_play(
      &scene, "",
      "mkdir -p 'a b/bin'; printf '#!/bin/sh\\necho \"${PWD##*/}|$A|$KEPT\"' >'a b/bin/only-here'\n"
      "chmod +x 'a b/bin/only-here'\n"
      "A=old KEPT=kept ./record --folder='a b' --env='A=$x=\"1\"' --env=\"PATH=$PWD/a b/bin\" only-here");
  g_assert_no_error(scene.error);
  g_assert_cmpstr(scene.out, ==, "a b|$x=\"1\"|kept\n");
}

static void test_failures(void) {
  static const char *const cases[][2] = {
      {"--folder=nowhere true", "folder “nowhere”: No such file or directory. Choose a folder"},
      {"--env=PATH=/nowhere true", "“true”: No such file or directory. Check that it is installed"},
      {"./stream", "“./stream”: Permission denied. Check that it is a program"},
      {"--pids=4194303,2000000000", "the pid 4194303,2000000000. It may have exited"},
      {"--name=no-such-name", "“no-such-name”. Start it first"},
  };
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_auto(Scene) scene = {0};
    g_autofree char *script = g_strconcat("! ./record ", cases[i][0], NULL);
    scene_play(&scene, "", script);
    g_assert_nonnull(scene.error);
    em_assert_contains(scene.error->message, cases[i][1]);
  }
}

static void test_some_pids_gone(void) {
  g_auto(Scene) scene = {0};
  scene_play(&scene, "", "./record --duration=100000000 --pids=2000000000,$$,2000000001");
  g_assert_no_error(scene.error);
  em_assert_rows(scene.recording, "SELECT DISTINCT p.name FROM metric JOIN process p USING (upid)", "sh\n");
  em_assert_rows(
      scene.recording,
      "SELECT count, message LIKE '%(2000000000, 2000000001)' FROM warning WHERE kind = 'missing_pid'",
      "2|1\n");
}

/* The accounts are files of the test's own, mounted where only it sees them. */
static void test_elevated(gconstpointer variable) {
  g_auto(Scene) scene = {0};
  g_autofree char *script = g_strconcat(
      "echo 'ann:x:4100:4200::/home/ann:/bin/sh' >passwd; printf 'a:x:4301:bo,ann\\nb:x:4302:anna\\n' >group\n"
      "mount --bind passwd /etc/passwd; mount --bind group /etc/group\n",
      variable,
      "=4100 ./record sh -c 'echo $(id -ru) $(id -u) $(id -G) $HOME $USER $(grep CapPrm /proc/self/status) >/dev/stdout'",
      NULL);
  if (scene_is_root() && scene_play(&scene, "unshare -m", script))
    g_assert_cmpstr(scene.out, ==, "4100 4100 4200 4301 /home/ann ann CapPrm: 0000000000000000\n");
}

/* It must not run as root instead. */
static void test_unknown_user(void) {
  g_auto(Scene) scene = {0};
  if (!scene_is_root())
    return;
  scene_play(&scene, "", "unset SUDO_GID; ! PKEXEC_UID=4100123 ./record echo ran");
  em_assert_contains(scene.error->message, "as the user who elevated");
  g_assert_cmpstr(scene.out, ==, "");
}

static void test_agent_killed(void) {
  g_auto(Scene) scene = {0};
  scene_play(&scene, "", "./record " STUBBORN " & await test -s pid; sweeps; kill -9 $!\n" AWAIT_END);
  em_assert_rows(scene.recording, "SELECT name FROM process WHERE pid ORDER BY 1", "sh\nsleep\n");
}

static void test_input_closes(void) {
  g_auto(Scene) scene = {0};
  scene_play(&scene, "", "await test -s pid | ./agent " STUBBORN " >stream\n" AWAIT_END);
  g_assert_cmpstr(em_catalog_get(em_recording_catalog(scene.recording), EM_KEY_EXIT_SIGNAL), ==, "9");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/launch/folder-and-environment", test_folder_and_environment);
  g_test_add_func("/launch/failures", test_failures);
  g_test_add_func("/launch/some-pids-gone", test_some_pids_gone);
  g_test_add_data_func("/launch/sudo", "SUDO_UID", test_elevated);
  g_test_add_data_func("/launch/pkexec", "PKEXEC_UID", test_elevated);
  g_test_add_func("/launch/unknown-user", test_unknown_user);
  g_test_add_func("/launch/agent-killed", test_agent_killed);
  g_test_add_func("/launch/input-closes", test_input_closes);
  return g_test_run();
}
