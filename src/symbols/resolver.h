/* What the places in one module mean: for each, its function and the calls that are inlined there, with their
 * files and lines. A resolution shares nothing, so each module can have a thread. */
#pragma once

#include "base/id-map.h"
#include "base/strings.h"
#include "symbols/finder.h"

typedef struct {
  guint64 address;
  gboolean is_return;
  guint32 id;                       /* The caller's. */
  guint32 first_frame, frame_count; /* The result, outermost first. */
} EmPlace;

/* A return address lies after its call: on a later line, and in the next function if the call never returns.
 */
static inline guint64 em_place_instruction(const EmPlace *place) {
  return place->address - (place->is_return != 0);
}

typedef struct {
  EmStringId function, file; /* In the resolution's `texts`; names are demangled. */
  guint32 line;
} EmPlaceFrame;

typedef struct {
  GArray *places, *frames;
  EmStrings *texts;
  EmIdMap known; /* From where a text lies in a file to its id. */
} EmResolution;

EmResolution *em_resolution_new(void);
void em_resolution_free(EmResolution *resolution);

static inline EmPlace *em_resolution_place(const EmResolution *resolution, guint index) {
  return &g_array_index(resolution->places, EmPlace, index);
}

static inline EmPlaceFrame *em_resolution_frames(const EmResolution *resolution, const EmPlace *place) {
  return &g_array_index(resolution->frames, EmPlaceFrame, place->first_frame);
}

#define EM_ANY_KERNEL_MODULE "*"

/* Names the places that have no name yet. Only the symbols of `kernel_module` count; NULL is for those of
 * none. */
void em_resolve_names(EmResolution *resolution, const EmSymbolTable *table, const char *kernel_module);

typedef enum { EM_LINES_FOUND, EM_LINES_ABSENT, EM_LINES_NO_SUPPLEMENT, EM_LINES_DAMAGED } EmLinesStatus;

/* Adds files, lines and inlined calls, after the names. It sorts the places. */
EmLinesStatus em_resolve_lines(EmResolution *resolution, const EmModuleFiles *files,
                               const EmProgress *progress);

/* Whether `name` is that of a piece or a special copy that the compiler made of `function`: "f.cold",
 * "f(int) [clone .isra.0]". */
gboolean em_name_is_clone_of(const char *name, const char *function);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmResolution, em_resolution_free)
