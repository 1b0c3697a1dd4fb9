#include "symbols/provider.h"

#include "base/sandbox.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* The vDSO is no file, but every process has the same one in its memory. Its section headers end it. */
static int open_own_vdso(void) {
  const ElfW(Ehdr) *image = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
  const int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
  if (fd < 0 || pwrite(fd, image, image->e_shoff + (gsize)image->e_shnum * image->e_shentsize, 0) > 0)
    return fd;
  close(fd);
  return -1;
}

static int open_local_file(const EmFileProvider *provider, const char *path) {
  if (g_str_equal(path, EM_VDSO_PATH))
    return open_own_vdso();
  g_autofree char *seen = em_path_from_host(path);
  if (!g_path_is_absolute(seen) || !g_file_test(seen, G_FILE_TEST_IS_REGULAR))
    return -1;
  return open(seen, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

const EmFileProvider em_local_files = {open_local_file};
