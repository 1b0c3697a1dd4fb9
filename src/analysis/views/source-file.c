#include "analysis/views/source-file.h"

#include "base/error.h"
#include "base/span.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define TAB_WIDTH 4

static const char *find_fault(const struct stat *status) {
  if (!S_ISREG(status->st_mode))
    return _("It is not a regular file");
  return status->st_size > (off_t)EM_SOURCE_MOST_MEGABYTES << 20 ? _("It is too large for a source file")
                                                                 : NULL;
}

/* Returns the fault, or NULL. Merely opening a device can have effects, so the path is looked at first. No
 * more than the stated size is read, since files under /proc state none and may never end. */
static const char *read_bytes(const char *path, GString *bytes) {
  struct stat status;
  const char *fault = stat(path, &status) ? g_strerror(errno) : find_fault(&status);
  if (fault)
    return fault;
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0)
    return g_strerror(errno);
  fault = fstat(descriptor, &status) ? g_strerror(errno) : find_fault(&status);
  if (!fault && status.st_size > 0) {
    const gssize size = read(descriptor, g_string_set_size(bytes, status.st_size)->str, status.st_size);
    fault = size < 0 ? g_strerror(errno) : NULL;
    g_string_truncate(bytes, MAX(size, 0));
  }
  close(descriptor);
  return !fault && memchr(bytes->str, '\0', bytes->len) ? _("It is not text") : fault;
}

static char *make_printable(EmSpan line) {
  g_autoptr(GString) text = g_string_new(NULL);
  guint column = 0;
  if (line.end > line.start && line.end[-1] == '\r')
    line.end--;
  for (const char *at = line.start; at < line.end; at++) {
    const gboolean starts_character = (*at & 0xc0) != 0x80;
    if (starts_character ? column >= EM_SOURCE_WIDEST_LINE : text->len > (gsize)4 * EM_SOURCE_WIDEST_LINE) {
      g_string_append(text, "…");
      break;
    }
    const guint width = *at == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
    for (guint i = 0; i < width; i++)
      g_string_append_c(text, *at == '\t' || *at == '\f' ? ' ' : *at);
    column += starts_character ? width : 0;
  }
  return em_text_printable(text->str);
}

GPtrArray *em_source_file_read(const char *path, GError **error) {
  g_autoptr(GString) bytes = g_string_new(NULL);
  g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
  const char *fault = read_bytes(path, bytes);
  for (EmSpan rest = {bytes->str, bytes->str + bytes->len}; !fault && !em_span_is_empty(rest);) {
    g_ptr_array_add(lines, make_printable(em_span_take_until(&rest, '\n')));
    if (lines->len > EM_SOURCE_MOST_LINES)
      fault = _("It is too large for a source file");
  }
  if (!fault)
    return g_steal_pointer(&lines);
  em_fail(error, EM_ERROR_INPUT, _("Cannot show “%s”: %s."), path, fault);
  return NULL;
}
