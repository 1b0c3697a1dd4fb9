import_sources += files(
  'htrace-pages.c',
)
