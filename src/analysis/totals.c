/* The totals of a recording. */
#include "analysis/table.h"
