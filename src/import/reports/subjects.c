#include "import/reports/subjects.h"

#include "base/units.h"
#include "store/listing.h"

#define LONGEST_NAME 15
#define MOST_DETAILS 512

typedef struct {
  char key[32];
  GString *value;
} Detail;

static void clear_detail(gpointer detail) {
  g_string_free(((Detail *)detail)->value, TRUE);
}

static EmSubject *new_subject(gint32 pid, gint32 tid) {
  EmSubject *subject = g_new(EmSubject, 1);
  *subject = (EmSubject){pid, tid, .times = {NAN, NAN}, .parent = -1,
                         .details = g_array_new(FALSE, TRUE, sizeof(Detail))};
  g_array_set_clear_func(subject->details, clear_detail);
  return subject;
}

static void free_subject(gpointer data) {
  EmSubject *subject = data;
  g_array_unref(subject->details);
  if (subject->mappings)
    g_string_free(subject->mappings, TRUE);
  g_free(subject);
}

void em_subjects_init(EmSubjects *subjects, EmIngest *ingest) {
  *subjects =
      (EmSubjects){ingest, g_ptr_array_new_with_free_func(free_subject), .machine = new_subject(-1, -1)};
}

static void begin_life(EmCatalog *catalog, EmSubject *subject) {
  if (subject->tid < 0) {
    subject->upid = em_catalog_add(catalog, EM_PROCESSES);
    em_catalog_process(catalog, subject->upid)->pid = subject->pid;
    return;
  }
  subject->upid = subject->process ? subject->process->upid : 0;
  subject->utid = em_catalog_add(catalog, EM_THREADS);
  *em_catalog_thread(catalog, subject->utid) = (EmThread){.tid = subject->tid, .upid = subject->upid};
}

static EmSubject *find(const EmSubjects *subjects, gint32 pid, gint32 tid) {
  const guint32 place = em_id_map_get(&subjects->places, em_pair(pid, tid));
  return place ? g_ptr_array_index(subjects->all, place - 1) : NULL;
}

static EmSubject *find_or_add(EmSubjects *subjects, gint32 pid, gint32 tid, EmSubject *process) {
  EmSubject *subject = find(subjects, pid, tid);
  if (subject)
    return subject;
  subject = new_subject(pid, tid);
  subject->process = process;
  begin_life(subjects->ingest->catalog, subject);
  g_ptr_array_add(subjects->all, subject);
  em_id_map_set(&subjects->places, em_pair(pid, tid), subjects->all->len);
  return subject;
}

EmSubject *em_subjects_get(EmSubjects *subjects, gint32 pid, gint32 tid) {
  EmSubject *process = pid < 0 ? NULL : find_or_add(subjects, pid, -1, NULL);
  return tid < 0 ? process : find_or_add(subjects, pid, tid, process);
}

static void write_name(EmCatalog *catalog, const EmSubject *subject) {
  if (subject->utid) {
    em_catalog_thread(catalog, subject->utid)->name =
        subject->name || !subject->process ? subject->name : subject->process->name;
  } else {
    em_catalog_process(catalog, subject->upid)->name = subject->name;
    em_catalog_process(catalog, subject->upid)->cmdline = subject->cmdline;
  }
}

gboolean em_subjects_settle(EmSubjects *subjects, EmSubject *subject) {
  const gboolean is_new = subject->is_reborn || (subject->process && subject->process->upid != subject->upid);
  if (is_new)
    begin_life(subjects->ingest->catalog, subject);
  subject->is_reborn = FALSE;
  write_name(subjects->ingest->catalog, subject);
  return is_new;
}

static gboolean has_option(EmSpan command) {
  const char *dash = em_span_find(command, " -");
  return dash && dash + 2 < command.end && !em_is_blank(dash[2]);
}

void em_subjects_set_command(EmSubjects *subjects, EmSubject *subject, EmSpan command, gboolean is_cmdline) {
  EmSpan rest = command, name = command;
  const gboolean is_path = em_span_has_prefix(command, "/") || em_span_has_prefix(command, "./");
  if (em_span_is_empty(command))
    return;
  subject->cmdline = 0;
  if (*command.start == '[' && command.end[-1] == ']') {
    name = (EmSpan){command.start + 1, command.end - 1};
  } else if (is_cmdline || is_path || has_option(command) ||
             (em_span_length(command) > LONGEST_NAME && em_span_find_char(command, ' '))) {
    name = em_span_take_word(&rest);
    const char *slash = em_span_find_last_char(name, '/');
    name.start = slash && slash + 1 < name.end ? slash + 1 : name.start;
    em_span_take_suffix(&name, ":");
    subject->cmdline = em_ingest_text(subjects->ingest, command);
  }
  subject->name = em_ingest_text(subjects->ingest, name);
}

void em_append_words(GString *out, EmSpan text) {
  for (EmSpan word; !em_span_is_empty(word = em_span_take_word(&text));) {
    if (out->len && out->str[out->len - 1] != '\t' && out->str[out->len - 1] != '\n')
      g_string_append_c(out, ' ');
    g_string_append_len(out, word.start, (gssize)em_span_length(word));
  }
}

GString *em_subject_detail(EmSubject *subject, EmSpan key) {
  GArray *details = subject->details;
  key.end = key.start + MIN(em_span_length(key), sizeof(Detail){0}.key - 1);
  for (guint i = 0; i < details->len; i++)
    if (em_span_is(key, g_array_index(details, Detail, i).key))
      return g_array_index(details, Detail, i).value;
  Detail detail = {.value = g_string_new(NULL)};
  memcpy(detail.key, key.start, em_span_length(key));
  g_array_set_size(details, MIN(details->len, MOST_DETAILS));
  g_array_append_val(details, detail);
  return detail.value;
}

