#include "ingest/symbolise.h"

#include "base/error.h"
#include "base/text.h"
#include "symbols/demangle.h"

#include <sys/utsname.h>

/* Each may hold the unpacked DWARF of a large file. */
#define MOST_THREADS 4

typedef struct {
  EmFrameTable *table;
  EmWarnings *warnings;
  EmCatalog *catalog;
  const EmSymboliseOptions *options;
  GPtrArray *jobs;
  EmJobContext context;
  gint finished; /* Atomic. */
} Pass;

EmStringId em_ingest_symbol(EmIngest *ingest, EmSpan name) {
  g_autofree char *plain = em_demangle(name);
  return em_ingest_text(ingest, plain ? em_span(plain) : name);
}

static EmModuleHint hint_for(const Pass *pass, EmModuleId id) {
  const GArray *hints = pass->options->hints;
  return hints && id < hints->len ? g_array_index(hints, EmModuleHint, id) : (EmModuleHint){0};
}

static guint32 add_job(Pass *pass, EmModuleId id, EmModule module) {
  const EmModuleHint hint = hint_for(pass, id);
  EmModuleJob *job = g_new(EmModuleJob, 1);
  *job = (EmModuleJob){id,
                       module,
                       {em_catalog_text(pass->catalog, module.path),
                        em_catalog_text(pass->catalog, module.build_id), hint.is_vouched_for},
                       em_resolution_new(),
                       g_array_new(FALSE, FALSE, sizeof(guint64)),
                       hint.given ? em_symbol_table_steal_file(hint.given) : NULL};
  g_ptr_array_add(pass->jobs, job);
  return pass->jobs->len;
}

/* A text format has libraries but no modules. Only a file that the user gave can add to its frames. */
static void gather(Pass *pass) {
  const gboolean takes_text = !pass->options->hints && em_finder_given(pass->options->finder)->len;
  g_auto(EmIdMap) jobs = {0};
  for (EmLocationId id = 1; id < pass->table->locations->len; id++) {
    const EmLocationRow *location = em_frame_table_location(pass->table, id);
    const EmFrameRow *frame = em_frame_table_frame(pass->table, id);
    const EmModule module = location->module ? *em_catalog_module(pass->catalog, location->module)
                            : takes_text && !frame->flags && frame->address != EM_UNKNOWN
                                ? (EmModule){.path = frame->library}
                                : (EmModule){0};
    if (!module.path || module.symbols == EM_SYMBOL_STATE_LINES)
      continue;
    const guint64 key = em_pair(location->module, module.path);
    if (!em_id_map_get(&jobs, key))
      em_id_map_set(&jobs, key, add_job(pass, location->module, module));
    const EmModuleJob *job = g_ptr_array_index(pass->jobs, em_id_map_get(&jobs, key) - 1);
    const EmPlace place = {location->offset, location->is_return != 0, id};
    g_array_append_val(job->resolution->places, place);
    g_array_append_val(job->known_addresses, frame->address);
  }
}

static void describe_machine(Pass *pass) {
  EmJobContext *context = &pass->context;
  struct utsname machine;
  context->kernel_release = em_catalog_get(pass->catalog, EM_KEY_KERNEL);
  const gboolean is_import = pass->options->hints && !pass->options->is_live;
  context->is_from_this_machine =
      is_import && uname(&machine) == 0 &&
      g_strcmp0(em_catalog_get(pass->catalog, EM_KEY_HOST), machine.nodename) == 0;
  for (EmModuleId id = 1; id < em_catalog_count(pass->catalog, EM_MODULES); id++) {
    const EmModule *module = em_catalog_module(pass->catalog, id);
    /* Without a base, the same build may have run in another boot or on a node, at other addresses. */
    if (g_strcmp0(em_catalog_text(pass->catalog, module->path), EM_KERNEL_PATH) != 0 ||
        (!module->base && !is_import))
      continue;
    context->kernel_build_id = em_catalog_text(pass->catalog, module->build_id);
    context->kernel_base_symbol = em_catalog_text(pass->catalog, module->base_symbol);
    context->kernel_base = module->base;
    context->is_kernel_vouched_for = hint_for(pass, id).is_vouched_for;
  }
}

static void run_job(gpointer job, gpointer data) {
  Pass *pass = data;
  if (!em_progress_is_cancelled(pass->options->progress))
    em_module_job_run(job, &pass->context);
  em_progress_set(pass->options->progress, (g_atomic_int_add(&pass->finished, 1) + 1.0) / pass->jobs->len);
}

