/* The views of random profiles under random selections and options, against sums over the plain samples. */
#include "analysis/views/function-list.h"
#include "analysis/views/listing.h"
#include "analysis/views/sample-list.h"
#include "draw/views/pie-picture.h"
#include "tests/analysis/views/profile.h"

#define SAMPLES 150
#define LINES 5
#define PICK(array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

/* Each name is in both libraries, inlined or not, and in either file or none. */
static const char *const symbols[] = {"a", "b", "c", "d", "e", "f"},
                         *const libraries[] = {"/opt/x", "/opt/y"},
                         *const files[] = {"one.c", "one.c", "two.c", NULL};

typedef struct {
  EmRecording *recording;
  EmSelection *selection;
  EmStackOptions *options;
  Sample kept[SAMPLES]; /* As the selection and the options leave them, in time order. */
  const Sample *end;
} Case;

#define FOR_KEPT(sample, c) for (const Sample *(sample) = (c)->kept; (sample) < (c)->end; (sample)++)
#define FOR_FRAMES(frame, sample) for (const Frame *(frame) = (sample)->frames; (frame)->symbol; (frame)++)

static const Frame *top_of(const Sample *sample) {
  const Frame *top = NULL;
  FOR_FRAMES(frame, sample) {
    top = frame;
  }
  return top;
}

static gboolean is(const Frame *frame, const char *symbol, const char *library) {
  return frame && g_str_equal(frame->symbol, symbol) && g_str_has_suffix(frame->library, library);
}

static const char *maybe_rule(GRand *random, Case *c, EmRuleKind kind) {
  const char *name = g_rand_int_range(random, 0, 3) ? NULL
                     : kind == EM_HIDE_LIBRARY      ? PICK(libraries)
                                                    : PICK(symbols);
  if (name)
    em_stack_options_add(c->options, kind, name);
  return name;
}

static void choose(GRand *random, const Sample *samples, Case *c) {
  const char *prune = maybe_rule(random, c, EM_PRUNE_SYMBOL), *hide = maybe_rule(random, c, EM_HIDE_SYMBOL),
             *hidden_library = maybe_rule(random, c, EM_HIDE_LIBRARY),
             *focus = maybe_rule(random, c, EM_FOCUS);
  const gint64 cpu = g_rand_int_range(random, -3, 2);
  c->options->invert = g_rand_boolean(random); /* Which changes none of these views. */
  c->selection->range = (EmRange){g_rand_int_range(random, 0, 500), g_rand_int_range(random, 800, 1600)};
  if (cpu >= 0)
    em_selection_add(c->selection, (EmPick){EM_PICK_CPU, cpu});
  Sample *out = c->kept;
  for (const Sample *sample = samples; sample < samples + SAMPLES; sample++) {
    const Frame *frame = sample->frames;
    while (focus && frame->symbol && frame->symbol != focus)
      frame++;
    if (!frame->symbol || sample->ts < c->selection->range.from || sample->ts >= c->selection->range.to ||
        (cpu >= 0 && sample->cpu != cpu))
      continue;
    *out = (Sample){sample->ts, sample->cpu, sample->tid, sample->weight};
    for (Frame *kept = out++->frames; frame->symbol && frame->symbol != prune; frame++)
      if (frame->symbol != hide && frame->library != hidden_library)
        *kept++ = *frame;
  }
  c->end = out;
}

static void run_cases(gconstpointer data) {
  void (*const *check)(const Case *) = data;
  static const gint64 tids[] = {10, 11, 12, 20, 21, 30};
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  for (int file = 0; file < 4; file++) {
    g_auto(Profile) profile = profile_begin(symbols[file]);
    g_autofree Sample *samples = g_new0(Sample, SAMPLES);
    for (gint64 i = 0; i < SAMPLES; i++) {
      samples[i] =
          (Sample){10 * i, g_rand_int_range(random, 0, 3), PICK(tids), g_rand_int_range(random, 1, 50)};
      for (int depth = g_rand_int_range(random, 1, DEEPEST + 1); depth-- > 0;)
        samples[i].frames[depth] = (Frame){PICK(symbols), PICK(libraries), PICK(files),
                                           g_rand_int_range(random, 1, LINES + 1), g_rand_boolean(random)};
      profile_add(&profile, &samples[i]);
    }
    g_autoptr(EmRecording) recording = profile_open(&profile);
    for (int round = 0; round < 25; round++) {
      g_autoptr(EmSelection) selection = em_selection_new();
      g_autoptr(EmStackOptions) options = em_stack_options_new();
      g_autofree Case *c = g_memdup2(&(Case){recording, selection, options}, sizeof(Case));
      choose(random, samples, c);
      (*check)(c);
    }
  }
}

