agent_sources = files(
  'main.c',
  'node.c',
  'options.c',
  'requests.c',
  'start.c',
  'stream.c',
)
subdir('live')
subdir('metrics')
subdir('perf')
subdir('snapshot')
subdir('syscalls')

# The architectures that nodes may have, by meson's name: the agent's suffix, and the cross compiler.
agent_architectures = {
  'x86_64': ['x86-64', 'x86_64-linux-gnu-gcc'],
  'aarch64': ['arm64', 'aarch64-linux-gnu-gcc'],
  'arm': ['arm', 'arm-linux-gnueabihf-gcc'],
}
