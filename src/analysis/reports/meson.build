analysis_sources += files('listing-tables.c')
