/* One program tests htrace, Perfetto, QNX's traces, strace's output and trace.dat. Each function adds its
 * cases. */
#pragma once

#include "support/support.h"

void em_test_add_htrace(void);
void em_test_add_long_trace(void);
void em_test_add_native_hook(void);
void em_test_add_perfetto(void);
void em_test_add_qnx(void);
void em_test_add_strace(void);
void em_test_add_trace_dat(void);
void em_test_add_track_events(void);

/* Opens `rounds` damaged copies. Each must open, or be refused with a cause. */
void em_test_damage(const void *data, gsize size, int rounds);
/* Opens a file of these fields, in the form of support/proto-text.h, after some damaged copies of it. */
EmRecording *em_test_proto_open(const char *fields);
