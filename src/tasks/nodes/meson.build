node_sources = files(
  'asking.c',
  'channel.c',
  'connection.c',
  'delivery.c',
  'dialogue.c',
  'faults.c',
  'login.c',
  'node-file.c',
  'node.c',
  'probe.c',
  'processes.c',
)
askpass_sources = files('askpass.c')
