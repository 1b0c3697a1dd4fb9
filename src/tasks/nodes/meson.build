node_sources = files('connection.c', 'processes.c')
