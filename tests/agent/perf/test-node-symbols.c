/* Symbols come from the node's own files, which the recorder may be unable to see. */
#include "agent/perf/recordings.h"

#include "agent/protocol-perf.h"

#include <sys/stat.h>

#define SAMPLES "--collect=cpu,samples", "--event=cpu-clock"
#define WORK "*main;burn;read_clock*"

static char *workload;

static gboolean needs_mounts(void) {
  if (!needs_root())
    return FALSE;
  if (succeeds(WORDS("unshare", "-m", "mount", "-t", "tmpfs", "none", "/mnt")))
    return TRUE;
  g_test_skip("needs mount namespaces");
  return FALSE;
}

/* The names in the cache of symbols, after checking that they are the owner's alone. */
static guint count_cached(void) {
  g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "emberline", "symbols", NULL);
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  guint count = 0;
  for (const char *name; listing && (name = g_dir_read_name(listing)); count++) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    g_assert_cmpint(stat(path, &status), ==, 0);
    g_assert_cmpint(status.st_mode & 077, ==, 0);
  }
  return count;
}

static void clear_cache(void) {
  g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "emberline", "symbols", NULL);
  g_assert_true(succeeds(WORDS("rm", "-rf", folder)));
}

/* The program is stripped, and both it and its debug file are on a file system that only the node has. */
static void test_other_mounts(void) {
  if (!needs_mounts())
    return;
  const char *script =
      "mount -t tmpfs none \"$1\" && cd \"$1\" && objcopy --only-keep-debug \"$0\" hidden.debug &&"
      " objcopy --strip-all \"$0\" hidden && exec ./hidden clock";
  g_autofree char *folder = em_test_path("private");
  g_assert_cmpint(mkdir(folder, 0700), ==, 0);
  g_auto(EmTestRun) added = em_test_run("node", "add", "apart", "--command", "unshare -m");
  g_assert_cmpint(added.status, ==, 0);
  clear_cache();
  g_autoptr(EmRecording) recording =
      record("--node=apart", SAMPLES, "--", "sh", "-c", script, workload, folder);
  g_assert_cmpfloat(weigh(recording, "cpu-clock", "hidden", WORK), >, 0);
  g_assert_cmpuint(count_cached(), ==, 2);

  /* Here the agent is outside, as it is for a container. */
  clear_cache();
  g_autoptr(EmRecording) contained =
      record(SAMPLES, "--", "unshare", "-m", "sh", "-c", script, workload, folder);
  g_assert_cmpfloat(weigh(contained, "cpu-clock", "hidden", WORK), >, 0);
  g_assert_cmpuint(count_cached(), ==, 2);
}

static void test_deleted_and_generated(void) {
  if (!needs_root())
    return;
  g_autofree char *copy = em_test_path("fleeting");
  g_assert_true(succeeds(WORDS("objcopy", "--remove-section=.note.gnu.build-id", workload, copy)));
  clear_cache();
  g_autoptr(EmRecording) recording = record(SAMPLES, "--", copy, "vanish", "clock", "generate");
  g_assert_false(g_file_test(copy, G_FILE_TEST_EXISTS));
  g_assert_cmpfloat(weigh(recording, "cpu-clock", "*", WORK), >, 0);
  g_assert_cmpfloat(weigh(recording, "cpu-clock", "*", "*generate;burn;generated code*"), >, 2e8);
  g_assert_cmpfloat(weigh(recording, "cpu-clock", "*", "*;do_syscall_64*"), >, 0);
  g_assert_cmpfloat(em_test_sql_number(recording, "SELECT count(symbol) FROM frame WHERE library = '[vdso]'"),
                    >, 0);
  g_assert_cmpuint(count_cached(), ==, 0);
}

static gboolean has_names(const char *path) {
  g_autoptr(EmRecording) recording = em_recording_open(path, NULL);
  return recording && weigh(recording, "cpu-clock", "*", WORK) > 0 &&
         weigh(recording, "off-cpu", "*", "*;do_nanosleep*") > 0;
}

static void test_live_and_killed(void) {
  if (!needs_root())
    return;
  g_autofree char *path = em_test_path("live.emberline");
  g_autoptr(GSubprocess) recorder =
      start("emberline", "record", "-o", path, "--collect=cpu,samples,off-cpu", "--event=cpu-clock",
            "--interval=0.1", "--", workload, "clock", "naps", "stay");
  wait_for(has_names(path));
  g_assert_cmpint(end_with(recorder, SIGKILL), ==, -1);
  g_assert_true(has_names(path));
}

static void add_request(GByteArray *requests, const char *path) {
  struct stat status;
  g_assert_cmpint(stat(path, &status), ==, 0);
  const EmPerfFileRequest request = {status.st_ino, EM_PERF_FILE_MAPPED};
  const guint32 header[] = {EM_PERF_REQUEST_FILE, sizeof request + strlen(path) + 1};
  g_byte_array_append(requests, (const guint8 *)header, sizeof header);
  g_byte_array_append(requests, (const guint8 *)&request, sizeof request);
  g_byte_array_append(requests, (const guint8 *)path, strlen(path) + 1);
}

/* Two programs differ in a mark alone. One of them runs. */
static void test_only_mapped_files(void) {
  if (!needs_root())
    return;
  const char *const names[] = {"mark-of-mapped", "mark-of-unmapped"};
  g_autoptr(GByteArray) requests = g_byte_array_new();
  for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *copy = em_test_path(i ? "unmapped" : "mapped");
    g_assert_true(
        succeeds(WORDS("sh", "-c", "objcopy -R .note.gnu.build-id \"$0\" \"$1\" && echo \"$2\" >> \"$1\"",
                       workload, copy, names[i])));
    add_request(requests, copy);
  }
  g_autofree char *mapped = em_test_path("mapped"), *agent = em_test_build_path("emberline-agent");
  g_autofree char *input = em_test_write("requests", requests->data, requests->len),
                  *output = em_test_path("stream");
  g_autoptr(GSubprocess) target = start(mapped, "stay");
  g_autofree char *script =
      g_strdup_printf("\"$0\" --parts=%d --pids=\"$1\" < \"$2\" > \"$3\"", 1 << EM_PART_SAMPLES);
  g_assert_true(
      succeeds(WORDS("sh", "-c", script, agent, g_subprocess_get_identifier(target), input, output)));
  end_with(target, SIGKILL);
  g_assert_true(succeeds(WORDS("grep", "-q", names[0], output)));
  g_assert_false(succeeds(WORDS("grep", "-q", names[1], output)));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  workload = em_test_build_path(WORKLOAD);
  g_test_add_func("/node-symbols/other-mounts", test_other_mounts);
  g_test_add_func("/node-symbols/deleted-and-generated", test_deleted_and_generated);
  g_test_add_func("/node-symbols/live-and-killed", test_live_and_killed);
  g_test_add_func("/node-symbols/only-mapped-files", test_only_mapped_files);
  return g_test_run();
}
