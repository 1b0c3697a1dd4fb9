/* Data flows one way: a folder includes only itself and the folders that it may use, directly or not. */
#include "support/support.h"

static const struct {
  const char *folder, *uses, *foreign_headers;
} layers[] = {
    {"src/base", ""},
    {"src/agent", ""},
    {"src/store", "base"},
    {"src/symbols", "base"},
    {"src/ingest", "store symbols"},
    {"src/import", "ingest", "agent/protocol"},
    {"src/analysis", "store"},
    {"src/draw", "analysis"},
    {"src/export", "draw"},
    {"src/tasks", "import", "agent/protocol"},
    {"src/live", "analysis tasks", "agent/protocol"},
    {"src/cli", "export live"},
    {"widgets", "export"},
    {"src/app", "cli widgets"},
};

static int find_layer(const char *name) {
  for (guint i = 0; i < G_N_ELEMENTS(layers); i++)
    if (g_str_equal(layers[i].folder + (g_str_has_prefix(layers[i].folder, "src/") ? 4 : 0), name))
      return (int)i;
  return -1;
}

static gboolean may_use(int user, int used) {
  g_auto(GStrv) names = g_strsplit(layers[user].uses, " ", -1);
  for (char **name = names; *name; name++)
    if (may_use(find_layer(*name), used))
      return TRUE;
  return user == used;
}

static gboolean may_include(int layer, const char *header, gboolean is_system) {
  if (g_str_has_prefix(header, "src/"))
    header += strlen("src/"); /* Generated headers go by their place in the build tree. */
  g_autofree char *first = g_strndup(header, strcspn(header, "/."));
  if (is_system && (g_str_equal(first, "gtk") || g_str_equal(first, "gdk") || g_str_equal(first, "adwaita")))
    return may_use(layer, find_layer("widgets"));
  if (is_system && (g_str_equal(first, "glib") || g_str_equal(first, "gio")))
    return layer != find_layer("agent");
  if (is_system || !strchr(header, '/') ||
      (layers[layer].foreign_headers && g_str_has_prefix(header, layers[layer].foreign_headers)))
    return TRUE;
  return !strstr(header, "..") && may_use(layer, find_layer(first));
}

static void check_file(int layer, const char *path) {
  g_autofree char *text = em_test_read(path, NULL);
  g_autoptr(GRegex) pattern =
      g_regex_new("^\\s*#\\s*include\\s*([\"<])([^\">]+)", G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_autofree char *quote = g_match_info_fetch(match, 1), *header = g_match_info_fetch(match, 2);
    if (!may_include(layer, header, *quote == '<'))
      g_test_fail_printf("%s may not include %s", path, header);
  }
}

static guint check_folder(int layer, const char *path) {
  g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
  guint files = 0;
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *child = g_build_filename(path, name, NULL);
    const gboolean is_code = g_str_has_suffix(name, ".c") || g_str_has_suffix(name, ".h");
    if (is_code)
      check_file(layer, child);
    files += is_code ? 1 : check_folder(layer, child);
  }
  return files;
}

static void test_includes(void) {
  guint files = 0;
  for (guint i = 0; i < G_N_ELEMENTS(layers); i++) {
    g_autofree char *path = em_test_source_path(layers[i].folder);
    files += check_folder((int)i, path);
  }
  g_assert_cmpuint(files, >, 100);
}

static void test_every_folder_is_listed(void) {
  g_autofree char *path = em_test_source_path("src");
  g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
  for (const char *name; (name = g_dir_read_name(listing));)
    if (find_layer(name) < 0)
      g_test_fail_printf("src/%s is not in the table of layers", name);
}

static void test_rules(void) {
  g_assert_true(may_include(find_layer("draw"), "base/span.h", FALSE));
  g_assert_true(may_include(find_layer("tasks"), "agent/protocol.h", FALSE));
  g_assert_false(may_include(find_layer("store"), "ingest/ingest.h", FALSE));
  g_assert_false(may_include(find_layer("widgets"), "import/import.h", FALSE));
  g_assert_false(may_include(find_layer("agent"), "base/span.h", FALSE));
  g_assert_false(may_include(find_layer("agent"), "glib.h", TRUE));
  g_assert_false(may_include(find_layer("cli"), "gtk/gtk.h", TRUE));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/layers/includes", test_includes);
  g_test_add_func("/layers/every-folder-is-listed", test_every_folder_is_listed);
  g_test_add_func("/layers/rules", test_rules);
  return g_test_run();
}
