#include "store/stack-order.h"

#include "store/recording-private.h"

/* Each node after its parent. Only the nodes that inlining adds can stand after their children. */
static EmStackId *list_parents_first(const EmStacks *stacks, guint32 recorded) {
  EmStackId *list = g_new0(EmStackId, stacks->node_count);
  guint32 count = 0;
  for (EmStackId id = 0; id < recorded; id++) {
    guint32 added = 0;
    for (EmStackId above = stacks->nodes[id].parent; above >= recorded; above = stacks->nodes[above].parent)
      added++;
    count += added + 1;
    for (EmStackId i = 0, node = id; i <= added; i++, node = stacks->nodes[node].parent)
      list[count - 1 - i] = node;
  }
  return list;
}

static EmStackOrder *make_order(const EmStacks *stacks, guint32 recorded) {
  const guint32 count = stacks->node_count;
  g_autofree EmStackId *list = list_parents_first(stacks, recorded);
  /* The number of nodes beneath each; once it has its rank, the rank of its next child. */
  g_autofree guint32 *below = g_new0(guint32, count);
  for (guint32 i = count; i-- > 1;)
    below[stacks->nodes[list[i]].parent] += below[list[i]] + 1;
  const EmStackOrder order = {g_new(guint32, count), g_new(EmRankedNode, count)};
  order.ranks[0] = 0;
  order.nodes[0] = (EmRankedNode){count};
  below[0] = 1;
  for (guint32 i = 1; i < count; i++) {
    const EmStackId id = list[i], parent = stacks->nodes[id].parent;
    const guint32 rank = order.ranks[id] = below[parent];
    below[parent] += below[id] + 1;
    order.nodes[rank] = (EmRankedNode){below[parent], order.ranks[parent], stacks->nodes[id].frame, id};
    below[id] = rank + 1;
  }
  return g_memdup2(&order, sizeof order);
}

const EmStackOrder *em_recording_stack_order(EmRecording *recording) {
  const EmStacks *stacks = em_recording_stacks(recording);
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->stacks_mutex);
  if (!recording->stack_order)
    recording->stack_order = make_order(stacks, recording->limits.stacks);
  return recording->stack_order;
}

void em_stack_order_free(EmStackOrder *order) {
  g_free(order->ranks);
  g_free(order->nodes);
  g_free(order);
}
