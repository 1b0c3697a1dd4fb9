#include "agent/perf/records.h"

#include "agent/metrics/procfs.h"
#include "agent/perf/mapped-files.h"
#include "agent/perf/plan.h"
#include "agent/stream.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BATCH_MAX (60 << 10)

typedef struct {
  struct perf_event_header header;
  uint32_t pid, parent_pid, tid, parent_tid;
  uint64_t time;
} Birth;

static const EmRecordTrailer *trailer_of(const struct perf_event_header *record) {
  return (const EmRecordTrailer *)((const uint8_t *)record + record->size) - 1;
}

void em_records_send(uint8_t *bytes, size_t size) {
  for (size_t start = 0, end = 0; start < size; start = end) {
    do {
      struct perf_event_header *record = (void *)(bytes + end);
      const Birth *birth = (const void *)record;
      if (record->type == PERF_RECORD_MMAP2)
        em_mapped_files_add((EmMappingRecord *)record, (int64_t)trailer_of(record)->time);
      else if (record->type == PERF_RECORD_FORK && birth->pid != birth->parent_pid)
        em_mapped_files_note_parent((pid_t)birth->pid, (pid_t)birth->parent_pid);
      end += record->size;
    } while (end < size && end - start + ((struct perf_event_header *)(bytes + end))->size <= BATCH_MAX);
    em_frame_begin(EM_PERF_RECORDS);
    em_frame_bytes(bytes + start, end - start);
    em_frame_end();
  }
}

/* `fields` start with a header that lacks its size. `text` may be NULL. */
static void make_up(const void *fields, size_t size, const char *text, const EmRecordTrailer *trailer) {
  static uint64_t words[(sizeof(EmMappingRecord) + PATH_MAX + sizeof *trailer) / sizeof(uint64_t) + 1];
  uint8_t *bytes = memcpy(words, fields, size);
  if (text) {
    const size_t length = strnlen(text, PATH_MAX - 1), padded = (length + 8) / 8 * 8;
    memcpy(memset(bytes + size, 0, padded), text, length);
    size += padded;
  }
  memcpy(bytes + size, trailer, sizeof *trailer);
  size += sizeof *trailer;
  ((struct perf_event_header *)bytes)->size = size;
  em_records_send(bytes, size);
}

void em_records_describe_thread(pid_t pid, pid_t tid, int64_t time, bool tells_wait) {
  EmStat stat;
  if (!em_procfs_read_stat(pid, tid, NULL, &stat))
    return;
  const EmRecordTrailer trailer = {pid, tid, time, (uint32_t)stat.fields[EM_STAT_CPU]};
  const Birth birth = {{PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC}, .pid = pid, .tid = tid};
  const struct {
    struct perf_event_header header;
    uint32_t pid, tid;
  } name = {{PERF_RECORD_COMM}, pid, tid};
  const struct perf_event_header leaving = {PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT};
  make_up(&birth, sizeof birth, NULL, &trailer);
  make_up(&name, sizeof name, stat.name, &trailer);
  if (tells_wait && !strchr("RZX", stat.state))
    make_up(&leaving, sizeof leaving, NULL, &trailer);
}

/* "55d0c000-55d0d000 r-xp 00001000 fe:01 1234   /usr/bin/name" */
static void describe_mapping(char *line, const EmRecordTrailer *trailer) {
  EmMappingRecord mapping = {{PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER}, trailer->pid, trailer->pid};
  mapping.start = strtoull(line, &line, 16);
  if (*line != '-')
    return;
  mapping.size = strtoull(line + 1, &line, 16) - mapping.start;
  if (strlen(line) < strlen(" r-xp ") || line[3] != 'x')
    return;
  mapping.offset = strtoull(line + strlen(" r-xp "), &line, 16);
  mapping.file.major = strtoul(line, &line, 16);
  mapping.file.minor = strtoul(line + (*line == ':'), &line, 16);
  mapping.file.inode = strtoull(line, &line, 10);
  line += strspn(line, " ");
  line[strcspn(line, "\n")] = '\0';
  make_up(&mapping, sizeof mapping, *line ? line : "//anon", trailer);
}

void em_records_describe_mappings(pid_t pid, int64_t time) {
  char path[32], *line = NULL;
  size_t capacity = 0;
  snprintf(path, sizeof path, "/proc/%d/maps", pid);
  FILE *maps = fopen(path, "re");
  if (!maps)
    return;
  while (getline(&line, &capacity, maps) > 0)
    describe_mapping(line, &(EmRecordTrailer){pid, pid, time});
  free(line);
  fclose(maps);
}
