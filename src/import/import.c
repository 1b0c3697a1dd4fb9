#include "import/import.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/output.h"
#include "import/cache.h"
#include "import/formats.h"
#include "import/long-trace.h"
#include "import/merge.h"
#include "import/symbol-paths.h"
#include "import/wrappers.h"
#include "ingest/new-symbols.h"
#include "ingest/samples.h"
#include "store/log.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_MERGED_MEMBERS 256
#define THREADS_MAX 1000000
#define SQLITE_SIGNATURE "SQLite format 3"

typedef struct {
  const char *path;
  EmProgress *progress;
  const EmCatalog *earlier; /* Or NULL. */
} Source;

typedef struct {
  EmIngest *ingest;
  EmMemoryWatch memory;
} Making;

static gboolean may_go_on(gpointer data, GError **error) {
  const Making *making = data;
  if (em_catalog_count(making->ingest->catalog, EM_THREADS) > THREADS_MAX + 1)
    return em_fail(error, EM_ERROR_INPUT, _("it has more than %d threads"), THREADS_MAX);
  return em_writer_check(making->ingest->writer, error) && em_memory_watch_check(&making->memory, error);
}

static gboolean decode(const Source *source, EmInput *input, const char *output, GError **error) {
  const EmFormat *format = em_format_recognise(input, error);
  g_autoptr(EmIngest) ingest = format ? em_ingest_new(output, EM_WRITE_ONCE, error) : NULL;
  if (!ingest)
    return FALSE;
  if (source->earlier)
    em_catalog_take_strings(ingest->catalog, source->earlier);
  em_symbol_paths_apply(source->path, em_samples_finder(ingest->samples), source->progress);
  em_catalog_set(ingest->catalog, EM_KEY_FORMAT, em_span(format->name));
  Making making = {ingest, em_memory_watch_start()};
  input->may_go_on = may_go_on;
  input->maker = &making;
  const gboolean decoded = format->decode(input, ingest, error);
  input->may_go_on = NULL;
  if (!em_input_check(input, error) || !decoded || !may_go_on(&making, error))
    return FALSE;
  if (input->is_cut || input->lacks_line_end)
    em_warn(&ingest->warnings, input->is_cut ? EM_WARN_CUT_OFF : EM_WARN_LAST_LINE, 1);
  return em_ingest_finish(ingest, error);
}

static gboolean is_recording(EmInput *input) {
  return em_span_has_prefix(em_input_peek(input, sizeof SQLITE_SIGNATURE), SQLITE_SIGNATURE);
}

/* For a recording that comes packed or through a pipe. */
static gboolean copy(EmInput *input, EmOutput *output, GError **error) {
  for (EmSpan data; !em_span_is_empty(data = em_input_peek(input, 1));
       em_input_skip(input, em_span_length(data)))
    fwrite(data.start, 1, em_span_length(data), output->stream);
  fflush(output->stream);
  g_autoptr(EmRecording) recording =
      em_input_check(input, error) ? em_recording_open(output->temporary, error) : NULL;
  return recording != NULL;
}

/* For what decoding leaves without the kept symbols: a packed recording, and the frames of a text format. */
static gboolean add_kept_symbols(const Source *source, const char *output, GError **error) {
  g_autoptr(EmFinder) finder = em_finder_new(&em_local_files);
  em_symbol_paths_apply(source->path, finder, source->progress);
  if (em_finder_given(finder)->len == 0)
    return TRUE;
  g_autoptr(EmNewSymbols) symbols = em_new_symbols_find(output, finder, source->progress, error);
  return symbols && em_new_symbols_save(symbols, output, error);
}

static gboolean convert_content(const Source *source, EmInput *content, EmOutput *output, GError **error) {
  return is_recording(content) ? copy(content, output, error)
                               : decode(source, content, output->temporary, error);
}

static EmRecording *open_member(const Source *source, EmInput *content, GError **error) {
  g_autoptr(EmOutput) output = em_cache_open_passing(error);
  return output && convert_content(source, content, output, error)
             ? em_recording_open(output->temporary, error)
             : NULL;
}

/* The first file that opens is joined by those that lie on its clock. If none opens, the first says why. */
static gboolean convert_members(const Source *source, EmInput **content, EmOutput *output, GError **error) {
  g_autoptr(EmMergePlan) plan = em_merge_plan_new();
  g_autoptr(GError) first_failure = NULL;
  plan->earlier = source->earlier;
  do {
    g_autoptr(GError) failure = NULL;
    EmRecording *recording =
        plan->links->len < MAX_MERGED_MEMBERS ? open_member(source, *content, &failure) : NULL;
    if (failure && failure->code != EM_ERROR_INPUT)
      return em_fail(error, failure->code, "%s", failure->message);
    if (recording)
      em_merge_plan_add(plan, recording, &(EmMergePart){em_input_member_name(*content)});
    else
      plan->left_out++;
    if (!first_failure)
      first_failure = g_steal_pointer(&failure);
  } while (em_input_next_member(content));
  if (!plan->links->len)
    return em_fail(error, EM_ERROR_INPUT, "%s", first_failure->message);
  em_merge_plan_drop_strangers(plan);
  return plan->links->len == 1 && !plan->left_out
             ? em_recording_copy(plan->recordings->pdata[0], output->temporary, error)
             : em_merge_plan_write(plan, output->temporary, source->progress, error);
}

