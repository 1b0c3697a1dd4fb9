/* Source files, moved trees and the other views of a profile, through the command line. */
#include "analysis/views/source-file.h"
#include "analysis/views/source-folders.h"
#include "draw/painter.h"
#include "tests/analysis/views/profile.h"

#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CODE "int walk(int n) {\n\tif (n) walk(n - 1);\n\tstep();\n}\nvoid step() { spin; }\n"

/* Of the weight 10, 7 are in step(), inlined into a recursive walk(); 2 in walk(); and 1 in bare(). */
static char *write_profile(const char *file) {
  const Frame again = {"walk", "/opt/app", file, 2}, call = {"walk", "/opt/app", file, 3};
  g_auto(Profile) profile = profile_begin("profile.emberline");
  profile_add(&profile, &(Sample){0, 0, 10, 7, {again, again, call, {"step", "/opt/app", file, 5, TRUE}}});
  profile_add(&profile, &(Sample){1000, 1, 11, 2, {again, again}});
  profile_add(&profile, &(Sample){2000, 1, 20, 1, {{"bare", "/usr/lib/libbare.so"}}});
  g_assert_true(em_ingest_finish(profile.ingest, NULL));
  return g_strdup(profile.path);
}

static char *write_tree(const char *folder, const char *code) {
  g_autofree char *inner = g_build_filename(folder, "src", NULL), *path = em_test_path(inner),
                  *name = g_build_filename(inner, "walk.c", NULL);
  g_assert_cmpint(g_mkdir_with_parents(path, 0700), ==, 0);
  g_free(em_test_write(name, code, -1));
  return em_test_path(folder);
}

#define assert_report(expected, ...)                                                                         \
  G_STMT_START {                                                                                             \
    g_auto(EmTestRun) report = em_test_run("report", "--csv", __VA_ARGS__);                                  \
    g_assert_cmpint(report.status, ==, 0);                                                                   \
    g_assert_cmpstr(report.out, ==, expected);                                                               \
  }                                                                                                          \
  G_STMT_END

#define assert_says(code, words, ...)                                                                        \
  G_STMT_START {                                                                                             \
    g_auto(EmTestRun) said = em_test_run(__VA_ARGS__);                                                       \
    g_assert_cmpint(said.status, ==, code);                                                                  \
    em_assert_contains(said.err, words);                                                                     \
  }                                                                                                          \
  G_STMT_END

static void test_moved(void) {
  static const char lines[] = "line,self,total,total_pct,text\n2,2,9,90,    if (n) walk(n - 1);\n"
                              "3,0,7,70,    step();\n5,7,7,70,void step() { spin; }\n";
  g_autofree char *path = write_profile("/nowhere/build/../app/src/walk.c"),
                  *old = write_tree("old", "a\nb\nc\n"), *new = write_tree("new; 100%", CODE),
                  *empty = em_test_path("empty");
  assert_says(0, "No such file or directory. Point at the folder", "report", path, "--table=source");
  assert_report("line,self,total,total_pct,text\n2,2,9,90,\n3,0,7,70,\n5,7,7,70,\n", path, "--table=source");
  assert_says(1, "“walk.c” is not in", "report", path, "--table=source", "--source-folder", empty);
  assert_says(0, "ends at line 3, but samples reach line 5", "report", path, "--table=source",
              "--source-folder", old);
  assert_report(lines, path, "--table=source", "--function=walk", "--source-folder", new);
  assert_report(lines, path, "--table=source", "--function=step", "--library=app");
  assert_says(0, "no source lines for “bare”. Import symbols", "report", path, "--table=source",
              "--function=bare");
  assert_says(1, "“walk” has no samples", "report", path, "--table=source", "--function=walk", "--pid=20");

  /* A move leads only from its own tree, and never out of its folder. */
  g_autofree char *other = em_source_folders_resolve("/nowhere/else/src/walk.c"),
                  *outside = em_source_folders_resolve("/nowhere/app/../old/src/walk.c");
  g_assert_cmpstr(other, ==, "/nowhere/else/src/walk.c");
  g_assert_cmpstr(outside, ==, "/nowhere/app/../old/src/walk.c");
  g_assert_null(em_source_folders_resolve("src/walk.c"));
  g_assert_true(em_source_folders_add("./src/walk.c", new, NULL));
  g_autofree char *relative = em_source_folders_resolve("src/walk.c");
  g_assert_true(g_str_has_prefix(relative, new));
}

static void assert_refused(const char *path, const char *cause) {
  g_autoptr(GError) error = NULL;
  g_assert_null(em_source_file_read(path, &error));
  em_assert_contains(error->message, cause);
}

static void test_bad_files(void) {
  g_autofree char *pipe = em_test_path("pipe"), *folder = write_tree("tree", ""),
                  *large = em_test_write("large", "", 0), *binary = em_test_write("binary", "a\0b", 3),
                  *feeds = g_strnfill(EM_SOURCE_MOST_LINES + 1, '\n'),
                  *tall = em_test_write("tall", feeds, -1), *wide = g_strnfill(5000, 'x'),
                  *content = g_strconcat("a\tb\r\n\033[2J\xff\n", wide, NULL),
                  *odd = em_test_write("odd", content, -1);
  g_assert_cmpint(mkfifo(pipe, 0600), ==, 0);
  g_assert_cmpint(truncate(large, ((off_t)EM_SOURCE_MOST_MEGABYTES << 20) + 1), ==, 0);
  assert_refused(pipe, "not a regular file");
  assert_refused(folder, "not a regular file");
  assert_refused(large, "too large");
  assert_refused(tall, "too large");
  assert_refused(binary, "not text");
  g_autoptr(GPtrArray) lines = em_source_file_read(odd, NULL);
  g_assert_cmpuint(lines->len, ==, 3);
  g_assert_cmpstr(lines->pdata[0], ==, "a   b");
  g_assert_true(g_utf8_validate(lines->pdata[1], -1, NULL) && !strchr(lines->pdata[1], '\033'));
  g_assert_cmpint(g_utf8_strlen(lines->pdata[2], -1), ==, EM_SOURCE_WIDEST_LINE + 1);
}

