/* What each public SQL table holds. For src/store only. */
#pragma once

#include "store/database.h"
#include "store/stacks.h"

/* Where a cursor stands: on an entry of a list, or on a row of a track. */
typedef struct {
  EmRecording *recording;
  const EmCatalog *catalog;
  const EmStacks *stacks;
  guint32 id;
  const EmTrack *track;
  const void *row;
  EmMetric metric;
} EmSqlPlace;

/* What a constraint on a column can narrow down. */
typedef enum {
  EM_SQL_PLAIN = '-',
  EM_SQL_ID = 'i',
  EM_SQL_TIME = 't',
  EM_SQL_CPU = 'c',
  EM_SQL_THREAD = 'u',
  EM_SQL_PROCESS = 'p',
  EM_SQL_CALLER = 's', /* These two are of a node of the stacks. */
  EM_SQL_FRAME = 'f',
} EmSqlRole;

typedef struct {
  const char *name;
  const char *columns;
  const char *roles;                   /* An EmSqlRole for each column. */
  guint kinds;                         /* A bit for each EmTrackKind that it shows; 0 for a list. */
  guint32 (*count)(EmSqlPlace *place); /* A list's highest id and one more. */
  void (*get)(sqlite3_context *result, const EmSqlPlace *place, int column);
} EmSqlTable;

/* Ends with a NULL name. */
extern const EmSqlTable em_sql_tables[];
