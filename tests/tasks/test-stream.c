/* Streams made up here, for what real processes do not do on demand. A tick is 10 ms, so over one second a
 * tick of CPU time is one percent. */
#include "support/support.h"

#include "agent/protocol-metrics.h"
#include "agent/protocol-syscalls.h"
#include "base/units.h"
#include "import/agent-stream.h"

#include <unistd.h>

#define ALL_FLAGS (EM_AGENT_HAS_MEMORY | EM_AGENT_HAS_IO | EM_AGENT_HAS_WAIT | EM_AGENT_HAS_SWITCHES)
#define ROWS_OF(metric)                                                                                      \
  "SELECT ts / 1000000, p.name, CAST(round(value) AS INTEGER) FROM metric m JOIN process p USING (upid)"     \
  " WHERE utid IS NULL AND value > 0 AND m.name = '" metric "' ORDER BY 1, 2"

typedef struct {
  guint64 pid, parent, start, user, child_user, written_kb, thread_written_kb;
  gboolean is_denied;
} Task;

static void add_frame(GByteArray *stream, guint32 type, const guint64 *numbers, guint count,
                      const char *text) {
  guint8 payload[512], *end = payload;
  for (guint i = 0; i < count; i++)
    end = em_put_varint(end, numbers[i]);
  end = (guint8 *)g_stpcpy((char *)end, text) + 1;
  const guint32 header[] = {GUINT32_TO_LE(type), GUINT32_TO_LE(end - payload)};
  g_byte_array_append(g_byte_array_append(stream, (const guint8 *)header, sizeof header), payload,
                      end - payload);
}

static GByteArray *new_stream(void) {
  GByteArray *stream = g_byte_array_append(g_byte_array_new(), (const guint8 *)EM_AGENT_MAGIC "\1\0\0\0", 12);
  add_frame(stream, EM_AGENT_HELLO, (guint64[]){100, 4096, 4, 1 << 20, 1}, 5, "node");
  return stream;
}

static void begin(GByteArray *stream, guint64 milliseconds) {
  add_frame(stream, EM_AGENT_SWEEP_BEGIN,
            (guint64[]){milliseconds * EM_MILLISECOND, milliseconds * EM_MILLISECOND}, 2, "");
}

static void add_task(GByteArray *stream, const char *name, Task task) {
  guint64 numbers[1 + EM_N_FIELDS] = {EM_N_FIELDS}, *fields = numbers + 1;
  fields[EM_FIELD_ID] = task.pid;
  fields[EM_FIELD_FLAGS] = task.is_denied ? ALL_FLAGS - EM_AGENT_HAS_IO + EM_AGENT_IO_DENIED : ALL_FLAGS;
  fields[EM_FIELD_PARENT] = task.parent;
  fields[EM_FIELD_START] = task.start;
  fields[EM_FIELD_USER] = task.user;
  fields[EM_FIELD_CHILD_USER] = task.child_user;
  fields[EM_FIELD_WRITE_BYTES] = task.written_kb * 1024;
  add_frame(stream, EM_AGENT_PROCESS, numbers, G_N_ELEMENTS(numbers), name);
  fields[EM_FIELD_WRITE_BYTES] = task.thread_written_kb * 1024;
  add_frame(stream, EM_AGENT_THREAD, numbers, G_N_ELEMENTS(numbers), name);
}

/* Its start and user time are in milliseconds. */
static void add_exit(GByteArray *stream, const char *name, guint64 tid, guint64 flags, Task task) {
  guint64 numbers[2 + EM_N_FIELDS] = {task.pid, EM_N_FIELDS}, *fields = numbers + 2;
  fields[EM_FIELD_ID] = tid;
  fields[EM_FIELD_FLAGS] = ALL_FLAGS | flags;
  fields[EM_FIELD_PARENT] = task.parent;
  fields[EM_FIELD_START] = task.start * EM_MILLISECOND;
  fields[EM_FIELD_USER] = task.user * EM_MILLISECOND;
  add_frame(stream, EM_AGENT_EXITED_THREAD, numbers, G_N_ELEMENTS(numbers), name);
}

