/* pidstat's text. An iteration has one table for each kind of figure or, with -h, one for all. A row starts
 * with the time at which its interval ended, and a header, except with -h, with that at which it began. */
#include "import/reports/pidstat.h"

#include "base/error.h"
#include "base/units.h"
#include "import/formats.h"

#define USER_WIDTH 8
#define MOST_TIME_WORDS 4

typedef struct {
  EmPidstat pidstat;
  EmIngest *ingest;
  EmPrefix prefix;
  EmHeader header;
  EmRow row;
  gint64 from, to;     /* Of the open iteration; 0 where not known yet. */
  gint64 last, dur;    /* Of the iteration before. */
  guint32 headers;     /* The metrics of the open iteration's headers. */
  guint empty;         /* Iterations without rows or times since the last. */
  guint iterations;    /* Since the banner. */
  gboolean is_instant; /* The first of them began when it ended. */
  gboolean has_rows, has_timeless_rows;
} Decoder;

static gboolean parse_header(EmHeader *header, EmSpan line) {
  return em_span_has_suffix(em_span_trim(line), " Command") &&
         em_header_parse(header, em_pidstat_titles, line) && em_header_has(header, EM_FIELD_PID);
}

/* "Linux 6.1.0 (host) \t12/24/26 \t_x86_64_\t(2 CPU)"; the oldest versions end with the date. */
static const char *find_banner(EmSpan line) {
  const char *start = em_span_find(line, "Linux ");
  EmSpan rest = {start ? start + strlen("Linux ") : line.end, line.end};
  const EmSpan release = em_span_take_word(&rest), host = em_span_take_word(&rest);
  return em_span_has_prefix(host, "(") && em_span_has_suffix(host, ")") && em_is_digit(*release.start) ? start
                                                                                                       : NULL;
}

static int probe(EmSpan head) {
  EmHeader header;
  int lines = 0, score = 0;
  if (em_pidstat_is_json(head))
    return EM_PROBE_CERTAIN;
  if (em_span_find_char(head, '\0'))
    return 0;
  for (EmSpan line; em_probe_line(&head, &line);)
    if (lines || (parse_header(&header, line) && header.count > 3))
      score = ++lines + 1;
  return score;
}

static void close_iteration(Decoder *decoder, gint64 to) {
  const gint64 from = decoder->from                     ? decoder->from
                      : decoder->last && decoder->empty ? to - (to - decoder->last) / (decoder->empty + 1)
                                                        : to;
  if (to) {
    decoder->is_instant = decoder->iterations++ == 0 && decoder->from == to;
    decoder->dur = MAX(to - from, 0);
    decoder->last = to;
    decoder->empty = 0;
    em_pidstat_close(&decoder->pidstat, to, decoder->dur);
  }
  decoder->from = decoder->to = decoder->headers = 0;
}

/* A last iteration without rows is as long as the one before. */
static void close_run(Decoder *decoder) {
  const gboolean is_empty = !decoder->to && decoder->from && decoder->dur;
  close_iteration(decoder, is_empty ? decoder->from + decoder->dur : decoder->to);
  if (decoder->is_instant)
    em_pidstat_warn_of_boot(&decoder->pidstat);
  decoder->is_instant = FALSE;
}

static void read_banner(Decoder *decoder, EmSpan line, const char *start) {
  EmCatalog *catalog = decoder->ingest->catalog;
  close_run(decoder);
  em_readings_pause(&decoder->pidstat.readings);
  decoder->last = decoder->dur = decoder->iterations = decoder->empty = decoder->pidstat.tables = 0;
  decoder->pidstat.has_divided_cpu = FALSE;
  em_prefix_set(&decoder->prefix, (EmSpan){line.start, start});
  line.start = start + strlen("Linux ");
  em_catalog_set(catalog, EM_KEY_KERNEL, em_span_take_word(&line));
  const EmSpan host = em_span_take_word(&line);
  em_catalog_set(catalog, EM_KEY_HOST, (EmSpan){host.start + 1, host.end - 1});
  const double cpus = em_value_before(line, " CPU)");
  const char *last = em_span_find_last_char(line, '_');
  const EmSpan date = em_span_take_until(&line, '_');
  em_wall_clock_set_date(&decoder->pidstat.readings.clock, date);
  if (last && last > line.start)
    em_catalog_set(catalog, EM_KEY_ARCHITECTURE, (EmSpan){line.start, last});
  if (cpus >= 1 && cpus < 1e6)
    em_catalog_set_int(catalog, EM_KEY_CPUS, decoder->pidstat.cpus = (gint64)cpus);
}

