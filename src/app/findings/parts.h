/* What the parts of the findings view share. */
#pragma once

#include "app/findings/view.h"
#include "widgets/updater.h"

/* For an EmUpdaterClass. */
gpointer em_findings_compute(const EmRequest *request);

/* Its buttons activate "findings.show" and "findings.prove" with `index`. */
GtkWidget *em_finding_card_new(guint index);
/* `can_rerun` says whether the recording is of a task of the library. */
void em_finding_card_show(GtkWidget *box, const EmFinding *finding, gboolean can_rerun);

/* Gives a widget the class of the finding's severity, and no other's. `finding` may be NULL. */
void em_style_by_severity(GtkWidget *widget, const EmFinding *finding);
void em_findings_mark_cells(EmFindingsView *view, EmTableView *table, const EmTableSpec *spec);

/* Selects the finding's range and process, on the page that proves it. */
void em_finding_show(GtkWidget *widget, const EmFinding *finding);
/* The task that the window shows; NULL for a file. */
struct _EmTaskItem *em_findings_task(GtkWidget *widget);
/* Runs that task again, with what the proof needs. */
void em_finding_prove(GtkWidget *widget, const EmFinding *finding);
