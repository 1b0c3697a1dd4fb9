/* Streams made up here, for what a real agent does not do on demand. Times are in milliseconds. */
#include "agent/perf/recordings.h"

#include "agent/protocol-perf.h"
#include "base/units.h"
#include "import/agent-stream.h"

#include <elfutils/libdwelf.h>
#include <linux/perf_event.h>

#define PROFILE_ID 7
#define OFF_CPU_ID 8
#define DWARF_ID 9
#define CODE 0x400000

typedef struct {
  char *path;
  EmIngest *ingest;
  EmAgentStream *stream;
  GByteArray *sent;  /* All that the stream was fed. */
  GString *requests; /* A letter for each: F, M or D. */
} Node;

static void note_request(guint32 type, const void *payload, gsize size, gpointer node) {
  g_string_append_c(((Node *)node)->requests, "FMD"[type - EM_PERF_REQUEST_FILE]);
}

static void send_frame(Node *node, guint32 type, const guint64 *numbers, guint count, const void *rest,
                       gsize size) {
  guint8 start[512], *end = start;
  for (guint i = 0; i < count; i++)
    end = em_put_varint(end, numbers[i]);
  const guint32 header[] = {type, end - start + size};
  const guint before = node->sent->len;
  g_byte_array_append(node->sent, (const guint8 *)header, sizeof header);
  g_byte_array_append(g_byte_array_append(node->sent, start, end - start), rest, size);
  g_assert_true(
      em_agent_stream_feed(node->stream, node->sent->data + before, node->sent->len - before, NULL));
}

#define NUMBERS(...) (guint64[]){__VA_ARGS__}, G_N_ELEMENTS(((guint64[]){__VA_ARGS__}))
#define send_numbers(node, type, ...) send_frame(node, type, NUMBERS(__VA_ARGS__), "", 0)

static void open_node(Node *node) {
  *node = (Node){em_test_path("out.emberline"), .sent = g_byte_array_new(), .requests = g_string_new(NULL)};
  unlink(node->path);
  node->ingest = em_ingest_new(node->path, EM_WRITE_LIVE, NULL);
  node->stream = em_agent_stream_new(
      node->ingest,
      &(EmAgentStreamSetup){.wanted = 1 << EM_METRIC_CPU, .send = note_request, .user_data = node});
}

static void greet(Node *node) {
  open_node(node);
  g_byte_array_append(node->sent, (const guint8 *)EM_AGENT_MAGIC "\1\0\0\0", 12);
  g_assert_true(em_agent_stream_feed(node->stream, node->sent->data, node->sent->len, NULL));
  send_frame(node, EM_AGENT_HELLO, NUMBERS(100, 4096, 4, 1 << 20, 1), "node", 5);
  send_numbers(node, EM_PERF_SETUP, 65536, 999, 8);
  struct __attribute__((packed)) {
    char name[10], format;
    struct perf_event_attr attributes;
  } event = {"cpu-clock",
             0,
             {.type = PERF_TYPE_SOFTWARE,
              .sample_period = 1,
              .sample_id_all = 1,
              .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                             PERF_SAMPLE_CPU}};
  send_frame(node, EM_PERF_EVENT, NUMBERS(EM_PERF_USE_PROFILE), &event, sizeof event);
  send_frame(node, EM_PERF_EVENT, NUMBERS(EM_PERF_USE_OFF_CPU), &event, sizeof event);
  send_numbers(node, EM_PERF_IDS, 0, PROFILE_ID);
  send_numbers(node, EM_PERF_IDS, 1, OFF_CPU_ID);
}

static EmRecording *finish(Node *node) {
  g_assert_true(em_agent_stream_flush(node->stream, TRUE, NULL) && em_ingest_finish(node->ingest, NULL));
  em_agent_stream_free(node->stream);
  em_ingest_free(node->ingest);
  g_byte_array_unref(node->sent);
  g_string_free(node->requests, TRUE);
  g_autofree char *path = node->path;
  return em_test_open(path);
}

static void send_record(Node *node, guint32 type, guint16 misc, const guint64 *words, guint count) {
  guint64 record[32] = {type | (guint64)misc << 32 | (guint64)(count + 1) * 8 << 48};
  memcpy(record + 1, words, count * sizeof *words);
  send_frame(node, EM_PERF_RECORDS, NULL, 0, record, (count + 1) * sizeof *words);
}

#define TRAILER(pid, time, id) em_pair(pid, pid), (guint64)(time)*EM_MILLISECOND, 0, id

static void send_sample(Node *node, guint64 id, guint32 pid, guint time, guint64 address) {
  send_record(node, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
              NUMBERS(id, address, em_pair(pid, pid), (guint64)time * EM_MILLISECOND, 0));
}

