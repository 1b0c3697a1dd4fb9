#include "ingest/warnings.h"

#include "base/error.h"

/* The kinds are public, through the `warning` table. The messages are stored, and translated when shown. */
static const struct {
  const char *kind, *message;
} texts[EM_N_WARNING_KINDS] = {
    [EM_WARN_CUT_OFF] = {"cut_off", N_("The file is cut off or damaged; it was read up to that point")},
    [EM_WARN_LAST_LINE] = {"last_line", N_("The last line has no line end, so the file may be cut off")},
    [EM_WARN_NO_ROWS] = {"no_rows", N_("The file holds nothing that Emberline can show")},
    [EM_WARN_OTHER_MEMBERS] =
        {"other_members",
         N_("Files of the archive that are unknown, or lie on another clock, were left out; unpack it to open them")},
    [EM_WARN_BAD_LINE] = {"bad_line", N_("Lines that could not be read were skipped")},
    [EM_WARN_BAD_RECORD] = {"bad_record", N_("Damaged records were skipped")},
    [EM_WARN_IGNORED_EVENT] = {"ignored_event",
                               N_("Events of kinds that Emberline does not show were left out")},
    [EM_WARN_LOST_EVENTS] = {"lost_events",
                             N_("Events were lost while recording; record again with a larger buffer")},
    [EM_WARN_OVERWRITTEN] =
        {"overwritten",
         N_("The oldest events were overwritten while recording, so CPUs may start at different times")},
    [EM_WARN_THROTTLED] = {"throttled",
                           N_("The kernel paused sampling at times; record again at a lower frequency")},
    [EM_WARN_OUT_OF_ORDER] = {"out_of_order",
                              N_("Time stamps go backwards; the durations around them are left out")},
    [EM_WARN_MISSING_SWITCH] =
        {"missing_switch",
         N_("Context switches are missing, so the time around them is unknown; record all CPUs with a large buffer, though some kernels always omit a few")},
    [EM_WARN_UNMATCHED_END] = {"unmatched_end",
                               N_("Ends of calls whose start was not recorded were skipped")},
    [EM_WARN_UNMATCHED_BEGIN] = {"unmatched_begin", N_("Calls have no recorded end")},
    [EM_WARN_CLOCK_UNIT] = {"clock_unit",
                            N_("The trace clock has no unit; its ticks are shown as nanoseconds")},
    [EM_WARN_NO_TIME_STAMPS] =
        {"no_time_stamps",
         N_("The trace has durations but no times, so calls are laid end to end; record with the funcgraph-abstime option")},
    [EM_WARN_NO_LAYOUT] = {"no_layout",
                           N_("The file does not describe its tracepoints, so scheduling cannot be shown")},
    [EM_WARN_NOT_UNWOUND] =
        {"not_unwound",
         N_("DWARF stacks of this processor cannot be unwound, so callers are missing; record with frame pointers, or open the output of “perf script”")},
    [EM_WARN_GROUP_COUNTS] =
        {"group_counts",
         N_("Only the leader of an event group is shown; open the output of “perf script” for its members")},
    [EM_WARN_NO_SYMBOL_FILE] =
        {"no_symbol_file",
         N_("Symbols are missing for files that are not on this machine; add them with Import Symbols or --symbols")},
    [EM_WARN_OTHER_BUILD] =
        {"other_build",
         N_("Symbols are missing for files that are not known to be the recorded builds; add the right ones with Import Symbols or --symbols")},
    [EM_WARN_HIDDEN_KERNEL] =
        {"hidden_kernel",
         N_("Kernel symbols are hidden from this user; import as root, or lower kernel.kptr_restrict and kernel.perf_event_paranoid")},
    [EM_WARN_UNVERIFIED_SYMBOLS] =
        {"unverified_symbols",
         N_("No build ids were recorded; symbols come from files on this machine that appear unchanged")},
    [EM_WARN_DAMAGED_SYMBOL_FILE] =
        {"damaged_symbol_file",
         N_("Files that are damaged or are no ELF files were skipped; add intact ones with Import Symbols or --symbols")},
    [EM_WARN_MATCHED_BY_NAME] =
        {"symbols_matched_by_name",
         N_("Files were matched by name, since no build id was recorded; their symbols are wrong if they are other builds")},
    [EM_WARN_NO_NODE_FILE] =
        {"no_node_file",
         N_("Symbols are missing for files that had gone from the node, or could not be read there; keep them in place while recording, or record as root")},
    [EM_WARN_NOT_FETCHED] =
        {"symbols_not_fetched",
         N_("Symbols are missing for files that did not arrive whole from the node; check the connection and the free space for the cache, and record again")},
    [EM_WARN_HIDDEN_NODE_KERNEL] =
        {"hidden_kernel",
         N_("The node hides its kernel symbols from this user; record as root, or lower kernel.kptr_restrict there")},
    [EM_WARN_NO_DELAY_ACCOUNTING] =
        {"no_iodelay", N_("iodelay is not available; turn it on with “sysctl kernel.task_delayacct=1”")},
    [EM_WARN_IO_DENIED] =
        {"io_denied",
         N_("Storage IO is not available for processes of other users; record as root to see it")},
};

