/* Devices for tests: a folder with mksh, `cat`, `rm` and the scripts of mocks/, which replay made-up files.
 */
#pragma once

#include "support/sshd.h"

/* A process that every device lists. */
#define BENCH_PID "24590"
#define BENCH_PROCESS "navigation_service"

typedef struct {
  char *folder;
  EmTestSshd *sshd; /* NULL for OpenHarmony. */
} Bench;

/* Saves the node "phone", and puts hdc on this process's PATH. */
Bench *bench_new_openharmony(void);
/* Saves the node "ecu". */
Bench *bench_new_qnx(EmTestSshdFlags flags);
/* Waits for the device to be rid of the tasks' files. */
void bench_free(Bench *bench);

void bench_write(const Bench *bench, const char *name, const char *text);
void bench_remove(const Bench *bench, const char *name);
/* A file of its folder, to be freed. "calls" has a line for each recording tool that has started. */
char *bench_read(const Bench *bench, const char *name);
guint bench_count_calls(const Bench *bench);
/* One of the words that the mocks know, such as the name of a tool that is to fail. It empties "calls". */
void bench_set_fault(const Bench *bench, const char *fault);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)
