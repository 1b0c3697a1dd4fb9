#include "analysis/call-table.h"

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

EmCell em_call_table_cell(const EmCallTree *tree, guint32 row, guint column) {
  return cell_of(tree, &tree->nodes[row + 1], column);
}

EmTable *em_call_table_new(EmCallTree *tree) {
  EmTable *table = em_table_new(&em_table_call_tree, tree->recording);
  table->tree = em_call_tree_ref(tree);
  table->weight_is_time = tree->weight_is_time;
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
    {"symbol", EM_COLUMN_TEXT, N_("Heaviest Stack"),
     N_("From the root to the selected frame, and on along the heaviest calls")},
    {"total_pct", EM_COLUMN_PERCENT, N_("Share"), N_("The total as a share of all selected samples")},
};

const EmTableSpec em_table_stack = {"stack", N_("Heaviest Stack"), stack_columns, G_N_ELEMENTS(stack_columns),
                                    1,       1 << EM_TRACK_SAMPLE, NULL,          NULL};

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
const EmTableSpec em_table_call_tree = {"call-tree", N_("Call Tree"),      columns, G_N_ELEMENTS(columns),
                                        2,           1 << EM_TRACK_SAMPLE, NULL,    NULL};
