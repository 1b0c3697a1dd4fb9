/* Input at and beyond the limits of docs/reliability.md, under caps on memory and CPU time. */
#include "agent/protocol-start.h"
#include "base/units.h"
#include "tasks/nodes/processes.h"
#include "tests/cli/checks.h"
#include "tests/tasks/tasks.h"

#include <stdio.h>
#include <sys/resource.h>

/* A sanitizer reserves terabytes, and is several times slower. */
#ifdef __SANITIZE_ADDRESS__
#define CAPS "ulimit -t 200; "
#else
#define CAPS "ulimit -t 40; ulimit -d 1500000; "
#endif

typedef struct {
  const char *name;
  const char *make;    /* A shell command that writes the file "in". */
  const char *command; /* With $0 for the program. */
  int status;
  const char *says;
} Case;

#define AWK(program) "awk 'BEGIN { " program " }' >in"
#define SWITCH                                                                                               \
  "a-1 [%d] 1.%06d: sched_switch: prev_comm=a prev_pid=1 prev_prio=1 prev_state=S ==> next_comm=b next_pid=2 next_prio=1\\n"
#define ALL_OUTPUTS                                                                                          \
  "$0 flame in -o out.svg && $0 export in --format html -o out && $0 export in --format pprof -o out && "

static const Case cases[] = {
    {"/limits/line",
     "(echo 'a;b 1'; echo 'a;c 1'; head -c 200000 /dev/zero | tr '\\0' '\\n'; head -c 200M /dev/zero | tr '\\0' x) | zstd -1q >in",
     "$0 info in", 1, "line or record of more than 64 MB"},
    {"/limits/name",
     "(echo 'a;b 1'; head -c 200000 /dev/zero | tr '\\0' '\\n'; head -c 8M /dev/zero | tr '\\0' x; echo ' 1') >in",
     ALL_OUTPUTS
     "$0 report in | wc -c | awk '$1 < 100000 { print \"cut\" }' && $0 sql in 'select max(length(symbol)) from frame'",
     0, "8388608"},
    {"/limits/stack",
     AWK("print \"a;b 1\"; for (i = 0; i < 100000; i++) printf \"f%d;\", i % 5000; print \"leaf 1\""),
     ALL_OUTPUTS
     "$0 report in >out && $0 tree in --invert >out && $0 diff in in >out && $0 sql in 'select count(*) from stack'",
     0, "100003"},
    {"/limits/calls",
     AWK("printf \"[\"; for (i = 0; i < 100000; i++) printf \"{\\\"ph\\\":\\\"B\\\",\\\"name\\\":\\\"f\\\",\\\"pid\\\":1,\\\"tid\\\":1,\\\"ts\\\":%d},\", i; print \"]\""),
     "$0 report in >out && $0 chart in --view timeline -o out.svg; $0 sql in 'select max(depth) from slice'",
     0, "99999"},
    {"/limits/json",
     "(printf '{\"traceEvents\":[{\"ph\":\"i\",\"name\":\"n\",\"ts\":1,\"pid\":1,\"args\":{\"a\":'; head -c 5M /dev/zero | tr '\\0' '['; head -c 5M /dev/zero | tr '\\0' ']'; echo '}}]}') >in",
     "$0 sql in 'select name from slice'", 0, "n\n"},
    {"/limits/packing", "echo 'a;b 1' >in; for i in 1 2 3 4 5 6 7 8 9 10; do gzip in; mv in.gz in; done",
     "$0 info in", 1, "packed more than 8 levels deep"},
    {"/limits/ratio",
     "yes \"a;$(head -c 5000 /dev/zero | tr '\\0' b) 1\" | head -c 64M | zstd -1q >part; for i in $(seq 2000); do cat part; done | zstd -1q >in",
     "$0 info in", 1, "unpacks to more than 5000 times its size"},
    {"/limits/cpus", AWK("for (i = 0; i < 8200; i++) printf \"" SWITCH "\", i, i"),
     "$0 sql in 'select max(cpu) from sched' && $0 info in", 0, "CPUs beyond number 8191"},
    {"/limits/threads",
     AWK("for (i = 1; i < 1100000; i++) printf \"t %d/%d 1.%06d: 1 cycles: 1 f (m)\\n\", 1, i, i % 1000000"),
     "$0 info in", 1, "more than 1000000 threads"},
    {"/limits/memory", AWK("for (i = 0; i < 600000; i++) printf \"main;%0200d 1\\n\", i"),
     "ulimit -m 50000; $0 info in", 1, "needs more than 48.8 MB of memory"},
    {"/limits/pipe-as-module",
     "mkfifo pipe; printf 'a 1 1.0: 1 cycles:\\n\\t1 [unknown] (%s/pipe)\\n\\t2 [unknown] (/dev/zero)\\n\\n' \"$PWD\" >in",
     "timeout 20 $0 report in --symbols . --table libraries", 0, "pipe"},
    {"/limits/no-network", "printf 'a 1 1.0: 1 cycles:\\n\\t1 [unknown] (/absent.so)\\n\\n' >in",
     "ASAN_OPTIONS=detect_leaks=0 strace -f -e trace=socket -o calls sh -c '$0 record --collect=cpu,samples -o rec sleep 0.2 &&"
     " $0 report in && $0 export rec --format html -o out' $0 >log && test -s calls && echo sockets: $(grep -c AF_INET calls)",
     0, "sockets: 0"},
    {"/limits/paths-in-archive",
     "mkdir -p a/b; echo 'a;b 1' >escaped; tar -P -C a/b -cf in ../../escaped; rm escaped",
     "cd a/b; $0 export ../../in --format folded; test ! -e ../../escaped", 0, "a;b 1"},
};

