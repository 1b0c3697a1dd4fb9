analysis_sources += files('box.c', 'flags.c', 'lane.c', 'samples.c', 'search.c')
