/* A terminal log of QNX's hogs, pidin, ps, top and ttop, in any order. Each table is known by its header. */
#include "import/reports/qnx.h"

#include "base/units.h"
#include "import/formats.h"
#include "store/listing.h"

#define OTHER EM_FIELD_OTHER
#define OF_THREAD TRUE

static const EmTitle titles[] = {
    {"pid|PID|Pid", EM_FIELD_PID, EM_CELL_INTEGER},
    {"tid|TID|Tid", EM_FIELD_TID, EM_CELL_INTEGER},
    {"pid-tid", EM_FIELD_PID, EM_CELL_FIGURE},
    {"ppid|PPID", EM_FIELD_PARENT, EM_CELL_INTEGER, EM_DETAIL_PARENT},
    {"uid|UID|USER", OTHER, EM_CELL_WORD, EM_DETAIL_USER},
    {"thread name|THREAD NAME|Thread Name|THREAD_NAME|THREAD|Thread|TNAME", EM_FIELD_THREAD_NAME,
     EM_CELL_TEXT},
    {"name|NAME|Name|PROCESS NAME|Process Name|PROCESS|Process|PNAME|COMMAND", EM_FIELD_NAME, EM_CELL_TEXT},
    {"Arguments|CMD", EM_FIELD_COMMAND, EM_CELL_TEXT},
    {"prio|PRI|PRIO|Prio", OTHER, EM_CELL_FIGURE, EM_DETAIL_PRIORITY, OF_THREAD},
    {"STATE|State|S", OTHER, EM_CELL_STATE, EM_DETAIL_STATE, OF_THREAD},
    {"Blocked", OTHER, EM_CELL_TEXT, EM_DETAIL_BLOCKED, OF_THREAD},
    {"start time|STIME", OTHER, EM_CELL_DATE, EM_DETAIL_STARTED},
    {"thread start", OTHER, EM_CELL_DATE, EM_DETAIL_STARTED, OF_THREAD},
    {"utime", EM_FIELD_USER_TIME, EM_CELL_FIGURE, ""},
    {"stime", EM_FIELD_SYSTEM_TIME, EM_CELL_FIGURE, ""},
    {"sutime|HH:MM:SS", EM_FIELD_THREAD_TIME, EM_CELL_FIGURE, NULL, OF_THREAD},
    {"TIME", EM_FIELD_CPU_TIME, EM_CELL_FIGURE, NULL, OF_THREAD},
    {"code", EM_FIELD_CODE, EM_CELL_FIGURE, ""},
    {"data", EM_FIELD_DATA, EM_CELL_FIGURE, ""},
    {"cutime|cstime|sid|pgrp|sibling|child|gid|euid|egid|suid|sgid|nT|C|F|NI|SZ", OTHER, EM_CELL_FIGURE, ""},
    {"stack|cpu", OTHER, EM_CELL_FIGURE, "", OF_THREAD},
    {"TTY|Flags|Debug flags", OTHER, EM_CELL_WORD, ""},
    {"Environment", OTHER, EM_CELL_TEXT, ""},
    {"ExtSched|kernel call|backtrace", OTHER, EM_CELL_TEXT, "", OF_THREAD},
    {"Thread flags|signals ignored|signals pending", OTHER, EM_CELL_WORD, "", OF_THREAD},
    {"MSEC", EM_FIELD_RUN_TIME, EM_CELL_INTEGER},
    {"PIDS", OTHER, EM_CELL_PERCENT},
    {"SYS|SYSTEM", EM_METRIC_CPU, EM_CELL_PERCENT},
    {"MEMORY", EM_METRIC_RSS, EM_CELL_PAIR},
    {"%CPU|CPU%|CPU(%)|%cpu|cpu%|CPU Usage|USAGE|Usage|LOAD|Load|CPU", EM_METRIC_CPU, EM_CELL_FIGURE},
    {NULL}};

/* Rows of these tools are known without their header, which `grep` takes away. */
static const char *const usual_headers[] = {"PID NAME MSEC PIDS SYS MEMORY",
                                            "PID TID PRI STATE HH:MM:SS CPU COMMAND",
                                            "pid tid name prio STATE Blocked"};

