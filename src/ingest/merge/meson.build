merge_sources = files('clocks.c', 'combine.c', 'identities.c', 'overlay.c')
