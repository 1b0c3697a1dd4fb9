agent_sources += files('collector.c', 'ring.c', 'tracefs.c')