static void test_tables(void) {
  g_autofree char *path = write_profile("walk.c");
  assert_report("symbol,total_pct,total,self,samples,library\nwalk,90,9,9,2,app\nbare,10,1,1,1,libbare.so\n",
                path, "--table=functions", "--prune-symbol=step");
  assert_report("symbol,total_pct,total,self,samples,library\nwalk,100,7,7,1,app\n", path, "--table=callers",
                "--function=step");
  assert_report("process,weight_pct,weight,samples,pid\nt10,90,9,2,10\nt20,10,1,1,20\n", path,
                "--table=samples-by-process");
  assert_report("library,weight_pct,weight,samples,path\napp,90,9,2,/opt/app\n,10,1,1,\n", path,
                "--table=samples-by-library", "--hide-system");
  assert_report(
      "seconds,cpu,process,pid,thread,tid,state,symbol,library,weight\n0,0,t10,10,t10,10,Running,step,app,7\n",
      path, "--table=samples", "--top=1");
  assert_says(2, "--function", "report", path, "--table=callees");
  assert_says(2, "--source-folder", "report", path, "--source-folder=.");
  assert_says(0, "“walk.c” without its folder", "report", path, "--table=source");
  g_auto(EmTestRun) plain = em_test_run("report", path, "--json");
  em_assert_contains(plain.out, "\"functions\"");
  g_assert_null(strstr(plain.out, "samples-by"));
}

static void test_names(void) {
  g_autofree char *path =
      em_test_write("stacks",
                    "main;void std::sort<a<b>, c (*)(int)>(a<b>);less 50\nmain;std::sort<a>::begin() 20\n"
                    "main;operator<<(int) 10\nmain;mix(long) 8\nmain;mix;stir 2\n",
                    -1);
  assert_report("symbol,total_pct,total,self,samples,library\nless,100,50,50,1,\n", path, "--table=callees",
                "--function=std::sort");
  assert_report("symbol,total_pct,total,self,samples,library\nstir,100,2,2,1,\n", path, "--table=callees",
                "--function=mix");
  g_auto(EmTestRun) run = em_test_run("export", path, "--format=folded", "--prune-symbol=std::sort",
                                      "--hide-symbol=operator<", "--hide-symbol=mix");
  g_assert_cmpstr(run.out, ==,
                  "main 58\nmain;std::sort<a>::begin() 20\nmain;operator<<(int) 10\nmain;stir 2\n");
  g_assert_cmpstr(run.err, ==, "emberline: warning: No frame in the recording has the name “operator<”\n");
}

/* A line of folded stacks stands for as many samples as it weighs, as in the call tree. */
static void test_sample_counts(void) {
  g_autofree char *path = em_test_write("stacks", "main;bake 30\nmain;mix 10\n", -1);
  assert_report("symbol,total_pct,total,self,samples,library\nbake,75,30,30,1,\n", path, "--table=functions",
                "--min-samples=20", "--max-samples=35");
  assert_says(0, "does not apply", "report", path, "--table=samples-by-function", "--min-samples=20");
  assert_says(0, "does not apply", "chart", path, "--view=pie", "--min-samples=20");
  g_autofree char *profile = write_profile("walk.c");
  assert_says(0, "no option or filter", "report", profile, "--table=libraries", "--hide-system");
}

/* The heaviest slice, of 90 %, and the other are where they belong on the ring, in the first two colours. */
static void test_pie(void) {
  g_autofree char *path = write_profile("walk.c"), *png = em_test_path("pie.png"),
                  *pdf = em_test_path("pie.pdf");
  assert_says(0, "", "chart", path, "--view=pie", "--by=library", "-o", png);
  cairo_surface_t *image = cairo_image_surface_create_from_png(png);
  const guint32 *pixels = (const void *)cairo_image_surface_get_data(image);
  gint64 areas[2] = {0};
  for (int y = 0; y < cairo_image_surface_get_height(image); y++)
    for (int x = 0; x < cairo_image_surface_get_width(image); x++)
      for (guint rank = 0; rank < 2; rank++)
        areas[rank] += (pixels[y * cairo_image_surface_get_stride(image) / 4 + x] & 0xffffff) ==
                       em_color_of_rank(&em_theme_light, rank);
  cairo_surface_destroy(image);
  g_assert_cmpfloat_with_epsilon((double)areas[0] / (double)(areas[0] + areas[1]), 0.9, 0.01);

  assert_says(0, "", "chart", path, "--view=pie", "-o", pdf);
  g_autofree char *document = em_test_read(pdf, NULL);
  g_auto(EmTestRun) printed = em_test_run("chart", path, "--view=pie");
  g_assert_true(g_str_has_prefix(document, "%PDF"));
  em_assert_contains(printed.out, "<svg");
  assert_says(2, "--by has to be", "chart", path, "--view=pie", "--by=colour");
  assert_says(2, "--by applies only", "chart", path, "--view=flame", "--by=thread");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/source/moved", test_moved);
  g_test_add_func("/source/bad-files", test_bad_files);
  g_test_add_func("/source/tables", test_tables);
  g_test_add_func("/source/names", test_names);
  g_test_add_func("/source/sample-counts", test_sample_counts);
  g_test_add_func("/source/pie", test_pie);
  return g_test_run();
}
