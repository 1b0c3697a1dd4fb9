/* Counts what was skipped, lost or guessed. Each kind is one entry of the catalog, with its first few
 * details. */
#pragma once

#include "store/catalog.h"

typedef enum {
  EM_WARN_CUT_OFF,
  EM_WARN_LAST_LINE,
  EM_WARN_NO_ROWS,
  EM_WARN_OTHER_MEMBERS,
  EM_WARN_BAD_LINE,
  EM_WARN_BAD_RECORD,
  EM_WARN_IGNORED_EVENT,
  EM_WARN_LOST_EVENTS,
  EM_WARN_OVERWRITTEN,
  EM_WARN_THROTTLED,
  EM_WARN_OUT_OF_ORDER,
  EM_WARN_MISSING_SWITCH,
  EM_WARN_UNMATCHED_END,
  EM_WARN_UNMATCHED_BEGIN,
  EM_WARN_CLOCK_UNIT,
  EM_WARN_NO_TIME_STAMPS,
  EM_WARN_NO_LAYOUT,
  EM_WARN_NOT_UNWOUND,
  EM_WARN_GROUP_COUNTS,
  EM_WARN_NO_SYMBOL_FILE,
  EM_WARN_OTHER_BUILD,
  EM_WARN_HIDDEN_KERNEL,
  EM_WARN_UNVERIFIED_SYMBOLS,
  EM_WARN_NO_DELAY_ACCOUNTING,
  EM_WARN_IO_DENIED,
  EM_WARN_NO_NODE_FILE,
  EM_WARN_NOT_FETCHED,
  EM_WARN_HIDDEN_NODE_KERNEL,
  EM_WARN_DAMAGED_SYMBOL_FILE,
  EM_WARN_MATCHED_BY_NAME,
  EM_N_WARNING_KINDS
} EmWarningKind;

#define EM_WARNING_DETAILS 4

typedef struct {
  EmCatalog *catalog;
  struct {
    guint32 id;
    guint detail_count;
    EmStringId details[EM_WARNING_DETAILS];
  } kinds[EM_N_WARNING_KINDS];
} EmWarnings;

/* `detail` names what it is about, such as a file, and may be empty. */
void em_warn_about(EmWarnings *warnings, EmWarningKind kind, gint64 count, EmSpan detail);

/* A rare warning whose words stand beside the code that gives it; `message` is marked with N_(). A `count` of
 * 0 states a fact, which counts once however often it is stated. */
void em_warn_as(EmWarnings *warnings, const char *kind, const char *message, gint64 count, EmSpan detail);

/* For another search in a finished recording: its warnings of missing symbols are counted afresh, and those
 * that are not given again are then dropped. */
void em_warnings_reopen_symbols(EmWarnings *warnings);
void em_warnings_drop_settled(EmCatalog *catalog);

static inline void em_warn(EmWarnings *warnings, EmWarningKind kind, gint64 count) {
  em_warn_about(warnings, kind, count, (EmSpan){0});
}
