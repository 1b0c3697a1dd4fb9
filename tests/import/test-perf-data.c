/* perf.data that is put together here, record by record, so that it needs no privileges. */
#include "import/import.h"
#include "import/queries.h"
#include "support/support.h"

#include <linux/perf_event.h>
#include <zstd.h>

#define MAGIC G_GUINT64_CONSTANT(0x32454c4946524550) /* "PERFILE2" */
#define TASK(pid) ((guint64)(pid) << 32 | (pid))
#define FILE_HEADER_WORDS 13

enum { RECORD_ATTRIBUTES = 64, RECORD_FINISHED_ROUND = 68, RECORD_FEATURE = 80, RECORD_COMPRESSED = 81 };

#define WORDS(...) (const guint64[]){__VA_ARGS__}, sizeof((const guint64[]){__VA_ARGS__})

static const struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                                  .size = sizeof attributes,
                                                  .config = PERF_COUNT_SW_CPU_CLOCK,
                                                  .sample_period = 250,
                                                  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                                 PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
                                                  .sample_id_all = 1};

static void add(GByteArray *out, const void *data, gsize size) {
  g_byte_array_append(out, data, size);
}

static void add_record(GByteArray *out, guint32 type, guint16 misc, const void *body, gsize size) {
  const struct perf_event_header header = {type, misc, sizeof header + size};
  add(out, &header, sizeof header);
  add(out, body, size);
}

/* Up to seven characters. */
static guint64 word_of(const char *text) {
  guint64 word = 0;
  g_strlcpy((char *)&word, text, sizeof word);
  return word;
}

static void add_mapping(GByteArray *out, guint64 ts, guint64 start, guint64 size, const char *path) {
  add_record(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
             WORDS(TASK(10), start, size, 0x1000, word_of(path), TASK(10), ts));
}

static void add_sample(GByteArray *out, guint64 ts, guint32 pid, guint64 address) {
  add_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
             WORDS(address, TASK(pid), ts, 3, PERF_CONTEXT_USER, address, 0x4ff0));
}

/* A sample comes before the mapping that it needs, a second file is mapped into the middle of the first, and
 * a child inherits both until it executes another program. */
static GByteArray *make_records(void) {
  GByteArray *out = g_byte_array_new();
  add_sample(out, 200, 10, 0x4810);
  add_record(out, RECORD_FINISHED_ROUND, 0, NULL, 0);
  add_record(out, PERF_RECORD_COMM, 0, WORDS(TASK(10), word_of("oven"), TASK(10), 90));
  add_mapping(out, 100, 0x4000, 0x1000, "/no/a");
  add_mapping(out, 300, 0x4800, 0x100, "/no/b");
  add_sample(out, 400, 10, 0x4810);
  add_record(out, PERF_RECORD_FORK, 0,
             WORDS(G_GUINT64_CONSTANT(10) << 32 | 20, G_GUINT64_CONSTANT(10) << 32 | 20, 500, TASK(10), 500));
  add_sample(out, 600, 20, 0x4910);
  add_record(out, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
             WORDS(TASK(20), word_of("fan"), TASK(20), 700));
  add_record(out, PERF_RECORD_LOST, 0, WORDS(0, 7, TASK(20), 750));
  add_sample(out, 800, 20, 0x4910);
  return out;
}

static GByteArray *start_pipe(void) {
  GByteArray *out = g_byte_array_new();
  add(out, WORDS(MAGIC, 16));
  add_record(out, RECORD_ATTRIBUTES, 0, &attributes, sizeof attributes);
  return out;
}

static GByteArray *make_pipe(void) {
  g_autoptr(GByteArray) records = make_records();
  return g_byte_array_append(start_pipe(), records->data, records->len);
}

/* One zstd stream, in pieces that end anywhere. */
static GByteArray *make_compressed(void) {
  g_autoptr(GByteArray) records = make_records();
  GByteArray *out = start_pipe();
  guint8 packed[1024];
  const gsize size = ZSTD_compress(packed, sizeof packed, records->data, records->len, 1);
  for (gsize at = 0; at < size; at += 50)
    add_record(out, RECORD_COMPRESSED, 0, packed + at, MIN(50, size - at));
  return out;
}

static GByteArray *make_file(void) {
  g_autoptr(GByteArray) records = make_records();
  const guint64 header = FILE_HEADER_WORDS * sizeof(guint64), entry = sizeof attributes + 16;
  GByteArray *out = g_byte_array_new();
  add(out, WORDS(MAGIC, header, entry, header, entry, header + entry, records->len, 0, 0, 0, 0, 0, 0));
  add(out, &attributes, sizeof attributes);
  add(out, WORDS(0, 0));
  return g_byte_array_append(out, records->data, records->len);
}

typedef struct {
  GByteArray *(*make)(void);
} Container;

