/* Every stack option and selection, in random combinations, against the same changes made to each sample by
 * itself. Four threads of two processes run and wait in turn, each on a CPU of its own. */
#include "analysis/call-tree.h"
#include "support/support.h"

#define THREADS 4
#define DEEPEST 7
#define START_US 100000000
#define LENGTH_US 30000
#define PERIOD_NS 250000

/* A stack is a string of these letters. */
static const struct {
  const char *name, *library;
  gboolean is_system, is_kernel;
} functions[] = {{"a", "/opt/shop"},
                 {"b", "/opt/shop"},
                 {"c", "/opt/libcart.so"},
                 {"d", "/opt/libcart.so"},
                 {"e", "/usr/lib/libc.so.6", TRUE},
                 {"f", "[kernel.kallsyms]", TRUE, TRUE},
                 {"g", "[kernel.kallsyms]", TRUE, TRUE}};

typedef struct {
  int thread;
  gint64 us, wait_us; /* `wait_us` is 0 on a CPU. */
  const char *state;
  char stack[DEEPEST + 1]; /* Empty for a blank one. */
} Sample;

typedef struct {
  EmStackOptions *options;
  EmSelection *selection;
  gboolean counts_runs, counts_waits;
  guint threads; /* A bit for each that the selection and the scope leave. */
} Question;

typedef struct {
  double total, self;
  gint64 samples;
  char *shown;
} Sum;

static int tid_of(int thread) {
  return 10 + thread;
}

static int pid_of(int thread) {
  return tid_of(thread & ~1);
}

static int pick(GRand *random, int count) {
  return g_rand_int_range(random, 0, count);
}

static void write_head(GString *text, const Sample *sample) {
  g_string_append_printf(text, "t %d/%d [%03d] %d.%06d: ", pid_of(sample->thread), tid_of(sample->thread),
                         sample->thread, (int)(sample->us / 1000000), (int)(sample->us % 1000000));
}

static void add_sample(GRand *random, GArray *samples, GString *text, Sample sample) {
  const int depth = pick(random, 12) ? 1 + pick(random, DEEPEST) : 0;
  write_head(text, &sample);
  g_string_append_printf(text, "%d %s:\n", sample.wait_us ? (int)sample.wait_us * 1000 : PERIOD_NS,
                         sample.wait_us ? "off-cpu" : "cpu-clock");
  for (int i = depth; i-- > 0;) {
    const int function = pick(random, G_N_ELEMENTS(functions));
    sample.stack[i] = *functions[function].name;
    g_string_append_printf(text, "\t%s%x %c (%s)\n", functions[function].is_kernel ? "ffffffff81000" : "",
                           0x100 + function * 16 + pick(random, 3), sample.stack[i],
                           functions[function].library);
  }
  g_string_append(text, depth ? "\n" : "\t0 [unknown] ([unknown])\n\n");
  g_array_append_val(samples, sample);
}

static void write_switch(GString *text, const Sample *sample, int from, const char *state, int to) {
  write_head(text, sample);
  g_string_append_printf(text,
                         "1 sched:sched_switch: prev_comm=t prev_pid=%d prev_prio=120 prev_state=%s ==> "
                         "next_comm=t next_pid=%d next_prio=120\n\n",
                         from, state, to);
}

static EmRecording *open_random(GRand *random, GArray *samples) {
  g_autoptr(GString) text = g_string_new(NULL);
  gint64 wakes[THREADS] = {0};
  for (gint64 us = START_US; us < START_US + LENGTH_US; us += 50) {
    Sample sample = {pick(random, THREADS), us, 0, "Running"};
    const int tid = tid_of(sample.thread);
    if (wakes[sample.thread] > us || pick(random, 2))
      continue;
    if (wakes[sample.thread]) {
      write_switch(text, &sample, 0, "R", tid);
      wakes[sample.thread] = 0;
      continue;
    }
    if (pick(random, 4) == 0) {
      sample.wait_us = 100 + pick(random, 1500);
      sample.state = (const char *[]){"S", "D", "R+"}[pick(random, 3)];
      wakes[sample.thread] = us + sample.wait_us;
      write_switch(text, &sample, tid, sample.state, 0);
    }
    add_sample(random, samples, text, sample);
  }
  return em_test_open_text(text->str);
}