static EmTestRun run_script(const char *script) {
  g_autofree char *folder = em_test_path(""), *program = em_test_build_path("emberline"),
                  *whole = g_strconcat("exec 2>&1; cd \"$1\"; ", script, NULL);
  return em_test_spawn(NULL, (const char *const[]){"bash", "-c", whole, program, folder, NULL});
}

static void test_case(gconstpointer data) {
  const Case *limit = data;
  g_autofree char *capped = g_strconcat(CAPS, limit->command, NULL);
  g_auto(EmTestRun) made = run_script(limit->make), run = run_script(capped),
                    removed = run_script("rm -r ./*");
  g_assert_cmpint(made.status, ==, 0);
  em_assert_contains(run.out, limit->says);
  g_assert_cmpint(run.status, ==, limit->status);
  g_assert_cmpint(removed.status, ==, 0);
}

static void put_frame(guint32 type, const char *payload, gsize size) {
  const guint32 header[] = {GUINT32_TO_LE(type), GUINT32_TO_LE(size)};
  fwrite(header, sizeof header, 1, stdout);
  fwrite(payload, size, 1, stdout);
}

/* This program with --flood: an agent that lists processes without end. */
static int flood(const char *token) {
  char payload[60000];
  memset(payload, 'x', sizeof payload);
  memcpy(payload, "\1n", 3);
  payload[sizeof payload - 1] = '\0';
  printf("\n%s " EM_AGENT_READY "\n" EM_AGENT_MAGIC, token);
  fwrite(&(guint32){GUINT32_TO_LE(EM_AGENT_VERSION)}, sizeof(guint32), 1, stdout);
  for (int i = 0; i < 20000 && !ferror(stdout); i++)
    put_frame(EM_AGENT_LISTED, payload, sizeof payload);
  return 0;
}

static void test_flooding_node(void) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL),
                  *wrapper = g_strdup_printf("env 'EMBERLINE_AGENT_WRAPPER=%s --flood'", self);
  add_node("flood", wrapper);
  struct rlimit before;
  getrlimit(RLIMIT_RSS, &before);
  setrlimit(RLIMIT_RSS, &(struct rlimit){50 << 20, before.rlim_max});
  g_autoptr(GError) error = NULL;
  g_autoptr(EmNode) node = em_nodes_find("flood", NULL);
  g_assert_null(em_list_running_processes(node, NULL, &error));
  setrlimit(RLIMIT_RSS, &before);
  em_assert_contains(error->message, "“flood” sends too much: it needs more than 50");
}

int main(int argc, char **argv) {
  enum { FLOOD = 1, AGENT, MODE, TOKEN };
  if (g_strcmp0(argv[FLOOD], "--flood") == 0)
    return argc > TOKEN ? flood(argv[TOKEN]) : 0;
  em_test_init(&argc, &argv);
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
    g_test_add_data_func(cases[i].name, &cases[i], test_case);
  g_test_add_func("/limits/flooding-node", test_flooding_node);
  return g_test_run();
}
