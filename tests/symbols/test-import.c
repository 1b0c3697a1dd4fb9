/* Symbols that are added after a recording was made: from files and folders, and from a debuginfod server. */
#include "symbols/builds.h"

#include "base/error.h"
#include "ingest/samples.h"
#include "store/database.h"
#include "symbols/debuginfod.h"

#include <gio/gio.h>

#define NAMED "SELECT count(symbol) > 0, count(line) > 0 FROM frame"
#define WARNINGS "SELECT kind FROM warning"

static const Subject elsewhere = {"full.so", "/nowhere/lib/kitchen.so"};

static char *record_elsewhere(void) {
  shell("gcc" KITCHEN "&&" SPLIT);
  return record_subject(&elsewhere);
}

static char *fail_to_import(const char *path, EmProgress *progress, EmError code) {
  g_autofree char *file = em_test_path("full.so");
  g_autoptr(GError) error = NULL;
  g_auto(EmSymbolsOutcome) outcome = {0};
  g_assert_false(em_symbols_import(path, (const char *const[]){file, NULL}, progress, &outcome, &error));
  g_assert_error(error, EM_ERROR, (int)code);
  return g_strdup(error->message);
}

static void test_recording(void) {
  g_autofree char *path = record_elsewhere();
  g_autoptr(EmRecording) before = em_test_open(path);
  g_assert_cmpint(state_of(path), ==, EM_SYMBOL_STATE_NO_FILE);
  assert_query(path, WARNINGS, "no_symbol_file\n");
  shell("chmod 640 test.emberline");

  g_assert_cmpuint(import_symbols(path, "kitchen.so", NULL), ==, 1);
  g_assert_cmpint(state_of(path), ==, EM_SYMBOL_STATE_STRIPPED);
  assert_query(path, "SELECT DISTINCT symbol FROM frame ORDER BY 1", "NULL\nkitchen_bake\nkitchen_serve\n");
  shell("rm kitchen.so");
  g_assert_cmpuint(import_symbols(path, "symbols", NULL), ==, 1);
  shell("rm -r symbols; test $(stat -c %a test.emberline) = 640; test $(ls test.emberline* | wc -l) = 1");
  assert_as_addr2line(path, &elsewhere);
  assert_query(path, WARNINGS, "");

  /* Whoever had it open sees no change, and their ids still hold. */
  em_assert_rows(before, NAMED, "0|0\n");
  g_autoptr(EmRecording) after = em_test_open(path);
  const EmCatalog *old = em_recording_catalog(before);
  for (EmStringId id = 1; id < em_strings_count(old->strings); id++)
    g_assert_cmpstr(em_catalog_text(em_recording_catalog(after), id), ==, em_catalog_text(old, id));

  shell("cp test.emberline copy; objcopy -S full.so poorer.so");
  g_assert_cmpuint(import_symbols(path, "full.so", NULL), ==, 0);
  g_assert_cmpuint(import_symbols(path, "poorer.so", NULL), ==, 0);
  shell("cmp test.emberline copy");
}

static void test_bad_files(void) {
  static const char *const cases[][2] = {
      {"absent", "it cannot be read"},
      {"bad/notes.txt", "it is not an ELF file"},
      {"bad/cut.so", "it is cut off or damaged"},
      {"bad/kitchen.so", "it is another build than the recorded one"},
      {"bad/stranger.so", "it belongs to no library in the recording"},
  };
  g_autofree char *path = record_elsewhere();
  shell(
      "mkdir bad; gcc" KITCHEN
      "-Wl,--build-id=uuid; cp kitchen.so bad/stranger.so; mv kitchen.so bad; mkfifo bad/pipe\n"
      "head -c 5000 full.so >bad/cut.so; echo text >bad/notes.txt; ln -s . bad/loop; cp test.emberline copy");
  for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *skipped = NULL, *file = em_test_path(cases[i][0]);
    g_autofree char *expected = g_strdup_printf("Skipped “%s”: %s.", file, cases[i][1]);
    g_assert_cmpuint(import_symbols(path, cases[i][0], &skipped), ==, 0);
    g_assert_cmpstr(skipped, ==, expected);
  }
  shell("cmp test.emberline copy; cp full.so bad/renamed");
  g_autofree char *skipped = NULL;
  g_assert_cmpuint(import_symbols(path, "bad", &skipped), ==, 1);
  g_assert_true(
      g_pattern_match_simple("Skipped*/cut.so*damaged.\nSkipped*/kitchen.so*recorded one.", skipped));
  assert_as_addr2line(path, &elsewhere);
}

