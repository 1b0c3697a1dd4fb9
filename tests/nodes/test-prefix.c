/* Command prefixes, and the copy of the agent on nodes of many kinds. */
#include "nodes/helpers.h"

#include "base/paths.h"
#include "base/units.h"

#include <unistd.h>

#define WORDS 40

static char *random_word(void) {
  static const char awkward[] = " \t\n'\"\\$`*;&|<>(){}!#~-=%";
  GString *word = g_string_new(NULL);
  for (int left = g_test_rand_int_range(0, 200); left > 0; left--)
    g_string_append_c(word, g_test_rand_bit() ? awkward[g_test_rand_int_range(0, sizeof awkward - 1)]
                                              : (char)g_test_rand_int_range(1, 256));
  return g_string_free(word, FALSE);
}

static void test_any_bytes_arrive(gconstpointer prefix) {
  g_free(write_mock("bin", "join", "echo Welcome; echo 'to a noisy node' >&2; exec sh -c \"$*\""));
  g_autoptr(EmNode) node = prefix_node(prefix);
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_autoptr(GString) expected = g_string_new(NULL);
  g_strv_builder_add_many(words, "printf", "<%s>", NULL);
  for (int i = 0; i < WORDS; i++) {
    g_autofree char *word = random_word();
    g_strv_builder_add(words, word);
    g_string_append_printf(expected, "<%s>", word);
  }
  settings->target = EM_TARGET_COMMAND;
  settings->command = g_strv_builder_end(words);
  g_autoptr(GString) output = run_on(node, settings);
  g_assert_cmpmem(output->str, output->len, expected->str, expected->len);
}

/* The command sees neither the copy nor the way here, and the agent's command line shows nothing of the task.
 */
static void test_leaves_no_trace(void) {
  g_autoptr(EmNode) node = prefix_node("env -C ~ TMPDIR=~");
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->target = EM_TARGET_COMMAND;
  settings->environment = g_strsplit("KEY=hush", " ", -1);
  settings->command = g_strdupv((char **)(const char *[]){
      "sh", "-c",
      "echo $KEY $SSH_ASKPASS $EMBERLINE_ASKPASS $(pwd) $(ls -d emberline*); tr '\\0' ' ' </proc/$PPID/cmdline",
      NULL});
  g_autoptr(GString) output = run_on(node, settings);
  g_autofree char *folder = em_test_path(NULL);
  g_autofree char *expected = g_strdup_printf("hush %s\n./emberline-agent ", folder);
  em_assert_contains(output->str, expected);
  g_assert_null(strstr(output->str + 1, "hush"));
}

static void test_busybox(void) {
  static const char *const tools[] = {"sh", "uname", "mkdir", "ls", "chmod", "rm", "rmdir", "head", "wc"};
  g_autofree char *busybox = g_find_program_in_path("busybox");
  if (!busybox) {
    g_test_skip("BusyBox is not installed");
    return;
  }
  for (guint i = 0; i < G_N_ELEMENTS(tools); i++) {
    g_autofree char *link = em_test_path(tools[i]);
    g_assert_no_errno(symlink(busybox, link));
  }
  g_autoptr(EmNode) node = prefix_node("env -i PATH=~ TMPDIR=/missing HOME=/missing");
  assert_reaches(node);
}

static void test_noexec_and_full(void) {
  g_autofree char *mocks = write_mock(
      "bin", "mounts",
      "cd \"${0%/*}\" && mount -t tmpfs -o \"$1\" none ../tmp && shift && TMPDIR=$PWD/../tmp exec \"$@\"");
  g_free(write_mock("tmp", "hidden", ""));
  g_auto(EmTestRun) trial = em_test_spawn(
      NULL, (const char *const[]){"unshare", "-rm", "mount", "-t", "tmpfs", "none", mocks, NULL});
  if (trial.status != 0) {
    g_test_skip("Mount namespaces are not allowed");
    return;
  }
  static const char *const options[] = {"rw", "noexec", "size=64k"};
  for (guint i = 0; i < G_N_ELEMENTS(options); i++) {
    g_autoptr(EmNode) node = prefix_node(em_label("unshare -rm ~/bin/mounts %s", options[i]).text);
    g_autofree char *place = run_script_on(node, "readlink /proc/$PPID/exe");
    g_assert_cmpint(strstr(place, "/noexec-and-full/tmp/") != NULL, ==, i == 0);
  }
}

static void test_faults(void) {
  static const struct {
    const char *mock, *body, *prefix, *message;
  } cases[] = {
      {"none", "", "no-such-prefix -i", "“no-such-prefix”, which was not found"},
      {"run", "echo 'no such container' >&2; exit 125", "~/1/run", "“no such container”"},
      {"run", "exec \"$@\" </dev/null", "~/2/run", "pass on standard input"},
      {"uname", "echo Linux riscv64", NULL, "“Linux riscv64” system"},
      {"mkdir", "exit 1", NULL, "no folder where"},
      {"head", "/usr/bin/head \"$@\" | tr a b", NULL, "did not arrive whole"},
      {"run", "echo 'Exec format error' >&2; exit 126", "env TMPDIR=~ EMBERLINE_AGENT_WRAPPER=~/6/run",
       "cannot run on"},
      {"run", "exec script -qc \"$*\" /dev/null", "~/7/run", "through a terminal"},
      {"head", "[ \"$2\" = 1 ] || kill -HUP $PPID", NULL, "was lost"},
  };
  g_autofree char *folder = em_test_path(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_free(write_mock(em_label("%u", i).text, cases[i].mock, cases[i].body));
    g_autoptr(EmNode) node =
        prefix_node(cases[i].prefix ? cases[i].prefix : em_label("env TMPDIR=~ PATH=~/%u:/usr/bin", i).text);
    assert_fails(node, cases[i].message);
    assert_no_copy(folder);
  }
}

