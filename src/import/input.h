/* A stream of bytes, read in large blocks, as lines or as records.
 *
 * An input may sit on top of another, which it unpacks. A failure is kept in `error` and reads as the end of
 * the data, so a decoder's loop needs no checks of its own. */
#pragma once

#include "base/progress.h"
#include "base/span.h"

/* The longest line or record, beyond which the input is refused. */
#define EM_INPUT_ITEM_MAX (64 << 20)

/* Past that many bytes, packed data may not grow by more than that factor. A profile of one loop comes to a
 * few hundred. */
#define EM_UNPACKED_FREELY (256 << 20)
#define EM_UNPACKED_RATIO_MAX 5000

typedef struct EmInput EmInput;

/* What an input reads from. `read` returns 0 at the end, having set `error` or `is_cut` if that came early.
 */
typedef struct EmInputSource {
  gsize (*read)(struct EmInputSource *source, EmInput *input, char *buffer, gsize size);
  void (*free)(struct EmInputSource *source);
} EmInputSource;

struct EmInput {
  GError *error;           /* The bare cause. */
  gboolean is_cut;         /* Packed data broke off. */
  gboolean lacks_line_end; /* The line that was last returned had none. */
  gint64 line_number;
  gint64 modified; /* Of the file, in nanoseconds of the real-time clock; 0 if unknown. */
  char *path;      /* Of the outermost file, as it was given. */
  /* Optional: asked for each block whether what is made of the data is still within its limits. */
  gboolean (*may_go_on)(gpointer maker, GError **error);
  gpointer maker;

  /* Private. */
  gint64 unpacked; /* Of the outermost input: the bytes of all that lie in it. */
  EmInput *inner;
  EmInputSource *source;
  EmProgress *progress;
  int fd;
  gint64 file_size, offset; /* `file_size` is -1 unless `fd` can seek. `offset` is that of `waiting.end`. */
  char *buffer;
  gsize capacity;
  EmSpan waiting;
  gboolean at_end;
};

/* "-" is standard input. The error gives the bare cause. */
EmInput *em_input_open(const char *path, EmProgress *progress, GError **error);
/* Takes both. */
EmInput *em_input_new_on(EmInput *inner, EmInputSource *source);
void em_input_free(EmInput *input);
/* Frees the inputs from `top` down to `layer`, which forgets what it has read and starts on what its source
 * gives next. */
void em_input_restart(EmInput *top, EmInput *layer);
/* Hands over the failure, if there was one. It replaces `error`: what a decoder made of the early end matters
 * less than why it came. */
gboolean em_input_check(EmInput *input, GError **error);

EmSpan em_input_fill(EmInput *input, gsize size);

/* The bytes that come next: at least `size`, unless the data ends. They last until the next call. */
static inline EmSpan em_input_peek(EmInput *input, gsize size) {
  return em_span_length(input->waiting) >= size ? input->waiting : em_input_fill(input, size);
}

/* For decoders that unpack data themselves. FALSE, with the input failed, beyond the limits. */
gboolean em_input_note_unpacked(EmInput *input, gsize size);
/* Whether that many bytes were there. */
gboolean em_input_skip(EmInput *input, guint64 size);
/* The next line, without its LF or CRLF. It lasts until the next call. */
gboolean em_input_line(EmInput *input, EmSpan *line);
/* How many bytes have been taken. */
static inline gint64 em_input_position(const EmInput *input) {
  return input->offset - (gint64)em_span_length(input->waiting);
}

/* Takes up to `size` bytes as an input of their own, in a temporary file. NULL once `input` has failed. */
EmInput *em_input_split_off(EmInput *input, guint64 size);
/* Makes em_input_read_at() possible, through a temporary file if need be. Call before taking anything. */
gboolean em_input_make_seekable(EmInput *input);
/* NULL unless all those bytes are there. Does not move the stream. */
GBytes *em_input_read_at(EmInput *input, guint64 offset, guint64 size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmInput, em_input_free)
