device_sources = files(
  'hdc.c',
  'jobs.c',
  'link.c',
  'openharmony.c',
  'qnx.c',
  'record.c',
  'results.c',
  'survey.c',
)
