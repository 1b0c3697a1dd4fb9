/* `emberline top`, against ps and pmap, and on a terminal. */
#include "tests/live/subject.h"

#include "base/units.h"
#include "cli/checks.h"
#include "support/sshd.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#define ONCE "top", "--interval=0.1", "--count=1"
#define FROM_ROWS " FROM json_each(?1, '$.rows') "

/* What a shell command prints for the subject, whose pid is $1, with "|" for each run of spaces. */
static char *ask_shell(const char *command, const Subject *subject) {
  g_autofree char *script = g_strconcat(command, " | awk -v OFS='|' '{ $1 = $1; print }'", NULL);
  g_auto(EmTestRun) run =
      em_test_spawn(NULL, (const char *const[]){"sh", "-c", script, "sh", subject->id, NULL});
  g_assert_cmpstr(run.err, ==, "");
  g_assert_cmpstr(run.out, !=, "");
  return g_steal_pointer(&run.out);
}

static void test_ps(gconstpointer is_remote) {
  g_autoptr(EmTestSshd) sshd = is_remote ? em_test_sshd_start(0) : NULL;
  g_autoptr(EmNode) node = sshd ? em_test_sshd_node(sshd, "web") : em_nodes_find(EM_LOCAL_NODE, NULL);
  g_assert_true(!sshd || em_nodes_save(node, NULL, NULL));
  g_auto(Subject) subject = subject_start("--flag=x");
  g_autofree char *threads = ask_shell(
      "ps -wwLo tid=,ppid=,user:32=,priority=,ni=,psr=,s=,wchan:64=,tty=,rss=,comm=,args= -q $1 | sort -n",
      &subject);
  assert_json("SELECT value ->> 'tid', value ->> 'ppid', value ->> 'user', value ->> 'priority', "
              "value ->> 'nice', value ->> 'cpu_id', value ->> 'state', "
              "ifnull(ltrim(value ->> 'blocked_on', '_'), '-'), ifnull(value ->> 'terminal', '?'), "
              "value ->> 'memory_kb', value ->> 'name', replace(value ->> 'command', ' ', '|')" FROM_ROWS,
              threads, ONCE, "--json", "--node", node->name, "--pid", subject.id, "--threads", "--sort=tid");

  g_autofree char *family = ask_shell("ps -o pid=,s=,nlwp=,comm= -p $1 --ppid $1 --sort=s | cut -d '<' -f 1",
                                      &subject),
                  *started = ask_shell("date +%s -d \"$(ps -o lstart= -q $1)\"", &subject);
  em_assert_contains(family, "|Z|1|departed\n");
  g_autofree char *query = g_strdup_printf(
      "SELECT value ->> 'pid', value ->> 'state', value ->> 'threads', value ->> 'name'" FROM_ROWS
      "WHERE %d IN (value ->> 'pid', value ->> 'ppid') AND ?1 ->> 'zombies' > 0 "
      "AND abs((value ->> 'started') - %s) <= 2 ORDER BY 2",
      subject.pid, started);
  assert_json(query, family, ONCE, "--json", "--node", node->name, "--tree");
}

/* The workload's own memory, and a little for the C library. */
static void test_memory(void) {
  static const struct {
    const char *kinds;
    int least, most;
  } counts[] = {{"shared", 8192, 8192},
                {"private", 16384, 17408},
                {"stack", 2048, 4608},
                {"shared,private", 24576, 25600},
                {"elf", 256, 4096}};
  g_auto(Subject) subject = subject_start(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(counts); i++) {
    g_autofree char *memory = query_json(
        "SELECT value ->> 'memory_kb'" FROM_ROWS,
        (const char *const[]){ONCE, "--json", "--pid", subject.id, "--memory", counts[i].kinds, NULL});
    g_assert_cmpint(g_ascii_strtoll(memory, NULL, 10), >=, counts[i].least);
    g_assert_cmpint(g_ascii_strtoll(memory, NULL, 10), <=, counts[i].most);
  }
  g_autofree char *map = ask_shell(
                      "pmap -qx $1 | awk '$2 ~ /^[0-9]+$/ { print $1, $2, $3, substr($5, 1, 3) }'", &subject),
                  *libraries = ask_shell("pmap -qp $1 | awk '$3 ~ /x/ && $4 ~ /^\\// { print $4 }' | sort -u",
                                         &subject);
  assert_json("SELECT value ->> 'address', value ->> 'size_kb', value ->> 'resident_kb', "
              "substr(value ->> 'permissions', 1, 3)" FROM_ROWS,
              map, ONCE, "--json", "--pid", subject.id, "--show=map");
  assert_json("SELECT value ->> 'path'" FROM_ROWS "ORDER BY 1", libraries, ONCE, "--json", "--process",
              subject.name, "--show=libraries");
}

