#include "draw/flame-picture.h"

#include "analysis/compare/noise.h"
#include "analysis/table.h"
#include "base/error.h"
#include "base/text.h"

#include <math.h>

#define LEAST_WIDTH 0.5

EmFlamePicture em_flame_picture(const EmCallTree *tree, EmBox area) {
  return (EmFlamePicture){.tree = tree, .to = tree->nodes[0].total, .area = area};
}

static double scale_of(const EmFlamePicture *picture) {
  return picture->to > picture->from ? picture->area.width / (picture->to - picture->from) : 0;
}

EmBox em_flame_box(const EmFlamePicture *picture, guint32 id) {
  const EmCallNode *node = &picture->tree->nodes[id];
  const double left = MAX(node->start, picture->from), right = MIN(node->start + node->total, picture->to);
  const double from_root = node->depth * (double)EM_FLAME_ROW - picture->scroll;
  return (EmBox){picture->area.x + (left - picture->from) * scale_of(picture),
                 picture->area.y +
                     (picture->is_icicle ? from_root : picture->area.height - from_root - EM_FLAME_ROW),
                 (right - left) * scale_of(picture), EM_FLAME_ROW - 1};
}

GArray *em_flame_visible(const EmFlamePicture *picture, double least) {
  GArray *visible = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint32)), scale_of(picture) > 0);
  for (guint i = 0; i < visible->len; i++) {
    const EmCallNode *parent = &picture->tree->nodes[g_array_index(visible, guint32, i)];
    for (guint32 child = parent->first_child; child < parent->first_child + parent->child_count; child++) {
      if (picture->tree->nodes[child].total * scale_of(picture) < least)
        break; /* The rest are lighter still. */
      if (em_flame_box(picture, child).width >= least)
        g_array_append_val(visible, child);
    }
  }
  return visible;
}

double em_flame_height(const EmFlamePicture *picture) {
  g_autoptr(GArray) visible = em_flame_visible(picture, LEAST_WIDTH);
  return (visible->len ? picture->tree->nodes[g_array_index(visible, guint32, visible->len - 1)].depth + 1.0
                       : 1) *
         EM_FLAME_ROW;
}

gboolean em_flame_node_at(const EmFlamePicture *picture, double x, double y, guint32 *found) {
  if (!em_box_contains(picture->area, x, y) || scale_of(picture) == 0)
    return FALSE;
  const double weight = picture->from + (x - picture->area.x) / scale_of(picture);
  const double from_root =
      picture->is_icicle ? y - picture->area.y : picture->area.y + picture->area.height - y;
  const guint32 depth = (guint32)((from_root + picture->scroll) / EM_FLAME_ROW);
  const EmCallNode *nodes = picture->tree->nodes;
  for (*found = 0; nodes[*found].depth < depth;) {
    const guint32 end = nodes[*found].first_child + nodes[*found].child_count;
    for (*found = nodes[*found].first_child;
         *found < end && nodes[*found].start + nodes[*found].total <= weight;)
      ++*found;
    if (*found == end)
      return FALSE;
  }
  return TRUE;
}

EmColor em_flame_color(const EmTheme *theme, const EmFunction *function) {
  const EmStateClass state = em_state_class(function->state);
  /* Sleep has no colour of its own. */
  return state == EM_STATE_CLASS_SLEEPING || state == EM_STATE_CLASS_OTHER
             ? em_color_of_function(theme, function)
             : em_color_mix(em_color_of_state(theme, state), theme->background, 0.45);
}

EmColor em_flame_node_color(const EmTheme *theme, const EmCallTree *tree, guint32 id) {
  if (!tree->changes)
    return em_flame_color(theme, em_call_tree_function(tree, id));
  const EmChange *change = &tree->changes[id];
  const EmColor grey = em_color_mix(theme->background, theme->text, 0.15);
  if (!em_verdict_is_change(change->verdict))
    return grey;
  const double size = em_change_size(change),
               share = fabs(size) / MAX(change->sides[EM_BEFORE].weight, change->sides[EM_AFTER].weight);
  return em_color_mix(grey, size > 0 ? 0xff5340 : 0x3d9bff, 0.2 + 0.8 * sqrt(share));
}

const char *em_flame_key(const EmCallTree *tree) {
  return tree->changes
             ? _("Red grew, blue shrank, and grey is within noise. Each stack is as wide as on its heavier side.")
             : NULL;
}

char *em_flame_figures(const EmCallTree *tree, guint32 id) {
  const double total = tree->nodes[id].total;
  if (!tree->changes)
    return g_strdup_printf("%s, %.2f%%", em_call_tree_format(tree, total).text,
                           em_call_tree_percent(tree, total));
  const EmChange *change = &tree->changes[id];
  return g_strdup_printf("%s → %s, %s", em_call_tree_format(tree, change->sides[EM_BEFORE].weight).text,
                         em_call_tree_format(tree, change->sides[EM_AFTER].weight).text,
                         _(em_verdict_name(MAX(change->verdict, EM_VERDICT_NOISE))));
}

