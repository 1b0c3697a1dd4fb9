#include "agent/perf/mapped-files.h"

#include "agent/metrics/procfs.h"
#include "agent/node.h"
#include "agent/perf/elf-file.h"
#include "agent/stream.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUCKETS 1024
#define PARENTS 4096
#define ANCESTORS 4
#define ROOT_SIZE 32
/* Descriptors that are left for everything else. */
#define SPARE_DESCRIPTORS 12

typedef struct File {
  struct File *next;
  EmFileIdentity identity;
  EmElfFacts facts;
  int fd, symbols; /* `symbols` is its separate debug file, or -1. */
  int64_t modified;
  char path[];
} File;

typedef struct {
  pid_t pid, inner_pid; /* The second is its pid in its own namespace. */
  uid_t owner;
  int fd;
  bool has_gone;
} JitMap;

static File *files[BUCKETS]; /* By inode, the newest first. */
static struct { pid_t pid, parent; } parents[PARENTS];
static JitMap *jit_maps;
static size_t jit_map_count;

void em_mapped_files_note_parent(pid_t pid, pid_t parent) {
  parents[(uint32_t)pid % PARENTS].pid = pid;
  parents[(uint32_t)pid % PARENTS].parent = parent;
}

/* Opening a device or a pipe could block or have effects, so the kind is checked first. */
__attribute__((format(printf, 2, 3))) static int open_regular(int flags, const char *format, ...) {
  char path[2 * PATH_MAX];
  struct stat status;
  struct rlimit limit;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(path, sizeof path, format, arguments);
  va_end(arguments);
  const int place = open(path, O_PATH | O_CLOEXEC | flags);
  if (place < 0)
    return -1;
  snprintf(path, sizeof path, "/proc/self/fd/%d", place);
  const bool has_room =
      getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)place + SPARE_DESCRIPTORS < limit.rlim_cur;
  const int fd = has_room && fstat(place, &status) == 0 && S_ISREG(status.st_mode)
                     ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                     : -1;
  close(place);
  return fd;
}

static int keep_if(bool is_right, int fd) {
  if (fd >= 0 && !is_right)
    close(fd);
  return is_right ? fd : -1;
}

static int64_t modified_at(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 ? status.st_mtim.tv_sec * EM_NANOSECONDS + status.st_mtim.tv_nsec : 0;
}

/* The device is not compared: overlayfs and btrfs show another to stat(). An inode may be in use again by a
 * file that was written since the mapping. */
static int keep_if_mapped(int fd, const EmMappingRecord *mapping, int64_t time) {
  struct stat status;
  if (fd < 0)
    return -1;
  const int64_t age = em_node_time(CLOCK_REALTIME) - modified_at(fd);
  const bool is_newer = age >= 0 && age < em_node_time(CLOCK_MONOTONIC) - time;
  return keep_if(fstat(fd, &status) == 0 && status.st_ino == mapping->file.inode && !is_newer, fd);
}

/* `root` becomes what to put before a path to see it as the process does. */
static int open_mapped(const EmMappingRecord *mapping, int64_t time, char root[ROOT_SIZE]) {
  pid_t pid = (pid_t)mapping->pid;
  snprintf(root, ROOT_SIZE, "/proc/%d/root", pid);
  int fd =
      keep_if_mapped(open_regular(0, "/proc/%d/map_files/%llx-%llx", pid, (unsigned long long)mapping->start,
                                  (unsigned long long)mapping->start + mapping->size),
                     mapping, time);
  if (fd < 0)
    fd = keep_if_mapped(open_regular(0, "/proc/%d/exe", pid), mapping, time);
  for (int i = 0; fd < 0 && pid > 0 && i <= ANCESTORS; i++) {
    snprintf(root, ROOT_SIZE, "/proc/%d/root", pid);
    fd = keep_if_mapped(open_regular(0, "%s%s", root, mapping->path), mapping, time);
    pid = parents[pid % PARENTS].pid == pid ? parents[pid % PARENTS].parent : 0;
  }
  if (fd >= 0)
    return fd;
  *root = '\0';
  return keep_if_mapped(open_regular(0, "%s", mapping->path), mapping, time);
}

static int keep_if_symbols(int fd, const File *file) {
  EmElfFacts facts;
  return keep_if(fd >= 0 && em_elf_read_facts(fd, &facts) && facts.has_symbol_table &&
                     strcmp(facts.text, file->facts.text) == 0,
                 fd);
}

/* Where debuggers look for it. */
static int open_debug_file(const File *file, const char *root) {
  const char *id = file->facts.text, *path = file->path, *name = strrchr(path, '/');
  int fd =
      keep_if_symbols(open_regular(0, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id, id + 2), file);
  if (fd < 0 && name)
    fd = keep_if_symbols(open_regular(0, "%s%s.debug", root, path), file);
  if (fd < 0 && name)
    fd =
        keep_if_symbols(open_regular(0, "%s%.*s/.debug%s.debug", root, (int)(name - path), path, name), file);
  if (fd < 0 && name)
    fd = keep_if_symbols(open_regular(0, "%s/usr/lib/debug%s.debug", root, path), file);
  return fd;
}