typedef struct {
  EmHeader header, usual[G_N_ELEMENTS(usual_headers)];
  EmQnxTool tool;
  EmRow row;
} Tables;

typedef struct {
  EmQnx qnx;
  Tables tables;
  EmQnxTool open_tool; /* Whose iteration of threads is open. */
  gssize pid_end;      /* In the last row. A line that starts beyond it continues that row. */
  gint64 thread_count, thread_rows;
} Decoder;

static EmQnxTool tool_of(const EmHeader *header) {
  if (!header->count || !em_header_has(header, EM_FIELD_PID))
    return EM_QNX_NONE;
  if (em_header_has(header, EM_FIELD_RUN_TIME) && em_header_has(header, EM_METRIC_CPU))
    return EM_QNX_HOGS;
  if (em_header_has(header, EM_FIELD_TID) && em_header_has(header, EM_METRIC_CPU))
    return em_header_find(header, "HH:MM:SS") >= 0 ? EM_QNX_TOP : EM_QNX_TTOP;
  const gboolean is_ps = em_header_has(header, EM_FIELD_CPU_TIME) && em_header_find(header, "CMD") >= 0;
  return is_ps || header->columns[header->places[EM_FIELD_PID] - 1].name[0] == 'p' ? EM_QNX_LISTING
                                                                                   : EM_QNX_NONE;
}

static void init_tables(Tables *tables) {
  for (guint i = 0; i < G_N_ELEMENTS(usual_headers); i++) {
    em_header_parse(&tables->usual[i], titles, em_span(usual_headers[i]));
    for (guint column = 0; column < tables->usual[i].count; column++)
      tables->usual[i].columns[column].start = tables->usual[i].columns[column].end = G_MININT / 2;
  }
}

static gboolean read_header(Tables *tables, EmSpan line) {
  EmHeader header;
  const gboolean has_pid =
      em_span_find(line, "pid") || em_span_find(line, "PID") || em_span_find(line, "Pid");
  if (!has_pid || !em_header_parse(&header, titles, line) || !tool_of(&header))
    return FALSE;
  tables->header = header;
  tables->tool = tool_of(&header);
  tables->header.has_blank_cells = tables->tool == EM_QNX_LISTING;
  return TRUE;
}

/* Whether a row without a header has what only its tool prints: "10r RECEIVE", or "0:00:01 0.50%". */
static gboolean is_unmistakable(const EmRow *row, EmQnxTool tool) {
  if (tool == EM_QNX_LISTING)
    return em_span_length(row->cells[3]) <= 4 && g_ascii_islower(row->cells[3].end[-1]) &&
           em_span_length(row->cells[4]) > 2 && g_ascii_isupper(row->cells[4].end[-1]);
  return em_span_has_suffix(em_row_cell(row, EM_METRIC_CPU), "%") &&
         (tool == EM_QNX_HOGS || em_span_find_char(em_row_cell(row, EM_FIELD_THREAD_TIME), ':'));
}

/* Returns the tool whose row it is. `line` is without its prefix. */
static EmQnxTool split_row(Tables *tables, EmSpan line) {
  if (tables->tool)
    return em_row_split(&tables->row, &tables->header, line) ? tables->tool : EM_QNX_NONE;
  for (guint i = 0; i < G_N_ELEMENTS(usual_headers); i++)
    if (em_row_split(&tables->row, &tables->usual[i], line) &&
        is_unmistakable(&tables->row, tool_of(&tables->usual[i])))
      return tool_of(&tables->usual[i]);
  return EM_QNX_NONE;
}

static gboolean is_info(EmSpan line) {
  return em_span_find(line, "Release:") && em_span_find(line, "FreeMem:");
}