/* Some locales start a time with the zone, such as "EET" or "+03". */
static EmSpan skip_zone(EmSpan line) {
  EmSpan rest = line;
  const EmSpan word = em_span_take_word(&rest);
  gboolean is_zone = em_span_length(word) > 2;
  for (const char *at = word.start; at < word.end; at++)
    is_zone &= *word.start == '+' || *word.start == '-' || g_ascii_isupper(*at);
  return is_zone ? rest : line;
}

static void read_header(Decoder *decoder, EmSpan line) {
  const guint32 metrics = em_pidstat_metrics(&decoder->header);
  gint64 from = 0;
  decoder->pidstat.leader = 0;
  if (em_wall_clock_take_earlier(&decoder->pidstat.readings.clock, &line, &from)) {
    if (from != decoder->from || metrics & decoder->headers)
      close_iteration(decoder, decoder->to || !decoder->from ? decoder->to : from);
    decoder->from = from;
  } else if (!em_span_has_prefix(em_span_trim(line), "#")) {
    close_run(decoder); /* The averages follow. */
    return;
  } else if (metrics & decoder->headers) {
    decoder->empty += !decoder->to;
    close_iteration(decoder, decoder->to);
  }
  decoder->headers |= metrics;
  decoder->pidstat.tables |= metrics;
}

/* Some locales end a time with words of their own, such as the zone. They follow a single blank, whereas a
 * short user name is padded. */
static EmSpan skip_time_words(EmSpan cells) {
  for (EmSpan rest = cells;; cells = rest) {
    const EmSpan word = em_span_take_word(&rest);
    if (em_span_is_empty(word) || word.start != cells.start + 1 || em_is_digit(*word.start) ||
        em_span_is(word, "-") || (em_span_length(word) >= USER_WIDTH && (guchar)*word.start < 0x80))
      return cells;
  }
}

/* Finds the cells after a few words. `past_numbers` lets those be any. */
static gboolean split_after_words(Decoder *decoder, EmSpan cells, gboolean past_numbers) {
  for (int words = 0; words < MOST_TIME_WORDS; words++) {
    if (em_row_split(&decoder->row, &decoder->header, cells))
      return TRUE;
    const EmSpan word = em_span_take_word(&cells);
    if (em_span_is_empty(word) || (em_is_digit(*word.start) && !past_numbers))
      break;
  }
  return FALSE;
}

static gboolean split_row(Decoder *decoder, EmSpan cells) {
  return em_row_split(&decoder->row, &decoder->header, skip_time_words(cells)) ||
         split_after_words(decoder, cells, FALSE);
}

/* FALSE for a line that starts like a row, but is none. */
static gboolean read_line(Decoder *decoder, EmSpan whole) {
  const char *banner = find_banner(whole);
  EmSpan line = em_prefix_strip(&decoder->prefix, whole), timed = skip_zone(line);
  EmHeader header;
  gint64 to = 0;
  if (banner) {
    read_banner(decoder, whole, banner);
  } else if (parse_header(&header, line)) {
    decoder->header = header;
    read_header(decoder, timed);
  } else if (decoder->header.count) {
    EmWallClock clock = decoder->pidstat.readings.clock;
    if (!em_wall_clock_take(&clock, &timed, &to)) {
      decoder->has_timeless_rows |= !decoder->has_rows && split_after_words(decoder, line, TRUE);
      return TRUE;
    }
    if (!split_row(decoder, timed))
      return FALSE;
    decoder->has_rows = TRUE;
    decoder->pidstat.readings.clock = clock;
    if (decoder->to && to != decoder->to) {
      close_iteration(decoder, decoder->to);
      decoder->headers = em_pidstat_metrics(&decoder->header);
    }
    decoder->to = to;
    return em_pidstat_add(&decoder->pidstat, &decoder->row);
  }
  return TRUE;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autofree Decoder *decoder = g_new0(Decoder, 1);
  decoder->ingest = ingest;
  em_readings_init(&decoder->pidstat.readings, ingest, EM_SECOND);
  if (em_pidstat_is_json(em_input_peek(input, 4096)))
    em_pidstat_read_json(&decoder->pidstat, input);
  else
    for (EmSpan line; em_input_line(input, &line);)
      if (!read_line(decoder, line))
        em_skip_bad_line(input, ingest);
  close_run(decoder);
  em_readings_finish(&decoder->pidstat.readings);
  if (decoder->has_timeless_rows && !decoder->has_rows)
    em_warn_as(
        &ingest->warnings, "no_readings",
        N_("The report has only averages, or times that cannot be read; keep all of the output, and record with LC_TIME=C"),
        0, (EmSpan){0});
  return TRUE;
}

const EmFormat em_format_pidstat = {"pidstat", probe, decode};
