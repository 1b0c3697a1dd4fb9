/* The stored nodes, and `emberline node`. */
#include "nodes/helpers.h"

#include "base/paths.h"
#include "base/units.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define WRITERS 8

/* Starts from a file with that content, or from none. Returns its path. */
static char *set_file(const char *content) {
  g_autofree char *folder = em_path_of_folder(g_get_user_data_dir(), NULL);
  char *path = g_build_filename(folder, "nodes.ini", NULL);
  unlink(path);
  g_assert_true(!content || g_file_set_contents(path, content, -1, NULL));
  return path;
}

static void assert_nodes(const char *expected) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) nodes = em_nodes_list(&error);
  g_assert_no_error(error);
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < nodes->len; i++) {
    g_autofree char *route = em_node_route(nodes->pdata[i]);
    g_string_append_printf(text, "%s: %s\n", ((EmNode *)nodes->pdata[i])->name, route);
  }
  g_assert_cmpstr(text->str, ==, expected);
}

#define assert_runs(...)                                                                                     \
  G_STMT_START {                                                                                             \
    g_auto(EmTestRun) done = em_test_run("node", __VA_ARGS__);                                               \
    g_assert_cmpstr(done.err, ==, "");                                                                       \
    g_assert_cmpint(done.status, ==, 0);                                                                     \
  }                                                                                                          \
  G_STMT_END

static void test_version_1(void) {
  g_autofree char *fixture = em_test_fixture("nodes-1.ini"), *content = em_test_read(fixture, NULL);
  g_free(set_file(content));
  assert_nodes("local: pkexec\ndb [2]: podman exec -i 'my db'\n"
               "web-2: ssh -F /etc/fleet/config -i '/keys/web key' -p 2222 root@web-2.example sudo\n"
               "web-10: ssh web-10.example\n");
}

/* Only a list with a device has the version that older programs refuse. */
static void test_version_2(void) {
  g_autofree char *fixture = em_test_fixture("nodes-2.ini"), *content = em_test_read(fixture, NULL),
                  *path = set_file(content);
  assert_nodes("local: \nboard: hdc\necu: ssh -p 2222 root@ecu.example (QNX)\nphone: hdc -t 7001005458\n");
  assert_runs("edit", "phone", "--target=");
  assert_runs("edit", "board", "--qnx=root@board.example");
  assert_runs("edit", "ecu", "--ssh=me@ecu.example");
  assert_runs("add", "watch", "--hdc", "--target=watch.example:5555");
  assert_nodes("local: \nboard: ssh root@board.example (QNX)\necu: ssh -p 2222 me@ecu.example\nphone: hdc\n"
               "watch: hdc -t watch.example:5555\n");
  g_autofree char *with_devices = em_test_read(path, NULL);
  em_assert_contains(with_devices, "version=2\n");
  assert_runs("remove", "board");
  assert_runs("remove", "phone");
  assert_runs("edit", "watch", "--command=env");
  g_autofree char *without = em_test_read(path, NULL);
  em_assert_contains(without, "version=1\n");
}

static void test_commands(void) {
  g_autofree char *path = set_file(NULL);
  assert_nodes("local: \n");
  assert_runs("add", "web", "--ssh", "me@web.example", "--port=2222", "--identity", "/dev/null");
  assert_runs("add", "db", "--command", "podman exec -i db", "--elevate=sudo");
  assert_nodes("local: \ndb: podman exec -i db sudo\nweb: ssh -i /dev/null -p 2222 me@web.example\n");
  assert_runs("edit", "web", "--name=www", "--identity=");
  assert_runs("edit", "db", "--ssh=db.example");
  assert_runs("edit", "local", "--elevate=pkexec");
  assert_nodes("local: pkexec\ndb: ssh db.example sudo\nwww: ssh -p 2222 me@web.example\n");
  assert_runs("remove", "db");
  g_auto(EmTestRun) text = em_test_run("node", "list"), json = em_test_run("node", "list", "--json");
  g_assert_cmpstr(text.out, ==, "Name   Reached by\nlocal  pkexec\nwww    ssh -p 2222 me@web.example\n");
  em_assert_contains(json.out, "{\"name\": \"www\", \"kind\": \"ssh\", \"destination\": \"me@web.example\", "
                               "\"port\": 2222, \"identity\": null,");
  struct stat status;
  g_assert_no_errno(stat(path, &status));
  g_assert_cmpint(status.st_mode & 0777, ==, 0600);
}

