#include "base/output.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean fail(const EmOutput *output, GError **error) {
  const char *cause = g_strerror(errno);
  if (!output->path)
    return em_fail(error, EM_ERROR_OUTPUT, _("Cannot write the output: %s."), cause);
  return em_fail(error, EM_ERROR_OUTPUT, _("Cannot write “%s”: %s."), output->path, cause);
}

static gboolean is_special(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

EmOutput *em_output_open(const char *path, int mode, GError **error) {
  g_autoptr(EmOutput) output = g_new0(EmOutput, 1);
  if (!path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout")) {
    output->stream = stdout;
  } else if (is_special(path)) {
    output->path = g_strdup(path);
    output->stream = fopen(path, "we");
  } else {
    char *target = realpath(path, NULL); /* Replace what a link points at, not the link. */
    output->path = target ? target : g_strdup(path);
    output->temporary = g_strconcat(output->path, ".part-XXXXXX", NULL);
    const int fd = g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC, mode);
    output->stream = fd < 0 ? NULL : fdopen(fd, "w");
  }
  if (output->stream)
    return g_steal_pointer(&output);
  fail(output, error);
  return NULL;
}

EmOutput *em_output_open_named(const char *path, GError **error) {
  if (!path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout") || is_special(path)) {
    em_fail(error, EM_ERROR_OUTPUT, _("Cannot write “%s”: a database needs a regular file."),
            path ? path : "-");
    return NULL;
  }
  return em_output_open(path, 0600, error);
}

gboolean em_output_commit(EmOutput *output, GError **error) {
  if (fflush(output->stream) != 0 || ferror(output->stream))
    return fail(output, error);
  /* After a power cut, the name could otherwise stand for neither the old bytes nor the new. */
  if (output->temporary && access(output->path, F_OK) == 0 && fsync(fileno(output->stream)) != 0 &&
      errno != EINVAL)
    return fail(output, error);
  if (output->temporary && rename(output->temporary, output->path) != 0)
    return fail(output, error);
  g_clear_pointer(&output->temporary, g_free);
  return TRUE;
}

void em_output_free(EmOutput *output) {
  if (output->stream && output->stream != stdout)
    fclose(output->stream);
  if (output->stream && output->temporary)
    unlink(output->temporary);
  g_free(output->temporary);
  g_free(output->path);
  g_free(output);
}

void em_write_text(FILE *stream, GString *text) {
  fwrite(text->str, 1, text->len, stream);
  g_string_truncate(text, 0);
}
