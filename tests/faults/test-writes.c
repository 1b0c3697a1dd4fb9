/* Each command that writes is killed at, or fails in, its Nth change to a file, for every N. */
#include "analysis/timeline/lanes/flags.h"
#include "base/units.h"
#include "store/database.h"
#include "store/query.h"
#include "store/writer.h"
#include "support/support.h"
#include "tasks/library.h"

#include <gio/gio.h>

/* The recordings mostly wait. */
#define SIDE_BY_SIDE 12

typedef struct Case Case;
typedef struct {
  const Case *of;
  const char *kind;
  char *folder;
  gboolean is_struck; /* N was not beyond the last change. */
  EmTestRun run;
} Trial;

struct Case {
  const char *name;
  /* Shell commands in the trial's folder, with $EMBERLINE, $SELF and $FIXTURES. */
  const char *prepare, *command;
  void (*check)(const Trial *trial);
};

static char *path_in(const Trial *trial, const char *name) {
  return g_build_filename(trial->folder, name, NULL);
}

static EmTestRun run_in(const char *folder, const char *command) {
  g_autofree char *script = g_strconcat(
      "cd \"$0\" && export XDG_DATA_HOME=\"$0/data\" XDG_CACHE_HOME=\"$0/cache\" && ", command, NULL);
  return em_test_spawn(NULL, (const char *const[]){"sh", "-c", script, folder, NULL});
}

static char *output_in(const Trial *trial, const char *command) {
  g_auto(EmTestRun) run = run_in(trial->folder, command);
  if (run.status != 0)
    g_error("In %s, after “%s”: %s", trial->folder, trial->run.err, run.err);
  return g_steal_pointer(&run.out);
}

/* The rows of all its tracks, which have to be there. */
static gint64 count_rows(EmRecording *recording) {
  gint64 rows = 0;
  for (EmTrackId id = 1; id < em_catalog_count(em_recording_catalog(recording), EM_TRACKS); id++) {
    g_auto(EmScan) scan = em_scan(recording, id, EM_ALL_TIME);
    while (em_scan_next(&scan))
      rows++;
  }
  g_assert_true(em_recording_check(recording, NULL));
  return rows;
}

static void check_task(const Trial *trial) {
  g_autofree char *tasks = output_in(trial, "$EMBERLINE task list --json"),
                  *path = path_in(trial, "data/emberline/recordings/1.emberline");
  g_assert_null(strstr(tasks, "\"running\""));
  g_assert_null(strstr(trial->run.err, "rebuilt"));
  if (trial->run.status == 0)
    em_assert_contains(tasks, "\"finished\"");
  if (trial->run.status != 0 && !g_file_test(path, G_FILE_TEST_EXISTS))
    return;
  g_autoptr(EmRecording) recording = em_test_open(path);
  const char *reason = em_catalog_get(em_recording_catalog(recording), EM_KEY_END_REASON);
  g_assert_cmpint(count_rows(recording), >=, trial->run.status == 0);
  g_assert_nonnull(reason);
  g_assert_true(
      g_strv_contains((const char *const[]){"exited", EM_END_INTERRUPTED, EM_END_UNWRITTEN, NULL}, reason));
}

#define ROWS_PER_COMMIT 1500

/* This program with --commit: says so after each commit, of which some fill a chunk. */
static int commit_rows(void) {
  g_autoptr(EmWriter) writer = em_writer_new("live.emberline", EM_WRITE_LIVE, NULL);
  const EmTrackId track = writer ? em_writer_add_track(writer, &(EmTrack){.kind = EM_TRACK_COUNTER}) : 0;
  for (gint64 ts = 1; writer && ts <= 4L * ROWS_PER_COMMIT; ts++) {
    em_writer_append(writer, track, &(EmCounterRow){ts, (double)(ts * ts % 1009)}, sizeof(EmCounterRow));
    if (ts % ROWS_PER_COMMIT == 0 && (!em_writer_commit(writer, NULL) || write(STDOUT_FILENO, ".", 1) != 1))
      return 1;
  }
  return !writer || !em_writer_finish(writer, NULL);
}

static void check_commits(const Trial *trial) {
  const gint64 promised = (gint64)strlen(trial->run.out) * ROWS_PER_COMMIT;
  if (!promised)
    return;
  g_autofree char *path = path_in(trial, "live.emberline");
  g_autoptr(EmRecording) recording = em_test_open(path);
  const gint64 rows = count_rows(recording);
  g_assert_true(rows == promised || rows == promised + ROWS_PER_COMMIT);
}

/* NULL if it is the old one, which a failure has to leave and a success has to replace. */
static char *find_new_output(const Trial *trial) {
  g_autofree char *path = path_in(trial, "out"), *content = em_test_read(path, NULL);
  const gboolean is_old = g_str_equal(content, "old\n");
  g_assert_true(trial->run.status == 0 ? !is_old : is_old || g_str_equal(trial->kind, "kill"));
  return is_old ? NULL : g_steal_pointer(&path);
}

static void check_import(const Trial *trial) {
  g_autofree char *path = find_new_output(trial);
  g_autoptr(EmRecording) recording = path ? em_test_open(path) : NULL;
  if (recording)
    em_assert_rows(recording, "SELECT count(*), sum(weight) FROM sample", "2|10\n");
}

static void check_export(const Trial *trial) {
  g_autofree char *path = find_new_output(trial);
  g_autoptr(sqlite3) db = path ? em_database_open(path, SQLITE_OPEN_READONLY, NULL) : NULL;
  gint64 weight = 0;
  g_assert_true(!path ||
                (em_database_get_int(db, "SELECT sum(weight) FROM sample", &weight, NULL) && weight == 10));
}