static double number(const EmTable *table, guint32 row, guint column) {
  return em_table_cell(table, row, column).number;
}

static const char *text(const EmTable *table, guint32 row, guint column) {
  return em_table_cell(table, row, column).text;
}

/* Of `other` in a list of that kind about `subject`. */
static EmCost cost_of(const Case *c, EmFunctionListKind kind, const EmFunction *subject, const Frame *other) {
  EmCost cost = {0};
  FOR_KEPT(sample, c) {
    gboolean counts = FALSE, counts_last = FALSE;
    FOR_FRAMES(frame, sample) {
      const Frame *caller = frame > sample->frames ? frame - 1 : NULL;
      counts_last = is(kind == EM_CALLERS ? caller : frame, other->symbol, other->library) &&
                    (kind == EM_ALL_FUNCTIONS ||
                     is(kind == EM_CALLERS ? frame : caller, subject->name, subject->library));
      counts |= counts_last;
    }
    cost.total += counts * sample->weight;
    cost.own += counts_last * sample->weight;
    cost.samples += counts;
  }
  return cost;
}

static double total_of(const Case *c) {
  double total = 0;
  FOR_KEPT(sample, c) {
    total += sample->weight;
  }
  return total;
}

static void check_list(const Case *c, const EmCosts *costs, EmFunctionListKind kind, guint32 id) {
  const EmFunction *subject = em_costs_function(costs, id);
  g_autoptr(EmTable) table = em_function_list_new(costs, kind, id, NULL);
  const double whole =
      id ? cost_of(c, EM_ALL_FUNCTIONS, NULL, &(Frame){subject->name, subject->library}).total : total_of(c);
  guint rows = 0;
  for (guint i = 0; i < 2 * G_N_ELEMENTS(symbols); i++) {
    const Frame other = {symbols[i / 2], libraries[i % 2]};
    const EmCost cost = cost_of(c, kind, subject, &other);
    if (cost.samples < MAX(c->options->min_samples, 1))
      continue;
    guint32 row = 0;
    while (row < table->links->len &&
           !is(&other, text(table, row, EM_FUNCTION_SYMBOL), text(table, row, EM_FUNCTION_LIBRARY)))
      row++;
    g_assert_cmpuint(row, <, table->links->len);
    g_assert_cmpfloat(number(table, row, EM_FUNCTION_TOTAL), ==, cost.total);
    g_assert_cmpfloat(number(table, row, EM_FUNCTION_OWN), ==, cost.own);
    g_assert_cmpfloat(number(table, row, EM_FUNCTION_SAMPLES), ==, (double)cost.samples);
    g_assert_cmpfloat_with_epsilon(number(table, row, EM_FUNCTION_SHARE), 100 * cost.total / whole, 1e-9);
    rows++;
  }
  g_assert_cmpuint(table->links->len, ==, rows);
}

static void check_functions(const Case *c) {
  c->options->min_samples = (c->end - c->kept) % 4;
  g_autoptr(EmCosts) costs = em_costs_build(c->recording, c->selection, c->options);
  check_list(c, costs, EM_ALL_FUNCTIONS, 0);
  for (guint32 id = 1; id < costs->functions->len; id++) {
    check_list(c, costs, EM_CALLERS, id);
    check_list(c, costs, EM_CALLEES, id);
  }
}

static gboolean is_at(const Frame *frame, const char *file, int line) {
  return frame && g_strcmp0(frame->file, file) == 0 && (!line || frame->line == line);
}

/* The weight for which the function's innermost frame is there; line 0 is the whole file. */
static double heat_of(const Case *c, const EmFunction *function, const char *file, int line) {
  double heat = 0;
  FOR_KEPT(sample, c) {
    const Frame *innermost = NULL;
    FOR_FRAMES(frame, sample) {
      innermost = is(frame, function->name, function->library) ? frame : innermost;
    }
    heat += is_at(innermost, file, line) * sample->weight;
  }
  return heat;
}

