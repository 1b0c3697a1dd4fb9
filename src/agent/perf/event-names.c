#include "agent/perf/event-names.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* In the order of the kernel's numbers, each with its other name. */
static const char *const hardware[][2] = {{"cycles", "cpu-cycles"},
                                          {"instructions"},
                                          {"cache-references"},
                                          {"cache-misses"},
                                          {"branches", "branch-instructions"},
                                          {"branch-misses"},
                                          {"bus-cycles"},
                                          {"stalled-cycles-frontend", "idle-cycles-frontend"},
                                          {"stalled-cycles-backend", "idle-cycles-backend"},
                                          {"ref-cycles"}};
static const char *const software[][2] = {{"cpu-clock"},
                                          {"task-clock"},
                                          {"page-faults", "faults"},
                                          {"context-switches", "cs"},
                                          {"cpu-migrations", "migrations"},
                                          {"minor-faults"},
                                          {"major-faults"},
                                          {"alignment-faults"},
                                          {"emulation-faults"}};

static bool choose(struct perf_event_attr *attributes, uint32_t type, uint64_t config) {
  attributes->type = type;
  attributes->config = config;
  return true;
}

static bool is_either(const char *name, const char *const names[2]) {
  return strcmp(name, names[0]) == 0 || (names[1] && strcmp(name, names[1]) == 0);
}

static bool find_cache_event(const char *name, struct perf_event_attr *attributes) {
  static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
  static const char *const accesses[][2] = {
      {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
  for (size_t cache = 0; cache < COUNT(caches); cache++) {
    const size_t length = strlen(caches[cache]);
    if (strncmp(name, caches[cache], length) != 0 || name[length] != '-')
      continue;
    for (size_t access = 0; access < COUNT(accesses); access++)
      if (is_either(name + length + 1, accesses[access]))
        return choose(attributes, PERF_TYPE_HW_CACHE,
                      cache | access << 8 | (strstr(name, "misses") ? 1 << 16 : 0));
  }
  return false;
}

bool em_event_from_name(const char *name, struct perf_event_attr *attributes) {
  for (size_t i = 0; i < COUNT(hardware); i++)
    if (is_either(name, hardware[i]))
      return choose(attributes, PERF_TYPE_HARDWARE, i);
  for (size_t i = 0; i < COUNT(software); i++)
    if (is_either(name, software[i]))
      return choose(attributes, PERF_TYPE_SOFTWARE, i);
  if (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")])
    return choose(attributes, PERF_TYPE_RAW, strtoull(name + 1, NULL, 16));
  return find_cache_event(name, attributes);
}
