/* The table of system calls: a row for each call, and under it one for each thread that made it. */
#pragma once

#include "analysis/table.h"

extern const EmTableSpec em_table_syscalls;