static void check_listing(const Case *c, const EmFunction *function, const EmListing *listing) {
  const char *file = listing->recorded;
  const int hottest = (int)number(listing->table, listing->hottest, EM_LISTING_LINE);
  guint32 row = 0;
  g_assert_cmpfloat(heat_of(c, function, file, 0), ==,
                    MAX(heat_of(c, function, "one.c", 0), heat_of(c, function, "two.c", 0)));
  for (int line = 1; line <= LINES; line++) {
    double own = 0, total = 0;
    FOR_KEPT(sample, c) {
      gboolean passes = FALSE;
      FOR_FRAMES(frame, sample) {
        passes |= is_at(frame, file, line);
      }
      total += passes * sample->weight;
      own += is_at(top_of(sample), file, line) * sample->weight;
    }
    g_assert_cmpfloat(heat_of(c, function, file, line), <=, heat_of(c, function, file, hottest));
    if (total == 0)
      continue;
    g_assert_cmpfloat(number(listing->table, row, EM_LISTING_LINE), ==, line);
    g_assert_cmpfloat(number(listing->table, row, EM_LISTING_OWN), ==, own);
    g_assert_cmpfloat(number(listing->table, row++, EM_LISTING_TOTAL), ==, total);
  }
  g_assert_cmpuint(listing->table->links->len, ==, row);
}

static void check_lines(const Case *c) {
  g_autoptr(EmCosts) costs = em_costs_build(c->recording, c->selection, c->options);
  for (guint32 id = 1; id < costs->functions->len; id++) {
    const EmFunction *function = em_costs_function(costs, id);
    g_autoptr(EmListing) listing = em_listing_build(costs, function->name, function->library);
    if (listing->recorded)
      check_listing(c, function, listing);
    else
      g_assert_cmpfloat(heat_of(c, function, "one.c", 0) + heat_of(c, function, "two.c", 0), ==, 0);
  }
}

static gboolean owns(const EmCatalog *catalog, EmPick owner, const Sample *sample) {
  return !owner.id ||
         (owner.kind == EM_PICK_THREAD ? em_catalog_thread(catalog, owner.id)->tid == sample->tid
                                       : em_catalog_process(catalog, owner.id)->pid == pid_of(sample));
}

/* Each part is found in the pie where the weights before it say. */
static void check_pie(const EmBreakdown *breakdown) {
  const EmPiePicture picture = {breakdown, {0, 0, 300, 300}};
  double before = 0;
  guint slice = 0;
  for (guint i = 0; i < breakdown->parts->len; before += em_breakdown_part(breakdown, i++)->weight) {
    const double angle =
        2 * G_PI * (before + em_breakdown_part(breakdown, i)->weight / 2) / breakdown->weight;
    g_assert_true(em_pie_slice_at(&picture, 150 + 110 * sin(angle), 150 - 110 * cos(angle), &slice));
    g_assert_cmpuint(slice, ==, MIN(i, 10));
  }
  g_assert_false(em_pie_slice_at(&picture, 150, 150, &slice));
  g_assert_false(em_pie_slice_at(&picture, 5, 5, &slice));
}

static void check_drill(const Case *c, EmDigest *digest, EmDrill drill, GArray *next) {
  g_autoptr(EmBreakdown) breakdown = em_breakdown_build(digest, c->selection, c->options, &drill);
  g_autofree EmCost *sums = g_new0(EmCost, breakdown->parts->len + 1);
  FOR_KEPT(sample, c) {
    const Frame *top = top_of(sample);
    guint found = 0;
    if (!owns(digest->catalog, drill.owner, sample) ||
        (drill.library && !(top && g_str_equal(top->library, drill.library))))
      continue;
    for (guint i = 0; i < breakdown->parts->len; i++) {
      const EmPart *part = em_breakdown_part(breakdown, i);
      const gboolean holds =
          drill.level <= EM_BY_THREAD
              ? owns(digest->catalog, part->owner, sample)
              : g_strcmp0(part->library, top ? top->library : NULL) == 0 &&
                    (drill.level == EM_BY_LIBRARY || g_strcmp0(part->symbol, top ? top->symbol : NULL) == 0);
      sums[i].total += holds * sample->weight;
      sums[i].samples += holds;
      found += holds;
    }
    g_assert_cmpuint(found, ==, 1);
  }
  for (guint i = 0; i < breakdown->parts->len; i++) {
    const EmPart *part = em_breakdown_part(breakdown, i);
    const EmDrill below = {drill.level + 1, part->owner.id ? part->owner : drill.owner, part->library};
    g_assert_cmpfloat(part->weight, ==, sums[i].total);
    g_assert_cmpint(part->samples, ==, sums[i].samples);
    g_assert_true(i == 0 || part[-1].weight >= part->weight);
    if (below.level < EM_N_LEVELS)
      g_array_append_val(next, below);
  }
  check_pie(breakdown);
}

