#include "import/wrappers.h"

#include "base/error.h"
#include "import/terminal-text.h"

#include <archive.h>
#include <archive_entry.h>
#include <gio/gio.h>

#define MAX_NESTING 8
#define SIGNATURE_BYTES 512

typedef struct {
  EmInputSource source;
  GConverter *converter;
  const char *restart; /* The signature of a further stream that may follow, or NULL. */
  gboolean is_finished;
} Conversion;

static gsize convert(EmInputSource *source, EmInput *input, char *buffer, gsize size) {
  Conversion *conversion = (Conversion *)source;
  gsize written = 0;
  /* A converter drops the output of a call that fails, so small steps lose little before damage. */
  size = MIN(size, 16384);
  while (!written) {
    const EmSpan data = em_input_peek(input->inner, 16);
    if (conversion->is_finished) {
      if (!conversion->restart || !em_span_has_prefix(data, conversion->restart))
        return 0;
      g_converter_reset(conversion->converter);
    }
    if (em_span_is_empty(data) && G_IS_CHARSET_CONVERTER(conversion->converter))
      return 0;
    gsize taken = 0;
    const GConverterResult result =
        g_converter_convert(conversion->converter, data.start, em_span_length(data), buffer, size,
                            G_CONVERTER_NO_FLAGS, &taken, &written, NULL);
    if (result == G_CONVERTER_ERROR) {
      input->is_cut = TRUE;
      return 0;
    }
    conversion->is_finished = result == G_CONVERTER_FINISHED;
    em_input_skip(input->inner, taken);
  }
  return written;
}

static void free_conversion(EmInputSource *source) {
  g_object_unref(((Conversion *)source)->converter);
  g_free(source);
}

static EmInput *open_conversion(EmInput *inner, GConverter *converter, const char *restart) {
  Conversion *conversion = g_new(Conversion, 1);
  *conversion = (Conversion){{convert, free_conversion}, converter, restart, FALSE};
  return em_input_new_on(inner, &conversion->source);
}

static EmInput *open_gzip(EmInput *inner) {
  return open_conversion(inner, G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP)),
                         "\x1f\x8b");
}

static EmInput *open_zlib(EmInput *inner) {
  return open_conversion(inner, G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB)), NULL);
}

static EmInput *open_utf16(EmInput *inner) {
  return open_conversion(inner, G_CONVERTER(g_charset_converter_new("UTF-8", "UTF-16", NULL)), NULL);
}

static EmInput *open_plain(EmInput *inner) {
  return inner;
}

typedef struct {
  EmInputSource source;
  struct archive *archive;
  EmInput *inner;
  const char *member; /* Its name; NULL past the last. */
} Archive;

static la_ssize_t feed_archive(struct archive *archive, void *data, const void **buffer) {
  EmInput *inner = ((Archive *)data)->inner;
  const EmSpan bytes = em_input_peek(inner, 1);
  *buffer = bytes.start;
  em_input_skip(inner, em_span_length(bytes));
  return (la_ssize_t)em_span_length(bytes);
}

/* Moves to the next file, past folders and the metadata that macOS adds. */
static const char *next_member(struct archive *archive) {
  struct archive_entry *entry = NULL;
  for (int status;
       (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN;) {
    const char *name = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) == AE_IFREG &&
        !(name && (g_str_has_prefix(name, "._") || strstr(name, "/._"))))
      return name ? name : "";
  }
  return NULL;
}

static gsize read_archive(EmInputSource *source, EmInput *input, char *buffer, gsize size) {
  Archive *self = (Archive *)source;
  const la_ssize_t got = self->member ? archive_read_data(self->archive, buffer, MIN(size, 16384)) : 0;
  const char *cause = archive_error_string(self->archive);
  input->is_cut = got < 0 || (!self->member && cause);
  if (input->is_cut && !input->offset && !input->inner->error)
    em_fail(&input->error, EM_ERROR_INPUT,
            archive_read_has_encrypted_entries(self->archive) > 0
                ? _("it is encrypted; unpack it with its password first")
                : _("it is cut off, damaged, or packed in a way that cannot be read (%s)"),
            cause ? cause : "?");
  return MAX(got, 0);
}

