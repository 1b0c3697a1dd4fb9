/* One page that tells of a recording: findings, charts, the flame graph, tables and the task's facts. It is
 * self-contained, and its policy forbids it to load anything. */
#pragma once

#include "analysis/selection.h"
#include "analysis/stack-options.h"

typedef struct {
  EmRecording *recording;
  const EmSelection *selection;
  const EmStackOptions *stacks; /* NULL for the defaults. */
  const char *title;
  gboolean is_anonymous; /* Leaves out command lines and host names, and with them the title. */
} EmHtmlReport;

/* `path` NULL or "-" means standard output. */
gboolean em_export_html(const EmHtmlReport *report, const char *path, GError **error);
