/* `top -b` of procps, busybox and toybox. An iteration is some lines of summary, a header and its rows. Only
 * procps prints a clock; for the others, the output of `date` between iterations serves. */
#include "import/reports/readings.h"

#include "base/units.h"
#include "import/formats.h"
#include "store/listing.h"

#define OTHER EM_FIELD_OTHER

/* With the translations of procps. */
static const EmTitle titles[] = {
    {"S|日|状态|კ", OTHER, EM_CELL_WORD, EM_DETAIL_STATE},
    {"PID|进程号|\xbd\xf8\xb3\xcc\xba\xc5", EM_FIELD_PID, EM_CELL_INTEGER},
    {"TID", EM_FIELD_TID, EM_CELL_INTEGER},
    {"TGID", EM_FIELD_LEADER, EM_CELL_INTEGER},
    {"PPID|FPID", EM_FIELD_PARENT, EM_CELL_INTEGER, EM_DETAIL_PARENT},
    {"USER|UTIL.|UTILIZ.|USUARIO|UŻYTK.|КОР.|NG_DÙNG|ANVÄNDARE|用户", OTHER, EM_CELL_WORD, EM_DETAIL_USER},
    {"PR|PRI", OTHER, EM_CELL_WORD, EM_DETAIL_PRIORITY},
    {"STAT|STATUS", OTHER, EM_CELL_TEXT, EM_DETAIL_STATE},
    {"NI|SHR|WSP|M.PART|DELT|%VSZ|UID", OTHER, EM_CELL_FIGURE, ""},
    {"VIRT|WIRT", EM_METRIC_VSZ, EM_CELL_FIGURE},
    {"VSZ", EM_METRIC_VSZ, EM_CELL_TIGHT},
    {"RES|REZ|RSS", EM_METRIC_RSS, EM_CELL_FIGURE},
    {"%CPU", EM_METRIC_CPU, EM_CELL_FIGURE},
    {"%MEM|%PAM|%MIN", EM_METRIC_MEMORY, EM_CELL_FIGURE},
    {"P|CPU", EM_METRIC_CPU_ID, EM_CELL_INTEGER},
    {"TIME+|ZEIT+|TEMPS+|TEMPO+|TIMP+|CZAS+|TID+|THGIAN+|时间+", EM_FIELD_CPU_TIME, EM_CELL_FIGURE},
    {"TIME|ZEIT|TEMPS|TEMPO|TIMP|CZAS|时间", EM_FIELD_CPU_TIME, EM_CELL_FIGURE},
    {"COMMAND|BEFEHL|COM.|COMANDO|COMANDA|KOMENDA|KOMMANDO|LỆNH|ბრძანება|命令|ARGS|CMDLINE|CMD|NAME|COMM|THREAD",
     EM_FIELD_COMMAND, EM_CELL_TEXT},
    {"PROCESS", EM_FIELD_NAME, EM_CELL_TEXT, "process"},
    {"ENVIRON", OTHER, EM_CELL_TEXT, ""},
    {NULL}};

static const EmTitle vsz_share = {"%VSZ", OTHER, EM_CELL_FIGURE, ""};
static const char *const words_for_threads[] = {"Threads:", "Wątki:", "Fire exec:",   "Hilos:",  "Trådar:",
                                                "스레드:",  "线程:",  "Tuyến trình:", "Потоки:", "ნაკადები:"};

typedef enum { PROCPS, BUSYBOX, TOYBOX } Maker;

typedef struct {
  EmIngest *ingest;
  EmReadings readings;
  EmHeader header;
  EmRow row;
  EmPrefix prefix;
  Maker maker;
  gint64 interval; /* From a command line; 0 if unknown. */
  gint64 to;       /* Of the open iteration, or EM_UNKNOWN. */
  guint rows;
  double tasks;        /* As its summary counts them; NaN if it does not. */
  guint summary_lines; /* How many it has had. */
  gboolean has_header, lists_threads, has_idle_row, has_thread_rows;
} Decoder;