static void free_archive(EmInputSource *source) {
  archive_read_free(((Archive *)source)->archive);
  g_free(source);
}

static EmInput *open_archive(EmInput *inner) {
  Archive *self = g_new(Archive, 1);
  *self = (Archive){{read_archive, free_archive}, archive_read_new(), inner, NULL};
  archive_read_support_filter_bzip2(self->archive);
  archive_read_support_filter_lz4(self->archive);
  archive_read_support_filter_zstd(self->archive);
  archive_read_support_filter_xz(self->archive);

  archive_read_support_format_empty(self->archive);
  archive_read_support_format_zip_streamable(self->archive);
  archive_read_support_format_tar(self->archive);
  archive_read_support_format_raw(self->archive);
  if (archive_read_open(self->archive, self, NULL, feed_archive, NULL) == ARCHIVE_OK)
    self->member = next_member(self->archive);
  return em_input_new_on(inner, &self->source);
}

/* NULL for any other input, and for one that is only compressed. */
static Archive *archive_of(const EmInput *input) {
  Archive *self = input->source && input->source->read == read_archive ? (Archive *)input->source : NULL;
  return self && self->member && archive_format(self->archive) != ARCHIVE_FORMAT_RAW ? self : NULL;
}

const char *em_input_member_name(const EmInput *content) {
  while (content && !archive_of(content))
    content = content->inner;
  return content ? archive_of(content)->member : NULL;
}

gboolean em_input_next_member(EmInput **content) {
  for (EmInput *layer = *content; layer; layer = layer->inner) {
    Archive *self = archive_of(layer);
    if (self && (self->member = next_member(self->archive))) {
      em_input_restart(*content, layer);
      *content = em_input_unwrap(layer);
      return TRUE;
    }
  }
  return FALSE;
}

static const struct {
  const char *signature;
  gsize offset;
  gsize skip; /* Bytes before the wrapped data. */
  EmInput *(*open)(EmInput *inner);
} wrappers[] = {
    {"\x1f\x8b", 0, 0, open_gzip},
    {"\x78\x9c", 0, 0, open_zlib},
    {"\x78\xda", 0, 0, open_zlib},
    {"\x78\x01", 0, 0, open_zlib},
    {"TRACE:\n\x78", 0, 7, open_zlib},
    {"capturing trace... done\nTRACE:\n\x78", 0, 31, open_zlib},
    {"\x28\xb5\x2f\xfd", 0, 0, open_archive},
    {"\x50\x2a\x4d\x18", 0, 0, open_archive}, /* pzstd's. */
    {"\3757zXZ", 0, 0, open_archive},
    {"1AY&SY", 4, 0, open_archive},
    {"\x04\x22\x4d\x18", 0, 0, open_archive},
    {"\x02\x21\x4c\x18", 0, 0, open_archive}, /* lz4's older frames. */
    {"PK\x03\x04", 0, 0, open_archive},
    {"ustar", 257, 0, open_archive},
    {"\xff\xfe", 0, 0, open_utf16},
    {"\xfe\xff", 0, 0, open_utf16},
    {"\xef\xbb\xbf", 0, 3, open_plain},
};

EmInput *em_input_unwrap(EmInput *input) {
  int depth = 0;
  for (const EmInput *layer = input->inner; layer; layer = layer->inner)
    depth++;
  for (; depth <= MAX_NESTING; depth++) {
    const EmSpan head = em_input_peek(input, SIGNATURE_BYTES);
    guint row = 0;
    while (
        row < G_N_ELEMENTS(wrappers) &&
        !(em_span_length(head) > wrappers[row].offset &&
          em_span_has_prefix((EmSpan){head.start + wrappers[row].offset, head.end}, wrappers[row].signature)))
      row++;
    if (row == G_N_ELEMENTS(wrappers))
      return em_input_mend_text(input);
    em_input_skip(input, wrappers[row].skip);
    input = wrappers[row].open(input);
  }
  if (!input->error)
    em_fail(&input->error, EM_ERROR_INPUT, _("it is packed more than %d levels deep"), MAX_NESTING);
  return input;
}
