/* Tasks on several nodes at once, through real servers on loopback. */
#include "nodes/helpers.h"

#include "base/units.h"

#define NODES 3
/* More than sshd lets log in at once. */
#define CROWD 24

static void add_node(const EmTestSshd *sshd, const char *name) {
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, name);
  g_assert_true(em_nodes_save(node, NULL, NULL));
}

static char *recording_of(int node) {
  return em_test_path(em_label("out/n%d.emberline", node).text);
}

static double count_readings(const char *path) {
  g_autoptr(EmRecording) recording = em_test_open(path);
  return em_test_sql_number(recording, "SELECT count(DISTINCT ts) FROM metric");
}

/* Each node runs a command that waits for a file. One is cut off before that appears. */
static void test_one_is_cut(void) {
  g_autofree char *folder = em_test_path("out"), *go = em_test_path("go");
  g_autoptr(GArray) started = g_array_new(FALSE, FALSE, sizeof(int));
  EmTestSshd *servers[NODES];
  char *paths[NODES];
  for (int i = 0; i < NODES; i++) {
    add_node(servers[i] = em_test_sshd_start(0), em_label("n%d", i).text);
    paths[i] = recording_of(i);
  }
  g_autoptr(GSubprocess) recorder =
      start("emberline", "record", "-o", folder, "--node=n0", "--node=n1", "--node=n2", "--interval=0.1",
            "--", "sh", "-c", "until [ -e \"$0\" ]; do sleep 0.2; done; exit 7", go);
  for (int i = 0; i < NODES; i++) {
    wait_for(has_rows(paths[i]));
    g_autoptr(GArray) pids = em_test_sshd_descendants(servers[i]);
    g_assert_cmpuint(pids->len, >=, 3); /* sshd, the agent and the command. */
    g_array_append_vals(started, pids->data, pids->len);
  }
  const double before = count_readings(paths[1]);
  g_autoptr(GArray) cut_off = em_test_sshd_descendants(servers[1]);
  em_test_sshd_cut(servers[1]);
  for (guint i = 0; i < cut_off->len; i++)
    wait_for(is_gone(g_array_index(cut_off, int, i)));
  g_free(em_test_write("go", "", 0));
  g_assert_true(g_subprocess_wait(recorder, NULL, NULL));
  g_assert_cmpint(g_subprocess_get_exit_status(recorder), ==, 1);

  g_assert_cmpfloat(count_readings(paths[1]), >=, before);
  for (guint i = 0; i < started->len; i++)
    wait_for(is_gone(g_array_index(started, int, i)));
  for (int i = 0; i < NODES; i++) {
    g_autoptr(EmRecording) recording = em_test_open(paths[i]);
    assert_property(recording, EM_KEY_END_REASON, i == 1 ? "lost" : "exited");
    assert_property(recording, EM_KEY_EXIT_STATUS, i == 1 ? NULL : "7");
    assert_no_copy(servers[i]->folder);
    em_test_sshd_stop(servers[i]);
    g_free(paths[i]);
  }
}

static gpointer reach(gpointer node) {
  assert_reaches(node);
  return NULL;
}

static void test_crowd(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(0);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "busy");
  GThread *threads[CROWD];
  for (int i = 0; i < CROWD; i++)
    threads[i] = g_thread_new("login", reach, node);
  for (int i = 0; i < CROWD; i++)
    g_thread_join(threads[i]);
  assert_no_copy(sshd->folder);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/together/crowd", test_crowd);
  g_test_add_func("/together/one-is-cut", test_one_is_cut);
  return g_test_run();
}
