strace_sources = files(
  'lines.c',
  'log.c',
  'strace.c',
  'summary.c',
)
