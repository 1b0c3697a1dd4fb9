/* How the lines of a chart are told apart, and the legend of an exported picture. No two lines have one
 * colour, and those whose colours would be confused differ in their dashes. */
#pragma once

#include "analysis/series.h"
#include "draw/painter.h"

typedef struct {
  EmPick owner;
  guint32 rank; /* For em_color_of_rank(). */
  guint dash;   /* 0 is solid. */
  gboolean is_hidden;
} EmLineLook;

/* EmLineLook by line, none of them hidden. A line that is in `earlier`, which may be NULL, looks as it did. A
 * process has the colour that it has on other pages if that is free; other lines take the first free ones. */
GArray *em_looks_choose(const EmDigest *digest, const EmChart *chart, const GArray *earlier);
/* Strokes the current path. */
void em_look_stroke(EmPainter *painter, const EmLineLook *look, double width, double alpha);
/* A piece of the line across the box; faint if it is hidden. */
void em_look_paint_sample(EmPainter *painter, const EmLineLook *look, EmBox box);

/* Of the lines that are not hidden. */
double em_legend_height(const GArray *looks);
void em_legend_paint(EmPainter *painter, const EmChart *chart, const GArray *looks, double width);
