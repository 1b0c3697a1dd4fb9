/* Work that may never return, such as reading the memory of a process that is stuck in the kernel.
 *
 * It runs in a child, which is killed when it is late and dies with the agent. The kernel lets go of a thread
 * when its tracer dies, so no way of ending leaves one paused. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory that errands can write to. */
void *em_errand_share(size_t size);
/* Returns whether `work` finished. `is_hopeless` may be NULL, and is asked from time to time. */
bool em_errand_run(void (*work)(void *data), bool (*is_hopeless)(void *data), void *data);
