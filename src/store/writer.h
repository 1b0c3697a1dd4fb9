/* Writes a recording, from one thread, in bounded memory.
 *
 * Rows wait in a growing buffer for each track, packed to a few bytes each unless the track is busy. A full
 * buffer becomes a chunk, and when all together pass one byte budget, they all do. Rows may come in any
 * order. */
#pragma once

#include "store/catalog.h"

typedef struct EmWriter EmWriter;

typedef enum {
  EM_WRITE_ONCE, /* No journal: the file means nothing until em_writer_finish(). */
  EM_WRITE_LIVE, /* Each em_writer_commit() can be read at once, and survives a crash. */
} EmWriteMode;

/* `path` is absent or empty. Errors give the bare cause. */
EmWriter *em_writer_new(const char *path, EmWriteMode mode, GError **error);
void em_writer_free(EmWriter *writer);

/* The caller fills it; it is saved with every commit. */
EmCatalog *em_writer_catalog(EmWriter *writer);
EmTrackId em_writer_add_track(EmWriter *writer, const EmTrack *track);
/* `row` is the struct of the track's kind, and `size` its size. A failure shows at the next commit. */
void em_writer_append(EmWriter *writer, EmTrackId track, const void *row, gsize size);

/* For tests: makes buffers spill early. */
void em_writer_set_budget(EmWriter *writer, gsize bytes);
/* About the size that the file would have if it were finished after the last commit. */
gint64 em_writer_size(const EmWriter *writer);

/* Fails once a chunk could not be written, which spares a long import the rest of its work. */
gboolean em_writer_check(EmWriter *writer, GError **error);
/* After a live recording has failed to commit: ends it at the commit before, with `failure` as the reason if
 * that can still be written. Only em_writer_free() may follow. */
void em_writer_give_up(EmWriter *writer, const char *failure);
gboolean em_writer_commit(EmWriter *writer, GError **error);
/* Writes the rest and leaves one self-contained file. Only em_writer_free() may follow. */
gboolean em_writer_finish(EmWriter *writer, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmWriter, em_writer_free)
