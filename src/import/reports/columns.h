/* Tables in text, read by their header: it says which columns there are, and in what order. */
#pragma once

#include "import/reports/values.h"
#include "store/rows.h"

#define EM_MOST_COLUMNS 96

/* What a column means. Those below EM_N_METRICS are the EmMetric of that number. */
typedef enum {
  EM_FIELD_OTHER = EM_N_METRICS,
  EM_FIELD_PID,
  EM_FIELD_TID,
  EM_FIELD_LEADER,
  EM_FIELD_PARENT,
  EM_FIELD_USER,
  EM_FIELD_NAME,
  EM_FIELD_THREAD_NAME,
  EM_FIELD_COMMAND,
  EM_FIELD_GUEST,
  EM_FIELD_RUN_TIME, /* In the interval, unlike the next four. */
  EM_FIELD_CPU_TIME,
  EM_FIELD_THREAD_TIME,
  EM_FIELD_USER_TIME,
  EM_FIELD_SYSTEM_TIME,
  EM_FIELD_CODE,
  EM_FIELD_DATA,
  EM_N_FIELDS
} EmField;

typedef enum {
  EM_CELL_WORD,
  EM_CELL_TEXT, /* Any number of words. */
  EM_CELL_DATE, /* A word, or "Oct 04 05:27". */
  EM_CELL_PAIR, /* Two words. */
  /* The rest can be told from other words. */
  EM_CELL_INTEGER,
  EM_CELL_FIGURE,  /* Starts with a digit or a minus. */
  EM_CELL_TIGHT,   /* A figure that may touch the next one, of five characters. */
  EM_CELL_PERCENT, /* Ends with its sign. */
  EM_CELL_STATE,   /* Letters, the first a capital; or a dash. */
} EmCellForm;

typedef struct {
  const char *text; /* Its spellings, with "|" between. NULL ends a list. */
  guint8 field;     /* EmField or EmMetric */
  EmCellForm form;
  const char *detail; /* The key under which it is kept as text: "" for its title, NULL for not at all. */
  gboolean is_of_thread;
} EmTitle;

typedef struct {
  const EmTitle *title;
  char name[32];  /* As printed. */
  int start, end; /* In terminal columns. */
} EmReportColumn;

/* What a log puts in front of every line, such as a time stamp. */
typedef struct {
  char text[128];
} EmPrefix;

typedef struct {
  guint count; /* 0 for no header. */
  EmReportColumn columns[EM_MOST_COLUMNS];
  guint8 places[EM_N_FIELDS]; /* One more than the first column of each field; 0 if there is none. */
  gboolean has_blank_cells;   /* For the caller to set: any cell but the pid may be missing. */
  EmPrefix prefix;
} EmHeader;

typedef struct {
  const EmHeader *header;
  EmSpan cells[EM_MOST_COLUMNS];
} EmRow;

/* Whether most words of the line, from its first title on, are titles. What stands before is the prefix. */
gboolean em_header_parse(EmHeader *header, const EmTitle *titles, EmSpan line);
/* Adds a column whose title was not printed. */
void em_header_insert(EmHeader *header, guint place, const EmTitle *title);
/* The first column that is printed as `name`, or -1. */
int em_header_find(const EmHeader *header, const char *name);

static inline gboolean em_header_has(const EmHeader *header, guint field) {
  return header->places[field] != 0;
}

void em_prefix_set(EmPrefix *prefix, EmSpan text);
/* The line without a start of the same shape as the prefix: other numbers and other words may stand there. */
EmSpan em_prefix_strip(const EmPrefix *prefix, EmSpan line);

/* Whether the line, which is without its prefix, fits the header. The cells are borrowed from it. */
gboolean em_row_split(EmRow *row, const EmHeader *header, EmSpan line);

/* Empty if there is no such column. */
static inline EmSpan em_row_cell(const EmRow *row, guint field) {
  return em_header_has(row->header, field) ? row->cells[row->header->places[field] - 1] : em_span("");
}

/* A pid or tid; -1 if the cell is none. */
gint32 em_value_id(EmSpan cell);
