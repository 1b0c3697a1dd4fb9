/* The text of a source file. Its path comes from a recording, which may name anything: so only regular
 * files of a bounded size are opened, and their lines are made printable. */
#pragma once

#include <glib.h>

#define EM_SOURCE_MOST_MEGABYTES 16
#define EM_SOURCE_MOST_LINES 500000
#define EM_SOURCE_WIDEST_LINE 400

/* The lines (char *), with tabs as spaces and long ones cut. The error names the file and the cause. */
GPtrArray *em_source_file_read(const char *path, GError **error);
