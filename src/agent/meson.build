agent_sources = files(
  'launch.c',
  'main.c',
  'node.c',
  'process.c',
  'procfs.c',
  'stream.c',
  'targets.c',
)
