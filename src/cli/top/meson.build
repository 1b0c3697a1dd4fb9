top_sources = files('command.c', 'screen.c', 'terminal.c', 'text.c')
