/* The text of `perf script`: each sample is a header, and its frames from the leaf outwards.
 * The same frame lines come again and again, so each distinct one is parsed once. */
#include "base/vector.h"
#include "import/formats.h"
#include "import/perf-script-lines.h"
#include "import/trace-events.h"
#include "ingest/samples.h"
#include "ingest/sched.h"
#include "ingest/symbolise.h"
#include "ingest/threads.h"

/* Where in `parsed` a distinct line's frames are, innermost first. None if it is no frame. */
typedef struct {
  guint first, count;
  EmStringId next; /* The line that last came after it. */
} Parsed;

typedef struct {
  EmIngest *ingest;
  EmStrings *lines;
  GArray *by_line;                   /* Parsed by id in `lines`. */
  GArray *parsed;                    /* EmFrameRow, with `location` set once it is known. */
  EM_VECTOR(EmLocationId) locations; /* The same ids, closer together. */
  EmStringId last_line;

  gboolean has_tabbed_frames;
  gboolean in_sample, frame_is_from_header;
  EmUtid utid;
  EmStringId event;
  EmSampleRow row;
  EM_VECTOR(guint) stack; /* Indexes of `parsed`, leaf first. */
} Decoder;

/* A thread's name may start with "#" too, but perf's comments are "#" alone or have a space after it. */
static gboolean is_comment(EmSpan line) {
  return em_span_is(line, "#") || em_span_has_prefix(line, "# ");
}

static int probe(EmSpan head) {
  int headers = 0, frames = 0, bare_headers = 0;
  EmScriptHeader header;
  EmScriptFrame frame;
  gboolean after_bare_header = FALSE;
  for (EmSpan line; em_probe_line(&head, &line);) {
    if (is_comment(line))
      continue;
    const gboolean is_frame = em_is_blank(*line.start) && em_script_parse_frame(line, &frame);
    const gboolean is_timed = em_script_parse_header(line, FALSE, &header) && header.ts >= 0 &&
                              (!em_span_is_empty(header.event) || !em_span_is_empty(header.name));
    headers += is_timed;
    frames += is_frame;
    bare_headers +=
        after_bare_header && is_frame && (*line.start == '\t' || !em_span_is_empty(frame.library));
    after_bare_header = !is_frame && em_script_parse_header(line, TRUE, &header);
  }
  return headers || bare_headers ? 2 * (headers + frames) : 0;
}

static EmFrameFlags classify(const EmScriptFrame *frame) {
  const EmSpan library = frame->library;
  if (em_span_find(library, "kernel.kallsyms") || em_span_find(library, "vmlinux") ||
      em_span_has_suffix(library, ".ko") || em_span_find(library, ".ko.") || frame->address >> 47 == 0x1ffff)
    return EM_FRAME_KERNEL;
  if ((em_span_find(library, "perf-") && em_span_has_suffix(library, ".map")) ||
      em_span_find(library, "jitted-") || em_span_has_prefix(library, "[JIT"))
    return EM_FRAME_JIT;
  return 0;
}

static Parsed parse_frames(Decoder *decoder, EmSpan line) {
  Parsed parsed = {decoder->parsed->len, 0};
  EmScriptFrame frame;
  if (!em_script_parse_frame(line, &frame))
    return parsed;
  EmFrameRow row = {.library = em_ingest_text(decoder->ingest, frame.library),
                    .address = (gint64)frame.address,
                    .flags = classify(&frame) | (frame.is_inlined ? EM_FRAME_INLINED : 0)};
  /* Java agents write a JIT frame's inline chain as "outer->inner". */
  for (const char *arrow = frame.symbol.start; arrow; row.flags |= EM_FRAME_INLINED, parsed.count++) {
    arrow = row.flags & EM_FRAME_JIT ? em_span_find(frame.symbol, "->") : NULL;
    row.symbol =
        em_ingest_symbol(decoder->ingest, (EmSpan){frame.symbol.start, arrow ? arrow : frame.symbol.end});
    g_array_insert_val(decoder->parsed, parsed.first, row);
    frame.symbol.start = arrow ? arrow + 2 : NULL;
  }
  if (parsed.count == 0) {
    g_array_append_val(decoder->parsed, row);
    parsed.count = 1;
  }
  return parsed;
}

