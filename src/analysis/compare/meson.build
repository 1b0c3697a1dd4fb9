analysis_sources += files(
  'basis.c',
  'comparison.c',
  'measured.c',
  'merged-stacks.c',
  'namesakes.c',
  'noise.c',
  'overlay.c',
  'sampled.c',
  'tables.c',
)
