/* Findings as a table and in words, and the cells of other tables that they concern. */
#include "analysis/findings/rules.h"

#include "analysis/names.h"
#include "analysis/timeline/tally.h"

static const char *const severities[][2] = {
    {"info", N_("Info")}, {"warning", N_("Warning")}, {"critical", N_("Critical")}};

const char *em_severity_name(EmSeverity severity) {
  return severities[severity][0];
}

const char *em_severity_title(EmSeverity severity) {
  return _(severities[severity][1]);
}

/* As `record` takes them; NULL for none. */
static char *options_for(const EmProof *proof) {
  char *options = NULL;
  if (proof->collect)
    em_add_sentence(&options, "--collect %s", proof->collect);
  if (proof->dwarf)
    em_add_sentence(&options, "--call-graph dwarf");
  if (proof->larger_buffer)
    em_add_sentence(&options, "--buffer-size");
  return options;
}

char *em_proof_describe(const EmProof *proof) {
  char *text = NULL;
  if (proof->collect)
    em_add_sentence(&text, _("For the proof, record again with “%s” added to --collect."), proof->collect);
  if (proof->dwarf)
    em_add_sentence(&text, _("For whole stacks, record again with “--call-graph dwarf”."));
  if (proof->larger_buffer)
    em_add_sentence(&text, _("For all events, record again with a larger “--buffer-size”."));
  return text;
}

static gboolean is_about(const EmFinding *finding, const EmTable *table, guint32 row) {
  const EmRowLink *link = em_table_link(table, row);
  if (finding->place.row)
    return link->parent == EM_NO_ROW && g_strcmp0(em_table_cell(table, row, 0).text, finding->place.row) == 0;
  if (finding->owner.kind == EM_PICK_PROCESS)
    return finding->owner.id && link->upid == finding->owner.id && (!link->utid || link->parent == EM_NO_ROW);
  return link->utid ? link->utid == finding->owner.id
                    : link->upid && link->upid == em_catalog_thread(table->catalog, finding->owner.id)->upid;
}

const EmFinding *em_findings_of_cell(const EmFindings *findings, const EmTable *table, guint32 row,
                                     guint column) {
  for (guint i = 0; i < findings->list->len; i++) {
    const EmFinding *finding = em_findings_at(findings, i);
    if (g_strcmp0(finding->place.table, table->spec->name) == 0 &&
        g_strcmp0(finding->place.column, table->spec->columns[column].key) == 0 &&
        is_about(finding, table, row))
      return finding;
  }
  return NULL;
}

static const EmColumn columns[] = {
    {"id", EM_COLUMN_TEXT},
    {"rank", EM_COLUMN_ID},
    {"severity", EM_COLUMN_TEXT},
    {"pid", EM_COLUMN_ID},
    {"tid", EM_COLUMN_ID},
    {"process", EM_COLUMN_TEXT},
    {"title", EM_COLUMN_TEXT},
    {"evidence", EM_COLUMN_TEXT},
    {"advice", EM_COLUMN_TEXT},
    {"from_s", EM_COLUMN_SECONDS},
    {"to_s", EM_COLUMN_SECONDS},
    {"at_stake_ns", EM_COLUMN_NANOSECONDS},
    {"at_stake_kb", EM_COLUMN_KILOBYTES},
    {"missing", EM_COLUMN_TEXT},
};

static void fill(EmTable *table, const EmSelection *selection) {
  g_autoptr(EmFindings) findings = em_findings_new(table->recording, selection, EM_WORDING_FOR_PROGRAMS);
  const gboolean has_time = em_recording_has_time(table->recording);
  for (guint i = 0; i < findings->list->len; i++) {
    const EmFinding *finding = em_findings_at(findings, i);
    const EmUtid utid = finding->owner.kind == EM_PICK_THREAD ? finding->owner.id : 0;
    const EmUpid upid = utid ? em_catalog_thread(table->catalog, utid)->upid : finding->owner.id;
    g_autofree char *missing = options_for(&finding->proof);
    const EmCell cells[] = {{.text = finding->id},
                            {i + 1},
                            {.text = em_severity_name(finding->severity)},
                            em_id_cell(em_catalog_process(table->catalog, upid)->pid),
                            em_id_cell(em_catalog_thread(table->catalog, utid)->tid),
                            {.text = em_process_name(table->catalog, upid)},
                            {.text = em_table_keep(table, finding->title)},
                            {.text = em_table_keep(table, finding->evidence)},
                            {.text = em_table_keep(table, finding->advice)},
                            has_time ? em_time_cell(table, finding->range.from) : (EmCell){NAN},
                            has_time ? em_time_cell(table, finding->range.to) : (EmCell){NAN},
                            {finding->nanoseconds},
                            {finding->kb},
                            {.text = em_table_keep(table, missing)}};
    em_table_add(table, (EmRowLink){EM_NO_ROW, upid, utid, NULL}, cells);
  }
}

const EmTableSpec em_table_findings = {"findings",
                                       N_("Findings"),
                                       EM_SPEC_COLUMNS(columns),
                                       1,
                                       1 << EM_TRACK_METRIC | 1 << EM_TRACK_STATE | 1 << EM_TRACK_SAMPLE |
                                           1 << EM_TRACK_SYSCALL,
                                       NULL,
                                       fill};
