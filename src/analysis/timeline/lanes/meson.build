analysis_sources += files('box.c')
