#include "import/input.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES (256 << 10)
#define CANCEL_CHECK_MS 100

static EmInput *new_input(void) {
  EmInput *input = g_new0(EmInput, 1);
  input->fd = -1;
  input->file_size = -1;
  input->capacity = BLOCK_BYTES;
  input->buffer = g_malloc(input->capacity);
  input->waiting = (EmSpan){input->buffer, input->buffer};
  return input;
}

EmInput *em_input_open(const char *path, EmProgress *progress, GError **error) {
  g_autoptr(EmInput) input = new_input();
  struct stat status;
  input->progress = progress;
  input->path = g_strdup(path);
  input->fd = g_str_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (input->fd < 0 || fstat(input->fd, &status) != 0) {
    em_fail(error, EM_ERROR_INPUT, "%s", g_strerror(errno));
    return NULL;
  }
  if (S_ISREG(status.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0) {
    input->file_size = status.st_size;
    input->modified = em_time_of(status.st_mtim);
  }
  return g_steal_pointer(&input);
}

EmInput *em_input_new_on(EmInput *inner, EmInputSource *source) {
  EmInput *input = new_input();
  input->inner = inner;
  input->source = source;
  input->progress = inner->progress;
  input->modified = inner->modified;
  input->path = g_strdup(inner->path);
  return input;
}

void em_input_free(EmInput *input) {
  while (input) {
    EmInput *inner = input->inner;
    if (input->source)
      input->source->free(input->source);
    if (input->fd >= 0)
      close(input->fd);
    g_clear_error(&input->error);
    g_free(input->buffer);
    g_free(input->path);
    g_free(input);
    input = inner;
  }
}

void em_input_restart(EmInput *top, EmInput *layer) {
  g_assert(layer);
  for (EmInput *above = top; above && above != layer; above = above->inner)
    if (above->inner == layer)
      above->inner = NULL;
  if (top != layer)
    em_input_free(top);
  if (layer->fd >= 0)
    close(layer->fd);
  g_clear_error(&layer->error);
  *layer = (EmInput){.modified = layer->modified,
                     .path = layer->path,
                     .inner = layer->inner,
                     .source = layer->source,
                     .progress = layer->progress,
                     .fd = -1,
                     .file_size = -1,
                     .buffer = layer->buffer,
                     .capacity = layer->capacity,
                     .waiting = {layer->buffer, layer->buffer}};
}

gboolean em_input_check(EmInput *input, GError **error) {
  if (!input->error)
    return TRUE;
  g_clear_error(error);
  g_propagate_error(error, g_steal_pointer(&input->error));
  return FALSE;
}

static gsize read_file(EmInput *input, char *buffer, gsize size) {
  em_progress_set(input->progress,
                  input->file_size > 0 ? (double)input->offset / (double)input->file_size : -1);
  while (!em_progress_is_cancelled(input->progress)) {
    if (input->file_size < 0 && poll(&(struct pollfd){input->fd, POLLIN, 0}, 1, CANCEL_CHECK_MS) <= 0)
      continue;
    const ssize_t got = read(input->fd, buffer, size);
    if (got >= 0)
      return got;
    if (errno != EINTR && errno != EAGAIN)
      return em_fail(&input->error, EM_ERROR_INPUT, "%s", g_strerror(errno));
  }
  return 0;
}

gboolean em_input_note_unpacked(EmInput *input, gsize size) {
  EmInput *file = input;
  while (file->inner)
    file = file->inner;
  file->unpacked += (gint64)size;
  if (!input->error && file->unpacked > EM_UNPACKED_FREELY &&
      file->unpacked / EM_UNPACKED_RATIO_MAX > em_input_position(file))
    em_fail(&input->error, EM_ERROR_INPUT, _("it unpacks to more than %d times its size"),
            EM_UNPACKED_RATIO_MAX);
  if (!input->error && input->may_go_on)
    input->may_go_on(input->maker, &input->error);
  input->at_end |= input->error != NULL;
  return !input->error;
}

static gsize read_more(EmInput *input, char *buffer, gsize size) {
  gsize got = input->fd >= 0 ? read_file(input, buffer, size)
                             : input->source->read(input->source, input, buffer, size);
  if (!got && input->inner) {
    input->is_cut |= input->inner->is_cut;
    if (!input->error)
      input->error = g_steal_pointer(&input->inner->error);
  }
  if (!input->error && em_progress_is_cancelled(input->progress))
    got = em_fail(&input->error, EM_ERROR_CANCELLED, _("it was cancelled"));
  return got && em_input_note_unpacked(input, input->fd < 0 ? got : 0) ? got : 0;
}

EmSpan em_input_fill(EmInput *input, gsize size) {
  gsize have = em_span_length(input->waiting);
  if (input->at_end)
    return input->waiting;
  if (size > EM_INPUT_ITEM_MAX) {
    em_fail(&input->error, EM_ERROR_INPUT, _("it has a line or record of more than %d MB"),
            EM_INPUT_ITEM_MAX >> 20);
    input->at_end = TRUE;
    return input->waiting = (EmSpan){input->buffer, input->buffer};
  }
  memmove(input->buffer, input->waiting.start, have);
  if (size > input->capacity)
    input->buffer = g_realloc(input->buffer, input->capacity = size * 2);
  while (have < size && !input->at_end) {
    const gsize got = read_more(input, input->buffer + have, input->capacity - have);
    have += got;
    input->offset += (gint64)got;
    input->at_end = got == 0;
  }
  return input->waiting = (EmSpan){input->buffer, input->buffer + have};
}

gboolean em_input_skip(EmInput *input, guint64 size) {
  while (size > em_span_length(input->waiting)) {
    size -= em_span_length(input->waiting);
    input->waiting.start = input->waiting.end;
    if (em_span_is_empty(em_input_fill(input, 1)))
      return FALSE;
  }
  input->waiting.start += size;
  return TRUE;
}

gboolean em_input_line(EmInput *input, EmSpan *line) {
  const char *end = em_span_find_char(input->waiting, '\n');
  while (!end && !input->at_end) {
    const gsize searched = em_span_length(input->waiting);
    const EmSpan more = em_input_fill(input, searched + 1);
    end = em_span_find_char((EmSpan){more.start + MIN(searched, em_span_length(more)), more.end}, '\n');
  }
  if (em_span_is_empty(input->waiting))
    return FALSE;
  *line = (EmSpan){input->waiting.start, end ? end : input->waiting.end};
  input->waiting.start = end ? end + 1 : input->waiting.end;
  input->lacks_line_end = !end && !em_span_is_empty(em_span_trim(*line));
  input->line_number++;
  while (line->end > line->start && line->end[-1] == '\r')
    line->end--;
  return TRUE;
}

/* Moves up to `size` bytes to a temporary file, which it returns even after a failure. */
static int move_to_file(EmInput *input, guint64 size) {
  const int fd = em_open_scratch_file();
  int failure = fd < 0 ? errno : 0;
  for (EmSpan data; size && !failure && !em_span_is_empty(data = em_input_peek(input, 1));) {
    const ssize_t written = write(fd, data.start, MIN(size, em_span_length(data)));
    failure = written < 0 ? errno : 0;
    em_input_skip(input, MAX(written, 0));
    size -= MAX(written, 0);
  }
  if (failure && !input->error)
    em_fail(&input->error, EM_ERROR_OUTPUT, _("a temporary file failed: %s"), g_strerror(failure));
  return fd;
}

EmInput *em_input_split_off(EmInput *input, guint64 size) {
  EmInput *part = new_input();
  const gint64 start = em_input_position(input);
  part->fd = move_to_file(input, size);
  part->file_size = em_input_position(input) - start;
  part->progress = input->progress;
  part->modified = input->modified;
  if (input->error)
    g_clear_pointer(&part, em_input_free);
  else
    lseek(part->fd, 0, SEEK_SET);
  return part;
}

gboolean em_input_make_seekable(EmInput *input) {
  if (input->file_size >= 0)
    return TRUE;
  const int fd = move_to_file(input, G_MAXUINT64);
  if (input->fd >= 0)
    close(input->fd);
  input->fd = fd;
  if (input->error)
    return FALSE;
  lseek(fd, 0, SEEK_SET);
  input->file_size = input->offset;
  input->offset = 0;
  input->at_end = FALSE;
  return TRUE;
}

GBytes *em_input_read_at(EmInput *input, guint64 offset, guint64 size) {
  if (offset > (guint64)input->file_size || size > input->file_size - offset || size > EM_INPUT_ITEM_MAX)
    return NULL;
  g_autofree guint8 *data = g_malloc(size + 1);
  if (pread(input->fd, data, size, (off_t)offset) != (ssize_t)size)
    return NULL;
  return g_bytes_new_take(g_steal_pointer(&data), size);
}
