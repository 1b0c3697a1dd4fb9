#include "analysis/call-table.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/text.h"

enum { SYMBOL, SHARE, TOTAL, OWN, SAMPLES, EVENTS, LIBRARY = EM_CALL_LIBRARY };

static const EmColumn tree_columns[] = {
    [SYMBOL] = {"symbol", EM_COLUMN_TEXT, N_("Call Stack"),
                N_("The function, or library+offset where there is no symbol")},
    [SHARE] = {"total_pct", EM_COLUMN_PERCENT, N_("Share"),
               N_("The total as a share of all selected samples")},
    [TOTAL] = {"total", EM_COLUMN_WEIGHT, N_("Total"), N_("Weight in it and in all that it calls")},
    [OWN] = {"self", EM_COLUMN_WEIGHT, N_("Own"), N_("Weight in the function itself")},
    [SAMPLES] = {"samples", EM_COLUMN_COUNT, N_("Samples"),
                 N_("Sample count: the samples in it and in all that it calls")},
    [EVENTS] = {"events", EM_COLUMN_COUNT, N_("Event Count"),
                N_("The events that those samples stand for; a clock counts nanoseconds")},
    [LIBRARY] = {"library", EM_COLUMN_TEXT, N_("Library"),
                 N_("The file that the code is in, or else the process")},
};

/* Samples of cycles are shown as the time that they stand for, beside their event count. */
static gboolean estimates_time(const EmCallTree *tree) {
  return tree->period > 0 && tree->unit != EM_UNIT_NANOSECONDS;
}

EmCell em_call_table_cell(const EmCallTree *tree, guint32 row, guint column) {
  const EmCallNode *node = &tree->nodes[row + 1];
  const EmFunction *function = em_call_tree_function(tree, row + 1);
  switch (column) {
  case SYMBOL:
    return (EmCell){.text = function->name};
  case SHARE:
    return (EmCell){em_call_tree_percent(tree, node->total)};
  case TOTAL:
    return (EmCell){estimates_time(tree) ? tree->period * (double)node->samples : node->total};
  case OWN:
    return (EmCell){estimates_time(tree) ? tree->period * (double)node->self_samples : node->self};
  case SAMPLES:
    return (EmCell){(double)node->samples};
  case EVENTS:
    return (EmCell){tree->is_wall_time && tree->period > 0 ? NAN : node->total};
  default:
    return (EmCell){.text = function->library
                                ? em_text_basename(function->library)
                                : em_process_name(em_recording_catalog(tree->recording), node->upid)};
  }
}

EmTable *em_call_table_new(EmCallTree *tree) {
  EmTable *table = em_table_new(&em_table_call_tree, tree->recording);
  table->tree = em_call_tree_ref(tree);
  table->unit = estimates_time(tree) ? EM_UNIT_NANOSECONDS : tree->unit;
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

const EmTableSpec em_table_call_tree = {
    "call-tree", N_("Call Tree"),      tree_columns, G_N_ELEMENTS(tree_columns),
    SHARE,       1 << EM_TRACK_SAMPLE, NULL,         NULL};
