agent_sources = files(
  'main.c',
  'node.c',
  'options.c',
  'requests.c',
  'stream.c',
)
subdir('metrics')
subdir('perf')
subdir('syscalls')
