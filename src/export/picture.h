/* Any view as an SVG, PNG or PDF file, painted as on the screen, in the light theme. */
#pragma once

#include "draw/chart-picture.h"
#include "draw/flame-picture.h"
#include "draw/timeline-picture.h"
#include "draw/views/pie-picture.h"

#include <stdio.h>

#define EM_EXPORT_WIDTH 1280

/* Each takes the format from the end of `path`, and writes SVG to standard output for NULL or "-".
 * The height is the picture's own. */
gboolean em_export_chart(const EmChartPicture *picture, const char *path, GError **error);
gboolean em_write_chart_svg(FILE *stream, const EmChartPicture *picture, GError **error);
/* Lanes below the greatest height that viewers accept are left out; `*is_cut` tells. */
gboolean em_export_timeline(const EmTimelinePicture *picture, const char *path, gboolean *is_cut,
                            GError **error);
/* As SVG it is interactive, and holds the whole tree; otherwise it shows the picture's zoom. */
gboolean em_export_flame(const EmFlamePicture *picture, const char *title, const char *path, GError **error);
/* With a legend beside it. */
gboolean em_export_pie(const EmBreakdown *breakdown, const char *title, const char *path, GError **error);
