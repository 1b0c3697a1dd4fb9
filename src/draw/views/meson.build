draw_sources += files('pie-picture.c')