static void test_container(gconstpointer container) {
  g_autoptr(GByteArray) bytes = ((const Container *)container)->make();
  g_autoptr(EmRecording) recording = em_test_open_bytes(bytes->data, bytes->len);
  em_assert_rows(
      recording,
      "SELECT ts, tid, event, weight, library, printf('%x', address) FROM sample JOIN thread USING (utid)"
      " JOIN stack ON stack.id = stack_id JOIN frame ON frame.id = frame_id ORDER BY ts",
      "200|10|cpu-clock|250|/no/a|1810\n400|10|cpu-clock|250|/no/b|1010\n600|20|cpu-clock|250|/no/a|1910\n800|20|cpu-clock|250|NULL|4910\n");
  em_assert_rows(recording, FOLDED, "?;?|1000\n");
  em_assert_rows(recording, "SELECT pid, name, parent_upid FROM process", "10|oven|NULL\n20|fan|1\n");
  em_assert_rows(recording, WARNINGS, "lost_events|7\nno_symbol_file|2\n");
}

static void test_cut_anywhere(void) {
  g_autoptr(GByteArray) bytes = make_file(), records = make_records();
  double samples = 0;
  for (guint size = 8; size < bytes->len; size += 5) {
    g_autofree char *path = em_test_write("cut", bytes->data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(EmRecording) recording = em_open(path, NULL, &error);
    if (size < bytes->len - records->len) {
      em_assert_contains(error->message, "cut off");
      continue;
    }
    g_assert_no_error(error);
    em_assert_rows(recording, "SELECT count FROM warning WHERE kind = 'cut_off'", "1\n");
    const double before = samples;
    samples = em_test_sql_number(recording, "SELECT count(*) FROM sample");
    g_assert_cmpfloat(samples, >=, before);
  }
  g_assert_cmpfloat(samples, ==, 3);
}

static void test_damaged_sample(void) {
  g_autoptr(GByteArray) bytes = start_pipe();
  add_record(bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, WORDS(1, TASK(10), 100, G_MAXUINT64));
  add_sample(bytes, 200, 10, 1);
  g_autoptr(EmRecording) recording = em_test_open_bytes(bytes->data, bytes->len);
  em_assert_rows(recording, "SELECT ts FROM sample", "200\n");
  em_assert_rows(recording, WARNINGS, "bad_record|1\n");
}

/* The kernel stops at 127 frames unless it is told otherwise. */
static void test_depth_limit(void) {
  g_autoptr(GByteArray) bytes = start_pipe();
  for (guint64 depth = PERF_MAX_STACK_DEPTH - 1; depth <= PERF_MAX_STACK_DEPTH; depth++) {
    const guint64 body[5 + PERF_MAX_STACK_DEPTH] = {0, TASK(10), depth, depth + 1, PERF_CONTEXT_USER};
    add_record(bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body, (5 + depth) * sizeof *body);
  }
  g_autoptr(EmRecording) recording = em_test_open_bytes(bytes->data, bytes->len);
  em_assert_rows(recording,
                 WITH_PATHS
                 "SELECT ts, substr(text, 1, 13) FROM sample JOIN path ON id = stack_id ORDER BY 1",
                 "126|?;?;?;?;?;?;?\n127|[truncated];?\n");
  em_assert_rows(recording, WARNINGS, "truncated_depth|1\n");
}

#define BYTES(text) text, sizeof(text) - 1
#define U32(bytes) bytes "\0\0"
#define U64(bytes) bytes "\0\0\0\0\0\0"

static void add_feature(GByteArray *out, guint64 number, const void *data, gsize size) {
  g_autoptr(GByteArray) body = g_byte_array_new();
  add(body, &number, sizeof number);
  add(body, data, size);
  add_record(out, RECORD_FEATURE, 0, body->data, body->len);
}

/* In each, the offset 0x1000 of /no/a is linked at 0x7000, "leaf" lies at 0x7800 and "root" at 0x7f00. */
typedef struct {
  guint64 feature;
  const char *data;
  gsize size;
} Symbols;

/* clang-format off */
static const Symbols hiperf = {192, BYTES(
    U32("\1\0") U32("\6\0") "/no/a\0" U32("\3\0") U64("\0\x70") U64("\0\x10") U32("\1\0") "\0" U32("\2\0")
    U64("\0\x78") U32("\x20\0") U32("\5\0") "leaf\0" U64("\0\x7f") U32("\0\1") U32("\5\0") "root\0")};
static const Symbols old_simpleperf = {128, BYTES(
    U32("\x38\0") "/no/a\0" U32("\2\0") U64("\0\x70") U32("\2\0")
    U64("\0\x78") U32("\x20\0") "leaf\0" U64("\0\x7f") U32("\0\1") "root\0")};
static const Symbols simpleperf = {128, BYTES(
    U32("\x40\0") "/no/a\0" U32("\2\0") U64("\0\x60") U32("\2\0")
    U64("\0\x78") U32("\x20\0") "leaf\0" U64("\0\x7f") U32("\0\1") "root\0" U64("\0\0"))};
static const Symbols simpleperf_messages = {132, BYTES(
    U32("\x2f\0") "\x0a\5/no/a" "\x10\2" "\x18\x80\xe0\1"
    "\x22\x0c\x08\x80\xf0\1\x10\x20\x1a\4leaf" "\x22\x0d\x08\x80\xfe\1\x10\x80\2\x1a\4root" "\x32\3\x08\x80\x20")};
/* clang-format on */

static EmRecording *open_with_symbols(const Symbols *symbols) {
  g_autoptr(GByteArray) bytes = start_pipe();
  add_feature(bytes, symbols->feature, symbols->data, symbols->size);
  add_mapping(bytes, 100, 0x4000, 0x1000, "/no/a");
  add_sample(bytes, 200, 10, 0x481f);
  add_sample(bytes, 300, 10, 0x4820);
  return em_test_open_bytes(bytes->data, bytes->len);
}

static void test_embedded_symbols(gconstpointer data) {
  const Symbols *symbols = data;
  g_autoptr(EmRecording) recording = open_with_symbols(symbols);
  em_assert_rows(recording, FOLDED, "root;?|250\nroot;leaf|250\n");
  em_assert_rows(recording, WARNINGS, "");
  for (guint round = 0; round < 10; round++) {
    g_autofree char *damaged = g_memdup2(symbols->data, symbols->size);
    if (round)
      damaged[g_test_rand_int_range(0, (gint32)symbols->size)] = (char)g_test_rand_int();
    g_autoptr(EmRecording) rest =
        open_with_symbols(&(Symbols){symbols->feature, damaged, symbols->size - !round});
    em_assert_rows(rest, "SELECT count(*) FROM sample", "2\n");
    if (!round)
      em_assert_rows(rest, "SELECT count FROM warning WHERE kind = 'bad_record'", "1\n");
  }
}

static void test_hiperf_stack_table(void) {
  const struct __attribute__((packed)) {
    guint32 processes, pid, size, count;
    struct __attribute__((packed)) {
      guint32 index;
      guint64 node;
    } nodes[3];
  } table = {
      1,
      10,
      0,
      3,
      {{5, 0x4ff0}, {6, G_GUINT64_CONSTANT(5) << 40 | 0x4810}, {7, G_GUINT64_CONSTANT(0x800006fffffffe00)}}};
  g_autoptr(GByteArray) bytes = start_pipe();
  add_feature(bytes, hiperf.feature, hiperf.data, hiperf.size);
  add_feature(bytes, 197, &table, sizeof table);
  add_mapping(bytes, 100, 0x4000, 0x1000, "/no/a");
  add_record(bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, WORDS(0x4810, TASK(10), 200, 0, 3 << 23 | 7));
  g_autoptr(EmRecording) recording = em_test_open_bytes(bytes->data, bytes->len);
  em_assert_rows(recording, FOLDED, "root;leaf|250\n");
}

/* The event is named, as simpleperf does it, and then said to stand for off-CPU time, as hiperf does. */
static void test_off_cpu_until_next_sample(void) {
  g_autoptr(GByteArray) bytes = start_pipe();
  add_feature(bytes, 129, BYTES("event_type_info\0sched:sched_switch,1,0\0"));
  add_feature(bytes, 195, WORDS(1));
  add_sample(bytes, 200, 10, 1);
  add_sample(bytes, 250, 20, 1);
  add_sample(bytes, 500, 10, 1);
  g_autoptr(EmRecording) recording = em_test_open_bytes(bytes->data, bytes->len);
  em_assert_rows(recording, "SELECT ts, weight FROM sample WHERE event = 'off-cpu' ORDER BY 1",
                 "200|300\n250|250\n");
  em_assert_rows(recording, WARNINGS, "off_cpu_estimated|1\n");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_data_func("/perf-data/file", &(Container){make_file}, test_container);
  g_test_add_data_func("/perf-data/pipe", &(Container){make_pipe}, test_container);
  g_test_add_data_func("/perf-data/compressed", &(Container){make_compressed}, test_container);
  g_test_add_func("/perf-data/cut-anywhere", test_cut_anywhere);
  g_test_add_func("/perf-data/damaged-sample", test_damaged_sample);
  g_test_add_func("/perf-data/depth-limit", test_depth_limit);
  g_test_add_data_func("/perf-data/hiperf/symbols", &hiperf, test_embedded_symbols);
  g_test_add_func("/perf-data/hiperf/stack-table", test_hiperf_stack_table);
  g_test_add_func("/perf-data/hiperf/off-cpu", test_off_cpu_until_next_sample);
  g_test_add_data_func("/perf-data/simpleperf/old", &old_simpleperf, test_embedded_symbols);
  g_test_add_data_func("/perf-data/simpleperf/symbols", &simpleperf, test_embedded_symbols);
  g_test_add_data_func("/perf-data/simpleperf/messages", &simpleperf_messages, test_embedded_symbols);
  return g_test_run();
}
