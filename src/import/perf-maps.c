#include "import/perf-maps.h"

#include "base/sandbox.h"
#include "base/units.h"
#include "ingest/symbolise.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define SEVERAL G_MAXUINT32

typedef struct {
  guint64 start, end;
  guint64 bias; /* What turns an address into the module's offset. */
  EmModuleId module;
} Map;

typedef struct {
  guint64 device, inode, generation;
  guint32 jit_pid;
  EmPerfPlacement placement;
} Identity;

struct EmPerfMaps {
  EmIngest *ingest;
  GPtrArray *spaces; /* Arrays of Map, sorted and disjoint. The first is the kernel's. */
  EmIdMap space_by_pid;
  EmIdMap modules;                          /* By path, and build id or inode. */
  EmIdMap module_by_path, build_id_by_path; /* SEVERAL where a path has more than one. */
  GArray *identities;                       /* By module. */
  EmModuleId kernel;
  gint64 recorded;
  gint64 last_pid; /* Neighbouring frames mostly lie in the same mapping. */
  Map last;
};

static void free_space(gpointer space) {
  g_array_unref(space);
}

static void set_once(EmIdMap *map, guint64 key, guint32 id) {
  const guint32 known = em_id_map_get(map, key);
  em_id_map_set(map, key, known && known != id ? SEVERAL : id);
}

static EmModuleId get_module(EmPerfMaps *maps, const EmPerfMapping *mapping, EmFrameFlags flags) {
  const EmStringId path = em_ingest_text(maps->ingest, mapping->path);
  const guint32 jit_pid = flags & EM_FRAME_JIT ? mapping->pid : 0;
  const guint64 key = em_pair(path, mapping->build_id ? mapping->build_id
                                    : flags           ? jit_pid
                                                      : (guint32)mapping->inode);
  EmModuleId module = em_id_map_get(&maps->modules, key);
  if (module)
    return module;
  module = em_samples_add_module(maps->ingest->samples, path, flags);
  em_catalog_module(maps->ingest->catalog, module)->build_id = mapping->build_id;
  em_catalog_module(maps->ingest->catalog, module)->base =
      flags & EM_FRAME_KERNEL ? (gint64)mapping->start : jit_pid;
  em_id_map_set(&maps->modules, key, module);
  set_once(&maps->module_by_path, path, module);
  g_array_set_size(maps->identities, module + 1);
  g_array_index(maps->identities, Identity, module) =
      (Identity){mapping->device,
                 mapping->inode,
                 mapping->generation,
                 jit_pid,
                 {mapping->pid, mapping->start, mapping->size, mapping->offset}};
  return module;
}

EmPerfMaps *em_perf_maps_new(EmIngest *ingest, gint64 recorded) {
  EmPerfMaps *maps = g_new0(EmPerfMaps, 1);
  maps->ingest = ingest;
  maps->recorded = recorded;
  maps->spaces = g_ptr_array_new_with_free_func(free_space);
  g_ptr_array_add(maps->spaces, g_array_new(FALSE, FALSE, sizeof(Map)));
  maps->identities = g_array_new(FALSE, TRUE, sizeof(Identity));
  maps->kernel = get_module(maps, &(EmPerfMapping){.path = em_span(EM_KERNEL_PATH)}, EM_FRAME_KERNEL);
  return maps;
}

void em_perf_maps_free(EmPerfMaps *maps) {
  g_ptr_array_unref(maps->spaces);
  g_array_unref(maps->identities);
  em_id_map_clear(&maps->space_by_pid);
  em_id_map_clear(&maps->modules);
  em_id_map_clear(&maps->module_by_path);
  em_id_map_clear(&maps->build_id_by_path);
  g_free(maps);
}

const EmPerfPlacement *em_perf_maps_placement(const EmPerfMaps *maps, EmModuleId module) {
  return &g_array_index(maps->identities, Identity, module).placement;
}

guint64 em_perf_maps_identify(const EmPerfMaps *maps, EmModuleId module) {
  const Identity *identity = &g_array_index(maps->identities, Identity, module);
  return identity->jit_pid ? identity->jit_pid : identity->inode;
}

