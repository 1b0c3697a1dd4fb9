#include "analysis/call-table.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/text.h"

static const EmColumn columns[] = {
    {"symbol", EM_COLUMN_TEXT, N_("Function"),
     N_("The function, or library+offset where there is no symbol")},
    {"total_pct", EM_COLUMN_PERCENT, N_("Share"), N_("The total as a share of all selected samples")},
    {"total", EM_COLUMN_WEIGHT, N_("Total"), N_("Weight in it and in all that it calls")},
    {"self", EM_COLUMN_WEIGHT, N_("Own"), N_("Weight in the function itself")},
    {"samples", EM_COLUMN_COUNT, N_("Samples"), N_("Samples in it and in all that it calls")},
    {"library", EM_COLUMN_TEXT, N_("Library"), N_("The file that the code is in")},
};

static EmCell cell_of(const EmCallTree *tree, const EmCallNode *node, guint column) {
  const EmFunction *function = &g_array_index(tree->functions, EmFunction, node->function);
  switch (column) {
  case 0:
    return (EmCell){.text = function->name};
  case 1:
    return (EmCell){em_call_tree_percent(tree, node->total)};
  case 2:
    return (EmCell){node->total};
  case 3:
    return (EmCell){node->self};
  case 4:
    return (EmCell){(double)node->samples};
  default:
    return (EmCell){.text = em_text_basename(function->library)};
  }
}

enum { SYMBOL, SHARE, TOTAL, LOCAL, SAMPLES, EVENTS, LIBRARY };

static const EmColumn tree_columns[] = {
    [SYMBOL] = {"symbol", EM_COLUMN_TEXT, N_("Call Stack"),
                N_("The function, or library+offset where there is no symbol")},
    [SHARE] = {"total_pct", EM_COLUMN_PERCENT, N_("Share"),
               N_("The total as a share of all selected samples")},
    [TOTAL] = {"total", EM_COLUMN_WEIGHT, N_("Total"), N_("Weight in it and in all that it calls")},
    [LOCAL] = {"self", EM_COLUMN_WEIGHT, N_("Local"), N_("Weight in the function itself")},
    [SAMPLES] = {"samples", EM_COLUMN_COUNT, N_("Samples"),
                 N_("Sample count: the samples in it and in all that it calls")},
    [EVENTS] = {"events", EM_COLUMN_COUNT, N_("Event Count"),
                N_("The events that those samples stand for; a clock counts nanoseconds")},
    [LIBRARY] = {"library", EM_COLUMN_TEXT, N_("Library or Process"),
                 N_("The file that the code is in, or else the process")},
};

/* Samples of cycles are shown as the time that they stand for, beside their event count. */
static gboolean estimates_time(const EmCallTree *tree) {
  return tree->period > 0 && !tree->weight_is_time;
}

EmCell em_call_table_cell(const EmCallTree *tree, guint32 row, guint column) {
  const EmCallNode *node = &tree->nodes[row + 1];
  if (estimates_time(tree) && (column == TOTAL || column == LOCAL))
    return (EmCell){tree->period * (double)(column == TOTAL ? node->samples : node->self_samples)};
  if (column == EVENTS)
    return (EmCell){tree->is_wall_time && tree->period > 0 ? NAN : node->total};
  if (column == LIBRARY && !em_call_tree_function(tree, row + 1)->library)
    return (EmCell){.text = em_process_name(em_recording_catalog(tree->recording), node->upid)};
  return cell_of(tree, node, column);
}

EmTable *em_call_table_new(EmCallTree *tree) {
  EmTable *table = em_table_new(&em_table_call_tree, tree->recording);
  table->tree = em_call_tree_ref(tree);
  table->weight_is_time = tree->weight_is_time || estimates_time(tree);
  g_array_set_size(table->links, tree->node_count - 1);
  for (guint32 node = 1; node < tree->node_count; node++) {
    const EmFunction *function = em_call_tree_function(tree, node);
    g_array_index(table->links, EmRowLink, node - 1) =
        (EmRowLink){tree->nodes[node].parent - 1, function->upid, function->utid, NULL};
  }
  em_table_seal(table);
  return table;
}

static const EmColumn stack_columns[] = {
    {"symbol", EM_COLUMN_TEXT, N_("Heaviest Stack Trace"),
     N_("From the root to the selected frame, and on along the heaviest calls")},
    {"total_pct", EM_COLUMN_PERCENT, N_("Share"), N_("The total as a share of all selected samples")},
};

const EmTableSpec em_table_stack = {
    "stack", N_("Heaviest Stack Trace"), stack_columns, G_N_ELEMENTS(stack_columns),
    1,       1 << EM_TRACK_SAMPLE,       NULL,          NULL};

EmTable *em_stack_table_new(const EmCallTree *tree, const GArray *path) {
  EmTable *table = em_table_new(&em_table_stack, tree->recording);
  for (guint i = 0; i < path->len; i++) {
    const guint32 node = g_array_index(path, guint32, i);
    const EmCell cells[] = {{.text = em_table_keep(table, em_call_tree_function(tree, node)->name)},
                            {em_call_tree_percent(tree, tree->nodes[node].total)}};
    em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
  }
  em_table_seal(table);
  return table;
}

/* Walks the tree depth first, keeping in `depth` how often each function is on the present path. */
static void sum_functions(const EmCallTree *tree, EmCallNode *sums) {
  for (guint32 id = tree->nodes[0].child_count ? 1 : 0; id;) {
    const EmCallNode *node = &tree->nodes[id];
    EmCallNode *sum = &sums[node->function];
    sum->function = node->function;
    sum->self += node->self;
    if (sum->depth++ == 0) {
      sum->total += node->total;
      sum->samples += node->samples;
    }
    if (node->child_count) {
      id = node->first_child;
      continue;
    }
    for (; id; id = tree->nodes[id].parent) {
      sums[tree->nodes[id].function].depth--;
      if (id + 1 < tree->node_count && tree->nodes[id + 1].parent == tree->nodes[id].parent) {
        id++;
        break;
      }
    }
  }
}

static void fill_functions(EmTable *table, const EmSelection *selection) {
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  options->roots = EM_ROOTS_NONE;
  g_autoptr(EmCallTree) tree = em_call_tree_build(table->recording, selection, options);
  g_autofree EmCallNode *sums = g_new0(EmCallNode, tree->functions->len);
  sum_functions(tree, sums);
  table->weight_is_time = tree->weight_is_time;
  for (guint id = 1; id < tree->functions->len; id++) {
    EmCell cells[G_N_ELEMENTS(columns)];
    if (sums[id].samples == 0)
      continue;
    for (guint column = 0; column < G_N_ELEMENTS(columns); column++)
      cells[column] = cell_of(tree, &sums[id], column);
    cells[0].text = em_table_keep(table, cells[0].text);
    em_table_add(table, (EmRowLink){.parent = EM_NO_ROW, .function = cells[0].text}, cells);
  }
}

const EmTableSpec em_table_functions = {"functions", N_("Functions"),      columns, G_N_ELEMENTS(columns),
                                        3,           1 << EM_TRACK_SAMPLE, NULL,    fill_functions};
const EmTableSpec em_table_call_tree = {
    "call-tree", N_("Call Tree"),      tree_columns, G_N_ELEMENTS(tree_columns),
    SHARE,       1 << EM_TRACK_SAMPLE, NULL,         NULL};