static void check_breakdown(const Case *c) {
  g_autoptr(EmDigest) digest = em_digest_new(c->recording);
  g_autoptr(GArray) drills = g_array_new(FALSE, FALSE, sizeof(EmDrill));
  g_array_append_vals(drills, (EmDrill[]){{EM_BY_PROCESS}, {EM_BY_FUNCTION}}, 2);
  for (guint i = 0; i < drills->len; i++)
    check_drill(c, digest, g_array_index(drills, EmDrill, i), drills);
}

static void check_sample(const EmSampleList *list, guint32 row, const Sample *sample) {
  g_autoptr(EmTable) table = em_sample_list_slice(list, row, 1), stack = em_sample_list_stack(list, row);
  g_assert_cmpfloat(number(table, 0, EM_SAMPLE_TIME), ==, (double)sample->ts / 1e9);
  g_assert_cmpfloat(number(table, 0, EM_SAMPLE_CPU), ==, (double)sample->cpu);
  g_assert_cmpfloat(number(table, 0, EM_SAMPLE_PID), ==, (double)pid_of(sample));
  g_assert_cmpfloat(number(table, 0, EM_SAMPLE_TID), ==, (double)sample->tid);
  g_assert_cmpstr(text(table, 0, EM_SAMPLE_STATE), ==, "Running");
  g_assert_cmpstr(text(table, 0, EM_SAMPLE_SYMBOL), ==, top_of(sample) ? top_of(sample)->symbol : NULL);
  g_assert_cmpuint(stack->links->len, ==, top_of(sample) ? top_of(sample) - sample->frames + 1 : 0);
  FOR_FRAMES(frame, sample) {
    g_assert_cmpstr(text(stack, top_of(sample) - frame, EM_STACK_SYMBOL), ==, frame->symbol);
    g_assert_cmpstr(text(stack, top_of(sample) - frame, EM_STACK_FILE), ==, frame->file);
  }
}

/* Every other order is that which a plain table gives the list by time. */
static void check_samples(const Case *c) {
  g_autoptr(EmSampleList) by_time =
      em_sample_list_build(c->recording, c->selection, c->options, &(EmTableOrder){EM_SAMPLE_TIME, TRUE});
  g_autoptr(EmTable) whole = em_sample_list_slice(by_time, 0, G_MAXUINT32);
  g_assert_cmpuint(whole->links->len, ==, c->end - c->kept);
  FOR_KEPT(sample, c) {
    check_sample(by_time, sample - c->kept, sample);
  }
  for (guint i = 0; i < 2 * EM_N_SAMPLE_COLUMNS; i++) {
    const EmTableOrder order = {i / 2, i % 2 == 0};
    g_autoptr(EmSampleList) list = em_sample_list_build(c->recording, c->selection, c->options, &order);
    g_autoptr(GArray) rows = em_table_order(whole, &order);
    for (guint32 row = 0; row < rows->len; row++)
      g_assert_cmpuint(em_sample_list_find(by_time, em_sample_list_get(list, row)), ==,
                       g_array_index(rows, EmShownRow, row).row);
  }
}

int main(int argc, char **argv) {
  static void (*const checks[])(const Case *) = {check_functions, check_lines, check_breakdown,
                                                 check_samples};
  em_test_init(&argc, &argv);
  g_test_add_data_func("/profile-views/functions", &checks[0], run_cases);
  g_test_add_data_func("/profile-views/lines", &checks[1], run_cases);
  g_test_add_data_func("/profile-views/breakdown", &checks[2], run_cases);
  g_test_add_data_func("/profile-views/samples", &checks[3], run_cases);
  return g_test_run();
}