static gboolean add_frames(Decoder *decoder, EmSpan line) {
  EmStringId *expected = &g_array_index(decoder->by_line, Parsed, decoder->last_line).next;
  if (!em_strings_is(decoder->lines, *expected, line))
    *expected = em_strings_intern(decoder->lines, line);
  const EmStringId id = decoder->last_line = *expected;
  if (id == decoder->by_line->len) {
    const Parsed parsed = parse_frames(decoder, line);
    g_array_append_val(decoder->by_line, parsed);
    while (decoder->locations.count < decoder->parsed->len)
      *em_vector_add(&decoder->locations) = 0;
  }
  const Parsed parsed = g_array_index(decoder->by_line, Parsed, id);
  if (parsed.count && decoder->frame_is_from_header) {
    decoder->stack.count = 0;
    decoder->frame_is_from_header = FALSE;
  }
  for (guint index = parsed.first; index < parsed.first + parsed.count; index++)
    *em_vector_add(&decoder->stack) = index;
  return parsed.count > 0;
}

static EmFrameRow *frame_at(const Decoder *decoder, guint depth) {
  return &g_array_index(decoder->parsed, EmFrameRow, decoder->stack.at[depth]);
}

/* "  file.c:12" or "  file.c:12 (inlined)" under a frame, or "  library[1f0]" where perf found none. */
static void add_source_line(Decoder *decoder, EmSpan text) {
  EmFrameRow *frame = frame_at(decoder, decoder->stack.count - 1);
  text = em_span_trim(text);
  if (em_span_take_suffix(&text, " (inlined)"))
    frame->flags |= EM_FRAME_INLINED;
  const char *colon = em_span_find_last_char(text, ':');
  gint64 line = 0;
  if (frame->location || !colon || !em_span_to_int((EmSpan){colon + 1, text.end}, &line) || line <= 0)
    return;
  frame->file = em_ingest_text(decoder->ingest, (EmSpan){text.start, colon});
  frame->line = line;
}

static void end_sample(Decoder *decoder) {
  if (!decoder->in_sample)
    return;
  EmSamples *samples = decoder->ingest->samples;
  const EmFrameRow *outer = NULL;
  for (guint depth = decoder->stack.count; depth-- > 0;) {
    EmFrameRow *frame = frame_at(decoder, depth);
    EmLocationId *location = &decoder->locations.at[decoder->stack.at[depth]];
    if (!*location) {
      if (frame->flags & EM_FRAME_INLINED && !frame->library && outer && outer->address == frame->address)
        frame->library = outer->library;
      frame->location = *location = em_samples_name(samples, frame);
    }
    decoder->row.stack = em_samples_push(samples, decoder->row.stack, *location);
    outer = frame;
  }
  em_samples_add(samples, decoder->utid, decoder->event, decoder->row);
  decoder->stack.count = 0;
  decoder->in_sample = decoder->frame_is_from_header = FALSE;
}

