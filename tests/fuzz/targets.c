#include "tests/fuzz/targets.h"

#include "analysis/digest.h"
#include "import/agent-stream.h"
#include "import/formats.h"
#include "import/import.h"
#include "live/tables.h"
#include "store/query.h"
#include "store/stacks.h"

#include <unistd.h>

typedef struct {
  const guint8 *data;
  gsize size;
  const char *input, *output; /* Paths, where nothing is yet. */
} Trial;

static void write_input(const Trial *trial) {
  g_assert_true(g_file_set_contents_full(trial->input, (const char *)trial->data, (gssize)trial->size,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Whatever went in, what Emberline writes is never damaged. */
static gboolean check_written(const char *path) {
  g_autoptr(GError) error = NULL;
  g_autoptr(EmRecording) recording = em_recording_open(path, &error);
  g_assert_no_error(error);
  for (EmTrackId id = 1; id < em_catalog_count(em_recording_catalog(recording), EM_TRACKS); id++) {
    g_auto(EmScan) scan = em_scan(recording, id, EM_ALL_TIME);
    while (em_scan_load_next_chunk(&scan)) {
    }
  }
  em_recording_stacks(recording);
  em_digest_unref(em_digest_new(recording));
  em_recording_check(recording, &error);
  g_assert_no_error(error);
  return TRUE;
}

static gboolean run_format(const EmFormat *format, const Trial *trial) {
  if (!trial->size ||
      !format->probe((EmSpan){(const char *)trial->data, (const char *)trial->data + trial->size}))
    return FALSE;
  write_input(trial);
  g_autoptr(GError) error = NULL;
  g_autoptr(EmInput) input = em_input_open(trial->input, NULL, NULL);
  g_autoptr(EmIngest) ingest = em_ingest_new(trial->output, EM_WRITE_ONCE, NULL);
  const gboolean is_decoded = format->decode(input, ingest, &error);
  if (em_input_check(input, &error) && is_decoded && em_ingest_finish(ingest, &error))
    return check_written(trial->output);
  g_assert_nonnull(error);
  return FALSE;
}

/* Packing, character sets, telling formats apart, and merging the members of an archive. */
static gboolean run_wrappers(const Trial *trial) {
  g_autoptr(GError) error = NULL;
  write_input(trial);
  if (em_import(trial->input, trial->output, NULL, &error))
    return check_written(trial->output);
  g_assert_nonnull(error);
  return FALSE;
}

static void drop_request(guint32 type, const void *payload, gsize size, gpointer unused) {}

typedef struct {
  EmLiveReading *reading, *last;
} Live;

static void take_live_frame(guint32 type, EmCursor *payload, gpointer data) {
  Live *live = data;
  if (!live->reading)
    live->reading = em_live_reading_new(&(EmLiveRequest){G_MAXUINT32, 1, G_MAXUINT32});
  if (!em_live_reading_take(live->reading, type, payload)) {
    g_clear_pointer(&live->reading, em_live_reading_unref);
  } else if (type == EM_LIVE_END) {
    em_live_reading_finish(live->reading, live->last, TRUE);
    em_table_unref(em_live_task_table(live->reading, &(EmLiveView){G_MAXUINT32, TRUE, TRUE}));
    em_table_unref(em_live_library_table(live->reading));
    em_table_unref(em_live_map_table(live->reading));
    g_clear_pointer(&live->last, em_live_reading_unref);
    live->last = g_steal_pointer(&live->reading);
  }
}

/* A recording, which is committed halfway, and then the same bytes as answers to the live view. */
static gboolean run_agent(const Trial *trial) {
  g_autoptr(EmIngest) ingest = em_ingest_new(trial->output, EM_WRITE_ONCE, NULL);
  g_autoptr(EmAgentStream) stream = em_agent_stream_new(
      ingest, &(EmAgentStreamSetup){(1u << EM_N_METRICS) - 1, TRUE, .send = drop_request});
  const gsize half = trial->size / 2;
  const gboolean is_accepted = em_agent_stream_feed(stream, trial->data, half, NULL) &&
                               em_agent_stream_flush(stream, FALSE, NULL) && em_ingest_commit(ingest, NULL) &&
                               em_agent_stream_feed(stream, trial->data + half, trial->size - half, NULL);
  g_assert_true(em_agent_stream_flush(stream, TRUE, NULL) && em_ingest_finish(ingest, NULL));
  check_written(trial->output);

  Live live = {0};
  g_autoptr(EmAgentStream) answers =
      em_agent_stream_new(NULL, &(EmAgentStreamSetup){.on_frame = take_live_frame, .user_data = &live});
  em_agent_stream_feed(answers, trial->data, trial->size, NULL);
  g_clear_pointer(&live.reading, em_live_reading_unref);
  g_clear_pointer(&live.last, em_live_reading_unref);
  return is_accepted;
}

/* The first byte chooses the kind of row. What decodes has to come back from another round. */
static gboolean run_chunks(const Trial *trial) {
  EmCursor bytes = em_cursor(trial->data, trial->size);
  const EmLayout layout = em_layout_of(em_cursor_varint(&bytes) % EM_N_TRACK_KINDS);
  g_autoptr(GBytes) unpacked = em_decompress(bytes.at, em_cursor_left(&bytes));
  guint count = 0, count_again = 0;
  g_autofree gint64 *rows = em_decode_columns(layout, bytes, &count);
  g_free(em_unpack_rows(layout, bytes, MAX(count, 1)));
  if (!rows)
    return unpacked != NULL;
  g_autoptr(GBytes) encoded = em_encode_columns(layout, rows, count);
  g_autofree gint64 *again = em_decode_columns(
      layout, em_cursor(g_bytes_get_data(encoded, NULL), g_bytes_get_size(encoded)), &count_again);
  g_assert_cmpmem(again, sizeof *rows * count_again * layout.width, rows,
                  sizeof *rows * count * layout.width);
  if (em_rows_are_valid(layout, rows, count, &(EmIdLimits){100, 100, 100})) {
    em_rows_sort(layout, rows, count);
    em_rows_end(layout, rows, count);
  }
  return TRUE;
}

/* The last byte also chooses what is asked. */
static gboolean run_recording(const Trial *trial) {
  g_autoptr(GError) error = NULL;
  fuzz_forge_recording(trial->input, trial->data, trial->size);
  g_autoptr(EmRecording) recording = em_open(trial->input, NULL, &error);
  if (recording)
    fuzz_ask(recording, trial->size ? trial->data[trial->size - 1] % FUZZ_QUESTION_GROUPS : 0);
  g_assert_true(recording || error);
  return recording && em_recording_check(recording, NULL);
}

gboolean fuzz_run(const char *target, const char *folder, const guint8 *data, gsize size) {
  static const struct {
    const char *name;
    gboolean (*run)(const Trial *trial);
  } others[] = {
      {"wrappers", run_wrappers}, {"agent", run_agent}, {"chunks", run_chunks}, {"recording", run_recording}};
  g_autofree char *input = g_build_filename(folder, "input", NULL),
                  *output = g_build_filename(folder, "output.emberline", NULL);
  const Trial trial = {data, size, input, output};
  unlink(input);
  unlink(output);
  for (const EmFormat *const *format = em_formats; *format; format++)
    if (g_str_equal(target, (*format)->name))
      return run_format(*format, &trial);
  for (guint i = 0; i < G_N_ELEMENTS(others); i++)
    if (g_str_equal(target, others[i].name))
      return others[i].run(&trial);
  g_error("There is no target “%s”", target);
}
