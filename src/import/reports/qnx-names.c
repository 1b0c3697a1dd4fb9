/* Who a row of a QNX report is about. Each tool prints another part of a name. */
#include "import/reports/qnx.h"

#include "store/listing.h"

/* Tools cut names at either end, so a name does not replace a longer one that it is part of. */
static void set_name(EmQnx *qnx, EmSubject *process, EmSpan path, gboolean is_guess) {
  const char *slash = em_span_find_last_char(path, '/'),
             *old = em_catalog_text(qnx->ingest->catalog, process->name);
  const EmSpan name = {slash ? slash + 1 : path.start, path.end};
  if (em_span_is_empty(name) || (old && memmem(old, strlen(old), name.start, em_span_length(name))))
    return;
  if (!old || !is_guess || em_span_find(name, old))
    process->name = em_ingest_text(qnx->ingest, name);
}

/* With -t, top's COMMAND differs from thread to thread. The process has the word that they start with, or
 * else keeps its name. */
static void set_names_of_top(EmQnx *qnx, EmSubject *thread, EmSpan command) {
  const char *old = em_catalog_text(qnx->ingest->catalog, thread->process->name);
  g_autofree char *word = em_span_dup(em_span_take_word(&(EmSpan){command.start, command.end}));
  EmSpan old_words = em_span(old ? old : "");
  if (!old)
    set_name(qnx, thread->process, command, FALSE);
  else if (!em_span_is(command, old) && em_span_is(em_span_take_word(&old_words), word))
    thread->process->name = em_ingest_text(qnx->ingest, em_span(word));
  if (!thread->name && !em_span_is_empty(command))
    thread->name = old ? em_ingest_text(qnx->ingest, command) : thread->process->name;
}

EmSubject *em_qnx_describe(EmQnx *qnx, const EmRow *row) {
  EmSpan ids = em_row_cell(row, EM_FIELD_PID), command = em_row_cell(row, EM_FIELD_COMMAND);
  const EmSpan name = em_row_cell(row, EM_FIELD_NAME), thread_name = em_row_cell(row, EM_FIELD_THREAD_NAME);
  const gint32 pid = em_value_id(em_span_take_until(&ids, '-'));
  const gint32 tid = em_value_id(em_span_is_empty(ids) ? em_row_cell(row, EM_FIELD_TID) : ids);
  if (pid < 0)
    return NULL;
  EmSubjects *subjects = &qnx->readings.subjects;
  EmSubject *process = em_subjects_get(subjects, pid, -1),
            *subject = em_subjects_get(subjects, pid, tid ? tid : -1);
  em_subjects_describe(subjects, process, subject, row);
  if (em_span_is(name, "(Zombie)"))
    em_subject_set(process, EM_DETAIL_STATE, em_span("Zombie"));
  else if (subject != process && em_header_find(row->header, "HH:MM:SS") >= 0)
    set_names_of_top(qnx, subject, name);
  else
    set_name(qnx, process, name, FALSE);
  if (em_span_find_char(name, '/'))
    em_subject_set(process, "path", name);
  if (!em_span_is_empty(command))
    process->cmdline = em_ingest_text(qnx->ingest, command);
  set_name(qnx, process, em_span_take_word(&command), TRUE);
  /* A thread without a name is printed with its tid. */
  if (subject != process && !em_span_is_empty(thread_name) && em_value_id(thread_name) != tid)
    subject->name = em_ingest_text(qnx->ingest, thread_name);
  return subject;
}
