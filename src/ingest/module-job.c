#include "ingest/module-job.h"

#include "base/text.h"
#include "symbols/elf-file.h"
#include "symbols/elf-symbols.h"
#include "symbols/jit-symbols.h"
#include "symbols/kernel-module.h"
#include "symbols/kernel-symbols.h"

#include <unistd.h>

void em_job_context_clear(EmJobContext *context) {
  g_clear_pointer(&context->kallsyms, em_symbol_table_free);
  g_mutex_clear(&context->mutex);
}

void em_module_job_free(EmModuleJob *job) {
  em_resolution_free(job->resolution);
  g_array_unref(job->known_addresses);
  elf_end(job->held);
  for (guint i = 0; i < G_N_ELEMENTS(job->used_paths); i++)
    g_free(job->used_paths[i]);
  g_free(job->build_id);
  g_free(job->damaged_path);
  g_free(job);
}

static void shift_places(EmModuleJob *job, guint64 distance) {
  for (guint i = 0; i < job->resolution->places->len; i++)
    em_resolution_place(job->resolution, i)->address += distance;
}

static EmSymbolState state_of(EmSymbolStatus status, gboolean is_identified) {
  return status == EM_SYMBOLS_FOUND     ? EM_SYMBOL_STATE_NAMES
         : status == EM_SYMBOLS_HIDDEN  ? EM_SYMBOL_STATE_HIDDEN
         : status == EM_SYMBOLS_NO_FILE ? EM_SYMBOL_STATE_NO_FILE
         : is_identified                ? EM_SYMBOL_STATE_OTHER_BUILD
                                        : EM_SYMBOL_STATE_NO_BUILD_ID;
}

/* NULL without a file. */
static EmModuleFiles *find_files(EmModuleJob *job, const EmJobContext *context, const EmWantedFile *wanted) {
  if (job->held)
    return g_memdup2(&(EmModuleFiles){EM_SYMBOLS_FOUND, g_steal_pointer(&job->held)}, sizeof(EmModuleFiles));
  g_autoptr(EmModuleFiles) files = em_finder_find(context->finder, wanted);
  job->damaged_path = g_steal_pointer(&files->damaged_path);
  job->used_paths[0] = g_strdup(files->binary_path);
  job->used_paths[1] = g_strdup(files->debug_path);
  job->used_paths[2] = g_strdup(files->supplement_path);
  job->is_matched_by_name = files->is_matched_by_name;
  job->state =
      job->damaged_path ? EM_SYMBOL_STATE_DAMAGED : state_of(files->status, wanted->build_id != NULL);
  return files->status == EM_SYMBOLS_FOUND ? g_steal_pointer(&files) : NULL;
}

static gboolean has_named_all(const EmResolution *resolution) {
  for (guint i = 0; i < resolution->places->len; i++)
    if (!em_resolution_place(resolution, i)->frame_count)
      return FALSE;
  return TRUE;
}

static void resolve(EmModuleJob *job, const EmJobContext *context, const EmModuleFiles *files,
                    const EmSymbolTable *table) {
  const gboolean is_stripped = !files->debug && em_elf_detail(files->binary) == EM_DETAIL_EXPORTS;
  job->build_id = em_elf_build_id(files->binary ? files->binary : files->debug);
  em_resolve_names(job->resolution, table, NULL);
  const EmLinesStatus lines = em_resolve_lines(job->resolution, files, context->progress);
  const char *path = NULL;
  if (lines == EM_LINES_DAMAGED && !job->damaged_path && em_module_files_dwarf(files, &path))
    job->damaged_path = g_strdup(path);
  job->state = lines == EM_LINES_FOUND                          ? EM_SYMBOL_STATE_LINES
               : lines == EM_LINES_NO_SUPPLEMENT                ? EM_SYMBOL_STATE_NO_SUPPLEMENT
               : is_stripped && !has_named_all(job->resolution) ? EM_SYMBOL_STATE_STRIPPED
                                                                : EM_SYMBOL_STATE_NAMES;
}

static void run_for_file(EmModuleJob *job, const EmJobContext *context) {
  g_autoptr(EmModuleFiles) files = find_files(job, context, &job->wanted);
  if (!files)
    return;
  g_autoptr(EmSymbolTable) table = em_elf_symbols_from(files->binary, files->debug);
  for (guint i = 0; i < job->resolution->places->len; i++) {
    EmPlace *place = em_resolution_place(job->resolution, i);
    /* A debug file can only infer what the binary has told an earlier search. */
    const guint64 known = g_array_index(job->known_addresses, guint64, i);
    place->address =
        !files->binary && known != place->address ? known : em_symbol_table_address(table, place->address);
  }
  job->has_link_addresses = job->id != 0;
  resolve(job, context, files, table);
}