static void test_refusals(void) {
  g_autofree char *path = record_elsewhere();
  shell("cp test.emberline copy");
  g_free(fail_to_import(path, &(EmProgress){.cancelled = TRUE}, EM_ERROR_CANCELLED));
  g_free(fail_to_import("-", NULL, EM_ERROR_INPUT));
  shell("chmod a-w test.emberline");
  g_autofree char *message = fail_to_import(path, NULL, EM_ERROR_OUTPUT);
  em_assert_contains(message, "test.emberline”: the recording is read-only");
  shell("cmp test.emberline copy");
}

/* The limit on a file's size kills the importer at each page that it writes in turn. */
static void test_interruptions(void) {
  g_autofree char *path = record_elsewhere(), *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *script = g_strdup_printf(
      "cp test.emberline copy; ulimit -c 0; pages=0\n"
      "until prlimit --fsize=$((pages * 4096)) '%s' --import test.emberline full.so; do\n"
      "  cmp test.emberline copy; pages=$((pages + 1)); test $pages -lt 100; done; test $pages -gt 5",
      self);
  shell(script);
  assert_as_addr2line(path, &elsewhere);
}

/* A recording stays in WAL mode if the window reads along while it ends. */
static void test_live(void) {
  shell("gcc" KITCHEN "&&" SPLIT);
  g_autofree char *path = em_test_path("live.emberline"), *build_id = build_id_of("full.so");
  g_autoptr(EmIngest) ingest = em_ingest_new(path, EM_WRITE_LIVE, NULL);
  const EmModuleId id =
      em_samples_add_module(ingest->samples, em_ingest_text(ingest, em_span(elsewhere.path)), 0);
  em_catalog_module(ingest->catalog, id)->build_id = em_ingest_text(ingest, em_span(build_id));
  em_catalog_set(ingest->catalog, EM_KEY_COLLECT, em_span("samples"));
  for (gint64 offset = 0; offset < 0x2000; offset += 16)
    em_samples_add(ingest->samples, 0, 0,
                   (EmSampleRow){offset, 0,
                                 em_samples_push(ingest->samples, 0,
                                                 em_samples_locate(ingest->samples, id, offset, FALSE)),
                                 1});
  g_assert_true(em_ingest_commit(ingest, NULL));
  g_autoptr(EmRecording) reader = em_test_open(path);
  g_autofree char *message = fail_to_import(path, NULL, EM_ERROR_OUTPUT), *crashed = em_test_path("crashed");
  em_assert_contains(message, "not finished");

  shell("cp live.emberline crashed; cp live.emberline-wal crashed-wal");
  em_recording_recover(crashed);
  em_catalog_set(ingest->catalog, EM_KEY_END_REASON, em_span("stopped"));
  g_assert_true(em_ingest_finish(ingest, NULL));
  g_clear_pointer(&ingest, em_ingest_free);
  shell("test -e live.emberline-wal");
  const char *const paths[] = {path, crashed};
  for (guint i = 0; i < G_N_ELEMENTS(paths); i++) {
    g_assert_cmpuint(import_symbols(paths[i], "full.so", NULL), ==, 1);
    assert_query(paths[i], NAMED, "1|1\n");
    assert_query(paths[i], "SELECT count(*) FROM sample", "512\n");
  }
  em_assert_rows(reader, NAMED, "0|0\n");
}

static void test_older_layout(void) {
  g_autofree char *path = record_elsewhere();
  g_autoptr(sqlite3) db = em_database_open(path, SQLITE_OPEN_READWRITE, NULL);
  g_assert_true(em_database_run(db, "ALTER TABLE module DROP COLUMN symbols", NULL));
  g_assert_cmpint(state_of(path), ==, EM_SYMBOL_STATE_UNKNOWN);
  g_assert_cmpuint(import_symbols(path, "full.so", NULL), ==, 1);
  g_assert_cmpint(state_of(path), ==, EM_SYMBOL_STATE_LINES);
  assert_as_addr2line(path, &elsewhere);
}

static void test_by_name(void) {
  const Subject subject = {"full.so", elsewhere.path, .lacks_build_id = TRUE};
  shell("gcc -O0" KITCHEN "-O0; mkdir -p root/a root/lib; mv kitchen.so root/a; gcc" KITCHEN
        "; cp kitchen.so full.so; mv kitchen.so root/lib");
  g_autofree char *path = record_subject(&subject);
  g_assert_cmpuint(import_symbols(path, "root", NULL), ==, 1);
  assert_as_addr2line(path, &subject);
  assert_query(path, WARNINGS, "symbols_matched_by_name\n");
}

