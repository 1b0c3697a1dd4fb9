agent_sources += files('collector.c', 'launch.c', 'process.c', 'procfs.c', 'targets.c')
