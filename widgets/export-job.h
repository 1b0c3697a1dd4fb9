/* A copy of what a widget shows, which a thread can write to a file while the widget goes on changing. */
#pragma once

#include "analysis/views/breakdown.h"
#include "analysis/views/sample-list.h"
#include "draw/chart-picture.h"
#include "draw/flame-picture.h"
#include "draw/timeline-picture.h"

typedef struct EmExportJob EmExportJob;

/* Each copies, or keeps references to, all that it is given. */
EmExportJob *em_export_job_for_chart(const EmChartPicture *picture);
EmExportJob *em_export_job_for_timeline(const EmTimelinePicture *picture);
EmExportJob *em_export_job_for_flame(const EmFlamePicture *picture, const char *title);
EmExportJob *em_export_job_for_pie(EmBreakdown *breakdown, const char *title);
/* All rows that pass the order's filter, with their children. */
EmExportJob *em_export_job_for_table(EmTable *table, const EmTableOrder *order);
EmExportJob *em_export_job_for_samples(EmSampleList *list);
EmExportJob *em_export_job_for_report(EmDigest *digest, const EmSelection *selection, const char *title,
                                      gboolean is_anonymous);
EmExportJob *em_export_job_for_trace(EmDigest *digest, const EmSelection *selection);
void em_export_job_free(EmExportJob *job);

/* A translated sentence on what the file will lack, or NULL. */
const char *em_export_job_caveat(const EmExportJob *job);

/* A table is written as CSV, a report as HTML, and a picture in the format that `path` ends in. A timeline
 * that had to be cut is written, and reported as an error. */
gboolean em_export_job_run(const EmExportJob *job, const char *path, GError **error);
