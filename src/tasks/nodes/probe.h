/* Testing a node: what it is, and what can be collected there. */
#pragma once

#include "base/progress.h"
#include "import/agent-stream.h"
#include "tasks/nodes/node.h"

typedef struct {
  EmAgentVerdict verdict;
  const EmObstacle *obstacle; /* NULL for none. */
  char *advice; /* The reason and the fix, with any detail: translated and printable; or NULL. */
} EmCapability;

/* Its strings are printable. What a device does not tell is NULL or EM_UNKNOWN. */
typedef struct {
  char *host, *kernel, *architecture;
  gint64 cpus, memory_kb;
  EmCapability parts[EM_N_PARTS];
} EmProbe;

/* Blocks, until `progress` is cancelled at the most. */
EmProbe *em_probe_node(const EmNode *node, EmProgress *progress, GError **error);
void em_probe_free(EmProbe *probe);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmProbe, em_probe_free)
