analysis_sources += files(
  'breakdown.c',
  'costs.c',
  'function-list.c',
  'listing.c',
  'profile-tables.c',
  'sample-list.c',
  'source-file.c',
  'source-folders.c',
)
