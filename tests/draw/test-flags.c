/* Where flags are kept. */
#include "analysis/timeline/lanes/flags.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>

#define NOTE "'); DROP TABLE chunk; -- 卡顿"

static void save(const char *path, gboolean is_growing, const char *name) {
  g_autoptr(GArray) flags =
      g_array_append_vals(em_flags_new(), &(EmFlag){1234, 3, g_strdup(name), g_strdup(NOTE)}, 1);
  g_assert_true(em_flags_save(flags, path, is_growing, NULL));
}

/* NULL for no flag. */
static void assert_flag(const char *path, gboolean is_growing, const char *name) {
  g_autoptr(GArray) flags = em_flags_load(path, is_growing, NULL);
  g_assert_cmpuint(flags->len, ==, name != NULL);
  if (!name)
    return;
  const EmFlag *flag = &g_array_index(flags, EmFlag, 0);
  g_assert_cmpstr(flag->name, ==, name);
  g_assert_cmpstr(flag->note, ==, NOTE);
  g_assert_true(flag->ts == 1234 && flag->color == 3);
}

static GBytes *read_bytes(const char *path) {
  gsize size = 0;
  char *data = em_test_read(path, &size);
  return g_bytes_new_take(data, size);
}

static char *copy_file(const char *path, const char *name) {
  g_autoptr(GBytes) bytes = read_bytes(path);
  return em_test_write(name, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

static char *copy_recording(const char *name) {
  g_autofree char *fixture = em_test_fixture("format-1.emberline");
  return copy_file(fixture, name);
}

static void test_recording_carries_them(void) {
  g_autofree char *path = copy_recording("own.emberline"),
                  *exported = em_test_write("exported.emberline", "", 0);
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_flag(path, FALSE, NULL);
  save(path, FALSE, "first");
  save(path, FALSE, "second");
  g_autofree char *copy = copy_file(path, "copy.emberline");
  assert_flag(copy, FALSE, "second");
  g_assert_true(em_recording_copy(recording, exported, NULL));
  assert_flag(exported, FALSE, "second");
  g_autoptr(EmRecording) again = em_test_open(copy);
  em_assert_rows(again, "SELECT count(*) FROM sched", "10000\n");
}

static void test_other_files_stay_as_they_are(void) {
  g_autofree char *foreign = em_test_write("trace.txt", "a;b 1\n", -1),
                  *locked = copy_recording("locked.emberline"),
                  *growing = copy_recording("growing.emberline");
  const char *const paths[] = {foreign, locked, growing};
  g_chmod(locked, 0444);
  for (guint i = 0; i < G_N_ELEMENTS(paths); i++) {
    g_autoptr(GBytes) before = read_bytes(paths[i]);
    save(paths[i], paths[i] == growing, paths[i]);
    assert_flag(paths[i], paths[i] == growing, paths[i]);
    g_autoptr(GBytes) after = read_bytes(paths[i]);
    g_assert_true(g_bytes_equal(before, after));
  }
  assert_flag(growing, FALSE, growing);
  g_autofree char *finished = copy_file(growing, "finished.emberline");
  assert_flag(finished, FALSE, growing);
}

static void test_failures_are_told(void) {
  g_autofree char *path = em_test_write("trace.txt", "a;b 1\n", -1),
                  *folder = g_build_filename(g_get_user_data_dir(), "emberline", "flags", NULL);
  save(path, FALSE, "soon damaged");
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name; (name = g_dir_read_name(listing));) {
    g_autofree char *file = g_build_filename(folder, name, NULL);
    g_assert_true(g_file_set_contents(file, "not a database", -1, NULL));
  }
  g_autoptr(GError) unread = NULL, unsaved = NULL;
  g_assert_null(em_flags_load(path, FALSE, &unread));
  em_assert_contains(unread->message, folder);
  g_autoptr(GArray) flags = em_flags_new();
  g_assert_false(em_flags_save(flags, "-", FALSE, &unsaved));
  em_assert_contains(unsaved->message, "only for a file");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/flags/recording-carries-them", test_recording_carries_them);
  g_test_add_func("/flags/other-files-stay-as-they-are", test_other_files_stay_as_they_are);
  g_test_add_func("/flags/failures-are-told", test_failures_are_told);
  return g_test_run();
}
