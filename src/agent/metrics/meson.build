agent_sources += files(
  'collector.c',
  'drm.c',
  'exit-counters.c',
  'exits.c',
  'keeper.c',
  'launch.c',
  'nvidia.c',
  'process.c',
  'procfs.c',
  'targets.c',
  'taskstats.c',
  'user.c',
)
