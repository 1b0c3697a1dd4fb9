analysis_sources += files()
subdir('lanes')
