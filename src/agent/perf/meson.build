agent_sources += files(
  'attach.c',
  'collector.c',
  'elf-file.c',
  'event-names.c',
  'mapped-files.c',
  'plan.c',
  'pump.c',
  'records.c',
  'ring.c',
  'tracefs.c',
  'transfer.c',
)