/* perf script prints offsets in the file, which here are addresses too. */
static void test_foreign_text(void) {
  shell(
      "gcc" KITCHEN "-Wl,-Ttext-segment=0 &&" SPLIT "; mkdir right wrong; cp full.so right/kitchen.so\n"
      "objcopy --redefine-sym kitchen_serve=other full.so wrong/kitchen.so\n"
      "at() { nm full.so | sed -n \"s/^0*\\(.*\\) . $1\\$/\\1/p\"; }\n"
      "printf 'oven 7 1.000000: 1 cycles:\\n\\t%s [unknown] (/nowhere/kitchen.so)\\n\\t%x kitchen_serve+0x9 (/nowhere/kitchen.so)\\n\\n'"
      " $(at kitchen_private) $((0x$(at kitchen_serve) + 9)) >perf.txt; cp perf.txt copy");
  g_autofree char *path = em_test_path("perf.txt"), *skipped = NULL;
  static const char frames[] = "SELECT symbol, line > 0 FROM frame";
  g_assert_cmpuint(import_symbols(path, "wrong", &skipped), ==, 0);
  em_assert_contains(skipped, "another build");
  g_assert_cmpuint(import_symbols(path, "right", NULL), ==, 1);
  assert_query(path, frames, "kitchen_serve|NULL\nkitchen_private|1\n");
  shell("cmp perf.txt copy; rm -r \"$XDG_CACHE_HOME/emberline\"");
  assert_query(path, frames, "kitchen_serve|NULL\nkitchen_private|1\n");
  assert_query(path, WARNINGS, "symbols_matched_by_name\n");
}

/* A debuginfod server that has the files of the test case's folder "served". */
typedef struct {
  GSocket *socket;
  GThread *thread;
  char *folder;
  gint requests;      /* Atomic. */
  EmProgress *stalls; /* If set, it never answers, and cancels this. */
} Server;

static gpointer serve(gpointer data) {
  Server *server = data;
  for (GSocket *accepted; (accepted = g_socket_accept(server->socket, NULL, NULL));
       g_object_unref(accepted)) {
    g_autoptr(GSocketConnection) connection = g_socket_connection_factory_create_connection(accepted);
    char request[4096] = {0};
    g_socket_receive(accepted, request, sizeof request - 1, NULL, NULL);
    g_atomic_int_inc(&server->requests);
    if (server->stalls) {
      em_progress_cancel(server->stalls);
      g_socket_receive(accepted, request, sizeof request - 1, NULL, NULL);
      continue;
    }
    g_auto(GStrv) words = g_strsplit(request, " ", 3);
    g_autofree char *path = g_strconcat(server->folder, words[1], NULL), *bytes = NULL;
    gsize size = 0;
    const int status = g_file_get_contents(path, &bytes, &size, NULL) ? 200 : 404;
    GOutputStream *stream = g_io_stream_get_output_stream(G_IO_STREAM(connection));
    g_output_stream_printf(stream, NULL, NULL, NULL, "HTTP/1.0 %d -\r\nContent-Length: %zu\r\n\r\n", status,
                           size);
    g_output_stream_write_all(stream, bytes ? bytes : "", size, NULL, NULL, NULL);
  }
  return NULL;
}

static gboolean start_server(Server *server) {
  if (!em_debuginfod_is_installed()) {
    g_test_skip("needs libdebuginfod");
    return FALSE;
  }
  g_autoptr(GSocketAddress) loopback = g_inet_socket_address_new_from_string("127.0.0.1", 0);
  server->socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
  g_assert_true(g_socket_bind(server->socket, loopback, FALSE, NULL) &&
                g_socket_listen(server->socket, NULL));
  g_autoptr(GSocketAddress) address = g_socket_get_local_address(server->socket, NULL);
  g_autofree char *cache = em_test_path("cache");
  g_autofree char *url =
      g_strdup_printf("http://127.0.0.1:%u", g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address)));
  g_setenv("DEBUGINFOD_URLS", url, TRUE);
  g_setenv("DEBUGINFOD_CACHE_PATH", cache, TRUE);
  server->folder = em_test_path("served");
  server->thread = g_thread_new("server", serve, server);
  return TRUE;
}

static void stop_server(Server *server) {
  g_socket_shutdown(server->socket, TRUE, TRUE, NULL);
  g_thread_join(server->thread);
  g_object_unref(server->socket);
  g_free(server->folder);
  g_unsetenv("DEBUGINFOD_URLS");
  g_unsetenv("DEBUGINFOD_CACHE_PATH");
}

static gboolean can_download(const char *path) {
  g_autoptr(EmRecording) recording = em_test_open(path);
  return em_symbols_can_download(recording);
}

#define SERVE                                                                                                \
  "serve() { to=served/buildid/$(readelf -n $1 | sed -n 's/.*Build ID: //p'); mkdir -p $to; mv $2 $to/$3; }\n"

