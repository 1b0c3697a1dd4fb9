#include "store/stack-order.h"

#include "store/recording-private.h"

static EmStackOrder *make_order(const EmStacks *stacks) {
  const guint32 count = stacks->node_count;
  guint32 *ranks = g_new(guint32, count), *first = g_new0(guint32, count + 2);
  EmStackId *children = g_new(EmStackId, count);
  for (EmStackId id = 1; id < count; id++)
    first[stacks->nodes[id].parent + 2]++;
  for (guint32 slot = 2; slot < count + 2; slot++)
    first[slot] += first[slot - 1];
  for (EmStackId id = 1; id < count; id++)
    children[first[stacks->nodes[id].parent + 1]++] = id;

  g_autofree EmStackId *waiting = g_new(EmStackId, count);
  waiting[0] = 0;
  for (guint32 left = 1, rank = 0; left;) {
    const EmStackId id = waiting[--left];
    ranks[id] = rank++;
    for (guint32 slot = first[id + 1]; slot > first[id];)
      waiting[left++] = children[--slot];
  }
  return g_memdup2(&(EmStackOrder){ranks, first, children}, sizeof(EmStackOrder));
}

const EmStackOrder *em_recording_stack_order(EmRecording *recording) {
  const EmStacks *stacks = em_recording_stacks(recording);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->stacks_mutex);
  if (!recording->stack_order)
    recording->stack_order = make_order(stacks);
  return recording->stack_order;
}

void em_stack_order_free(EmStackOrder *order) {
  g_free(order->ranks);
  g_free(order->first_child);
  g_free(order->children);
  g_free(order);
}
