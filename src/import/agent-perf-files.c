#include "import/agent-perf-files.h"

#include "agent/protocol-perf.h"
#include "base/text.h"
#include "base/units.h"
#include "import/cache.h"
#include "import/symbol-cache.h"
#include "symbols/elf-symbols.h"
#include "symbols/jit-symbols.h"
#include "symbols/kernel-symbols.h"

#include <fcntl.h>
#include <unistd.h>

#define ELF_FILE_MAX (G_GINT64_CONSTANT(1) << 30)
#define TEXT_FILE_MAX (G_GINT64_CONSTANT(128) << 20)
#define ALL_FILES_MAX (G_GINT64_CONSTANT(8) << 30)
/* A JIT map grows, so it is fetched again when there are new locations: this often, and at the end. */
#define JIT_PERIOD (10 * EM_SECOND)

typedef struct {
  gsize locations; /* How many it had at its last turn. */
  gint64 time;
} Turn;

struct EmNodeFiles {
  EmIngest *ingest;
  const EmPerfMaps *maps;
  EmPerfTables *tables;
  const EmAgentStreamSetup *setup;
  GArray *turns; /* By module. */
  gint64 time, total;
  gboolean is_last, is_closed;
  EmModuleId awaited;

  EmModuleId module; /* Whose turn it is, or 0. */
  int mapped;        /* Its file, while its debug file is awaited; or -1. */
  EmPerfFileKind kind;
  EmOutput *output; /* Where the awaited file goes; NULL if that has failed. */
  gint64 size;
};

EmNodeFiles *em_node_files_new(EmIngest *ingest, const EmPerfMaps *maps, EmPerfTables *tables,
                               const EmAgentStreamSetup *setup) {
  EmNodeFiles *files = g_new(EmNodeFiles, 1);
  *files = (EmNodeFiles){
      ingest,      maps, tables, setup, g_array_new(FALSE, TRUE, sizeof(Turn)), .is_closed = !setup->send,
      .mapped = -1};
  em_samples_await_symbols(ingest->samples);
  em_perf_tables_await_files(tables);
  return files;
}

static void close_file(int fd) {
  if (fd >= 0)
    close(fd);
}

void em_node_files_free(EmNodeFiles *files) {
  g_clear_pointer(&files->output, em_output_free);
  close_file(files->mapped);
  g_array_unref(files->turns);
  g_free(files);
}

static const char *path_of(const EmNodeFiles *files) {
  const char *path =
      em_catalog_text(files->ingest->catalog, em_catalog_module(files->ingest->catalog, files->module)->path);
  return path ? path : "";
}

static const char *build_id_of(const EmNodeFiles *files) {
  return em_catalog_text(files->ingest->catalog,
                         em_catalog_module(files->ingest->catalog, files->module)->build_id);
}

static gboolean is_cached(const EmNodeFiles *files) {
  return files->kind <= EM_PERF_FILE_SYMBOLS && build_id_of(files);
}

static void warn(EmNodeFiles *files, EmWarningKind kind) {
  em_warn_about(&files->ingest->warnings, kind, 1, em_span(em_text_basename(path_of(files))));
}

static void begin_step(EmNodeFiles *files, EmPerfFileKind kind);

static EmSymbolTable *read_jit_map(int fd) {
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
  const char *text = file ? g_mapped_file_get_contents(file) : NULL;
  return text ? em_jit_symbols_parse((EmSpan){text, text + g_mapped_file_get_length(file)}) : NULL;
}

/* Takes `fd`, which is -1 without the file. The module's turn ends, unless it needs another. */
static void end_step(EmNodeFiles *files, int fd) {
  EmSymbolTable *table = NULL;
  if (files->kind == EM_PERF_FILE_MAPPED && build_id_of(files) &&
      em_elf_inspect(fd, NULL) == EM_ELF_STRIPPED) {
    files->mapped = fd;
    begin_step(files, EM_PERF_FILE_SYMBOLS);
    return;
  }
  if (files->kind == EM_PERF_FILE_SYMBOLS)
    table = em_elf_symbols_read(files->mapped, fd);
  else if (fd >= 0 && files->kind == EM_PERF_FILE_JIT_MAP)
    table = read_jit_map(fd);
  else if (fd >= 0 && files->kind == EM_PERF_FILE_MAPPED && !(table = em_elf_symbols_read(fd, -1)))
    warn(files, EM_WARN_NOT_FETCHED);
  else if (fd >= 0 && files->kind == EM_PERF_FILE_KALLSYMS && !(table = em_kernel_symbols_read(fd)))
    warn(files, EM_WARN_HIDDEN_NODE_KERNEL);
  if (table)
    em_samples_set_symbols(files->ingest->samples, files->module, table);
  if (files->kind == EM_PERF_FILE_SYMBOLS)
    em_perf_tables_give(files->tables, files->module, files->mapped, fd);
  else if (files->kind == EM_PERF_FILE_MAPPED)
    em_perf_tables_give(files->tables, files->module, fd, -1);
  close_file(fd);
  close_file(files->mapped);
  files->mapped = -1;
  files->module = 0;
}

static void give_up(EmNodeFiles *files) {
  g_clear_pointer(&files->output, em_output_free);
  warn(files, EM_WARN_NOT_FETCHED);
  end_step(files, -1);
}

