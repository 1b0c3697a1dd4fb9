/* Tables. Each is described once, and serves the window, `report` and CSV alike.
 * A table does not change once it is built, so any thread may read it. */
#pragma once

#include "analysis/selection.h"
#include "base/units.h"

#include <math.h>

typedef enum {
  EM_COLUMN_TEXT,
  EM_COLUMN_WORD,    /* Text that is marked with N_(), and translated for people. */
  EM_COLUMN_LITERAL, /* A number, kept as text so that 64 bits stay exact. */
  EM_COLUMN_STATE,   /* Text that is spelled out for people. */
  EM_COLUMN_ID,
  EM_COLUMN_COUNT,
  EM_COLUMN_DECIMAL,
  EM_COLUMN_PERCENT, /* With its sign, where the title has none. */
  EM_COLUMN_KILOBYTES,
  EM_COLUMN_NANOSECONDS,
  EM_COLUMN_SECONDS,
  EM_COLUMN_WEIGHT, /* Of samples: in the table's unit. */
  EM_COLUMN_CHANGE, /* A difference of weights. Like the next, it has a sign, and sorts by its size. */
  EM_COLUMN_CHANGE_PERCENT,
} EmColumnType;

typedef struct {
  const char *key; /* Public, through JSON and CSV. */
  EmColumnType type;
  const char *title, *help; /* Marked with N_(). Without a title, the key is shown as it is. */
} EmColumn;

/* Text is NULL, and a number NaN, where it is unknown. */
typedef union {
  double number;
  const char *text;
} EmCell;

#define EM_NO_ROW G_MAXUINT32
/* As the column to sort by: the rows stay in the order in which they were added. */
#define EM_UNSORTED G_MAXUINT

typedef struct {
  guint32 parent; /* An earlier row, or EM_NO_ROW. */
  EmUpid upid;    /* Whom the row is about, if anyone. */
  EmUtid utid;
  const char *function;
} EmRowLink;

typedef struct EmTable EmTable;

typedef struct {
  const char *name; /* Public, through `report --table`. */
  const char *title;
  const EmColumn *columns; /* The first names the row. */
  guint column_count;
  guint sort_column;
  guint kinds;         /* A bit for each EmTrackKind that it is made from. */
  const char *collect; /* What a task has to collect for it, or NULL. */
  void (*fill)(EmTable *table, const EmSelection *selection);
  /* What a reader has to know about the figures, or why there are none: translated, to be freed. The function
   * or its result may be NULL. */
  char *(*describe)(EmRecording *recording);
} EmTableSpec;

struct EmTable {
  const EmTableSpec *spec;
  EmTableSpec *own_spec; /* Freed with the table; usually NULL. */
  EmRecording *recording;
  const EmCatalog *catalog;
  EmUnit unit;             /* Of its weights. */
  gboolean is_lower_bound; /* Of its counts. */
  GArray *links;           /* EmRowLink by row. */
  GArray *cells;
  GStringChunk *texts;
  struct EmCallTree *tree; /* If set, the cells are read from it; see call-table.h. */
  guint32 *first_child;    /* Where each row's children start in `children`; the top rows come last. */
  guint32 *children;
};

/* Ends with NULL. */
extern const EmTableSpec *const em_table_specs[];
const EmTableSpec *em_table_spec_find(const char *name);
/* A table that a task asked for is available without rows too, if it can say why. */
gboolean em_table_spec_is_available(const EmTableSpec *spec, const EmRecording *recording);

EmTable *em_table_build(const EmTableSpec *spec, EmRecording *recording, const EmSelection *selection);
EmTable *em_table_ref(EmTable *table);
void em_table_unref(EmTable *table);

/* For building: make an empty table, add rows, then seal it. `cells` has one for each column. */
EmTable *em_table_new(const EmTableSpec *spec, EmRecording *recording);
guint32 em_table_add(EmTable *table, EmRowLink link, const EmCell *cells);
const char *em_table_keep(EmTable *table, const char *text);
void em_table_seal(EmTable *table);

static inline EmCell em_id_cell(gint64 id) {
  return (EmCell){id == EM_UNKNOWN ? NAN : (double)id};
}

static inline gboolean em_column_is_text(const EmColumn *column) {
  return column->type <= EM_COLUMN_STATE;
}

static inline gboolean em_column_aligns_left(const EmColumn *column) {
  return em_column_is_text(column) && column->type != EM_COLUMN_LITERAL;
}

static inline const EmRowLink *em_table_link(const EmTable *table, guint32 row) {
  return &g_array_index(table->links, EmRowLink, row);
}

EmCell em_table_cell(const EmTable *table, guint32 row, guint column);
/* Whether there are rows, and none knows that column. */
gboolean em_table_is_blank(const EmTable *table, guint column);
/* The rows directly under `row`, or at the top for EM_NO_ROW. */
const guint32 *em_table_children(const EmTable *table, guint32 row, guint *count);
/* A cell as people read it, printable; to be freed. */
char *em_table_format(const EmTable *table, guint32 row, guint column);
EmLabel em_format_cell(EmColumnType type, double number);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTable, em_table_unref)