/* Go puts a package's whole path first, so a cut name would show nothing else. */
static const char *without_path(const char *name) {
  const char *slash = g_strrstr_len(name, (gssize)strcspn(name, " (<["), "/");
  return slash && strchr(slash, '.') ? slash + 1 : name;
}

static void paint_name(EmPainter *painter, EmBox box, const EmFunction *function, EmColor color) {
  const char *brief = function->is_code ? without_path(function->name) : function->name;
  const gboolean is_whole =
      brief == function->name || em_text_measure(painter, function->name, EM_TEXT_SMALL) <= box.width;
  em_paint_text(painter, box, is_whole ? function->name : brief, EM_TEXT_SMALL, color);
}

void em_flame_paint(EmPainter *painter, const EmFlamePicture *picture) {
  const EmTheme *theme = painter->theme;
  g_autoptr(GArray) visible = em_flame_visible(picture, LEAST_WIDTH);
  if (visible->len == 0)
    em_paint_text(painter, picture->area, _("No samples in the selection"), EM_TEXT_CENTER, theme->dim_text);
  for (guint i = 0; i < visible->len; i++) {
    const guint32 node = g_array_index(visible, guint32, i);
    EmBox box = em_flame_box(picture, node);
    if (box.y + box.height < picture->area.y || box.y > picture->area.y + picture->area.height)
      continue;
    const EmFunction *function = em_call_tree_function(picture->tree, node);
    EmColor color = em_flame_node_color(theme, picture->tree, node);
    if (picture->matches)
      color = picture->matches[picture->tree->nodes[node].function]
                  ? theme->match
                  : em_color_mix(color, theme->background, 0.6);
    const double right = round(box.x + box.width);
    box.x = round(box.x);
    box.width =
        MAX(right - box.x - (right - box.x > 2), 1); /* Whole pixels, with a gap where there is room. */
    em_paint_box(painter, box, color, 1);
    if (box.width > 30)
      paint_name(painter, (EmBox){box.x + 4, box.y, box.width - 6, box.height}, function,
                 em_color_ink(color));
  }
}

static void add_share(GArray *facts, const char *name, double weight, double whole) {
  if (whole > 0)
    em_facts_add(facts, name, em_label("%.2f%%", 100 * weight / whole).text);
}

static GArray *add_change(GArray *facts, const EmCallTree *tree, const EmChange *change) {
  const double before = change->sides[EM_BEFORE].weight, size = em_change_size(change);
  em_facts_add(facts, _("Before"), em_call_tree_format(tree, before).text);
  em_facts_add(facts, _("After"), em_call_tree_format(tree, change->sides[EM_AFTER].weight).text);
  em_facts_add(facts, _("Change"), em_format_change(tree->unit, size).text);
  em_facts_add(facts, _("Relative"),
               before > 0 ? em_format_cell(EM_COLUMN_CHANGE_PERCENT, 100 * size / before).text : NULL);
  em_facts_add(facts, _("Verdict"), _(em_verdict_name(MAX(change->verdict, EM_VERDICT_NOISE))));
  return facts;
}

GArray *em_flame_facts(const EmCallTree *tree, guint32 id) {
  const EmFunction *function = em_call_tree_function(tree, id);
  const EmCallNode *node = &tree->nodes[id];
  const gint64 address = em_recording_stacks(tree->recording)->frames[node->frame].address;
  GArray *facts = em_facts_new();
  em_facts_add(facts, _("Function"), function->name);
  em_facts_add(facts, _("Library"), em_text_basename(function->library));
  if (tree->changes)
    return add_change(facts, tree, &tree->changes[id]);
  if (node->frame && address != EM_UNKNOWN)
    em_facts_add(facts, _("Address"), em_label("0x%" G_GINT64_MODIFIER "x", address).text);
  if (function->flags)
    em_facts_add(facts, _("Kind"),
                 function->flags & EM_FRAME_INLINED  ? _("Inlined")
                 : function->flags & EM_FRAME_KERNEL ? _("Kernel")
                                                     : _("JIT code"));
  if (em_recording_has_time(tree->recording))
    em_facts_add(facts, _("Samples"), em_format_count((double)node->samples).text);
  em_facts_add(facts, _("Total"), em_call_tree_format(tree, node->total).text);
  em_facts_add(facts, _("Own"), em_call_tree_format(tree, node->self).text);
  const gboolean is_process = function->upid && !function->utid;
  add_share(facts, _("Of the thread"), node->total,
            id && node->utid && !is_process ? tree->thread_totals[node->utid] : 0);
  add_share(facts, _("Of the process"), node->total, id && node->upid ? tree->process_totals[node->upid] : 0);
  add_share(facts, _("Of all"), node->total, tree->nodes[0].total);
  return facts;
}
