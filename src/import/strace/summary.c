#include "import/strace/summary.h"

#include "base/error.h"
#include "base/units.h"
#include "store/syscalls.h"

typedef enum { NAME, CALLS, ERRORS, SECONDS, OTHER } Column;

#define COLUMNS_MAX 16

typedef struct {
  guint count;
  Column columns[COLUMNS_MAX];
} Header;

struct EmStraceSummary {
  EmIngest *ingest;
  Header header; /* Has no columns outside a table. */
  GArray *rows;  /* EmSyscallRow */
};

static gboolean parse_header(EmSpan text, Header *header) {
  static const char *const titles[] = {"syscall", "calls",      "errors",   "seconds",
                                       "time",    "usecs/call", "shortest", "longest"};
  gboolean has_name = FALSE;
  header->count = 0;
  for (EmSpan word; !em_span_is_empty(word = em_span_take_word(&text));) {
    if (em_span_is(word, "%"))
      continue;
    guint title = 0;
    while (title < G_N_ELEMENTS(titles) && !em_span_is(word, titles[title]))
      title++;
    if (header->count == COLUMNS_MAX || (title == G_N_ELEMENTS(titles) && !em_span_has_prefix(word, "wall")))
      return FALSE;
    has_name |= title == NAME;
    header->columns[header->count++] = MIN(title, OTHER);
  }
  return has_name && header->count > 1;
}

gboolean em_strace_summary_is_header(EmSpan text) {
  Header header;
  return parse_header(text, &header);
}

EmStraceSummary *em_strace_summary_new(EmIngest *ingest) {
  EmStraceSummary *summary = g_new(EmStraceSummary, 1);
  *summary = (EmStraceSummary){ingest, .rows = g_array_new(FALSE, FALSE, sizeof(EmSyscallRow))};
  return summary;
}

void em_strace_summary_free(EmStraceSummary *summary) {
  g_array_unref(summary->rows);
  g_free(summary);
}

/* By words, since wide numbers push the columns aside. The only cell that can be blank is that of errors. */
static gboolean read_row(EmStraceSummary *summary, EmSpan text) {
  gint64 values[OTHER + 1] = {0, EM_UNKNOWN, EM_UNKNOWN, EM_UNKNOWN, 0};
  EmSpan name = {0};
  guint words = 0;
  for (EmSpan rest = text; !em_span_is_empty(em_span_take_word(&rest));)
    words++;
  for (guint i = 0; i < summary->header.count; i++) {
    const Column column = summary->header.columns[i];
    EmSpan word = column == ERRORS && words < summary->header.count ? em_span("0") : em_span_take_word(&text);
    if (column == NAME)
      name = word;
    else if (!em_span_take_fixed(&word, column == SECONDS ? 9 : 0, &values[column]) ||
             !em_span_is_empty(word))
      return FALSE;
  }
  if (words > summary->header.count || em_span_is_empty(name) || em_is_digit(*name.start))
    return FALSE;
  const EmSyscallRow row = {.name = em_ingest_text(summary->ingest, name),
                            .calls = values[CALLS],
                            .errors = values[ERRORS],
                            .nanoseconds = values[SECONDS]};
  g_array_append_val(summary->rows, row);
  return TRUE;
}

gboolean em_strace_summary_read(EmStraceSummary *summary, EmSpan text) {
  Header header;
  if (parse_header(text, &header)) {
    summary->header = header;
    return TRUE;
  }
  if (!summary->header.count)
    return FALSE;
  text = em_span_trim(text);
  if (em_span_has_prefix(text, "total ") || em_span_has_suffix(text, " total") ||
      em_span_find(text, " total ")) {
    summary->header.count = 0;
    return TRUE;
  }
  return em_span_has_prefix(text, "----") || read_row(summary, text);
}

gboolean em_strace_summary_is_open(const EmStraceSummary *summary) {
  return summary->header.count > 0;
}

static gboolean only_waits(const char *call) {
  static const char *const calls[] = {"nanosleep",  "clock_nanosleep", "clock_nanosleep_time64",
                                      "pause",      "rt_sigsuspend",   "rt_sigtimedwait",
                                      "wait4",      "waitid",          "poll",
                                      "ppoll",      "select",          "pselect6",
                                      "epoll_wait", "epoll_pwait",     "futex",
                                      NULL};
  return g_strv_contains(calls, call);
}

/* The table looks the same with -w. But then no call takes no time, since strace's own work is included, and
 * a call that waits takes longer than the kernel's tick, which is the most that it is charged otherwise. */
static gboolean has_wall_time(const EmStraceSummary *summary) {
  gboolean has_long_wait = FALSE;
  for (guint i = 0; i < summary->rows->len; i++) {
    const EmSyscallRow *row = &g_array_index(summary->rows, EmSyscallRow, i);
    if (row->nanoseconds <= 0)
      return FALSE;
    has_long_wait |= row->calls > 0 && row->nanoseconds / row->calls > 10 * EM_MILLISECOND &&
                     only_waits(em_catalog_text(summary->ingest->catalog, row->name));
  }
  return has_long_wait;
}

void em_strace_summary_write(EmStraceSummary *summary, gboolean counts) {
  EmIngest *ingest = summary->ingest;
  if (!summary->rows->len)
    return;
  const gboolean has_time = ingest->first_ts <= ingest->last_ts, is_wall = has_wall_time(summary);
  const EmTrackId track =
      em_writer_add_track(ingest->writer, &(EmTrack){.kind = EM_TRACK_SYSCALL, .cpu = EM_NO_CPU});
  for (guint i = 0; i < summary->rows->len; i++) {
    EmSyscallRow row = g_array_index(summary->rows, EmSyscallRow, i);
    row.ts = has_time ? ingest->first_ts : 0;
    row.dur = has_time ? ingest->last_ts - ingest->first_ts : 0;
    if (!counts)
      row.calls = row.errors = EM_UNKNOWN;
    em_writer_append(ingest->writer, track, &row, sizeof row);
  }
  em_catalog_set(ingest->catalog, EM_KEY_SYSCALL_CLOCK, em_span(is_wall ? "wall" : "cpu"));
  em_warn_as(
      &ingest->warnings, EM_SYSCALLS_CLOCK_GUESSED,
      is_wall
          ? N_("strace does not say which time it summed; by its long waits this is wall time, as with -w")
          : N_("strace does not say which time it summed; this is taken to be system CPU time, as without -w"),
      0, (EmSpan){0});
}