static void send_life(Node *node, guint32 type, guint32 pid, guint time) {
  send_record(node, type, 0,
              NUMBERS(em_pair(1, pid), em_pair(1, pid), (guint64)time * EM_MILLISECOND,
                      TRAILER(1, time, PROFILE_ID)));
}

static void send_round(Node *node, guint time, gboolean is_last) {
  send_numbers(node, EM_PERF_ROUND, (guint64)time * EM_MILLISECOND, is_last);
}

/* A sweep with the process 10 that started at `start`, or without it for 0. */
static void send_sweep(Node *node, guint time, guint start, const char *name) {
  guint64 numbers[1 + EM_N_FIELDS] = {EM_N_FIELDS, [1 + EM_FIELD_ID] = 10, [1 + EM_FIELD_START] = start / 10};
  send_numbers(node, EM_AGENT_SWEEP_BEGIN, (guint64)time * EM_MILLISECOND, (guint64)time * EM_MILLISECOND);
  for (guint32 type = EM_AGENT_PROCESS; start && type <= EM_AGENT_THREAD;
       type += EM_AGENT_THREAD - EM_AGENT_PROCESS)
    send_frame(node, type, numbers, G_N_ELEMENTS(numbers), name, strlen(name) + 1);
  send_frame(node, EM_AGENT_SWEEP_END, NULL, 0, "", 0);
}

/* Four lives of one pid: one whose birth is told after a sweep has seen it, one whose last sample is told
 * after a sweep has missed it, one between two sweeps, and one whose birth is told first. */
static void send_lives(Node *node) {
  send_sweep(node, 1000, 0, "");
  send_sweep(node, 2000, 1990, "first");
  send_life(node, PERF_RECORD_FORK, 10, 1990);
  send_sample(node, PROFILE_ID, 10, 2500, CODE);
  send_life(node, PERF_RECORD_FORK, 10, 2600);
  send_sample(node, PROFILE_ID, 10, 2700, CODE);
  send_round(node, 2990, FALSE);
  send_sweep(node, 3000, 2600, "second");
  send_sweep(node, 4000, 0, "");
  send_sample(node, PROFILE_ID, 10, 3995, CODE);
  send_life(node, PERF_RECORD_FORK, 10, 4100);
  send_sample(node, PROFILE_ID, 10, 4200, CODE);
  send_life(node, PERF_RECORD_FORK, 10, 4300);
  send_sample(node, PROFILE_ID, 10, 4400, CODE);
  send_round(node, 4990, FALSE);
  send_sweep(node, 5000, 4300, "fourth");
}

static void test_reused_pid(void) {
  Node node;
  greet(&node);
  send_lives(&node);
  g_autoptr(EmRecording) recording = finish(&node);
  em_assert_rows(
      recording,
      "SELECT ts / 1000000, p.name, utid IN (SELECT utid FROM metric WHERE utid), upid IN (SELECT upid FROM metric)"
      " FROM sample JOIN thread USING (utid) JOIN process p USING (upid) ORDER BY 1",
      "2500|first|1|1\n2700|second|1|1\n3995|second|1|1\n4200|NULL|0|0\n4400|fourth|1|1\n");
  em_assert_rows(recording, "SELECT count(*) FROM process WHERE pid = 10", "4\n");
}

static void send_waits(Node *node) {
  send_sample(node, OFF_CPU_ID, 10, 100, CODE);
  send_record(node, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, NUMBERS(TRAILER(10, 100, OFF_CPU_ID)));
  send_record(node, PERF_RECORD_SWITCH, 0, NUMBERS(TRAILER(10, 130, OFF_CPU_ID)));
  send_record(node, PERF_RECORD_SWITCH, 0, NUMBERS(TRAILER(10, 140, OFF_CPU_ID))); /* Its leaving was lost. */
  send_sample(node, OFF_CPU_ID, 10, 200, CODE);
  send_life(node, PERF_RECORD_EXIT, 11, 210);
  send_sample(node, OFF_CPU_ID, 11, 211, CODE);
  send_record(node, PERF_RECORD_LOST, 0, NUMBERS(OFF_CPU_ID, 3, TRAILER(10, 140, OFF_CPU_ID)));
  send_numbers(node, EM_PERF_FREQUENCY, 50 * EM_MILLISECOND, 1, 2400000);
  send_round(node, 500, FALSE);
}

/* The connection drops: the last wait lasts until the last round. */
static void test_waits(void) {
  Node node;
  greet(&node);
  send_waits(&node);
  g_autoptr(EmRecording) recording = finish(&node);
  em_assert_rows(recording, "SELECT ts / 1000000, event, weight / 1000000 FROM sample",
                 "100|off-cpu|30\n200|off-cpu|300\n");
  em_assert_rows(recording, "SELECT name, cpu, CAST(value AS INTEGER) FROM counter",
                 "cpu_frequency|1|2400000\n");
  em_assert_rows(recording, WARNINGS, "lost_events|3\n");
}

