agent_sources += files('collector.c')
