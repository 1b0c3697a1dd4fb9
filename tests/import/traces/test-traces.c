#include "traces.h"

#include "import/import.h"
#include "support/proto-text.h"

void em_test_damage(const void *data, gsize size, int rounds) {
  g_autoptr(GRand) random = g_rand_new_with_seed(size);
  for (int round = 0; round < rounds; round++) {
    g_autofree guint8 *copy = g_memdup2(data, size);
    for (int i = 0; i <= round % 8; i++)
      copy[g_rand_int_range(random, 16, (int)size)] =
          copy[g_rand_int_range(random, 0, (int)size)] ^ (round & 1);
    g_autofree char *name = g_strdup_printf("damaged-%zu-%d", size, round);
    g_autofree char *path =
        em_test_write(name, copy, round % 5 ? (gssize)size : g_rand_int_range(random, 16, (int)size));
    g_autoptr(GError) error = NULL;
    g_autoptr(EmRecording) recording = em_open(path, NULL, &error);
    if (recording)
      em_assert_rows(recording,
                     "select count(*) from (select dur from sched union all select dur from thread_state "
                     "union all select dur from slice union all select dur from flow) where dur < -1",
                     "0\n");
    else
      em_assert_contains(error->message, ": it ");
  }
}

EmRecording *em_test_proto_open(const char *fields) {
  g_autoptr(GString) file = em_test_proto(g_string_new(NULL), "%s", fields);
  em_test_damage(file->str, file->len, 10);
  return em_test_open_bytes(file->str, file->len);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  em_test_add_htrace();
  em_test_add_long_trace();
  em_test_add_native_hook();
  em_test_add_perfetto();
  em_test_add_qnx();
  em_test_add_strace();
  em_test_add_trace_dat();
  em_test_add_track_events();
  return g_test_run();
}
