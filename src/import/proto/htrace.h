/* OpenHarmony's htrace, as hiprofiler_cmd writes it. Several files in one stream make one recording, so the
 * pages of a long trace only have to be read one after another. */
#pragma once

#include "import/formats.h"

extern const EmFormat em_format_htrace;

/* A header that is cut short, which stands in such a stream for pages that are missing. */
#define EM_HTRACE_GAP "OHOSPROF\0\0\0\0\0\0\0\0\0\0\1\0"

/* Whether a file's name or path is that of a part of a long trace: a page, "*_YYYYMMDD_HHMMSS_N.htrace", or
 * the file of a plugin, such as "*_hiperf.htrace". */
gboolean em_htrace_is_page(const char *name);
/* The N of a page's name; negative for any other name. */
gint64 em_htrace_page_number(const char *name);
/* Orders such names like strcmp(): pages by their number, and then all others. */
int em_htrace_compare_pages(const char *a, const char *b);
