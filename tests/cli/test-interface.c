/* What programs may rely on: commands, options, tables with their columns, JSON keys and SQL columns. Each is
 * a line of tests/fixtures/interface.txt, which may only gain lines. With --print it lists today's. */
#include "analysis/compare/comparison.h"
#include "analysis/findings/findings.h"
#include "analysis/snapshot/tables.h"
#include "analysis/timeline/tables.h"
#include "analysis/views/profile-tables.h"
#include "checks.h"

static gboolean prints;

/* `pattern` has one group. */
static GStrv find_all(const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autoptr(GStrvBuilder) found = g_strv_builder_new();
  for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_autofree char *word = g_match_info_fetch(match, 1);
    g_strv_builder_add(found, word);
  }
  return g_strv_builder_end(found);
}

static void list_commands(GString *lines) {
  g_autofree char *help = OUTPUT("--help");
  g_auto(GStrv) commands = find_all("^  ([a-z-]+) +[A-Z]", strstr(help, "Commands:"));
  for (char **command = commands; *command; command++) {
    g_autofree char *own = OUTPUT(*command, "--help");
    g_auto(GStrv) options = find_all("^  (?:-\\w, )?(--[a-z-]+=?)", own),
                  letters = find_all("^  (-\\w), ", own);
    for (char **option = options; *option; option++)
      g_string_append_printf(lines, "option %s %s\n", *command, *option);
    for (char **letter = letters; *letter; letter++)
      g_string_append_printf(lines, "option %s %s\n", *command, *letter);
  }
}

static void list_table(GString *lines, const char *command, const EmTableSpec *spec) {
  for (guint i = 0; i < spec->column_count; i++)
    g_string_append_printf(lines, "table %s %s %u %s\n", command, spec->name, i + 1, spec->columns[i].key);
}

static void list_tables(GString *lines) {
  const EmTableSpec *const others[] = {&em_table_findings, &em_table_threads, NULL};
  const EmTableSpec *const *const lists[] = {em_table_specs, em_timeline_table_specs, em_profile_table_specs,
                                             others};
  for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
    for (const EmTableSpec *const *spec = lists[i]; *spec; spec++)
      if (i == 0 || !em_table_spec_find((*spec)->name))
        list_table(lines, "report", *spec);
  for (int i = 0; i < EM_N_DIFF_TABLES; i++)
    list_table(lines, "diff", &em_diff_specs[i]);
}

static void list_keys(GString *lines, const char *const *arguments) {
  g_autofree char *rows =
      query_json("SELECT fullkey FROM json_tree(?1) WHERE typeof(key) = 'text'", arguments);
  g_autoptr(GRegex) indexes = g_regex_new("\\[\\d+\\]|\"", 0, 0, NULL);
  g_autofree char *plain = g_regex_replace_literal(indexes, rows, -1, 0, "", 0, NULL);
  g_auto(GStrv) keys = find_all("^\\$(.+)$", plain);
  const gboolean has_verb = g_str_equal(arguments[0], "task") || g_str_equal(arguments[0], "node");
  for (char **key = keys; *key; key++) {
    g_autofree char *line = g_strdup_printf("\njson %s%s%s %s\n", arguments[0], has_verb ? " " : "",
                                            has_verb ? arguments[1] : "", *key);
    if (!strstr(lines->str, line) && !strstr(*key, "children.children"))
      g_string_append(lines, line + 1);
  }
}

#define LIST_KEYS(lines, ...) list_keys(lines, (const char *const[]){__VA_ARGS__, "--json", NULL})

static void list_json(GString *lines) {
  g_autofree char *recording = em_test_fixture("format-3.emberline"), *profile = write_profile();
  g_free(OUTPUT("record", "--collect=cpu", "true"));
  g_free(OUTPUT("node", "add", "far", "--command", "env"));
  LIST_KEYS(lines, "info", recording);
  LIST_KEYS(lines, "report", recording, "--table=cpu");
  LIST_KEYS(lines, "tree", profile);
  LIST_KEYS(lines, "diff", profile, profile);
  LIST_KEYS(lines, "task", "list");
  LIST_KEYS(lines, "task", "show", "1");
  LIST_KEYS(lines, "task", "templates");
  LIST_KEYS(lines, "node", "list");
  LIST_KEYS(lines, "node", "test", "local");
  LIST_KEYS(lines, "top", "--count=1", "--interval=0.1");
  g_autofree char *columns = OUTPUT(
      "sql", recording,
      "SELECT 'sql ' || t.name || ' ' || (c.cid + 1) || ' ' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c");
  g_string_append(lines, strchr(columns, '\n') + 1);
}

static guint count_missing(const char *wanted, const char *present, const char *complaint) {
  g_auto(GStrv) lines = g_strsplit(wanted, "\n", -1), others = g_strsplit(present, "\n", -1);
  guint missing = 0;
  for (char **line = lines; *line; line++)
    if (!g_strv_contains((const char *const *)others, *line)) {
      g_test_message("%s: %s", complaint, *line);
      missing++;
    }
  return missing;
}

static void test_interface(void) {
  g_autoptr(GString) lines = g_string_new(NULL);
  list_commands(lines);
  list_tables(lines);
  list_json(lines);
  if (prints)
    g_printerr("%s", lines->str);
  g_autofree char *path = em_test_fixture("interface.txt"), *pinned = em_test_read(path, NULL);
  g_assert_cmpuint(count_missing(pinned, lines->str, "Programs rely on"), ==, 0);
  g_assert_cmpuint(count_missing(lines->str, pinned, "Add to interface.txt"), ==, 0);
}

int main(int argc, char **argv) {
  prints = g_strcmp0(argv[1], "--print") == 0;
  em_test_init(&argc, &argv);
  g_test_add_func("/interface/pinned", test_interface);
  return g_test_run();
}