static EmUtid utid_of(const EmCatalog *catalog, int thread) {
  EmUtid utid = em_catalog_count(catalog, EM_THREADS) - 1;
  while (utid && em_catalog_thread(catalog, utid)->tid != tid_of(thread))
    utid--;
  return utid;
}

static void choose_options(GRand *random, EmStackOptions *options) {
  for (int kind = 0; kind <= EM_FOCUS; kind++) {
    const int function = pick(random, G_N_ELEMENTS(functions));
    const gboolean by_library = kind == EM_PRUNE_LIBRARY || kind == EM_HIDE_LIBRARY;
    if (pick(random, 5) == 0)
      em_stack_options_add(options, kind,
                           by_library ? functions[function].library : functions[function].name);
  }
  options->filter = pick(random, 5) ? NULL : g_strdup(functions[pick(random, G_N_ELEMENTS(functions))].name);
  options->roots = pick(random, EM_ROOTS_NONE + 1);
  options->invert = !pick(random, 3);
  options->hide_states = !pick(random, 3);
  options->hide_system = !pick(random, 6);
  options->only_kernel = !pick(random, 6);
  options->min_samples = pick(random, 4) ? 0 : 1 + pick(random, 6);
  options->max_samples = pick(random, 4) ? 0 : options->min_samples + 1 + pick(random, 20);
  options->untranslated = TRUE;
}

static Question choose_question(GRand *random, const EmCatalog *catalog) {
  Question question = {em_stack_options_new(), em_selection_new(), .threads = (1 << THREADS) - 1};
  const int time = pick(random, 3), thread = pick(random, THREADS), owner = pick(random, 12),
            function = pick(random, G_N_ELEMENTS(functions));
  const EmUtid utid = utid_of(catalog, thread);
  const EmUpid upid = em_catalog_thread(catalog, utid)->upid;
  choose_options(random, question.options);
  question.counts_runs = time != 1;
  question.counts_waits = time != 0;
  question.options->wall_time = time == 2;
  for (EmStringId id = 1; time == 1 && id < em_strings_count(catalog->strings); id++)
    if (g_str_equal(em_catalog_text(catalog, id), "off-cpu"))
      question.selection->event = id;
  if (pick(random, 2)) {
    const gint64 from = (START_US + (gint64)pick(random, LENGTH_US)) * 1000;
    question.selection->range = (EmRange){from, from + (1 + (gint64)pick(random, LENGTH_US)) * 1000};
  }
  const EmPick picks[] = {{EM_PICK_PROCESS, upid}, {EM_PICK_THREAD, utid}, {EM_PICK_CPU, thread}};
  if (owner < 3)
    em_selection_add(question.selection, picks[owner]);
  if (owner < 5)
    question.threads = owner == 0 || owner == 3 ? 3U << (thread & ~1) : 1U << thread;
  em_stack_options_set_scope(question.options,
                             &(EmStackScope){owner == 3 ? upid : 0, owner == 4 ? utid : 0,
                                             pick(random, 6) ? NULL : (char *)functions[function].library,
                                             pick(random, 6) ? NULL : (char *)functions[function].name,
                                             pick(random, 2)});
  return question;
}

/* 0 if it is not selected. */
static double weigh(const Question *question, const Sample *sample) {
  const EmRange range = question->selection->range;
  const gint64 start = sample->us * 1000, end = start + sample->wait_us * 1000;
  if (!(question->threads >> sample->thread & 1))
    return 0;
  if (sample->wait_us)
    return question->counts_waits && end > range.from && start < range.to
               ? (double)(MIN(end, range.to) - MAX(start, range.from))
               : 0;
  return question->counts_runs && start >= range.from && start < range.to ? PERIOD_NS : 0;
}

