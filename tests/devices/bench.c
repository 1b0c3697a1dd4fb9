#include "devices/bench.h"

#include "base/units.h"
#include "tasks/background.h"

#include <linux/perf_event.h>
#include <unistd.h>

#define PID 24590
#define TASK ((guint64)PID << 32 | PID)
/* The device has slept for 50 s since it was booted. */
#define MONOTONIC (100 * EM_SECOND)
#define BOOTTIME (150 * EM_SECOND)
#define REALTIME (1700000000 * EM_SECOND)
#define HTRACE_HEADER 1024

#define WORDS(...) (const char *)(const guint64[]){__VA_ARGS__}, sizeof((const guint64[]){__VA_ARGS__})
#define SLOT(...) (const char *)(const guint32[]){__VA_ARGS__}, 4 * sizeof(guint32)

static char *path_of(const Bench *bench, const char *name) {
  return g_build_filename(bench->folder, name, NULL);
}

static void write_bytes(const Bench *bench, const char *name, const char *data, gsize size) {
  g_autofree char *path = path_of(bench, name), *folder = g_path_get_dirname(path);
  g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
  g_assert_true(g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

void bench_write(const Bench *bench, const char *name, const char *text) {
  write_bytes(bench, name, text, strlen(text));
}

void bench_remove(const Bench *bench, const char *name) {
  g_autofree char *path = path_of(bench, name);
  g_assert_no_errno(unlink(path));
}

char *bench_read(const Bench *bench, const char *name) {
  g_autofree char *path = path_of(bench, name);
  return em_test_read(path, NULL);
}

guint bench_count_calls(const Bench *bench) {
  g_autofree char *calls = bench_read(bench, "calls");
  guint count = 0;
  for (const char *end = calls; (end = strchr(end, '\n')); end++)
    count++;
  return count;
}

void bench_set_fault(const Bench *bench, const char *fault) {
  bench_write(bench, "fault", em_label("%s\n", fault).text);
  bench_write(bench, "calls", "");
}

static void add(GString *out, const char *data, gsize size) {
  g_string_append_len(out, data, (gssize)size);
}

static void add_record(GString *out, guint32 type, const char *body, gsize size) {
  const struct perf_event_header header = {type, PERF_RECORD_MISC_USER, sizeof header + size};
  add(out, (const char *)&header, sizeof header);
  add(out, body, size);
}

/* Three samples, a tenth of a second apart. */
static void write_perf_data(const Bench *bench) {
  const struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                        .size = sizeof event,
                                        .sample_period = 1000000,
                                        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                        .use_clockid = 1,
                                        .clockid = CLOCK_MONOTONIC};
  g_autoptr(GString) records = g_string_new(NULL), out = g_string_new("PERFILE2");
  const guint64 header = 13 * sizeof(guint64), entry = sizeof event + 2 * sizeof(guint64);
  for (int i = 1; i <= 3; i++)
    add_record(records, PERF_RECORD_SAMPLE, WORDS(0x4000, TASK, MONOTONIC + i * EM_SECOND / 10));
  add(out, WORDS(header, entry, header, entry, header + entry, records->len, 0, 0, 0, 0, 0, 0));
  add(out, (const char *)&event, sizeof event);
  add(out, WORDS(0, 0));
  add(out, records->str, records->len);
  write_bytes(bench, "perf.data", out->str, out->len);
}

static GString *varint(GString *out, guint64 value) {
  for (; value >= 0x80; value >>= 7)
    g_string_append_c(out, (char)(value | 0x80));
  return g_string_append_c(out, (char)value);
}

/* These two start a message where `out` is NULL. */
static GString *number(GString *out, guint field, guint64 value) {
  return varint(varint(out ? out : g_string_new(NULL), field << 3), value);
}

/* Takes `inner`. */
static GString *message(GString *out, guint field, GString *inner) {
  out = varint(varint(out ? out : g_string_new(NULL), field << 3 | 2), inner->len);
  add(out, inner->str, inner->len);
  g_string_free(inner, TRUE);
  return out;
}

static GString *add_switch(GString *cpu, gint64 ts, guint from, guint to) {
  GString *change =
      message(number(number(NULL, 2, from), 4, 1), 5, g_string_new(to ? "navigation_serv" : "swapper"));
  return message(cpu, 2, message(number(number(NULL, 1, ts), 2, from), 2417, number(change, 6, to)));
}

/* The process runs for half a second. */
static void write_htrace(const Bench *bench) {
  g_autoptr(GString) out = g_string_new("OHOSPROF");
  GString *cpu = add_switch(add_switch(NULL, BOOTTIME, 0, PID), BOOTTIME + EM_SECOND / 2, PID, 0);
  g_autoptr(GString) plugin =
      message(message(NULL, 1, g_string_new("ftrace-plugin")), 3, message(NULL, 2, cpu));
  const guint32 size = plugin->len;
  add(out, WORDS(HTRACE_HEADER));
  while (out->len < HTRACE_HEADER)
    g_string_append_c(out, '\0');
  add(out, (const char *)&size, sizeof size);
  add(out, plugin->str, size);
  write_bytes(bench, "unfinished.htrace", out->str, out->len);
  g_string_overwrite_len(out, 8, WORDS(out->len));
  g_string_overwrite_len(out, 60, WORDS(BOOTTIME, REALTIME, REALTIME, MONOTONIC, MONOTONIC, MONOTONIC));
  write_bytes(bench, "trace.htrace", out->str, out->len);
}

/* The process runs for a quarter of a second, in which it replies for a millisecond, and then waits for a
 * message. */
static void write_kev(const Bench *bench) {
  enum {
    TIME = 1 << 10 | 1,
    RUNNING = 4 << 10 | 1,
    RECEIVE = 4 << 10 | 5,
    CALL = 2 << 10 | 15,
    EXIT = CALL | 128
  };
  g_autoptr(GString) out =
      g_string_new("TRACE_HEADER_BEGIN::TRACE_LITTLE_ENDIAN::TRUETRACE_CYCLES_PER_SEC::1000000"
                   "TRACE_CPU_NUM::1TRACE_SYSPAGE_LEN::0TRACE_HEADER_END::");
  add(out, SLOT(TIME, 90000000, 0, 90000000));
  add(out, SLOT(RUNNING, 90000000, PID, 1));
  add(out, SLOT(CALL, 90100000, 0, 0));
  add(out, SLOT(EXIT, 90101000, 0, 0));
  add(out, SLOT(RECEIVE, 90250000, PID, 1));
  add(out, SLOT(RUNNING, 90250000, 1, 1));
  write_bytes(bench, "trace.kev", out->str, out->len);
}

static void link_program(const Bench *bench, const char *name, const char *target) {
  g_autofree char *path = path_of(bench, name), *folder = g_path_get_dirname(path),
                  *program = g_find_program_in_path(target);
  g_assert_nonnull(program);
  g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
  g_assert_no_errno(symlink(program, path));
}

static Bench *furnish(const char *const *tools) {
  Bench *bench = g_new0(Bench, 1);
  g_autofree char *mock = em_test_source_path("tests/devices/mocks/tool");
  bench->folder = em_test_path(tools[0]);
  link_program(bench, "bin/sh", "mksh");
  link_program(bench, "bin/cat", "cat");
  link_program(bench, "bin/rm", "rm");
  for (; *tools; tools++)
    link_program(bench, em_label("bin/%s", *tools).text, mock);
  bench_write(bench, "tmp/someone-elses", "");
  bench_set_fault(bench, "none");
  return bench;
}

static void save(const EmNode *node) {
  em_nodes_remove(node->name, NULL);
  g_assert_true(em_nodes_save(node, NULL, NULL));
}

Bench *bench_new_openharmony(void) {
  Bench *bench =
      furnish((const char *const[]){"hiperf", "hiprofiler_cmd", "ps", "id", "uname", "sleep", NULL});
  g_autofree char *hdc = em_test_source_path("tests/devices/mocks/hdc"),
                  *path = g_strconcat(bench->folder, "/host:/usr/bin:/bin", NULL);
  link_program(bench, "host/hdc", hdc);
  g_setenv("PATH", path, TRUE);
  bench_write(bench, "proc/meminfo", "MemTotal:        2000000 kB\nMemFree:          500000 kB\n");
  bench_write(bench, "proc/cpuinfo", "processor\t: 0\nBogoMIPS\t: 48.00\n\nprocessor\t: 1\n");
  bench_write(bench, "proc/" BENCH_PID "/stat", "");
  bench_write(bench, "processes",
              "    1 /bin/init --second-stage  \n    2 [kworker/0:1]\n" BENCH_PID
              " /system/bin/" BENCH_PROCESS " -v\n");
  write_perf_data(bench);
  write_htrace(bench);
  save(&(EmNode){.name = (char *)"phone", .kind = EM_NODE_OPENHARMONY});
  return bench;
}

Bench *bench_new_qnx(EmTestSshdFlags flags) {
  Bench *bench = furnish((const char *const[]){"hogs", "pidin", "tracelogger", "id", "sleep", NULL});
  bench->sshd = em_test_sshd_start(flags);
  g_autofree char *keys = g_build_filename(bench->sshd->folder, "authorized_keys", NULL),
                  *key = em_test_read(keys, NULL);
  g_autofree char *forced =
      g_strdup_printf("command=\"PATH=%s/bin; TMPDIR=%s/tmp; exec $SSH_ORIGINAL_COMMAND\" %s", bench->folder,
                      bench->folder, key);
  g_assert_true(g_file_set_contents(keys, forced, -1, NULL));
  bench_write(bench, "info",
              "CPU:AARCH64 Release:7.1.0  FreeMem:640MB/2048MB BootTime:Jan 01 00:00:00 GMT 1970\n"
              "Processes: 2, Threads: 9\nProcessor1: 1091555459 Cortex-A72 1500MHz FPU\n");
  bench_write(bench, "processes",
              "       1 procnto-smp-instr -v\n   " BENCH_PID " /usr/bin/" BENCH_PROCESS " -v\n");
  write_kev(bench);
  g_autoptr(EmNode) node = em_test_sshd_node(bench->sshd, "ecu");
  node->kind = EM_NODE_QNX;
  save(node);
  return bench;
}

static guint count_files(const Bench *bench) {
  g_autofree char *path = path_of(bench, "tmp");
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  guint count = 0;
  while (g_dir_read_name(folder))
    count++;
  return count;
}

void bench_free(Bench *bench) {
  wait_for(count_files(bench) == 1);
  bench_remove(bench, "tmp/someone-elses");
  g_clear_pointer(&bench->sshd, em_test_sshd_stop);
  g_free(bench->folder);
  g_free(bench);
}
