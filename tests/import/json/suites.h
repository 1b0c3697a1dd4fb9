/* The parts of one test program. Each adds its cases. */
#pragma once

#include "support/support.h"

void add_reader_tests(void);
void add_trace_tests(void);
void add_round_trip_tests(void);
void add_profile_tests(void);
void add_pprof_tests(void);

/* Like em_test_write() and em_test_open_text(), for JSON that is spelt with single quotes. */
char *write_json(const char *name, const char *text);
EmRecording *open_json(const char *text);
