/* The programs and libraries that the selected samples pass through, and what is known of their symbols. */
#pragma once

#include "analysis/table.h"

enum {
  EM_LIBRARY_NAME,
  EM_LIBRARY_OWN,
  EM_LIBRARY_TOTAL,
  EM_LIBRARY_OWN_SAMPLES,
  EM_LIBRARY_SAMPLES,
  EM_LIBRARY_UNNAMED,
  EM_LIBRARY_SYMBOLS,
  EM_LIBRARY_REASON,
  EM_LIBRARY_FIX,
  EM_LIBRARY_BUILD_ID,
  EM_LIBRARY_PATH,
  EM_N_LIBRARY_COLUMNS
};

extern const EmTableSpec em_table_libraries;
