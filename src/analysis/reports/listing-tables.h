/* The tables of what a text report says besides metrics; see store/listing.h. */
#pragma once

#include "analysis/table.h"

extern const EmTableSpec em_table_system, em_table_cores, em_table_listed_processes, em_table_listed_threads,
    em_table_mappings;

/* Whether a report has said if there is data for a table. If so, `has_data` is the answer. */
gboolean em_report_decides_table(const EmTableSpec *spec, const EmCatalog *catalog, gboolean *has_data);
