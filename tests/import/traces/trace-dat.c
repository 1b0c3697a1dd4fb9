/* The fixture is written by trace-cmd.dat.v6(5). trace-cmd itself turns it into version 7. */
#include "traces.h"

#define PAGE ((gsize)4096)
#define START 5000000000
#define FUNCTION 0xffff0010
#define RUNS                                                                                                 \
  "select cpu, ts - 5000000000, dur, tid, end_state from sched join thread using (utid) order by cpu, ts"
#define SLICES                                                                                               \
  "select ts - 5000000000, dur, slice.name, category, tid from slice join thread using (utid) order by ts"

#define FIELD(declaration, offset, size)                                                                     \
  "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define LAYOUT(name, id, fields, format)                                                                     \
  "name: " name "\nID: " #id "\nformat:\n" FIELD("unsigned short common_type", 0, 2)                         \
      FIELD("unsigned char common_flags", 2, 1) FIELD("unsigned char common_preempt_count", 3, 1)            \
          FIELD("int common_pid", 4, 4) "\n" fields "\nprint fmt: " format "\n"

enum { PRINT = 5, GRAPH_EXIT = 10, GRAPH_ENTRY, SWITCH = 300 };

static const char *const ftrace_layouts[] = {
    LAYOUT("print", 5, FIELD("unsigned long ip", 8, 8) FIELD("char buf[]", 16, 0),
           "\"%ps: %s\", (void *)REC->ip, REC->buf"),
    LAYOUT("funcgraph_exit", 10,
           FIELD("unsigned long func", 8, 8) FIELD("unsigned long long calltime", 16, 8)
               FIELD("unsigned long long rettime", 24, 8) FIELD("int depth", 32, 4),
           "\"<-- %ps\", (void *)REC->func"),
    LAYOUT("funcgraph_entry", 11, FIELD("unsigned long func", 8, 8) FIELD("int depth", 16, 4),
           "\"--> %ps\", (void *)REC->func")};
static const char switch_layout[] = LAYOUT(
    "sched_switch", 300,
    FIELD("char prev_comm[16]", 8, 16) FIELD("pid_t prev_pid", 24, 4) FIELD("int prev_prio", 28, 4)
        FIELD("long prev_state", 32, 8) FIELD("char next_comm[16]", 40, 16) FIELD("pid_t next_pid", 56, 4)
            FIELD("int next_prio", 60, 4),
    "\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d next_prio=%d\", "
    "REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state ? \"S\" : \"R\", REC->next_comm, "
    "REC->next_pid, REC->next_prio");

static void set(GString *out, gsize offset, guint64 value, gsize size) {
  value = GUINT64_TO_LE(value);
  g_string_overwrite_len(out, offset, (const char *)&value, (gssize)size);
}

static void put(GString *out, guint64 value, gsize size) {
  set(out, out->len, value, size);
}

