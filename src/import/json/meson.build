json_sources = files(
  'layout.c',
  'owners.c',
  'reader.c',
  'speedscope.c',
  'trace-order.c',
  'trace-replay.c',
  'trace.c',
  'v8-profile.c',
)
