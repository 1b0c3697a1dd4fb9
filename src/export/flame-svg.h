/* A flame graph as one SVG file, which zooms, searches and shows tooltips in a browser, and is a plain
 * picture anywhere else. */
#pragma once

#include "analysis/call-tree.h"

#include <stdio.h>

/* The narrowest frames are left out where a browser could not cope with all, and the picture says so. */
void em_write_flame_svg(FILE *stream, const EmCallTree *tree, gboolean is_icicle, const char *title);
