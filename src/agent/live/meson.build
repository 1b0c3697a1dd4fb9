agent_sources += files('mappings.c', 'serve.c', 'signal.c', 'sweep.c')
