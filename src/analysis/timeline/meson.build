analysis_sources += files(
  'flows.c',
)
subdir('lanes')
