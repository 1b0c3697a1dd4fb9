#include "export/tree-text.h"

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"

#include <unistd.h>

#define DEEPEST_INDENT 200

void em_write_folded(FILE *stream, const EmCallTree *tree) {
  const gboolean to_terminal = isatty(fileno(stream));
  g_autoptr(GString) path = g_string_new(NULL);
  g_autofree gsize *lengths = g_new0(gsize, tree->max_depth + 1);
  if (tree->nodes[0].self_samples)
    fprintf(stream, " %s\n", em_format_exact(tree->nodes[0].self).text);
  for (guint32 id = em_call_tree_next(tree, 0); id; id = em_call_tree_next(tree, id)) {
    const EmCallNode *node = &tree->nodes[id];
    const EmFunction *function = em_call_tree_function(tree, id);
    g_string_append(g_string_truncate(path, lengths[node->depth - 1]), node->depth > 1 ? ";" : "");
    const gsize start = path->len;
    g_autofree char *printable = to_terminal ? em_text_printable(function->name) : NULL;
    g_string_append(path, printable ? printable : function->name);
    g_strdelimit(g_strdelimit(path->str + start, ";", ':'), "\r\n", ' '); /* The format has no escapes. */
    g_string_append(path, function->flags & EM_FRAME_KERNEL    ? "_[k]"
                          : function->flags & EM_FRAME_INLINED ? "_[i]"
                          : function->flags & EM_FRAME_JIT     ? "_[j]"
                                                               : "");
    lengths[node->depth] = path->len;
    if (node->self_samples)
      /* A line that starts with "#" would be a comment. */
      fprintf(stream, "%s%s %s\n", *path->str == '#' ? " " : "", path->str, em_format_exact(node->self).text);
  }
}

static void write_column(FILE *stream, const char *text) {
  fprintf(stream, "%*s%s", MAX(11 - (int)em_text_width(text), 1), "", text);
}

void em_write_tree_text(FILE *stream, const EmCallTree *tree, gboolean heaviest) {
  const char *const titles[] = {_("Share"), _("Total"), _("Own"), _("Samples")};
  for (guint i = 0; i < G_N_ELEMENTS(titles); i++)
    write_column(stream, titles[i]);
  fprintf(stream, "  %s\n", _("Function"));
  for (guint32 id = em_call_tree_next(tree, 0); id;
       id = heaviest && !tree->nodes[id].child_count ? 0 : em_call_tree_next(tree, id)) {
    const EmCallNode *node = &tree->nodes[id];
    const EmFunction *function = em_call_tree_function(tree, id);
    g_autofree char *name =
        function->library ? g_strdup_printf("%s  (%s)", function->name, em_text_basename(function->library))
                          : g_strdup(function->name);
    g_autofree char *printable = em_text_printable(name);
    write_column(stream, em_label("%.2f%%", em_call_tree_percent(tree, node->total)).text);
    write_column(stream, em_call_tree_format(tree, node->total).text);
    write_column(stream, em_call_tree_format(tree, node->self).text);
    write_column(stream, em_format_count((double)node->samples).text);
    fprintf(stream, "  %*s%s\n", heaviest ? 0 : (int)MIN(node->depth - 1, DEEPEST_INDENT) * 2, "", printable);
  }
}

/* Leaves the object open. */
static void append_node(GString *out, const EmCallTree *tree, guint32 id) {
  const EmCallNode *node = &tree->nodes[id];
  const EmFunction *function = em_call_tree_function(tree, id);
  em_text_append_json(g_string_append(out, "{\"symbol\": "), id ? function->name : "all");
  em_text_append_json(g_string_append(out, ", \"library\": "), function->library);
  g_string_append_printf(out,
                         ", \"kind\": \"%s\", \"total\": %s, \"self\": %s, \"samples\": %" G_GINT64_FORMAT,
                         function->is_code ? "function"
                         : function->state ? "state"
                         : function->utid  ? "thread"
                         : function->upid  ? "process"
                                           : "root",
                         em_format_exact(node->total).text, em_format_exact(node->self).text, node->samples);
}

void em_write_tree_json(FILE *stream, const EmCallTree *tree, gboolean heaviest) {
  g_autoptr(GString) out = g_string_new(NULL);
  append_node(out, tree, 0);
  em_text_append_json(g_string_append(out, ", \"event\": "), tree->event);
  g_string_append_printf(out, ", \"blank_samples\": %" G_GINT64_FORMAT, tree->blank_samples);
  g_string_append(out, heaviest ? ", \"heaviest\": [" : ", \"children\": [");
  guint32 open = 0; /* The depth of the last node whose children are being listed. */
  for (guint32 id = em_call_tree_next(tree, 0); id;
       id = heaviest && !tree->nodes[id].child_count ? 0 : em_call_tree_next(tree, id)) {
    const EmCallNode *node = &tree->nodes[id];
    for (; open >= node->depth; open--)
      g_string_append(out, "]}");
    append_node(g_string_append(
                    out, (heaviest ? id == 1 : id == tree->nodes[node->parent].first_child) ? "\n" : ",\n"),
                tree, id);
    em_write_text(stream, g_string_append(out, heaviest ? "}" : ", \"children\": ["));
    open += !heaviest;
  }
  for (; open; open--)
    g_string_append(out, "]}");
  em_write_text(stream, g_string_append(out, "]}\n"));
}
