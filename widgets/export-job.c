#include "widgets/export-job.h"

#include "base/error.h"
#include "base/output.h"
#include "export/chrome-json.h"
#include "export/html/report.h"
#include "export/picture.h"
#include "export/table-text.h"

/* One of the subjects is set; the fields after them are what that one points into. */
struct EmExportJob {
  EmChartPicture chart;
  EmTimelinePicture timeline;
  EmFlamePicture flame;
  EmBreakdown *pie;
  EmTable *table;
  EmSampleList *samples;
  EmHtmlReport report;
  EmRecording *trace;

  EmTableOrder order;
  EmDigest *digest;
  EmSelection *selection;
  EmChart *lines;
  GArray *looks;
  EmCallTree *tree;
  guint8 *matches;
  char *text; /* A picture's title, or a table's filter. */
};

EmExportJob *em_export_job_for_chart(const EmChartPicture *picture) {
  EmExportJob *job = g_new0(EmExportJob, 1);
  job->chart = *picture;
  job->digest = em_digest_ref((EmDigest *)picture->digest);
  job->lines = em_chart_ref((EmChart *)picture->chart);
  job->chart.looks = job->looks = g_array_copy((GArray *)picture->looks);
  return job;
}

EmExportJob *em_export_job_for_timeline(const EmTimelinePicture *picture) {
  EmExportJob *job = g_new0(EmExportJob, 1);
  job->timeline = *picture;
  job->digest = em_digest_ref((EmDigest *)picture->digest);
  job->timeline.selection = job->selection = em_selection_copy(picture->selection);
  job->timeline.lanes = g_array_ref(picture->lanes);
  job->timeline.places = g_array_copy(picture->places);
  job->timeline.is_open = g_memdup2(picture->is_open, picture->lanes->len);
  return job;
}

EmExportJob *em_export_job_for_flame(const EmFlamePicture *picture, const char *title) {
  EmExportJob *job = g_new0(EmExportJob, 1);
  job->flame = *picture;
  job->tree = em_call_tree_ref((EmCallTree *)picture->tree);
  job->flame.matches = job->matches = g_memdup2(picture->matches, picture->tree->functions->len);
  job->text = g_strdup(title);
  return job;
}

EmExportJob *em_export_job_for_pie(EmBreakdown *breakdown, const char *title) {
  EmExportJob *job = g_new0(EmExportJob, 1);
  job->pie = em_breakdown_ref(breakdown);
  job->text = g_strdup(title);
  return job;
}

EmExportJob *em_export_job_for_table(EmTable *table, const EmTableOrder *order) {
  EmExportJob *job = g_new0(EmExportJob, 1);
  job->table = em_table_ref(table);
  job->text = g_strdup(order->filter);
  job->order = (EmTableOrder){
      .column = order->column, .ascending = order->ascending, .filter = job->text, .open_all = TRUE};
  return job;
}

EmExportJob *em_export_job_for_samples(EmSampleList *list) {
  EmExportJob *job = g_new0(EmExportJob, 1);
  job->samples = em_sample_list_ref(list);
  return job;
}

EmExportJob *em_export_job_for_report(EmDigest *digest, const EmSelection *selection, const char *title,
                                      gboolean is_anonymous) {
  EmExportJob *job = g_new0(EmExportJob, 1);
  job->digest = em_digest_ref(digest);
  job->selection = em_selection_copy(selection);
  job->text = g_strdup(title);
  job->report = (EmHtmlReport){digest->recording, job->selection, NULL, job->text, is_anonymous};
  return job;
}

EmExportJob *em_export_job_for_trace(EmDigest *digest, const EmSelection *selection) {
  EmExportJob *job = g_new0(EmExportJob, 1);
  job->digest = em_digest_ref(digest);
  job->selection = em_selection_copy(selection);
  job->trace = digest->recording;
  return job;
}

const char *em_export_job_caveat(const EmExportJob *job) {
  return job->trace ? em_chrome_json_caveat(job->digest->catalog) : NULL;
}

void em_export_job_free(EmExportJob *job) {
  g_clear_pointer(&job->samples, em_sample_list_unref);
  em_timeline_clear(&job->timeline);
  g_clear_pointer(&job->pie, em_breakdown_unref);
  g_clear_pointer(&job->table, em_table_unref);
  g_clear_pointer(&job->digest, em_digest_unref);
  g_clear_pointer(&job->selection, em_selection_free);
  g_clear_pointer(&job->lines, em_chart_unref);
  g_clear_pointer(&job->looks, g_array_unref);
  g_clear_pointer(&job->tree, em_call_tree_unref);
  g_free(job->matches);
  g_free(job->text);
  g_free(job);
}

static gboolean write_table(const EmExportJob *job, const char *path, GError **error) {
  g_autoptr(GArray) rows = em_table_order(job->table, &job->order);
  g_autoptr(EmOutput) output = em_output_open(path, 0666, error);
  if (output)
    em_write_table_csv(output->stream, job->table, rows);
  return output && em_output_commit(output, error);
}

static gboolean write_samples(const EmSampleList *list, const char *path, GError **error) {
  g_autoptr(EmOutput) output = em_output_open(path, 0666, error);
  if (output)
    em_write_samples_csv(output->stream, list);
  return output && em_output_commit(output, error);
}

static gboolean write_trace(const EmExportJob *job, const char *path, GError **error) {
  g_autoptr(EmOutput) output = em_output_open(path, 0666, error);
  return output && em_write_chrome_json(output->stream, job->trace, job->selection, error) &&
         em_output_commit(output, error);
}

gboolean em_export_job_run(const EmExportJob *job, const char *path, GError **error) {
  gboolean is_cut = FALSE;
  if (job->table)
    return write_table(job, path, error);
  if (job->report.recording)
    return em_export_html(&job->report, path, error);
  if (job->trace)
    return write_trace(job, path, error);
  if (job->pie)
    return em_export_pie(job->pie, job->text, path, error);
  if (job->samples)
    return write_samples(job->samples, path, error);
  if (job->lines)
    return em_export_chart(&job->chart, path, error);
  if (job->tree)
    return em_export_flame(&job->flame, job->text, path, error);
  return em_export_timeline(&job->timeline, path, &is_cut, error) &&
         (!is_cut ||
          em_fail(error, EM_ERROR_OUTPUT, "%s",
                  _("The least busy lanes do not fit in the picture; select processes to see them")));
}