typedef struct {
  char *bytes;
  gsize size;
  guint64 identity[3]; /* As in a mapping with a build id. */
  guint64 address;     /* In three_parts(), by objdump. */
} Program;

static Program program;

static void read_program(void) {
  g_autofree char *path = em_test_build_path(WORKLOAD);
  program.bytes = em_test_read(path, &program.size);
  const void *build_id = NULL;
  elf_version(EV_CURRENT);
  Elf *elf = elf_memory(program.bytes, program.size);
  program.identity[0] = dwelf_elf_gnu_build_id(elf, &build_id);
  memcpy((char *)program.identity + 4, build_id, program.identity[0]);
  elf_end(elf);
  g_auto(EmTestRun) run = em_test_spawn(
      NULL, WORDS("sh", "-c",
                  "objdump -dF \"$0\" | sed -n 's/.*<three_parts> (File Offset: \\(.*\\)):$/\\1/p'", path));
  program.address = CODE + g_ascii_strtoull(run.out, NULL, 16);
}

/* Two files are mapped, and one is hit. */
static void send_program(Node *node) {
  const guint64 *identity = program.identity, path = '/' | 'x' << 8;
  const guint16 misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID;
  send_record(node, PERF_RECORD_MMAP2, misc,
              NUMBERS(em_pair(10, 10), CODE, CODE, 0, identity[0], identity[1], identity[2], 0, path,
                      TRAILER(10, 1, 0)));
  send_record(node, PERF_RECORD_MMAP2, misc,
              NUMBERS(em_pair(10, 10), 2 * CODE, CODE, 0, 20, 1, 2, 0, path, TRAILER(10, 1, 0)));
  send_sample(node, PROFILE_ID, 10, 2, program.address);
  send_round(node, 3, FALSE);
}

static void send_file(Node *node, const char *bytes, gsize size, EmPerfFileState state) {
  send_frame(node, EM_PERF_FILE_DATA, NULL, 0, bytes, size);
  send_numbers(node, EM_PERF_FILE_STATE, state);
}

static void assert_outcome(Node *node, const char *requests, const char *stacks, const char *warnings) {
  g_assert_cmpstr(node->requests->str, ==, requests);
  g_autoptr(EmRecording) recording = finish(node);
  em_assert_rows(recording, FOLDED, stacks);
  em_assert_rows(recording, WARNINGS, warnings);
}

static void test_files(void) {
  Node node;

  greet(&node);
  send_file(&node, "unasked", 7, EM_PERF_FILE_ENDED);
  send_program(&node);
  send_numbers(&node, EM_PERF_FILE_STATE, EM_PERF_FILE_MISSING);
  assert_outcome(&node, "F", "?|1\n", "bad_record|2\nno_node_file|1\n");

  greet(&node); /* Another build. */
  send_program(&node);
  g_autofree char *other = g_memdup2(program.bytes, program.size);
  *(char *)memmem(other, program.size, &program.identity[1], sizeof(guint64)) ^= 1;
  send_file(&node, other, program.size, EM_PERF_FILE_ENDED);
  assert_outcome(&node, "F", "?|1\n", "symbols_not_fetched|1\n");

  greet(&node); /* The connection drops. */
  send_program(&node);
  send_file(&node, program.bytes, 4096, EM_PERF_FILE_GOES_ON);
  assert_outcome(&node, "FM", "?|1\n", "symbols_not_fetched|1\n");

  greet(&node); /* It arrives after a commit, and shows at the next. */
  send_program(&node);
  send_file(&node, program.bytes, 4096, EM_PERF_FILE_GOES_ON);
  for (int has_arrived = FALSE; has_arrived <= TRUE; has_arrived++) {
    if (has_arrived)
      send_file(&node, program.bytes + 4096, program.size - 4096, EM_PERF_FILE_ENDED);
    g_assert_true(em_agent_stream_flush(node.stream, FALSE, NULL) && em_ingest_commit(node.ingest, NULL));
    g_autoptr(EmRecording) live = em_recording_open(node.path, NULL);
    em_assert_rows(live, FOLDED, has_arrived ? "three_parts|1\n" : "?|1\n");
  }
  send_round(&node, 4, TRUE);
  assert_outcome(&node, "FMD", "three_parts|1\n", "");

  greet(&node); /* Now it is in the cache. */
  send_program(&node);
  assert_outcome(&node, "", "three_parts|1\n", "");
}