static void test_refusals(void) {
  static const struct {
    const char *arguments[4], *message;
    int status;
  } cases[] = {
      {{"add", "a"}, "--ssh or --command", 2},
      {{"add", "a", "--ssh=-v"}, "not a destination", 2},
      {{"add", "a", "--ssh=h -p 1"}, "not a destination", 2},
      {{"add", "a", "--ssh=h", "--port=65536"}, "not a port", 2},
      {{"add", "a", "--ssh=h", "--command=env"}, "not both", 2},
      {{"add", "a", "--ssh=h", "--identity=/no/key"}, "no file “/no/key”", 2},
      {{"add", "a", "--command=env", "--port=1"}, "Only a node reached through SSH", 2},
      {{"add", "a", "--command=env 'x"}, "quotes closed", 2},
      {{"add", "a", "--ssh=h", "--elevate=su"}, "not one of none", 2},
      {{"add", "a", "--hdc", "--qnx=h"}, "only one of", 2},
      {{"add", "a", "--ssh=h", "--target=k"}, "Only an OpenHarmony device", 2},
      {{"add", "a", "--target=k -s h"}, "not a target key", 2},
      {{"add", "a", "--qnx=-v"}, "not a destination", 2},
      {{"add", "a", "--qnx=h", "--elevate=sudo"}, "no elevation", 2},
      {{"add", "../a", "--ssh=h"}, "no “/”", 2},
      {{"add", "a\nb", "--ssh=h"}, "one line", 2},
      {{"add", "local", "--ssh=h"}, "is this machine", 2},
      {{"add", "web", "--ssh=h"}, "already a node", 1},
      {{"edit", "local", "--name=a", "--ssh=h"}, "is this machine", 2},
      {{"remove", "local"}, "is this machine", 2},
      {{"remove", "a"}, "no node “a”", 1},
      {{"test", "local", "--elevate=sudo"}, "node edit", 2},
      {{"test"}, "node’s name", 2},
      {{"mend"}, "not one of add", 2},
  };
  g_free(set_file(NULL));
  assert_runs("add", "web", "--ssh=web.example");
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    const char *const *words = cases[i].arguments;
    g_auto(EmTestRun) run = em_test_run("node", words[0], words[1], words[2], words[3]);
    em_assert_contains(run.err, cases[i].message);
    g_assert_cmpint(run.status, ==, cases[i].status);
  }
  assert_nodes("local: \nweb: ssh web.example\n");
}

static void test_unreadable_file_is_kept(void) {
  static const char *const cases[][2] = {{"[Emberline nodes]\nversion=3\n", "newer version"},
                                         {"[Emberline nodes]\nversion=1\n[Node 1]\nname=a\n", "damaged"},
                                         {"rubbish", "nodes.ini"}};
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = set_file(cases[i][0]);
    g_auto(EmTestRun) run = em_test_run("node", "add", "b", "--ssh=b.example");
    g_autofree char *content = em_test_read(path, NULL);
    em_assert_contains(run.err, cases[i][1]);
    g_assert_cmpstr(content, ==, cases[i][0]);
  }
}

static void test_writers_at_once(void) {
  g_free(set_file(NULL));
  g_autoptr(GPtrArray) writers = g_ptr_array_new_with_free_func(g_object_unref);
  for (int i = 0; i < WRITERS; i++)
    g_ptr_array_add(writers, start("emberline", "node", "add", em_label("n%d", i).text, "--command=env"));
  for (int i = 0; i < WRITERS; i++)
    g_assert_true(g_subprocess_wait_check(writers->pdata[i], NULL, NULL));
  g_autoptr(GPtrArray) nodes = em_nodes_list(NULL);
  g_assert_cmpuint(nodes->len, ==, WRITERS + 1);
}

static void test_probe(void) {
  struct utsname names;
  g_assert_no_errno(uname(&names));
  g_free(set_file(NULL));
  g_auto(EmTestRun) text = em_test_run("node", "test", "local"),
                    json = em_test_run("node", "test", "local", "--json");
  g_autofree char *facts =
      g_strdup_printf("\"architecture\": \"%s\", \"kernel\": \"%s\"", names.machine, names.release);
  em_assert_contains(json.out, facts);
  em_assert_contains(json.out, "{\"part\": \"memory\", \"verdict\": \"available\"");
  g_assert_null(strstr(json.out, "unavailable\", \"obstacle\": null"));
  em_assert_contains(text.out, names.release);
  for (int part = 0; part < EM_N_PARTS; part++)
    em_assert_contains(text.out, em_part_title(part));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/list/version-1", test_version_1);
  g_test_add_func("/list/version-2", test_version_2);
  g_test_add_func("/list/commands", test_commands);
  g_test_add_func("/list/refusals", test_refusals);
  g_test_add_func("/list/unreadable-file-is-kept", test_unreadable_file_is_kept);
  g_test_add_func("/list/writers-at-once", test_writers_at_once);
  g_test_add_func("/list/probe", test_probe);
  return g_test_run();
}