static GArray *space_of(EmPerfMaps *maps, gint64 pid) {
  guint32 index = em_id_map_get(&maps->space_by_pid, pid);
  if (!index) {
    index = maps->spaces->len;
    g_ptr_array_add(maps->spaces, g_array_new(FALSE, FALSE, sizeof(Map)));
    em_id_map_set(&maps->space_by_pid, pid, index);
  }
  return g_ptr_array_index(maps->spaces, index);
}

/* The first map that ends after `address`. */
static guint find(const GArray *space, guint64 address) {
  guint low = 0, high = space->len;
  while (low < high) {
    const guint middle = (low + high) / 2;
    if (g_array_index(space, Map, middle).end <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void insert(GArray *space, Map map) {
  const guint first = find(space, map.start);
  guint end = first, count = 0;
  while (end < space->len && g_array_index(space, Map, end).start < map.end)
    end++;
  Map pieces[3];
  if (first < end && g_array_index(space, Map, first).start < map.start) {
    pieces[count] = g_array_index(space, Map, first);
    pieces[count++].end = map.start;
  }
  pieces[count++] = map;
  if (first < end && g_array_index(space, Map, end - 1).end > map.end) {
    pieces[count] = g_array_index(space, Map, end - 1);
    pieces[count++].start = map.end;
  }
  g_array_insert_vals(g_array_remove_range(space, first, end - first), first, pieces, count);
}

static gboolean is_anonymous(EmSpan path) {
  return em_span_has_prefix(path, "//anon") || em_span_has_prefix(path, "[anon") ||
         em_span_has_prefix(path, "/memfd:") || em_span_has_prefix(path, "/dev/zero") ||
         em_span_has_prefix(path, "/anon_hugepage") || em_span_is(path, "[heap]");
}

void em_perf_maps_add(EmPerfMaps *maps, const EmPerfMapping *mapping) {
  EmSpan base_symbol = mapping->path;
  if (mapping->in_kernel && em_span_take(&base_symbol, EM_KERNEL_PATH)) { /* "[kernel.kallsyms]_text" */
    EmModule *kernel = em_catalog_module(maps->ingest->catalog, maps->kernel);
    *kernel = (EmModule){(gint64)mapping->offset, kernel->path, mapping->build_id,
                         em_ingest_text(maps->ingest, base_symbol), kernel->flags};
    return;
  }
  const EmFrameFlags flags = mapping->in_kernel                                     ? EM_FRAME_KERNEL
                             : mapping->is_generated || is_anonymous(mapping->path) ? EM_FRAME_JIT
                                                                                    : 0;
  const Map map = {mapping->start, mapping->start + MIN(mapping->size, G_MAXUINT64 - mapping->start),
                   flags ? 0 : mapping->offset - mapping->start, get_module(maps, mapping, flags)};
  if (map.end > map.start)
    insert(mapping->in_kernel ? g_ptr_array_index(maps->spaces, 0) : space_of(maps, mapping->pid), map);
  maps->last = (Map){0};
}

void em_perf_maps_reset(EmPerfMaps *maps, gint64 pid, gint64 parent) {
  GArray *space = g_array_set_size(space_of(maps, pid), 0);
  const GArray *inherited = parent < 0 ? NULL : space_of(maps, parent);
  if (inherited)
    g_array_append_vals(space, inherited->data, inherited->len);
  maps->last = (Map){0};
}

void em_perf_maps_set_build_id(EmPerfMaps *maps, EmSpan path, gboolean in_kernel, EmStringId build_id) {
  if (in_kernel && em_span_find(path, "vmlinux"))
    path = em_span(EM_KERNEL_PATH);
  if (build_id)
    set_once(&maps->build_id_by_path, em_ingest_text(maps->ingest, path), build_id);
}

EmModuleId em_perf_maps_find(EmPerfMaps *maps, gint64 pid, gboolean in_kernel, guint64 address,
                             guint64 *offset) {
  const gint64 owner = in_kernel ? G_MININT64 : pid;
  if (owner != maps->last_pid || address < maps->last.start || address >= maps->last.end) {
    const GArray *space = in_kernel ? g_ptr_array_index(maps->spaces, 0) : space_of(maps, pid);
    const guint index = find(space, address);
    const gboolean is_mapped = index < space->len && g_array_index(space, Map, index).start <= address;
    maps->last_pid = owner;
    maps->last = is_mapped ? g_array_index(space, Map, index) : (Map){.module = in_kernel ? maps->kernel : 0};
  }
  *offset = address + maps->last.bias;
  return maps->last.module;
}

/* A rebuilt program often gets its old inode back, under a new generation. Not all file systems tell. */
static gboolean has_other_generation(const char *path, guint32 recorded) {
  const int fd = recorded ? em_local_files.open_file(&em_local_files, path) : -1;
  if (fd < 0)
    return FALSE;
  long generation = 0;
  const gboolean is_known = ioctl(fd, FS_IOC_GETVERSION, &generation) == 0;
  close(fd);
  return is_known && (guint32)generation != recorded;
}

static gboolean find_status(const char *path, struct stat *status) {
  g_autofree char *seen = path ? em_path_from_host(path) : NULL;
  return seen && stat(seen, status) == 0;
}

static gboolean is_unchanged(const char *path, const Identity *identity, gboolean is_this_machine,
                             gint64 recorded) {
  struct stat status;
  if (g_strcmp0(path, EM_KERNEL_PATH) == 0 || g_strcmp0(path, EM_VDSO_PATH) == 0)
    return is_this_machine;
  if (!find_status(path, &status) || (recorded && em_time_of(status.st_ctim) > recorded) ||
      has_other_generation(path, identity->generation))
    return FALSE;
  return identity->inode
             ? identity->inode == status.st_ino && (is_this_machine || identity->device == status.st_dev)
             : is_this_machine;
}

static gboolean is_from_this_machine(const EmCatalog *catalog) {
  struct utsname machine;
  return uname(&machine) == 0 && g_strcmp0(em_catalog_get(catalog, EM_KEY_HOST), machine.nodename) == 0 &&
         g_strcmp0(em_catalog_get(catalog, EM_KEY_KERNEL), machine.release) == 0;
}

/* Whether the file was replaced while it was recorded, so that perf has listed its successor. */
static gboolean was_replaced(const EmPerfMaps *maps, const char *path, const Identity *identity) {
  struct stat status;
  return identity->inode && is_from_this_machine(maps->ingest->catalog) && find_status(path, &status) &&
         identity->device == status.st_dev && em_time_of(status.st_ctim) <= maps->recorded &&
         (identity->inode != status.st_ino || has_other_generation(path, identity->generation));
}

/* perf lists build ids by path, which says nothing where several files had that path. */
static EmStringId build_id_of(const EmPerfMaps *maps, const EmModule *module) {
  const guint32 listed = em_id_map_get(&maps->build_id_by_path, module->path);
  if (module->build_id || listed == SEVERAL || em_id_map_get(&maps->module_by_path, module->path) == SEVERAL)
    return module->build_id;
  return listed;
}

static gboolean can_vouch_for(const EmPerfMaps *maps, EmModuleId id) {
  const EmCatalog *catalog = maps->ingest->catalog;
  return is_unchanged(em_catalog_text(catalog, em_catalog_module(catalog, id)->path),
                      &g_array_index(maps->identities, Identity, id), is_from_this_machine(catalog),
                      maps->recorded);
}

EmWantedFile em_perf_maps_describe_file(const EmPerfMaps *maps, EmModuleId id) {
  const EmCatalog *catalog = maps->ingest->catalog;
  const EmModule *module = em_catalog_module(catalog, id);
  EmWantedFile wanted = {em_catalog_text(catalog, module->path)};
  /* The successor's mapping may be yet to come. */
  if (module->build_id || !was_replaced(maps, wanted.path, &g_array_index(maps->identities, Identity, id)))
    wanted.build_id = em_catalog_text(catalog, build_id_of(maps, module));
  wanted.is_vouched_for = !wanted.build_id && can_vouch_for(maps, id);
  return wanted;
}

void em_perf_maps_finish(EmPerfMaps *maps) {
  for (EmModuleId id = maps->kernel; id < maps->identities->len; id++) {
    EmModule *module = em_catalog_module(maps->ingest->catalog, id);
    module->build_id = build_id_of(maps, module);
    if (!module->build_id && can_vouch_for(maps, id))
      em_samples_vouch_for(maps->ingest->samples, id);
  }
}
