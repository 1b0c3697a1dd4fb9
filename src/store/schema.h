/* The layout of a recording file, and the catalog's way into and out of its plain tables. */
#pragma once

#include "store/catalog.h"
#include "store/database.h"

#define EM_APPLICATION_ID 0x456d6272 /* "Embr" */
/* A file has the lowest version that can hold it: that of its newest kind of row. */
#define EM_FORMAT_VERSION 3

/* A chunk's rows and its fine summary are two entries of the `block` table. */
#define EM_ROWS_BLOCK(chunk) ((chunk)*2)
#define EM_SUMMARY_BLOCK(chunk) ((chunk)*2 + 1)

/* What a file already holds of a growing catalog, so that saving again writes only the changes. */
typedef struct {
  guint32 strings;
  int version;
  GArray *tables[EM_N_CATALOG_TABLES];
} EmSavedCatalog;

void em_saved_catalog_clear(EmSavedCatalog *saved);

gboolean em_schema_create(sqlite3 *db, GError **error);
/* Lets a file be written that lacks the later columns of the plain tables. Readers do without them. */
gboolean em_schema_add_columns(sqlite3 *db, GError **error);
/* Refuses databases of other programs and of newer versions, and schemas that could compute anything. */
gboolean em_schema_check(sqlite3 *db, GError **error);
gboolean em_schema_save_catalog(sqlite3 *db, const EmCatalog *catalog, EmSavedCatalog *saved, GError **error);
/* `budget` is how many bytes may be unpacked, and is reduced. `stored_strings` gets the number of strings
 * that the file lists, which the texts of its tables may exceed. */
EmCatalog *em_schema_load_catalog(sqlite3 *db, gint64 *budget, guint32 *stored_strings, GError **error);
/* A compressed blob, charged to `budget`. */
GBytes *em_schema_unpack(sqlite3_stmt *select, int column, gint64 *budget);

/* Sets the cause that every inconsistency in a file gets. Returns FALSE. */
gboolean em_schema_fail_damaged(GError **error);
