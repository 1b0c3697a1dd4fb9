/* Logging in to a real sshd on loopback: its questions, and the ways in which it fails. */
#include "nodes/helpers.h"

#include "base/units.h"
#include "tasks/nodes/probe.h"
#include "tasks/nodes/processes.h"

#include <netinet/in.h>
#include <pty.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *read_from(const EmTestSshd *sshd, const char *name) {
  g_autofree char *path = g_build_filename(sshd->folder, name, NULL);
  return em_test_read(path, NULL);
}

static void write_to(const EmTestSshd *sshd, const char *name, const char *mode, const char *text) {
  g_autofree char *path = g_build_filename(sshd->folder, name, NULL);
  FILE *file = fopen(path, mode);
  g_assert_nonnull(file);
  fputs(text, file);
  fclose(file);
}

static void test_new_host_key(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(EM_TEST_SSHD_NEW_HOST);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  const GString *questions = will_answer(NULL);
  assert_fails(node, "was not accepted");
  g_autofree char *before = read_from(sshd, "known_hosts"), *key = read_from(sshd, "host_key.pub");
  g_assert_cmpstr(before, ==, "");
  em_assert_contains(questions->str, "<web confirm>");
  em_assert_contains(questions->str, "fingerprint is SHA256:");

  will_answer("yes", NULL);
  assert_reaches(node);
  g_autofree char *after = read_from(sshd, "known_hosts");
  em_assert_contains(after, g_strchomp(key));
  questions = will_answer(NULL);
  assert_reaches(node);
  g_assert_cmpstr(questions->str, ==, "");
}

static void test_lax_configuration(void) {
  static const char *const values[] = {"no", "accept-new", "yes"};
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(EM_TEST_SSHD_NEW_HOST);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  g_autofree char *plain = read_from(sshd, "config");
  for (guint i = 0; i < G_N_ELEMENTS(values); i++) {
    g_autofree char *config = g_strdup_printf("StrictHostKeyChecking %s\n%s", values[i], plain);
    write_to(sshd, "config", "w", config);
    const GString *questions = will_answer(NULL);
    g_assert_null(em_probe_node(node, NULL, NULL));
    g_autofree char *known = read_from(sshd, "known_hosts");
    g_assert_cmpstr(known, ==, "");
    g_assert_cmpint(questions->len == 0, ==, g_str_equal(values[i], "yes"));
  }
}

static void test_changed_host_key(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(0);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  g_autofree char *other_key = read_from(sshd, "id.pub");
  g_autofree char *known = g_strdup_printf("[127.0.0.1]:%u %s", sshd->port, other_key);
  write_to(sshd, "known_hosts", "w", known);
  const GString *questions = will_answer("yes", NULL);
  assert_fails(node, "has changed");
  g_assert_cmpstr(questions->str, ==, "");
}

static void test_passphrase(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(EM_TEST_SSHD_PASSPHRASE);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  will_answer(NULL);
  assert_fails(node, "none was given");
  const GString *questions = will_answer("wrong", EM_TEST_PASSPHRASE, NULL);
  assert_reaches(node);
  g_auto(GStrv) asked = g_strsplit(questions->str, "Enter passphrase", -1);
  g_assert_cmpuint(g_strv_length(asked), ==, 3);
  g_assert_cmpstr(asked[0], ==, "<web secret>");
  em_assert_contains(asked[1], "<web secret>That was not accepted.");
}

static char *cancel(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress) {
  em_progress_cancel((EmProgress *)progress);
  return NULL;
}

static void test_cancel(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(EM_TEST_SSHD_PASSPHRASE);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  g_autoptr(GError) error = NULL;
  em_asking_set_handler(cancel);
  g_assert_null(em_list_running_processes(node, &(EmProgress){0}, &error));
  g_assert_error(error, EM_ERROR, EM_ERROR_CANCELLED);
}

static void test_refused_login(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(0);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  write_to(sshd, "authorized_keys", "w", "");
  g_autofree char *message = explain_failure(node, "refused the login");
  em_assert_contains(message, "Permission denied (publickey");
}

/* A port of our own that refuses connections and then, once it listens, takes them and stays silent. */
static void test_no_server(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  g_assert_no_errno(bind(fd, (struct sockaddr *)&address, sizeof address));
  g_assert_no_errno(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
  const EmNode node = {(char *)"web", EM_NODE_SSH, (char *)"127.0.0.1", .ssh_config = (char *)"/dev/null",
                       .port = ntohs(address.sin_port)};
  assert_fails(&node, "refused the connection");
  g_assert_no_errno(listen(fd, 1));
  g_setenv("EMBERLINE_CONNECT_TIMEOUT", "1", TRUE);
  assert_fails(&node, "did not answer within 1 s");
  g_unsetenv("EMBERLINE_CONNECT_TIMEOUT");
  close(fd);
}

/* What loopback cannot show comes from a stand-in for ssh. */
static void test_no_host(void) {
  static const char *const cases[][2] = {
      {"echo 'ssh: Could not resolve hostname h: Name or service not known' >&2", "is unknown"},
      {"echo 'ssh: connect to host h port 22: No route to host' >&2", "cannot be reached"},
      {"printf 'something \\033[2Jnew' >&2", "“something ␛[2Jnew”"}};
  const EmNode node = {(char *)"web", EM_NODE_SSH, (char *)"127.0.0.1"};
  g_autofree char *path = g_strdup(g_getenv("PATH")), *mocks = em_test_path("bin");
  g_setenv("PATH", mocks, TRUE);
  assert_fails(&node, "Install the OpenSSH client");
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_free(write_mock("bin", "ssh", cases[i][0]));
    assert_fails(&node, cases[i][1]);
  }
  g_setenv("PATH", path, TRUE);
}

