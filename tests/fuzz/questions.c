#include "tests/fuzz/targets.h"

#include "analysis/compare/comparison.h"
#include "analysis/facts.h"
#include "analysis/snapshot/tables.h"
#include "analysis/timeline/story.h"
#include "analysis/timeline/tables.h"
#include "analysis/timeline/wakeups.h"
#include "analysis/views/profile-tables.h"
#include "export/chrome-json.h"
#include "export/html/report.h"
#include "export/pprof.h"
#include "export/tree-text.h"
#include "store/sql.h"
#include "tests/draw/scene.h"

#define NOWHERE "/dev/null"
#define POINTS_PER_LANE 3

static void read_table(const EmTable *table) {
  for (guint32 row = 0; row < table->links->len; row++)
    for (guint column = 0; column < table->spec->column_count; column++)
      g_free(em_table_format(table, row, column));
}

static void ask_tables(const EmTableSpec *const *specs, EmRecording *recording,
                       const EmSelection *selection) {
  for (; *specs; specs++) {
    g_autoptr(EmTable) table = em_table_build(*specs, recording, selection);
    read_table(table);
  }
}

static void ask_profile(const EmProfileQuestion *question, FILE *stream) {
  for (const EmTableSpec *const *spec = em_profile_table_specs; *spec; spec++) {
    g_auto(EmProfileTable) built = {0};
    if (em_profile_table_build(*spec, question, &built, NULL))
      read_table(built.table);
  }
  g_autoptr(EmCallTree) tree =
      em_call_tree_build(question->recording, question->selection, question->options);
  em_write_folded(stream, tree);
  em_write_pprof(stream, tree, FALSE);
}

static void point_at_lanes(EmRecording *recording) {
  g_auto(Scene) scene = scene_new(em_recording_ref(recording));
  for (guint i = 0; i < scene.picture.places->len * POINTS_PER_LANE; i++) {
    const EmBox box = em_timeline_box_of(
        &scene.picture, &g_array_index(scene.picture.places, EmLanePlace, i / POINTS_PER_LANE));
    const double x = EM_TIMELINE_NAMES + SCENE_LANES * (i % POINTS_PER_LANE + 0.5) / POINTS_PER_LANE,
                 y = box.y + box.height / 2;
    g_free(scene_tip(&scene, x, y));
    const EmItem item = em_timeline_item_at(&scene.picture, x, y);
    if (item.track) {
      g_autoptr(EmStory) story = em_story_new(recording, &item);
      g_autoptr(GArray) chain = em_wakeups_find(recording, &item);
    }
  }
}

static void read_sql(EmRecording *recording) {
  g_autoptr(sqlite3) db = em_sql_connect(recording, NULL);
  g_autoptr(sqlite3_stmt) names = em_database_prepare(db, "SELECT name FROM sqlite_schema", NULL);
  g_assert_nonnull(names);
  while (sqlite3_step(names) == SQLITE_ROW) {
    g_autofree char *query = g_strconcat("SELECT * FROM ", em_database_text(names, 0), NULL);
    em_database_run(db, query, NULL);
  }
}

void fuzz_ask(EmRecording *recording, guint group) {
  g_autoptr(EmSelection) all = em_selection_new(), part = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  const EmRange span = em_recording_span(recording);
  part->range = (EmRange){span.from / 2 + span.to / 2, span.to};
  FILE *stream = fopen(NOWHERE, "we");
  g_assert_nonnull(stream);

  g_array_unref(em_facts_of_source(recording));
  if (group == 0) {
    ask_tables(em_table_specs, recording, part);
    ask_tables((const EmTableSpec *const[]){&em_table_threads, NULL}, recording, all);
  } else if (group == 1) {
    ask_tables(em_timeline_table_specs, recording, all);
  } else if (group == 2) {
    ask_profile(&(EmProfileQuestion){recording, all, options}, stream);
  } else if (group == 3) {
    em_write_chrome_json(stream, recording, all, NULL);
  } else if (group == 4) {
    em_export_html(&(EmHtmlReport){recording, all, options, "title"}, NOWHERE, NULL);
  } else if (group == 5) {
    g_autoptr(EmComparison) comparison =
        em_comparison_new((EmSide[]){{recording, all}, {recording, part}}, options, EM_BASIS_AUTO, NULL);
  } else if (group == 6) {
    point_at_lanes(recording);
  } else {
    read_sql(recording);
  }
  fclose(stream);
}
