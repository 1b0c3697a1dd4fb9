/* The symbols of code that a process generated, from the perf-PID.map that its runtime writes. */
#pragma once

#include "symbols/symbol-table.h"

/* Each line is "START SIZE NAME", with hexadecimal numbers. Of two at one address, the later counts. */
EmSymbolTable *em_jit_symbols_parse(EmSpan text);
/* The caller keeps `fd`. NULL for an empty file. */
EmSymbolTable *em_jit_symbols_read(int fd);