static int probe(EmSpan head) {
  g_autofree Tables *tables = g_new0(Tables, 1);
  int score = 0;
  if (em_span_find_char(head, '\0'))
    return 0;
  init_tables(tables);
  for (EmSpan line; em_probe_line(&head, &line);) {
    if (read_header(tables, line))
      score += tables->tool == EM_QNX_HOGS || tables->tool == EM_QNX_TOP ? 2 : 0;
    else if (is_info(line) || split_row(tables, em_prefix_strip(&tables->header.prefix, line)))
      score = MAX(score + 1, 2);
  }
  return score;
}

gint64 em_qnx_interval(EmQnx *qnx, EmQnxTool tool) {
  static const int defaults[] = {
      [EM_QNX_HOGS] = 3, [EM_QNX_TOP] = 5, [EM_QNX_TTOP] = 3, [EM_QNX_LISTING] = 1};
  qnx->readings.assumed = defaults[tool] * EM_SECOND;
  return qnx->intervals[tool] ? qnx->intervals[tool] : em_readings_assume(&qnx->readings);
}

static void close_threads(Decoder *decoder) {
  EmQnx *qnx = &decoder->qnx;
  if (!decoder->open_tool)
    return;
  const gint64 dur = qnx->date == EM_UNKNOWN ? em_qnx_interval(qnx, decoder->open_tool) : 0;
  if (decoder->thread_rows != decoder->thread_count)
    em_readings_warn_of_part(&qnx->readings);
  em_readings_close(&qnx->readings, (EmIteration){qnx->date, dur, .sums_threads = TRUE});
  qnx->date = EM_UNKNOWN;
  decoder->open_tool = EM_QNX_NONE;
  decoder->thread_rows = 0;
}

static void close_all(Decoder *decoder) {
  em_qnx_hogs_close(&decoder->qnx);
  close_threads(decoder);
  em_qnx_listing_close(&decoder->qnx);
}

static gboolean add_thread(Decoder *decoder, EmQnxTool tool, const EmRow *row) {
  EmQnx *qnx = &decoder->qnx;
  const double share = em_value_number(em_row_cell(row, EM_METRIC_CPU));
  EmSubject *thread = isnan(share) ? NULL : em_qnx_describe(qnx, row);
  if (!thread)
    return FALSE;
  if (em_subject_has(thread, EM_METRIC_CPU))
    close_threads(decoder);
  if (tool == EM_QNX_TOP && !qnx->cores)
    em_readings_warn_of_share(&qnx->readings);
  em_readings_set(&qnx->readings, thread, EM_METRIC_CPU,
                  share * (tool == EM_QNX_TOP ? MAX(qnx->cores, 1) : 1));
  decoder->open_tool = tool;
  decoder->thread_rows++;
  return TRUE;
}

static gboolean add_row(Decoder *decoder, EmQnxTool tool, EmSpan line) {
  EmQnx *qnx = &decoder->qnx;
  const EmRow *row = &decoder->tables.row;
  if (tool != EM_QNX_HOGS)
    em_qnx_hogs_close(qnx);
  if (tool != decoder->open_tool)
    close_threads(decoder);
  if (tool == EM_QNX_LISTING) {
    decoder->pid_end = row->header->places[EM_FIELD_PID] == 1 ? row->cells[0].end - line.start : G_MAXSSIZE;
    return em_qnx_listing_add(qnx, row);
  }
  if (!qnx->has_rates)
    em_qnx_listing_close(qnx);
  qnx->has_rates = TRUE;
  qnx->listed = NULL;
  return tool == EM_QNX_HOGS ? em_qnx_hogs_add(qnx, row) : add_thread(decoder, tool, row);
}

/* The line from `label` on; empty if it has none. */
static EmSpan from_label(EmSpan line, const char *label) {
  const char *found = em_span_find(line, label);
  return (EmSpan){found ? found : line.end, line.end};
}

static EmSpan after_label(EmSpan line, const char *label) {
  line = from_label(line, label);
  em_span_take(&line, label);
  return line;
}

static EmSpan word_after(EmSpan line, const char *label) {
  line = after_label(line, label);
  return em_span_take_word(&line);
}

