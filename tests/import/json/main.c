#include "import/json/suites.h"
#include "support/support.h"

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  add_reader_tests();
  return g_test_run();
}
