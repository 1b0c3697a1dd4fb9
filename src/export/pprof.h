/* A call tree in pprof's format: a gzipped `perftools.profiles.Profile`. */
#pragma once

#include "analysis/call-tree.h"

#include <stdio.h>

/* Each node with weight of its own is a sample. Processes, threads and states become its labels. Addresses
 * and lines are written with `has_addresses`, which says that the tree was built with `keeps_addresses`.
 * Returns whether a weight had to be rounded, since pprof has only whole numbers. A failed write shows in
 * ferror(). */
gboolean em_write_pprof(FILE *stream, const EmCallTree *tree, gboolean has_addresses);
