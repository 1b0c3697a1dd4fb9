analysis_sources += files('looks.c', 'tables.c')
