/* Accounts for threads and processes that have exited.
 *
 * An exit gives a life one more row, and is all that there is of a life that no sweep saw.
 *
 * When a process reaps a child, the child's totals are added to the parent's counters of reaped children and,
 * for IO, to the parent's own. Most of that is already in the child's rows. The rest is what the child did
 * after its last reading, or all of it if nothing told of the child. */
#include "ingest/metrics-private.h"

#include "base/error.h"

#include <math.h>

/* No real chain of parents is longer; a damaged stream may hold a loop. */
#define ANCESTORS_MAX 1024
/* User and system time are each rounded down to a tick. */
#define ROUNDING_TICKS 2

static double cpu_of(const double *counts) {
  return counts[EM_COUNT_USER] + counts[EM_COUNT_SYSTEM];
}

/* The life of `pid` that an exit belongs to: any that has ended was an earlier one. */
static EmProcessLife *find_unended(EmMetrics *metrics, gint32 pid) {
  EmProcessLife *process = g_hash_table_lookup(metrics->by_pid, GINT_TO_POINTER(pid));
  return process && !process->life.exit_sweep ? process : em_metrics_add_process(metrics, pid);
}

gboolean em_metrics_exit(EmMetrics *metrics, gint32 pid, const EmReading *reading, EmSpan name) {
  if (!metrics->is_in_sweep || metrics->current || pid <= 0 || reading->id <= 0)
    return FALSE;
  EmProcessLife *process = find_unended(metrics, pid);
  EmLife *life = &process->life,
         *thread = g_hash_table_lookup(process->threads, GINT_TO_POINTER(reading->id));
  if (thread && thread->exit_sweep) {
    g_hash_table_steal(process->threads, GINT_TO_POINTER(reading->id));
    g_ptr_array_add(process->exited, g_steal_pointer(&thread));
  }
  /* A life can begin before a sweep and end before that sweep comes to it. */
  const gint64 earliest = metrics->sweep > 1 ? metrics->earlier_boottime - metrics->setup.tick : G_MAXINT64;
  if (!thread) {
    thread = g_memdup2(
        &(EmLife){.now = {.id = reading->id, .cpu = NAN}, .has_interval = reading->start >= earliest},
        sizeof *thread);
    g_hash_table_insert(process->threads, GINT_TO_POINTER(reading->id), thread);
  }
  thread->exit = *reading;
  thread->exit_sweep = metrics->sweep;
  thread->is_name_fresh = !em_span_is_empty(name);
  if (thread->is_name_fresh)
    thread->name = em_ingest_text(metrics->ingest, name);
  if (reading->id == pid) {
    life->name = thread->name;
    life->is_name_fresh = thread->is_name_fresh;
  }
  life->exit.start = MIN(life->exit.start, reading->start);
  life->exit.virtual_kb = fmax(life->exit.virtual_kb, reading->virtual_kb);
  life->exit.resident_kb = fmax(life->exit.resident_kb, reading->resident_kb);
  if (!life->sweep)
    life->has_interval = life->exit.start >= earliest;
  if (reading->is_last) {
    life->exit_sweep = metrics->sweep;
    process->parent =
        reading->parent > 0 && reading->parent != pid ? find_unended(metrics, reading->parent) : NULL;
  }
  return TRUE;
}

gboolean em_exits_end_thread(EmMetrics *metrics, EmProcessLife *process, EmLife *thread) {
  const double before = cpu_of(thread->last);
  /* After a long run, the drift of a counter could pass for work. */
  if (!thread->exit_sweep || (thread->exit.is_counted && before > (double)(metrics->ts - metrics->last_ts)))
    return FALSE;
  if (thread->exit.is_counted)
    em_warn_as(
        &metrics->ingest->warnings, "counted_exits",
        N_("Of a thread’s last stretch before its exit, only the CPU time and the faults of user space are known; record as root outside a container to see the rest"),
        0, (EmSpan){0});
  EmReading last = thread->exit;
  const double used = fmax(cpu_of(last.counts) - before, 0);
  const double user = CLAMP(last.counts[EM_COUNT_USER] - thread->last[EM_COUNT_USER], 0, used);
  last.counts[EM_COUNT_USER] = thread->last[EM_COUNT_USER] + user;
  last.counts[EM_COUNT_SYSTEM] = thread->last[EM_COUNT_SYSTEM] + used - user;
  last.cpu = thread->now.cpu;
  thread->now = last;
  process->exited_cpu += before + used;
  return TRUE;
}

gboolean em_exits_end_process(const EmMetrics *metrics, EmProcessLife *process, const double *threads) {
  EmLife *life = &process->life;
  const double sum = cpu_of(threads);
  if (isnan(sum))
    return FALSE;
  /* The growth of each thread includes what its earlier readings had rounded off, but the process's rows hold
   * that already. Both of these can only fall short. */
  double exact = sum;
  for (guint i = 0; i < process->exited->len; i++) {
    const EmLife *thread = g_ptr_array_index(process->exited, i);
    exact -= thread->sweep ? (double)(ROUNDING_TICKS * metrics->setup.tick) : 0;
    life->now.is_counted |= thread->now.is_counted;
  }
  const double used = fmax(fmax(exact, process->exited_cpu - cpu_of(life->last)), 0);
  memcpy(life->growth, threads, sizeof life->growth);
  life->growth[EM_COUNT_SYSTEM] = sum > 0 ? used * (threads[EM_COUNT_SYSTEM] / sum) : 0;
  life->growth[EM_COUNT_USER] = fmax(used - life->growth[EM_COUNT_SYSTEM], 0);
  for (EmCount count = 0; count < EM_N_INHERITED_COUNTS; count++)
    life->now.counts[count] = fmax(life->now.counts[count], 0) + fmax(life->growth[count], 0);
  life->now.gpu_pct = life->now.gpu_kb = NAN;
  return TRUE;
}

void em_exits_set_memory(EmProcessLife *process, gboolean has_gone) {
  EmLife *life = &process->life;
  if (!has_gone && !isnan(life->now.resident_kb))
    return;
  life->now.virtual_kb = life->track ? NAN : life->exit.virtual_kb;
  life->now.resident_kb = life->track ? NAN : life->exit.resident_kb;
}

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

gboolean em_children_take_unseen(EmProcessLife *process, gint64 tick, double *growth) {
  double *unseen = process->unseen;
  /* An exit and the parent's counters need not agree on what was user time. */
  const double cpu = cpu_of(unseen), rounding = (double)(ROUNDING_TICKS * tick);
  unseen[EM_COUNT_SYSTEM] = CLAMP(unseen[EM_COUNT_SYSTEM], 0, fmax(cpu, 0));
  unseen[EM_COUNT_USER] = cpu - unseen[EM_COUNT_SYSTEM];
  gboolean has_any = FALSE;
  for (EmCount count = 0; count < EM_N_INHERITED_COUNTS; count++) {
    /* CPU time within the rounding of the counters waits for more, either way. */
    const gboolean waits = count <= EM_COUNT_SYSTEM && fabs(cpu) <= rounding;
    growth[count] = isnan(process->life.growth[count]) ? NAN : waits ? 0 : fmax(unseen[count], 0);
    has_any |= growth[count] > 0;
    /* A child can go just after its parent was read, so a debt waits for one more sweep. No longer: the
     * totals of children whose parent ignores SIGCHLD never arrive. */
    if (!waits)
      unseen[count] = fmin(unseen[count] - process->old_debt[count], 0);
    process->old_debt[count] = waits ? 0 : unseen[count];
  }
  return has_any;
}
