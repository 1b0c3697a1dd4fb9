/* Call trees and the table of functions, against the same changes made to the text of each stack. */
#include "analysis/call-table.h"
#include "support/support.h"

#define STACKS 60
#define DEEPEST 8
/* Frames are named by one of these letters, so a stack is a string. */
#define LETTERS "abcdef"

typedef struct {
  char frames[DEEPEST + 1];
  int weight;
} Stack;

/* Each is a letter, or 0 for none. */
typedef struct {
  char prune[2], hide[2], focus, filter;
  gboolean invert;
} Changes;

static char random_letter(GRand *random) {
  return LETTERS[g_rand_int_range(random, 0, strlen(LETTERS))];
}

static char maybe_letter(GRand *random) {
  return g_rand_int_range(random, 0, 3) ? 0 : random_letter(random);
}

static EmRecording *open_random(GRand *random, Stack *stacks) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (Stack *stack = stacks; stack < stacks + STACKS; stack++) {
    *stack = (Stack){.weight = g_rand_int_range(random, 1, 50)};
    const int depth = g_rand_int_range(random, 1, DEEPEST + 1);
    for (int i = 0; i < depth; i++)
      g_string_append_printf(text, "%s%c", i ? ";" : "", stack->frames[i] = random_letter(random));
    g_string_append_printf(text, " %d\n", stack->weight);
  }
  return em_test_open_text(text->str);
}

/* A stack that is left out weighs 0. */
static Stack change(const Stack *stack, const Changes *changes) {
  Stack changed = {0};
  const char *at = changes->focus ? strchr(stack->frames, changes->focus) : stack->frames;
  if (!at || (changes->filter && !strchr(stack->frames, changes->filter)))
    return changed;
  for (char *out = changed.frames; *at && !memchr(changes->prune, *at, 2); at++)
    if (!memchr(changes->hide, *at, 2))
      *out++ = *at;
  if (changes->invert)
    g_strreverse(changed.frames);
  changed.weight = stack->weight;
  return changed;
}

static void add_rule(EmStackOptions *options, EmRuleKind kind, char letter) {
  if (letter)
    em_stack_options_add(options, kind, (char[]){letter, 0});
}

static EmCallTree *build(EmRecording *recording, const Changes *changes) {
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  for (int i = 0; i < 2; i++) {
    add_rule(options, EM_PRUNE_SYMBOL, changes->prune[i]);
    add_rule(options, EM_HIDE_SYMBOL, changes->hide[i]);
  }
  add_rule(options, EM_FOCUS, changes->focus);
  options->filter = g_strdup((char[]){changes->filter, 0});
  options->invert = changes->invert;
  g_autoptr(EmStackOptions) copy = em_stack_options_copy(options);
  return em_call_tree_build(recording, selection, copy);
}

static void check_node(const EmCallTree *tree, guint32 id, const Stack *stacks) {
  const EmCallNode *node = &tree->nodes[id];
  char path[DEEPEST + 1] = "";
  for (guint32 up = id; up; up = tree->nodes[up].parent)
    path[tree->nodes[up].depth - 1] = em_call_tree_function(tree, up)->name[0];
  int total = 0, self = 0, samples = 0;
  for (const Stack *stack = stacks; stack < stacks + STACKS; stack++) {
    if (!stack->weight || !g_str_has_prefix(stack->frames, path))
      continue;
    total += stack->weight;
    self += g_str_equal(stack->frames, path) ? stack->weight : 0;
    samples++;
  }
  g_assert_cmpfloat(node->total, ==, total);
  g_assert_cmpfloat(node->self, ==, self);
  g_assert_cmpint(node->samples, ==, samples);
  g_assert_true(samples > 0 || id == 0);
  double start = node->start;
  for (guint32 i = 0; i < node->child_count; i++) {
    const EmCallNode *child = &tree->nodes[node->first_child + i];
    g_assert_cmpuint(child->parent, ==, id);
    g_assert_cmpfloat(child->start, ==, start);
    g_assert_true(i == 0 || child[-1].total >= child->total);
    start += child->total;
  }
  g_assert_cmpfloat(start + self, ==, node->start + total); /* So no child is missing. */
}

static int weight_through(const Stack *stacks, char letter) {
  int weight = 0;
  for (int i = 0; i < STACKS; i++)
    weight += strchr(stacks[i].frames, letter) ? stacks[i].weight : 0;
  return weight;
}

static void test_changes(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int file = 0; file < 8; file++) {
    Stack stacks[STACKS], changed[STACKS];
    g_autoptr(EmRecording) recording = open_random(random, stacks);
    for (int round = 0; round < 100; round++) {
      Changes changes = {.invert = g_rand_boolean(random)};
      char *const letters[] = {changes.prune,    changes.prune + 1, changes.hide,
                               changes.hide + 1, &changes.focus,    &changes.filter};
      for (guint i = 0; i < G_N_ELEMENTS(letters); i++)
        *letters[i] = maybe_letter(random);
      for (int i = 0; i < STACKS; i++)
        changed[i] = change(&stacks[i], &changes);
      g_autoptr(EmCallTree) tree = build(recording, &changes);
      for (guint32 id = 0; id < tree->node_count; id++)
        check_node(tree, id, changed);
      double matched = 0;
      g_free(em_call_tree_search(tree, "A", &matched));
      g_assert_cmpfloat(matched, ==, weight_through(changed, 'a'));
    }
  }
}

