/* A task as one file: a plain tar archive of a manifest, then "1.emberline", "2.emberline" and so on for the
 * runs that have a recording. The manifest is the text of a GVariant dictionary.
 *
 * An archive is untrusted. Its names never become paths, and as nothing in it is compressed or sparse, it
 * cannot unpack to more than its own size. The library changes only once all of it has been read and checked.
 */
#include "base/output.h"
#include "base/paths.h"
#include "base/units.h"
#include "store/query.h"
#include "tasks/library-database.h"
#include "tasks/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION 1
#define MANIFEST "emberline-task"
#define SCRATCH "transfer"
#define MANIFEST_MAX (8 << 20)
#define BLOCK_SIZE (64 << 10)
#define TAR_MAGIC "ustar"
#define TAR_MAGIC_AT 257

typedef struct archive Archive;
typedef struct archive_entry Member;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, archive_entry_free)

static EmLabel member_name(guint run) {
  return em_label("%u.emberline", run + 1);
}

/* Those of an export or import that was killed. */
static void remove_old_scratch(void) {
  g_autofree char *folder = em_library_file("recordings");
  g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
  for (const char *name = files ? g_dir_read_name(files) : NULL; name; name = g_dir_read_name(files)) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    if (g_str_has_prefix(name, SCRATCH) && stat(path, &status) == 0 &&
        status.st_mtime < (g_get_real_time() - G_TIME_SPAN_DAY) / G_USEC_PER_SEC)
      unlink(path);
  }
}

/* A file among the recordings that goes when this is freed, unless it was renamed. */
static EmOutput *open_scratch(GError **error) {
  g_autofree char *path = em_library_file("recordings/" SCRATCH);
  remove_old_scratch();
  return em_output_open_named(path, error);
}

static char *make_manifest(const EmTask *task) {
  g_auto(GVariantBuilder) runs = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(umsb)"));
  for (guint i = 0; i < task->runs->len; i++) {
    const EmRun *run = g_ptr_array_index(task->runs, i);
    g_variant_builder_add(&runs, "(umsb)", run->state, run->failure, em_run_has_recording(run));
  }
  g_autofree char *settings = em_task_settings_save(task->settings);
  g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_new_parsed(
      "{'version': <%u>, 'name': <%s>, 'created': <%x>, 'settings': <%s>, 'runs': <%@a(umsb)>}", VERSION,
      task->name, task->created, settings, g_variant_builder_end(&runs)));
  return g_variant_print(all, TRUE);
}

static gboolean fail_to_write(Archive *archive, GError **error) {
  return em_fail(error, EM_ERROR_OUTPUT, _("Cannot write the output: %s."),
                 g_strerror(archive_errno(archive)));
}

static gboolean write_member(Archive *archive, const char *name, const char *data, gsize size,
                             GError **error) {
  g_autoptr(Member) member = archive_entry_new();
  archive_entry_set_pathname(member, name);
  archive_entry_set_mode(member, AE_IFREG | 0600);
  archive_entry_set_size(member, (gint64)size);
  if (archive_write_header(archive, member) != ARCHIVE_OK)
    return fail_to_write(archive, error);
  for (gsize at = 0; at < size; at += BLOCK_SIZE)
    if (archive_write_data(archive, data + at, MIN(BLOCK_SIZE, size - at)) < 0)
      return fail_to_write(archive, error);
  return TRUE;
}

/* Through a copy, which holds whatever is still in the recording's journal. */
static gboolean write_recording(Archive *archive, const char *name, const char *path, GError **error) {
  g_autoptr(EmOutput) copy = open_scratch(error);
  if (!copy)
    return FALSE;
  g_autoptr(GError) cause = NULL;
  g_autoptr(EmRecording) recording = em_recording_open(path, &cause);
  g_autoptr(GMappedFile) file = recording && em_recording_copy(recording, copy->temporary, &cause)
                                    ? g_mapped_file_new(copy->temporary, FALSE, &cause)
                                    : NULL;
  if (!file)
    return em_fail(error, EM_ERROR_TASK, _("Cannot export “%s”: %s."), path, cause->message);
  return write_member(archive, name, g_mapped_file_get_contents(file), g_mapped_file_get_length(file), error);
}

