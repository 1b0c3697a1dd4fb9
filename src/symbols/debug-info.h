/* Source files, lines and inlined calls, from DWARF.
 *
 * All addresses of a file are asked for at once. Only the units that hold one are read, each once, and within
 * them only the functions that hold one. */
#pragma once

#include "base/progress.h"

#include <gelf.h>

/* The texts last as long as the EmDebugInfo, and are NULL where unknown. */
typedef struct {
  const char *function; /* As the linker spells it, if the DWARF says. */
  const char *file;     /* Absolute, if the unit's folder is. */
  guint line;           /* Where it calls the next frame; in the last, the address's own. */
} EmSourceFrame;

/* The function that holds the address with that index, then those inlined into it there. */
typedef void (*EmSourceFunc)(guint index, const EmSourceFrame *frames, guint count, gpointer data);

typedef struct EmDebugInfo EmDebugInfo;

/* NULL if the DWARF is absent or damaged. `supplement` is the file of dwz, if `elf` refers to one. Neither
 * can be used for other DWARF afterwards. */
EmDebugInfo *em_debug_info_open(Elf *elf, Elf *supplement);
void em_debug_info_free(EmDebugInfo *info);

/* `addresses` ascend. `found` is called at most once for each, in any order. Returns FALSE if it met damage.
 */
gboolean em_debug_info_resolve(EmDebugInfo *info, const guint64 *addresses, guint count, EmSourceFunc found,
                               gpointer data, const EmProgress *progress);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmDebugInfo, em_debug_info_free)