static void run_jobs(Pass *pass) {
  GThreadPool *pool =
      g_thread_pool_new(run_job, pass, MIN(g_get_num_processors(), MOST_THREADS), FALSE, NULL);
  for (guint i = 0; i < pass->jobs->len; i++)
    g_thread_pool_push(pool, g_ptr_array_index(pass->jobs, i), NULL);
  g_thread_pool_free(pool, FALSE, TRUE);
}

static const char *found_name(const EmResolution *resolution, const EmPlace *place) {
  return place->frame_count
             ? em_strings_get(resolution->texts, em_resolution_frames(resolution, place)->function)
             : NULL;
}

/* A file that was taken by its name is the wrong one if it mostly differs from the names that are known. */
static gboolean contradicts(const Pass *pass, const EmResolution *resolution) {
  gint64 balance = 0;
  for (guint i = 0; i < resolution->places->len; i++) {
    const EmPlace *place = em_resolution_place(resolution, i);
    const char *known = em_catalog_text(pass->catalog, em_frame_table_frame(pass->table, place->id)->symbol);
    const char *found = found_name(resolution, place);
    if (known && found) /* perf leaves out the parameters. */
      balance += g_str_has_prefix(found, known) || em_name_is_clone_of(known, found) ? 1 : -1;
  }
  return balance < 0;
}

static EmStringId adopt(const Pass *pass, const EmResolution *resolution, EmStringId *adopted,
                        EmStringId id) {
  if (id && !adopted[id])
    adopted[id] = em_strings_intern(pass->catalog->strings, em_span(em_strings_get(resolution->texts, id)));
  return adopted[id];
}

/* Whether the location has gained something. */
static gboolean merge_place(const Pass *pass, const EmModuleJob *job, const EmPlace *place,
                            EmStringId *adopted) {
  const EmResolution *resolution = job->resolution;
  EmFrameRow *frame = em_frame_table_frame(pass->table, place->id);
  const EmFrameRow before = *frame;
  if (job->has_link_addresses)
    frame->address = (gint64)place->address;
  /* The frames that a text format has named may already be those of inlined calls. */
  if (!place->frame_count || (!job->id && frame->symbol))
    return FALSE;
  const EmPlaceFrame *found = em_resolution_frames(resolution, place);
  if (!frame->symbol ||
      em_name_is_clone_of(em_catalog_text(pass->catalog, frame->symbol), found_name(resolution, place)))
    frame->symbol = adopt(pass, resolution, adopted, found->function);
  const gboolean has_source = frame->file || em_id_map_get(&pass->table->runs, place->id);
  for (guint i = 0; i < place->frame_count && !has_source; i++) {
    EmFrameRow row = *frame;
    row.file = adopt(pass, resolution, adopted, found[i].file);
    row.line = found[i].line;
    if (i == 0) {
      *frame = row;
      continue;
    }
    row.symbol = adopt(pass, resolution, adopted, found[i].function);
    row.flags |= EM_FRAME_INLINED;
    em_frame_table_add_inlined(pass->table, &row);
  }
  return frame->symbol != before.symbol || frame->file != before.file ||
         (!has_source && place->frame_count > 1);
}

static gboolean has_names(const Pass *pass, const EmResolution *resolution) {
  for (guint i = 0; i < resolution->places->len; i++)
    if (em_frame_table_frame(pass->table, em_resolution_place(resolution, i)->id)->symbol)
      return TRUE;
  return FALSE;
}

static void note_state(const Pass *pass, const EmModuleJob *job) {
  EmModule *module = em_catalog_module(pass->catalog, job->id);
  if (job->state >= EM_SYMBOL_STATE_STRIPPED)
    module->symbols = job->state == EM_SYMBOL_STATE_STRIPPED ? job->state : MAX(module->symbols, job->state);
  else if (has_names(pass, job->resolution))
    module->symbols = module->symbols >= EM_SYMBOL_STATE_STRIPPED ? module->symbols : EM_SYMBOL_STATE_NAMES;
  else if (!module->symbols)
    module->symbols = job->state;
  /* The file is the recorded one, so later searches can go by its build id. */
  if (!module->build_id && job->build_id && !job->is_matched_by_name)
    module->build_id = em_strings_intern(pass->catalog->strings, em_span(job->build_id));
}

