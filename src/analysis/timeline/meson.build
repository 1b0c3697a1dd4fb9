analysis_sources += files(
  'cpu-tables.c',
  'flows.c',
  'state-tables.c',
  'stays.c',
  'story.c',
  'tables.c',
  'tally.c',
  'waits.c',
  'wakeups.c',
)
subdir('lanes')