static gboolean check_output(const EmTask *task, const char *path, GError **error) {
  g_autofree char *library = em_library_path();
  gboolean is_input = em_path_is_same_file(path, library);
  for (guint i = 0; i < task->runs->len; i++)
    is_input |= em_path_is_same_file(path, ((const EmRun *)task->runs->pdata[i])->path);
  return !is_input ||
         em_fail(error, EM_ERROR_USAGE, _("“%s” is the input; choose another name for the output."), path);
}

gboolean em_library_export(gint64 id, const char *path, GError **error) {
  g_autoptr(EmTask) task = em_library_find(id, error);
  g_autoptr(EmOutput) output = task && em_task_check_ended(task, error) && check_output(task, path, error)
                                   ? em_output_open(path, 0600, error)
                                   : NULL;
  if (!output)
    return FALSE;
  g_autoptr(Archive) archive = archive_write_new();
  archive_write_set_format_pax_restricted(archive);
  archive_write_set_bytes_in_last_block(archive, 1);
  if (archive_write_open_FILE(archive, output->stream) != ARCHIVE_OK)
    return fail_to_write(archive, error);
  g_autofree char *manifest = make_manifest(task);
  if (!write_member(archive, MANIFEST, manifest, strlen(manifest), error))
    return FALSE;
  for (guint i = 0; i < task->runs->len; i++) {
    const EmRun *run = g_ptr_array_index(task->runs, i);
    if (em_run_has_recording(run) && !write_recording(archive, member_name(i).text, run->path, error))
      return FALSE;
  }
  return (archive_write_close(archive) == ARCHIVE_OK || fail_to_write(archive, error)) &&
         em_output_commit(output, error);
}

gboolean em_is_task_archive(const char *path) {
  char head[TAR_MAGIC_AT + sizeof TAR_MAGIC];
  const int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd < 0)
    return FALSE;
  const gboolean is_read = read(fd, head, sizeof head) == sizeof head;
  close(fd);
  return is_read && memcmp(head, MANIFEST, sizeof MANIFEST) == 0 &&
         memcmp(head + TAR_MAGIC_AT, TAR_MAGIC, strlen(TAR_MAGIC)) == 0;
}

static gboolean fail_damaged(GError **error) {
  return em_fail(error, EM_ERROR_INPUT, _("it is cut off or damaged"));
}

/* The size of the next member, if it is a plain file of that name; or else -1. */
static gint64 next_member(Archive *archive, const char *name) {
  Member *member;
  return archive_read_next_header(archive, &member) == ARCHIVE_OK &&
                 g_strcmp0(archive_entry_pathname(member), name) == 0 &&
                 archive_entry_filetype(member) == AE_IFREG && archive_entry_sparse_count(member) == 0
             ? archive_entry_size(member)
             : -1;
}

static GVariant *read_manifest(Archive *archive) {
  const gint64 size = next_member(archive, MANIFEST);
  g_autofree char *text = size >= 0 && size <= MANIFEST_MAX ? g_malloc0(size + 1) : NULL;
  return text && archive_read_data(archive, text, size) == size && g_utf8_validate(text, size, NULL)
             ? g_variant_parse(G_VARIANT_TYPE_VARDICT, text, NULL, NULL, NULL)
             : NULL;
}

static gboolean check_recording(const char *path, GError **error) {
  g_autoptr(EmRecording) recording = em_recording_open(path, error);
  if (!recording)
    return FALSE;
  for (EmTrackId track = 1; track < em_catalog_count(em_recording_catalog(recording), EM_TRACKS); track++) {
    g_auto(EmScan) scan = em_scan(recording, track, EM_ALL_TIME);
    while (em_scan_next(&scan))
      continue;
  }
  return em_recording_check(recording, error);
}

static gboolean read_recording(Archive *archive, const char *name, const EmOutput *file, GError **error) {
  gint64 left = next_member(archive, name);
  g_autofree char *block = g_malloc(BLOCK_SIZE);
  for (gssize size; left > 0 && (size = archive_read_data(archive, block, BLOCK_SIZE)) > 0; left -= size)
    if (fwrite(block, 1, size, file->stream) != (gsize)size)
      return em_library_fail_with_errno(error);
  if (left != 0)
    return fail_damaged(error);
  return fflush(file->stream) == 0 ? check_recording(file->temporary, error)
                                   : em_library_fail_with_errno(error);
}

