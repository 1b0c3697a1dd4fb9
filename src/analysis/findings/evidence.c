/* Building findings, and citing stacks in them. */
#include "analysis/findings/rules.h"

#include "base/id-map.h"
#include "store/stacks.h"

#define CITED_FRAMES 6
#define LONGEST_NAME 80

EmFinding *em_raise(EmInquiry *inquiry, const EmActor *actor, EmSeverity severity, EmRange range,
                    double nanoseconds, const char *title, ...) {
  EmFinding *finding = g_new(EmFinding, 1);
  va_list arguments;
  va_start(arguments, title);
  *finding = (EmFinding){.severity = severity,
                         .title = g_strdup_vprintf(title, arguments),
                         .owner = actor ? actor->pick : (EmPick){0},
                         .range = {MAX(range.from, inquiry->range.from), MIN(range.to, inquiry->range.to)},
                         .nanoseconds = round(nanoseconds),
                         .kb = NAN};
  va_end(arguments);
  g_ptr_array_add(inquiry->found, finding);
  return finding;
}

void em_add_sentence(char **text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *sentence = g_strdup_vprintf(format, arguments), *before = *text;
  va_end(arguments);
  *text = before ? g_strconcat(before, g_str_has_suffix(before, "。") ? "" : " ", sentence, NULL)
                 : g_steal_pointer(&sentence);
}

static gboolean has_part(const EmInquiry *inquiry, const char *part) {
  const char *collected = em_catalog_get(inquiry->catalog, EM_KEY_COLLECT);
  if (collected)
    return strstr(em_label(",%s,", collected).text, em_label(",%s,", part).text) != NULL;
  if (g_str_equal(part, "samples") || g_str_equal(part, "off-cpu"))
    return (*part == 's' ? inquiry->event : inquiry->wait_event) != 0;
  return em_catalog_count_rows(inquiry->catalog,
                               g_str_equal(part, "sched") ? EM_TRACK_SCHED : EM_TRACK_SYSCALL) > 0;
}

void em_ask_for(const EmInquiry *inquiry, EmFinding *finding, const char *parts) {
  g_auto(GStrv) names = g_strsplit(parts, ",", -1);
  g_autoptr(GString) missing = g_string_new(NULL);
  for (char **name = names; *name; name++)
    if (!has_part(inquiry, *name))
      g_string_append_printf(missing, "%s%s", missing->len ? "," : "", *name);
  finding->proof.collect = missing->len ? g_strdup(missing->str) : NULL;
}

gint64 em_actor_id(const EmInquiry *inquiry, const EmActor *actor) {
  const gint64 id = actor->pick.kind == EM_PICK_THREAD
                        ? em_catalog_thread(inquiry->catalog, actor->pick.id)->tid
                        : em_catalog_process(inquiry->catalog, actor->upid)->pid;
  return MAX(id, 0);
}

EmStackTotal em_stacks_with(const GArray *totals, EmTraits wanted, EmTraits unwanted) {
  EmStackTotal sum = {0};
  double most = 0;
  for (guint i = 0; i < totals->len; i++) {
    const EmStackTotal *total = &g_array_index(totals, EmStackTotal, i);
    if ((total->traits & wanted) != wanted || total->traits & unwanted)
      continue;
    sum.weight += total->weight;
    sum.count += total->count;
    em_range_join(&sum.range, total->range);
    if (total->weight > most) {
      most = total->weight;
      sum.utid = total->utid;
      sum.stack = total->stack;
    }
  }
  return sum;
}

static GString *list_frames(const EmInquiry *inquiry, EmStackId stack, gboolean of_kernel) {
  const EmStacks *stacks = em_recording_stacks(inquiry->recording);
  GString *text = g_string_new(NULL);
  for (int cited = 0; stack && cited < CITED_FRAMES; stack = stacks->nodes[stack].parent) {
    const EmFrameRow *frame = &stacks->frames[stacks->nodes[stack].frame];
    const char *name = em_catalog_text(inquiry->catalog, frame->symbol);
    if (!name || *name == '[' || g_str_has_prefix(name, EM_UNWINDING_ERROR) ||
        ((frame->flags & EM_FRAME_KERNEL) != 0) != of_kernel)
      continue;
    g_string_append_printf(text, "%s%.*s%s", cited++ ? " ← " : "", LONGEST_NAME, name,
                           strlen(name) > LONGEST_NAME ? "…" : "");
  }
  return text;
}

char *em_stack_text(const EmInquiry *inquiry, EmStackId stack) {
  for (int of_kernel = FALSE; stack && of_kernel <= TRUE; of_kernel++) {
    g_autoptr(GString) text = list_frames(inquiry, stack, of_kernel);
    if (text->len)
      return g_strdup(text->str);
  }
  return NULL;
}

void em_cite_stack(const EmInquiry *inquiry, EmFinding *finding, EmStackId stack) {
  g_autofree char *text = em_stack_text(inquiry, stack);
  if (text)
    em_add_sentence(&finding->evidence, _("The heaviest stack is %s."), text);
}

void em_cite_stay(const EmInquiry *inquiry, EmFinding *finding, const EmActor *thread, EmRange stay) {
  const gint64 middle = stay.from + (stay.to - stay.from) / 2;
  if (thread && thread->states && stay.from < stay.to)
    finding->item = em_item_find(inquiry->recording, thread->states, (EmRange){middle, middle + 1});
}

const EmFrameRow *em_hottest_frame(const EmInquiry *inquiry, const GArray *totals, EmTraits wanted,
                                   double weights[2]) {
  typedef struct {
    const EmFrameRow *frame;
    double weight;
  } Function;
  g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(Function));
  g_auto(EmIdMap) places = {0};
  for (guint i = 0; i < totals->len; i++) {
    const EmStackTotal *total = &g_array_index(totals, EmStackTotal, i);
    const EmStacks *stacks = em_recording_stacks(inquiry->recording);
    const Function first = {&stacks->frames[stacks->nodes[total->stack].frame]};
    const guint64 key = em_pair(first.frame->symbol, first.frame->library);
    if ((total->traits & wanted) != wanted || !first.frame->symbol)
      continue;
    if (!em_id_map_get(&places, key))
      em_id_map_set(&places, key, g_array_append_val(functions, first)->len);
    g_array_index(functions, Function, em_id_map_get(&places, key) - 1).weight += total->weight;
  }
  const EmFrameRow *hottest = NULL;
  weights[0] = weights[1] = 0;
  for (guint i = 0; i < functions->len; i++) {
    const Function *function = &g_array_index(functions, Function, i);
    weights[1] = MAX(weights[1], MIN(weights[0], function->weight));
    hottest = function->weight > weights[0] ? function->frame : hottest;
    weights[0] = MAX(weights[0], function->weight);
  }
  return hottest;
}