static void request(EmNodeFiles *files) {
  struct {
    EmPerfFileRequest head;
    char path[PATH_MAX];
  } payload = {
      {GUINT64_TO_LE(em_perf_maps_identify(files->maps, files->module)), GUINT32_TO_LE(files->kind)}};
  g_strlcpy(payload.head.build_id, is_cached(files) ? build_id_of(files) : "", sizeof payload.head.build_id);
  g_strlcpy(payload.path, path_of(files), sizeof payload.path);
  files->size = 0;
  files->output = is_cached(files)
                      ? em_symbol_cache_begin(build_id_of(files), files->kind == EM_PERF_FILE_SYMBOLS)
                      : em_cache_open_passing(NULL);
  files->setup->send(EM_PERF_REQUEST_FILE, &payload, sizeof payload.head + strlen(payload.path) + 1,
                     files->setup->user_data);
}

static void begin_step(EmNodeFiles *files, EmPerfFileKind kind) {
  files->kind = kind;
  const int fd = is_cached(files)
                     ? em_symbol_cache_open(path_of(files), build_id_of(files), kind == EM_PERF_FILE_SYMBOLS)
                     : -1;
  /* The node may well have no debug file and no JIT map, so there is no telling that one is missed. */
  if (fd >= 0 || (files->is_closed && (kind == EM_PERF_FILE_SYMBOLS || kind == EM_PERF_FILE_JIT_MAP)))
    end_step(files, fd);
  else if (files->is_closed)
    give_up(files);
  else
    request(files);
}

static void take_turn(EmNodeFiles *files, EmModuleId id) {
  const EmModule *module = em_catalog_module(files->ingest->catalog, id);
  const gsize locations = em_samples_count_locations(files->ingest->samples, id) + (id == files->awaited);
  Turn *turn = &g_array_index(files->turns, Turn, id);
  const gboolean is_jit = (module->flags & EM_FRAME_JIT) != 0;
  const gboolean has_grown =
      locations > turn->locations && (!turn->locations || (is_jit && files->time - turn->time >= JIT_PERIOD));
  if (!has_grown && !(is_jit && locations && files->is_last && turn->time != G_MAXINT64))
    return;
  *turn = (Turn){locations, files->is_last ? G_MAXINT64 : files->time};
  files->module = id;
  if (module->flags)
    begin_step(files, is_jit ? EM_PERF_FILE_JIT_MAP : EM_PERF_FILE_KALLSYMS);
  else if (module->build_id || path_of(files)[0] == '/')
    begin_step(files, EM_PERF_FILE_MAPPED);
  else {
    em_perf_tables_give(files->tables, id, -1, -1);
    files->module = 0;
  }
}

static void go_on(EmNodeFiles *files) {
  g_array_set_size(files->turns, em_catalog_count(files->ingest->catalog, EM_MODULES));
  if (files->awaited && !files->module)
    take_turn(files, files->awaited);
  for (EmModuleId id = 1; id < files->turns->len && !files->module; id++)
    take_turn(files, id);
  if (files->module || !files->is_last || files->is_closed)
    return;
  files->is_closed = TRUE;
  files->setup->send(EM_PERF_REQUEST_DONE, "", 0, files->setup->user_data);
}

void em_node_files_update(EmNodeFiles *files, gint64 time, EmModuleId awaited, gboolean is_last) {
  files->time = time;
  files->awaited = awaited;
  files->is_last |= is_last;
  go_on(files);
}

gboolean em_node_files_take_data(EmNodeFiles *files, EmCursor data) {
  if (!files->module)
    return FALSE;
  files->size += (gint64)em_cursor_left(&data);
  files->total += (gint64)em_cursor_left(&data);
  if (files->size > (files->kind <= EM_PERF_FILE_SYMBOLS ? ELF_FILE_MAX : TEXT_FILE_MAX) ||
      files->total > ALL_FILES_MAX)
    g_clear_pointer(&files->output, em_output_free);
  if (files->output &&
      fwrite(data.at, 1, em_cursor_left(&data), files->output->stream) != em_cursor_left(&data))
    g_clear_pointer(&files->output, em_output_free);
  return TRUE;
}

/* -1 if it is not what was asked for. */
static int open_received(EmNodeFiles *files) {
  g_autoptr(EmOutput) output = g_steal_pointer(&files->output);
  if (output && is_cached(files))
    return em_symbol_cache_commit(output, build_id_of(files), files->kind == EM_PERF_FILE_SYMBOLS);
  return output && fflush(output->stream) == 0 ? open(output->temporary, O_RDONLY | O_CLOEXEC) : -1;
}

gboolean em_node_files_take_state(EmNodeFiles *files, guint64 state) {
  if (!files->module)
    return FALSE;
  if (state == EM_PERF_FILE_GOES_ON && files->output) {
    files->setup->send(EM_PERF_REQUEST_MORE, "", 0, files->setup->user_data);
    return TRUE;
  }
  const int fd = state == EM_PERF_FILE_ENDED ? open_received(files) : -1;
  g_clear_pointer(&files->output, em_output_free);
  if (fd < 0 && state != EM_PERF_FILE_MISSING)
    warn(files, EM_WARN_NOT_FETCHED);
  else if (fd < 0 && (files->kind == EM_PERF_FILE_MAPPED || files->kind == EM_PERF_FILE_KALLSYMS))
    warn(files, files->kind == EM_PERF_FILE_MAPPED ? EM_WARN_NO_NODE_FILE : EM_WARN_HIDDEN_NODE_KERNEL);
  end_step(files, fd);
  return TRUE;
}

void em_node_files_finish(EmNodeFiles *files) {
  files->is_closed = TRUE;
  if (files->module)
    give_up(files);
  go_on(files);
}
