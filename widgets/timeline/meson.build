widgets_sources += files()