static gboolean parse_header(EmHeader *header, EmSpan line) {
  return em_span_find(line, "%CPU") && em_header_parse(header, titles, line) &&
         (em_header_has(header, EM_FIELD_PID) || em_header_has(header, EM_FIELD_TID)) &&
         em_header_has(header, EM_METRIC_CPU);
}

/* Where the first line of an iteration starts, or NULL. */
static const char *find_summary(EmSpan line, Maker *maker) {
  const char *start = em_span_find(line, "top - ");
  if (start && start + strlen("top - ") < line.end && em_is_digit(start[strlen("top - ")])) {
    *maker = PROCPS;
    return start;
  }
  start = em_span_find(line, "Mem: ");
  if (start && em_span_find(line, "K shrd")) {
    *maker = BUSYBOX;
    return start;
  }
  start = em_span_find(line, "Tasks: ");
  start = start ? start : em_span_find(line, "Threads: ");
  *maker = TOYBOX;
  return em_span_find(line, " total,") ? start : NULL;
}

/* Without a summary, a header has to differ from those of ps. */
static int probe(EmSpan head) {
  EmHeader header;
  Maker maker = PROCPS;
  int score = 0;
  gboolean has_summary = FALSE, has_clock = FALSE;
  if (em_span_find_char(head, '\0'))
    return 0;
  for (EmSpan line; em_probe_line(&head, &line);) {
    if (score) {
      score++;
    } else if (find_summary(line, &maker)) {
      has_summary = TRUE;
      has_clock |= maker == PROCPS;
    } else if (parse_header(&header, line) && (has_summary || em_span_find(line, "TIME+") ||
                                               em_span_find(line, "%VSZ") || em_span_find(line, "[%CPU]"))) {
      score = 3;
    }
  }
  return score ? score : has_clock * 2;
}

static void close_iteration(Decoder *decoder) {
  if (decoder->has_header) {
    /* Rows are sorted by %CPU as a rule, so below an idle one only idle ones can be missing. */
    if (decoder->rows < decoder->tasks && !decoder->has_idle_row)
      em_readings_warn_of_part(&decoder->readings);
    decoder->readings.assumed = (decoder->maker == BUSYBOX ? 5 : 3) * EM_SECOND;
    em_readings_close(&decoder->readings,
                      (EmIteration){decoder->to, decoder->to == EM_UNKNOWN ? decoder->interval : 0,
                                    .sums_threads = decoder->has_thread_rows});
    decoder->to = EM_UNKNOWN;
    decoder->tasks = NAN;
  }
  decoder->rows = decoder->summary_lines = 0;
  decoder->has_header = decoder->has_idle_row = decoder->has_thread_rows = FALSE;
}

/* "%Cpu(s): … 88.2 id,", "%Cpu0 : … %Cpu1 : …", "CPU: … 92% idle" or "400%cpu … 351%idle". */
static void read_loads(Decoder *decoder, EmSpan line) {
  const double whole = em_value_before(line, "%cpu");
  if (whole >= 100 && whole < 1e8) {
    em_catalog_set_int(decoder->ingest->catalog, EM_KEY_CPUS, (gint64)(whole / 100));
    em_readings_count(&decoder->readings, EM_COUNTER_CORE_LOAD, EM_NO_CPU,
                      fmax(100 - em_value_before(line, "%idle") * 100 / whole, 0));
  }
  em_span_take(&line, "%");
  while (em_span_take(&line, "Cpu") || em_span_take(&line, "CPU")) {
    gint64 cpu = EM_NO_CPU;
    em_span_take_int(&line, &cpu);
    const char *next = em_span_find(line, "%C");
    if (cpu >= EM_NO_CPU && cpu < G_MAXUINT16)
      em_readings_count(&decoder->readings, EM_COUNTER_CORE_LOAD, (gint32)cpu,
                        100 - em_value_before(line, "id"));
    line.start = next ? next + 1 : line.end;
  }
}

