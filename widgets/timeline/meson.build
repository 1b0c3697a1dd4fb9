widgets_sources += files('boxing.c', 'building.c', 'flag-editor.c', 'input.c', 'searching.c')
