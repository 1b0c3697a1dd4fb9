/* One program tests QNX's traces, strace's output and trace.dat. Each function adds its cases. */
#pragma once

#include "support/support.h"

void em_test_add_qnx(void);
void em_test_add_strace(void);
void em_test_add_trace_dat(void);

/* Opens `rounds` damaged copies. Each must open, or be refused with a cause. */
void em_test_damage(const void *data, gsize size, int rounds);
