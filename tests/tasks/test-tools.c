/* A task's settings as commands: read back through a real shell, and run where the tool exists. */
#include "tasks.h"

#include "base/units.h"
#include "tasks/commands.h"
#include "tasks/options.h"

/* The words that a shell gives to the tool, and then what it gives it as input. */
static GStrv through_shell(const EmTaskSettings *settings, EmTool tool) {
  g_autofree char *command = em_task_command(settings, tool, NULL), *path = em_test_path("words");
  g_autofree char *script = g_strdup_printf("%s() { printf '%%s\\0' tool \"$@\" \"$(cat)\" >\"$0\"; }\n%s\n",
                                            em_tool_name(tool), command);
  must_run("sh", "-c", script, path);
  gsize size;
  g_autofree char *all = em_test_read(path, &size);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (const char *word = all; word < all + size; word += strlen(word) + 1)
    g_strv_builder_add(builder, word);
  return g_strv_builder_end(builder);
}

static char *random_word(GRand *random, gboolean is_text) {
  static const char *const pieces[] = {"'",  "\"", " ", "\n", "$(exit)", "`",   "\\", "--",
                                       "-o", "*",  "~", "#",  ";",       "名",  "=",  ":",
                                       "%s", ",",  "!", "a",  "--help",  "\xff"};
  GString *word = g_string_new(NULL);
  for (int count = g_rand_int_range(random, 1, 4); count > 0; count--)
    g_string_append(word, pieces[g_rand_int_range(random, 0, (int)G_N_ELEMENTS(pieces) - is_text)]);
  return g_string_free(word, FALSE);
}

static char *maybe_word(GRand *random) {
  return g_rand_boolean(random) ? random_word(random, FALSE) : NULL;
}

static void choose_target(GRand *random, EmTaskSettings *settings) {
  g_autofree char *first = random_word(random, FALSE), *second = random_word(random, FALSE);
  g_autofree char *variable = g_strconcat("V=", first, NULL), *node = random_word(random, TRUE);
  settings->nodes = g_rand_boolean(random) ? words(node, "other") : NULL;
  settings->target = g_rand_int_range(random, EM_TARGET_SYSTEM, EM_TARGET_COMMAND + 1);
  if (settings->target == EM_TARGET_SYSTEM) {
    settings->collect = (settings->collect & ~EM_COLLECT_SYSCALLS) | EM_COLLECT_IO;
  } else if (settings->target == EM_TARGET_PIDS) {
    g_array_append_vals(settings->pids, ((gint32[]){g_rand_int_range(random, 1, G_MAXINT32), 2, 1}), 3);
    settings->pid_nodes = settings->nodes && g_rand_boolean(random) ? words("other", node, "other") : NULL;
  } else if (settings->target == EM_TARGET_NAME) {
    settings->process_name = g_strdup(first);
  } else {
    settings->command = words(first, "", second);
    settings->folder = maybe_word(random);
    settings->environment = g_rand_boolean(random) ? words(variable, "W=") : NULL;
  }
}

static void test_emberline(void) {
  static const gint64 units[] = {0, 1, EM_MILLISECOND, EM_SECOND};
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (int i = 0; i < 200; i++) {
    g_autoptr(EmTaskSettings) settings = em_task_settings_new();
    settings->name = maybe_word(random);
    settings->event = maybe_word(random);
    settings->duration = g_rand_int_range(random, 1, 1000000) * units[i % 4];
    settings->interval += g_rand_int_range(random, 1, 1000) * units[i / 4 % 4];
    settings->max_size = i % 3 ? (gint64)g_rand_int(random) * i : 0;
    settings->buffer_size = i % 5 ? g_rand_int_range(random, EM_BUFFER_SIZE_MIN, EM_BUFFER_SIZE_MAX) : 0;
    settings->collect = g_rand_int_range(random, 1, EM_COLLECT_ALL + 1);
    settings->frequency = g_rand_int_range(random, 998, 1001);
    settings->call_graph = g_rand_boolean(random);
    settings->syscall_method = g_rand_int_range(random, 0, 3);
    choose_target(random, settings);
    g_assert_true(em_task_settings_check(settings, NULL));

    g_auto(GStrv) all = through_shell(settings, EM_TOOL_EMBERLINE);
    g_clear_pointer(&all[g_strv_length(all) - 1], g_free);
    g_auto(GStrv) argv = g_strdupv(all + 1);
    g_assert_cmpstr(argv[0], ==, "record");
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(EmTaskSettings) again = em_task_options_parse(context, &argv, &error);
    g_assert_no_error(error);
    g_autofree char *expected = em_task_settings_save(settings), *actual = em_task_settings_save(again);
    g_assert_cmpstr(actual, ==, expected);
  }
}