void em_subject_set(EmSubject *subject, const char *key, EmSpan value) {
  em_append_words(g_string_truncate(em_subject_detail(subject, em_span(key)), 0), value);
}

void em_subject_set_cpu_time(EmSubject *subject, double seconds) {
  if (seconds >= 0 && seconds < 1e9)
    em_subject_set(
        subject, EM_DETAIL_CPU_TIME,
        em_span(em_label("%" G_GINT64_FORMAT, (gint64)llround(seconds * 1000) * EM_MILLISECOND).text));
}

void em_subjects_describe(EmSubjects *subjects, EmSubject *process, EmSubject *thread, const EmRow *row) {
  for (guint i = 0; i < row->header->count; i++) {
    const EmReportColumn *column = &row->header->columns[i];
    const EmTitle *title = column->title;
    EmSubject *subject = title->is_of_thread || !*title->text ? thread : process;
    if (title->detail)
      em_subject_set(subject, *title->detail ? title->detail : column->name, row->cells[i]);
    if ((title->field == EM_FIELD_CPU_TIME || title->field == EM_FIELD_THREAD_TIME) &&
        row->header->places[title->field] == i + 1)
      em_subject_set_cpu_time(subject, em_value_seconds(row->cells[i], NULL));
  }
  if (em_header_has(row->header, EM_FIELD_PARENT))
    process->parent = em_value_id(em_row_cell(row, EM_FIELD_PARENT));
  if (em_header_has(row->header, EM_FIELD_USER))
    thread->user = em_ingest_text(subjects->ingest, em_row_cell(row, EM_FIELD_USER));
}

void em_subjects_add_fact(EmSubjects *subjects, EmSpan line) {
  const EmSpan name = em_span_trim(em_span_take_until(&line, ':'));
  if (!em_span_is_empty(name) && !em_span_is_empty(line))
    em_append_words(g_string_truncate(em_subject_detail(subjects->machine, name), 0), line);
}

void em_subject_add_mapping(EmSubject *subject, EmSpan name, EmSpan address, EmSpan rest) {
  const EmSpan cells[] = {name, address, rest};
  subject->mappings = subject->mappings ? subject->mappings : g_string_new(NULL);
  for (guint i = 0; i < G_N_ELEMENTS(cells); i++) {
    em_append_words(subject->mappings, cells[i]);
    g_string_append_c(subject->mappings, i + 1 < G_N_ELEMENTS(cells) ? '\t' : '\n');
  }
}

void em_subject_forget_mappings(EmSubject *subject) {
  if (subject->mappings)
    g_string_truncate(subject->mappings, 0);
}

static EmSpan join_details(const EmSubject *subject, GString *lines) {
  g_string_truncate(lines, 0);
  for (guint i = 0; i < subject->details->len; i++) {
    const Detail *detail = &g_array_index(subject->details, Detail, i);
    if (detail->value->len)
      g_string_append_printf(lines, "%s=%s\n", detail->key, detail->value->str);
  }
  return em_span(lines->str);
}

/* em_catalog_set() would search all properties for each of these keys, which are new. */
static void add_property(EmIngest *ingest, const char *kind, const EmSubject *subject, EmSpan value) {
  const EmLabel key = subject->tid < 0 ? em_label("%s.%d", kind, subject->pid)
                                       : em_label("%s.%d.%d", kind, subject->pid, subject->tid);
  const EmProperty property = {em_ingest_text(ingest, em_span(key.text)), em_ingest_text(ingest, value)};
  *em_catalog_property(ingest->catalog, em_catalog_add(ingest->catalog, EM_PROPERTIES)) = property;
}

void em_subjects_finish(EmSubjects *subjects) {
  enum { PROCESSES, THREADS, MAPPINGS, N_KINDS };
  static const char *const keys[N_KINDS] = {EM_KEY_PROCESSES, EM_KEY_THREADS, EM_KEY_MAPPINGS};
  EmCatalog *catalog = subjects->ingest->catalog;
  gboolean has[N_KINDS] = {0};
  g_autoptr(GString) lines = g_string_new(NULL);
  for (guint i = 0; i < subjects->all->len; i++) {
    const EmSubject *subject = g_ptr_array_index(subjects->all, i),
                    *parent = find(subjects, subject->parent, -1);
    write_name(catalog, subject);
    if (parent && parent != subject && !subject->utid)
      em_catalog_process(catalog, subject->upid)->parent = parent->upid;
    const EmSpan details = join_details(subject, lines);
    const int kind = subject->utid ? THREADS : PROCESSES;
    /* A process of which nothing else is shown is listed by its name alone. */
    if (!em_span_is_empty(details) || !subject->series || subject->cmdline) {
      add_property(subjects->ingest, keys[kind], subject,
                   em_span_is_empty(details) ? em_span("\n") : details);
      has[kind] = TRUE;
    }
    if (subject->mappings && subject->mappings->len) {
      add_property(subjects->ingest, keys[MAPPINGS], subject, em_span(subject->mappings->str));
      has[MAPPINGS] = TRUE;
    }
  }
  for (int kind = 0; kind < N_KINDS; kind++)
    if (has[kind])
      em_catalog_set_int(catalog, keys[kind], TRUE);
  if (!em_span_is_empty(join_details(subjects->machine, lines)))
    em_catalog_set(catalog, EM_KEY_SYSTEM, em_span(lines->str));
  free_subject(subjects->machine);
  g_ptr_array_unref(subjects->all);
  em_id_map_clear(&subjects->places);
}
