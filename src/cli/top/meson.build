top_sources = files('command.c')