/* NULL, with the test skipped, where perf may not record the event. */
static EmRecording *record_with_perf(const EmTaskSettings *settings, const char *needed) {
  g_autofree char *path = em_test_path("perf.data"), *folder = g_path_get_dirname(path);
  g_auto(EmTestRun) trial =
      em_test_spawn(NULL, (const char *const[]){"sh", "-c", "cd \"$0\" && perf record -o trial $1 true",
                                                folder, needed, NULL});
  if (trial.status != 0) {
    g_test_skip("perf is missing, or lacks the privilege");
    return NULL;
  }
  g_autofree char *command = em_task_command(settings, EM_TOOL_PERF, NULL);
  g_autofree char *script = g_strconcat("cd \"$0\" && ", command, NULL);
  must_run("sh", "-c", script, folder);
  return em_test_open(path);
}

static void test_perf_command(void) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->collect = EM_COLLECT_CPU | EM_COLLECT_SAMPLES;
  settings->target = EM_TARGET_COMMAND;
  settings->command = words("sh", "-c", "printf %s \"$V\" >note; head -c 50M /dev/zero | md5sum");
  settings->environment = words("V=it's $HOME");
  settings->folder = em_test_path("a folder");
  settings->event = g_strdup("cpu-clock");
  settings->frequency = 500;
  settings->buffer_size = 256 << 10;
  settings->max_size = 1 << 30;
  g_assert_no_errno(g_mkdir_with_parents(settings->folder, 0700));
  g_autoptr(EmRecording) recording = record_with_perf(settings, "-e cpu-clock");
  if (!recording)
    return;
  em_assert_rows(
      recording,
      "SELECT DISTINCT weight FROM sample JOIN thread USING (utid) WHERE name = 'md5sum' AND stack_id",
      "2000000\n");
  g_autofree char *note = em_test_path("a folder/note"), *text = em_test_read(note, NULL);
  g_assert_cmpstr(text, ==, "it's $HOME");
}

static void test_perf_name(void) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->collect = EM_COLLECT_SAMPLES;
  settings->target = EM_TARGET_NAME;
  settings->process_name = g_strdup_printf("busy'%d", getpid());
  settings->duration = 500 * EM_MILLISECOND;
  g_autofree char *program = em_test_path(settings->process_name);
  must_run("cp", "/usr/bin/md5sum", program);
  g_autoptr(GSubprocess) first = start(program, "/dev/zero");
  g_autoptr(GSubprocess) second = start(program, "/dev/zero");
  g_autoptr(EmRecording) recording = record_with_perf(settings, "-e cpu-clock");
  end_with(first, SIGTERM);
  end_with(second, SIGTERM);
  if (recording)
    em_assert_rows(recording, "SELECT count(DISTINCT utid) FROM sample", "2\n");
}

static void test_perf_scheduling(gconstpointer event) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->event = g_strdup(event);
  settings->collect = EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU | EM_COLLECT_SCHED;
  settings->target = EM_TARGET_COMMAND;
  settings->command = words("sh", "-c", "for i in 1 2 3 4 5 6 7; do sleep 0.0123; done");
  g_autoptr(EmRecording) recording =
      record_with_perf(settings, "-a -e sched:sched_switch,power:cpu_frequency");
  if (recording)
    g_assert_cmpfloat(em_test_sql_number(recording,
                                         "SELECT count(DISTINCT utid) FROM sched JOIN thread USING (utid)"
                                         " WHERE name = 'sleep' AND end_state = 'S'"),
                      >=, 7);
}

