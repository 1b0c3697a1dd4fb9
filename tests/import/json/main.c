#include "import/json/suites.h"

char *write_json(const char *name, const char *text) {
  g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
  return em_test_write(name, json, -1);
}

EmRecording *open_json(const char *text) {
  g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
  return em_test_open_text(json);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  add_reader_tests();
  add_trace_tests();
  add_round_trip_tests();
  add_profile_tests();
  add_pprof_tests();
  return g_test_run();
}