static void test_awkward_configuration(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(0);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  write_to(
      sshd, "config", "a",
      "RequestTTY force\nRemoteCommand false\nSessionType none\nStdinNull yes\nForkAfterAuthentication yes\n"
      "PermitLocalCommand yes\nLocalCommand cat\n");
  write_to(sshd, ".bashrc", "w", "printf 'Welcome\\0 with no line feed'\n");
  assert_reaches(node);
}

static void test_no_agent_forwarding(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(0);
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  g_autofree char *socket = g_build_filename(sshd->folder, "keys", NULL), *config = read_from(sshd, "config"),
                  *forwarding = g_strdup_printf("IdentityAgent %s\nForwardAgent yes\n%s", socket, config);
  g_autoptr(GSubprocess) keys =
      g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE, NULL, "ssh-agent", "-D", "-a", socket, NULL);
  while (!g_file_test(socket, G_FILE_TEST_EXISTS))
    g_usleep(10000);
  write_to(sshd, "config", "w", forwarding);
  g_autofree char *seen = run_script_on(node, "printf %s \"${SSH_AUTH_SOCK:-none}\"");
  g_subprocess_force_exit(keys);
  g_assert_cmpstr(seen, ==, "none");
}

static void test_jump_host(void) {
  g_autoptr(EmTestSshd) gate = em_test_sshd_start(EM_TEST_SSHD_PASSPHRASE);
  g_autoptr(EmTestSshd) inner = em_test_sshd_start(0);
  g_autoptr(EmNode) node = em_test_sshd_node(inner, "inner");
  g_autofree char *gate_config = read_from(gate, "config"), *inner_config = read_from(inner, "config");
  g_autofree char *config =
      g_strdup_printf("Host gate\nHostName 127.0.0.1\nPort %u\n%sHost 127.0.0.1\nProxyJump gate\n%s",
                      gate->port, gate_config, inner_config);
  write_to(inner, "config", "w", config);
  const GString *questions = will_answer(EM_TEST_PASSPHRASE, NULL);
  g_autofree char *home = run_script_on(node, "printf %s \"$HOME\"");
  g_assert_cmpstr(home, ==, inner->folder);
  em_assert_contains(questions->str, "<inner secret>");
  g_autofree char *log = read_from(gate, "log");
  em_assert_contains(log, "Accepted publickey");
}

static void save_node(const EmTestSshd *sshd) {
  g_autoptr(EmNode) node = em_test_sshd_node(sshd, "web");
  em_nodes_remove("web", NULL);
  g_assert_true(em_nodes_save(node, NULL, NULL));
}

static void test_no_terminal(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(EM_TEST_SSHD_NEW_HOST);
  g_autofree char *program = em_test_build_path("emberline");
  save_node(sshd);
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"setsid", "-w", program, "node", "test", "web", NULL});
  g_assert_cmpint(run.status, ==, 1);
  em_assert_contains(run.err, "no terminal to ask on");
}

static void type_after(int terminal, GString *screen, const char *cue, const char *keys) {
  for (char block[256]; !strstr(screen->str, cue);) {
    const gssize size = read(terminal, block, sizeof block);
    if (size <= 0)
      g_error("“%s” is not in “%s”", cue, screen->str);
    g_string_append_len(screen, block, size);
  }
  g_assert_cmpint(write(terminal, keys, strlen(keys)), ==, strlen(keys));
}

/* Both questions, and then Ctrl+C, which must reach the recorder and not ssh. */
static void test_terminal(void) {
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(EM_TEST_SSHD_NEW_HOST | EM_TEST_SSHD_PASSPHRASE);
  g_autofree char *program = em_test_build_path("emberline"), *path = em_test_path("out.emberline");
  g_autoptr(GString) screen = g_string_new(NULL);
  save_node(sshd);
  int terminal, status;
  const pid_t pid = forkpty(&terminal, NULL, NULL, NULL);
  if (pid == 0) {
    signal(SIGINT, SIG_DFL);
    execl(program, program, "record", "--node=web", "--interval=0.1", "-o", path, "--", "sleep", "100", NULL);
    _exit(1);
  }
  type_after(terminal, screen, "(yes/no", "yes\n");
  type_after(terminal, screen, "[web] Enter passphrase", EM_TEST_PASSPHRASE "\n");
  wait_for(has_rows(path));
  type_after(terminal, screen, "", "\003");
  type_after(terminal, screen, "%CPU", "");
  for (char rest[256]; read(terminal, rest, sizeof rest) > 0;) {
  }
  g_assert_no_errno(waitpid(pid, &status, 0));
  g_assert_cmpint(status, ==, 0);
  g_assert_null(strstr(screen->str, EM_TEST_PASSPHRASE));
  g_autoptr(EmRecording) recording = em_test_open(path);
  assert_property(recording, EM_KEY_END_REASON, "stopped");
  close(terminal);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/login/no-server", test_no_server);
  g_test_add_func("/login/no-host", test_no_host);
  g_test_add_func("/login/new-host-key", test_new_host_key);
  g_test_add_func("/login/lax-configuration", test_lax_configuration);
  g_test_add_func("/login/changed-host-key", test_changed_host_key);
  g_test_add_func("/login/passphrase", test_passphrase);
  g_test_add_func("/login/cancel", test_cancel);
  g_test_add_func("/login/refused", test_refused_login);
  g_test_add_func("/login/awkward-configuration", test_awkward_configuration);
  g_test_add_func("/login/no-agent-forwarding", test_no_agent_forwarding);
  g_test_add_func("/login/jump-host", test_jump_host);
  g_test_add_func("/login/no-terminal", test_no_terminal);
  g_test_add_func("/login/terminal", test_terminal);
  return g_test_run();
}