static void end(GByteArray *stream) {
  add_frame(stream, EM_AGENT_SWEEP_END, NULL, 0, "");
}

static void next(GByteArray *stream, guint64 milliseconds) {
  end(stream);
  begin(stream, milliseconds);
}

/* Feeds it in small pieces. What came before an error is kept. */
static EmRecording *decode(const guint8 *data, gsize size, gboolean sees_children, GError **error) {
  g_autofree char *path = em_test_path("out.emberline");
  unlink(path);
  g_autoptr(EmIngest) ingest = em_ingest_new(path, EM_WRITE_ONCE, NULL);
  g_autoptr(EmAgentStream) stream =
      em_agent_stream_new(ingest, &(EmAgentStreamSetup){G_MAXUINT32, sees_children});
  for (gsize at = 0; at < size && em_agent_stream_feed(stream, data + at, MIN(7, size - at), error);
       at += 7) {
  }
  g_assert_true(em_ingest_finish(ingest, NULL));
  return em_test_open(path);
}

static EmRecording *finish(GByteArray *stream, gboolean sees_children) {
  g_autoptr(GError) error = NULL;
  end(stream);
  EmRecording *recording = decode(stream->data, stream->len, sees_children, &error);
  g_assert_no_error(error);
  return recording;
}

static GByteArray *stream_with_reuse(void) {
  GByteArray *stream = new_stream();
  begin(stream, 10000);
  add_task(stream, "first", (Task){.pid = 7, .start = 5, .user = 500});
  next(stream, 11000);
  add_task(stream, "first", (Task){.pid = 7, .start = 5, .user = 540});
  add_frame(stream, 999, NULL, 0, "from a later version");
  next(stream, 12000);
  add_task(stream, "second", (Task){.pid = 7, .start = 1150, .user = 30});
  return stream;
}

static void test_pid_reuse(void) {
  g_autoptr(GByteArray) stream = stream_with_reuse();
  g_autoptr(EmRecording) recording = finish(stream, TRUE);
  em_assert_rows(recording, ROWS_OF("cpu_pct"), "11000|first|40\n12000|second|30\n");
  em_assert_rows(recording, "SELECT pid, tid, t.name FROM process JOIN thread t USING (upid) ORDER BY upid",
                 "7|7|first\n7|7|second\n");
  em_assert_rows(recording, "SELECT kind FROM warning", "");
}

static void test_old_process_joins(void) {
  g_autoptr(GByteArray) stream = new_stream();
  begin(stream, 10000);
  next(stream, 11000);
  add_task(stream, "renamed", (Task){.pid = 7, .start = 5, .user = 9000, .is_denied = TRUE});
  next(stream, 13000);
  add_task(stream, "renamed", (Task){.pid = 7, .start = 5, .user = 9050, .is_denied = TRUE});
  g_autoptr(EmRecording) recording = finish(stream, FALSE);
  em_assert_rows(recording, ROWS_OF("cpu_pct"), "13000|renamed|25\n");
  em_assert_rows(recording, "SELECT count(*) FROM metric WHERE name LIKE '%_kb_s'", "0\n");
  em_assert_rows(recording, "SELECT kind, count FROM warning", "io_denied|1\n");
}

