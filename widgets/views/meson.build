widgets_sources += files(
  'breakdown-view.c',
  'functions-view.c',
  'pie-chart.c',
  'samples-view.c',
  'source-view.c',
  'view-parts.c',
)