/* NULL if it cannot be read. */
static const File *find_file(const EmMappingRecord *mapping, int64_t time) {
  File **bucket = &files[mapping->file.inode % BUCKETS];
  for (const File *file = *bucket; file; file = file->next)
    if (file->identity.inode == mapping->file.inode && file->identity.major == mapping->file.major &&
        file->identity.minor == mapping->file.minor && strcmp(file->path, mapping->path) == 0 &&
        file->modified == modified_at(file->fd))
      return file;

  char root[ROOT_SIZE] = "";
  EmElfFacts facts;
  const int fd = mapping->path[0] == '/' ? open_mapped(mapping, time, root) : em_elf_open_vdso();
  if (keep_if(fd >= 0 && em_elf_read_facts(fd, &facts), fd) < 0)
    return NULL;
  const size_t size = strlen(mapping->path) + 1;
  File *file = em_resize(NULL, 1, sizeof *file + size);
  *file = (File){*bucket, mapping->file, facts, fd, -1, modified_at(fd)};
  memcpy(file->path, mapping->path, size);
  if (facts.build_id_size && !facts.has_symbol_table)
    file->symbols = open_debug_file(file, root);
  return *bucket = file;
}

static JitMap *find_jit_map(uint64_t pid) {
  for (size_t i = jit_map_count; i-- > 0;)
    if ((uint64_t)jit_maps[i].pid == pid)
      return &jit_maps[i];
  return NULL;
}

static void open_jit_map(JitMap *map) {
  char root[ROOT_SIZE];
  struct stat status;
  snprintf(root, sizeof root, "/proc/%d/root", map->pid);
  map->has_gone = map->has_gone || access(root, F_OK) != 0;
  if (map->fd >= 0)
    return;
  const int fd = open_regular(O_NOFOLLOW, "%s/tmp/perf-%d.map", map->has_gone ? "" : root,
                              map->has_gone ? map->pid : map->inner_pid);
  map->fd = keep_if(fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == map->owner, fd);
}

static void add_jit_map(pid_t pid) {
  const JitMap *known = find_jit_map(pid);
  const char *status = known && !known->has_gone ? NULL : em_procfs_read(pid, 0, "status", NULL);
  uint64_t owner;
  if (!status || !em_procfs_find_number(status, "\nUid:", &owner))
    return;
  JitMap map = {pid, pid, (uid_t)owner, -1};
  const char *ids = strstr(status, "\nNSpid:");
  for (ids = ids ? ids + strlen("\nNSpid:") : ""; *ids == '\t';)
    map.inner_pid = (pid_t)em_procfs_take_number(&ids);
  open_jit_map(&map);
  jit_maps = em_resize(jit_maps, jit_map_count + 1, sizeof *jit_maps);
  jit_maps[jit_map_count++] = map;
}

void em_mapped_files_find_jit_maps(void) {
  for (size_t i = 0; i < jit_map_count; i++)
    if (!jit_maps[i].has_gone)
      open_jit_map(&jit_maps[i]);
}

void em_mapped_files_add(EmMappingRecord *mapping, int64_t time) {
  /* No event of the agent asks for build ids, but some kernels leave this set after another program's has. */
  mapping->header.misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
  const char *path = mapping->path;
  const bool is_own_vdso = strcmp(path, "[vdso]") == 0 && (mapping->start > UINT32_MAX) == (sizeof(long) > 4);
  const File *file = is_own_vdso || (path[0] == '/' && mapping->file.inode) ? find_file(mapping, time) : NULL;
  if (!file && strncmp(path, "[v", 2) != 0)
    add_jit_map((pid_t)mapping->pid);
  if (!file || !file->facts.build_id_size)
    return;
  mapping->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
  mapping->build_id.size = file->facts.build_id_size;
  memcpy(mapping->build_id.bytes, file->facts.build_id, sizeof mapping->build_id.bytes);
}

static int find_requested(const EmPerfFileRequest *request, const char *path) {
  for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
    for (const File *file = files[bucket]; file; file = file->next) {
      if (strcmp(file->facts.text, request->build_id) != 0 || file->modified != modified_at(file->fd) ||
          (!*request->build_id &&
           (file->identity.inode != request->inode_or_pid || strcmp(file->path, path) != 0)))
        continue;
      if (request->kind == EM_PERF_FILE_MAPPED || file->facts.has_symbol_table)
        return file->fd;
      if (file->symbols >= 0)
        return file->symbols;
    }
  }
  return -1;
}

int em_mapped_files_open(const EmPerfFileRequest *request, const char *path) {
  if (request->kind == EM_PERF_FILE_KALLSYMS)
    return open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
  JitMap *map = request->kind == EM_PERF_FILE_JIT_MAP ? find_jit_map(request->inode_or_pid) : NULL;
  if (map)
    open_jit_map(map);
  const int fd = map ? map->fd : request->kind <= EM_PERF_FILE_SYMBOLS ? find_requested(request, path) : -1;
  return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}