static void test_functions(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(EmSelection) selection = em_selection_new();
  Stack stacks[STACKS];
  g_autoptr(EmRecording) recording = open_random(random, stacks);
  g_autoptr(EmTable) table = em_table_build(&em_table_functions, recording, selection);
  g_assert_cmpuint(table->links->len, ==, strlen(LETTERS));
  for (guint32 row = 0; row < table->links->len; row++) {
    const char *name = em_table_cell(table, row, 0).text;
    int self = 0;
    for (int i = 0; i < STACKS; i++)
      self += g_str_has_suffix(stacks[i].frames, name) ? stacks[i].weight : 0;
    g_assert_cmpfloat(em_table_cell(table, row, 2).number, ==, weight_through(stacks, *name));
    g_assert_cmpfloat(em_table_cell(table, row, 3).number, ==, self);
  }
}

static void test_partly_inlined(void) {
  g_autoptr(EmRecording) recording = em_test_open_text("a_[i] 5\na;a_[i] 3\na 1\n");
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmTable) table = em_table_build(&em_table_functions, recording, selection);
  g_assert_cmpuint(table->links->len, ==, 1);
  g_assert_cmpstr(em_table_link(table, 0)->function, ==, "a");
  g_assert_cmpfloat(em_table_cell(table, 0, EM_FUNCTION_TOTAL).number, ==, 9);
}

static void test_find_like(void) {
  g_autoptr(EmRecording) recording = em_test_open_text("a;b;c 5\na;d 3\na;b;e 1\n");
  g_autoptr(EmCallTree) whole = build(recording, &(Changes){0}),
                        pruned = build(recording, &(Changes){.prune = "c"});
  g_autoptr(GArray) path = em_call_tree_heaviest(whole, 0);
  const guint32 leaf = g_array_index(path, guint32, path->len - 1);
  g_assert_cmpstr(em_call_tree_function(whole, leaf)->name, ==, "c");
  g_assert_cmpstr(em_call_tree_function(pruned, em_call_tree_find_like(pruned, whole, leaf))->name, ==, "b");
}

/* A sketch has every node that is wide enough to see, as the whole tree has it. */
static void test_sketch(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GString) text = g_string_new(NULL);
  for (int line = 0; line < 20000; line++) {
    for (int depth = 0; depth < 6; depth++)
      g_string_append_printf(text, "%sf%d", depth ? ";" : "",
                             g_rand_int_range(random, 0, depth == 1 ? 200 : 3));
    g_string_append_printf(text, " %d\n", line % 100 ? 1 : 1000);
  }
  g_autoptr(EmRecording) recording = em_test_open_text(text->str);
  g_autoptr(EmSelection) selection = em_selection_new();
  for (int invert = FALSE; invert <= TRUE; invert++) {
    g_autoptr(EmStackOptions) options = em_stack_options_new();
    options->invert = invert;
    g_autoptr(EmCallTree) whole = em_call_tree_build(recording, selection, options);
    options->sketch_share = EM_SKETCH_SHARE;
    g_autoptr(EmCallTree) sketch = em_call_tree_build(recording, selection, options);
    g_assert_true(sketch->lacks_nodes && !whole->lacks_nodes && sketch->node_count < whole->node_count);
    g_assert_cmpfloat(whole->nodes[0].total, ==, 219800);
    for (guint32 id = 0; id < whole->node_count; id++) {
      const EmCallNode *node = &whole->nodes[id];
      if (node->total < EM_SKETCH_SHARE * whole->nodes[0].total)
        continue;
      const EmCallNode *like = &sketch->nodes[em_call_tree_find_like(sketch, whole, id)];
      g_assert_true(like->depth == node->depth && like->start == node->start && like->total == node->total &&
                    like->self == node->self);
    }
  }
}

/* One thread has only the last of a caller's many callees. */
static void test_many_callees(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i <= 200; i++)
    g_string_append_printf(text, "oven %d 1.%03d: 1 ticks:\n\t1 leaf (/a)\n\t2 f%d (/a)\n\t3 main (/a)\n\n",
                           i < 200 ? 1 : 2, i, MIN(i, 199));
  g_autoptr(EmRecording) recording = em_test_open_text(text->str);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  options->roots = EM_ROOTS_NONE;
  g_autoptr(EmCallTree) tree = em_call_tree_build(recording, selection, options);
  g_assert_cmpuint(tree->node_count, ==, 402);
  g_assert_cmpstr(em_call_tree_function(tree, 2)->name, ==, "f199");
  g_assert_cmpint(tree->nodes[tree->nodes[2].first_child].self_samples, ==, 2);
}

/* Enough samples for several threads to add them up. */
static void test_parts(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < 90000; i++)
    g_string_append_printf(text, "oven 1/%d 1.%05d: %d ticks:\n\t1 f%d (/a)\n\t3 main (/a)\n\n", 1 + i % 5, i,
                           1 + i % 3, i % 3);
  g_autoptr(EmRecording) recording = em_test_open_text(text->str);
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  options->roots = EM_ROOTS_NONE;
  em_stack_options_add(options, EM_HIDE_SYMBOL, "main");
  g_autoptr(EmCallTree) tree = em_call_tree_build(recording, selection, options);
  g_assert_cmpuint(tree->node_count, ==, 4);
  for (guint32 id = 1; id < 4; id++) {
    g_assert_cmpint(tree->nodes[id].samples, ==, 30000);
    g_assert_cmpfloat(tree->nodes[id].self, ==, 30000 * (4 - id));
  }
  for (EmUtid utid = 1; utid <= 5; utid++)
    g_assert_cmpfloat(tree->thread_totals[utid], ==, 36000);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/call-tree/changes", test_changes);
  g_test_add_func("/call-tree/sketch", test_sketch);
  g_test_add_func("/call-tree/many-callees", test_many_callees);
  g_test_add_func("/call-tree/parts", test_parts);
  g_test_add_func("/call-tree/functions", test_functions);
  g_test_add_func("/call-tree/find-like", test_find_like);
  g_test_add_func("/call-tree/partly-inlined", test_partly_inlined);
  return g_test_run();
}
