#include "export/flame-svg.h"

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "draw/flame-picture.h"
#include "export-resources.h"
#include "export/picture.h"

#include <math.h>

#define MARGIN 10
#define HEAD 44
#define FOOT 30
#define CHARACTER_WIDTH 7.25 /* Of the monospace font; flame.js has the same. */

static char *escape(const char *text) {
  g_autofree char *printable = em_text_printable(text);
  return g_markup_escape_text(printable, -1);
}

static EmLabel coordinate(double value) {
  const int hundredths = (int)round(value * 100), fraction = hundredths % 100;
  return !fraction       ? em_label("%d", hundredths / 100)
         : fraction % 10 ? em_label("%d.%02d", hundredths / 100, fraction)
                         : em_label("%d.%d", hundredths / 100, fraction / 10);
}

static void append_frame(GString *out, const EmFlamePicture *picture, guint32 id) {
  const EmCallTree *tree = picture->tree;
  const EmFunction *function = em_call_tree_function(tree, id);
  const EmCallNode *node = &tree->nodes[id];
  const EmBox box = em_flame_box(picture, id);
  g_autofree char *printable = em_text_printable(function->name);
  g_autofree char *name = escape(printable),
                  *library = escape(function->library ? em_text_basename(function->library) : "");
  const glong room = (glong)((box.width - 6) / CHARACTER_WIDTH), length = g_utf8_strlen(printable, -1);
  g_autofree char *start = g_utf8_substring(printable, 0, length <= room ? length : room < 4 ? 0 : room - 1);
  g_autofree char *label = escape(start), *figures = em_flame_figures(tree, id), *escaped = escape(figures);
  g_string_append_printf(
      out,
      "<g data-name=\"%s\" data-start=\"%s\" data-weight=\"%s\"><title>%s (%s)%s%s</title>"
      "<rect x=\"%s\" y=\"%d\" width=\"%s\" height=\"%d\" fill=\"#%06x\"/><text x=\"%s\" y=\"%d\">%s%s</text></g>\n",
      name, em_format_exact(node->start).text, em_format_exact(node->total).text, name, escaped,
      *library ? " " : "", library, coordinate(box.x).text, (int)box.y,
      coordinate(box.width - (box.width > 3)).text, (int)box.height,
      em_flame_node_color(&em_theme_light, tree, id), coordinate(box.x + 3).text, (int)box.y + 14, label,
      *label && length > room ? "…" : "");
}

static void append_text(GString *out, const char *id, int x, int y, const char *text) {
  g_autofree char *escaped = escape(text);
  g_string_append_printf(out, "<text id=\"%s\" x=\"%d\" y=\"%d\">%s</text>\n", id, x, y, escaped);
}

static void append_resource(GString *out, const char *element, const char *path) {
  g_autoptr(GBytes) bytes = g_resource_lookup_data(em_export_get_resource(), path, 0, NULL);
  g_string_append_printf(out, "<%s><![CDATA[\n%s]]></%s>\n", element,
                         (const char *)g_bytes_get_data(bytes, NULL), element);
}

/* A sketch gives the same frames as the whole tree. */
static GArray *choose_frames(const EmFlamePicture *picture) {
  const gboolean fits = picture->tree->node_count <= EM_SKETCH_NODES && !picture->tree->lacks_nodes;
  const double least = 1.01 * EM_SKETCH_SHARE * picture->area.width;
  GArray *frames = em_flame_visible(picture, fits ? 0 : least);
  for (int step = 1; frames->len > EM_SKETCH_NODES && step < 24; step++) {
    g_array_unref(frames);
    frames = em_flame_visible(picture, least * pow(1.5, step));
  }
  return frames;
}

void em_write_flame_svg(FILE *stream, const EmCallTree *tree, gboolean is_icicle, const char *title) {
  const int width = EM_EXPORT_WIDTH, right = width - MARGIN;
  EmFlamePicture picture = em_flame_picture(tree, (EmBox){MARGIN, HEAD, width - 2 * MARGIN, 0});
  picture.is_icicle = is_icicle;
  g_autoptr(GArray) frames = choose_frames(&picture);
  picture.area.height =
      (frames->len ? tree->nodes[g_array_index(frames, guint32, frames->len - 1)].depth + 1.0 : 1) *
      EM_FLAME_ROW;
  const int height = HEAD + (int)picture.area.height + FOOT;
  const gboolean is_partial = frames->len && (frames->len < tree->node_count || tree->lacks_nodes);
  g_autofree char *footer =
      g_strjoin(" ", is_partial ? _("The narrowest frames are left out.") : "", em_flame_key(tree), NULL);
  g_autofree char *matched = escape(is_partial ? _("Matched at least") : _("Matched"));

  g_autoptr(GString) out = g_string_new(NULL);
  g_string_append_printf(
      out,
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\""
      " data-left=\"%d\" data-width=\"%d\" data-matched=\"%s\">\n",
      width, height, width, height, MARGIN, width - 2 * MARGIN, matched);
  append_resource(out, "style", "/flame/flame.css");
  g_string_append(out, "<rect id=\"background\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
  append_text(out, "heading", MARGIN, 27, title);
  append_text(out, "reset", right - 80, 27, _("Reset Zoom"));
  append_text(out, "search", right, 27, _("Search"));
  append_text(out, "details", MARGIN, height - 10,
              !frames->len ? _("No samples in the selection") : g_strstrip(footer));
  append_text(out, "matched", right, height - 10, "");
  g_string_append(out, "<g id=\"frames\">\n");
  for (guint i = 0; i < frames->len; i++) {
    append_frame(out, &picture, g_array_index(frames, guint32, i));
    em_write_text(stream, out);
  }
  g_string_append(out, "</g>\n");
  append_resource(out, "script", "/flame/flame.js");
  em_write_text(stream, g_string_append(out, "</svg>\n"));
}
