#include "analysis/views/function-list.h"

#include "base/error.h"
#include "base/text.h"
#include "store/snapshot.h"

#define COLUMNS(title, help, share, total, own, samples)                                                     \
  {                                                                                                          \
    {"symbol", EM_COLUMN_TEXT, title, help}, {"total_pct", EM_COLUMN_PERCENT, N_("Share"), share},           \
        {"total", EM_COLUMN_WEIGHT, N_("Total"), total}, {"self", EM_COLUMN_WEIGHT, N_("Own"), own},         \
        {"samples", EM_COLUMN_COUNT, N_("Samples"), samples},                                                \
        {"library", EM_COLUMN_TEXT, N_("Library"), N_("The file that the code is in")},                      \
  }

static const EmColumn columns[EM_N_FUNCTION_LISTS][EM_N_FUNCTION_COLUMNS] = {
    COLUMNS(N_("Function"), N_("The function, or library+offset where there is no symbol"),
            N_("The total as a share of all selected samples"), N_("Weight in it and in all that it calls"),
            N_("Weight in the function itself"), N_("Samples in it and in all that it calls")),
    COLUMNS(N_("Caller"), N_("Calls the selected function directly"),
            N_("The total as a share of the selected function’s"), N_("Weight of the stacks with this call"),
            N_("Weight in the called function itself"), N_("Samples with this call")),
    COLUMNS(N_("Callee"), N_("Is called directly by the selected function"),
            N_("The total as a share of the selected function’s"), N_("Weight of the stacks with this call"),
            N_("Weight in the called function itself"), N_("Samples with this call")),
};

const EmTableSpec em_function_list_specs[] = {
    {"functions", N_("Functions"), columns[EM_ALL_FUNCTIONS], EM_N_FUNCTION_COLUMNS, EM_FUNCTION_OWN,
     1 << EM_TRACK_SAMPLE},
    {"callers", N_("Callers"), columns[EM_CALLERS], EM_N_FUNCTION_COLUMNS, EM_FUNCTION_TOTAL,
     1 << EM_TRACK_SAMPLE},
    {"callees", N_("Callees"), columns[EM_CALLEES], EM_N_FUNCTION_COLUMNS, EM_FUNCTION_TOTAL,
     1 << EM_TRACK_SAMPLE},
};

/* Each call counts for the function at its other end. */
static EmCost *sum_calls(const EmCosts *costs, EmFunctionListKind kind, guint32 function) {
  g_autofree guint32 *keys = g_new0(guint32, costs->nodes->len);
  for (guint32 id = 1; function && id < costs->nodes->len; id++) {
    const guint32 callee = em_costs_node(costs, id)->function,
                  caller = em_costs_node(costs, em_costs_node(costs, id)->parent)->function;
    if ((kind == EM_CALLERS ? callee : caller) == function)
      keys[id] = kind == EM_CALLERS ? caller : callee;
  }
  return em_costs_sum(costs, keys, costs->functions->len);
}

static void add_rows(EmTable *table, const EmCosts *costs, EmFunctionListKind kind, guint32 function,
                     GArray *ids) {
  const EmCost *totals = costs->by_function;
  g_autofree EmCost *calls = kind == EM_ALL_FUNCTIONS ? NULL : sum_calls(costs, kind, function);
  const double whole = calls ? totals[function].total : em_costs_node(costs, 0)->cost.total;
  for (guint32 id = 1; id < costs->functions->len; id++) {
    const EmCost cost = calls ? calls[id] : totals[id];
    const double count = costs->is_summed ? cost.total : (double)cost.samples;
    if (cost.samples == 0 || em_library_is_context(em_costs_function(costs, id)->library) ||
        count < (double)costs->min_samples || (costs->max_samples && count > (double)costs->max_samples))
      continue;
    const EmCell cells[] = {{.text = em_table_keep(table, em_costs_function(costs, id)->name)},
                            {em_share(cost.total, whole)},
                            {cost.total},
                            {cost.own},
                            {(double)cost.samples},
                            {.text = em_text_basename(em_costs_function(costs, id)->library)}};
    const char *linked = table->spec == &em_table_functions ? cells[EM_FUNCTION_SYMBOL].text : NULL;
    em_table_add(table, (EmRowLink){.parent = EM_NO_ROW, .function = linked}, cells);
    if (ids)
      g_array_append_val(ids, id);
  }
}

EmTable *em_function_list_new(const EmCosts *costs, EmFunctionListKind kind, guint32 function, GArray *ids) {
  EmTable *table = em_costs_table_new(costs, &em_function_list_specs[kind]);
  add_rows(table, costs, kind, function, ids);
  em_table_seal(table);
  return table;
}

static void fill(EmTable *table, const EmSelection *selection) {
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  g_autoptr(EmCosts) costs = em_costs_build(table->recording, selection, options);
  table->unit = costs->unit;
  add_rows(table, costs, EM_ALL_FUNCTIONS, 0, NULL);
}

const EmTableSpec em_table_functions = {"functions",
                                        N_("Functions"),
                                        columns[EM_ALL_FUNCTIONS],
                                        EM_N_FUNCTION_COLUMNS,
                                        EM_FUNCTION_OWN,
                                        1 << EM_TRACK_SAMPLE,
                                        NULL,
                                        fill};
