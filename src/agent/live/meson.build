agent_sources += files('serve.c')
