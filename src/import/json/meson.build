json_sources = files(
  'reader.c',
)