/* "CPU:ARM Release:6.5.0  FreeMem:683Mb/2032Mb BootTime:Mar 19 17:35:42 UTC 2023". */
static void read_info(EmQnx *qnx, EmSpan line) {
  EmCatalog *catalog = qnx->ingest->catalog;
  EmSubject *machine = qnx->readings.subjects.machine;
  EmSpan memory = word_after(line, "FreeMem:");
  g_autofree char *release = em_span_dup(word_after(line, "Release:")),
                  *kernel = g_strconcat("QNX ", release, NULL);
  em_subject_set(machine, "CPU", word_after(line, "CPU:"));
  em_subject_set(machine, "Release", em_span(release));
  em_subject_set(machine, "FreeMem", memory);
  em_subject_set(machine, "BootTime", after_label(line, "BootTime:"));
  em_catalog_set(catalog, EM_KEY_ARCHITECTURE, word_after(line, "CPU:"));
  em_catalog_set(catalog, EM_KEY_KERNEL, em_span(kernel));
  em_span_take_until(&memory, '/');
  const double total = em_value_kilobytes(memory, 1.0 / 1024);
  if (total > 0 && total < 1e15)
    em_catalog_set_int(catalog, EM_KEY_MEMORY, (gint64)total);
}

/* The lines of `pidin info` after its first, and those above top's table. */
static gboolean read_summary(Decoder *decoder, EmSpan line) {
  EmQnx *qnx = &decoder->qnx;
  EmSubjects *subjects = &qnx->readings.subjects;
  EmSpan processor = after_label(line, "Processor"), core = after_label(line, "CPU");
  gint64 number = 0;
  em_span_skip_blanks(&core);
  if (em_span_take_int(&processor, &number) && em_span_take(&processor, ":")) {
    qnx->cores = (gint32)CLAMP(number, qnx->cores, G_MAXUINT16);
    em_subjects_add_fact(subjects, from_label(line, "Processor"));
  } else if (em_span_find(line, "Processes:") && em_span_find(line, ", Threads:")) {
    EmSpan counts = from_label(line, "Processes:");
    em_subjects_add_fact(subjects, em_span_take_until(&counts, ','));
    em_subjects_add_fact(subjects, counts);
  } else if (em_span_find(line, " processes; ")) {
    close_all(decoder);
    const double threads = em_value_before(line, " threads"),
                 processes = em_value_before(line, " processes;");
    decoder->thread_count = threads < 1e9 ? (gint64)threads : 0;
    em_subject_set(subjects->machine, "Processes",
                   em_span(processes >= 0 ? em_format_exact(processes).text : ""));
    em_subject_set(subjects->machine, "Threads", word_after(line, " processes; "));
  } else if (em_span_find(line, "CPU states:")) {
    close_all(decoder);
    em_subjects_add_fact(subjects, from_label(line, "CPU states:"));
    em_readings_count(&qnx->readings, EM_COUNTER_CORE_LOAD, 0, 100 - em_value_before(line, " idle"));
    qnx->cores = em_span_find(line, " idle") ? 1 : qnx->cores;
  } else if (em_span_take_int(&core, &number) && em_span_take(&core, " Idle:") && number >= 0 &&
             number < G_MAXUINT16) {
    em_readings_count(&qnx->readings, EM_COUNTER_CORE_LOAD, (gint32)number,
                      100 - em_value_number(em_span_trim(core)));
    qnx->cores = MAX(qnx->cores, (gint32)number + 1);
  } else if (em_span_find(line, "Memory:") && em_span_find(line, " avail")) {
    em_subjects_add_fact(subjects, from_label(line, "Memory:"));
    em_readings_count(&qnx->readings, EM_COUNTER_FREE_MEMORY, EM_NO_CPU,
                      em_value_kilobytes(word_after(line, "total,"), 1.0 / 1024));
  } else {
    return FALSE;
  }
  return TRUE;
}

/* What follows is another command's output. */
static gboolean is_prompt(EmSpan line) {
  const EmSpan first = em_span_take_word(&line), second = em_span_take_word(&line);
  return *first.start == '#' || *first.start == '$' || em_span_find_char(first, '#') ||
         strchr("$>", first.end[-1]) || em_span_has_suffix(second, "#") || em_span_has_suffix(second, "$");
}

