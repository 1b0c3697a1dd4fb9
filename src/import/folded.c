/* Folded stacks: "root;caller;leaf COUNT". They have no time, threads or libraries. */
#include "import/formats.h"
#include "ingest/samples.h"

/* A decimal comma is read as one, unless it could as well group thousands. */
static gboolean parse_count(EmSpan text, double *count) {
  const char *comma = em_span_find_char(text, ',');
  if (!comma)
    return em_span_to_double(text, count) && *count >= 0;
  g_autofree char *with_point = g_strdelimit(em_span_dup(text), ",", '.');
  return text.end - comma != 4 && em_span_to_double(em_span(with_point), count) && *count >= 0;
}

static gboolean parse_line(EmSpan line, EmSpan *stack, double *count) {
  const char *split = line.end;
  while (split > line.start && !em_is_blank(split[-1]))
    split--;
  *stack = em_span_trim((EmSpan){line.start, split});
  return split > line.start && parse_count((EmSpan){split, line.end}, count);
}

static EmSpan trim_end(EmSpan line) {
  return (EmSpan){line.start, MAX(em_span_trim(line).end, line.start)};
}

static int probe(EmSpan head) {
  const gboolean is_one_long_line = em_span_length(head) > G_MAXUINT16 && !em_span_find_char(head, '\n');
  int good = 0, bad = 0, nested = 0;
  double count = 0;
  if (em_span_find_char(head, '\0'))
    return 0;
  if (is_one_long_line)
    return em_span_find_char(head, ';') && !strchr("{[<", *head.start);
  for (EmSpan line, stack; em_probe_line(&head, &line);) {
    if (*line.start == '#')
      continue;
    if (parse_line(trim_end(line), &stack, &count)) {
      good++;
      nested += em_span_find_char(stack, ';') != NULL;
    } else {
      bad += line.end != head.end; /* The last line may be cut. */
    }
  }
  /* Much other text ends its lines with a number, so without nesting every line has to fit. */
  return good && (bad == 0 || nested >= bad);
}

static EmLocationId locate(EmIngest *ingest, EmSpan name) {
  EmFrameRow frame = {.address = EM_UNKNOWN};
  if (em_span_length(name) > 4)
    frame.flags = em_span_take_suffix(&name, "_[k]")   ? EM_FRAME_KERNEL
                  : em_span_take_suffix(&name, "_[j]") ? EM_FRAME_JIT
                  : em_span_take_suffix(&name, "_[i]") ? EM_FRAME_INLINED
                                                       : 0;
  frame.symbol = em_ingest_text(ingest, name);
  return em_samples_name(ingest->samples, &frame);
}

static gboolean decode(EmInput *input, EmIngest *ingest, GError **error) {
  const EmStringId event = em_ingest_text(ingest, em_span("samples"));
  for (EmSpan line, frames; em_input_line(input, &line);) {
    EmSampleRow row = {.cpu = EM_NO_CPU};
    if (em_span_is_empty(em_span_trim(line)) || *line.start == '#')
      continue;
    if (!parse_line(trim_end(line), &frames, &row.weight)) {
      em_skip_bad_line(input, ingest);
      continue;
    }
    while (!em_span_is_empty(frames))
      row.stack =
          em_samples_push(ingest->samples, row.stack, locate(ingest, em_span_take_until(&frames, ';')));
    em_samples_add(ingest->samples, 0, event, row);
  }
  return TRUE;
}

const EmFormat em_format_folded = {"folded", probe, decode};
