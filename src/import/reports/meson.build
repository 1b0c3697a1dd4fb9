report_sources = files(
  'columns.c',
  'pidstat-json.c',
  'pidstat-rows.c',
  'pidstat.c',
  'qnx-hogs.c',
  'qnx-listing.c',
  'qnx.c',
  'readings.c',
  'subjects.c',
  'top.c',
  'values.c',
  'wall-clock.c',
)
