/* The findings of the selection as cards, and their markers in tables and among settings. */
#pragma once

#include "analysis/findings/findings.h"
#include "widgets/table-view.h"

#define EM_TYPE_FINDINGS_VIEW (em_findings_view_get_type())
G_DECLARE_FINAL_TYPE(EmFindingsView, em_findings_view, EM, FINDINGS_VIEW, GtkBox)

GtkWidget *em_findings_view_new(EmDocument *document);
/* NULL until there are some. */
const EmFindings *em_findings_view_findings(EmFindingsView *self);
/* A table of the same page, which has no rows yet: its cells get markers, and Show Me can scroll to it. */
void em_findings_view_add_table(EmFindingsView *self, EmTableView *table, const EmTableSpec *spec);

/* Keeps markers on the rows of `groups`, which are from em_fact_group_new(), are under `page`, and end with
 * NULL. */
void em_findings_mark_settings(GtkWidget *page, EmDocument *document, GtkWidget *const *groups);