static void check_cache(const Trial *trial) {
  g_autofree char *stacks = output_in(trial, "$EMBERLINE export in --format folded");
  g_assert_cmpstr(stacks, ==, "a;b 7\na;c 3\n");
  if (trial->run.status == 0)
    g_assert_cmpstr(trial->run.out, ==, stacks);
}

static void check_migration(const Trial *trial) {
  static char *first;
  g_autofree char *tasks = output_in(trial, "$EMBERLINE task list 2>&1");
  first = first ? first : g_strdup(tasks);
  em_assert_contains(tasks, "finished");
  g_assert_null(strstr(tasks, "rebuilt"));
  g_assert_cmpstr(tasks, ==, first);
}

static void check_task_import(const Trial *trial) {
  g_autofree char *tasks = output_in(trial, "$EMBERLINE task list --json");
  if (trial->run.status == 0 || strstr(tasks, "\"state\""))
    g_free(output_in(trial, "$EMBERLINE report data/emberline/recordings/1.emberline"));
}

/* This program with --flag. */
static int save_flag(void) {
  g_autoptr(GArray) flags = em_flags_new();
  g_array_append_vals(flags, &(EmFlag){5, 1, g_strdup("name"), g_strdup("note")}, 1);
  return !em_flags_save(flags, "flagged.emberline", FALSE, NULL);
}

static void check_flags(const Trial *trial) {
  g_autofree char *path = path_in(trial, "flagged.emberline"),
                  *original = em_test_fixture("format-3.emberline");
  g_autoptr(EmRecording) recording = em_test_open(path), before = em_test_open(original);
  g_assert_cmpint(count_rows(recording), ==, count_rows(before));
}

#define PROFILE "printf 'a;b 7\\na;c 3\\n' >in && echo old >out"

static const Case cases[] = {
    {"/writes/commits", "true", "$SELF --commit", check_commits},
    {"/writes/task", "true", "$EMBERLINE record --interval=0.1 --collect=cpu sleep 0.15", check_task},
    {"/writes/import", PROFILE, "$EMBERLINE import in -o out", check_import},
    {"/writes/export", PROFILE " && $EMBERLINE import in -o rec",
     "$EMBERLINE export rec --format sqlite -o out", check_export},
    {"/writes/cache", PROFILE, "$EMBERLINE export in --format folded", check_cache},
    {"/writes/migration", "mkdir data && cp -r $FIXTURES/library-1 data/emberline", "$EMBERLINE task list",
     check_migration},
    {"/writes/task-import", "true",
     "$EMBERLINE task import $FIXTURES/../tasks/fixtures/archive-1.emberline-task", check_task_import},
    {"/writes/flags", "cp $FIXTURES/format-3.emberline flagged.emberline", "$SELF --flag", check_flags},
};

static gpointer run_trial(gpointer data) {
  Trial *trial = data;
  const long number = strtol(strrchr(trial->folder, ':') + 1, NULL, 10);
  g_autofree char *command = g_strdup_printf("%s && FAULT=%s:%ld LD_PRELOAD=$FAULTS exec %s",
                                             trial->of->prepare, trial->kind, number, trial->of->command);
  g_assert_no_errno(g_mkdir_with_parents(trial->folder, 0700));
  trial->run = run_in(trial->folder, command);
  const char *count = strstr(trial->run.err, "changes: ");
  trial->is_struck = !count || strtol(count + strlen("changes: "), NULL, 10) >= number;
  return NULL;
}

static void strike_everywhere(const Case *of, const char *kind) {
  guint struck = 0;
  for (guint first = 1; struck == first - 1; first += SIDE_BY_SIDE) {
    Trial trials[SIDE_BY_SIDE];
    GThread *threads[SIDE_BY_SIDE];
    for (guint i = 0; i < SIDE_BY_SIDE; i++) {
      trials[i] = (Trial){of, kind, em_test_path(em_label("%s:%u", kind, first + i).text)};
      threads[i] = g_thread_new("trial", run_trial, &trials[i]);
    }
    for (guint i = 0; i < SIDE_BY_SIDE; i++) {
      Trial *trial = &trials[i];
      g_thread_join(threads[i]);
      const int status = trial->run.status;
      if (trial->is_struck ? (g_str_equal(kind, "kill") ? status != 128 + SIGKILL : status > 1) : status != 0)
        g_error("In %s the status is %d: %s", trial->folder, status, trial->run.err);
      of->check(trial);
      struck += trial->is_struck;
      em_test_run_clear(&trial->run);
      g_free(trial->folder);
    }
  }
  g_test_message("%s: %u changes", kind, struck);
  g_assert_cmpuint(struck, >, 5);
}

static void test_case(gconstpointer of) {
  strike_everywhere(of, "kill");
  strike_everywhere(of, "fail");
  strike_everywhere(of, "full");
}

static void export_path(const char *name, char *path) {
  g_setenv(name, path, TRUE);
  g_free(path);
}

int main(int argc, char **argv) {
  if (g_strcmp0(argv[1], "--commit") == 0 || g_strcmp0(argv[1], "--flag") == 0)
    return g_str_equal(argv[1], "--commit") ? commit_rows() : save_flag();
  em_test_init(&argc, &argv);
  export_path("EMBERLINE", em_test_build_path("emberline"));
  export_path("SELF", em_test_build_path("tests/faults/test-writes"));
  export_path("FAULTS", em_test_build_path("tests/faults/libfailing-writes.so"));
  export_path("FIXTURES", em_test_fixture(""));
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
    g_test_add_data_func(cases[i].name, &cases[i], test_case);
  return g_test_run();
}
