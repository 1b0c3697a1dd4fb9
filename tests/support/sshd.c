#include "support/sshd.h"

#include "base/units.h"
#include "support/support.h"

#include <netinet/in.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SSHD "/usr/sbin/sshd"
#define ATTEMPTS 5

static char *path_of(const EmTestSshd *sshd, const char *name) {
  return g_build_filename(sshd->folder, name, NULL);
}

/* Each "~" in `text` stands for the folder. */
static void write_file(const EmTestSshd *sshd, const char *name, const char *text) {
  g_autofree char *path = path_of(sshd, name);
  g_autoptr(GString) content = g_string_new(text);
  g_string_replace(content, "~", sshd->folder, 0);
  g_assert_true(g_file_set_contents_full(path, content->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
}

/* Returns the public key. */
static char *make_key(const EmTestSshd *sshd, const char *name, const char *passphrase) {
  g_autofree char *path = path_of(sshd, name), *public_path = g_strconcat(path, ".pub", NULL);
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-C", "",
                                                "-N", passphrase, "-f", path, NULL});
  g_assert_cmpint(run.status, ==, 0);
  return em_test_read(public_path, NULL);
}

static guint16 find_free_port(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  g_assert_no_errno(bind(fd, (struct sockaddr *)&address, sizeof address));
  g_assert_no_errno(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
  close(fd);
  return ntohs(address.sin_port);
}

static void die_with_parent(gpointer unused) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* Fails if something else has taken the port meanwhile. */
static gboolean launch(EmTestSshd *sshd) {
  g_autofree char *config = path_of(sshd, "sshd_config"), *log = path_of(sshd, "log"),
                  *pid = path_of(sshd, "pid");
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  g_autoptr(GError) error = NULL;
  g_subprocess_launcher_set_child_setup(launcher, die_with_parent, NULL, NULL);
  g_subprocess_launcher_set_stderr_file_path(launcher, log);
  sshd->port = find_free_port();
  g_clear_object(&sshd->server);
  sshd->server = g_subprocess_launcher_spawn(launcher, &error, SSHD, "-D", "-e", "-f", config, "-p",
                                             em_label("%u", sshd->port).text, NULL);
  g_assert_no_error(error);
  while (!g_file_test(pid, G_FILE_TEST_EXISTS) && g_subprocess_get_identifier(sshd->server))
    g_usleep(5 * G_TIME_SPAN_MILLISECOND);
  return g_subprocess_get_identifier(sshd->server) != NULL;
}

EmTestSshd *em_test_sshd_start(EmTestSshdFlags flags) {
  static guint serial;
  EmTestSshd *sshd = g_new0(EmTestSshd, 1);
  sshd->folder = em_test_path(em_label("sshd-%u", ++serial).text);
  g_assert_no_errno(g_mkdir_with_parents(sshd->folder, 0700));
  if (getuid() == 0) /* Then sshd wants the empty folder that its service would make. */
    g_assert_no_errno(g_mkdir_with_parents("/run/sshd", 0755));
  g_autofree char *host_key = make_key(sshd, "host_key", "");
  g_autofree char *key = make_key(sshd, "id", flags & EM_TEST_SSHD_PASSPHRASE ? EM_TEST_PASSPHRASE : "");
  write_file(sshd, "authorized_keys", key);
  write_file(
      sshd, "sshd_config",
      "ListenAddress 127.0.0.1\nHostKey ~/host_key\nPidFile ~/pid\nAuthorizedKeysFile ~/authorized_keys\n"
      "StrictModes no\nUsePAM no\nPermitRootLogin yes\nPermitUserRC no\nKbdInteractiveAuthentication no\n"
      "PasswordAuthentication no\nKexAlgorithms curve25519-sha256\nSetEnv HOME=~ TMPDIR=~\n");
  write_file(sshd, "config",
             "IdentityFile ~/id\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile ~/known_hosts\n"
             "GlobalKnownHostsFile /dev/null\n");
  for (int attempt = 1; !launch(sshd); attempt++)
    if (attempt == ATTEMPTS)
      g_error("sshd does not start: %s", em_test_read(path_of(sshd, "log"), NULL));
  g_autofree char *known = g_strdup_printf("[127.0.0.1]:%u %s", sshd->port, host_key);
  write_file(sshd, "known_hosts", flags & EM_TEST_SSHD_NEW_HOST ? "" : known);
  return sshd;
}

EmNode *em_test_sshd_node(const EmTestSshd *sshd, const char *name) {
  g_autofree char *config = path_of(sshd, "config");
  return em_node_copy(&(EmNode){.name = (char *)name,
                                .kind = EM_NODE_SSH,
                                .destination = (char *)"127.0.0.1",
                                .port = sshd->port,
                                .ssh_config = config});
}

/* Empty once the process has gone. */
static char *read_stat(int pid) {
  char *stat = NULL;
  return g_file_get_contents(em_label("/proc/%d/stat", pid).text, &stat, NULL, NULL) ? stat : g_strdup("");
}

static void add_descendants(GArray *pids, int parent) {
  g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
  for (const char *name; (name = g_dir_read_name(processes));) {
    const int pid = (int)g_ascii_strtoll(name, NULL, 10);
    g_autofree char *stat = read_stat(pid);
    const char *state = strrchr(stat, ')');
    if (state && state[2] != 'Z' && g_ascii_strtoll(state + strlen(") S "), NULL, 10) == parent)
      add_descendants(g_array_append_val(pids, pid), pid);
  }
}

GArray *em_test_sshd_descendants(const EmTestSshd *sshd) {
  GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
  const char *server = g_subprocess_get_identifier(sshd->server);
  if (server)
    add_descendants(pids, (int)g_ascii_strtoll(server, NULL, 10));
  return pids;
}

/* Kills the server's own processes for the first `count` connections, and leaves what they ran. */
static guint cut_connections(const EmTestSshd *sshd, guint count) {
  g_autoptr(GArray) pids = em_test_sshd_descendants(sshd);
  guint cut = 0;
  for (guint first = 0; first < pids->len && cut < count; cut++) {
    g_autoptr(GArray) family = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(family, g_array_index(pids, int, first));
    add_descendants(family, g_array_index(pids, int, first));
    for (guint i = 0; i < family->len; i++) {
      g_autofree char *stat = read_stat(g_array_index(family, int, i));
      if (strstr(stat, " (sshd"))
        kill(g_array_index(family, int, i), SIGKILL);
    }
    first += family->len;
  }
  return cut;
}

void em_test_sshd_cut(const EmTestSshd *sshd) {
  g_assert_cmpuint(cut_connections(sshd, 1), ==, 1);
}

void em_test_sshd_stop(EmTestSshd *sshd) {
  cut_connections(sshd, G_MAXUINT);
  g_subprocess_send_signal(sshd->server, SIGTERM);
  g_subprocess_wait(sshd->server, NULL, NULL);
  g_object_unref(sshd->server);
  g_free(sshd->folder);
  g_free(sshd);
}
