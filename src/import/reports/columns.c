/* Cells are words, taken in order. Only a text in the middle of a row needs more: it ends where a word lines
 * up with the next title, or else as soon as the cells that follow have their forms. */
#include "import/reports/columns.h"

#define MOST_WORDS 64
#define TIGHT_WIDTH 5

static const EmTitle unknown_title = {"", EM_FIELD_OTHER, EM_CELL_WORD, ""},
                     unknown_last_title = {"", EM_FIELD_OTHER, EM_CELL_TEXT, ""};

static int width_of(const char *at, const char *end) {
  int width = 0;
  for (; at < end; at++) {
    if ((guchar)*at < 0x80)
      width = *at == '\t' ? (width / 8 + 1) * 8 : width + 1;
    else if ((guchar)*at >= 0xc0)
      width += 1 + g_unichar_iswide(g_utf8_get_char_validated(at, end - at));
  }
  return width;
}

/* toybox puts brackets round the title that it sorts by, in place of the blanks. */
static gboolean parts_titles(char c) {
  return em_is_blank(c) || c == '[' || c == ']';
}

/* Takes the first title that fits, or else a word. */
static const EmTitle *take_title(const EmTitle *titles, EmSpan *rest) {
  for (; titles->text; titles++) {
    for (EmSpan spellings = em_span(titles->text); !em_span_is_empty(spellings);) {
      const EmSpan text = em_span_take_until(&spellings, '|');
      const gsize length = em_span_length(text);
      if (length <= em_span_length(*rest) && memcmp(text.start, rest->start, length) == 0 &&
          (length == em_span_length(*rest) || parts_titles(rest->start[length]))) {
        rest->start += length;
        return titles;
      }
    }
  }
  while (rest->start < rest->end && !parts_titles(*rest->start))
    rest->start++;
  return &unknown_title;
}

static void index_fields(EmHeader *header) {
  memset(header->places, 0, sizeof header->places);
  for (guint i = header->count; i > 0; i--)
    header->places[header->columns[i - 1].title->field] = i;
}

gboolean em_header_parse(EmHeader *header, const EmTitle *titles, EmSpan line) {
  guint known = 0;
  header->count = 0;
  header->has_blank_cells = FALSE;
  EmSpan rest = line;
  for (guint words = 0; words < EM_MOST_COLUMNS; words++) {
    while (rest.start < rest.end && parts_titles(*rest.start))
      rest.start++;
    if (em_span_is_empty(rest))
      break;
    const char *start = rest.start;
    const EmTitle *title = take_title(titles, &rest);
    if (title == &unknown_title && header->count == 0)
      continue;
    if (header->count == 0) {
      EmSpan prefix = {line.start, start};
      em_span_take_suffix(&prefix, "[");
      em_prefix_set(&header->prefix, prefix);
      line = em_prefix_strip(&header->prefix, line);
    }
    if (em_is_digit(*start))
      break;
    EmReportColumn *column = &header->columns[header->count++];
    *column = (EmReportColumn){title, "", width_of(line.start, start), width_of(line.start, rest.start)};
    memcpy(column->name, start, MIN((gsize)(rest.start - start), sizeof column->name - 1));
    known += title != &unknown_title;
  }
  if (!em_span_is_empty(rest) || known < 2 || known * 5 < header->count)
    header->count = 0;
  if (header->count && header->columns[header->count - 1].title == &unknown_title)
    header->columns[header->count - 1].title = &unknown_last_title;
  index_fields(header);
  return header->count > 0;
}

void em_header_insert(EmHeader *header, guint place, const EmTitle *title) {
  if (header->count == EM_MOST_COLUMNS)
    return;
  memmove(&header->columns[place + 1], &header->columns[place],
          (header->count++ - place) * sizeof *header->columns);
  header->columns[place] = (EmReportColumn){title, "", -1, -1};
  index_fields(header);
}

int em_header_find(const EmHeader *header, const char *name) {
  for (guint i = 0; i < header->count; i++)
    if (g_str_equal(header->columns[i].name, name))
      return (int)i;
  return -1;
}

void em_prefix_set(EmPrefix *prefix, EmSpan text) {
  text = em_span_trim(text);
  *prefix = (EmPrefix){0};
  if (em_span_length(text) < sizeof prefix->text)
    memcpy(prefix->text, text.start, em_span_length(text));
}

/* Takes a number or a word, which stands for any other, or else one character. Returns what it stands for. */
static char take_shape(EmSpan *span) {
  em_span_skip_blanks(span);
  if (em_span_is_empty(*span))
    return '\0';
  const char first = *span->start++;
  if (!g_ascii_isalnum(first))
    return first;
  while (span->start < span->end && g_ascii_isalnum(*span->start))
    span->start++;
  return em_is_digit(first) ? '0' : 'a';
}