static void assert_caveat(const EmTaskSettings *settings, EmTool tool, const char *expected) {
  g_autofree char *caveat = NULL;
  g_free(em_task_command(settings, tool, &caveat));
  g_assert_cmpstr(caveat, ==, expected);
}

static void test_hiperf(void) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  g_assert_null(em_task_command(settings, EM_TOOL_HIPERF, NULL));
  assert_caveat(settings, EM_TOOL_HIPERF,
                "hiperf does not collect: CPU, Memory, Storage IO, Context Switches."
                " For a command, collect any of: Stack Samples, Off-CPU Stacks.");
  settings->collect = EM_COLLECT_SAMPLES | EM_COLLECT_OFF_CPU;
  settings->call_graph = EM_CALL_GRAPH_DWARF;
  settings->event = g_strdup("cpu-clock");
  settings->buffer_size = 3 * (gint64)EM_MEGABYTE;
  g_auto(GStrv) all = through_shell(settings, EM_TOOL_HIPERF);
  g_autofree char *line = g_strjoinv(" ", all + 1);
  g_assert_cmpstr(
      line, ==,
      "record -o /data/local/tmp/perf.data -f 999 -e sw-cpu-clock --call-stack dwarf --cpu-limit 100"
      " --clockid monotonic --offcpu -m 512 -d 60 -a ");
  assert_caveat(settings, EM_TOOL_HIPERF, NULL);
  settings->target = EM_TARGET_COMMAND;
  settings->command = g_strsplit("ls -a", " ", -1);
  assert_caveat(settings, EM_TOOL_HIPERF,
                "It may take the command’s options for its own; put the command in a script.");
}

static void test_hiprofiler(void) {
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->collect = EM_COLLECT_ALL;
  settings->target = EM_TARGET_PIDS;
  g_array_append_vals(settings->pids, ((gint32[]){7, 8}), 2);
  settings->duration = 49500 * EM_MILLISECOND;
  settings->event = g_strdup("a:b\"\nCONFIG\n$(exit)");
  g_auto(GStrv) all = through_shell(settings, EM_TOOL_HIPROFILER);
  g_autofree char *config = g_steal_pointer(&all[g_strv_length(all) - 1]), *line = g_strjoinv(" ", all + 1);
  g_assert_cmpstr(line, ==, "-c - -o /data/local/tmp/hiprofiler_data.htrace -t 50 -s -k");
  g_assert_true(
      g_regex_match_simple("\\A(\\s*\\w+(: (\\w+|\"[^\"\\n]*\")| \\{(?1)+\\s*\\}))+\\z", config, 0, 0));
  static const char *const plugins[] = {"process", "cpu", "memory", "diskio", "ftrace", "hiperf"};
  for (guint i = 0; i < G_N_ELEMENTS(plugins); i++)
    em_assert_contains(config, em_label("plugin_name: \"%s-plugin\"", plugins[i]).text);
  em_assert_contains(
      config, "-e hw-cpu-cycles --call-stack fp --cpu-limit 100 --clockid monotonic --offcpu -p 7,8\"");
  assert_caveat(settings, EM_TOOL_HIPROFILER,
                "hiprofiler_cmd does not collect: Context Switches, GPU, System Calls. It samples CPU cycles;"
                " “hiperf list” names the device’s other events.");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/tools/emberline", test_emberline);
  g_test_add_func("/tools/perf/command", test_perf_command);
  g_test_add_func("/tools/perf/name", test_perf_name);
  g_test_add_data_func("/tools/perf/scheduling", NULL, test_perf_scheduling);
  g_test_add_data_func("/tools/perf/scheduling-with-modifier", "cpu-clock:u", test_perf_scheduling);
  g_test_add_func("/tools/hiperf", test_hiperf);
  g_test_add_func("/tools/hiprofiler", test_hiprofiler);
  return g_test_run();
}