static gboolean has_rule(const EmStackOptions *options, EmRuleKind kind, const char *name) {
  for (guint i = 0; i < options->rules->len; i++) {
    const EmStackRule *rule = &g_array_index(options->rules, EmStackRule, i);
    if (rule->kind == kind && (!name || g_str_equal(rule->name, name)))
      return TRUE;
  }
  return FALSE;
}

/* FALSE if the stack is left out. */
static gboolean change_stack(const EmStackOptions *options, const char *stack, char *changed) {
  const EmStackScope *scope = &options->scope;
  gboolean in_scope = !scope->function && !scope->library;
  char *out = changed;
  if (options->filter && !strstr(stack, options->filter))
    return FALSE;
  while (*stack && has_rule(options, EM_FOCUS, NULL) &&
         !has_rule(options, EM_FOCUS, functions[*stack - 'a'].name))
    stack++;
  if (!*stack)
    return FALSE;
  for (; *stack; stack++) {
    const char *name = functions[*stack - 'a'].name, *library = functions[*stack - 'a'].library;
    if (has_rule(options, EM_PRUNE_SYMBOL, name) || has_rule(options, EM_PRUNE_LIBRARY, library))
      break;
    if (has_rule(options, EM_HIDE_SYMBOL, name) || has_rule(options, EM_HIDE_LIBRARY, library) ||
        (options->hide_system && functions[*stack - 'a'].is_system) ||
        (options->only_kernel && !functions[*stack - 'a'].is_kernel))
      continue;
    *out++ = *stack;
    in_scope = (in_scope && !scope->is_own) || ((!scope->function || g_str_equal(scope->function, name)) &&
                                                (!scope->library || g_str_equal(scope->library, library)));
  }
  *out = '\0';
  return in_scope && (*changed || !options->only_kernel);
}

/* From the root on. A function's name is one small letter. */
static GPtrArray *list_path(const EmStackOptions *options, const Sample *sample, const char *stack) {
  GPtrArray *path = g_ptr_array_new_with_free_func(g_free);
  const int at = options->invert ? 0 : -1;
  if (options->roots != EM_ROOTS_NONE && !has_rule(options, EM_FOCUS, NULL)) {
    g_ptr_array_insert(path, at, g_strdup_printf("P%d", pid_of(sample->thread)));
    if (options->roots == EM_ROOTS_THREADS)
      g_ptr_array_insert(path, at, g_strdup_printf("T%d", tid_of(sample->thread)));
    if (!options->hide_states)
      g_ptr_array_insert(path, at, g_strdup(sample->state));
  }
  for (; *stack; stack++)
    g_ptr_array_insert(path, at, g_strndup(stack, 1));
  return path;
}

static void free_sum(gpointer sum) {
  g_free(((Sum *)sum)->shown);
  g_free(sum);
}

/* Adds a sample to each node of its path. With `counts`, the sums of an earlier round, it skips nodes that
 * are out of the limits. */
static void add_path(GHashTable *sums, GHashTable *counts, const EmStackOptions *options,
                     const GPtrArray *path, double weight) {
  g_autoptr(GString) key = g_string_new(NULL), shown = g_string_new(NULL);
  Sum *sum = g_hash_table_lookup(sums, "");
  sum->total += weight;
  sum->samples++;
  for (guint i = 0; i < path->len; i++) {
    const char *name = g_ptr_array_index(path, i);
    g_string_append_printf(key, "/%s", name);
    const Sum *count = counts ? g_hash_table_lookup(counts, key->str) : NULL;
    if (count && (count->samples < options->min_samples ||
                  (options->max_samples && count->samples > options->max_samples && g_ascii_islower(*name))))
      continue;
    g_string_append_printf(shown, "/%s", name);
    if (!(sum = g_hash_table_lookup(sums, key->str)))
      g_hash_table_insert(sums, g_strdup(key->str),
                          sum = g_memdup2(&(Sum){.shown = g_strdup(shown->str)}, sizeof(Sum)));
    sum->total += weight;
    sum->samples++;
  }
  sum->self += weight;
}