static void test_batch(void) {
  g_auto(Subject) subject = subject_start(HOSTILE);
  g_autofree char *text =
      OUTPUT("top", "--interval=0.1", "--count=3", "--process", subject.name, "--cpu-scale=all");
  g_auto(GStrv) readings = g_strsplit(text, "CPU, All Cores", -1);
  g_assert_cmpuint(g_strv_length(readings), ==, 4);
  em_assert_contains(readings[3], HOSTILE_SHOWN);
  g_assert_null(strchr(text, '\033'));
  assert_json("SELECT group_concat(key) FROM json_each(?1, '$.rows[0]')",
              "run_ms,run_pct,interval_pct,mem_pct\n", ONCE, "--json",
              "--columns=run_ms,run_pct,interval_pct,mem_pct");
  assert_json("SELECT count(*)" FROM_ROWS, "2\n", ONCE, "--json", "--top=2");
  assert_json("SELECT count(*)" FROM_ROWS, "0\n", ONCE, "--json", "--min-cpu=0.5%", "--pid", subject.id);
}

static void test_mistakes(void) {
  assert_fails(1, "No process has the pid 4194304.", ONCE, "--pid=4194304");
  assert_fails(1, "No running process is named “nothing here”.", ONCE, "--process=nothing here");
  assert_fails(1, "elsewhere", ONCE, "--node=elsewhere");
  assert_fails(2, "The interval must be", "top", "--interval=0");
  assert_fails(2, "--count needs a whole number above 0", "top", "--count=-1");
  assert_fails(2, "--sort does not know “size”", ONCE, "--sort=size");
  assert_fails(2, "--columns does not know “”", ONCE, "--columns=pid,,name");
  assert_fails(2, "Choose at least one column", ONCE, "--columns=tid");
  assert_fails(2, "--memory does not know “heap”", ONCE, "--memory=heap");
  assert_fails(2, "--min-cpu needs a percentage", ONCE, "--min-cpu=nan");
  assert_fails(2, "--show map needs --pid or --process", ONCE, "--show=map");
}

static void await_text(int terminal, const char *text) {
  g_autoptr(GString) seen = g_string_new(NULL);
  while (!strstr(seen->str, text)) {
    char block[4096];
    if (g_poll(&(GPollFD){terminal, G_IO_IN}, 1, 60000) != 1)
      g_error("Gave up waiting for “%s” after “%s”", text, seen->str);
    const gssize size = read(terminal, block, sizeof block);
    g_assert_cmpint(size, >, 0);
    g_string_append_len(seen, block, size);
  }
}

static void press(int terminal, const char *keys, const char *answer) {
  g_assert_cmpint(write(terminal, keys, strlen(keys)), ==, strlen(keys));
  await_text(terminal, answer);
}

static void test_terminal(void) {
  g_auto(Subject) subject = subject_start(NULL);
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  g_assert_no_errno(unlockpt(terminal));
  g_assert_no_errno(ioctl(terminal, TIOCSWINSZ, &(struct winsize){30, 160}));
  const int screen = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
  g_assert_no_errno(screen);
  g_autofree char *program = em_test_build_path("emberline");
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_subprocess_launcher_setenv(launcher, "TERM", "xterm", TRUE);
  g_subprocess_launcher_take_stdin_fd(launcher, dup(screen));
  g_subprocess_launcher_take_stdout_fd(launcher, dup(screen));
  g_autoptr(GSubprocess) top = g_subprocess_launcher_spawn(launcher, NULL, program, "top", "--pid",
                                                           subject.id, "--interval=0.2", NULL);
  await_text(terminal, "CPU, 1 Core");
  press(terminal, "a", "CPU, All Cores");
  press(terminal, "t", "napper");
  press(terminal, "?", "Refresh now");
  press(terminal, "xp", "Paused");
  press(terminal, "pdsoon\n", "The interval must be");
  press(terminal, em_label("k%d\nusr2\n", subject.pid).text,
        em_label("Send SIGUSR2 to “%s” (%d)?", subject.name, subject.pid).text);
  press(terminal, "\n", "No signal was sent.");
  press(terminal, em_label("k%d\nusr1\ny\n", subject.pid).text, "Sent SIGUSR1");
  subject_expect(&subject, "USR1");
  subject_clear(&subject);
  await_text(terminal, em_label("Process %d has exited.", subject.pid).text);
  g_assert_true(g_subprocess_wait_check(top, NULL, NULL));
  struct termios left;
  g_assert_no_errno(tcgetattr(screen, &left));
  g_assert_cmpuint(left.c_lflag & (ICANON | ECHO), ==, ICANON | ECHO);
  close(screen);
  close(terminal);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_data_func("/top/ps/local", NULL, test_ps);
  g_test_add_data_func("/top/ps/ssh", "ssh", test_ps);
  g_test_add_func("/top/memory", test_memory);
  g_test_add_func("/top/batch", test_batch);
  g_test_add_func("/top/mistakes", test_mistakes);
  g_test_add_func("/top/terminal", test_terminal);
  return g_test_run();
}
