#include "symbols/provider.h"

#include <fcntl.h>

static int open_local_file(const EmFileProvider *provider, const char *path) {
  if (!g_path_is_absolute(path) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return -1;
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

const EmFileProvider em_local_files = {open_local_file};
