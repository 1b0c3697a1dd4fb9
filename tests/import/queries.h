/* Queries that the tests of several decoders ask. */
#pragma once

/* Defines `path`: each stack id with its `text`, the symbols from root to leaf. */
#define WITH_PATHS                                                                                           \
  "WITH RECURSIVE named AS (SELECT stack.id, parent_id, coalesce(symbol, '?') AS symbol FROM stack"          \
  "  JOIN frame ON frame.id = frame_id),"                                                                    \
  " path (id, text) AS (SELECT id, symbol FROM named WHERE parent_id IS NULL"                                \
  "  UNION ALL SELECT named.id, text || ';' || symbol FROM named JOIN path ON parent_id = path.id) "

#define FOLDED WITH_PATHS "SELECT text, sum(weight) FROM sample JOIN path ON id = stack_id GROUP BY 1"
#define WARNINGS "SELECT kind, count FROM warning ORDER BY 1"
