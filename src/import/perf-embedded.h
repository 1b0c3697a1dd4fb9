/* The symbols that hiperf and simpleperf put into a recording, file by file: those that a sample hit. */
#pragma once

#include "import/perf-maps.h"

/* For a file's address or offset that the recording does not have. */
#define EM_EMBEDDED_UNKNOWN G_MAXUINT64

typedef struct {
  /* A link-time address, and its offset in the file or from the start of a kernel module. */
  guint64 address, offset;
  gboolean has_thumb; /* Then the lowest bit of a symbol's address is no part of it. */
  GArray *symbols;    /* Private. */
} EmEmbeddedFile;

typedef struct EmEmbedded EmEmbedded;

EmEmbedded *em_embedded_new(EmIngest *ingest);
void em_embedded_free(EmEmbedded *embedded);

/* A file whose symbols have their offsets as their addresses, until its fields say otherwise. */
EmEmbeddedFile *em_embedded_add_file(EmEmbedded *embedded, EmSpan path);
/* Without a size, it ends where the next begins. */
void em_embedded_add_symbol(EmEmbedded *embedded, EmEmbeddedFile *file, guint64 address, guint32 size,
                            EmSpan name);

/* Names the locations of all modules that have such symbols. */
void em_embedded_apply(const EmEmbedded *embedded, const EmPerfMaps *maps);
