compare_sources = files(
  'baseline-button.c',
  'compare-page.c',
  'overlay-chart.c',
  'results.c',
)