static void read_summary_line(Decoder *decoder, EmSpan line) {
  EmSubjects *subjects = &decoder->readings.subjects;
  const char *load = em_span_find(line, "load average:");
  if (decoder->summary_lines++ == 0 && em_span_take(&line, "top - ")) {
    if (!em_wall_clock_take(&decoder->readings.clock, &line, &decoder->to))
      decoder->to = EM_UNKNOWN;
    if (load && load > line.start) {
      EmSpan uptime = em_span_trim((EmSpan){line.start, load});
      em_span_take(&uptime, "up");
      em_span_take_suffix(&uptime, ",");
      em_subject_set(subjects->machine, "up", uptime);
      em_subjects_add_fact(subjects, (EmSpan){load, line.end});
    }
    return;
  }
  if (decoder->maker != BUSYBOX && decoder->summary_lines == (decoder->maker == PROCPS ? 2 : 1)) {
    EmSpan counts = line;
    em_span_take_until(&counts, ':');
    decoder->tasks = em_value_number(em_span_take_word(&counts));
    for (guint i = 0; i < G_N_ELEMENTS(words_for_threads); i++)
      decoder->lists_threads |= em_span_has_prefix(line, words_for_threads[i]);
  }
  read_loads(decoder, line);
  if (em_span_find(line, "%cpu"))
    em_subject_set(subjects->machine, "CPU", line);
  else
    em_subjects_add_fact(subjects, line);
}

static void read_header(Decoder *decoder, const EmHeader *header) {
  if (decoder->has_header)
    close_iteration(decoder);
  decoder->header = *header;
  decoder->prefix = header->prefix;
  decoder->has_header = TRUE;
  if (!decoder->summary_lines)
    decoder->maker = em_header_find(header, "STAT") >= 0 || em_header_find(header, "STATUS") >= 0
                         ? BUSYBOX
                         : decoder->maker;
  /* One Chinese translation leaves the title of the state blank. */
  const int shared = em_header_find(header, "SHR"), cpu = header->places[EM_METRIC_CPU] - 1;
  if (shared >= 0 && cpu == shared + 1 && header->columns[cpu].start - header->columns[shared].end > 2 &&
      em_header_find(header, "S") < 0)
    em_header_insert(&decoder->header, cpu, &titles[0]);
  /* Old versions of busybox call the share of virtual memory %MEM. */
  if (decoder->maker == BUSYBOX && em_header_has(header, EM_METRIC_MEMORY) &&
      em_header_has(header, EM_METRIC_VSZ)) {
    decoder->header.columns[header->places[EM_METRIC_MEMORY] - 1].title = &vsz_share;
    decoder->header.places[EM_METRIC_MEMORY] = 0;
  }
}

/* The forest view indents a command, and busybox puts the name in front where it differs: "{name} command".
 */
static void set_command(Decoder *decoder, EmSubject *subject, EmSpan command) {
  EmSubjects *subjects = &decoder->readings.subjects;
  EmSpan name = {0};
  em_span_take(&command, "`- ");
  if (decoder->maker == BUSYBOX && em_span_take(&command, "{"))
    name = em_span_take_until(&command, '}');
  em_subjects_set_command(subjects, subject, em_span_trim(command),
                          decoder->maker == BUSYBOX || em_header_find(&decoder->header, "ARGS") >= 0);
  if (!em_span_is_empty(name))
    subject->name = em_ingest_text(decoder->ingest, name);
}

static EmSubject *find_subject(Decoder *decoder, const EmRow *row) {
  gint32 pid = em_value_id(em_row_cell(row, EM_FIELD_PID)), tid = em_value_id(em_row_cell(row, EM_FIELD_TID));
  if (decoder->lists_threads && tid < 0) {
    tid = pid;
    pid = em_value_id(em_row_cell(row, EM_FIELD_LEADER));
  } else if (!decoder->lists_threads && pid == tid && decoder->summary_lines) {
    tid = -1;
  }
  return pid < 0 && tid < 0 ? NULL : em_subjects_get(&decoder->readings.subjects, pid, tid);
}

