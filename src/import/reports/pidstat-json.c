/* `pidstat -o JSON`. The members of a task's object are made into a row, with their keys for titles. */
#include "import/reports/pidstat.h"

#include "import/json/reader.h"

#define HEAD_BYTES 4096

typedef struct {
  EmPidstat *pidstat;
  EmJson json;
  GString *keys, *last_keys, *values;
  EmHeader header;
  EmRow row;
} Reader;

/* NULL if there is none. A prompt or a title may stand above it. */
static const char *find_start(EmSpan head) {
  head.end = head.start + MIN(em_span_length(head), HEAD_BYTES);
  const char *key = em_span_find(head, "\"sysstat\"");
  return key ? em_span_find_last_char((EmSpan){head.start, key}, '{') : NULL;
}

/* mpstat and iostat write the same frame round other tables, which have no commands. */
gboolean em_pidstat_is_json(EmSpan head) {
  return find_start(head) && (em_span_find(head, "\"cmd\"") || em_span_find(head, "\"task-"));
}

static void read_task(Reader *reader) {
  EmJson *json = &reader->json;
  gsize ends[EM_MOST_COLUMNS + 1] = {0};
  guint count = 0;
  g_string_truncate(reader->keys, 0);
  g_string_truncate(reader->values, 0);
  while (em_json_next(json)) {
    if (count == EM_MOST_COLUMNS || json->kind == EM_JSON_OBJECT || json->kind == EM_JSON_ARRAY)
      continue;
    em_append_words(reader->keys, json->key);
    ends[++count] =
        g_string_append_len(reader->values, json->text.start, (gssize)em_span_length(json->text))->len;
  }
  if (json->status != EM_JSON_GOOD)
    return;
  if (!g_string_equal(reader->keys, reader->last_keys))
    em_header_parse(&reader->header, em_pidstat_titles,
                    em_span(g_string_assign(reader->last_keys, reader->keys->str)->str));
  reader->row.header = &reader->header;
  for (guint i = 0; i < count; i++)
    reader->row.cells[i] =
        em_span_trim((EmSpan){reader->values->str + ends[i], reader->values->str + ends[i + 1]});
  if (reader->header.count != count || !em_pidstat_add(reader->pidstat, &reader->row))
    em_warn(&reader->pidstat->readings.subjects.ingest->warnings, EM_WARN_BAD_RECORD, 1);
}

/* The metrics of a table, which its name tells even when it has no rows. */
static guint32 metrics_of(EmSpan table) {
  static const char *const tables[][2] = {{"task-cpu-load", "usr system wait cpu"},
                                          {"task-memory", "minflt/s majflt/s VSZ RSS MEM"},
                                          {"io", "kB_rd/s kB_wr/s iodelay"},
                                          {"context-switch", "cswch/s nvcswch/s"}};
  EmHeader header;
  for (guint i = 0; i < G_N_ELEMENTS(tables); i++)
    if (em_span_is(table, tables[i][0]) && em_header_parse(&header, em_pidstat_titles, em_span(tables[i][1])))
      return em_pidstat_metrics(&header) | (i == 0 ? EM_METRIC_BIT(EM_METRIC_CPU_ID) : 0);
  return 0;
}

static void read_iteration(Reader *reader) {
  EmJson *json = &reader->json;
  gint64 to = EM_UNKNOWN;
  while (em_json_next(json)) {
    EmSpan text = json->text;
    if (em_json_has_key(json, "timestamp") && json->kind == EM_JSON_STRING)
      em_wall_clock_take(&reader->pidstat->readings.clock, &text, &to);
    reader->pidstat->tables |= metrics_of(json->key);
    if (em_json_enter(json, EM_JSON_ARRAY))
      while (em_json_next(json))
        if (em_json_enter(json, EM_JSON_OBJECT))
          read_task(reader);
  }
  em_pidstat_close(reader->pidstat, to, 0);
}

static void read_host(Reader *reader) {
  static const char *const properties[][2] = {{"nodename", EM_KEY_HOST},
                                              {"release", EM_KEY_KERNEL},
                                              {"machine", EM_KEY_ARCHITECTURE},
                                              {"number-of-cpus", EM_KEY_CPUS}};
  EmJson *json = &reader->json;
  EmReadings *readings = &reader->pidstat->readings;
  while (em_json_next(json)) {
    const gboolean is_scalar = json->kind == EM_JSON_STRING || json->kind == EM_JSON_NUMBER;
    for (guint i = 0; i < G_N_ELEMENTS(properties) && is_scalar; i++)
      if (em_json_has_key(json, properties[i][0]))
        em_catalog_set(readings->subjects.ingest->catalog, properties[i][1], json->text);
    if (em_json_has_key(json, "number-of-cpus"))
      em_json_int(json, &reader->pidstat->cpus);
    if (em_json_has_key(json, "date") && is_scalar)
      em_wall_clock_set_date(&readings->clock, json->text);
    if (em_json_has_key(json, "statistics") && em_json_enter(json, EM_JSON_ARRAY))
      while (em_json_next(json))
        if (em_json_enter(json, EM_JSON_OBJECT))
          read_iteration(reader);
  }
  em_readings_pause(readings);
}

static void read_run(Reader *reader) {
  EmJson *json = &reader->json;
  if (!em_json_find(json, "sysstat"))
    return;
  if (em_json_enter(json, EM_JSON_OBJECT) && em_json_find(json, "hosts")) {
    if (em_json_enter(json, EM_JSON_ARRAY))
      while (em_json_next(json))
        if (em_json_enter(json, EM_JSON_OBJECT))
          read_host(reader);
    em_json_leave(json);
  }
  em_json_leave(json);
}

void em_pidstat_read_json(EmPidstat *pidstat, EmInput *input) {
  const EmSpan head = em_input_peek(input, HEAD_BYTES);
  em_input_skip(input, find_start(head) - head.start);
  g_autoptr(GString) keys = g_string_new(NULL), last_keys = g_string_new(NULL), values = g_string_new(NULL);
  g_autofree Reader *reader = g_new(Reader, 1);
  *reader = (Reader){pidstat, em_json(input), keys, last_keys, values};
  while (em_json_next(&reader->json))
    if (em_json_enter(&reader->json, EM_JSON_OBJECT))
      read_run(reader);
  input->is_cut |= reader->json.status != EM_JSON_GOOD;
  em_json_clear(&reader->json);
}
