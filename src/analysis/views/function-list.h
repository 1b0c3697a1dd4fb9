/* Each function once, and who calls one or is called by it. A stack counts once in a row, however often it
 * holds the function or the call. Rows outside the options' range of sample counts are left out. */
#pragma once

#include "analysis/views/costs.h"

typedef enum { EM_ALL_FUNCTIONS, EM_CALLERS, EM_CALLEES, EM_N_FUNCTION_LISTS } EmFunctionListKind;

/* The columns of all three. */
enum {
  EM_FUNCTION_SYMBOL,
  EM_FUNCTION_SHARE,
  EM_FUNCTION_TOTAL,
  EM_FUNCTION_OWN,
  EM_FUNCTION_SAMPLES,
  EM_FUNCTION_LIBRARY,
  EM_N_FUNCTION_COLUMNS
};

extern const EmTableSpec em_function_list_specs[EM_N_FUNCTION_LISTS];
/* The first of them without stack options, which fills itself and links each row to its function. */
extern const EmTableSpec em_table_functions;

/* Callers and callees are those of `function`; 0 has none. `ids` (guint32) may be NULL, and otherwise gets
 * each row's function. */
EmTable *em_function_list_new(const EmCosts *costs, EmFunctionListKind kind, guint32 function, GArray *ids);