static void add_detail(EmWarnings *warnings, EmWarningKind kind, EmSpan detail) {
  EmCatalog *catalog = warnings->catalog;
  guint *count = &warnings->kinds[kind].detail_count;
  if (em_span_is_empty(detail) || *count > EM_WARNING_DETAILS)
    return;
  const EmStringId id = em_strings_intern(catalog->strings, detail);
  for (guint i = 0; i < *count; i++)
    if (warnings->kinds[kind].details[i] == id)
      return;
  if (*count < EM_WARNING_DETAILS)
    warnings->kinds[kind].details[*count] = id;
  EmWarning *warning = em_catalog_warning(catalog, warnings->kinds[kind].id);
  const char *addition = ++*count > EM_WARNING_DETAILS ? "…" : em_catalog_text(catalog, id);
  g_autofree char *joined = warning->detail
                                ? g_strconcat(em_catalog_text(catalog, warning->detail), ", ", addition, NULL)
                                : g_strdup(addition);
  warning->detail = em_strings_intern(catalog->strings, em_span(joined));
}

void em_warn_as(EmWarnings *warnings, const char *kind, const char *message, gint64 count, EmSpan detail) {
  EmCatalog *catalog = warnings->catalog;
  const EmStringId name = em_strings_intern(catalog->strings, em_span(kind));
  guint32 id = em_catalog_count(catalog, EM_WARNINGS) - 1;
  while (id && em_catalog_warning(catalog, id)->kind != name)
    id--;
  EmWarning *warning = em_catalog_warning(catalog, id ? id : em_catalog_add(catalog, EM_WARNINGS));
  warning->kind = name;
  warning->message = em_strings_intern(catalog->strings, em_span(message));
  warning->count = MAX(1, warning->count + MIN(count, G_MAXINT64 - warning->count));
  if (!em_span_is_empty(detail))
    warning->detail = em_strings_intern(catalog->strings, detail);
}

void em_warn_about(EmWarnings *warnings, EmWarningKind kind, gint64 count, EmSpan detail) {
  EmCatalog *catalog = warnings->catalog;
  if (count <= 0)
    return;
  if (!warnings->kinds[kind].id) {
    warnings->kinds[kind].id = em_catalog_add(catalog, EM_WARNINGS);
    *em_catalog_warning(catalog, warnings->kinds[kind].id) = (EmWarning){
        .kind = em_strings_intern(catalog->strings, em_span(texts[kind].kind)),
        .message = em_strings_intern(catalog->strings, em_span(texts[kind].message)),
    };
  }
  gint64 *total = &em_catalog_warning(catalog, warnings->kinds[kind].id)->count;
  *total += MIN(count, G_MAXINT64 - *total);
  add_detail(warnings, kind, detail);
}

void em_warnings_reopen_symbols(EmWarnings *warnings) {
  static const EmWarningKind kinds[] = {
      EM_WARN_NO_SYMBOL_FILE, EM_WARN_OTHER_BUILD,         EM_WARN_HIDDEN_KERNEL,  EM_WARN_NO_NODE_FILE,
      EM_WARN_NOT_FETCHED,    EM_WARN_DAMAGED_SYMBOL_FILE, EM_WARN_MATCHED_BY_NAME};
  for (guint32 id = 1; id < em_catalog_count(warnings->catalog, EM_WARNINGS); id++) {
    EmWarning *warning = em_catalog_warning(warnings->catalog, id);
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++) {
      if (g_strcmp0(em_catalog_text(warnings->catalog, warning->kind), texts[kinds[i]].kind) != 0)
        continue;
      warnings->kinds[kinds[i]].id = id;
      if (kinds[i] != EM_WARN_MATCHED_BY_NAME)
        warning->count = warning->detail = 0;
    }
  }
}

void em_warnings_drop_settled(EmCatalog *catalog) {
  for (guint32 id = em_catalog_count(catalog, EM_WARNINGS) - 1; id; id--)
    if (em_catalog_warning(catalog, id)->count == 0)
      g_array_remove_index(catalog->tables[EM_WARNINGS], id);
}
