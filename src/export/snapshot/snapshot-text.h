/* A snapshot as text. */
#pragma once

#include "analysis/snapshot/looks.h"

#include <stdio.h>

/* For people: each stack once, with its threads. */
void em_write_looks_grouped(FILE *stream, const EmLooks *looks);
/* The format of `diagnose-tools task-info --report`, which does not depend on the locale. */
void em_write_looks_report(FILE *stream, const EmLooks *looks);
