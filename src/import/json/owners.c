#include "import/json/owners.h"

#include "ingest/threads.h"

typedef struct {
  gint64 number; /* EM_UNKNOWN for text. */
  EmStringId text;
  EmStringId process_name, label; /* These and the next are for its use as a pid. */
  EmUpid upid;
} Id;

typedef struct {
  guint32 pid, tid;
  EmStringId name;
  EmUtid utid;
} Owner;

struct EmOwners {
  EmIngest *ingest;
  GArray *ids, *list;
  EmIdMap by_number, by_text, by_pair;
};

EmOwners *em_owners_new(EmIngest *ingest) {
  EmOwners *owners = g_new(EmOwners, 1);
  *owners =
      (EmOwners){ingest, g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Id)), &(Id){EM_UNKNOWN}, 1),
                 g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Owner)), 1)};
  return owners;
}

void em_owners_free(EmOwners *owners) {
  g_array_unref(owners->ids);
  g_array_unref(owners->list);
  em_id_map_clear(&owners->by_number);
  em_id_map_clear(&owners->by_text);
  em_id_map_clear(&owners->by_pair);
  g_free(owners);
}

static Id *id_at(const EmOwners *owners, guint32 index) {
  return &g_array_index(owners->ids, Id, index);
}

static Owner *owner_at(const EmOwners *owners, guint32 index) {
  return &g_array_index(owners->list, Owner, index);
}

static inline guint32 find_id(EmOwners *owners, EmIdMap *map, guint64 key, Id id) {
  guint32 index = em_id_map_get(map, key);
  if (G_UNLIKELY(!index))
    em_id_map_set(map, key, index = g_array_append_val(owners->ids, id)->len - 1);
  return index;
}

guint32 em_owners_number_id(EmOwners *owners, gint64 number) {
  const guint32 known = em_id_map_get(&owners->by_number, number);
  return G_LIKELY(known) ? known : find_id(owners, &owners->by_number, number, (Id){number});
}

guint32 em_owners_read_id(EmOwners *owners, const EmJson *json) {
  gint64 number = 0;
  if (em_span_to_int(json->text, &number))
    return em_owners_number_id(owners, number);
  const EmStringId text = json->kind == EM_JSON_NULL ? 0 : em_ingest_text(owners->ingest, json->text);
  return text ? find_id(owners, &owners->by_text, text, (Id){EM_UNKNOWN, text}) : 0;
}

guint32 em_owners_get(EmOwners *owners, guint32 pid, guint32 tid) {
  const Owner owner = {pid, tid ? tid : pid};
  guint32 index = em_id_map_get(&owners->by_pair, em_pair(owner.pid, owner.tid));
  if (!index)
    em_id_map_set(&owners->by_pair, em_pair(owner.pid, owner.tid),
                  index = g_array_append_val(owners->list, owner)->len - 1);
  return index;
}

/* Ids that could be the kernel's go through its tracker, so that they meet those of an embedded ftrace. */
EmUpid em_owners_process(EmOwners *owners, guint32 owner) {
  EmCatalog *catalog = owners->ingest->catalog;
  Id *pid = id_at(owners, owner_at(owners, owner)->pid);
  if (pid->upid || !owner_at(owners, owner)->pid)
    return pid->upid;
  if (pid->number >= 0)
    return pid->upid = em_threads_get_process(owners->ingest->threads, pid->number);
  pid->upid = em_catalog_add(catalog, EM_PROCESSES);
  *em_catalog_process(catalog, pid->upid) = (EmProcess){pid->number, pid->text};
  return pid->upid;
}

EmUtid em_owners_thread(EmOwners *owners, guint32 owner) {
  EmCatalog *catalog = owners->ingest->catalog;
  Owner *entry = owner_at(owners, owner);
  if (entry->utid)
    return entry->utid;
  const Id *pid = id_at(owners, entry->pid), *tid = id_at(owners, entry->tid);
  const EmUpid upid = em_owners_process(owners, owner);
  if (tid->number > 0 && (pid->number > 0 || !upid))
    return entry->utid = em_threads_get(owners->ingest->threads, tid->number, upid ? pid->number : -1);
  entry->utid = em_catalog_add(catalog, EM_THREADS);
  *em_catalog_thread(catalog, entry->utid) = (EmThread){.tid = tid->number, .upid = upid, .name = tid->text};
  return entry->utid;
}

void em_owners_name_thread(EmOwners *owners, guint32 owner, EmStringId name) {
  if (name)
    owner_at(owners, owner)->name = name;
}

void em_owners_name_process(EmOwners *owners, guint32 owner, EmStringId name) {
  if (name)
    id_at(owners, owner_at(owners, owner)->pid)->process_name = name;
}

void em_owners_label_process(EmOwners *owners, guint32 owner, EmStringId label) {
  id_at(owners, owner_at(owners, owner)->pid)->label = label;
}

static void append_label(EmOwners *owners, const Id *pid) {
  EmCatalog *catalog = owners->ingest->catalog;
  EmProcess *process = em_catalog_process(catalog, pid->upid);
  const char *name = em_catalog_text(catalog, process->name), *label = em_catalog_text(catalog, pid->label);
  g_autofree char *full = name ? g_strdup_printf("%s (%s)", name, label) : g_strdup(label);
  process->name = em_ingest_text(owners->ingest, em_span(full));
}

/* uftrace names each thread as if it were a process of its own. */
static EmStringId find_name(const EmOwners *owners, const Owner *owner) {
  const Owner *alone = owner_at(owners, em_id_map_get(&owners->by_pair, em_pair(owner->tid, owner->tid)));
  return owner->name || alone->utid ? owner->name : alone->name;
}

void em_owners_finish(EmOwners *owners) {
  EmCatalog *catalog = owners->ingest->catalog;
  for (guint32 index = 1; index < owners->list->len; index++) {
    const Owner *owner = owner_at(owners, index);
    const Id *pid = id_at(owners, owner->pid);
    const EmStringId name = find_name(owners, owner);
    if (owner->utid && name)
      em_catalog_thread(catalog, owner->utid)->name = name;
    if (pid->upid && (pid->process_name || (name && owner->tid == owner->pid)))
      em_catalog_process(catalog, pid->upid)->name = pid->process_name ? pid->process_name : name;
  }
  for (guint32 index = 1; index < owners->ids->len; index++)
    if (id_at(owners, index)->upid && id_at(owners, index)->label)
      append_label(owners, id_at(owners, index));
}
