/* A live reading as text for people, and as JSON. */
#pragma once

#include "live/tables.h"

typedef enum { EM_SHOW_TASKS, EM_SHOW_LIBRARIES, EM_SHOW_MAP } EmTopShow;

typedef struct {
  const char *node;
  gint64 interval;
  guint count; /* Of readings; 0 for no end. */
  EmLiveView view;
  EmTopShow show;
  guint order[EM_N_TOP_COLUMNS]; /* The view's columns as they stand, and then EM_N_TOP_COLUMNS if there is
                                    room. */
} EmTopSettings;

/* The rows of one reading, sorted. */
typedef struct {
  const EmTopSettings *settings;
  const EmLiveReading *reading;
  EmTable *table;
  GArray *rows; /* EmShownRow */
  guint columns[EM_N_TOP_COLUMNS], column_count;
} EmTopList;

EmLiveRequest em_top_request(const EmTopSettings *settings);
EmTopList em_top_list(const EmTopSettings *settings, const EmLiveReading *reading);
void em_top_list_clear(EmTopList *list);

/* These append printable lines. The summary lists the cores in at most `core_lines` lines of `width`. */
void em_top_append_summary(GString *out, const EmTopList *list, guint width, guint core_lines);
/* The head, and up to `count` rows from `first`. */
void em_top_append_rows(GString *out, const EmTopList *list, guint first, guint count);
void em_top_append_json(GString *out, const EmTopList *list);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmTopList, em_top_list_clear)
