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

/* A function's texts, which most of its frames need unchanged. */
typedef struct {
  char *printable, *name, *library;
  glong length;
} Texts;

static void clear_texts(gpointer data) {
  const Texts *texts = data;
  g_free(texts->printable);
  g_free(texts->name);
  g_free(texts->library);
}

static const Texts *texts_of(GArray *known, const EmCallTree *tree, guint32 id) {
  const EmFunction *function = em_call_tree_function(tree, id);
  Texts *texts = &g_array_index(known, Texts, tree->nodes[id].function);
  if (!texts->name) {
    char *printable = em_text_printable(function->name);
    *texts = (Texts){printable, escape(printable),
                     escape(function->library ? em_text_basename(function->library) : ""),
                     g_utf8_strlen(printable, -1)};
  }
  return texts;
}

static void write_frame(FILE *stream, const EmFlamePicture *picture, guint32 id, const Texts *texts) {
  const EmCallTree *tree = picture->tree;
  const EmCallNode *node = &tree->nodes[id];
  const EmBox box = em_flame_box(picture, id);
  const glong room = (glong)((box.width - 6) / CHARACTER_WIDTH);
  g_autofree char *start = texts->length > room && room >= 4 ? g_utf8_substring(texts->printable, 0, room - 1)
                                                             : NULL,
                  *short_name = start ? escape(start) : NULL, *figures = em_flame_figures(tree, id),
                  *escaped = strpbrk(figures, "<>&") ? escape(figures) : NULL;
  fprintf(
      stream,
      "<g data-name=\"%s\" data-start=\"%s\" data-weight=\"%s\"><title>%s (%s)%s%s</title>"
      "<rect x=\"%s\" y=\"%d\" width=\"%s\" height=\"%d\" fill=\"#%06x\"/><text x=\"%s\" y=\"%d\">%s%s</text></g>\n",
      texts->name, em_format_exact(node->start).text, em_format_exact(node->total).text, texts->name,
      escaped ? escaped : figures, *texts->library ? " " : "", texts->library, coordinate(box.x).text,
      (int)box.y, coordinate(box.width - (box.width > 3)).text, (int)box.height,
      em_flame_node_color(&em_theme_light, tree, id), coordinate(box.x + 3).text, (int)box.y + 14,
      start                   ? short_name
      : texts->length <= room ? texts->name
                              : "",
      start ? "…" : "");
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
  em_write_text(stream, g_string_append(out, "<g id=\"frames\">\n"));
  g_autoptr(GArray) texts = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Texts)), tree->functions->len);
  g_array_set_clear_func(texts, clear_texts);
  for (guint i = 0; i < frames->len; i++) {
    const guint32 id = g_array_index(frames, guint32, i);
    write_frame(stream, &picture, id, texts_of(texts, tree, id));
  }
  g_string_append(out, "</g>\n");
  append_resource(out, "script", "/flame/flame.js");
  em_write_text(stream, g_string_append(out, "</svg>\n"));
}