/* A process and a thread come and go between a sweep and the report of system calls that follows it. */
static void test_calls_before_exits(void) {
  const guint64 brief = EM_SYSCALL_THREAD_IS_NEW | EM_SYSCALL_THREAD_HAS_ENDED;
  g_autoptr(GByteArray) stream = new_stream();
  begin(stream, 10000);
  add_task(stream, "parent", (Task){.pid = 7, .start = 5});
  end(stream);
  add_frame(stream, EM_AGENT_SYSCALL_REPORT, (guint64[]){10050 * EM_MILLISECOND, 0}, 2, "");
  add_frame(stream, EM_AGENT_SYSCALL_THREAD, (guint64[]){8, 8, 7, brief}, 4, "child");
  add_frame(stream, EM_AGENT_SYSCALL_THREAD, (guint64[]){9, 7, 0, brief}, 4, "worker");
  add_frame(stream, EM_AGENT_SYSCALL_THREAD, (guint64[]){10, 10, 7, brief}, 4, "unseen");
  begin(stream, 11000);
  add_exit(stream, "child", 8, EM_AGENT_IS_LAST, (Task){.pid = 8, .parent = 7, .start = 10010, .user = 20});
  add_exit(stream, "worker", 9, 0, (Task){.pid = 7, .start = 10010, .user = 20});
  add_task(stream, "parent", (Task){.pid = 7, .start = 5, .user = 2});
  end(stream);
  add_frame(stream, EM_AGENT_SYSCALL_REPORT, (guint64[]){11050 * EM_MILLISECOND, 0}, 2, "");
  begin(stream, 12000);
  add_task(stream, "parent", (Task){.pid = 7, .start = 5, .user = 2});
  add_task(stream, "later", (Task){.pid = 10, .start = 1150});
  g_autoptr(EmRecording) recording = finish(stream, TRUE);
  em_assert_rows(recording, "SELECT upid, tid, name FROM thread ORDER BY utid",
                 "1|7|parent\n2|8|child\n1|9|worker\n3|10|unseen\n4|10|later\n");
}

/* It is read just after its fork, and only its system calls tell of the exec. */
static void test_later_name_stays(void) {
  g_autoptr(GByteArray) stream = new_stream();
  begin(stream, 10000);
  add_task(stream, "sh", (Task){.pid = 7, .start = 5});
  end(stream);
  add_frame(stream, EM_AGENT_SYSCALL_REPORT, (guint64[]){10050 * EM_MILLISECOND, 0}, 2, "");
  add_frame(stream, EM_AGENT_SYSCALL_THREAD, (guint64[]){7, 7, 0, EM_SYSCALL_THREAD_IS_NEW}, 4, "cat");
  begin(stream, 11000);
  g_autoptr(EmRecording) recording = finish(stream, TRUE);
  em_assert_rows(recording, "SELECT p.name, t.name FROM process p JOIN thread t USING (upid)", "cat|cat\n");
}

static void test_short_interval(void) {
  g_autoptr(GByteArray) stream = new_stream();
  begin(stream, 10000);
  add_task(stream, "busy", (Task){.pid = 7});
  next(stream, 11000);
  add_task(stream, "busy", (Task){.pid = 7, .user = 101});
  next(stream, 11000);
  add_task(stream, "busy", (Task){.pid = 7, .user = 102});
  g_autoptr(EmRecording) recording = finish(stream, TRUE);
  em_assert_rows(recording, ROWS_OF("cpu_pct"), "11000|busy|101\n11001|busy|100\n");
}

/* The child goes just after its parent was read, so the parent's counters grow one sweep later. */
static void test_reaped_child(gconstpointer sees_children) {
  g_autoptr(GByteArray) stream = new_stream();
  begin(stream, 10000);
  add_task(stream, "parent", (Task){.pid = 7});
  add_task(stream, "child", (Task){.pid = 8, .parent = 7, .user = 100, .written_kb = 1000});
  next(stream, 11000);
  add_task(stream, "parent", (Task){.pid = 7, .written_kb = 3}); /* By a thread that has exited. */
  add_task(stream, "child", (Task){.pid = 8, .parent = 7, .user = 150, .written_kb = 1200});
  next(stream, 12000);
  add_task(stream, "parent", (Task){.pid = 7, .written_kb = 3});
  next(stream, 13000);
  add_task(stream, "parent", (Task){.pid = 7, .child_user = 170, .written_kb = 1258, .thread_written_kb = 5});
  g_autoptr(EmRecording) recording = finish(stream, sees_children != NULL);
  em_assert_rows(recording, ROWS_OF("cpu_pct"),
                 sees_children ? "11000|child|50\n13000|exited children|20\n" : "11000|child|50\n");
  em_assert_rows(recording, ROWS_OF("write_kb_s"),
                 sees_children ? "11000|child|200\n11000|parent|3\n13000|exited children|50\n13000|parent|5\n"
                               : "11000|child|200\n11000|parent|3\n13000|parent|5\n");
}

