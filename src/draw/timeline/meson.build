draw_sources += files(
  'arrows.c',
  'columns.c',
  'layout.c',
  'marks.c',
  'names.c',
  'read-ahead.c',
  'sample-lanes.c',
  'tips.c',
  'value-lanes.c',
)