static GHashTable *add_up(const Question *question, const GArray *samples, GHashTable *counts) {
  GHashTable *sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_sum);
  g_hash_table_insert(sums, g_strdup(""), g_memdup2(&(Sum){.shown = g_strdup("")}, sizeof(Sum)));
  for (guint i = 0; i < samples->len; i++) {
    const Sample *sample = &g_array_index(samples, Sample, i);
    char stack[DEEPEST + 1];
    if (weigh(question, sample) == 0 || !change_stack(question->options, sample->stack, stack))
      continue;
    g_autoptr(GPtrArray) path = list_path(question->options, sample, stack);
    add_path(sums, counts, question->options, path, weigh(question, sample));
  }
  return sums;
}

static gint compare_lines(gconstpointer a, gconstpointer b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_line(GPtrArray *lines, const Sum *sum) {
  g_ptr_array_add(lines,
                  g_strdup_printf("%s %.0f %.0f %d", sum->shown, sum->total, sum->self, (int)sum->samples));
}

static void add_node_line(GPtrArray *lines, const EmCallTree *tree, guint32 id) {
  const EmCatalog *catalog = em_recording_catalog(tree->recording);
  g_autoptr(GString) path = g_string_new(NULL);
  for (guint32 node = id; node; node = tree->nodes[node].parent) {
    const EmFunction *function = em_call_tree_function(tree, node);
    g_string_prepend(
        path, (function->utid   ? em_label("/T%d", (int)em_catalog_thread(catalog, function->utid)->tid)
               : function->upid ? em_label("/P%d", (int)em_catalog_process(catalog, function->upid)->pid)
                                : em_label("/%s", function->name))
                  .text);
  }
  add_line(lines, &(Sum){tree->nodes[id].total, tree->nodes[id].self, tree->nodes[id].samples, path->str});
}

static void check(EmRecording *recording, const Question *question, const GArray *samples) {
  g_autoptr(EmStackOptions) copy = em_stack_options_copy(question->options);
  g_autoptr(EmCallTree) tree = em_call_tree_build(recording, question->selection, copy);
  g_autoptr(GHashTable) counts = add_up(question, samples, NULL), sums = add_up(question, samples, counts);
  g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func(g_free),
                       actual = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GList) values = g_hash_table_get_values(sums);
  for (const GList *value = values; value; value = value->next)
    add_line(expected, value->data);
  for (guint32 id = 0; id < tree->node_count; id++)
    add_node_line(actual, tree, id);
  g_ptr_array_sort(expected, compare_lines);
  g_ptr_array_sort(actual, compare_lines);
  for (guint i = 0; i < MIN(expected->len, actual->len); i++)
    g_assert_cmpstr(g_ptr_array_index(actual, i), ==, g_ptr_array_index(expected, i));
  g_assert_cmpuint(actual->len, ==, expected->len);

  gint64 blank = 0;
  for (guint i = 0; i < samples->len; i++)
    blank +=
        !*g_array_index(samples, Sample, i).stack && weigh(question, &g_array_index(samples, Sample, i)) > 0;
  g_assert_cmpint(tree->blank_samples, ==, blank);
  g_assert_cmpint(tree->unit, ==, EM_UNIT_NANOSECONDS);
}

static void test_combinations(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  for (int file = 0; file < 4; file++) {
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    g_autoptr(EmRecording) recording = open_random(random, samples);
    g_assert_cmpuint(samples->len, >, 100);
    for (int round = 0; round < 600; round++) {
      const Question question = choose_question(random, em_recording_catalog(recording));
      check(recording, &question, samples);
      em_stack_options_free(question.options);
      em_selection_free(question.selection);
    }
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/stack-options/combinations", test_combinations);
  return g_test_run();
}