#ifdef __x86_64__
/* A sample at the first instruction of three_parts(), which has called itself, from the start of a thread. */
static void send_dwarf_sample(Node *node) {
  struct __attribute__((packed)) {
    char name[2], format;
    struct perf_event_attr attributes;
  } event = {"d",
             0,
             {.sample_period = 10,
              .sample_regs_user = 0xff0fff,
              .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                             PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER}};
  send_frame(node, EM_PERF_EVENT, NUMBERS(EM_PERF_USE_PROFILE), &event, sizeof event);
  send_numbers(node, EM_PERF_IDS, 2, DWARF_ID);
  send_record(node, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
              NUMBERS(DWARF_ID, em_pair(10, 10), 3 * EM_MILLISECOND / 2,
                      PERF_SAMPLE_REGS_ABI_64, [11] = 0x1000, program.address, [24] = 16, program.address + 1,
                      0, 16));
  send_program(node);
}

static void test_unwinding_waits(void) {
  const char *const cut = "?|1\n[truncated];?|10\n";
  Node node;
  g_autofree char *cached = g_build_filename(g_get_user_cache_dir(), "emberline", "symbols", NULL);
  g_assert_true(succeeds(WORDS("rm", "-rf", cached)));

  greet(&node); /* The connection drops. */
  send_dwarf_sample(&node);
  assert_outcome(&node, "F", cut, "symbols_not_fetched|1\ntruncated_no_file|1\n");

  greet(&node); /* The file takes too long, and samples show before it is here. */
  send_dwarf_sample(&node);
  send_round(&node, 31000, FALSE);
  g_assert_true(em_agent_stream_flush(node.stream, FALSE, NULL) && em_ingest_commit(node.ingest, NULL));
  g_autoptr(EmRecording) live = em_recording_open(node.path, NULL);
  em_assert_rows(live, FOLDED, cut);
  assert_outcome(&node, "F", cut, "symbols_not_fetched|1\ntruncated_no_file|1\n");

  greet(&node); /* It comes after the last round. */
  send_dwarf_sample(&node);
  send_round(&node, 4, TRUE);
  send_file(&node, program.bytes, program.size, EM_PERF_FILE_ENDED);
  assert_outcome(&node, "FD", "three_parts|1\nthree_parts;three_parts|10\n", "");
}
#endif

static void test_endless_file(void) {
  static const char block[EM_AGENT_PAYLOAD_MAX / 2];
  Node node;
  greet(&node);
  send_record(&node, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
              NUMBERS(PROFILE_ID, CODE, em_pair(10, 10), 1, 0));
  send_round(&node, 1, TRUE);
  for (int i = 0; i < 300 && !strchr(node.requests->str, 'D'); i++) {
    g_byte_array_set_size(node.sent, 0);
    send_file(&node, block, sizeof block, EM_PERF_FILE_GOES_ON);
  }
  g_assert_true(g_str_has_suffix(node.requests->str, "MD"));
  g_autoptr(EmRecording) recording = finish(&node);
  em_assert_rows(recording, WARNINGS, "symbols_not_fetched|1\n");
}

/* Whatever is changed or cut off, the recording opens, and its stacks can be read. */
static void test_damage(void) {
  Node node;
  greet(&node);
  send_program(&node);
  send_file(&node, "\177ELF", 4, EM_PERF_FILE_ENDED);
  send_waits(&node);
  send_lives(&node);
  send_round(&node, 6000, TRUE);
  g_autoptr(GByteArray) whole = g_byte_array_ref(node.sent);
  em_recording_unref(finish(&node));
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (int round = 0; round < 150; round++) {
    g_autofree guint8 *bytes = g_memdup2(whole->data, whole->len);
    for (int i = 0; i < 6; i++)
      bytes[g_rand_int_range(random, 40, (gint32)whole->len)] = g_rand_int(random);
    open_node(&node);
    em_agent_stream_feed(node.stream, bytes,
                         round % 3 ? whole->len : (guint)g_rand_int_range(random, 0, (gint32)whole->len),
                         NULL);
    g_autoptr(EmRecording) recording = finish(&node);
    g_assert_cmpfloat(
        em_test_sql_number(recording,
                           "SELECT count(*) FROM sample WHERE stack_id NOT IN (SELECT id FROM stack)"),
        ==, 0);
    g_assert_true(em_recording_check(recording, NULL));
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  read_program();
  g_test_add_func("/perf-stream/reused-pid", test_reused_pid);
  g_test_add_func("/perf-stream/waits", test_waits);
  g_test_add_func("/perf-stream/files", test_files);
#ifdef __x86_64__
  g_test_add_func("/perf-stream/unwinding-waits", test_unwinding_waits);
#endif
  g_test_add_func("/perf-stream/endless-file", test_endless_file);
  g_test_add_func("/perf-stream/damage", test_damage);
  return g_test_run();
}