EmSpan em_prefix_strip(const EmPrefix *prefix, EmSpan line) {
  EmSpan rest = line;
  for (EmSpan model = em_span(prefix->text); !em_span_is_empty(model);)
    if (take_shape(&model) != take_shape(&rest))
      return line;
  return rest;
}

static gboolean has_form(EmSpan word, EmCellForm form) {
  gint64 number = 0;
  if (em_span_is_empty(word))
    return FALSE;
  switch (form) {
  case EM_CELL_INTEGER:
    return em_span_to_int(word, &number) || em_span_is(word, "-");
  case EM_CELL_FIGURE:
  case EM_CELL_TIGHT:
    return em_is_digit(*word.start) || *word.start == '-';
  case EM_CELL_PERCENT:
    return em_is_digit(*word.start) && word.end[-1] == '%';
  case EM_CELL_STATE:
    if (em_span_is(word, "-"))
      return TRUE;
    for (const char *at = word.start; at < word.end; at++)
      if (!g_ascii_isalpha(*at) && *at != '_')
        return FALSE;
    return g_ascii_isupper(*word.start);
  default:
    return TRUE;
  }
}

static EmSpan peek_word(EmSpan rest) {
  return em_span_take_word(&rest);
}

static EmSpan take_cell(EmSpan *rest, EmCellForm form) {
  EmSpan cell = em_span_take_word(rest);
  const gsize length = em_span_length(cell);
  if (form == EM_CELL_PAIR)
    cell.end = em_span_take_word(rest).end;
  if (form == EM_CELL_TIGHT && length > TIGHT_WIDTH + 2 && (cell.end[-1] == '%' || cell.end[-2] == '.'))
    rest->start = cell.end -= TIGHT_WIDTH;
  if (form == EM_CELL_DATE && length == 3 && g_ascii_isalpha(cell.end[-1]))
    for (int i = 0; i < 2 && has_form(peek_word(*rest), EM_CELL_FIGURE); i++)
      cell.end = em_span_take_word(rest).end;
  return cell;
}

/* Whether the cells from `place` to the next text have their forms. */
static gboolean fits_from(const EmHeader *header, guint place, EmSpan rest) {
  for (; place < header->count && header->columns[place].title->form != EM_CELL_TEXT; place++) {
    const EmCellForm form = header->columns[place].title->form;
    if (!has_form(take_cell(&rest, form), form))
      return FALSE;
  }
  return TRUE;
}

/* Where the text of column `place`, which is not the last, ends. */
static const char *find_text_end(const EmHeader *header, guint place, EmSpan line, EmSpan rest) {
  const EmReportColumn *column = &header->columns[place], *next = column + 1;
  const gboolean next_has_form = next->title->form >= EM_CELL_INTEGER;
  const EmSpan first = peek_word(rest);
  const char *fitting = NULL;
  int at = width_of(line.start, first.start);
  const int shift = at < next->start ? at - column->start : 0;
  em_span_skip_blanks(&rest);
  for (guint words = 0; words < MOST_WORDS && !em_span_is_empty(rest); words++) {
    const EmSpan word = peek_word(rest);
    const int end = at + width_of(word.start, word.end);
    const gboolean lines_up = at == next->start || at == next->start + shift ||
                              (next_has_form && (end == next->end || end == next->end + shift));
    if ((lines_up || (next_has_form && !fitting)) && fits_from(header, place + 1, rest)) {
      if (lines_up && (words > 0 || next_has_form || column->title->field == EM_FIELD_OTHER))
        return word.start;
      fitting = next_has_form ? word.start : NULL;
    }
    rest.start = word.end;
    em_span_skip_blanks(&rest);
    at = end + (int)(rest.start - word.end);
  }
  return fitting ? fitting : first.end;
}

gboolean em_row_split(EmRow *row, const EmHeader *header, EmSpan line) {
  EmSpan rest = line;
  row->header = header;
  for (guint i = 0; i < header->count; i++) {
    const EmTitle *title = header->columns[i].title;
    const EmSpan before = rest;
    if (title->form == EM_CELL_TEXT) {
      rest.start = i + 1 < header->count ? find_text_end(header, i, line, rest) : rest.end;
      row->cells[i] = em_span_trim((EmSpan){before.start, rest.start});
    } else if (!has_form(row->cells[i] = take_cell(&rest, title->form), title->form)) {
      if (!header->has_blank_cells || title->field == EM_FIELD_PID)
        return FALSE;
      rest = before;
      row->cells[i] = em_span("");
    }
  }
  return header->count > 0 && (header->has_blank_cells || em_span_is_empty(em_span_trim(rest)));
}

gint32 em_value_id(EmSpan cell) {
  gint64 id = 0;
  return em_span_to_int(cell, &id) && id >= 0 && id <= G_MAXINT32 ? (gint32)id : -1;
}
