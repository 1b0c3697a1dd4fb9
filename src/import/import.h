/* From any supported file to a recording. Errors are one sentence that names the file and the cause. */
#pragma once

#include "base/output.h"
#include "base/progress.h"
#include "store/recording.h"

/* Converts `path` ("-" for standard input) into the recording `output`, which is whole or untouched. */
gboolean em_import(const char *path, const char *output, EmProgress *progress, GError **error);

/* Whether em_open() would know what to do with `path`, judging by its first bytes. It takes nothing from a
 * pipe, which passes. */
gboolean em_recognise(const char *path, GError **error);

/* Opens a recording as it is, and any other file through the cache, where it is imported once. */
EmRecording *em_open(const char *path, EmProgress *progress, GError **error);

/* Whether `path` is a file that em_open() takes as it is. */
gboolean em_is_recording(const char *path);
/* Imports a foreign file once more, without committing `output`; strings keep the ids that they have in
 * `earlier`. */
gboolean em_import_again(const char *path, EmOutput *output, const EmCatalog *earlier, EmProgress *progress,
                         GError **error);
