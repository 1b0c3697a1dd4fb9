#include "ingest/merge/identities.h"

#include "ingest/merge/clocks.h"

/* The entries that a table had before this recording, chained by their pid or tid. Each is taken once. */
typedef struct {
  EmIdMap first;
  guint32 *next;
  gboolean *is_taken;
} Lives;

static Lives list_lives(const EmCatalog *catalog, EmCatalogTable table, gboolean may_match) {
  const guint32 count = em_catalog_count(catalog, table);
  Lives lives = {.next = g_new0(guint32, count), .is_taken = g_new0(gboolean, count)};
  for (guint32 id = count - 1; id && may_match; id--) {
    const gint64 number =
        table == EM_PROCESSES ? em_catalog_process(catalog, id)->pid : em_catalog_thread(catalog, id)->tid;
    lives.next[id] = em_id_map_get(&lives.first, number);
    if (number != EM_UNKNOWN)
      em_id_map_set(&lives.first, number, id);
  }
  return lives;
}

static void clear_lives(Lives *lives) {
  em_id_map_clear(&lives->first);
  g_free(lives->next);
  g_free(lives->is_taken);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lives, clear_lives)

static void fill(guint32 *field, guint32 value) {
  *field = *field ? *field : value;
}

/* A number may have had several lives, so those with the same name are paired first. */
static void take_processes(EmIdentities *self, gboolean may_match) {
  g_auto(Lives) lives = list_lives(self->into, EM_PROCESSES, may_match);
  const guint32 count = em_catalog_count(self->from, EM_PROCESSES);
  for (int by_name = TRUE; by_name >= FALSE; by_name--) {
    for (EmUpid old = 1; old < count; old++) {
      const EmProcess *process = em_catalog_process(self->from, old);
      const EmStringId name = em_identities_string(self, process->name);
      for (EmUpid id = em_id_map_get(&lives.first, process->pid); id && !self->processes[old];
           id = lives.next[id])
        if (!lives.is_taken[id] && (!by_name || em_catalog_process(self->into, id)->name == name))
          lives.is_taken[self->processes[old] = id] = TRUE;
    }
  }
  for (EmUpid old = 1; old < count; old++)
    if (!self->processes[old])
      self->processes[old] = em_catalog_add(self->into, EM_PROCESSES);
  for (EmUpid old = 1; old < count; old++) {
    const EmProcess *source = em_catalog_process(self->from, old);
    EmProcess *process = em_catalog_process(self->into, self->processes[old]);
    process->pid = source->pid;
    fill(&process->name, em_identities_string(self, source->name));
    fill(&process->cmdline, em_identities_string(self, source->cmdline));
    fill(&process->parent, source->parent < count ? self->processes[source->parent] : 0);
  }
}

static void take_threads(EmIdentities *self, gboolean may_match) {
  g_auto(Lives) lives = list_lives(self->into, EM_THREADS, may_match);
  for (EmUtid old = 1; old < em_catalog_count(self->from, EM_THREADS); old++) {
    const EmThread *source = em_catalog_thread(self->from, old);
    const EmUpid upid = self->processes[source->upid];
    EmUtid id = em_id_map_get(&lives.first, source->tid);
    while (id && (lives.is_taken[id] || (upid && em_catalog_thread(self->into, id)->upid &&
                                         em_catalog_thread(self->into, id)->upid != upid)))
      id = lives.next[id];
    lives.is_taken[id] = TRUE;
    self->threads[old] = id ? id : em_catalog_add(self->into, EM_THREADS);
    EmThread *thread = em_catalog_thread(self->into, self->threads[old]);
    thread->tid = source->tid;
    fill(&thread->upid, upid);
    fill(&thread->name, em_identities_string(self, source->name));
  }
}

static void take_modules(EmIdentities *self) {
  const guint32 earlier = em_catalog_count(self->into, EM_MODULES);
  for (EmModuleId old = 1; old < em_catalog_count(self->from, EM_MODULES); old++) {
    EmModule module = *em_catalog_module(self->from, old);
    module.path = em_identities_string(self, module.path);
    module.build_id = em_identities_string(self, module.build_id);
    module.base_symbol = em_identities_string(self, module.base_symbol);
    EmModuleId id = module.build_id ? earlier - 1 : 0;
    while (id && memcmp(em_catalog_module(self->into, id), &module, G_STRUCT_OFFSET(EmModule, symbols)) != 0)
      id--;
    self->modules[old] = id ? id : em_catalog_add(self->into, EM_MODULES);
    /* The poorer state stands, so that a search for symbols goes on. */
    if (!id || module.symbols < em_catalog_module(self->into, id)->symbols)
      *em_catalog_module(self->into, self->modules[old]) = module;
  }
}

static EmSpan text_of(const EmCatalog *catalog, EmStringId id) {
  return id ? em_span(em_catalog_text(catalog, id)) : em_span("");
}

static void take_remarks(EmIdentities *self) {
  EmWarnings warnings = {self->into};
  for (guint32 id = 1; id < em_catalog_count(self->from, EM_WARNINGS); id++) {
    const EmWarning *warning = em_catalog_warning(self->from, id);
    em_warn_as(&warnings, text_of(self->from, warning->kind).start,
               text_of(self->from, warning->message).start, MAX(warning->count, 0),
               text_of(self->from, warning->detail));
  }
  for (guint32 id = 1; id < em_catalog_count(self->from, EM_PROPERTIES); id++) {
    const EmProperty *property = em_catalog_property(self->from, id);
    const char *key = em_catalog_text(self->from, property->key);
    if (key && !em_catalog_get(self->into, key))
      em_catalog_set(self->into, key, text_of(self->from, property->value));
  }
}

EmIdentities em_identities_take(EmCatalog *into, const EmCatalog *from) {
  EmIdentities self = {from,
                       into,
                       g_new0(EmStringId, em_strings_count(from->strings)),
                       g_new0(EmUpid, em_catalog_count(from, EM_PROCESSES)),
                       g_new0(EmUtid, em_catalog_count(from, EM_THREADS)),
                       g_new0(EmModuleId, em_catalog_count(from, EM_MODULES))};
  const gboolean may_match = em_may_share_machine(into, from);
  take_processes(&self, may_match);
  take_threads(&self, may_match);
  take_modules(&self);
  take_remarks(&self);
  return self;
}

void em_identities_clear(EmIdentities *identities) {
  g_free(identities->strings);
  g_free(identities->processes);
  g_free(identities->threads);
  g_free(identities->modules);
}
