/* pprof's profiles. The numbers of fields are those of profile.proto. */
#include "import/json/suites.h"
#include "import/queries.h"

#define SAMPLES WITH_PATHS "SELECT event, text, weight FROM sample JOIN path ON id = stack_id ORDER BY 1, 2"

/* A field of the profile. Its content is shorter than 128 bytes. */
static void put(GString *out, int field, const char *content, gsize size) {
  g_string_append_c(g_string_append_c(out, (char)(field << 3 | 2)), (char)size);
  g_string_append_len(out, content, (gssize)size);
}

#define PUT(out, field, content) put(out, field, content, sizeof(content) - 1)

/* Location 1 is main; 2 is copy, inlined into load; 3 has only an address. The strings come last. */
static void put_tables(GString *out) {
  static const char *const strings[] = {"",          "objects",      "count",  "space", "kilobytes",
                                        "delay",     "microseconds", "main",   "load",  "_Z4copyv",
                                        "/opt/shop", "shop.c",       "thread", "worker"};
  PUT(out, 1, "\x08\x01\x10\x02");
  PUT(out, 1, "\x08\x03\x10\x04");
  PUT(out, 1, "\x08\x05\x10\x06");
  PUT(out, 3, "\x08\x01\x10\x40\x18\x7f\x28\x0a");
  PUT(out, 4, "\x08\x01\x10\x01\x18\x41\x22\x04\x08\x01\x10\x09");
  PUT(out, 4, "\x08\x02\x10\x01\x18\x42\x22\x04\x08\x03\x10\x1e\x22\x04\x08\x02\x10\x14");
  PUT(out, 4, "\x08\x03\x18\x43");
  PUT(out, 5, "\x08\x01\x10\x07\x20\x0b");
  PUT(out, 5, "\x08\x02\x10\x08\x20\x0b");
  PUT(out, 5, "\x08\x03\x18\x09\x20\x0b");
  for (guint i = 0; i < G_N_ELEMENTS(strings); i++)
    put(out, 6, strings[i], strlen(strings[i]));
}

#define PACKED_SAMPLE "\x0a\x02\x02\x01\x12\x03\x02\x03\x05"

static void test_value_types(void) {
  g_autoptr(GString) file = g_string_new(NULL);
  PUT(file, 2, PACKED_SAMPLE);
  PUT(file, 2, "\x08\x03\x08\x01\x10\x01\x10\x00\x10\x07\x1a\x04\x08\x0c\x10\x0d");
  put_tables(file);
  g_autoptr(EmRecording) recording = em_test_open_bytes(file->str, file->len);
  em_assert_rows(
      recording, SAMPLES,
      "delay|main;?|7000\ndelay|main;load;copy()|5000\nobjects|main;?|1\nobjects|main;load;copy()|2\n"
      "space|main;load;copy()|3072\n");
  em_assert_rows(
      recording, "SELECT symbol, library, address, file, line FROM frame ORDER BY 3, 5",
      "main|/opt/shop|65|shop.c|9\nload|/opt/shop|66|shop.c|20\ncopy()|/opt/shop|66|shop.c|30\nNULL|NULL|67|NULL|NULL\n");
  em_assert_rows(recording, "SELECT DISTINCT ts, name FROM sample JOIN thread USING (utid)", "NULL|worker\n");
  em_assert_rows(recording, WARNINGS, "");
}

static void assert_folded(const char *name, const GString *file, const char *expected) {
  g_autofree char *path = em_test_write(name, file->str, (gssize)file->len);
  g_auto(EmTestRun) run = em_test_run("export", path, "--format=folded");
  g_assert_cmpstr(run.out, ==, expected);
}

static void test_default_type(void) {
  g_autoptr(GString) file = g_string_new(NULL);
  put_tables(file);
  PUT(file, 2, PACKED_SAMPLE);
  assert_folded("last", file, "main;load;copy()_[i] 5000\n");
  assert_folded("named", g_string_append(file, "\x70\x01"), "main;load;copy()_[i] 2\n");
}

static void test_damage(void) {
  g_autoptr(GString) file = g_string_new(NULL);
  put_tables(file);
  PUT(file, 2, "\x08\x01\x10\x01");             /* Too few values. */
  PUT(file, 2, "\x08\x63\x12\x03\x04\x00\x00"); /* An unknown location. */
  PUT(file, 2, "\x08\x01\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x10\x00\x10\x01");
  g_string_append(file, "\x80\x01\x01"); /* A field of the future. */
  PUT(file, 2, PACKED_SAMPLE);
  g_autoptr(EmRecording) recording = em_test_open_bytes(file->str, file->len - 1);
  em_assert_rows(recording, SAMPLES, "delay|main|1000\nobjects|?|4\n");
  em_assert_rows(recording, WARNINGS, "bad_record|2\ncut_off|1\nnegative_values|1\n");

  g_autofree char *path = em_test_write("nameless", file->str, strstr(file->str, "\x32") - file->str);
  g_auto(EmTestRun) run = em_test_run("info", path);
  g_assert_cmpint(run.status, ==, 1);
  em_assert_contains(run.err, "cut off before its names");
}

static void test_round_trip(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int line = 0; line < 300; line++) {
    for (int depth = g_test_rand_int_range(0, 6); depth > 0; depth--)
      g_string_append_printf(text, "f%d;", g_test_rand_int_range(0, 4));
    g_string_append_printf(text, "leaf %d\n", g_test_rand_int_range(1, G_MAXINT32));
  }
  g_autofree char *folded = em_test_write("stacks.txt", text->str, -1), *path = em_test_path("profile.pb.gz");
  g_auto(EmTestRun) run = em_test_run("export", folded, "--format=pprof", "-o", path),
                    before = em_test_run("export", folded, "--format=folded"),
                    after = em_test_run("export", path, "--format=folded");
  g_assert_cmpint(run.status, ==, 0);
  em_assert_contains(before.out, "leaf");
  g_assert_cmpstr(after.out, ==, before.out);
}

static void test_older_format(void) {
  g_autofree char *path = em_test_write(
      "heap.txt", "heap profile: 1: 64 [2: 128] @ heap/1048576\n1: 64 [2: 128] @ 0x41 0x42\n", -1);
  g_auto(EmTestRun) run = em_test_run("info", path);
  g_assert_cmpint(run.status, ==, 1);
  em_assert_contains(run.err, "go tool pprof -proto");
}

void add_pprof_tests(void) {
  g_test_add_func("/pprof/older-format", test_older_format);
  g_test_add_func("/pprof/value-types", test_value_types);
  g_test_add_func("/pprof/default-type", test_default_type);
  g_test_add_func("/pprof/damage", test_damage);
  g_test_add_func("/pprof/round-trip", test_round_trip);
}