static void put_string(GString *out, const char *text) {
  g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

static void put_sized(GString *out, const char *text, gsize size) {
  put(out, strlen(text), size);
  g_string_append(out, text);
}

static void pad(GString *out, gsize unit) {
  while (out->len % unit)
    put(out, 0, 1);
}

static void begin_page(GString *out, guint64 time) {
  pad(out, PAGE);
  put(out, START + time, 8);
  put(out, 0, 8);
}

/* The number of events that were lost before the page stands behind its data. */
static void end_page(GString *out, guint64 lost) {
  set(out, out->len / PAGE * PAGE + 8, (out->len % PAGE - 16) | (lost ? 3U << 30 : 0), 8);
  put(out, lost, 8);
  pad(out, PAGE);
}

static void begin_event(GString *out, guint delay, guint id, guint tid, guint size) {
  put(out, delay << 5 | size / 4, 4);
  put(out, id, 4);
  put(out, tid, 4);
}

static void put_task(GString *out, guint tid) {
  g_string_append_len(out, (char[16]){'t', (char)('0' + tid)}, 16);
  put(out, tid, 4);
  put(out, 120, 4);
}

static void put_switch(GString *out, guint delay, guint previous, guint next) {
  begin_event(out, delay, SWITCH, previous, 64);
  put_task(out, previous);
  put(out, previous != 0, 8);
  put_task(out, next);
}

static void put_marker(GString *out, guint delay, const char *text) {
  begin_event(out, delay, PRINT, 1, 16 + (strlen(text) + 4) / 4 * 4);
  put(out, 0xffff0000, 8);
  put_string(out, text);
  pad(out, 4);
}

static void put_call(GString *out, guint delay, guint dur) {
  begin_event(out, delay, GRAPH_ENTRY, 2, 20);
  put(out, FUNCTION, 8);
  put(out, 0, 4);
  begin_event(out, dur, GRAPH_EXIT, 2, 36);
  put(out, FUNCTION, 8);
  put(out, 1000, 8);
  put(out, 1000 + dur, 8);
  put(out, 0, 4);
}

/* Of two CPUs, whose pages follow. */
static void put_places(GString *out, gsize first_pages, gsize second_pages) {
  const gsize first = (out->len + 42) / PAGE * PAGE + PAGE;
  put_string(out, "flyrecord");
  put(out, first, 8);
  put(out, first_pages * PAGE, 8);
  put(out, first + first_pages * PAGE, 8);
  put(out, second_pages * PAGE, 8);
}

static GString *new_header(void) {
  GString *out = g_string_new("\027\010\104tracing");
  put_string(out, "6");
  put(out, 8 << 8, 2); /* Little-endian, and the size of a long. */
  put(out, PAGE, 4);
  put_string(out, "header_page");
  put_sized(out,
            FIELD("u64 timestamp", 0, 8) FIELD("local_t commit", 8, 8) FIELD("int overwrite", 8, 1)
                FIELD("char data", 16, 4080),
            8);
  put_string(out, "header_event");
  put_sized(out, "# compressed entry header\n", 8);
  put(out, G_N_ELEMENTS(ftrace_layouts), 4);
  for (guint i = 0; i < G_N_ELEMENTS(ftrace_layouts); i++)
    put_sized(out, ftrace_layouts[i], 8);
  put(out, 1, 4);
  put_string(out, "sched");
  put(out, 1, 4);
  put_sized(out, switch_layout, 8);
  put_sized(out, "ffff0000 t tracing_mark_write\nffff0010 T vfs_read\nffff0020 T end\n", 4);
  put_sized(out, "", 4);
  put_sized(out, "1 t1\n2 t2\n", 8);
  put(out, 2, 4);
  return out;
}

/* The instance has the markers, and one of the switches again. */
static GString *new_fixture(void) {
  GString *out = new_header();
  put_string(out, "options  ");
  put(out, 3, 2);
  put(out, 8 + sizeof "app", 4);
  put(out, 4 * PAGE, 8);
  put_string(out, "app");
  put(out, 0, 2);
  put_places(out, 2, 1);
  begin_page(out, 0);
  put_switch(out, 0, 0, 1);
  put_switch(out, 100, 1, 0);
  end_page(out, 0);
  begin_page(out, 500);
  put_switch(out, 0, 0, 1);
  end_page(out, 7);
  begin_page(out, 10);
  put_switch(out, 0, 0, 2);
  put_call(out, 5, 30);
  end_page(out, 0);
  put_places(out, 1, 0);
  begin_page(out, 20);
  put_marker(out, 0, "B|1|two\nlines\n");
  put_marker(out, 40, "E|1\n");
  put_switch(out, 41, 1, 0);
  end_page(out, 0);
  return out;
}

static void assert_fixture(const char *path) {
  g_autoptr(EmRecording) recording = em_test_open(path);
  em_assert_rows(recording, RUNS, "0|0|100|1|S\n0|100|-1|0|NULL\n0|500|-1|1|NULL\n1|10|-1|2|NULL\n");
  em_assert_rows(recording, SLICES, "15|30|vfs_read|function|2\n20|40|two lines|marker|1\n");
  em_assert_rows(recording, "select cpu, ts - 5000000000, dur, lost from gap", "0|100|400|7\n");
  em_assert_rows(recording, "select kind, count from warning", "lost_events|7\n");
}

static char *write_fixture(void) {
  g_autoptr(GString) fixture = new_fixture();
  return em_test_write("6.dat", fixture->str, (gssize)fixture->len);
}

static void test_version_6(void) {
  g_autofree char *path = write_fixture(), *program = em_test_build_path("emberline");
  assert_fixture(path);
  g_auto(EmTestRun) run = em_test_spawn(
      path,
      (const char *const[]){"sh", "-c", "gzip | \"$0\" sql - 'select count(*) n from sched'", program, NULL});
  g_assert_cmpstr(run.out, ==, "n\n4\n");
}

static void test_version_7(void) {
  static const char *const compressions[] = {"none", "zstd"};
  g_autofree char *old = write_fixture();
  for (guint i = 0; i < G_N_ELEMENTS(compressions); i++) {
    g_autofree char *path = em_test_path(compressions[i]);
    g_auto(EmTestRun) run = em_test_spawn(
        NULL, (const char *const[]){"trace-cmd", "convert", "-i", old, "-o", path, "--file-version", "7",
                                    "--compression", compressions[i], NULL});
    g_assert_cmpint(run.status, ==, 0);
    assert_fixture(path);
  }
}

static void test_damage(void) {
  g_autoptr(GString) fixture = new_fixture();
  g_autofree char *path = em_test_write("cut.dat", fixture->str, 2 * PAGE);
  g_auto(EmTestRun) run = em_test_run("info", path);
  g_assert_cmpint(run.status, ==, 1);
  g_assert_cmpstr(run.out, ==, "");
  em_assert_contains(run.err, "it is a trace.dat that is cut off");
  em_test_damage(fixture->str, fixture->len, g_test_quick() ? 20 : 3000);
}

void em_test_add_trace_dat(void) {
  g_test_add_func("/trace-dat/version-6", test_version_6);
  g_test_add_func("/trace-dat/version-7", test_version_7);
  g_test_add_func("/trace-dat/damage", test_damage);
}