/* Adds the runs to `task`, and to `files` an EmOutput or NULL for each. */
static gboolean read_runs(Archive *archive, GVariant *runs, EmTask *task, GPtrArray *files, GError **error) {
  const char *const *nodes = em_task_settings_nodes(task->settings);
  if (g_variant_n_children(runs) != g_strv_length((char **)nodes))
    return fail_damaged(error);
  for (guint i = 0; nodes[i]; i++) {
    guint32 state;
    char *failure;
    gboolean is_recorded;
    g_variant_get_child(runs, i, "(umsb)", &state, &failure, &is_recorded);
    em_task_add_run(task, nodes[i], state == EM_TASK_RUNNING ? EM_TASK_INTERRUPTED : state, failure);
    EmOutput *file = is_recorded ? open_scratch(error) : NULL;
    g_ptr_array_add(files, file);
    if (is_recorded && !(file && read_recording(archive, member_name(i).text, file, error)))
      return FALSE;
  }
  Member *extra;
  return archive_read_next_header(archive, &extra) == ARCHIVE_EOF || fail_damaged(error);
}

static EmTask *read_task(const char *path, GPtrArray *files, GError **error) {
  g_autoptr(Archive) archive = archive_read_new();
  archive_read_support_format_tar(archive);
  g_autoptr(GVariant) manifest =
      archive_read_open_filename(archive, path, BLOCK_SIZE) == ARCHIVE_OK ? read_manifest(archive) : NULL;
  guint32 version = 0;
  if (manifest && g_variant_lookup(manifest, "version", "u", &version) && version > VERSION) {
    em_fail(error, EM_ERROR_INPUT, _("it is from a newer version of Emberline"));
    return NULL;
  }
  const char *name, *settings;
  gint64 created;
  g_autoptr(GVariant) runs =
      version ? g_variant_lookup_value(manifest, "runs", G_VARIANT_TYPE("a(umsb)")) : NULL;
  const gboolean is_whole = runs && g_variant_lookup(manifest, "name", "&s", &name) &&
                            g_variant_lookup(manifest, "created", "x", &created) &&
                            g_variant_lookup(manifest, "settings", "&s", &settings);
  g_autoptr(GVariant) parsed =
      is_whole ? g_variant_parse(G_VARIANT_TYPE_VARDICT, settings, NULL, NULL, NULL) : NULL;
  g_autoptr(EmTask) task = parsed ? em_task_new_empty(em_task_settings_load(settings)) : NULL;
  if (!task || !em_task_settings_check(task->settings, NULL)) {
    fail_damaged(error);
    return NULL;
  }
  task->name = g_strdup(name);
  task->created = created;
  task->is_imported = TRUE;
  task->settings->pids_from = 0; /* An id of another library. */
  return read_runs(archive, runs, task, files, error) ? g_steal_pointer(&task) : NULL;
}

static gboolean take_in(EmTask *task, const GPtrArray *files, GError **error) {
  g_autoptr(sqlite3) db = em_library_begin(error);
  if (!db || !em_library_insert(db, task, error))
    return FALSE;
  gboolean ok = TRUE;
  for (guint i = 0; ok && i < files->len; i++) {
    const EmOutput *file = g_ptr_array_index(files, i);
    const EmRun *run = g_ptr_array_index(task->runs, i);
    em_record_remove(run->path);
    ok = !file || rename(file->temporary, run->path) == 0 || em_library_fail_with_errno(error);
  }
  if (ok && em_database_run(db, "COMMIT", error))
    return TRUE;
  for (guint i = 0; i < files->len; i++)
    em_record_remove(((const EmRun *)g_ptr_array_index(task->runs, i))->path);
  return FALSE;
}

static void free_file(gpointer data) {
  EmOutput *file = data;
  if (!file)
    return;
  em_record_remove(file->temporary);
  em_output_free(file);
}

EmTask *em_library_import(const char *path, GError **error) {
  /* This also makes the folder that the recordings are unpacked in. */
  g_autoptr(GPtrArray) tasks = em_library_list(error);
  if (!tasks)
    return NULL;
  g_autoptr(GError) cause = NULL;
  g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_file);
  if (access(path, R_OK) != 0)
    em_library_fail_with_errno(&cause);
  else if (!em_is_task_archive(path))
    em_fail(&cause, EM_ERROR_INPUT, _("it is not a file that “emberline task export” wrote"));
  g_autoptr(EmTask) task = cause ? NULL : read_task(path, files, &cause);
  if (task && take_in(task, files, &cause))
    return em_library_find(task->id, error);
  em_fail(error, EM_ERROR_INPUT, _("Cannot import “%s”: %s."), path, cause->message);
  return NULL;
}
