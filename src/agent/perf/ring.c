#include "agent/perf/ring.h"

#include "agent/stream.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CPU_LIST_SIZE 4096

int em_perf_open(struct perf_event_attr *attributes, pid_t tid, int cpu) {
  /* An older kernel takes a larger struct as long as the fields that it does not know are zero. */
  attributes->size = sizeof *attributes;
  attributes->use_clockid = 1;
  attributes->clockid = CLOCK_MONOTONIC;
  return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* The list reads like "0-3,6". */
size_t em_perf_list_cpus(int **cpus) {
  char text[CPU_LIST_SIZE];
  FILE *file = fopen("/sys/devices/system/cpu/online", "re");
  if (!file || !fgets(text, sizeof text, file))
    snprintf(text, sizeof text, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
  if (file)
    fclose(file);
  size_t count = 0;
  *cpus = NULL;
  for (char *rest = text; *rest >= '0' && *rest <= '9'; rest += *rest == ',') {
    const long first = strtol(rest, &rest, 10), last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;
    for (long cpu = first; cpu <= last; cpu++) {
      *cpus = em_resize(*cpus, count + 1, sizeof **cpus);
      (*cpus)[count++] = (int)cpu;
    }
  }
  return count;
}

bool em_ring_map(EmRing *ring, int fd, size_t size) {
  const size_t page_size = getpagesize();
  size_t tried = page_size;
  while (tried <= size / 2)
    tried *= 2;
  for (; tried >= page_size; tried /= 2) {
    void *page = mmap(NULL, page_size + tried, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page != MAP_FAILED) {
      *ring = (EmRing){fd, page, tried};
      return true;
    }
    if (errno != EPERM && errno != ENOMEM)
      break;
  }
  return false;
}

void em_ring_drain(EmRing *ring, EmRecordFunc func, void *data) {
  static _Thread_local uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
  const uint8_t *bytes = (const uint8_t *)ring->page + getpagesize();
  const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
  for (uint64_t tail = ring->page->data_tail; tail < head;) {
    const size_t at = tail & (ring->size - 1), room = ring->size - at;
    const struct perf_event_header *record = (const void *)(bytes + at);
    const size_t size = record->size;
    if (size < sizeof *record || size > head - tail)
      break;
    if (size > room) {
      memcpy(joined, record, room);
      memcpy((uint8_t *)joined + room, bytes, size - room);
      record = (const void *)joined;
    }
    func(record, data);
    __atomic_store_n(&ring->page->data_tail, tail += size, __ATOMIC_RELEASE);
  }
  __atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

void em_ring_close(EmRing *ring) {
  munmap(ring->page, getpagesize() + ring->size);
  close(ring->fd);
  *ring = (EmRing){.fd = -1};
}