static void begin_sample(Decoder *decoder, EmScriptHeader *header) {
  EmIngest *ingest = decoder->ingest;
  end_sample(decoder);
  EmSpan lost = header->rest;
  gint64 count = 0;
  if (em_span_take(&lost, "PERF_RECORD_LOST lost ") && em_span_take_int(&lost, &count)) {
    em_warn(&ingest->warnings, EM_WARN_LOST_EVENTS, count);
    em_sched_lose(ingest->sched, header->cpu, 0, count);
  }
  if (em_span_has_prefix(header->rest, "PERF_RECORD_") || em_span_has_prefix(header->event, "PERF_RECORD_"))
    return;

  decoder->in_sample = TRUE;
  decoder->utid = em_threads_get(ingest->threads, header->tid, header->pid);
  em_threads_set_name(ingest->threads, decoder->utid, header->name);
  decoder->event =
      em_ingest_text(ingest, em_span_is_empty(header->event) ? em_span("samples") : header->event);
  decoder->row = (EmSampleRow){MAX(header->ts, 0), MAX(header->cpu, EM_NO_CPU), 0,
                               header->period < 0 ? 1 : (double)header->period};
  const EmSpan frame = em_script_take_trailing_frame(header);
  decoder->frame_is_from_header = !em_span_is_empty(frame) && add_frames(decoder, frame);
  if (header->ts < 0)
    return;

  em_ingest_note_time(ingest, header->ts);
  EmTraceEvent event = {header->ts, header->cpu, decoder->utid, header->event, header->rest};
  em_span_take_until(&event.name, ':');
  if (header->cpu >= 0 && !em_span_is_empty(event.text) &&
      em_trace_event_decode(ingest, &event) == EM_EVENT_MALFORMED)
    em_warn(&ingest->warnings, EM_WARN_BAD_RECORD, 1);
}

static void read_comment(EmIngest *ingest, EmSpan line) {
  static const char *const keys[][2] = {{"# hostname : ", EM_KEY_HOST},
                                        {"# os release : ", EM_KEY_KERNEL},
                                        {"# arch : ", EM_KEY_ARCHITECTURE},
                                        {"# nrcpus online : ", EM_KEY_CPUS},
                                        {"# cmdline : ", EM_KEY_TARGET}};
  for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
    if (em_span_take(&line, keys[i][0]))
      em_catalog_set(ingest->catalog, keys[i][1], em_span_trim(line));
}

/* Blank lines end nothing, since some editors add them between all lines: the next header ends a sample. */
static gboolean decode_line(Decoder *decoder, EmSpan line) {
  const gboolean is_indented = em_is_blank(*line.start);
  EmScriptHeader header;
  if (*line.start == '\t' && decoder->in_sample && add_frames(decoder, line)) {
    decoder->has_tabbed_frames = TRUE;
    return TRUE;
  }
  /* Where frames start with a tab, a line that starts with a space can be a thread with an odd name. */
  const gboolean may_be_bare =
      !is_comment(line) && (!is_indented || (decoder->has_tabbed_frames && *line.start == ' '));
  if (em_script_parse_header(line, may_be_bare, &header) && (!is_comment(line) || header.ts >= 0))
    begin_sample(decoder, &header);
  else if (*line.start == '#')
    read_comment(decoder->ingest, line);
  else if (!is_indented || !decoder->in_sample)
    return FALSE;
  else if (!add_frames(decoder, line) && decoder->stack.count)
    add_source_line(decoder, line);
  return TRUE;
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  g_autoptr(EmStrings) lines = em_strings_new();
  g_autoptr(GArray) by_line = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Parsed)), 1);
  g_autoptr(GArray) parsed = g_array_new(FALSE, FALSE, sizeof(EmFrameRow));
  Decoder decoder = {.ingest = ingest, .lines = lines, .by_line = by_line, .parsed = parsed};
  em_catalog_set(ingest->catalog, EM_KEY_CLOCK, em_span("perf"));
  for (EmSpan line; em_input_line(input, &line);) {
    if (em_span_has_suffix(line, ")"))
      input->lacks_line_end = FALSE; /* A frame that ends with its library is whole. */
    else if (em_span_is_empty(em_span_trim(line)))
      continue;
    /* Half of a frame would pass for a function of a shorter name. */
    const gboolean is_cut_frame = input->lacks_line_end && em_is_blank(*line.start) && decoder.stack.count &&
                                  frame_at(&decoder, 0)->library;
    if (is_cut_frame || (!decode_line(&decoder, line) && decoder.event)) {
      end_sample(&decoder); /* Frames under a header that was not understood must not join this stack. */
      em_skip_bad_line(input, ingest);
    }
  }
  end_sample(&decoder);
  g_free(decoder.stack.at);
  g_free(decoder.locations.at);
  return TRUE;
}

const EmFormat em_format_perf_script = {"perf-script", probe, decode};
