#include "agent/live/mappings.h"

#include "agent/metrics/procfs.h"
#include "agent/stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The largest guard that a C library puts under a thread's stack by itself. */
#define GUARD_MAX (64 << 10)

typedef struct {
  uint64_t start, end, offset, inode, resident;
  EmMappingKind kind;
  char permissions[5];
  char *path;
} Mapping;

static Mapping *mappings;
static size_t count, capacity;

/* "start-end permissions offset device inode path" */
static void add_mapping(char *line) {
  Mapping mapping = {.start = strtoull(line, &line, 16)};
  mapping.end = *line ? strtoull(line + 1, &line, 16) : 0;
  if (strlen(line) < sizeof mapping.permissions)
    return;
  memcpy(mapping.permissions, line + 1, sizeof mapping.permissions - 1);
  mapping.offset = strtoull(line + sizeof mapping.permissions, &line, 16);
  line += strspn(line, " ");
  mapping.inode = strtoull(line + strcspn(line, " "), &line, 10);
  line += strspn(line, " ");
  const size_t length = strcspn(line, "\n");
  line[length] = '\0';
  mapping.path = memcpy(em_resize(NULL, length + 1, 1), line, length + 1);
  mapping.kind = mapping.permissions[3] == 's' ? EM_MAPPING_SHARED : EM_MAPPING_PRIVATE;
  if (count == capacity)
    mappings = em_resize(mappings, capacity += capacity / 2 + 1, sizeof *mappings);
  mappings[count++] = mapping;
}

/* The kernel names only the first thread's stack. The others are told by the guard beneath them. */
static bool is_stack(size_t index) {
  const Mapping *mapping = &mappings[index], *below = index ? mapping - 1 : NULL;
  if (mapping->inode || mapping->permissions[1] != 'w')
    return false;
  if (*mapping->path)
    return strstr(mapping->path, "stack") != NULL;
  return below && !below->inode && below->end == mapping->start && strcmp(below->permissions, "---p") == 0 &&
         below->end - below->start <= GUARD_MAX;
}

/* A private run of one file with code in it is a program or a library. */
static void classify(void) {
  for (size_t first = 0, end = 0; first < count; first = end) {
    const uint64_t inode = mappings[first].inode;
    bool has_code = false;
    do
      has_code |= strcmp(mappings[end].permissions + 2, "xp") == 0;
    while (++end < count && inode && mappings[end].inode == inode);
    for (size_t i = first; i < end; i++)
      if (inode && has_code && mappings[i].kind == EM_MAPPING_PRIVATE)
        mappings[i].kind = EM_MAPPING_ELF;
      else if (is_stack(i))
        mappings[i].kind = EM_MAPPING_STACK;
  }
}

bool em_mappings_read(pid_t pid, pid_t tid, uint64_t sums[EM_N_MAPPING_KINDS]) {
  static char *line;
  static size_t line_size;
  char path[64];
  while (count)
    free(mappings[--count].path);
  snprintf(path, sizeof path, "/proc/%d/task/%d/smaps", pid, tid);
  FILE *file = fopen(path, "re");
  if (!file)
    return false;
  while (getline(&line, &line_size, file) > 0)
    if (*line < 'A' || *line > 'Z')
      add_mapping(line);
    else if (count && strncmp(line, "Rss:", strlen("Rss:")) == 0)
      em_procfs_find_number(line, "Rss:", &mappings[count - 1].resident);
  const bool is_whole = !ferror(file);
  fclose(file);
  classify();
  memset(sums, 0, EM_N_MAPPING_KINDS * sizeof *sums);
  for (size_t i = 0; i < count; i++)
    sums[mappings[i].kind] += mappings[i].resident;
  return is_whole;
}

void em_mappings_send(void) {
  for (size_t i = 0; i < count; i++) {
    const Mapping *mapping = &mappings[i];
    em_frame_begin(EM_LIVE_MAPPING);
    em_frame_number(mapping->start);
    em_frame_number(mapping->end);
    em_frame_number(mapping->offset);
    em_frame_number(mapping->resident);
    em_frame_number(mapping->kind);
    em_frame_text(mapping->permissions);
    em_frame_text(mapping->path);
    em_frame_end();
  }
}
