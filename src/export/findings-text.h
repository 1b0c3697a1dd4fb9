/* Findings as paragraphs for a terminal. */
#pragma once

#include "analysis/findings/findings.h"

#include <stdio.h>

/* The first `top`, or all for 0, under a heading. */
void em_write_findings_text(FILE *stream, const EmFindings *findings, guint top);
