details_sources = files('details.c')
