/* Ranks processes and threads by a column. */
#include "analysis/table.h"