static void note_file(const Pass *pass, const char *path, EmFileVerdict verdict) {
  if (path && pass->options->met)
    g_hash_table_insert(pass->options->met, g_strdup(path), GINT_TO_POINTER(verdict));
}

static gboolean merge(const Pass *pass, EmModuleJob *job) {
  const EmSpan name = em_span(em_text_basename(job->wanted.path));
  gboolean has_gained = FALSE;
  if (job->damaged_path)
    em_warn_about(pass->warnings, EM_WARN_DAMAGED_SYMBOL_FILE, 1, em_span(job->damaged_path));
  const gboolean is_other_build = job->is_matched_by_name && contradicts(pass, job->resolution);
  for (guint i = 0; i < G_N_ELEMENTS(job->used_paths); i++)
    note_file(pass, job->used_paths[i], is_other_build ? EM_FILE_OTHER_BUILD : EM_FILE_USED);
  note_file(pass, job->damaged_path, EM_FILE_DAMAGED);
  if (is_other_build) {
    job->state = EM_SYMBOL_STATE_NO_BUILD_ID;
  } else {
    g_autofree EmStringId *adopted = g_new0(EmStringId, em_strings_count(job->resolution->texts));
    for (guint i = 0; i < job->resolution->places->len; i++)
      has_gained |= merge_place(pass, job, em_resolution_place(job->resolution, i), adopted);
  }
  if (job->is_matched_by_name && has_gained)
    em_warn_about(pass->warnings, EM_WARN_MATCHED_BY_NAME, 1, name);
  if (job->id)
    note_state(pass, job);
  /* Even a file that names none of its locations has tables for unwinding. */
  return has_gained || (job->module.symbols && job->module.symbols < EM_SYMBOL_STATE_STRIPPED &&
                        job->state >= EM_SYMBOL_STATE_STRIPPED);
}

/* perf lists build ids only for files that a sample hit, so callers' files lack them in any recording. */
static gboolean has_build_ids(const EmCatalog *catalog) {
  for (guint32 id = 1; id < em_catalog_count(catalog, EM_MODULES); id++)
    if (em_catalog_module(catalog, id)->build_id)
      return TRUE;
  return FALSE;
}

static void warn_of_missing(EmWarnings *warnings) {
  static const EmWarningKind kinds[EM_SYMBOL_STATE_STRIPPED] = {
      [EM_SYMBOL_STATE_NO_FILE] = EM_WARN_NO_SYMBOL_FILE,
      [EM_SYMBOL_STATE_OTHER_BUILD] = EM_WARN_OTHER_BUILD,
      [EM_SYMBOL_STATE_NO_BUILD_ID] = EM_WARN_OTHER_BUILD,
      [EM_SYMBOL_STATE_HIDDEN] = EM_WARN_HIDDEN_KERNEL,
  };
  for (EmModuleId id = 1; id < em_catalog_count(warnings->catalog, EM_MODULES); id++) {
    const EmModule *module = em_catalog_module(warnings->catalog, id);
    const char *path = em_catalog_text(warnings->catalog, module->path);
    if (path && module->symbols < G_N_ELEMENTS(kinds) && kinds[module->symbols])
      em_warn_about(warnings, kinds[module->symbols], 1, em_span(em_text_basename(path)));
  }
}

guint em_symbolise(EmFrameTable *table, EmWarnings *warnings, const EmSymboliseOptions *options) {
  g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)em_module_job_free);
  Pass pass = {table, warnings, warnings->catalog, options, jobs, {options->finder, options->progress}};
  const gboolean is_unverified = !has_build_ids(pass.catalog);
  gather(&pass);
  describe_machine(&pass);
  run_jobs(&pass);
  em_job_context_clear(&pass.context);

  guint gained = 0;
  for (guint i = 0; i < jobs->len; i++) {
    EmModuleJob *job = g_ptr_array_index(jobs, i);
    gained += merge(&pass, job);
    if (is_unverified && job->wanted.is_vouched_for && job->state >= EM_SYMBOL_STATE_STRIPPED)
      em_warn_about(warnings, EM_WARN_UNVERIFIED_SYMBOLS, 1, em_span(em_text_basename(job->wanted.path)));
  }
  if (!options->is_live)
    warn_of_missing(warnings);
  return gained;
}