static void test_download(void) {
  Server server = {0};
  if (!needs("dwz") || !start_server(&server))
    return;
  g_autofree char *path = record_elsewhere();
  shell(
      SERVE
      "cd symbols; mkdir empty; cp kitchen.debug twin; dwz -m shared kitchen.debug twin; cd ..\n"
      "serve full.so symbols/kitchen.debug debuginfo; serve full.so kitchen.so executable; serve symbols/shared symbols/shared debuginfo");
  g_assert_true(can_download(path));
  g_assert_cmpuint(import_symbols(path, "symbols/empty", NULL), ==, 0);
  g_assert_cmpint(g_atomic_int_get(&server.requests), ==, 0);

  g_auto(EmSymbolsOutcome) outcome = {0};
  g_assert_true(em_symbols_download(path, NULL, &outcome, NULL));
  g_assert_cmpuint(outcome.libraries, ==, 1);
  g_assert_cmpstr(outcome.skipped[0], ==, NULL);
  g_assert_cmpint(g_atomic_int_get(&server.requests), ==, 3);
  g_assert_false(can_download(path));
  /* The next recording of that build has it all without asking. */
  g_free(record_subject(&elsewhere));
  g_assert_cmpint(g_atomic_int_get(&server.requests), ==, 3);
  stop_server(&server);
  assert_as_addr2line(path, &elsewhere);
}

static void test_command_line(gconstpointer option) {
  if (g_str_equal(option, "--debuginfod") && !em_debuginfod_is_installed()) {
    g_test_skip("needs libdebuginfod");
    return;
  }
  g_autofree char *path = record_elsewhere(), *program = em_test_build_path("emberline");
  g_autofree char *script = g_strdup_printf(
      SERVE
      "cp full.so copy; serve full.so copy debuginfo; '%s' tree test.emberline >before\n"
      "DEBUGINFOD_URLS=\"file://$PWD/served\" DEBUGINFOD_CACHE_PATH=\"$PWD/cache\" '%s' tree test.emberline %s >after 2>said\n"
      "grep -c kitchen_private before || true; grep -q kitchen_private after && cat said",
      program, program, (const char *)option);
  g_autofree char *said = ask_shell(script);
  g_assert_cmpstr(said, ==, "0\nemberline: Added symbols to 1 library.\n");
  assert_as_addr2line(path, &elsewhere);
}

static void test_wrong_download(void) {
  Server server = {0};
  g_autofree char *path = record_elsewhere();
  g_autoptr(GError) error = NULL;
  g_auto(EmSymbolsOutcome) outcome = {0};
  g_assert_false(can_download(path));
  g_assert_false(em_symbols_download(path, NULL, &outcome, &error));
  em_assert_contains(error->message, "DEBUGINFOD_URLS names no server");
  if (!start_server(&server))
    return;
  shell(SERVE "gcc" KITCHEN "-Wl,--build-id=uuid; serve full.so kitchen.so debuginfo");
  g_assert_true(em_symbols_download(path, NULL, &outcome, NULL));
  stop_server(&server);
  em_assert_contains(outcome.skipped[0], "/debuginfo”");
  assert_query(path, NAMED, "0|0\n");
}

static void test_cancelled_download(void) {
  EmProgress progress = {0};
  Server server = {.stalls = &progress};
  if (!start_server(&server))
    return;
  g_autofree char *path = record_elsewhere();
  g_autoptr(GError) error = NULL;
  g_auto(EmSymbolsOutcome) outcome = {0};
  g_assert_false(em_symbols_download(path, &progress, &outcome, &error));
  g_assert_error(error, EM_ERROR, EM_ERROR_CANCELLED);
  stop_server(&server);
}

int main(int argc, char **argv) {
  if (argc == 4 && g_str_equal(argv[1], "--import")) {
    g_auto(EmSymbolsOutcome) outcome = {0};
    return !em_symbols_import(argv[2], (const char *const[]){argv[3], NULL}, NULL, &outcome, NULL);
  }
  g_unsetenv("DEBUGINFOD_URLS");
  g_setenv("no_proxy", "*", TRUE);
  em_test_init(&argc, &argv);
  g_test_add_func("/import/recording", test_recording);
  g_test_add_func("/import/bad-files", test_bad_files);
  g_test_add_func("/import/refusals", test_refusals);
  g_test_add_func("/import/interruptions", test_interruptions);
  g_test_add_func("/import/live", test_live);
  g_test_add_func("/import/older-layout", test_older_layout);
  g_test_add_func("/import/by-name", test_by_name);
  g_test_add_func("/import/foreign-text", test_foreign_text);
  g_test_add_func("/import/download", test_download);
  g_test_add_func("/import/wrong-download", test_wrong_download);
  g_test_add_func("/import/cancelled-download", test_cancelled_download);
  g_test_add_data_func("/import/symbols-option", "--symbols full.so", test_command_line);
  g_test_add_data_func("/import/debuginfod-option", "--debuginfod", test_command_line);
  return g_test_run();
}
