/* The search for one module's symbols, and what they say of its locations. A job touches no recording, so
 * several run at once. */
#pragma once

#include "store/catalog.h"
#include "symbols/resolver.h"

#define EM_KERNEL_PATH "[kernel.kallsyms]"

/* What the jobs of one recording share. Set the fields before the mutex; the rest start as zeros. */
typedef struct {
  const EmFinder *finder;
  const EmProgress *progress;
  gboolean is_from_this_machine; /* Whether its JIT maps may still be in /tmp. */
  const char *kernel_release, *kernel_build_id, *kernel_base_symbol;
  guint64 kernel_base;
  gboolean is_kernel_vouched_for;

  GMutex mutex; /* Guards what follows. */
  gboolean has_read_kallsyms, is_running_kernel;
  EmSymbolTable *kallsyms;
  EmSymbolStatus kallsyms_status;
  guint64 kallsyms_shift; /* From recorded addresses to the table's. */
} EmJobContext;

void em_job_context_clear(EmJobContext *context);

typedef struct {
  guint32 id; /* 0 for a library that a text format names. */
  EmModule module;
  EmWantedFile wanted;
  EmResolution *resolution; /* Its places come with the offsets of the locations as their addresses. */
  GArray *known_addresses;  /* By place: the guint64 that its frame has had so far. */
  Elf *held;                /* The module's file, if it is at hand already. */

  EmSymbolState state;
  gboolean has_link_addresses; /* Whether the places' addresses are those that frames show. */
  gboolean is_matched_by_name;
  char *build_id, *damaged_path; /* Of the files that it met; or NULL. */
  char *used_paths[3];           /* The binary, the debug file and its supplement; each may be NULL. */
} EmModuleJob;

void em_module_job_run(EmModuleJob *job, EmJobContext *context);
void em_module_job_free(EmModuleJob *job);