/* A process and its child go in one interval, and init, not the shell, reaps the child. */
static void test_orphan_goes_elsewhere(void) {
  g_autoptr(GByteArray) stream = new_stream();
  begin(stream, 10000);
  add_task(stream, "init", (Task){.pid = 1});
  add_task(stream, "shell", (Task){.pid = 2, .parent = 1});
  add_task(stream, "parent", (Task){.pid = 3, .parent = 2, .user = 10});
  add_task(stream, "orphan", (Task){.pid = 4, .parent = 3, .user = 5000});
  next(stream, 11000);
  add_task(stream, "init", (Task){.pid = 1, .child_user = 5007});
  add_task(stream, "shell", (Task){.pid = 2, .parent = 1, .child_user = 10});
  g_autoptr(EmRecording) recording = finish(stream, TRUE);
  em_assert_rows(recording, ROWS_OF("cpu_pct"), "11000|exited children|7\n");
}

/* Three lives of one pid meet in one sweep. */
static GByteArray *stream_with_exits(void) {
  GByteArray *stream = new_stream();
  begin(stream, 10000);
  add_task(stream, "parent", (Task){.pid = 1});
  add_task(stream, "old", (Task){.pid = 7, .parent = 1, .start = 5, .user = 500});
  next(stream, 11000);
  add_exit(stream, "old", 7, EM_AGENT_IS_LAST, (Task){.pid = 7, .parent = 1, .start = 51, .user = 5100});
  add_exit(stream, "worker", 8, 0, (Task){.pid = 7, .parent = 1, .start = 10310, .user = 50});
  add_exit(stream, "brief", 7, EM_AGENT_IS_LAST, (Task){.pid = 7, .parent = 1, .start = 10300, .user = 150});
  add_task(stream, "parent", (Task){.pid = 1, .child_user = 530});
  add_task(stream, "new", (Task){.pid = 7, .parent = 1, .start = 1060, .user = 30});
  end(stream);
  return stream;
}

static void test_exits_and_reuse(void) {
  g_autoptr(GByteArray) stream = stream_with_exits();
  g_autoptr(EmRecording) recording = decode(stream->data, stream->len, TRUE, NULL);
  em_assert_rows(recording, ROWS_OF("cpu_pct"), "11000|brief|20\n11000|new|30\n11000|old|10\n");
  em_assert_rows(
      recording,
      "SELECT p.name, t.name, parent_upid FROM process p JOIN thread t USING (upid) WHERE pid = 7 ORDER BY upid, tid",
      "old|old|1\nbrief|brief|1\nbrief|worker|1\nnew|new|1\n");
}

/* Children of which some are seen alive or as zombies, and some exits are lost: the total stays that of the
 * parent's counter. */