static void run_for_jit(EmModuleJob *job, const EmJobContext *context) {
  const gint64 pid = job->module.base;
  const int fd = pid > 0 ? em_finder_open_jit_map(context->finder, pid, context->is_from_this_machine) : -1;
  g_autoptr(EmSymbolTable) table = fd < 0 ? NULL : em_jit_symbols_read(fd);
  job->state = table ? EM_SYMBOL_STATE_NAMES : EM_SYMBOL_STATE_NO_JIT_MAP;
  if (table)
    em_resolve_names(job->resolution, table, NULL);
  if (fd >= 0)
    close(fd);
}

/* The running kernel's, or else the copy that perf has kept. */
static void read_kallsyms(EmJobContext *context) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&context->mutex);
  if (context->has_read_kallsyms)
    return;
  guint64 base = 0;
  context->has_read_kallsyms = TRUE;
  context->kallsyms_status = EM_SYMBOLS_OTHER_BUILD;
  if (context->kernel_build_id || context->is_kernel_vouched_for)
    context->kallsyms = em_kernel_symbols_load(&em_local_files, context->kernel_build_id,
                                               context->kernel_base_symbol, &base, &context->kallsyms_status);
  context->is_running_kernel = context->kallsyms != NULL;
  if (!context->kallsyms && context->kernel_base)
    context->kallsyms = em_kernel_symbols_take(em_finder_open_kallsyms(context->kernel_build_id),
                                               context->kernel_base_symbol, &base);
  context->kallsyms_shift = base && context->kernel_base ? base - context->kernel_base : 0;
}

/* Modules land anywhere, so their addresses mean something only in the boot that was recorded. */
static void use_kallsyms(EmModuleJob *job, EmJobContext *context, const char *kernel_module) {
  read_kallsyms(context);
  const gboolean is_same_boot = context->is_running_kernel && !context->kallsyms_shift;
  if (!context->kallsyms || (kernel_module && !is_same_boot)) {
    job->state = state_of(context->kallsyms ? EM_SYMBOLS_OTHER_BUILD : context->kallsyms_status,
                          context->kernel_build_id != NULL);
    return;
  }
  shift_places(job, context->kallsyms_shift);
  em_resolve_names(job->resolution, context->kallsyms,
                   kernel_module || !is_same_boot ? kernel_module : EM_ANY_KERNEL_MODULE);
  shift_places(job, -context->kallsyms_shift);
  job->state = EM_SYMBOL_STATE_NAMES;
}

static void resolve_moved(EmModuleJob *job, const EmJobContext *context, const EmModuleFiles *files,
                          guint64 distance) {
  g_autoptr(EmSymbolTable) table = em_elf_symbols_from(files->binary, files->debug);
  shift_places(job, distance);
  resolve(job, context, files, table);
}

static void run_for_kernel(EmModuleJob *job, EmJobContext *context) {
  g_autofree char *path = context->kernel_release && job->wanted.build_id
                              ? g_strconcat("/boot/vmlinux-", context->kernel_release, NULL)
                              : g_strdup("vmlinux");
  /* Without its base there is no telling how far the kernel was moved. */
  g_autoptr(EmModuleFiles) files = context->kernel_base && context->kernel_base_symbol
                                       ? find_files(job, context, &(EmWantedFile){path, job->wanted.build_id})
                                       : NULL;
  const guint64 base =
      files ? em_elf_symbol_address(files->debug ? files->debug : files->binary, context->kernel_base_symbol)
            : 0;
  if (job->module.symbols < EM_SYMBOL_STATE_STRIPPED)
    use_kallsyms(job, context, NULL);
  if (base)
    resolve_moved(job, context, files, base - context->kernel_base);
}

static void run_for_kernel_module(EmModuleJob *job, EmJobContext *context) {
  const char *path = job->wanted.path, *name = em_text_basename(path) + (path[0] == '[');
  g_autoptr(EmModuleFiles) files = job->module.base ? find_files(job, context, &job->wanted) : NULL;
  /* kallsyms calls "/lib/modules/…/snd-pcm.ko.xz" and "[snd_pcm]" both "snd_pcm". */
  g_autofree char *kernel_module = g_strdelimit(g_strndup(name, strcspn(name, ".]")), "-", '_');
  if (job->module.symbols < EM_SYMBOL_STATE_STRIPPED)
    use_kallsyms(job, context, kernel_module);
  if (files)
    resolve_moved(job, context, files, EM_KERNEL_MODULE_START - job->module.base);
}

void em_module_job_run(EmModuleJob *job, EmJobContext *context) {
  const char *path = job->wanted.path;
  if (job->module.flags & EM_FRAME_JIT)
    run_for_jit(job, context);
  else if (g_str_equal(path, EM_KERNEL_PATH))
    run_for_kernel(job, context);
  else if (job->module.flags & EM_FRAME_KERNEL)
    run_for_kernel_module(job, context);
  else if (path[0] != '[' ||
           (g_str_equal(path, EM_VDSO_PATH) && (job->wanted.build_id || job->wanted.is_vouched_for)))
    run_for_file(job, context);
}
