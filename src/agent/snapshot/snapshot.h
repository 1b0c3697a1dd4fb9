/* Sends the frames of protocol-snapshot.h. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Of the thread `id`, or of all threads of its process. Fails the stream if there is none. */
void em_snapshot_take(pid_t id, bool is_whole_process);