static void test_random_exits(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  g_autoptr(GByteArray) stream = new_stream();
  guint64 reaped = 0, pid = 1;
  Task living = {0};
  gboolean is_told = FALSE;
  for (guint64 now = 10000; now <= 200000; now += 1000) {
    begin(stream, now);
    if (living.pid) {
      living.user = living.user * 10 + (is_told ? 0 : g_rand_int_range(random, 0, 200));
      if (!is_told && g_rand_int_range(random, 0, 4))
        add_exit(stream, "seen", living.pid, EM_AGENT_IS_LAST, living);
      reaped += living.user;
    }
    for (int count = now > 10000 ? g_rand_int_range(random, 0, 6) : 0; count > 0; count--) {
      const Task brief = {++pid, 1, now - 500, g_rand_int_range(random, 0, 40)};
      if (g_rand_int_range(random, 0, 4))
        add_exit(stream, "brief", pid, EM_AGENT_IS_LAST, brief);
      reaped += brief.user;
    }
    living =
        (Task){now > 10000 && now < 199000 ? ++pid : 0, 1, now / 10 - 20, g_rand_int_range(random, 0, 20)};
    is_told = living.pid && g_rand_boolean(random);
    if (is_told)
      add_exit(stream, "seen", pid, EM_AGENT_IS_LAST, (Task){pid, 1, living.start * 10, living.user * 10});
    add_task(stream, "parent", (Task){.pid = 1, .child_user = reaped / 10});
    if (living.pid)
      add_task(stream, "seen", living);
    end(stream);
  }
  g_autoptr(EmRecording) recording = decode(stream->data, stream->len, TRUE, NULL);
  g_assert_cmpfloat_with_epsilon(
      em_test_sql_number(recording,
                         "SELECT sum(value) * 10 FROM metric WHERE name = 'cpu_pct' AND utid IS NULL"),
      reaped, 30);
  em_assert_rows(recording, "SELECT pid FROM process WHERE pid GROUP BY pid HAVING count(*) > 1", "");
}

static void test_cut_anywhere(void) {
  g_autoptr(GByteArray) stream = stream_with_reuse();
  end(stream);
  gboolean has_first = FALSE;
  for (guint size = 0; size < stream->len; size++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(EmRecording) recording = decode(stream->data, size, TRUE, &error);
    g_assert_no_error(error);
    g_autofree char *rows = em_test_sql(recording, ROWS_OF("cpu_pct"));
    has_first |= *rows != '\0';
    g_assert_cmpstr(rows, ==, has_first ? "11000|first|40\n" : "");
  }
  g_assert_true(has_first);
}

static void test_damage_anywhere(void) {
  g_autoptr(GByteArray) stream = stream_with_exits();
  for (guint at = 0; at < stream->len; at++) {
    const guint8 change = g_test_rand_int_range(1, 256);
    g_autoptr(GError) error = NULL;
    stream->data[at] ^= change;
    g_autoptr(EmRecording) recording = decode(stream->data, stream->len, TRUE, &error);
    stream->data[at] ^= change;
    if (at < EM_AGENT_MAGIC_SIZE + 4)
      em_assert_contains(error->message,
                         at < EM_AGENT_MAGIC_SIZE ? "not an Emberline stream" : "another version");
    em_assert_rows(recording, "SELECT count(*) FROM metric WHERE dur < 1000000 OR value < 0 OR value > 1e300",
                   "0\n");
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/stream/pid-reuse", test_pid_reuse);
  g_test_add_func("/stream/old-process-joins", test_old_process_joins);
  g_test_add_func("/stream/calls-before-exits", test_calls_before_exits);
  g_test_add_func("/stream/later-name-stays", test_later_name_stays);
  g_test_add_func("/stream/short-interval", test_short_interval);
  g_test_add_data_func("/stream/reaped-child", GINT_TO_POINTER(TRUE), test_reaped_child);
  g_test_add_data_func("/stream/reaped-child-of-chosen-process", NULL, test_reaped_child);
  g_test_add_func("/stream/orphan-goes-elsewhere", test_orphan_goes_elsewhere);
  g_test_add_func("/stream/exits-and-reuse", test_exits_and_reuse);
  g_test_add_func("/stream/random-exits", test_random_exits);
  g_test_add_func("/stream/cut-anywhere", test_cut_anywhere);
  g_test_add_func("/stream/damage-anywhere", test_damage_anywhere);
  return g_test_run();
}