static void read_command(EmQnx *qnx, EmSpan line) {
  static const struct {
    const char *program;
    char option;
    double unit;
  } commands[] = {[EM_QNX_HOGS] = {"hogs", 's', 1},
                  [EM_QNX_TOP] = {"top", 'D', 1},
                  [EM_QNX_TTOP] = {"ttop", 'r', 1},
                  [EM_QNX_LISTING] = {"pidin", 'd', 0.1}};
  for (EmQnxTool tool = EM_QNX_HOGS; tool <= EM_QNX_LISTING; tool++) {
    const double interval = em_command_option(line, commands[tool].program, commands[tool].option);
    if (!isnan(interval))
      qnx->intervals[tool] = llround(interval * commands[tool].unit * EM_SECOND);
  }
}

static gboolean continues_row(const Decoder *decoder, EmSpan line) {
  const EmSpan text = em_span_trim(line);
  return decoder->qnx.listed && (text.start - line.start >= MAX(decoder->pid_end, 8) ||
                                 em_span_find_char((EmSpan){line.start, text.start}, '\t'));
}

/* FALSE for a line that starts like a row, but is none. */
static gboolean read_line(Decoder *decoder, EmSpan whole) {
  EmQnx *qnx = &decoder->qnx;
  Tables *tables = &decoder->tables;
  const EmSpan line = em_prefix_strip(&tables->header.prefix, whole), text = em_span_trim(line);
  gint64 date = 0;
  if (em_span_is_empty(text)) {
    qnx->after_blank = qnx->hogs->len;
  } else if (em_wall_clock_read_date(&qnx->readings.clock, text, &date)) {
    close_all(decoder);
    qnx->date = date;
  } else if (read_header(tables, whole)) {
    em_qnx_hogs_close(qnx);
    close_threads(decoder);
    em_qnx_listing_begin(qnx, &tables->header);
  } else if (continues_row(decoder, line) && !is_prompt(text)) {
    if (!em_qnx_listing_add_mapping(qnx, text))
      em_qnx_listing_add_line(qnx, text);
  } else if (is_info(line)) {
    read_info(qnx, line);
    tables->tool = EM_QNX_NONE;
  } else if (em_span_find(line, " processes; ") && read_summary(decoder, line)) {
    tables->tool = EM_QNX_NONE;
  } else if (is_prompt(text) && !em_is_digit(*text.start)) {
    em_qnx_hogs_close(qnx);
    close_threads(decoder);
    read_command(qnx, text);
    tables->tool = EM_QNX_NONE;
    qnx->listed = NULL;
  } else {
    const EmQnxTool tool = split_row(tables, line);
    if (tool)
      return add_row(decoder, tool, line);
    if (read_summary(decoder, line) || em_qnx_listing_add_mapping(qnx, text))
      return TRUE;
    read_command(qnx, text);
    return !tables->tool || em_value_id(em_span_take_word(&(EmSpan){text.start, text.end})) < 0;
  }
  return TRUE;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autofree Decoder *decoder = g_new0(Decoder, 1);
  EmQnx *qnx = &decoder->qnx;
  *qnx = (EmQnx){ingest, .date = EM_UNKNOWN, .times_date = EM_UNKNOWN, .hogs = em_qnx_hogs_new(),
                 .growths = em_qnx_growths_new()};
  em_readings_init(&qnx->readings, ingest, EM_SECOND);
  init_tables(&decoder->tables);
  for (EmSpan line; em_input_line(input, &line);)
    if (!read_line(decoder, line))
      em_skip_bad_line(input, ingest);
  close_all(decoder);
  if (qnx->cores)
    em_catalog_set_int(ingest->catalog, EM_KEY_CPUS, qnx->cores);
  em_readings_finish(&qnx->readings);
  g_array_unref(qnx->hogs);
  g_array_unref(qnx->growths);
  em_id_map_clear(&qnx->hogs_places);
  return TRUE;
}

const EmFormat em_format_qnx_report = {"qnx-report", probe, decode};
