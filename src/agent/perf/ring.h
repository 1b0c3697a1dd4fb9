/* Opens perf events, and reads the ring buffer that the kernel fills for one. See perf_event_open(2). */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  int fd; /* Polls as readable each time that half of the ring has filled. */
  struct perf_event_mmap_page *page;
  size_t size; /* Of the data: a power of two. */
} EmRing;

/* `record` is whole and aligned, and lasts for one call. */
typedef void (*EmRecordFunc)(const struct perf_event_header *record, void *data);

/* Completes `attributes` with their size and CLOCK_MONOTONIC. `tid` or `cpu` may be -1, for all of them.
 * Returns a descriptor that closes on exec, or -1 with errno set. */
int em_perf_open(struct perf_event_attr *attributes, pid_t tid, int cpu);
/* The numbers of the CPUs that are online, in an array to be freed. Returns how many. */
size_t em_perf_list_cpus(int **cpus);

/* Maps the ring of the event `fd`, with at most `size` bytes of data: fewer if no more may be locked. The
 * ring then owns `fd`. Other events of the same CPU join it with PERF_EVENT_IOC_SET_OUTPUT. False sets errno.
 */
bool em_ring_map(EmRing *ring, int fd, size_t size);
/* Passes on the records that were there when it was called, and frees their room. */
void em_ring_drain(EmRing *ring, EmRecordFunc func, void *data);
void em_ring_close(EmRing *ring);