/* Takes `input`. */
static gboolean convert(const Source *source, EmInput *input, EmOutput *output, GError **error) {
  g_autoptr(EmInput) content = em_input_unwrap(em_long_trace_open(input, source->path));
  return (em_input_member_name(content) ? convert_members(source, &content, output, error)
                                        : convert_content(source, content, output, error)) &&
         add_kept_symbols(source, output->temporary, error);
}

/* Turns a bare cause into the whole sentence. */
static void explain(const char *path, GError **error) {
  if (!error || !*error)
    return;
  g_autofree char *cause = (*error)->message;
  g_autofree char *name =
      g_str_equal(path, "-") ? g_strdup(_("standard input")) : g_filename_display_name(path);
  (*error)->message =
      g_strdup_printf((*error)->code == EM_ERROR_OUTPUT ? _("Cannot store what was read from “%s”: %s.")
                                                        : _("Cannot open “%s”: %s."),
                      name, cause);
}

static gboolean is_recording_file(const char *path, EmInput *input) {
  return !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR) && is_recording(input);
}

gboolean em_is_recording(const char *path) {
  g_autoptr(EmInput) input =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) ? em_input_open(path, NULL, NULL) : NULL;
  return input && is_recording_file(path, input);
}

gboolean em_import_again(const char *path, EmOutput *output, const EmCatalog *earlier, EmProgress *progress,
                         GError **error) {
  EmInput *input = em_input_open(path, progress, error);
  const gboolean ok = input && convert(&(Source){path, progress, earlier}, input, output, error);
  explain(path, error);
  return ok;
}

gboolean em_import(const char *path, const char *output_path, EmProgress *progress, GError **error) {
  g_autoptr(EmOutput) output = em_output_open_named(output_path, error);
  if (!output)
    return FALSE;
  g_autoptr(EmInput) input = em_input_open(path, progress, error);
  gboolean ok = FALSE;
  if (input && is_recording_file(path, input)) {
    g_autoptr(EmRecording) recording = em_recording_open(path, error);
    ok = recording && em_recording_copy(recording, output->temporary, error);
  } else if (input) {
    ok = convert(&(Source){path, progress}, g_steal_pointer(&input), output, error);
  }
  explain(path, error);
  return ok && em_output_commit(output, error);
}

/* Takes `input`. Where it has no entry, or the cache cannot be written, the import lasts while it is open. */
static EmRecording *open_through_cache(const Source *source, EmInput *taken, GError **error) {
  g_autoptr(EmInput) input = taken;
  g_autofree char *entry = em_cache_entry_for(source->path);
  EmRecording *recording = entry ? em_cache_open(entry) : NULL;
  if (recording)
    return recording;

  g_autoptr(EmOutput) output = entry ? em_output_open_named(entry, NULL) : NULL;
  const gboolean is_kept = output != NULL;
  if (!is_kept && !(output = em_cache_open_passing(error)))
    return NULL;
  if (!convert(source, g_steal_pointer(&input), output, error) ||
      !(recording = em_recording_open(output->temporary, error)))
    return NULL;
  if (is_kept && em_output_commit(output, NULL)) {
    em_cache_seal(entry);
    em_cache_trim(entry, em_cache_limit());
  }
  return recording;
}

/* One whose recorder died is made one file again, so that it can be copied. */
static EmRecording *open_recording(const char *path, GError **error) {
  EmRecording *recording = em_recording_open(path, error);
  if (!recording || !em_log_is_abandoned(path))
    return recording;
  em_recording_unref(recording);
  em_recording_recover(path);
  return em_recording_open(path, error);
}

gboolean em_recognise(const char *path, GError **error) {
  struct stat status;
  if (g_str_equal(path, "-") ||
      (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
    return TRUE;
  EmInput *input = em_input_open(path, NULL, error);
  g_autoptr(EmInput) content = input ? em_input_unwrap(em_long_trace_open(input, path)) : NULL;
  const gboolean is_known = content && (is_recording(content) || em_input_member_name(content) ||
                                        em_format_recognise(content, error));
  explain(path, error);
  return is_known;
}

EmRecording *em_open(const char *path, EmProgress *progress, GError **error) {
  g_autoptr(EmInput) input = em_input_open(path, progress, error);
  EmRecording *recording = NULL;
  if (input)
    recording = is_recording_file(path, input)
                    ? open_recording(path, error)
                    : open_through_cache(&(Source){path, progress}, g_steal_pointer(&input), error);
  explain(path, error);
  return recording;
}
