/* Walks a copy of a thread's stack, from the sampled instruction to where the thread began. It allocates
 * nothing, and gives no caller whose address lies outside the code of the process. */
#pragma once

#include "symbols/unwind/table.h"

#define EM_UNWIND_DEPTH_MAX 4096

/* What lies at an address. */
typedef struct {
  guint32 module;
  guint64 offset;
  EmUnwindTable *table;     /* NULL for generated code, and without the file. */
  gboolean is_file_missing; /* Then frame pointers are followed only where the ABI asks for them. */
  gboolean is_return;       /* Set by the walk. */
} EmCode;

/* FALSE if no code is mapped at `address`. */
typedef gboolean (*EmFindCode)(gpointer data, guint64 address, EmCode *code);

typedef enum {
  EM_STACK_WHOLE,
  EM_STACK_BEYOND_COPY,
  EM_STACK_NO_RULE,
  EM_STACK_NO_FILE,
  EM_STACK_TOO_DEEP,
} EmStackEnd;

/* Fills `frames`, innermost first, and returns how many there are: at least one. */
guint em_unwind(const EmThreadState *state, EmFindCode find, gpointer data,
                EmCode frames[EM_UNWIND_DEPTH_MAX], EmStackEnd *end);
