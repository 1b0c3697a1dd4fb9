/* Writes htrace files as hiprofiler_cmd does. */
#pragma once

#include "store/recording.h"

typedef enum { EM_TEST_RECORDS, EM_TEST_HIPERF, EM_TEST_STANDALONE = 1000 } EmTestSection;

/* When boot time was 0, real time read 1000 s. The monotonic clock is 1 s behind boot time. */
void em_test_htrace_section(GString *file, EmTestSection type, const char *plugin, const GString *body);
/* Appends a plugin's record from that second of real time. `data` is in the form of proto-text.h. */
void em_test_htrace_record(GString *body, const char *plugin, int second, const char *data);
/* A file of one section of records. */
EmRecording *em_test_htrace_open(const GString *body);
