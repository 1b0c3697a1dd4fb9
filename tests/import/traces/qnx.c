/* Each trace is written twice, as a .kev file by the layout of <sys/trace.h> and as traceprinter's text. */
#include "traces.h"

#define RUNS                                                                                                 \
  "select cpu, ts, dur, pid, tid, end_state, priority from sched join thread using (utid) "                  \
  "join process using (upid) order by cpu, ts"
#define STAYS                                                                                                \
  "select pid, tid, ts, dur, state from thread_state join thread using (utid) "                              \
  "join process using (upid) order by pid, utid, ts, dur"
#define WARNINGS "select kind, count from warning order by kind"

enum { CONTROL = 1, CALL, INTERRUPT, THREAD, SYSTEM, USER, COMM };
enum { DEAD, RUNNING, READY, RECEIVE = 5, REPLY, NANOSLEEP = 12, CONDVAR = 14, CREATE = 24, DESTROY };
enum { SERVER = 4100, CLIENT = 8200, EXIT = 128, WIDE_CALL = 512 };

typedef struct {
  GString *binary, *text;
  gboolean is_big_endian;
  guint64 now;
  guint cpu;
} Trace;

static void trace_clear(Trace *trace) {
  g_string_free(trace->binary, TRUE);
  g_string_free(trace->text, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, trace_clear)

static Trace trace_new(const char *release, const char *frequency, gboolean is_big_endian) {
  const char *const header[][2] = {{is_big_endian ? "BIG_ENDIAN" : "LITTLE_ENDIAN", "TRUE"},
                                   {"CYCLES_PER_SEC", frequency},
                                   {"CPU_NUM", "2"},
                                   {"SYS_RELEASE", release},
                                   {"SYSPAGE_LEN", "5"}};
  Trace trace = {g_string_new("TRACE_HEADER_BEGIN::"),
                 g_string_new("TRACEPRINTER version 1.02\n -- HEADER FILE INFORMATION -- \n"), is_big_endian};
  for (guint i = 0; i < G_N_ELEMENTS(header); i++) {
    g_string_append_printf(trace.binary, "TRACE_%s::%s", header[i][0], header[i][1]);
    g_string_append_printf(trace.text, "  TRACE_%s:: %s\n", header[i][0], header[i][1]);
  }
  g_string_append_len(trace.binary, "TRACE_HEADER_END::\0\1\2\3\4", 23);
  g_string_append(trace.text, " -- KERNEL EVENTS -- \n");
  return trace;
}

static Trace *at(Trace *trace, guint64 now, guint cpu) {
  trace->now = now;
  trace->cpu = cpu;
  return trace;
}

static void slot(Trace *trace, guint part, guint class, guint code, guint32 first, guint32 second) {
  const guint32 words[] = {part << 30 | trace->cpu << 24 | class << 10 | code, trace->now, first, second};
  for (guint i = 0; i < G_N_ELEMENTS(words); i++) {
    const guint32 word = trace->is_big_endian ? GUINT32_TO_BE(words[i]) : GUINT32_TO_LE(words[i]);
    g_string_append_len(trace->binary, (const char *)&word, sizeof word);
  }
}

/* Ends the event with `text`, in as many slots as it takes. */
static void text_slots(Trace *trace, gboolean is_first, guint class, guint code, const char *text) {
  for (gsize done = 0; done <= strlen(text); done += 8) {
    slot(trace, is_first && !done ? 1 : done + 8 > strlen(text) ? 3 : 2, class, code, 0, 0);
    memcpy(trace->binary->str + trace->binary->len - 8, text + done, MIN(8, strlen(text) - done));
  }
}

G_GNUC_PRINTF(2, 3) static void line(Trace *trace, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_string_append_printf(trace->text, "t:0x%08x CPU:%02u %s\n", (guint32)trace->now, trace->cpu, text);
}

static void buffer(Trace *trace, guint sequence) {
  slot(trace, 0, CONTROL, 1, trace->now >> 32, trace->now);
  line(trace, "CONTROL :TIME msb:0x%08x lsb(offset):0x%08x", (guint32)(trace->now >> 32),
       (guint32)trace->now);
  slot(trace, 0, CONTROL, 2, sequence, 0);
  line(trace, "CONTROL: BUFFER sequence = %u, num_events = 0\n", sequence);
}

/* A `priority` of 0 gives the fast form. */
static void state(Trace *trace, guint pid, guint tid, guint code, guint priority) {
  static const char *const names[] = {"DEAD",
                                      "RUNNING",
                                      "READY",
                                      [RECEIVE] = "RECEIVE",
                                      "REPLY",
                                      [NANOSLEEP] = "NANOSLEEP",
                                      [CONDVAR] = "CONDVAR",
                                      [CREATE] = "CREATE",
                                      "DESTROY"};
  slot(trace, priority != 0, THREAD, code, pid, tid);
  if (priority) {
    slot(trace, 3, THREAD, code, priority, 2);
    line(trace, "THREAD          :TH%-16s pid:%u tid:%u priority:%u policy:2", names[code], pid, tid,
         priority);
  } else {
    line(trace, "THREAD  :TH%-11s pid:%u tid:%u ", names[code], pid, tid);
  }
}

static void name(Trace *trace, gboolean is_thread, guint first, guint second, const char *text) {
  slot(trace, 1, THREAD, is_thread ? 320 : 192, first, second);
  text_slots(trace, FALSE, THREAD, is_thread ? 320 : 192, text);
  line(trace, "PROCESS :%s\n      %s:%u\n       %s:%u\n      name:%s",
       is_thread ? "PROCTHREAD_NAME" : "PROCCREATE_NAME", is_thread ? "pid" : "ppid", first,
       is_thread ? "tid" : "pid", second, text);
}

static void call(Trace *trace, const char *text, guint code, guint error) {
  slot(trace, 0, CALL, code, error ? G_MAXUINT32 : 0, error);
  if (error)
    line(trace, "KER_EXIT:%s/%02u ret_val:-1, errno:%u", text, code % EXIT, error);
  else
    line(trace, "%s:%s/%02u\n      status:0", code & EXIT ? "KER_EXIT" : "KER_CALL", text, code % EXIT);
}

static void message(Trace *trace, const char *text, guint code, guint first, guint pid) {
  slot(trace, 0, COMM, code, first, pid);
  line(trace, code == 10 ? "COMM    :%s tid:%u pid:%u" : "COMM    :%s rcvid:0x%08x pid:%u", text, first, pid);
}

static void interrupt(Trace *trace, gboolean is_exit) {
  slot(trace, 0, INTERRUPT, 1 + is_exit, 0x44, 0);
  line(trace, "%s:0x00000044 (68)       IP:0xf008433e", is_exit ? "INT_EXIT" : "INT_ENTR");
}

static void assert_both(const Trace *trace, const char *query, const char *rows) {
  g_autoptr(EmRecording) binary = em_test_open_bytes(trace->binary->str, trace->binary->len);
  g_autoptr(EmRecording) text = em_test_open_text(trace->text->str);
  em_assert_rows(binary, query, rows);
  em_assert_rows(text, query, rows);
}

/* A client sends to a server, which replies and later wakes from a sleep. CPU 1's buffer comes last. */
static Trace exchange(const char *release, gboolean is_big_endian) {
  Trace trace = trace_new(release, "1000000000", is_big_endian);
  buffer(at(&trace, 100, 0), 1);
  name(&trace, FALSE, 1, SERVER, "proc/boot/a server");
  name(&trace, FALSE, SERVER, CLIENT, "./client");
  name(&trace, TRUE, SERVER, 1, "worker pid:7");
  state(&trace, SERVER, 1, RUNNING, 10);
  call(at(&trace, 110, 0), "MSG_RECEIVEV", 14, 0);
  state(at(&trace, 120, 0), SERVER, 1, RECEIVE, 10);
  state(&trace, 1, 1, RUNNING, 0);
  state(at(&trace, 220, 0), SERVER, 1, RUNNING, 21);
  message(at(&trace, 230, 0), "REC_MESSAGE", 2, 0x16, SERVER);
  call(at(&trace, 240, 0), "MSG_RECEIVEV", 14 + EXIT, 0);
  slot(at(&trace, 250, 0), 0, USER, 7, 1, 2);
  line(&trace, "USREVENT:EVENT:7, d0:0x00000001 d1:0x00000002");
  text_slots(at(&trace, 260, 0), TRUE, USER, 8, "frame \"done\"");
  line(&trace, "USREVENT        :EVENT:8            STR:\"frame \"done\"\", d0:0x6d617266 d1:0x64222065");
  call(at(&trace, 300, 0), "MSG_REPLYV", 15, 0);
  message(at(&trace, 310, 0), "REPLY_MESSAGE", 10, 1, CLIENT);
  state(&trace, CLIENT, 1, READY, 21);
  call(at(&trace, 320, 0), "MSG_REPLYV", 15 + EXIT, 0);
  state(at(&trace, 400, 0), SERVER, 1, CONDVAR, 10);
  state(&trace, 1, 1, RUNNING, 0);
  interrupt(at(&trace, 500, 0), FALSE);
  interrupt(at(&trace, 505, 0), TRUE);
  state(at(&trace, 510, 0), SERVER, 1, RUNNING, 10);
  slot(&trace, 0, SYSTEM, 6, 0, 0);
  line(&trace, "SYSTEM  :MMAP pid:1");
  buffer(at(&trace, 150, 1), 1);
  state(&trace, CLIENT, 1, RUNNING, 21);
  call(at(&trace, 200, 1), "MSG_SENDV", 11 + WIDE_CALL, 0);
  message(at(&trace, 205, 1), "SND_MESSAGE", 0, 0x16, SERVER);
  state(at(&trace, 210, 1), SERVER, 1, READY, 21);
  state(&trace, CLIENT, 1, REPLY, 21);
  state(&trace, 1, 2, RUNNING, 0);
  state(at(&trace, 350, 1), CLIENT, 1, RUNNING, 21);
  call(at(&trace, 360, 1), "MSG_SENDV", 11 + WIDE_CALL + EXIT, 22);
  state(at(&trace, 370, 1), CLIENT, 1, DEAD, 21);
  return trace;
}

static void test_exchange(void) {
  for (int is_old = 0; is_old < 2; is_old++) {
    g_auto(Trace) trace = exchange(is_old ? "6.5.0" : "8.0.0", is_old);
    assert_both(&trace, RUNS,
                "0|100|20|4100|1|RECEIVE|10\n0|120|100|0|0|READY|NULL\n0|220|180|4100|1|CONDVAR|21\n"
                "0|400|110|0|0|READY|NULL\n0|510|-1|4100|1|NULL|10\n"
                "1|150|60|8200|1|REPLY|21\n1|210|140|0|0|READY|NULL\n1|350|20|8200|1|DEAD|21\n");
    assert_both(&trace, STAYS,
                "4100|1|100|20|Running\n4100|1|120|90|RECEIVE\n4100|1|210|10|READY\n4100|1|220|180|Running\n"
                "4100|1|400|110|CONDVAR\n4100|1|510|-1|Running\n4100|1|510|0|READY\n"
                "8200|1|150|60|Running\n8200|1|210|100|REPLY\n8200|1|310|40|READY\n8200|1|350|20|Running\n");
    assert_both(
        &trace,
        "select ts, name, irq_context from thread_state join thread on thread.utid = waker_utid order by ts",
        "210|client|0\n310|worker pid:7|0\n510|idle|1\n");
    assert_both(
        &trace, "select ts, dur, name, category, arguments from slice order by ts",
        "110|130|MSG_RECEIVEV|kernel call|NULL\n200|160|MSG_SENDV|kernel call|NULL\n"
        "250|0|EVENT:7|marker|event=7\nd0=0x00000001\nd1=0x00000002\n260|0|frame \"done\"|marker|event=8\n"
        "300|20|MSG_REPLYV|kernel call|NULL\n500|5|interrupt 0x44|interrupt|NULL\n");
    assert_both(&trace,
                "select ts, dur, flow.name, a.name, b.name from flow join thread a on a.utid = from_utid "
                "join thread b on b.utid = to_utid order by ts",
                "205|25|message|client|worker pid:7\n310|50|reply|worker pid:7|client\n");
    assert_both(&trace, "select name, calls, errors, round(seconds * 1e9), clock from syscall order by name",
                "MSG_RECEIVEV|1|0|130|wall\nMSG_REPLYV|1|0|20|wall\nMSG_SENDV|1|1|160|wall\n");
    assert_both(
        &trace,
        "select a.pid, a.name, a.cmdline, b.pid from process a join process b on b.upid = a.parent_upid",
        "4100|a server|proc/boot/a server|1\n8200|client|./client|4100\n");
    assert_both(&trace, WARNINGS, "ignored_event|1\n");
  }
}

static void test_tables(void) {
  g_auto(Trace) trace = exchange("8.0.0", FALSE);
  g_autofree char *path = em_test_write("exchange.kev", trace.binary->str, (gssize)trace.binary->len);
  g_auto(EmTestRun) run = em_test_run("report", path, "--csv", "--table=why-slow", "--table=sched-priority",
                                      "--table=waited-for", "--table=wakeups", "--pid=8200", "--from=200ns");
  g_assert_cmpint(run.status, ==, 0);
  em_assert_contains(run.out, "\nclient,20,40,0,10,140,1,8200\n");
  em_assert_contains(run.out, "\nREADY,21,1,40,");
  em_assert_contains(run.out, "\nworker pid:7 1,10,");
  em_assert_contains(run.out, "\nworker pid:7,1,a server,0,21,");
}

static void test_inventory_and_lives(void) {
  g_auto(Trace) trace = trace_new("8.0.0", "500000000", FALSE);
  state(at(&trace, 10, 0), SERVER, 2, CREATE, 0);
  state(&trace, SERVER, 2, RUNNING, 0); /* On some other CPU. */
  state(&trace, CLIENT, 2, CREATE, 0);
  state(&trace, CLIENT, 2, NANOSLEEP, 0);
  call(&trace, "NOP", 0, 0);
  state(at(&trace, 20, 0), CLIENT, 2, RUNNING, 0);
  state(at(&trace, 25, 0), CLIENT, 2, DESTROY, 0);
  state(at(&trace, 30, 0), CLIENT, 2, DEAD, 0);
  state(at(&trace, 40, 0), CLIENT, 2, CREATE, 0);
  state(&trace, CLIENT, 2, READY, 0);
  assert_both(&trace, RUNS, "0|40|20|8200|2|DEAD|NULL\n");
  assert_both(&trace, "select count(distinct utid), sum(irq_context), count(priority) from thread_state",
              "2|1|0\n");
  assert_both(&trace, WARNINGS, "no_running_thread|1\n");
}

static void test_loss(void) {
  g_auto(Trace) trace = trace_new("8.0.0", "1000000000", FALSE);
  buffer(at(&trace, 10, 0), 1);
  state(&trace, SERVER, 1, RUNNING, 0);
  state(at(&trace, 20, 0), CLIENT, 1, CONDVAR, 0);
  buffer(at(&trace, 90, 0), 3);
  state(at(&trace, 100, 0), CLIENT, 1, RUNNING, 0);
  assert_both(&trace, STAYS,
              "4100|1|10|10|Running\n4100|1|20|-1|NULL\n8200|1|20|80|NULL\n8200|1|100|-1|Running\n");
  assert_both(&trace, "select ts, dur, cpu from gap", "20|80|0\n");
  assert_both(&trace, WARNINGS, "lost_events|1\n");
}

static void test_interlaced_and_cut(void) {
  g_auto(Trace) trace = trace_new("7.1.0", "1000000000", FALSE);
  slot(at(&trace, 10, 0), 1, THREAD, RUNNING, SERVER, 1);
  slot(at(&trace, 10, 1), 1, THREAD, RUNNING, CLIENT, 1);
  slot(at(&trace, 10, 0), 3, THREAD, RUNNING, 30, 2);
  slot(at(&trace, 10, 1), 3, THREAD, RUNNING, 40, 2);
  slot(at(&trace, 11, 1), 3, THREAD, READY, 40, 2);
  state(at(&trace, 20, 1), CLIENT, 1, READY, 40);
  g_autoptr(EmRecording) recording = em_test_open_bytes(trace.binary->str, trace.binary->len - 1);
  em_assert_rows(recording, RUNS, "0|10|-1|4100|1|NULL|30\n1|10|-1|8200|1|NULL|40\n");
  em_assert_rows(recording, WARNINGS, "bad_record|2\ncut_off|1\n");
}

/* The counter wraps many times, and each CPU's events come together. The high bits are given only after the
 * first event, and then in each buffer. */
static void test_wrapping_clock(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  g_auto(Trace) trace = trace_new("8.0.0", "4000000000", FALSE);
  g_autoptr(GString) expected = g_string_new(NULL);
  for (guint cpu = 0; cpu < 2; cpu++) {
    guint64 now = G_GUINT64_CONSTANT(0x37b0f0000000);
    for (guint i = 0; i < 300; i++, now += g_rand_int_range(random, 1, 1 << 29) * G_GUINT64_CONSTANT(4)) {
      if (i % 50 == 1 - cpu)
        buffer(at(&trace, now, cpu), i / 50 + 1);
      state(at(&trace, now, cpu), SERVER + cpu, 1 + i % 2, RUNNING, 0);
      g_string_append_printf(expected, "%" G_GUINT64_FORMAT "\n", now / 4);
    }
  }
  assert_both(&trace, "select ts from sched order by cpu, ts", expected->str);
}

static void test_whole_stamps(void) {
  g_autoptr(EmRecording) recording = em_test_open_text(
      "t:0x100000000 CPU:00 THREAD          :THRUNNING          pid:9 tid:1\n"
      "t:0x300000000 CPU:00 INTERRUPT       :INT_DELIVER       intr_id:0x80010000(2147549184)\n"
      "t:0x300000001 CPU:00 THREAD          :THSEM              pid:9\n");
  em_assert_rows(recording, "select ts, dur, name from slice", "12884901888|0|interrupt 0x80010000\n");
  em_assert_rows(recording, WARNINGS, "bad_line|1\nclock_unit|1\n");
}

static void test_damage(void) {
  g_auto(Trace) trace = exchange("8.0.0", FALSE);
  em_test_damage(trace.binary->str, trace.binary->len, g_test_quick() ? 40 : 3000);
  em_test_damage(trace.text->str, trace.text->len, g_test_quick() ? 40 : 3000);
}

void em_test_add_qnx(void) {
  g_test_add_func("/qnx/exchange", test_exchange);
  g_test_add_func("/qnx/tables", test_tables);
  g_test_add_func("/qnx/inventory-and-lives", test_inventory_and_lives);
  g_test_add_func("/qnx/loss", test_loss);
  g_test_add_func("/qnx/interlaced-and-cut", test_interlaced_and_cut);
  g_test_add_func("/qnx/wrapping-clock", test_wrapping_clock);
  g_test_add_func("/qnx/whole-stamps", test_whole_stamps);
  g_test_add_func("/qnx/damage", test_damage);
}