static gboolean read_row(Decoder *decoder, EmSpan line) {
  EmReadings *readings = &decoder->readings;
  const EmRow *row = &decoder->row;
  if (!em_row_split(&decoder->row, &decoder->header, line))
    return FALSE;
  const double cpu = em_value_number(em_row_cell(row, EM_METRIC_CPU));
  EmSubject *subject = isnan(cpu) ? NULL : find_subject(decoder, row);
  if (!subject)
    return FALSE;
  /* CPU time that has shrunk is another task's. It may also be printed more coarsely as it grows. */
  double step = 0;
  const double seconds = em_value_seconds(em_row_cell(row, EM_FIELD_CPU_TIME), &step);
  if (seconds + step * 1.5 < subject->times[0])
    em_readings_set_reborn(readings, subject, FALSE);
  subject->times[0] = seconds;
  set_command(decoder, subject, em_row_cell(row, EM_FIELD_COMMAND));
  if (subject->process && (subject->tid == subject->pid || !subject->process->name))
    subject->process->name = em_header_has(row->header, EM_FIELD_NAME)
                                 ? em_ingest_text(decoder->ingest, em_row_cell(row, EM_FIELD_NAME))
                                 : subject->name;
  em_subjects_describe(&readings->subjects, subject, subject, row);
  for (EmMetric metric = 0; metric < EM_N_METRICS; metric++)
    if (em_header_has(row->header, metric))
      em_readings_set(readings, subject, metric,
                      metric == EM_METRIC_VSZ || metric == EM_METRIC_RSS
                          ? em_value_kilobytes(em_row_cell(row, metric), 1)
                          : em_value_number(em_row_cell(row, metric)));
  if (decoder->maker == BUSYBOX && decoder->rows == 0)
    em_readings_warn_of_share(readings);
  decoder->rows++;
  decoder->has_idle_row |= cpu == 0;
  decoder->has_thread_rows |= subject->tid >= 0;
  return TRUE;
}

static gboolean starts_with_id(EmSpan text) {
  return em_value_id(em_span_take_word(&text)) >= 0;
}

/* FALSE for a line that starts like a row, but is none. */
static gboolean read_line(Decoder *decoder, EmSpan whole) {
  const EmSpan line = em_prefix_strip(&decoder->prefix, whole), text = em_span_trim(line);
  EmHeader header;
  Maker maker = PROCPS;
  gint64 date = 0;
  if (em_span_is_empty(text) || (decoder->has_header && read_row(decoder, line)))
    return TRUE;
  const char *summary = find_summary(whole, &maker);
  if (summary &&
      (maker != TOYBOX || decoder->maker == TOYBOX || decoder->has_header || !decoder->summary_lines)) {
    close_iteration(decoder);
    decoder->maker = maker;
    decoder->lists_threads = FALSE;
    em_prefix_set(&decoder->prefix, (EmSpan){whole.start, summary});
    read_summary_line(decoder, em_span_trim((EmSpan){summary, whole.end}));
  } else if (parse_header(&header, whole)) {
    read_header(decoder, &header);
  } else if (em_wall_clock_read_date(&decoder->readings.clock, text, &date)) {
    close_iteration(decoder);
    decoder->to = date;
  } else if (decoder->summary_lines && !decoder->has_header) {
    /* Without -b, procps redraws only the rows that have changed, and not their header. */
    if (starts_with_id(text))
      return FALSE;
    read_summary_line(decoder, text);
  } else if (!isnan(em_command_option(text, "top", 'd'))) {
    close_iteration(decoder);
    decoder->interval = llround(em_command_option(text, "top", 'd') * EM_SECOND);
  } else {
    return !decoder->has_header || !starts_with_id(text);
  }
  return TRUE;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autofree Decoder *decoder = g_new(Decoder, 1);
  *decoder = (Decoder){ingest, .to = EM_UNKNOWN, .tasks = NAN};
  em_readings_init(&decoder->readings, ingest, 3 * EM_SECOND);
  for (EmSpan line; em_input_line(input, &line);)
    if (!read_line(decoder, line))
      em_skip_bad_line(input, ingest);
  close_iteration(decoder);
  em_readings_finish(&decoder->readings);
  return TRUE;
}

const EmFormat em_format_top = {"top", probe, decode};
