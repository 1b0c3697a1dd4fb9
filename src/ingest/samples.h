/* Interns locations and stacks, so that a sample is a row of integers.
 * Raw locations get their symbols at the end, each distinct one once; or, in a live recording, as they come,
 * with lines and inlined frames at the end. */
#pragma once

#include "ingest/frame-table.h"
#include "ingest/ingest.h"
#include "symbols/finder.h"

typedef struct EmSamples EmSamples;

EmSamples *em_samples_new(EmIngest *ingest);
void em_samples_free(EmSamples *samples);

/* Where files are sought. It lives as long as `samples`. */
EmFinder *em_samples_finder(EmSamples *samples);

/* A new module. Its entry in the catalog may be completed until the end. */
EmModuleId em_samples_add_module(EmSamples *samples, EmStringId path, EmFrameFlags flags);
/* Says that this machine's file is the recorded one, although there is no build id to prove it. */
void em_samples_vouch_for(EmSamples *samples, EmModuleId module);

/* Says that symbols come through em_samples_set_symbols(), whose caller also warns of those that do not. */
void em_samples_await_symbols(EmSamples *samples);
/* Names the module's locations, past and future, and takes `table`. It replaces an earlier one. */
void em_samples_set_symbols(EmSamples *samples, EmModuleId module, EmSymbolTable *table);
gsize em_samples_count_locations(const EmSamples *samples, EmModuleId module);

/* A file offset in a module; an address for the kernel, JIT code and module 0. */
EmLocationId em_samples_locate(EmSamples *samples, EmModuleId module, guint64 offset, gboolean is_return);
/* A location that the source has already named. The frame's `id` and `location` are ignored. */
EmLocationId em_samples_name(EmSamples *samples, const EmFrameRow *frame);
/* The stack of `callers` (0 for none) and one more frame inside them. */
EmStackId em_samples_push(EmSamples *samples, EmStackId callers, EmLocationId location);

void em_samples_add(EmSamples *samples, EmUtid utid, EmStringId event, EmSampleRow row);
/* Writes the new locations and their frames, as far as their symbols are known. */
void em_samples_commit(EmSamples *samples);
/* Finds the symbols, and writes the locations and their frames. */
void em_samples_finish(EmSamples *samples);