/* The command freezes the program that passes the agent's output on. */
static void test_stall(void) {
  g_free(write_mock("bin", "relay", "\"$@\" | sh -c 'echo $$ >\"$0.pid\"; exec cat' \"$0\""));
  g_autoptr(EmNode) node = prefix_node("~/bin/relay");
  g_autofree char *path = em_test_path("run.emberline"), *relay = em_test_path("bin/relay.pid");
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  g_autoptr(GError) error = NULL;
  settings->target = EM_TARGET_COMMAND;
  settings->duration = 0;
  settings->interval = EM_SECOND / 10;
  settings->command = g_strdupv(
      (char **)(const char *[]){"sh", "-c", "sleep 1; kill -STOP $(cat \"$0\"); sleep 100", relay, NULL});
  g_setenv("EMBERLINE_CONNECT_TIMEOUT", "2", TRUE);
  g_assert_false(em_record(settings, node, path, NULL, NULL, &error));
  g_unsetenv("EMBERLINE_CONNECT_TIMEOUT");
  G_GNUC_UNUSED g_auto(EmTestRun) thawed =
      em_test_spawn(NULL, (const char *const[]){"sh", "-c", "kill -CONT $(cat \"$0\")", relay, NULL});
  em_assert_contains(error->message, "Nothing has come from “box”");
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_END_REASON, "lost");
  em_assert_rows(recording, "SELECT count(*) > 0 FROM metric", "1\n");
}

static void test_agent_not_built(void) {
  g_autofree char *mocks = write_mock("bin", "uname", "echo Linux aarch64"),
                  *built = em_test_build_path(NULL);
  g_autoptr(EmNode) node = prefix_node("env PATH=~/bin:/usr/bin");
  em_path_set_helper_folder(mocks);
  assert_fails(node, "gcc-aarch64-linux-gnu");
  em_path_set_helper_folder(g_intern_string(built));
}

/* The node claims the architecture, and runs what it is sent under the emulator. */
static void test_arm(gconstpointer data) {
  const char *const *words = data, *suffix = words[0], *machine = words[1], *emulator = words[2];
  g_autofree char *agent = em_test_build_path(em_label("emberline-agent-%s", suffix).text);
  g_autofree char *found = g_find_program_in_path(emulator), *path = em_test_path("run.emberline");
  if (!found || !g_file_test(agent, G_FILE_TEST_EXISTS)) {
    g_test_skip("The emulator or the cross compiler is missing, or this is that architecture");
    return;
  }
  g_free(write_mock("bin", "uname", em_label("echo Linux %s", machine).text));
  g_autofree char *prefix = g_strconcat("env PATH=~/bin:/usr/bin EMBERLINE_AGENT_WRAPPER=", emulator, NULL);
  g_autoptr(EmNode) node = prefix_node(prefix);
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->target = EM_TARGET_COMMAND;
  settings->interval = EM_SECOND / 10;
  /* It reports its own size and CPU time, which stay as they are while it sleeps. */
  settings->command = g_strdupv((char **)(const char *[]){
      "sh", "-c",
      "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done; sleep 0.1; read -r stat </proc/$$/stat; set -- $stat;"
      "echo $$ $((${14} + ${15})) $((${23} / 1024)); sleep 0.6",
      NULL});
  g_autoptr(GString) output = run_on(node, settings);
  g_auto(GStrv) own = g_strsplit(g_strchomp(output->str), " ", -1);
  g_autoptr(EmRecording) recording = em_test_open(path);
  g_assert_true(
      g_str_has_prefix(em_catalog_get(em_recording_catalog(recording), EM_KEY_ARCHITECTURE), words[3]));
  assert_property(recording, EM_KEY_END_REASON, "exited");
  g_autofree char *rows = g_strdup_printf(
      "FROM metric JOIN process USING (upid) WHERE pid = %s AND utid IS NULL AND metric.name = ", own[0]);
  g_autofree char *time = g_strconcat("SELECT sum(value * dur) / 1e11 ", rows, "'cpu_pct'", NULL);
  g_autofree char *size =
      g_strconcat("SELECT value ", rows, "'vsz_kb' ORDER BY ts DESC LIMIT 1 OFFSET 2", NULL);
  g_assert_cmpfloat_with_epsilon(em_test_sql_number(recording, time),
                                 g_ascii_strtod(own[1], NULL) / sysconf(_SC_CLK_TCK), 0.03);
  g_assert_cmpfloat(em_test_sql_number(recording, size), ==, g_ascii_strtod(own[2], NULL));
}

int main(int argc, char **argv) {
  static const char *const arm64[] = {"arm64", "aarch64", "qemu-aarch64", "aarch64"};
  static const char *const arm[] = {"arm", "armv7l", "qemu-arm", "armv"};
  em_test_init(&argc, &argv);
  g_test_add_data_func("/prefix/passes-words", "env 'A=b c'", test_any_bytes_arrive);
  g_test_add_data_func("/prefix/joins-words", "~/bin/join", test_any_bytes_arrive);
  g_test_add_func("/prefix/leaves-no-trace", test_leaves_no_trace);
  g_test_add_func("/prefix/busybox", test_busybox);
  g_test_add_func("/prefix/noexec-and-full", test_noexec_and_full);
  g_test_add_func("/prefix/faults", test_faults);
  g_test_add_func("/prefix/stall", test_stall);
  g_test_add_func("/prefix/agent-not-built", test_agent_not_built);
  g_test_add_data_func("/prefix/arm64", arm64, test_arm);
  g_test_add_data_func("/prefix/arm", arm, test_arm);
  return g_test_run();
}
