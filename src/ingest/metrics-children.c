/* Accounts for children that have exited.
 *
 * When a process reaps a child, the child's totals are added to the parent's counters of reaped children and,
 * for IO, to the parent's own. Part of that is already in the child's rows. The rest is what the child did
 * after its last reading, or all of it if no sweep saw the child. */
#include "ingest/metrics-private.h"

#include <math.h>

/* No real chain of parents is longer; a damaged stream may hold a loop. */
#define ANCESTORS_MAX 1024

void em_children_separate(EmProcessLife *process, const double *threads) {
  gboolean has_reaped = FALSE;
  for (EmCount count = 0; count < EM_COUNT_READ; count++) {
    const double growth = fmax(process->life.now.reaped[count] - process->last_reaped[count], 0);
    process->unseen[count] += growth;
    has_reaped |= growth > 0;
  }
  /* The process's IO also holds that of threads that have exited, so its threads' sum is the second choice.
   */
  for (EmCount count = EM_COUNT_READ; count <= EM_COUNT_WRITE; count++) {
    if (isnan(process->life.growth[count]))
      continue;
    const double total = process->life.growth[count] - process->io_ahead[count];
    const double own = fmax(has_reaped ? threads[count] : total, 0);
    process->life.growth[count] = own;
    process->unseen[count] += fmax(total - own, 0);
    process->io_ahead[count] = fmax(own - total, 0);
  }
}

static EmProcessLife *living_ancestor(const EmProcessLife *process, guint64 sweep, guint *steps) {
  EmProcessLife *ancestor = process->parent;
  while (++*steps < ANCESTORS_MAX && ancestor && ancestor->life.sweep != sweep)
    ancestor = ancestor->parent;
  return *steps < ANCESTORS_MAX ? ancestor : NULL;
}

void em_children_discount(const EmProcessLife *gone, guint64 sweep) {
  guint depth = 0;
  EmProcessLife *heir = living_ancestor(gone, sweep, &depth);
  for (EmCount count = 0; heir && count < EM_N_INHERITED_COUNTS; count++) {
    double known = fmax(gone->life.now.counts[count], 0) + gone->io_ahead[count] - gone->unseen[count] +
                   (count < EM_COUNT_READ ? gone->life.now.reaped[count] : 0);
    /* If its parent has gone too, it may have died an orphan, and any ancestor may have reaped it. */
    guint steps = 0;
    for (EmProcessLife *reaper = heir; heir != gone->parent && reaper && known > 0;
         reaper = living_ancestor(reaper, sweep, &steps)) {
      const double share = CLAMP(reaper->unseen[count], 0, known);
      reaper->unseen[count] -= share;
      known -= share;
    }
    heir->unseen[count] -= known;
  }
}

gboolean em_children_take_unseen(EmProcessLife *process, double *growth) {
  gboolean has_any = FALSE;
  for (EmCount count = 0; count < EM_N_INHERITED_COUNTS; count++) {
    const double unseen = process->unseen[count];
    growth[count] = isnan(process->life.growth[count]) ? NAN : fmax(unseen, 0);
    has_any |= growth[count] > 0;
    /* A child can go just after its parent was read, so a debt waits for one more sweep. No longer: the
     * totals of children whose parent ignores SIGCHLD never arrive. */
    process->unseen[count] = process->old_debt[count] = fmin(unseen - process->old_debt[count], 0);
  }
  return has_any;
}
