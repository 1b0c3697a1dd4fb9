/* The programs and libraries that the selected samples pass through, and what is known of their symbols. */
#pragma once

#include "analysis/table.h"

extern const EmTableSpec em_table_libraries;
