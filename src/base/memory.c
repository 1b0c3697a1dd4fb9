#include "base/memory.h"

#include "base/error.h"
#include "base/units.h"

#include <sys/resource.h>
#include <unistd.h>

/* Without mapped files, which the kernel can drop. 0 without /proc. */
static gint64 measure_resident(void) {
  g_autofree char *text = NULL;
  if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL))
    return 0;
  char *rest = strchrnul(text, ' ');
  const gint64 resident = g_ascii_strtoll(rest, &rest, 10), shared = g_ascii_strtoll(rest, NULL, 10);
  return (resident - shared) * getpagesize();
}

EmMemoryWatch em_memory_watch_start(void) {
  struct rlimit limit = {RLIM_INFINITY};
  getrlimit(RLIMIT_RSS, &limit);
  const guint64 half = (guint64)sysconf(_SC_PHYS_PAGES) * getpagesize() / 2;
  return (EmMemoryWatch){measure_resident(), (gint64)MIN(half, limit.rlim_cur)};
}

gboolean em_memory_watch_check(const EmMemoryWatch *watch, GError **error) {
  return measure_resident() - watch->start <= watch->allowed ||
         em_fail(error, EM_ERROR_INPUT, _("it needs more than %s of memory"),
                 em_format_kilobytes((double)watch->allowed / 1024).text);
}
