qnx_sources = files(
  'calls.c',
  'events.c',
  'kev.c',
  'names.c',
  'threads.c',
  'traceprinter.c',
)
