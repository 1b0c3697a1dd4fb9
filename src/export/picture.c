#include "export/picture.h"

#include "base/error.h"
#include "base/output.h"
#include "export/flame-svg.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>

#define PNG_SCALE 2
#define GREATEST_HEIGHT 12000
#define MARGIN 10
#define TITLE_HEIGHT 44
#define PIE_SIZE 460
#define PIE_WIDTH 1080

typedef enum { SVG, PNG, PDF } Format;

static gboolean find_format(const char *path, Format *format, GError **error) {
  g_autofree char *lower = g_ascii_strdown(path ? path : "-", -1);
  *format = g_str_has_suffix(lower, ".png") ? PNG : g_str_has_suffix(lower, ".pdf") ? PDF : SVG;
  return *format != SVG || g_str_has_suffix(lower, ".svg") || g_str_equal(lower, "-") ||
         g_str_has_prefix(lower, "/dev/") ||
         em_fail(error, EM_ERROR_USAGE, _("The name “%s” has to end in .svg, .png or .pdf."), path);
}

typedef struct {
  Format format;
  FILE *stream;
  EmOutput *output; /* NULL where the caller gives the stream. */
  cairo_surface_t *surface;
  EmPainter *painter;
} Sheet;

/* A failed write shows when the output is committed. */
static cairo_status_t write_bytes(void *stream, const unsigned char *data, unsigned int size) {
  fwrite(data, 1, size, stream);
  return CAIRO_STATUS_SUCCESS;
}

/* `path` counts only for a sheet that has no stream yet. */
static gboolean begin(Sheet *sheet, const char *path, double width, double height, GError **error) {
  if (!sheet->stream &&
      (!find_format(path, &sheet->format, error) || !(sheet->output = em_output_open(path, 0666, error))))
    return FALSE;
  sheet->stream = sheet->output ? sheet->output->stream : sheet->stream;
  if (sheet->format == PNG) {
    sheet->surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width * PNG_SCALE, (int)height * PNG_SCALE);
    cairo_surface_set_device_scale(sheet->surface, PNG_SCALE, PNG_SCALE);
  } else {
    sheet->surface = (sheet->format == PDF
                          ? cairo_pdf_surface_create_for_stream
                          : cairo_svg_surface_create_for_stream)(write_bytes, sheet->stream, width, height);
    if (sheet->format == SVG)
      cairo_svg_surface_set_document_unit(sheet->surface, CAIRO_SVG_UNIT_PX);
  }
  sheet->painter = em_painter_new(&em_theme_light, NULL);
  sheet->painter->cr = cairo_create(sheet->surface);
  em_paint_box(sheet->painter, (EmBox){0, 0, width, height}, em_theme_light.background, 1);
  return TRUE;
}

static gboolean end(Sheet *sheet, GError **error) {
  g_autoptr(EmOutput) output = sheet->output;
  cairo_status_t status = cairo_status(sheet->painter->cr);
  cairo_destroy(sheet->painter->cr);
  if (sheet->format == PNG && status == CAIRO_STATUS_SUCCESS)
    status = cairo_surface_write_to_png_stream(sheet->surface, write_bytes, sheet->stream);
  cairo_surface_finish(sheet->surface);
  cairo_surface_destroy(sheet->surface);
  em_painter_free(sheet->painter);
  if (status != CAIRO_STATUS_SUCCESS)
    return em_fail(error, EM_ERROR_OUTPUT, _("Cannot paint the picture: %s."),
                   cairo_status_to_string(status));
  return !output || em_output_commit(output, error);
}

static gboolean paint_chart(Sheet sheet, const EmChartPicture *picture, const char *path, GError **error) {
  EmChartPicture whole = *picture;
  const double legend = em_legend_height(whole.looks);
  whole.scroll = 0;
  whole.highlighted = (EmPick){0};
  whole.width = EM_EXPORT_WIDTH;
  whole.height = em_chart_least_height(&whole.chart->spec) + whole.chart->spec.metric_count * 64.0;
  if (!begin(&sheet, path, whole.width, legend + whole.height, error))
    return FALSE;
  em_legend_paint(sheet.painter, whole.chart, whole.looks, whole.width);
  cairo_translate(sheet.painter->cr, 0, legend);
  em_chart_paint(sheet.painter, &whole);
  return end(&sheet, error);
}

gboolean em_export_chart(const EmChartPicture *picture, const char *path, GError **error) {
  return paint_chart((Sheet){0}, picture, path, error);
}

gboolean em_write_chart_svg(FILE *stream, const EmChartPicture *picture, GError **error) {
  return paint_chart((Sheet){SVG, stream}, picture, NULL, error);
}

gboolean em_export_timeline(const EmTimelinePicture *picture, const char *path, gboolean *is_cut,
                            GError **error) {
  EmTimelinePicture whole = *picture;
  Sheet sheet = {0};
  const double height = EM_TIMELINE_RULER + em_timeline_lanes_height(picture);
  *is_cut = height > GREATEST_HEIGHT;
  whole.scroll = 0;
  whole.height = MIN(height, GREATEST_HEIGHT);
  if (!begin(&sheet, path, whole.width, whole.height, error))
    return FALSE;
  em_timeline_paint(sheet.painter, &whole);
  return end(&sheet, error);
}

gboolean em_export_flame(const EmFlamePicture *picture, const char *title, const char *path, GError **error) {
  Sheet sheet = {0};
  if (!find_format(path, &sheet.format, error))
    return FALSE;
  if (sheet.format == SVG) {
    g_autoptr(EmOutput) output = em_output_open(path, 0666, error);
    if (output)
      em_write_flame_svg(output->stream, picture->tree, picture->is_icicle, title);
    return output && em_output_commit(output, error);
  }
  EmFlamePicture whole = *picture;
  whole.scroll = 0;
  whole.area = (EmBox){MARGIN, TITLE_HEIGHT, EM_EXPORT_WIDTH - 2 * MARGIN, 0};
  whole.area.height = MIN(em_flame_height(&whole), GREATEST_HEIGHT);
  if (!begin(&sheet, path, EM_EXPORT_WIDTH, TITLE_HEIGHT + whole.area.height + MARGIN, error))
    return FALSE;
  em_paint_text(sheet.painter, (EmBox){MARGIN, 0, whole.area.width, TITLE_HEIGHT}, title, EM_TEXT_BOLD,
                em_theme_light.text);
  em_flame_paint(sheet.painter, &whole);
  return end(&sheet, error);
}

gboolean em_export_pie(const EmBreakdown *breakdown, const char *title, const char *path, GError **error) {
  Sheet sheet = {0};
  if (!begin(&sheet, path, PIE_WIDTH, TITLE_HEIGHT + PIE_SIZE + MARGIN, error))
    return FALSE;
  em_paint_text(sheet.painter, (EmBox){2 * MARGIN, 0, PIE_WIDTH - 4 * MARGIN, TITLE_HEIGHT}, title,
                EM_TEXT_BOLD, em_theme_light.text);
  em_pie_paint(sheet.painter, &(EmPiePicture){breakdown, {MARGIN, TITLE_HEIGHT, PIE_SIZE, PIE_SIZE}});
  em_pie_paint_legend(
      sheet.painter, breakdown,
      (EmBox){PIE_SIZE + 4 * MARGIN, TITLE_HEIGHT, PIE_WIDTH - PIE_SIZE - 8 * MARGIN, PIE_SIZE});
  return end(&sheet, error);
}
