#include "symbols/builds.h"

#include "ingest/samples.h"
#include "ingest/threads.h"
#include "store/query.h"
#include "store/stacks.h"

gboolean needs(const char *programs) {
  g_auto(GStrv) names = g_strsplit(programs, " ", -1);
  for (char **name = names; *name; name++) {
    g_autofree char *path = g_find_program_in_path(*name);
    if (!path) {
      g_test_skip_printf("needs %s", *name);
      return FALSE;
    }
  }
  return TRUE;
}

char *ask_shell(const char *script) {
  g_autofree char *folder = em_test_path("."), *sources = em_test_source_path("tests/symbols");
  g_auto(EmTestRun) run = em_test_spawn(
      NULL, (const char *const[]){"env", "-C", folder, "sh", "-ec", script, "sh", sources, NULL});
  if (run.status != 0)
    g_error("“%s” failed: %s", script, run.err);
  return g_steal_pointer(&run.out);
}

void shell(const char *script) {
  g_free(ask_shell(script));
}

char *build_id_of(const char *file) {
  g_autofree char *script = g_strdup_printf("readelf -n %s | sed -n 's/.*Build ID: //p'", file);
  return g_strchomp(ask_shell(script));
}

/* Every address in a function, as a line each, in ascending order. */
static char *list_addresses(const Subject *subject) {
  g_autofree char *script =
      g_strdup_printf("%snm -Sn %s | while read -r start size type name; do case $type in [tTW])"
                      " seq $((0x$start)) $((0x$start + 0x$size - 1));; esac; done | uniq",
                      subject->tools ? subject->tools : "", subject->file);
  return ask_shell(script);
}

/* What turns an address into an offset in the file. */
static guint64 distance_to_offsets(const char *file) {
  g_autofree char *script = g_strdup_printf(
      "set -- $(readelf -SW %s | sed -n 's/.* \\.text *PROGBITS//p'); echo $((0x$2 - 0x$1))", file);
  g_autofree char *text = ask_shell(script);
  return g_ascii_strtoll(text, NULL, 10);
}

char *record_subject(const Subject *subject) {
  char *path = em_test_write("test.emberline", "", 0);
  g_autoptr(EmIngest) ingest = em_ingest_new(path, EM_WRITE_ONCE, NULL);
  g_autofree char *module_path =
      strchr("/[", subject->path[0]) ? g_strdup(subject->path) : em_test_path(subject->path);
  g_autofree char *build_id = subject->lacks_build_id ? g_strdup("") : build_id_of(subject->file);
  const EmModuleId id = em_samples_add_module(ingest->samples, em_ingest_text(ingest, em_span(module_path)),
                                              subject->module.flags);
  EmModule *module = em_catalog_module(ingest->catalog, id);
  module->build_id = em_ingest_text(ingest, em_span(build_id));
  module->base = subject->module.base;
  module->base_symbol = em_ingest_text(ingest, em_span("kitchen_bake"));
  if (subject->pid) {
    em_threads_get_process(ingest->threads, subject->pid);
    em_catalog_set(ingest->catalog, EM_KEY_HOST, em_span(g_get_host_name()));
  }
  if (subject->is_vouched_for)
    em_samples_vouch_for(ingest->samples, id);

  const guint64 distance = subject->module.flags ? subject->move : distance_to_offsets(subject->file);
  g_autofree char *addresses = list_addresses(subject);
  gint64 address = 0;
  for (EmSpan rest = em_span(addresses); em_span_to_int(em_span_take_until(&rest, '\n'), &address);) {
    const EmLocationId location = em_samples_locate(
        ingest->samples, id, address + distance + subject->has_callers, subject->has_callers);
    em_ingest_note_time(ingest, address);
    em_samples_add(ingest->samples, 0, em_ingest_text(ingest, em_span("cycles")),
                   (EmSampleRow){address, 0, em_samples_push(ingest->samples, 0, location), 1});
  }
  g_assert_true(em_ingest_finish(ingest, NULL));
  return path;
}

/* As addr2line prints them. A sample's time is its address in the file. */
static char *list_frames(EmRecording *recording) {
  const EmCatalog *catalog = em_recording_catalog(recording);
  const EmStacks *stacks = em_recording_stacks(recording);
  GString *text = g_string_new(NULL);
  EmTrackId track = 1;
  while (em_catalog_track(catalog, track)->kind != EM_TRACK_SAMPLE)
    track++;
  g_auto(EmScan) scan = em_scan(recording, track, EM_ALL_TIME);
  for (const EmSampleRow *row; (row = em_scan_next(&scan));) {
    g_string_append_printf(text, "0x%" G_GINT64_MODIFIER "x\n", row->ts);
    for (EmStackId id = row->stack; id; id = stacks->nodes[id].parent) {
      const EmFrameRow *frame = &stacks->frames[stacks->nodes[id].frame];
      g_assert_cmpint((frame->flags & EM_FRAME_INLINED) != 0, ==, stacks->nodes[id].parent != 0);
      g_string_append_printf(text, "%s\n%s:%d\n", em_catalog_text(catalog, frame->symbol),
                             em_catalog_text(catalog, frame->file), (int)frame->line);
    }
  }
  return g_string_free(text, FALSE);
}

void assert_as_addr2line(const char *recording_path, const Subject *subject) {
  g_autofree char *addresses = list_addresses(subject);
  g_free(em_test_write("addresses", addresses, -1));
  g_autofree char *script = g_strdup_printf(
      "xargs printf '%%x\\n' <addresses | %saddr2line -afiC -e %s |"
      " sed 's/^0x0*\\(.\\)/0x\\1/; s/ (discriminator.*//; s/:?$/:0/; s/\\.cold$//; s/ \\[clone .*//' |"
      " while read -r line; do case $line in */../*) realpath -ms \"$line\";; *) echo \"$line\";; esac; done",
      subject->tools ? subject->tools : "", subject->file);
  g_autoptr(EmRecording) recording = em_test_open(recording_path);
  g_autofree char *expected = ask_shell(script), *found = list_frames(recording);
  g_auto(GStrv) expected_lines = g_strsplit(expected, "\n0x", -1),
                found_lines = g_strsplit(found, "\n0x", -1);
  for (guint i = 0; expected_lines[i] || found_lines[i]; i++)
    g_assert_cmpstr(found_lines[i], ==, expected_lines[i]);
  g_assert_cmpfloat(em_test_sql_number(recording, "SELECT count(parent_id) FROM stack"), >, 20);
}

guint import_symbols(const char *recording_path, const char *file_or_folder, char **skipped) {
  g_autofree char *path = em_test_path(file_or_folder);
  g_autoptr(GError) error = NULL;
  g_auto(EmSymbolsOutcome) outcome = {0};
  em_symbols_import(recording_path, (const char *const[]){path, NULL}, NULL, &outcome, &error);
  g_assert_no_error(error);
  if (skipped)
    *skipped = g_strjoinv("\n", outcome.skipped);
  else
    g_assert_cmpstr(outcome.skipped[0], ==, NULL);
  return outcome.libraries;
}

char *query(const char *path, const char *sql) {
  g_autoptr(EmRecording) recording = em_test_open(path);
  return em_test_sql(recording, sql);
}

EmSymbolState state_of(const char *recording_path) {
  g_autoptr(EmRecording) recording = em_test_open(recording_path);
  return em_catalog_module(em_recording_catalog(recording), 1)->symbols;
}
