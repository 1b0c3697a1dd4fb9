node_sources = files('asking.c', 'connection.c', 'node-file.c', 'node.c', 'probe.c', 'processes.c')
