/* Names the locations of one module after another, and explains in warnings why symbols are missing. */
#pragma once

#include "ingest/ingest.h"
#include "symbols/provider.h"
#include "symbols/symbol-table.h"

#define EM_KERNEL_PATH "[kernel.kallsyms]"

/* Set the first two fields; the rest start as zeros. */
typedef struct {
  EmIngest *ingest;
  const EmFileProvider *provider;

  EmSymbolTable *file;   /* Of the open module, unless that is part of the kernel. */
  EmSymbolTable *kernel; /* Serves the kernel and its modules. */
  guint64 kernel_shift;  /* From recorded addresses to those of this boot. */
  char *kernel_module;   /* The name of the open module, if it is one of the kernel's. */
  EmIdMap names;         /* From a symbol's address to its demangled name. */
} EmSymboliser;

/* Whether the module has symbols. Open the kernel before its modules. */
gboolean em_symboliser_open(EmSymboliser *symboliser, guint32 id, gboolean is_vouched_for);
/* Completes the frame of a location in the open module. */
void em_symboliser_name(EmSymboliser *symboliser, const EmLocationRow *location, EmFrameRow *frame);
void em_symboliser_clear(EmSymboliser *symboliser);

/* Interns a symbol under its demangled name. */
EmStringId em_ingest_symbol(EmIngest *ingest, EmSpan name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmSymboliser, em_symboliser_clear)
